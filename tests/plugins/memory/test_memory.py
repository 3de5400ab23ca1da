"""Searching, reading and adding notes."""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, has_mode, write

from instroute import InstrouteError, Memory
from instroute.text.tokens import count_tokens
from plugins.memory.samples import VAULT

COMMAND = [sys.executable, "-m", "instroute"]


def titles(*query, **filters):
    return [hit.title for hit in Memory().search(*query, **filters).hits]


def id_of(query):
    return Memory().search(query).hits[0].id


def test_until_init_it_names_the_remedy(project):
    result = cli("memory", "search", "x")
    assert result.exit_code == 1 and "instroute memory init" in result.stderr


@pytest.mark.parametrize(
    ("query", "filters", "found"),
    [
        ("why not kafka?", {}, ["We chose RabbitMQ"]),
        ("retrying a job", {}, ["no"]),
        ("迁移", {}, ["数据库"]),
        ("库", {}, ["数据库"]),
        ("テスト", {}, ["数据库"]),
        ("", {"tags": ["type:decision"]}, ["no"]),
        ("", {"tags": ["#Infra"]}, ["no", "We chose RabbitMQ"]),
        ("queue", {"type": "decision"}, ["no"]),
        ("", {"since": "2026-04-02"}, ["数据库", "no"]),
        ("", {"file": "./src/jobs/"}, ["no"]),
        ("", {"file": "src/job"}, []),
        ("platypus", {}, []),
    ],
)
def test_search(vault, query, filters, found):
    assert titles(query, **filters) == found


def test_the_three_layers_from_the_command_line(vault):
    line = cli("memory", "search", "kafka", "--lines").stdout
    assert re.fullmatch(r"\d{12} 2026-03-01 note We chose RabbitMQ\n  Kafka was too heavy. #infra/queue\n", line)
    queue, retries = line[:12], id_of("thrice")
    timeline = json.loads(cli("memory", "timeline", retries, "--json").stdout)
    ids = [[note["id"] for note in timeline[key]] for key in ("before", "links", "backlinks")]
    assert ids == [[queue], [queue], []]
    assert f"Linked from:\n{retries}" in cli("memory", "timeline", queue).stdout
    assert cli("memory", "get", queue, "--section", "why").stdout.endswith("\n## Why\nOne node.\n")
    assert cli("memory", "get", queue, "--outline").stdout.endswith("\n## Why\n## Risks\n")
    assert cli("memory", "get", retries, "--field", "owner").stdout.endswith("\n3.10\n")
    assert "No note has the id" in cli("memory", "get", "1").stderr


def test_the_index_follows_edits_and_the_vault_is_never_rewritten(vault):
    memory = Memory()
    for word in ("aaaa", "bbbb"):
        write(vault, {"new.md": word})
        assert [hit.title for hit in memory.search(word).hits] == ["new"]
    (vault / "new.md").rename(vault / "renamed.md")
    assert titles("bbbb") == ["renamed"]
    (vault / "renamed.md").unlink()
    assert titles("bbbb") == []
    assert {
        path.relative_to(vault).as_posix(): path.read_bytes().decode() for path in vault.rglob("*.*") if path.is_file()
    } == VAULT


def test_an_unreadable_note_is_named_and_costs_only_itself(vault):
    write(vault, {"old.md": "café".encode("latin-1"), "broken.md": "---\ntitle: [\n---\nzebra"})
    result = cli("memory", "search", "zebra")
    assert "broken" in result.stdout and "old.md: is not UTF-8" in result.stderr


@given(st.text() | st.text("\"'*:^()-+ NEAR OR%_\0\ud800/.#[]"))
def test_any_text_is_a_title_and_a_query_and_a_hit_is_one_short_line(vault, text):
    memory = Memory()
    id = memory.add(text, f"---\n{text}", tags=[text])
    memory.search(text, tags=[text], file=text, lines=True)
    found = memory.search(id)
    assert found.hits[0].id == id and "\n" not in found.text and count_tokens(found.text) <= 30
    assert memory.faults == []


def test_get_shares_its_budget_and_says_what_it_cut(vault):
    long = Memory().add("Long", "A line of words.\n" * 3000)
    text = Memory().get(long, id_of("kafka"), budget=300).text
    assert count_tokens(text) <= 300 and "Cut to fit" in text and text.endswith("None.")
    with pytest.raises(InstrouteError, match="too small"):
        Memory().get(long, budget=5)


def test_search_and_timeline_cost_at_most_550_tokens(vault):
    title = "Decision on the authentication middleware's refresh-token rotation, v2.4.1 (2026-Q3)"
    write(vault, {f"n{n}.md": f"# {title}\n" + "".join(f"[[n{m}]]" for m in range(20)) for n in range(20)})
    found = Memory().search("token rotation")
    assert count_tokens(found.text) + count_tokens(Memory().timeline(found.hits[3].id).text) <= 550


def test_writers_at_once_lose_nothing(vault):
    def add(number):
        command = [*COMMAND, "memory", "add", "--", "-x/../Same"]
        return subprocess.check_output(command, input=f"body{number}", text=True).strip()

    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(add, range(8)))
    assert [Memory().get(id).parts[0][1] for id in ids] == [f"body{number}" for number in range(8)]


def test_killing_a_writer_loses_no_note_that_it_reported(vault):
    code = (
        "from instroute import Memory\nm = Memory()\nwhile True: print(m.add('t', 'whole ' * 999 + 'end'), flush=True)"
    )
    ids = []
    for pause in (0, 0.003, 0.011, 0.02):
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as writer:
            ids.append(writer.stdout.readline().strip())
            time.sleep(pause)
            writer.kill()
            ids += writer.stdout.read().split()
    hits = Memory().search("whole", limit=9999).hits
    assert set(ids) <= {hit.id for hit in hits}
    assert all(Memory().get(hit.id).text.endswith("end") for hit in hits)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: data[:4096] + data[:4095:-1], bytes.upper]
)
def test_a_damaged_index_is_rebuilt(vault, home, damage):
    before = id_of("kafka")
    for file in (home / ".cache/instroute/memory").iterdir():
        assert has_mode(file, 0o600)
        file.write_bytes(damage(file.read_bytes()))
    Memory().add("After", "zebra")
    assert (id_of("kafka"), titles("zebra")) == (before, ["After"])
