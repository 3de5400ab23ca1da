"""What each host's model does with bad files, and what it depends on. tests/hosts compares it with the clients."""

import json
import os

import pytest
from support import write
from windows.needs import has_symlinks

from instroute.hosts.claude.native.context import load_context
from instroute.hosts.setup import host_setup

MAIN_FILES = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md", "copilot": "AGENTS.md"}
SKILL_FOLDERS = dict.fromkeys(MAIN_FILES, ".agents/skills") | {"claude": ".claude/skills"}
SKILL = "---\nname: notes\ndescription: Write notes\n---\nThe body.\n"
SETTINGS = [".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".copilot/settings.json"]

every_host = pytest.mark.parametrize("host", MAIN_FILES)


@pytest.fixture(autouse=True)
def trusted_checkout(home, project):
    write(project, {".git/HEAD": ""})
    write(home, {".gemini/trustedFolders.json": json.dumps({str(project): "TRUST_FOLDER"})})
    write(home, {".codex/config.toml": f'[projects.{json.dumps(str(project))}]\ntrust_level = "trusted"'})


def load(host, project):
    paths = []
    return host_setup(host).native_context(project, paths.append), paths


def texts(host, project):
    return [file.text for file in load(host, project)[0].files]


def stamps(paths):
    return [path.exists() and (path.stat().st_mtime_ns, path.stat().st_size) for path in paths]


@every_host
def test_an_ordinary_project_depends_on_few_paths_and_no_busy_folder(host, home, project):
    write(project, {"CLAUDE.md": "Main", "AGENTS.md": "Main", "GEMINI.md": "Main", ".claude/rules/a.md": "Rule"})
    write(project, {f"{SKILL_FOLDERS[host]}/notes/SKILL.md": SKILL, "src/CLAUDE.md": "Nested"})
    write(host_setup(host).user_folder, {"history.jsonl": ""})

    context, paths = load(host, project)

    assert "Main" in [file.text for file in context.files]
    assert [skill.name for skill in context.skills] == ["notes"]
    assert len(paths) <= 20
    assert not {home, project, *project.parents, host_setup(host).user_folder}.intersection(paths)
    assert not any(path.is_relative_to(project / "src") for path in paths)


@every_host
def test_each_change_to_what_is_loaded_shows_in_a_dependency(host, project):
    skills = SKILL_FOLDERS[host]
    changes = [{MAIN_FILES[host]: "One"}, {MAIN_FILES[host]: "Another"}, {f"{skills}/notes/SKILL.md": SKILL}]
    changes += [{f"{skills}/more/SKILL.md": SKILL.replace("notes", "more")}]
    for change in changes:
        context, paths = load(host, project)
        for path in filter(os.path.exists, paths):
            os.utime(path, (0, 0))
        before = stamps(paths)

        write(project, change)

        assert load(host, project)[0] != context
        assert stamps(paths) != before


def test_a_new_claude_file_above_the_project_is_noticed_where_it_would_displace_agents_md(project):
    write(project, {"AGENTS.md": "Main"})
    assert project.parent / "CLAUDE.md" in load("claude", project)[1]


@pytest.mark.symlinks
@every_host
def test_nothing_outside_the_project_and_no_secret_is_read(host, project, tmp_path):
    outside = write(tmp_path / "outside", {"a.md": "SECRET", "notes/SKILL.md": SKILL})
    main = f"Main @../outside/a.md @{outside}/a.md @link.md @.env @.git/a.md"
    write(project, {MAIN_FILES[host]: main, ".env": "SECRET", ".git/a.md": "SECRET"})
    links = {"link.md": outside / "a.md", ".claude/rules": outside, SKILL_FOLDERS[host]: outside}
    for name, target in links.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).symlink_to(target)

    assert (texts(host, project), load(host, project)[0].skills) == ([main], [])

    (project / MAIN_FILES[host]).unlink()
    (project / MAIN_FILES[host]).symlink_to(outside / "a.md")
    assert texts(host, project) == []


def test_a_project_cannot_name_a_file_of_the_user(home, project):
    write(home, {".gemini/keys.json": "SECRET", "diary.md": "SECRET"})
    write(project, {".gemini/settings.json": '{"context": {"fileName": ["keys.json", "../diary.md"]}}'})
    assert texts("gemini", project) == []


@every_host
@pytest.mark.parametrize(
    "bad",
    [
        b"\xff\x00",
        "[" * 5000,
        "---\nname: [1]\npaths: {a: 1}\napplyTo: [[]]\nexcludeAgent: [{}]\ndescription: 2001-13-45\n---\n",
        "---\npaths: '" + "{a,b}" * 30 + "'\n---\n@" + "x" * 900,
        '{"skillOverrides": {"bad": []}, "skills": 1, "context": {"fileName": ["\\u0000", "\\ud800", 2]}}',
        'project_doc_fallback_filenames = ["\\u0000"]\nskills.config = [1, {path = "\\u0000"}]',
    ],
    ids=["binary", "deep", "wrong-types", "braces", "json", "toml"],
)
def test_a_bad_file_does_not_hide_the_good_ones(host, home, project, bad):
    names = [".claude/rules/a.md", ".github/instructions/a.instructions.md", f"{SKILL_FOLDERS[host]}/bad/SKILL.md"]
    write(project, dict.fromkeys(names + SETTINGS, bad) | {MAIN_FILES[host]: "Main"})
    write(home, dict.fromkeys(SETTINGS, bad))
    if has_symlinks():
        (project / ".claude/rules/loop.md").symlink_to("loop.md")
        (project / SKILL_FOLDERS[host] / "loop").symlink_to(".")

    assert "Main" in texts(host, project)


@every_host
def test_a_huge_file_is_left_out(host, project):
    write(project, {MAIN_FILES[host]: "word " * 200_000})
    assert texts(host, project) == []


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_past_the_limits_nothing_counts_as_loaded(host, project):
    write(project, {f".claude/rules/{number}.md": "Rule" for number in range(2001)})
    context, paths = load(host, project)
    assert not context.files and len(paths) < 25


def test_gemini_loads_nothing_from_a_distrusted_folder_in_a_trusted_one(home, project):
    write(project, {"GEMINI.md": "Main"})
    rules = {str(project.parent): "TRUST_FOLDER", str(project): "DO_NOT_TRUST"}
    write(home, {".gemini/trustedFolders.json": json.dumps(rules)})
    assert texts("gemini", project) == []


def test_the_audit_and_routing_skip_the_same_imports_and_skills(project):
    write(project, {"CLAUDE.md": "@a.md @.cursor/rules/b.mdc", "a.md": "A", ".cursor/rules/b.mdc": "B"})
    write(project / ".claude", {f"skills/{name}/SKILL.md": SKILL for name in ("notes", "off", "short")})
    write(project, {".claude/settings.json": '{"skillOverrides": {"off": "off", "short": "name-only"}}'})

    audited = load_context(project)
    routed, _ = load("claude", project)

    assert [file.page.path.name for file in audited.instructions] == ["CLAUDE.md", "a.md"]
    assert [file.path.name for file in routed.files] == ["CLAUDE.md", "a.md"]
    assert [problem.detail for problem in audited.problems] == [".cursor/rules/b.mdc"]
    assert audited.skills == ["- notes: Write notes", "- short (notes)"]
    assert routed.turned_off == [project / ".claude/skills/off/SKILL.md"]
