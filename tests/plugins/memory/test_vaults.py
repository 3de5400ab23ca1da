"""Searching a vault as people keep it: with properties and templates."""

import json

import pytest
from support import Conversation, write

from instroute import Memory
from instroute.plugins.memory.location import MemoryLocation


def titles(folder, query="", **filters):
    return [hit.title for hit in Memory(folder).search(query, **filters).hits]


@pytest.mark.parametrize(
    "field",
    [
        'author: "[[Ann Example]]"',
        "author: [[Ann Example]]",
        "people:\n  - Bo\n  - Ann Example",
        "source: {by: Ann Example}",
        "Quote: >\n  Said by\n  Ann Example",
    ],
)
def test_a_frontmatter_value_is_found_and_shown(project, field):
    write(project, {"Book.md": f"---\n{field}\n---\nGood.", "Other.md": "Bad."})

    assert titles(project, "Ann Example") == ["Book"]
    assert "Ann Example" in Memory(project).search("Ann Example", lines=True).text


@pytest.mark.parametrize(
    ("folder", "settings"),
    [
        ("Templates", {}),
        ("meta/_templates/work", {}),
        ("99 - Templates", {}),
        ("Vorlagen", {".obsidian/templates.json": '\ufeff{"folder": "/Vorlagen/"}'}),
        ("x/模板", {".obsidian/plugins/templater-obsidian/data.json": '{"templates_folder": "x/模板"}'}),
    ],
)
def test_templates_are_found_only_when_asked_for(project, folder, settings):
    write(project, {f"{folder}/Meeting {number}.md": "meeting" for number in range(35)})
    write(project, {"Email templates/Monday.md": "A long meeting about the budget."})
    titles(project)
    write(project, settings)

    assert titles(project, "meeting") == titles(project) == titles(project, "meeting", type="note") == ["Monday"]
    assert titles(project, "meeting 17", type="template")[0] == "Meeting 17"
    assert "Meeting" not in Memory(project).timeline(Memory(project).search().hits[0].id).text


@pytest.mark.parametrize("settings", ['{"folder": ""}', '{"folder": "/"}', '{"folder": 1}', "[]", "{"])
def test_odd_settings_hide_no_note(project, settings):
    write(project, {".obsidian/templates.json": settings, "a/Monday.md": "A meeting."})
    assert titles(project, "meeting") == ["Monday"]


def test_the_template_of_a_task_is_no_open_task(project, library, tmp_path):
    task = "---\ntype: task\n---\n"
    vault = write(tmp_path / "vault", {"Templates/Blank.md": task, "Rotate.md": task})
    write(MemoryLocation().home, {"memory.json": json.dumps({"dir": str(vault)})})

    text = Conversation(project).start().context
    assert "Rotate" in text and "Blank" not in text


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        (["Archive/"], ["Archived", "Draft", "Now"]),
        (["archive"], ["Draft", "Now"]),
        (["Work/Draft.md", r"/\bold\.md$/"], ["Archived", "Now"]),
        (["", "/(/", 3, "/"], ["Archived", "Draft", "Now", "Old"]),
        ("Archive/", ["Archived", "Draft", "Now", "Old"]),
    ],
)
def test_what_obsidian_excludes_is_not_searched(project, filters, found):
    write(project, dict.fromkeys(["Archive/Old.md", "Archived.md", "Work/Draft.md", "Work/Archive/Now.md"], "zebra"))
    assert len(titles(project, "zebra")) == 4
    write(project, {".obsidian/app.json": json.dumps({"userIgnoreFilters": filters})})
    assert sorted(titles(project, "zebra")) == found


def test_a_notes_folder_that_obsidian_excludes_as_a_whole_is_still_searched(project):
    settings = json.dumps({"userIgnoreFilters": ["Memory/", "/^Mem/", "Memory/Old/"]})
    write(project, {".obsidian/app.json": settings, "Memory/New.md": "zebra", "Memory/Old/Old.md": "zebra"})
    assert titles(project / "Memory", "zebra") == ["New"]
