"""What `split` moves when it is given no plan, and on which triggers."""

import pytest
import yaml
from init_support import git, init, put, snapshot
from split_commands import TOPICS, split
from split_support import filler, write_plan
from support import Conversation, cli

from instroute import Router
from instroute.text.tokens import count_tokens

FILES = [
    "db/migrations/001.sql",
    "db/migrations/runner.py",
    "jobs/runner.py",
    "billing/invoice.py",
    *(f"web/page{number}.py" for number in range(40)),
]
LONG = "\n\n".join(filler(word) for word in ("first", "second", "third", "fourth", "fifth", "sixth", "last", "final"))
INVOICES = f"## Invoices\n\nThey are built in `billing/invoice.py`.\n\n{LONG}\n"

pytestmark = pytest.mark.git


@pytest.fixture(autouse=True)
def repository(project):
    git("init", "-q")
    for file in FILES:
        put(file, "x")
    git("add", ".")
    git("commit", "-qm", "Start")
    for number in range(12):
        put("web/page0.py", str(number))
        git("commit", "-qam", f"Fix the checkout, part {number}")
    init()


def split_with(section, title="# Shop"):
    """Split a file that holds `section` and one that pays. Return the core, and each topic's triggers and text."""
    path = put("CLAUDE.md", f"{title}\n\nA web shop.\n\n{INVOICES}\n{section}\n")
    split("--write")
    core = path.read_text("utf-8")
    topics = {}
    for topic in sorted(path.parent.glob(f"{TOPICS}/*.md")):
        head, text = topic.read_text("utf-8").split("\n---\n", 1)
        if f"{TOPICS}/{topic.name}" in core:
            topics[topic.stem] = yaml.safe_load(head) | {"text": text}
    return core, topics


@pytest.mark.parametrize("title", ["# Shop", "# Shop: guide and guardrails"])
def test_reference_moves_with_the_file_that_it_names(title):
    core, topics = split_with("", title)
    assert "first step" not in core and f"{TOPICS}/invoices.md" in core
    assert topics["invoices"]["paths"] == ["billing/invoice.py"]
    assert topics["invoices"]["description"] == "Invoices. They are built in `billing/invoice.py`."
    assert "pause" not in topics["invoices"]
    assert Router().route("look at billing/invoice.py").names == ["invoices"]


@pytest.mark.parametrize(
    "rule",
    [
        "All changes need a test.",
        "Always use the logger.",
        "You MUST ask before pushing.",
        "Commit only when asked.",
        "Before you deploy, run `make smoke`.",
        "Never log a card number.",
        "Run `make queue` whenever you change a model.",
        "Update the changelog for every user-facing change.",
        "Back up the database first.",
        "All new workers go in `jobs/`.",
        "秘密鍵をコミットしないこと",
        "Ne modifie pas les migrations.",
    ],
)
def test_a_rule_that_no_event_precedes_stays_while_the_reference_around_it_moves(rule):
    core, topics = split_with(f"## Queue\n\nIt is in `jobs/runner.py`.\n\n{LONG}\n\n{rule}")
    assert rule in core and rule not in topics["queue"]["text"]
    assert LONG in topics["queue"]["text"] and "first step" not in core


def test_facts_among_many_rules_stay_with_them():
    rules = "\n\n".join(f"{filler(word)} Never skip one." for word in ("a", "b", "c", "d", "e"))
    section = f"## Queue\n\nIt is in `jobs/runner.py`.\n\n{LONG}\n\n{rules}"
    assert section in split_with(section)[0]


OPTIONS = "\n".join(f"- `limit_{n}` (default: `{n}`): Set the size of batch {n} of a label printer." for n in range(30))


