"""Running `instroute init`, and looking at what it left."""

import json
import subprocess
from pathlib import Path

from click.testing import CliRunner

from instroute.cli import main
from instroute.contract.discovery import installed_plugins
from instroute.project.files import one_writer

SETTINGS = ".claude/settings.local.json"


def init(*arguments):
    result = CliRunner().invoke(main, ["init", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(root, *arguments):
    """The message of an `init` that fails and changes nothing in or beside `root`."""
    installed_plugins()  # whichever command first asks the plugins caches their list
    with one_writer():  # its lock file is all that a refused command may leave
        pass
    before = snapshot(root.parent)
    result = CliRunner().invoke(main, ["init", *arguments], catch_exceptions=False)
    assert result.exit_code == 1
    assert snapshot(root.parent) == before
    return result.stderr


def snapshot(root):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_ino) for path in root.rglob("*")}


def put(path, content=""):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def hooks(root):
    return json.loads((root / SETTINGS).read_text(encoding="utf-8-sig"))["hooks"]


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout
