"""`instroute init` makes a library that suits the project, and never replaces a user's file."""

import json
import re

import pytest
import yaml
from init_support import SETTINGS, git, init, put, refusal, snapshot
from windows.needs import has_program

from instroute import Router

MEMORY = ".claude/memory/instructions"


@pytest.mark.parametrize(
    ("files", "starter"),
    [
        ([], "code"),
        (["pyproject.toml"], "code"),
        ([".obsidian/app.json"], "notes"),
        ([".obsidian/app.json", "CLAUDE.md"], "notes"),
        (["CLAUDE.md"], "none"),
        (["AGENTS.md"], "none"),
        ([".claude/rules/style.md"], "none"),
        ([".cursor/rules/style.mdc"], "none"),
        ([f"{MEMORY}/style.md"], "none"),
        ([".openhands/microagents/a.md"], "none"),
        ([".openhands/skills/a.md"], "none"),
        ([".cursorrules"], "none"),
        ([".claude/skills/deploy/SKILL.md"], "code"),
    ],
)
def test_the_starter_suits_the_project(project, files, starter):
    for name in files:
        put(name, "text")
    assert json.loads(init("--json"))["starter"] == starter


@pytest.mark.parametrize("arguments", [[], ["--starter", "notes"], ["--starter", "none"]])
def test_a_second_run_changes_nothing(project, arguments):
    if has_program("git"):
        git("init")
    put(f"{MEMORY}/git.md", "Ours.")
    init(*arguments)
    before = snapshot(project)
    assert "already" in init(*arguments)
    init()
    assert snapshot(project) == before


def test_no_starter_gives_a_sound_empty_library(project):
    init("--starter", "none")
    assert (project / ".instroute/instructions/.gitkeep").exists()
    routed = Router(project / ".instroute").route("commit this")
    assert not routed.names and not routed.faults


def test_every_commented_setting_is_valid_once_uncommented(project):
    init()
    config = project / ".instroute/config.yaml"
    assert yaml.safe_load(config.read_text()) is None
    config.write_text(re.sub(r"(?m)^# (?=[a-z_]+: )", "", config.read_text()))
    settings = yaml.safe_load(config.read_text())
    assert set(settings) == {
        "max_files",
        "max_tokens",
        "fallback",
        "text_match",
        "sources",
        "nested_files",
        "notify",
        "prices",
        "plugins",
    }
    put(settings["fallback"], "Everything.")
    assert not Router(project / ".instroute").route("commit this").faults


def test_a_deleted_starter_file_stays_deleted(project):
    init()
    (project / ".instroute/instructions/git.md").unlink()
    init()
    assert not (project / ".instroute/instructions/git.md").exists()


def test_a_starter_added_later_keeps_the_users_files_and_keywords(project):
    put(".instroute/instructions/Git.MD", "Ours.")
    put(".instroute/keymaps/default.yaml", "Git: [ship]\n")
    put(".instroute/config.yaml", "text_match: false\n")
    before = snapshot(project)
    init("--starter", "notes")
    assert before.items() <= snapshot(project).items()
    router = Router(project / ".instroute")
    assert not router.route("add a backlink").faults
    assert list(router.route("add a backlink").names) == ["linking"]
    assert router.route("commit").reason == "default"


@pytest.mark.parametrize("glob", ["*.py", '"*.py"'])
def test_a_starter_adds_no_keywords_to_what_any_readable_keymap_has(project, glob):
    put(".instroute/instructions/git.md", "Ours.")
    put(".instroute/instructions/testing.md", "Ours.")
    put(".instroute/keymaps/default.yaml", f"git.md: [yeet]\ntesting.md:\n  paths: {glob}\n")
    init("--starter", "code")
    added = yaml.safe_load((project / ".instroute/keymaps/code.yaml").read_text())
    assert "debugging.md" in added
    assert "git.md" not in added and "testing.md" not in added


@pytest.mark.parametrize("sources", [f"[{MEMORY}]", MEMORY, f"\n  - {MEMORY}/"])
def test_a_source_that_the_config_lists_is_not_shadowed_or_suggested(project, sources):
    put(f"{MEMORY}/git.md", "Ours.")
    put(".instroute/config.yaml", f"\ufeffsources: {sources}\r\n")
    assert "--adopt" not in init("--starter", "code")
    assert not (project / ".instroute/instructions/git.md").exists()


def test_memory_instructions_are_routed_in_place(project):
    for name in ("Safety", "git", "recipes"):
        put(f"{MEMORY}/{name}.md", f"Our {name} rule.")
    assert MEMORY in init()
    assert not list((project / ".instroute").rglob("*.md"))
    router = Router(project / ".instroute")
    assert not router.route("back up everything").faults
    assert "Our git rule." in router.route("back up everything").text
    assert "Our Safety rule." in router.route("what's the weather like").text


@pytest.mark.parametrize("starter", ["notes", "code"])
def test_a_starter_does_not_shadow_memory_instructions(project, starter):
    put(f"{MEMORY}/git.md", "Our git rule.")
    init("--starter", starter)
    assert not (project / ".instroute/instructions/git.md").exists()
    assert "Our git rule." in Router(project / ".instroute").route("make a backup").text


def test_an_existing_config_is_told_about_memory_instructions(project):
    put(f"{MEMORY}/git.md", "Ours.")
    config = put(".instroute/config.yaml", "max_files: 2\n")
    assert "init --adopt" in init()
    assert config.read_text() == "max_files: 2\n"


@pytest.mark.parametrize("mark", [".git", ".obsidian", ".instroute"])
def test_from_a_subfolder_the_whole_project_is_set_up(project, monkeypatch, mark):
    (project / mark).mkdir()
    monkeypatch.chdir(put("src/deep/file").parent)
    assert f"start Claude Code in {project}\n" in init()
    assert (project / SETTINGS).exists() and (project / ".instroute/config.yaml").exists()


@pytest.mark.git
def test_a_named_folder_is_taken_as_the_project(project):
    git("init")
    init(str(put("packages/api/file").parent))
    assert (project / "packages/api" / SETTINGS).exists() and not (project / ".instroute").exists()


def test_a_repository_of_dotfiles_is_not_the_project(home, monkeypatch):
    (home / ".git").mkdir()
    monkeypatch.chdir(put(home / "notes/file").parent)
    assert json.loads(init("--json"))["root"] == str(home / "notes")


@pytest.mark.symlinks
@pytest.mark.parametrize("link", [".claude", ".instroute", ".instroute/instructions", ".instroute/keymaps"])
def test_a_symlinked_folder_cannot_take_a_write_out_of_the_project(project, home, link):
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(home)
    assert "symlink leads out" in refusal(project, "--starter", "code")


@pytest.mark.symlinks
@pytest.mark.parametrize("link", [SETTINGS, ".claude/.gitignore"])
@pytest.mark.parametrize("target", ["../../home/there", "../../home/absent", "../.git/config"])
def test_a_symlinked_file_cannot_take_a_write_out_of_the_project(project, home, link, target):
    put(home / "there", "{}")
    (project / ".claude").mkdir()
    (project / link).symlink_to(target)
    assert "symlink leads out" in refusal(project)


@pytest.mark.symlinks
def test_a_symlink_loop_is_refused(project):
    (project / ".claude").symlink_to(".claude")
    assert "leads nowhere" in refusal(project)


def test_a_file_in_place_of_the_library_is_refused(project):
    put(".instroute")
    assert "not a folder" in refusal(project)
