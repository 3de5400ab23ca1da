"""The files that a split would write, for `instroute replay --plan` to try on past conversations."""

from contextlib import suppress
from pathlib import Path

from instroute import InstrouteError
from instroute.plugins.split.originals import fingerprint_of, project_root
from instroute.plugins.split.repository import list_files
from instroute.plugins.split.splitting import MAX_BYTES, plan_split
from instroute.plugins.split.topic_plan import fingerprint_in
from instroute.project.walk import MARKDOWN

_USUAL_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md")


def planned_files(plan: Path) -> dict[Path, str]:
    """Return the files that a saved plan would write. If `plan` is a Markdown file, use the proposed plan for it."""
    if plan.suffix.lower() in MARKDOWN:
        split = plan_split(plan)
    else:
        file = _file_for(plan)
        split = plan_split(file, plan)
    if not split.topics:
        raise InstrouteError(f"There is no split to try. {split.why_whole}", plan)
    return split.files


def _file_for(plan: Path) -> Path:
    """Find the file that a saved plan is for. The plan has only its fingerprint, and not its name."""
    wanted = fingerprint_in(plan)
    root = project_root()
    for name in (*_USUAL_FILES, *list_files(root)):
        path = root / name
        with suppress(InstrouteError, OSError):
            is_candidate = name.lower().endswith(MARKDOWN) and path.stat().st_size <= MAX_BYTES
            if is_candidate and fingerprint_of(path, root) == wanted:
                return path
    raise InstrouteError("No file here is the one that this plan is for. Make a new one with `split --save`.", plan)
