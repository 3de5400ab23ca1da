"""Choosing a proposed topic's name, description and keywords from the words of its titles."""

import re
from collections import Counter
from collections.abc import Iterable

from instroute.plugins.split.repository import Repository
from instroute.plugins.split.section_tree import Section
from instroute.text.english import everyday_prompts
from instroute.text.rarity import rarities
from instroute.text.words import BREAK, STOP_WORDS, terms, words

_MAX_NAME_WORDS = 4
_MAX_NAME_LENGTH = 60
_MAX_SUBTITLES = 6
_MAX_SENTENCE = 160
# These words say what kind of section it is, but nothing about its subject.
_FILLER = """
advanced category consideration design legacy module pattern phase section starter template topic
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
_OWN_SHARE = 0.4  # of the file's mentions of a word, that must be in the topic for the word to be its own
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
    parent = sections[0].parent_title
    stem = _slug(title)
    if parent and parent != title and (stem in taken or _is_filler(title)):
        stem = _slug(f"{parent} {title}")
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
    """Return a topic's description: the title, and then the opening sentence or the titles of the subsections."""
    first = sections[0]
    if len(sections) == 1:
        sentence = _opening_sentence(first)
        if sentence:
            return f"{first.title}. {sentence}"
        if first.children:
            return _listed(first.title, first.children)
    return _listed(first.parent_title, sections)


def _listed(title: str, sections: list[Section]) -> str:
    titles = ", ".join(section.title for section in sections[:_MAX_SUBTITLES])
    return f"{title}: {titles}." if title else f"{titles}."


def _opening_sentence(section: Section) -> str:
    if not section.own or section.own[0].kind != "paragraph":
        return ""
    text = " ".join(_LINK.sub(r"\1", section.own[0].text).replace("*", "").split())
    sentence = _SENTENCE.match(text)
    if not sentence or len(sentence[0]) > _MAX_SENTENCE:
        return ""
    return sentence[0]


class KeywordChooser:
    """Chooses few and specific keywords, since each sends its topic whenever a prompt has it."""

    def __init__(self, text: str, repository: Repository) -> None:
        self._subjects = [_spaced(commit.subject) for commit in repository.commits]
        self._everyday = list(map(_spaced, everyday_prompts()))
        self._mentions = Counter(terms(text))

    def choose(self, sections: list[Section]) -> list[str]:
        """Choose from the topic's title, and from those of its subsections that have a word specific to the topic."""
        mentions = Counter(terms(" ".join(block.text for section in sections for block in section.blocks)))
        title = title_of(sections)
        candidates = self._phrases(title) + self._own_words(title, mentions)
        for inner in (inner for section in sections for inner in section.walk()):
            candidates += [phrase for phrase in self._phrases(inner.title) if self._own_words(phrase, mentions)]
        return self._shortest_rare(candidates)

    def _shortest_rare(self, candidates: list[str]) -> list[str]:
        """Leave out common candidates, and those that contain a shorter keyword."""
        chosen: list[str] = []
        for candidate in sorted(dict.fromkeys(candidates), key=lambda phrase: phrase.count(" ")):
            if not has_keyword(candidate, chosen) and not self._is_common(candidate):
                chosen.append(candidate)
        return chosen[:_MAX_KEYWORDS]

    def _phrases(self, title: str) -> list[str]:
        """Return the parts of a title that have two or three words, once filler is stripped from their ends."""
        phrases = []
        for part in _PARTS.split(title):
            found = part.lower().split()
            while found and _is_filler(found[0]):
                del found[0]
            while found and _is_filler(found[-1]):
                del found[-1]
            if 1 < len(found) <= _MAX_PHRASE_WORDS and STOP_WORDS.isdisjoint(found):
                phrases.append(" ".join(found))
        return phrases

    def _own_words(self, title: str, mentions: Counter[str]) -> list[str]:
        """Return the words of a title that are rare in English, and that this topic uses more than the rest."""
        own = []
        for word in words(title):
            stem = "".join(terms(word))
            is_noun = word.isalpha() and len(word) > 2 and not word.endswith("ing") and not _is_filler(word)
            is_rare = rarities().get(stem, 1) >= _MIN_RARITY
            if is_noun and is_rare and mentions[stem] >= max(1, _OWN_SHARE * self._mentions[stem]):
                own.append(word)
        return own

    def _is_common(self, keyword: str) -> bool:
        needle = _spaced(keyword)
        commits = sum(needle in subject for subject in self._subjects)
        is_everyday = any(needle in prompt for prompt in self._everyday)
        return commits > max(1, MAX_SHARE_OF_COMMITS * len(self._subjects)) or is_everyday


def has_keyword(prompt: str, keywords: Iterable[str]) -> bool:
    return any(_spaced(keyword) in _spaced(prompt) for keyword in keywords)


def _spaced(text: str) -> str:
    """Return the stems of `text` between spaces, so that a substring test matches only whole words."""
    return f" {' '.join(terms(text.replace(BREAK, ' ')))} "
