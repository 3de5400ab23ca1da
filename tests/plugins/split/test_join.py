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
RECORD = ".instroute/originals/CLAUDE.md.json"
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


def test_a_topic_from_four_places_has_one_link_and_goes_back_to_each(guide, project):
    text = "".join(f"## {name}\n\n{name} text\n\n" for name in "ABCDE") + "## F\n\n- f1\n- f2\n- f3\n"
    put(guide, text)
    write({"all": {"lines": "1-3, 9-11, 17-19, 24"}})
    kept = "## B\n\nB text\n\n## D\n\nD text\n\n## F\n\n- f1\n- f3\n"
    assert guide.read_text() == f"## A\n\nSee [A, C, E, F]({TOPICS}/all.md).\n\n{kept}"
    for path, old, new in [(project / TOPICS / "all.md", "C text", "C news"), (guide, "D text", "D news")]:
        edit(path, old, new)
        text = text.replace(old, new)
    join()
    assert guide.read_text() == text


def test_a_topic_with_a_link_at_each_place_goes_back_in_their_new_order(guide, project):
    put(guide, "## A\n\na\n\n## B\n\nb\n\n## C\n\nc\n")
    write({"ac": {"lines": "1-3, 9-11"}})
    record = json.loads((project / RECORD).read_text())
    record["places"] = [["ac", 2, 4, f"See [A]({TOPICS}/ac.md)."], ["ac", 10, 11, f"See [C]({TOPICS}/ac.md)."]]
    put(RECORD, json.dumps(record))  # as 0.2.0 wrote it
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


def test_a_renamed_topic_stays_linked_until_it_is_joined_with_force(guide, project):
    write()
    (project / RELEASING).rename(project / TOPICS / "shipping.md")
    assert "Point its link" in refusal(project, "join", "CLAUDE.md")
    edit(guide, f"[Releasing]({RELEASING})", f"[Shipping]({TOPICS}/shipping.md)")
    assert "join CLAUDE.md --force" in join()["notes"][0]
    assert f"{TOPICS}/shipping.md" in guide.read_text() and (project / TOPICS / "shipping.md").exists()
    assert cli("join", "CLAUDE.md", "--force").exit_code == 0
    assert guide.read_text() == GUIDE


@pytest.mark.parametrize("line", ["We follow [my rules]({}).", "See [mine]({}).", "See [Releasing]({})."])
def test_a_topic_deleted_with_its_link_stays_out_and_no_other_is_taken(guide, project, line):
    write()
    mine = put(project / TOPICS / "mine.md", "Mine.\n\n```sh\nls\n```\n")
    (project / RELEASING).unlink()
    edit(guide, LINK, line.format(f"{TOPICS}/mine.md"))
    assert "releasing is gone" in join()["notes"][0]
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
    assert "no longer enforces the rules of: releasing." in report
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
    assert cli("join", "CLAUDE.md", "--force").exit_code == 0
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


def test_a_renamed_topic_of_an_old_split_is_not_lost(old_split, guide, project):
    (project / RELEASING).rename(project / TOPICS / "shipping.md")
    edit(guide, "releasing.md", "shipping.md")
    join()
    assert cli("join", "CLAUDE.md", "--force").exit_code == 0
    assert set(count_lines(guide.read_text())) == set(count_lines(old_split))


def test_an_old_split_is_joined_after_an_addition_and_a_new_split(old_split, guide):
    put(guide, guide.read_text() + "\n## New\n\nNews.\n")
    write({"intro": {"lines": "3"}})
    join()
    assert guide.read_text() == f"{old_split}\n## New\n\nNews.\n"


TAKING_BACK = pytest.mark.parametrize("command", [["join", "CLAUDE.md"], ["split", "CLAUDE.md", "--undo"]])


def test_a_core_that_moved_to_another_file_is_joined_there(guide, project):
    write()
    agents = put("AGENTS.md", guide.read_text())
    put(guide, "@AGENTS.md\n")
    assert "AGENTS.md:7" in refusal(project, "join", "CLAUDE.md")
    refusal(project, "split", "CLAUDE.md", "--undo")
    assert cli("join", "AGENTS.md", "--force").exit_code == 0
    assert agents.read_text() == GUIDE


