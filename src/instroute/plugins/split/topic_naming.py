"""Choosing a proposed topic's name, description and keywords from the words of its titles."""

import re
from collections.abc import Iterable
from functools import cache

from instroute.plugins.split.blocks import with_context
from instroute.plugins.split.repository import Repository
from instroute.plugins.split.section_tree import Section, blocks_in
from instroute.text.english import everyday_prompts
from instroute.text.rarity import rarities
from instroute.text.words import BREAK, STOP_WORDS, terms

_MAX_NAME_WORDS = 4
_MAX_NAME_LENGTH = 60
_MAX_TITLES = 7
_MAX_SENTENCE = 160
# These words say what kind of section it is, but nothing about its subject.
_FILLER = """
advanced category codebase consideration design legacy module pattern phase section starter template topic
adding additional architecture available basic case common concept core critical detail development directory example
file flow general guide how implementation important information key layout main modifying new note option overview
procedure project quick reference related repo repository setup step structure summary support supported system usage
use using
"""
_FILLER_STEMS = frozenset(terms(_FILLER))
_WORD = re.compile(r"\w++(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff])*+")  # with combining marks
_LINK = re.compile(r"\[([^\]]*+)\]\([^)]*+\)")
_SENTENCE = re.compile(r".+?[.!](?= [A-Z]|$)")
_MAX_KEYWORDS = 5
MAX_SHARE_OF_COMMITS = 0.03
_MIN_RARITY = 0.55  # of a one-word keyword in English: "deployment" is rare enough, and "current" is not
_MAX_PHRASE_WORDS = 3
_OWN_SHARE = 0.4  # of the file's mentions of a one-word keyword, that must be in its topic
_PARTS = re.compile(r"[,:&/+–—]| - | (?:and|or|vs\.?|with|for|in|to|by|after|from) ", re.IGNORECASE)


def _is_filler(text: str) -> bool:
    return _FILLER_STEMS.issuperset(terms(text))


def title_of(sections: list[Section]) -> str:
    """Return a title for neighbouring sections: their parent's, if they are most of it, or else the largest's."""
    parent = sections[0].parent
    if len(sections) > 1 and parent and parent.title and 2 * len(sections) > len(parent.children):
        return parent.title
    return max(sections, key=lambda section: section.tokens).title


def unused_name(sections: list[Section], taken: set[str]) -> str:
    """Name a topic after its title. If that name is taken or only filler, put the parent's title before it."""
    title = title_of(sections)
    parent = sections[0].parent
    stem = _slug(title)
    if parent and parent.title != title and (stem in taken or _is_filler(title)):
        stem = _slug(f"{parent.title} {title}")
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _slug(title: str) -> str:
    found = [word for word in _WORD.findall(title.lower()) if word not in STOP_WORDS]
    return "-".join(list(dict.fromkeys(found))[:_MAX_NAME_WORDS])[:_MAX_NAME_LENGTH] or "topic"


def describe(sections: list[Section]) -> str:
    """Return a topic's description: its titles, or its one title and its opening sentence."""
    titles = list(dict.fromkeys(inner.title for section in sections for inner in section.walk()))
    if len(titles) > 1:
        return ", ".join(titles[:_MAX_TITLES]) + "."
    return f"{titles[0]}. {_opening_sentence(sections[0])}".strip()


def _opening_sentence(section: Section) -> str:
    if not section.own or section.own[0].kind != "paragraph":
        return ""
    text = " ".join(_LINK.sub(r"\1", section.own[0].text).replace("*", "").split())
    sentence = _SENTENCE.match(text)
    if not sentence or len(sentence[0]) > _MAX_SENTENCE:
        return ""
    return sentence[0]


def choose_keywords(sections: list[Section], file_text: str, repository: Repository) -> list[str]:
    """Choose few and specific keywords from a topic's titles, since each sends the topic whenever a prompt has it."""
    titles = [title_of(sections), *(section.title for section in sections)]
    own_text = " ".join(block.text for block in with_context(blocks_in(sections)))
    keywords = []
    for phrase in dict.fromkeys(phrase for title in titles for phrase in _phrases(title)):
        is_own = own_text.lower().count(phrase) > _OWN_SHARE * file_text.lower().count(phrase)
        if (is_own or " " in phrase) and not _is_common(phrase, repository):
            keywords.append(phrase)
    return keywords[:_MAX_KEYWORDS]


def _is_common(keyword: str, repository: Repository) -> bool:
    commits = sum(has_keyword(commit.subject, [keyword]) for commit in repository.commits)
    is_everyday = any(has_keyword(prompt, [keyword]) for prompt in everyday_prompts())
    return commits > max(1, MAX_SHARE_OF_COMMITS * len(repository.commits)) or is_everyday


def _phrases(title: str) -> list[str]:
    """Return the parts of a title, without filler at their ends, that have two or three words or one rare one."""
    phrases = []
    for part in _PARTS.split(title):
        found = part.lower().split()
        while found and _is_filler(found[0]):
            del found[0]
        while found and _is_filler(found[-1]):
            del found[-1]
        phrase = " ".join(found)
        is_rare = rarities().get(_spaced(phrase).strip(), 1) >= _MIN_RARITY
        if 0 < len(found) <= _MAX_PHRASE_WORDS and is_rare and STOP_WORDS.isdisjoint(found):
            phrases.append(phrase)
    return phrases


def has_keyword(prompt: str, keywords: Iterable[str]) -> bool:
    return any(_spaced(keyword) in _spaced(prompt) for keyword in keywords)


@cache
def _spaced(text: str) -> str:
    """Return the stems of `text` between spaces, so that a substring test matches only whole words."""
    return f" {' '.join(terms(text.replace(BREAK, ' ')))} "
