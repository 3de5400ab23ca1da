"""Counting the tokens of messages, and estimating those of the images, PDFs and audio in them."""

import base64
import io
import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import imagesize

from instroute.plugins.history.message_formats import (
    CHAT_CALL,
    ITEM,
    ITEMS_WITH_BLOCKS,
    RESULT_ROLES,
    TEXT_TYPES,
    THINKING_TYPES,
    Block,
    Message,
    Placed,
    as_dict,
    blocks_of,
    item_type,
    to_json,
)
from instroute.text.tokens import count_tokens

TokenCounter = Callable[[str], int]

MESSAGE_TOKENS = 4
CHARACTERS_PER_TOKEN = 4  # roughly, where counting is too slow or only the provider can tell
_CALL_TOKENS = 4
_TEXT_FIELDS = ("name", "refusal", "reasoning_content", "tool_call_id")
_IMAGE_TYPES = ("image", "image_url", "input_image", "computer_screenshot")
_FILE_TYPES = ("document", "file", "input_file", "input_audio")
_HEADER_CHARACTERS = 400_000  # of base64; a JPEG gives its size after its metadata

_CLAUDE_PATCH = 28  # pixels a side, for one token
_CLAUDE_MAX_TOKENS = 4784  # a larger image is scaled down to this
_OPENAI_PATCH = 32
_OPENAI_PATCH_TOKENS = 1.2
_OPENAI_MAX_PATCHES = {"low": 256, "high": 2500}  # by `detail`
_OPENAI_TILE = 512  # older models count tiles
_OPENAI_BASE_TOKENS = 85
_OPENAI_TILE_TOKENS = 170
_OPENAI_MAX_TILES = 8

_FILE_TOKENS = 1600
_ENCODED_CHARACTERS_PER_TOKEN = 50  # a guess, since only the provider can tell


def count_messages(messages: Iterable[Any], count: TokenCounter = count_tokens) -> int:
    tokens = 0
    for message in messages:
        contents = Contents(as_dict(message))
        tokens += contents.fixed_tokens + sum(map(count, contents.texts))
    return tokens


class Meter:
    """Counts each text once, and no further than is needed to know that it exceeds `budget`."""

    def __init__(self, count: TokenCounter, budget: int) -> None:
        self._count = count
        self._budget = max(budget, 0)
        self.count_text = cache(self._count_up_to_budget)

    def count_placed(self, placed: Iterable[Placed]) -> int:
        return count_messages((message for _, message in placed), self.count_text)

    def _count_up_to_budget(self, text: str) -> int:
        start = text[: 10 * self._budget + 100]  # nearly always over the budget, unless it is all of the text
        tokens = self._count(start)
        if start == text or tokens > self._budget:
            return tokens
        return self._count(text)


