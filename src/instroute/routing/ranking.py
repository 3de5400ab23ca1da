"""Scoring files against a prompt, with the weights that `compiler.terms` compiled."""

from __future__ import annotations

from instroute.index import AMBIGUOUS_ROW, FORM_ROW, KEYWORDS_ONLY_ROW, WEIGHT_SCALE
from instroute.text.words import STOP_WORDS, pairs, stems, words
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.index.reader import Index

# `benchmarks/topics/routing_fit.py` fits these weights, and shows what each is worth.
# What the prompt as a whole adds to a file's score.
PROMPT_WEIGHTS = {
    "declared": 0.064,  # for each of up to three words in the file's name, keywords, or description or else opening
    "runner_up": 0.385,  # the second file's evidence: a prompt that several files answer is on the library's topics
    "unknown": -0.257,  # the share of words that no file has, which says more the larger the vocabulary
    "few_words": -1.315,  # one over their number: a word or two that match may well be chance
    "many_words": -0.431,  # and its fourth root: among many, some always match
    "constant": 1.011,
}

_OTHER_WORD_SHARE = 0.5  # of a stem's weight, where the prompt has "product" and the file "production"
_MAX_DECLARED = 3
_EDGE_CHARACTERS = 500  # the request is at the start or the end of a long prompt
_LENGTH_EXPONENT = 0.5
_MIN_PASTED_LINES = 3

# A prompt of nothing but these, stop words, numbers and letters answers the agent, and names no topic.
_REPLY_WORDS = """
yes yeah yep yup ok okay sure fine good great nice cool perfect right correct agree agreed approve approved lgtm
thanks thank thx pls sounds looks works worked done go going ahead continue proceed resume keep carry try retry
lets make fix apply use pick take nope dont stop wait cancel undo skip never mind sorry hi hello hey still instead
one two three first second third last next rest option options step way
"""
TOPICLESS = STOP_WORDS.union(_REPLY_WORDS.split())


class Ranking(Value):
    """The terms of a prompt, and what they say for each file."""

    words: list[str]
    stems: set[str]
    postings: dict[str, memoryview]  # by term; see `Index.postings`
    evidence: list[float]  # the sum of the terms' weights, by file number
    declared: dict[int, int]  # how many of the words are on a file's card; see `compiler.terms`
    singled_out: set[int]  # the files that declare a word which most files lack
    keywords_only: set[int]
    signals: dict[str, float]  # of the prompt as a whole
    base: float  # what those add to every score

    def score(self, number: int) -> float:
        own = self.evidence[number] + PROMPT_WEIGHTS["declared"] * self.declared.get(number, 0)
        if own:
            return self.base + own
        return min(self.base, 0)

    def scores_from(self, least: float) -> dict[int, float]:
        """Return the scores that are at least `least`."""
        floor = max(least - self.base, 1e-9)
        likely = self.declared.keys() | [number for number, amount in enumerate(self.evidence) if amount >= floor]
        scores = {number: self.score(number) for number in likely - self.keywords_only}
        return {number: score for number, score in scores.items() if score >= least}


def rank(index: Index, text: str) -> Ranking:
    request = _request_in(text)
    found = words(request)
    ordered = stems(found)
    distinct = set(ordered)
    wanted = {*stems(words(_without_identifiers(request))), *pairs(ordered)}
    postings = index.postings(() if _is_terse_reply(found) else wanted)
    length = max(1, len(distinct))
    factor = 1 / (WEIGHT_SCALE * length**_LENGTH_EXPONENT)
    evidence = _add_weights(postings, index.header.size, factor)
    known = {term: numbers for term, numbers in postings.items() if term in distinct}
    declared, singled_out = _declarers(known, index.header.size)
    for number, weight in _shared_stems(index, found, known, declared).items():
        evidence[number] -= (1 - _OTHER_WORD_SHARE) * weight * factor
        del declared[number]
    signals = {
        "runner_up": min(sorted(evidence)[-2:], default=0),
        "unknown": (1 - len(known) / length) * index.header.vocabulary_weight,
        "few_words": 1 / max(2, length),
        "many_words": length**0.25,
        "constant": 1,
    }
    return Ranking(
        words=found,
        stems=distinct,
        postings=postings,
        evidence=evidence,
        declared=declared,
        singled_out=singled_out,
        keywords_only=_files_in(index, {KEYWORDS_ONLY_ROW}),
        signals=signals,
        base=sum(PROMPT_WEIGHTS[name] * value for name, value in signals.items()),
    )


def _is_terse_reply(found: list[str]) -> bool:
    return all(word in TOPICLESS or _is_label(word) for word in found)


