"""`instroute audit` against what Claude Code really sends."""

import json
import re
import sys

import pytest
from support import write

from instroute.text.tokens import count_tokens

pytestmark = pytest.mark.hosts

MAIN = """\
---
title: hidden
---
Main rules.

<!-- hidden @comment.md -->

Text <!-- stays --> here.

<!-- hidden --> This stays.

- item
  <!-- stays -->

@d1.md `@span.md` @~/outside.md (@paren.md) @stop.md. @part.md#x @sp\\ ace.md @a.png @a.py **@bold.md** @d1.md

```
@fenced.md <!-- stays -->
```
"""
IMPORTED = ["comment.md", "span.md", "paren.md", "stop.md", "part.md", "sp ace.md", "a.png", "a.py", "bold.md"]


def audit(rig, **options):
    return json.loads(rig.run("instroute", "audit", "--json", **options).stdout)


def memory_of(config, project):
    return config / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"


def assert_same_files(rig, home, project, cwd=".", **options):
    request = rig.claude("hi", cwd=cwd, **options).last.text
    pattern = r"Contents of (/[^\n]*?) \([^\n]*instructions[^\n]*\):\n\n(.*?)(?=\n\nContents of |\n</system-reminder>)"
    sent = {path: count_tokens(text) for path, text in re.findall(pattern, request, re.DOTALL)}
    report = audit(rig, cwd=cwd, **options)
    files = [part for part in report["always"] if part["kind"] in ("instructions", "rule", "import")]
    assert sent and sent == {str(project / cwd / one["name"].replace("~", str(home))): one["tokens"] for one in files}
    return request, report


def test_the_audit_counts_the_files_and_skills_that_the_model_gets(rig, home, project):
    rig.run("git", "init", "-q")
    rig.run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-qm", "x")
    rig.run("git", "worktree", "add", "-q", "tree")
    config = home / "moved"
    write(home, {".claude/CLAUDE.md": "Unused", "mine.md": "Mine", "outside.md": "Outside"})
    write(config, {"CLAUDE.md": "User @~/mine.md", "rules/r.md": "User rule"})
    write(config, {"skills/zlong/SKILL.md": f"---\ndescription: {'long ' * 400}\n---\n"})
    write(memory_of(config, project), {"MEMORY.md": "- shared by worktrees\n"})
    write(project, {"CLAUDE.md": "Main checkout", "tree/CLAUDE.md": "Above @above.md", "tree/above.md": "External"})
    files = {name: f"In {name}" for name in [*IMPORTED, "fenced.md", "AGENTS.md", "CLAUDE.local.md", "pkg/CLAUDE.md"]}
    files |= {f"d{depth}.md": f"Depth @d{depth + 1}.md" for depth in range(1, 7)}
    write(project / "tree/sub", files | {"CLAUDE.md": MAIN})
    claude = {
        "CLAUDE.md": "Dot",
        "rules/a/b.md": "---\ndescription: hidden\n---\nRule",
        "rules/scoped.md": "---\npaths: src/**\n---\nScoped",
        "rules/glob.md": "---\npaths: **/*.ts\n---\nScoped",
        "rules/all.md": "---\npaths: ['**']\n---\nAll",
        "rules/excluded.md": "Excluded",
        "settings.json": '{"claudeMdExcludes": ["**/excluded.md"]}',
        "skills/za/SKILL.md": "---\nname: other\ndescription: Use when: asked\nwhen_to_use: Often\n---\nBody",
        "skills/zb/SKILL.md": "---\ndescription: Manual\ndisable-model-invocation: true\n---\nBody",
        "skills/zc/SKILL.md": "# No description\n\nBody",
        "skills/zd/SKILL.md": "---\ndescription: Scoped\npaths: src/**\n---\nBody",
        "commands/zg/e.md": "---\ndescription: A command\n---\nBody",
    }
    write(project / "tree/sub/.claude", claude)

    request, report = assert_same_files(rig, home, project, "tree/sub", env={"CLAUDE_CONFIG_DIR": str(config)})

    tokens = {part["kind"]: part["tokens"] for part in report["always"]}
    assert tokens["skills"] == count_tokens("\n".join(re.findall(r"^- z.*", request, re.MULTILINE)))
    assert tokens["memory"] == count_tokens(re.search("> - shared by worktrees", request)[0])


def test_agents_files_count_only_without_a_claude_file(rig, home, project):
    write(home, {".claude/CLAUDE.md": "User"})
    write(project, {"AGENTS.md": "Top", "a/AGENTS.md": "Here @b.md", "a/b.md": "B", "a/.claude/AGENTS.md": "Dot"})
    assert "Here @b.md" in assert_same_files(rig, home, project, "a")[0]
    write(project, {"CLAUDE.local.md": "Local"})
    assert "Here @b.md" not in assert_same_files(rig, home, project, "a")[0]


