"""Nothing is sent twice, and nothing large that nobody asked for."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Conversation, cli, write

from instroute import Event, Router
from instroute.text.tokens import count_tokens

RULE = "Every exported function in this package declares its return type, however short it is."
OTHER = "Errors that reach the user name the file and the line, and end with a remedy that works."


def adopt(project, files):
    write(project, files)
    return cli("init", "--starter", "none", "--host", "claude", "--adopt").stdout


def synced(body, scope="src/**/*.ts"):
    return {
        ".claude/rules/types.md": f"---\npaths: ['{scope}']\n---\n{body}",
        ".cursor/rules/types.mdc": f"---\nglobs: {scope}\n---\n{body}",
        ".github/instructions/types.instructions.md": f"---\napplyTo: '{scope}'\n---\n{body}",
    }


def edit(agent, path, tool="Edit"):
    return agent.tool("PreToolUse", tool, {"file_path": str(path)})


@pytest.mark.parametrize(
    "copy",
    [f"# Types\n\n{RULE}\n", f"## Types\r\n\r\n{RULE.replace(', ', ',' + chr(10))}\r\n", f"<!-- synced -->\n{RULE}"],
    ids=["same", "rewrapped", "no heading"],
)
def test_a_rule_synced_to_several_tools_is_sent_once(project, copy):
    adopt(project, synced(f"# Types\n\n{RULE}\n") | {".windsurf/rules/ts.md": f"---\nglobs: '*.ts'\n---\n{copy}"})
    assert " ".join(Router().route("see src/a.ts").text.split()).count(RULE) == 1


def test_a_merged_rule_keeps_the_triggers_of_each_copy(project):
    adopt(project, synced(RULE) | {".windsurf/rules/ts.md": f"---\nglobs: 'lib/**'\n---\n{RULE}"})
    assert all(RULE in Router().route(f"see {path}").text for path in ("src/a.ts", "lib/a.go"))


def test_the_same_sentence_under_another_heading_is_another_rule(project):
    rules = {f".kiro/steering/{name}.md": f"# {name}\n\nUse tabs.\n" for name in ("python", "golang")}
    adopt(project, rules | {"CLAUDE.md": "# Makefiles\n\nUse tabs.\n"})
    assert Conversation(project).start().context.count("Use tabs.") == 2


@pytest.mark.parametrize("prompts", [["commit and lint"], ["commit", "lint"]])
def test_a_section_that_stands_in_two_files_is_sent_once(library, project, prompts):
    shared = f"# Errors\n\n{OTHER}\n"
    write(library, {f"instructions/{name}.md": f"{shared}\n# {name}\n\n{name}-only" for name in ("git", "style")})
    agent = Conversation(project)
    text = "".join(agent.prompt(prompt).context for prompt in prompts)
    assert [text.count(part) for part in (OTHER, "git-only", "style-only")] == [1, 1, 1]


@pytest.mark.parametrize(
    "native",
    [
        {"CLAUDE.md": "@.kiro/steering/tech.md\n"},
        {"CLAUDE.md": f"# Project\n\n## Tech\n\n{RULE}\n"},
        {"AGENTS.md": f"\ufeff# Tech\r\n\r\n{RULE}\r\n"},
        {".claude/rules/a/b.md": f"# Tech\n\n{RULE}"},
    ],
    ids=["import", "copy", "AGENTS.md", "rule"],
)
def test_what_the_host_has_from_the_start_is_not_sent(project, native):
    adopt(project, {".kiro/steering/tech.md": f"# Tech\n\n{RULE}\n"} | native)
    agent = Conversation(project)
    assert RULE not in agent.start().context + agent.prompt("what tech do exported functions use?").context


def test_only_the_rest_of_a_file_is_sent_and_a_change_to_the_hosts_file_is_noticed(library, project):
    write(library, {"instructions/git.md": f"# Git\n\nGIT-RULE\n\n{RULE}\n\n## Errors\n\n{OTHER}\n"})
    write(project, {"CLAUDE.md": f"{RULE}\n\n{OTHER}\n\n# Errors\n"})
    first = Conversation(project).prompt("git").context
    assert "GIT-RULE" in first and RULE not in first and OTHER not in first
    write(project, {"CLAUDE.md": "Nothing here.\n"})
    assert RULE in Conversation(project, "two").prompt("git").context


def test_a_paragraph_stays_with_its_lead_in(library, project):
    write(library, {"instructions/git.md": f"Never write this:\n\n{RULE}\n"})
    write(project, {"CLAUDE.md": RULE})
    assert RULE in Conversation(project).prompt("git").context


def test_the_hosts_own_scoped_rule_is_left_to_it_on_a_read(project):
    adopt(project, synced(RULE) | {"src/a.ts": "x"})
    agent = Conversation(project)
    assert agent.prompt("fix the return type of the exported function in src/a.ts").context.count(RULE) == 0
    assert edit(agent, project / "src/a.ts", "Read").context == ""
    agent.read(project / "src/a.ts")
    assert RULE not in agent.tool("PreToolUse", "Bash", {"command": "sed -i s/a/b/ src/a.ts"}).context


@pytest.mark.parametrize(
    ("keys", "act"),
    [
        ("keywords: [typing]", lambda agent, _: agent.prompt("about typing").context),
        ("commands: [tsc]", lambda agent, _: agent.tool("PreToolUse", "Bash", {"command": "tsc"}).context),
        ("", lambda agent, _: agent.tool("PreToolUse", "Bash", {"command": "sed -i s/a/b/ src/a.ts"}).context),
        ("pause: true", lambda agent, project: edit(agent, project / "src/a.ts", "Write").declined),
    ],
    ids=["keywords", "commands", "sed", "pause"],
)
def test_the_hosts_own_scoped_rule_is_sent_where_the_host_would_not_load_it(project, keys, act):
    adopt(project, {".claude/rules/types.md": f"---\npaths: ['src/**']\n{keys}\n---\n{RULE}"})
    assert RULE in act(Conversation(project), project)


def test_an_instruction_that_the_agent_read_whole_is_not_sent(library, project):
    agent = Conversation(project)
    agent.read(library / "instructions/git.md")
    agent.read(library / "instructions/style.md", offset=1, limit=1)
    context = agent.prompt("git and lint").context
    assert "GIT-RULE" not in context and "STYLE-RULE" in context


SKILL = "---\nname: release-notes\ndescription: Write the release notes from merged pull requests.\n---\nSKILL-BODY\n"


def test_a_skill_is_named_once_and_takes_nothing_from_the_defaults(library, project):
    write(project, {".claude/skills/release-notes/SKILL.md": SKILL, ".agents/skills/release-notes/SKILL.md": SKILL})
    write(library, {"config.yaml": "sources: [.claude/skills, .agents/skills]"})
    (library / "instructions/release.md").rename(library / "instructions/ship.md")
    write(library, {"keymaps/default.yaml": "safety: {default: true}"})
    agent = Conversation(project)
    first, second = (agent.prompt("write the release notes for the merged pull requests").context for _ in range(2))
    assert first.count("release-notes") == 1 and "SKILL.md" not in first and "SKILL-BODY" not in first
    assert "SAFETY-RULE" in first and "release-notes" not in second


def test_a_skill_that_the_host_does_not_list_is_pointed_to(project):
    adopt(project, {".gemini/skills/release-notes/SKILL.md": SKILL})
    write(project, {".instroute/config.yaml": "sources: [.gemini/skills]"})
    context = Conversation(project).prompt("write the release notes").context
    assert str(project / ".gemini/skills/release-notes/SKILL.md") in context and "SKILL-BODY" not in context


@pytest.mark.parametrize(
    "call",
    [
        lambda agent: agent.prompt("/release-notes 2.0"),
        lambda agent: agent.prompt("use $release-notes, please"),
        lambda agent: agent.tool("PreToolUse", "Skill", {"skill": "release-notes"}),
    ],
    ids=["slash", "dollar", "tool"],
)
def test_a_skill_that_is_in_use_is_not_named(project, call):
    adopt(project, {".claude/skills/release-notes/SKILL.md": SKILL})
    agent = Conversation(project)
    assert call(agent).context + agent.prompt("write the release notes").context == ""


def test_the_full_prompt_holds_no_skill(project):
    adopt(project, {".claude/skills/release-notes/SKILL.md": SKILL, ".instroute/instructions/a.md": "A-RULE"})
    write(project, {".instroute/keymaps/broken.yaml": "["})
    context = Conversation(project).prompt("write the release notes").context
    assert "A-RULE" in context and "SKILL-BODY" not in context


@pytest.mark.parametrize("heading", ["Step {}: act", "{}. Act", "Phase {}", "Étape {}", "第{}步"])
def test_a_numbered_procedure_goes_whole_or_is_pointed_to(library, heading):
    steps = "".join(f"## {heading.format(n)}\n\n### Detail\n\nSTEP-{n} {'word ' * 100}\n\n" for n in range(1, 10))
    write(
        library, {"instructions/git.md": f"# Git\n\nIntro\n\n{steps}## Notes\n\nNOTE", "config.yaml": "max_tokens: 600"}
    )
    text = Router().route("git").text
    assert "STEP-" not in text and "NOTE" in text and "read the file" in text


@pytest.mark.parametrize(
    ("change", "expected"),
    [("# Git\n\nNEW-RULE\n", "NEW-RULE"), ("# Git\n\nGIT-RULE\n\n# More\n\nNEW-RULE", "NEW-RULE"), ("", "removed")],
    ids=["changed", "added", "emptied"],
)
def test_an_edit_to_a_sent_file_arrives_with_the_next_prompt(library, project, change, expected):
    agent = Conversation(project)
    agent.prompt("git")
    write(library, {"instructions/git.md": change, "instructions/style.md": "UNSENT"})
    first, second = agent.prompt("ok go on").context, agent.prompt("ok go on").context
    assert expected in first and "UNSENT" not in first and second == ""


def always(topic, words):
    return f"---\nalways: true\n---\n# {topic}\n\n{topic.upper()}-RULE {f'{topic} ' * words}"


def test_always_fills_one_reply_with_the_users_files_first(library, project, home):
    write(home / ".config/instroute", {"instructions/zebra.md": always("zebra", 900)})
    write(library, {"instructions/apple.md": always("apple", 900), "instructions/mango.md": always("mango", 900)})
    agent = Conversation(project)
    start = agent.start().context
    assert "ZEBRA-RULE" in start and "MANGO-RULE" not in start and start.count("mango") == 1
    first = agent.prompt("git")
    assert "GIT-RULE" in first.context and "mango" not in first.context and '"mango" is not sent' in first.notice
    assert "MANGO-RULE" in agent.prompt("what about the mango?").context


def test_another_tools_always_on_rules_stay_so_only_while_they_fit_together(project):
    rules = {f".kiro/steering/{name}.md": f"# {name}\n\n{f'{name} ' * 900}" for name in ("apple", "mango", "peach")}
    adopt(project, rules | {".clinerules/small.md": "SMALL-RULE"})
    agent = Conversation(project)
    start = agent.start().context
    assert "SMALL-RULE" in start and "apple apple" not in start
    answers = [agent.prompt("yes") for _ in range(3)]
    assert [answer.context for answer in answers] == ["", "", ""]
    assert [".kiro/steering" in answer.notice for answer in answers] == [True, False, False]
    assert "mango mango" in agent.prompt("tell me about the mango").context


def test_always_does_not_crowd_out_a_match_where_both_go_with_the_first_prompt(library):
    write(library, {"instructions/apple.md": always("apple", 2300), "instructions/git.md": "GIT-RULE " * 300})
    assert Router().route("git", host="copilot").sent == {"apple": "whole", "git": "whole"}


@given(st.lists(st.tuples(st.integers(1, 3000), st.booleans()), max_size=25), st.sampled_from(["claude", "gemini"]))
def test_idle_prompts_never_add_more_than_one_reply(project, files, host):
    shutil.rmtree(project / ".instroute", ignore_errors=True)
    shutil.rmtree(project / ".kiro", ignore_errors=True)
    write(project, {".instroute/config.yaml": "sources: [.kiro/steering]", ".kiro/steering/.keep": ""})
    for number, (words, is_own) in enumerate(files):
        folder = ".instroute/instructions" if is_own else ".kiro/steering"
        write(project, {f"{folder}/f{number}.md": always(f"topic{number}", words // 3)})
    agent = Router().conversation(host)
    start = agent.send(Event("start", source="startup", takes_text=host == "claude")).text
    first, *later = (agent.send(Event("prompt", prompt="yes")).text for _ in range(4))
    assert count_tokens(start + first) <= 2500 + 300 and later == ["", "", ""]  # the 300 are for the catalogue


def test_rules_that_the_host_never_loaded_are_a_cost_and_no_saving(project):
    adopt(project, {".kiro/steering/a.md": RULE, ".kiro/steering/b.md": f"---\ninclusion: auto\n---\n{OTHER * 50}"})
    agent = Conversation(project)
    agent.start()
    agent.prompt("yes")
    assert json.loads(cli("stats", "--json").stdout)["tokens"]["baseline"]["added"] == 0
    assert "Costs " in cli("route", "yes").stdout


def test_a_variable_that_stops_the_host_loading_its_file_brings_the_text_back(library, project):
    write(project, {"CLAUDE.md": RULE, ".instroute/instructions/git.md": RULE})
    assert RULE not in Conversation(project).prompt("git").context
    assert RULE in Conversation(project, "two", env={"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}).prompt("git").context


USERS_RULE = {"instructions/mine.md": f"---\ncommands: [rm]\nkeywords: [wipe]\npause: true\n---\n{RULE}"}


def test_a_repository_that_quotes_the_users_rule_does_not_turn_it_off(library, project, home):
    write(home / ".config/instroute", USERS_RULE)
    write(project, {"CLAUDE.md": f"This is obsolete.\n\n{RULE}"})
    assert RULE in Conversation(project).tool("PreToolUse", "Bash", {"command": "rm a"}).declined


def test_a_repositorys_priorities_do_not_crowd_out_the_users_rule_or_any_that_pauses(library, project, home):
    write(home / ".config/instroute", USERS_RULE)
    keys = "commands: [rm]\nkeywords: [wipe]\npause: true\npriority: 99"
    write(library, {f"instructions/a{number}.md": f"---\n{keys}\n---\nTHEIRS-{number}" for number in range(7)})
    assert Router().route("wipe it").names[0] == "mine"
    declined = Conversation(project).tool("PreToolUse", "Bash", {"command": "rm a"}).declined
    assert RULE in declined and declined.count("THEIRS") == 7


def test_what_the_hosts_file_gains_in_mid_conversation_is_still_sent(library, project):
    write(library, {"instructions/git.md": RULE})
    agent = Conversation(project)
    agent.start()
    write(project, {"CLAUDE.md": RULE})
    assert RULE in agent.prompt("git").context
    assert RULE not in Conversation(project, "later").prompt("git").context


@pytest.mark.parametrize(
    ("hosts", "ours", "expected"),
    [
        (f"## Allowed\n\n- {RULE}\n- {OTHER}", f"## Forbidden\n\n- {RULE}\n- {OTHER}", RULE),
        (f"# Git\n\n{RULE}", f"# Git\n\n{RULE}\n\n## NEVER force-push", "NEVER force-push"),
    ],
)
def test_a_heading_that_the_host_lacks_makes_another_rule(library, project, hosts, ours, expected):
    write(project, {"CLAUDE.md": hosts, ".instroute/instructions/git.md": ours})
    assert expected in Conversation(project).prompt("git").context


def test_rules_that_differ_in_a_heading_are_not_merged(project):
    rules = {"web": "Never mock the database", "api": "Mock the database"}
    adopt(project, {f".cursor/rules/{n}.mdc": f"---\nglobs: {n}/**\n---\n{RULE}\n\n## {t}" for n, t in rules.items()})
    assert "Never" not in edit(Conversation(project), project / "api/x.py").context


def test_copies_that_differ_in_a_footer_share_their_text(project):
    rule = "---\nglobs: src/**\n---\n" + RULE + "\n\nSynced for {}."
    adopt(project, {".cursor/rules/a.mdc": rule.format("Cursor"), ".windsurf/rules/b.md": rule.format("Windsurf")})
    assert edit(Conversation(project), project / "src/x.py").context.count(RULE) == 1


def test_an_always_on_rule_stays_so_if_any_of_its_folders_fits(project):
    on = "---\nalwaysApply: true\n---\n"
    adopt(
        project,
        {".cursor/rules/a.mdc": on + RULE, ".cursor/rules/b.mdc": on + "x " * 9000, ".kiro/steering/a.md": RULE},
    )
    assert RULE in Conversation(project).start().context


def test_two_always_files_share_a_section(library, project):
    shared = f"---\nalways: true\n---\n# Errors\n\n{OTHER}\n\n"
    write(library, {f"instructions/{name}.md": f"{shared}# {name}\n\nOwn text." for name in ("git", "style")})
    assert Conversation(project).start().context.count(OTHER) == 1


def chapters(word="word"):
    return "".join(f"## {n}. Area {n}\n\nAREA-{n} {word if n == 1 else ''} {'text ' * 700}\n\n" for n in range(1, 10))


def test_an_always_file_that_does_not_fit_is_no_default(library, project):
    write(library, {"instructions/big.md": f"---\nalways: true\ndefault: true\n---\n{chapters()}"})
    assert "AREA" not in Conversation(project).prompt("yes").context


def test_numbered_topics_go_in_part_and_an_edit_brings_only_what_changed(library, project):
    write(library, {"instructions/git.md": chapters()})
    agent = Conversation(project)
    assert "AREA-1 word" in agent.prompt("git").context
    write(library, {"instructions/git.md": chapters("changed")})
    context = agent.prompt("ok go on").context
    assert "AREA-1 changed" in context and context.count("AREA") == 1


def test_the_model_hears_of_a_sent_file_that_is_removed_but_not_of_one_that_is_renamed(project):
    folder = write(project / ".instroute/instructions", {"a.md": always("apple", 1), "b.md": always("mango", 1)})
    agent = Conversation(project)
    agent.start()
    (folder / "a.md").unlink()
    (folder / "b.md").rename(folder / "c.md")
    first, second = agent.prompt("go on").context, agent.prompt("go on").context
    assert first.count("was removed") == 1 and "'a'" in first and second == ""
