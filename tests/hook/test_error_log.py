"""A bug leaves a traceback that can be sent with a report."""

import sys

import pytest
from support import HOOK, Conversation, has_mode, install_plugin

from instroute.storage.error_log import MAX_BYTES, log_error

BUG = "import {module} as module\ndef bug(*arguments):\n    raise KeyError(repr(arguments))\nmodule.{name} = bug\n"


@pytest.fixture
def log(home):
    return home / ".local/state/instroute/log/errors.log"


def with_a_bug_in(module, name):
    return [*HOOK[:2], BUG.format(module=module, name=name) + HOOK[2]]


@pytest.mark.parametrize(
    ("module", "name"), [("instroute.routing.steps", "match"), ("instroute.hook.state_file", "reconcile")]
)
def test_a_bug_is_logged_without_the_prompt_and_the_user_is_told_where(library, project, log, module, name):
    answer = Conversation(project, command=with_a_bug_in(module, name)).prompt("git platypus")
    text = log.read_text()
    assert str(log) in answer.notice
    assert "in bug" in text and "KeyError" in text and "instroute 0." in text and sys.version.split()[0] in text
    assert "platypus" not in text
    assert has_mode(log, 0o600)


def test_a_bug_in_routing_brings_the_full_prompt(library, project):
    answer = Conversation(project, command=with_a_bug_in("instroute.routing.steps", "match")).prompt("git")
    assert "GIT-RULE" in answer.context and "STYLE-RULE" in answer.context


def test_a_plugins_bug_is_logged(library, project, tmp_path, log):
    answer = Conversation(project, env=install_plugin(tmp_path / "site", "bad", "\n1 / 0")).prompt("git")
    assert str(log) in answer.notice and 'bad.py", line 2' in log.read_text()


def test_input_that_is_no_event_is_no_bug(library, project, log):
    Conversation(project).send("NoSuchEvent")
    assert not log.exists()


def test_the_log_keeps_the_latest_entries_within_its_size(log):
    log_error(ValueError())
    log.write_bytes(log.read_bytes() * (MAX_BYTES // 100))
    log_error(ZeroDivisionError())
    text = log.read_text()
    assert len(text) <= MAX_BYTES and text.startswith("\n=== ") and text.endswith("ZeroDivisionError\n")


def test_a_bug_after_the_reply_leaves_the_reply_readable(library, project, log):
    answer = Conversation(project, command=with_a_bug_in("instroute.routing.usage", "usage_after")).prompt("git")
    assert "GIT-RULE" in answer.context and log.exists()
