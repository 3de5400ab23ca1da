"""What a program does with its arguments: the scripts that it runs, and the files that it removes or empties."""

import os
import re
from itertools import pairwise, takewhile

from instroute.shell.arguments import operands_in, options_in
from instroute.shell.programs import REMOVERS

_SHELLS = ("sh", "bash", "zsh", "dash")
_POWERSHELLS = ("powershell", "pwsh")


def scripts_in(name: str, words: list[str]) -> list[str]:
    """Return the shell code that `eval`, `sh -c` or `ssh` is given."""
    if name == "eval":
        return [" ".join(operands_in(words[1:]))]
    if name in (*_SHELLS, "su"):
        return [script for option, script in pairwise(words) if "-c" in options_in([option])]
    if name in ("ssh", "watch"):
        return [word for word in words if " " in word]
    return []


def windows_scripts_in(name: str, words: list[str]) -> list[str]:
    """Return the code that `powershell -Command`, `Invoke-Expression` or `cmd /c` is given."""
    if name in ("iex", "invoke-expression"):
        return operands_in(words[1:])
    if name in _POWERSHELLS:
        script = _after_option(words, "-command") or list(takewhile(lambda word: word[:1] != "-", words[1:]))
        return [_as_line(script)]
    if name == "cmd":
        script = _after_option(words, "/c") or _after_option(words, "//c")  # Git Bash needs the second slash
        return [re.sub(r"%(\w++)%", r"${env:\1}", _as_line(script))]
    return []


def _after_option(words: list[str], option: str) -> list[str]:
    """Return the words after `option`, which may be in any case, and cut short."""
    for position, word in enumerate(words):
        if len(word) > 1 and option.startswith(word.lower()):
            return words[position + 1 :]
    return []


def _as_line(words: list[str]) -> str:
    if len(words) == 1:
        return words[0]
    return " ".join(f'"{word}"' if " " in word else word for word in words)


def script_files_in(name: str, words: list[str]) -> list[list[str]]:
    """Return the command that `bash deploy.sh` or `pwsh -File deploy.ps1` runs."""
    if name in _POWERSHELLS:
        return [_after_option(words, "-file")]
    if name not in (*_SHELLS, "source") or "-c" in options_in(words):
        return []
    return [operands_in(words[1:])]


def empties_its_files(name: str, words: list[str]) -> bool:
    options = options_in(words)
    if name == "tee":
        return options.isdisjoint(["-a", "--append"])
    return name == "truncate" or (name == "touch" and "-f" in options)  # which stands for `New-Item -Force`


def removed_by(name: str, operands: list[str], words: list[str]) -> list[str]:
    """Return the paths that a command deletes, or puts back to an earlier state."""
    if name in REMOVERS:
        return operands
    if name == "find" and "-delete" in words:
        named = list(takewhile(lambda word: not word.startswith("-"), words[1:]))
    elif name == "git":
        named = _restored_by_git(operands, words)
    else:
        return []
    # These change only some of the files below a folder, so the whole project would be too wide a guess.
    return [path for path in named if os.path.normpath(path) != "."]


def _restored_by_git(operands: list[str], words: list[str]) -> list[str]:
    if operands[:1] == ["restore"] and "--staged" not in words:
        return operands[1:]
    if operands[:1] == ["checkout"] and "--" in words:
        return words[words.index("--") + 1 :]
    return []


def name_of_copy(program: str, source: str) -> str:
    if program == "rsync":
        return os.path.basename(source)  # after a slash, it copies what the folder holds
    return os.path.basename(source.rstrip("/"))
