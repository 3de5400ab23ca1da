import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, install_plugin, write

from instroute import InstrouteError, Outline, Part, summarize
from instroute.plugins.summarize.render import render
from instroute.text.estimate import estimate_tokens
from instroute.text.tokens import count_tokens

CODE = """\
def parseArgs(argv):
    return argv[1:]

def load_entries(path):
    opened = open(path)
    return opened.read()  # from github

def main():
    setup()
    parseArgs([])
"""
TEXT = "A line of ordinary words that fills the file.\n" * 1000


def chapters(kind="prose", detail="The lead of this part, in a sentence."):
    def chapter(start):
        sections = [Part(f"Section{line}", line, line + 9, detail=detail) for line in range(start + 10, start + 40, 10)]
        return Part(f"Chapter{start}", start, start + 49, sections, detail)

    return Outline(kind, "Book", [chapter(start) for start in range(1, 1000, 50)])


@pytest.fixture
def code(project):
    return write(project, {"a.py": CODE}) / "a.py"


def shown_lines(text):
    return [int(number) for number in re.findall(r"(?m)^(\d+)\t", text)]


@given(st.integers(1, 3000), st.sampled_from(["code", "prose", "log"]), st.sampled_from([None, "chapter51", "words"]))
def test_a_budget_is_never_exceeded(budget, kind, query):
    try:
        assert count_tokens(render(chapters(kind), TEXT, "a", budget=budget, query=query)) <= budget
    except InstrouteError as error:
        assert budget < int(re.search(r"at least (\d+)", str(error))[1]) < 50


@given(st.integers(30, 3000))
def test_detail_goes_first_and_then_deep_parts_and_the_map_says_so(budget):
    text = render(chapters(), TEXT, "a", budget=budget, count=estimate_tokens)
    top = text.count("Chapter")
    deep = text.count("Section")
    details = text.count("The lead")
    assert (top == 20 or not deep) and (deep == 60 or not details)
    assert ("left out" in text) == (details < 80)
    assert estimate_tokens(text) <= budget


def test_a_small_budget_still_spans_the_file():
    text = render(chapters(), TEXT, "a", budget=50)
    assert all(label in text for label in ("1-50 Chapter1\n", "Chapter451", "951-1000 Chapter951"))


def test_without_a_budget_every_part_is_named_and_details_fill_a_twentieth():
    text = render(chapters(), TEXT * 2, "a")
    assert text.count("Section") == 60 and "The lead" in text
    assert estimate_tokens(text) <= estimate_tokens(TEXT * 2) * 0.05


def test_a_note_keeps_its_title_and_top_headings_in_110_tokens(project):
    topics = ["Goals", "Budget", "Venue", "Speakers", "Schedule", "Risks"]
    sections = "".join(f"## {topic}\n\n" + f"### More\n\n{TEXT[:690]}\n" * 3 for topic in topics)
    summary = summarize(write(project, {"plan.md": f"# Conference plan\n\n{sections}"}) / "plan.md", budget=110)
    assert summary.tokens <= 110
    assert all(heading in summary.text for heading in ["Conference plan", *topics])


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("parse_args", [1, 2, 8, 9, 10]),
        ("parse args", [1, 2, 8, 9, 10]),
        ("loadEntry", [4, 5, 6]),
        ("GitHub", [4, 5, 6]),
        ("setup", [8, 9, 10]),
        ("from", [4, 5, 6]),
    ],
)
def test_a_query_shows_what_matches_in_full(code, query, lines):
    text = summarize(code, query=query).text
    assert shown_lines(text) == lines
    assert all(f"{line}\t{CODE.splitlines()[line - 1]}" in text for line in lines)


@pytest.mark.parametrize(("query", "missing"), [("zebra", " Not in the file: zebra."), ("(*", "")])
def test_a_query_without_a_match_says_so(code, query, missing):
    assert summarize(code, query=query).text == summarize(code).text + "\n\nNothing matches the query." + missing


def test_matches_that_the_budget_leaves_out_are_counted():
    text = render(chapters(), TEXT, "a", budget=200, query="Chapter51")
    lines = shown_lines(text)
    assert lines == list(range(51, 61)) and "Matches: 5. Shown: 1." in text


def test_a_log_with_stray_bytes_keeps_its_line_numbers(project):
    write(project, {"a.log": b"INFO 1%\r50%\r100%\r\nINFO caf\xe9\x0c\r\nERROR disk full\r\n"})
    summary = summarize("a.log", query="disk")
    assert summary.lines == 3 and "3\tERROR disk full" in summary.text


def test_a_map_is_given_with_the_plugin_turned_off(library, code):
    write(library, {"config.yaml": "plugins: {summarize: false}"})
    assert "parseArgs:1+2" in cli("summarize", code).stdout


def test_a_failing_plugin_is_reported_and_the_map_still_comes(code, tmp_path):
    plugin = "from instroute import hookimpl\n@hookimpl\ndef instroute_outline(): 1 / 0\n"
    env = os.environ | install_plugin(tmp_path / "site", "broken", plugin)
    done = subprocess.run([sys.executable, "-m", "instroute", "summarize", code], env=env, capture_output=True)
    assert b"parseArgs:1+2" in done.stdout and b'plugin "broken" failed' in done.stderr


def test_a_plain_map_does_not_load_the_tokenizer(code):
    command = [sys.executable, "-X", "importtime", "-m", "instroute", "summarize", code]
    imports = subprocess.run(command, capture_output=True, check=True).stderr
    assert b"tree_sitter" in imports and b"tiktoken" not in imports


def test_json_reports_each_file_and_each_fault(code):
    result = cli("summarize", "--json", "missing.py", "a.py")
    report = json.loads(result.stdout)
    [mapped] = report["maps"]
    assert (mapped["path"], mapped["kind"], mapped["lines"]) == ("a.py", "code", 10)
    assert (mapped["tokens"], mapped["file_tokens"]) == (count_tokens(mapped["text"]), count_tokens(CODE))
    assert result.exit_code == 1 and report["faults"][0]["file"] == "missing.py"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("wide.txt", "but UTF-16"), ("huge.log", "10 MB"), (".", "a folder"), ("a.png", "is binary,"), ("b", "missing")],
)
def test_what_has_no_map_is_refused_with_the_cause(project, name, cause):
    write(project, {"wide.txt": "text".encode("utf-16"), "huge.log": "", "a.png": b"\x89PNG\0"})
    os.truncate("huge.log", 10_000_001)
    result = cli("summarize", name)
    assert result.exit_code == 1 and cause in result.stderr


@pytest.mark.posix("such characters in file names")
def test_a_file_cannot_drive_the_terminal(project):
    write(project, {"a\x1b.js": "it('\x1b]0;x', () => {})\n"})
    output = cli("summarize", "a\x1b.js", "--query", "x").stdout
    assert "]0;x" in output and "\x1b" not in output
