"""Where the conversations come from: transcripts, or else commits."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from instroute.errors import InstrouteError
from instroute.events import Tool
from instroute.hosts import DEFAULT_HOST
from instroute.hosts.recordings import Call, HostText, Prompt, Recording, Request, Step
from instroute.hosts.setup import host_setups, hosts_in_use
from instroute.project.git import Commit, recent_commits
from instroute.project.root import PROJECT_LIBRARY, find_root
from instroute.project.walk import walk_files
from instroute.terminal import with_progress
from instroute.text.estimate import likely_tokens

_ENDINGS = (".jsonl", ".jsonl.zst")
_REQUESTS_AFTER_EDITS = 20  # for testing and committing, through which all that has arrived is carried


def transcripts_of(root: Path) -> list[Path]:
    """Return the project's transcripts, latest first."""
    paths = [path for host in host_setups().values() for path in host.find_transcripts(root)]
    return sorted(paths, key=os.path.getmtime, reverse=True)


def past_conversations(root: Path, latest: int | None = None) -> Iterator[Recording]:
    """Yield the project's conversations that can be read, or only the `latest` ones, with a progress bar."""
    counted: set[str] = set()
    for path in with_progress(transcripts_of(root)[:latest], "Reading conversations"):
        if recording := read_transcript(path, root):
            yield without_copies(recording, counted)


def named_transcripts(paths: Sequence[Path]) -> list[Path]:
    """Return the files among `paths`, and the transcripts in the folders among them, each once."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = sorted(Path(entry.path) for entry in walk_files(str(path), _ENDINGS))
        if not found:
            raise InstrouteError("This folder has no transcript. Name one that has .jsonl files.", path)
        files += found
    return list({os.path.realpath(file): file for file in files}.values())


def read_transcript(path: Path, root: Path, with_texts: bool = False) -> Recording | None:
    """Return the conversation at `path` as if it had taken place at `root`, or None if no host can read it."""
    for host in host_setups().values():
        try:
            recording = host.read_transcript(path, with_texts)
        except OSError:
            return None
        if recording:
            return moved_to(root, recording._replace(path=str(path)))
    return None


def moved_to(root: Path, recording: Recording) -> Recording:
    """Rewrite a recording's paths to `root`. It may be from a worktree, an old location or another machine."""
    old_root = recording.launched_in
    if os.path.isdir(old_root):
        old_root = find_root(old_root)
    old_root = old_root.rstrip("/\\")
    if not old_root or old_root == str(root):
        return recording
    mention = re.compile(rf"(?<![\w.]){_spellings(old_root)}(?![\w-])")
    return recording._replace(steps=[_moved_step(step, mention, str(root)) for step in recording.steps])


def _spellings(folder: str) -> str:
    """Return a regular expression for `folder`. On Windows it has any case, either slash, and Git Bash's drive."""
    if folder[1:2] != ":":
        return re.escape(folder)
    parts = map(re.escape, re.split(r"[\\/]", folder[2:]))
    return rf"(?i:(?:{re.escape(folder[:2])}|/{re.escape(folder[0])})" + r"[\\/]".join(parts) + ")"


def _moved_step(step: Step, mention: re.Pattern[str], root: str) -> Step:
    def moved(text: str) -> str:
        return mention.sub(lambda _: root, text)

    def moved_call(call: Call) -> Call:
        tool = call.tool.replace(
            paths=list(map(moved, call.tool.paths)),
            changed=list(map(moved, call.tool.changed)),
            edits=[edit.replace(path=moved(edit.path)) for edit in call.tool.edits],
            command=moved(call.tool.command),
        )
        delegated = call.delegated and list(map(moved_call, call.delegated))
        return call._replace(tool=tool, cwd=moved(call.cwd), delegated=delegated)

    if isinstance(step, Prompt):
        return step._replace(text=moved(step.text))
    if isinstance(step, Call):
        return moved_call(step)
    return step


def commits_as_conversations(root: Path) -> list[Recording]:
    """Take each commit's subject as a prompt, and each file that it changed as one request's edit."""
    hosts = hosts_in_use(root)
    host = hosts[0].name if hosts else DEFAULT_HOST
    recordings = [_as_conversation(commit, host, root) for commit in recent_commits(root)]
    return [recording for recording in recordings if any(isinstance(step, Call) for step in recording.steps)]


def _as_conversation(commit: Commit, host: str, root: Path) -> Recording:
    steps: list[Step] = [Prompt(commit.subject, likely_tokens(commit.subject))]
    for path in commit.paths:
        if not path.startswith(f"{PROJECT_LIBRARY}/"):
            steps += [Request(), Call(Tool("edit", paths=[str(root / path)], id=path), str(root))]
    return Recording(commit.id, host, str(root), commit.time, steps + [Request()] * _REQUESTS_AFTER_EDITS)


def without_copies(recording: Recording, counted: set[str]) -> Recording:
    """Return the recording without the requests that a fork copied from its parent, which were paid for only once.

    Their text stays in the context. `counted` has the ids of the requests seen so far, and gains this recording's.
    """
    steps: list[Step] = []
    is_copy = False
    for step in recording.steps:
        if isinstance(step, Request):
            is_copy = step.id in counted
        if is_copy and isinstance(step, Request):
            steps.append(HostText(step.reply_tokens))
        elif is_copy and isinstance(step, Call):
            steps.append(HostText(step.input_tokens + step.result_tokens))
        else:
            steps.append(step)
    counted.update(step.id for step in steps if isinstance(step, Request) and step.id)
    return recording._replace(steps=steps)
