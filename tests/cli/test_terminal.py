"""What a terminal shows: every command's width and colour, and how faults are laid out."""

import os
import shlex
import sys

import click
import pytest
from click.testing import CliRunner
from support import cli, write

from instroute.cli import main
from instroute.terminal import columns

LONG = "a-very-long-name-" * 4
CJK = "提交规则和分支命名的约定" * 3
FACTS = {"Invoices": "An invoice has a number and a total. ", "Ledger": "The ledger has two sides that agree. "}
FILES = {
    f".instroute/instructions/{LONG}.md": "---\nkeywords: [commit]\npaths: [src/billing/**, docs/*.md]\n---\nSign.\n",
    f".instroute/instructions/{CJK}.md": f"---\nkeywords: [commit, {CJK}]\nexamples: [{CJK * 2}]\n---\n提交\n",
    "CLAUDE.md": "# Project\n\n" + "".join(f"## {name}\n\n{fact * 150}\n\n" for name, fact in FACTS.items()),
}
USUAL = f"""init; install --host codex; doctor; uninstall --host codex; plugins; new api; list; check; eval; last; stats
route --explain commit; route --host nobody x; learn {LONG} 'ship it'; audit; replay; split CLAUDE.md
split CLAUDE.md --write; join CLAUDE.md; view --no-open; memory init; memory search ledger; chek"""


def on_terminal(*arguments):
    @click.command()
    def terminal():
        sys.stdout.isatty = sys.stderr.isatty = lambda: True
        main(arguments, prog_name="instroute")

    return CliRunner().invoke(terminal, color=True, catch_exceptions=False).output


def too_wide(output):
    """A path alone in its line may be of any length."""
    lines = output.replace(": error:", "").replace(": warning:", "").splitlines()
    return [line for line in lines if columns(line) > 80 and (" " in line.strip() or {"/", os.sep}.isdisjoint(line))]


def all_commands(group, path=()):
    yield path
    context = click.Context(group)
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        yield from all_commands(group.get_command(context, name), (*path, name))


def misspelt(library, count):
    write(library, {f"instructions/bad{number}.md": "---\nkeywrds: [a]\n---\nText.\n" for number in range(count)})


def test_every_help_fits_and_has_an_example():
    for path in all_commands(main):
        output = cli(*path, "--help").stdout
        assert too_wide(output) == []
        assert " ".join(["instroute", *path]) in output.partition("Examples:")[2]


def test_no_summary_of_a_command_is_cut_short():
    assert [line for line in cli("--help").stdout.splitlines() if line.startswith("  ") and line.endswith("...")] == []


@pytest.mark.parametrize("broken", [False, True])
def test_usual_output_fits_and_honours_no_color(project, library, monkeypatch, broken):
    monkeypatch.setenv("NO_COLOR", "1")
    write(project, FILES)
    if broken:
        misspelt(library, 9)
        write(library, {"keymap.yaml": "git:\n  keywords: [a\n b: :"})
    for command in USUAL.replace("\n", ";").split(";"):
        output = on_terminal(*shlex.split(command))
        assert output, command
        assert "\x1b" not in output, command
        assert too_wide(output) == [], command


def test_only_a_terminal_gets_colour(library, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[32m" in on_terminal("check")
    assert "\x1b" not in cli("check").output


def test_a_long_name_stays_whole_in_a_table(project):
    write(project, FILES)
    assert {LONG, CJK} <= set(cli("list").stdout.split())


def test_a_path_is_not_broken_at_a_space(project, monkeypatch):
    folder = write(project / ("my own work " * 8).strip(), FILES)
    monkeypatch.chdir(folder)
    assert folder.name in on_terminal("new", "api")


def test_one_cause_is_said_once_and_in_a_pipe_on_one_line_that_starts_with_its_place(library):
    misspelt(library, 50)
    result, fault, others = cli("check").stdout.splitlines()
    assert result.endswith("0 errors, 50 warnings.")
    assert fault.replace("\\", "/").startswith(".instroute/instructions/bad0.md:2: warning: ")
    assert fault.endswith('Did you mean "keywords"?')
    assert "49 more" in others
