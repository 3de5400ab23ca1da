"""Closing a task and replacing a note, which only ever add a file."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import Conversation, cli, write

from instroute import InstrouteError, Memory

TOKEN = "ghp_" + "a1B2" * 9


def run(*arguments, stdin=None):
    result = cli("memory", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.output
    return result.stdout.strip()


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_closed_task_shows_everywhere_and_closing_again_adds_nothing(vault, project, library):
    task, other = run("add", "Move the jobs", "--type", "task"), run("add", "Tune it", "--type", "task")
    before = files_in(vault)
    line = run("close", task, "All twelve moved.")
    assert run("close", task, "Really.") == line
    closer = json.loads(run("close", task, "--json"))["ended_by"]
    after = files_in(vault)
    assert before.items() <= after.items() and len(after) == len(before) + 1
    for text in (line, run("search", "move jobs"), run("get", task), run("timeline", task)):
        assert f"(closed by {closer}) task" in text
    assert run("get", closer).endswith(f"closes: {task}\nAll twelve moved.")
    snapshot = Conversation(project).start().context
    assert f'Open tasks: {other} "Tune it"\nNo longer current: (closed by {closer}) "Move the jobs"' in snapshot


def test_a_replaced_decision_points_to_its_successor_and_comes_after_it(vault, project, library):
    old = run("add", "Broker: the broker is Redis", "--type", "decision")
    before = files_in(vault)
    new, again = (run("add", "Use SQS", "--replaces", old, stdin="A hosted\r\nbroker.\r\n") for _ in range(2))
    after = files_in(vault)
    assert new == again and before.items() <= after.items() and len(after) == len(before) + 1
    hits = json.loads(run("search", "broker", "--type", "decision", "--json"))["hits"]
    assert [(hit["id"], hit["status"], hit["ended_by"]) for hit in hits] == [(new, "", ""), (old, "replaced", new)]
    for text in (run("search", "redis"), run("get", old, "--outline"), Conversation(project).start().context):
        assert f"(replaced by {new})" in text
    assert f"Linked from:\n{new}" in run("timeline", old)
    assert f"already replaced by {new}" in cli("memory", "add", "Use NATS", "--replaces", old).stderr


def test_only_the_files_say_what_has_ended(vault, home):
    write(vault, {"mine.md": "---\ntype: Todo\n---\nZebra", "done.md": "---\ntype: task\nstatus: Done\n---\nYak"})
    mine, done = (Memory().search(word).hits[0].id for word in ("zebra", "yak"))
    assert "(closed) task" in Memory().close_task(done).line()
    run("close", mine)
    shutil.copytree(vault, home / "copy")  # which has no index
    assert Memory(home / "copy").search("zebra").hits[0].status == "closed"
    (closer,) = Memory().search(type="outcome").hits
    Path(closer.path).unlink()
    assert Memory().search("zebra").hits[0].status == ""


def test_a_replaced_task_or_correction_no_longer_counts(vault, project, library):
    memory = Memory()
    memory.add("Right", replaces=memory.add("Wrong", type="correction"))
    task = memory.add("Later plan", replaces=memory.add("First plan", type="task"))
    snapshot = Conversation(project).start().context
    assert "1 correction." in snapshot and f'Open tasks: {task} "Later plan"\n' in snapshot


def test_closers_at_once_add_one_note(vault):
    task = Memory().add("Once", type="task")
    with ThreadPoolExecutor(4) as pool:
        closers = set(pool.map(lambda _: Memory().close_task(task).ended_by, range(4)))
    assert closers == {hit.id for hit in Memory().search(type="outcome").hits} and len(closers) == 1


def test_a_wrong_id_is_refused_and_adds_nothing(vault):
    decision = run("add", "Use UTC", "--type", "decision")
    before = files_in(vault)
    assert 'No note has the id "7"' in cli("memory", "close", "7").stderr
    assert 'No note has the id "7"' in cli("memory", "add", "New", "--replaces", "7").stderr
    with pytest.raises(InstrouteError, match="Add a note that replaces it"):
        Memory().close_task(decision)
    assert files_in(vault) == before


@pytest.mark.parametrize("option", [["--until", "2027-01-01"], ["--until=2027-01-01"], ["--tags", "a"], ["-n", "3"]])
def test_an_unknown_option_is_not_taken_as_text(vault, option):
    for result in (cli("memory", "search", "kafka", *option), cli("memory", "add", *option)):
        assert result.exit_code == 2 and "No such option" in result.stderr


@pytest.mark.parametrize("given", [[TOKEN], ["A", "--tag", TOKEN], ["A", "--type", TOKEN], ["A", "--file", TOKEN]])
def test_a_secret_is_redacted_and_the_user_is_told(vault, given):
    result = cli("memory", "add", *given)
    assert f"Note {result.stdout.strip()} has [redacted]" in result.stderr
    assert "a1b2" not in str(files_in(vault)).lower()
    assert cli("memory", "add", "The token is expired", "--file", "src/token.py", stdin="Plain.\n").stderr == ""