@TAKING_BACK
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("AGENTS.md", LINK),
        (".cursorrules", LINK),
        ("CLAUDE.local.md", f"@{RELEASING}"),
        ("web/AGENTS.md", f"Read `{RELEASING}`."),
        ("docs/a.md", f"[r]: <../{RELEASING}#top>".encode("utf-16")),
        (f"{TOPICS}/mine.md", "See [it](releasing.md)."),
        (".instroute/config.yaml", "fallback: instructions/releasing.md"),
    ],
)
def test_no_topic_goes_while_a_file_links_to_it(guide, project, command, file, text):
    write()
    put(file, text)
    assert "links to releasing.md" in refusal(project, *command)


@TAKING_BACK
@pytest.mark.symlinks
def test_no_topic_goes_while_a_symlink_leads_to_it(guide, project, command):
    write()
    (project / "GEMINI.md").symlink_to(RELEASING)
    assert "links to releasing.md" in refusal(project, *command)


@TAKING_BACK
@pytest.mark.symlinks
def test_a_namesake_another_checkout_and_a_symlink_to_the_core_are_no_links(guide, project, command):
    write()
    put("docs/a.md", "See [it](releasing.md).")
    put(".claude/worktrees/a/.git", "gitdir: elsewhere")
    put(".claude/worktrees/a/CLAUDE.md", guide.read_text())
    (project / "AGENTS.md").symlink_to("CLAUDE.md")
    assert cli(*command).exit_code == 0


def test_a_hand_written_link_is_joined_only_with_force(guide, project):
    mine = put(project / TOPICS / "mine.md", "---\nrequires: [make test]\n---\nTest it.\n")
    put(guide, f"Before committing, read [mine]({TOPICS}/mine.md).\n")
    assert "join CLAUDE.md --force" in " ".join(refusal(project, "join", "CLAUDE.md").split())
    assert "requires: make test" in cli("join", "CLAUDE.md", "--force").stdout
    assert guide.read_text() == "Test it.\n" and not mine.exists()


def test_a_file_that_links_to_itself_is_not_its_own_topic(guide, project):
    put(project / TOPICS / "mine.md", "See [mine](mine.md).\n")
    assert "not split" in refusal(project, "join", f"{TOPICS}/mine.md", "--force")


@pytest.mark.parametrize(
    "keymap",
    [
        "releasing: &words [ship]\nmine: *words\n",
        "releasing: &keys\n  keywords: [ship]\nmine:\n  <<: *keys\n",
        "releasing: [&word ship]\nmine: [*word, mine]\n",
        "{releasing: [ship], mine: [mine]}\n",
    ],
)
def test_no_other_entry_of_a_keymap_changes(guide, project, keymap):
    write()
    put(".instroute/keymaps/a.yaml", keymap)
    assert "would change other entries" in refusal(project, "join", "CLAUDE.md")


def test_only_a_keymap_in_use_loses_the_entry_and_undo_leaves_that_to_join(guide, project):
    write()
    text = "mine: &words [ship]\nreleasing: *words\n"
    keymap, backup = put(".instroute/keymap.yaml", text), put(".instroute/keymap-old.yaml", text)
    assert "keymap.yaml" in refusal(project, "split", "CLAUDE.md", "--undo")
    join()
    assert (keymap.read_text(), backup.read_text()) == ("mine: &words [ship]\n", text)


@pytest.mark.parametrize(("file", "old", "new"), EDITS)
def test_a_join_that_stopped_before_its_removals_adds_nothing_twice(guide, project, file, old, new):
    write()
    edit(project / file, old, new)
    library = contents(project / ".instroute")
    join()
    joined = contents(project)
    for path, content in library.items():
        put(path, content)
    join()
    assert contents(project) == joined


def test_a_topic_edited_after_an_interrupted_join_is_not_lost(guide, project):
    write()
    put(guide, GUIDE)
    edit(project / RELEASING, "Then:", "A new step.\n\nThen:")
    join()
    assert guide.read_text() == GUIDE.replace("Then:", "A new step.\n\nThen:")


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
