"""Finding a project's memory, also after the project has moved.

All of it is in the user's data folder, so a repository cannot change it. A moved project is recognized by what the file
system says of it, never by a file's content.
"""

import hashlib
import json
import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from instroute import InstrouteError
from instroute.project.root import PROJECT_LIBRARY, checkouts_around, find_project_library
from instroute.project.worktrees import main_checkout
from instroute.storage.atomic import replace_file
from instroute.storage.folders import user_folder
from instroute.text.files import FilePath

_SETTINGS = "memory.json"
_IDENTITY = "project.json"
_MAX_ENTRIES = 30  # of each folder; hidden ones sort first, and change least
_SCHEME_AND_USER = re.compile(r"^(?:\w+://)?(?:[^/]*@)?")


class Footprint(NamedTuple):
    """What the file system said of a folder when it was last seen."""

    path: str
    inode: int
    entries: dict[str, int]  # each entry's inode, by "time size name"; a folder's name ends in a slash

    def is_same_folder(self, now: "Footprint") -> bool:
        # A deleted folder's inode is soon used again, so an entry must be untouched too.
        return self.inode == now.inode and bool(self.entries.items() & now.entries.items())

    def is_copied_in(self, now: "Footprint") -> bool:
        kept = self.entries.keys() & now.entries.keys()
        return 2 * len(kept) > len(self.entries)

    def is_edited_into(self, now: "Footprint") -> bool:
        """Return whether this folder, with neither git nor a library, was only edited.

        A day's work may touch every entry of such a folder, so its inode and one name in common are enough.
        """
        names = self._names()
        if any(not name.startswith("/") for name in names):
            return False
        return self.inode == now.inode and bool(names & now._names())

    def _names(self) -> set[str]:
        return {entry.split(" ", 2)[-1] for entry in self.entries}


class Identity(NamedTuple):
    """The project that a memory belongs to."""

    folder: Footprint
    checkout: Footprint  # the main checkout, or without git the same as `folder`
    origin: str = ""  # a hash, since a URL may contain a password

    def is_same_project(self, now: "Identity") -> bool:
        """Return whether `now` is this very project, wherever it is. A copy or a clone is not."""
        if self.folder.is_same_folder(now.folder):
            return True
        # A change of branch may delete a folder of the checkout, and make it anew.
        return self._place() == now._place() and self.checkout.is_same_folder(now.checkout)

    def is_replaced_by(self, now: "Identity") -> bool:
        """Return whether `now` is this project, edited, restored or cloned again at the same path."""
        if self.folder.path != now.folder.path:
            return False
        # Folders change too often to go by, so where there was no file, the path decides.
        had_no_file = all(entry.endswith("/") for entry in self.checkout.entries)
        if had_no_file or self.checkout.is_copied_in(now.checkout) or self.checkout.is_edited_into(now.checkout):
            return True
        return bool(self.origin) and self.origin == _origin_of(now.checkout.path)

    def as_bytes(self) -> bytes:
        """Return the record to store. The origin is looked up this late because that runs git."""
        record = {"folder": self.folder, "checkout": self.checkout, "origin": _origin_of(self.checkout.path)}
        return json.dumps(record).encode()

    def _place(self) -> str:
        return self.folder.path.removeprefix(self.checkout.path)


class MemoryLocation:
    """The paths of the memory of the project around `start`, which need not exist yet."""

    def __init__(self, start: FilePath = ".") -> None:
        self._locate(Path(start).resolve())
        if self.is_enabled():
            with suppress(OSError):  # a full disk must not stop a search
                self._record_identity()
        elif self.root == self.checkout and not (self.root / PROJECT_LIBRARY).is_dir():
            self._share_with_superproject()

    def _locate(self, here: Path) -> None:
        self.checkout = _find_checkout(here)
        self.root = _find_project(here, self.checkout)
        top = self.checkout or self.root
        main = Path(main_checkout(top)) if self.checkout else top
        self._identity = Identity(_footprint(main / self.root.relative_to(top)), _footprint(main))
        self.home = _find_home(self._identity)  # private, and shared by the project's worktrees
        self.settings_file = self.home / _SETTINGS
        self.hot_note = self.home / "hot.md"
        self.checkpoints = self.home / "checkpoints"
        self.default_notes = self.home / "notes"

    def _share_with_superproject(self) -> None:
        """Use the memory of the project around this checkout, if this is one of its submodules."""
        outer_checkout = _find_checkout(self.root.parent)
        if outer_checkout is None or outer_checkout == self.root:
            return
        from instroute.plugins.memory.git_state import has_submodule

        outer = MemoryLocation(self.root.parent)
        if outer.is_enabled() and has_submodule(outer_checkout, self.root):
            self._locate(outer.root)

    def is_enabled(self) -> bool:
        return self.settings_file.is_file()

    def make_private(self, folder: Path) -> None:
        """Make `folder`, which is in `home`, so that only the user can enter it."""
        for path in (self.home.parent, self.home, folder):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.chmod(0o700)
        self._record_identity()

    def notes_folder(self) -> Path:
        try:
            return _read_settings(self.home) or self.default_notes
        except FileNotFoundError:
            raise InstrouteError(
                f"This project has no memory yet. Run `instroute memory init`.{self._hint()}"
            ) from None
        except (ValueError, KeyError, TypeError) as error:
            raise InstrouteError("is damaged. Run `instroute memory init` again.", self.settings_file) from error

    def use_notes_folder(self, folder: Path) -> None:
        named = None if folder == self.default_notes else str(folder)
        replace_file(self.settings_file, json.dumps({"dir": named}).encode(), private=True)

    def _hint(self) -> str:
        """Point to notes that may be this project's, as after a move to another disk."""
        now = self._identity
        for home, earlier in _identities().items():
            was_here = earlier.folder.path == now.folder.path
            has_left = earlier.folder.is_copied_in(now.folder) and not os.path.exists(earlier.folder.path)
            if was_here or has_left:
                notes = _chosen_folder(home) or home / self.default_notes.name
                return f' To use the notes of the project that was at {earlier.folder.path}, add --dir "{notes}".'
        return ""

    def _record_identity(self) -> None:
        file = self.home / _IDENTITY
        earlier = _read_identity(file)
        now = self._identity
        if earlier and (earlier.folder, earlier.checkout) == (now.folder, now.checkout):
            return
        if earlier:
            self._follow_notes(earlier)
        replace_file(file, now.as_bytes(), private=True)

    def _follow_notes(self, earlier: Identity) -> None:
        """Update the setting for notes that are kept inside the project, and so have moved with it."""
        notes = _chosen_folder(self.home)
        now = self._identity
        for old, new in ((earlier.folder.path, now.folder.path), (earlier.checkout.path, now.checkout.path)):
            if notes and old != new and notes.is_relative_to(old):
                moved = Path(new, notes.relative_to(old))
                if moved.is_dir():
                    self.use_notes_folder(moved)
                    return


