"""How a plan is carried out and undone."""

import itertools
import os
import shutil

import pytest
from init_support import git, init, put, snapshot
from split_commands import TOPICS, contents, refusal, split, write
from split_support import GUIDE, PLAN, filler, lost_lines, write_plan
from support import cli

from instroute import Router
from instroute.plugins.split import splitting
from instroute.plugins.split.proposal import Proposal
from instroute.project import files


@pytest.fixture
def guide(project):
    path = put(project / "CLAUDE.md", GUIDE)
    init()
    return path


def body(project, name):
    return (project / TOPICS / f"{name}.md").read_text("utf-8").split("\n---\n", 1)[1]


def test_without_write_nothing_changes(guide, project):
    plan = write_plan()
    before = snapshot(project)
    assert "instroute split CLAUDE.md --plan plan.yaml --write" in cli("split", "CLAUDE.md", *plan).stdout
    assert snapshot(project) == before


def test_a_link_stands_where_a_section_was(guide, project):
    write()
    assert guide.read_text() == (
        "# Shop\n\nA web shop.\n\n"
        f"## Migrations\n\nSee [Migrations]({TOPICS}/migrations.md).\n\nNever edit a merged migration.\n\n"
        f"## Releasing\n\nBefore publishing, read [Releasing]({TOPICS}/releasing.md).\n\n"
        f"See [translations]({TOPICS}/translations.md).\n"
    )
    assert body(project, "releasing").startswith("## Releasing\n\nThe tarball")
    assert not lost_lines(GUIDE, project)


def test_a_plan_can_word_the_link_in_the_files_language(guide):
    write({"releasing": {"before": "发布前先读 {link}。", "lines": "11-19", "keywords": ["发布"]}})
    assert f"\n发布前先读 [Releasing]({TOPICS}/releasing.md)。\n" in guide.read_text("utf-8")
    assert cli("join", "CLAUDE.md").exit_code == 0 and guide.read_text() == GUIDE


def test_topics_are_routed_and_sound_without_a_fallback(guide, project):
    put("db/migrations/1.sql", "")
    config = (project / ".instroute/config.yaml").read_bytes()
    write()
    assert Router().route("Add a migration for the orders table").names == ["migrations"]
    assert Router().read(lambda index: index.catalogue()[0]) == ""
    assert "0 errors, 0 warnings" in cli("check").output
    assert (project / ".instroute/config.yaml").read_bytes() == config


def test_adjacent_sections_share_a_link(guide, project):
    put(guide, "# T\n\n## A\n\na\n\n### A1\n\na1\n\n## B\n\nb\n\n---\n\n## C\n\nc\n")
    write({"ab": {"lines": "3-15"}})
    assert guide.read_text() == f"# T\n\n## A\n\nSee [A, B]({TOPICS}/ab.md).\n\n---\n\n## C\n\nc\n"
    assert body(project, "ab") == "## A\n\na\n\n### A1\n\na1\n\n## B\n\nb\n"


@pytest.mark.parametrize(
    ("lines", "headings"),
    [("7-8", "### Routes"), ("5-6", "## Server|### Usage"), ("11-12, 15-16", "## Client|### Usage|## Docs")],
)
def test_an_outer_heading_is_repeated_only_where_it_is_needed(guide, project, lines, headings):
    put(guide, "# T\nt\n## Server\ns\n### Usage\nu\n### Routes\nr\n## Client\nc\n### Usage\nv\n## X\nx\n## Docs\nd\n")
    write({"part": {"lines": lines}})
    assert [line for line in body(project, "part").splitlines() if line.startswith("#")] == headings.split("|")


@pytest.mark.parametrize(
    ("text", "lines", "core"),
    [
        ("1. a\n2. b\n3. c\n", "2", "1. a\n2. {}\n3. c\n"),
        ("| h |\n|---|\n| a |\n| b |\n", "3", "| h |\n|---|\n| {} |\n| b |\n"),
    ],
)
def test_a_list_or_table_goes_on_around_a_link(guide, text, lines, core):
    put(guide, text)
    write({"part": {"lines": lines}})
    assert guide.read_text() == core.format(f"See [part]({TOPICS}/part.md).")


