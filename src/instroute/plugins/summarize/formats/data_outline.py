"""Outlines the tree of a JSON, YAML or TOML file. A larger node gets more of the parts.

A long collection is folded into ranges, and the shape that its members share, such as `{id: number, tags?: [string]}`.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from textwrap import wrap

from instroute import Outline, Part
from instroute.plugins.summarize.formats.data_nodes import Node, member_sizes
from instroute.plugins.summarize.formats.data_units import tree_units
from instroute.plugins.summarize.formats.folding import clip, part_budget, spread
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.units import DividedOutline
from instroute.text.display import counted

_ALWAYS_LISTED_KEYS = 60  # at the top level, however small the file
_MAX_UNNAMED_ITEMS = 12  # a longer array is listed item by item only if its items have names
_MAX_RANGES = {"array": 16, "object": 60}  # a long collection is folded into this many ranges
_MAX_KEYS_IN_A_RANGE = 40  # a longer range is named only by its first and last key
_MAX_LABEL = 250
_NO_BREAK = "\N{NO-BREAK SPACE}"
_MAX_LEVELS = 8
_MINIFIED_LENGTH = 500
_NAMING_KEYS = ("name", "title", "id", "key", "path", "url", "type", "role")
_MAX_KEYS_OF_A_NAMED_ITEM = 200
_MAX_FIELDS = 40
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
    return DividedOutline("data", title, builder.children(root, budget, level=1), lambda: tree_units(lines.text, root))


class _PartBuilder:
    """Turns nodes into parts. A `budget` is the number of parts that may go inside a node."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self.is_minified = lines.last == 1 and len(lines.text) > _MINIFIED_LENGTH

    def part(self, node: Node, name: str, budget: int, level: int) -> Part:
        start, end = self._line_range(node, node)
        if not node.is_container:
            return Part(f"{name}: {clip(node.text, 50)}", start, end)
        label = f"{name}: {_describe_size(node)}"
        has_room = level < _MAX_LEVELS and budget >= min(len(node.members), 4)
        if has_room and node.members_have_lines:
            children = self.children(node, budget, level + 1)
            if children:
                return Part(label, start, end, children)
        return Part(label, start, end, detail=_preview(node))

    def children(self, node: Node, budget: int, level: int) -> list[Part]:
        count = len(node.members)
        if count == 0:
            return []
        if count <= budget and _is_worth_listing(node):
            groups = [range(position, position + 1) for position in range(count)]
            return self._group_parts(node, groups, budget, level)
        parts = self._shape_parts(node)
        if self.is_minified and node.kind == "array":
            return parts  # ranges of positions would lead nowhere
        budget -= len(parts)
        group_count = max(min(budget, _MAX_RANGES[node.kind]), 1)
        groups = _group_by_size(member_sizes(node), group_count)
        return parts + self._group_parts(node, groups, budget, level)

    def _group_parts(self, node: Node, groups: list[range], budget: int, level: int) -> list[Part]:
        spare = max(budget - len(groups), 0)
        total_size = sum(member_sizes(node)) + 1
        parts = []
        for group in groups:
            if len(group) > 1:
                parts.append(self._range_part(node, group))
                continue
            member = node.members[group.start]
            share = round(spare * member.size / total_size)
            parts.append(self.part(member, _member_name(member, group.start), share, level))
        return parts

    def _shape_parts(self, node: Node) -> list[Part]:
        """Return a part with the shape of the members, unless they are the fields of one record."""
        sample = _sample_of(node.members)
        if node.kind == "object" and not _are_alike(sample):
            return []
        label = "each"
        if len(sample) < len(node.members):
            label += f" (of {len(sample):,} sampled)"
        example = sample[0]
        excerpt_end = min(example.end, example.start + 2000)
        rows = [Part(row, 0, 0) for row in _wrap_between_fields(f"{label}: {_short_shape(sample)}")]
        rows[-1].detail = "e.g. " + clip(self._lines.text[example.start : excerpt_end], 240)
        return [Part(rows[0].label, *self._line_range(example, example), rows[1:], rows[0].detail)]

    def _range_part(self, node: Node, group: range) -> Part:
        first = node.members[group[0]]
        last = node.members[group[-1]]
        start, end = self._line_range(first, last)
        if first.key is None:
            label = f"[{group[0]}-{group[-1]}]"
            name = _item_name(first)
            if name:
                label += f" from {name}"
            return Part(label, start, end)
        keys = ""
        if len(group) <= _MAX_KEYS_IN_A_RANGE:
            members = node.members[group.start : group.stop]
            keys = ", ".join(clip(member.key or "") for member in members)
        if 0 < len(keys) <= _MAX_LABEL:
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


