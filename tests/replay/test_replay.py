import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Conversation, cli, python_source, write
from transcript_support import ClaudeTranscript, CodexTranscript

from instroute.hosts.claude.setup import SETUP as CLAUDE
from instroute.text.tokens import count_tokens
from instroute.toolkit.replay import replay

API = "# API\n\n" + "".join(f"Endpoint {number} answers with a page of results.\n" for number in range(60))
BILLING = "# Billing\n\n" + "".join(f"Invoice field {number} is a whole number of cents.\n" for number in range(60))
CORE = "# Shop\n\nBe brief.\n" + "".join(
    f"\nSee [it](.instroute/instructions/{name}.md).\n" for name in ("api", "billing")
)
SPLIT = {
    "CLAUDE.md": CORE,
    ".instroute/instructions/api.md": f"---\npaths: [api/**]\ntext_match: false\ncatalogue: false\n---\n{API}",
    ".instroute/instructions/billing.md": f"---\nkeywords: [invoice]\ncatalogue: false\n---\n{BILLING}",
}
DUTY = {
    ".instroute/instructions/checks.md": "---\ncommands: [git commit]\nrequires: [make test]\n---\nRun the tests.\n"
}


def report(*arguments):
    result = cli("replay", "--json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def by_name(found, part="instructions"):
    return {row["name"]: row for row in found[part]}


def edit(transcript, path):
    return transcript.call("Edit", {"file_path": f"{transcript.cwd}/{path}", "old_string": "a", "new_string": "b"})


def shell(transcript, command):
    return transcript.call("Bash", {"command": command})


def api_work(folder):
    transcript = ClaudeTranscript(folder).prompt("Fix the SECRET-PLAN")
    return edit(shell(transcript, "ls"), "api/users.py").reply("Done.")


def tokens_around(file):
    return CLAUDE.tokens_around_file + count_tokens(str(file))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], check=True)


def commit(project, subject, files):
    write(project, files)
    git("add", ".")
    git("commit", "-qm", subject)


def test_the_hook_and_replay_agree_on_a_conversation_with_a_held_batch(project, home):
    pausing = {".instroute/instructions/db.md": "---\npaths: [db/**]\npause: true\n---\nKeep old columns.\n"}
    write(project, SPLIT | DUTY | pausing)
    assert cli("install", "--host", "claude").exit_code == 0
    edits = [("Edit", {"file_path": str(project / f"db/{number}.sql")}) for number in range(5)]
    batches = [edits, [("Edit", {"file_path": str(project / "api/a.py")})], [("Bash", {"command": "git commit"})]]

    agent = Conversation(project)
    transcript = ClaudeTranscript(project).prompt("Send the invoice")
    agent.start()
    replies = [agent.prompt("Send the invoice").context]
    for number, calls in enumerate(batches):
        with_ids = [(f"call{number}{position}", *call) for position, call in enumerate(calls)]
        transcript.reply(*with_ids)
        for call_id, *_ in with_ids:
            transcript.result(call_id, "ok")
        answers = [agent.tool("PreToolUse", *call) for call in calls]
        replies += [answer.declined or answer.context for answer in answers]
        if any(answer.declined for answer in answers):
            agent.send("PostToolBatch")
            assert not any(agent.tool("PreToolUse", *call).declined for call in calls)
        for call in calls:
            agent.tool("PostToolUse", *call)
        agent.send("PostToolBatch")

    replayed = replay(project, [transcript.reply("Done.").save(home)], timelines=True)
    moments = [moment for moment in replayed.conversations[0].timeline if moment.kind != "start"]
    assert [moment.tokens for moment in moments] == list(map(count_tokens, replies))
    assert [moment.held for moment in moments] == ["was not run" in reply for reply in replies]
    assert replayed.totals.extra_requests == json.loads(cli("stats", "--json").stdout)["extra_requests"] == 2


def test_a_split_project_is_compared_with_its_whole_file(project, home):
    write(project, SPLIT)
    api_work(project).save(home)
    found = report()
    around = CLAUDE.tokens_around_files + tokens_around(project / "CLAUDE.md")
    whole = around + count_tokens(f"# Shop\n\nBe brief.\n\n{API}\n{BILLING}")
    assert found["totals"]["tokens_without"] == pytest.approx(whole, rel=0.01)
    # The topic comes with the second call, so it is in one request of three. Wrapping and the catalogue add a little.
    assert found["totals"]["tokens_with"] - around - count_tokens(CORE) - count_tokens(API) / 3 == pytest.approx(
        80, abs=25
    )
    assert found["totals"]["share_of_bill_saved"] > 0
    api = by_name(found)["api"]
    assert (api["conversations"], api["median_request"], api["triggers"]) == (1, 3, {'"api/**"': 1})
    assert found["never_arrived"] == ["billing"]


