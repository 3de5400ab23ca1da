"""`instroute.summarize` reads a file, outlines it and returns its map."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from instroute import Fault, InstrouteError, Outline
from instroute.plugins.summarize.code import outline_code
from instroute.plugins.summarize.render import MAX_BYTES, count_lines, render
from instroute.text.files import read_bytes
from instroute.text.tokens import count_tokens

_BINARY_CHECK_BYTES = 8000  # git searches the same number of bytes for a NUL


@dataclass(eq=False)
class Summary:
    """A file's map is in `text`. `faults` lists the plugins that failed while it was made."""

    text: str
    outline: Outline
    _source: str = field(repr=False)
    faults: list[Fault]

    @property
    def kind(self) -> str:
        return self.outline.kind

    @property
    def lines(self) -> int:
        return count_lines(self._source)

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    @property
    def file_tokens(self) -> int:
        return count_tokens(self._source)

    def __str__(self) -> str:
        return self.text


def summarize(
    path: str | os.PathLike[str], budget: int | None = None, query: str | None = None, *, query_share: float = 1
) -> Summary:
    """Return the map of a file, in at most `budget` tokens, with the parts that match `query` in full.

    Those parts may take `query_share` of the budget.
    """
    from instroute import Plugins  # the hook imports this module for `builtin_outline`, and does not need this

    file = Path(path)
    source = _read_leniently(file)
    plugins = Plugins()
    outline = plugins.first("instroute_outline", Outline, path=file, text=source)
    if outline is None:
        # The plugin is turned off. That only stops the hook's maps, so an explicit request still gets one.
        outline = builtin_outline(file, source)
    text = render(outline, source, file.name, budget=budget, query=query, query_share=query_share)
    return Summary(text, outline, source, plugins.faults)


def builtin_outline(path: Path, text: str) -> Outline:
    """Outline a file as code if it is in a known language, and otherwise by its format."""
    outline = outline_code(path, text)
    if outline is not None:
        return outline

    from instroute.plugins.summarize.formats import outline_text  # a map of code need not wait for this

    return outline_text(path, text)


def _read_leniently(file: Path) -> str:
    """Read a file as UTF-8, and replace any invalid byte, since logs often have some. Only a line feed ends a line."""
    if not os.path.isfile(file):
        raise InstrouteError("cannot be read: it is missing, or not a regular file. Check the path.", file)
    remedy = "Map a piece of it, cut with `tail`, `grep` or `split`."
    content = read_bytes(file, str(file), MAX_BYTES, if_too_large=remedy)
    if b"\0" in content[:_BINARY_CHECK_BYTES]:
        raise InstrouteError("is binary or UTF-16, and only UTF-8 text has a map. Save it as UTF-8.", file)
    return content.replace(b"\r\n", b"\n").decode("utf-8-sig", "replace")
