"""Replay's figures against what the real clients sent.

One conversation is held three times: with no instructions, without instroute, and with it. What the requests of the
last two hold beyond those of the first is the instructions, with all that the host puts around them.
"""

import json
from dataclasses import dataclass

import pytest
from split_support import filler, write_plan
from support import write

from instroute.hosts.codex.setup import SETUP as CODEX
from instroute.hosts.recordings import Call
from instroute.text.tokens import count_tokens

from .rig.model import conversation

pytestmark = pytest.mark.hosts

PROMPTS = ("Hello there", "Add a migration for the orders table", "Now ship it")
CORE = "# Shop\n\nA web shop.\n"
TOPICS = {
    "migrations": {"keywords": ["migration"]},
    "releasing": {"before": "publishing", "commands": ["echo publish"]},
    "translations": {"keywords": ["locale"]},
    "payments": {"keywords": ["refund"]},
}


def section(name):
    return f"\n## {name.title()}\n\n{' '.join(filler(f'{name} {part}') for part in 'abcd')}\n"


@dataclass
class Claude:
    model: str | None = None
    name = "claude"
    file = "CLAUDE.md"

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}

    def converse(self, rig, script):
        return rig.claude(*PROMPTS, script=script, model=self.model, args=["--allowedTools", "Bash"]).requests


@dataclass
class Codex:
    model: str | None = None
    name = "codex"
    file = "AGENTS.md"

    def shell(self, command):
        if self.model:
            return {"tool": "exec_command", "input": {"cmd": command}}
        return {"tool": "exec", "input": f"await tools.exec_command({json.dumps({'cmd': command})})"}

    def converse(self, rig, script):
        rig.approve_codex_hooks()
        command = ["exec", "--skip-git-repo-check", *(["-m", self.model] if self.model else [])]
        requests = []
        for prompt in PROMPTS:
            resume = ["resume", "--last"] if requests else []
            requests += rig.client("codex", *command, *resume, prompt, script=script).requests
        return requests


@pytest.fixture(
    params=[Claude(), Claude("claude-sonnet-4-5"), Codex(), Codex("gpt-5.2")],
    ids=["claude", "claude-sonnet-4-5", "codex-code-mode", "codex-gpt-5.2"],
)
def client(request, rig):
    if not rig.has(request.param.name):
        pytest.skip(f"needs: make test-hosts HOSTS={request.param.name}")
    return request.param


def texts_in(value):
    """Yield what the model reads of a request's messages, and none of their ids."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        yield from texts_in([value.get(key) for key in ("text", "content", "output")])


def tokens_sent(rig, client):
    """Hold the conversation, and return the size of each of its requests."""
    script = {
        PROMPTS[1]: [client.shell("true"), {"text": "Added."}],
        PROMPTS[2]: [client.shell("echo publish"), client.shell("true"), {"text": "Shipped."}],
    }
    bodies = [request.body for request in client.converse(rig, script) if request.kind == "turn"]
    return [sum(map(count_tokens, texts_in([body.get("system"), conversation(body)]))) for body in bodies]


def split(rig, client):
    plan = {name: {"lines": f"{5 + 4 * at}-{7 + 4 * at}", **TOPICS[name]} for at, name in enumerate(TOPICS)}
    rig.run("instroute", "split", client.file, *write_plan(plan, file=client.file), "--write")


def add_library(rig, client):
    for name, triggers in TOPICS.items():
        keys = {key: value for key, value in triggers.items() if key != "before"}
        write(rig.project, {f".instroute/instructions/{name}.md": f"---\n{json.dumps(keys)}\n---{section(name)}"})


@pytest.mark.parametrize(
    ("text", "adopt", "saves"),
    [(CORE + "".join(map(section, TOPICS)), split, True), (CORE + section("style"), add_library, False)],
    ids=["saves", "costs"],
)
def test_the_tokens_are_within_five_percent_of_what_the_requests_held(rig, client, text, adopt, saves):
    bare = tokens_sent(rig, client)
    (rig.project / client.file).write_text(text)
    without = tokens_sent(rig, client)
    rig.run("instroute", "init", "--host", client.name, "--starter", "none")
    adopt(rig, client)
    with_hook = tokens_sent(rig, client)

    report = json.loads(rig.run("instroute", "replay", "--json").stdout)

    assert len(bare) == len(without) == len(with_hook) == 6
    assert (len(report["conversations"]), report["skipped"], report["partial"]) == (3, 0, 0)
    assert (sum(with_hook) < sum(without)) == saves
    # The figures are the same whether or not instroute was there when the conversation was held.
    for totals in (one["totals"] for one in report["conversations"]):
        assert totals["requests"] == 6
        assert totals["carried_without"] == pytest.approx(sum(without) - sum(bare), rel=0.05)
        assert totals["carried_with"] == pytest.approx(sum(with_hook) - sum(bare), rel=0.05)


def test_a_forks_copy_of_the_conversation_counts_once(rig):
    first = rig.claude("One", "Two")
    fork = rig.claude("Three", args=["--continue", "--fork-session"])

    report = json.loads(rig.run("instroute", "replay", "--json").stdout)

    assert report["totals"]["requests"] == sum(one.kind == "turn" for one in first.requests + fork.requests) == 3


def test_a_codex_scripts_calls_are_recorded_as_the_hook_got_them(rig, project):
    if not rig.has("codex"):
        pytest.skip("needs: make test-hosts HOSTS=codex")
    hooks = {
        "PreToolUse": [{"hooks": [{"type": "command", "command": f"cat >> {project}/seen; echo >> {project}/seen"}]}]
    }
    write(project, {".codex/hooks.json": json.dumps({"hooks": hooks}), "my api/a.py": ""})
    rig.approve_codex_hooks()
    patch = f"*** Begin Patch\n*** Delete File: {project}/my api/a.py\n*** End Patch"
    code = f"await tools.exec_command({{cmd: 'ls', workdir: 'my api'}}); await tools.apply_patch({json.dumps(patch)})"
    options = ["--skip-git-repo-check", "-s", "workspace-write"]
    rig.client("codex", "exec", *options, "Tidy up", script={"Tidy up": [{"tool": "exec", "input": code}]})

    [path] = CODEX.find_transcripts(project)
    calls = [step for step in CODEX.read_transcript(path).steps if isinstance(step, Call)]

    events = [CODEX.protocol.parse(line) for line in (project / "seen").read_text().splitlines() if line]
    assert len(events) == 2
    seen = [(vars(event.tool) | {"edits": []}, event.cwd) for event in events]  # recorded only for `writes`
    assert [(vars(call.tool), call.cwd) for call in calls] == seen