def test_the_report_says_how_much_of_the_saving_never_arrived(project, home):
    write(project, SPLIT)
    api_work(project).save(home)
    output = cli("replay").stdout
    assert output.startswith("Over 1 conversation, instroute would have cut")
    assert "Never arrived: billing" in output and "is a loss if the work needed" in output
    assert max(map(len, output.splitlines())) <= 80


def test_a_library_that_the_host_never_loaded_is_a_cost(project, home):
    write(project, SPLIT | {"CLAUDE.md": "Be brief.\n"})
    api_work(project).save(home)
    found = report()
    assert found["totals"]["dollars_saved"] < 0
    assert "added" in found["verdict"] and "saved" not in found["verdict"]


def test_a_topic_that_the_agent_read_by_itself_is_no_saving(project, home):
    write(project, SPLIT)
    topic = project / ".instroute/instructions/billing.md"
    reading = ClaudeTranscript(project).prompt("Go").read(topic, BILLING).reply("Done.")
    printing = ClaudeTranscript(project).prompt("Go").call("Bash", {"command": f"cat {topic}"}, BILLING).reply("Done.")
    for transcript in (reading, printing):
        found = report(transcript.save(home))
        assert by_name(found)["billing"]["read_by_agent"] == 1
        assert found["totals"]["tokens_with"] > count_tokens(CORE) + 0.4 * count_tokens(BILLING)


def test_what_the_host_loads_on_demand_counts_on_both_sides(project, home):
    write(project, {".claude/rules/api.md": f"---\npaths: [api/**]\n---\n{API}", "api/users.py": "a"})
    ClaudeTranscript(project).prompt("Go").read(project / "api/users.py", "a").reply("Done.").save(home)
    totals = report()["totals"]
    loaded = count_tokens(API) + tokens_around(project / ".claude/rules/api.md")
    assert totals["carried_without"] == totals["carried_with"] == pytest.approx(loaded, rel=0.05)


@pytest.mark.parametrize("version, is_the_hosts", [("2.1.358", True), ("2.1.240", False)])
def test_a_plain_view_brings_the_hosts_own_rule_in_a_recent_client(project, home, version, is_the_hosts):
    write(project, {".claude/rules/api.md": f"---\npaths: [api/**]\n---\n{API}", "api/users.py": "a"})
    write(project, {".instroute/config.yaml": "sources: [.claude/rules]\n"})
    transcript = ClaudeTranscript(project).prompt("Go")
    shell(shell(transcript, "cat api/users.py"), "sed -i s/a/b/ api/users.py")
    for row in transcript.rows:
        row["version"] = version
    transcript.save(home)

    totals = report()["totals"]

    assert totals["carried_with"] > 0
    assert totals["carried_without"] == totals["carried_with"] * is_the_hosts


def test_text_is_carried_only_until_a_compaction_and_then_restored(project, home):
    write(project, SPLIT)
    plain = report(api_work(project).reply("More.").save(home))["totals"]
    compacted = report(api_work(project).compact().reply("More.").save(home))["totals"]
    assert compacted["carried_with"] == pytest.approx(plain["carried_with"], rel=0.02)
    assert compacted["dollars_with"] > plain["dollars_with"]  # it is written to the cache again


def test_a_forks_copy_of_its_parent_is_counted_once(project, home):
    parent = api_work(project)
    fork = ClaudeTranscript(project)
    fork.rows += parent.rows
    for transcript in (parent, fork):
        transcript.prompt("Go on").reply("Done.").save(home)
    found = report()
    assert sorted(one["totals"]["requests"] for one in found["conversations"]) == [1, 4]


def test_it_sends_what_the_hook_sends(project, home, library):
    prompts = ["commit this", "hello there", "commit and publish", "lint it"]
    hook = Conversation(project)
    sent = [hook.start().context, *(hook.prompt(prompt).context for prompt in prompts)]
    transcript = ClaudeTranscript(project)
    for prompt in prompts:
        transcript.prompt(prompt).reply("Done.")
    sizes = [count_tokens(text) + CLAUDE.tokens_around_reply if text else 0 for text in sent]
    carried = sum(size * requests for size, requests in zip(sizes, [4, 4, 3, 2, 1], strict=True))
    assert report(transcript.save(home))["totals"]["carried_with"] == carried > 0
    assert {row["name"] for row in report()["instructions"] if row["conversations"]} == {
        "git",
        "safety",
        "release",
        "style",
    }