@pytest.mark.parametrize("name", ["データベース設計", "डेटाबेस", "ฐานข้อมูล", "base-de-données"])
def test_a_name_may_be_in_any_script(guide, name):
    write({name: {"lines": "11-19", "keywords": ["liftoff"]}})
    assert f"]({TOPICS}/{name}.md)" in guide.read_text("utf-8")
    assert Router().route("liftoff").names == [name]


def test_a_plan_takes_duties_and_tools(guide, project):
    write({"ship": {"lines": "11-19", "requires": ["make test"], "tools": ["mcp__npm__*"], "text_match": False}})
    head = "---\nrequires: [make test]\ntools: [mcp__npm__*]\ntext_match: false\n"
    assert (project / TOPICS / "ship.md").read_text().startswith(head)


def test_a_topic_without_a_list_has_one_key_a_line(guide, project):
    write({"ship": {"lines": "11-19", "description": "Releases."}})
    assert (project / TOPICS / "ship.md").read_text().startswith("---\ndescription: Releases.\ncatalogue: false\n")


def test_a_plan_keeps_alternatives(guide, project):
    plan = write_plan({"ship": {"lines": "11-19", "requires": ["make lint", ["make test", "make ci"]]}})
    split(*plan, "--save", "copy.yaml")
    split("--plan", "copy.yaml", "--write")
    assert "requires: make lint, make test or make ci" in cli("join", "CLAUDE.md").output


def test_a_saved_plan_gives_the_same_split(guide):
    assert split(*write_plan(), "--save", "copy.yaml") == split("--plan", "copy.yaml")


def test_links_lead_where_they_did(guide, project):
    links = "[a](docs/a.md) [b](#releasing) [c][ref] `[d](x.md)` [e](https://example.com)"
    put(guide, f"{GUIDE}\n[ref]: docs/c.md\n\n## Links\n\n{links}\n")
    write(PLAN | {"links": {"lines": "27-29"}})
    text = body(project, "links")
    assert "[a](../../docs/a.md) [b](releasing.md#releasing) [c][ref] `[d](x.md)` [e](https://example.com)" in text
    assert "[ref]: ../../docs/c.md" in text


def test_the_link_of_a_nested_file_is_relative(guide, project):
    nested = put(project / "pkg/CLAUDE.md", GUIDE)
    write(file="pkg/CLAUDE.md")
    assert f"[Releasing](../{TOPICS}/releasing.md)" in nested.read_text()


def test_the_report_shows_triggers_within_80_columns(guide):
    keywords = [f"データベース{n}" for n in range(20)]
    plan = write_plan({"db": {"lines": "5-7", "keywords": keywords}, "bare": {"lines": "11-19"}})
    report = cli("split", "CLAUDE.md", *plan, "--write").stdout
    assert all(keyword in report for keyword in keywords)
    assert max(len(line.encode("shift_jis")) for line in report.splitlines()) <= 80
    assert "bare has no trigger" in report
    assert "db has no trigger" not in report


