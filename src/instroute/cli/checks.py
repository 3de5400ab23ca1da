"""The checks of `instroute check`, which return faults and print none.

An error is something that does not work. A warning is a likely mistake.
"""

import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from instroute.cli.cases import Case, example_cases, run_case, run_cases
from instroute.cli.compiled_library import DEFAULT_CAP, CompiledLibrary, compile_in_memory
from instroute.cli.dead_duties import dead_duties
from instroute.cli.stale_paths import stale_paths
from instroute.errors import Fault, InstrouteError, did_you_mean
from instroute.hosts.setup import host_setups
from instroute.index.reader import Index
from instroute.library.folder import MAX_FILE_BYTES, LibraryFolder
from instroute.library.model import Instruction
from instroute.library.schema import SENDING_KEYS
from instroute.project.boundary import real_path
from instroute.project.root import PROJECT_LIBRARY
from instroute.project.walk import MARKDOWN
from instroute.routing import Plan
from instroute.routing.evidence import decide, gather_evidence
from instroute.routing.keywords import find_keywords
from instroute.routing.pack import pack
from instroute.routing.router import Router
from instroute.routing.state import Context
from instroute.terminal import with_progress
from instroute.text.display import counted
from instroute.text.english import everyday_prompts
from instroute.text.files import read_text
from instroute.text.markdown import blocks