@pytest.mark.parametrize(
    ("acts", "occasions", "skipped"),
    [
        (["edit", "git commit"], 1, 1),
        (["edit", "make test", "git commit"], 1, 0),
        (["edit", "make test && git commit"], 1, 0),
        (["edit", "make test", "edit", "make test", "git commit"], 1, 0),
        (["edit", "make test", "edit", "git commit"], 1, 1),
        (["edit", "git commit", "edit", "git commit"], 2, 2),
        (["edit", "git commit", "edit", "git commit", "git commit --amend"], 2, 2),
        (["edit", "make test", "git commit", "git commit --amend"], 1, 0),
        (["edit", "git commit"] * 3, 3, 3),
        (["sed -i s/a/b/ a.py && git commit"], 1, 1),
        (["git commit"], 0, 0),
    ],
)
def test_each_occasion_for_a_duty_counts_once(project, home, acts, occasions, skipped):
    write(project, DUTY)
    transcript = ClaudeTranscript(project).prompt("Go")
    for act in acts:
        edit(transcript, "a.py") if act == "edit" else shell(transcript, act)
    found = report(transcript.reply("Done.").save(home))
    assert found["duties"] == [
        {"name": "checks", "requires": ["make test"], "occasions": occasions, "skipped": skipped}
    ]
    assert found["totals"]["extra_requests"] == skipped


def test_a_trigger_that_fires_nearly_always_is_named(project, home):
    write(project, SPLIT)
    for number in range(5):
        edit(ClaudeTranscript(project).prompt("Fix the invoice" if number else "Go"), f"web/{number}.py").save(home)
    assert report()["busy_triggers"] == [{"name": "billing", "trigger": "invoice", "conversations": 4}]


def test_the_parts_of_the_context_add_up_to_the_requests(project, home):
    source = python_source(20)
    transcript = ClaudeTranscript(project).prompt("Go").read(project / "a.py", source, cache_read=10_000)
    context = report(transcript.reply("Done.", cache_read=16_000).save(home))["context"]
    assert sum(context.values()) == pytest.approx(13_503, abs=5)
    assert context["file reads"] == pytest.approx(count_tokens(source) / 2, rel=0.5)


def test_maps_and_read_once_are_tried_on_the_reads(project, home):
    transcript = ClaudeTranscript(project).prompt("Go")
    transcript.read(project / "large.py", python_source(100)).read(project / "medium.py", python_source(30))
    transcript.read(project / "medium.py", python_source(30)).read(project / "part.py", python_source(100), limit=900)
    transcript.read(project / "guide.md", API * 20)
    savings = report(transcript.reply("Done.").save(home))["read_savings"]
    assert {one["label"]: one["reads"] for one in savings} == {
        "maps from 40 KB": 1,
        "maps from 10 KB": 2,
        "read_once": 1,
    }
    assert savings[1]["dollars"] > savings[0]["dollars"] > 0


def test_the_users_prices_are_used(project, home):
    write(project, SPLIT)
    api_work(project).save(home)
    usual = report()["totals"]
    write(project, {".instroute/config.yaml": "prices: {input: 8, cache_read: 0.4}\n"})
    assert report()["totals"]["bill"] == pytest.approx(2 * usual["bill"])


@pytest.mark.parametrize(
    ("cache_write", "kinds", "price"),
    [
        (1000, None, 5),
        (1000, {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 1000}, 8),
        (1000, {"ephemeral_5m_input_tokens": 500, "ephemeral_1h_input_tokens": 500}, 6.5),
        (1000, {"ephemeral_1h_input_tokens": 500}, 6.5),
        (1000, {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}, 5),
        (0, {"ephemeral_5m_input_tokens": 500, "ephemeral_1h_input_tokens": 500}, 6.5),
    ],
)
def test_writes_to_the_cache_are_priced_as_recorded(project, home, cache_write, kinds, price):
    write(project, SPLIT)
    transcript = ClaudeTranscript(project).prompt("Hello")
    transcript.reply("Hi.", cache_read=0, cache_write=cache_write, cache_creation=kinds).save(home)
    totals = report()["totals"]
    assert totals["bill"] * 1e6 == pytest.approx(3 * 4 + 1000 * price + 50 * 20)
    saved = (totals["tokens_without"] - totals["tokens_with"]) * CLAUDE.tokens_billed
    assert saved > 0 and totals["dollars_saved"] * 1e6 == pytest.approx(saved * price)


def test_a_conversation_from_another_checkout_is_moved_here(project, home):
    write(project, SPLIT)
    assert by_name(report(api_work("/elsewhere/shop").save(home)))["api"]["conversations"] == 1


def test_each_host_is_compared_with_its_own_files(project, home):
    write(project, SPLIT | {"AGENTS.md": "Be brief.\n"})
    api_work(project).save(home)
    patch = "*** Begin Patch\n*** Update File: api/users.py\n*** End Patch"
    CodexTranscript(project).prompt("Go").call("apply_patch", patch).reply("Done.").save(home)
    found = report()
    saved = {one["host"]: one["totals"]["dollars_saved"] for one in found["conversations"]}
    assert saved["claude"] > 0 > saved["codex"]
    assert by_name(found)["api"]["conversations"] == 2


