"""What a tool call notices in a library that is too large to check on every call."""

import time

import pytest
from support import Conversation, write

RULE = "---\ncommands: [deploy]\n---\nDEPLOY-RULE\n"


@pytest.fixture
def turn(library, project):
    write(library, {f"instructions/topic{number}.md": f"Topic {number}.\n" for number in range(100)})
    time.sleep(0.05)  # a stamp from this very moment is not trusted
    conversation = Conversation(project)
    conversation.prompt("git")
    return conversation


def deploy(conversation):
    return conversation.tool("PreToolUse", "Bash", {"command": "deploy"}).context


@pytest.mark.parametrize("files", [{"instructions/new.md": RULE}, {"keymaps/more.yaml": "git: {commands: [deploy]}"}])
def test_a_new_file_applies_in_mid_turn(turn, library, files):
    turn.send("SessionStart", source="clear")
    write(library, files)
    assert "-RULE" in deploy(turn)


@pytest.mark.parametrize("tool", ["Edit", "Bash"])
def test_the_agents_own_edit_of_a_rule_applies_at_once(turn, library, tool):
    path = write(library, {"instructions/topic99.md": RULE}) / "instructions/topic99.md"
    turn.tool("PostToolUse", tool, {"file_path": str(path)} if tool == "Edit" else {"command": "git stash pop"})
    assert "DEPLOY-RULE" in deploy(turn)


@pytest.mark.parametrize("command", ["restore .", "revert HEAD", "cherry-pick f00", "apply fix.patch", "am fix.patch"])
def test_a_rule_that_git_rewrote_applies_at_once(turn, library, command):
    write(library, {"instructions/topic99.md": RULE})
    turn.tool("PostToolUse", "Bash", {"command": f"git {command}"})
    assert "DEPLOY-RULE" in deploy(turn)


def test_any_other_edit_applies_from_the_next_prompt_and_in_a_new_conversation(turn, library, project):
    write(library, {"instructions/topic99.md": RULE})
    assert "DEPLOY-RULE" in deploy(Conversation(project, "two"))
    write(library, {"instructions/topic98.md": RULE.replace("DEPLOY", "OTHER")})
    turn.prompt("go on")
    assert "OTHER-RULE" in deploy(turn)
