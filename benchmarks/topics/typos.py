"""Routing with two typos in each prompt, and what is respelt in real prompts."""

import json
import random
import re
import statistics
import string
import time
from collections import Counter
from functools import partial
from pathlib import Path

from instroute import Router
from instroute.cli.cases import Case, outcome_of, read_cases, scores_of
from instroute.index.reader import Index
from instroute.routing.evidence import read_prompt
from instroute.text.prompts import own_words

NEEDS_DATA = True
ROW = "{:<26}{:>12}{:>12}"
KINDS = ("swapped", "missing", "doubled", "extra", "wrong")
TYPOS = 2
ANY_WORD = re.compile(r"\b[A-Za-z]{4,}\b")  # names, acronyms and the parts of file names too
PLAIN_WORD = re.compile(r"(?<!\S)[a-z]{5,}(?=[.,;:?!]?(?:\s|$))")
TIMED = ("improve the performance of the conversion analysis", "imrpove the performnce of the converssion analysis")


def run(data: Path) -> None:
    folders = sorted((data / "routing").iterdir())
    libraries = {Router(folder): read_cases(folder / "cases.jsonl") for folder in folders}
    print(ROW.format("", "hit", "false fire"))
    conditions = {"clean": (ANY_WORD, ()), "typos in plain words": (PLAIN_WORD, KINDS)}
    conditions["typos in any word"] = (ANY_WORD, KINDS)
    conditions |= {f"  {kind}": (ANY_WORD, (kind,)) for kind in KINDS}
    for label, (word, kinds) in conditions.items():
        figures = [hit_and_false_fire(router, cases, word, kinds) for router, cases in libraries.items()]
        print(ROW.format(label, *(f"{statistics.mean(column):.1f}" for column in zip(*figures, strict=True))))
    prompts = typed_prompts(data / "conversations")
    for folder, router in zip(folders, libraries, strict=True):
        print(f"\n{folder.name}")
        router.read(partial(print_corrections, prompts))
        clean, misspelt = (milliseconds(router, prompt) for prompt in TIMED)
        print(f"Reading a prompt takes {clean:.2f} ms, and {misspelt:.2f} ms with three typos.")


def hit_and_false_fire(
    router: Router, cases: list[Case], word: re.Pattern, kinds: tuple[str, ...]
) -> tuple[float, float]:
    generator = random.Random(0)
    prompts = [with_typos(case.prompt, word, kinds, generator) if kinds else case.prompt for case in cases]
    scores = scores_of([outcome_of(case, router.route(prompt)) for case, prompt in zip(cases, prompts, strict=True)])
    return scores.hit or 0, scores.false_fire or 0


def with_typos(prompt: str, pattern: re.Pattern, kinds: tuple[str, ...], generator: random.Random) -> str:
    """Misspell two words, at any letter."""
    found = list(pattern.finditer(prompt))
    for word in sorted(generator.sample(found, min(TYPOS, len(found))), key=lambda word: -word.start()):
        prompt = prompt[: word.start()] + misspelt(word[0], generator.choice(kinds), generator) + prompt[word.end() :]
    return prompt


def misspelt(word: str, kind: str, generator: random.Random) -> str:
    position = generator.randrange(len(word) - (kind == "swapped"))
    start, letter, end = word[:position], word[position], word[position + 1 :]
    other = generator.choice(string.ascii_lowercase.replace(letter.lower(), ""))
    if kind == "swapped":
        return start + end[0] + letter + end[1:]
    return (
        start + {"missing": "", "doubled": letter + letter.lower(), "extra": letter + other, "wrong": other}[kind] + end
    )


def typed_prompts(folder: Path) -> list[str]:
    prompts = []
    for file in sorted(folder.glob("*.jsonl")):
        for conversation in map(json.loads, file.read_bytes().splitlines()):
            prompts += [event["text"] for event in conversation["events"] if event.get("origin") == "typed"]
    return prompts


def print_corrections(prompts: list[str], index: Index) -> None:
    """Nothing labels real typos, so list the corrections for a reader to judge. A star marks a word of a keyword."""
    readings = [read_prompt(index, own_words(prompt)) for prompt in prompts]
    corrections = Counter(
        f"{typo}>{word}{'*' * (typo in reading.meant)}"
        for reading in readings
        for typo, word in reading.respelt.items()
    )
    foreign = sum(reading.is_foreign for reading in readings)
    print(f"Of {len(prompts):,} real prompts, {foreign} read as foreign. {len(corrections)} words are respelt:")
    print(" ".join(sorted(corrections)))


def milliseconds(router: Router, prompt: str) -> float:
    """Return the CPU time in an index that has just been opened, as the hook's is."""

    def timed(index: Index) -> float:
        start = time.process_time()
        read_prompt(index, prompt)
        return 1000 * (time.process_time() - start)

    return statistics.median(router.read(timed) for _ in range(21))
