"""Which blocks the core keeps, where its links stand, and which blocks each topic's page shows."""

import re
from collections import Counter, defaultdict
from itertools import groupby
from typing import NamedTuple

from instroute.plugins.split.block_parser import Source, styled_like
from instroute.plugins.split.blocks import Block, in_file_order, with_context
from instroute.plugins.split.originals import Place
from instroute.plugins.split.relinking import Relinker, anchor_of, relative_url
from instroute.plugins.split.topic_plan import Topic
from instroute.project.root import PROJECT_LIBRARY
from instroute.text.display import one_line
from instroute.text.frontmatter import with_frontmatter

LINK_PLACE = "{link}"  # in a plan's `before`, which is then the whole line
INSTRUCTIONS = f"{PROJECT_LIBRARY}/instructions"
_LIST_MARKER = re.compile(r" *+(?:[-*+]|\d++[.)])(?=\s)")
_LINK_SYNTAX = re.compile(r"\]\([^()]*+\)|[\[\]\\]")
_RULE = re.compile(r"\s*+([-*_])(?: *+\1){2,}\s*+")


class Rendering(NamedTuple):
    core: str
    core_blocks: list[Block]
    bodies: dict[str, str]  # by topic name
    files: dict[str, str]  # the same, with frontmatter
    places: tuple[Place, ...]


class Run(NamedTuple):
    """Adjacent blocks that leave the core for one topic. One link takes their place."""

    topic: str
    heading: Block | None  # of the section that they start in, which stays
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
    pages = {topic_path(topic.name): page_blocks(topic, runs, source.blocks) for topic in topics}
    relinker = Relinker(file, _anchor_files(pages | {file: core_blocks}))

    bodies = {}
    files = {}
    for topic in topics:
        path = topic_path(topic.name)
        body = _join(pages[path], path, relinker)
        bodies[topic.name] = body
        files[topic.name] = with_frontmatter({**topic.triggers, "catalogue": False}, body, inline_lists=True)

    occasions = {topic.name: topic.before for topic in topics}
    links = [_link_block(run, occasions[run.topic], file, core_blocks) for run in runs]
    core = _join(in_file_order(core_blocks + links), file, relinker)
    places = [Place(run.topic, link.start, link.end, link.text.strip()) for run, link in zip(runs, links, strict=True)]
    return Rendering(styled_like(source.text, core), core_blocks, bodies, files, tuple(places))


def _anchor_files(blocks_by_file: dict[str, list[Block]]) -> dict[str, str]:
    """Return the first file that has each heading."""
    anchor_files: dict[str, str] = {}
    for file, blocks in blocks_by_file.items():
        for block in blocks:
            if block.kind == "heading":
                anchor_files.setdefault(anchor_of(block.title), file)
    return anchor_files


def _link_block(run: Run, before: str, file: str, core_blocks: list[Block]) -> Block:
    """Return what stands in the place of `run`: a sentence, or an item or row if its list or table goes on."""
    first, last = run.blocks[0], run.blocks[-1]
    link = f"[{_label(run)}]({relative_url(topic_path(run.topic), file)})"
    sentence = _sentence(one_line(before), link)
    block = Block("link", first.start, last.end, text=f"{sentence}\n\n")
    if first.is_in_same_list(last) and any(first.is_in_same_list(other) for other in core_blocks):
        marker = _LIST_MARKER.match(first.text)
        line = f"{marker[0]} {sentence}" if marker else f"| {sentence} |"
        block.text = line + last.line_ends
        block.list_start = first.list_start
    return block


def _sentence(before: str, link: str) -> str:
    if LINK_PLACE in before:
        return before.replace(LINK_PLACE, link, 1)
    if before:
        return f"Before {before.rstrip('.,')}, read {link}."
    return f"See {link}."


def _label(run: Run) -> str:
    """Return the titles of the sections in `run`, or the topic's name if it is only a part of one."""
    heading = run.heading
    if not heading or heading.end != run.blocks[0].start:
        return run.topic
    titles = [heading.title]
    level = heading.level
    for block in run.blocks:
        if 0 < block.level <= level:
            titles.append(block.title)
            level = block.level
    return _LINK_SYNTAX.sub("", ", ".join(titles)).strip() or run.topic


def _join(blocks: list[Block], file: str, relinker: Relinker) -> str:
    parts = []
    previous = None
    for block in blocks:
        if previous and _needs_blank_line(previous, block):
            parts.append("\n")
        if block.kind in ("code", "frontmatter"):
            parts.append(block.text)
        else:
            parts.append(relinker.rewrite(block.text, file))
        previous = block
    text = "".join(parts).rstrip("\n")
    if not text:
        return ""
    return f"{text}\n"


def _needs_blank_line(first: Block, second: Block) -> bool:
    """Return whether two blocks that were not neighbours in the source would now run together."""
    if first.is_in_same_list(second):
        return False
    if first.end == second.start and (second.kind != "link" or first.kind == "heading"):
        return False
    return not first.text.endswith("\n\n")


def find_runs(blocks: list[Block], topics: list[Topic]) -> list[Run]:
    runs = []
    for name, group in groupby(blocks, _owners(blocks, topics).get):
        moved = list(group)
        if not name:
            continue
        if moved[0].kind == "heading":
            del moved[0]
        if len(moved) > 1 and _RULE.fullmatch(moved[-1].text):
            del moved[-1]  # it divides the core's sections
        if moved:
            headings = [scope for scope in moved[0].scopes() if scope.kind == "heading"]
            runs.append(Run(name, headings[-1] if headings else None, moved))
    return runs


def _owners(blocks: list[Block], topics: list[Topic]) -> dict[Block, str]:
    """Return the topic of each block that leaves. A heading or tag leaves if one topic takes all that is under it."""
    owners = {block: topic.name for topic in topics for block in topic.blocks if not block.is_heading_or_tag}
    staying = [block for block in blocks if block.is_fixed or not (block in owners or block.is_heading_or_tag)]
    for block in with_context(staying):
        owners.pop(block, None)

    takers = defaultdict(set)
    for block in (*staying, *owners):
        for scope in (block, *block.scopes()):
            takers[scope].add(owners.get(block, ""))
    for block in blocks:
        if block.is_heading_or_tag:
            names = takers.get(block) or takers.get(block.scope or block) or {""}  # an empty one follows its parent
            owners[block] = min(names) if len(names) == 1 else ""
    return owners


def page_blocks(topic: Topic, runs: list[Run], blocks: list[Block]) -> list[Block]:
    """Return the blocks of a topic's file: its own, and those that it repeats in order to make sense."""
    own = [block for run in runs if run.topic == topic.name for block in run.blocks]
    titles = Counter(block.title for block in blocks if block.kind == "heading")
    # A heading above these would only repeat the outline of the core.
    top_level = min((_telling_level(block, titles) for block in own), default=0)
    return in_file_order(block for block in with_context(own) if not 0 < block.level < top_level)


def _telling_level(block: Block, titles: Counter[str]) -> int:
    """Return the level of the nearest heading that says what `block` is about, as one of many "Usage" does not."""
    headings = [scope for scope in (*block.scopes(), block) if scope.kind == "heading"]
    telling = [heading for heading in headings if titles[heading.title] == 1]
    if telling:
        return telling[-1].level
    return 1
