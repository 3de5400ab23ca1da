"""Where `instroute view` writes its page, and when it opens it."""

import os
import sys
from pathlib import Path

import pytest
from support import FIFOS, SYMLINKS, cli, has_mode, write
from transcript_support import ClaudeTranscript


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The addresses that a browser was asked to open, on a machine with a display."""
    addresses = []
    monkeypatch.setenv("DISPLAY", ":99")
    monkeypatch.setattr("webbrowser.open", lambda address: addresses.append(address) or True)
    return addresses


def view(*arguments):
    result = cli("view", *arguments)
    assert result.exit_code == 0, result.output
    return Path(result.stdout.splitlines()[0].removeprefix("Wrote "))


def test_the_page_is_private_outside_the_project_and_opened(project, library, home, opened):
    before = set(project.rglob("*"))
    page = view()
    assert page.is_relative_to(home / ".local/state")
    assert has_mode(page, 0o600)
    assert opened == [page.as_uri()]
    assert set(project.rglob("*")) == before
    assert view() == page


def test_it_creates_neither_a_library_nor_a_memory(project, home):
    assert "instroute memory init" in view().read_text(encoding="utf-8")
    assert list(project.iterdir()) == []
    assert not (home / ".local/share").exists()


def test_a_named_file_is_replaced_made_private_and_opened(project, library, opened):
    view("--output", "my page.html", "--no-open").chmod(0o644)
    page = view("--output", "my page.html")
    assert page == project / "my page.html"
    assert "5 instructions" in page.read_text(encoding="utf-8")
    assert has_mode(page, 0o600)
    assert opened == [page.as_uri()]


def test_no_open_only_writes(library, opened):
    assert view("--no-open").is_file()
    assert opened == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_browser_is_started_without_a_display(library, opened, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert view().is_file()
    assert opened == []


@pytest.mark.parametrize(
    ("output", "problem"), [("absent/page.html", "not a folder"), pytest.param("pipe", "not an ordinary", marks=FIFOS)]
)
def test_an_output_that_cannot_be_a_page_is_refused(library, output, problem):
    if output == "pipe":
        os.mkfifo("pipe")
    result = cli("view", "--output", output)
    assert result.exit_code == 1
    assert problem in result.stderr


def test_a_fault_in_the_library_is_on_the_page(library):
    write(library, {"keymaps/broken.yaml": "gti.md: [push]\n"})
    assert "names no instruction" in view().read_text(encoding="utf-8")


@pytest.mark.parametrize("text", ["# Rules\n", "", "<!doctype html>\n<title>Notes · instroute</title>"])
def test_a_file_that_is_no_earlier_page_is_refused(project, library, text):
    write(project, {"CLAUDE.md": text})
    assert "not a page" in cli("view", "--output", "CLAUDE.md").stderr
    assert (project / "CLAUDE.md").read_text(encoding="utf-8") == text


@SYMLINKS
def test_a_symlink_is_followed_only_to_an_earlier_page(project, library, home):
    write(home, {"profile": "mine"})
    view("--output", str(home / "page"))
    for name in ("profile", "absent", "page"):
        (project / name).symlink_to(home / name)
    assert [cli("view", "--output", name).exit_code for name in ("profile", "absent", "page")] == [1, 1, 0]
    assert (home / "profile").read_text() == "mine"
    assert not (home / "absent").exists()


def test_a_secret_in_a_prompt_is_not_on_the_page(project, library, home):
    ClaudeTranscript(project).prompt("Run pytest, the password for staging is hunter2").reply("Done.").save(home)
    page = view().read_text(encoding="utf-8")
    assert "the password for staging is [redacted]" in page
    assert "hunter2" not in page
