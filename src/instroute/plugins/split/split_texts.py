"""Rendering the core and the topics of a split. Only links and their targets differ from the source's text."""

import re
from collections import Counter, defaultdict
from itertools import groupby
from typing import NamedTuple

from instroute.plugins.split.block_parser import Source, styled_like
from instroute.plugins.split.blocks import Block, in_file_order, with_context
from instroute.plugins.split.originals import Place
from instroute.plugins.split.relinking import Relinker, anchor_of, relative_url, relink
from instroute.plugins.split.topic_plan import Topic
from instroute.project.root import PROJECT_LIBRARY
from instroute.text.display import one_line
from instroute.text.frontmatter import with_frontmatter

_LINK_PLACE = "{link}"  # in a plan's `before`, which is then the whole line
INSTRUCTIONS = f"{PROJECT_LIBRARY}/instructions"
_LIST_MARKER = re.compile(r" *+(?:[-*+]|\d++[.)])(?=\s)")
_LINK_SYNTAX = re.compile(r"\]\([^()]*+\)|[\[\]\\]")
_HORIZONTAL_RULE = re.compile(r"\s*+([-*_])(?: *+\1){2,}\s*+")


class Rendering(NamedTuple):
    core: str
    core_blocks: list[Block]
    files: dict[str, str]  # the text of each topic, by its name
    places: tuple[Place, ...]


class Run(NamedTuple):
    """Adjacent blocks that leave the core for one topic. The topic's link takes the place of its first run."""

    topic: str
    blocks: list[Block]


def topic_path(name: str) -> str:
    return f"{INSTRUCTIONS}/{name}.md"


def topic_name(path: str) -> str:
    return path.removeprefix(f"{INSTRUCTIONS}/").removesuffix(".md")


def render(source: Source, file: str, topics: list[Topic]) -> Rendering:
    """Render the split of `file`, a path from the project's root."""
    runs = find_runs(source.blocks, topics)
    moved = {block for run in runs for block in run.blocks}
    core_blocks = [block for block in source.blocks if block not in moved]
    contents = {topic_path(topic.name): _topic_blocks(topic, runs, source.blocks) for topic in topics}
    relinker = Relinker(file, _anchor_files(contents | {file: core_blocks}))

    files = {}
    links = []
    for topic in topics:
        path = topic_path(topic.name)
        body = _text_of(contents[path], path, relinker)
        files[topic.name] = with_frontmatter({**topic.triggers, "catalogue": False}, body, inline_lists=True)
        links.append(_link_block(topic, _label(contents[path]), runs, file, core_blocks))

    core = _text_of(in_file_order(core_blocks + links), file, relinker)
    link_at = {link.start: link.text.strip() for link in links}
    places = [Place(name, run[0].start, run[-1].end, link_at.get(run[0].start, "")) for name, run in runs]
    return Rendering(styled_like(source.text, core), core_blocks, files, tuple(places))


def _anchor_files(blocks_by_file: dict[str, list[Block]]) -> dict[str, str]:
    """Return, for each heading's anchor, the first file that has the heading."""
    anchor_files: dict[str, str] = {}
    for file, blocks in blocks_by_file.items():
        for block in blocks:
            if block.kind == "heading":
                anchor_files.setdefault(anchor_of(block.title), file)
    return anchor_files


def _link_block(topic: Topic, label: str, runs: list[Run], file: str, core_blocks: list[Block]) -> Block:
    """Return the topic's link. It is a sentence, or an item or row if the core keeps part of the list."""
    first_run = next(run.blocks for run in runs if run.topic == topic.name)
    first, last = first_run[0], first_run[-1]
    link = f"[{label or topic.name}]({relative_url(topic_path(topic.name), file)})"
    sentence = _sentence(one_line(topic.before), link)
    block = Block("link", first.start, last.end, text=f"{sentence}\n\n")
    if first.is_in_same_list(last) and any(first.is_in_same_list(other) for other in core_blocks):
        marker = _LIST_MARKER.match(first.text)
        line = f"{marker[0]} {sentence}" if marker else f"| {sentence} |"
        block.text = line + last.line_ends
        block.list_start = first.list_start
    return block


