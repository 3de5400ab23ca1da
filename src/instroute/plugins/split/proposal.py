"""Proposing a plan. A section moves only if a trigger can send it in time, and if that saves enough tokens."""

import re
import shlex
from itertools import pairwise
from pathlib import Path, PurePosixPath
from posixpath import basename
from typing import NamedTuple

from instroute.plugins.split.block_parser import Source
from instroute.plugins.split.blocks import Block, total_tokens, with_context
from instroute.plugins.split.judging import Force, Judge, is_foreign, is_in_task, is_task_title
from instroute.plugins.split.repository import Repository, Tree, globs_for, read_repository
from instroute.plugins.split.section_tree import Section, section_tree
from instroute.plugins.split.topic_naming import KeywordChooser, describe, title_of, unused_name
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
_MIN_FILE_SAVING = 400  # a smaller saving is lost as soon as the agent reads one topic by itself
# The largest topic that is sent whole, with room for link targets that grow.
_MAX_TOKENS = 2000
_MAX_CHARACTERS = 8500
_TOPICS_IN_A_REPLY = 3
_TOKENS_IN_A_REPLY = 2300  # with room for wrapping
_TOPIC_TOKENS = 1200  # a larger section is divided by its subsections, so that two topics fit one reply
_RUN_TOKENS = 700  # of neighbouring subsections that make one topic

# Such a section makes no sense without the one before it.
_CONTINUES = re.compile(
    r"(?:exceptions?|examples?|why|unless|but|do|don'?t|notes?|common mistakes?|key points)\b", re.I
)
_LATER_STEP = re.compile(r"(?:step|phase|option|stage) (?:[2-9]|\d\d)\b", re.IGNORECASE)
_WORK_IN = re.compile(r"when (?:working|editing|changing|modifying)\b[^.\n]{0,30}?(`[^`\n]++`)", re.IGNORECASE)


class Proposal(NamedTuple):
    topics: list[Topic]
    why_whole: str = "The plan moves nothing."  # shown if there are no topics


class Group(NamedTuple):
    """Neighbouring sections that could become one topic."""

    sections: list[Section]
    scope: list[str]  # the paths that their headings tie them to
    binds: bool  # whether they have a rule, which must then be sent for every path in `scope`

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]

    @property
    def tokens(self) -> int:
        return sum(section.tokens for section in self.sections)

    @property
    def is_task(self) -> bool:
        return all(map(is_in_task, self.sections))

    def paths_in(self, tree: Tree) -> list[str]:
        if self.is_task:
            return tree.touched_by(self.blocks)
        return tree.named_in(self.blocks)

    def precedes(self, other: "Group") -> bool:
        parent = self.sections[-1].parent
        return parent is not None and (self.sections[-1], other.sections[0]) in pairwise(parent.children)

    def joined_with(self, other: "Group") -> "Group":
        scope = list(dict.fromkeys(self.scope + other.scope))
        return Group(self.sections + other.sections, scope, self.binds or other.binds)


class _Candidate(NamedTuple):
    group: Group
    paths: list[str]
    keywords: list[str]
    saving: float  # the tokens that an average conversation does not load; 0 if the group should stay


def propose(source: Source, root: Path, file: PurePosixPath, names_in_use: set[str]) -> Proposal:
    """Propose the topics of `file`, a path from `root`. `names_in_use` are in lower case."""
    if _is_loaded_on_demand(source, file) and not _is_loaded_at_the_start(root / file, root):
        return Proposal([], "It is loaded only when the agent works on its files, so a split would not pay.")
    repository = read_repository(root)
    tree = Tree(repository.files)
    chooser = KeywordChooser(source.text, repository)
    groups = _join_neighbours(_find_groups(section_tree(source.blocks), Judge(source.blocks), tree), tree)
    candidates = [_candidate(group, tree, chooser, repository) for group in groups]
    worthwhile = _that_fit_a_reply([candidate for candidate in candidates if candidate.saving])
    saving = sum(candidate.saving for candidate in worthwhile)
    if saving < _MIN_FILE_SAVING:
        next_step = (
            f"Your agent can judge more: give it the output of `instroute split {shlex.quote(str(file))} --brief`."
        )
        return Proposal([], f"{_why_it_does_not_pay(source, saving)} {next_step}")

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


def _join_neighbours(groups: list[Group], tree: Tree) -> list[Group]:
    """Merge neighbouring groups that have the same globs. They would be sent together, and so need only one link."""
    joined: list[Group] = []
    for group in groups:
        paths = _paths_for(group, tree)
        if paths and joined and joined[-1].precedes(group) and _paths_for(joined[-1], tree) == paths:
            both = joined[-1].joined_with(group)
            if not is_too_large(both.blocks):
                joined[-1] = both
                continue
        joined.append(group)
    return joined