class Contents:
    """A message taken apart for counting. Making one fails on a message of the wrong shape."""

    __slots__ = ("fixed_tokens", "kinds", "texts")

    def __init__(self, message: Message) -> None:
        self.texts: list[str] = []
        self.fixed_tokens = MESSAGE_TOKENS  # the cost of everything but the texts
        self.kinds: list[str] = []  # its own type, and those of its blocks other than plain text
        if item_type(message):
            self._add_item(message)
        else:
            self._add_message(message)

    def _add_message(self, message: Message) -> None:
        self._add_content(message)
        for call in message.get("tool_calls") or ():
            call = as_dict(call)
            self.fixed_tokens += _CALL_TOKENS
            self._add_text(call, "id")
            self._add_function(call.get("custom") or call["function"])
        if function := message.get("function_call"):
            self._add_function(function)
        if message["role"] in RESULT_ROLES:
            self.kinds.append(CHAT_CALL)
        for field in _TEXT_FIELDS:
            if message.get(field) is not None:
                self._add_text(message, field)

    def _add_item(self, item: Message) -> None:
        kind = item_type(item)
        self.kinds += [ITEM, kind]
        if kind == "function_call":
            for key in ("call_id", "name", "arguments"):
                self._add_text(item, key)
        elif kind in ITEMS_WITH_BLOCKS:
            self.texts.append(str(item.get("call_id")))
            self._add_content({"content": item["output"]})
        elif kind == "computer_call_output":
            self._add_text(item, "call_id")
            self._add_block(as_dict(item["output"]))
        elif kind == "image_generation_call":
            self._add_block({"type": "input_image", "image_url": f"data:;base64,{item.get('result')}"})
        elif "encrypted_content" in item:
            self._add_encrypted(item["encrypted_content"])
            self.texts.append(to_json(item | {"encrypted_content": ""}))
        else:
            self.texts.append(to_json(item))

    def _add_content(self, parent: Message) -> None:
        content = parent.get("content")
        if isinstance(content, str):
            self.texts.append(content)
            return
        for block in blocks_of(parent):
            self._add_block(block)

    def _add_block(self, block: Block) -> None:
        kind = block["type"]
        if not isinstance(kind, str):
            raise TypeError('"type" is not text')
        if kind != "text":
            self.kinds.append(kind)
        if kind in TEXT_TYPES:
            self._add_text(block, "text")
        elif kind in THINKING_TYPES:
            self._add_thinking(block)
        elif kind == "tool_use":
            self.fixed_tokens += _CALL_TOKENS
            self._add_text(block, "id")
            self._add_text(block, "name")
            self.texts.append(to_json(block.get("input")))
        elif kind == "tool_result":
            self.fixed_tokens += _CALL_TOKENS
            self._add_text(block, "tool_use_id")
            self._add_content(block)
        else:
            self._add_other_block(block)

    def _add_other_block(self, block: Block) -> None:
        if is_media(block):
            self.fixed_tokens += media_tokens(block)
        elif block["type"] == "document" and source_of(block).get("type") == "content":  # this may contain images
            self._add_content(source_of(block))
        else:
            self.texts.append(to_json(block))

    def _add_thinking(self, block: Block) -> None:
        self.fixed_tokens += 1
        if block.get("thinking"):
            self._add_text(block, "thinking")
        else:  # the model still reads hidden thinking, from the signature
            self._add_encrypted(block.get("signature") or block.get("data"))

    def _add_function(self, function: Any) -> None:
        self.kinds.append(CHAT_CALL)
        for value in as_dict(function).values():
            self.texts.append(value if isinstance(value, str) else to_json(value))

    def _add_encrypted(self, encrypted: str | None) -> None:
        self.fixed_tokens += len(encrypted or "") // CHARACTERS_PER_TOKEN

    def _add_text(self, fields: dict[str, Any], key: str) -> None:
        text = fields[key]
        if not isinstance(text, str):
            raise TypeError(f'"{key}" is not text')
        self.texts.append(text)


def source_of(block: Block) -> dict[str, Any]:
    return as_dict(block.get("source") or {})


def is_media(block: Block) -> bool:
    """Return whether a block is an image, a file or audio. A document that is given as text is not."""
    if block["type"] in _IMAGE_TYPES:
        return True
    return block["type"] in _FILE_TYPES and source_of(block).get("type") not in ("text", "content")


def media_tokens(block: Block) -> int:
    if block["type"] in _FILE_TYPES:
        return _FILE_TOKENS + len(to_json(block)) // _ENCODED_CHARACTERS_PER_TOKEN
    if block["type"] == "image":
        size = _size_of(source_of(block).get("data"))
        if not size:
            return _CLAUDE_MAX_TOKENS
        return min(_patches(size, _CLAUDE_PATCH), _CLAUDE_MAX_TOKENS)
    image = block.get("image_url")
    if isinstance(image, dict):
        return _openai_image_tokens(image.get("url"), image.get("detail"))
    return _openai_image_tokens(image, block.get("detail"))


def _openai_image_tokens(url: object, detail: Any) -> int:
    """Return the higher of the two ways in which OpenAI's models count."""
    size = _size_of(str(url).partition(";base64,")[2])
    limit = _OPENAI_MAX_PATCHES.get(detail)
    if not size:
        return math.ceil(limit * _OPENAI_PATCH_TOKENS) if limit else _CLAUDE_MAX_TOKENS
    patches = min(_patches(size, _OPENAI_PATCH), limit or math.inf)
    tiles = 0 if detail == "low" else min(_patches(size, _OPENAI_TILE), _OPENAI_MAX_TILES)
    return max(math.ceil(patches * _OPENAI_PATCH_TOKENS), _OPENAI_BASE_TOKENS + _OPENAI_TILE_TOKENS * tiles)


def _patches(size: tuple[int, int], side: int) -> int:
    width, height = size
    return math.ceil(width / side) * math.ceil(height / side)


def _size_of(encoded: object) -> tuple[int, int] | None:
    """Return the width and height of an image in base64, or None if they cannot be read."""
    try:
        width, height = imagesize.get(io.BytesIO(base64.b64decode(str(encoded)[:_HEADER_CHARACTERS])))
    except ValueError:
        return None
    if width <= 0 or height <= 0:
        return None
    return width, height
