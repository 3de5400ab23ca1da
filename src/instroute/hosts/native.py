"""What a host puts in the model's context by itself, in the same form for every host."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

# Called with each path before it is looked at, whether or not it exists, so that a change is noticed.
DependOn = Callable[[Path], object]


class NativeFile(NamedTuple):
    """A file that is in the context from its start."""

    path: Path
    text: str  # as the model gets it


class OnDemandFile(NamedTuple):
    """A file whose whole text the host adds once the agent has used a matching file."""

    path: Path
    text: str
    globs: Sequence[str]  # gitignore-style, from `base`
    base: Path
    tools: Sequence[str]  # the kinds of tool whose call makes the host add it, such as "read"

    @classmethod
    def in_folder(cls, folder: Path, path: Path, text: str, tools: Sequence[str]) -> "OnDemandFile":
        """Return a file that the host adds for any file below `folder`."""
        return cls(path, text, ["**"], folder, tools)


class NativeSkill(NamedTuple):
    """A skill that the host lists for the model."""

    name: str  # by which the model calls it
    path: Path  # of its SKILL.md


class NativeContext(NamedTuple):
    files: Sequence[NativeFile] = ()
    on_demand: Sequence[OnDemandFile] = ()
    skills: Sequence[NativeSkill] = ()
    turned_off: Sequence[Path] = ()  # skills and rules that the host would offer, if a setting did not say otherwise
    overrides: Sequence[Path] = ()  # a subfolder's files that only this host reads, in place of one that is turned off
