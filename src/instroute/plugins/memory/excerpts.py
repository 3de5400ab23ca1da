"""Selecting the part of a note that `get` was asked for, and fitting such parts into a token budget."""

from instroute import InstrouteError
from instroute.plugins.memory.answers import Excerpt
from instroute.plugins.memory.note_files import Note
from instroute.text.markdown import Section, sections
from instroute.text.tokens import count_tokens, cut_to_tokens
from instroute.text.words import fold

_CUT_NOTICE = "\n[Cut to fit the budget. Ask for its outline, a section, or a larger budget.]"
_SEPARATOR_TOKENS = 2


def select_part(note: Note, section: str | None, field: str | None, outline: bool) -> str:
    if field:
        return _field_text(note, field)
    if section:
        return _section_text(note.body, section)
    if outline:
        return _outline(_headed_sections(note.body))
    return _full_text(note)


def _field_text(note: Note, name: str) -> str:
    fields = {
        "title": [note.title],
        "type": [note.type],
        "date": [note.date],
        "tags": note.tags,
        "links": note.links,
        **note.fields,
    }
    values = fields.get(name.lower())
    if values is None:
        return f"[No such field. It has: {', '.join(fields)}.]"
    return ", ".join(values)


def _full_text(note: Note) -> str:
    lines = []
    for key in ("tags", "files", "status", "closes", "replaces"):
        if values := note.values(key):
            lines.append(f"{key}: {', '.join(values)}")
    return "\n".join([*lines, note.body])


def _headed_sections(body: str) -> list[Section]:
    return [section for section in sections(body) if section.level]


def _outline(headed: list[Section]) -> str:
    if not headed:
        return "[It has no headings.]"
    return "\n".join(f"{'#' * section.level} {section.title}" for section in headed)


def _section_text(body: str, title: str) -> str:
    """Return a section with its subsections."""
    headed = _headed_sections(body)
    found = _find_section(headed, title)
    if found is None:
        return f"[No such section.]\n{_outline(headed)}"
    lines = body.split("\n")
    ends = (section.start for section in headed if section.start > found.start and section.level <= found.level)
    return "\n".join(lines[found.start : next(ends, None)]).rstrip()


def _find_section(headed: list[Section], title: str) -> Section | None:
    """Find the first section with that title, or else the first whose title contains it."""
    wanted = fold(title).strip("# ")
    containing = [section for section in headed if wanted in fold(section.title)]
    return min(containing, key=lambda section: fold(section.title) != wanted, default=None)


def fit_to_budget(excerpts: list[Excerpt], budget: int) -> list[Excerpt]:
    """Keep short excerpts whole, and let long ones share what is left."""
    size = sum(len(f"{note.heading()}\n\n{text}\n\n".encode()) for note, text in excerpts)
    if size <= budget:  # no token is shorter than a byte, so the tokenizer need not load
        return excerpts
    room = budget - sum(count_tokens(note.heading()) + _SEPARATOR_TOKENS for note, _ in excerpts)
    fitted = list(excerpts)
    shortest_first = sorted(range(len(excerpts)), key=lambda position: count_tokens(excerpts[position].text))
    for done, position in enumerate(shortest_first):
        note, text = excerpts[position]
        shown = cut_to_tokens(text, room // (len(excerpts) - done), _CUT_NOTICE)
        if room < 0 or (text and not shown):
            remedy = "Raise it, or ask for fewer."
            raise InstrouteError(f"A budget of {budget} tokens is too small for these notes. {remedy}")
        fitted[position] = Excerpt(note, shown)
        room -= count_tokens(shown)
    return fitted
