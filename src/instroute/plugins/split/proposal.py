"""Proposing a plan. A rule moves only if a trigger can send it in time, and nothing moves unless that pays."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath
from posixpath import basename
from typing import NamedTuple

from instroute.plugins.split.block_parser import Source
from instroute.plugins.split.blocks import Block, in_file_order, topic_tokens, total_tokens, with_context
from instroute.plugins.split.judging import (
    Force,
    facts_in,
    force_of,
    is_in_task,
    stated_force,
    why_needed,
)
from instroute.plugins.split.repository import Repository, Tree, globs_for, read_repository
from instroute.plugins.split.section_tree import Section, blocks_in, section_tree
from instroute.plugins.split.topic_naming import choose_keywords, describe, unused_name
from instroute.plugins.split.topic_plan import Topic
from instroute.project.boundary import real_path
from instroute.text.frontmatter import find_frontmatter
from instroute.toolkit.setup import hosts_in_use

_LOADED_BY_FOLDER = ("claude.md", "agents.md", "gemini.md")
_HOST_FOLDERS = (".claude", ".gemini", ".codex", ".github")
_SCOPING_KEY = re.compile(r"^(?:paths|globs|applyTo):", re.IGNORECASE | re.MULTILINE)
_LINK_TOKENS = 25  # of the link that stays in the core
_WRAPPER_TOKENS = 20  # that are added around a topic when it is sent
_MAX_GLOBS = 8
# An agent that needs a topic before it arrives follows its link. That request costs about 90,000 cached tokens,
# which is as much as carrying _FETCH_TOKENS through a whole conversation.
_FETCH_TOKENS = 1400
_SHARE_FETCHED = 0.4  # of the topics that a real model needed
MIN_TOPIC_TOKENS = 300  # a smaller topic is a loss if one conversation in six fetches it
_MIN_TOKENS_BY_LINK = 600  # of a topic without a trigger, which then pays if 40% of conversations need it
_MIN_FILE_SAVING = 400  # a smaller saving is lost as soon as the agent reads one topic by itself
# The largest topic that is sent whole, with room for link targets that grow.
_MAX_TOKENS = 2000
_MAX_CHARACTERS = 8500
_TOPICS_IN_A_REPLY = 3
_TOKENS_IN_A_REPLY = 2300  # with room for wrapping
_TOPIC_TOKENS = 1200  # a larger section is divided by its subsections, so that two topics fit one reply
_RUN_TOKENS = 700  # of neighbouring subsections that make one topic
_MOSTLY = 2 / 3  # of a section's tokens must be reference, for that to move without the rest
_SECTIONS_EXPLAINED = 5
_SAVES_TOO_LITTLE = f"It could move, but a split must save {_MIN_FILE_SAVING} tokens a request in all."

# Such a section makes no sense without the one before it.
_CONTINUES = re.compile(
    r"(?:exceptions?|examples?|why|unless|but|do|don'?t|notes?|common mistakes?|key points)\b", re.I
)
_LATER_STEP = re.compile(r"(?:step|phase|option|stage) (?:[2-9]|\d\d)\b", re.IGNORECASE)


class KeptSection(NamedTuple):
    """A section that stays in the core. The field names are the keys of the JSON report."""

    title: str
    line: int  # from 1
    tokens: int
    why: str


class Proposal(NamedTuple):
    topics: list[Topic]
    why_whole: str = "The plan moves nothing."  # shown if there are no topics
    largest_sections: Sequence[KeptSection] = ()


class Group(NamedTuple):
    """Neighbouring sections that could become one topic."""

    sections: list[Section]
    blocks: list[Block]  # those that would move
    scope: list[str]  # the paths that their headings tie them to
    binds: bool  # whether the blocks have a rule, which must then be sent for every path in `scope`

    @property
    def tokens(self) -> int:
        return topic_tokens(self.blocks)

    @property
    def is_task(self) -> bool:
        return all(map(is_in_task, self.sections))

    def joined_with(self, other: "Group") -> "Group":
        scope = list(dict.fromkeys(self.scope + other.scope))
        return Group(self.sections + other.sections, self.blocks + other.blocks, scope, self.binds or other.binds)


class _Candidate(NamedTuple):
    group: Group
    paths: list[str]
    keywords: list[str]
    saving: float  # the tokens that an average conversation does not load
    obstacle: str  # why the group stays, if it does


def propose(source: Source, root: Path, file: PurePosixPath, names_in_use: set[str]) -> Proposal:
    """Propose the topics of `file`, a path from `root`. `names_in_use` are in lower case."""
    if _is_loaded_on_demand(source, file) and not _is_loaded_at_the_start(root / file, root):
        return Proposal([], "It is loaded only when the agent works on its files, so a split would not pay.")
    repository = read_repository(root)
    tree = Tree(repository.files)
    outline = section_tree(source.blocks)
    candidates = [_candidate(group, source, tree, repository) for group in _find_groups(outline, tree)]
    worthwhile = _that_fit_a_reply([candidate for candidate in candidates if not candidate.obstacle])
    saving = sum(candidate.saving for candidate in worthwhile)
    if saving < _MIN_FILE_SAVING:
        why = "No part of it can move at a gain."
        if saving:
            why = f"A split would save only about {saving // 10 * 10:,.0f} tokens a request."
        return Proposal([], why, _largest_sections(outline, candidates))

    topics = []
    taken = set(names_in_use)
    for candidate in worthwhile:
        name = unused_name(candidate.group.sections, taken)
        topics.append(_topic(candidate, name))
        taken.add(name)
    return Proposal(topics)


def _is_loaded_on_demand(source: Source, file: PurePosixPath) -> bool:
    """Return whether the file is nested, or a rule with a scope. Its topics could only fire more widely."""
    folder = file.parent
    if folder.name in _HOST_FOLDERS:
        folder = folder.parent
    if file.name.lower() in _LOADED_BY_FOLDER and folder.name:
        return True
    frontmatter = find_frontmatter(source.text)
    return bool(frontmatter and _SCOPING_KEY.search(frontmatter.source))


def _is_loaded_at_the_start(path: Path, root: Path) -> bool:
    """Return whether a host always loads the file, as it does if another file imports it or is a symlink to it."""
    contexts = (host.native_context(root, lambda _: None) for host in hosts_in_use(root))
    return any(real_path(file.path) == path for context in contexts for file in context.files)


def _candidate(group: Group, source: Source, tree: Tree, repository: Repository) -> _Candidate:
    keywords = choose_keywords(group.sections, source.text, repository)
    paths = _paths_for(group, tree)
    # The share of work that touches a topic's files is taken as the share of requests that carry the topic.
    carried = repository.share_touching(paths)
    saving = group.tokens - _LINK_TOKENS - carried * (group.tokens + _WRAPPER_TOKENS)
    obstacle = ""
    if group.tokens < MIN_TOPIC_TOKENS:
        obstacle = f"What could move is too short: under {MIN_TOPIC_TOKENS} tokens, opening a topic costs too much."
    elif is_too_large(group.blocks):
        obstacle = "It is too large to send whole. Divide it with subheadings."
    elif group.is_task and not paths:  # most prompts are too terse for a keyword
        obstacle = "It gives the steps of a task, and names no file that could send them in time."
    elif group.tokens < _MIN_TOKENS_BY_LINK and not (paths or keywords):
        obstacle = "No file or keyword could send it, and it is too short to pay by its link alone."
    elif saving <= carried * _SHARE_FETCHED * _FETCH_TOKENS:
        obstacle = "Much of the work touches its files, so it would be sent too often to pay."
    return _Candidate(group, paths, keywords, saving, obstacle)


def _that_fit_a_reply(candidates: list[_Candidate]) -> list[_Candidate]:
    """Return the candidates that save most, so long as all the topics of one glob fit in one reply."""
    kept: list[_Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.saving):
        rivals = [other for other in kept if not set(other.paths).isdisjoint(candidate.paths)]
        if fit_one_reply([each.group.tokens for each in [candidate, *rivals]]):
            kept.append(candidate)
    return [candidate for candidate in candidates if candidate in kept]


def _paths_for(group: Group, tree: Tree) -> list[str]:
    """Return a group's globs: for rules its whole scope, and for reference the files that it names in that scope."""
    find_paths = tree.touched_by if group.is_task else tree.named_in
    named = find_paths(blocks_in(group.sections))  # what stays in the core names the subject too
    inside = [path for path in named if path.startswith(tuple(group.scope))]
    if group.binds:
        # A bare name means the file in the scope, and not its namesake elsewhere.
        taken = {"", *map(basename, inside)}
        return globs_for([*group.scope, *(path for path in named if basename(path) not in taken)])
    named = inside or group.scope or named
    globs = globs_for(named)
    if len(globs) <= _MAX_GLOBS:
        return globs
    return globs_for(group.scope or list(map(_top_folder, named)))


