"""Nothing is sent that the model has read or written itself. In doubt, it is sent."""

import subprocess

import pytest
from support import Conversation, run_hook, write

API = ".instroute/instructions/api.md"
RULE = "---\npaths: [src/api/**]\nkeywords: [endpoint]\n---\n# Paging\n\nAPI-RULE\n\n# Errors\n\nOLD-RULE\n"
NESTED = "web/AGENTS.md"


class Agent(Conversation):
    """Each act really happens, and returns all that the hook sent with it."""

    def act(self, name, arguments, do, **fields):
        before = self.tool("PreToolUse", name, arguments, **fields)
        after = self.tool("PostToolUse", name, arguments, tool_response=do(), **fields)
        self.send("PostToolBatch", **fields)
        return before.context + after.context

    def shell(self, command, response=None, **fields):
        def run():
            output = subprocess.run(["sh", "-c", command], capture_output=True, text=True).stdout
            return {"stdout": output} | (response or {})

        return self.act("Bash", {"command": command}, run, **fields)

    def edit(self, path, old, new, tool="Edit", **fields):
        key = "file_path" if tool == "Edit" else "path"
        return self.act(tool, {key: str(path)}, lambda: replace(path, old, new), **fields)


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def agent(project):
    write(project, {API: RULE, NESTED: "# Web\n\nOLD-RULE for pages\n", "src/api/a.py": "code\n", "web/a.js": "js\n"})
    write(project, {"other.txt": "NEW-RULE\n", "CLAUDE.md": "Be brief.\n"})
    agent = Agent(project)
    agent.prompt("hello")
    return agent


def later(agent):
    return agent.prompt("the endpoint").context + agent.shell("cat src/api/a.py web/a.js")


@pytest.mark.posix("sh")
@pytest.mark.parametrize("path", [API, NESTED])
@pytest.mark.parametrize("tool", ["Edit", "mcp__files__edit_file"])
def test_the_agents_own_edit_does_not_come_back(agent, project, path, tool):
    assert later(agent).count("OLD-RULE") == 2
    assert agent.edit(project / path, "OLD", "NEW", tool) + later(agent) == ""
    replace(project / path, "NEW", "OUTSIDE")
    assert "OUTSIDE-RULE" in later(agent)


@pytest.mark.posix("sh")
@pytest.mark.parametrize(
    ("command", "is_sent"),
    [
        (f"sed -i.bak s/OLD/NEW/ {API}", False),
        ("cd .instroute/instructions && sed -i.bak s/OLD/NEW/ api.md && grep -c RULE api.md", False),
        (f"sed -i.bak s/OLD/NEW/ other.txt {API}; git grep -n OLD; git diff -U0", False),
        (f"echo NEW-RULE >> {API}", False),
        (f"cat >> {API} <<'END'\n# More\n\nUse `NEW-RULE`\nEND", False),
        (f"cat other.txt >> {API}", True),
        (f'echo "$(cat other.txt)" >> {API}', True),
        (f"cp other.txt {API}", True),
        (f"perl -pi -e s/OLD/NEW/ {API}", True),
        (f"echo >> {API}; sh -c 'tr O O < other.txt >> {API}'", True),
    ],
)
def test_a_shell_edit_counts_only_if_the_line_spells_it_out(agent, command, is_sent):
    later(agent)
    assert ("NEW-RULE" in agent.shell(command) + later(agent)) == is_sent


@pytest.mark.posix("sh")
def test_an_own_edit_does_not_hide_an_earlier_one_from_outside(agent, project):
    later(agent)
    replace(project / API, "API-RULE", "OUTSIDE-RULE")
    assert "OUTSIDE-RULE" in agent.edit(project / API, "OLD", "NEW") + later(agent)


@pytest.mark.posix("sh")
def test_an_edit_of_a_text_that_the_model_lacked_brings_it_all(agent, project):
    assert "API-RULE" in agent.edit(project / API, "OLD", "NEW") + later(agent)


@pytest.mark.posix("sh")
def test_a_subagents_edit_is_sent_to_its_parent(agent, project):
    later(agent)
    agent.shell(f"cat {API}", agent_id="one")
    agent.edit(project / API, "OLD", "NEW", agent_id="one")
    assert "NEW-RULE" in later(agent)


@pytest.mark.posix("sh")
def test_an_own_edit_counts_in_a_line_that_fails_later(agent, project):
    later(agent)
    call = "Bash", {"command": f"sed -i s/OLD/NEW/ {API}; git grep OLD"}
    agent.tool("PreToolUse", *call)
    replace(project / API, "OLD", "NEW")
    assert agent.tool("PostToolUseFailure", *call, error="Exit code 1").context + later(agent) == ""


def test_a_topic_that_the_agent_wrote_is_not_sent_to_it(agent, project):
    text = "---\nkeywords: [invoice]\n---\nNEW-RULE\n"
    path = project / ".instroute/instructions/billing.md"
    agent.act("Write", {"file_path": str(path), "content": text}, lambda: path.write_text(text))
    assert agent.prompt("the invoice").context == ""
    assert "NEW-RULE" in Conversation(project, "two").prompt("the invoice").context


