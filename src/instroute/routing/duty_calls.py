"""What one tool call means for the duties, step by step: its edits, its runs of required commands and its occasions."""

from __future__ import annotations

import os

from instroute.project.root import absolute_path
from instroute.routing import tool_rules
from instroute.shell.programs import line_only_looks, may_touch_files, may_write_folders, only_looks, searchable
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from instroute.events import Event, Tool
    from instroute.index.acts import Duty
    from instroute.index.reader import Index
    from instroute.routing.state import Required
    from instroute.shell.line import Pipeline

# What these bring into the files was written elsewhere, or by git's own hooks. It is no edit.
_GIT_UPDATES = ("commit", "pull", "merge", "rebase", "switch", "checkout", "reset")
_STAGING_TRACKED = ("git commit -a", "git commit --all", "git add -u", "git add --update")
_NEVER_FAILING = ("cd", "export", "echo", "set", "source")
_MANIFESTS = ("package.json", "Makefile", "pyproject.toml", "Cargo.toml", "go.mod", "justfile")
_WRITING_WORDS = ("edit", "write", "create", "replace", "insert", "update", "delete", "move", "apply", "run", "exec")


class Step(Value):
    """One pipeline of a shell line, or the whole of any other call."""

    folder: str | None  # absolute; None if only the shell knows
    occasions: Sequence[Duty] = ()  # the duties that are due before it
    edits: Sequence[Duty] = ()  # those for which it is an edit
    written: Sequence[str] = ()  # the absolute paths that it shows to be changed
    runs: Sequence[Required] = ()
    stages: Sequence[str] = ()  # the absolute paths and patterns that it adds to a commit
    stages_tracked: bool = False  # as `git commit -a` does
    git_command: str = ""
    updates_files: bool = False  # as `git pull` does
    may_edit: bool = False  # it is no update by git, and is not known to change nothing
    in_background: bool = False
    may_fail: bool = False  # its failure may be the line's
    is_piped: bool = False

    @property
    def changes_by_itself(self) -> bool:
        """Whether it is a check or an update by git, whose own changes are no edits."""
        return bool(self.runs) or self.updates_files


def steps_of(index: Index, event: Event, tool: Tool, duties: Sequence[Duty]) -> list[Step]:
    occasions = [duty for duty in duties if any(tool_rules.is_named(tool, name) for name in duty.tools)]
    steps = [Step(folder=event.cwd, occasions=occasions, git_command=_git_command_of(tool))]
    if tool.kind == "shell" and _may_matter(searchable(tool), event, duties):
        pipelines = tool_rules.parsed(tool, event.cwd).pipelines()
        steps += [_step_of(pipeline, index, event, duties) for pipeline in pipelines]
    if event.kind == "after_tool":
        if any(step.changes_by_itself for step in steps):
            tool = tool.replace(changed=[])
        edits = _edited(index, event, duties, tool_rules.edited_by(tool), [])
        steps.append(Step(folder=event.cwd, edits=edits))
    return steps


def could_write(tool: Tool) -> bool:
    if tool.kind == "shell":
        return not line_only_looks(tool.command)
    if tool.kind == "other":
        name = tool.name.lower()
        is_mcp = "mcp" in name or "-" in name
        return is_mcp and any(word in name for word in _WRITING_WORDS)
    return tool.kind in ("edit", "write")


def failed_run(steps: Sequence[Step]) -> Required | None:
    """Return the required command that did not pass, in a line whose failure can have no other cause."""
    failing = [step for step in steps if step.may_fail]
    if failing and all(step.runs for step in failing) and not failing[-1].is_piped:
        return failing[-1].runs[-1]  # it failed, or an earlier check kept it from running
    return None


def covered_by(steps: Sequence[Step], duties: Sequence[Duty]) -> set[Required]:
    """Return the required commands that need no new run for what a call has changed."""
    if any(step.runs and step.in_background for step in steps):
        return set()
    if not any(step.runs for step in steps) and any(step.may_edit for step in steps):
        return set()  # as in `python edit.py && git commit`
    covered = set(keys_of(duties))
    for step in steps:
        covered = covered.difference(keys_of(step.edits)).union(step.runs)
    return covered


def keys_of(duties: Iterable[Duty]) -> list[Required]:
    return [required for duty in duties for required in duty.keys]


def _git_command_of(tool: Tool) -> str:
    """Return what a tool such as `mcp__git__git_commit` does."""
    return next((word for word in ("commit", "push") if word in tool.name.lower()), "")


def _may_matter(line: str, event: Event, duties: Sequence[Duty]) -> bool:
    """Return whether a shell line is worth parsing."""
    if any(_may_be_named(line, duty) for duty in duties):
        return True
    if event.is_live and "git" in line and not set(line.split()).isdisjoint(_GIT_UPDATES):
        return True
    return event.kind == "after_tool" and (may_touch_files(line) or may_write_folders(line))