def _top_folder(path: str) -> str:
    folder, slash, _ = path.partition("/")
    return folder + slash


def _topic(candidate: _Candidate, name: str) -> Topic:
    group = candidate.group
    triggers = {"description": describe(group.sections), "keywords": candidate.keywords, "paths": candidate.paths}
    filled: dict[str, object] = {key: value for key, value in triggers.items() if value}
    # On real conversations, text matching sent such topics three times in four when they were not needed.
    # It stays on for reference that names no file, which has little else but its link.
    if candidate.paths:
        filled["text_match"] = False
    if group.binds:
        filled["priority"] = 1  # if a call matches more topics than a reply can take, rules go before reference
    return Topic(name, _occasion(group), group.blocks, filled)


def _occasion(group: Group) -> str:
    """Return the X of "Before X, read ...", for an agent without the hook. Only rules have one."""
    if group.binds:
        return "working on " + " or ".join(f"`{path}`" for path in group.scope)
    return ""


def _largest_sections(outline: Section, candidates: list[_Candidate]) -> list[KeptSection]:
    largest = sorted(outline.main_parts(), key=lambda section: -section.tokens)[:_SECTIONS_EXPLAINED]
    return [
        KeptSection(section.title or "The opening text", section.line, section.tokens, _why_kept(section, candidates))
        for section in largest
    ]


