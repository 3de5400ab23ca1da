import json

import pytest
from support import NOTES, Conversation, cli, write


def test_route_says_what_is_sent_and_why(library):
    write(library, {"instructions/big.md": "word " * 2000})
    lines = cli("route", "I", "committed it").stdout.splitlines()
    assert " ".join(lines[1].split()) == 'git sent whole matched "commit"'
    assert lines[3].startswith("Costs ")


def test_route_prints_json_and_reads_stdin(library):
    report = json.loads(cli("route", "--json", "-", stdin="commit it").stdout)
    assert (report["names"], report["reason"], report["pointers"]) == (["git"], "match", [])
    assert report["text"] + "\n" == cli("route", "--text", "commit it").stdout


def test_list_shows_each_instruction_with_its_triggers(library):
    assert "[default] delete" in cli("list").stdout
    listed = json.loads(cli("list", "--json", "--library", library).stdout)["instructions"]
    assert [file["name"] for file in listed] == ["git", "release", "safety", "style", "testing"]
    assert listed[0]["keywords"] == ["git", "commit"]


def test_without_a_library_the_remedy_is_named(project):
    result = cli("list")
    assert result.exit_code == 1 and "instroute init" in result.stderr


@pytest.mark.posix("such characters in file names")
def test_a_library_cannot_drive_the_terminal(library):
    write(
        library,
        {"instructions/a\x1b]0;x.md": '---\nkeywords: ["zebra", "\\e]0;x"]\n---\n\x1b]0;x', "keymaps/\x1b]0.yaml": "["},
    )
    for arguments in (["list"], ["route", "zebra"], ["route", "--text", "zebra"]):
        assert "\x1b" not in cli(*arguments).output


def test_explain_gives_each_candidates_words_score_and_fate(library):
    write(library, {"keymaps/more.yaml": "style: {exclude: [later]}", "config.yaml": "max_files: 1"})
    prompt = "commit it with git, publish it, and lint later"
    report = json.loads(cli("route", "--explain", "--json", prompt).stdout)
    fates = {}
    for candidate in report["candidates"]:
        fates[candidate["name"]] = (candidate["verdict"], candidate["keywords"], candidate["why"])
    assert fates["git"] == ("selected", ["commit", "git"], "a keyword or pattern fired")
    assert fates["release"] == ("pointed", ["publish"], "it matches, but a prompt brings only 1 (max_files)")
    assert fates["style"] == ("dropped", ["lint"], '"later" excludes it')
    assert "git: selected, because" in cli("route", "--explain", prompt).stdout


def test_last_shows_the_latest_conversation_in_this_project(library, project, tmp_path):
    assert "No conversation" in cli("last").stdout
    Conversation(project, "old").prompt("lint")
    latest = Conversation(project, "new")
    latest.prompt("hello")
    latest.prompt("I committed it")
    write(tmp_path / "other/.instroute", NOTES)
    Conversation(tmp_path / "other", "elsewhere").prompt("publish")
    rows = [line.split() for line in cli("last").stdout.splitlines()[3:]]
    assert list(map(" ".join, rows)) == [
        "prompt 1 safety sent whole it is a default, and nothing matched",
        'prompt 2 git sent whole matched "commit"',
    ]


def test_last_says_how_to_find_out_why_nothing_was_sent(project):
    write(project, {".instroute/instructions/git.md": "---\nkeywords: [commit]\n---\nSign it.\n"})
    Conversation(project).prompt("hello")
    assert "No instruction was sent. To see why: instroute route --explain" in cli("last").stdout


def test_a_match_past_max_files_is_no_near_miss(library, project):
    write(library, {f"instructions/rule{n}.md": f"---\npaths: ['*.py']\n---\nRule {n}.\n" for n in range(4)})
    Conversation(project).prompt("hello")
    Conversation(project).may_write(project / "a.py")
    for report in (cli("last"), cli("route", "git lint pytest publish")):
        assert report.stdout.count("max_files") == 1 and "almost matched" not in report.stdout


@pytest.mark.parametrize(
    "sentence",
    ["Queues (e.g. Kafka) and jobs", "Queues, i.e. Kafka", "REST vs. RPC", "Tabs etc. in code", "Run `git add . -n`"],
)
def test_a_pointer_has_the_whole_first_sentence_of_a_description(library, project, sentence):
    rule = f"---\nkeywords: [lint]\npriority: -1\ndescription: {sentence}. More.\n---\nRule.\n"
    write(library, {"config.yaml": "max_files: 1", "instructions/extra.md": rule})
    assert f"({sentence})" in Conversation(project).prompt("lint").context


def test_an_opt_in_plugin_is_off_in_a_fresh_project(project):
    for command in ("--version", "init"):
        cli(command)
        assert ["read_once", "off"] in [line.split()[:2] for line in cli("plugins").stdout.splitlines()]
