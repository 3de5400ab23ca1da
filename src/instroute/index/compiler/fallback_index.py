"""An index of the full prompt alone, for when the compiler fails, as it does if a dependency is gone."""

import os
import re

from instroute.index.compiler.host_view import Audience, tailor
from instroute.index.compiler.layout import Compiled, lay_out
from instroute.index.compiler.merge import merge_libraries
from instroute.index.writer import MatchTables
from instroute.library import Section
from instroute.library.discovery import Discovery
from instroute.library.folder import LibraryFolder
from instroute.library.model import Document, Library
from instroute.library.packed import Sections
from instroute.project.walk import MARKDOWN
from instroute.storage.error_log import unexpected_fault
from instroute.storage.records import digest
from instroute.storage.stamps import Watch
from instroute.text.estimate import estimate_tokens
from instroute.text.frontmatter import find_frontmatter
from instroute.text.prompts import escape_closing_tags

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


def build_fallback_index(libraries: list[tuple[str, str]], error: Exception) -> bytes:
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
    tailored = tailor(merge_libraries(loaded), Audience(), estimate_tokens)
    return b"".join(lay_out(tailored, Compiled(MatchTables()), watch, estimate_tokens))


def _as_one_section(place: LibraryFolder, path: str) -> Document:
    text = place.read(path, MARKDOWN)
    frontmatter = find_frontmatter(text)
    if frontmatter:
        text = text[frontmatter.body_start :]
    text = escape_closing_tags(_COMMENT.sub("", text).strip())
    tokens = estimate_tokens(text) + 1
    section = Section(text=text, tokens=tokens, digest=digest(text), under="", under_tokens=0, terms="", title_terms="")
    return Document({}, Sections.of([section]), {}, {}, [], [])