def _group_by_size(sizes: Sequence[int], count: int) -> list[range]:
    """Group neighbouring positions into about `count` ranges of similar size. A large member gets its own."""
    target = (sum(sizes) + 1) / count
    starts = []
    filled = target
    for position, size in enumerate(sizes):
        if filled >= target or size >= target:
            starts.append(position)
            filled = 0
        filled += size
    return [range(start, stop) for start, stop in pairwise([*starts, len(sizes)])]


def _are_alike(members: list[Node]) -> bool:
    kinds = [member.kind for member in members]
    middle_kind = kinds[len(kinds) // 2]
    return kinds.count(middle_kind) > 0.9 * len(kinds)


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
    if kind and metadata:  # a Kubernetes resource
        name = metadata.get("name")
        if name:
            return clip(f"{kind.text} {name.text}", 60)
    for key in _NAMING_KEYS:
        member = item.get(key)
        if member and member.text:
            return f"{key}={clip(member.text, 40)}"
    return ""


def _describe_size(node: Node) -> str:
    if node.kind == "object":
        return counted(len(node.members), "key")
    if node.kind == "array":
        return counted(len(node.members), "item")
    return "one value"


def _preview(node: Node) -> str:
    """Return the first keys or values of a node that gets no parts inside it."""
    members = node.members[:30]
    if node.kind == "object":
        keys = [member.key or "" for member in members]
        return _list_start(keys, len(node.members), 160)
    if members and members[0].is_container:
        shape = _shape_of(_sample_of(members, 10), 1)
        return clip(f"each: {shape}", 160)
    values = [member.text for member in members[:8]]
    return _list_start(values, len(node.members), 100)


def _list_start(shown: list[str], total: int, limit: int) -> str:
    text = clip(", ".join(shown), limit)
    if total > len(shown):
        return f"{text}, …"
    return text


def _sample_of(nodes: Sequence[Node], limit: int = 1000) -> list[Node]:
    """Return nodes from all over `nodes`, few enough that looking into each is quick."""
    sample = spread(nodes, limit)
    values = sum(len(node.members) for node in sample)
    affordable = len(sample) * _MAX_SAMPLED_VALUES // (values + 1)
    return spread(sample, max(affordable, 1))


def _shape_of(nodes: list[Node], depth: int) -> str:
    """Describe the type of all of `nodes`, down to `depth` levels."""
    by_kind = defaultdict(list)
    for node in nodes:
        by_kind[node.kind].append(node)
    shapes = []
    for kind, alike in by_kind.items():
        if kind == "object":
            shapes.append(_object_shape(alike, depth))
        elif kind == "array":
            shapes.append(_array_shape(alike, depth))
        else:
            shapes.append(kind)
    return "|".join(shapes)


def _array_shape(arrays: list[Node], depth: int) -> str:
    if depth == 0:
        return "[…]"
    items = _sample_of(_members_of(arrays), 200)
    return f"[{_shape_of(items, depth - 1)}]"


def _object_shape(objects: list[Node], depth: int) -> str:
    if depth == 0:
        return "{…}"
    members = _members_of(objects)
    fields = defaultdict(list)
    for member in members:
        fields[member.key or ""].append(member)
    if _keys_are_data(len(fields), members, len(objects)):
        values = _sample_of(members, 200)
        return "{<key>: " + _shape_of(values, depth - 1) + "}"
    described = []
    for key, values in fields.items():
        name = clip(key, 40)
        if len(values) < len(objects):
            name += "?"
        shape = _shape_of(_sample_with_every_kind(values), depth - 1)
        described.append(f"{name}: {shape}")
    return "{" + ", ".join(described) + "}"


def _members_of(nodes: list[Node]) -> list[Node]:
    members = []
    for node in nodes:
        members += spread(node.members, _MAX_SAMPLED_VALUES)
    return members


def _keys_are_data(keys: int, members: list[Node], objects: int) -> bool:
    """Return whether the objects are look-up tables, whose keys are data, rather than records with fields."""
    if keys > _MAX_FIELDS * 3:
        return True
    kinds = {member.kind for member in members}
    if len(kinds) != 1:
        return False
    is_sparse = keys > 8 and len(members) < keys * objects / 4
    return is_sparse or keys > _MAX_FIELDS


def _sample_with_every_kind(nodes: list[Node]) -> list[Node]:
    by_kind = {node.kind: node for node in nodes}
    return _sample_of(nodes, 50) + list(by_kind.values())
