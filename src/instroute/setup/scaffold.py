"""Planning the files that a project's library lacks. No file is changed, except that `--adopt` adds to `sources`."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from instroute.errors import InstrouteError
from instroute.library.folder import LibraryFolder
from instroute.library.formats import SKILL_RULES, find_sources
from instroute.library.keymaps import names_in_keymaps
from instroute.library.loader import CONFIG_NAMES
from instroute.project.boundary import check_destination, real_path, stays_inside
from instroute.project.files import read_text
from instroute.project.root import PROJECT_LIBRARY, VAULT_INSTRUCTIONS
from instroute.setup.config_sources import listed_sources, with_sources
from instroute.setup.starters import KEYMAP_HEAD, starter_entries, starter_files
from instroute.storage.stamps import Watch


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
        return with_sources(self.text, folders, self.name)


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
        written = listed_sources(text, name)
    except InstrouteError as error:  # routing reports it, and only a change of this file needs to
        return ConfigFile(name, "", exists=True, sources=[], error=error)
    place = LibraryFolder("project", str(library), Watch())
    sources = [real_path(Path(place.resolve(source.removesuffix(SKILL_RULES)))) for source in written]
    return ConfigFile(name, text, exists=True, sources=sources)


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
    path = folder / "default.yaml"
    if not os.path.lexists(path):
        return path
    stem = "notes" if starter == "none" else starter  # without a starter, the entries are a vault's
    path = folder / f"{stem}.yaml"
    number = 1
    while os.path.lexists(path):
        number += 1
        path = folder / f"{stem}-{number}.yaml"
    return path
