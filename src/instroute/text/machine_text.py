"""Recognizing two kinds of text that a program wrote: pasted diffs, and a host's notifications."""

import sys

_GIT_HEADER = "diff --git "
_HEADERS = (
    _GIT_HEADER,
    "--- ",
    "+++ ",
    "index ",
    "old mode ",
    "new mode ",
    "new file mode ",
    "deleted file mode ",
    "similarity index ",
    "rename from ",
    "rename to ",
    "copy from ",
    "copy to ",
    "Binary files ",
)
_MAX_DIGITS = 9

# A host writes these around a notification.
_HEADER_WORDS = ("system", "notification", "automated", "subagent", "not user input")
_PEER_HEADERS = ("Another Claude session sent a message", "A peer session sent a message")
_EXPLAINED_HEADER = "NOT USER INPUT]"  # a paragraph for the model follows it
_FOOTERS = ("Read the output file to retrieve the result:", "Full transcript available at:")
_PEER_WARNING = "that's permission laundering"


def without_diffs(lines: list[str]) -> list[str]:
    """Remove each unified diff. A diff starts with a header, so a list of lines that start with "-" or "+" is kept."""
    kept = []
    position = 0
    while position < len(lines):
        end = _end_of_diff(lines, position)
        if end == position:
            kept.append(lines[position])
            end += 1
        elif _GIT_HEADER in lines[position]:
            kept.append(lines[position].partition(_GIT_HEADER)[0])  # the request may share its line
        position = end
    return kept


def _end_of_diff(lines: list[str], start: int) -> int:
    """Return where the file header or the hunk at `start` ends, or `start` if there is neither."""
    line, following, *_ = [*lines[start : start + 2], ""]
    if _is_hunk_header(line):
        return _end_of_hunk(lines, start)
    if not _is_file_header(line, following):
        return start
    end = start + 1
    while end < len(lines) and lines[end].startswith(_HEADERS):
        end += 1
    if end < len(lines) and lines[end].startswith(("+", "-")):  # someone left out the hunk's header
        return _end_of_hunk(lines, end - 1)
    return end


def _is_file_header(line: str, following: str) -> bool:
    if _GIT_HEADER in line:
        return following.startswith((*_HEADERS, "@@", "+", "-"))
    return line.startswith("--- ") and following.startswith("+++ ")


def _is_hunk_header(line: str) -> bool:
    return line.rstrip() == "@@" or (line.startswith("@@") and " @@" in line)


def _end_of_hunk(lines: list[str], header: int) -> int:
    """Return where the hunk ends.

    A pasted hunk may be cut short or edited, so the size in its header is used only to tell it from a list below it.
    """
    remaining = _stated_size(lines[header])
    for position in range(header + 1, len(lines)):
        line = lines[position].rstrip("\r")
        if line[:1] not in " +-\\":  # an editor may have stripped the space from an empty line
            return position
        may_have_ended = remaining <= 0 or not lines[position - 1].strip("\r")
        if may_have_ended and _is_list_item(line):
            return position
        remaining -= 1 if line.startswith(("+", "-")) else 2
    return len(lines)


def _stated_size(header: str) -> int:
    """Return the old plus the new number of lines: 7 for "@@ -1,3 +1,4 @@". With no numbers, there is no limit."""
    counts = [span.partition(",")[2] or "1" for span in header.split()[1:3] if span.startswith(("-", "+"))]
    if len(counts) == 2 and all(count.isdecimal() and len(count) <= _MAX_DIGITS for count in counts):
        return sum(map(int, counts))
    return sys.maxsize


def _is_list_item(line: str) -> bool:
    return line.startswith(("- ", "+ ")) and not line[2:3].isspace()


def is_only_framing(text: str) -> bool:
    """Return whether `text` has only the lines that a host writes around a notification."""
    first_paragraph, _, rest = text.strip().partition("\n\n")
    if first_paragraph.partition("\n")[0].endswith(_EXPLAINED_HEADER):
        text = rest
    lines = [line.strip() for line in text.split("\n")]
    return all(_is_framing(line) for line in lines if line)


def _is_framing(line: str) -> bool:
    if line.startswith(_FOOTERS) or _PEER_WARNING in line:
        return True
    if line.startswith("[") and line.find("]") == len(line) - 1:
        return any(word in line.lower() for word in _HEADER_WORDS)
    return line.startswith(_PEER_HEADERS) and line.endswith(":")
