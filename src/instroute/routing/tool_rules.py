"""Matching `paths`, `commands` and `tools` against a tool call, and `paths` against the files that a prompt names."""

from __future__ import annotations

import os
import time

from instroute.index.acts import EVERY_GLOB
from instroute.project.root import absolute_path, checkout_of
from instroute.shell.programs import may_touch_files, may_write_folders, searchable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from instroute.events import Event, Tool
    from instroute.index.acts import CommandRule, Glob
    from instroute.index.reader import Index
    from instroute.routing.keywords import ByFile
    from instroute.shell.line import Pipeline, ShellLine

_PATCH_MARKS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_EDITING_KINDS = ("edit", "write")
_MAX_SECONDS = 1  # a repository's globs are not trusted to be quick
_MAX_PATHS = 500
_MAX_PATH_LENGTH = 400


def match_tool_rules(index: Index, event: Event, tool: Tool) -> tuple[ByFile, set[int]]:
    """Return the rules that a call fires, and the files among them that an edit, a command or a tool's name fired."""
    read = []
    if tool.kind not in _EDITING_KINDS:
        read += tool.paths
    written = edited_by(tool)
    replaced: list[str] = []
    commands = [(number, name) for number, name in index.acts.tool_names() if is_named(tool, name)]
    if line := parse_if_needed(index, event, tool):
        commands += _match_commands(index, searchable(tool), line)
        replaced = line.replaced
        read += line.read
        written += line.written

    reads = list(_match_paths(index, event, read).items())
    writes = list(match_edits(index, event, written, replaced).items())
    fired: ByFile = {}
    for number, rule in dict.fromkeys(commands + reads + writes):
        if number not in index.view.native:
            fired.setdefault(number, []).append(rule)
    return fired, {number for number, _ in commands + writes if number in fired}


def is_named(tool: Tool, written: str) -> bool:
    """Return whether a value of `tools` names `tool`."""
    name, written = tool.name.lower(), written.lower()
    if not all(part in name for part in written.split("*")):
        return False  # as for most calls, which so do without the regular expressions that fnmatch brings
    from fnmatch import fnmatchcase

    return fnmatchcase(name, written)


def edited_by(tool: Tool) -> list[str]:
    """Return the files that a file tool or a patch changes, or that the host says a shell line changed."""
    if tool.kind in _EDITING_KINDS:
        return tool.paths + patched_files(tool.command)
    return tool.changed + patched_files(tool.command)


def match_edits(index: Index, event: Event, written: list[str], replaced: list[str]) -> dict[int, str]:
    """Return, by file number, a glob for one of the paths that are written, or for something below a replaced one."""
    return _match_below(index, event, replaced) | _match_paths(index, event, written)


def paths_in_project(index: Index, event: Event, paths: list[str]) -> list[str]:
    """Return those of `paths` that are in the project, from its root."""
    if not paths:
        return []
    return _paths_from_root(_absolute_paths(paths, event.cwd), index.header.root or event.project)


def match_paths_in_prompt(index: Index, event: Event, prose: str) -> dict[int, str]:
    """Return, by file number, a glob that matches a path in `prose`."""
    chunks = prose.split()
    if not prose.isascii():  # Chinese and Japanese put no space around a path
        chunks += prose.encode("ascii", "replace").decode().replace("?", " ").split()
    paths = []
    for chunk in dict.fromkeys(chunks):
        path = _without_punctuation(chunk)
        if "://" not in chunk and _looks_like_a_file(path, event.cwd):
            paths.append(path)
        if len(paths) > _MAX_PATHS:
            break
    return _match_paths(index, event, paths)


def _without_punctuation(chunk: str) -> str:
    path = chunk.lstrip("\"'`([<@").rstrip("\"'`)]>.,;:!?").partition("#")[0].removeprefix("\\\\?\\")
    return path[:2] + path[2:].partition(":")[0]  # without a line number, but with a drive


def _looks_like_a_file(path: str, cwd: str) -> bool:
    if "/" in path or "\\" in path:
        return True
    if "." in path and not path.endswith(".js"):  # Node.js is no file
        return True
    return bool(path) and os.path.isfile(os.path.join(cwd, path))


def patched_files(command: str) -> list[str]:
    if "*** Begin Patch" not in command:
        return []
    return [line.partition(": ")[2] for line in command.splitlines() if line.startswith(_PATCH_MARKS)]


def parse_if_needed(index: Index, event: Event, tool: Tool) -> ShellLine | None:
    """Parse a shell line, unless it plainly matches no command and no glob."""
    if tool.kind != "shell":
        return None
    command = searchable(tool)
    may_match = (
        index.acts.command_rules_for(command)
        or (may_touch_files(command) and index.acts.files_with_globs_for(f"{event.cwd}/{command}"))
        or (may_write_folders(command) and index.acts.files_with_globs_for(EVERY_GLOB))
    )
    if not may_match:
        return None
    return parsed(tool, event.cwd)


def parsed(tool: Tool, cwd: str) -> ShellLine:
    from instroute.shell.line import ShellLine  # its grammar is slow to load

    return ShellLine(tool.command, cwd, tool.shell)


def _match_commands(index: Index, command: str, line: ShellLine) -> list[tuple[int, str]]:
    by_file: dict[int, list[CommandRule]] = {}
    for rule in index.acts.command_rules_for(command):
        by_file.setdefault(rule.number, []).append(rule)
    return [(number, rule.written) for number, rules in by_file.items() for rule in rules_run_by(line, rules)]


