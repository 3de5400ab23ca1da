"""What adopting another tool's folder costs in each conversation."""

from pathlib import Path
from typing import NamedTuple

from instroute.index.reader import Index
from instroute.routing.router import Router
from instroute.text.display import counted


class FolderCost(NamedTuple):
    folder: str
    always_tokens: int  # added to every conversation
    always: int  # this and the rest count files
    on_match: int
    demoted: int  # of those sent on a match, the always-on ones that did not fit together
    skills: int
    left_to_host: int  # it loads them by itself
    copies: int  # and others that are left out

    def sentence(self, host_title: str) -> str:
        parts = []
        if self.always:
            parts.append(f"{counted(self.always, 'always-on rule')}")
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


def folder_costs(root: Path, folders: list[str], host: str) -> list[FolderCost]:
    if not folders:
        return []
    return Router(cwd=root).read(lambda index: [_cost(index, root, folder) for folder in folders], host)


def _cost(index: Index, root: Path, folder: str) -> FolderCost:
    view = index.view
    entries = [entry for entry in index.entries() if Path(entry.path).is_relative_to(root / folder)]
    always = [entry for entry in entries if entry.number in view.always]
    skills = [entry for entry in entries if entry.number in view.skills]
    native = [entry for entry in entries if entry.number in view.native or entry.number in view.host_rules]
    accounted_for = {entry.number for entry in (*always, *skills, *native)}
    on_match = [entry for entry in entries if entry.number not in accounted_for]
    return FolderCost(
        folder=folder,
        always_tokens=sum(entry.tokens for entry in always),
        always=len(always),
        on_match=len(on_match),
        demoted=len([entry for entry in on_match if entry.triggers["always"]]),
        skills=len(skills),
        left_to_host=len(native),
        copies=len([path for _, path, _ in index.header.left_out if Path(path).is_relative_to(root / folder)]),
    )
