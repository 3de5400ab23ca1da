"""Finding the user's own words in a prompt, apart from what they pasted and what a host added.

Every prompt loads this module, so it uses string methods and not `re`.
"""

from __future__ import annotations

# A host puts these around a message from a program or another agent.
_MACHINE_TAGS = (
    "task-notification",
    "agent-message",
    "teammate-message",
    "cross-session-message",
    "scheduled-task",
    "subagent_notification",
    "system_notification",
)
# A host, or instroute, adds blocks with these tags to a prompt.
HELD = "instroute held"  # starts the line before the text of a hold
_HOST_TAGS = (
    "instroute",
    "system-reminder",
    "system_reminder",
    "hook_context",
    "ide_diagnostics",
    "environment_context",
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
    "bash-stdout",
    "bash-stderr",
    *_MACHINE_TAGS,
)
_IDE_TAGS = ("ide_opened_file", "ide_selection")
WRAPPER_TAGS = _HOST_TAGS + _IDE_TAGS
# Claudian, the Obsidian plugin, attaches these to a prompt.
_CLAUDIAN_TAGS = (
    "linked_content",
    "linked_note",
    "current_note",
    "editor_selection",
    "editor_cursor",
    "browser_selection",
    "canvas_selection",
    "context_files",
)
_PATH_ROOTS = ("~/", "~\\", "\\\\", "$HOME/")
_COMMENT_TAG = "!--"
_FIRST_CJK = "\u2e80"


def is_from_machine(prompt: str) -> bool:
    """Return whether a host wrote all of `prompt`, as it does to report that a background task has ended."""
    if "</" not in prompt:
        return False
    rest = _without_elements(prompt, _HOST_TAGS).strip()
    if not rest or (rest.startswith(HELD) and "\n" not in rest):
        return True
    for tag in _MACHINE_TAGS:
        start = _find_opening_tag(prompt, tag, 0)
        if start >= 0 and f"</{tag}>" in prompt:
            from instroute.text.machine_text import is_only_framing

            # A message that quotes its own closing tag leaves its tail in `rest`.
            quotes_its_own_tag = not prompt[:start].strip() and rest.endswith(f"</{tag}>")
            return quotes_its_own_tag or is_only_framing(rest)
    return False


def unwrapped(prompt: str) -> str:
    """Return `prompt` without the tagged blocks that hosts, editors and instroute add to it."""
    if "</" not in prompt and "/>" not in prompt:
        return prompt
    return _without_elements(prompt, WRAPPER_TAGS + _CLAUDIAN_TAGS)


def escape_closing_tags(text: str) -> str:
    """Escape the closing tags of wrappers in `text`, so that it cannot break out of the block that it is sent in."""
    if "</" not in text:
        return text
    first, *rest = text.split("</")
    parts = [first]
    for after in rest:
        if after[:80].lstrip().lower().startswith(WRAPPER_TAGS):
            parts.append("<\\/" + after)
        else:
            parts.append("</" + after)
    return "".join(parts)


def own_words(prompt: str, *, addresses: bool = False) -> str:
    """Return `prompt` without wrappers, HTML comments, fenced code, diffs and lines pasted from a shell.

    URLs and absolute paths are removed too, unless `addresses` is true.
    """
    text = _without_blocks(unwrapped(prompt), _COMMENT_TAG, "-->")
    lines = _without_fences(text.split("\n"))
    if "@@" in text or "diff --git " in text or "\n+++ " in text:
        from instroute.text.machine_text import without_diffs

        lines = without_diffs(lines)
    lines = [line for line in lines if not _is_shell_prompt(line)]
    if addresses:
        return "\n".join(lines)
    return "\n".join(map(_without_addresses, lines))


def _find_opening_tag(text: str, tag: str, start: int) -> int:
    """Return the position of the first `<tag` from `start` on, or -1. A longer name, such as `<tags`, is skipped."""
    while True:
        start = text.find("<" + tag, start)
        if start < 0 or tag == _COMMENT_TAG:
            return start
        after = start + 1 + len(tag)
        if text.startswith((">", "/>", " ", "\n"), after):
            return start
        start = after


def _without_elements(text: str, tags: tuple[str, ...]) -> str:
    for tag in tags:
        if "<" + tag in text:
            text = _without_blocks(_without_self_closing(text, tag), tag, f"</{tag}>")
    return text


def _without_self_closing(text: str, tag: str) -> str:
    """Remove each `<tag ... />`."""
    first, *rest = text.split("<" + tag)
    kept = [first]
    for after in rest:
        attributes, end, following = after.partition("/>")
        outside_quotes = "".join(attributes.split('"')[::2])
        if end and attributes[:1] in " \n" and ">" not in outside_quotes:
            kept += ["\n", following]
        else:
            kept += ["<" + tag, after]
    return "".join(kept)


def _without_blocks(text: str, tag: str, closing: str) -> str:
    """Remove each block from `<tag` to `closing`. A block that is never closed stays."""
    *closed, last = text.split(closing)
    kept = []
    for part in closed:
        start = _find_block(part, tag)
        if start < 0:
            kept.append(part + closing)
        else:
            kept.append(part[:start] + "\n")
    return "".join(kept) + last


