"""The file commands of PowerShell and cmd, as the POSIX commands that do the same."""

import os

# Each cmdlet with its POSIX program, and then its aliases.
_CMDLETS = {
    "set-location": "cd cd chdir sl",
    "push-location": "cd pushd",
    "pop-location": "cd popd",
    "get-childitem": "ls ls dir gci",
    "select-string": "grep sls",
    "test-path": "test",
    "write-output": "echo write",
    "write-host": "echo",
    "get-content": "cat cat gc type",
    "set-content": "tee",
    "add-content": "tee ac",
    "clear-content": "tee clc",
    "out-file": "tee",
    "tee-object": "tee tee",
    "export-csv": "tee epcsv",
    "new-item": "touch ni",
    "remove-item": "rm rm ri del erase rd rmdir",
    "copy-item": "cp cp cpi copy",
    "move-item": "mv mv mi move",
    "rename-item": "mv ren rni",
}
_BY_ALIAS = {alias: cmdlet for cmdlet, names in _CMDLETS.items() for alias in (cmdlet, *names.split()[1:])}
_VERBS = """
add clear copy disable enable export get import install invoke move new out publish register remove rename restart
select set start stop test uninstall unregister update write
"""
# These parameters take no value.
_SWITCHES = "recurse force raw append nonewline noclobber passthru wait whatif confirm verbose container asbytestream"
# An abbreviated parameter stands for the first of these that starts with it.
_PARAMETERS = ["path", "literalpath", "destination", "name", *_SWITCHES.split(), "filepath", "newname", "itemtype"]
_SHORT_OPTIONS = {"recurse": "-r", "force": "-f", "append": "-a"}
_CMD_SWITCHES = {"/s": "-Recurse", "/q": "-Force", "/f": "-Force", "/y": "-Force", "/d": "-Force"}
_METHODS = {"::writeall": "tee", "::appendall": "tee -a", "::readall": "cat", "file]::delete": "rm"}  # of [IO.File]
_NOT_IN_A_NAME = str.maketrans(dict.fromkeys("\"'`(){};&|=,", " "))


def is_cmdlet(name: str) -> bool:
    verb, _, noun = name.lower().partition("-")
    return noun.isalpha() and verb in _VERBS.split()


def has_parameters(words: list[str], wanted: list[str]) -> bool:
    """Return whether `words` has each parameter among `wanted`, in any case, and whole or cut short."""
    given = [word.lower().removesuffix(":$true") for word in words if word.startswith("-") and word != "-"]
    return all(any(map(word.lower().startswith, given)) for word in wanted if word.startswith("-"))


def with_other_names(line: str) -> str:
    """Return `line`, and then its words with each name that `spellings_of` may give them."""
    line = line.replace("\\", "/")
    words = []
    for word in line.translate(_NOT_IN_A_NAME).split():
        if cmdlet := _BY_ALIAS.get(word.lower()):
            words += [cmdlet, "-r", _program_of(cmdlet)]
        else:
            words.append(_method_in(word) or word)
    return f"{line}\n{' '.join(words)}"


def spellings_of(words: list[str]) -> list[list[str]]:
    """Return a command as it is written, then with its cmdlet's full name, and last as a POSIX command."""
    name = words[0].lower()
    if name in (".", "call") and words[1:]:
        return [words[1:]]
    if program := _method_in(name):
        return [[*program.split(), *(word.partition(",")[0] for word in words[1:2])]]
    cmdlet = _BY_ALIAS.get(name)
    if not cmdlet:
        return [words]
    arguments = [_CMD_SWITCHES.get(word.lower(), word) for word in words[1:]]
    return [words, [cmdlet, *arguments], _as_posix(cmdlet, arguments)]


def _program_of(cmdlet: str) -> str:
    return _CMDLETS[cmdlet].split()[0]


def _method_in(word: str) -> str:
    if "::" not in word:
        return ""
    return next((program for method, program in _METHODS.items() if method in word.lower()), "")


def _as_posix(cmdlet: str, arguments: list[str]) -> list[str]:
    if cmdlet == "add-content":
        arguments = ["-Append", *arguments]
    named, positional = _bind(arguments)
    if "whatif" in named:
        return ["echo"]
    program = _program_of(cmdlet)
    if named.get("itemtype", named.get("type", "")).lower().startswith("d"):
        program = "mkdir"
    elif program == "cat" and named.keys() & {"totalcount", "head", "first", "tail", "last"}:
        program = "head"
    options = [option for name, option in _SHORT_OPTIONS.items() if name in named]
    return [program, *options, *_operands(cmdlet, program, named, positional)]


def _operands(cmdlet: str, program: str, named: dict[str, str], positional: list[str]) -> list[str]:
    paths = _take_paths(named, positional)
    if cmdlet == "new-item" and "name" in named:
        return [os.path.join(folder, named["name"]) for folder in paths or [""]]
    if program in ("cp", "mv"):
        destination = named.get("destination") or named.get("newname") or next(iter(positional), ".")
        return _with_destination(cmdlet, paths, destination)
    if program == "rm":
        return paths + positional  # as cmd's `del` takes them
    return paths


def _take_paths(named: dict[str, str], positional: list[str]) -> list[str]:
    """Return the paths that a parameter names, or else remove them from the front of `positional`."""
    listed = named.get("path") or named.get("literalpath") or named.get("filepath")
    if not listed and positional:
        listed = positional.pop(0)
    if not listed:
        return []
    return listed.split(",")


def _with_destination(cmdlet: str, sources: list[str], destination: str) -> list[str]:
    if cmdlet == "rename-item" and sources:
        destination = os.path.join(os.path.dirname(sources[0].replace("\\", "/")), destination)
    return [*sources, destination]


def _bind(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the values by their parameters' full names, and those that follow no parameter."""
    named: dict[str, str] = {}
    positional = []
    remaining = iter(arguments)
    for word in remaining:
        if not word.startswith("-"):
            positional.append(word)
            continue
        start, colon, value = word[1:].partition(":")
        name = next((name for name in _PARAMETERS if name.startswith(start.lower())), start.lower())
        if name in ("rf", "fr"):  # not PowerShell, but agents write it out of habit
            named |= {"recurse": "", "force": ""}
        elif not colon and name not in _SWITCHES.split():
            named[name] = next(remaining, "")
        elif value.lower() != "$false":
            named[name] = value
    return named, positional
