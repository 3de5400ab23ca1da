"""Finding the links that lead to a file which the library does not have."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from instroute.authoring.compiled_library import CompiledLibrary
from instroute.errors import Fault, InstrouteError, did_you_mean
from instroute.hosts.setup import host_setups
from instroute.library.folder import MAX_FILE_BYTES, LibraryFolder
from instroute.project.boundary import real_path
from instroute.project.root import PROJECT_LIBRARY
from instroute.project.walk import MARKDOWN
from instroute.text.files import read_text
from instroute.text.markdown import blocks

_CODE_OR_LINK = re.compile(r"`[^`]*+`|(?:\]\(|^ {0,3}\[[^\]^]++\]: *+)(?:<([^<>]++)>|([^\s()<>]++))")
_BARE_PATH = re.compile(rf"(?<![\w/.~-])(?:\.\.?/)*{re.escape(PROJECT_LIBRARY)}/instructions/[\w./-]+\.md\b")
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*+:|[/~$#]")
_PLACEHOLDER = re.compile(r"[*{$]|/NAME\.md$")
_MAX_SUGGESTIONS = 20  # each compares a name with every other


def dead_links(library: CompiledLibrary) -> Iterator[Fault]:
    for source, place in zip(library.sources, library.places, strict=True):
        own = [Path(instruction.path) for instruction in source.instructions.values() if not instruction.fault]
        names = [path.name for path in own]
        files = dict.fromkeys([*_loaded_at_the_start(source.root), *own])
        missing = [(file, line, target) for file in files for line, target in _missing_targets(file, place)]
        for count, (file, line, target) in enumerate(missing):
            suggestions = names if count < _MAX_SUGGESTIONS else []
            remedy = did_you_mean(os.path.basename(target), suggestions, "Correct it, or restore the file.")
            yield Fault(place.shown(str(file)), line, f'the link to "{target}" leads nowhere. {remedy}')


def _loaded_at_the_start(root: str) -> Iterator[Path]:
    """Yield the project's files that any host loads when it starts in `root`."""
    if not root:
        return
    real_root = real_path(root)
    for host in host_setups().values():
        loaded = [file.path for file in host.native_context(real_root, lambda path: None).files]
        named = [real_root / name for name in (*host.instruction_files, *host.files_to_split)]  # trusted or not
        for path in map(real_path, loaded + named):
            if path.is_relative_to(real_root):
                yield Path(root) / path.relative_to(real_root)


def _missing_targets(file: Path, place: LibraryFolder) -> list[tuple[int, str]]:
    """Return each with its line's number. Those in code blocks are examples."""
    try:
        text = read_text(file, str(file), MAX_FILE_BYTES)
    except InstrouteError:
        return []
    missing = []
    for number, line in enumerate(text.split("\n"), start=1):
        missing += [(number, target) for target in _targets(line) if _is_missing(target, file, place)]
    if not missing:  # the usual case, which spares parsing the file
        return []
    code = _code_lines(text)
    return [(number, target) for number, target in missing if number not in code]


def _targets(line: str) -> list[str]:
    links = [match[1] or match[2] for match in _CODE_OR_LINK.finditer(line) if match.lastindex]
    relative = [unquote(link.partition("#")[0]) for link in links if not _NOT_RELATIVE.match(link)]
    return list(dict.fromkeys(relative + _BARE_PATH.findall(line)))


def _is_missing(target: str, file: Path, place: LibraryFolder) -> bool:
    if _PLACEHOLDER.search(target) or not target.lower().endswith(MARKDOWN):
        return False
    # An agent also finds a path that starts at the project's root.
    paths = [os.path.normpath(os.path.join(folder, target)) for folder in (file.parent, place.root)]
    is_in_library = any(Path(path).is_relative_to(place.folder) for path in paths)
    return is_in_library and not any(map(os.path.exists, paths))


def _code_lines(text: str) -> set[int]:
    spans = [token.map for token in blocks(text) if token.type in ("fence", "code_block") and token.map]
    return {index + 1 for start, end in spans for index in range(start, end)}
