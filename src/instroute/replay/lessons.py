"""Finding the prompts that should have brought an instruction, which `instroute learn` can save."""

import shlex
from collections import Counter
from collections.abc import Sequence

from instroute.index.compiler.keywords import key_of_example
from instroute.replay.library import HostLibrary
from instroute.replay.player import Answered, OwnRead, files_written
from instroute.replay.report import Lesson
from instroute.routing.ranking import TOPICLESS
from instroute.text.display import one_line
from instroute.text.prompts import own_words
from instroute.text.secrets import redacted
from instroute.text.words import BREAK, words

_MAX_LESSONS = 5
_MAX_FOR_ONE_INSTRUCTION = 2
_MAX_READS_FOR_ONE_PROMPT = 3  # more is a tour of the library
_MAX_CHARACTERS = 160
_MIN_WORDS = 2


def missing_examples(
    library: HostLibrary, answers: Sequence[Answered], reads: Sequence[OwnRead]
) -> list[tuple[str, str]]:
    """Return each instruction that the agent had to fetch, with the prompt that it was working on."""
    found = dict.fromkeys((read.name, _prompt_behind(read, answers)) for read in reads if not read.was_sent)
    if not found:
        return []
    edited = _instructions_edited(library, answers)
    reads_after = Counter(prompt for _, prompt in found)
    examples = []
    for name, prompt in found:
        is_tour = reads_after[prompt] > _MAX_READS_FOR_ONE_PROMPT
        if not is_tour and name not in edited and _is_worth_saving(library, prompt, name):
            examples.append((name, prompt))
    return examples


def _instructions_edited(library: HostLibrary, answers: Sequence[Answered]) -> set[str]:
    paths = [path for one in answers if one.event.kind == "after_tool" for path in files_written(one.event)]
    return {library.index.entry(number).name for number in library.index.numbers_at(paths)}


def _is_worth_saving(library: HostLibrary, prompt: str, name: str) -> bool:
    names_the_file = f"{name.rpartition('/')[2]}.md" in prompt
    if not prompt or names_the_file or redacted(prompt) != prompt:
        return False
    return name not in library.router.route(prompt, host=library.host.name).names


def best_lessons(examples: Sequence[tuple[str, str]], library: str | None) -> list[Lesson]:
    """Choose a few of `examples`, which come latest first."""
    times_missed = Counter(name for name, _ in examples)
    by_name: dict[str, dict[str, str]] = {name: {} for name, _ in times_missed.most_common()}
    for name, prompt in examples:
        by_name[name].setdefault(key_of_example(prompt), prompt)
    lessons = []
    for name, prompts in by_name.items():
        for prompt in list(prompts.values())[:_MAX_FOR_ONE_INSTRUCTION]:
            lessons.append(Lesson(name, prompt, _command(name, prompt, library)))
    return lessons[:_MAX_LESSONS]


def _command(name: str, prompt: str, library: str | None) -> str:
    options = []
    if library:
        options += ["--library", library]
    if name.startswith("-") or prompt.startswith("-"):
        options.append("--")
    return shlex.join(["instroute", "learn", *options, name, prompt])


def _prompt_behind(read: OwnRead, answers: Sequence[Answered]) -> str:
    """Return the latest prompt with a topic, or "" if the file was chosen since then and was only too long."""
    for answered in reversed(answers):
        if answered.position >= read.position:
            continue
        if any(entry.name == read.name for entry in answered.answer.plan.selected):
            return ""
        prompt = _start_of(one_line(own_words(answered.event.prompt)))
        if len(set(words(prompt)) - TOPICLESS - {BREAK}) >= _MIN_WORDS:
            return prompt
    return ""


def _start_of(prompt: str) -> str:
    """Cut a long prompt after a sentence, or else after a word."""
    if len(prompt) <= _MAX_CHARACTERS:
        return prompt
    start = prompt[:_MAX_CHARACTERS]
    for mark in (". ", "? ", "。", " "):
        end = start.rfind(mark, _MAX_CHARACTERS // 4)
        if end >= 0:
            return start[: end + 1].rstrip()
    return start