def _is_label(word: str) -> bool:
    """Return whether a word may stand for an item in a list, as "b" and "12" do and "404" does not."""
    return word.isascii() and (len(word) == 1 or (len(word) == 2 and word.isdigit()))


def _add_weights(postings: dict[str, memoryview], size: int, factor: float) -> list[float]:
    evidence = [0.0] * size
    for numbers in postings.values():
        values = iter(numbers[1:])
        for number, weight in zip(values, values, strict=True):
            evidence[number] += weight * factor
    return evidence


def _declarers(postings: dict[str, memoryview], size: int) -> tuple[dict[int, int], set[int]]:
    declared: dict[int, int] = {}
    singled_out: set[int] = set()
    for numbers in postings.values():
        declarers = numbers[1 : 1 + 2 * numbers[0] : 2].tolist()
        holders = len(numbers) // 2
        if holders <= max(1, size // 2):
            singled_out.update(declarers)
        for number in declarers:
            declared[number] = min(_MAX_DECLARED, declared.get(number, 0) + 1)
    return declared, singled_out


def _shared_stems(
    index: Index, found: list[str], postings: dict[str, memoryview], declared: dict[int, int]
) -> dict[int, int]:
    """Find the files whose one declared word in the prompt is another word with the same stem, and weigh that stem."""
    ambiguous = index.postings([AMBIGUOUS_ROW + stem for stem, numbers in postings.items() if numbers[0]])
    if not ambiguous:
        return {}
    same_word = _files_in(index, {FORM_ROW + word for word in found})
    shared: dict[int, int] = {}
    for row, files in ambiguous.items():
        numbers = postings[row.removeprefix(AMBIGUOUS_ROW)]
        weights = dict(zip(numbers[1::2], numbers[2::2], strict=True))
        shared |= {number: weights[number] for number in files if declared[number] == 1 and number not in same_word}
    return shared


def _files_in(index: Index, rows: set[str]) -> set[int]:
    return set().union(*index.postings(rows).values())


def _request_in(text: str) -> str:
    """Return the start and the end of the prompt's prose, without what was pasted into it."""
    if len(text) > 20 * _EDGE_CHARACTERS:
        text = f"{text[: 10 * _EDGE_CHARACTERS]}\n{text[-10 * _EDGE_CHARACTERS :]}"
    text = _without_pasted_lines(text)
    if len(text) <= 2 * _EDGE_CHARACTERS:
        return text
    return f"{text[:_EDGE_CHARACTERS]}. {text[-_EDGE_CHARACTERS:]}"


def _without_pasted_lines(text: str) -> str:
    lines = [line for line in text.split("\n") if line.strip()]
    typed = [line for line in lines if not _is_output(line)]
    if 0 < len(typed) < len(lines):
        lines = typed
        text = "\n".join(typed)
    if len(lines) > _MIN_PASTED_LINES:
        prose = [line for line in lines if not _looks_pasted(line)]
        if 0 < len(prose) <= len(lines) - _MIN_PASTED_LINES:
            text = "\n".join(prose)
    return text


def _is_output(line: str) -> bool:
    """Return whether a line is from a log or a stack trace, which shows however few such lines there are."""
    start = line.lstrip("[ \t")[:40]
    if start[:2].isdigit() and ":" in start:
        is_time = start[2:3] == start[5:6] == ":"
        is_date = start[4:5] == start[7:8] in ("-", "/")
        if is_time or is_date:
            return True
    if start.startswith(("Traceback (", 'File "')):
        return True
    if line[0] in " \t" and start.startswith("at "):
        return True
    return start.partition(":")[0].endswith(("Error", "Exception"))


def _looks_pasted(line: str) -> bool:
    """Code and logs are indented or full of symbols, and have few of a sentence's small words."""
    if not line.isascii():
        return False
    chunks = [chunk for chunk in line[:200].lower().split() if chunk not in ("-", "*")]
    small_words = [chunk for chunk in chunks if chunk in STOP_WORDS]
    if line.startswith(("    ", "\t")):
        return len(small_words) < 3
    symbolic = [chunk for chunk in chunks if not chunk.strip(".,:;?!()\"'*-").isalpha()]
    return len(symbolic) > 2 * len(small_words)


def _without_identifiers(text: str) -> str:
    """The "map" in `get_repo_map` or `--map-tokens` is no sign that a prompt is about maps."""
    if "_" not in text and "--" not in text:
        return text
    return " ".join(chunk for chunk in text.split() if not _is_identifier(chunk))


def _is_identifier(chunk: str) -> bool:
    return chunk.isascii() and ("_" in chunk or chunk.lstrip("`").startswith("--"))