def _why_kept(section: Section, candidates: list[_Candidate]) -> str:
    """Return why the largest part of `section` stays."""
    part = max(section.walk(), key=lambda inner: total_tokens(inner.own))
    why = why_needed(part)
    for candidate in candidates:
        if not set(part.own).isdisjoint(candidate.group.blocks):
            why = candidate.obstacle or _SAVES_TOO_LITTLE
    if part is section:
        return why
    return f'Its largest part is "{part.title}". {why}'


def is_too_large(blocks: list[Block]) -> bool:
    whole = with_context(blocks)
    characters = sum(len(block.text) for block in whole)
    return total_tokens(whole) > _MAX_TOKENS or characters > _MAX_CHARACTERS


def fit_one_reply(token_counts: list[int]) -> bool:
    return len(token_counts) <= _TOPICS_IN_A_REPLY and sum(token_counts) <= _TOKENS_IN_A_REPLY


def _find_groups(parent: Section, tree: Tree) -> list[Group]:
    """Return the runs of sections below `parent` that may leave the core, each as large as it may be."""
    groups: list[Group] = []
    for sections in _inseparable(parent.children):
        group = _as_group(sections, tree)
        if _must_be_divided(group, tree):
            groups += _find_groups(sections[0], tree)
        elif group.blocks and groups and _belong_together(groups[-1], group, tree):
            groups[-1] = groups[-1].joined_with(group)
        elif group.blocks:
            groups.append(group)
    return groups


def _inseparable(siblings: list[Section]) -> list[list[Section]]:
    """Keep an exception, an example or a later step with the section that it belongs to."""
    runs: list[list[Section]] = []
    for section in siblings:
        if runs and (_CONTINUES.match(section.title) or _LATER_STEP.match(section.written_title)):
            runs[-1].append(section)
        else:
            runs.append([section])
    return runs


def _as_group(sections: list[Section], tree: Tree) -> Group:
    """Return the sections whole, if paths can send them. Otherwise only their reference may move."""
    first = sections[0]
    inherited = max(map(stated_force, first.lineage()[1:]), default=Force.REFERENCE)
    force = max(inherited, *map(force_of, sections))
    whole = Group(sections, blocks_in(sections), _scope_of(first, tree), binds=force == Force.RULE)
    nothing = whole._replace(blocks=[])
    if _CONTINUES.match(first.title):
        return nothing
    if (whole.binds and whole.scope) or (not force and (whole.is_task or _paths_for(whole, tree))):
        return whole
    reference = whole._replace(blocks=_reference_in(sections), binds=False)
    if inherited or reference.tokens < _MOSTLY * whole.tokens:
        return nothing  # among rules, what is worded as a fact may be a rule too
    return reference


def _reference_in(sections: list[Section]) -> list[Block]:
    if len(sections) > 1 and any(map(force_of, sections)):
        return []  # a rule keeps its exceptions and examples
    blocks: list[Block] = []
    for section in sections:
        blocks += facts_in(section)
        if not stated_force(section):
            blocks += [block for run in _inseparable(section.children) for block in _reference_in(run)]
    return in_file_order(blocks)


def _must_be_divided(group: Group, tree: Tree) -> bool:
    """Return whether to look for groups among the subsections, because the whole cannot move or is large."""
    first = group.sections[0]
    introduces_children = first.own and first.own[-1].text.rstrip("* \n").endswith(":")
    if len(group.sections) > 1 or not first.children or introduces_children:
        return False
    if not group.blocks or is_too_large(group.blocks):
        return True
    return group.tokens > _TOPIC_TOKENS and bool(_paths_for(group, tree))


def _belong_together(first: Group, second: Group, tree: Tree) -> bool:
    """Return whether the groups are neighbours that would be sent together, or small parts of one section."""
    both = first.joined_with(second)
    parent = second.sections[0].parent
    if not parent or (first.sections[-1], second.sections[0]) not in pairwise(parent.children):
        return False
    paths, other_paths = _paths_for(first, tree), _paths_for(second, tree)
    if paths and paths == other_paths:
        return not is_too_large(both.blocks)
    # A group that names no file would be sent with its neighbour's files, and not when it is needed.
    are_alike = (first.scope, first.is_task, bool(paths)) == (second.scope, second.is_task, bool(other_paths))
    limit = _RUN_TOKENS if paths else _TOPIC_TOKENS
    return are_alike and bool(parent.parent) and both.tokens <= limit


def _scope_of(section: Section, tree: Tree) -> list[str]:
    """Return the paths that the nearest heading says the section is about."""
    for above in section.lineage():
        paths = tree.named_by_title(above.written_title, above.blocks, has_subsections=bool(above.children))
        if paths:
            return paths
    return []
