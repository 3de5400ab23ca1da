"""Putting the topics of one split, as they are now, into the core as it is now. This works on text alone."""

import re
from typing import NamedTuple

from instroute.plugins.split.alignment import Piece, align, text_of
from instroute.plugins.split.block_parser import Source, parse_source
from instroute.plugins.split.blocks import CODE_SPAN, Block, with_context
from instroute.plugins.split.originals import Place
from instroute.plugins.split.relinking import Unlinker, anchor_of, resolve
from instroute.plugins.split.split_texts import INSTRUCTIONS

Part = list[Piece]  # what goes to one place
_LINK = re.compile(r"\[(?P<label>[^\[\]\n]*+)\]\(<?(?P<target>[^\s()<>#]++)>?\)")
_SENTENCE = re.compile(r"(?:(?:[-*+|]|\d++[.)]) )?(?:See|Before .*, read) \[[^\[\]]*+\]\([^()]*+\)\.(?: \|)?")
# A core of format version 1 ends with this list, and has no links.
_OLD_LIST_HEADING = "## More instructions\n"
_OLD_LIST_SENTENCE = re.compile(r"Skip a file that you were already sent\.(?: Paths start at the project's root\.)?\n")
_OLD_LIST_LINE = re.compile(rf"[-*] Before .*, read (?P<path>{re.escape(INSTRUCTIONS)}/\S+\.md)\s*+")


class Page(NamedTuple):
    name: str  # in the record
    path: str  # now, from the project's root
    body: str
    triggers: dict[str, object]

    @property
    def words(self) -> str:
        return f"{self.path.replace('-', ' ')} {self.path} {self.body}"


class TopicLink(NamedTuple):
    path: str  # from the project's root
    label: str
    line: int  # from 0
    text: str  # of that line, stripped
    block: Block

    @property
    def looks_generated(self) -> bool:
        return bool(_SENTENCE.fullmatch(self.text) or _OLD_LIST_LINE.fullmatch(self.text))


class Merger:
    """A part of a topic goes where its link is. One without a link goes where the original had it."""

    def __init__(self, file: str, original: str, places: tuple[Place, ...], pages: list[Page]) -> None:
        self._file = file
        self._old_blocks = _blocks_of(original)
        self._places = places
        self._pages = pages
        self._unlinker = Unlinker(file, {page.path: _first_anchor(page) for page in pages})

    def merge(self, core_text: str) -> str:
        core = parse_source(core_text)
        links = find_links(core, self._file)
        core_keys = set(map(self._key, core.blocks))
        lines = list(core.lines)
        unplaced: Part = []
        for page in self._pages:
            places = [place for place in self._places if place.topic == page.name]
            paired = pair_links(places, [link for link in links if link.path == page.path], self._old_blocks)
            for place, part in _divide(self._pieces_of(page, places), places).items():
                if place and place in paired:
                    own = [piece for piece in part if not self._is_repeated(piece, place, core_keys)]
                    own = self._merge_heading(lines, paired[place], own, self._replaced_heading(place, part))
                    _insert(lines, paired[place], text_of(own), is_as_written(paired[place], place, page.words))
                else:
                    unplaced += part
        return self._weave("".join(lines), unplaced)

    def _key(self, block: Block) -> str:
        return self._unlinker.canonical(block.text).strip("\n")

    def _unlinked_blocks(self, text: str, file: str) -> list[Block]:
        blocks = _blocks_of(text)
        for block in blocks:
            if block.kind not in ("code", "frontmatter"):
                block.text = self._unlinker.rewrite(block.text, file)
        return blocks

    def _pieces_of(self, page: Page, places: list[Place]) -> Part:
        expected = self._old_blocks
        if places:
            expected = with_context([block for block in expected if any(_holds(place, block) for place in places)])
        return align(page.path, self._unlinked_blocks(page.body, page.path), expected, self._key)

    def _is_repeated(self, piece: Piece, place: Place, core_keys: set[str]) -> bool:
        """Return whether the topic only showed `piece` as context, which the joined file has anyway."""
        old = piece.anchor
        if not old or not piece.is_unchanged or _holds(place, old):
            return False
        if old.is_heading_or_tag or old.kind == "table" or self._key(old) in core_keys:
            return True
        return any(_holds(other, old) for other in self._places)

    def _replaced_heading(self, place: Place, part: Part) -> str:
        """Return the key of the heading that stood above `place`, if the topic no longer has it."""
        unchanged = {piece.anchor for piece in part if piece.is_unchanged}
        gone = [block for block in self._old_blocks if block.end == place.start and block not in unchanged]
        return self._key(gone[0]) if gone else ""

    def _merge_heading(self, lines: list[str], link: TopicLink, part: Part, replaced: str) -> Part:
        """Leave one heading where core and topic each have one: the topic's, if only that was edited."""
        above = link.block.scope
        if not (part and above and above.end == link.block.start and above.level == part[0].block.level > 0):
            return part
        if self._key(above) not in (replaced, self._key(part[0].block)):
            return part
        renamed = part[0].block.text.rstrip("\n") + above.line_ends
        lines[above.start : above.end] = [renamed] + [""] * (len(above.span) - 1)
        return part[1:]

    def _weave(self, core: str, pieces: Part) -> str:
        """Add `pieces` to the core in the original's order. What both have unchanged comes once."""
        head, tail = around_old_list(core, {page.path for page in self._pages})
        if set(map(self._key, _blocks_of(tail))) & set(map(self._key, self._old_blocks)):
            head, tail = head + tail, ""  # the list was not at the end
        kept = align(self._file, self._unlinked_blocks(head, self._file), self._old_blocks, self._key)
        last = [Piece("", block, None, False) for block in self._unlinked_blocks(tail, self._file)]
        present = {piece.anchor for piece in kept if piece.is_unchanged}
        for piece in pieces:
            if not (piece.is_unchanged and piece.anchor in present):
                kept.append(piece)
            if piece.is_unchanged:
                present.add(piece.anchor)
        kept.sort(key=lambda piece: (piece.position, not piece.is_unchanged))
        return text_of(kept + last)


