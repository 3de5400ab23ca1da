import pytest
from split_commands import contents, report, split
from split_support import GUIDE, filler, write_plan
from support import cli, write
from transcript_support import ClaudeTranscript


@pytest.fixture
def shop(project, home):
    write(project, {"CLAUDE.md": GUIDE, "db/migrations/1.sql": "", ".git/HEAD": ""})
    transcript = ClaudeTranscript(project).prompt("Fix it").read(project / "db/migrations/1.sql", "select 1")
    transcript.reply("Done.").save(home)
    return project


def test_a_plan_is_tried_before_init_and_nothing_is_written(shop):
    plan = write_plan()
    before = contents(shop)
    found = report("replay", *plan)
    assert contents(shop) == before
    assert found["never_arrived"] == ["releasing", "translations"]
    assert found["totals"]["tokens_with"] < found["totals"]["tokens_without"]


def test_a_plan_gives_the_figures_that_the_written_split_does(shop):
    assert cli("init", "--host", "claude").exit_code == 0
    plan = write_plan()
    planned = report("replay", *plan)
    promised = split(*plan, "--write")["replay"]
    assert report("replay")["totals"]["tokens_with"] == planned["totals"]["tokens_with"]
    assert promised["verdict"] == planned["verdict"]


def test_the_baseline_is_the_file_as_it_was(shop):
    whole = report("replay")["totals"]["tokens_without"]
    assert report("replay", *write_plan())["totals"]["tokens_without"] == pytest.approx(whole, abs=3)


def test_split_reports_the_saving_and_the_topics_that_never_arrive(shop):
    output = " ".join(cli("split", "CLAUDE.md", *write_plan()).stdout.split())
    assert "Over 1 conversation, this split would have" in output
    assert "would never have arrived: releasing, translations." in output


def test_a_plan_for_a_file_that_has_changed_is_refused(shop):
    plan = write_plan()
    write(shop, {"CLAUDE.md": GUIDE + "More.\n"})
    assert "No file here is the one" in cli("replay", *plan).stderr


def test_a_file_that_would_stay_whole_says_why(shop):
    assert "There is no split to try" in cli("replay", "--plan", "CLAUDE.md").stderr


def test_with_nothing_to_replay_the_split_can_still_be_seen(project):
    write(
        project, {"CLAUDE.md": f"# Shop\n\n## Invoice numbering\n\n{filler('first')}\n" + f"\n{filler('next')}\n" * 9}
    )
    assert "To see what would move: instroute split CLAUDE.md" in cli("replay", "--plan", "CLAUDE.md").stdout


@pytest.mark.parametrize("file", ["config.yaml", "memory/.keep", ".gitignore"])
def test_a_library_without_instructions_changes_no_verdict(shop, file):
    before = report("replay", *write_plan())
    write(shop, {f".instroute/{file}": "# nothing yet\n"})
    assert report("replay", *write_plan()) == before


@pytest.mark.parametrize(
    "files",
    [
        {".instroute/instructions/mine.md": f"---\nalways: true\n---\n{filler('own') * 5}"},
        {"db/AGENTS.md": filler("nested") * 5},
        {
            ".instroute/config.yaml": "sources: [rules]",
            # With a catalogue of its own, the library would already pay for the sentence on when to read a topic.
            "rules/a.md": f"---\nkeywords: [fix]\ncatalogue: false\n---\n{filler('own') * 5}",
        },
    ],
    ids=["always", "nested", "source"],
)
def test_a_split_is_not_charged_for_the_rest_of_the_library(shop, files):
    def saved():
        figures = split(*write_plan())["replay"]
        return figures["tokens_without"] - figures["tokens_with"]

    alone = saved()
    write(shop, files)
    assert saved() == pytest.approx(alone, abs=25)  # topics that come together share their wrapping


@pytest.mark.parametrize("file", ["db/CLAUDE.md", ".instroute/instructions/guide.md"])
def test_a_file_that_comes_on_demand_is_credited_with_what_leaves_it(shop, file):
    write(shop, {"CLAUDE.md": "Shop.\n", file: f"---\npaths: [db/**]\n---\n{GUIDE}\n{filler('more') * 9}\n"})
    figures = split(*write_plan({"more": {"lines": "28", "keywords": ["liftoff"]}}, file), file=file)["replay"]
    assert figures["tokens_with"] < figures["tokens_without"] - 100
