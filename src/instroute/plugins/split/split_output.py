"""Printing a split or a join, as text or as JSON."""

import shlex
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from instroute.plugins.split.blocks import in_file_order, line_ranges, topic_tokens
from instroute.plugins.split.joining import Joined
from instroute.plugins.split.judging import find_prohibitions
from instroute.plugins.split.proposal import MIN_TOPIC_TOKENS, fit_one_reply, is_too_large
from instroute.plugins.split.repository import list_files, paths_matching
from instroute.plugins.split.section_tree import section_tree
from instroute.plugins.split.split_texts import INSTRUCTIONS
from instroute.plugins.split.splitting import Split
from instroute.plugins.split.topic_naming import has_keyword
from instroute.plugins.split.topic_plan import Topic
from instroute.terminal import say, say_json, say_next, say_paragraph, say_result
from instroute.text.display import counted
from instroute.toolkit.library import SENDING_KEYS
from instroute.toolkit.replay import Report

_RANKING_KEYS = ("description", "tags", "examples")


def print_split_json(split: Split, trial: Report | None, without_hook: list[str] | None) -> None:
    topics = []
    for topic in split.topics:
        tokens = topic_tokens(topic.blocks)
        topics.append({"name": topic.name, "tokens": tokens, "lines": line_ranges(topic.blocks), **topic.triggers})
    report = {
        "file": split.file,
        "tokens_before": split.tokens_before,
        "tokens_after": split.tokens_after,
        "core_lines": line_ranges(split.rendering.core_blocks),
        "topics": topics,
        "why_whole": split.why_whole,
        "largest_sections": [section._asdict() for section in split.proposal.largest_sections],
        "notes": _notes(split),
    }
    if trial:
        report["replay"] = {
            "source": trial.source,
            "verdict": trial.verdict,
            "conversations": len(trial.conversations),
            "tokens_without": trial.totals.tokens_without,
            "tokens_with": trial.totals.tokens_with,
            "share_of_bill_saved": trial.totals.share_of_bill_saved,
            "never_arrived": _never_arrived(split, trial),
        }
    if without_hook:
        report["without_hook"] = without_hook
    report["written"] = without_hook is not None
    say_json(report)


def print_why_whole(split: Split, file: Path) -> None:
    say_result(f"{file} stays whole. {split.why_whole}")
    for note in _notes(split):
        say_paragraph(note)
    if split.proposal.largest_sections:
        say("\nIts largest sections, and why each stays:")
        for title, line, tokens, why in split.proposal.largest_sections:
            say_paragraph(f"{title} (line {line}): {counted(tokens, 'token')}", indent="  ", hanging="  ")
            say_paragraph(why, indent="    ", hanging="    ")
        say()
        say_next("Your agent can judge more, and plan a split. Tell it to run and follow:", "instroute brief")


def print_topics(split: Split, trial: Report) -> None:
    say_result(f"Always loaded: {split.tokens_before:,} tokens before, {split.tokens_after:,} after.")
    say()
    for topic in split.topics:
        size = counted(topic_tokens(topic.blocks), "token")
        say_paragraph(f"{topic.name}: {size}, lines {line_ranges(topic.blocks)}", hanging="    ")
        _print_triggers({key: value for key, value in topic.triggers.items() if key not in _RANKING_KEYS})
    say()
    for note in _trial_notes(split, trial) + _notes(split):
        say_paragraph(note)


def print_outcome(without_hook: list[str], file: Path) -> None:
    say_paragraph(f"Wrote the topics to {INSTRUCTIONS}/, and their links to {file}.")
    say_paragraph(f"These have no hook, and get only the links: {'; '.join(without_hook)}.")
    say_next("To go back:", shlex.join(["instroute", "join", str(file)]))


def print_next_step(file: Path, saved_plan: Path | None) -> None:
    command = ["instroute", "split", str(file)]
    if saved_plan:
        command += ["--plan", str(saved_plan)]
    say_next("Nothing is changed yet. To do it:", shlex.join([*command, "--write"]))


def print_joined(joined: Joined, file: Path) -> None:
    say_result(f"Put {counted(len(joined.dropped), 'topic')} back into {file}.")
    if any(joined.dropped.values()):
        say("Their files are removed, and with them these triggers:")
    for name, triggers in joined.dropped.items():
        if triggers:
            say_paragraph(name)
            _print_triggers(triggers)
    enforced = [name for name, triggers in joined.dropped.items() if _can_hold(triggers)]
    if enforced:
        say_paragraph(f"The hook no longer enforces the rules of: {', '.join(enforced)}.")
    for note in joined.notes:
        say_paragraph(note)


