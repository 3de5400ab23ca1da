"""Compiling one subfolder's AGENTS.md and CLAUDE.md, with their imports, for one host."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from instroute.errors import Fault, InstrouteError
from instroute.hosts import load_host
from instroute.hosts.claude.native.instructions import MAX_IMPORT_DEPTH
from instroute.hosts.claude.native.page import Page
from instroute.hosts.native import NativeContext
from instroute.hosts.setup import host_setup
from instroute.index import IndexKey, NestedFile
from instroute.index.compiler.duplicates import known_text, without_known_text
from instroute.index.compiler.layout import card_of
from instroute.library.documents import parse_document
from instroute.library.folder import LibraryFolder
from instroute.library.model import Instruction
from instroute.library.schema import trigger_values
from instroute.project.boundary import is_secret, real_path
from instroute.project.ignore import is_projects_own
from instroute.project.root import NESTED_NAMES, OVERRIDE_NAME
from instroute.project.walk import MARKDOWN
from instroute.storage.stamps import Watch
from instroute.text.display import one_line
from instroute.text.markdown import without_comments
from instroute.text.paragraphs import fingerprints
from instroute.text.tokens import count_tokens

_NAME = r"(?:\./)?(?:AGENTS|CLAUDE)\.md"
_LINK = rf"(?:\[[^\]\n]*+\]\({_NAME}\)|[`*@]*+{_NAME}[`*]*+)"
_REFERRAL = rf"(?i:(?:please )?(?:see|read|follow|refer to))\b[^.\n]{{0,40}}?(?<![/\w]){_LINK}[^.,;\n]{{0,60}}"
_POINTER = re.compile(rf"^[ >-]*+(?:{_LINK}|{_REFERRAL})[. ]*+$", re.MULTILINE)
_PREAMBLE = re.compile(r"^This file provides guidance to .{0,120}$", re.MULTILINE)  # as `/init` writes it
_TAG = re.compile(r"</?[\w:-]++ *+/?>|<([\w:-]++) [^<>]{0,200}+>\s*+</\1>")  # a bare one, or an empty pair
_IMPORTED_SUFFIXES = (*MARKDOWN, ".txt")
_MAX_IMPORTS = 20  # of one file


def compile_nested(folder: str, root: str, key: IndexKey, watch: Watch) -> tuple[list[NestedFile], list[Fault]]:
    """Return the nested files of `folder`, and a fault for each that cannot be read.

    They lack the text that the host loads at the start, and the text that an earlier one has.
    """
    real_root = real_path(root)
    place = real_root / os.path.relpath(folder, root)
    native = _native_context(key.host, Path(key.start), real_path(place), watch)
    reader = _FolderReader(place, real_root, native, watch)

    files = []
    known = [file.text for file in native.files]
    for name, path, text in reader.texts():
        instruction = Instruction(one_line(name), os.path.join(root, path), parse_document(text, name))
        if not _says_something(instruction) or known_text(known).has_all_of(instruction):
            continue
        tools = _loading_tools(instruction, native)
        if not tools:
            brought = [file.text for file in native.on_demand]
            instruction = without_known_text(instruction, known_text(known + brought))
        known.append(text)
        if instruction.sections:
            file = NestedFile(
                card=card_of(instruction, root, count_tokens).to_row(),
                folder=place.relative_to(real_root).as_posix(),
                sections=instruction.document.sections.rows(),
                triggers=trigger_values({}),
                loading_tools=tools,
            )
            files.append(file)
    return files, reader.faults


def _native_context(host: str, start: Path, folder: Path, watch: Watch) -> NativeContext:
    """Return what the host has from the start, with what it adds for `folder`."""
    if not host or not load_host(host).triggers:
        return NativeContext()
    setup = host_setup(host)
    at_start = setup.native_context(start, lambda path: None)  # the index depends on those files
    nested = setup.nested_context(start, folder, lambda path: watch.add(str(path)))
    return nested._replace(files=at_start.files)


class _FolderReader:
    """Reads a folder's nested files and what they import, as far as they are the project's own."""

    def __init__(self, folder: Path, root: Path, native: NativeContext, watch: Watch) -> None:
        self.faults: list[Fault] = []
        self._folder = folder
        self._root = root
        self._native = native
        self._watch = watch
        self._project = LibraryFolder("project", str(root), watch)
        self._seen = set(map(real_path, native.turned_off))

    def texts(self) -> Iterator[tuple[str, str, str]]:
        """Yield the name, the path from the root and the text of each file, followed by those of its imports."""
        paths = self._paths()
        for path in paths:
            name = path.relative_to(self._root).as_posix()
            for source, text in self._with_imports(path, depth=0):
                relative = source.relative_to(self._root).as_posix()
                if source != path:
                    yield f"{name} @{relative}", relative, text
                elif len(paths) == 1 or not _only_refers_to_neighbour(text):
                    yield name, relative, text

    def _paths(self) -> list[Path]:
        names = [name for name in NESTED_NAMES if name != OVERRIDE_NAME or self._native.overrides]
        paths = [self._folder / name for name in names]
        return [path for path in paths if self._watch.add(str(path))]  # a missing file's stamp is 0

    def _with_imports(self, path: Path, depth: int) -> list[tuple[Path, str]]:
        text = self._read(path)
        imported = []
        for _, target in islice(Page(path, text).imports(), _MAX_IMPORTS):
            source = Path(os.path.normpath(real_path(path).parent / target))
            if depth == MAX_IMPORT_DEPTH or not self._is_importable(source):
                continue
            text = re.sub(rf"^@{re.escape(target)} *+(?:\n|\Z)", "", text, flags=re.MULTILINE)
            if not self._comes_by_itself(source):
                imported += self._with_imports(source, depth + 1)
        return [(path, text), *imported]

    def _read(self, path: Path) -> str:
        """Return "" for a file that was read before, is turned off, is not the project's own or cannot be read."""
        if real_path(path) in self._seen:
            return ""
        try:
            if self._is_own(path):
                self._seen.add(real_path(path))
                return self._project.read(str(path), _IMPORTED_SUFFIXES)
        except InstrouteError as error:
            self.faults.append(error.fault)
        return ""

    def _is_own(self, path: Path) -> bool:
        if path.name == OVERRIDE_NAME and not path.is_symlink():
            path = path.with_name("AGENTS.md")  # an override is often personal, and so git-ignored
        return is_projects_own(path, self._root, self._watch)

    def _is_importable(self, path: Path) -> bool:
        if not path.is_relative_to(self._root) or not path.name.lower().endswith(_IMPORTED_SUFFIXES):
            return False
        self._watch.add(str(path))
        return os.path.isfile(path) and not is_secret(path) and self._is_own(path)

    def _comes_by_itself(self, path: Path) -> bool:
        """Return whether `path` is a nested file of this folder, or of one between it and the root."""
        is_on_the_way = path.parent != self._root and self._folder.is_relative_to(path.parent)
        return is_on_the_way and path.name in NESTED_NAMES and path.name != OVERRIDE_NAME


def _only_refers_to_neighbour(text: str) -> bool:
    return not fingerprints(_PREAMBLE.sub("", _POINTER.sub("", text)))


def _says_something(instruction: Instruction) -> bool:
    """Return whether a file has anything besides its headings, comments, tags and the line that `/init` writes."""
    text = "\n\n".join(section.text for section in instruction.sections)
    text = _PREAMBLE.sub("", _TAG.sub("", without_comments(text)))
    return bool(fingerprints(text))


def _loading_tools(instruction: Instruction, native: NativeContext) -> tuple[str, ...]:
    path = real_path(instruction.path)
    for file in native.on_demand:
        if real_path(file.path) == path or known_text([file.text]).has_all_of(instruction):
            return tuple(file.tools)
    return ()
