"""The requests that `stats` counts, against those that each real client makes."""

import json

import pytest
from support import write

from .test_claude_acts import ALLOW
from .test_duties import Worker, turn_requests
from .test_other_hosts import OTHERS

pytestmark = pytest.mark.hosts


def figures(rig):
    return json.loads(rig.run("instroute", "stats", "--json").stdout)


@pytest.mark.parametrize("name", ["claude", *OTHERS])
def test_requests_are_counted_with_those_that_a_duty_causes(rig, name):
    agent = Worker(rig, name).install(name)
    calls = [agent.create("a.ts"), agent.commit("early"), agent.shell("uname -s"), agent.commit("late")]
    run = agent.say("Do the work", *calls)
    stats = figures(rig)
    assert (stats["requests"], stats["extra_requests"]) == (turn_requests(run), 2)


@pytest.mark.parametrize("kind", ["general-purpose", "Explore", "Plan"])
def test_the_baseline_counts_for_each_agent_that_is_given_claude_md(rig, kind):
    topic = ".instroute/instructions/deploy.md"
    write(rig.project, {topic: "Ship with care. " * 100, "CLAUDE.md": f"CORE-RULE\n\n- {topic}\n"})
    rig.run("instroute", "init")
    task = {"description": "Look", "prompt": "SUB-TASK", "subagent_type": kind, "run_in_background": False}
    run = rig.claude("Delegate", script={"Delegate": [{"tool": "Agent", "input": task}]}, args=ALLOW)
    stats = figures(rig)
    moved = json.loads(rig.run("instroute", "route", "--json", "hello").stdout)["moved_tokens"]
    holding = [request for request in run.requests if request.kind == "turn" and "CORE-RULE" in request]
    assert stats["requests"] == turn_requests(run) > 2
    agents = 2 if len(holding) == stats["requests"] else 1
    assert stats["tokens"]["baseline"]["added"] == agents * moved > 0
