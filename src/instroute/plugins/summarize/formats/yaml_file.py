"""Outlines YAML from the parser's events alone, so no tag is constructed and no alias is expanded."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from instroute import Outline
from instroute.plugins.summarize.formats.data_nodes import Node
from instroute.plugins.summarize.formats.data_outline import outline_tree
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import MAX_DEPTH, TOO_DEEP, Stop, with_stop

_MAX_EVENTS = 150_000  # each key and value is an event, and takes a node
_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PLAIN_KINDS = re.compile(r"(?P<null>~|null|)|(?P<boolean>true|false)|(?P<number>[-+]?\d+(?:\.\d+)?)", re.IGNORECASE)


@dataclass
class _OpenCollection:
    node: Node
    pending_key: Node | None = None  # a key whose value has not been read yet


def outline(text: str) -> Outline:
    builder = _YamlTreeBuilder(text)
    stop = builder.read()
    documents = builder.documents
    lines = Lines(text)
    if len(documents.members) == 1:
        tree = outline_tree("YAML", documents.members[0], lines)
    else:
        tree = outline_tree("YAML", documents, lines, "document")
    return with_stop(tree, lines, stop)


class _YamlTreeBuilder:
    def __init__(self, text: str) -> None:
        self.documents = Node("array", 0, 0)
        self._text = text
        self._open = [_OpenCollection(self.documents)]
        self._end = 0  # of the last value read, since the parser ends a block only after any comments below it

    def read(self) -> Stop | None:
        """Add each document to `documents`, and return a `Stop` if parsing ended early."""
        try:
            stop = self._read_events()
        except yaml.MarkedYAMLError as error:
            stop = self._locate_error(error)
        except yaml.reader.ReaderError as error:
            character = chr(max(int(error.character), 0))
            stop = Stop(max(self._text.find(character), 0), "a control character")
        for collection in self._open:
            collection.node.end = max(self._end, collection.node.start)
        return stop

    def _read_events(self) -> Stop | None:
        for number, event in enumerate(yaml.parse(self._text, _Loader)):
            if number > _MAX_EVENTS:
                return Stop(self._end)
            if len(self._open) > MAX_DEPTH:
                return Stop(self._end, TOO_DEEP)
            self._read_event(event)
        return None

    def _locate_error(self, error: yaml.MarkedYAMLError) -> Stop:
        problem = error.problem or "not valid YAML"
        mark = error.problem_mark
        if error.context and "quoted" in error.context:
            mark = error.context_mark  # an unclosed quote is noticed far below the line where it opens
        if mark is None:
            return Stop(self._end, problem)
        return Stop(min(mark.index, len(self._text)), problem)

    def _read_event(self, event: Any) -> None:
        start = event.start_mark.index
        end = event.end_mark.index
        if isinstance(event, yaml.ScalarEvent):
            self._add_scalar(event, start, end)
        elif isinstance(event, yaml.AliasEvent):
            self._end = end
            self._add(Node("alias", start, end, f"*{event.anchor}"))
        elif isinstance(event, yaml.MappingStartEvent):
            self._open_collection(Node("object", start, end))
        elif isinstance(event, yaml.SequenceStartEvent):
            self._open_collection(Node("array", start, end))
        elif isinstance(event, yaml.CollectionEndEvent):
            if end > start:  # a closing bracket
                self._end = end
            closed = self._open.pop()
            closed.node.end = self._end

    def _add_scalar(self, event: yaml.ScalarEvent, start: int, end: int) -> None:
        if end > start:
            self._end = start + len(self._text[start:end].rstrip())
        elif len(self._open) == 1:
            return  # an empty document
        start = min(start, self._end)
        self._add(Node(_scalar_kind(event), start, self._end, event.value))

    def _open_collection(self, node: Node) -> None:
        self._add(node)
        self._open.append(_OpenCollection(node))

    def _add(self, node: Node) -> None:
        parent = self._open[-1]
        key = parent.pending_key
        if key:
            node.key = key.text or "?"
            node.start = key.start
            parent.pending_key = None
        elif parent.node.kind == "object":
            parent.pending_key = node
            return
        parent.node.add(node)


def _scalar_kind(event: yaml.ScalarEvent) -> str:
    plain = _PLAIN_KINDS.fullmatch(event.value)
    if plain and plain.lastgroup and not event.style:  # a style means quoted, or a block
        return plain.lastgroup
    return "string"
