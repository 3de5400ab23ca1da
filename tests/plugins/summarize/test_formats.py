"""Outlines of Markdown, data, logs and plain text."""

import csv
import io
import json
import tomllib
from itertools import islice, product
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import write

import instroute
from instroute import summarize
from instroute.plugins.summarize.formats import outline_text

TRACEBACK = """\
2025-03-01 10:00:01 ERROR could not charge order 17
Traceback (most recent call last):
  File "shop/app.py", line 10, in main
    charge(order)
  File "shop/pay.py", line 42, in charge
    raise KeyError(card)
KeyError: 'card'
"""
SUFFIXES = [".md", ".json", ".jsonl", ".ipynb", ".yaml", ".toml", ".csv", ".log", ".txt"]


def outline(name, text):
    return outline_text(Path(name), text)


def walk(parts):
    for part in parts:
        yield part
        yield from walk(part.children)


def find(found, label):
    return next(part for part in walk(found.parts) if label in part.label)


def span(found, label):
    part = find(found, label)
    return part.start, part.end


def names(count):
    return ["".join(letters) for letters in islice(product("ghijklmnopqrstuvwxyz", repeat=4), count)]


def requests(count):
    return "".join(f"2025-03-01 10:00:{n % 60:02} INFO served /item/{n} in {n % 7 + 1} ms\n" for n in range(count))


def test_markdown_is_a_tree_of_headings_with_leads():
    text = "---\ntitle: Tide tables\n# no heading\n---\n# A\n\nFirst words. More.\n```\n# code\n```\n## B\nx\n# C\n"
    found = outline("NOTE.MD", text)
    assert (found.kind, found.title) == ("prose", 'Markdown, "Tide tables"')
    rows = [(part.label, part.start, part.end) for part in walk(found.parts)]
    assert rows == [("frontmatter", 1, 4), ("A", 5, 12), ("B", 11, 12), ("C", 13, 13)]
    assert find(found, "A").detail == "First words."


def test_a_note_keeps_its_title_and_top_headings_in_110_tokens(project):
    headings = ["Goals", "Budget", "Risks", "Schedule", "People", "Open questions"]
    body = "".join(f"### Point {n}\n\n{'The work goes on as it was planned. ' * 15}\n\n" for n in range(4))
    sections = "".join(f"## {heading}\n\n{body}" for heading in headings)
    (project / "note.md").write_text(f"---\ntitle: Harbour plan\n---\n# The new pier\n\n{sections}")
    assert len(sections) > 13_000
    text = instroute.summarize("note.md", budget=110).text
    assert all(words in text for words in ["Harbour plan", "The new pier", *headings])


def test_json_may_have_comments_and_trailing_commas():
    found = outline("tsconfig.json", '// top\n{\n/* a\nb */ "url": "http://x/*",\n"lib": [\n"dom",\n], // end\n}\n')
    assert found.title == "JSON, 2 keys"
    assert span(found, 'url: "http://x/*"') == (4, 4)
    assert span(found, "lib: 1 item") == (5, 7)


@pytest.mark.parametrize("count", [3000, 30_000])
def test_similar_keys_fold_into_ranges_that_hold_them(count):
    table = {name: {"version": "1.0", "parts": [{"a": 1}, {"a": 2}]} for name in names(count)}
    text = json.dumps({"packages": table}, indent=1)
    lines = text.split("\n")
    shape, *ranges = find(outline("lock.json", text), f"packages: {count:,} keys").children
    assert "{version: string, parts: [{a: number}]}" in shape.label
    assert 5 < len(ranges) < 100
    keys = [list(json.loads("{" + "".join(lines[part.start - 1 : part.end]).rstrip(",") + "}")) for part in ranges]
    assert [key for held in keys for key in held] == list(table)
    assert all(held[0] in part.label and held[-1] in part.label for held, part in zip(keys, ranges, strict=True))


def test_minified_json_has_a_shape_and_counts():
    found = outline("a.json", json.dumps({"rows": [{"id": 1}, {"id": None, "note": "x"}] * 50_000}))
    assert found.title == "minified JSON, 1 key"
    assert "{id: number|null, note?: string}" in find(found, "rows: 100,000 items").children[0].label


def test_json_lines_go_on_after_a_broken_line():
    found = outline("a.jsonl", '{"id": 1}\n\n' * 60_000 + '{"id": \n' + '{"id": 2}\n' * 60_000)
    assert found.title == "JSON Lines, 120,000 records, 1 broken line"
    assert span(found, "breaks") == (120_001, 120_001)


def test_a_field_that_one_record_has_is_named():
    text = '{"id": 1}\n' * 701 + '{"id": 2, "refund": true}\n' + '{"id": 3}\n' * 200
    assert find(outline("a.jsonl", text), "each").label == "each: {id: number, refund?: boolean}"


