"""A subfolder's AGENTS.md or CLAUDE.md, through the hook's router."""

import subprocess
import sys
import time

import pytest
from support import HOOK, Conversation, cli, write

from instroute import Event, Router, Tool

RULE = "# API\n\nAPI-RULE\n"

pytestmark = pytest.mark.git


@pytest.fixture(autouse=True)
def repository(library, project):
    git(project, "init")
    write(project, {"api/AGENTS.md": RULE, "api/a.ts": "old\n"})


def git(project, *arguments):
    subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True)


class Agent:
    def __init__(self, project, host="codex"):
        self.project = project
        self.conversation = Router(cwd=project).conversation(host)

    def send(self, kind, **fields):
        return self.conversation.send(Event(kind, cwd=str(self.project), **fields)).text

    def call(self, tool):
        return self.send("before_tool", tool=tool) + self.send("after_tool", tool=tool, takes_text=False)

    def use(self, kind, name):
        path = str(self.project / name)
        return self.call(Tool(kind, paths=[path], input={"file_path": path}))

    def run(self, command):
        return self.call(Tool("shell", command=command))


def test_outer_files_come_first_and_once(project):
    write(project, {"api/v1/CLAUDE.md": "INNER-RULE\n", "web/AGENTS.md": "WEB-RULE\n", "AGENTS.md": "ROOT-RULE\n"})
    agent = Agent(project)

    text = agent.use("write", "api/v1/new/b.ts")

    assert 0 < text.index("API-RULE") < text.index("INNER-RULE")
    assert "WEB-RULE" not in text and "ROOT-RULE" not in text
    assert agent.use("edit", "api/a.ts") == ""


@pytest.mark.parametrize(
    "command, is_sent",
    [
        ("sed -n 1,9p api/a.ts", True),
        ("cd api && npm test", True),
        ("pytest api", True),
        ("echo x >api/b.ts", True),
        ("cat 'api/a b.ts'", True),
        ("apply_patch <<E\n*** Begin Patch\n*** Add File: api/b.ts\n+x\n*** End Patch\nE", True),
        ("ls api", False),
        ("rg old api", False),
        ("git commit -m api", False),
        ("cat apiary/a.ts", False),
    ],
)
def test_which_commands_work_in_a_folder(project, command, is_sent):
    assert ("API-RULE" in Agent(project).run(command)) == is_sent


@pytest.mark.parametrize(("output", "is_sent"), [(RULE, False), (RULE[:6], True)])
def test_a_file_that_the_agent_reads_whole_is_not_sent_too(project, output, is_sent):
    agent = Conversation(project, host="codex")
    call = "Bash", {"command": "head api/AGENTS.md"}
    replies = [agent.tool("PreToolUse", *call), agent.tool("PostToolUse", *call, tool_response=output)]
    assert ["API-RULE" in reply.context for reply in replies] == [False, is_sent]


def test_only_its_folder_sends_it(library, project):
    write(project, {"api/AGENTS.md": "---\nalways: true\nkeywords: [api]\n---\n" + RULE})
    agent = Agent(project)
    text = agent.send("start") + agent.send("prompt", prompt="API rule for api/a.ts")
    write(library, {"keymaps/default.yaml": "git: [open"})
    full_prompt = agent.send("prompt", prompt="go on")

    assert "GIT-RULE" in full_prompt
    assert "API-RULE" not in text + full_prompt and "AGENTS" not in text + full_prompt


@pytest.mark.parametrize(
    "folder",
    ["node_modules/x", "a/vendor/x", "third_party/x", "Third-Party", "tests/fixtures/x", "templates/app", ".venv/x"],
)
def test_a_vendored_file_is_not_sent(project, folder):
    write(project, {f"{folder}/AGENTS.md": RULE})
    assert Agent(project).use("edit", f"{folder}/a.ts") == ""


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "api/\n"},
        {"api/.gitignore": "AGENTS.md\n"},
        {".git/info/exclude": "AGENTS.md\n"},
        {".gitattributes": "api/** linguist-vendored\n"},
        {"api/.git": "gitdir: ../.git/modules/api\n"},
        {".instroute/config.yaml": "nested_files: false\n"},
        {"api/AGENTS.override.md": ""},
        {"api/AGENTS.md": b"\xff\xfe"},
    ],
)
def test_a_change_that_keeps_a_file_out_is_noticed(project, files):
    for _ in range(2):
        time.sleep(0.05)  # a stamp from this very moment is not trusted
        assert "API-RULE" in Agent(project).use("edit", "api/a.ts")
    write(project, files)
    assert Agent(project).use("edit", "api/a.ts") == ""


