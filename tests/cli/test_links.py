"""Links into the library, and the full prompt of a project that was split."""

import pytest
from support import cli, write

from instroute import Router

GONE = ".instroute/instructions/tesing.md"


@pytest.fixture(autouse=True)
def in_project(library, project, monkeypatch):
    monkeypatch.chdir(project)


@pytest.mark.parametrize(
    "file, text",
    [
        ("CLAUDE.md", f"See [Testing]({GONE}#top)."),
        ("AGENTS.md", f"- Testing: `{GONE}`"),
        ("GEMINI.md", f"[testing]: <{GONE}>"),
        (".claude/CLAUDE.md", f"[Testing](../{GONE})"),
        (".claude/rules/all.md", f"Read {GONE}."),
        (".instroute/instructions/git.md", "First [test](tesing.md)."),
    ],
)
def test_check_finds_a_link_that_leads_nowhere(project, file, text):
    write(project, {file: f"# Title\n\n{text}\n"})

    result = cli("check")

    assert result.exit_code == 1
    assert result.output.count(f"{file}:3") == 1 and '"testing.md"?' in result.output


@pytest.mark.parametrize(
    "text",
    [
        "[Testing](.instroute/instructions/testing.md) and .instroute/instructions/git.md",
        "[Elsewhere](../../docs/gone.md), [the web](https://example.com/.instroute/instructions/gone.md), [up](#top)",
        f"```\n[An example]({GONE})\n```\n\nWrite `[text](other.md)` in .instroute/instructions/NAME.md.",
        "[From the root](docs/guide.md)",
    ],
)
def test_other_links_pass(project, text):
    write(project, {"CLAUDE.md": text, ".instroute/instructions/git.md": text, "docs/guide.md": "Guide\n"})
    assert cli("check").exit_code == 0


@pytest.mark.parametrize(
    "fallback", [".instroute/originals/CLAUDE.md", "originals/CLAUDE.md", ".instroute/originals/x.md"]
)
def test_the_full_prompt_is_not_a_superseded_original(library, project, fallback):
    write(library, {"config.yaml": f"fallback: {fallback}\n", "originals/CLAUDE.md": "OLD-RULE\n"})
    assert cli("check").exit_code == 0
    write(library, {"keymaps/default.yaml": "git: [open"})

    text = Router(cwd=project).route("hello").text

    assert "GIT-RULE" in text and "OLD-RULE" not in text
