"""The commands know `deny`, `writes` and exceptions, and `route` tries a call."""

import json
import subprocess

import pytest
import yaml
from jsonschema import Draft7Validator
from support import Conversation, cli, write

from instroute import Event, Router, Tool

BANS = r"""
pnpm:
  commands: [npm install, "!npm install -g"]
  deny: true
generated:
  paths: ["gen/**"]
  deny: true
discarding:
  commands: [git reset --hard]
  deny: once
no-any:
  paths: ["src/**/*.ts", "!**/*.test.ts"]
  writes: [':\s*any\b']
trailers:
  commands: [git commit]
  writes: ['Co-Authored-By']
"""
OTHERS = """
checks: {commands: [git push], paths: [lib/**], requires: [make lint, [make test, make ci]]}
tracker: {tools: [mcp__tracker__*], writes: [secret]}
"""


@pytest.fixture
def bans(project):
    files = {f"instructions/{name}.md": f"{name.upper()}-RULE\n" for name in yaml.safe_load(BANS + OTHERS)}
    write(project / ".instroute", files | {"keymaps/bans.yaml": BANS + OTHERS})
    return write(project, {"src/a.ts": "let old: any\n", "lib/a.py": ""})


def with_rule(project, frontmatter):
    write(project, {".instroute/instructions/rule.md": f"---\n{frontmatter}\n---\nRULE\n"})


def route(*arguments, stdin=None):
    return json.loads(cli("route", "--json", *arguments, stdin=stdin).stdout)


def test_the_example_is_sound_though_its_denied_path_does_not_exist(bans):
    result = cli("check", "--strict")
    assert result.exit_code == 0, result.output
    validator = Draft7Validator(json.loads(cli("schema", "keymap").stdout))
    assert validator.is_valid(yaml.safe_load(BANS))
    assert not validator.is_valid({"pnpm": {"deny": "twice"}})


@pytest.mark.parametrize(
    ("frontmatter", "status", "message"),
    [
        ("commands: [git push]\nrequires: [tox]\ndeny: true", 1, '"deny" is ignored beside "requires"'),
        ("writes: [x]\nrequires: [tox]", 1, '"writes" is ignored beside "requires"'),
        ("keywords: [zebra]\ndeny: once", 1, '"deny" has no act'),
        ("commands: [npm]\nblock: true", 0, 'Did you mean "deny"?'),
        ("commands: [npm]\ndeny: true\npause: true", 0, '"pause" does nothing beside "deny"'),
        ("commands: ['!npm ci', '!npm i']", 0, "only exceptions"),
        ("commands: ['!npm ci', npm]", 0, '"!npm ci" undoes nothing'),
        ("commands: [yarn, '!uv run pytest', pytest]", 0, '"!uv run pytest" undoes nothing'),
    ],
)
def test_check_finds_a_ban_that_does_not_work(project, frontmatter, status, message):
    with_rule(project, frontmatter)
    result = cli("check")
    assert result.exit_code == status
    assert " ".join(result.output.split()).count(message) == 1 and "rule.md:" in result.output


@pytest.mark.parametrize("frontmatter", ["writes: [x]\ndeny: true", "commands: [pytest, '!uv run pytest', uv pip]"])
def test_check_passes_a_sound_ban(project, frontmatter):
    with_rule(project, frontmatter)
    assert cli("check", "--strict").exit_code == 0


def test_block_in_a_keymap_is_an_error(bans):
    write(bans, {".instroute/keymaps/more.yaml": "pnpm: {block: true}"})
    result = cli("check")
    assert result.exit_code == 1 and 'Did you mean "deny"?' in result.output


@pytest.mark.parametrize(
    "commands",
    [
        "[npm install *, !npm install -g]",
        "npm install *, !npm install -g",
        "\n  - npm install *\n  - !npm install -g  # for tools",
        "[\n  npm install *,  # it's slow\n  !npm install -g  # for tools\n]",
        "[npm install *, !npm install -g,\n  ]",
    ],
)
def test_an_exception_needs_no_quotes(project, commands):
    with_rule(project, f"commands: {commands}\ndeny: true")
    [listed] = json.loads(cli("list", "--json").stdout)["instructions"]
    assert listed["commands"] == ["npm install *", "!npm install -g"]


def test_an_exception_needs_no_quotes_in_a_keymap_entry_on_one_line(bans):
    write(bans, {".instroute/keymaps/more.yaml": "pnpm: {commands: [yarn add, !yarn add -D]}"})
    assert route("--command", "yarn add x")["held"] and not route("--command", "yarn add -D x")["held"]