def _find_block(text: str, tag: str) -> int:
    """Return the position of the opening tag of a block that runs to the end of `text`, or -1.

    A tag at the start of a line is preferred, since one within a sentence may only be a mention.
    """
    first = start = _find_opening_tag(text, tag, 0)
    while start > 0 and text[start - 1] != "\n":
        start = _find_opening_tag(text, tag, start + 1)
    if start < 0:
        return first
    return start


def _without_fences(lines: list[str]) -> list[str]:
    """Remove fenced code. If a fence is never closed, the lines after it are kept."""
    kept: list[str] = []
    fence = ""
    code_start = 0
    for line in lines:
        if fence:
            if line.lstrip().startswith(fence) or line.rstrip().endswith(fence):
                del kept[code_start:]
                line = line.rpartition(fence)[2]
                fence = ""
        elif line.count("```") == 1 or "~~~" in line:
            fence = _opening_fence(line)
            if fence:
                before, _, line = line.partition(fence[:3])
                kept.append(before)
                code_start = len(kept)
        kept.append(line)
    return kept


def _opening_fence(line: str) -> str:
    """Return the run of backticks or tildes with which `line` opens a code block, or "" if it opens none."""
    mark = "`" if "```" in line else "~"
    before, _, rest = line.partition(mark * 3)
    after = rest.lstrip(mark)
    label = after.strip()
    is_language = not label or label.rstrip("+#").isalnum()
    starts_line = not before.strip()
    if mark == "~" and not (is_language and starts_line):
        return ""
    if not (is_language or starts_line):  # backticks may also open a block at the end of a sentence
        return ""
    return mark * (3 + len(rest) - len(after))


def _is_shell_prompt(line: str) -> bool:
    """Return whether `line` was pasted from a shell: it starts with a prompt of zsh, bash, Git Bash or PowerShell."""
    start = line[:200].lstrip()
    if start.startswith("➜  "):
        return True
    if start.startswith("PS ") and start[4:6] == ":\\":
        return True
    if "@" not in start and "git:(" not in start:
        return False
    chunks = start.split(None, 4)
    if start.startswith("("):
        del chunks[0]  # a virtual environment's name
    first, second, third = [*chunks, "", "", ""][:3]
    return _is_git_theme(first, second, third) or _is_user_at_host(first, second, third)


def _is_git_theme(first: str, second: str, third: str) -> bool:
    """Return whether a line's first three words are a prompt such as "app git:(main)" or "→ app git:(main)"."""
    if second.startswith("git:("):
        return True
    return third.startswith("git:(") and not first.isalnum()


def _is_user_at_host(first: str, second: str, third: str) -> bool:
    """Return whether a line's first three words are a prompt that starts with "user@host"."""
    if "@" not in first[1:]:
        return False
    if ":" in first and (first.endswith(("$", "#")) or second.endswith(("$", ")#"))):
        return True  # me@host:~/app$
    if second.endswith(("]$", "]#")):
        return True  # [me@host app]$
    return third == "%" or second == "MINGW64"


def _without_addresses(line: str) -> str:
    """Remove the URLs and absolute paths from `line`."""
    if "/" not in line and "\\" not in line:
        return line
    for quote in "\"'`":
        if quote in line:
            line = _without_quoted_paths(line, quote)
    chunks = []
    for chunk in line.replace("](", "] (").split():
        if "/" in chunk or "\\" in chunk:
            chunk = _without_address(chunk)
        chunks.append(chunk)
    return " ".join(chunks)


def _without_quoted_paths(line: str, quote: str) -> str:
    """Remove each absolute path that is in quotes, and so may contain spaces."""
    parts = line.split(quote)
    for position in range(1, len(parts) - 1):
        if _is_absolute(parts[position]):
            parts[position] = ""
    return quote.join(parts)


def _without_address(chunk: str) -> str:
    """Remove the URL or the absolute path, if there is one, from a run of text without spaces."""
    before, scheme, address = chunk.partition("://")
    if scheme:
        before = before.rstrip("abcdefghijklmnopqrstuvwxyzHTPS+")
    else:
        before, _, address = chunk.rpartition("=")
        address = address.lstrip("\"'`([{<@“‘")
        if not _is_absolute(address) and not address.startswith("www."):
            return chunk
    if address.isascii():
        return f"{before} "
    return f"{before} {_sentence_after(address)}"


def _sentence_after(address: str) -> str:
    """Return the Chinese or Japanese text at the end of `address`. Those languages put no space after a URL."""
    last_part = address.rpartition("/")[2]
    for position, character in enumerate(last_part):
        if character >= _FIRST_CJK:
            return last_part[position:]
    return ""


def _is_absolute(path: str) -> bool:
    # A word with only one slash, such as /deploy, is a slash command.
    if path.startswith("/") and "/" in path.partition(" ")[0][1:]:
        return True
    return path.startswith(_PATH_ROOTS) or path[1:3] in (":\\", ":/")
