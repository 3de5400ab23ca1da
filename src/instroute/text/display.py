"""Making text fit: printable, on one line, or within a length."""

_KEPT = "\n\t\u200c\u200d\xa0\u3000"  # not printable to Python, but ordinary in text


def printable(text: str) -> str:
    """Escape the control characters in `text`, so that a terminal shows them and does not obey them."""
    if text.isprintable():
        return text
    return "".join(map(_spelled_out, text))


def one_line(text: str) -> str:
    """Return `text` as one printable line."""
    return printable(" ".join(text.split()))


def shortened(text: str, length: int) -> str:
    """Return `text`, cut to `length` characters with an ellipsis if it is longer."""
    if len(text) <= length:
        return text
    return text[: length - 1] + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a number and its noun, as in "1 row" or "2,000 rows"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def _spelled_out(character: str) -> str:
    if character.isprintable() or character in _KEPT:
        return character
    return ascii(character)[1:-1]


def slice_text(text: str, size: int, separator: str) -> list[str]:
    """Cut `text` into parts of at most `size` characters, each ending at a `separator` if its second half has one."""
    parts = []
    start = 0
    while start < len(text):
        end = start + size
        cut = text.rfind(separator, start + size // 2, end)
        if cut >= 0:
            end = cut + 1
        parts.append(text[start:end])
        start = end
    return parts
