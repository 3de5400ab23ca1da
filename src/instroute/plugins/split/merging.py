"""Merging the topics of one split back into the core, when any of them may have been edited. No file is touched."""

import re
from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple

from instroute.plugins.split.alignment import Piece, align, text_of
from instroute.plugins.split.block_parser import Source, parse_source, styled_like
from instroute.plugins.split.blocks import Block, with_context
from instroute.plugins.split.originals import Place
from instroute.plugins.split.relinking import Unlinker, anchor_of, relink, resolve
from instroute.plugins.split.split_texts import INSTRUCTIONS
from instroute.text.markdown import CODE_SPAN

_LINK = re.compile(r"\[(?P<label>[^\[\]\n]*+)\]\(<?(?P<target>[^\s()<>#]++)>?\)")
_SENTENCE = re.compile(r"(?:(?:[-*+|]|\d++[.)]) )?(?:See|Before .*, read) \[[^\[\]]*+\]\([^()]*+\)\.(?: \|)?")
# A core that 0.1.0 wrote has no links, but ends with this list of its topics.
_OLD_LIST_HEADING = "## More instructions\n"
_OLD_LIST_SENTENCE = re.compile(r"Skip a file that you were already sent\.(?: Paths start at the project's root\.)?\n")
_OLD_LIST_LINE = re.compile(rf"[-*] Before .*, read (?P<path>{re.escape(INSTRUCTIONS)}/\S+\.md)\s*+")


class Page(NamedTuple):
    """A topic's file as it is now."""

    name: str
    path: str  # from the project's root
    body: str
    triggers: dict[str, object]


class TopicLink(NamedTuple):
    """A link in the core that leads to an instruction."""

    path: str  # from the project's root
    label: str
    line: int  # from 0
    text: str  # of that line, stripped
    block: Block

    @property
    def looks_generated(self) -> bool:
        return bool(_SENTENCE.fullmatch(self.text) or _OLD_LIST_LINE.fullmatch(self.text))


class Merger:
    """Puts each part of a topic where its link is. A part without a link goes where the original had it."""

    def __init__(self, file: str, core: Source, original: str, places: tuple[Place, ...], pages: list[Page]) -> None:
        self._file = file
        self._text = core.text
        self._old_blocks = _blocks_of(original)
        self._places = places
        self._pages = pages
        self._unlinker = Unlinker(file, {page.path: _first_anchor(page) for page in pages})
        self._key = self._unlinker.key
        self._links = find_links(core, file)
        self._core_keys = set(map(self._key, core.blocks))
        self._lines = list(core.lines)  # an entry may come to have many lines, so that line numbers stay valid

    def merge(self) -> str:
        pages = list(filterfalse(self._is_joined_already, self._pages))
        if not pages:
            return self._text
        unplaced = [piece for page in pages for piece in self._put_at_links(page)]
        return styled_like(self._text, self._weave("".join(self._lines), unplaced))

    def _is_joined_already(self, page: Page) -> bool:
        """Return whether the core has a topic's text and no link to it, as after an interrupted join."""
        if any(link.path == page.path for link in self._links):
            return False
        blocks = self._unlinked_blocks(page.body, page.path)
        return all(block.is_heading_or_tag or self._key(block) in self._core_keys for block in blocks)

    def _put_at_links(self, page: Page) -> list[Piece]:
        """Put the parts of a topic at their links, and return the pieces that have no link."""
        places = [place for place in self._places if place.topic == page.name]
        blocks = self._unlinked_blocks(page.body, page.path)
        if not places:
            return align(page.path, blocks, self._old_blocks, self._key)
        moved = [block for block in self._old_blocks if _was_moved(block, places)]
        pieces = align(page.path, blocks, with_context(moved), self._key)
        links = _pair_links(places, [link for link in self._links if link.path == page.path], self._old_blocks)
        unplaced = []
        for place, part in _divide(pieces, places).items():
            if place in links:
                self._put_at_link(part, place, links[place])
            else:
                unplaced += part
        return unplaced

    def _put_at_link(self, part: list[Piece], place: Place, link: TopicLink) -> None:
        """Put `part` in the place of the link's line or, if the user wrote in that line, below its block."""
        own = [piece for piece in part if not self._is_context(piece, place)]
        if own and self._merge_heading(own[0].block, link, part, place):
            del own[0]
        text = text_of(own)
        if link.text != place.link:
            last = link.block.end - 1
            if self._lines[last].strip():
                self._lines[last] += "\n"
            self._lines[last] += f"{text}\n"
        elif link.block.kind == "paragraph" and link.block.text.strip() != link.text:
            self._lines[link.line] = f"\n{text}\n"  # lines were added to the link's paragraph
        else:
            self._lines[link.line] = text

    def _is_context(self, piece: Piece, place: Place) -> bool:
        """Return whether the topic only repeats `piece`, as it may a heading, and the joined file has it anyway."""
        old = piece.anchor
        if not piece.is_unchanged or _was_moved(old, [place]):
            return False
        is_in_core = old.is_heading_or_tag or old.kind == "table" or self._key(old) in self._core_keys
        return is_in_core or _was_moved(old, self._places)

    def _merge_heading(self, first: Block, link: TopicLink, part: list[Piece], place: Place) -> bool:
        """Let a topic's `first` block replace the heading right above its link, if it is that heading or renames it.

        Return whether it did. If the heading was renamed differently in both files, both stay.
        """
        above = link.block.scope
        if not (above and above.end == link.block.start and above.level == first.level > 0):
            return False
        unchanged = {piece.anchor for piece in part if piece.is_unchanged}
        renamed = [block for block in self._old_blocks if block.end == place.start and block not in unchanged]
        if self._key(above) not in map(self._key, [first, *renamed]):
            return False
        self._lines[above.start : above.end] = [""] * len(above.span)
        self._lines[above.start] = first.text.rstrip("\n") + above.line_ends
        return True

    def _weave(self, core: str, pieces: list[Piece]) -> str:
        """Add `pieces` to the core in the original's order. A block that both have unchanged comes once."""
        head, tail = _around_old_list(core, {page.path for page in self._pages})
        if set(map(self._key, _blocks_of(tail))) & set(map(self._key, self._old_blocks)):
            head, tail = head + tail, ""  # the list was not at the end
        kept = align(self._file, self._unlinked_blocks(head, self._file), self._old_blocks_of_core(), self._key)
        last = [Piece("", block) for block in self._unlinked_blocks(tail, self._file)]
        present = {piece.anchor for piece in kept if piece.is_unchanged}
        for piece in pieces:
            if not piece.is_unchanged:
                kept.append(piece)
            elif piece.anchor not in present:
                kept.append(piece)
                present.add(piece.anchor)
        kept.sort(key=lambda piece: (piece.anchor.start, not piece.is_unchanged))
        return text_of(kept + last)

    def _old_blocks_of_core(self) -> list[Block]:
        """Leave out the places without a link. A line of the core may look like one from there, but is another."""
        without_link = [place for place in self._places if not place.link]
        return [block for block in self._old_blocks if not _was_moved(block, without_link)]

    def _unlinked_blocks(self, text: str, file: str) -> list[Block]:
        blocks = _blocks_of(text)
        for block in blocks:
            block.text = relink(block, file, self._unlinker.new_target)
        return blocks


