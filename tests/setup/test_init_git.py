"""`init` keeps the personal settings file out of git."""

import pytest
from init_support import SETTINGS, git, init, put

pytestmark = pytest.mark.git


def offered():
    """The files that `git add` would take, the library aside."""
    return git("ls-files", "--others", "--exclude-standard", "--exclude=.instroute").splitlines()


def test_no_committed_file_is_needed_to_ignore_the_settings(project):
    git("init")
    exclude = put(".git/info/exclude", "*.log")
    assert f"adds {SETTINGS} to .git/info/exclude" in init().replace("\\", "/")
    assert "exclude" not in init()
    assert offered() == []
    assert exclude.read_text() == f"*.log\n/{SETTINGS}\n"


def test_a_project_in_a_subfolder_with_glob_characters_is_covered(project):
    git("init")
    (project / "app [v2]*").mkdir()
    init("app [v2]*")
    assert offered() == []


def test_a_worktree_is_covered(project, monkeypatch):
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "../tree")
    monkeypatch.chdir("../tree")
    init()
    assert offered() == []


def test_a_rule_that_exists_is_enough(project):
    git("init")
    exclude = put(".git/info/exclude", "*.local.json\n")
    init()
    assert exclude.read_text() == "*.local.json\n" and offered() == []


def test_a_rule_that_includes_the_file_is_overruled(project):
    git("init")
    put(".gitignore", "!.claude/**\n")
    init()
    assert SETTINGS not in offered()


def test_a_repository_made_later_ignores_the_settings(project):
    init()
    git("init")
    assert offered() == [".claude/.gitignore"]


def test_git_need_not_be_installed(project, monkeypatch):
    git("init")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        init()
    assert SETTINGS not in offered()


def test_a_tracked_file_is_reported_and_left_in_the_index(project):
    git("init")
    git("add", str(put(SETTINGS, "{}")))
    assert f"git rm --cached {SETTINGS}" in init()
    assert git("ls-files") == f"{SETTINGS}\n"


@pytest.mark.posix("sh")
def test_none_of_the_repositorys_programs_runs(project, monkeypatch):
    git("init")
    git("add", str(put("file")))
    for name in ("monitor", "git"):
        put(name, f"#!/bin/sh\necho > '{project}/ran'\n").chmod(0o755)
    git("config", "core.fsmonitor", str(project / "monitor"))
    init()
    monkeypatch.setenv("PATH", ".")
    init()
    assert not (project / "ran").exists()
