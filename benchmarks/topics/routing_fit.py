"""Fits the constants in `routing/ranking.py`, and scores each library with those fitted on the others."""

import io
import json
import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.topics.routing import UNRELATED, typed_prompts
from instroute.index.compiler.host_view import Audience, tailor
from instroute.index.compiler.incremental import Derivations
from instroute.index.compiler.keywords import form_table, phrase_table
from instroute.index.compiler.layout import lay_out
from instroute.index.compiler.terms import TERM_WEIGHTS, term_table
from instroute.index.reader import Index
from instroute.library.documents import parse_document
from instroute.library.loader import load_libraries
from instroute.library.model import Instruction, Library
from instroute.project.walk import MARKDOWN
from instroute.routing.evidence import MARGIN, SELECT_SCORE, THRESHOLD_WITH_KEYWORD, gather_evidence
from instroute.routing.ranking import PROMPT_WEIGHTS
from instroute.storage.stamps import Watch
from instroute.text.prompts import own_words

NEEDS_DATA = True
SIGNALS = [*TERM_WEIGHTS, *PROMPT_WEIGHTS]
TERMS = len(TERM_WEIGHTS)
CANDIDATES = 12
LOGITS_PER_SCORE = 10
SHORT_CHARACTERS = 700
SMALL_LIBRARY = Path(__file__).parents[2] / "tests" / "data" / "ranking"  # fitted to, and left out of the means
FALSE_FIRE_ON_TEXT = 0.0048  # on the libraries fitted to, beyond what their authors' keywords cause
ROW = "{:<28}{:>7}{:>7}{:>7}{:>12}{:>12}"

# What each kind of prompt weighs in the fit, all together. A file's name is a prompt too, and a short one.
KINDS = {"labelled": 1, "name": 0.05, "none": 8, "other work": 2}


class Variant(NamedTuple):
    keeps: str  # "all", "bare", "half" or "short"
    weight: float
    files: int = 0  # in each sample; 0 for the whole library
    samples: int = 1
    caution: float = 1  # scales the weight of the prompts that need no file


WHOLE = "whole"
VARIANTS = {
    WHOLE: Variant("all", 1),
    "bare": Variant("bare", 0.5, caution=0.4),
    "half bare": Variant("half", 0.3),
    "5 files": Variant("all", 0.1, files=5, samples=4),
    "5 short": Variant("short", 0.1, files=5, samples=4),
    "30 short": Variant("short", 0.2, files=30),
}


def varied(instruction: Instruction, position: int, keeps: str) -> Instruction:
    if keeps == "short":
        text = "\n\n".join(section.text for section in instruction.sections)
        return replace(instruction, document=parse_document(text[:SHORT_CHARACTERS], instruction.path))
    if keeps == "bare" or (keeps == "half" and position % 2):
        return replace(instruction, fields={})
    return instruction


def index_for(instructions: list[Instruction], signal: str) -> Index:
    """An index in which only one of the term signals counts."""
    tailored = tailor([Library({instruction.name: instruction for instruction in instructions})], Audience())
    files = Derivations(tailored.merged.instructions)
    terms, _ = term_table(files, {name: name == signal for name in TERM_WEIGHTS})
    matching = {"forms": form_table(files), "phrases": phrase_table(files), "terms": terms}
    return Index(io.BytesIO(lay_out(tailored, files, Watch(), len, matching)))


def rows_for(instructions: list[Instruction], cases: list[dict]) -> list[tuple]:
    """For each case, its likeliest files: their signals, and which are real, expected, allowed and fired."""
    indexes = [index_for(instructions, signal) for signal in TERM_WEIGHTS]
    names = np.array([entry.name for entry in indexes[0].entries()] + [""] * CANDIDATES)
    rows = []
    for case in cases:
        if case.get("none") or set(case["expect"]) & set(names):
            found = [gather_evidence(index, own_words(case["prompt"])) for index in indexes]
            signals = np.zeros((len(names), len(SIGNALS)))
            signals[: len(instructions), :TERMS] = np.array([one.ranking.evidence for one in found]).T
            for number, count in found[0].ranking.declared.items():
                signals[number, SIGNALS.index("declared")] = count
            for name, value in found[0].ranking.signals.items():
                signals[:, SIGNALS.index(name)] = value
            fired = np.isin(np.arange(len(names)), list(found[0].fired))
            likely = signals[:, :TERMS].sum(1) + 100 * fired
            top = np.argsort(-likely)[:CANDIDATES]
            labels = [np.isin(names[top], case.get(key, [])) for key in ("expect", "allow")]
            rows.append((signals[top], likely[top] > 0, *labels, fired[top], case["set"]))
    return rows