def _blocks_of(text: str) -> list[Block]:
    return [block for block in parse_source(text).blocks if block.text.strip()]


def _first_anchor(page: Page) -> str:
    titles = (block.title for block in _blocks_of(page.body) if block.kind == "heading")
    return anchor_of(next(titles, ""))


def _was_moved(block: Block, places: Sequence[Place]) -> bool:
    return any(place.start <= block.start < place.end for place in places)


def _divide(pieces: list[Piece], places: list[Place]) -> dict[Place, list[Piece]]:
    """Give each piece to the first place that ends after its anchor, or else to the last."""
    parts: dict[Place, list[Piece]] = {place: [] for place in places}
    for piece in pieces:
        place = next((place for place in places if piece.anchor.start < place.end), places[-1])
        parts[place].append(piece)
    return parts


def find_links(core: Source, file: str) -> list[TopicLink]:
    """Return the links from `core`, which is the text of `file`, to whole instructions."""
    links = []
    for block in core.blocks:
        if block.kind == "code":
            continue
        for line in block.span:
            text = core.lines[line].strip()
            links += [TopicLink(path, label, line, text, block) for label, path in _links_in(text, file)]
    return [link for link in links if link.path.startswith(f"{INSTRUCTIONS}/") and link.path.endswith(".md")]


def _links_in(line: str, file: str) -> list[tuple[str, str]]:
    """Return the label of each link in `line`, and its path from the project's root."""
    listed = _OLD_LIST_LINE.fullmatch(line)
    if listed:
        return [("", listed["path"])]
    prose = CODE_SPAN.sub(lambda code: re.sub(r"[\[\]]", "", code[0]), line)
    return [(label, resolve(target, file)) for label, target in _LINK.findall(prose)]


def _pair_links(places: list[Place], links: list[TopicLink], old_blocks: list[Block]) -> dict[Place, TopicLink]:
    """Find the link of each of a topic's places: by its text and its heading, or by one of them, or else by order."""
    headings = {block.start: _title_above(block) for block in old_blocks}

    def likeness(pair: tuple[Place, TopicLink]) -> tuple[int, bool]:
        place, link = pair
        is_under_the_same_heading = headings.get(place.start) == _title_above(link.block)
        return (link.text == place.link) + is_under_the_same_heading, link.looks_generated

    paired: dict[Place, TopicLink] = {}
    pairs = [(place, link) for place in places if place.link for link in links]
    for place, link in sorted(pairs, key=likeness, reverse=True):
        if place not in paired and link not in paired.values():
            paired[place] = link
    return paired


def _title_above(block: Block) -> str:
    heading = block.heading_above()
    return heading.title if heading else ""


def _around_old_list(core: str, paths: set[str]) -> tuple[str, str]:
    """Return the text above and below 0.1.0's list of the topics at `paths`. Lines added to the list count as below."""
    lines = core.splitlines(keepends=True)
    start = next((index for index, line in enumerate(lines) if _is_of_old_list(line, paths)), None)
    if start is None:
        return core, ""
    above = "".join(lines[:start]).rstrip("\n") + "\n"
    below = "".join(line for line in lines[start:] if not _is_of_old_list(line, paths)).lstrip("\n")
    if f"\n{above}".endswith(f"\n{_OLD_LIST_HEADING}"):
        return above.removesuffix(_OLD_LIST_HEADING), below
    return f"{above}\n", below


def _is_of_old_list(line: str, paths: set[str]) -> bool:
    listed = _OLD_LIST_LINE.fullmatch(line)
    return bool((listed and listed["path"] in paths) or _OLD_LIST_SENTENCE.fullmatch(line))
