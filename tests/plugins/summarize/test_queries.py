import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import write

from instroute import summarize
from instroute.plugins.summarize.render import render
from instroute.plugins.summarize.summary import builtin_outline
from instroute.plugins.summarize.units import Run, units_of
from instroute.text.estimate import estimate_tokens

STATES = ["shipped", "pending", "cancelled"]


def order_files(count):
    orders = [{"id": f"W{1500 + n}", "items": [{"sku": f"S{n}"}], "status": STATES[n % 3]} for n in range(count)]
    tables = [f'[[orders]]\nid = "{order["id"]}"\nstatus = "{order["status"]}"\n\n' for order in orders]
    return {
        "a.json": json.dumps({"orders": orders}, indent=2),
        "minified.json": json.dumps(orders),
        "broken.json": json.dumps({"orders": orders}, indent=2)[:-10],
        "a.jsonl": "".join(json.dumps(order) + "\n" for order in orders),
        "a.yaml": yaml.safe_dump({"orders": orders}),
        "a.toml": "".join(tables),
        "a.csv": "order,status\n" + "".join(f"{order['id']},{order['status']}\n" for order in orders),
    }


def ask(project, name, text, query, budget=2000):
    return summarize(write(project, {name: text}) / name, budget, query).text


@pytest.mark.parametrize("name", order_files(0))
@pytest.mark.parametrize("count", [4, 300])
@pytest.mark.parametrize("query", ["What is the status of order W1502?", "W1502", "Is W1502 shipped?"])
def test_a_record_comes_whole_and_alone(project, name, count, query):
    text = ask(project, name, order_files(count)[name], query, budget=None)
    assert "Matches: 1. Shown: 1." in text and "cancelled" in text
    assert set(re.findall(r"W\d+", text)) == {"W1502"} and "pending" not in text


def test_a_record_under_a_key_comes_alone(project):
    orders = {f"W{1500 + n}": {"status": STATES[n % 3]} for n in range(300)}
    text = ask(project, "a.json", json.dumps(orders, indent=2), "status of W1502")
    assert "cancelled" in text and "shipped" not in text


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.yaml"])
def test_no_record_stands_in_for_one_that_is_missing(project, name):
    text = ask(project, name, order_files(300)[name], "What is the status of order W9999?")
    assert not any(state in text for state in STATES)
    assert "Nothing matches" in text or "Not in the file: W9999" in text


def noted_orders(prefix):
    orders = [{"id": f"{prefix}{n}", "status": STATES[n % 3]} for n in range(1, 300)]
    for order in orders[100:104]:
        order["note"] = "order lost in post"
    return {
        "a.jsonl": "".join(json.dumps(order) + "\n" for order in orders),
        "minified.json": json.dumps(orders),
        "keyed.json": json.dumps({order["id"]: order for order in orders}, indent=1),
        "a.csv": "id,status,note\n" + "".join(f"{o['id']},{o['status']},{o.get('note', '')}\n" for o in orders),
        "a.log": "".join(f"INFO {' '.join(order.values())}\n" for order in orders),
    }


@pytest.mark.parametrize("name", noted_orders(""))
@pytest.mark.parametrize("prefix", ["W", "", "ORD-", "2024-"])
def test_only_the_record_with_the_id_is_shown(project, name, prefix):
    text = noted_orders(prefix)[name]
    matches = ask(project, name, text, f"What is the status of order {prefix}17?").partition("Matches: ")[2]
    assert matches.startswith("1. Shown: 1.") and "cancelled" in matches and "lost" not in matches
    absent = ask(project, name, text, f"What is the status of order {prefix}999?")
    assert re.search(f"Not in the file: .*{prefix}999", absent)
    assert not re.search("e.g.|\t.*(shipped|pending|cancelled)", absent)


@pytest.mark.parametrize("query", ["the last 5 timeouts", "top 3 slow timeouts", "a timeout over 50ms"])
def test_a_quantity_is_not_an_id(project, query):
    assert "\tERROR timeout" in ask(project, "a.log", "INFO fine\nERROR timeout\n", query)


@pytest.mark.parametrize("count", [40, 2000])
def test_a_minified_script_shows_the_text_around_the_word(project, count):
    filler = "".join(f"function f{n}(a,b){{return a+{n}}};" for n in range(count))
    text = ask(project, "a.js", filler + "function zebra(a,b){return 42};" + filler, "what does zebra do?", budget=300)
    assert "function zebra(a,b){return 42}" in text and "at 1: f0" not in text


def test_two_records_can_be_asked_for(project):
    text = ask(project, "a.jsonl", order_files(300)["a.jsonl"], "compare W1502 with W1600")
    assert re.findall(r'"(W\d+)"', text) == ["W1502", "W1600"]


def invoices():
    rows = [f"N{n},{['Acme', 'Bolt', 'Core'][n % 3]},{['overdue', 'paid'][n % 50 > 0]}\n" for n in range(2000)]
    return "invoice,customer,status\n" + "".join(rows)


@pytest.mark.parametrize(("query", "count"), [("overdue", 40), ("Which invoices of Acme are overdue?", 14)])
def test_rows_come_under_their_header_with_their_count(project, query, count):
    text = ask(project, "a.csv", invoices(), query)
    assert f"Matches: {count}. Shown: {count}." in text and "\n1\tinvoice,customer,status\n2\tN0," in text
    assert text.count(",overdue") == count and "paid" not in text


def test_the_count_includes_the_rows_that_do_not_fit(project):
    text = ask(project, "a.csv", invoices(), "paid", budget=300)
    assert f"Matches: 1,960. Shown: {text.count(',paid')}." in text