@pytest.mark.parametrize(
    "order",
    [
        "Keep the labels short.",
        "Simply add a printer to the list.",
        "**First**, create a spool.",
        "To print twice, use a copy.",
        "Wrap a call like this:\n\n```python\nwith spool: ...\n```",
        "Name it by its room.\n\n```python\nPrinter('hall')\n```",
        "Notes:\n\n- Widths are even.\n- Pick a free port.",
        "Conventions:\n\n- Widths are even.",
        "Avoid:\n\n- Odd widths.",
        "- `spool`: The shared queue. Use it for long jobs.",
        "- `flush`: Run before every commit.",
        "<Warning>\nWidths are even.\n</Warning>",
        "## Naming\n\nPrinters have the name of their room.",
    ],
)
def test_a_manual_that_names_no_file_moves_by_its_link_and_each_order_stays(project, order):
    manual = f"<manual>\n\n# Printer options\n\n## Sizes\n\n{OPTIONS}\n\n{filler('ink')}\n\n{order}\n\n</manual>"
    core, topics = split_with(manual)
    (moved,) = (topic["text"] for name, topic in topics.items() if name != "invoices")
    assert OPTIONS in moved and "limit_7" not in core
    assert order in core and order not in moved
    assert cli("check", "--strict").exit_code == 0
    assert cli("join", "CLAUDE.md").exit_code == 0
    assert (project / "CLAUDE.md").read_text("utf-8").endswith(f"{INVOICES}\n{manual}\n")


def test_the_subsections_of_a_rule_are_not_reference():
    section = f"## Printers\n\nFollow these for a new model.\n\n### Sizes\n\n{LONG}"
    assert section in split_with(section)[0]


@pytest.mark.parametrize(("title", "moves"), [("Queue", False), ("Adding a queue", True)])
def test_a_section_of_plain_orders_stays_unless_they_are_the_steps_of_a_task(title, moves):
    orders = " ".join(f"Use a second script for the step number {number}." for number in range(40))
    core, _ = split_with(f"## {title}\n\nIt is in `jobs/runner.py`.\n\n{orders}")
    assert (orders not in core) == moves


def test_a_rule_about_one_folder_comes_with_all_of_it_and_with_its_exception():
    rule = f"### Migrations (`db/migrations/`)\n\nAlways add them to `runner.py`.\n\n{LONG}"
    core, topics = split_with(f"## Database\n\n{rule}\n\n### Exception\n\nSeeds are not listed there.")
    migrations = topics["database"]
    assert (migrations["paths"], migrations["priority"]) == (["db/migrations/**"], 1)
    assert "Always add" in migrations["text"] and "Seeds" in migrations["text"]
    assert "Seeds" not in core and "Before working on `db/migrations/`, read" in core


def test_a_word_of_a_heading_ties_its_rules_to_the_folder_that_they_are_about():
    _, topics = split_with(f"## Job rules\n\nAlways list them in `jobs/runner.py`.\n\n{LONG}")
    assert topics["job-rules"]["paths"] == ["jobs/**"]


@pytest.mark.parametrize(
    ("title", "named"),
    [
        ("Development Rules", ["development/setup.md"]),
        ("Code Style", ["web/styles/main.css"]),
        ("Release rules", ["docs/releases/steps.md"]),
        ("Release rules (see `docs/steps.md`)", ["docs/steps.md"]),
        ("Logging rules", ["logs/old.txt", "jobs/runner.py", "db/migrations/001.sql"]),
    ],
)
def test_general_rules_stay_though_their_heading_resembles_a_path(title, named):
    for file in named:
        put(file, "x")
    git("add", ".")
    section = f"## {title}\n\nRead `{'`, `'.join(named)}`.\n\n"
    section += f"### Exports\n\nNever re-export a module.\n\n{LONG}"
    assert section in split_with(section)[0]


@pytest.mark.parametrize(
    "rule", ["Run `make lint` before every commit.", "Never run `make reset`.", "Always use `alembic revision`."]
)
def test_a_rule_about_a_command_stays_even_under_a_folders_heading(rule):
    section = f"## Migrations (`db/migrations/`)\n\n{rule}\n\n{LONG}"
    assert rule in split_with(section)[0]


def test_everyday_commands_stay():
    section = f"## Build and test\n\n```sh\npytest jobs/runner.py\n```\n\n{LONG}"
    assert section in split_with(section)[0]


