"""Judging by its wording how much a section binds the agent. In doubt, it binds more."""

import re
from enum import IntEnum

from instroute.plugins.split.blocks import CODE_SPAN, Block
from instroute.plugins.split.prohibitions import find_prohibitions, is_about_the_agent
from instroute.plugins.split.section_tree import Node
from instroute.text.english import starts_with_order
from instroute.text.markdown import without_comments
from instroute.text.rarity import rarities
from instroute.text.words import STOP_WORDS, terms


class Force(IntEnum):
    REFERENCE = 0  # facts, and the steps of a task that nobody has to do
    RULE = 1  # binds the work that it is about
    STANDING = 2  # binds all work, or cannot be judged, so that no event reliably precedes it


_STANDING = re.compile(
    r"\b(?:before|after|when|on|until) (?:you |every |each |any |all |an? |the |creating |opening |making )*+"
    r"(?:commit|push|pr\b|pull request|merg|finish|complet|done|task|session"
    r"|(?:code )?(?:change|edit|modification)s?\b(?:[,:.]|$))"
    r"|\b(?:all|any|every|each) (?:code )?(?:changes?|edits?|commits?|prs?|pull requests?|tasks?|responses?)\b.{0,30}"
    r"\b(?:must|needs?|requires?|should|go(?:es)? through)\b"
    r"|\b(?:ask (?:the user|first|before|for)|(?:when|unless|if) (?:explicitly )?(?:asked|told|requested))\b",
    re.IGNORECASE,
)
_NEW_FILES = re.compile(r"\bnew [\w -]{1,40}? (?:go(?:es)?|belongs?|lives?) (?:in|into|under|to)\b", re.IGNORECASE)
_RULE = re.compile(
    r"\b(?:must|shall|should|always|mandatory|back up|make sure|be sure|remember to|(?:you|we) (?:need|have) to"
    r"|instead of|prefer|(?:is|are) required|needs? (?:to be|an?|tests))\b"
    r"|\*\*(?:rules?|important|critical|warning|required)\b",
    re.IGNORECASE,
)
_SHOUTED = re.compile(r"\b(?:IMPORTANT|CRITICAL|REQUIRED|MANDATORY|MUST|ALWAYS|WARNING|BLOCKED|BLOCKING)\b")
# What such a section says holds for work that no file stands for.
_STANDING_TITLE = re.compile(
    r"\b(?:commits?|committing|pre-?(?:commit|push|pr)|branch(?:es|ing)?|pull requests?|prs?|git|review|ceremony"
    r"|checklist|security|secrets|safety|principles|orchestrat\w+|delegat\w+|ownership"
    r"|definition of done)\b",
    re.IGNORECASE,
)
_RULE_TITLE = re.compile(
    r"\b(?:rules?|style|conventions?|guidelines?|standards?|practices|patterns|policy|policies|requirements|workflow"
    r"|process|important|gotchas|pitfalls|caveats|terminology|naming|scope|do|when to)\b",
    re.IGNORECASE,
)
_TASK_TITLE = re.compile(r"(?:how to|adding|creating|installing|deploying|debugging|troubleshooting)\b", re.IGNORECASE)
# The agent needs these before it runs anything, and running one is too late to learn it.
_COMMAND_WORDS = "commands quick start reference build test lint format check"
_COMMANDS_TITLE = frozenset(terms(_COMMAND_WORDS))
_GENERAL_WORDS = frozenset(terms(f"{_COMMAND_WORDS} run common useful essential key development unit integration ci"))
_SHELL = re.compile(r"^ *(?:```|~~~) ?(?:bash|sh|shell|zsh|console|powershell)?\n|`\w+ [\w:-]+[^`\n]*`", re.MULTILINE)
_SENTENCE_START = re.compile(r"\n|(?<=[.!?:]) +|[,—–] +(?=always|never)")
_OCCASION = re.compile(r"[\W\d]*+(?:before|after|when|whenever|if)\b[^,]{1,120},", re.IGNORECASE)
_RECURRING = re.compile(r"\b(?:when(?:ever)?|every|each|any time|first|before|after|if you)\b", re.IGNORECASE)
_ABSOLUTE = re.compile(r"\b(?:always|must)\b", re.IGNORECASE)
_COMMAND = re.compile(r"`[a-z][\w./-]*+ [a-z-][^`\n]*+`")
_WORD = re.compile(r"[^\W\d_]{2,}")
_FOREIGN_WORDS = """
le la les des une pas ne sont dans pour avec toujours el los las una para con siempre debe que não em uma sempre der
das und nicht ist mit für immer keine het een niet voor non della sono gli che yang dan tidak nie jest och inte
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())
_MAX_SHARE_OF_ORDERS = 0.3  # of a section's sentences, past which it is a list of rules and no description
_MIN_KNOWN_WORDS = 0.5
_MIN_WORDS_TO_JUDGE = 4


class Judge:
    """Judges the sections of one file."""

    def __init__(self, blocks: list[Block]) -> None:
        self._prohibitions = find_prohibitions(blocks)

    def own_force(self, node: Node) -> Force:
        """Judge a section's title and its text up to the first subsection."""
        force = _title_force(node)
        for block in node.own:
            force = max(force, self._block_force(block))
        if force == Force.REFERENCE and not _is_task(node) and _mostly_orders(node.own):
            force = Force.RULE
        return force

    def force(self, node: Node) -> Force:
        """Judge a section with all its subsections."""
        if any(map(_teaches_everyday_commands, node.walk())):
            return Force.STANDING
        return max(map(self.own_force, node.walk()))

    def _block_force(self, block: Block) -> Force:
        text = without_comments(block.text)
        if block.is_fixed or is_about_the_agent(block) or is_foreign(text, is_code=block.kind == "code"):
            return Force.STANDING
        prose = " ".join(_prose_of(block).split())
        binds = block in self._prohibitions or _SHOUTED.search(text) or _RULE.search(prose) or _has_duty(block)
        if _STANDING.search(prose) and (binds or _orders_in(block)):
            return Force.STANDING
        # Nothing need be read before a command is run, or a file is created.
        is_absolute = block in self._prohibitions or _ABSOLUTE.search(prose)
        if (is_absolute and _COMMAND.search(text)) or _NEW_FILES.search(prose):
            return Force.STANDING
        return Force.RULE if binds else Force.REFERENCE