@pytest.mark.parametrize("arguments", [[], ["--write"], ["--save", "plan.yaml"]])
def test_a_file_without_topics_stays_whole(project, monkeypatch, arguments):
    monkeypatch.setattr(splitting, "propose", lambda *_: Proposal([], "It is small."))
    put("CLAUDE.md", GUIDE)
    before = snapshot(project)
    result = cli("split", "CLAUDE.md", *arguments)
    assert (result.exit_code, result.stdout) == (0, "CLAUDE.md stays whole. It is small.\n")
    assert snapshot(project) == before


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("See @docs/style.md for more.", "the import @docs/style.md"),
        ("- @~/.claude/mine", "the import @~/.claude/mine"),
        ("Read @README first.", "the import @README"),
        (f"See [A]({TOPICS}/a.md).", "a link to a topic"),
    ],
)
def test_what_works_only_in_place_cannot_move(guide, project, text, named):
    put(guide, f"# T\n\n{text}\n")
    plan = write_plan({"part": {"lines": f"3-{text.count(chr(10)) + 3}"}})
    assert named in refusal(project, "split", "CLAUDE.md", *plan)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("<!-- BEGIN X -->\n## X\n\nx\n<!-- END X -->", "<!-- BEGIN X -->"),
        ("<!-- x v2 -->\n\nx\n\n<!-- /x -->", "<!-- x v2 -->"),
        ("<!-- nx:start -->\nx\n<!-- nx:end -->", "<!-- nx:start -->"),
        ("<!-- MANUAL ADDITIONS START -->\nx\n<!-- MANUAL ADDITIONS END -->", "MANUAL ADDITIONS START"),
    ],
)
def test_what_another_tool_maintains_stays_whole_whatever_the_plan(guide, text, named):
    put(guide, f"# T\n\nMine.\n\n{text}\n")
    notes = write({"part": {"lines": f"3-{text.count(chr(10)) + 5}"}})["notes"]
    assert guide.read_text() == f"# T\n\nSee [T]({TOPICS}/part.md).\n\n{text}\n"
    assert named in notes[0]


@pytest.mark.parametrize(
    "text",
    ["- @Controller", "Use @app.route", "Add @types/node", "From @/lib/utils", "`@a/b.md`", "me@a.md", "<!-- end -->"],
)
def test_what_only_looks_fixed_can_move(guide, project, text):
    put(guide, f"# T\n\n{text}\n")
    write({"part": {"lines": "3"}})
    assert text in body(project, "part")


@pytest.mark.parametrize(
    "frontmatter", ["---\npaths: src/**\n---\n", "---\n\npaths: src/**\n---\n", '---\n"paths": src/**\n...\n']
)
def test_frontmatter_stays_whole_in_the_core(guide, project, frontmatter):
    put(guide, f"{frontmatter}\n## A\n\n{filler('a')}\n")
    last = frontmatter.count("\n")
    assert "frontmatter" in refusal(project, "split", "CLAUDE.md", *write_plan({"a": {"lines": f"1-{last}"}}))
    write({"a": {"lines": f"{last + 2}-{last + 4}"}})
    assert guide.read_text().startswith(frontmatter)
    assert body(project, "a").startswith("## A")


@pytest.mark.parametrize(
    "notice",
    [
        "<!-- generated, do not edit -->",
        "<!-- Generated by Ruler -->",
        "# Rules\n\n> This file is auto-generated from rules/.",
        "# AUTO-GENERATED. DO NOT EDIT.",
        "<!--\nDo not modify: changes will be overwritten.\n-->",
    ],
)
def test_a_generated_file_is_refused(guide, project, notice):
    put(guide, f"{notice}\n\n{GUIDE}")
    assert "generated" in refusal(project, "split", "CLAUDE.md")


@pytest.mark.parametrize(
    "text",
    [
        "Do not edit generated files.",
        "Generated files are in gen/. Never edit them.",
        "<!-- BEGIN X: generated, do not edit -->\nx\n<!-- END X -->",
    ],
)
def test_a_rule_about_what_is_generated_refuses_nothing(guide, text):
    put(guide, f"{text}\n\n{GUIDE}")
    assert split()["file"] == "CLAUDE.md"


@pytest.mark.git
@pytest.mark.parametrize("ignored", ["CLAUDE.md", ".instroute", ".*/instructions/"])
def test_nothing_crosses_the_line_of_what_git_ignores(guide, project, ignored):
    git("init")
    put(".gitignore", f"{ignored}\n")
    assert "Git ignores" in refusal(project, "split", "CLAUDE.md", *write_plan(), "--write")


@pytest.mark.git
def test_a_tracked_file_is_split_whatever_the_ignore_rules(guide):
    git("init")
    git("add", "CLAUDE.md")
    put(".gitignore", "CLAUDE.md\n")
    assert write()["written"]