def test_a_question_about_a_column_keeps_its_statistics(project):
    assert "overdue (" in ask(project, "a.csv", invoices(), "Which is the commonest status?")


def test_a_row_with_a_line_break_comes_whole(project):
    text = ask(project, "a.csv", 'id,note\r\n1,"late,\r\nsays ""Zoë"""\r\n2,fine\r\n', "zoe")
    assert text.endswith('1\tid,note\n\nMatch at 2-3\n2\t1,"late,\n3\tsays ""Zoë"""')


def test_a_date_matches_as_a_whole(project):
    rows = "day,sold\n" + "".join(f"2024-{month:02}-{day:02},x\n" for month in range(1, 9) for day in range(1, 9))
    assert re.findall(r"\t(2024.*),", ask(project, "a.csv", rows, "2024-03-05")) == ["2024-03-05"]
    assert "Not in the file: 2024-03-09" in ask(project, "a.csv", rows, "2024-03-09")


def test_the_rarest_word_outweighs_several_common_ones(project):
    common = "".join(f"def check_{letter}():\n    raise Error('rate limit {letter}')\n\n" for letter in "abcdefghij")
    code = common + "# Waits for a minute.\ndef later():\n    retry()\n"
    text = ask(project, "a.py", code, "When does it retry after a rate limit error?", budget=130)
    assert "31\t# Waits for a minute.\n32\tdef later():\n33\t    retry()" in text


NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["Other things"]},
        {"cell_type": "markdown", "source": ["The accuracy:"]},
        {"cell_type": "code", "outputs": [{"text": ["0.93"]}], "source": ["score(model)"]},
    ]
}


@pytest.mark.parametrize(
    ("name", "text", "query", "wanted"),
    [
        ("a.md", "# A\n\nOther\n\n## Refunds\n\nAsk us.\n\nIn 30 days.\n\n## B\n\nOther\n", "refund", "30 days"),
        ("a.txt", "Other words.\n" * 76 + "\nRefunds take\n30 days.\n", "refund", "30 days"),
        ("a.log", "INFO Other\nERROR crash\n  at a.js:1\n  at b.js:2\nINFO Other\n", "crash", "b.js:2"),
        ("a.yaml", "a: {b: Other}\n# In seconds.\nwait:\n  most: 5  # or less\n", "seconds", "5  # or less"),
        ("a.ipynb", json.dumps(NOTEBOOK, indent=1), "accuracy", "0.93"),
        ("a.py", "MAX_SIZE = 5\ndef f():\n    return 'Other'\n", "maximum", "MAX_SIZE = 5"),
        ("a.jsonl", '{"a": "Other"}\n{"a": "x\\nJos\\u00e9", "b": 7}\n', "José", '"b": 7'),
        ("a.md", "# 甲\n\nOther\n\n# 乙\n\n退款需要三十天\n", "退款多久", "三十天"),
    ],
)
def test_each_format_gives_its_unit(project, name, text, query, wanted):
    matches = ask(project, name, text, query).partition("Matches: ")[2]
    assert wanted in matches and "Other" not in matches


def test_a_unit_that_does_not_fit_shows_the_passage_with_the_word(project):
    note = "# Notes\n\n" + "Plain words fill this line.\n" * 500 + "The zebra is here.\n"
    text = ask(project, "a.md", note, "zebra", budget=300)
    assert "503\tThe zebra is here." in text and "only in part" in text


def test_deep_nesting_is_searched(project):
    text = "[" * 400 + json.dumps(["filler"] * 400 + ["zebra"]) + "]" * 400
    assert "zebra" in ask(project, "a.json", text, "zebra")


@given(
    st.sampled_from(["a.json", "a.jsonl", "a.yaml", "a.toml", "a.csv", "a.log", "a.md", "a.txt", "a.py", "a.ipynb"]),
    st.lists(st.sampled_from([*'{}[]",:=#- \n\n', "zebra", '"a": ', "def f():", "\n  "]), max_size=40).map("".join),
    st.integers(100, 300),
)
def test_every_word_is_in_one_unit_and_a_budget_is_kept(name, text, budget):
    outline = builtin_outline(Path(name), text)
    spans = [span for unit in units_of(outline, text) for span in pairwise(Run.of(unit).bounds)]
    assert sum(text.count("zebra", *span) for span in spans) == text.count("zebra")
    assert estimate_tokens(render(outline, text, name, budget=budget, query="zebra", count=estimate_tokens)) <= budget


@pytest.mark.parametrize("query", ["Which vans have 3 doors?", "doors 3"])
def test_a_number_is_tied_to_the_field_beside_it(project, query):
    vans = [{"doors": 3 + n % 10, "seats": 2 + n % 2, "id": f"V{n}"} for n in range(50)]
    text = ask(project, "a.json", json.dumps(vans, indent=1), query)
    assert re.findall(r"V(\d+)", text) == ["0", "10", "20", "30", "40"]


def test_a_release_comes_with_sections_of_its_own_level(project):
    releases = [f"## 1.{n}\n\n## Added\n\nFeature {name}\n\n## Fixed\n\nBug {name}\n\n" for n, name in enumerate("XYZ")]
    text = ask(project, "CHANGELOG.md", "## Unreleased\n\n" + "".join(releases), "1.2")
    assert "\tFeature Z" in text and "\tBug Z" in text and "\n1-2 Unreleased\n" in text


def test_counts_are_exact_past_the_matches_that_are_ranked(project):
    rows = "".join(f"N{n},{['paid', 'Zoë paid', 'open'][n % 3]}\n" for n in range(30_000))
    text = ask(project, "a.csv", f"invoice,status\n{rows}\0,x\nlast,paid", "paid", budget=200)
    assert "Matches: 20,001." in text