@pytest.mark.parametrize(
    ("opening", "filler", "newline"),
    [
        ("", "", "\n"),
        ("---\na: b\n---\n\n<!-- one\ntwo -->\n\n# Index\n\n", "", "\n"),
        ("\ufeff---\na: b\n---\n", "", "\r\n"),
        ("", "x" * 188, "\n"),
        ("", "x" * 188, "\r\n"),
        ("<!-- note -->\n", "x" * 188, "\r\n"),
        ("Text <!-- note -->\n", "x" * 188, "\r\n"),
        ("", "😀字" * 60, "\n"),
    ],
    ids=["lines", "frontmatter", "bom", "characters", "crlf", "crlf-comment", "crlf-inline-comment", "utf-16"],
)
def test_the_audit_names_exactly_the_memory_lines_that_are_dropped(rig, home, project, opening, filler, newline):
    numbers = range(opening.count("\n") + 1, 1136)
    text = opening + "".join(f"- line{number:04} {filler}\n" for number in numbers)
    write(memory_of(home / ".claude", project), {"MEMORY.md": text.replace("\n", newline)})

    seen = {int(number) for number in re.findall(r"^> - line(\d+)", rig.claude("hi").last.text, re.MULTILINE)}

    assert seen and audit(rig)["dropped_memory_lines"] == [number for number in numbers if number not in seen]


@pytest.mark.parametrize("moved", [False, True], ids=["long-path", "autoMemoryDirectory"])
def test_the_audit_finds_the_memory_folder(rig, home, project, moved):
    cwd = "é😀" + "long" * 50
    (project / cwd).mkdir()
    write(home, {".claude/settings.json": '{"autoMemoryDirectory": "~/notes"}'} if moved else {})
    refusal = rig.run("instroute", "audit", "--prune", cwd=cwd, check=False)
    write("/", {re.search(r"(/.*MEMORY.md)", refusal.stderr)[1]: "- found it\n"})

    assert "> - found it" in rig.claude("hi", cwd=cwd).last


SERVER = """
import json, sys
SERVER = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "w", "version": "1"}}
ANSWERS = {
    "initialize": {"result": SERVER | {"instructions": "Ask the wiki. " * 100}},
    "tools/list": {"result": {"tools": [{"name": "find_page", "inputSchema": {"type": "object"}}]}},
}
for line in sys.stdin:
    call = json.loads(line)
    answer = ANSWERS.get(call["method"], {"error": {"code": -32601, "message": "Unknown"}})
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
"""


def described(name, words):
    return f"---\nname: {name}\ndescription: {words * 40}\n---\nBody\n"


@pytest.mark.parametrize("env", [{}, {"ENABLE_TOOL_SEARCH": "false"}], ids=["tools deferred", "tools loaded"])
def test_the_settings_for_what_is_unused_remove_it_and_save_the_tokens_stated(rig, home, project, env):
    files = {
        ".claude/skills/deploy/SKILL.md": described("deploy", "Deploys the shop. "),
        ".claude/agents/reviewer.md": described("reviewer", "Reviews the shop. "),
        ".claude/settings.json": '{"enableAllProjectMcpServers": true}',
        ".mcp.json": json.dumps({"mcpServers": {"my.wiki": {"command": sys.executable, "args": ["server.py"]}}}),
        "server.py": SERVER,
        "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
        "kit/skills/pdf/SKILL.md": described("pdf", "Prints the shop. "),
        "kit/agents/writer.md": described("writer", "Writes the shop. "),
    }
    write(project, files)
    options = {"args": ["--plugin-dir", str(project / "kit")], "env": env}
    before = rig.claude("One", "Two", "Three", **options).turns[0].last
    (transcript,) = (home / ".claude/projects").glob("*/*.jsonl")
    for copy in range(20):
        transcript.with_stem(f"copy-{copy}").write_text(transcript.read_text().replace('"uuid":"', f'"uuid":"{copy}'))

    findings = [finding for finding in audit(rig)["findings"] if finding["kind"] == "unused"]
    denied = [rule for finding in findings for rule in finding["settings"].get("permissions", {}).get("deny", [])]
    settings = {key: value for finding in findings for key, value in finding["settings"].items()}
    settings["skillOverrides"]["kit:pdf"] = "name-only"  # which the audit does not offer, since it does nothing
    write(project, {".claude/settings.local.json": json.dumps(settings | {"permissions": {"deny": denied}})})
    after = rig.claude("One", **options).last

    tokens = {name: size for finding in findings for name, size in finding["tokens"].items()}
    assert {"deploy", "claude-api", "reviewer", "kit:writer", "mcp__my_wiki", "Workflow"} <= tokens.keys()
    assert "kit:pdf" not in tokens
    for gone in ("Deploys the", "Reviews the", "Writes the", "Ask the wiki", "find_page"):
        assert gone in json.dumps(before.body) and gone not in json.dumps(after.body)
    assert "- deploy" in after and "Prints the shop" in after
    assert tokens.keys().isdisjoint(tool["name"] for tool in after.body["tools"])
    saved = count_tokens(json.dumps(before.body)) - count_tokens(json.dumps(after.body))
    assert sum(tokens.values()) == pytest.approx(saved, rel=0.15)
    assert [finding for finding in audit(rig)["findings"] if finding["kind"] == "unused"] == []


def test_a_rule_with_globs_is_loaded_at_the_start(rig, project):
    write(project, {".claude/rules/a.md": "---\nglobs: src/**\n---\nGLOBS-RULE\n"})
    assert "GLOBS-RULE" in rig.claude("hi").last
    assert [finding["kind"] for finding in audit(rig)["findings"]] == ["always-loaded"]