def test_what_most_work_would_load_anyway_stays():
    section = f"## Pages\n\nThey are in `web/`.\n\n{LONG}"
    assert section in split_with(section)[0]


@pytest.mark.parametrize("title", ["Instead", "Every current thing", "Checkout"])
def test_triggers_are_checked_against_the_repository(title):
    text = "An id looks like `a3/b2c4d5e6f7/`. The checkout runs `bun run jobs/runner.py`."
    _, topics = split_with(f"## {title}\n\n{text}\n\n{LONG}")
    (topic,) = (topic for name, topic in topics.items() if name != "invoices")
    assert topic["paths"] == ["jobs/runner.py"]
    assert {"instead", "every", "current", "checkout"}.isdisjoint(topic.get("keywords", []))
    assert "commands" not in topic


def test_a_file_named_in_prose_counts():
    _, topics = split_with(f"## Queue\n\nThe worker (jobs/runner.py) reads input/output pairs.\n\n{LONG}")
    assert topics["queue"]["paths"] == ["jobs/runner.py"]


def test_no_more_topics_share_a_glob_than_one_reply_holds():
    sections = [f"## Part {name}\n\nSee `jobs/runner.py`.\n\n{LONG}\n\n## Git {name}\n\nBe brief." for name in "ABCDE"]
    _, topics = split_with("\n\n".join(sections))
    assert len(topics) == 4 and set(Router().route("fix jobs/runner.py").sent.values()) == {"whole"}


def test_a_plans_idle_and_crowded_globs_are_named():
    put("CLAUDE.md", INVOICES)
    topics = {f"part{line}": {"lines": str(line), "paths": ["billing/**"]} for line in (5, 7, 9, 11)}
    topics["part5"]["paths"].append("nope/**")
    assert split(*write_plan(topics))["notes"] == [
        "No file of the repository matches: nope/**.",
        "The topics for billing/** do not fit one reply, so some of them will come late.",
        "Under 300 tokens, a topic rarely pays for the request in which an agent follows its link."
        " Merge these, or leave them in the core: part5, part7, part9, part11.",
    ]


def test_neighbours_with_the_same_globs_are_one_topic():
    core, topics = split_with(f"## Reminders\n\nThey come from `billing/invoice.py` too.\n\n{LONG}")
    assert [topic["description"] for topic in topics.values()] == ["Invoices, Reminders."]
    assert core.count(TOPICS) == 1


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("CLAUDE.md", "# Shop\n\n## Invoices\n\nThey are built in `billing/invoice.py`.\n", "short"),
        (
            "CLAUDE.md",
            "# 店\n\n## データベース設計\n\n" + "テーブルは `db/migrations/` にあります。\n\n" * 60,
            "not in English",
        ),
        ("billing/AGENTS.md", INVOICES, "only when the agent works on its files"),
        (".claude/rules/a.md", f"---\npaths: [billing/**]\n---\n{INVOICES}", "only when the agent works on its files"),
    ],
    ids=["short", "Japanese", "nested", "scoped"],
)
def test_where_a_split_would_not_pay_it_says_why_and_writes_nothing(project, file, text, cause):
    put(file, text)
    before = snapshot(project)
    result = cli("split", file, "--write")
    assert result.exit_code == 0 and "stays whole" in result.stdout and cause in " ".join(result.stdout.split())
    assert snapshot(project) == before


