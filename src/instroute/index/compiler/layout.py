"""Writing a compiled library as the header and the tables that `index.reader` reads.

The fallback index uses this too, so it may need no dependency but the stemmer.
"""

import os
import textwrap
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from instroute.errors import Fault, FaultRow
from instroute.events import On
from instroute.index import Card, Header, comes_with_acts
from instroute.index.compiler.catalogue import catalogue_of, topic_folders
from instroute.index.compiler.host_view import Tailored
from instroute.index.compiler.incremental import Derivations
from instroute.index.compiler.vocabulary import languages_of, vocabulary_weight
from instroute.library.model import Instruction
from instroute.library.schema import trigger_values
from instroute.storage.records import digest, dump_checked
from instroute.storage.stamps import Watch
from instroute.storage.table_writer import encode_tables
from instroute.text.display import one_line
from instroute.text.prompts import escape_closing_tags
from instroute.values import EMPTY

_SUMMARY_LENGTH = 70
_ABBREVIATIONS = ("vs", "cf", "incl", "excl", "esp", "approx", "resp", "eg", "ie", "ex", "bzw")
_MAIN_SOURCES = 64  # the number of paths that every event checks for changes

Counter = Callable[[str], int]


def lay_out(
    tailored: Tailored,
    files: Derivations,
    watch: Watch,
    count: Counter,
    matching: Mapping[str, Any] = EMPTY,
    plugins: Mapping[str, str] = EMPTY,
    subscriptions: Mapping[str, list[On]] = EMPTY,
) -> bytes:
    """Return the content of the index file. Without the `matching` tables, nothing matches."""
    merged = tailored.merged
    instructions = merged.instructions
    main_sources, other_sources = _split_sources(watch, instructions)
    header = Header(
        watched=main_sources,
        version=digest(watch.stored()),
        config=merged.config.to_row(),
        root=merged.root,
        library_count=len(merged.libraries),
        size=len(instructions),
        view=tailored.view.to_row(),
        priorities={number: value for number, file in enumerate(instructions) if (value := file.value("priority"))},
        vocabulary_weight=vocabulary_weight(matching.get("terms", ())),
        languages=languages_of(instructions),
        fallbacks={file.library: number for number, file in enumerate(merged.fallbacks, len(instructions))},
        fatal_errors={at: one.fatal_error.row() for at, one in enumerate(merged.libraries) if one.fatal_error},
        faults=_distinct_rows(merged.faults),
        warnings=_distinct_rows(merged.warnings),
        left_out=[(file.name, file.path, file.why) for file in merged.left_out],
        plugins=dict(plugins),
        subscriptions={name: list(map(vars, wanted)) for name, wanted in subscriptions.items()},
    )
    return encode_tables(vars(header), {"watched": [other_sources], **_file_tables(tailored, files, count), **matching})


def _file_tables(tailored: Tailored, files: Derivations, count: Counter) -> dict[str, Any]:
    merged = tailored.merged
    records_of = partial(_card_and_triggers, root=merged.root, count=count)
    records = [*files.by_file("cards", records_of), *map(records_of, merged.fallbacks)]
    catalogued = _catalogued(tailored)
    return {
        "names": {file.name: number for number, file in enumerate(merged.instructions)},
        "files": {file.path: number for number, file in enumerate(merged.instructions)},
        "cards": [card for card, _ in records],
        "sections": [file.document.sections.record for file in merged.instructions + merged.fallbacks],
        "triggers": [triggers for _, triggers in records],
        "catalogue": [catalogue_of(catalogued, tailored.linked, count)],
        "topic folders": [topic_folders(catalogued)],
    }


def _distinct_rows(faults: list[Fault]) -> list[FaultRow]:
    return list(dict.fromkeys(map(Fault.row, faults)))


def _split_sources(watch: Watch, instructions: list[Instruction]) -> list[tuple[bytes, list[int]]]:
    """Split the watched paths into the main sources and the rest. Settings, keymaps and outer folders come first."""
    files = {instruction.path for instruction in instructions}
    paths = sorted(
        watch.stamps, key=lambda path: (path in files, not path.endswith((".yaml", ".yml")), path.count(os.sep))
    )
    return [watch.stored(paths[:_MAIN_SOURCES]), watch.stored(paths[_MAIN_SOURCES:])]


def _catalogued(tailored: Tailored) -> list[Instruction]:
    """Return the files that the model might have to fetch by itself."""
    view = tailored.view
    known = {*view.native, *view.host_rules, *view.skills, *view.always, *view.named_always}
    others = [file for number, file in enumerate(tailored.merged.instructions) if number not in known]
    return [file for file in others if _is_listed(file) and not file.fault]


def _is_listed(instruction: Instruction) -> bool:
    if instruction.fields.get("catalogue"):
        return bool(instruction.value("catalogue"))
    return not comes_with_acts(trigger_values(instruction.fields))


def _card_and_triggers(instruction: Instruction, root: str, count: Counter) -> tuple[bytes, bytes]:
    card = card_of(instruction, root, count)
    return dump_checked(card.to_row()), dump_checked(trigger_values(instruction.fields))


def card_of(instruction: Instruction, root: str, count: Counter) -> Card:
    path = instruction.path
    if not path.isprintable():
        path = one_line(path)
    path = escape_closing_tags(path)
    label = path
    if root:
        label = path.removeprefix(os.path.join(root, "")).replace(os.sep, "/")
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
    """Return whether a dot after `sentence` ends it. It does not inside brackets or code, or after an abbreviation."""
    if sentence.count("(") > sentence.count(")") or sentence.count("`") % 2:
        return False
    word = sentence.rpartition(" ")[2].lower()
    if word == "etc":
        return following[:1].isupper()
    is_initials = all(len(letter) == 1 and letter.isalpha() for letter in word.split("."))
    return not (word in _ABBREVIATIONS or (is_initials and "." in word))
