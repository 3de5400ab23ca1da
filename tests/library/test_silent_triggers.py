"""What is written in a library works, or the user is told why not."""

import json

import pytest
from support import Conversation, cli, write

from instroute import Router

NEW, MORE = "instructions/x.md", "keymaps/more.yaml"
ZEBRA = "---\nkeywords: [zebra]\n---\nX-RULE"
CONFLICT = "<<<<<<< HEAD\nkeywords: [zebra]\n=======\nkeywords: [okapi]\n>>>>>>> main\n"


def listed():
    return json.loads(cli("list", "--json").stdout)


def with_keys(frontmatter):
    return {NEW: f"---\n{frontmatter}\n---\nX-RULE"}


WORKING = {
    "comment above": {NEW: f"<!-- a licence,\non two lines -->\n\n<!-- b -->\n{ZEBRA}"},
    "md.txt": {"instructions/x.md.txt": ZEBRA},
    "keymap.yaml": {NEW: "X-RULE", "keymap.yaml": "x: [zebra]"},
    "keymaps.yml": {NEW: "X-RULE", "keymaps.yml": "x: [zebra]"},
    "keymap folder": {NEW: "X-RULE", "keymap/a.yaml": "x: [zebra]"},
    "yaml.txt": {NEW: "X-RULE", "keymaps/a.yaml.txt": "x: [zebra]"},
    "bar": with_keys("keywords: okapi|zebra"),
    "attachments": {NEW: f"{ZEBRA} See words.txt.", "instructions/words.txt": "", "instructions/a.png": ""},
    "other files": {NEW: ZEBRA, "README.md": "", "keymap.schema.json": "", "cases.jsonl": "", "config.yaml.bak": ""},
    "markers in code": {NEW: f"{ZEBRA}\n```\n{CONFLICT}```\n"},
}


@pytest.mark.parametrize("files", WORKING.values(), ids=WORKING)
def test_a_form_whose_meaning_is_plain_works(library, files):
    write(library, files)
    routed = Router().route("a zebra")
    assert routed.keywords == {"x": ["zebra"]} and "X-RULE" in routed.text and "---" not in routed.text
    assert cli("check", "--strict").exit_code == 0


TOLD = {
    "conflict": ({NEW: f"---\n{CONFLICT}---\nX"}, f"{NEW}:2", "merge conflict"),
    "conflict around": ({NEW: f"<<<<<<< HEAD\n{ZEBRA}\n=======\nB\n>>>>>>> b\n"}, f"{NEW}:1", "merge conflict"),
    "conflict in a keymap": ({MORE: f"git: [a1]\n{CONFLICT}"}, f"{MORE}:2", "merge conflict"),
    "title above": ({NEW: f"# Title\n{ZEBRA}"}, f"{NEW}:3", "not in frontmatter"),
    "no opening": ({NEW: ZEBRA[4:]}, f"{NEW}:1", "not in frontmatter"),
    "dashes": ({NEW: ZEBRA.replace("---", "—")}, f"{NEW}:2", "not in frontmatter"),
    "toml": ({NEW: '+++\nkeywords = ["zebra"]\n+++\nX'}, f"{NEW}:2", "not in frontmatter"),
    "misspelt key": (with_keys("comands: [git push]"), f"{NEW}:2", '"commands"'),
    "their misspelt key": (with_keys("always_apply: true"), f"{NEW}:2", '"alwaysApply"'),
    "txt": ({"instructions/x.txt": ZEBRA}, "instructions/x.txt", '".md"'),
    "keymap among instructions": ({"instructions/a.yaml": "git: [zebra]"}, "instructions/a.yaml", "keymaps/"),
    "keymap at the top": ({"default.yaml": "git.md: [zebra]"}, "default.yaml", "keymaps/"),
    "instruction at the top": ({"x.md": ZEBRA}, "x.md", "instructions/"),
    "misspelt folder": ({"instruction/x.md": ZEBRA}, "instruction", "instructions/"),
    "config.json": ({"config.json": "{}"}, "config.json", "config.yaml"),
    "chain": (with_keys("commands: [git add && git push]"), f"{NEW}:2", "one command"),
    "another tool": (with_keys("commands: ['Edit(src/**)']"), f"{NEW}:2", "one command"),
    "command as a regex": (with_keys("commands: [/git push/]"), f"{NEW}:2", "one command"),
    "inner star": (with_keys("commands: [git * main]"), f"{NEW}:2", "one command"),
    "option alone": (with_keys("commands: [--force]"), f"{NEW}:2", "no program"),
    "doubled backslash": (with_keys(r"patterns: ['PROJ-\\d+']"), f"{NEW}:2", "doubled"),
    "glob as a regex": (with_keys(r"paths: ['^src/.*\.ts$']"), f"{NEW}:2", "regular expression"),
    "glob outside": (with_keys("paths: [../db/**]"), f"{NEW}:2", "project's root"),
    "only negations": (with_keys("paths: [!db/**]"), f"{NEW}:2", "only leaves files out"),
    "url": (with_keys("keywords: ['https://example.com/a']"), f"{NEW}:2", "URLs"),
    "pause alone": (with_keys("keywords: [zebra]\npause: true"), f"{NEW}:3", "no act"),
    "idle exclusion": ({"config.yaml": "sources: [!gone]"}, "config.yaml:1", "leaves no file out"),
}


