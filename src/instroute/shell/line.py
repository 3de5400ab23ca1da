"""The commands that a shell line runs, and the files that it reads and writes."""

import os
from functools import cache
from itertools import pairwise

import tree_sitter
import tree_sitter_bash

from instroute.events import POWERSHELL, Edit
from instroute.shell.arguments import (
    FOLDER_OPTIONS,
    commands_among_arguments,
    edits_in_place,
    empties_its_files,
    files_after_script,
    has_options,
    name_of_copy,
    operands_in,
    options_in,
    positions_after,
    program_name,
    removed_by,
    script_files_in,
    scripts_in,
    windows_scripts_in,
    wrapped_commands,
)
from instroute.shell.cmdlets import spellings_of
from instroute.shell.programs import COPIERS, READERS, WRITERS
from instroute.text.path_case import native_path
from instroute.values import Record

MAX_LENGTH = 200_000  # of a line; anything past that is nearly always a here-document
_MAX_NESTING = 3
_MAX_INPUTS = 20
_MAX_VARIABLE_LENGTH = 1000
_RUNS_ELSEWHERE = ("ssh", "docker", "docker-compose", "podman", "kubectl", "vagrant")


class Pipeline(Record):
    """The commands of a line that pipes join, and what they write. The first four lists are as in `ShellLine`."""

    def __init__(self, folder: str | None = "", in_background: bool = False) -> None:
        self.commands: list[list[str]] = []
        self.spellings: list[list[str]] = []
        self.written: list[str] = []
        self.replaced: list[str] = []
        self.wrappers: list[list[str]] = []  # the commands whose script it is part of, as in `ssh host 'make'`
        self.folder = folder  # where it works, from the line's own folder; None if only the shell knows
        self.in_background = in_background
        self.is_piped = False  # so its exit status is that of its last command

    def runs(self, rule: list[str]) -> bool:
        """Return whether one of its commands matches `rule`, as in `ShellLine.runs`."""
        leading = operands_in(rule)
        commands = self.commands + self.spellings
        if len(leading) > 1:  # one word among a program's arguments is as likely the name of a package or a folder
            for words in self.commands:
                commands += commands_among_arguments(words, leading[0])
        return any(positions_after(words, leading) and has_options(words, rule) for words in commands)


class ShellLine(Record):
    """A parsed shell line. The argument `shell` is as in `Tool`.

    commands: the words of each command, and of each one that a wrapper may run. A cmdlet has its POSIX form here.
    spellings: each cmdlet under its own names.
    read, written: the paths that the line may read and write.
    replaced: the paths that it removes, moves or copies over, with everything below them.
    edited: the files that it changes in place, as `sed -i` does.
    here_documents: what it writes to files from a here-document. Their paths are as in the line.
    overwritten: the files whose text it certainly replaces with a text that is not made from the old one.
    """

    def __init__(self, line: str, cwd: str = "", shell: str = "") -> None:
        walker = _Walker(cwd)
        if shell == POWERSHELL:
            walker.walk_powershell(line[:MAX_LENGTH], depth=0)
        else:
            walker.walk(line[:MAX_LENGTH], depth=0)
        self._pipelines = pipelines = walker.pipelines
        self.commands = [words for pipeline in pipelines for words in pipeline.commands]
        self.spellings = [words for pipeline in pipelines for words in pipeline.spellings]
        self.written = [path for pipeline in pipelines for path in pipeline.written]
        self.replaced = [path for pipeline in pipelines for path in pipeline.replaced]
        self.read = walker.read
        self.overwritten = walker.overwritten
        self.edited = walker.edited
        self.here_documents = walker.here_documents

    def pipelines(self) -> list[Pipeline]:
        """Return the parts that run one after another."""
        return self._pipelines

    def runs(self, rule: list[str]) -> bool:
        """Return whether a command starts with the words of `rule`, and has its options anywhere."""
        return any(pipeline.runs(rule) for pipeline in self._pipelines)


