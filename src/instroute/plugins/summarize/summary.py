"""`instroute.summarize` reads a file, outlines it and returns its map."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from instroute import Fault, InstrouteError, Outline
from instroute.plugins.summarize.code import outline_code
from instroute.plugins.summarize.render import MAX_BYTES, count_lines, render
from instroute.text.files import decode_leniently, read_text_bytes
from instroute.text.tokens import count_tokens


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
    if_too_large = "Map a piece of it, cut with `tail`, `grep` or `split`."
    content = read_text_bytes(str(file), MAX_BYTES, if_too_large=if_too_large, if_binary="Only text has a map.")
    source = decode_leniently(content)
    plugins = Plugins()
    try:
        # Turning the plugin off only stops the hook's maps, so an explicit request still gets one.
        outline = plugins.first("instroute_outline", Outline, path=file, text=source) or builtin_outline(file, source)
    except InstrouteError:
        if not query:
            raise
        outline = Outline("code", "Minified or too large for a map", [])
    text = render(outline, source, file.name, budget=budget, query=query, query_share=query_share)
    return Summary(text, outline, source, plugins.faults)


def builtin_outline(path: Path, text: str) -> Outline:
    """Outline a file as code if it is in a known language, and otherwise by its format."""
    outline = outline_code(path, text)
    if outline is not None:
        return outline

    from instroute.plugins.summarize.formats import outline_text  # a map of code need not wait for this

    return outline_text(path, text)
