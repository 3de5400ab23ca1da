"""Outlines the tree of a JSON, YAML or TOML file. A larger node gets more of the parts.

A long collection is folded into ranges, and the shape that its members share, such as `{id: number, tags?: [string]}`.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from textwrap import wrap

from instroute import Outline, Part
from instroute.plugins.summarize.formats.data_nodes import Node, member_spans
from instroute.plugins.summarize.formats.data_units import tree_units
from instroute.plugins.summarize.formats.folding import clip, part_budget, spread
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.units import DividedOutline, Unit
from instroute.text.display import counted

_ALWAYS_LISTED_KEYS = 60  # at the top level, however small the file
_MAX_UNNAMED_ITEMS = 12  # a longer array is listed item by item only if its items have names
_MAX_RANGES = {"array": 16, "object": 60}  # a long collection is folded into this many ranges
_MAX_LISTED_KEYS = 40
_MAX_LABEL = 250
_NO_BREAK = "\N{NO-BREAK SPACE}"
_MAX_LEVELS = 8
_MINIFIED_LENGTH = 500
_NAMING_KEYS = ("name", "title", "id", "key", "path", "url", "type", "role")
_MAX_KEYS_OF_A_NAMED_ITEM = 200
_MAX_FIELDS = 40
_MAX_SAMPLED_NODES = 1000
_MAX_SAMPLED_VALUES = 10_000  # at one level of a shape


def outline_tree(format_name: str, root: Node, lines: Lines, noun: str = "") -> Outline:
    """Outline `root`. The title calls its members `noun`, or else keys or items."""
    builder = _PartBuilder(lines)
    count = len(root.members)
    size = counted(count, noun) if noun else _describe_size(root)
    title = f"{format_name}, {size}"
    if builder.is_minified:
        title = f"minified {title}"
    if not root.is_container:
        return Outline("data", title, [builder.part(root, "value", budget=0, level=0)])
    budget = part_budget(lines.text)
    if count <= _ALWAYS_LISTED_KEYS and (root.kind == "object" or noun == "document"):
        budget = max(budget, count + budget // 2)
    parts = builder.children(root, budget, level=1)
    return DividedOutline("data", title, parts, lambda: tree_units(lines.text, root, Unit(0, len(lines.text))))


class _PartBuilder:
    """Turns nodes into parts. A `budget` is the number of parts that may go inside a node."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self.is_minified = lines.last == 1 and len(lines.text) > _MINIFIED_LENGTH

    def part(self, node: Node, name: str, budget: int, level: int) -> Part:
        start, end = self._line_range(node, node)
        if not node.is_container:
            return Part(f"{name}: {clip(node.text, 50)}", start, end)
        part = Part(f"{name}: {_describe_size(node)}", start, end)
        if level < _MAX_LEVELS and budget >= min(len(node.members), 4):
            part.children = self.children(node, budget, level + 1)
        elif node.kind == "object":
            part.detail = clip(_keys_of(node, range(len(node.members))), 160)
        elif node.members:
            part.detail = self._example(node.members[0], 100)
        return part

    def _example(self, node: Node, length: int) -> str:
        return "e.g. " + clip(self._lines.text[node.start : node.end], length)

    def children(self, node: Node, budget: int, level: int) -> list[Part]:
        count = len(node.members)
        if not count:
            return []
        if count <= budget and _is_worth_listing(node):
            groups = [range(position, position + 1) for position in range(count)]
            return self._group_parts(node, groups, budget, level)
        parts = self._shape_parts(node)
        if self.is_minified and node.kind == "array":
            return parts  # ranges of positions would lead nowhere
        budget -= len(parts)
        group_count = max(min(budget, _MAX_RANGES[node.kind]), 1)
        groups = _group_by_size(node, group_count)
        return parts + self._group_parts(node, groups, budget, level)

    def _group_parts(self, node: Node, groups: list[range], budget: int, level: int) -> list[Part]:
        spare = max(budget - len(groups), 0)
        parts = []
        for group in groups:
            if len(group) > 1:
                parts.append(self._range_part(node, group))
                continue
            member = node.members[group.start]
            share = round(spare * member.size / max(node.size, 1))
            parts.append(self.part(member, _member_name(member, group.start), share, level))
        return parts

    def _shape_parts(self, node: Node) -> list[Part]:
        """Return a part with the shape of the members, unless they are the fields of one record."""
        sample = _sample_of(node.members)
        kinds = [member.kind for member in sample]
        are_alike = kinds.count(kinds[len(kinds) // 2]) > 0.9 * len(kinds)
        if node.kind == "object" and not are_alike:
            return []
        label = "each"
        if len(sample) < len(node.members):
            label += f" (of {len(sample):,} sampled)"
        example = sample[0]
        rows = [Part(row, 0, 0) for row in _wrap_between_fields(f"{label}: {_short_shape(sample)}")]
        rows[-1].detail = self._example(example, 240)
        return [Part(rows[0].label, *self._line_range(example, example), rows[1:], rows[0].detail)]

    def _range_part(self, node: Node, group: range) -> Part:
        first = node.members[group[0]]
        last = node.members[group[-1]]
        start, end = self._line_range(first, last)
        if first.key is None:
            label = f"[{group[0]}-{group[-1]}]"
            if name := _item_name(first):
                label += f" from {name}"
            return Part(label, start, end)
        keys = _keys_of(node, group)
        if len(group) <= _MAX_LISTED_KEYS and len(keys) <= _MAX_LABEL:
            return Part(keys, start, end)
        label = f"{clip(first.key, 50)} … {clip(last.key or '', 50)} ({counted(len(group), 'key')})"
        return Part(label, start, end, detail=clip(keys, 600))

    def _line_range(self, first: Node, last: Node) -> tuple[int, int]:
        if self.is_minified:
            return 0, 0
        return self._lines.between(first.start, last.end)


def _is_worth_listing(node: Node) -> bool:
    if node.kind == "object" or len(node.members) <= _MAX_UNNAMED_ITEMS:
        return True
    return bool(_item_name(node.members[0]))


def _group_by_size(node: Node, count: int) -> list[range]:
    """Group the positions of the members into about `count` ranges of similar size. A large member gets its own."""
    starts, ends = member_spans(node)
    step = (ends[-1] - starts[0]) // count + 1
    cuts = {len(ends)}
    for offset in range(starts[0], ends[-1] + 1, step):
        position = bisect_left(ends, offset)
        cuts.add(position)
        if ends[position] - starts[position] >= step:
            cuts.add(position + 1)
    return [range(start, stop) for start, stop in pairwise(sorted(cuts))]


def _short_shape(nodes: list[Node]) -> str:
    for depth in (3, 2):
        shape = _shape_of(nodes, depth)
        if len(shape) <= _MAX_LABEL:
            return shape
    return _shape_of(nodes, 1)


def _wrap_between_fields(shape: str) -> list[str]:
    """Cut a shape into rows that each read well alone, since a small map shows only some of them."""
    unbreakable = shape.replace(" ", _NO_BREAK).replace(f",{_NO_BREAK}", ", ")
    width = _MAX_LABEL + 40  # with room for the words before the shape
    rows = wrap(unbreakable, width, subsequent_indent="… ", break_on_hyphens=False, max_lines=8, placeholder=" …")
    return [row.replace(_NO_BREAK, " ") for row in rows]


def _member_name(member: Node, position: int) -> str:
    if member.key is None:
        return f"[{position}] {_item_name(member)}".strip()
    return clip(member.key) or '""'


def _item_name(item: Node) -> str:
    """Return what tells an array's item from the others, such as its `name`."""
    if item.kind != "object" or len(item.members) > _MAX_KEYS_OF_A_NAMED_ITEM:
        return ""
    kind = item.get("kind")
    metadata = item.get("metadata")
    if kind and metadata and (name := metadata.get("name")):  # a Kubernetes resource
        return clip(f"{kind.text} {name.text}", 60)
    for key in _NAMING_KEYS:
        member = item.get(key)
        if member and member.text:
            return key + "=" + clip(member.text, 40).strip('"')
    return ""


def _describe_size(node: Node) -> str:
    if node.kind == "object":
        return counted(len(node.members), "key")
    if node.kind == "array":
        return counted(len(node.members), "item")
    return "one value"


def _keys_of(node: Node, positions: range) -> str:
    keys = [clip(node.members[position].key or "") for position in positions[:_MAX_LISTED_KEYS]]
    if len(positions) > len(keys):
        keys.append("…")
    return ", ".join(keys)


def _sample_of(nodes: Sequence[Node]) -> list[Node]:
    """Return nodes from all over `nodes`, few enough that looking into each is quick."""
    sample = spread(nodes, _MAX_SAMPLED_NODES)
    values = sum(len(node.members) for node in sample)
    affordable = len(sample) * _MAX_SAMPLED_VALUES // (values + 1)
    return spread(sample, max(affordable, 1))


def _shape_of(nodes: list[Node], depth: int) -> str:
    """Describe the type of all of `nodes`, down to `depth` levels."""
    by_kind = defaultdict(list)
    for node in nodes:
        by_kind[node.kind].append(node)
    return "|".join(_shape_of_kind(kind, alike, depth) for kind, alike in by_kind.items())


def _shape_of_kind(kind: str, nodes: list[Node], depth: int) -> str:
    if depth == 0 or not nodes[0].is_container:
        return kind
    nodes = _sample_of(nodes)
    members = [member for node in nodes for member in spread(node.members, _MAX_SAMPLED_VALUES)]
    if kind == "array":
        return f"[{_shape_of(members, depth - 1)}]"
    fields = defaultdict(list)
    for member in members:
        fields[member.key or ""].append(member)
    if _keys_are_data(len(fields), members, len(nodes)):
        return "{<key>: " + _shape_of(members, depth - 1) + "}"
    described = []
    for key, values in fields.items():
        name = clip(key, 40)
        if len(values) < len(nodes):
            name += "?"
        described.append(f"{name}: {_shape_of(values, depth - 1)}")
    return "{" + ", ".join(described) + "}"


def _keys_are_data(keys: int, members: list[Node], objects: int) -> bool:
    """Return whether the objects are look-up tables, whose keys are data, rather than records with fields."""
    if len({member.kind for member in members}) > 1:
        return keys > _MAX_FIELDS * 3
    is_sparse = keys > 8 and len(members) < keys * objects / 4
    return is_sparse or keys > _MAX_FIELDS
