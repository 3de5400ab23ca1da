"""The shells in which hosts run a command: finding them, and quoting for them."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from instroute.hosts.setup import HostSetup
from instroute.project.git import find_program

ON_WINDOWS = os.name == "nt"
SH = "sh"
POWERSHELL = "PowerShell"

# A host can expand $NAME anywhere in its settings, within quotes too, so empty quotes go after the "$".
_VARIABLE_START = re.compile(r"\$(?=[\w{])")
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")  # it takes the typographic ones for quotes too
_PLAIN_WORD = re.compile(r"-{0,2}[A-Za-z]+")
# To sh, `<#` is quoted and `#>` starts a comment. To PowerShell, which has no \ escape, they enclose one.
_BEFORE_SH = r"echo \'' <#' >/dev/null; "
_BEFORE_POWERSHELL = " #> >$null; "


def sh_line(words: Sequence[str]) -> str:
    return _VARIABLE_START.sub("$''", shlex.join(words))


def powershell_line(words: Sequence[str]) -> str:
    return "& " + " ".join(map(_powershell_word, words))


def line_to_type(words: Sequence[str]) -> str:
    """Return a command for the user to paste into this system's usual shell."""
    return powershell_line(words) if ON_WINDOWS else shlex.join(words)


def for_both_shells(sh: str, powershell: str) -> str:
    """Return one line of which each shell runs only its own part. `sh` must not contain `#>`."""
    return f"{_BEFORE_SH}{sh}{_BEFORE_POWERSHELL}{powershell}"


def split_by_shell(command: str) -> tuple[str, str] | None:
    """Return the parts that `for_both_shells` made `command` from, if it did."""
    if not command.startswith(_BEFORE_SH):
        return None
    sh, _, powershell = command.removeprefix(_BEFORE_SH).partition(_BEFORE_POWERSHELL)
    return sh, powershell


def shell_of(host: HostSetup) -> str:
    """Return the kind of shell in which `host` runs a hook on this machine."""
    if ON_WINDOWS and not _find_git_bash(host):
        return POWERSHELL
    return SH


def shell_arguments(host: HostSetup) -> list[str] | None:
    """Return what `host` puts before a command to run it, or None if that shell is missing."""
    options = ["-c"]
    shell: Path | str | None
    if shell_of(host) == POWERSHELL:
        shell = find_program("pwsh") or find_program("powershell")
        options = ["-NoProfile", "-NonInteractive", "-Command"]
    elif ON_WINDOWS:
        shell = _find_git_bash(host)
    else:
        shell = shutil.which("bash", path=os.defpath) or shutil.which("sh", path=os.defpath) or find_program("bash")
    return [str(shell), *options] if shell else None


def _powershell_word(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    escaped = _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word)
    joined, variables = _VARIABLE_START.subn("$' + '", escaped)
    return f"('{joined}')" if variables else f"'{joined}'"


def _find_git_bash(host: HostSetup) -> Path | None:
    """Find Git Bash by way of git, since the `bash` on a Windows PATH is usually WSL's."""
    if not host.git_bash_variable:
        return None
    candidates = [Path(os.environ.get(host.git_bash_variable, ""))]
    git = find_program("git")
    if git:  # in cmd, bin or mingw64/bin
        candidates += [folder / "bin/bash.exe" for folder in git.parents[1:3]]
    return next((path for path in candidates if path.is_absolute() and path.is_file()), None)