@pytest.mark.symlinks
def test_no_symlink_leads_to_a_file_that_is_not_the_projects(project, home):
    write(home, {"out/AGENTS.md": RULE})
    write(project, {".gitignore": "private.md\n", "private.md": RULE, "key.pem": RULE, "vendor/x/AGENTS.md": RULE})
    for folder, target in {"a": home / "out/AGENTS.md", "b": "../private.md", "c": "../key.pem"}.items():
        (project / folder).mkdir()
        (project / folder / "AGENTS.md").symlink_to(target)
    for folder, target in {"d": home / "out", "e": "vendor/x", "own": "api"}.items():
        (project / folder).symlink_to(target)
    agent = Agent(project)

    assert [agent.use("edit", f"{folder}/a.ts") for folder in "abcde"] == [""] * 5
    assert "API-RULE" in agent.use("edit", "own/a.ts")


@pytest.mark.parametrize(
    "text",
    [
        "@AGENTS.md\n",
        "AGENTS.md",
        "\ufeff# CLAUDE.md\r\n\r\nSee [AGENTS.md](./AGENTS.md) for the rules of this package.\r\n",
        "This file provides guidance to Claude Code when working here.\n\nRead `AGENTS.md`.\n",
        RULE,
    ],
)
def test_a_file_that_only_leads_to_its_neighbour_is_one_text_with_it(project, text):
    write(project, {"api/CLAUDE.md": text})
    sent = Agent(project).use("edit", "api/a.ts")
    assert sent.count("API-RULE") == 1 and "CLAUDE" not in sent


@pytest.mark.parametrize("text", ["@AGENTS.md\n\nOWN-RULE\n", "See AGENTS.md. OWN-RULE\n", "OWN-RULE for AGENTS.md\n"])
def test_what_a_neighbour_adds_is_sent(project, text):
    write(project, {"api/CLAUDE.md": text})
    sent = Agent(project).use("edit", "api/a.ts")
    assert sent.count("API-RULE") == sent.count("OWN-RULE") == 1 and "@AGENTS" not in sent


def test_what_the_host_adds_is_left_to_it_unless_the_shell_comes_first(project):
    write(project, {"CLAUDE.md": "Root.\n", "api/CLAUDE.md": "@AGENTS.md\n"})
    agent = Agent(project, "claude")

    assert agent.run("pytest api") + agent.use("read", "api/a.ts") + agent.run("rm api/a.ts") == ""
    assert "API-RULE" in Agent(project, "claude").run("cat api/a.ts | wc")
    assert "API-RULE" in Agent(project, "claude").run("rm api/a.ts")


def test_what_the_host_has_from_the_start_or_has_turned_off_is_not_sent(project):
    assert Agent(project / "api").use("edit", "a.ts") == ""
    write(project, {".claude/settings.json": '{"claudeMdExcludes": ["**/api/AGENTS.md"]}'})
    assert Agent(project, "claude").use("edit", "api/a.ts") == ""


def test_a_file_is_followed_as_it_comes_changes_and_goes(project):
    agent = Agent(project)
    agent.send("prompt", prompt="hello")
    assert agent.use("edit", "web/a.ts") == ""
    write(project, {"web/AGENTS.md": "FIRST-RULE\n"})
    assert "FIRST-RULE" in agent.use("edit", "web/a.ts")
    assert agent.send("prompt", prompt="go on") == ""
    write(project, {"web/AGENTS.md": "SECOND-RULE\n"})
    assert "SECOND-RULE" in agent.send("prompt", prompt="go on")
    assert "SECOND-RULE" in agent.send("start", source="compact")
    (project / "web/AGENTS.md").unlink()
    assert "was removed" in agent.send("prompt", prompt="go on")


