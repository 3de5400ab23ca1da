"""Running a registered command as its host would, with a made-up prompt and library, for `instroute doctor`."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from instroute.hosts.setup import SCOPES, HostSetup, host_setups
from instroute.project.boundary import real_path
from instroute.project.root import PROJECT_LIBRARY
from instroute.setup.hook_command import SCRIPT, find_script, hook_command, last_line, portable_forms
from instroute.setup.shells import shell_arguments, shell_of
from instroute.storage.atomic import replace_file
from instroute.storage.folders import private_folder
from instroute.storage.json_values import read_object

TIMEOUT = 30  # seconds, as the hosts allow a prompt hook
_RECOMPILE_SECONDS = 3600
_PROMPT = "trial"
_RULE = "The-trial-rule-arrived"


class TrialError(Exception):
    """The command was not run, or did not answer as the hook should."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem)
        self.remedy = remedy


def try_command(host: HostSetup, command: str, root: Path) -> int:
    """Return the milliseconds that `command` takes for a usual prompt. Raises TrialError."""
    _check_safe_to_run(host, command, root)
    with TemporaryDirectory() as state:
        folder = private_folder("cache", "trial") or state
        _write_library(folder)
        environment = _environment(folder, state)
        # The first prompt may compile the library, so it is not timed.
        _send(host, command, host.trial_payload("first", folder, _PROMPT), root, environment)
        started = time.perf_counter()
        _send(host, command, host.trial_payload("second", folder, _PROMPT), root, environment)
        return round((time.perf_counter() - started) * 1000)


def _check_safe_to_run(host: HostSetup, command: str, root: Path) -> None:
    """The settings may be a stranger's, so only a command that this installation would itself write is run."""
    shell = shell_of(host)
    if any(command in portable_forms(host.name, scope, shell) for scope in SCOPES):
        script = find_script()
        if script is None:
            raise TrialError(f"{SCRIPT} is not on PATH.", "uv tool update-shell, or pipx ensurepath")
        if _belongs_to_project(script, root):
            raise TrialError(f"Not run, as {script} is the project's own program.", "Take its folder off PATH.")
    elif not any(command in hook_command(host.name, root, scope).forms(shell) for scope in SCOPES):
        raise TrialError(f"Not run, as this installation of instroute did not write the command: {command[:200]}")


def _belongs_to_project(script: Path, root: Path) -> bool:
    folder = real_path(script.parent)
    if folder.is_relative_to(real_path(sys.prefix)):
        return False
    return folder.is_relative_to(root) and not real_path(Path.home()).is_relative_to(root)


def _write_library(folder: str) -> None:
    """Write the trial's library. Compiling is slow, so its text changes, and forces a compile, only once an hour."""
    path = Path(folder, PROJECT_LIBRARY, "instructions", "trial.md")
    period = int(time.time() / _RECOMPILE_SECONDS)
    content = f"---\nkeywords: [{_PROMPT}]\n---\n{_RULE} {period}\n".encode()
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content, private=True)


def _send(host: HostSetup, command: str, payload: dict[str, str], root: Path, environment: dict[str, str]) -> None:
    """Run `command` on `payload`. Raises TrialError unless the rule would reach the model."""
    shell = shell_arguments(host)
    if shell is None:
        raise TrialError(f"There is no {shell_of(host)} to run the command.")
    try:
        done = subprocess.run(
            [*shell, command],
            input=json.dumps(payload),
            cwd=root,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise TrialError(f"The hook gave no answer in {TIMEOUT} seconds.") from None
    with suppress(ValueError):
        if _RULE in host.context_in(read_object(done.stdout)):
            return
    raise TrialError(f"The hook sent nothing for a prompt that matches. {last_line(done.stderr)}".strip())


def _environment(folder: str, state: str) -> dict[str, str]:
    """Return an environment in which the hook keeps its state in `state`, and finds no library of the user's."""
    prefixes = ("INSTROUTE", *map(str.upper, host_setups()))
    environment = {}
    for name, value in os.environ.items():
        # With these variables, the hook would take the trial for a call from the agent that runs doctor.
        if name.startswith(prefixes):
            continue
        environment[name] = value
    # A relative folder in either would let a stranger's project supply the program or a module.
    for name in ("PATH", "PYTHONPATH"):
        environment[name] = os.pathsep.join(filter(os.path.isabs, os.environ.get(name, "").split(os.pathsep)))
    environment["XDG_CONFIG_HOME"] = os.path.join(folder, "CONFIG")
    environment["XDG_STATE_HOME"] = os.path.join(state, "STATE")
    return environment
