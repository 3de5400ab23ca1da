"""Reading YAML nodes by the schema. A bad value is reported and skipped, and the others are still used."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from instroute.errors import Fault, did_you_mean
from instroute.library.schema import MISTAKEN_KEYS, ONCE, Fields, Key, given_values
from instroute.library.yamltree import is_empty, items, line_of, plain

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_COMMAS = re.compile(r"[,，、;；]|(?<=\w) ?\| ?(?=\w)")
_GLOB = re.compile(r"(?:\{[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+\}|[^,])++")  # a comma inside braces separates nothing
_SMART_QUOTED = re.compile("[“‘„«「]([^“”«»「」]+)[”’“»」]")


def read_fields(
    node: yaml.Node, keys: Mapping[str, Key], file: str, faults: list[Fault], *, other_keys_allowed: bool = False
) -> Fields:
    """Read the values of `keys` from a mapping, and add to `faults`. Raises ValueError if `node` is no mapping."""
    fields: Fields = {}
    for written, line, value in items(node):
        name = written.lower().replace("-", "_")
        if name in keys:
            values = read_values(name, keys[name], value, file, faults)
            fields.setdefault(name, []).extend(values)
        elif not other_keys_allowed:
            remedy = did_you_mean(MISTAKEN_KEYS.get(name, name), list(keys), f"The keys are {', '.join(keys)}.")
            faults.append(Fault(file, line, f'"{written}" is not a key. {remedy}'))
    return fields


def read_values(name: str, key: Key, node: yaml.Node, file: str, faults: list[Fault]) -> list[tuple[Any, str, int]]:
    """Return each valid value that `node` gives for one key, with its file and line."""
    is_null = isinstance(node, yaml.ScalarNode) and node.tag.endswith(":null")
    if is_null or is_empty(node):
        return []
    if key.kind == "mapping":
        return _read_mapping(name, key, node, file, faults)
    in_list = key.is_list and isinstance(node, yaml.SequenceNode)
    nodes = node.value if in_list else [node]
    values = []
    for item in nodes:
        line = line_of(item)
        try:
            for value in _convert(key, item, in_list):
                values.append((value, file, line))
        except ValueError as error:
            faults.append(Fault(file, line, f'"{name}" {error}.'))
    return values


def _read_mapping(name: str, key: Key, node: yaml.Node, file: str, faults: list[Fault]) -> list[tuple[Any, str, int]]:
    """Return the valid values of a mapping as one value, if it has any."""
    try:
        fields = read_fields(node, key.keys, file, faults)
    except ValueError as error:
        faults.append(Fault(file, line_of(node), f'"{name}" {error}. Its keys are {", ".join(key.keys)}.'))
        return []
    values = {inner: value for inner in fields for value in given_values(fields, inner)}
    if not values:
        return []
    return [(values, file, line_of(node))]


def _convert(key: Key, node: yaml.Node, in_list: bool) -> list[Any]:
    """Return the values in one node. Raises ValueError with the end of a sentence about the key."""
    if key.kind == "plugins":
        return [(name, _plugin_settings(value)) for name, _, value in items(node)]
    if key.kind == "choices" and isinstance(node, yaml.SequenceNode):
        return [_alternatives(key, node)]
    return _convert_text(key, node, in_list)


def _alternatives(key: Key, node: yaml.SequenceNode) -> str | tuple[str, ...]:
    texts = tuple(dict.fromkeys(text for item in node.value for text in _convert_text(key, item, in_list=True)))
    if not texts:
        raise ValueError("has an empty list. Name the commands of which one must run, or remove it")
    if len(texts) == 1:
        return str(texts[0])
    return texts


def _convert_text(key: Key, node: yaml.Node, in_list: bool) -> list[Any]:
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError("has a list or mapping where text belongs. Put quotes around text that contains : [ or {")
    text = _text_of(node, key)
    if key.kind == "words":
        is_quoted_item = in_list and bool(node.style)
        return _phrases(text, keep_commas=is_quoted_item)
    if key.kind in ("globs", "choices"):
        return _globs(text, keep_quotes=in_list)
    return [_single_value(key, text)]


def _single_value(key: Key, text: str) -> object:
    if key.kind == "deny":
        return _deny(text)
    if key.kind == "flag":
        return _flag(text)
    if key.kind == "integer":
        return _integer(text, key.minimum)
    if key.kind == "price":
        return _price(text)
    return text


def _text_of(node: yaml.ScalarNode, key: Key) -> str:
    text: str = node.value.strip()
    if node.tag.startswith("!") and not node.style:  # YAML took the first word of an exception for a tag
        text = f"{node.tag} {text}".strip()
    if not node.style and key.kind != "words":  # each of several words may have its own quotes
        text = _without_smart_quotes(text)
    if not text:
        raise ValueError('has an empty item. "#" starts a comment, so write "#inbox" with the quotes')
    if "\0" in text:
        raise ValueError("contains a null character. Remove it")
    return text


def _phrases(text: str, *, keep_commas: bool) -> list[str]:
    parts = [text] if keep_commas else _COMMAS.split(text)
    return list(filter(None, map(_without_smart_quotes, parts)))


def _globs(text: str, *, keep_quotes: bool) -> list[str]:
    globs = []
    for part in _GLOB.findall(text):
        glob = part.strip()
        if not keep_quotes:
            glob = glob.strip("\"'")
        if glob:
            globs.append(glob)
    return globs


def _without_smart_quotes(text: str) -> str:
    """Strip the quotes that an editor curled, which YAML takes for text."""
    text = text.strip()
    quoted = _SMART_QUOTED.fullmatch(text)
    if quoted:
        return quoted[1].strip()
    return text


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f'should be true or false, not "{text}"')
    return _FLAGS[text.lower()]


def _deny(text: str) -> bool | str:
    if text.lower() == ONCE:
        return ONCE
    if text.lower() not in _FLAGS:
        raise ValueError(
            f'should be true, once or false, not "{text}". What it denies goes in paths, commands or tools'
        )
    return _flag(text)


def _integer(text: str, minimum: int | None) -> int:
    digits = text.replace("_", "")
    if not re.fullmatch(r"[-+]?\d{1,9}", digits):
        raise ValueError(f'should be a whole number, not "{text}"')
    number = int(digits)
    if minimum is not None and number < minimum:
        raise ValueError(f"should be {minimum} or more")
    return number


def _price(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d{1,9}", text) or not float(text):
        raise ValueError(f'should be the dollars for a million tokens, as a number above 0 such as 3.75, not "{text}"')
    return float(text)


def _plugin_settings(node: yaml.Node) -> dict[str, Any]:
    settings = plain(node)
    if settings is None:
        return {"enabled": True}
    if isinstance(settings, bool):
        return {"enabled": settings}
    if isinstance(settings, dict):
        return {"enabled": True, **settings}
    raise ValueError("should give each plugin true, false or its settings")