def _blocks_of(text: str) -> list[Block]:
    return [block for block in parse_source(text).blocks if block.text.strip()]


def _first_anchor(page: Page) -> str:
    titles = [block.title for block in _blocks_of(page.body) if block.kind == "heading"]
    return anchor_of(titles[0]) if titles else ""


def _holds(place: Place, block: Block) -> bool:
    return place.start <= block.start < place.end


def _divide(pieces: Part, places: list[Place]) -> dict[Place | None, Part]:
    """Give each piece to the first place that ends after it, or else to the last. Without places, all go to None."""
    parts: dict[Place | None, Part] = {place: [] for place in places}
    last = places[-1] if places else None
    for piece in pieces:
        place = next((place for place in places if piece.position < place.end), last)
        parts.setdefault(place, []).append(piece)
    return parts


def _insert(lines: list[str], link: TopicLink, text: str, replaces_link: bool) -> None:
    """Put `text` in the place of the link's line or, if the user wrote in that line, below its block."""
    if not replaces_link:
        end = link.block.end - 1
        lines[end] += ("\n" if lines[end].strip() else "") + text + "\n"
    elif link.block.kind == "paragraph" and link.block.text.strip() != link.text:
        lines[link.line] = f"\n{text}\n"  # lines were added to the link's paragraph
    else:
        lines[link.line] = text


def find_links(core: Source, file: str) -> list[TopicLink]:
    """Return the links from `core`, which is the text of `file`, to whole instructions."""
    links = []
    for block in core.blocks:
        if block.kind == "code":
            continue
        for line in block.span:
            text = core.lines[line].strip()
            links += [TopicLink(path, label, line, text, block) for label, path in _targets(text, file)]
    return [link for link in links if link.path.startswith(f"{INSTRUCTIONS}/") and link.path.endswith(".md")]


def _targets(line: str, file: str) -> list[tuple[str, str]]:
    listed = _OLD_LIST_LINE.fullmatch(line)
    if listed:
        return [("", listed["path"])]
    prose = CODE_SPAN.sub(lambda code: re.sub(r"[\[\]]", "", code[0]), line)
    return [(link["label"], resolve(link["target"], file)) for link in _LINK.finditer(prose)]


def pair_links(places: list[Place], links: list[TopicLink], old_blocks: list[Block]) -> dict[Place, TopicLink]:
    """Find the link of each of a topic's places: by its line and heading, then by either, and at last in order."""
    headings = {block.start: _heading_above(block) for block in old_blocks}

    def likeness(pair: tuple[Place, TopicLink]) -> tuple[int, bool]:
        place, link = pair
        is_under_the_same_heading = headings.get(place.start) == _heading_above(link.block)
        return (link.text == place.link) + is_under_the_same_heading, link.looks_generated

    paired: dict[Place, TopicLink] = {}
    for place, link in sorted(((place, link) for place in places for link in links), key=likeness, reverse=True):
        if place not in paired and link not in paired.values():
            paired[place] = link
    return paired


def _heading_above(block: Block) -> str:
    titles = [scope.title for scope in block.scopes() if scope.kind == "heading"]
    return titles[-1] if titles else ""


def is_as_written(link: TopicLink, place: Place, topic_words: str) -> bool:
    """Return whether the link's line says nothing of the user's own. Its label may have followed a new name."""
    if len(_LINK.findall(link.text)) != len(_LINK.findall(place.link)):
        return False
    is_same_sentence = _LINK.sub("", link.text) == _LINK.sub("", place.link)
    return is_same_sentence and link.label.casefold() in f"{place.link} {topic_words}".casefold()


def around_old_list(core: str, paths: set[str]) -> tuple[str, str]:
    """Return the text above and below the old list of the topics at `paths`. Lines added to the list are below."""
    lines = core.splitlines(keepends=True)
    listed = {
        at for at, line in enumerate(lines) if (found := _OLD_LIST_LINE.fullmatch(line)) and found["path"] in paths
    }
    listed |= {at for at, line in enumerate(lines) if _OLD_LIST_SENTENCE.fullmatch(line)}
    if not listed:
        return core, ""
    start = min(listed)
    above = "".join(lines[:start]).rstrip("\n") + "\n"
    below = "".join(line for at, line in enumerate(lines) if at > start and at not in listed)
    if f"\n{above}".endswith(f"\n{_OLD_LIST_HEADING}"):
        return above.removesuffix(_OLD_LIST_HEADING), below.lstrip("\n")
    return f"{above}\n", below.lstrip("\n")
