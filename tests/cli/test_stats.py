import json

import pytest
import yaml
from support import Conversation, cli, python_source, write

TOPICS = {
    ".instroute/instructions/deploy.md": "---\nkeywords: [deploy]\n---\n" + "Ship with care. " * 100,
    ".instroute/instructions/schema.md": "---\nkeywords: [migration]\n---\n" + "Keep old columns. " * 100,
}
LINKS = "- .instroute/instructions/deploy.md\n- .instroute/instructions/schema.md\n"


@pytest.fixture
def split(project):
    """A project whose CLAUDE.md and AGENTS.md link to its two topics."""
    return write(project, TOPICS | {"CLAUDE.md": LINKS, "AGENTS.md": LINKS})


def figures():
    return json.loads(cli("stats", "--json").stdout)


def summary():
    report = cli("stats").stdout
    assert max(map(len, report.splitlines())) <= 80
    assert "$" not in report and report.endswith("instroute replay\n")
    return " ".join(report.partition("\n\n")[0].split())


def route(prompt):
    return " ".join(cli("route", prompt).stdout.split())


def batch(agent, *commands, **fields):
    for event in ("PreToolUse", "PostToolUse"):
        for command in commands:
            agent.tool(event, "Bash", {"command": command}, **fields)
    agent.send("PostToolBatch", **fields)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_each_batch_is_a_request(split, host):
    agent = Conversation(split, host=host)
    agent.prompt("hello")
    batch(agent, "ls", "pwd")
    agent.send("Stop")
    agent.prompt("deploy it")
    batch(agent, "ls")
    batch(agent, "pwd")
    stats = figures()
    baseline, routed = stats["tokens"]["baseline"], stats["tokens"]["routed"]
    assert (stats["requests"], stats["extra_requests"]) == (5, 0)
    assert 700 < baseline["added"] < 810 and 400 < routed["added"] < 500
    assert summary() == "In 1 conversation of the last 30 days, instroute sent an instruction 1 time."


@pytest.mark.parametrize("tool", ["Read", "Bash"])
def test_a_topic_that_the_agent_had_to_read_is_no_saving(split, tool):
    agent = Conversation(split)
    agent.prompt("hello")
    batch(agent, "echo x >> .instroute/instructions/other.md")
    assert figures()["tokens"]["read"]["added"] == 0
    path = ".instroute/instructions/deploy.md"
    agent.tool("PreToolUse", tool, {"file_path": path} if tool == "Read" else {"command": f"cat {path}"})
    agent.send("PostToolBatch")
    stats = figures()
    assert 390 < stats["tokens"]["read"]["added"] < 410 and stats["extra_requests"] == 1
    assert "1 extra request" in cli("stats").stdout


def test_a_held_batch_is_one_extra_request(project):
    write(project, {".instroute/instructions/push.md": "---\ncommands: [git push]\npause: true\n---\nAsk first.\n"})
    agent = Conversation(project)
    agent.prompt("hello")
    batch(agent, "ls")
    assert all(agent.tool("PreToolUse", "Bash", {"command": f"git push {to}"}).declined for to in "ab")
    agent.send("PostToolBatch")
    batch(agent, "git push a")
    assert (figures()["requests"], figures()["extra_requests"]) == (4, 1)


@pytest.mark.parametrize(("kind", "loads"), [("general-purpose", 2), ("Explore", 1), ("fork", 1)])
def test_a_subagent_counts_what_it_would_have_loaded(split, kind, loads):
    transcript = split / "talk.jsonl"
    write(split, {"talk/subagents/agent-a.meta.json": '{"toolUseId": "call"}'})
    moved = json.loads(cli("route", "--json", "hello").stdout)["moved_tokens"]
    agent = Conversation(split)
    agent.prompt("hello")
    agent.tool("PreToolUse", "Agent", {"prompt": "deploy it", "subagent_type": kind}, tool_use_id="call")
    inside = {"agent_id": "a", "agent_type": kind, "transcript_path": str(transcript)}
    agent.send("SubagentStart", **inside)
    batch(agent, "ls", **inside)
    tokens = figures()["tokens"]
    assert tokens["baseline"]["added"] == loads * moved
    assert tokens["routed"]["added"] > 400


def test_a_compaction_starts_a_context_and_an_unused_session_costs_nothing(split):
    agent = Conversation(split)
    agent.prompt("deploy it")
    agent.send("Stop")
    agent.start("compact")
    agent.prompt("hello")
    stats = figures()
    assert (stats["contexts"], stats["requests"]) == (2, 2)
    write(split, {".instroute/instructions/more.md": "More."})
    assert Conversation(split, "unused").start().context
    assert figures()["tokens"]["routed"] == stats["tokens"]["routed"]


def test_route_tells_a_saving_from_a_miss_and_from_a_cost(split):
    assert "fewer, until the work brings more" in route("deploy it")
    assert "a cost of" in route("deploy the migration")
    assert "a miss and no saving" in route("hello") and "fewer" not in route("hello")
    (split / "CLAUDE.md").write_text("Be brief.")
    assert "Without instroute, your agent would load none" in route("deploy it")


def test_stats_counts_what_was_sent_and_suggests_lines_that_parse(library, project):
    assert "No conversation" in cli("stats").stdout
    write(library, {"instructions/big.md": "word " * 5000})
    sent = 0
    for number in range(5):
        conversation = Conversation(project, f"s{number}")
        conversation.start()
        sent += len([conversation.prompt("commit it"), conversation.prompt("commit again")])
    conversation.tool("PreToolUse", "Read", {"file_path": str(library / "instructions/style.md")})
    conversation.read(write(project, {"large.py": python_source(120)}) / "large.py")

    stats = json.loads(cli("stats", "--json").stdout)
    assert (stats["conversations"], stats["contexts"], stats["prompts"]) == (5, 5, sent)
    assert stats["sent"] == [{"name": "git", "times": 5, "why": {'"commit"': 5}}]
    assert "release" in stats["never_sent"] and stats["plugins"]["summarize"]["saved"] > 5000
    routed, everything = stats["tokens"]["routed"], stats["tokens"]["everything"]
    assert everything["added"] > 25_000
    assert 0 < stats["tokens"]["pointers_reminders_catalogue"] < routed["added"] < 2000
    assert [yaml.safe_load(suggestion["paste"]) for suggestion in stats["suggestions"]] == [
        {"git.md": {"keywords": ["git"]}},
        {"git.md": {"always": True}},
        {"style.md": {"keywords": ["style"]}},
    ]
    assert "kept out by plugins" in cli("stats").stdout