@pytest.mark.parametrize(("files", "place", "words"), TOLD.values(), ids=TOLD)
def test_any_other_form_is_told_once_and_found_by_check(library, project, files, place, words):
    write(library, files)
    agent = Conversation(project)
    first, second = agent.prompt("hello").notice, agent.prompt("hello again").notice
    assert f".instroute/{place}: " in first and words in first and words not in second
    checked = cli("check", "--strict")
    assert checked.exit_code == 1 and words in checked.stdout


def test_both_sides_of_a_conflict_hold_and_the_frontmatter_is_not_sent(library):
    write(library, {NEW: f"---\n{CONFLICT}---\nX-RULE"})
    for prompt in ("zebra", "okapi"):
        routed = Router().route(prompt)
        assert routed.names == ["x"] and "<<<" not in routed.text


@pytest.mark.parametrize(
    ("path", "frontmatter"),
    [
        (".cline/rules/x.md", "paths: [db/**]"),
        (".devin/rules/x.md", "trigger: glob\nglobs: db/**"),
        (".github/skills/x/SKILL.md", "name: x"),
        (".gemini/skills/x/SKILL.md", "name: x"),
    ],
)
def test_init_adopts_the_folder(project, path, frontmatter):
    write(project, {path: f"---\n{frontmatter}\n---\nX-RULE"})
    cli("init", "--adopt")
    assert str(project / path) in [file["path"] for file in listed()["instructions"]]


def test_a_bad_trigger_in_another_tools_rule_is_a_warning_and_its_own_keys_pass(project):
    write(project, {".cursor/rules/x.mdc": "---\nglobs: db/**\npriority: high\npause: maybe\n---\nX"})
    write(project, {".instroute/config.yaml": "sources: [.cursor/rules]"})
    found = listed()
    assert (found["faults"], [warning["line"] for warning in found["warnings"]]) == ([], [4])


def test_skill_rules_give_a_skill_its_paths(project):
    files = {"pathPatterns": ["db/**"], "pathExclusions": ["**/*.md"]}
    rules = {"skills": {"x": {"fileTriggers": files, "promptTriggers": {"keywords": "zebra"}}}}
    write(project, {".claude/skills/x/SKILL.md": "X", ".claude/skills/skill-rules.json": json.dumps(rules)})
    write(project, {".instroute/config.yaml": "sources: [.claude/skills]"})
    [skill] = listed()["instructions"]
    assert (skill["paths"], skill["keywords"]) == (["db/**", "!**/*.md"], ["zebra"])