class _Walker:
    """Goes through a line in the order in which it runs, following its variables and its `cd`."""

    def __init__(self, cwd: str) -> None:
        self._current = Pipeline()
        self.pipelines = [self._current]
        self.read: list[str] = []
        self.overwritten: list[str] = []
        self.edited: list[str] = []
        self.here_documents: list[Edit] = []
        self._cwd = cwd
        self._variables: dict[str, str] = {}
        self._folder = ""
        self._knows_folder = True
        self._inputs: dict[str, tuple[str, ...]] = {}  # the files from which each one that is written may be made

    def walk(self, line: str, depth: int) -> None:
        tree = _parser().parse(line.encode("utf-8", "replace"))
        # A string on this stack marks the end of a subshell, and is the folder to go back to.
        pending: list[tree_sitter.Node | str] = [tree.root_node]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                self._folder = node
                continue
            if node.type in ("subshell", "command_substitution"):
                pending.append(self._folder)
            elif node.type == "variable_assignment":
                self._visit_assignment(node)
            elif node.type == "command":
                self._visit_command(node, depth)
            elif node.type == "file_redirect":
                self._visit_redirect(node)
            elif node.type == "heredoc_body":
                self._visit_here_document(node)
            pending += reversed(_in_running_order(node))

    def walk_powershell(self, line: str, depth: int) -> None:
        from instroute.shell.powershell import commands_in  # its expressions are slow to compile

        for words, outputs, appended, follows_a_pipe in commands_in(line):
            self._start_command(follows_a_pipe, in_background=False)
            for output in outputs:
                paths = self._paths([output.replace("\\", "/")] if output.lower() != "nul" else [])
                self._current.written += paths
                if output not in appended:
                    self._overwrite_unless_read(paths)
            if not words:
                continue
            *as_written, plain = spellings_of(words)
            self._current.spellings += as_written
            if not scripts_in(program_name(plain[0]), plain):  # in a script for bash, a backslash is no slash
                plain = [word.replace("\\", "/") for word in plain]
            self._add_command(plain, depth)

    def _start_command(self, follows_a_pipe: bool, in_background: bool) -> None:
        if follows_a_pipe:
            self._current.is_piped = True
            return
        self._current = Pipeline(self._folder if self._knows_folder else None, in_background)
        self.pipelines.append(self._current)

    def _visit_assignment(self, node: tree_sitter.Node) -> None:
        value = node.child_by_field_name("value")
        if value:
            name = _text(node.children[0])
            self._variables[name] = self._word(value)[:_MAX_VARIABLE_LENGTH]

    def _visit_command(self, node: tree_sitter.Node, depth: int) -> None:
        name = node.child_by_field_name("name")
        if not name:
            return
        self._start_command(_follows_a_pipe(node), _is_in_background(node))
        program = name.children[0]
        words = [self._word(program)]
        if program.type.endswith("expansion"):
            words = words[0].split()  # a variable may contain a program with its first arguments
        words += map(self._word, node.children_by_field_name("argument"))
        self._add_command(words, depth)

    def _visit_redirect(self, node: tree_sitter.Node) -> None:
        target = node.child_by_field_name("destination")
        if not target or _names_a_descriptor(node, target):
            return
        paths = self._paths([self._word(target)])
        operator = _text(node)[:3]
        if ">" not in operator:
            self.read += paths
            return
        self._current.written += paths
        if ">>" not in operator:
            self._overwrite(paths, self._named_in_pipeline() + self.read[-1:])

    def _visit_here_document(self, node: tree_sitter.Node) -> None:
        """Its body comes after all else of its pipeline, so the files that it goes to are known by now."""
        if all(words[0] in ("cat", "tee", "sudo") for words in self._current.commands):
            for path in self._current.written:
                removed = None if path in self.overwritten else ""
                self.here_documents.append(Edit(path=path, added=_text(node), removed=removed))

    def _add_command(self, words: list[str], depth: int) -> None:
        if not words or depth > _MAX_NESTING:
            return
        words = self._with_checkouts_dashes(words)
        self._current.commands.append(words)
        for option, value in pairwise(words):
            if option in FOLDER_OPTIONS and not self._current.is_piped:
                self._current.folder = next(iter(self._paths([value])), None)
        name = program_name(words[0])
        operands = operands_in(words[1:])
        if name == "git" and operands[:1] in (["rm"], ["mv"]):
            name = operands.pop(0)
        if name in ("cd", "pushd", "popd"):
            self._change_folder(operands)
        else:
            self._add_files(name, operands, words)
        self._add_inner_commands(name, words, depth)

    def _with_checkouts_dashes(self, words: list[str]) -> list[str]:
        """Read `git checkout FILE` as `git checkout -- FILE`. A bare folder's name is more likely a branch's."""
        if program_name(words[0]) != "git" or "checkout" not in words or {"--", "-b", "-B"} & set(words):
            return words
        for position in range(words.index("checkout") + 1, len(words)):
            word = words[position]
            path = os.path.join(self._cwd, self._folder, word)
            if word == "." or "*" in word or os.path.isfile(path) or ("/" in word and os.path.isdir(path)):
                return [*words[:position], "--", *words[position:]]
        return words

    def _add_inner_commands(self, name: str, words: list[str], depth: int) -> None:
        overwritten_before = len(self.overwritten)
        pipelines_before = len(self.pipelines)
        for script in scripts_in(name, words):
            self.walk(script, depth + 1)
        for script in windows_scripts_in(name, words):
            self.walk_powershell(script, depth + 1)
        for command in wrapped_commands(words) + script_files_in(name, words):
            self._add_command(command, depth + 1)
        for pipeline in self.pipelines[pipelines_before:]:
            pipeline.wrappers.append(words)
        if name in _RUNS_ELSEWHERE:
            del self.overwritten[overwritten_before:]

    def _change_folder(self, operands: list[str]) -> None:
        # Where the new folder is unknown, the line's first one is the best guess.
        self._folder = next(iter(self._paths(operands)), "")
        if operands and not self._folder:
            self._knows_folder = False

    def _add_files(self, name: str, operands: list[str], words: list[str]) -> None:
        if name in ("sed", "awk", "perl"):
            operands = files_after_script(words)
        if name in ("sed", "perl") and edits_in_place(words):
            self._current.written += self._paths(operands)
            self.edited += self._paths(operands)
        elif name in WRITERS:
            self._current.written += self._paths(operands)
            if empties_its_files(name, words):
                self._overwrite_unless_read(self._paths(operands))
        elif name in READERS:
            self.read += self._paths(operands)
        elif name in COPIERS and operands:
            self._add_copy(name, operands, words)
        else:
            self._replace(self._paths(removed_by(name, operands, words)))

    def _add_copy(self, name: str, operands: list[str], words: list[str]) -> None:
        *sources, target = operands
        if name != "rsync" and words[1:2] == ["-t"]:
            target, *sources = operands
        if name == "mv":
            self._replace(self._paths(sources))
        for path in self._paths([target]):
            if os.path.isdir(os.path.join(self._cwd, path)):  # the folder's other files stay as they are
                copies = [os.path.join(path, name_of_copy(name, source)) for source in sources]
            else:
                copies = [path]
            self._replace(copies)
            if options_in(words).isdisjoint(["-n", "--no-clobber", "--dry-run"]):
                self._overwrite(copies, self._paths(sources))

    def _overwrite_unless_read(self, paths: list[str]) -> None:
        """Record `paths` as overwritten, unless the line read them: `(Get-Content a) | Set-Content a` is an edit."""
        self._overwrite([path for path in paths if path not in self.read], self._named_in_pipeline())

    def _overwrite(self, paths: list[str], sources: list[str]) -> None:
        """Record `paths` as overwritten, unless they are made from their own earlier text.

        `sort a > b; mv b a` is an edit, but `sort a > a` empties the file before it is read.
        """
        earlier = {file for source in sources if source not in paths for file in self._inputs.get(source, ())}
        for path in paths:
            if path not in earlier and (self._knows_folder or os.path.isabs(path)):
                self.overwritten.append(path)
        self._inputs |= dict.fromkeys(paths, (*sources, *sorted(earlier)[:_MAX_INPUTS]))

    def _named_in_pipeline(self) -> list[str]:
        commands = self._current.commands[:_MAX_INPUTS]
        return self._paths([word for words in commands for word in words[1:_MAX_INPUTS]])

    def _replace(self, paths: list[str]) -> None:
        self._current.written += paths
        self._current.replaced += paths

    def _paths(self, operands: list[str]) -> list[str]:
        """Return the operands as paths, without those that depend on what only the shell knows."""
        paths = []
        for word in operands:
            if "\0" in word:
                continue
            path = os.path.expanduser(word.replace("$PWD", ".").replace("${PWD}", "."))
            if "$" not in path and "`" not in path:
                paths.append(os.path.join(self._folder, native_path(path)))
        return paths

    def _word(self, node: tree_sitter.Node, depth: int = 0) -> str:
        """Return a word without its quotes, and with the values of the variables that the line itself sets."""
        text = _text(node)
        if node.type in ("simple_expansion", "expansion"):
            return self._variables.get(text.strip("${}"), text)
        if node.type in ("string", "concatenation") and depth < _MAX_NESTING:
            return "".join(self._word(child, depth + 1) for child in node.children if child.type != '"')
        if node.type == "raw_string":
            return text[1:-1]
        return text.removeprefix("\\")


def _in_running_order(node: tree_sitter.Node) -> list[tree_sitter.Node]:
    """Return a node's children. In `cat <<END && make`, the body is written after `make` but is read before it."""
    if node.type != "heredoc_redirect":
        return node.named_children
    return sorted(node.named_children, key=lambda child: child == node.child_by_field_name("right"))


def _follows_a_pipe(command: tree_sitter.Node) -> bool:
    before = command.prev_sibling
    return before is not None and before.type in ("|", "|&")


def _is_in_background(command: tree_sitter.Node) -> bool:
    statement = command
    for _ in range(_MAX_NESTING):  # out of a redirect, a pipeline or a list
        after = statement.next_sibling
        if after and after.type == "&":
            return True
        if statement.parent is None:
            break
        statement = statement.parent
    return False


def _names_a_descriptor(redirect: tree_sitter.Node, target: tree_sitter.Node) -> bool:
    """Return whether the redirect writes no file, as with `2>&1` and `>&-`."""
    return _text(target).strip("-0123456789") == "" and "&" in _text(redirect)[1:]


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _text(node: tree_sitter.Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")
