import json

import pytest
from support import cli, write

CASES = [
    {"prompt": "commit it", "expect": ["git.md"]},
    {"prompt": "commit and lint", "expect": ["style"], "allow": ["git"]},
    {"prompt": "publish it", "expect": ["testing"], "reject": ["release"]},
    {"prompt": "zebra", "expect": ["safety"]},
    {"prompt": "hello", "none": True},
    {"prompt": "I commit to it", "none": True},
]


def evaluate(project, cases, *options):
    write(project, {"cases.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, cases))})
    return cli("eval", "cases.jsonl", *options)


def test_each_figure_follows_its_definition_and_a_default_is_no_selection(library, project):
    figures = json.loads(evaluate(project, CASES, "--json").stdout)["cases"]
    assert (figures["hit"], figures["first"], figures["reach"], figures["files"]) == (50, 50, 50, 1)
    assert (figures["false_fire"], figures["whole"], figures["rejected"]) == (50, 100, 100)


def test_each_figure_is_printed_with_what_it_counts(library, project):
    lines = [" ".join(line.split()) for line in evaluate(project, CASES).stdout.splitlines()]
    assert "hit 50.0% prompts that select an expected instruction" in lines
    assert 'false fire 50.0% prompts marked "none" that select something' in lines


def test_misses_come_worst_first_with_line_and_reason(library, project):
    text = evaluate(project, CASES).stdout
    assert text.index("cases.jsonl:7: zebra\n  safety is missed") < text.index("git is wrongly selected, for commit")


@pytest.mark.parametrize(
    ("option", "limit", "status"),
    [("--min-hit", 50, 0), ("--min-hit", 51, 1), ("--max-false-fire", 50, 0), ("--max-false-fire", 49, 1)],
)
def test_a_limit_fails_the_run(library, project, option, limit, status):
    assert evaluate(project, CASES, option, limit).exit_code == status


def test_a_limit_that_nothing_measures_does_not_pass(library, project):
    assert evaluate(project, CASES[:1], "--max-false-fire", 5).exit_code == 1


def test_with_no_cases_and_no_examples_there_is_nothing_to_score(library):
    result = cli("eval")
    assert result.exit_code == 1
    assert "nothing to score" in result.stderr


def test_an_example_is_never_scored_against_an_index_that_holds_it(library, project):
    prompt = "zebra quagga okapi tapir"
    write(library, {"keymaps/more.yaml": f"git:\n  examples: [{prompt}, {prompt.upper()}, commit it]"})
    report = json.loads(evaluate(project, [{"prompt": prompt, "expect": ["git"]}], "--json").stdout)
    assert (report["examples"]["hit"], report["cases"]["reach"]) == (50, 0)
    assert all("no word of the prompt" in miss["why"] for miss in report["misses"])


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"prompt": "x", "expect": ["gitt"]}, 'Did you mean "git"'),
        ({"prompt": "x", "expected": ["git"]}, 'needs "expect"'),
        ({"prompt": "x", "expect": [1]}, "should list names"),
        ({"prompt": "x", "none": "false"}, "true or false"),
        (["x"], 'no "prompt"'),
    ],
)
def test_a_bad_case_is_refused_with_its_line(library, project, case, cause):
    result = evaluate(project, [CASES[0], case])
    assert result.exit_code == 1 and "cases.jsonl:3" in result.stderr and cause in result.stderr
