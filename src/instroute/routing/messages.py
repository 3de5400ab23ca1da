"""The lines that the model reads around the instructions, with their cost in tokens. `holds` has those of a hold.

The hook never tokenises: paths and sections were counted when they were compiled, and these plain
English phrases take less than a token for four characters.
"""

from __future__ import annotations

import os

from instroute.text.prompts import escape_closing_tags
from instroute.values import SECTION_GAP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from instroute.index.reader import Entry
    from instroute.routing.state import Context
    from instroute.values import Section

    Piece = tuple[str, int]  # a text and its tokens

_OPEN = "<instroute>\n"
_CLOSE = "\n</instroute>"
FRAME = (_OPEN + _CLOSE, 10)
HEADING = "From {}:"
DID_NOT_FIT = "These instructions did not fit. Read those that apply."
_READ_THE_REST = "; read the file for the rest"


def framed(pieces: Sequence[Piece]) -> str:
    return _OPEN + SECTION_GAP.join(text for text, _ in pieces) + _CLOSE


def estimated(text: str) -> Piece:
    from instroute.text.estimate import estimate_tokens

    return text, estimate_tokens(text) + 1


def quoted(requirements: Sequence[str]) -> str:
    from instroute.text.display import one_line

    return one_line(", ".join(f"`{written}`".replace(" or ", "` or `") for written in requirements))


def heading(entry: Entry, context: Context, *, complete: bool) -> Piece:
    """Introduce a file's text, and say how it relates to what the model already has."""
    notes = []
    if context.lost_a_heading(entry):
        notes.append("edited, and a section that was sent is gone; read the file again")
    elif context.was_edited(entry):
        notes.append("edited; this replaces what was sent under the same headings")
    elif context.sent.get(entry.name):
        notes.append("in addition to the sections sent earlier")
    if not complete:
        notes.append(f"some sections only{_READ_THE_REST}")
    if required := _requirements_of(entry):
        notes.append(f"after a change, it requires {required}")
    if notes:
        text, tokens = _naming(entry, "From {} ")
        notes_text, notes_tokens = estimated(f"({'; '.join(notes)}):")
        return text + notes_text, tokens + notes_tokens
    return _naming(entry, HEADING)


def without_path(file_heading: Piece, entry: Entry) -> Piece:
    text, tokens = file_heading
    return text.replace(entry.label, os.path.basename(entry.label)).replace(_READ_THE_REST, ""), tokens


def _requirements_of(entry: Entry) -> str:
    """Name a duty's commands if its text does not, so that the model can run them before it is held."""
    written = [item if isinstance(item, str) else " or ".join(item) for item in entry.triggers["requires"]]
    if all(any(command in section.text for section in entry.sections) for command in written):
        return ""
    return escape_closing_tags(quoted(written))


def section_in_place(section: Section) -> Piece:
    return section.text, section.tokens


def section_alone(section: Section) -> Piece:
    """Return a section that is sent without its neighbours, with the headings above it."""
    if not section.under:
        return section_in_place(section)
    return f"(Under: {section.under})\n{section.text}", section.tokens + section.under_tokens + 5


def must_read(entry: Entry) -> Piece:
    return _about(entry, "Read {}: it applies here, but is too long to include.")


def same_as_above(entry: Entry) -> Piece:
    return _naming(entry, "{} says the same.")


def text_removed(entry: Entry) -> Piece:
    return _about(entry, "Text was removed from {} since it was sent. Read it again before relying on it.")


def file_removed(name: str) -> Piece:
    return estimated(escape_closing_tags(f"The instruction {name!r} was removed. What it said no longer applies."))


def reminder(entry: Entry) -> Piece:
    return _naming(entry, "Still applies: {} (reread if not above)")


def pointer(entry: Entry) -> Piece:
    text, tokens = _about(entry, "Read if relevant: {}")
    if entry.summary:
        return f"{text} ({entry.summary})", tokens + entry.summary_tokens + 2
    return text, tokens


def skill_line(entry: Entry, listed_name: str) -> Piece:
    """Name a skill. Its text is the host's to send, unless the host does not list it."""
    if listed_name:
        about = f" ({entry.summary})" if entry.summary else ""
        return estimated(escape_closing_tags(f"The skill {listed_name!r}{about} may fit this task. Use it if it does."))
    return _about(entry, "The skill in {} fits this task. Read it and follow it.")


def lookup(languages: Sequence[str], folders: Sequence[str]) -> Piece | None:
    """Tell the model how to find a topic when the user writes in another language than the library."""
    if not folders:
        return None
    language = languages[0].title()
    return estimated(
        f"The instructions are in {language}, so prompts in this language may miss them. For each new task, search "
        f"{' and '.join(folders)} for its key words in {language}, and read a file that applies."
    )


def plugin_omitted(name: str) -> Piece:
    return estimated(f"Text from the {name} plugin did not fit. Raising max_tokens in config.yaml makes room.")


def not_included(entries: Sequence[Entry], named: int) -> Piece:
    """List the first `named` files by name, and then the folders that contain the others."""
    files_by_folder: dict[str, list[str]] = {}
    for entry in entries[:named]:
        folder, file = os.path.split(entry.path)
        files_by_folder.setdefault(folder, []).append(file)
    lines = [DID_NOT_FIT]
    for folder, files in files_by_folder.items():
        lines.append(f"In {folder}: {', '.join(files)}")
    others = entries[named:]
    if others:
        lines.append(f"And {len(others)} more in and around {' and '.join(_top_folders(others))}")
    return estimated("\n".join(lines))


def _top_folders(entries: Sequence[Entry]) -> list[str]:
    """Return the shallowest folder of each library."""
    folders = {}
    for entry in sorted(entries, key=lambda entry: -entry.path.count(os.sep)):
        folders[entry.library] = os.path.dirname(entry.path)
    return list(folders.values())


def about_path(path: str, path_tokens: int, phrase: str) -> Piece:
    return phrase.replace("{}", path), path_tokens + len(phrase) // 4 + 2


def _about(entry: Entry, phrase: str) -> Piece:
    return about_path(entry.path, entry.path_tokens, phrase)


def _naming(entry: Entry, phrase: str) -> Piece:
    """Like `_about`, but with the file's short name, for a line that does not ask the model to open it."""
    return about_path(entry.label, entry.label_tokens, phrase)
