"""The shell commands that a host runs: writing ones that work, and recognising earlier ones."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.setup import HostSetup
from instroute.setup import shells
from instroute.setup.interpreter import IMPORT_HOOK, python_command

SCRIPT = "instroute-hook"
# Away from the project, a relative folder on PATH cannot lead into it. The event names the working directory.
_PORTABLE_START = f"cd / && command -v {SCRIPT} >/dev/null && PYTHONPATH= "
# PowerShell resolves a relative folder on PATH before any `cd`, so only the absolute ones are kept.
# There is no $env: here, which a host could expand.
_PORTABLE_POWERSHELL_START = (
    "cd $PSHOME -ErrorAction Stop; "
    "[Environment]::SetEnvironmentVariable('PATH', "
    "([Environment]::GetEnvironmentVariable('PATH').Split([IO.Path]::PathSeparator) "
    r"-match '^(/|[A-Z]:[/\x5c]|\x5c{2})') -join [IO.Path]::PathSeparator); "
    "[Environment]::SetEnvironmentVariable('PYTHONPATH', $null); "
    "$PSModuleAutoLoadingPreference = 'None'; "  # or it looks for a missing command in every module
)
_POWERSHELL_STRING = r"'(?:[^']|'')*'"
_POWERSHELL_WORD = rf"(?:{_POWERSHELL_STRING}|\({_POWERSHELL_STRING}(?: \+ {_POWERSHELL_STRING})+\))"
_POWERSHELL_PYTHON = rf"& {_POWERSHELL_WORD} -I -c (?P<code>{_POWERSHELL_WORD})"
_POWERSHELL_HOOK = re.compile(
    rf"try \{{ (?:{re.escape(_PORTABLE_POWERSHELL_START)}{SCRIPT}|{_POWERSHELL_PYTHON})"
    rf" --host (?:[\w-]+|{_POWERSHELL_STRING})(?: --scope \w+)? \}} catch \{{\}}; exit 0"
)
_MAX_LENGTH = 10_000  # ours is far shorter, and shlex takes quadratic time over a long word


class HookCommand(NamedTuple):
    """One way to start the hook, in each shell's words. Both exit with 0, as some hosts block on a failure."""

    sh: str
    powershell: str
    is_portable: bool

    def fields(self, host: HostSetup) -> dict[str, str]:
        """Return what goes into an entry of `host`'s. A portable command's is the same on every system."""
        if not self.is_portable and not shells.ON_WINDOWS:
            return {host.command_key: self.sh}
        if host.windows_command_key:
            return {host.command_key: self.sh, host.windows_command_key: self.powershell}
        if self.is_portable or host.git_bash_variable:
            return {host.command_key: shells.for_both_shells(self.sh, self.powershell)}
        return {host.command_key: self.powershell}

    def forms(self, shell: str) -> tuple[str, str]:
        """Return the lines in which `shell` can run it."""
        own = self.powershell if shell == shells.POWERSHELL else self.sh
        return own, shells.for_both_shells(self.sh, self.powershell)


def hook_command(host: str, project: Path, scope: str = "local") -> HookCommand:
    """Return a command that runs this very installation, by its path."""
    words = [*python_command(IMPORT_HOOK, project), "--host", host]
    if scope != "local":  # the hook tells two registrations apart by their arguments
        words += ["--scope", scope]
    powershell = _never_failing(shells.powershell_line(words))
    return HookCommand(f"{shells.sh_line(words)} || true", powershell, is_portable=False)


def portable_command(host: str, scope: str) -> HookCommand:
    """Return a command with no local path, which does nothing where instroute is not installed."""
    call = f"{SCRIPT} --host {host} --scope {scope}"
    powershell = _never_failing(_PORTABLE_POWERSHELL_START + call)
    return HookCommand(f"{_PORTABLE_START}{call} || true", powershell, is_portable=True)


def command_in(fields: Mapping[str, object], host: HostSetup) -> str:
    """Return the command that `host` takes from an entry's `fields` on this system."""
    if shells.ON_WINDOWS and host.windows_command_key in fields:
        return str(fields[host.windows_command_key])
    return str(fields[host.command_key])


def find_script() -> Path | None:
    """Find the program that a portable command would run."""
    return shells.find_program(SCRIPT)


def is_hook_command(command: object) -> bool:
    """Return whether `command` runs instroute's hook and nothing else, from whichever installation or system."""
    if not isinstance(command, str) or "instroute" not in command or len(command) > _MAX_LENGTH:
        return False
    parts = shells.split_by_shell(command)
    if parts:
        sh, powershell = parts
        return _is_sh_hook(sh) and _is_powershell_hook(powershell)
    return _is_sh_hook(command) or _is_powershell_hook(command)


def _never_failing(powershell: str) -> str:
    # PowerShell 5.1 has no `||`. With no pipe in the command, the hook inherits stdin, which is thus not recoded.
    return f"try {{ {powershell} }} catch {{}}; exit 0"


def _is_powershell_hook(command: str) -> bool:
    match = _POWERSHELL_HOOK.fullmatch(command)
    return match is not None and (match["code"] is None or IMPORT_HOOK in match["code"])


def _is_sh_hook(command: str) -> bool:
    try:
        words = shlex.split(command.removeprefix(_PORTABLE_START).removesuffix("|| true"))
    except ValueError:
        return False
    if words[-2:-1] == ["--scope"]:
        del words[-2:]
    match words:
        case [_, "-I", "-c", code, "--host", _]:
            return IMPORT_HOOK in code
        case [script, "--host", _]:
            return Path(script).name in (SCRIPT, f"{SCRIPT}.exe")
    return False
