import os
import subprocess
import sys
import time
from pathlib import Path

from support import Conversation, write

import instroute
from instroute.storage.memo import remembered


def test_an_answer_is_kept_until_its_file_changes(project, monkeypatch):
    path = project / "source"
    path.write_text("a")
    later = time.time_ns() + 10**10  # a file that changed just now is never trusted
    monkeypatch.setattr(time, "time_ns", lambda: later)
    depends_on = [os.fspath(path)]
    assert remembered("test", depends_on, lambda: "first") == "first"
    assert remembered("test", depends_on, lambda: "second") == "first"
    path.write_text("longer")
    assert remembered("test", depends_on, lambda: "third") == "third"


def word_lists_in(cache):
    """Return the inode of each, which changes when it is computed again."""
    names = (".vocabulary", ".rarities", ".lexicon")
    return {file.suffix: file.stat().st_ino for file in cache.iterdir() if file.suffix in names}


def test_init_caches_the_word_lists_and_nothing_is_written_into_the_package(project, warm_cache, no_cache):
    def package_files():
        files = Path(instroute.__file__).parent.rglob("*")
        return {file: file.stat().st_mtime_ns for file in files if file.is_file() and file.suffix != ".pyc"}

    before = package_files()
    subprocess.run([sys.executable, "-m", "instroute", "init"], check=True, capture_output=True)
    prepared = word_lists_in(warm_cache)
    assert len(prepared) == 3
    assert Conversation(project).prompt("commit this").context
    assert word_lists_in(warm_cache) == prepared
    assert package_files() == before


def test_word_lists_outlive_a_month_without_edits_while_unused_files_expire(library, project, warm_cache):
    Conversation(project, "before").prompt("hello")
    prepared = word_lists_in(warm_cache)
    write(warm_cache, {"unused": ""})
    for file in warm_cache.iterdir():
        os.utime(file, (0, time.time() - 31 * 24 * 3600))
    write(library, {"instructions/git.md": "NEW-RULE"})
    assert "NEW-RULE" in Conversation(project).prompt("commit").context
    assert word_lists_in(warm_cache) == prepared and not (warm_cache / "unused").exists()
