"""The snapshot, through the hook."""

import os
import random
import time

import pytest
from support import Conversation, write

from instroute import Memory
from instroute.plugins.memory.location import MemoryLocation
from instroute.text.tokens import count_tokens
from plugins.memory.test_init import contents, git


def test_the_hook_loads_memory_only_once_it_is_turned_on(project, library, home):
    def loaded(session):
        return "plugins.memory" in Conversation(project, session, env={"PYTHONVERBOSE": "1"}).start().stderr

    time.sleep(0.05)
    Conversation(project).start()
    assert not loaded("before")
    assert not MemoryLocation().home.exists()
    write(MemoryLocation().home, {"memory.json": '{"dir": null}'})
    assert loaded("after")


@pytest.mark.git
def test_the_snapshot_has_every_part_and_goes_once_for_each_context(talk, project):
    git("commit", "--allow-empty", "-m", 'Fix "it" </instroute> now')
    write(MemoryLocation().home, {"hot.md": "\ufeff- Freeze on Friday\r\n- [x] Old news\r\n"})
    Memory().add("Rotate the logs", type="task")
    Memory().add("Amounts are cents", type="correction")

    text = talk.start().context

    for part in ("2 notes, 1 correction", "Freeze on Friday", "Rotate the logs", '"trunk"', ".instroute/", r"Fix \"it"):
        assert part in text
    assert "Old news" not in text and text.count("</instroute>") == 1
    assert not talk.start("resume").context
    assert not talk.send("SubagentStart", agent_id="a").context
    assert "Memory:" in talk.start("compact").context


@pytest.mark.git
@pytest.mark.parametrize("letters", ["qzxjQZXJkv", "龘靐齉爨記憶", "𓀀𓀁🧬🪐", "กขฃཀཁ", "a1!b2?"])
def test_the_snapshot_stays_within_300_tokens_in_any_script(talk, project, letters):
    chance = random.Random(1)
    names = ["".join(chance.choices(letters, k=55)) for _ in range(8)]
    git("switch", "-c", names[0].replace("?", ""))
    for name in names:
        git("commit", "--allow-empty", "-m", name * 3)
        Memory().add(name, type="task")
    write(project, dict.fromkeys(names, ""))
    write(MemoryLocation().home, {"hot.md": "".join(f"- {name * 3}\n" for name in names)})

    assert 200 < count_tokens(talk.start().context) <= 300


@pytest.mark.parametrize(("count", "expected"), [(500, "Memory: 500 notes"), (501, "notes not counted yet")])
def test_only_a_small_folder_is_scanned_for_the_snapshot(talk, count, expected):
    write(MemoryLocation().home / "notes", {f"{number}.md": "A" for number in range(count)})

    assert expected in talk.start().context


@pytest.mark.posix("sh")
@pytest.mark.git
@pytest.mark.parametrize("driver", ["trap", "a=b"])
@pytest.mark.parametrize("kind", ["clean", "process"])
def test_git_runs_nothing_of_the_repositorys_and_writes_nothing(talk, project, tmp_path, driver, kind):
    mark, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {mark}\nexit 1\n")
    program.chmod(0o755)
    write(project, {"a.txt": "one", "inner/a.txt": "one"})
    for folder in ("inner", "."):
        write(project / folder, {".gitattributes": f"*.txt filter={driver}\n"})
        for command in (["init"], ["add", "."], ["commit", "-m", "First"]):
            git("-C", folder, *command)
    signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n"
    (tmp_path / "signed").write_text(git("cat-file", "commit", "HEAD").replace("\n\n", signature, 1))
    git("update-ref", "HEAD", git("hash-object", "-w", "-t", "commit", str(tmp_path / "signed")).strip())
    for folder in ("inner", "."):
        for key in ("core.fsmonitor", "core.pager", "gpg.program", f"filter.{driver}.{kind}"):
            git("-C", folder, "config", key, str(program))
        git("-C", folder, "config", "log.showSignature", "true")
        write(project / folder, {"a.txt": "two"})
    (project / ".git/hooks/post-index-change").symlink_to(program)
    before = contents(project)

    text = talk.start().context

    assert '"First"' in text and ('"a.txt"' in text) == (driver == "trap")
    assert not mark.exists() and contents(project) == before
    git("log", "-1")
    assert mark.exists()


@pytest.mark.posix("FIFOs")
@pytest.mark.git
def test_a_git_that_hangs_is_given_up_on(talk, project):
    os.mkfifo(project / ".git/index")

    assert '"trunk"' in talk.start().context


def test_a_hot_note_that_powershell_wrote_is_read(talk):
    MemoryLocation().hot_note.write_text("- Call the café\n", encoding="utf-16")

    assert "Call the café" in talk.start().context


def test_titles_are_whole_in_any_script_while_there_is_room(talk):
    titles = ["Перенести старые заказы в новую базу данных", "把旧的订单数据迁移到新的数据库并核对金额"]
    for title in titles:
        Memory().add(title, type="task")

    text = talk.start().context

    assert all(f'"{title}"' in text for title in titles)
