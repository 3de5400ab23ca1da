"""The list of topics that starts a context, so that the model can fetch one that routing misses."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Set

from instroute.library.model import Instruction
from instroute.text.display import printable
from instroute.text.prompts import escape_closing_tags

MAX_TOKENS = 280  # with the frame around a reply, under 300
_MAX_FOLDERS = 4
# This must agree with the links that `split` writes: "Before X, read Y."
_WHEN_TO_READ = (
    "Instruction topics are sent to you as the work reaches them, so open none in advance. "
    "If one covers your next edit, command or answer and has not been sent, read it first."
)
_WHERE_TO_EDIT = "To change a topic, edit its file; .instroute/originals/ is only a backup."


def catalogue_of(instructions: list[Instruction], linked: Set[str], count: Callable[[str], int]) -> tuple[str, int]:
    """Return the text and its tokens. A library that is too large to list is summed up as groups and their sizes.

    The files at the paths `linked` are not listed, since a file that the host loads links to them.
    """
    listed = [instruction for instruction in instructions if instruction.path not in linked]
    if not listed and not linked:
        return "", 0
    for draft in _drafts(listed):
        if linked:
            draft += f"\n{_WHERE_TO_EDIT}"
        text = escape_closing_tags(printable(draft))
        tokens = count(text) + 1
        if tokens <= MAX_TOKENS:
            return text, tokens
    return "", 0


def topic_folders(listed: list[Instruction]) -> list[str]:
    """Return the folders in which the model can look a topic up."""
    return [escape_closing_tags(printable(folder)) for folder in _topics_by_folder(listed)][:_MAX_FOLDERS]


def _drafts(listed: list[Instruction]) -> Iterator[str]:
    """Yield ever shorter catalogues."""
    topics = _topics_by_folder(listed)
    if len(listed) < MAX_TOKENS:
        yield _text(topics, len(listed))
    groups = {folder: _grouped(names) for folder, names in topics.items()}
    for shown in range(MAX_TOKENS // 2, -1, -4):
        yield _text(groups, shown)


def _topics_by_folder(listed: list[Instruction]) -> dict[str, list[str]]:
    topics: dict[str, list[str]] = {}
    for instruction in sorted(listed, key=lambda instruction: -instruction.value("priority")):
        folder = instruction.path
        for _ in instruction.name.split("/"):
            folder = os.path.dirname(folder)
        relative = instruction.path[len(folder) + 1 :].replace(os.sep, "/")
        topics.setdefault(folder, []).append(relative.removesuffix(".md"))
    return topics


def _grouped(names: list[str]) -> list[str]:
    """Return the groups of `names`, largest first, and then the names that are in none."""
    sizes = Counter(map(_group_of, names))
    groups = [f"{group} ({size})" for group, size in sizes.most_common() if size > 1]
    alone = [name for name in names if sizes[_group_of(name)] == 1]
    return groups + alone


def _group_of(name: str) -> str:
    """A name's group is its subfolder, or else its first word."""
    for separator in "/-":
        if separator in name:
            return f"{name.partition(separator)[0]}{separator}*"
    return name


def _text(topics: dict[str, list[str]], shown: int) -> str:
    lines = [_WHEN_TO_READ]
    for folder, names in list(topics.items())[:_MAX_FOLDERS]:
        line = f"Markdown files in {folder}: {', '.join(names[:shown])}"
        if len(names) > shown:
            line += f", and {len(names) - shown} more"
        lines.append(line)
    return "\n".join(lines)