def rules_run_by(line: ShellLine, rules: Sequence[CommandRule]) -> list[CommandRule]:
    """Return those of one file's `commands` that a line runs. As in `paths`, a later exception undoes a match."""
    return [rule for pipeline in line.pipelines() for rule in rules_run_in(pipeline, rules)]


def rules_run_in(pipeline: Pipeline, rules: Sequence[CommandRule]) -> list[CommandRule]:
    """Do the same for one of a line's pipelines."""
    with_wrappers = pipeline.replace(commands=[*pipeline.wrappers, *pipeline.commands])
    found: list[CommandRule] = []
    for rule in rules:
        if not rule.is_exception and pipeline.runs(words_to_find(rule)):
            found.append(rule)
        elif rule.is_exception and with_wrappers.runs(words_to_find(rule)):
            found.clear()
    return found


def is_in_paths(index: Index, event: Event, number: int, path: str) -> bool:
    """Return whether the `paths` of one file match `path`."""
    return bool(_match_globs(index, event, [number], paths_in_project(index, event, [path])))


def words_to_find(rule: CommandRule) -> list[str]:
    """Return a rule's words, with the star back on the last one of a rule such as `npm run test:*`."""
    *words, last = rule.words
    is_open = rule.written.rstrip(")").endswith((f"{last}*", f"{last}:*"))
    if is_open and words and not last.startswith("-"):
        return [*words, f"{last}*"]
    return rule.words


def _match_paths(index: Index, event: Event, paths: list[str]) -> dict[int, str]:
    """Return, by file number, a glob that matches one of `paths`."""
    absolute = _absolute_paths(paths, event.cwd)
    if not absolute:
        return {}
    candidates = index.acts.files_with_globs_for("\n".join(absolute))
    if not candidates:
        return {}
    return _match_globs(index, event, candidates, paths_in_project(index, event, paths))


def _match_below(index: Index, event: Event, replaced: list[str]) -> dict[int, str]:
    """Return, by file number, a glob for something below one of the paths that are removed, moved or copied over."""
    if not replaced:
        return {}
    from instroute.text.path_case import ignores_case
    from instroute.text.paths import expand_wildcards, files_below, starts_below

    deadline = time.monotonic() + _MAX_SECONDS / 2
    root = index.header.root or event.project
    any_case = ignores_case(root)
    folders = []
    files = []
    for path in expand_wildcards(replaced[:_MAX_PATHS], event.cwd, deadline):
        for marked in _paths_from_root([os.path.join(path, "-")], root):
            folder = marked.removesuffix("-")
            folders.append(folder)
            files += [folder + file for file in files_below(path, deadline)]
    files = [file for file in folders + files if len(file) <= _MAX_PATH_LENGTH]
    candidates = index.acts.files_with_globs_for("\n".join(files))
    found = _match_globs(index, event, candidates, [file.rstrip("/") for file in files])
    # A glob that starts in the folder needs no file, so it matches for a folder that is huge, or gone already.
    for number in index.acts.files_with_globs_for(EVERY_GLOB):
        for glob in index.acts.globs(number):
            if starts_below(glob.written, folders, any_case=any_case):
                found.setdefault(number, glob.written)
    return found


def _match_globs(index: Index, event: Event, candidates: list[int], inside: list[str]) -> dict[int, str]:
    from instroute.text.path_case import ignores_case

    any_case = ignores_case(index.header.root or event.project)
    deadline = time.monotonic() + _MAX_SECONDS
    if index.header.library_count > 1:  # so that a project's slow globs cannot use up the time for the user's
        candidates = sorted(candidates, key=lambda number: index.entry(number).library)
    found = {}
    for number in candidates:
        glob = _matching_glob(index.acts.globs(number), inside, deadline, any_case)
        if glob:
            found[number] = glob.written
    return found


def _absolute_paths(paths: list[str], cwd: str) -> list[str]:
    absolute = [absolute_path(path, cwd) for path in paths[:_MAX_PATHS] if "\0" not in path]
    # A folder stands for its files.
    return absolute + [os.path.join(path, "-") for path in absolute if os.path.isdir(path)]


def _paths_from_root(absolute: list[str], root: str) -> list[str]:
    """Return the paths that are in the project. The project is also in each of its repository's worktrees."""
    from instroute.text.paths import from_root

    inside = []
    for path in absolute:
        for base in (root, *_in_other_worktree(path, root)):
            relative = from_root(path, base)
            if len(relative) <= _MAX_PATH_LENGTH and not os.path.isabs(relative):
                inside.append(relative)
    return inside


def _in_other_worktree(path: str, root: str) -> list[str]:
    folder = os.path.dirname(path)
    if checkout_of(folder) == checkout_of(root):
        return []
    from instroute.project.worktrees import project_around

    return list(filter(None, [project_around(folder, root)]))


def _matching_glob(globs: list[Glob], paths: list[str], deadline: float, any_case: bool) -> Glob | None:
    from instroute.text.paths import matches

    every_rule = [rule for glob in globs for rule in glob.rules]  # a later "!" can undo an earlier match
    for path in paths:
        if time.monotonic() > deadline:
            break
        if matches(every_rule, path, deadline, any_case=any_case):
            matching = (glob for glob in globs if matches(glob.rules, path, deadline, any_case=any_case))
            return next(matching, globs[0])
    return None