@pytest.mark.parametrize(
    ("section", "why"),
    [
        (f"## Pages\n\nThey are in `web/`.\n\n{LONG}", "sent too often"),
        (f"## Code style\n\n{LONG}", 'The heading "Code style" suggests rules'),
        (f"## Queue\n\nIt is slow.\n\nNever stop it. {filler('first') * 8}", "as at line 9."),
        (f"## Build and test\n\n```sh\nmake test\n```\n\n{LONG}", "everyday commands"),
        (f"## Adding a report\n\n{LONG}", "names no file"),
        (f"## Queue\n\nIt is in `jobs/runner.py`.\n\n{filler('first') * 6}", "must save 400 tokens"),
        (f"## Overview\n\n{filler('first') * 6}", "by its link alone"),
        (f"## Queue\n\n{filler('first') * 40}", "Divide it with subheadings"),
        (f"## Queue\n\n<!-- BEGIN X -->\n\n{LONG}\n\n<!-- END X -->", "another tool maintains"),
    ],
    ids=["busy", "title", "rule", "commands", "task", "small saving", "link", "large", "managed"],
)
def test_a_refusal_gives_the_largest_sections_with_their_size_and_reason(section, why):
    put("CLAUDE.md", f"# Shop\n\nA web shop.\n\n{section}\n\n## Tax\n\n{filler('tax')}\n")
    largest, second, _ = split()["largest_sections"]
    assert largest["line"] == 5 and why in largest["why"]
    assert largest["tokens"] == pytest.approx(count_tokens(section), rel=0.05)
    assert second["title"] == "Tax" and "too short" in second["why"]
    report = " ".join(cli("split", "CLAUDE.md").stdout.split())
    assert report.startswith("CLAUDE.md stays whole.") and report.endswith("instroute brief")
    assert f"{largest['title']} (line 5): {largest['tokens']:,} tokens {largest['why']}" in report


def test_a_refusal_looks_inside_a_section_that_is_most_of_the_file():
    parts = "".join(f"## {name}\n\n### Naming\n\n{filler(name)}\n\n" for name in "ABCDEFG")
    put("CLAUDE.md", f"Hello.\n\n<all>\n\n{parts}</all>\n")
    sections = split()["largest_sections"]
    assert len(sections) == 5 and {section["title"] for section in sections} < set("ABCDEFG")
    assert sections[0]["why"].startswith('Its largest part is "Naming".')


def test_an_agent_with_the_hook_is_told_that_links_arrive(project):
    split_with("")
    started = Conversation(project).start("startup").context
    assert "sent to you as the work reaches them" in started and "invoices" not in started


def test_a_topic_too_small_to_pay_for_a_fetch_stays():
    section = f"## Queue\n\nIt is in `jobs/runner.py`.\n\n{filler('first') * 3}"
    assert section in split_with(section)[0]


@pytest.mark.parametrize(
    "mention",
    ["Then `./tool.py sync`.", "Run `tool.py`.", "Use `python tool.py sync`.", "```sh\nuv run tool.py\n```"],
)
@pytest.mark.parametrize(("touched", "paths"), [("", None), ("It goes in `jobs/NAME.py`.", ["jobs/**"])])
def test_a_task_comes_with_the_files_that_it_touches_and_not_with_a_script(mention, touched, paths):
    put("tool.py", "x")
    _, topics = split_with(f"## Adding a report\n\n{touched}\n\n{mention}\n\n{LONG}")
    assert topics.get("adding-report", {}).get("paths") == paths


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": "@tool/CLAUDE.md"},
        {"CLAUDE.md": "@docs/all.md", "docs/all.md": "@../tool/CLAUDE.md"},
        {".claude/CLAUDE.md": "See @../tool/CLAUDE.md"},
    ],
)
def test_a_nested_file_that_is_imported_is_always_loaded(files):
    for file, text in {**files, "tool/CLAUDE.md": f"# Tool\n\nA tool.\n\n{INVOICES}"}.items():
        put(file, text)
    assert [topic["name"] for topic in split(file="tool/CLAUDE.md")["topics"]] == ["invoices"]


@pytest.mark.parametrize(("example", "passes"), [("why was it charged twice?", False), ("fix the prorations", True)])
def test_split_names_an_example_that_check_would_fail(example, passes):
    put("CLAUDE.md", INVOICES)
    topic = {"lines": "1-19", "keywords": ["proration"], "examples": [example], "text_match": False}
    notes = split(*write_plan({"billing": topic}), "--write")["notes"]
    assert (not notes, cli("check", "--strict").exit_code == 0) == (passes, passes)
