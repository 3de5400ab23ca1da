"""Judging by its wording whether a section is reference or has rules. In doubt, it is taken to have rules."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import filterfalse, pairwise

from instroute.plugins.split.blocks import Block
from instroute.plugins.split.section_tree import Section, blocks_in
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
    r"|definition of done)\b"
    r"|^\W*(?:your )?(?:role|persona|identity|tone|communication(?: style)?|always)\W*$",
    re.IGNORECASE,
)
_RULE_TITLE = re.compile(
    r"\b(?:rules?|style|conventions?|guidelines?|standards?|practices|patterns|policy|policies|requirements|workflow"
    r"|process|important|warnings?|gotchas|pitfalls|caveats|terminology|naming|scope|do|when to)\b",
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
# With such a word, an order reaches beyond its own sentence.
_FAR_REACHING = re.compile(r"\b(?:when(?:ever)?|every|each|any time|first|before|after|if you|these|below)\b", re.I)
# What may come before an order's verb, as in "Simply add ..." or "To sign in, use ...".
_OPENING_WORDS = re.compile(
    r"^[\W\d]*+(?:(?:simply|just|please|also|then|now|first) "
    r"|(?:first|then|next|finally|otherwise|instead|once|while|to|for|in|on|at|by|with|without)\b[^,]{0,120},)",
    re.IGNORECASE,
)
_FURTHER_READING = re.compile(r"\W*+see\b", re.IGNORECASE)
# In an entry such as "- `retries` (default: 3): Set the limit", a verb says what the parameter does.
_PARAMETER = re.compile(r" *+[-*+] `\w++`(?::| [-–—(*])(?!.*\b(?:use|run|call) (?:it|this|them)\b)", re.IGNORECASE)
_ABSOLUTE = re.compile(r"\b(?:always|must)\b", re.IGNORECASE)
_COMMAND = re.compile(r"`[a-z][\w./-]*+ [a-z-][^`\n]*+`")

# These forbid wherever they stand.
_ANYWHERE = (
    r"\b(?:(?:must|should|shall|may) (?:not|never)|mustn't|shouldn't|forbid(?:den|s)?|prohibit(?:ed|s)?|banned"
    r"|disallowed|off.limits|not (?:allowed|permitted|acceptable)|under no circumstances"
    r"|refrain from|can(?:not|'t) be \w+ed|hands off"
    r"|(?:you|we|agents?|claude) (?:never|cannot|can't|do not|don't))\b"
    r"|\b(?:niemals|verboten|jamais|interdit|nunca|prohibido|proibido|vietato|никогда|нельзя|запрещ\w+)\b"
    r"|禁止|严禁|不要|不得|切勿|しないで|てはいけ|てはなら|금지|하지 마|[🚫⛔]"
)
# These forbid where they start a clause. Elsewhere they describe: "the cache never expires".
_LINE_START = r"^(?:[^\w\n]|\d)*+"  # crossing line ends would take quadratic time
_CLAUSE_START = rf"(?:{_LINE_START}|[.,;:!?(|—–] *+|\s-+ |\b(?:and|but|so|then|please|also|just|always) )"
_ORDER = r"(?:never|do not|don't|dont|avoid)\b"
_RESTRICTION = rf"(?:{_LINE_START}|[.;!] ++)(?:no|only) \w"
_CONTRAST = r"\b(?:use|using)\b[^.\n]{0,80}[,(] ?not\b"
_PROHIBITION = re.compile(f"{_ANYWHERE}|{_CLAUSE_START}{_ORDER}|{_RESTRICTION}|{_CONTRAST}|^[^\\w\\n]*❌", re.I | re.M)
_SHOUTED_PROHIBITION = re.compile(r"\b(?:NEVER|DON'T|AVOID|(?i:do|to) NOT|NOT (?i:to))\b")
_IN_A_COMMENT = re.compile(f"{_ANYWHERE}|{_CLAUSE_START}{_ORDER}", re.I | re.M)
_CODE_COMMENT = re.compile(r"(?:^|\s)(?:#|//|--) (.*)", re.M)
_FORBIDDING_TITLE = re.compile(
    rf"{_ANYWHERE}|\b(?:never|do not|don'?ts?|avoid|not to|anti.?patterns?|prohibitions?|restrictions?|no.?gos?"
    r"|guardrails|red lines)\b|^\W*no |❌",
    re.I,
)

_WORD = re.compile(r"[^\W\d_]{2,}")
_MAX_SHARE_OF_ORDERS = 0.3  # of a section's sentences, above which it counts as rules
_MIN_KNOWN_WORDS = 0.5
_MIN_WORDS_TO_JUDGE = 4


def stated_force(section: Section) -> Force:
    """Judge a section's title and the rules above its first subsection. Its subsections give their details."""
    return max([_title_force(section), *map(_block_force, section.own)])


def force_of(section: Section) -> Force:
    """Judge a section with all its subsections."""
    force = max(map(stated_force, section.walk()))
    # The steps under a title such as "Adding a field" are orders, but only for someone who does that task.
    if any(_mostly_orders(inner.own) and not is_in_task(inner) for inner in section.walk()):
        return max(force, Force.RULE)
    return force


def facts_in(section: Section) -> set[Block]:
    """Return the reference above the first subsection. An order keeps its list, its example and what it introduces."""
    if _title_force(section) or _mostly_orders(section.own):
        return set()
    orders = set(filter(_gives_order, section.own))
    lists = {block.list_start for block in orders if not _PARAMETER.match(block.text)} - {None}
    orders.update(block for block in section.own if block.list_start in lists)
    for previous, block in pairwise(section.own):
        introduction = previous if block.kind == "code" else block.lead
        if introduction in orders:
            orders.add(block)
    return set(section.own) - orders


