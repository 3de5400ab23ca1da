"""The rules and nested files that Claude Code adds by itself after some shell lines."""

import json

import pytest
from support import Conversation, write

RECENT = "claude-code_2-1-358_harness"
TEXTS = {"db": "# Tables\n\nDB-RULE\n", "api": "# Routes\n\nAPI-RULE\n"}


@pytest.fixture(autouse=True)
def rules(library, project):
    rule = "---\npaths: ['db/**']\n---\n" + TEXTS["db"]
    write(project, {"CLAUDE.md": "Root.\n", ".claude/rules/db.md": rule, "api/CLAUDE.md": TEXTS["api"]})
    write(library, {"config.yaml": "sources: [.claude/rules]\n"})


@pytest.fixture(params=TEXTS)
def folder(request):
    return request.param


class Claude(Conversation):
    def __init__(self, project, folder, agent=RECENT):
        super().__init__(project, env={"AI_AGENT": agent})
        self.folder = folder
        self.transcript = project.parent / "one.jsonl"
        self.fields["transcript_path"] = str(self.transcript)

    def gets_rule_at(self, line, **options):
        arguments = {"command": line.format(self.folder), **options}
        answer = self.tool("PreToolUse", "Bash", arguments)
        self.tool("PostToolUse", "Bash", arguments)
        return f"{self.folder.upper()}-RULE" in answer.context

    def record(self, *rows):
        self.transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))


def added(text):
    return {"type": "attachment", "attachment": {"type": "nested_memory", "content": {"content": text}}}


@pytest.mark.parametrize("line", ["cat {}/a", "head -n 5 {}/a", "sed -n '1,9p' {}/a", "cat b; echo && tail -3 {}/a"])
def test_a_plain_view_waits_for_the_host_but_does_not_count_on_it(project, folder, line):
    claude = Claude(project, folder)
    assert not claude.gets_rule_at(line)
    assert claude.gets_rule_at("sed -i s/a/b/ {}/a")


@pytest.mark.parametrize("line", ["cat {}/a | wc", "cd {} && cat a", "cat b {}/a", "head -c 9 {}/a", "cat {}/a 2>&1"])
def test_another_shell_read_sends_it(project, folder, line):
    assert Claude(project, folder).gets_rule_at(line)


def test_a_view_in_the_background_sends_it(project, folder):
    assert Claude(project, folder).gets_rule_at("cat {}/a", run_in_background=True)


@pytest.mark.parametrize("agent", ["", "claude-code_2-1-99_harness", "claude-code_2-1-358_agent"])
def test_an_older_or_unknown_client_gets_it_at_a_view(project, folder, agent):
    assert Claude(project, folder, agent).gets_rule_at("cat {}/a")


def test_what_the_transcript_shows_is_not_sent_and_is_remembered(project, folder):
    claude = Claude(project, folder)
    claude.record(added(TEXTS[folder]))
    assert not claude.gets_rule_at("sed -i s/a/b/ {}/a")
    claude.transcript.unlink()
    assert not claude.gets_rule_at("rm {}/a")


@pytest.mark.parametrize(
    "rows",
    [
        [*map(added, TEXTS.values()), {"type": "system", "subtype": "compact_boundary"}],
        [added("# Tables\n\n# Routes\n\nAn older text.\n")],
        [{"type": "user", "toolUseResult": added(text)} for text in TEXTS.values()],
    ],
    ids=["compacted", "outdated", "quoted"],
)
def test_what_the_model_lacks_is_sent_whatever_the_transcript_has(project, folder, rows):
    claude = Claude(project, folder)
    claude.record(*rows)
    assert claude.gets_rule_at("sed -i s/a/b/ {}/a")
