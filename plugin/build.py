"""Build the plugin's environment: build.py DATA DIGEST. start.sh runs this, with only the standard library.

In the folder DATA:
    environments/DIGEST   a virtual environment for one state of the source
    versions/NAME         a link to the environment of the plugin's folder NAME, made once that is complete
    current               a link to the latest one
    problem               why the last build failed, with the remedy
    told                  the problem that the user has been told of
"""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).absolute().parents[1]
MAX_SECONDS = 300
KEPT_ENVIRONMENTS = 2  # conversations that began before an upgrade still use the previous one
REMEDY = "Check the network and your pip or uv settings, then start a new conversation. build.log has the details."
PREPARE_WORD_LISTS = "from instroute.index.compiler.build import prepare_word_lists; prepare_word_lists()"

Command = list[str | Path]


class BuildError(Exception):
    """The message is the reason, on one line."""


def main(data: Path, digest: str) -> None:
    with suppress(PermissionError):  # it has a session already
        os.setsid()  # so that a slow build outlives the hook
    environment = data / "environments" / digest
    with open(data / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not is_complete(environment, data):
                os.truncate(data / "build.log", 0)
                build(environment, data)
            publish(environment, data)
        except (BuildError, OSError) as error:
            (data / "problem").write_text(f"{str(error).rstrip('.')}. {REMEDY}\n", encoding="utf-8")


def is_complete(environment: Path, data: Path) -> bool:
    return bool(links_to(environment, data)) and (environment / "bin/python").exists()


def links_to(environment: Path, data: Path) -> list[Path]:
    links = [data / "current", *data.glob("versions/*")]
    return [link for link in links if link.resolve() == environment.resolve()]


def build(environment: Path, data: Path) -> None:
    """Try uv and then pip, since only one of them may be set up for the user's package index."""
    python = environment / "bin/python"
    with_uv: list[Command] = [
        [sys.executable, "-I", "-m", "venv", "--without-pip", environment],
        ["uv", "pip", "install", "--python", python, "--reinstall-package", "instroute", ROOT],
    ]
    with_pip: list[Command] = [
        [sys.executable, "-I", "-m", "venv", environment],
        [python, "-I", "-m", "pip", "install", "--no-input", "--no-user", "--retries", "1", ROOT],
    ]
    deadline = time.monotonic() + MAX_SECONDS
    errors = []
    for commands in [with_uv, with_pip] if shutil.which("uv") else [with_pip]:
        remove(environment, data)
        try:
            for command in commands:
                run(command, deadline)
            run([python, "-I", "-c", "import instroute.cli, instroute.hook.run"], deadline)
            run([python, "-I", "-c", PREPARE_WORD_LISTS], deadline)
            for path_file in environment.glob("lib/*/site-packages/distutils-precedence.pth"):
                path_file.unlink()  # Python 3.11 adds setuptools, which would run this at every start of the hook
            return
        except BuildError as error:
            errors.append(error)
    remove(environment, data)
    raise errors[0]


def run(command: Command, deadline: float) -> None:
    print("$", *command, flush=True)
    try:
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=deadline - time.monotonic(),
        )
    except subprocess.TimeoutExpired:
        raise BuildError(f"The build took more than {MAX_SECONDS} seconds") from None
    print(done.stdout, flush=True)
    if done.returncode:
        raise BuildError(reason_in(done.stdout) or f"{command[0]} exited with {done.returncode}")


def reason_in(output: str) -> str:
    """Return the last line that names an error or its cause, or else the last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    causes = [line for line in lines if line.startswith(("ERROR:", "Caused by:", "cause:", "╰─▶"))]
    return "".join((causes or lines)[-1:])[:300]


def publish(environment: Path, data: Path) -> None:
    (data / "versions").mkdir(exist_ok=True)
    environment.touch()
    for link in (data / "current", data / "versions" / ROOT.name):
        draft = data / "link"
        draft.unlink(missing_ok=True)
        draft.symlink_to(environment)
        draft.replace(link)
    for name in ("problem", "told"):
        (data / name).unlink(missing_ok=True)
    complete = [folder for folder in environment.parent.iterdir() if is_complete(folder, data)]
    kept = sorted(complete, key=os.path.getmtime)[-KEPT_ENVIRONMENTS:]
    for folder in set(environment.parent.iterdir()) - set(kept):
        remove(folder, data)


def remove(environment: Path, data: Path) -> None:
    """The links go first, so that no hook starts in half an environment."""
    for link in links_to(environment, data):
        link.unlink()
    shutil.rmtree(environment, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
