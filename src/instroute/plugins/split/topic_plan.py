"""Saving and loading a plan, which says which lines go to which topic. It is YAML that anyone may have edited."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from instroute import Fault, InstrouteError
from instroute.plugins.split.block_parser import BOM, Source
from instroute.plugins.split.blocks import Block, in_file_order, line_ranges
from instroute.project.files import read_text
from instroute.toolkit.library import TRIGGER_KEYS, Key, items, line_of, parse_yaml, read_fields, value_of

_MAX_NAME_LENGTH = 80
_MAX_NAME_BYTES = 240  # a file's name may have 255
_RANGE = re.compile(r"(?P<first>\d{1,9})(?: ?- ?(?P<last>\d{1,9}))?")
_KEYS = TRIGGER_KEYS | {
    "before": Key("text", "Completes the core's line: Before ..., read LINK. With {link}, the whole line.", ""),
    "lines": Key("words", "The lines that move, as ranges."),
}
_HEAD = """\
# Rename, merge or delete topics, and edit their lines and triggers. Lines that no topic takes stay in the core.
# Apply it with: instroute split FILE --plan THIS_FILE --write
"""


class Topic(NamedTuple):
    name: str
    before: str  # completes the core's line "Before ..., read LINK"; if empty, the line is "See LINK"
    blocks: list[Block]
    triggers: Mapping[str, Any]

    @property
    def globs(self) -> list[str]:
        return list(self.triggers.get("paths") or ())


def is_topic_name(name: str) -> bool:
    """Return whether `name` is words of any script, with their combining marks, joined by "-"."""
    if len(name) > _MAX_NAME_LENGTH or len(name.encode(errors="replace")) > _MAX_NAME_BYTES:
        return False
    letters = "".join(char for char in name if not unicodedata.category(char).startswith("M"))
    return bool(re.fullmatch(r"\w[\w\u200c\u200d・·-]*+", letters))


def fingerprint(text: str) -> str:
    """Hash `text` whatever its line ends, which git may change in a checkout."""
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()


def dump_plan(source: Source, topics: list[Topic]) -> str:
    entries = {}
    for topic in topics:
        entry = {"before": topic.before, "lines": line_ranges(topic.blocks), **topic.triggers}
        if not topic.before:
            del entry["before"]
        entries[topic.name] = entry
    plan = {"sha256": fingerprint(source.text), "topics": entries}
    return _HEAD + yaml.safe_dump(plan, sort_keys=False, allow_unicode=True, default_flow_style=None, width=10_000)


def load_plan(path: Path, source: Source) -> list[Topic]:
    checksum, entries = _read_parts(path)
    if checksum.value != fingerprint(source.text):
        problem = "This plan is for another file, or the file has changed since. Make a new one with --save."
        raise InstrouteError(problem, path, line_of(checksum))
    topics: dict[str, Topic] = {}  # by name in lower case
    taken: set[Block] = set()
    for name, line, entry in items(entries):
        try:
            if not is_topic_name(name) or name.casefold() in topics:
                raise ValueError('cannot name a topic. Use letters, digits and "-", and each name once')
            topic = _read_topic(name, entry, str(path), source)
            twice = in_file_order(taken.intersection(topic.blocks))
            if twice:
                raise ValueError(f"takes lines {line_ranges(twice)}, which another topic has. Give them to one")
        except ValueError as error:
            raise InstrouteError(f'"{name}" {error}.', path, line) from None
        topics[name.casefold()] = topic
        taken.update(topic.blocks)
    return list(topics.values())


def fingerprint_in(path: Path) -> str:
    """Return the fingerprint of the file that the plan at `path` is for."""
    checksum, _ = _read_parts(path)
    return str(checksum.value)


def _read_parts(path: Path) -> tuple[yaml.Node, yaml.MappingNode]:
    node = parse_yaml(read_text(path).removeprefix(BOM), str(path))
    parts = {}
    if isinstance(node, yaml.MappingNode):
        parts = {key: value for key, _, value in items(node)}
    topics = parts.get("topics")
    if parts.keys() != {"sha256", "topics"} or not isinstance(topics, yaml.MappingNode):
        raise InstrouteError('This is not a plan, which has "sha256" and "topics". Make one with --save.', path, 1)
    return parts["sha256"], topics


def _read_topic(name: str, entry: yaml.Node, file: str, source: Source) -> Topic:
    faults: list[Fault] = []
    fields = read_fields(entry, _KEYS, file, faults)
    if faults:
        raise InstrouteError(faults[0].message, file, faults[0].line)
    values = {key: value_of(fields, key, _KEYS) for key in fields}
    before = values.pop("before", "")
    chosen: set[Block] = set()
    for written in values.pop("lines", ()):
        chosen.update(_blocks_in(_parse_range(written, source), source))
    blocks = [block for block in in_file_order(chosen) if not block.is_heading_or_tag]
    if not blocks:
        raise ValueError('has no text. Give it "lines", such as 10-24, or delete it')
    return Topic(name, before, blocks, triggers=values)


def _parse_range(written: str, source: Source) -> range:
    match = _RANGE.fullmatch(written)
    if match:
        first = int(match["first"])
        last = int(match["last"] or first)
        if 1 <= first <= last <= len(source.lines):
            return range(first - 1, last)
    raise ValueError(f'has the lines "{written}". Use a range within 1-{len(source.lines)}')


def _blocks_in(span: range, source: Source) -> list[Block]:
    """Return the blocks that have text in `span`. Each must be there whole, and free to move."""
    blocks = []
    for block in source.blocks:
        if block.end <= span.start or block.start >= span.stop:
            continue
        are_inside = [index in span for index in block.span if source.lines[index].strip()]
        if not any(are_inside):
            continue
        lines = line_ranges([block])
        if not all(are_inside):
            raise ValueError(f"cuts the block at lines {lines}. Take all of it or none")
        if block.is_fixed and not block.is_managed:  # a managed part is left in the core, with a note
            raise ValueError(f"takes lines {lines}, which contain {block.why_fixed}. Leave them in the core")
        blocks.append(block)
    return blocks