def test_yaml_documents_are_named_and_end_before_the_next_comment():
    text = "kind: Pod\nmetadata: {name: wéb😀}\nrun: |\n  a\n\n# next\n---\nname: b\nlist:\n- 1\n---\n"
    found = outline("a.yml", text)
    assert found.title == "YAML, 2 documents"
    assert (span(found, "Pod wéb😀"), span(found, "name=b")) == ((1, 4), (8, 10))


def test_yaml_aliases_and_tags_stay_text(tmp_path):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    found = outline("a.yaml", f"{bomb}run: !!python/object/apply:os.mkdir ['{tmp_path}/made']\n")
    assert span(found, "a30: 9 items") == (31, 31)
    assert not (tmp_path / "made").exists()


def test_toml_tables_have_their_lines():
    text = (
        'a = """\n[not.a.table]\n"""\n[tool]\nb = [\n1, # ]\n]\n[tool.x]\nc.d = 1\n[[p]]\nname = "m"\n[[p]]\nname = "n"'
    )
    found = outline("a.toml", text)
    assert [(part.label, part.start, part.end) for part in found.parts[1:]] == [
        ("[tool]: 2 keys", 4, 9),
        ("[[p]]: 2 items", 10, 13),
    ]
    assert span(found, "name=n") == (12, 13)


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.json", '{\n"good": 1,\n"bad": oops,\n"later": 2\n}\n', 3),
        ("a.json", '{\n"good": 1,\n"cut": [1,\n2', 4),
        ("a.yaml", "good: 1\nbad: a: b\nlater: 2\n", 2),
        ("a.toml", "good = 1\nbad = [\n1,\noops]\nlater = 2\n", 4),
        ("a.csv", 'good,b\n"x\ny",2\n3,4\n5,"open\n6,7\n', 5),
    ],
)
def test_a_broken_file_says_where_and_keeps_what_came_before(name, text, line):
    found = outline(name, text)
    assert (found.kind, find(found, "breaks").start) == ("data", line)
    assert find(found, "good")


@pytest.mark.parametrize("name", ["a.json", "a.yaml", "a.toml"])
def test_deep_nesting_is_named(name):
    text = "[" * 400_000 + "]" * 400_000
    if name == "a.toml":
        text = f"a = {text}"
    assert find(outline(name, text), "nest").label.startswith("breaks at column")


def test_json_that_nests_about_as_deep_as_python_can_gets_an_outline():
    for depth in range(900, 1000):
        assert outline("a.json", "[" * depth + "]" * depth).kind == "data"


def test_json_that_is_cut_short_keeps_every_level_above_the_break():
    found = outline("a.json", '{"a": {\n"b": "]}",\n"c": [1,\n2,\n"thr')
    assert found.parts[0].label == "breaks at column 1: unterminated string"
    assert span(found, "c: 2 items") == (3, 4)
    assert span(found, "a: 2 keys") == (1, 4)


def test_a_toml_key_with_endless_dots_is_too_deep():
    assert find(outline("a.toml", "good = 1\n" + "a." * 50_000 + "a = 1\n"), "nests over").start == 2


def test_a_huge_toml_number_is_shown():
    assert find(outline("a.toml", "a = 0x" + "f" * 5000), "a: 0xfff")


def test_toml_that_a_limit_cuts_inside_a_value_is_not_called_broken():
    found = outline("a.toml", "good = 1\nlong = [\n" + "1,\n" * 60_000 + "]\n")
    assert found.title.endswith("too large to parse further")
    assert span(found, "not parsed") == (2, 60_003)


@pytest.mark.parametrize(
    ("name", "text"), [("a.jsonl", "{x\n" * 2000), ("a.csv", "x,y\n" * 100 + '"a"b,c\n' * 2000)], ids=["jsonl", "csv"]
)
def test_reading_ends_after_a_thousand_broken_lines(name, text):
    assert find(outline(name, text), "not parsed").end == text.count("\n")


def test_an_odd_cell_does_not_hide_the_range_of_its_column():
    amounts = [*range(-5, 1994), "oops"]
    found = outline("a.csv", "id,amount\n" + "".join(f"I{amount},{amount}\n" for amount in amounts))
    assert find(found, "amount: integer, 1 other").detail == "-5 to 1993, and oops (1)"
    assert find(found, "id: text").detail.startswith("e.g.")


def test_a_table_as_a_spreadsheet_saves_it():
    found = outline("a.csv", 'Sales;;\n;;\nid;price;note\n1;1,5;"two\nlines"\n\n;;\n2;2,5;x\n3;4\n')
    assert found.title == "CSV with semicolons, 3 rows, 3 columns, 1 row of another width"
    assert [part.label for part in find(found, "columns").children] == ["id: integer", "price: number", "note: text"]
    assert [span(found, label) for label in ("Sales", "columns", "rows 1-", "2 cells")] == [
        (1, 1),
        (3, 3),
        (4, 5),
        (9, 9),
    ]