def _gives_order(block: Block) -> bool:
    is_under_a_label = block.lead and _RULE_TITLE.search(block.lead.prose)  # such as "Conventions:"
    return bool(_block_force(block) or is_under_a_label or _count_orders(block))


def _count_orders(block: Block) -> int:
    if _PARAMETER.match(block.text):
        return 0
    sentences = filterfalse(_FURTHER_READING.match, _sentences(block))
    return sum(starts_with_order(each) or starts_with_order(_OPENING_WORDS.sub("", each)) for each in sentences)


def _mostly_orders(blocks: list[Block]) -> bool:
    sentences = sum(len(_sentences(block)) for block in blocks)
    return sum(map(_count_orders, blocks)) > _MAX_SHARE_OF_ORDERS * sentences


@lru_cache(maxsize=1 << 16)  # a block is judged again for each section above it
def _block_force(block: Block) -> Force:
    text = without_comments(block.text)
    if block.is_fixed or is_foreign(text, is_code=block.kind == "code"):
        return Force.STANDING
    prose = " ".join(without_comments(block.prose).split())
    is_prohibition = _forbids(block)
    if _comes_before_any_trigger(text, prose, is_prohibition):
        return Force.STANDING
    binds = any([is_prohibition, _SHOUTED.search(text), _RULE.search(prose), _has_order_with_occasion(block)])
    if _STANDING.search(prose) and (binds or any(map(starts_with_order, _sentences(block)))):
        return Force.STANDING
    if binds:
        return Force.RULE
    return Force.REFERENCE


def why_needed(section: Section) -> str:
    """Say why the text above a section's first subsection stays in the core."""
    largest = max(section.own, key=lambda block: block.tokens)
    if largest.is_fixed:
        return f"It contains {largest.why_fixed}."
    if is_foreign(largest.text, is_code=largest.kind == "code"):
        return "It is not in English, so its rules cannot be told from its reference."
    for above in section.lineage():
        if _teaches_everyday_commands(above):
            return "It lists everyday commands, which the agent needs before it runs any."
        if _title_force(above):
            return f'The heading "{above.title}" suggests rules that the agent needs from the start.'
        for order in filter(_gives_order, above.own):
            return f"It has rules that the agent needs from the start, as at line {order.start + 1}."
    return "It belongs to the text around it, and only sections of their own can move."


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


def is_in_task(section: Section) -> bool:
    return any(_TASK_TITLE.match(above.title) for above in section.lineage())


def _teaches_everyday_commands(section: Section) -> bool:
    stems = set(terms(section.title))
    is_general = stems <= _GENERAL_WORDS and not stems.isdisjoint(_COMMANDS_TITLE)
    return is_general and any(_SHELL.search(block.text) for block in section.blocks)


def _title_force(section: Section) -> Force:
    title = section.written_title
    if _teaches_everyday_commands(section) or (section.heading and section.heading.is_fixed):
        return Force.STANDING
    if _STANDING.search(title) or _STANDING_TITLE.search(title) or is_foreign(title):
        return Force.STANDING
    if any([_RULE_TITLE.search(title), _RULE.search(title), _SHOUTED.search(title), _is_forbidding_title(title)]):
        return Force.RULE
    return Force.REFERENCE


def _sentences(block: Block) -> list[str]:
    return [sentence for sentence in _SENTENCE_START.split(without_comments(block.prose)) if sentence.strip()]


def _comes_before_any_trigger(text: str, prose: str, is_prohibition: bool) -> bool:
    """Return whether a rule is about running a command or creating a file, which the agent may do as its first act."""
    is_absolute = is_prohibition or _ABSOLUTE.search(prose)
    return bool((is_absolute and _COMMAND.search(text)) or _NEW_FILES.search(prose))


def _has_order_with_occasion(block: Block) -> bool:
    """Return whether an order says when it applies, as in "Before you deploy, run ..." or "Run ... whenever ..."."""
    for sentence in _sentences(block):
        if starts_with_order(sentence) and _FAR_REACHING.search(sentence):
            return True
        occasion = _OCCASION.match(sentence)
        if occasion and starts_with_order(sentence[occasion.end() :]):
            return True
    return False


def find_prohibitions(outline: Section) -> set[Block]:
    """Return the blocks that forbid something, or stand under a title that does."""
    titled = [section for section in outline.walk() if _is_forbidding_title(section.written_title)]
    return {*filter(_forbids, outline.blocks), *blocks_in(titled)}


def _is_forbidding_title(title: str) -> bool:
    return bool(_FORBIDDING_TITLE.search(_without_emphasis(title)))


def _forbids(block: Block) -> bool:
    """Return whether `block` is a prohibition, or stands under a label such as "Avoid:"."""
    if block.lead and _is_forbidding_title(block.lead.prose):
        return True
    if block.kind == "code":
        return _code_forbids(block.text)
    text = _without_emphasis(block.prose)
    unwrapped = " ".join(text.split())  # a wrapped line may part "must" from "not"
    return _prose_forbids(text) or _prose_forbids(unwrapped)


def _code_forbids(code: str) -> bool:
    comments = _without_emphasis("\n".join(_CODE_COMMENT.findall(code)))
    return bool(_SHOUTED_PROHIBITION.search(code) or _IN_A_COMMENT.search(comments))


def _prose_forbids(text: str) -> bool:
    return bool(_PROHIBITION.search(text) or _SHOUTED_PROHIBITION.search(text))


def _without_emphasis(text: str) -> str:
    return text.replace("’", "'").replace("*", "").replace("_", " ")