def test_block_in_a_skill_is_not_ours(project):
    skill = "---\ndescription: Zebras\nkeywords: [zebra]\nblock: true\n---\nText\n"
    write(project, {".instroute/config.yaml": "sources: [.claude/skills]", ".claude/skills/a/SKILL.md": skill})
    assert cli("check", "--strict").exit_code == 0


def test_list_tells_true_from_once(bans):
    rows = {line.split()[0]: line for line in cli("list").stdout.splitlines() if line}
    assert "[deny]" in rows["pnpm"] and "[deny once]" in rows["discarding"]


@pytest.mark.parametrize(
    ("arguments", "objections"),
    [
        (["--command", "npm install x"], [("pnpm", "deny", "")]),
        (["--command", "npm install -g x"], []),
        (["--command", "git reset --hard"], [("discarding", "deny once", "")]),
        (["--edit", "gen/a.ts"], [("generated", "deny", "")]),
        (["--edit", "src/a.ts", "let a: any"], [("no-any", "deny once", "let a: any")]),
        (["--edit", "src/a.ts", "let a: string"], []),
        (["--edit", "src/a.test.ts", "let a: any"], []),
        (["--tool", "mcp__tracker__add", "a secret"], [("tracker", "deny once", "a secret")]),
    ],
)
def test_route_says_whether_a_call_would_be_held(bans, arguments, objections):
    found = route(*arguments)
    assert [(one["name"], one["cause"], one["quote"]) for one in found["objections"]] == objections
    assert found["held"] == bool(objections) == ("would be held" in cli("route", *arguments).stdout)
    for name, _, _ in objections:
        assert f"{name.upper()}-RULE" in cli("route", "--text", *arguments).stdout


def test_route_reads_a_call_from_stdin(bans):
    assert route("--command", "-", stdin="npm install x\n")["held"]
    assert route("--edit", "src/a.ts", "-", stdin="one\r\nlet a: any\r\n")["objections"][0]["quote"] == "let a: any"


@pytest.mark.parametrize(
    ("arguments", "effects"),
    [
        (["--command", "git push"], ["due"]),
        (["--command", "make lint && make ci && git push"], ["met"]),
        (["--command", "make lint"], ["partly met"]),
        (["--edit", "lib/a.py", "x"], ["owed"]),
        (["--edit", "README.md", "x"], []),
    ],
)
def test_route_shows_what_a_call_means_for_a_duty(bans, arguments, effects):
    found = route(*arguments)
    requires = ["make lint", "make test or make ci"]
    assert found["duties"] == [{"name": "checks", "requires": requires, "effect": effect} for effect in effects]
    assert found["held"] == (effects == ["due"])
    assert ("checks requires: make lint" in cli("route", *arguments).stdout) == bool(effects)


def test_route_runs_nothing_and_stores_nothing(bans, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    route("--command", "ls")  # compiles the index

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    route("--command", "touch made && make lint && git push")
    route("--edit", "lib/a.py", "x")
    assert files() == before


@pytest.mark.parametrize(
    "arguments", [[], ["--command", "npm", "install"], ["--command", "a", "--edit", "b"], ["--tool", "a", "--explain"]]
)
def test_route_refuses_arguments_that_do_not_go_together(bans, arguments):
    assert cli("route", *arguments).exit_code == 2


def test_routed_tells_a_python_caller_of_a_hold(bans):
    conversation = Router().conversation()
    routed = conversation.send(Event("before_tool", cwd=str(bans), tool=Tool("shell", command="npm install x")))
    assert routed.held and [(one.name, one.cause) for one in routed.objections] == [("pnpm", "deny")]
    assert not Router().route("hello").held


def test_last_and_stats_show_holds_and_no_text_of_a_call(bans):
    agent = Conversation(bans)
    agent.prompt("hello")
    for command in ["npm install zebra"] * 2 + ["git commit -m 'Co-Authored-By zebra'"] * 2:
        agent.tool("PreToolUse", "Bash", {"command": command})
    last = " ".join(cli("last").stdout.split())
    assert "pnpm held it forbids the call" in last and "trailers overruled the agent repeated the call" in last
    assert json.loads(cli("stats", "--json").stdout)["holds"] == [
        {"name": "pnpm", "cause": "deny", "times": 2, "overruled": 0},
        {"name": "trailers", "cause": "deny once", "times": 1, "overruled": 1},
    ]
    assert "trailers it has a rule against the call 1 1" in " ".join(cli("stats").stdout.split())
    assert "zebra" not in cli("last", "--json").stdout + cli("stats", "--json").stdout