@pytest.mark.parametrize(("count", "odd"), [(2001, 9), (2001, 2000), (30_000, 12_349)])
def test_one_odd_row_shows_in_the_statistics_of_a_table(count, odd):
    rows = [f"{n},paid,{n},{n},{n}" for n in range(count)]
    rows[odd] = "-7, disputed ,N/A,1.5,soon"
    rows[odd - 1] = "999999"
    columns = find(outline("a.csv", "id,status,a,b,c\n" + "\n".join(rows)), "columns").children
    assert [part.label for part in columns] == [
        "id: integer",
        "status: text",
        "a: integer, 1 empty",
        "b: number",
        "c: integer, 1 other",
    ]
    assert [part.detail for part in columns[:2]] == ["-7 to 999999", f"paid ({count - 2}), disputed (1)"]


def test_statistics_say_that_they_leave_out_broken_lines():
    found = outline("a.csv", "x,y\n" + "1,2\n" * 200 + '"a"b,c\n3,4\n')
    assert find(found, "broken lines are not counted").children[0].detail == "1 (200), 3 (1)"


@pytest.mark.parametrize(("name", "dump"), [("a.json", json.dumps), ("a.yaml", yaml.safe_dump)])
def test_a_long_shape_wraps_between_fields_and_its_sample_comes_last(project, name, dump):
    keys = [f"the long-named {key}" for key in names(30)]
    write(project, {name: dump([dict.fromkeys(keys, number) for number in range(100)])})
    shape, _, sample = summarize(name, budget=5000).text.partition("each: ")[2].partition(": e.g. ")
    assert shape.replace(",\n … ", ", ") == "{" + ", ".join(f"{key}: number" for key in keys) + "}"
    assert "\n" in shape and keys[0] in sample


def test_carriage_returns_end_rows_but_give_no_ranges():
    found = outline("a.csv", "id,name\r1,a\r2,b\r")
    assert found.title.startswith("CSV, 2 rows, 2 columns")
    assert span(found, "rows 1-") == (0, 0)


def test_a_notebook_points_at_sources_and_leaves_images_out():
    outputs = [{"data": {"image/png": "iVBOR" * 9000}}, {"output_type": "error", "ename": "KeyError"}]
    cell = {"cell_type": "code", "outputs": outputs, "source": ["\n", 'plot("é")\n', "show()"]}
    text = json.dumps({"cells": [cell]}, indent=1)
    [part] = outline("a.ipynb", text).parts
    assert part.label == '[0] code: plot("é") (raised KeyError)'
    held = "".join(text.split("\n")[part.start - 1 : part.end])
    assert "show()" in held
    assert "iVBOR" not in held + part.detail


@pytest.mark.parametrize("name", ["app.log", "app.log.1", "output.txt"])
def test_a_log_folds_repeats_and_keeps_an_error_with_its_cause(name):
    found = outline(name, requests(500) + TRACEBACK + requests(500))
    error = found.parts[0]
    assert found.kind == "log"
    assert error.label == "ERROR could not charge order 17 → KeyError: 'card' at shop/pay.py:42"
    assert (error.start, error.end) == (501, 507)
    assert find(found, "served").label == "INFO served /item/# in # ms (1,000 times, last at 1007)"


@pytest.mark.parametrize("level", ["INFO", "ERROR"])
def test_one_error_is_found_after_lines_that_all_differ(level):
    noise = "".join(f"10:00:00 {level} the account was locked for {name}\n" for name in names(30_000))
    assert span(outline("a.log", noise + "10:00:01 ERROR disk is full\n" + noise), "disk is full") == (30_001, 30_001)


def test_only_real_errors_count():
    quiet = 'tests: 0 failed\n{"error": null}\nINFO retrying after an error\n"GET /error.html HTTP/1.1" 200 5\n'
    found = outline("a.log", quiet + 'tests: 3 failed\n"GET /error.html HTTP/1.1" 502 5\n')
    assert [part.start for part in found.parts[:2]] == [5, 6]
    assert found.parts[2].label.startswith("other lines: 4")


def test_each_exception_has_its_own_traceback_whatever_its_name():
    bare = TRACEBACK.partition("\n")[2]
    found = outline("a.log", bare + bare.replace("KeyError: 'card'", "http.Timeout: slow") + bare)
    assert span(found, "KeyError: 'card' at shop/pay.py:42 (2 times, last at 18)") == (1, 6)
    assert span(found, "http.Timeout: slow") == (7, 12)


