"""Outlines source code in the language that its name or `#!` line gives. A plugin adds one with `Language`."""

import re
from pathlib import Path

from instroute import Outline
from instroute.plugins.summarize.code.c_family import CPP, C
from instroute.plugins.summarize.code.compiled_languages import CSHARP, GO, JAVA, RUST
from instroute.plugins.summarize.code.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from instroute.plugins.summarize.code.language import Language
from instroute.plugins.summarize.code.scripting_languages import PYTHON, RUBY, SHELL

__all__ = ["Language", "outline_code"]
# Extensions, and the whole names of files that have none.
_FILE_NAMES = {
    PYTHON: ".py .pyi .pyw",
    RUBY: ".rb .rake .gemspec .ru rakefile gemfile",
    SHELL: ".sh .bash .zsh .ksh .bashrc .zshrc .profile .bash_profile",
    JAVASCRIPT: ".js .mjs .cjs .jsx",
    TYPESCRIPT: ".ts .mts .cts",
    TSX: ".tsx",
    GO: ".go",
    RUST: ".rs",
    JAVA: ".java",
    CSHARP: ".cs .csx",
    C: ".c .h",
    CPP: ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tcc .inl .cu .cuh",
}
_INTERPRETERS = {
    PYTHON: "python pypy uv",
    RUBY: "ruby",
    SHELL: "sh bash zsh ksh dash ash",
    JAVASCRIPT: "node nodejs",
    TYPESCRIPT: "deno bun tsx ts-node",
}
_SHEBANG = r"#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+|\w+=\S*\s+)*)?(?P<interpreter>[a-z-]+)"
_LONGEST_SHEBANG = 200
_ONLY_IN_CPP = r"(?m)^[ \t]*(?:namespace\s+[\w{]|template\s*<|class\s+\w[^\n;]*\s*\{|(?:public|private|protected):)"


def outline_code(path: Path, text: str) -> Outline | None:
    """Return the definitions in `text`, or None if it is in none of the built-in languages."""
    name = path.suffix or path.name
    language = _look_up(name.lower(), _FILE_NAMES) or _language_by_shebang(text)
    if language is C:
        language = _dialect_of_c(path, text)
    if language is None:
        return None
    return language.outline(path, text)


def _language_by_shebang(text: str) -> Language | None:
    shebang = re.match(_SHEBANG, text[:_LONGEST_SHEBANG])
    if shebang is None:
        return None
    return _look_up(shebang["interpreter"], _INTERPRETERS)


def _look_up(word: str, table: dict[Language, str]) -> Language | None:
    for language, words in table.items():
        if word in words.split():
            return language
    return None


def _dialect_of_c(path: Path, text: str) -> Language | None:
    """Tell C from C++ and Objective-C, whose headers also end in ".h"."""
    if "\n@interface " in text:
        return None  # there is no grammar here for Objective-C
    if path.suffix != ".c" and re.search(_ONLY_IN_CPP, text):
        return CPP
    return C
