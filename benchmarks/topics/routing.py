"""Routing quality on labelled libraries, and the tokens that a conversation is sent."""

import json
import math
import random
import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from instroute import Event, Router
from instroute.cli.cases import Case, Outcome, outcome_of, read_cases, scores_of
from instroute.hosts import load_host
from instroute.text.words import terms

NEEDS_DATA = True
CAP = load_host("claude").cap
FIGURES = ("hit", "first", "files", "false_fire", "reach", "whole")
ROW = "{:<26}" + "{:>12}" * 6

UNRELATED = ("dotnet", "marketing")  # the libraries that have nothing to do with the recorded conversations

MAX_FILES = 3
BM25_SATURATION = 1.2  # k1
BM25_NORMALISATION = 0.75  # b
BM25_THRESHOLD = 7.0  # at which its false fires are about as many as instroute's
BM25_SHARE_OF_BEST = 0.7

CONVERSATIONS = 20
TOPICS = 5  # in each conversation
PROMPTS = 30


class ConversationCost(NamedTuple):
    added: int
    extras: int  # those of the added tokens that are pointers, reminders and the catalogue
    resent: int  # what sending each prompt's files anew would add


def run(data: Path) -> None:
    folders = sorted((data / "routing").iterdir())
    print_quality(folders)
    print()
    print_silence(data)
    print()
    print_cost(folders)


def print_quality(folders: list[Path]) -> None:
    heads = [figure.replace("_", " ") for figure in FIGURES]
    print(ROW.format("", *heads))
    rows_by_method = defaultdict(list)
    for folder in folders:
        for method, outcomes in outcomes_by_method(folder).items():
            scores = scores_of(outcomes)
            rows_by_method[method].append([getattr(scores, figure) or 0 for figure in FIGURES])
        print_figures(f"instroute, {folder.name}", rows_by_method["instroute"][-1])
    for method, rows in rows_by_method.items():
        means = [statistics.mean(column) for column in zip(*rows, strict=True)]
        print_figures(f"{method}, mean", means)


def print_figures(label: str, figures: list[float]) -> None:
    cells = [f"{figure:.2f}" for figure in figures]
    print(ROW.format(label, *cells))


def outcomes_by_method(folder: Path) -> dict[str, list[Outcome]]:
    router = Router(folder)
    cases = read_cases(folder / "cases.jsonl")
    files = router.read(lambda index: {entry.name: entry.triggers for entry in index.entries()})
    return {
        "instroute": [outcome_of(case, router.route(case.prompt, cap=CAP)) for case in cases],
        "substring keywords": substring_outcomes(files, cases),
        "plain BM25": bm25_outcomes(files, cases),
    }


def substring_outcomes(files: dict[str, dict], cases: list[Case]) -> list[Outcome]:
    """Select the files with a keyword anywhere in the prompt. A file without keywords uses the words of its name."""
    outcomes = []
    for case in cases:
        prompt = case.prompt.lower()
        selected = []
        for name, triggers in files.items():
            keywords = triggers["keywords"] or name.split("-")
            if any(keyword.lower() in prompt for keyword in keywords):
                selected.append(name)
        outcomes.append(Outcome(case, selected[:MAX_FILES]))
    return outcomes


def bm25_outcomes(files: dict[str, dict], cases: list[Case]) -> list[Outcome]:
    """Select the files whose name and description score best."""
    weights = bm25_weights(files)
    outcomes = []
    for case in cases:
        scores = Counter()
        wanted = set(terms(case.prompt))
        for name, by_term in weights.items():
            scores[name] = sum(by_term[term] for term in wanted & by_term.keys())
        needed = max(BM25_THRESHOLD, BM25_SHARE_OF_BEST * max(scores.values()))
        selected = [name for name, score in scores.most_common(MAX_FILES) if score >= needed]
        outcomes.append(Outcome(case, selected))
    return outcomes


