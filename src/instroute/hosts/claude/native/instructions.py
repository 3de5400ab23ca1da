"""The CLAUDE.md files, AGENTS.md files, rules and imports that Claude Code loads."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from instroute.hosts.claude.native.page import Page, Reference
from instroute.hosts.claude.native.paths import ClaudePaths
from instroute.hosts.claude.native.problems import Problem, Reason
from instroute.hosts.claude.native.reader import Reader, is_allowed
from instroute.hosts.claude.native.settings import ClaudeSettings, is_set
from instroute.project.boundary import real_path

MAX_IMPORT_DEPTH = 4
_LOCAL_FILE = "CLAUDE.local.md"
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
# Claude Code imports a file that has one of these suffixes, or none.
TEXT_SUFFIXES = """
    .md .txt .text .rst .adoc .asciidoc .org .tex .latex .json .yaml .yml .toml .xml .csv .ini .cfg .conf .config
    .properties .lock .log .diff .patch .html .htm .css .scss .sass .less .js .ts .tsx .jsx .mjs .cjs .mts .cts .vue
    .svelte .astro .ejs .hbs .pug .jade .py .pyi .pyw .rb .erb .rake .go .rs .java .kt .kts .scala .c .cpp .cc .cxx .h
    .hpp .hxx .cs .swift .sh .bash .zsh .fish .ps1 .bat .cmd .sql .graphql .gql .proto .php .pl .pm .lua .r .dart .ex
    .exs .erl .hrl .clj .cljs .cljc .edn .hs .lhs .elm .ml .mli .f .f90 .f95 .for .cmake .make .makefile .gradle .sbt
