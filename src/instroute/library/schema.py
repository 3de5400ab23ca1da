"""The keys of a keymap entry, of frontmatter and of config.yaml, each defined once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from instroute.contract.session import PLACE
from instroute.values import EMPTY

# For each key, every value given for it, with its file and line. Lists add up; otherwise the last value wins.
Fields = dict[str, list[tuple[Any, str, int]]]

ONCE = "once"  # a value of `deny`


class Key(NamedTuple):
    """One key, and how its value is read, which `kind` says.

    Lists: "words" are split at any comma, "globs" at a comma outside braces, and "lines" never.
    "choices" are split as "globs" are, and a list among them is read as a tuple of alternatives.
    Single values: "text", "flag", "integer", "price", "deny" (a flag or "once"), "plugins", and
    "mapping", which has `keys` of its own.
    """

    kind: str
    meaning: str
    default: Any = None
    minimum: int | None = None
    listed_as: str = ""  # set for a key that can send a file by itself: how `list` shows a value, or the flag
    keys: Mapping[str, "Key"] = EMPTY

    @property
    def is_list(self) -> bool:
        return self.kind in ("words", "globs", "choices", "lines")


TRIGGER_KEYS = {
    "keywords": Key("words", "Words or phrases, in any inflection, that always select the file.", listed_as="{}"),
    "patterns": Key("lines", "Regular expressions with the same force as keywords.", listed_as="/{}/"),
    "exclude": Key("words", "Words or phrases that veto a prompt's match of the file."),
    "description": Key("text", "What the file is about and when it applies. Evidence for ranking.", ""),
    "tags": Key("words", "Related words. Evidence for ranking."),
    "examples": Key("lines", "Prompts that select the file. Evidence for ranking similar ones."),
    "priority": Key("integer", "Among matches, higher goes first.", 0),
    "default": Key("flag", "Send the file when a prompt matches nothing.", False, listed_as="[default]"),
    "always": Key("flag", "Send the file at the start of every context.", False, listed_as="[always]"),
    "paths": Key(
        "globs",
        "Gitignore-style globs from the project's root: sent when the agent touches such a file.",
        listed_as="{}",
    ),
    "commands": Key(
        "globs", 'Leading words of a command: sent when the agent runs it. After "!", an exception.', listed_as="`{}`"
    ),
    "tools": Key("globs", "Tool names, with *: sent when the agent calls one.", listed_as="{}()"),
    "requires": Key(
        "choices",
        "Commands that must have run since the last edit. A list among them means any one of its commands.",
        listed_as="needs `{}`",
    ),
    "writes": Key(
        "lines",
        "Regular expressions, in which case counts: hold an edit that adds a match, or a command that has one.",
        listed_as="writes /{}/",
    ),
    "deny": Key(
        "deny",
        'Hold every matching edit, command or tool. With "once", the repeat of a held call runs.',
        False,
        listed_as="[deny]",
    ),
    "text_match": Key("flag", "Whether the file's text can select it; false leaves only its triggers.", True),
    "pause": Key(
        "flag",
        "Hold the first matching edit or command once, so that the rule comes first.",
        False,
        listed_as="[pause]",
    ),
    "catalogue": Key("flag", "Name the file in the list of topics that starts a context.", True),
}
SENDING_KEYS = {name: key for name, key in TRIGGER_KEYS.items() if key.listed_as}
CLASHING_KEYS = ("tools", "requires", "deny", "writes")  # skills and other tools' rules mean something else by these
ACT_KEYS = ("paths", "commands", "tools")
MISTAKEN_KEYS = {"block": "deny", "forbid": "deny"}  # words that authors try, each with the key that they mean
_PRICE_KEYS = {
    "input": Key("price", "An input token that is not cached."),
    "cache_write": Key("price", "An input token the first time that it is sent, with caching."),
    "cache_write_1h": Key("price", "The same, with a cache that lasts an hour."),
    "cache_read": Key("price", "An input token that is read from the cache."),
    "output": Key("price", "A token that the model writes."),
}
CONFIG_KEYS = {
    "max_files": Key("integer", "The most files that one prompt selects.", 3, minimum=1),
    "max_tokens": Key("integer", "The most tokens in one reply.", 2500, minimum=200),
    "fallback": Key("text", "The file to send when routing fails.", ""),
    "text_match": Key("flag", "Rank files by their text; false means keywords and patterns only.", True),
    "sources": Key("lines", 'More folders of instructions. A glob after "!" leaves files out.'),
    "nested_files": Key("flag", "Send a subfolder's AGENTS.md or CLAUDE.md when the agent works there.", True),
    "notify": Key("flag", "Show one line when new text is sent.", True),
    "prices": Key("mapping", "Dollars for a million tokens, for the figures in reports.", keys=_PRICE_KEYS),
    "plugins": Key("plugins", "Settings by plugin name, or true or false."),
}


def alternatives_in(value: str | Sequence[str]) -> Sequence[str]:
    """Return the alternatives of one item of a list. Only an item of `requires` can have several."""
    if isinstance(value, str):
        return [value]
    return value


def item_text(value: str | Sequence[str]) -> str:
    """Return one item of a list as it is shown to users."""
    return " or ".join(alternatives_in(value))


def given_values(fields: Fields, name: str) -> list[Any]:
    """Return every value that was given for a key, in order."""
    return [value for value, _, _ in fields.get(name, ())]


def value_of(fields: Fields, name: str, keys: dict[str, Key]) -> Any:
    """Return the value that applies for a key: all items of a list, or else the last value or the default."""
    key = keys[name]
    if key.kind == "plugins":
        return _merged_plugin_settings(fields, name)
    given = given_values(fields, name)
    if key.is_list:
        return list(dict.fromkeys(given))
    if given:
        return given[-1]
    return key.default


def trigger_values(fields: Fields) -> dict[str, Any]:
    return {name: value_of(fields, name, TRIGGER_KEYS) for name in TRIGGER_KEYS}


def combined(first: Fields, second: Fields) -> Fields:
    """Return the values of both, with those of `second` last."""
    return {name: first.get(name, []) + second.get(name, []) for name in first | second}


def _merged_plugin_settings(fields: Fields, name: str) -> dict[str, dict[str, Any]]:
    merged: dict[str, dict[str, Any]] = {}
    for (plugin, settings), file, line in fields.get(name, ()):
        earlier = merged.get(plugin, {})
        merged[plugin] = earlier | settings | {PLACE: (file, line)}
    return merged