@pytest.mark.posix("sh")
@pytest.mark.parametrize(
    "reader", [f"cat {API}", f"cat -n {API}", f"sed -n 1,99p {API}", "cat .instroute/instructions/*.md"]
)
def test_a_topic_that_a_command_shows_whole_is_not_sent_with_it(agent, reader):
    assert "API-RULE" not in agent.shell(f"{reader}; cat src/api/a.py") + later(agent)


@pytest.mark.posix("sh")
@pytest.mark.parametrize(
    ("reader", "response"),
    [(f"head -7 {API}", {}), (f"cat {API} > /dev/null", {}), (f"cat {API}", {"persistedOutputPath": "/out"})],
)
def test_a_topic_that_a_command_shows_in_part_still_comes_with_that_call(agent, reader, response):
    assert "OLD-RULE" in agent.shell(f"{reader}; cat src/api/a.py", response)


def test_a_topic_comes_with_a_call_that_named_it_and_failed(agent):
    arguments = {"command": f"cat src/api/a.py missing && cat {API}"}
    assert agent.tool("PreToolUse", "Bash", arguments).context == ""
    assert "API-RULE" in agent.tool("PostToolUseFailure", "Bash", arguments, error="Exit code 1").context


def test_any_tool_that_returns_the_whole_text_counts(agent, project):
    agent.act("mcp__files__read_file", {"path": str(project / API)}, lambda: [{"type": "text", "text": RULE}])
    assert agent.prompt("the endpoint").context == ""


def test_a_topic_that_the_host_attaches_to_the_prompt_is_not_sent(agent):
    assert agent.prompt(f"add an endpoint as @{API} says").context == ""


@pytest.mark.parametrize(("call_id", "is_sent"), [("call_1", False), ("exec-1", True)])
def test_what_a_script_of_codex_reads_may_not_reach_the_model(agent, project, call_id, is_sent):
    codex = Conversation(project, host="codex")
    codex.tool("PostToolUse", "Bash", {"command": f"cat {API}"}, tool_response=RULE, tool_use_id=call_id)
    assert ("API-RULE" in codex.prompt("the endpoint").context) == is_sent


def test_a_read_counts_in_gemini_and_copilot(agent, project):
    gemini = Conversation(project, host="gemini")
    gemini.tool("AfterTool", "read_file", {"file_path": API}, tool_response={"llmContent": RULE})
    copilot = {"sessionId": "s", "cwd": str(project)}
    read = {"toolName": "view", "toolArgs": {"path": API}, "toolResult": {"textResultForLlm": RULE}}
    run_hook(copilot | read, host="copilot")

    assert "API-RULE" not in gemini.tool("AfterTool", "read_file", {"file_path": "src/api/a.py"}).context
    assert (
        "API-RULE"
        not in run_hook(copilot | {"toolName": "view", "toolArgs": {"path": "src/api/a.py"}}, host="copilot").context
    )


def test_what_copilot_read_by_itself_survives_a_resume(agent, project):
    copilot = {"sessionId": "s", "cwd": str(project)}
    read = {"toolName": "view", "toolArgs": {"path": API}, "toolResult": {"textResultForLlm": RULE}}
    run_hook(copilot | {"prompt": "hello"}, host="copilot")
    run_hook(copilot | read, host="copilot")
    run_hook(copilot | {"source": "resume"}, host="copilot")

    assert "API-RULE" not in run_hook(copilot | {"prompt": "the endpoint"}, host="copilot").context


@pytest.mark.parametrize("key", ["changedFiles", "createdFiles", "deletedFiles"])
def test_a_scripts_edit_that_claude_code_reports_brings_the_rule(agent, project, key):
    response = {"stdout": "", "bashEditDiff": {key: [str(project / "src/api/a.py")]}}
    assert "API-RULE" in agent.act("Bash", {"command": "python fix.py"}, lambda: response)


@pytest.mark.parametrize(
    ("tool", "key", "is_absolute", "outcome"),
    [
        ("mcp__files__edit_file", "path", True, "held"),
        ("mcp__files__read_text_file", "path", True, "sent"),
        ("mcp__code__replace_symbol", "relative_path", False, "sent"),
        ("mcp__forge__create_or_update_file", "path", False, "sent"),
        ("mcp__files__list_directory", "path", True, "nothing"),
    ],
)
def test_an_mcp_tools_file_brings_the_rule(agent, project, tool, key, is_absolute, outcome):
    write(project, {".instroute/keymaps/a.yaml": "api: {pause: true}"})
    answer = agent.tool("PreToolUse", tool, {key: str(project / "src/api/a.py") if is_absolute else "src/api/a.py"})
    assert ("API-RULE" in answer.declined, "API-RULE" in answer.context) == (outcome == "held", outcome == "sent")
