import re
from pathlib import Path

import pytest
from support import install_plugin

from .processes import plugin_with_command, run_cli


def run_failing_command(tmp_path, statement):
    env = install_plugin(tmp_path / "site", "faulty", plugin_with_command("faulty", statement))
    return run_cli("faulty", env=env)


def logged_traceback(result):
    """Check that the command ended with one line and status 1, and return the log that the line names."""
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    path = re.search(r"The traceback is in (.*errors\.log)\.", line)[1]
    return Path(path).read_text()


def test_a_bug_in_a_plugins_command_prints_one_line_and_logs_the_traceback(tmp_path):
    result = run_failing_command(tmp_path, r"raise ValueError('first\nsecond')")
    assert result.stderr.startswith("instroute faulty failed (ValueError: first second).")
    assert 'faulty.py", line 7, in command' in logged_traceback(result)


@pytest.mark.parametrize("arguments", [["schema", "config"], ["--help"]])
def test_a_core_command_that_cannot_be_imported_is_logged_too(arguments):
    damage = "import sys; sys.modules['instroute.cli.schema'] = None"
    result = run_cli(*arguments, env={}, before=damage)
    assert "ModuleNotFoundError: instroute.cli.schema" in logged_traceback(result)


@pytest.mark.parametrize(
    ("statement", "status", "message"),
    [
        ("raise InstrouteError('is wrong. Mend it.', 'a.md', 3)", 1, "a.md:3: is wrong. Mend it.\n"),
        ("open('gone/a.md')", 1, "gone/a.md: No such file or directory.\n"),
        ("raise click.UsageError('Not so.')", 2, "Error: Not so.\n"),
        ("raise click.exceptions.Exit(3)", 3, ""),
        ("raise SystemExit(4)", 4, ""),
        ("raise click.Abort", 1, "Aborted!\n"),
        ("raise EOFError", 1, "Aborted!\n"),
        ("raise KeyboardInterrupt", 1, "Aborted!\n"),
        ("raise BrokenPipeError(32, 'Broken pipe')", 1, ""),
    ],
)
def test_an_expected_failure_is_not_logged_as_a_bug(tmp_path, statement, status, message):
    result = run_failing_command(tmp_path, statement)
    assert result.returncode == status
    assert message in result.stderr
    assert not list(tmp_path.rglob("errors.log"))
