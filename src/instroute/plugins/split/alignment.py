"""Matching the blocks of an edited core or topic to those of the original, and writing matched blocks as text."""

from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest
from typing import NamedTuple

from instroute.plugins.split.blocks import Block

_SIMILAR = 0.5  # the least share of their words that a block and its edited form have in common
_MAX_COMPARISONS = 100_000  # for one run of edited blocks; the longer the run, the less far each block looks ahead
_TOP = Block("other", -1, -1)  # the anchor of what was added above the original's first block


class Piece(NamedTuple):
    """A block of `file` as it is now, and where it belongs in the original."""

    file: str
    block: Block
    anchor: Block = _TOP  # its earlier form or, if it is new, the block of the original that it follows
    is_unchanged: bool = False


def align(file: str, blocks: list[Block], original: list[Block], key: Callable[[Block], str]) -> list[Piece]:
    """Return a piece for each of `blocks`, in their order. Blocks with the same `key` count as the same."""
    old_keys = list(map(key, original))
    counts = Counter(old_keys)
    # A text that repeats, such as "---", could match in the wrong section, so it only extends another match.
    matcher = SequenceMatcher(lambda text: counts[text] > 1, old_keys, list(map(key, blocks)))
    pieces = []
    previous = _TOP
    predecessors = [_TOP, *original]
    for _, old_start, old_end, start, end in matcher.get_opcodes():
        run = blocks[start:end]
        anchors = original[old_start:old_end]
        if run and len(run) != len(anchors):
            anchors = _anchors_among(anchors, run, predecessors[old_start])
            if run[-1].kind == "heading" and old_start < old_end < len(original):
                anchors[-1] = predecessors[old_end]  # a heading stays right above its text
        for block, anchor in zip(run, anchors, strict=False):
            is_unchanged = anchor is not previous and key(block) == key(anchor)  # a second copy is new
            pieces.append(Piece(file, block, anchor, is_unchanged))
            previous = anchor
    return pieces


def _anchors_among(candidates: list[Block], blocks: list[Block], anchor: Block) -> list[Block]:
    """Anchor each edited block at its earlier form, and each new one at the anchor before it."""
    anchors = []
    reach = _MAX_COMPARISONS // len(blocks) + 1
    for block in blocks:
        passed = _up_to_earlier_form(block, candidates[:reach]) or _rest_of_section(block, candidates)
        if passed:
            anchor = passed[-1]
            candidates = candidates[len(passed) :]
        anchors.append(anchor)
    return anchors


def _up_to_earlier_form(block: Block, candidates: list[Block]) -> list[Block]:
    shares = [len(block.words & other.words) / len(block.words | other.words) for other in candidates]
    if max(shares, default=0) < _SIMILAR:
        return []
    return candidates[: shares.index(max(shares)) + 1]


def _rest_of_section(block: Block, candidates: list[Block]) -> list[Block]:
    """If `block` is a new heading, return the rest of the section that it was added in, which must stay above it."""
    if block.kind != "heading":
        return []
    return list(takewhile(lambda candidate: candidate.scope and not 0 < candidate.level <= block.level, candidates))


def text_of(pieces: list[Piece]) -> str:
    """Join the pieces, spaced as they are now or as they were in the original. The text ends in one newline."""
    parts = []
    for piece, following in zip_longest(pieces, pieces[1:]):
        # An unchanged block is taken from the original, which has its links as the author wrote them.
        block = piece.anchor if piece.is_unchanged else piece.block
        parts += [block.text.rstrip("\n"), _gap(piece, following)]
    return "".join(parts)


def _gap(piece: Piece, following: Piece | None) -> str:
    if not following:
        return "\n"
    if piece.file == following.file and piece.block.end == following.block.start:
        return piece.block.line_ends
    old = piece.anchor
    if following.is_unchanged and old.end == following.anchor.start and piece.block.kind == old.kind:
        return old.line_ends
    if old.is_in_same_list(following.anchor) and piece.block.kind == following.block.kind in ("item", "row"):
        return "\n"
    return "\n\n"
