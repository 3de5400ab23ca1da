import json
import os
import re
import subprocess

import pytest
from click.testing import CliRunner
from support import write

from instroute.cli import main
from instroute.text.tokens import count_tokens

RULE = "Run the whole test suite before you push any branch.\n"


def run(*arguments):
    return CliRunner().invoke(main, ["audit", *arguments], catch_exceptions=False).output


def audit(*arguments):
    return json.loads(run("--json", *arguments))


def found(report):
    return [(finding["kind"], finding["file"].rpartition("/")[2], finding["line"]) for finding in report["findings"]]


@pytest.fixture
def memory(home, project):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"


def test_the_total_leaves_out_what_loads_on_demand(project):
    files = {"CLAUDE.md": "One @a.md", "a.md": RULE, "pkg/CLAUDE.md": "Two", "node_modules/x/CLAUDE.md": "Three"}
    write(project, files | {".claude/rules/ts.md": "---\npaths: ['*.ts']\n---\nFour"})
    report = audit("--requests", "11")
    total = count_tokens("One @a.md") + count_tokens(RULE.strip())
    assert report["tokens"] == total
    assert report["cost"] == {"requests": 11, "uncached": total * 11, "cached": round(total * 2.5)}
    assert [part["name"] for part in report["on_demand"]] == [".claude/rules/ts.md", "pkg/CLAUDE.md"]


@pytest.mark.parametrize("opening", ["\n---\npaths: a\n---", "----\npaths: a\n----", "---\npaths: a\n..."])
def test_frontmatter_that_claude_code_does_not_recognise_is_text(project, opening):
    rule = f"{opening}\n{RULE}"
    write(project, {".claude/rules/a.md": rule})
    assert audit()["tokens"] == count_tokens(rule.strip())


def test_rules_load_in_order_with_files_before_subfolders(project):
    names = [f".claude/rules/{name}.md" for name in (".hidden", "z", "a/z", "a/b/a", "b/a")]
    write(project, dict.fromkeys([*names, ".claude/rules/upper.MD"], "Rule"))
    assert [part["name"] for part in audit()["always"]] == names


@pytest.mark.git
def test_a_worktree_of_a_bare_repository_shares_its_memory(project, memory, tmp_path):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], check=True)

    git("init", "-q", tmp_path / "source")
    git("-C", tmp_path / "source", "commit", "-qm", "Start", "--allow-empty")
    git("clone", "-q", "--bare", tmp_path / "source", project)
    git("-C", project, "worktree", "add", "-q", tmp_path / "tree")
    write(memory, {"MEMORY.md": "- entry\n"})
    assert [part["name"] for part in audit(str(tmp_path / "tree"))["always"]] == ["MEMORY.md"]


def test_instroute_counts_itself(library):
    before = audit()["tokens"]
    write(library, {"instructions/core.md": "---\nalways: true\n---\n" + RULE * 9})
    assert 0 < before < audit()["tokens"] - count_tokens(RULE * 8)


def test_the_chart_adds_nothing_that_a_terminal_may_lack(project):
    write(project, {"CLAUDE.md": "@字.md " + RULE * 9, "字.md": "Short"})
    text = run()
    assert text.replace("字", "").isascii() and re.search(r"CLAUDE.md +\d+  #{30}\n字.md +1  #\n", text)


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "bom-crlf"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\na: 2026-01-02\n---\nUpdated on 3 March 2026\n", [("date", 4)]),
        ("x\n" * 30 + "Since 2026-01-02\nToday is Monday\n", [("date", 32)]),
        ("Remember that the current date is 5 January 2026.\n", [("date", 1)]),
        ("The default today is 30 seconds.\nPrint the current date: the user asks for it.\n", []),
        ("Use `2026-01-02` and model-2025-01-01\n\n<!-- 2026-01-02 -->\n", []),
        ("# A\n## TODO\n- [ ] one\n## B\n- [x] two\n", [("status", 2), ("status", 5)]),
        ("## Before you commit\n- [ ] lint\n## Status codes\n", []),
        (f"{RULE}\n- {RULE.upper()}", [("repeat", 3)]),
        (f"- Postgres\n  - {RULE}  - Use a pool.\n\n  - {RULE}", [("repeat", 5)]),
        (f"- Postgres\n  - {RULE}- SQLite\n  - {RULE}", []),
        (f"# A\n{RULE}# B\n{RULE}", []),
        ("| 種類 | ツール | 実行コマンド |\n|--|--|--|\n\n" * 2, []),
        (f"# A\n{RULE}a {RULE}b {RULE}# B\n{RULE}a {RULE}b {RULE}", [("repeat", 6)]),
        (
            "[a](gone.md) [b](https://x.test/a) [c](#top) `[d](e)`\n@no.md @types/node\n",
            [("dead-link", 1), ("dead-link", 2)],
        ),
    ],
)
def test_a_finding_names_its_line(project, save, text, expected):
    write(project, {"CLAUDE.md": save(text)})
    assert found(audit()) == [(kind, "CLAUDE.md", line) for kind, line in expected]