def _may_be_named(line: str, duty: Duty) -> bool:
    if any(requirement.may_run(line) for requirement in duty.requires):
        return True
    return any(rule.may_run(line) for rule in duty.commands)


def _step_of(pipeline: Pipeline, index: Index, event: Event, duties: Sequence[Duty]) -> Step:
    folder = _folder_of(pipeline, event.cwd)
    runs = []
    occasions = []
    for duty in duties:
        if attempted := _attempted(pipeline, duty):
            if not _is_another_package(folder, duty, index):
                runs += attempted
        elif _is_occasion(pipeline, duty):
            occasions.append(duty)
    step = Step(
        folder=folder,
        occasions=occasions,
        runs=runs,
        in_background=pipeline.in_background,
        may_fail=any(words[0] not in _NEVER_FAILING for words in pipeline.commands),
        is_piped=pipeline.is_piped,
    )
    if not runs:  # what a check redirects is only its log
        written = [absolute_path(path, event.cwd) for path in pipeline.written]
        step = step.replace(written=written, edits=_edited(index, event, duties, written, pipeline.replaced))
    return _with_git_effects(step, pipeline)


def _folder_of(pipeline: Pipeline, cwd: str) -> str | None:
    if pipeline.folder is None:
        return None
    return absolute_path(pipeline.folder, cwd)


def _with_git_effects(step: Step, pipeline: Pipeline) -> Step:
    command = next((word for word in ("push", "add", *_GIT_UPDATES) if pipeline.runs(["git", word])), "")
    if not command:
        harmless = (words[0] in _NEVER_FAILING or only_looks(words) for words in pipeline.commands)
        return step.replace(may_edit=not (all(harmless) or pipeline.runs(["git", "stash"])))
    step = step.replace(git_command=command, updates_files=command in _GIT_UPDATES and not pipeline.written)
    if any(pipeline.runs(form.split()) for form in _STAGING_TRACKED):
        return step.replace(stages_tracked=True)
    return step.replace(stages=_staged_by(pipeline, command, step.folder))


def _staged_by(pipeline: Pipeline, command: str, folder: str | None) -> list[str]:
    """Return the operands of `git add` or `git commit` as paths. A message is among them, and names no file."""
    from instroute.shell.arguments import operands_in

    if command not in ("add", "commit"):
        return []
    words = next((words for words in pipeline.commands if command in words), [command])
    operands = operands_in(words[words.index(command) + 1 :])
    if folder is None or (command == "add" and _may_name_any_file(operands)):
        return [os.sep]
    return [absolute_path(word, folder) for word in operands]


def _may_name_any_file(operands: list[str]) -> bool:
    return not operands or any(sign in word for word in operands for sign in "$`{:")


def _attempted(pipeline: Pipeline, duty: Duty) -> list[Required]:
    from instroute.shell.equivalents import attempts

    commands = pipeline.commands + pipeline.spellings
    attempted = []
    for requirement in duty.requires:
        if any(attempts(commands, tool_rules.words_to_find(rule)) for rule in requirement.commands):
            attempted.append((duty.name, requirement.written))
    return attempted


def _is_occasion(pipeline: Pipeline, duty: Duty) -> bool:
    from instroute.shell.equivalents import is_rehearsal

    rules = tool_rules.rules_run_in(pipeline, duty.commands)
    return any(not is_rehearsal(pipeline.commands, rule.words) for rule in rules)


def _is_another_package(folder: str | None, duty: Duty, index: Index) -> bool:
    """Return whether `folder` is a package of its own inside the project, and has none of the duty's files."""
    if folder is None or not duty.has_paths or not folder.startswith(os.path.join(index.header.root or folder, "")):
        return False
    if not any(os.path.isfile(os.path.join(folder, name)) for name in _MANIFESTS):
        return False
    if os.path.exists(os.path.join(folder, ".git")):  # a worktree inside the project
        return False
    inside = os.path.relpath(folder, index.header.root).replace(os.sep, "/") + "/"
    return not any(_may_match_in(glob.written, inside) for glob in index.acts.globs(duty.number))


def _may_match_in(glob: str, folder: str) -> bool:
    if glob.startswith("!"):
        return False
    if "/" not in glob.rstrip("/"):  # it matches at any depth
        return True
    start = glob.removeprefix("./").lstrip("/")
    for wildcard in "*?[{":
        start = start.partition(wildcard)[0]
    return start.startswith(folder) or folder.startswith(start)


def _edited(index: Index, event: Event, duties: Sequence[Duty], written: list[str], replaced: list[str]) -> list[Duty]:
    """Return the duties for which a change of these paths is an edit."""
    inside = tool_rules.paths_in_project(index, event, written)
    if all(".git" in path.split("/") for path in inside):
        return []
    matched = tool_rules.match_edits(index, event, written, replaced)
    return [duty for duty in duties if duty.number in matched or not duty.has_paths]
