"""Telling the user what `instroute init` did, what adopted rules cost, and what to try next."""

from pathlib import Path
from typing import NamedTuple

from instroute.index.reader import Index
from instroute.project.root import PROJECT_LIBRARY
from instroute.routing.router import Router
from instroute.setup.initialize import Initialized
from instroute.setup.starters import SAMPLE_PROMPTS, find_file_to_split
from instroute.text.display import counted


class FolderCost(NamedTuple):
    """What routing another tool's folder of rules adds to each conversation."""

    folder: str
    always_tokens: int  # added to every conversation
    always: int  # this field and those below are numbers of files
    on_match: int
    demoted: int  # of those sent on a match, the always-on ones that did not fit together
    skills: int
    left_to_host: int  # files that the host loads by itself
    copies: int  # copies, and other files that are left out

    def sentence(self, host_title: str) -> str:
        parts = []
        if self.always:
            parts.append(counted(self.always, "always-on rule"))
        if self.on_match:
            parts.append(f"{counted(self.on_match, 'rule')} sent on a match")
        if self.demoted:
            parts[-1] += f" ({self.demoted:,} always-on, which do not fit one reply)"
        if self.skills:
            parts.append(f"{counted(self.skills, 'skill')} named on a match")
        if self.left_to_host:
            parts.append(f"{self.left_to_host:,} that {host_title} loads by itself")
        if self.copies:
            parts.append(f"{self.copies:,} left out (see `instroute list`)")
        return f"  {self.folder}/ adds {self.always_tokens:,} tokens to each conversation: {', '.join(parts)}."


def report_json(done: Initialized) -> dict[str, object]:
    return {
        "root": str(done.root),
        "starter": done.starter.name,
        "instructions": done.library.added,
        "adopted": [cost._asdict() for cost in _costs(done)],
        "hooks": [hook.as_json() for hook in done.hooks],
        **done.from_plugins.json,
        "written": [str(path) for path in done.written],
        "notes": done.notes,
    }


def report_text(done: Initialized) -> str:
    lines = [_library_line(done)]
    if done.library.adopted:
        folders = "/, ".join(done.library.adopted)
        lines.append(f"The files in {folders}/ are routed where they are.")
        lines += [cost.sentence(done.hosts[0].title) for cost in _costs(done)]
    for hook in done.hooks:
        lines.append(hook.sentence(done.root))
    lines += done.from_plugins.lines
    lines += done.notes
    lines.append("")
    lines.append(_next_step(done))
    titles = " or ".join(hook.host.title for hook in done.hooks if hook.outcome != "plugin")
    if titles:
        lines.append(f"Then start {titles} in {done.root}")
    return "\n".join(lines)


def _costs(done: Initialized) -> list[FolderCost]:
    folders = done.library.adopted
    if not folders:
        return []
    router = Router(cwd=done.root)
    return router.read(lambda index: [_cost(index, done.root, folder) for folder in folders], done.hosts[0].name)


def _library_line(done: Initialized) -> str:
    because = ""
    if done.starter.reason:
        because = f", as {done.starter.reason}"
    if done.library.added:
        names = ", ".join(done.library.added)
        return f"Put the {done.starter.name} starter in {PROJECT_LIBRARY}/{because}: {names}."
    if done.library.files:
        return f"Set up {PROJECT_LIBRARY}/ with no starter files{because}."
    return f"Kept {PROJECT_LIBRARY}/ as it is."


def _next_step(done: Initialized) -> str:
    large = find_file_to_split(done.root)
    if large:
        return f"All of {large} is loaded on every turn. To see if a split would pay: instroute split {large}"
    if done.starter.name in SAMPLE_PROMPTS:
        return f'Try: instroute route "{SAMPLE_PROMPTS[done.starter.name]}"'
    if done.library.files and not done.library.adopted:
        return f'Add Markdown files to {PROJECT_LIBRARY}/instructions/, and try: instroute route "..."'
    return "Try: instroute list"


def _cost(index: Index, root: Path, folder: str) -> FolderCost:
    view = index.view
    entries = {entry.number: entry for entry in index.entries() if Path(entry.path).is_relative_to(root / folder)}
    numbers = set(entries)
    always = numbers.intersection(view.always)
    skills = numbers.intersection(view.skills)
    native = numbers.intersection([*view.native, *view.host_rules])
    on_match = numbers - always - skills - native
    return FolderCost(
        folder=folder,
        always_tokens=sum(entries[number].tokens for number in always),
        always=len(always),
        on_match=len(on_match),
        demoted=len([number for number in on_match if entries[number].triggers["always"]]),
        skills=len(skills),
        left_to_host=len(native),
        copies=len([path for _, path, _ in index.header.left_out if Path(path).is_relative_to(root / folder)]),
    )