def test_bom_and_crlf_change_nothing_and_come_back(guide):
    clean = split(*write_plan())
    saved = put(guide, "\ufeff" + GUIDE.replace("\n", "\r\n")).read_bytes()
    assert write()["topics"] == clean["topics"]
    assert guide.read_bytes().count(b"\n") == guide.read_bytes().count(b"\r\n")
    split("--undo")
    assert guide.read_bytes() == saved


def test_an_existing_instruction_is_never_overwritten(guide, project):
    put(project / TOPICS / "Releasing.md", "Mine.\n")
    assert "exists already" in refusal(project, "split", "CLAUDE.md", *write_plan(), "--write")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"../../out": {"lines": "3"}}, "cannot name a topic"),
        ({"extra": {"lines": "1-9999"}}, "Use a range within"),
        ({"extra": {"lines": "7"}}, "another topic has"),
        ({"extra": {"lines": "18"}}, "cuts the block"),
        ({"extra": {"lines": "3", "keyword": "x"}}, "is not a key"),
        ({"extra": 3}, "extra"),
    ],
)
def test_a_bad_plan_is_refused(guide, project, entry, message):
    assert message in refusal(project, "split", "CLAUDE.md", *write_plan(PLAN | entry), "--write")


def test_a_stale_plan_is_refused(guide, project):
    plan = write_plan()
    put(guide, "New.\n" + GUIDE)
    assert "has changed" in refusal(project, "split", "CLAUDE.md", *plan, "--write")


def test_writing_needs_a_hook_at_some_scope(guide, project, home):
    moved = shutil.move(project / ".claude/settings.local.json", home / "settings.json")
    assert "No hook is registered" in refusal(project, "split", "CLAUDE.md", *write_plan(), "--write")
    put(home / ".claude/settings.json", moved.read_bytes())
    (project / ".codex").mkdir()
    assert write()["without_hook"] == ["Codex", "teammates, until they run `instroute init`"]


@pytest.mark.symlinks
@pytest.mark.parametrize("link", ["CLAUDE.md", TOPICS, ".instroute/originals", ".instroute/config.yaml"])
def test_no_symlink_leads_out_of_the_project(guide, project, tmp_path, link):
    if not (project / link).exists():
        (project / link).mkdir()
    (project / link).symlink_to(shutil.move(project / link, tmp_path / "outside"))
    assert "project" in refusal(project, "split", "CLAUDE.md", *write_plan(), "--write")


def test_a_personal_file_is_not_put_in_the_shared_library(guide, project):
    put(project / "CLAUDE.local.md", GUIDE)
    assert "personal" in refusal(project, "split", "CLAUDE.local.md", *write_plan(), "--write")


def test_each_undo_takes_one_split_back(guide, project):
    write({"releasing": PLAN["releasing"]})
    first = contents(project)
    write({"migrations": PLAN["migrations"]})
    assert split("--undo")["removed"] == ["migrations"]
    assert contents(project) == first
    split("--undo")
    assert guide.read_text() == GUIDE


@pytest.mark.parametrize("edited", ["CLAUDE.md", f"{TOPICS}/releasing.md"])
def test_undo_refuses_to_lose_a_later_edit(guide, project, edited):
    write()
    put(project / edited, (project / edited).read_text() + "A new rule.\n")
    assert edited in refusal(project, "split", "CLAUDE.md", "--undo")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", range(6))
def test_a_write_that_stops_loses_nothing_and_can_be_repeated(guide, project, monkeypatch, step, failure):
    before = contents(project)
    replace = files.replace_file
    calls = itertools.count()

    def failing(path, content):
        if next(calls) == step:
            raise failure
        replace(path, content)

    monkeypatch.setattr(files, "replace_file", failing)
    assert cli("split", "CLAUDE.md", *write_plan(), "--write").exit_code == 1
    assert guide.read_text() == GUIDE
    assert len(write()["topics"]) == len(os.listdir(project / TOPICS)) - 1 == 3
    split("--undo")
    assert contents(project) == before