def _candidate(group: Group, tree: Tree, chooser: KeywordChooser, repository: Repository) -> _Candidate:
    paths = _paths_for(group, tree)
    keywords = chooser.choose(group.sections)
    # The share of work that touches a topic's files is taken as the share of requests that carry the topic.
    carried = repository.share_touching(paths)
    saving = group.tokens - _LINK_TOKENS - carried * (group.tokens + _WRAPPER_TOKENS)
    pays = group.tokens >= MIN_TOPIC_TOKENS and saving > carried * _SHARE_FETCHED * _FETCH_TOKENS
    # Most prompts are too terse for a keyword, so the steps of a task need paths.
    can_arrive = paths or (keywords and not group.is_task)
    if not (pays and can_arrive):
        saving = 0
    return _Candidate(group, paths, keywords, saving)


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
    named = group.paths_in(tree)
    inside = [path for path in named if path.startswith(tuple(group.scope))]
    if group.binds:
        # A bare name means the file in the scope, and not its namesake elsewhere.
        taken = {"", *map(basename, inside)}
        return globs_for([*group.scope, *(path for path in named if basename(path) not in taken)])
    if group.scope:
        named = inside or group.scope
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
    filled["text_match"] = False
    if group.binds:
        filled["priority"] = 1  # if a call matches more topics than a reply can take, rules go before reference
    return Topic(name, _occasion(group), group.blocks, filled)


def _occasion(group: Group) -> str:
    """Return the X of "Before X, read ...", for an agent without the hook. Plain reference has none."""
    title = title_of(group.sections)
    if group.binds:
        return "working on " + " or ".join(f"`{path}`" for path in group.scope)
    if len(group.sections) == 1 and is_task_title(title) and title.split()[0].endswith("ing"):
        return title[0].lower() + title[1:]
    return ""


def _why_it_does_not_pay(source: Source, saving: float) -> str:
    foreign = [block for block in source.blocks if is_foreign(block.text, is_code=block.kind == "code")]
    if 2 * total_tokens(foreign) > total_tokens(source.blocks):
        return "It is not in English, so its rules cannot be told from its reference."
    if saving:
        return f"A split would save only about {round(saving, -1):,.0f} tokens a request."
    return "Its sections are short, or have rules that the agent needs from the start."


def is_too_large(blocks: list[Block]) -> bool:
    whole = with_context(blocks)
    characters = sum(len(block.text) for block in whole)
    return total_tokens(whole) > _MAX_TOKENS or characters > _MAX_CHARACTERS


def fit_one_reply(token_counts: list[int]) -> bool:
    return len(token_counts) <= _TOPICS_IN_A_REPLY and sum(token_counts) <= _TOKENS_IN_A_REPLY


def _find_groups(parent: Section, judge: Judge, tree: Tree) -> list[Group]:
    """Return the runs of sections below `parent` that may leave the core, each as large as it may be."""
    groups: list[Group] = []
    previous = None  # the group of the section just before
    for sections in _inseparable(parent.children):
        group = _as_group(sections, judge, tree)
        if _must_be_divided(sections, group):
            groups += _find_groups(sections[0], judge, tree)
            group = None
        elif group and previous and parent.parent and _belong_together(previous, group, tree):
            group = previous.joined_with(group)
            groups[-1] = group
        elif group:
            groups.append(group)
        previous = group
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


def _as_group(sections: list[Section], judge: Judge, tree: Tree) -> Group | None:
    force = max(map(judge.force, sections))
    # A subsection gives the details of any rule that its parent states.
    force = max([force, *map(judge.own_force, sections[0].lineage()[1:])])
    group = Group(sections, _scope_of(sections[0], tree), binds=force == Force.RULE)
    if force == Force.STANDING or (group.binds and not group.scope):
        return None
    if not group.blocks or is_too_large(group.blocks) or _CONTINUES.match(sections[0].title):
        return None
    return group


def _must_be_divided(sections: list[Section], group: Group | None) -> bool:
    """Return whether to look for groups among the subsections, because the whole cannot move or is large."""
    first = sections[0]
    introduces_children = first.own and first.own[-1].text.rstrip("* \n").endswith(":")
    if len(sections) > 1 or not first.children or introduces_children:
        return False
    return group is None or first.tokens > _TOPIC_TOKENS


def _belong_together(first: Group, second: Group, tree: Tree) -> bool:
    # A group that names no file would be sent with its neighbour's files, and not when it is needed.
    if not first.scope and bool(tree.named_in(first.blocks)) != bool(tree.named_in(second.blocks)):
        return False
    return first.scope == second.scope and first.tokens + second.tokens <= _RUN_TOKENS


def _scope_of(section: Section, tree: Tree) -> list[str]:
    """Return the paths that the nearest heading, or its first sentence, says the section is about."""
    for above in section.lineage():
        opening = above.own and _WORK_IN.match(above.own[0].text)
        title = opening[1] if opening else above.written_title
        paths = tree.named_by_title(title, above.blocks, has_subsections=bool(above.children))
        if paths:
            return paths
    return []
