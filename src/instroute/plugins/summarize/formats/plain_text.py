"""Outlines text of no known format by one sentence from each stretch of it: the one with the most new words."""

import re

from instroute import Outline, Part
from instroute.plugins.summarize.formats.folding import clip
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.units import DividedOutline, Unit, blocks
from instroute.text.words import terms

# A blank line, or a stop in the Latin, Devanagari, Arabic, Armenian, Ethiopic, Myanmar or CJK scripts.
SENTENCE_END = re.compile(r"\n[ \t]*+\n|(?<=[^\d\s.]{2}[.!?])\s++(?![a-z])|(?<=[。！？।؟۔։።။])")
_MIN_STRETCHES = 3
_MAX_STRETCHES = 60
_BYTES_PER_STRETCH = 4000
_MAX_SCORED_LENGTH = 8000  # of a longer stretch, only the start is scored
_SHOWN_LENGTH = 160
_MAX_SENTENCE = 800  # what runs on for longer is taken line by line


def outline(text: str, title: str = "Text", start: int = 0) -> Outline:
    """Outline the text from offset `start` on."""
    lines = Lines(text)
    # Bytes tell the amount of content better than characters do, across scripts.
    count = min(max(len(text.encode(errors="replace")) // _BYTES_PER_STRETCH, _MIN_STRETCHES), _MAX_STRETCHES)
    step = len(text) // count + 1
    parts: list[Part] = []
    seen: set[str] = set()
    for offset in range(start, len(text), step):
        sentences = _sentences(text[offset : offset + min(step, _MAX_SCORED_LENGTH)])
        if sentences and not parts:
            parts.append(_sentence_part(sentences[0], lines, offset))  # the opening is often the title
        # The first may be the end of a sentence in the stretch before.
        new_terms = {sentence: set(terms(sentence[:_SHOWN_LENGTH])) - seen for sentence in sentences[1:]}
        if new_terms:
            best = max(new_terms, key=lambda sentence: len(new_terms[sentence]))
            parts.append(_sentence_part(best, lines, offset))
            seen.update(*new_terms.values())
    return DividedOutline("prose", title, parts, lambda: blocks(text, Unit(0, len(text))))


def _sentences(text: str) -> list[str]:
    sentences: list[str] = []
    for sentence in SENTENCE_END.split(text):
        if len(sentence) > _MAX_SENTENCE:
            sentences += sentence.split("\n")
        else:
            sentences.append(sentence)
    return list(filter(None, map(str.strip, sentences)))


def _sentence_part(sentence: str, lines: Lines, earliest: int) -> Part:
    start = lines.text.index(sentence, earliest)
    return Part(clip(sentence, _SHOWN_LENGTH), *lines.between(start, start + len(sentence)))