""".split()  # noqa: SIM905

Kind = Literal["instructions", "rule", "import"]
Condition = Literal["", "nested", "paths", "approval"]  # empty for a file that every conversation gets


class InstructionFile(NamedTuple):
    page: Page
    kind: Kind
    when: Condition
    boundary: Path | None
    import_depth: int = 0
    rules_of: Path | None = None  # for a rule and its imports, the folder from which their `paths` count


def load_instructions(paths: ClaudePaths, settings: ClaudeSettings, reader: Reader) -> list[InstructionFile]:
    """Return the files in the order in which the model gets them."""
    if is_set("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
        return []
    names: tuple[str, ...] = _CLAUDE_FILES
    reads_agents_files = not any(map(os.path.isfile, _claude_files(paths)))
    if reads_agents_files:
        names += _AGENTS_FILES

    loader = _Loader(paths, settings, reader)
    loader.load_user_folder()
    for folder in paths.ancestry:
        loader.load_folder(folder, names, "")
    for folder in reader.nested_folders(paths.start):
        loader.load_folder(folder, names, "nested")

    if reads_agents_files:
        loader.watch_for_claude_files()
    else:
        loader.report_skipped_agents_file()
    return [file for file in loader.files.values() if file.page.text]


def load_nested_files(
    folder: Path, paths: ClaudePaths, settings: ClaudeSettings, reader: Reader
) -> list[InstructionFile]:
    """Return the files that one folder below the start adds, without its rules."""
    if is_set("CLAUDE_CODE_DISABLE_CLAUDE_MDS") or paths.start not in folder.parents:
        return []
    names: tuple[str, ...] = (*_CLAUDE_FILES, _LOCAL_FILE)
    rivals = [*_claude_files(paths), *(folder / name for name in names)]
    for path in rivals:
        reader.watch(path)
    loader = _Loader(paths, settings, reader)
    if not any(map(os.path.isfile, rivals)):
        names = _AGENTS_FILES
    for name in names:
        loader.load_file(folder / name, "nested", paths.boundary(folder))
    return list(loader.files.values())


class _Loader:
    """Loads each file once, followed by what it imports."""

    def __init__(self, paths: ClaudePaths, settings: ClaudeSettings, reader: Reader) -> None:
        self.files: dict[Path, InstructionFile] = {}  # by real path
        self._paths = paths
        self._settings = settings
        self._reader = reader

    def has_loaded(self, path: Path) -> bool:
        return real_path(path) in self.files

    def load_user_folder(self) -> None:
        self.load_file(self._paths.user / "CLAUDE.md", "", None)
        self._load_rules(self._paths.user, "", None, self._paths.start)

    def load_folder(self, folder: Path, names: tuple[str, ...], when: Condition) -> None:
        boundary = self._paths.boundary(folder)
        if not self._paths.is_other_checkout(folder):
            for name in names:
                path = folder / name
                if path.parent != self._paths.user:
                    self.load_file(path, when, boundary)
            if folder / ".claude" != self._paths.user:
                self._load_rules(folder / ".claude", when, boundary, folder)
        self.load_file(folder / _LOCAL_FILE, when, boundary)

    def watch_for_claude_files(self) -> None:
        """Watch for a new CLAUDE.md here or above, which would take the place of the AGENTS.md files."""
        if any(file.page.path.name == "AGENTS.md" for file in self.files.values()):
            for path in _claude_files(self._paths):
                self._reader.watch(path)

    def report_skipped_agents_file(self) -> None:
        path = self._paths.start / "AGENTS.md"
        if os.path.isfile(path) and not self.has_loaded(path):
            self._reader.problems.append(Problem(Reason.AGENTS_FILE_SKIPPED, path, 1))

    def load_file(self, path: Path, when: Condition, boundary: Path | None) -> None:
        page = self._read(path, when, boundary)
        if page:
            self._add(InstructionFile(page, "instructions", when, boundary))

    def _load_rules(self, claude_folder: Path, when: Condition, boundary: Path | None, rules_of: Path) -> None:
        for path in self._reader.markdown_below(claude_folder / "rules", boundary):
            page = self._read(path, when, boundary)
            if page:
                self._add(InstructionFile(page, "rule", when, boundary, rules_of=rules_of))

    def _read(self, path: Path, when: Condition, boundary: Path | None) -> Page | None:
        if self._is_duplicate(real_path(path), when):
            return None
        if not self._settings.excludes(path):
            return self._reader.page(path, boundary)
        if os.path.isfile(path):
            self._reader.turned_off.append(path)
        return None

    def _add(self, file: InstructionFile) -> None:
        real = real_path(file.page.path)
        if file.rules_of and not file.when and file.page.globs:
            file = file._replace(when="paths")
        if self._is_duplicate(real, file.when):
            return
        self.files.pop(real, None)  # it was on demand, and now takes its place among those that always load
        self.files[real] = file
        for reference in file.page.imports():
            self._import(file, reference)

    def _is_duplicate(self, real: Path, when: Condition) -> bool:
        """Return whether the file is loaded already, unless it was only on demand and now is not."""
        earlier = self.files.get(real)
        if earlier is None:
            return False
        return earlier.when == "" or when != ""

    def _import(self, parent: InstructionFile, reference: Reference) -> None:
        path = _resolve_import(parent.page.path, reference.target)
        reason = _why_not_imported(path, parent)
        if not reason:
            self._load_import(parent, path)
        elif self._is_worth_reporting(reason, reference.target, path):
            self._reader.problems.append(Problem(reason, parent.page.path, reference.line, reference.target))

    def _is_worth_reporting(self, reason: Reason, target: str, path: Path) -> bool:
        if reason == Reason.IMPORT_MISSING:
            return not os.path.isdir(path) and _is_meant_as_a_path(target, path)
        return reason != Reason.IMPORT_TOO_DEEP or not self.has_loaded(path)

    def _load_import(self, parent: InstructionFile, path: Path) -> None:
        when = self._condition_of_import(parent, path)
        page = self._read(path, when, parent.boundary)
        if page:
            self._add(parent._replace(page=page, kind="import", when=when, import_depth=parent.import_depth + 1))

    def _condition_of_import(self, parent: InstructionFile, path: Path) -> Condition:
        # A rule's `paths` do not apply to what it imports.
        if parent.when not in ("", "paths"):
            return parent.when
        if parent.boundary and not path.is_relative_to(self._paths.start):
            return "approval"
        return ""


def _claude_files(paths: ClaudePaths) -> list[Path]:
    """Return the possible CLAUDE.md files. If any of them exists, Claude Code does not read AGENTS.md."""
    files = [folder / name for folder in paths.ancestry for name in (*_CLAUDE_FILES, _LOCAL_FILE)]
    return [path for path in files if path != paths.user / "CLAUDE.md"]


def _why_not_imported(path: Path, parent: InstructionFile) -> Reason | None:
    if not is_allowed(path, parent.boundary):
        return Reason.IMPORT_OFF_LIMITS
    if not os.path.exists(path) or os.path.isdir(path):
        return Reason.IMPORT_MISSING
    if path.suffix and path.suffix.lower() not in TEXT_SUFFIXES:
        return Reason.IMPORT_NOT_TEXT
    if parent.import_depth == MAX_IMPORT_DEPTH:
        return Reason.IMPORT_TOO_DEEP
    return None


def _resolve_import(importer: Path, target: str) -> Path:
    path = real_path(importer).parent / target
    if target.startswith("~/"):
        path = Path.home() / target.removeprefix("~/")
    return Path(os.path.normpath(path))


def _is_meant_as_a_path(target: str, path: Path) -> bool:
    """Tell a missing file from a name such as @types/node."""
    return path.suffix.lower() == ".md" or target.startswith(("./", "../", "~/"))