def test_a_commit_compiles_nothing(project):
    conversation = Conversation(project, command=[sys.executable, "-X", "importtime", *HOOK[1:]])
    edit = ("PreToolUse", "Edit", {"file_path": str(project / "api/a.ts")})
    for _ in range(3):
        time.sleep(0.05)
        conversation.tool(*edit)
    git(project, "add", ".")
    git(project, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Add")

    imported = {line.rpartition("|")[2].strip() for line in conversation.tool(*edit).stderr.splitlines()}

    assert "instroute.routing.nested" in imported
    assert not imported & {"instroute.index.compiler", "subprocess", "tree_sitter"}


def test_it_is_no_saving(project, monkeypatch):
    monkeypatch.chdir(project)
    write(project, {"api/AGENTS.md": RULE + "Many words. " * 300})
    conversation = Conversation(project)
    conversation.tool("PreToolUse", "Edit", {"file_path": str(project / "api/a.ts")})
    conversation.prompt("hello")

    assert "api/AGENTS.md" in cli("last").output
    assert cli("stats").exit_code == 0
    assert Router(cwd=project).read(lambda index: index.view.tokens) < 100


@pytest.mark.parametrize(
    "text",
    [
        "<notes>\n</notes>\n",
        "\ufeff<my-notes>\r\n\r\n</my-notes>",
        "<a><b/></a>",
        '<context kind="generated">\n</context>\n',
        "<notes>\n# Notes\n\n<!-- A tool fills this in. -->\n</notes>\n",
        "<!-- BEGIN -->\n<!-- END -->\n",
        "---\ntitle: API\n---\n",
        "# CLAUDE.md\n\nThis file provides guidance to Claude Code when working here.\n",
    ],
)
def test_a_file_that_says_nothing_is_not_sent(project, text):
    write(project, {"web/CLAUDE.md": text})
    assert Agent(project).use("edit", "web/a.ts") == ""


@pytest.mark.parametrize("text", ["<notes>WEB-RULE</notes>", '<rule text="WEB-RULE"/>', "<notes></notes>\n\nWEB-RULE"])
def test_text_among_tags_is_sent(project, text):
    write(project, {"web/CLAUDE.md": text})
    assert "WEB-RULE" in Agent(project).use("edit", "web/a.ts")


@pytest.mark.parametrize(
    "files",
    [
        {"web/CLAUDE.md": "@../docs/web.md"},
        {"web/CLAUDE.md": "\ufeff@../docs/web.md\r\n"},
        {"web/AGENTS.md": "Keep to @../docs/web.md, always.\n"},
        {"web/CLAUDE.md": "@more.txt\n", "web/more.txt": "@../docs/web.md\n@CLAUDE.md\n"},
        {"web/CLAUDE.md": "@../docs/web.md\n", "web/AGENTS.md": "@../docs/web.md\n"},
        {"web/CLAUDE.md": "@../docs/web.md\n", "web/ui/AGENTS.md": "@../../docs/web.md\n"},
        {"web/CLAUDE.md": "@../docs/web.md\n", "web/ui/AGENTS.md": "@../CLAUDE.md\n"},
    ],
)
def test_an_import_is_sent_once(project, files):
    write(project, {"docs/web.md": "WEB-RULE\n", **files})
    agent = Agent(project)
    agent.send("prompt", prompt="hello")

    sent = agent.use("edit", "web/ui/a.ts")

    assert sent.count("WEB-RULE") == 1 and "\n@" not in sent
    assert agent.use("edit", "web/ui/a.ts") + agent.send("prompt", prompt="go on") == ""


def test_an_import_is_followed_as_it_changes(project):
    write(project, {"web/CLAUDE.md": "OWN-RULE\n\n@../docs/web.md\n", "docs/web.md": "FIRST-RULE\n"})
    agent = Agent(project)
    assert "FIRST-RULE" in agent.run("cat web/CLAUDE.md")
    write(project, {"docs/web.md": "SECOND-RULE\n"})
    assert "SECOND-RULE" in agent.send("prompt", prompt="go on")


@pytest.mark.symlinks
@pytest.mark.parametrize(
    "line",
    [
        "@../../home/out.md",
        "@~/out.md",
        "@link.md",
        "@private.md",
        "@key.pem",
        "@.env.txt",
        "`@a.md`",
        "```\n@a.md\n```",
    ],
)
def test_an_import_stays_within_the_projects_own_text(project, home, line):
    write(home, {"out.md": RULE})
    write(project / "web", dict.fromkeys(["private.md", "key.pem", ".env.txt", "a.md"], RULE))
    write(project, {".gitignore": "private.md\n", "web/CLAUDE.md": f"WEB-RULE\n\n{line}\n"})
    (project / "web/link.md").symlink_to(home / "out.md")

    sent = Agent(project).use("edit", "web/a.ts")

    assert "WEB-RULE" in sent and "API-RULE" not in sent


@pytest.mark.parametrize("files", [{}, {"web/AGENTS.md": RULE}, {".gitignore": "*.override.md\n"}])
def test_only_codex_gets_an_override(project, files):
    write(project, {"web/AGENTS.override.md": "WEB-RULE\n", **files})
    sent = Agent(project).use("edit", "web/a.ts")
    assert "WEB-RULE" in sent and "API-RULE" not in sent
    assert "WEB-RULE" not in Agent(project, "gemini").use("edit", "web/a.ts")


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("web/AGENTS.md", RULE.encode("utf-16"), "UTF-16"),
        ("web/AGENTS.md", b"caf\xe9", "not UTF-8"),
        ("web/AGENTS.md", b"word " * 500_000, "over the limit"),
        ("web/more.md", RULE.encode("utf-16"), "UTF-16"),
    ],
    ids=["utf-16", "latin-1", "large", "import"],
)
def test_a_file_that_cannot_be_read_gets_one_notice(project, name, content, cause):
    write(project, {"web/AGENTS.md": "@more.md\n"} | {name: content})
    conversation = Conversation(project)

    first, second = (conversation.tool("PreToolUse", "Edit", {"file_path": f"web/{one}.ts"}) for one in "ab")

    assert name in first.notice and cause in first.notice
    assert first.context + second.context + second.notice == ""


@pytest.mark.parametrize("workdir, command", [("api", "cat a.ts"), ("web", "cat ../api/a.ts"), ("..", "cat {}/a.ts")])
def test_a_workdir_is_not_where_codex_started(project, monkeypatch, workdir, command):
    write(project, {"web/.instroute/instructions/other.md": "Another library.\n"})
    monkeypatch.chdir(project)
    conversation = Conversation((project / workdir).resolve(), host="codex")

    answer = conversation.tool("PreToolUse", "Bash", {"command": command.format(project / "api")})

    assert "API-RULE" in answer.context
