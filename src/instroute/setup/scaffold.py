"""Planning the files that a project's library lacks. No file is changed, except that `--adopt` adds to `sources`."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from instroute.errors import InstrouteError
from instroute.library.fields import read_fields
from instroute.library.folder import LibraryFolder
from instroute.library.formats import SKILL_RULES, find_sources
from instroute.library.keymaps import names_in_keymaps
from instroute.library.loader import CONFIG_NAMES
from instroute.library.schema import CONFIG_KEYS, given_values
from instroute.library.yamltree import is_empty, parse_yaml
from instroute.project.boundary import check_destination, real_path, stays_inside
from instroute.project.files import read_text
from instroute.project.root import PROJECT_LIBRARY, VAULT_INSTRUCTIONS
from instroute.setup.starters import KEYMAP_HEAD, starter_entries, starter_files
from instroute.setup.yaml_text import split_bom, with_item, with_last_line_ended
from instroute.storage.stamps import Watch
from instroute.text.files import newline_of, with_plain_lines

_PLACEHOLDER = re.compile(r"^# (?=sources: \[\]\r?$)", re.MULTILINE)  # the template has the key as a comment


class ConfigFile(NamedTuple):
    """A project's config.yaml as `init` found it, or else the template."""

    name: str  # from the project's root
    text: str
    exists: bool
    sources: list[Path]
    error: InstrouteError | None = None  # why it could not be read

    def with_sources(self, folders: Sequence[str]) -> str:
        """Return its text with `folders` added to `sources`. Raises InstrouteError."""
        if self.error:
            raise self.error
        expected = _settings(self.text, self.name)
        bom, text = split_bom(with_last_line_ended(self.text))
        if folders and "sources" not in expected:
            text = _PLACEHOLDER.sub("", text, count=1)
        for folder in folders:
            text = with_item(text, "sources", folder, newline_of(text))
            expected.setdefault("sources", []).append(folder)
        with suppress(InstrouteError):
            if _settings(text, self.name) == expected:
                return bom + text
        remedy = f"Add {', '.join(folders)} to `sources`."
        raise InstrouteError(f"has a form that cannot be changed safely. {remedy}", self.name)


class Scaffold(NamedTuple):
    files: dict[Path, bytes]
    added: list[str]  # the starter's instructions that are copied
    adopted: list[str]  # the folders of rules that are added to `sources`
    not_adopted: list[str]  # those that were found, and stay out of it
    config: ConfigFile


def plan_library(root: Path, starter: str, loaded: Collection[str], adopt: bool) -> Scaffold:
    """Plan the library. `loaded` has the folders of rules that the project's hosts load by themselves."""
    instructions = root / PROJECT_LIBRARY / "instructions"
    plan = _plan_config(root, loaded, adopt)
    present = _names_in(instructions, root)
    for source in [*plan.config.sources, *map(root.joinpath, plan.adopted)]:
        present |= _names_in(source, root)

    for name, content in starter_files(starter).items():
        path = instructions / f"{name}.md"
        if name not in present and not os.path.lexists(path):
            plan.files[path] = content
            plan.added.append(name)
    if not plan.added and not os.path.lexists(instructions):
        plan.files[instructions / ".gitkeep"] = b""

    entries = starter_entries(starter)
    if VAULT_INSTRUCTIONS in plan.adopted:
        # A vault's own files get the keywords that the `notes` starter has for files of the same name.
        names = _names_in(root / VAULT_INSTRUCTIONS, root)
        entries |= {name: entry for name, entry in starter_entries("notes").items() if name in names}
    plan.files.update(_plan_keymap(root, starter, entries, present.union(plan.added)))
    return plan


def _plan_config(root: Path, loaded: Collection[str], adopt: bool) -> Scaffold:
    """Plan the folders that join `sources`. Unasked, an existing config.yaml gets none."""
    config = _read_config(root)
    unlisted = _unlisted_folders(root, config)
    adopted = []
    if adopt:
        adopted = unlisted
    elif not config.exists:
        adopted = [folder for folder in unlisted if folder in loaded or folder == VAULT_INSTRUCTIONS]

    files = {}
    if adopted or not config.exists:
        files[root / config.name] = config.with_sources(adopted).encode()
    not_adopted = [folder for folder in unlisted if folder not in adopted]
    return Scaffold(files, added=[], adopted=adopted, not_adopted=not_adopted, config=config)


def _unlisted_folders(root: Path, config: ConfigFile) -> list[str]:
    """Return the project's folders of rules that are not in `sources`."""
    found = [folder for folder in find_sources(root) if stays_inside(root / folder, root)]
    return [folder for folder in found if real_path(root / folder) not in config.sources]


def _read_config(root: Path) -> ConfigFile:
    library = root / PROJECT_LIBRARY
    paths = {path.name.lower(): path for path in library.glob("*")}
    path = next((paths[name] for name in CONFIG_NAMES if name in paths), None)
    if path is None:
        template = Path(__file__).with_name("config_template.yaml").read_text(encoding="utf-8")
        return ConfigFile(f"{PROJECT_LIBRARY}/config.yaml", template, exists=False, sources=[])

    name = path.relative_to(root).as_posix()
    try:
        check_destination(path, root)
        text = read_text(path)
        written = _settings(text, name).get("sources", [])
    except InstrouteError as error:  # routing reports it, and only a change of this file needs to
        return ConfigFile(name, "", exists=True, sources=[], error=error)
    place = LibraryFolder("project", str(library), Watch())
    sources = [real_path(Path(place.resolve(source.removesuffix(SKILL_RULES)))) for source in written]
    return ConfigFile(name, text, exists=True, sources=sources)


def _settings(text: str, file: str) -> dict[str, list[Any]]:
    """Return the values in the text of a config.yaml, as routing reads them. Raises InstrouteError."""
    node = parse_yaml(with_plain_lines(text), file)
    if node is None or is_empty(node):
        return {}
    try:
        fields = read_fields(node, CONFIG_KEYS, file, [])
    except ValueError as error:
        raise InstrouteError(f"{error}.", file) from error
    return {name: given_values(fields, name) for name in fields}


def _names_in(folder: Path, root: Path) -> set[str]:
    """Return the lower-case names of the instructions directly in `folder`, which a starter's could shadow."""
    if not folder.is_dir() or not stays_inside(folder, root):
        return set()
    names = set()
    for file in folder.iterdir():
        if file.suffix.lower() == ".md" and file.is_file() and stays_inside(file, root):
            names.add(file.stem.lower())
    return names


def _plan_keymap(root: Path, starter: str, entries: dict[str, str], names: set[str]) -> dict[Path, bytes]:
    """Plan a new keymap with the `entries` for those of `names` that no keymap has yet."""
    if not entries:
        return {}
    library = root / PROJECT_LIBRARY
    unmapped = names - names_in_keymaps(library)
    wanted = [entry for name, entry in entries.items() if name in unmapped]
    if not wanted:
        return {}
    text = "\n".join([KEYMAP_HEAD, *wanted])
    return {_unused_keymap_path(library / "keymaps", starter): text.encode()}


def _unused_keymap_path(folder: Path, starter: str) -> Path:
    stem = "notes" if starter == "none" else starter  # without a starter, the entries are a vault's
    names = chain(["default", stem], (f"{stem}-{number}" for number in count(2)))
    paths = (folder / f"{name}.yaml" for name in names)
    return next(filterfalse(os.path.lexists, paths))