class Sample:
    def __init__(self, rows: list[tuple]) -> None:
        self.signals, self.real, self.expected, self.allowed, self.fired, self.kinds = map(
            np.array, zip(*rows, strict=True)
        )
        self.expected &= self.real
        self.wanted = np.isin(self.kinds, ["labelled", "name"])

    def shares(self, variant: Variant) -> np.ndarray:
        """What each prompt weighs in the fit: nothing, if no weights could change its outcome."""
        shares = sum(
            weight * (self.kinds == kind) / max(1, (self.kinds == kind).sum()) for kind, weight in KINDS.items()
        )
        counts = np.where(self.wanted, self.expected.any(1), variant.caution * ~self.fired.any(1))
        return variant.weight * shares * counts

    def mean(self, values: np.ndarray, kind: str) -> float:
        return values[self.kinds == kind].mean() if kind in self.kinds else np.nan

    def with_runner_up(self, weights: np.ndarray) -> np.ndarray:
        signals = self.signals.copy()
        signals[:, :, SIGNALS.index("runner_up")] = np.sort(signals[:, :, :TERMS] @ weights[:TERMS], 1)[:, -2:-1]
        return signals

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return np.where(self.real, self.with_runner_up(weights) @ weights, -9)

    def figures(self, weights: np.ndarray) -> np.ndarray:
        """The columns of `ROW`, by the rules of `routing.evidence`, but for that on short files."""
        scores = self.scores(weights)
        best = scores.max(1, keepdims=True)
        is_on_topic = best >= np.where(self.fired.any(1, keepdims=True), THRESHOLD_WITH_KEYWORD, SELECT_SCORE)
        matches = self.fired | (is_on_topic & (scores >= best - MARGIN))
        order = np.argsort(-(scores + 100 * self.fired + 50 * matches), 1)
        matches, expected, allowed = (
            np.take_along_axis(one, order, 1) for one in (matches, self.expected, self.allowed)
        )
        selected = matches & (np.arange(CANDIDATES) < 3)
        first = (selected & expected)[np.arange(len(scores)), np.argmax(selected & (expected | ~allowed), 1)]
        return np.array(
            [
                100 * self.mean((selected & expected).any(1), "labelled"),
                100 * self.mean(first, "labelled"),
                self.mean(selected.sum(1), "labelled"),
                100 * self.mean(selected.any(1), "none"),
                100 * self.mean(matches.sum(1) > self.fired.sum(1), "other work"),
            ]
        )


def fit(samples: dict[tuple[str, str], Sample], without: str = "") -> np.ndarray:
    """Maximum likelihood for a choice among the files and "none", and then the constant that sets the threshold."""
    used = np.array([name != without for name in SIGNALS])
    weights = 0.25 * used
    parts = []
    for (_, variant), one in samples.items():
        parts.append(
            (one.real & (one.expected | ~one.allowed), one.expected, one.wanted, one.shares(VARIANTS[variant]))
        )
    real, expected, wanted, share = map(np.concatenate, zip(*parts, strict=True))
    share /= share.sum()
    for _ in range(4):  # the runner-up's evidence depends on the weights
        signals = np.concatenate([one.with_runner_up(weights) for one in samples.values()]) * used * LOGITS_PER_SCORE

        def loss(weights: np.ndarray, signals: np.ndarray = signals) -> tuple[float, np.ndarray]:
            odds = np.exp((signals @ weights).clip(-50, 50)) * real
            total, right = odds.sum(1) + 1, np.where(wanted, (odds * expected).sum(1) + 1e-30, 1)
            slope = (odds / total[:, None] - odds * expected / right[:, None]) * share[:, None]
            return share @ np.log(total / right), np.einsum("ij,ijk->k", slope, signals)

        bounds = [(0, 2)] * TERMS + [(None, None)] * len(PROMPT_WEIGHTS)
        weights = minimize(loss, weights, jac=True, method="L-BFGS-B", bounds=bounds).x * used
    wholes = [one for (name, variant), one in samples.items() if variant == WHOLE and name != SMALL_LIBRARY.name]
    unwanted = np.concatenate([one.scores(weights).max(1)[(one.kinds == "none") & ~one.fired.any(1)] for one in wholes])
    weights[-1] += SELECT_SCORE - np.quantile(unwanted, 1 - FALSE_FIRE_ON_TEXT)
    return weights


