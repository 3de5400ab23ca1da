"""Putting the topics back, whatever happened to them and to the core."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from init_support import init, put
from split_commands import TOPICS, contents, join, refusal, split, write
from split_support import GUIDE, PLAN, count_lines, filler, lost_lines
from support import ROOT, cli

from instroute.plugins.split.block_parser import parse_source
from instroute.plugins.split.blocks import line_ranges

RELEASING = f"{TOPICS}/releasing.md"
LINK = f"Before publishing, read [Releasing]({RELEASING})."


@pytest.fixture
def guide(project):
    path = put(project / "CLAUDE.md", GUIDE)
    init()
    return path


@pytest.fixture
def old_split(guide, project):
    """The files that a version wrote which ended the core with a list of the topics. Returns the original."""
    files = json.loads((ROOT / "tests/data/split_with_a_list.json").read_text())
    for name, text in files.items():
        put(name, text)
    return files[".instroute/originals/CLAUDE.md"]


def edit(path, old, new):
    text = path.read_bytes().decode()
    assert old in text
    put(path, text.replace(old, new))


def test_an_unedited_split_leaves_no_trace(guide, project):
    before = contents(project)
    write()
    assert join()["removed"] == list(PLAN)
    assert contents(project) == before
    assert "not split" in refusal(project, "join", "CLAUDE.md")


EDITS = [
    (RELEASING, "--tag next", "--tag beta"),
    (RELEASING, "Then:", "A new step.\n\nThen:"),
    (RELEASING, "## Releasing", "## Shipping"),
    (RELEASING, filler("tarball") + "\n\n", ""),
    (RELEASING, "next\n```\n", "next\n```\n\n### Rolling back\n\nAsk first.\n"),
    (f"{TOPICS}/migrations.md", "They live", "They are"),
    (f"{TOPICS}/translations.md", "</translations>", "More.\n</translations>"),
    ("CLAUDE.md", "A web shop.", "A shop.\n\n## New\n\nNews."),
    ("CLAUDE.md", "merged migration.", "merged migration.\n\n## New\n\nNews."),
]


@pytest.mark.parametrize(("file", "old", "new"), [*EDITS, ("CLAUDE.md", "## Releasing", "## Shipping")])
def test_an_edit_lands_as_if_made_in_the_whole_file(guide, project, file, old, new):
    write()
    edit(project / file, old, new)
    join()
    assert guide.read_text() == GUIDE.replace(old, new)
    assert not list(project.glob(".instroute/*/*.md"))


def test_a_topic_goes_back_to_each_of_its_places_in_their_new_order(guide, project):
    put(guide, "## A\n\na\n\n## B\n\nb\n\n## C\n\nc\n")
    write({"ac": {"lines": "1-3, 9-11"}})
    edit(project / TOPICS / "ac.md", "a\n\n## C\n\nc", "x\n\n## C\n\nc\n\ny")
    put(guide, f"## C\n\nSee [C]({TOPICS}/ac.md).\n\n## B\n\nb\n\n## A\n\nSee [A]({TOPICS}/ac.md).\n")
    join()
    assert guide.read_text() == "## C\n\nc\n\ny\n\n## B\n\nb\n\n## A\n\nx\n"


def test_a_line_that_comes_many_times_leads_no_section_astray(guide, project):
    text = "".join(f"## {name}\n\n{name} text\n\n---\n\n" for name in "ABC") + "End.\n"
    put(guide, text)
    write({"c": {"lines": "13-15"}})
    put(project / TOPICS / "c.md", "## C\n\nnew\n\n---\n")
    put(".instroute/originals/CLAUDE.md.json", '{"original": "", "core": "", "topics": {"c": ""}}')
    put(guide, text.replace("## C\n\nC text\n\n---\n\n", ""))
    join()
    assert guide.read_text() == text.replace("C text", "new")


def test_a_renamed_topic_is_found_by_its_link(guide, project):
    write()
    (project / RELEASING).rename(project / TOPICS / "shipping.md")
    assert "Point its link" in refusal(project, "join", "CLAUDE.md")
    edit(guide, f"[Releasing]({RELEASING})", f"[Shipping]({TOPICS}/shipping.md)")
    assert "shipping" in join()["removed"]
    assert guide.read_text() == GUIDE


def test_a_topic_deleted_with_its_link_stays_out_and_no_other_is_taken(guide, project):
    write()
    mine = put(project / TOPICS / "mine.md", "Mine.\n")
    (project / RELEASING).unlink()
    edit(guide, LINK, f"We follow [my rules]({TOPICS}/mine.md).")
    assert "releasing was deleted" in join()["notes"][0]
    assert "tarball" not in guide.read_text()
    assert mine.exists()


def test_a_topic_whose_link_is_gone_goes_where_it_was(guide):
    write()
    edit(guide, f"## Releasing\n\n{LINK}\n\n", "")
    join()
    assert guide.read_text() == GUIDE


def test_words_added_to_a_link_stay(guide):
    write()
    edit(guide, LINK, f"{LINK} Never on a Friday.")
    join()
    line = "Before publishing, read [Releasing](#releasing). Never on a Friday."
    assert guide.read_text() == GUIDE.replace("## Releasing\n", f"## Releasing\n\n{line}\n")


def test_links_lead_where_they_did(guide, project):
    text = "# T\n\n[up](#a)\n\n## A\n\n[x](./x.md) [t](#t) [o](../o/)\n\nOld [d](docs/).\n"
    nested = put(project / "my pkg/CLAUDE.md", text)
    write({"a": {"lines": "5-9"}}, file=nested)
    edit(project / TOPICS / "a.md", "Old", "New [r](../../README.md#use) [o](../../../o.md)")
    join(str(nested))
    assert nested.read_text() == text.replace("Old", "New [r](../README.md#use) [o](../../o.md)")


def test_dropped_triggers_and_duties_are_named_and_no_keymap_names_a_lost_topic(guide, project):
    write(PLAN | {"releasing": {"lines": "11-19", "requires": ["make test"]}})
    put(project / TOPICS / "mine.md", "Mine.\n")
    keymap = put(".instroute/keymaps/a.yaml", "releasing.md:\n  paths: [dist/**]\n\n# Mine\nmine: [mine]\n")
    report = cli("join", "CLAUDE.md").stdout
    assert "releasing\n  requires: make test\n  paths: dist/**\n" in report
    assert "no longer holds the agent to the rules of: releasing." in report
    assert keymap.read_text() == "\n# Mine\nmine: [mine]\n"
    assert "0 errors" in cli("check").output


def test_an_edited_core_is_split_again_and_all_is_joined(guide, project):
    write({"releasing": PLAN["releasing"]})
    edit(guide, "A web shop.", "A shop.")
    write({"migrations": PLAN["migrations"]})
    edit(project / RELEASING, "next", "beta")
    assert join()["removed"] == ["releasing", "migrations"]
    assert guide.read_text() == GUIDE.replace("A web shop.", "A shop.").replace("next", "beta")
    assert not (project / ".instroute/originals").exists()


@pytest.mark.parametrize("lost", ["CLAUDE.md", "CLAUDE.md.json", "*"])
def test_the_links_are_enough(guide, project, lost):
    write()
    for path in project.glob(f".instroute/originals/{lost}"):
        path.unlink()
    join()
    assert guide.read_text() == GUIDE


def test_an_edited_original_is_kept(guide, project):
    write()
    original = put(".instroute/originals/CLAUDE.md", f"Mine.\n\n{GUIDE}")
    assert "is kept" in join()["notes"][0]
    assert (guide.read_text(), original.read_text()) == (GUIDE, f"Mine.\n\n{GUIDE}")


def test_uninstall_mentions_join(guide):
    write()
    assert "instroute join CLAUDE.md" in cli("uninstall", "--host", "claude").output


@pytest.mark.parametrize("command", [["join", "CLAUDE.md"], ["split", "CLAUDE.md", "--undo"]])
def test_an_old_split_is_taken_back_with_its_fallback(old_split, guide, project, command):
    assert cli(*command).exit_code == 0
    assert guide.read_text() == old_split
    assert (project / ".instroute/config.yaml").read_text() == "max_files: 3\n"
    assert not list(project.glob(".instroute/*/*.md"))


@pytest.mark.parametrize(("file", "old", "new"), EDITS)
def test_an_edit_of_an_old_split_lands_as_if_made_in_the_whole_file(old_split, guide, project, file, old, new):
    edit(project / file, old, new)
    join()
    assert guide.read_text() == old_split.replace(old, new)


def test_an_old_split_is_joined_after_a_rename_an_addition_and_a_new_split(old_split, guide, project):
    (project / RELEASING).rename(project / TOPICS / "shipping.md")
    put(guide, guide.read_text().replace("releasing.md", "shipping.md") + "\n## New\n\nNews.\n")
    write({"intro": {"lines": "3"}})
    join()
    assert guide.read_text() == f"{old_split}\n## New\n\nNews.\n"


HEADINGS = ["# Title", "## Part", "### Deep: *one*", "Under\n===", "---"]
TAGS = ["<rules>", "</rules>", "<a_b x='1'>", "</a_b>", "<!--", "-->"]
BLANKS = ["", "", "", "\t", "\f"]
BLOCKS = [
    "```",
    "~~~sh",
    "    code",
    "- item",
    "  - inner",
    "1. step",
    "-",
    "> quote",
    "| a | b |\n|---|---|\n| 1 | 2 |",
]
PROSE = ["删除", "Lead:", "[r]: a.md", "[r] [x](b.md)", "Never do it.", "@a/b.md"]
FRAGMENTS = st.sampled_from(HEADINGS + TAGS + BLANKS + BLOCKS + PROSE)


@pytest.fixture
def split_at_random(guide, project):
    def run(data, newline="\n", bom=""):
        shutil.rmtree(project / ".instroute")
        (project / ".instroute").mkdir()
        fragments = data.draw(st.lists(FRAGMENTS, max_size=30))
        text = bom + "\n".join(["## First\n\nfirst\n\n## Second\n", *fragments]).replace("\n", newline)
        put(guide, text)
        chosen = {"a": [], "b": [], "stays": []}
        for block in parse_source(text).blocks:
            if not (block.is_fixed or block.is_heading_or_tag):
                chosen[data.draw(st.sampled_from(list(chosen))) if chosen["a"] else "a"].append(block)
        write({name: {"lines": line_ranges(chosen[name])} for name in "ab" if chosen[name]})
        return text

    return run


@given(st.data(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), st.booleans())
def test_any_split_loses_no_line_and_gives_the_bytes_back(split_at_random, guide, project, data, newline, bom, undo):
    text = split_at_random(data, newline, bom)
    assert not lost_lines(text, project)
    assert split("--undo") if undo else join()
    assert guide.read_bytes() == text.encode()


@given(st.data())
def test_no_line_is_lost_whatever_is_added_and_where(split_at_random, guide, project, data):
    text = split_at_random(data)
    for number, path in enumerate([guide, *sorted(project.glob(f"{TOPICS}/*.md"))]):
        lines = path.read_text("utf-8").split("\n")
        first = 0 if path == guide else lines.index("---", 1) + 1
        added = data.draw(st.sampled_from(["added {}", "- added {}", "## Added {}", "\nadded {}\n"])).format(number)
        lines.insert(data.draw(st.integers(first, len(lines))), added)
        put(path, "\n".join(lines))
        text += f"\n{added}"
    join()
    assert not count_lines(text) - count_lines(guide.read_text("utf-8"))


def test_a_replacement_throughout_a_long_list_is_joined(guide, project):
    items = "".join(f"- Rule {number} of this list uses the old word.\n" for number in range(4000))
    text = f"## Rules\n\n{items}\n## More\n\nMore text.\n"
    put(guide, text)
    write({"rules": {"lines": "3-4002"}})
    for old, new in [("old word", "new word"), ("- Rule 7 of", "- An addition.\n- Rule 7 of")]:
        edit(project / TOPICS / "rules.md", old, new)
        text = text.replace(old, new)
    join()
    assert guide.read_text() == text