def bm25_weights(files: dict[str, dict]) -> dict[str, dict[str, float]]:
    """Return what each term adds to a file's score, by the file's name."""
    counts_by_name = {}
    holders = Counter()
    for name, triggers in files.items():
        counts = Counter(terms(f"{name} {triggers['description']}"))
        counts_by_name[name] = counts
        holders.update(counts.keys())
    mean_length = statistics.mean(counts.total() for counts in counts_by_name.values())

    weights = {}
    for name, counts in counts_by_name.items():
        length_factor = 1 - BM25_NORMALISATION + BM25_NORMALISATION * counts.total() / mean_length
        weights[name] = {}
        for term, count in counts.items():
            idf = math.log(1 + (len(files) - holders[term] + 0.5) / (holders[term] + 0.5))
            frequency = count * (BM25_SATURATION + 1) / (count + BM25_SATURATION * length_factor)
            weights[name][term] = idf * frequency
    return weights


def typed_prompts(data: Path) -> list[str]:
    """Return what people typed in the recorded conversations."""
    lines = [line for file in sorted(data.glob("conversations/*.jsonl")) for line in file.read_bytes().splitlines()]
    events = [event for line in lines for event in json.loads(line)["events"]]
    return [event["text"] for event in events if event["kind"] == "prompt" and event["origin"] == "typed"]


def print_silence(data: Path) -> None:
    prompts = typed_prompts(data)
    print(f"Of {len(prompts):,} typed prompts on other work")
    for name in UNRELATED:
        router = Router(data / "routing" / name)
        by_text = pointed = 0
        for prompt in prompts:
            candidates = router.route(prompt, cap=CAP, explain=True).candidates
            by_text += any(candidate.why == "its text matches" for candidate in candidates)
            pointed += any(candidate.verdict == "pointed" for candidate in candidates)
        print(f"{name}: {by_text / len(prompts):.1%} select by text, and {pointed / len(prompts):.1%} get a pointer")


def print_cost(folders: list[Path]) -> None:
    print(ROW.format(f"{PROMPTS} prompts, {TOPICS} topics", "added", "extras", "share", "most", "load once", "resend"))
    for folder in folders:
        router = Router(folder)
        conversations = random_conversations(read_cases(folder / "cases.jsonl"))
        costs = [cost_of(router, prompts) for prompts in conversations]
        added = round(statistics.mean(cost.added for cost in costs))
        extras = round(statistics.mean(cost.extras for cost in costs))
        resent = round(statistics.mean(cost.resent for cost in costs))
        largest_share = max(cost.extras / cost.added for cost in costs)
        cells = [
            f"{added:,}",
            f"{extras:,}",
            f"{extras / added:.1%}",
            f"{largest_share:.1%}",
            f"{router.route('').library_tokens:,}",
            f"{resent:,}",
        ]
        print(ROW.format(folder.name, *cells))


def random_conversations(cases: list[Case]) -> list[list[str]]:
    """Return the prompts of each conversation, drawn from the cases of a few topics."""
    prompts_by_topic = defaultdict(list)
    for case in cases:
        if case.expect:
            prompts_by_topic[case.expect[0]].append(case.prompt)
    generator = random.Random(0)
    conversations = []
    for _ in range(CONVERSATIONS):
        pool = []
        for topic in generator.sample(sorted(prompts_by_topic), TOPICS):
            pool += prompts_by_topic[topic]
        conversations.append(generator.choices(pool, k=PROMPTS))
    return conversations


def cost_of(router: Router, prompts: list[str]) -> ConversationCost:
    conversation = router.conversation("claude")
    replies = [conversation.send(Event("start", source="startup", host="claude"))]
    for prompt in prompts:
        replies.append(conversation.send(Event("prompt", prompt=prompt)))
    return ConversationCost(
        added=sum(reply.tokens for reply in replies),
        extras=sum(reply.extra_tokens for reply in replies),
        resent=sum(router.route(prompt, cap=CAP).tokens for prompt in prompts),
    )