def test_an_error_outlasts_a_budget(project):
    (project / "a.log").write_text(requests(500) + TRACEBACK + requests(500))
    assert "KeyError: 'card'" in instroute.summarize("a.log", budget=70).text


@pytest.mark.parametrize(
    ("filler", "telling"),
    [
        ("It was a day like any other.\n", "The comet passed {} and its tail lit the harbour.\n"),
        ("今天和往常一样。\n", "彗星掠过{}，尾巴照亮了港口。\n"),
    ],
)
def test_text_gives_a_telling_sentence_with_its_line(filler, telling):
    text = filler * 400 + "".join(map(telling.format, "xyz")) + filler * 400
    assert 401 <= find(outline("a.txt", text), telling[:4]).start <= 403


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.zig", 'const t = "10:00:00";\n' * 50), ("Justfile", "build:\n\tcc a.c\n" * 50), ("a.json", "")],
)
def test_what_is_not_surely_data_or_a_log_is_prose(name, text):
    assert outline(name, text).kind == "prose"


PIECES = [*"{}[]\"',:;=#-*&|>\\\n\n\t\r\0 a1é\u2028", "---\n", '"cells":', '"source":', "ERROR ", "\\ud800", "a: "]


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(text=st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gets_an_outline_within_its_lines(suffix, text):
    for part in walk(outline("a" + suffix, text).parts):
        assert 0 <= part.start <= part.end <= text.count("\n") + 1


VALUES = st.recursive(st.integers() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=3), max_leaves=8)


@given(st.dictionaries(st.text("abc", min_size=1), VALUES, min_size=1, max_size=8))
def test_the_lines_of_a_yaml_key_hold_its_value(data):
    text = yaml.safe_dump(data, sort_keys=False)
    for part, key in zip(outline("a.yaml", text).parts, data, strict=True):
        assert yaml.safe_load("\n".join(text.split("\n")[part.start - 1 : part.end])) == {key: data[key]}


TOML_VALUES = st.recursive(
    st.sampled_from(["1", '"]\\"#"', "'[\\'", '"""\n[x]\n\\""" "\n""""', "'''\n{'' #\n''''", "{a = [1]}"]),
    lambda inner: st.lists(inner, max_size=3).map(lambda items: "[ # ]'\n" + ",\n".join(items) + "]"),
    max_leaves=6,
)


@given(st.lists(TOML_VALUES, min_size=1, max_size=6))
def test_the_lines_of_a_toml_key_have_its_value(values):
    text = "".join(f'k{number} = {value} # "[\n\n' for number, value in enumerate(values))
    for part, (key, value) in zip(outline("a.toml", text).parts, tomllib.loads(text).items(), strict=True):
        assert tomllib.loads("\n".join(text.split("\n")[part.start - 1 : part.end])) == {key: value}


@given(st.lists(st.text('ab,"\n', min_size=1), min_size=1, max_size=30))
def test_the_ranges_of_a_table_hold_all_its_rows(notes):
    rows = [[str(number), note] for number, note in enumerate(notes)]
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows([["id", "note"], *rows])
    lines = stream.getvalue().splitlines(keepends=True)
    ranges = [part for part in outline("a.csv", stream.getvalue()).parts if part.label.startswith("rows")]
    assert [row for part in ranges for row in csv.reader(lines[part.start - 1 : part.end])] == rows


def test_a_markdown_file_of_headings_gets_a_short_map_that_spans_it(project):
    write(project, {"a.md": "# Top\n" + "".join(f"## Heading number {n}\nText.\n" for n in range(900))})
    summary = summarize("a.md")
    assert summary.tokens <= 4000
    assert "number 0\n" in summary.text and "number 899\n" in summary.text and "parts left out" in summary.text
    assert "parts left out" not in summarize("a.md", budget=20_000).text


@pytest.mark.parametrize(
    ("cells", "detail"),
    [
        ("9.5 10.25 -2 1e3", "-2 to 1e3"),
        ("9,5 10,25 3", "3 to 10,25"),
        ("2024-11-02 2023-12-31 2024-02-01", "2023-12-31 to 2024-11-02"),
        ("1.234 987", "e.g. 1.234 | 987"),
        ("01/02/2024 02/01/2024", "e.g. 01/02/2024 | 02/01/2024"),
    ],
)
def test_a_column_has_a_range_unless_it_can_be_read_in_two_ways(cells, detail):
    text = "name;value\n" + "".join(f"x;{cell}\n" for cell in cells.split())
    assert find(outline("a.csv", text), "value: ").detail == detail


def test_a_yaml_list_of_one_empty_item_has_an_outline():
    assert outline("a.yaml", "\n-\n---\n").title == "YAML, 1 item"
