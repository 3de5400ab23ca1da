"""A topic's keywords. Each always fires, so only a few that say what the topic is about will do."""

import re
from collections import Counter

from instroute.plugins.split.repository import Repository
from instroute.plugins.split.section_tree import Node
from instroute.text.english import everyday_prompts
from instroute.text.rarity import rarities
from instroute.text.words import BREAK, STOP_WORDS, terms, words

_MAX_NAME_WORDS = 4
_MAX_NAME_LENGTH = 60
_MAX_SUBTITLES = 6
_MAX_SENTENCE = 160
# These say what kind of section it is, and nothing of its subject.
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
MAX_KEYWORDS = 5
MAX_SHARE_OF_COMMITS = 0.03
_MIN_RARITY = 0.55  # in English, of a word that stands alone: "deployment" has it, and "current" does not
_MAX_PHRASE_WORDS = 3
_OWN_SHARE = 0.4  # of the file's mentions of a word
_PARTS = re.compile(r"[,:&/+–—]| - | (?:and|or|vs\.?|with|for|in|to|by|after|from) ", re.IGNORECASE)


def is_filler(text: str) -> bool:
    return _FILLER_STEMS.issuperset(terms(text))


def title_of(nodes: list[Node]) -> str:
    """Return a title for neighbouring sections: their parent's, if they are most of it, or else the largest's."""
    parent = nodes[0].parent
    if len(nodes) > 1 and parent and parent.title and 2 * len(nodes) > len(parent.children):
        return parent.title
    return max(nodes, key=lambda node: node.tokens).title


def unused_name(nodes: list[Node], taken: set[str]) -> str:
    """Name a topic after its title. Where that is taken or says nothing, the parent's goes before it."""
    title = title_of(nodes)
    parent = nodes[0].parent.title if nodes[0].parent else ""
    stem = slug(title)
    if parent and parent != title and (stem in taken or is_filler(title)):
        stem = slug(f"{parent} {title}")
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def slug(title: str) -> str:
    found = [word for word in _WORD.findall(title.lower()) if word not in STOP_WORDS]
    return "-".join(list(dict.fromkeys(found))[:_MAX_NAME_WORDS])[:_MAX_NAME_LENGTH] or "topic"


def describe(nodes: list[Node]) -> str:
    """Return the title, and then the opening sentence or the titles inside."""
    title = title_of(nodes)
    if len(nodes) > 1:
        return _listed(nodes[0].parent.title if nodes[0].parent else "", nodes)
    node = nodes[0]
    sentence = _opening_sentence(node)
    if sentence:
        return f"{title}. {sentence}"
    if node.children:
        return _listed(title, node.children)
    return _listed(node.parent.title if node.parent else "", nodes)


def _listed(title: str, nodes: list[Node]) -> str:
    titles = ", ".join(node.title for node in nodes[:_MAX_SUBTITLES])
    return f"{title}: {titles}." if title else f"{titles}."


def _opening_sentence(node: Node) -> str:
    if not node.own or node.own[0].kind != "paragraph":
        return ""
    text = " ".join(_LINK.sub(r"\1", node.own[0].text).replace("*", "").split())
    sentence = _SENTENCE.match(text)
    return sentence[0] if sentence and len(sentence[0]) <= _MAX_SENTENCE else ""


class KeywordChooser:
    def __init__(self, text: str, repository: Repository) -> None:
        self._subjects = [_spaced(commit.subject) for commit in repository.commits]
        self._everyday = list(map(_spaced, everyday_prompts()))
        self._mentions = Counter(terms(text))

    def choose(self, nodes: list[Node]) -> list[str]:
        """Choose from the topic's title, and from the titles inside it that have a word of its own."""
        mentions = Counter(terms(" ".join(block.text for node in nodes for block in node.blocks)))
        title = title_of(nodes)
        candidates = self._phrases(title) + self._own_words(title, mentions)
        for inner in (inner for node in nodes for inner in node.walk()):
            candidates += [phrase for phrase in self._phrases(inner.title) if self._own_words(phrase, mentions)]
        chosen: list[str] = []
        for candidate in sorted(dict.fromkeys(candidates), key=lambda phrase: phrase.count(" ")):
            is_covered = any(_spaced(keyword) in _spaced(candidate) for keyword in chosen)
            if not is_covered and not self._is_common(candidate):
                chosen.append(candidate)
        return chosen[:MAX_KEYWORDS]

    def _phrases(self, title: str) -> list[str]:
        """Return the runs of a title that have two or three words, with no filler at either end."""
        phrases = []
        for part in _PARTS.split(title):
            found = part.lower().split()
            while found and is_filler(found[0]):
                del found[0]
            while found and is_filler(found[-1]):
                del found[-1]
            if 1 < len(found) <= _MAX_PHRASE_WORDS and STOP_WORDS.isdisjoint(found):
                phrases.append(" ".join(found))
        return phrases

    def _own_words(self, title: str, mentions: Counter[str]) -> list[str]:
        """Return the words of a title that are rare in English, and that this topic uses more than the rest."""
        own = []
        for word in words(title):
            stem = "".join(terms(word))
            is_noun = word.isalpha() and len(word) > 2 and not word.endswith("ing") and not is_filler(word)
            is_rare = rarities().get(stem, 1) >= _MIN_RARITY
            if is_noun and is_rare and mentions[stem] >= max(1, _OWN_SHARE * self._mentions[stem]):
                own.append(word)
        return own

    def _is_common(self, keyword: str) -> bool:
        needle = _spaced(keyword)
        commits = Counter(needle in subject for subject in self._subjects)[True]
        is_everyday = any(needle in prompt for prompt in self._everyday)
        return commits > max(1, MAX_SHARE_OF_COMMITS * len(self._subjects)) or is_everyday


def _spaced(text: str) -> str:
    return f" {' '.join(terms(text.replace(BREAK, ' ')))} "
