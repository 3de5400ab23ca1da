"""Outlines text of no known format by the most distinctive sentence of each stretch of it."""

import math
import re
from collections import Counter
from itertools import chain
from typing import NamedTuple

from instroute import Outline, Part
from instroute.plugins.summarize.formats.folding import clip
from instroute.plugins.summarize.formats.line_offsets import Lines, Span
from instroute.text.words import terms

# A blank line, or a stop in the Latin, Devanagari, Arabic, Armenian, Ethiopic, Myanmar or CJK scripts.
SENTENCE_END = re.compile(r"\n[ \t]*+\n|(?<=[^\d\s.]{2}[.!?])\s++(?![a-z])|(?<=[。！？।؟۔։።။])")
_MIN_STRETCHES = 3
_MAX_STRETCHES = 60
_BYTES_PER_STRETCH = 4000
_MAX_SCORED_LENGTH = 8000  # of a longer stretch, only the start is scored
_MAX_SENTENCE = 800  # what runs on for longer is taken line by line
_SHOWN_LENGTH = 160
_FILLED_LINE = re.compile(rf"\S.{{0,{_MAX_SENTENCE}}}")


class _Sentence(NamedTuple):
    start: int
    end: int
    terms: list[str]  # each one once


def outline(text: str) -> Outline:
    return Outline("prose", "Text", key_sentences(Lines(text), 0))


def key_sentences(lines: Lines, start: int) -> list[Part]:
    """Return a part for the first sentence from offset `start` on, and for the best one of each stretch."""
    stretches = _stretches(lines.text, start)
    if not stretches:
        return []
    term_counts = [Counter(chain.from_iterable(sentence.terms for sentence in stretch)) for stretch in stretches]
    stretches_with_term = Counter(chain.from_iterable(term_counts))

    chosen = [stretches[0][0]]  # the opening is often the title
    for stretch, counts in zip(stretches, term_counts, strict=True):
        weights = _tf_idf(counts, stretches_with_term, len(stretches))
        best = _best_sentence(stretch, weights)
        if best not in chosen:
            chosen.append(best)
    return [_sentence_part(sentence, lines) for sentence in chosen]


def _sentence_part(sentence: _Sentence, lines: Lines) -> Part:
    label = clip(lines.text[sentence.start : sentence.end], _SHOWN_LENGTH)
    return Part(label, *lines.between(sentence.start, sentence.end))


def _tf_idf(counts: Counter[str], stretches_with_term: Counter[str], stretch_count: int) -> dict[str, float]:
    """Weigh the terms of a stretch. A term weighs most if it is frequent here and rare in the others."""
    weights = {}
    for term, count in counts.items():
        frequency = math.log(count + 0.3)
        rarity = math.log((stretch_count + 1) / stretches_with_term[term])
        weights[term] = frequency * rarity
    return weights


def _best_sentence(sentences: list[_Sentence], weights: dict[str, float]) -> _Sentence:
    def score(sentence: _Sentence) -> float:
        total = sum(weights[term] for term in sentence.terms)
        return total / math.sqrt(len(sentence.terms) + 10)

    return max(sentences, key=score)


def _stretches(text: str, start: int) -> list[list[_Sentence]]:
    """Cut the text from `start` on into stretches of equal length, and return the sentences of each."""
    # Bytes tell the amount of content better than characters do, across scripts.
    opening = text[start : start + _MAX_STRETCHES * _BYTES_PER_STRETCH]
    count = len(opening.encode(errors="replace")) // _BYTES_PER_STRETCH
    count = min(max(count, _MIN_STRETCHES), _MAX_STRETCHES)
    step = (len(text) - start) // count + 1
    stretches = []
    for offset in range(start, len(text), step):
        limit = offset + min(step, _MAX_SCORED_LENGTH)
        spans = _sentence_spans(text, offset, min(limit + _MAX_SENTENCE, len(text)))
        if offset > start:
            spans = spans[1:]  # the first began in the stretch before
        sentences = [_read_sentence(text, span) for span in spans if span.start < limit]
        if sentences:
            with_terms = [sentence for sentence in sentences if sentence.terms]
            stretches.append(with_terms or sentences[:1])
    return stretches


def _read_sentence(text: str, span: Span) -> _Sentence:
    shown = text[span.start : min(span.end, span.start + _SHOWN_LENGTH)]
    distinct_terms = list(dict.fromkeys(terms(shown)))
    return _Sentence(span.start, span.end, distinct_terms)


def _sentence_spans(text: str, start: int, end: int) -> list[Span]:
    spans = []
    for sentence_end in SENTENCE_END.finditer(text, start, end):
        spans += _trimmed_spans(text, start, sentence_end.start())
        start = sentence_end.end()
    return spans + _trimmed_spans(text, start, end)


def _trimmed_spans(text: str, start: int, end: int) -> list[Span]:
    """Return one sentence without the space around it, or each of its lines if it is too long."""
    lines = [Span(*line.span()) for line in _FILLED_LINE.finditer(text, start, end)]
    if lines and end - start <= _MAX_SENTENCE:
        return [Span(lines[0].start, lines[-1].end)]
    return lines
