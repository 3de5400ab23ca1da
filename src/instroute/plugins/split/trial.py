"""Trying a split on the project's past conversations, before it is written."""

from pathlib import Path

from instroute import InstrouteError
from instroute.plugins.split.originals import read_inside
from instroute.plugins.split.repository import list_files
from instroute.plugins.split.split_texts import topic_path
from instroute.plugins.split.splitting import MAX_BYTES, Split, plan_split
from instroute.plugins.split.topic_plan import fingerprint, fingerprint_in
from instroute.project.boundary import real_path
from instroute.project.root import find_root
from instroute.project.walk import MARKDOWN
from instroute.toolkit.replay import Report, replay

_MAX_CONVERSATIONS = 100  # the latest, so that `split` stays quick
_USUAL_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md")


def try_split(split: Split) -> Report:
    return replay(split.root, planned=files_of(split), latest=_MAX_CONVERSATIONS)


def files_of(split: Split) -> dict[Path, str]:
    """Return the core and the topics."""
    topics = {split.root / topic_path(name): text for name, text in split.rendering.files.items()}
    return {split.root / split.file: split.rendering.core, **topics}


def planned_files(plan: Path) -> dict[Path, str]:
    """Return what a saved plan would write, or for a Markdown file, what `split` proposes."""
    is_saved = plan.suffix.lower() not in MARKDOWN
    split = plan_split(_file_for(plan), plan) if is_saved else plan_split(plan)
    if not split.topics:
        raise InstrouteError(f"There is no split to try. {split.why_whole}", plan)
    return files_of(split)


def _file_for(plan: Path) -> Path:
    """A plan has only the fingerprint of its file."""
    wanted = fingerprint_in(plan)
    root = Path(find_root(real_path(Path.cwd())))
    for name in (*_USUAL_FILES, *list_files(root)):
        if name.lower().endswith(MARKDOWN) and _fingerprint_of(root / name, root) == wanted:
            return root / name
    raise InstrouteError("No file here is the one that this plan is for. Make a new one with `split --save`.", plan)


def _fingerprint_of(path: Path, root: Path) -> str:
    try:
        return fingerprint(read_inside(path, root)) if path.stat().st_size <= MAX_BYTES else ""
    except (InstrouteError, OSError):
        return ""
