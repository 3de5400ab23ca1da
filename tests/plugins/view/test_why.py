"""The page answers "why?" for conversations that the real command replays."""

import pytest
from playwright.sync_api import expect
from support import cli, write
from transcript_support import START, ClaudeTranscript

from instroute import Memory

from .test_page import switch_to

PLAN = "Implement the following plan:\n\n# Plan: "


@pytest.fixture
def view(tab, home):
    def open_page(name):
        assert cli("view", "--no-open", "--output", home / "page.html").exit_code == 0
        tab.goto((home / "page.html").as_uri())
        return switch_to(tab, name)

    return open_page


@pytest.fixture
def talk(project, home):
    """Record one conversation, later than the last, of prompts and of (shell line, error) calls."""
    saved = []

    def record(*steps):
        transcript = ClaudeTranscript(project, start=START + 1000 * len(saved))
        for step in steps:
            if isinstance(step, str):
                transcript.prompt(step).reply("Yes.")
            else:
                transcript.call("Bash", {"command": step[0]}, step[1], is_error=bool(step[1]))
        saved.append(transcript.reply("Done.").save(home))

    return record


def rules(project, **frontmatter):
    files = {f"{name}.md": f"---\n{keys}\n---\nThe rule {name}.\n" for name, keys in frontmatter.items()}
    write(project / ".instroute/instructions", files)


def row(section, name):
    return section.locator(f'[data-rule="{name}"]')


def test_it_opens_with_the_findings_and_each_hold_and_then_the_saving(view, talk, tab, project):
    write(project, {"CLAUDE.md": "Be brief.\n"})
    rules(project, pnpm="commands: [npm]\ndeny: once", force="commands: [git push -f]\ndeny: once")
    talk(*[f"Step {number}" for number in range(30)], ("npm install x", ""))
    for _ in range(3):
        talk("Look at the changes", ("gh pr diff --stat", "Exit code 1\nunknown flag: --stat"))
    section = view("Overview")
    expect(section.locator("h2")).to_have_text(["What needs attention", "What it saves or costs"])
    expect(section.locator("#findings h3")).to_have_text(cli("audit").stdout.splitlines()[0])
    assert section.get_by_role("link", name="CLAUDE.md").get_attribute("href") == (project / "CLAUDE.md").as_uri()
    expect(section.locator("#checks li")).to_contain_text(["1 hold", "would have held nothing"])

    section.locator("#checks .reason a").click()
    held = tab.locator(".timeline li:focus")
    expect(held).to_contain_text("npm install x")
    expect(held).to_be_in_viewport()


def test_a_fourth_match_has_the_reason_that_route_gives(view, talk, tab, project):
    rules(project, **dict.fromkeys("abc", "keywords: [invoice]\npriority: 1"), d="keywords: [invoice]")
    rules(project, e="keywords: [invoice]\nexclude: [late]")
    talk("The invoice is late")
    explained = cli("route", "--explain", "The invoice is late").stdout
    reasons = dict(line.split(", because ") for line in explained.splitlines() if ", because " in line)
    section = view("Conversations")
    expect(section).to_contain_text(f"d was only named, because {reasons['d: only named']}")
    section.get_by_text("Why did other rules not come?").click()
    expect(section.get_by_text(f"e did not come, because {reasons['e: not sent']}")).to_be_visible()
    library = switch_to(tab, "Library")
    expect(row(library, "d")).to_contain_text(f"did not come in 1 conversation, because {reasons['d: only named']}")


def test_each_kind_of_instruction_has_a_true_row(view, project, home, tab):
    rules(project, vague="description: How to bake bread.")
    files = {
        ".instroute/config.yaml": "sources: [.claude/skills]",
        ".instroute/instructions/long.md": "---\nkeywords: [refund]\n---\n" + "word " * 5000,
        ".claude/skills/pay/SKILL.md": "---\nname: pay\ndescription: Pay.\nkeywords: [refund]\n---\nPay it.",
        ".claude/skills/sing/SKILL.md": "---\nname: sing\ndescription: Sing a song.\n---\nLa.",
        "CLAUDE.md": "Be brief.",
        "api/AGENTS.md": "Use REST.",
    }
    write(project, files)
    ClaudeTranscript(project).prompt("Add a refund").read(project / "api/a.py", "pass").reply("Done.").save(home)
    section = view("Library")
    expect(row(section, "long")).to_contain_text("Only named in 1 of 1")
    expect(row(section, "pay")).to_contain_text("Only named in 1 of 1")
    expect(row(section, "sing")).to_contain_text("Left to your agent")
    expect(row(section, "api/AGENTS.md")).to_contain_text("Arrived in 1 of 1")
    expect(row(section, "vague")).to_contain_text("resembles its description or text")
    expect(switch_to(tab, "Conversations")).to_contain_text("long was only named, because it is too long")
    assert "Only named, since they are skills or too long to send: long, pay." in " ".join(cli("replay").stdout.split())