def _sentence(before: str, link: str) -> str:
    if _LINK_PLACE in before:
        return before.replace(_LINK_PLACE, link, 1)
    if before:
        return f"Before {before.rstrip('.,')}, read {link}."
    return f"See {link}."


def _label(blocks: list[Block]) -> str:
    """Return the titles of the outermost headings among a topic's `blocks`."""
    headings = [block for block in blocks if block.kind == "heading"]
    titles = dict.fromkeys(heading.title for heading in headings if heading.heading_above() not in headings)
    return _LINK_SYNTAX.sub("", ", ".join(titles)).strip()


def _text_of(blocks: list[Block], file: str, relinker: Relinker) -> str:
    parts = []
    previous = None
    for block in blocks:
        if previous and _needs_blank_line(previous, block):
            parts.append("\n")
        parts.append(relink(block, file, relinker.new_target))
        previous = block
    return "".join(parts).rstrip("\n") + "\n"


def _needs_blank_line(first: Block, second: Block) -> bool:
    """Return whether two blocks that were not neighbours in the source would now run together."""
    if first.is_in_same_list(second):
        return False
    if first.end == second.start and (second.kind != "link" or first.kind == "heading"):
        return False
    return not first.text.endswith("\n\n")


def find_runs(blocks: list[Block], topics: list[Topic]) -> list[Run]:
    runs = []
    linked = set()
    for name, group in groupby(blocks, _owners(blocks, topics).get):
        moved = list(group)
        if not name or all(block.kind == "heading" for block in moved):
            continue
        if name not in linked or moved[0].kind != "heading":
            moved = _without_frame(moved)
        runs.append(Run(name, moved))
        linked.add(name)
    return runs


def _without_frame(run: list[Block]) -> list[Block]:
    """Leave in the core the heading above a link, and a horizontal rule that divides the core's sections."""
    if run[0].kind == "heading":
        run = run[1:]
    if len(run) > 1 and _HORIZONTAL_RULE.fullmatch(run[-1].text):
        run = run[:-1]
    return run


def _owners(blocks: list[Block], topics: list[Topic]) -> dict[Block, str]:
    """Return the name of the topic that each block goes to. A block that stays in the core has none, or ""."""
    owners = {block: topic.name for topic in topics for block in topic.blocks if not block.is_heading_or_tag}
    staying = [block for block in blocks if block.is_fixed or not (block in owners or block.is_heading_or_tag)]
    for block in with_context(staying):
        owners.pop(block, None)
    return owners | _heading_owners(blocks, dict.fromkeys(staying, "") | owners)


def _heading_owners(blocks: list[Block], owners: dict[Block, str]) -> dict[Block, str]:
    """Give each heading and tag to the topic that takes everything under it, if there is one."""
    takers: dict[Block | None, set[str]] = defaultdict(set)
    for block, name in owners.items():
        for scope in (block, *block.scopes()):
            takers[scope].add(name)
    heading_owners = {}
    for block in blocks:
        names = takers[block] or takers[block.scope]  # an empty section follows its parent
        if block.is_heading_or_tag and len(names) == 1:
            heading_owners[block] = min(names)
    return heading_owners


def _topic_blocks(topic: Topic, runs: list[Run], blocks: list[Block]) -> list[Block]:
    """Return the blocks of a topic's file: its own, and those that it repeats in order to make sense."""
    own = [block for run in runs if run.topic == topic.name for block in run.blocks]
    titles = Counter(block.title for block in blocks if block.kind == "heading")
    # A heading above these would only repeat the outline of the core.
    top_level = min((_unique_heading_level(block, titles) for block in own), default=0)
    return [block for block in with_context(own) if not 0 < block.level < top_level]


def _unique_heading_level(block: Block, titles: Counter[str]) -> int:
    """Return the level of the nearest heading whose title is unique. One of many "Usage" does not name a subject."""
    for scope in (block, *reversed(block.scopes())):
        if scope.kind == "heading" and titles[scope.title] == 1:
            return scope.level
    return 1