def is_foreign(text: str, *, is_code: bool = False) -> bool:
    """Return whether `text` may be in another language than English, whose rules cannot be told from facts."""
    if any(not word.isascii() for word in _WORD.findall(text)):
        return True
    if is_code:
        return False
    found = _WORD.findall(CODE_SPAN.sub(" ", text))
    lower_case = [word for word in found if word.islower()]  # the others may be names
    if len(_FOREIGN.intersection(map(str.lower, found))) > len(STOP_WORDS.intersection(lower_case)):
        return True
    if len(lower_case) < _MIN_WORDS_TO_JUDGE or not STOP_WORDS.isdisjoint(lower_case):
        return False
    known = [stem for stem in terms(" ".join(lower_case)) if stem in rarities()]
    return len(known) < _MIN_KNOWN_WORDS * len(lower_case)


def is_task_title(title: str) -> bool:
    return bool(_TASK_TITLE.match(title))


def _is_task(node: Node) -> bool:
    """The steps under "Adding a field" are orders, but only for someone who has set out to add one."""
    return any(is_task_title(above.title) for above in node.lineage())


def _teaches_everyday_commands(node: Node) -> bool:
    stems = set(terms(node.title))
    is_general = stems <= _GENERAL_WORDS and not stems.isdisjoint(_COMMANDS_TITLE)
    return is_general and any(_SHELL.search(block.text) for block in node.blocks)


def _title_force(node: Node) -> Force:
    title = node.written_title
    if node.heading and node.heading.is_fixed:
        return Force.STANDING
    if _STANDING.search(title) or _STANDING_TITLE.search(title) or is_foreign(title):
        return Force.STANDING
    if _RULE_TITLE.search(title) or _RULE.search(title) or _SHOUTED.search(title):
        return Force.RULE
    return Force.REFERENCE


def _prose_of(block: Block) -> str:
    if block.kind == "code":
        return ""
    return CODE_SPAN.sub("code", without_comments(block.text))


def _sentences(block: Block) -> list[str]:
    return [sentence for sentence in _SENTENCE_START.split(_prose_of(block)) if sentence.strip()]


def _has_duty(block: Block) -> bool:
    """Return whether an order has an occasion, as in "Before you deploy, run ..." or "Run ... whenever ..."."""
    for sentence in _sentences(block):
        if starts_with_order(sentence) and _RECURRING.search(sentence):
            return True
        occasion = _OCCASION.match(sentence)
        if occasion and starts_with_order(sentence[occasion.end() :]):
            return True
    return False


def _orders_in(block: Block) -> list[str]:
    return list(filter(starts_with_order, _sentences(block)))


def _mostly_orders(blocks: list[Block]) -> bool:
    sentences = sum(len(_sentences(block)) for block in blocks)
    orders = sum(len(_orders_in(block)) for block in blocks)
    return orders > _MAX_SHARE_OF_ORDERS * sentences