def test_one_line_in_two_files_is_a_repeat(project):
    write(project, {"CLAUDE.md": f"{RULE}\n@more.md\n", "more.md": f"# More\n- {RULE.upper()}"})
    assert found(audit()) == [("repeat", "more.md", 2)]


@pytest.mark.parametrize(
    ("count", "expected"),
    [(149, []), (150, [("memory-long", 150)]), (200, [("memory-long", 150)]), (201, [("memory-cut", 201)])],
)
def test_a_long_index_is_reported(memory, count, expected):
    write(memory, {"MEMORY.md": "- entry\n" * count})
    assert found(audit()) == [(kind, "MEMORY.md", line) for kind, line in expected]


def test_a_memory_that_nothing_links_to_is_reported(memory):
    topics = {"a b.md": "See [[c]]", "c.md": "C", "lost.md": "I am lost.md"}
    write(memory, topics | {"MEMORY.md": "- [A](a%20b.md)\n- [Gone](gone.md)\n"})
    assert found(audit()) == [("dead-link", "MEMORY.md", 2), ("orphan", "lost.md", 1)]


def test_a_full_skill_list_keeps_names_and_loses_descriptions(project):
    skill = f"---\ndescription: {'word ' * 200}\n---\n"
    write(project, {f".claude/skills/s{number}/SKILL.md": skill for number in range(60)})
    report = audit()
    assert report["tokens"] < 30 * 200 and "about 37 lose" in report["findings"][0]["message"]


@pytest.mark.symlinks
@pytest.mark.posix("FIFOs")
def test_a_repository_reaches_no_secret_and_cannot_hang_the_audit(project, home):
    secret = "[SECRET](SECRET.md)"
    write(home, {"private/a.md": secret, "private/SECRET/SKILL.md": secret})
    main = "@.env @env.md @~/private/a.md @../home/private/a.md @pipe.md @loop.md @again.md"
    write(project, {"CLAUDE.md": main, ".env": secret, "again.md": "@CLAUDE.md", ".claude/rules/bad.md": b"\xff"})
    os.mkfifo(project / "pipe.md")
    links = {
        "env.md": ".env",
        "loop.md": "loop.md",
        ".claude/rules/self": ".",
        "CLAUDE.local.md": home / "private/a.md",
    }
    for name, target in (links | {".claude/rules/out": home / "private", ".claude/skills": home / "private"}).items():
        (project / name).symlink_to(target)
    report = audit()
    assert [part["name"] for part in report["always"]] == ["CLAUDE.md", "again.md"]
    assert "SECRET" not in json.dumps(report)
    assert {"pipe.md", "bad.md", "out", "skills", "CLAUDE.local.md"} <= {name for _, name, _ in found(report)}


def test_what_claude_code_skips_is_not_counted(project):
    settings = {"skillOverrides": {"off": "off", "manual": "user-invocable-only"}, "claudeMdExcludes": ["**/out.md"]}
    main = "@.cursor/rules/style.mdc"
    write(project, {"CLAUDE.md": main, main[1:]: RULE, ".claude/rules/out.md": RULE})
    write(project, {".claude/settings.json": json.dumps(settings)})
    for name, more in {"off": "", "manual": "", "hidden": "disable-model-invocation: true"}.items():
        write(project, {f".claude/skills/{name}/SKILL.md": f"---\ndescription: {RULE}{more}\n---\nBody"})
    assert audit()["tokens"] == count_tokens(main)


@pytest.mark.parametrize(
    ("claude", "expected"),
    [("See AGENTS.md.\n", [("not-loaded", "AGENTS.md", 1)]), ("one\ntwo\n", []), ("\n".join(map(str, range(30))), [])],
    ids=["a stub", "a copy", "a file of its own"],
)
def test_a_skipped_agents_file_is_a_finding_only_beside_a_stub(project, claude, expected):
    write(project, {"CLAUDE.md": claude, "AGENTS.md": "one\ntwo\n"})
    assert found(audit()) == expected


def test_a_rule_with_another_tools_key_for_paths_is_a_finding(project):
    write(project / ".claude/rules", {"a.md": "---\nglobs: src/**\n---\nOne", "b.md": "---\npaths: src/**\n---\nTwo"})
    assert found(audit()) == [("always-loaded", "a.md", 1)]
