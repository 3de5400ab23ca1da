"""The vault assistant's tools. They reach only the visible notes under the working directory, and erase no note."""

import inspect
import re
import sys
from pathlib import Path
from typing import Any

from instroute.storage.atomic import replace_file

VAULT = Path.cwd().resolve()
MAX_RESULTS = 50
LINE_END = re.compile(r"\r\n|\r(?!\n)|(?<!\r)\n")
MOVES: list[tuple[Path, str]] = []  # from and to, until follow_notes has seen them


def search_notes(text: str) -> str:
    """List the notes that have this text in their path or content. An empty text lists all notes."""
    found = []
    for file in sorted(VAULT.rglob("*.[mM][dD]")):
        if is_note(file.resolve()) and file.is_file():
            path = file.relative_to(VAULT).as_posix()
            content = file.read_text(encoding="utf-8", errors="replace")
            if text.casefold() in f"{path}\n{content}".casefold():
                found.append(path)
    shown = found[:MAX_RESULTS]
    return "\n".join([f"Found {len(found)}, showing {len(shown)}.", *shown])


def read_note(path: str) -> str:
    """Read a note, by its path in the vault, such as Inbox/Idea.md."""
    return note_at(path).read_text(encoding="utf-8-sig") or "The note is empty."


def create_note(path: str, text: str) -> str:
    """Create a note. This fails if the note exists."""
    replace_file(free_place(note_at(path)), text.encode())
    return f"Created {path}."


def edit_note(path: str, old: str, new: str) -> str:
    """Replace a passage that occurs exactly once in a note."""
    note = note_at(path)
    text = note.read_bytes().decode()
    # read_note shows every line end as "\n", whichever the note has there.
    lines = map(re.escape, LINE_END.split(old))
    found = list(re.finditer(f"(?:{LINE_END.pattern})".join(lines), text))
    if len(found) != 1:
        raise ValueError(f"The passage occurs {len(found)} times. Quote one that occurs once.")
    start, end = found[0].span()
    line_ends = LINE_END.findall(text, start) or LINE_END.findall(text) or ["\n"]  # the new lines end like the old
    replace_file(note, (text[:start] + LINE_END.sub(line_ends[0], new) + text[end:]).encode())
    return f"Edited {path}."


def move_note(path: str, to: str) -> str:
    """Move or rename a note. This fails if the new path is taken, and it updates no links."""
    existing_note(path).rename(free_place(note_at(to)))
    MOVES.append((note_at(path), to))
    return f"Moved {path} to {to}."


def trash_note(path: str) -> str:
    """Move a note to the vault's trash, from which the owner can restore it."""
    note = existing_note(path)
    target = VAULT / ".trash" / note.name
    while target.exists():
        target = target.with_stem(f"{target.stem} copy")
    note.rename(free_place(target))
    return f"Moved {path} to the trash."


def is_note(file: Path) -> bool:
    """Hidden folders do not count, since .obsidian can contain API keys and .instroute has the model's own rules."""
    if not file.is_relative_to(VAULT) or file.suffix.lower() != ".md":
        return False
    return not any(part.startswith(".") for part in file.relative_to(VAULT).parts)


def note_at(path: str) -> Path:
    file = (VAULT / path).resolve()  # this follows ".." and symlinks
    if not is_note(file):
        raise ValueError(f"{path} is not a visible .md file in the vault.")
    return file


def existing_note(path: str) -> Path:
    if not note_at(path).is_file():
        raise ValueError(f"There is no note {path}.")
    return note_at(path)


def free_place(file: Path) -> Path:
    if file.exists():
        raise ValueError(f"{file.name} exists already.")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def follow_notes(notes: list[str]) -> list[str]:
    """Return where the attached notes are now, and tell the user of any that is gone."""
    while MOVES:
        old, new = MOVES.pop(0)
        notes = [new if Path(note).resolve() == old else note for note in notes]
    gone = [note for note in notes if not Path(note).is_file()]
    for note in gone:
        print(f"[{note} is gone, and no longer attached]", file=sys.stderr)
    return [note for note in notes if note not in gone]


def describe(function: Any) -> dict[str, Any]:
    parameters = {name: {"type": "string"} for name in inspect.signature(function).parameters}
    schema = {"type": "object", "properties": parameters, "required": list(parameters)}
    return {"name": function.__name__, "description": function.__doc__, "input_schema": schema}


FUNCTIONS = {tool.__name__: tool for tool in (search_notes, read_note, create_note, edit_note, move_note, trash_note)}
TOOLS = [describe(function) for function in FUNCTIONS.values()]


def run_tool(call: Any) -> dict[str, Any]:
    """Return the result of a call. An error goes to the model, which can then try something else."""
    result = {"type": "tool_result", "tool_use_id": call.id}
    try:
        return result | {"content": FUNCTIONS[call.name](**call.input)}
    except Exception as error:
        return result | {"content": f"Error: {error}", "is_error": True}
