"""The plan that instroute proposes: only what it can deliver in time, and only where that pays."""

import re
import shlex
from itertools import pairwise
from pathlib import Path, PurePosixPath
from posixpath import basename
from typing import NamedTuple

from instroute.plugins.split.block_parser import Source
from instroute.plugins.split.blocks import Block, total_tokens, with_context
from instroute.plugins.split.judging import Force, Judge, is_foreign, is_task_title
from instroute.plugins.split.repository import Repository, Tree, globs_for, read_repository
from instroute.plugins.split.section_tree import Node, section_tree
from instroute.plugins.split.topic_naming import KeywordChooser, describe, title_of, unused_name
from instroute.plugins.split.topic_plan import Topic
from instroute.text.frontmatter import find_frontmatter

_LOADED_BY_FOLDER = ("claude.md", "agents.md", "gemini.md")
_HOST_FOLDERS = (".claude", ".gemini", ".codex", ".github")
_SCOPING_KEYS = ("paths:", "globs:", "applyto:")
_LINK_TOKENS = 25  # that stay in the core
_WRAPPER_TOKENS = 20
_MAX_GLOBS = 8
_MIN_TOKENS_FOR_KEYWORDS_ALONE = 250
# The share of requests that carry a topic, for each share of commits that touch its globs. A conversation reads
# more files than it changes, but only once it is under way.
CARRIED_PER_TOUCH = 1.0
MIN_TOPIC_SAVING = 50  # tokens
MIN_FILE_SAVING = 400  # less is lost again when the agent fetches one topic by itself
# What is sent whole, with room for longer link targets.
MAX_TOKENS = 2000
MAX_CHARACTERS = 8500
_TOPICS_IN_A_REPLY = 3
_TOKENS_IN_A_REPLY = 2300  # with room for wrapping
_TOPIC_TOKENS = 1200  # a larger section is parted by its subsections, so that two topics fit one reply
_RUN_TOKENS = 700  # of neighbouring subsections that make one topic

# Such a section makes no sense without the one before it.
_CONTINUES = re.compile(
    r"(?:exceptions?|examples?|why|unless|but|do|don'?t|notes?|common mistakes?|key points)\b", re.I
)
_LATER_STEP = re.compile(r"(?:step|phase|option|stage) (?:[2-9]|\d\d)\b", re.IGNORECASE)
_WORK_IN = re.compile(r"when (?:working|editing|changing|modifying)\b[^.\n]{0,30}?(`[^`\n]++`)", re.IGNORECASE)


class Proposal(NamedTuple):
    topics: list[Topic]
    why_whole: str = ""  # a sentence that says why there are none


class Group(NamedTuple):
    """Neighbouring sections that could become one topic."""

    nodes: list[Node]
    scope: list[str]  # the paths that their headings tie them to
    binds: bool  # whether they hold a rule, which must then arrive by `scope`

    @property
    def blocks(self) -> list[Block]:
        return [block for node in self.nodes for block in node.blocks]

    @property
    def tokens(self) -> int:
        return sum(node.tokens for node in self.nodes)

    def precedes(self, other: "Group") -> bool:
        parent = self.nodes[-1].parent
        return parent is not None and (self.nodes[-1], other.nodes[0]) in pairwise(parent.children)

    def joined_with(self, other: "Group") -> "Group":
        scope = list(dict.fromkeys(self.scope + other.scope))
        return Group(self.nodes + other.nodes, scope, self.binds or other.binds)


class _Candidate(NamedTuple):
    group: Group
    paths: list[str]
    keywords: list[str]
    saving: float  # the tokens that an average conversation does not load


def propose(source: Source, root: Path, file: PurePosixPath, names_in_use: set[str]) -> Proposal:
    """Propose the topics of `file`, a path from `root`. `names_in_use` are in lower case."""
    if _is_loaded_on_demand(source, file):
        return Proposal([], "It is loaded only when the agent works on its files, so a split would not pay.")
    repository = read_repository(root)
    tree = Tree(repository.files)
    chooser = KeywordChooser(source.text, repository)
    groups = _join_neighbours(find_groups(section_tree(source.blocks), Judge(source.blocks), tree), tree)
    candidates = [_candidate(group, tree, chooser, repository) for group in groups]
    worthwhile = _that_fit_a_reply([candidate for candidate in candidates if candidate.saving >= MIN_TOPIC_SAVING])
    saving = sum(candidate.saving for candidate in worthwhile)
    if saving < MIN_FILE_SAVING:
        next_step = (
            f"Your agent can judge more: give it the output of `instroute split {shlex.quote(str(file))} --brief`."
        )
        return Proposal([], f"{_why_it_does_not_pay(source, saving)} {next_step}")

    topics = []
    taken = set(names_in_use)
    for candidate in worthwhile:
        topics.append(_topic(candidate, unused_name(candidate.group.nodes, taken)))
        taken.add(topics[-1].name)
    return Proposal(topics)


def _is_loaded_on_demand(source: Source, file: PurePosixPath) -> bool:
    """Return whether the file is nested, or a rule with a scope. Its topics could only fire more widely."""
    folder = file.parent.parent if file.parent.name in _HOST_FOLDERS else file.parent
    if file.name.lower() in _LOADED_BY_FOLDER and folder.name:
        return True
    frontmatter = find_frontmatter(source.text)
    lines = frontmatter.source.lower().splitlines() if frontmatter else []
    return any(line.startswith(_SCOPING_KEYS) for line in lines)


