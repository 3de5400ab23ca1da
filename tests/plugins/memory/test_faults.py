"""Memory when its index is locked or damaged, the disk is full, or its input is odd."""

import json
import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import Conversation, cli, write

from instroute import Memory, assemble
from instroute.plugins.memory import note_index
from instroute.plugins.memory.location import MemoryLocation


@pytest.fixture
def vault(project):
    return write(project / "vault", {f"note {n}.md": f"# Topic{n}\n#tag [[note 1]] Kafka {n}" for n in range(30)})


def titles(memory, query):
    return [hit.title for hit in memory.search(query).hits]


def test_a_locked_index_is_left_alone_and_costs_no_answer(vault, monkeypatch):
    monkeypatch.setattr(note_index, "_LOCK_SECONDS", 0.05)
    running = Memory(vault)
    running.search()
    file = note_index.index_file(vault)
    inode = os.stat(file).st_ino
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        Memory(vault).add("Zebra")
        assert titles(running, "zebra") == titles(Memory(vault), "zebra") == ["Zebra"]
        assert os.stat(file).st_ino == inode


@pytest.mark.posix("deleting an open file")
def test_two_servers_share_a_rebuilt_index_and_do_not_delete_it_in_turn(vault):
    first, second = Memory(vault), Memory(vault)
    assert first.search().hits == second.search().hits
    os.unlink(note_index.index_file(vault))
    first.add("Zebra")
    with open(note_index.index_file(vault), "rb") as rebuilt:
        second.add("Yak")
        assert os.fstat(rebuilt.fileno()).st_nlink == 1
    assert titles(first, "yak") == ["Yak"] and titles(second, "zebra") == ["Zebra"]


def test_a_file_that_is_no_index_is_replaced_by_one(vault):
    file = Path(note_index.index_file(vault))
    file.write_bytes(b"no database " * 1000)
    assert titles(Memory(vault), "topic7") == ["Topic7"]
    assert file.read_bytes().startswith(b"SQLite format 3")


def test_any_page_of_the_index_may_be_overwritten_under_a_running_server(vault):
    running, chance = Memory(vault), random.Random(0)
    running.search()
    file = Path(note_index.index_file(vault))
    for page in range(file.stat().st_size // 4096):
        with file.open("r+b") as stream:
            stream.seek(page * 4096)
            stream.write(chance.randbytes(4096))
        assert titles(Memory(vault), "topic7") == titles(running, "topic7") == ["Topic7"]


@pytest.mark.posix("resource limits")
def test_with_no_room_on_disk_search_works_and_add_says_why(vault):
    import resource

    write(MemoryLocation().home, {"memory.json": json.dumps({"dir": str(vault)})})

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-B", "-m", "instroute", "memory", *arguments],
            input="",
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        )

    assert "Topic7" in run("search", "topic7").stdout
    assert run("add", "Zebra").stderr.startswith(f"{vault}: cannot take the note")
    assert len(os.listdir(vault)) == 30


def test_a_tag_and_a_file_are_found_as_a_note_spells_them(project):
    write(project, {"a.md": '---\ntags: ["Big  Data"]\nfiles: ["my  docs/a.py"]\n---\n'})
    assert Memory(project).search(tags=["Big  Data"], file="my  docs/a.py").hits


def test_tags_between_commas_are_found_as_they_were_added(project):
    id = Memory(project).add("Queue", tags=["infra, jobs"])
    assert [hit.id for hit in Memory(project).search(tags=["infra, jobs"]).hits] == [id]


def test_asking_for_help_adds_no_note_and_dashes_are_text_after_two_of_them(vault):
    write(MemoryLocation().home, {"memory.json": json.dumps({"dir": str(vault)})})
    assert "Usage:" in cli("memory", "add", "-h").stdout and len(os.listdir(vault)) == 30
    id = cli("memory", "add", "--", "-march=native").stdout.strip()
    assert id in cli("memory", "search", "--", "-march").stdout


def test_assemble_sends_no_snapshot_though_the_hook_does(project, library):
    write(MemoryLocation().home, {"memory.json": '{"dir": null}', "notes/a.md": "A"})
    assert "Memory: 1 note" in Conversation(project).start().context
    assert "Memory:" not in str(assemble("commit it").for_openai())