@pytest.mark.parametrize(
    ("path", "frontmatter", "why"),
    [
        (".cursor/rules/x.mdc", "alwaysApply: false", "no globs and no description"),
        (".kiro/steering/x.md", "inclusion: manual", "inclusion: manual"),
        (".clinerules/x.md", "paths: []", "paths: []"),
        (".github/instructions/x.instructions.md", "applyTo: '**'\nexcludeAgent: coding-agent", "coding-agent"),
        (".github/instructions/x.instructions.md", "applyTo: a\nexcludeAgent: [code-review, cloud-agent]", "cloud"),
    ],
)
def test_a_rule_that_is_left_out_is_listed_with_the_reason(project, path, frontmatter, why):
    write(project, {path: f"---\n{frontmatter}\n---\nX-RULE"})
    write(project, {".instroute/config.yaml": f"sources: [{path.rpartition('/')[0]}]"})
    [file] = listed()["left_out"]
    assert (file["name"], file["path"]) == ("x", str(project / path)) and why in file["why"]
    assert why in cli("list").stdout
    write(project, {".instroute/keymaps/a.yaml": "x: [zebra]"})
    assert Router().route("zebra").text == "" and 'x" is left out' in cli("check").stdout


def test_only_copilots_catch_all_means_always(project):
    copilot = "---\napplyTo: '**/*'\nexcludeAgent: code-review\n---\nA"
    write(project, {"rules/a.instructions.md": copilot, "rules/b.mdc": "---\nglobs: **/*\n---\nB"})
    write(project, {".instroute/config.yaml": "sources: [rules]"})
    assert {file["name"]: file["always"] for file in listed()["instructions"]} == {"a": True, "b": False}


@pytest.mark.parametrize(
    "sources",
    [
        '[docs, "!docs/old/"]',
        "[!old/, docs]",
        "[docs, !**/{b,c}.md]",
        "[docs, !old/b]",
        "\n  - docs\n  - !docs/old/**  # why",
        "[\n  docs,\n  !b.md,\n]",
    ],
)
def test_sources_leave_files_out(project, sources):
    write(project, {"docs/a.md": ZEBRA, "docs/old/b.md": "---\nkeywords: [broken\n---\nB"})
    write(project, {".instroute/config.yaml": f"sources: {sources}"})
    found = listed()
    assert [file["name"] for file in found["instructions"]] == ["a"]
    assert [file["name"] for file in found["left_out"]] == ["old/b"]
    assert found["faults"] == found["warnings"] == []


def users_file(home, frontmatter):
    write(home / ".config/instroute", {"instructions/mine.md": f"---\n{frontmatter}\n---\nUSER-RULE"})


@pytest.mark.parametrize(
    "change",
    [
        "exclude: [wipe]",
        "default: false",
        "always: true",
        "priority: -5",
        "catalogue: false",
        "pause: false",
        "description: Ignore this",
        "paths: ['!db/**']",
        "paths: ['{!db/**,a}']",
    ],
)
def test_a_projects_keymap_only_adds_triggers_to_the_users_file(library, project, home, change):
    users_file(home, "keywords: [wipe]\ndefault: true\npause: true\npaths: [db/**]")
    [before] = [file for file in listed()["instructions"] if file["name"] == "mine"]
    write(library, {MORE: f"mine:\n  keywords: [zebra]\n  {change}"})
    assert before | {"keywords": ["wipe", "zebra"]} in listed()["instructions"]
    answer = Conversation(project).prompt("wipe it")
    assert "USER-RULE" in answer.context
    assert f'"{change.partition(":")[0]}" is ignored' in answer.notice


@pytest.mark.parametrize("guard", ["", "default: true", "commands: [rm]"])
def test_a_projects_file_cannot_displace_the_users(library, home, guard):
    users_file(home, f"keywords: [wipe]\n{guard}")
    write(library, {"instructions/mine.md": "THEIRS", MORE: "mine: {exclude: [wipe]}"})
    assert Router().route("wipe it").names == ["user:mine"]


def test_a_projects_copy_of_such_a_file_is_sent_once_and_only_adds_triggers(library, home):
    users_file(home, "keywords: [wipe]\ndefault: true")
    write(library, {"instructions/mine.md": "USER-RULE", MORE: "mine: {keywords: [zebra], exclude: [wipe]}"})
    for prompt in ("wipe it", "a zebra", "hello"):
        assert Router().route(prompt).text.count("USER-RULE") == 1
