"""`assemble` gives the part of a file that the user asks for, within one budget for all files."""

import re
import warnings

import pytest
from support import write

from instroute import InstrouteError, assemble
from instroute.text.tokens import count_tokens
from plugins.history.conversations import assistant, user

CHORE = "Plant the beans beside the fence, and water them well each day. " * 3
ITEMS = [f"- Item {number}: {CHORE}ends{number}." for number in range(1, 101)]
NOTE = "\n".join(ITEMS) + "\n"
SECTIONS = "".join(f"## Bed {number}\n\n{CHORE}\n\n" for number in range(90))
MINIFIED = "".join(f"function f{number}(a){{return a+{number}}};" for number in range(2000))


def shown(prompt, *earlier, file="note.md"):
    history = [message for request in earlier for message in (user(request), assistant("Yes."))]
    return assemble(prompt, history=history, files=file).turn[0]


def items_in(text):
    return [number for number, item in enumerate(ITEMS, start=1) if item in text]


@pytest.fixture(autouse=True)
def note(project):
    write(project, {"note.md": NOTE})


@pytest.mark.parametrize("prompt", ["Summarize this note", "read it in full", "Show the WHOLE file", "proofread it"])
def test_a_request_for_all_of_the_text_gets_it(prompt):
    request = assemble(prompt, files="note.md")
    assert NOTE in request.turn[0] and not request.summarized


def test_a_request_that_names_no_passage_gets_the_opening_up_to_the_allowance():
    text = shown("What is this note about?")
    allowance = len(NOTE) // 16
    assert allowance * 0.9 < count_tokens(text) < allowance + 150
    assert items_in(text)[:15] == list(range(1, 16))