def check_notes_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InstrouteError("is missing. Restore it, or run `instroute memory init --dir DIR`.", folder)


def _read_settings(home: Path) -> Path | None:
    named = json.loads((home / _SETTINGS).read_bytes())["dir"]
    if not named:
        return None
    return Path(named)


def _chosen_folder(home: Path) -> Path | None:
    try:
        return _read_settings(home)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _find_home(now: Identity) -> Path:
    """Find the project's private folder, which keeps its name when the project moves, or else a free name."""
    known = _identities()
    for belongs in (Identity.is_same_project, Identity.is_replaced_by):
        for home, earlier in known.items():
            if belongs(earlier, now):
                return home
    # A folder from version 0.1.0 has no identity yet, and goes to the project at its path.
    first = home = _all_homes() / _project_key(Path(now.folder.path))
    number = 1
    while home in known:
        number += 1
        home = first.with_name(f"{first.name}-{number}")
    return home


def _all_homes() -> Path:
    return Path(user_folder("data"), "memory")


def _identities() -> dict[Path, Identity]:
    found = {file.parent: _read_identity(file) for file in sorted(_all_homes().glob(f"*/{_IDENTITY}"))}
    return {home: identity for home, identity in found.items() if identity}


def _find_checkout(here: Path) -> Path | None:
    for checkout in map(Path, checkouts_around(here)):
        # A repository of dotfiles does not make one project of everything in the home folder.
        if checkout != Path.home():
            return checkout
    return None


def _find_project(here: Path, checkout: Path | None) -> Path:
    """Find the folder with the library, or else the checkout.

    `find_root` also stops at a vault, which would give some projects another key and so hide their notes.
    """
    library = find_project_library(here)
    if not library:
        return checkout or here
    root = Path(library).parent
    if checkout and not root.is_relative_to(checkout):
        return checkout  # a repository of its own, below some other project
    return root


def _project_key(path: Path) -> str:
    """Name the project's folder after its path in the main checkout. Users' notes are stored under this name."""
    name = re.sub(r"[^\w-]+", "-", path.name)
    code = hashlib.sha256(os.fsencode(path)).hexdigest()
    return f"{name[:40]}-{code[:16]}"


def _read_identity(file: Path) -> Identity | None:
    try:
        record = json.loads(file.read_bytes())
        footprints = (record["folder"], record["checkout"])
        folder, checkout = (Footprint(str(path), inode, dict(entries)) for path, inode, entries in footprints)
        return Identity(folder, checkout, record["origin"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _footprint(folder: Path) -> Footprint:
    inode = 0
    entries = {}
    with suppress(OSError):
        inode = folder.stat().st_ino
    for part in ("", ".git", PROJECT_LIBRARY):
        with suppress(OSError):
            for name in sorted(os.listdir(folder / part))[:_MAX_ENTRIES]:
                status = os.lstat(folder / part / name)
                slash = "/" if stat.S_ISDIR(status.st_mode) else ""
                entries[f"{status.st_mtime_ns} {status.st_size} {part}/{name}{slash}"] = status.st_ino
    return Footprint(str(folder), inode, entries)


def _origin_of(checkout: str) -> str:
    """Hash the address that a checkout was cloned from, alike for SSH and HTTPS. A repository cannot choose it."""
    from instroute.plugins.memory.git_state import origin_url

    url = origin_url(Path(checkout))
    if not url:
        return ""
    address = _SCHEME_AND_USER.sub("", url).replace(":", "/").rstrip("/").removesuffix(".git")
    return hashlib.sha256(address.encode()).hexdigest()
