"""The page, in a real browser."""

import datetime
import itertools
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import cli, write
from transcript_support import ClaudeTranscript

from instroute import Memory
from instroute.plugins.audit.report import audit_folder
from instroute.plugins.view.html_page import render_page, write_page
from instroute.text.prices import Prices
from instroute.toolkit.replay import (
    BusyTrigger,
    ConversationReport,
    DutyReport,
    InstructionReport,
    Moment,
    ReadSaving,
    Report,
    Totals,
)

TABS = ("Overview", "Conversations", "Library", "Notes")
SAVING = Totals(requests=10, carried_without=50_000, carried_with=20_000, dollars_without=3, dollars_with=1, bill=50)
COST = Totals(requests=10, carried_without=0, carried_with=7_000, dollars_without=0, dollars_with=1.5, bill=50)
TIMELINE = [
    Moment("start", 0),
    Moment("prompt", 0, "Run pytest", sent={"testing": "keyword pytest"}, tokens=40),
    Moment("call", 3, "git commit", holds={"git": "no run was seen of make lint"}, held=True),
]
NUMBERS = itertools.count()
MARKUP = [
    "</script><script>window.ran = 1</script>",
    "<img src=x onerror=window.ran=1>",
    "<!-- <script>",
    "\"'><svg onload=window.ran=1> &amp; {{ 7 * 7 }}",
]


def conversation(timeline=TIMELINE, totals=SAVING):
    return ConversationReport(f"id{next(NUMBERS)}", "claude", 1_800_000_000, 1, totals, timeline)


def arrivals(name, conversations, trigger="keyword"):
    return InstructionReport(name, 10, conversations, {trigger: 1} if conversations else {}, None, 0, True, False)


def report_of(*conversations, totals=SAVING, **fields):
    report = Report("transcripts", "The verdict.", totals, conversations, [], [], [], {}, [], Prices())
    return report._replace(**fields)


def show(tab, report, name="Overview"):
    file = Path.home() / "page.html"
    write_page(file, render_page(Path.cwd(), report, audit_folder(Path.cwd())))
    tab.goto(file.as_uri())
    return switch_to(tab, name)


def switch_to(tab, name):
    tab.locator("nav").get_by_role("link", name=name).click()
    section = tab.locator(f"[data-tab={name.lower()}]")
    expect(section).to_be_visible()
    return section


@pytest.fixture
def memory(library):
    assert cli("memory", "init").exit_code == 0
    return Memory()


def test_a_saving_is_shown_with_its_share_of_the_bill_and_the_context(tab, library):
    section = show(tab, report_of(conversation(), context={"file reads": 750, "shell": 250}, skipped=2))
    expect(section).to_contain_text(
        re.compile(r"saved in a request\s+3,000\s+Saved, on a bill of \$50.00\s+\$2.00 4.0%")
    )
    expect(section).to_contain_text("could not be read: 2")
    row = section.get_by_role("listitem").filter(has_text="file reads")
    expect(row).to_contain_text("75%")
    track, bar = (rect.bounding_box()["width"] for rect in row.locator("rect").all())
    assert bar / track == pytest.approx(0.75, abs=0.01)


def test_a_cost_is_shown_as_a_cost(tab, library):
    section = show(tab, report_of(conversation(totals=COST), conversation(totals=COST), totals=COST))
    expect(section).to_contain_text(re.compile(r"added to a request\s+700\s+Extra cost, on a bill of \$50.00\s+\$1.50"))
    expect(section).to_contain_text("2 conversations cost more money")
    expect(switch_to(tab, "Conversations")).to_contain_text("$1.50 more")


def test_a_timeline_says_which_rule_came_when_and_why(tab, library):
    section = show(tab, report_of(conversation([Moment("prompt", 0, "Hello")]), conversation()), "Conversations")
    section.get_by_role("button", name="Run pytest").click()
    expect(section.locator(".timeline li")).to_contain_text(
        ["Start", "request 1Run pytesttesting arrived, brought by keyword pytest", "heldrequest 4git commit"]
    )
    expect(section).to_contain_text("git held the agent, because no run was seen of make lint")


def test_long_conversations_keep_what_instroute_did_and_say_what_is_left_out(tab, library):
    long = conversation([Moment("prompt", number, f"Step {number} " * 50) for number in range(1000)] + TIMELINE)
    section = show(tab, report_of(*(long._replace(id=str(number)) for number in range(301))), "Conversations")
    expect(section).to_contain_text("Only the latest 300 are listed")
    section.get_by_role("button").last.click()
    expect(section.locator(".timeline")).to_contain_text("803 steps left out")
    expect(section.locator(".timeline")).to_contain_text("git held the agent, because no run was seen of make lint")


def test_the_library_has_triggers_and_arrivals(tab, library):
    report = report_of(
        conversation(),
        conversation(),
        instructions=[arrivals("testing", 1), arrivals("git", 0)],
    )
    section = show(tab, report, "Library")
    expect(section.get_by_role("listitem")).to_contain_text(["pytest", "commit"])
    expect(section.get_by_role("listitem")).to_contain_text(["Arrived in 1 of 2", "Never arrived"])


