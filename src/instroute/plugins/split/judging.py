"""Judging by its wording whether a section is reference or has rules. In doubt, it is taken to have rules."""

import re
from enum import IntEnum

from instroute.plugins.split.blocks import Block
from instroute.plugins.split.prohibitions import find_prohibitions, is_about_the_agent
from instroute.plugins.split.section_tree import Section
from instroute.text.english import starts_with_order
from instroute.text.languages import FOREIGN_WORDS
from instroute.text.markdown import replace_code_spans, without_comments
from instroute.text.rarity import rarities
from instroute.text.words import STOP_WORDS, terms


class Force(IntEnum):
    """How strongly a text binds the agent."""

    REFERENCE = 0  # facts, and the steps of an optional task
    RULE = 1  # applies to the work that the section is about
    STANDING = 2  # applies to all work, or cannot be judged, so the agent needs it from the start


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
# Such a section is about work that is tied to no file, so no `paths` could send it in time.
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
# A section of everyday commands must stay, since the agent needs it before it runs any of them.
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
_MAX_SHARE_OF_ORDERS = 0.3  # of a section's sentences, above which it counts as rules
_MIN_KNOWN_WORDS = 0.5
_MIN_WORDS_TO_JUDGE = 4


class Judge:
    """Judges the sections of one file."""

    def __init__(self, blocks: list[Block]) -> None:
        self._prohibitions = find_prohibitions(blocks)

    def own_force(self, section: Section) -> Force:
        """Judge a section's title and its text up to the first subsection."""
        force = max([_title_force(section), *map(self._block_force, section.own)])
        # The steps under a title such as "Adding a field" are orders, but only for someone who does that task.
        if force == Force.REFERENCE and not is_in_task(section) and _mostly_orders(section.own):
            force = Force.RULE
        return force

    def force(self, section: Section) -> Force:
        """Judge a section with all its subsections."""
        if any(map(_teaches_everyday_commands, section.walk())):
            return Force.STANDING
        return max(map(self.own_force, section.walk()))

    def _block_force(self, block: Block) -> Force:
        text = without_comments(block.text)
        if block.is_fixed or is_about_the_agent(block) or is_foreign(text, is_code=block.kind == "code"):
            return Force.STANDING
        prose = " ".join(without_comments(block.prose).split())
        forbids = block in self._prohibitions
        if _comes_before_any_trigger(text, prose, forbids):
            return Force.STANDING
        binds = any([forbids, _SHOUTED.search(text), _RULE.search(prose), _has_order_with_occasion(block)])
        if _STANDING.search(prose) and (binds or any(map(starts_with_order, _sentences(block)))):
            return Force.STANDING
        if binds:
            return Force.RULE
        return Force.REFERENCE


def is_foreign(text: str, *, is_code: bool = False) -> bool:
    """Return whether `text` may not be English. Only in English can rules be told from facts."""
    if not "".join(_WORD.findall(text)).isascii():
        return True
    if is_code:
        return False
    found = _WORD.findall(replace_code_spans(text, " "))
    lower_case = [word for word in found if word.islower()]  # the others may be names
    if len(FOREIGN_WORDS.intersection(map(str.lower, found))) > len(STOP_WORDS.intersection(lower_case)):
        return True
    if len(lower_case) < _MIN_WORDS_TO_JUDGE or not STOP_WORDS.isdisjoint(lower_case):
        return False
    known = [stem for stem in terms(" ".join(lower_case)) if stem in rarities()]
    return len(known) < _MIN_KNOWN_WORDS * len(lower_case)


def is_task_title(title: str) -> bool:
    return bool(_TASK_TITLE.match(title))


def is_in_task(section: Section) -> bool:
    return any(is_task_title(above.title) for above in section.lineage())


def _teaches_everyday_commands(section: Section) -> bool:
    stems = set(terms(section.title))
    is_general = stems <= _GENERAL_WORDS and not stems.isdisjoint(_COMMANDS_TITLE)
    return is_general and any(_SHELL.search(block.text) for block in section.blocks)


def _title_force(section: Section) -> Force:
    title = section.written_title
    if section.heading and section.heading.is_fixed:
        return Force.STANDING
    if _STANDING.search(title) or _STANDING_TITLE.search(title) or is_foreign(title):
        return Force.STANDING
    if _RULE_TITLE.search(title) or _RULE.search(title) or _SHOUTED.search(title):
        return Force.RULE
    return Force.REFERENCE


def _sentences(block: Block) -> list[str]:
    return [sentence for sentence in _SENTENCE_START.split(without_comments(block.prose)) if sentence.strip()]


def _comes_before_any_trigger(text: str, prose: str, forbids: bool) -> bool:
    """Return whether a rule is about running a command or creating a file, which the agent may do as its first act."""
    is_absolute = forbids or _ABSOLUTE.search(prose)
    return bool((is_absolute and _COMMAND.search(text)) or _NEW_FILES.search(prose))


def _has_order_with_occasion(block: Block) -> bool:
    """Return whether an order says when it applies, as in "Before you deploy, run ..." or "Run ... whenever ..."."""
    for sentence in _sentences(block):
        if starts_with_order(sentence) and _RECURRING.search(sentence):
            return True
        occasion = _OCCASION.match(sentence)
        if occasion and starts_with_order(sentence[occasion.end() :]):
            return True
    return False


def _mostly_orders(blocks: list[Block]) -> bool:
    sentences = [sentence for block in blocks for sentence in _sentences(block)]
    return sum(map(starts_with_order, sentences)) > _MAX_SHARE_OF_ORDERS * len(sentences)
