"""Finding and loading the instruction files of one library."""

import os
from collections.abc import Callable
from itertools import starmap

from instroute.errors import Fault, InstrouteError
from instroute.library.folder import INSTRUCTION_SUFFIXES, MAX_FILES, MAX_LIBRARY_BYTES, YAML, LibraryFolder, name_of
from instroute.library.foreign_keys import anchor_globs, translate, why_left_out
from instroute.library.formats import Format, format_of, is_loose_among_skills, is_skill, rules_among
from instroute.library.mistakes import is_about_a_trigger, suggests_a_clashing_key
from instroute.library.model import Document, Instruction, LeftOut, Library
from instroute.text.display import one_line
from instroute.text.paths import from_root, matches

Parse = Callable[[LibraryFolder, str], Document]

_OTHER_TEXTS = (".txt", ".text", ".rtf", ".rst", ".mdx", ".mkd", ".mdown", *YAML)


class Discovery:
    """Adds instruction files, and their faults, to `library`."""

    def __init__(self, library: Library, place: LibraryFolder, parse: Parse) -> None:
        self.aliases: dict[str, Instruction] = {}  # other names of files that were reached twice
        self.other_texts: list[str] = []  # the files in instructions/ that are text, but not Markdown
        self.exclusions = Exclusions(library, place)
        self._library = library
        self._place = place
        self._parse = parse
        self._own_prefix = os.path.join(place.folder, "instructions", "")
        self._by_real_path: dict[str, Instruction] = {}
        self._total_size = 0

    def add_folder(self, folder: str) -> None:
        listed, faults = self._place.list_files(folder, INSTRUCTION_SUFFIXES + _OTHER_TEXTS)
        # Links come last, so that a file is known by its own name.
        paths = sorted(rules_among(listed), key=os.path.islink)
        prefix = os.path.join(folder, "")
        try:
            for path in paths:
                if path.lower().endswith(INSTRUCTION_SUFFIXES):
                    self._add_file(name_of(path.removeprefix(prefix)), path, folder)
                elif prefix == self._own_prefix:
                    self.other_texts.append(path)
        except InstrouteError as error:
            self._library.fail(error.fault)
        for fault in faults:
            if fault.file == self._place.shown(folder):
                self._library.fail(fault)
            else:
                self._library.faults.append(fault)

    def load(self, name: str, path: str) -> Instruction:
        """Load one file. Its faults are added to the library, but the instruction is not."""
        try:
            document = self._parse(self._place, path)
        except InstrouteError as error:
            self._library.faults.append(error.fault)
            return Instruction(name, path, fault=error.fault)

        # A file that was moved into instructions/ is meant to be routed, whatever its suffix.
        rule_format = None if path.startswith(self._own_prefix) else format_of(path)
        is_broken = document.faults and not document.fields
        read_as = None if is_broken else rule_format
        why = why_left_out(document.fields, path, read_as)
        if why:
            return Instruction(name, path, document, why_left_out=why)
        faults = starmap(Fault, document.faults)
        if not read_as:
            self._library.faults += faults
        elif not is_skill(path):
            self._library.warnings += filter(is_about_a_trigger, faults)
        self._library.warnings += _warnings_of(document, path, read_as)
        fields = translate(document.fields, path, read_as)
        if rule_format:
            fields = anchor_globs(fields, self._place.shown(path), rule_format)
        return Instruction(name, path, document, fields)

    def _load_unless_excluded(self, name: str, path: str, folder: str) -> Instruction:
        if path.startswith(self._own_prefix):
            return self.load(name, path)
        why = self.exclusions.why_left_out(path, folder)
        if not why and is_loose_among_skills(path, folder):
            why = "not a skill (only NAME/SKILL.md is one)"
        if why:
            return Instruction(name, path, why_left_out=why)
        instruction = self.load(name, path)
        instruction.is_skill = is_skill(path)
        if format_of(path) or instruction.is_skill:
            instruction.source = self._place.shown(folder)
        return instruction

    def _add_file(self, name: str, path: str, folder: str) -> None:
        real = self._place.real(path)
        if real in self._by_real_path:
            self._place.watch.add(path)
            self.aliases[name] = self._by_real_path[real]
            return
        if name in self._library.instructions:
            name = one_line(self._place.shown(path).replace(os.sep, "/"))
        instruction = self._load_unless_excluded(name, path, folder)
        if instruction.why_left_out:
            self._library.left_out.append(LeftOut(name, path, instruction.why_left_out))
            return
        self._library.instructions[name] = instruction
        self._by_real_path[real] = instruction
        self._total_size += instruction.document.sections.characters
        if len(self._library.instructions) > MAX_FILES or self._total_size > MAX_LIBRARY_BYTES:
            limits = f"{MAX_FILES:,} files or {MAX_LIBRARY_BYTES // 1_000_000} MB"
            raise InstrouteError(f"is past a library's limit of {limits}. Remove some.", self._place.shown(path))


class Exclusions:
    """The entries of `sources` that start with "!": gitignore-style globs, from the project's root or a source."""

    def __init__(self, library: Library, place: LibraryFolder) -> None:
        self._root = place.root
        self._rules: dict[str, list[tuple[str, bool]]] = {}  # by the entry as it is written
        self.unused: dict[str, Fault] = {}  # a warning for each entry that has matched no file so far
        for written, file, line in library.config.get("sources", ()):
            if not written.startswith("!"):
                continue
            from instroute.text.globs import glob_rules  # slow to import, and few libraries leave files out

            try:
                self._rules[written] = glob_rules(os.path.expanduser(written[1:].strip()))
            except ValueError as error:
                library.faults.append(Fault(file, line, f'the glob "{written[:80]}" {error}. Simplify it.'))
            else:
                self.unused[written] = Fault(file, line, f'"{written}" leaves no file out. Correct or remove it.')

    def why_left_out(self, path: str, source: str) -> str:
        """Say which entry leaves out a file of the folder `source`, if one does."""
        if not self._rules:
            return ""
        in_source = from_root(path, source)
        spellings = (from_root(path, self._root).lstrip("/"), in_source, name_of(in_source))
        why = ""
        for written, rules in self._rules.items():
            if any(matches(rules, spelling) for spelling in spellings):
                self.unused.pop(written, None)
                why = f'"{written}" in sources'
        return why


def _warnings_of(document: Document, path: str, rule_format: Format | None) -> list[Fault]:
    warnings = list(starmap(Fault, document.warnings))
    if rule_format or is_skill(path):
        return [warning for warning in warnings if not suggests_a_clashing_key(warning)]
    return warnings