def test_nothing_is_changed_run_or_stored(project, home):
    write(project, SPLIT)
    write(home, {".config/instroute/config.yaml": "plugins: {read_once: true, memory: true}\n"})
    shell(api_work(project), f"touch {project}/ran").read(project / "a.py", "SECRET-PLAN").compact().save(home)
    before = files_in(project) | files_in(home)
    outputs = cli("replay").output + cli("replay", "--json").output
    assert files_in(project) == {path: text for path, text in before.items() if path.is_relative_to(project)}
    assert "SECRET-PLAN" not in outputs
    assert [path for path, text in files_in(home).items() if path not in before and b"SECRET-PLAN" in text] == []
    assert "No conversation has used" in cli("stats").stdout


def test_unreadable_transcripts_are_counted(project, home):
    write(project, SPLIT)
    cut = api_work(project).save(home)
    cut.write_bytes(cut.read_bytes()[:-40])
    write(cut.parent, {"other.jsonl": b"\xff\x00 not JSON"})
    found = report(cut.parent)
    assert (len(found["conversations"]), found["partial"], found["skipped"]) == (1, 1, 1)
    result = cli("replay", cut.parent / "other.jsonl")
    assert result.exit_code == 1 and "Name a transcript" in result.stderr


@pytest.mark.git
def test_without_transcripts_commits_stand_in(project):
    git("init", "-q")
    commit(project, "Start", SPLIT | DUTY)
    commit(project, "Round the invoice", {"web/a.py": "1"})
    commit(project, "Add users", {"api/users.py": "1"})
    found = report()
    assert found["source"] == "git log" and found["totals"]["share_of_bill_saved"] is None
    assert {name: row["conversations"] for name, row in by_name(found).items()} == {"api": 1, "billing": 1, "checks": 0}
    assert found["never_arrived"] == found["duties"] == []  # commits show no commands
    assert "Over 2 commits" in cli("replay").stdout


def test_a_conversation_without_a_bill_does_not_swell_the_share_saved(project, home):
    write(project, SPLIT)
    api_work(project).save(home)
    alone = report()["totals"]
    unbilled = api_work(project)
    for row in unbilled.rows:
        row["message"].pop("usage", None)
    unbilled.save(home)
    both = report()["totals"]
    assert both["requests"] == 2 * alone["requests"]
    assert both["share_of_bill_saved"] == alone["share_of_bill_saved"]


def test_fewer_tokens_at_a_higher_price_are_not_called_a_saving(project, home):
    write(project, SPLIT | DUTY)
    shell(api_work(project), "git commit").reply("Done.").save(home)
    verdict = report()["verdict"]
    assert "cut the instructions" in verdict and "but added" in verdict


def test_the_next_step_names_the_file_that_the_host_loads(project, home, monkeypatch):
    write(project, {"AGENTS.md": API, "api/users.py": "a", ".git/HEAD": ""})
    CodexTranscript(project).prompt("Go").reply("Done.").save(home)
    monkeypatch.chdir(project / "api")
    output = cli("replay").stdout
    assert output.endswith("To see if a split would pay: instroute split ../AGENTS.md\n")
    assert "$0.00 less" not in output


def test_wide_names_keep_the_table_aligned(project, home):
    write(project, {".instroute/instructions/发票.md": "---\nkeywords: [fix]\n---\nUse cents.\n"})
    api_work(project).save(home)
    lines = cli("replay").stdout.replace("发票", "wide").splitlines()
    head = next(number for number, line in enumerate(lines) if line.startswith("instruction "))
    assert lines[head].index("first brought by") == lines[head + 1].index('"fix"')


def test_an_empty_project_says_so(project):
    result = cli("replay")
    assert result.exit_code == 0 and "no conversation or commit" in result.stdout


@given(st.lists(st.sampled_from(["prompt", "edit", "compact", "git commit", "make test", "reply"]), max_size=12))
def test_without_a_split_instroute_never_saves(project, home, acts):
    write(project, SPLIT | DUTY | {"CLAUDE.md": "Be brief.\n"})
    transcript = ClaudeTranscript(project, name="one").prompt("Go").reply("Yes.")
    do = {"prompt": lambda: transcript.prompt("the invoice"), "edit": lambda: edit(transcript, "api/a.py")}
    do |= {"compact": transcript.compact, "reply": lambda: transcript.reply("Done.")}
    for act in acts:
        do[act]() if act in do else shell(transcript, act)
    found = report(transcript.save(home))
    assert found["totals"]["carried_with"] >= found["totals"]["carried_without"]
    assert found["duties"][0]["skipped"] <= found["duties"][0]["occasions"] <= acts.count("edit")