def _join_neighbours(groups: list[Group], tree: Tree) -> list[Group]:
    """Neighbours with the same globs arrive together anyway. As one topic they take one slot, and one link."""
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
    keywords = chooser.choose(group.nodes)
    # Most prompts are too terse for a keyword, so a short section that has nothing else is better left in reach.
    if not paths and (not keywords or group.tokens < _MIN_TOKENS_FOR_KEYWORDS_ALONE):
        return _Candidate(group, [], [], saving=0)
    carried = min(1, CARRIED_PER_TOUCH * repository.share_touching(paths))
    saving = group.tokens - _LINK_TOKENS - carried * (group.tokens + _WRAPPER_TOKENS)
    return _Candidate(group, paths, keywords, saving)


def _that_fit_a_reply(candidates: list[_Candidate]) -> list[_Candidate]:
    """Return those that save most, so long as all the topics of one glob can arrive together."""
    kept: list[_Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.saving):
        rivals = [other for other in kept if not set(other.paths).isdisjoint(candidate.paths)]
        if fit_one_reply([each.group.tokens for each in [candidate, *rivals]]):
            kept.append(candidate)
    return [candidate for candidate in candidates if candidate in kept]


def _paths_for(group: Group, tree: Tree) -> list[str]:
    """A rule comes with its whole scope. Reference comes with the files that it names, within its scope."""
    named = tree.named_in(group.blocks)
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
    triggers = {"description": describe(group.nodes), "keywords": candidate.keywords, "paths": candidate.paths}
    filled: dict[str, object] = {key: value for key, value in triggers.items() if value}
    # On real conversations, text matching sent such topics three times in four when they were not needed.
    filled["text_match"] = False
    if group.binds:
        filled["priority"] = 1  # where one act matches more topics than there are slots, reference waits
    return Topic(name, _occasion(group), group.blocks, filled)


def _occasion(group: Group) -> str:
    """Complete "Before ..., read", which tells an agent without the hook when. Plain reference needs no occasion."""
    title = title_of(group.nodes)
    if group.binds:
        return "working on " + " or ".join(f"`{path}`" for path in group.scope)
    if len(group.nodes) == 1 and is_task_title(title) and title.split()[0].endswith("ing"):
        return title[0].lower() + title[1:]
    return ""


def _why_it_does_not_pay(source: Source, saving: float) -> str:
    foreign = [block for block in source.blocks if is_foreign(block.text, is_code=block.kind == "code")]
    if 2 * total_tokens(foreign) > total_tokens(source.blocks):
        return "It is not in English, so its rules cannot be told from its reference."
    if saving:
        return f"A split would save only about {round(saving, -1):,.0f} tokens a request."
    return "Its sections are short, or hold rules that no event reliably precedes."


def is_too_large(blocks: list[Block]) -> bool:
    whole = with_context(blocks)
    characters = sum(len(block.text) for block in whole)
    return total_tokens(whole) > MAX_TOKENS or characters > MAX_CHARACTERS


def fit_one_reply(token_counts: list[int]) -> bool:
    return len(token_counts) <= _TOPICS_IN_A_REPLY and sum(token_counts) <= _TOKENS_IN_A_REPLY


def find_groups(parent: Node, judge: Judge, tree: Tree) -> list[Group]:
    """Return the groups below `parent`, each as large as it may be."""
    groups: list[Group] = []
    previous = None  # the group of the section just before
    for nodes in _inseparable(parent.children):
        group = _as_group(nodes, judge, tree)
        is_large = sum(node.tokens for node in nodes) > _TOPIC_TOKENS
        if (group is None or is_large) and _can_be_parted(nodes):
            groups += find_groups(nodes[0], judge, tree)
            group = None
        elif group and previous and parent.parent and _belong_together(previous, group, tree):
            group = previous.joined_with(group)
            groups[-1] = group
        elif group:
            groups.append(group)
        previous = group
    return groups


def _inseparable(siblings: list[Node]) -> list[list[Node]]:
    """Keep an exception, an example or a later step with the section that it belongs to."""
    runs: list[list[Node]] = []
    for node in siblings:
        if runs and (_CONTINUES.match(node.title) or _LATER_STEP.match(node.written_title)):
            runs[-1].append(node)
        else:
            runs.append([node])
    return runs


def _as_group(nodes: list[Node], judge: Judge, tree: Tree) -> Group | None:
    force = max(map(judge.force, nodes))
    # A subsection elaborates whatever rule its parent states.
    force = max([force, *map(judge.own_force, nodes[0].lineage()[1:])])
    group = Group(nodes, _scope_of(nodes[0], tree), binds=force == Force.RULE)
    if force == Force.STANDING or (group.binds and not group.scope):
        return None
    if not group.blocks or is_too_large(group.blocks) or _CONTINUES.match(nodes[0].title):
        return None
    return group


def _can_be_parted(nodes: list[Node]) -> bool:
    node = nodes[0]
    introduces_children = node.own and node.own[-1].text.rstrip("* \n").endswith(":")
    return len(nodes) == 1 and bool(node.children) and not introduces_children


def _belong_together(first: Group, second: Group, tree: Tree) -> bool:
    # One that names no file would otherwise come with its neighbour's files, and not when it is needed.
    if not first.scope and bool(tree.named_in(first.blocks)) != bool(tree.named_in(second.blocks)):
        return False
    return first.scope == second.scope and first.tokens + second.tokens <= _RUN_TOKENS


def _scope_of(node: Node, tree: Tree) -> list[str]:
    """Return the paths that the nearest heading, or its first sentence, says the section is about."""
    for above in node.lineage():
        opening = _WORK_IN.match(above.own[0].text) if above.own else None
        title = opening[1] if opening else above.written_title
        paths = tree.named_by_title(title, above.blocks, has_subsections=bool(above.children))
        if paths:
            return paths
    return []
