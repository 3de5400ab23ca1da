"""Laying a merged library out as an index. This needs no dependency, so that `fallback_index` can use it too."""

import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from instroute.errors import Fault
from instroute.events import On
from instroute.index import Card, Header
from instroute.index.compiler.catalogue import catalogue_of, topic_folders
from instroute.index.compiler.host_view import Tailored
from instroute.index.compiler.incremental import Derivations
from instroute.index.compiler.merge import MergedLibrary
from instroute.index.compiler.vocabulary import languages_of
from instroute.index.writer import FileTables, MatchTables, encode_index
from instroute.library.model import Instruction
from instroute.library.schema import TRIGGER_KEYS, values_of
from instroute.storage.records import digest, dump_checked
from instroute.storage.stamps import Watch
from instroute.storage.table_writer import Encoded
from instroute.text.display import one_line
from instroute.text.prompts import escape_closing_tags
from instroute.values import EMPTY

_SUMMARY_LENGTH = 70
_ABBREVIATIONS = ("vs", "cf", "incl", "excl", "esp", "approx", "resp", "eg", "ie", "ex", "bzw")
_MAIN_SOURCES = 64  # that every event checks

Counter = Callable[[str], int]


class Compiled(NamedTuple):
    """What the rest of the compiler made of a library."""

    matching: MatchTables
    vocabulary_weight: float = 0
    plugins: Mapping[str, str] = EMPTY
    subscriptions: Mapping[str, list[On]] = EMPTY
    faults: Sequence[Fault] = ()


def lay_out(
    tailored: Tailored, compiled: Compiled, watch: Watch, count: Counter, derived: Derivations | None = None
) -> list[bytes]:
    """Return the index in pieces, since joining those of a huge library takes much memory."""
    merged = tailored.merged
    instructions = merged.instructions
    fallbacks = _fallback_files(merged)
    root = merged.libraries[-1].root if merged.libraries else ""
    main_sources, other_sources = _parted(watch, instructions)
    derived = derived or Derivations(instructions)
    records = derived.by_file("cards", lambda instruction: _card_and_triggers(instruction, root, count))
    fallback_records = [_card_and_triggers(fallback, root, count) for fallback in fallbacks]
    files = FileTables(
        cards=[Encoded(card) for card, _ in records + fallback_records],
        sections=[Encoded(instruction.document.sections.record) for instruction in instructions + fallbacks],
        triggers=[Encoded(triggers) for _, triggers in records],
        numbers_by_name={instruction.name: number for number, instruction in enumerate(instructions)},
        numbers_by_path={instruction.path: number for number, instruction in enumerate(instructions)},
        catalogue=catalogue_of(_catalogued(tailored), tailored.linked, count),
        watched=other_sources,
        topic_folders=topic_folders(_catalogued(tailored)),
    )
    faults = [fault for library in merged.libraries for fault in library.faults] + list(compiled.faults)
    warnings = [warning for library in merged.libraries for warning in library.warnings] + tailored.warnings
    left_out = [file for library in merged.libraries for file in library.left_out] + tailored.left_out
    header = Header(
        watched=main_sources,
        version=digest(watch.stored()),
        config=merged.config.to_row(),
        root=root,
        library_count=len(merged.libraries),
        size=len(instructions),
        view=tailored.view.to_row(),
        priorities={number: value for number, file in enumerate(instructions) if (value := file.value("priority"))},
        vocabulary_weight=compiled.vocabulary_weight,
        languages=languages_of(instructions),
        has_tool_rules=bool(
            compiled.matching.commands or compiled.matching.glob_needles or compiled.matching.tool_names
        ),
        has_tool_names=bool(compiled.matching.tool_names),
        has_duties=bool(compiled.matching.duties),
        has_patterns=bool(compiled.matching.patterns),
        fallbacks={fallback.library: number for number, fallback in enumerate(fallbacks, len(instructions))},
        fatal_errors={number: lib.fatal_error.row() for number, lib in enumerate(merged.libraries) if lib.fatal_error},
        faults=list(dict.fromkeys(fault.row() for fault in faults)),
        warnings=list(dict.fromkeys(warning.row() for warning in warnings)),
        left_out=[(file.name, file.path, file.why) for file in left_out],
        plugins=dict(compiled.plugins),
        subscriptions={name: list(map(vars, wanted)) for name, wanted in compiled.subscriptions.items()},
    )
    return encode_index(header, files, compiled.matching)


def _parted(watch: Watch, instructions: list[Instruction]) -> list[tuple[bytes, list[int]]]:
    """Part what is watched into the main sources and the others. Settings, keymaps and outer folders come first."""
    files = {instruction.path for instruction in instructions}
    paths = sorted(
        watch.stamps, key=lambda path: (path in files, not path.endswith((".yaml", ".yml")), path.count(os.sep))
    )
    return [watch.stored(paths[:_MAIN_SOURCES]), watch.stored(paths[_MAIN_SOURCES:])]


def _fallback_files(merged: MergedLibrary) -> list[Instruction]:
    fallbacks = []
    for number, library in enumerate(merged.libraries):
        if library.fallback:
            fallbacks.append(replace(library.fallback, library=number))
    return fallbacks


def _catalogued(tailored: Tailored) -> list[Instruction]:
    """Return the files that the model might have to fetch by itself."""
    view = tailored.view
    known = {*view.native, *view.host_rules, *view.skills, *view.always, *view.named_always}
    return [file for number, file in enumerate(tailored.merged.instructions) if number not in known]


def _card_and_triggers(instruction: Instruction, root: str, count: Counter) -> tuple[bytes, bytes]:
    card = card_of(instruction, root, count)
    return dump_checked(card.to_row()), dump_checked(values_of(instruction.fields, TRIGGER_KEYS))


def card_of(instruction: Instruction, root: str, count: Counter) -> Card:
    path = instruction.path
    if not path.isprintable():
        path = one_line(path)
    path = escape_closing_tags(path)
    label = path.removeprefix(os.path.join(root, "")).replace(os.sep, "/") if root else path
    summary = _summary(instruction.value("description"))
    return Card(
        name=instruction.name,
        path=path,
        path_tokens=count(path),
        label=label,
        label_tokens=count(label),
        summary=summary,
        summary_tokens=count(summary),
        tokens=instruction.tokens,
        library=instruction.library,
        fault=instruction.fault.row() if instruction.fault else None,
    )


def _summary(description: str) -> str:
    """Return the first sentence of a description, shortened to fit a pointer."""
    text = escape_closing_tags(one_line(description[: 2 * _SUMMARY_LENGTH]))
    sentence = _first_sentence(text).rstrip(".")
    if len(sentence) <= _SUMMARY_LENGTH:
        return sentence
    return textwrap.wrap(sentence, _SUMMARY_LENGTH, max_lines=2)[0] + "…"


def _first_sentence(text: str) -> str:
    sentence, *pieces = text.split(". ")
    for piece in pieces:
        if _is_complete(sentence, piece):
            break
        sentence += f". {piece}"
    return sentence


def _is_complete(sentence: str, following: str) -> bool:
    """A dot ends nothing inside brackets or code, or after an abbreviation."""
    if sentence.count("(") > sentence.count(")") or sentence.count("`") % 2:
        return False
    word = sentence.rpartition(" ")[2].lower()
    if word == "etc":
        return following[:1].isupper()
    is_initials = all(len(letter) == 1 and letter.isalpha() for letter in word.split("."))
    return not (word in _ABBREVIATIONS or (is_initials and "." in word))