def left_out(samples: dict[tuple[str, str], Sample], without: str = "") -> dict[tuple[str, str], np.ndarray]:
    names = {name for name, _ in samples}
    fitted = {name: fit({key: one for key, one in samples.items() if key[0] != name}, without) for name in names}
    return {key: one.figures(fitted[key[0]]) for key, one in samples.items()}


def show(title: str, figures: list[np.ndarray]) -> None:
    hit, first, files, false_fire, other_work = np.ma.masked_invalid(figures).mean(0).filled(np.nan)
    cells = [f"{hit:.1f}", f"{first:.1f}", f"{files:.2f}", f"{false_fire:.1f}", f"{other_work:.1f}"]
    print(ROW.format(title, *cells).replace(" nan", "    "), flush=True)


def show_mean(title: str, figures: dict[tuple[str, str], np.ndarray], variant: str) -> None:
    show(title, [one for key, one in figures.items() if key[1] == variant and key[0] != SMALL_LIBRARY.name])


def samples_of(folder: Path, other_work: list[str], chance: random.Random) -> dict[tuple[str, str], Sample]:
    (library,) = load_libraries(
        [("named", str(folder))], Watch(), lambda place, path: parse_document(place.read(path, MARKDOWN), path)
    )
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]
    cases = [case | {"set": "none" if case.get("none") else "labelled"} for case in cases]
    asked_for = sorted({name for case in cases for name in case.get("expect", [])} & library.instructions.keys())
    cases += [{"prompt": name, "expect": [name], "set": "name"} for name in library.instructions if "-" in name]
    samples = {}
    for title, variant in VARIANTS.items():
        if variant.files and folder == SMALL_LIBRARY:
            continue
        rows = []
        for turn in range(variant.samples):
            names = chance.sample(asked_for, min(variant.files, len(asked_for))) or library.instructions
            files = [varied(library.instructions[name], position, variant.keeps) for position, name in enumerate(names)]
            others = [
                {"prompt": text, "none": True, "set": "other work"} for text in other_work[turn :: variant.samples]
            ]
            rows += rows_for(files, cases + others)
        samples[folder.name, title] = Sample(rows)
    return samples


def all_samples(data: Path) -> dict[tuple[str, str], Sample]:
    chance = random.Random(0)
    prompts = typed_prompts(data)
    samples = {}
    for folder in [*sorted((data / "routing").iterdir()), SMALL_LIBRARY]:
        samples |= samples_of(folder, prompts if folder.name in UNRELATED else [], chance)
    return samples


def print_left_out(samples: dict[tuple[str, str], Sample]) -> None:
    print("Fitted on all:", dict(zip(SIGNALS, fit(samples).round(3).tolist(), strict=True)), end="\n\n")
    print(ROW.format("Left out", "hit", "first", "files", "false fire", "other work"))
    figures = left_out(samples)
    for (name, variant), one in figures.items():
        if variant == WHOLE:
            show(name, [one])
    for variant in VARIANTS:
        show_mean(f"mean, {variant}", figures, variant)


def run(data: Path) -> None:
    samples = all_samples(data)
    print_left_out(samples)
    for signal in SIGNALS[1:-1]:
        show_mean(f"whole, without {signal}", left_out(samples, signal), WHOLE)
