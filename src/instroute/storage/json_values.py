"""Reading and writing JSON without importing `json`, which would cost 0.8 of an interpreter's start.

This calls the C accelerator `_json`. That module is private, so `json` is used whenever the call fails.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def read_object(text: str) -> dict[str, Any]:
    try:
        import _json

        value, _ = _json.make_scanner(_Options)(text.lstrip(), 0)  # type: ignore[arg-type]
    except Exception:
        value = _read_with_json(text)
    if not isinstance(value, dict):
        raise ValueError("stdin is not a JSON object")
    return value


def _read_with_json(text: str) -> object:
    import json

    try:
        return json.JSONDecoder(strict=False).raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError) as error:
        raise ValueError("stdin is not JSON") from error


def text_at(payload: dict[str, Any], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def object_at(payload: dict[str, Any], key: str) -> dict[str, Any]:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}


def blocks_in(content: object) -> list[dict[str, Any]]:
    """Return the blocks of a message's content, which may be given as a bare text."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return []


def write_object(value: dict[str, Any]) -> str:
    """Return `value` as JSON, without its empty members."""
    members = {key: member for key, member in value.items() if member}
    try:
        import _json

        encode = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
        return "".join(encode(members, 0))
    except Exception:
        import json

        return json.dumps(members, default=repr, separators=(",", ":"))