def test_search_and_neighbours_work_with_5000_notes(tab, memory):
    for number in range(5000):
        day = datetime.date(2010, 1, 1) + datetime.timedelta(number)
        body = "The Café has a zeppelin." if number == 1234 else "An ordinary day. " * 20
        write(memory.folder, {f"{4999 - number}.md": f"---\ntitle: Note {number}\ndate: {day}\n---\n{body}\n"})
    section = show(tab, report_of(conversation()), "Notes")
    hits, status = section.locator("#note-list .title"), section.get_by_role("status")
    expect(status).to_have_text("50 of 5,000 notes")
    expect(hits.first).to_have_text("Note 4999")
    section.get_by_role("button", name="Show more").click()
    expect(hits).to_have_count(100)

    section.get_by_role("searchbox").fill("ZEPPELIN cafe")
    expect(hits).to_have_text(["Note 1234"])
    neighbours = section.locator(".neighbours .title")
    expect(neighbours).to_have_text([f"Note {number}" for number in range(1232, 1237)])
    neighbours.last.click()
    expect(neighbours).to_have_text([f"Note {number}" for number in range(1234, 1239)])

    section.get_by_role("searchbox").fill("balloon (.*")
    expect(status).to_contain_text("No note")
    expect(switch_to(tab, "Conversations").locator(".timeline")).to_contain_text("keyword pytest")


def test_a_long_note_is_cut_and_says_where_the_rest_is(tab, memory):
    write(memory.folder, {"long.md": "word " * 10_000})
    section = show(tab, report_of(), "Notes")
    expect(section).to_contain_text("only the start of 1 note")
    expect(section).to_contain_text("The rest is in long.md")


def report_full_of(text):
    timeline = [
        Moment("prompt", 0, text, sent={text: text}, named={text: text}, unsent={text: text}, holds={text: text})
    ]
    return report_of(
        conversation(timeline)._replace(host=text),
        verdict=text,
        instructions=[arrivals("git", 1, text)],
        busy_triggers=[BusyTrigger("git", text, 1)],
        duties=[DutyReport(text, [text], 1, 1)],
        context={text: 1},
        read_savings=[ReadSaving(text, 1, 1)],
    )


@pytest.mark.parametrize("text", MARKUP)
def test_markup_stays_text(tab, library, memory, text):
    name = text.replace("/", "")
    write(library, {f"instructions/{name}.md": f"---\ncommands: [{json.dumps(text)}]\n---\nA rule.\n"})
    memory.add(text, text)
    show(tab, report_full_of(text), "Conversations")
    switch_to(tab, "Notes")
    places = [
        ".verdict",
        ".bars span",
        ".title",
        ".text",
        ".reason .badge",
        ".triggers code",
        "td",
        "#note h3",
        ".body",
    ]
    for place in places:
        assert text in tab.locator(place).all_text_contents(), place
    assert any(name in heading for heading in tab.locator(".instructions h3").all_text_contents())
    assert tab.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 4]


def test_a_lone_surrogate_does_not_break_the_page(tab, memory):
    memory.add("Half \ud83d of it", "a \udc80 b")
    show(tab, report_full_of("before \\\ud83d after"))
    for name in TABS[:3]:
        expect(switch_to(tab, name)).to_contain_text(re.compile(r"before \S+ after"))
    expect(switch_to(tab, "Notes")).to_contain_text(re.compile(r"Half \S+ of it"))


def test_the_policy_allows_only_the_pages_own_style_and_script(tab, library):
    show(tab, report_of(conversation()))
    policy = tab.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'; ")
    assert set(re.findall(r"-src '(\w+)", policy)) == {"none", "sha256"}


def test_nothing_is_wider_than_a_narrow_window(tab, memory):
    memory.add("x" * 300, "x" * 300)
    tab.set_viewport_size({"width": 380, "height": 700})
    show(tab, report_full_of("x" * 300))
    for name in TABS:
        switch_to(tab, name)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 380, name


def test_each_empty_tab_says_what_to_do(tab, project):
    expect(show(tab, report_of())).to_contain_text("instroute init")
    expect(switch_to(tab, "Notes")).to_contain_text("instroute memory init")
    write(project, {".instroute/config.yaml": ""})
    cli("memory", "init")
    expect(show(tab, report_of(), "Conversations")).to_contain_text("Work in this project")
    expect(switch_to(tab, "Library")).to_contain_text("instroute new")
    expect(switch_to(tab, "Notes")).to_contain_text("instroute memory add")


def test_without_a_library_the_context_and_the_conversations_are_shown(tab, project, home):
    for _ in range(2):
        ClaudeTranscript(project).prompt("Fix the login").reply("Done.").save(home)
    assert cli("view", "--no-open", "--output", home / "page.html").exit_code == 0
    tab.goto((home / "page.html").as_uri())
    section = switch_to(tab, "Overview")
    expect(section).to_contain_text("instroute init")
    expect(section).to_contain_text("What fills the context")
    expect(section).not_to_contain_text("Each conversation")
    expect(switch_to(tab, "Conversations").locator(".text")).to_have_text("Fix the login")


def test_what_may_flatter_a_saving_stands_beside_it(tab, library):
    section = show(tab, report_of(conversation(), source="git log", instructions=[arrivals("git", 0)]))
    expect(section).to_contain_text("more rules would be sent")
    expect(section).to_contain_text("never arrived save up to 10 tokens")


def test_the_command_shows_a_real_transcript(tab, project, library, home):
    prompt = f"Run pytest {MARKUP[0]} {MARKUP[1]}"
    ClaudeTranscript(project).prompt(prompt).reply("Done.").save(home)
    assert cli("view", "--no-open", "--output", home / "page.html").exit_code == 0
    tab.goto((home / "page.html").as_uri())
    expect(switch_to(tab, "Overview")).to_contain_text("Extra cost")
    section = switch_to(tab, "Conversations")
    expect(section.locator(".prompt .text")).to_have_text(prompt)
    expect(section.locator(".reason").first).to_contain_text(re.compile("testing.*pytest"))
    expect(switch_to(tab, "Library").get_by_role("listitem").first).to_contain_text("Arrived in 1 of 1")
