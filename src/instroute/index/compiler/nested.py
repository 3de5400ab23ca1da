"""Compiling one subfolder's AGENTS.md and CLAUDE.md for one host."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from instroute.errors import InstrouteError
from instroute.hosts import load_host
from instroute.hosts.native import NativeContext
from instroute.hosts.setup import host_setup
from instroute.index import NestedFile
from instroute.index.compiler.duplicates import known_text, without_known_text
from instroute.index.compiler.layout import card_of
from instroute.library.documents import parse_document
from instroute.library.folder import LibraryFolder
from instroute.library.model import Instruction
from instroute.library.schema import trigger_values
from instroute.project.boundary import real_path
from instroute.project.ignore import is_projects_own
from instroute.project.root import NESTED_NAMES
from instroute.project.walk import MARKDOWN
from instroute.storage.stamps import Watch
from instroute.text.display import one_line
from instroute.text.paragraphs import fingerprints
from instroute.text.tokens import count_tokens

_NAME = r"(?:\./)?(?:AGENTS|CLAUDE)\.md"
_LINK = rf"(?:\[[^\]\n]*+\]\({_NAME}\)|[`*@]*+{_NAME}[`*]*+)"
_REFERRAL = rf"(?i:(?:please )?(?:see|read|follow|refer to))\b[^.\n]{{0,40}}?(?<![/\w]){_LINK}[^.,;\n]{{0,60}}"
_POINTER = re.compile(rf"^[ >-]*+(?:{_LINK}|{_REFERRAL})[. ]*+$", re.MULTILINE)
_IMPORT = re.compile(rf"^@{_NAME} *+(?:\n|\Z)", re.MULTILINE)
_PREAMBLE = re.compile(r"^This file provides guidance to .{0,120}$", re.MULTILINE)  # as `/init` writes it


def compile_nested(folder: str, root: str, host: str, start: str, watch: Watch) -> list[NestedFile]:
    """Return the nested files of `folder`, less the text that the host loads at the start or that they share."""
    real_root = real_path(root)
    place = real_root / os.path.relpath(folder, root)
    native = _native_context(host, Path(start), real_path(place), watch)
    turned_off = set(map(real_path, native.turned_off))

    files = []
    known = [file.text for file in native.files]
    for path, text in _own_texts(place, real_root, watch):
        name = path.relative_to(real_root).as_posix()
        instruction = Instruction(one_line(name), os.path.join(root, name), parse_document(text, name))
        if real_path(path) in turned_off or known_text(known).has_all_of(instruction):
            continue
        tools = _loading_tools(instruction, native)
        if not tools:
            brought = [file.text for file in native.on_demand]
            instruction = without_known_text(instruction, known_text(known + brought), count_tokens)
        known.append(text)
        if instruction.sections:
            card = card_of(instruction, root, count_tokens).to_row()
            sections = instruction.document.sections.rows()
            files.append(NestedFile(card=card, sections=sections, triggers=trigger_values({}), loading_tools=tools))
    return files


def _native_context(host: str, start: Path, folder: Path, watch: Watch) -> NativeContext:
    """Return what the host has from the start, with what it adds for `folder`."""
    if not host or not load_host(host).triggers:
        return NativeContext()
    setup = host_setup(host)
    at_start = setup.native_context(start, lambda path: None)  # the index depends on those files
    nested = setup.nested_context(start, folder, lambda path: watch.add(str(path)))
    return nested._replace(files=at_start.files)


def _own_texts(folder: Path, root: Path, watch: Watch) -> Iterator[tuple[Path, str]]:
    """Yield each file that is the project's own and says something. One that cannot be read is passed over."""
    project = LibraryFolder("project", str(root), watch)
    paths = [folder / name for name in NESTED_NAMES if watch.add(str(folder / name))]  # a missing file's stamp is 0
    for path in paths:
        try:
            if not is_projects_own(path, root, watch):
                continue
            text = project.read(str(path), MARKDOWN)
        except InstrouteError:
            continue
        if len(paths) > 1:
            text = _without_pointers(text)
        if fingerprints(text):
            yield path, text


def _without_pointers(text: str) -> str:
    """Remove a file's import of the other nested file. Return "" if it does nothing but refer to that file."""
    if not fingerprints(_PREAMBLE.sub("", _POINTER.sub("", text))):
        return ""
    return _IMPORT.sub("", text)


def _loading_tools(instruction: Instruction, native: NativeContext) -> tuple[str, ...]:
    path = real_path(instruction.path)
    for file in native.on_demand:
        if real_path(file.path) == path or known_text([file.text]).has_all_of(instruction):
            return tuple(file.tools)
    return ()
