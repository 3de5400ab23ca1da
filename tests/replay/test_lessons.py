import html
import json
import re
import shlex

import pytest
from support import cli, write
from transcript_support import ClaudeTranscript

from instroute.plugins.audit.report import audit_folder
from instroute.plugins.view.html_page import render_page
from instroute.toolkit.replay import replay

RULE = "# Billing\n\nAmounts are whole cents.\n"
TOPIC = ".instroute/instructions/billing.md"
PROMPT = "-- the customer's <b>total</b> is $(wrong)!"


@pytest.fixture(autouse=True)
def topic(project):
    write(project, {TOPIC: f"---\nkeywords: [invoice]\ntext_match: false\n---\n{RULE}"})


def report():
    return json.loads(cli("replay", "--json").stdout)


def reading(project, *prompts):
    transcript = ClaudeTranscript(project)
    for prompt in prompts:
        transcript.prompt(prompt).reply("Shall I?")
    return transcript.read(project / TOPIC, RULE)


def test_the_page_shows_the_line_as_text(project, home):
    reading(project, PROMPT).reply("Done.").save(home)
    page = render_page(project, replay(project), audit_folder(project))
    (shown,) = re.findall('<code class="command">([^<]*)</code>', page)
    assert shlex.split(html.unescape(shown)) == ["instroute", "learn", "--", "billing", PROMPT]


def test_a_suggested_line_can_be_pasted_and_mends_the_miss(project, home):
    for _ in range(2):
        reading(project, "Rename the module", PROMPT, "yes, go ahead please").reply("Done.").save(home)
    (lesson,) = report()["lessons"]
    assert (lesson["name"], lesson["prompt"]) == ("billing", PROMPT)
    assert f"\n  {lesson['command']}\n" in cli("replay").stdout
    assert cli(*shlex.split(lesson["command"])[1:]).exit_code == 0
    after = report()
    assert (after["lessons"], after["never_arrived"]) == ([], [])


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "Fix the invoice total",
        "Tidy up billing.md",
        "Log in with password=abc",
        "Reset the box, the password is hunter2",
    ],
)
def test_no_line_where_an_example_would_not_help_or_would_leak(project, home, prompt):
    reading(project, prompt).reply("Done.").save(home)
    assert report()["lessons"] == []


@pytest.mark.parametrize(
    ("tool", "given"),
    [("Edit", {"file_path": TOPIC, "old_string": "a", "new_string": "b"}), ("Bash", {"command": f"echo a >> {TOPIC}"})],
)
def test_no_line_where_the_agent_read_the_file_to_edit_it(project, home, tool, given):
    reading(project, PROMPT).call(tool, given).reply("Done.").save(home)
    assert report()["lessons"] == []


@pytest.mark.parametrize("prompts", [["an invoice", "a refund"], ["an invoice and a refund"]])
def test_text_that_came_with_another_file_has_arrived(project, home, prompts):
    write(project, {".instroute/instructions/refunds.md": f"---\nkeywords: [refund]\n---\n{RULE}"})
    reading(project, *prompts).reply("Done.").save(home)
    found = report()
    assert found["never_arrived"] == []
    assert {row["name"]: row["triggers"] for row in found["instructions"]}["refunds"] == {'"refund"': 1}