def _can_hold(triggers: Mapping[str, object]) -> bool:
    return any(map(triggers.get, ("requires", "pause", "deny", "writes")))


def _print_triggers(triggers: Mapping[str, object]) -> None:
    for key, value in triggers.items():
        say_paragraph(f"{key}: {_shown(value)}", indent="  ", hanging="    ")


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown_item, value))
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _shown_item(item: object) -> str:
    if isinstance(item, list | tuple):  # alternatives in `requires`
        return " or ".join(map(_shown, item))
    return _shown(item)


def _trial_notes(split: Split, trial: Report) -> list[str]:
    if not trial.conversations:
        return ["The saving is smaller, since topics arrive. There is no conversation or commit to measure it on."]
    notes = [trial.verdict]
    if trial.source == "git log":
        notes[0] += " A real conversation reads more files, so more rules would be sent in it."
    never = _never_arrived(split, trial)
    if never:
        remedy = "If that work needed one, give it more triggers or leave it in the core."
        notes.append(f"These would never have arrived: {', '.join(never)}. {remedy}")
    return notes


def _never_arrived(split: Split, trial: Report) -> list[str]:
    never = {instruction.name for instruction in trial.never_arrived}
    return [topic.name for topic in split.topics if topic.name in never]


def _notes(split: Split) -> list[str]:
    notes = []
    fixed = [block for topic in split.proposal.topics for block in topic.blocks if block.is_fixed]
    for why, blocks in groupby(in_file_order(fixed), lambda block: block.why_fixed):
        notes.append(f"Lines {line_ranges(list(blocks))} stay in the core, since they contain {why}.")
    moved = in_file_order(find_prohibitions(section_tree(split.source.blocks)) - set(split.rendering.core_blocks))
    if moved:
        notes.append(f"The plan moves what looks like a prohibition out of the core: lines {line_ranges(moved)}.")
    return notes + _notes_on_globs(split) + _notes_on_topics(split) + _notes_on_small_topics(split)


def _notes_on_globs(split: Split) -> list[str]:
    notes = []
    files = list_files(split.root)
    globs = dict.fromkeys(glob for topic in split.topics for glob in topic.globs if not glob.startswith("!"))
    idle = [glob for glob in globs if not paths_matching([glob], files)]
    if files and idle:
        notes.append(f"No file of the repository matches: {', '.join(idle)}.")
    for glob in globs:
        sizes = [topic_tokens(topic.blocks) for topic in split.topics if glob in topic.globs]
        if len(sizes) > 1 and not fit_one_reply(sizes):
            notes.append(f"The topics for {glob} do not fit one reply, so some of them will come late.")
    return notes


def _notes_on_topics(split: Split) -> list[str]:
    notes = []
    for topic in split.topics:
        if not any(map(topic.triggers.get, SENDING_KEYS.keys() - {"pause", "deny"})):
            notes.append(f"{topic.name} has no trigger, so it may depend on its link alone. Only reference should.")
        notes += _notes_on_examples(topic)
        if is_too_large(topic.blocks):
            notes.append(f"{topic.name} is too large to send whole.")
    return notes


def _notes_on_small_topics(split: Split) -> list[str]:
    """A rule that can hold is a topic in order to be checked, and not to save tokens."""
    others = [topic for topic in split.topics if not _can_hold(topic.triggers)]
    small = [topic.name for topic in others if topic_tokens(topic.blocks) < MIN_TOPIC_TOKENS]
    if not small:
        return []
    problem = (
        f"Under {MIN_TOPIC_TOKENS} tokens, a topic rarely pays for the request in which an agent follows its link."
    )
    return [f"{problem} Merge these, or leave them in the core: {', '.join(small)}."]


def _notes_on_examples(topic: Topic) -> list[str]:
    keywords = topic.triggers.get("keywords", ())
    without = [f'"{example}"' for example in topic.triggers.get("examples", ()) if not has_keyword(example, keywords)]
    if not without:
        return []
    problem = f"These examples have no keyword of {topic.name}, so `check --strict` may fail: {', '.join(without)}."
    return [f"{problem} Add a keyword, or remove them."]
