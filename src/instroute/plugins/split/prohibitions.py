"""Finding the blocks that forbid something or say who the agent is. The agent needs these before it acts."""

import re
from collections import Counter

from instroute.plugins.split.blocks import Block

_SHORT_LIST = 150  # tokens; a list up to this size counts as a whole if one of its items is a prohibition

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
_AGENT_TITLE = re.compile(r"^\W*(?:your )?(?:role|persona|identity|tone|communication(?: style)?|always)\W*$", re.I)
_MAX_LABEL_WORDS = 6


def find_prohibitions(blocks: list[Block]) -> set[Block]:
    """Return each prohibition with what it introduces, and with the rest of its list if that is short."""
    titles = set(filter(_is_forbidding_title, blocks)) - _file_title(blocks)
    found = set(titles)
    for block in blocks:
        is_introduced = block.lead in found or not titles.isdisjoint(block.scopes())
        if is_introduced or _forbids(block):
            found.add(block)
    return found | _short_lists_around(found, blocks)


def is_about_the_agent(block: Block) -> bool:
    """Return whether `block` says who the agent is, which applies to every task."""
    return any(_AGENT_TITLE.match(scope.title) for scope in block.scopes())


def _file_title(blocks: list[Block]) -> set[Block]:
    """Return the heading that is above all the others, if there is one. It says nothing of any one section."""
    headings = [block for block in blocks if block.kind == "heading"]
    if len(headings) > 1 and all(headings[0] in heading.scopes() for heading in headings[1:]):
        return {headings[0]}
    return set()


def _short_lists_around(prohibitions: set[Block], blocks: list[Block]) -> set[Block]:
    sizes: Counter[int | None] = Counter()
    for block in blocks:
        sizes[block.list_start] += block.tokens
    lists = {block.list_start for block in prohibitions} - {None}
    short = {start for start in lists if sizes[start] <= _SHORT_LIST}
    return {block for block in blocks if block.list_start in short}


def _is_forbidding_title(block: Block) -> bool:
    return block.is_heading_or_tag and bool(_FORBIDDING_TITLE.search(_without_emphasis(block.title)))


def _forbids(block: Block) -> bool:
    if block.is_heading_or_tag:
        return False
    if block.kind == "code":
        return _code_forbids(block.text)
    text = _without_emphasis(block.prose)
    unwrapped = " ".join(text.split())  # a wrapped line may part "must" from "not"
    return _is_forbidding_label(text) or _prose_forbids(text) or _prose_forbids(unwrapped)


def _code_forbids(code: str) -> bool:
    comments = _without_emphasis("\n".join(_CODE_COMMENT.findall(code)))
    return bool(_SHOUTED_PROHIBITION.search(code) or _IN_A_COMMENT.search(comments))


def _prose_forbids(text: str) -> bool:
    return bool(_PROHIBITION.search(text) or _SHOUTED_PROHIBITION.search(text))


def _is_forbidding_label(text: str) -> bool:
    is_label = len(text.split()) <= _MAX_LABEL_WORDS and text.strip().endswith(":")
    return is_label and bool(_FORBIDDING_TITLE.search(text))


def _without_emphasis(text: str) -> str:
    return text.replace("’", "'").replace("*", "").replace("_", " ")
