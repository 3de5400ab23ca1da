"""Running `split` and `join`."""

import json

from init_support import snapshot
from split_support import PLAN, write_plan
from support import cli

from instroute.storage.folders import user_folder

TOPICS = ".instroute/instructions"


def report(*arguments):
    result = cli(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def split(*arguments, file="CLAUDE.md"):
    return report("split", file, *arguments)


def write(topics=PLAN, file="CLAUDE.md"):
    return split(*write_plan(topics, file), "--write", file=str(file))


def join(file="CLAUDE.md"):
    return report("join", file)


def users_files(root):
    """Reading a library may fill the cache."""
    return {path: state for path, state in snapshot(root).items() if not path.is_relative_to(user_folder("cache"))}


def refusal(project, *arguments):
    before = users_files(project.parent)
    result = cli(*arguments)
    assert result.exit_code == 1
    assert users_files(project.parent) == before
    return result.stderr


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and path.name != "plan.yaml"}
