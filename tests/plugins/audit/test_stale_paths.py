"""The finding `stale-path`, which needs git's proof."""

import pytest
from init_support import git
from support import write

from .test_audit import audit, found

pytestmark = pytest.mark.git
FILES = {"src/tax/rates.py": "RATE = 1\n" * 20, "src/main.py": "pass\n"}


def commit(project, files):
    write(project, files)
    git("init")
    git("add", "--all")
    git("commit", "--message", "Change")


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "bom-crlf"])
@pytest.mark.parametrize("line", ["See `src/tax/rates.py`.", "It is in rates.py.", "├── tax/  # rates", "./src/tax"])
def test_a_named_file_that_is_renamed_in_a_commit_is_found(project, save, line):
    commit(project, FILES | {"CLAUDE.md": save(f"{line}\n")})
    assert found(audit()) == []
    new_name = "src/levies.py" if "rates.py" in line else "src/levies"
    git("mv", "src/tax/rates.py" if "rates.py" in line else "src/tax", new_name)
    commit(project, {})
    assert found(audit()) == [("stale-path", "CLAUDE.md", 1)]
    assert f"moved it to `{new_name}`" in audit()["findings"][0]["message"]


@pytest.mark.parametrize("file", ["GEMINI.md", "src/AGENTS.md", ".instroute/instructions/tax.md"])
def test_the_files_of_other_hosts_and_of_the_library_count(project, file):
    commit(project, FILES | {"CLAUDE.md": "Hi\n", file: "See `src/tax/rates.py`.\n"})
    git("rm", "src/tax/rates.py")
    commit(project, {})
    assert ("stale-path", file.rpartition("/")[2], 1) in found(audit())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"CLAUDE.md": "Name it like `src/never.py`. Levy no tax.\n"}, {}),
        ({}, {"CLAUDE.md": "`src/tax/rates.py` was removed: do not bring it back.\n"}),
        ({"CLAUDE.md": "The build writes `src/tax/rates.py`.\n"}, {".gitignore": "rates.py\n"}),
        ({"CLAUDE.md": "See `rates.py`.\n"}, {"lib/rates.py": "pass\n"}),
        ({"CLAUDE.md": "See https://example.test/src/tax/rates.py\n"}, {}),
        ({"CLAUDE.md": "Never commit `src/tax/rates.py`.\n"}, {}),
    ],
    ids=["never there", "written later", "ignored now", "elsewhere now", "a URL", "forbidden"],
)
def test_without_proof_there_is_no_finding(project, before, after):
    commit(project, FILES | before)
    git("rm", "src/tax/rates.py")
    commit(project, after)
    assert found(audit()) == []


def test_a_link_is_reported_once(project):
    commit(project, FILES | {"CLAUDE.md": "[rates](src/tax/rates.py)\n"})
    git("rm", "src/tax/rates.py")
    commit(project, {})
    assert found(audit()) == [("dead-link", "CLAUDE.md", 1)]


def test_a_folder_that_was_divided_gets_no_new_place(project):
    commit(project, FILES | {"src/tax/vat.py": "VAT = 2\n" * 20, "CLAUDE.md": "See `src/tax/`.\n"})
    git("mv", "src/tax/vat.py", "src/vat.py")
    git("mv", "src/tax", "src/levies")
    commit(project, {})
    (finding,) = audit()["findings"]
    assert "has been gone since" in finding["message"]