@pytest.mark.parametrize(
    ("prompt", "first", "last"),
    [
        ("lines 11-79", 11, 79),
        ("Lines 79 to 11, please", 11, 79),
        ("see L11-L79", 11, 79),
        ("note.md:11–79", 11, 79),
        ("lines 90-999999999", 90, 100),
        ("the last 5 lines", 96, 100),
        ("What is on line 50?", 40, 60),
    ],
)
@pytest.mark.parametrize("saved", [NOTE, "\ufeff" + NOTE.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_a_range_goes_whole_with_its_numbers(project, saved, prompt, first, last):
    write(project, {"note.md": saved})
    text = shown(prompt)
    assert "\n".join(f"{number}\t{ITEMS[number - 1]}" for number in range(first, last + 1)) in text
    assert ITEMS[first - 2] not in text


@pytest.mark.parametrize("earlier", ["When is the zucchini ripe?", "lines 300-310", "read it in full"])
@pytest.mark.parametrize("follow_up", ["why?", "ok, go on", "Tell me more"])
def test_a_follow_up_keeps_what_the_last_request_got(project, earlier, follow_up):
    write(project, {"note.md": f"{SECTIONS}## Late\n\nGo and look.\n\nThe zucchini is ripe in August.\n"})
    assert shown(follow_up, earlier, "thanks") == shown(earlier)


@pytest.mark.parametrize("earlier", ["When is the zucchini ripe?", "lines 365-365"])
def test_a_follow_up_with_a_word_of_the_file_gets_both_passages(project, earlier):
    write(
        project,
        {"note.md": f"{SECTIONS}## Late\n\nLook.\n\nThe zucchini is ripe in August.\n\n## Rain\n\nIt is long.\n"},
    )
    text = shown("and how long will that take?", earlier)
    assert "ripe in August" in text and "It is long." in text


@pytest.mark.parametrize("prompt", ["tl;dr", "Fix the typos in this note", "List all the items", "Перескажи"])
def test_a_file_no_longer_than_the_longest_summary_goes_whole_for_any_request(project, prompt):
    write(project, {"note.md": NOTE[:15_000]})
    assert NOTE[:15_000] in shown(prompt)


@pytest.mark.parametrize("prompt", ["Summarize the beans", "read it in full"])
@pytest.mark.parametrize("files", [["note.md"], ["note.md", "small.md"], ["note.md", "twin.md"]])
def test_a_file_that_is_wanted_whole_and_does_not_fit_fills_the_budget_and_says_so(project, prompt, files):
    write(project, {"note.md": NOTE * 5, "twin.md": NOTE * 5, "small.md": CHORE})
    with pytest.warns(UserWarning, match="raise files_budget"):
        request = assemble(prompt, files=files)
    assert 19_000 < request.tokens["files"].after <= 20_000 and not request.left_out
    assert "The whole file does not fit" in request.turn[0] and "in full" not in request.turn[0]


@pytest.mark.parametrize("prompt", ["lines 30-32 and 70-72", "lines 30-32, 70-72", "lines 70 to 72, 30-31, and 31-32."])
def test_a_list_of_ranges_gives_each_line_once(prompt):
    numbers = re.findall(r"^(\d+)\t", shown(prompt), re.MULTILINE)
    assert numbers == ["30", "31", "32", "70", "71", "72"]


def test_a_new_question_ends_a_request_for_all_and_can_stand_beside_a_range(project):
    write(project, {"note.md": f"{SECTIONS}## Late\n\nLook.\n\nThe zucchini is ripe in August.\n"})
    assert shown("And the zucchini?", "read it in full") == shown("And the zucchini?")
    text = shown("Do lines 5-7 suit the zucchini?")
    assert "ripe in August" in text and "5\t## Bed 1" in text


@pytest.mark.parametrize("prompt", ["What does Day 170 say?", "Where is the zucchini?"])
def test_many_files_share_a_budget_and_the_one_asked_about_comes_first(project, prompt):
    files = {f"Day {number}.md": CHORE * 30 for number in range(173)}
    files["Day 170.md"] += "Pick the zucchini."
    write(project, files)
    with pytest.warns(UserWarning, match="raise files_budget"):
        request = assemble(prompt, files=list(files))
    assert 18_000 < request.tokens["files"].after <= 20_000
    assert "Pick the zucchini." in "".join(request.turn)
    assert len(request.left_out) > 140 and all(name in request.turn[-2] for name in request.left_out)


@pytest.mark.parametrize("budget", [300, 900, 2500, 6000])
@pytest.mark.parametrize("prompt", ["beans", "lines 1-100", "in full", "hm"])
def test_the_files_stay_within_their_budget(project, prompt, budget):
    files = {"a.md": NOTE, "b.md": SECTIONS, "c.md": CHORE, "d.md": "庭に豆を植える。\n" * 900}
    write(project, files)
    with warnings.catch_warnings(action="ignore"):
        request = assemble(prompt, files=list(files), files_budget=budget)
    assert request.tokens["files"].after <= budget
    assert request.faults or not request.left_out


def test_a_raised_limit_still_lets_a_long_file_go_whole(project):
    write(project, {"note.md": NOTE * 8})
    assert NOTE * 8 in assemble("beans", files="note.md", summarize_over=200_000).turn[0]


def test_a_minified_script_goes_whole_or_says_why_it_has_no_map(project):
    write(project, {"small.min.js": MINIFIED[:9000], "large.min.js": MINIFIED})
    assert MINIFIED[:9000] in shown("What does it do?", file="small.min.js")
    with pytest.warns(UserWarning, match="is minified.*raise summarize_over"):
        assert MINIFIED[:1000] in shown("What does it do?", file="large.min.js")
    assert MINIFIED in assemble("What does it do?", files="large.min.js", summarize_over=100_000).turn[0]
    assert "function f1500(a){return a+1500}" in shown("What does f1500 do?", file="large.min.js")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Inbox", "is a folder"), ("Inbox/a.png", "a picture"), ("a.pdf", "a PDF"), ("wide.txt", "but UTF-16")],
)
def test_a_refusal_gives_the_true_cause(project, name, cause):
    write(project, {"Inbox/a.png": b"\x89PNG\0", "a.pdf": b"%PDF-1.7\n\xe2", "wide.txt": NOTE.encode("utf-16")})
    with pytest.raises(InstrouteError, match=cause):
        assemble("hi", files=name)


@pytest.mark.parametrize(("prompt", "items"), [("lines 500-600", []), ("line 5000", []), ("lines 99-120", [99, 100])])
def test_a_range_past_the_end_is_called_so(project, prompt, items):
    write(project, {"note.md": NOTE})
    excerpt = shown(prompt).rpartition("\n\n")[2]
    assert items_in(excerpt) == items and "[The file ends at line 100.]" in excerpt
    assert "The file ends" not in shown("lines 99-100")