def test_each_mistake_that_check_finds_is_in_its_rules_row(view, project, tab):
    rules(project, front="keyword: [zebra]", mapped="keywords: [yak]", fine="keywords: [emu]")
    write(project, {".instroute/keymaps/a.yaml": "mapped.md:\n  keyword: [gnu]\nfine: [ibis]\ngone: [elk]\n"})
    expect(view("Overview")).to_contain_text(cli("check").stdout.splitlines()[0])
    section = switch_to(tab, "Library")
    expect(row(section, "front")).to_contain_text('"keywords"')
    expect(row(section, "mapped")).to_contain_text('"keywords"')
    expect(row(section, "fine").locator(".notice")).to_have_count(0)
    expect(section.locator("> .notice")).to_contain_text("gone")


def test_a_conversation_is_found_by_its_own_words_by_a_rule_or_from_the_chart(view, talk, tab, project):
    rules(project, money="keywords: [refund]")
    talk(f"{PLAN}Add refunds to the shop\n\n## Context\nMore")
    talk("<ide_opened_file>The user opened a.py</ide_opened_file>Rename the café's menu")
    talk("/review", "Now speed up the search page")
    section = view("Conversations")
    titles = section.locator(".title")
    expect(titles).to_have_text(["Now speed up the search page", "Rename the café's menu", "Add refunds to the shop"])
    section.get_by_role("searchbox").fill("CAFE rename")
    expect(titles).to_have_text(["Rename the café's menu"])
    section.get_by_role("searchbox").fill("")
    section.get_by_role("combobox").select_option("money")
    expect(titles).to_have_text(["Add refunds to the shop"])

    switch_to(tab, "Overview").locator(".columns a").nth(1).click()
    expect(tab.locator("#conversation h3")).to_have_text("Rename the café's menu")


def test_the_legend_counts_what_holds_cost(view, talk, project):
    write(project, {"CLAUDE.md": "Use pnpm, never npm.\n"})
    rules(project, pnpm="commands: [npm]\ndeny: once")
    talk("Go", ("npm install x", ""))
    talk("Go")
    expect(view("Overview").locator(".legend")).to_contain_text("1 conversation cost more money")


def test_enter_moves_the_keys_to_the_pane_and_a_reload_keeps_the_choice(view, talk, tab, project):
    rules(project, money="keywords: [refund]")
    cli("memory", "init")
    for title in ("The first of all the things", "The second of all the things"):
        talk(title)
        Memory().add(title)
    for name, pane in (("Conversations", "#conversation"), ("Notes", "#note")):
        button = view(name).locator(".finder .choices button").last
        title = button.locator(".title").text_content()
        button.press("Enter")
        expect(tab.locator(pane)).to_be_focused()
        tab.reload()
        expect(tab.locator(f"{pane} h3")).to_have_text(title)


@pytest.mark.parametrize(
    "query",
    ["why not kafka", "kafka?", "#infra", "platform", "データベースの移行", "queues", "миграции", "the deployed queue"],
)
def test_the_notes_search_finds_what_memory_search_finds(view, project, query):
    rules(project, money="keywords: [refund]")
    cli("memory", "init")
    memory = Memory()
    notes = {
        "a.md": "---\ntitle: Choosing a queue\nteam: platform\ntags: [infra]\n---\nKafka was too heavy to deploy.",
        "b.md": "# 計画\nデータベース移行は来週です。",
        "c.md": "# План\nМиграция завтра. It is not why we deploy.",
    }
    write(memory.folder, notes)
    expected = [note.title for note in memory.search(query).hits]
    section = view("Notes")
    section.get_by_role("searchbox").fill(query)
    assert expected
    expect(section.locator("#note-list .title")).to_have_text(expected)


def test_a_new_search_scrolls_to_the_top_and_a_closed_note_is_marked(view, project):
    rules(project, money="keywords: [refund]")
    cli("memory", "init")
    memory = Memory()
    write(memory.folder, {f"{number}.md": f"# Note {number}\nOn queues." for number in range(40)})
    memory.close_task(memory.add("Buy a zeppelin", type="task"))
    section = view("Notes")
    section.locator("#note-list button").last.scroll_into_view_if_needed()
    section.get_by_role("searchbox").fill("queues")
    expect(section.locator("#note-list button").first).to_be_in_viewport()
    section.get_by_role("searchbox").fill("zeppelin")
    expect(section.locator("#note-list")).to_contain_text("(closed by")
