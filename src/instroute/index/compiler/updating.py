"""Bringing an index up to date. If the compiler fails, as when a dependency is gone, a fallback index is built.

So the imports at the top of this module may need no dependency but the stemmer, which every prompt needs.
"""

import io
import os
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress

from instroute.index import IndexKey
from instroute.index.compiler.host_view import Audience, tailor
from instroute.index.compiler.incremental import Derivations
from instroute.index.compiler.layout import lay_out
from instroute.index.reader import Index
from instroute.library.discovery import Discovery
from instroute.library.folder import LibraryFolder
from instroute.library.model import EMPTY, Document, Library, Sections
from instroute.project.walk import MARKDOWN
from instroute.storage.error_log import unexpected_fault
from instroute.storage.folders import expire, open_locked
from instroute.storage.records import digest
from instroute.storage.stamps import Watch
from instroute.text.estimate import estimate_tokens
from instroute.text.frontmatter import find_frontmatter
from instroute.text.prompts import escape_closing_tags
from instroute.values import Section

_WAIT_FOR_COMPILER = 20  # seconds; hosts give a hook 30
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


def updated_index(
    key: IndexKey, path: str | None, wait: bool, open_if_current: Callable[[], Index | None]
) -> Index | None:
    """Compile the index and save it at `path`. Without `wait`, return None if that is too much work for the hook."""
    if path is None:
        return _compile(key, None, wait)
    with ExitStack() as locks:
        with suppress(OSError):
            locks.enter_context(open_locked(path + ".lock", _WAIT_FOR_COMPILER))
        # Another process may have compiled it while this one waited for the lock.
        index = open_if_current() or _compile(key, path, wait)
    expire(os.path.dirname(path))  # last, since compiling renews the cached files that it uses
    return index


def _compile(key: IndexKey, path: str | None, wait: bool) -> Index | None:
    try:
        from instroute.index.compiler.build import build_index

        content = build_index(key, path, limited=not wait)
    except Exception as error:
        content = _fallback_index(key.libraries, error)
    if content is None:
        return None
    return Index(io.BytesIO(content))


def _fallback_index(libraries: list[tuple[str, str]], error: Exception) -> bytes:
    """Return an index that routes nothing, and so has the hook send the full prompt."""
    fault = unexpected_fault("compiling the library", error)
    watch = Watch()
    loaded = []
    for kind, folder in libraries:
        library = Library()
        library.fail(fault)
        instructions = os.path.join(folder, "instructions")
        if os.path.isdir(instructions):
            Discovery(library, LibraryFolder(kind, folder, watch), _as_one_section).add_folder(instructions)
        loaded.append(library)
    tailored = tailor(loaded, Audience())
    return lay_out(tailored, Derivations(tailored.merged.instructions), watch, estimate_tokens)


def _as_one_section(place: LibraryFolder, path: str) -> Document:
    text = place.read(path, MARKDOWN)
    frontmatter = find_frontmatter(text)
    if frontmatter:
        text = text[frontmatter.body_start :]
    text = escape_closing_tags(_COMMENT.sub("", text).strip())
    tokens = estimate_tokens(text) + 1
    section = Section(text=text, tokens=tokens, digest=digest(text), under="", under_tokens=0, terms="", title_terms="")
    return EMPTY._replace(sections=Sections.of([section]))