_EVERYDAY_PROMPTS_ALLOWED = 2
_CODE_OR_LINK = re.compile(r"`[^`]*+`|(?:\]\(|^ {0,3}\[[^\]^]++\]: *+)(?:<([^<>]++)>|([^\s()<>]++))")
_BARE_PATH = re.compile(rf"(?<![\w/.~-])(?:\.\.?/)*{re.escape(PROJECT_LIBRARY)}/instructions/[\w./-]+\.md\b")
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*+:|[/~$#]")
_PLACEHOLDER = re.compile(r"[*{$]|/NAME\.md$")
_MAX_SUGGESTIONS = 20  # each is slow, since it compares a name with all the others


class Checked(NamedTuple):
    instructions: int
    errors: list[Fault]
    warnings: list[Fault]

    @property
    def verdict(self) -> str:
        counts = [
            counted(self.instructions, "instruction"),
            counted(len(self.errors), "error"),
            counted(len(self.warnings), "warning"),
        ]
        return ", ".join(counts) + "."


def check_library(router: Router) -> Checked:
    library = compile_in_memory(router.libraries)
    errors = _find_errors(library)
    said = {fault.row() for fault in errors}
    warnings = [fault for fault in _find_warnings(library) if fault.row() not in said]
    return Checked(len(library.instructions), errors, warnings)


def _find_errors(library: CompiledLibrary) -> list[Fault]:
    faults = library.index.faults + library.index.overflow_errors
    faults += _failing_examples(library)
    faults += _dead_links(library)
    return _sorted_without_repeats(faults)


def _find_warnings(library: CompiledLibrary) -> list[Fault]:
    checks = (
        _empty_files,
        _unreachable_files,
        _lone_examples,
        _everyday_keywords,
        _crowded_keywords,
        _oversized_files,
        stale_paths,
        dead_duties,
    )
    faults = library.index.warnings
    for check in with_progress(checks, "Checking"):
        faults += check(library)
    return _sorted_without_repeats(faults)


def _sorted_without_repeats(faults: list[Fault]) -> list[Fault]:
    rows = {fault.row() for fault in faults}
    return [Fault(*row) for row in sorted(rows)]


def _failing_examples(library: CompiledLibrary) -> Iterator[Fault]:
    for case in example_cases(library):
        outcome = run_case(library.router, case)
        if outcome.problem:
            yield _example_fault(case, f"fails, since {outcome.problem}. Change that, or remove the example.")


def _lone_examples(library: CompiledLibrary) -> Iterator[Fault]:
    """Find the examples that select their file only because they are saved."""
    for outcome in run_cases(library, example_cases(library)):
        case = outcome.case
        if outcome.problem and not run_case(library.router, case).problem:
            problem = f"is all that selects its file, so other wordings may miss. Without it, {outcome.problem}"
            yield _example_fault(case, f"{problem}. Add a keyword.")


def _example_fault(case: Case, problem: str) -> Fault:
    prompt = textwrap.shorten(case.prompt, 80, placeholder="…")
    return Fault(case.file, case.line, f'the example "{prompt}" {problem}')


def _empty_files(library: CompiledLibrary) -> Iterator[Fault]:
    """A duty or a ban works without a text, since the hold says what was wrong."""
    for instruction in library.instructions.values():
        is_check = any(instruction.value(key) for key in ("requires", "deny", "writes"))
        if not (is_check or instruction.fault or instruction.tokens or instruction.is_skill):
            yield Fault(library.shown_path(instruction), 1, "has no text, so nothing is sent. Write it, or remove it.")


def _unreachable_files(library: CompiledLibrary) -> Iterator[Fault]:
    for number, instruction in library.instructions.items():
        if any(instruction.value(key) for key in SENDING_KEYS):
            continue
        file = library.shown_path(instruction)
        if not library.index.config.text_match:
            yield Fault(file, 1, "nothing can select it, since text_match is off. Add keywords.")
        elif not _matches_its_own_words(library.index, number, instruction):
            problem = "has no trigger, and not even its own name or description selects it"
            yield Fault(file, 1, f"{problem}. Add keywords or a description.")


def _matches_its_own_words(index: Index, number: int, instruction: Instruction) -> bool:
    prompts = [
        re.sub(r"[-_/]", " ", instruction.name),
        instruction.value("description"),
        *instruction.value("tags"),
        *instruction.value("examples"),
    ]
    for prompt in prompts:
        numbers, _, skills = decide(index, gather_evidence(index, prompt))
        if number in numbers or number in skills:
            return True
    return False


def _everyday_keywords(library: CompiledLibrary) -> Iterator[Fault]:
    """Find the keywords and patterns that fire on prompts about anything."""
    prompts = everyday_prompts()
    prompts_by_trigger = _prompts_by_trigger(library.index, prompts)
    for number, instruction in library.instructions.items():
        keywords = instruction.fields.get("keywords", [])
        patterns = instruction.fields.get("patterns", [])
        for trigger, file, line in keywords + patterns:
            found = prompts_by_trigger.get((number, trigger), [])
            if len(found) > _EVERYDAY_PROMPTS_ALLOWED:
                problem = f'"{trigger}" fires on {len(found)} of {len(prompts)} everyday prompts, such as "{found[0]}"'
                yield Fault(file, line, f"{problem}. Use a longer phrase, or move it to tags.")


def _crowded_keywords(library: CompiledLibrary) -> Iterator[Fault]:
    """Find the keywords that too many files share, or that their own file excludes."""
    max_files = library.index.config.max_files
    search = cache(partial(find_keywords, library.index))
    for number, instruction in library.instructions.items():
        for keyword, file, line in instruction.fields.get("keywords", ()):
            fired, vetoed = search(keyword)
            sharing = len(fired.keys() - vetoed.keys())
            if number in vetoed:
                problem = f'"{keyword}" never fires, since "{vetoed[number][0]}" excludes it'
                yield Fault(file, line, f"{problem}. Remove one of the two.")
            elif sharing > max_files:
                problem = f'"{keyword}" fires for {sharing} files, and a prompt selects only {max_files}'
                yield Fault(file, line, f"{problem}. Keep it for the file that needs it most.")


def _prompts_by_trigger(index: Index, prompts: Sequence[str]) -> dict[tuple[int, str], list[str]]:
    """Return the prompts on which a keyword or pattern fires, by its file's number and its text."""
    found = defaultdict(list)
    for prompt in prompts:
        evidence = gather_evidence(index, prompt)
        for number, triggers in evidence.fired.items():
            if number in evidence.vetoed:
                continue
            for trigger in triggers:
                found[number, trigger].append(prompt)
    return found


def _oversized_files(library: CompiledLibrary) -> Iterator[Fault]:
    """Find the files that are cut short even when they are sent alone."""
    max_tokens = library.index.config.max_tokens
    for number, instruction in library.instructions.items():
        entry = library.index.entry(number)
        if not entry.tokens or instruction.value("always") or instruction.is_skill:
            continue
        reply = pack(Plan(selected=[entry]), {}, Context(), max_tokens, DEFAULT_CAP)
        if not any(delivery.form == "whole" for delivery in reply.deliveries):
            limits = f"a reply has room for {max_tokens:,} tokens (max_tokens) and {DEFAULT_CAP.limit:,} characters"
            problem = f"is too large to send whole: it has {entry.tokens:,} tokens, and {limits}"
            yield Fault(library.shown_path(instruction), 1, f"{problem}. Split it by topic.")


def _dead_links(library: CompiledLibrary) -> Iterator[Fault]:
    for source, place in zip(library.sources, library.places, strict=True):
        own = [Path(instruction.path) for instruction in source.instructions.values() if not instruction.fault]
        names = [path.name for path in own]
        files = dict.fromkeys([*_loaded_at_the_start(source.root), *own])
        missing = [(file, line, target) for file in files for line, target in _missing_targets(file, place)]
        for count, (file, line, target) in enumerate(missing):
            if count == _MAX_SUGGESTIONS:
                names = []
            remedy = did_you_mean(os.path.basename(target), names, "Correct it, or restore the file.")
            yield Fault(place.shown(str(file)), line, f'the link to "{target}" leads nowhere. {remedy}')


def _loaded_at_the_start(root: str) -> Iterator[Path]:
    """Yield the project's files that any host loads when it starts in `root`."""
    if not root:
        return
    real_root = real_path(root)
    for host in host_setups().values():
        loaded = [file.path for file in host.native_context(real_root, lambda path: None).files]
        named = [real_root / name for name in host.instruction_files]  # trusted or not
        for path in map(real_path, loaded + named):
            if path.is_relative_to(real_root):
                yield Path(root) / path.relative_to(real_root)


def _missing_targets(file: Path, place: LibraryFolder) -> list[tuple[int, str]]:
    """Return the line number and the target of each dead link. Links in code blocks are only examples."""
    try:
        text = read_text(file, str(file), MAX_FILE_BYTES)
    except InstrouteError:
        return []
    missing = []
    for number, line in enumerate(text.split("\n"), start=1):
        missing += [(number, target) for target in _targets(line) if _is_missing(target, file, place)]
    if not missing:  # the usual case, in which the file need not be parsed
        return []
    code = _code_lines(text)
    return [(number, target) for number, target in missing if number not in code]


def _targets(line: str) -> list[str]:
    links = [match[1] or match[2] for match in _CODE_OR_LINK.finditer(line) if match.lastindex]
    relative = [unquote(link.partition("#")[0]) for link in links if not _NOT_RELATIVE.match(link)]
    return list(dict.fromkeys(relative + _BARE_PATH.findall(line)))


def _is_missing(target: str, file: Path, place: LibraryFolder) -> bool:
    """Return whether `target` names a Markdown file in the library that does not exist."""
    if _PLACEHOLDER.search(target) or not target.lower().endswith(MARKDOWN):
        return False
    # An agent also finds a path that starts at the project's root.
    paths = [os.path.normpath(os.path.join(folder, target)) for folder in (file.parent, place.root)]
    is_in_library = any(Path(path).is_relative_to(place.folder) for path in paths)
    return is_in_library and not any(map(os.path.exists, paths))


def _code_lines(text: str) -> set[int]:
    spans = [token.map for token in blocks(text) if token.type in ("fence", "code_block") and token.map]
    return {index + 1 for start, end in spans for index in range(start, end)}
