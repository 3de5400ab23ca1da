import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import cli, example_count, has_mode, write

from instroute import Router

PROMPT = "why is the zebra late"
ITEM = f'"{PROMPT}"'
LAYOUTS = [
    ("\nRULE", f"---\nexamples:\n  - {ITEM}\n---\n\nRULE"),
    ("---\n---\nRULE", f"---\nexamples:\n  - {ITEM}\n---\nRULE"),
    ("---\nglobs: *.py # c\n---\nRULE\n", f"---\nglobs: *.py # c\nexamples:\n  - {ITEM}\n---\nRULE\n"),
    *[
        (f"---\n{before}\n# end\ndescription: a: b\n---\nRULE", f"---\n{after}\n# end\ndescription: a: b\n---\nRULE")
        for before, after in [
            ("examples: [] # c", f"examples: [{ITEM}] # c"),
            ("examples: [é, 'b']", f"examples: [é, 'b', {ITEM}]"),
            ("examples: [\n  a, # c\n]", f"examples: [\n  a, {ITEM}, # c\n]"),
            ("examples:\n- a # c", f"examples:\n- a # c\n- {ITEM}"),
            ("examples:\n    - |\n      a", f"examples:\n    - |\n      a\n    - {ITEM}"),
            ("examples: a, b # c", f"examples:\n- a, b # c\n- {ITEM}"),
            ("examples: >\n  a\n  b", f"examples:\n- >\n  a\n  b\n- {ITEM}"),
            ("examples:", f"examples:\n  - {ITEM}"),
            ("examples: null # c", f"examples: # c\n  - {ITEM}"),
            ('examples: ""', f"examples:\n  - {ITEM}"),
        ]
    ],
]


def learn(*arguments, **options):
    result = cli("learn", "--json", *arguments, **options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(("before", "after"), LAYOUTS)
def test_only_the_example_is_added_and_only_once(library, before, after, bom, newline):
    path = library / "instructions/zoo.md"
    path.write_bytes((bom + before.replace("\n", newline)).encode())
    path.chmod(0o640)
    assert learn("zoo", PROMPT)["routes"]
    assert not learn("Zoo.md", "Why is the  zebra late?")["saved"]
    assert path.read_bytes().decode() == bom + after.replace("\n", newline)
    assert has_mode(path, 0o640)


@settings(max_examples=example_count(40), derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    layout=st.sampled_from(LAYOUTS),
    parts=st.lists(st.text(max_size=4) | st.sampled_from(["\n---\n", '"', "\\", " # ", ":\xa0", "\u2028", "😀", "]"])),
)
def test_any_prompt_stays_text(library, layout, parts):
    prompt = "zebra " + "".join(parts).replace("\0", "").replace("\r", "")[:200] + " x"
    (library / "keymaps/learned.yaml").unlink(missing_ok=True)
    write(library, {"instructions/zoo.md": layout[0]})
    learned = learn("zoo", prompt)
    text = (library.parent / learned["path"]).read_text(encoding="utf-8")
    if learned["path"].endswith(".md"):
        examples = yaml.safe_load(text.replace("a: b", "a").replace("*.py", "a").split("\n---\n")[0])["examples"]
    else:
        examples = yaml.safe_load(text)["zoo.md"]["examples"]
    assert examples[-1] == prompt
    assert learned["routes"]
    assert Router().text_of("zoo").strip() == "RULE"


def test_without_text_match_the_same_prompt_selects_and_the_user_hears_the_limit(library):
    write(library, {"instructions/zoo.md": "---\ntext_match: false\npaths: [zoo/**]\n---\nRULE"})
    assert "text_match is off" in learn("zoo", "-", stdin=f"\ufeff{PROMPT}\r\n".encode())["advice"]
    assert Router().route("Why is the zebra late?").names == ["zoo"]
    assert "zoo" not in Router().route(f"{PROMPT} for lunch").names
    assert cli("check").exit_code == 0


def test_a_prompt_that_still_misses_is_told_why(library):
    write(library, {"instructions/zoo.md": "---\nexclude: [late]\n---\nRULE"})
    output = " ".join(cli("learn", "zoo", PROMPT).stdout.split())
    assert 'still does not select zoo. That is because "late" excludes it. Take that out' in output
    assert cli("check").exit_code == 1


@pytest.mark.symlinks
def test_files_that_other_tools_read_stay_as_they_are(library, project):
    theirs = {
        ".cursor/rules/zoo.mdc": "---\ndescription: Animals\n---\nZOO",
        ".claude/skills/feed/SKILL.md": "---\nname: feed\ndescription: Feeding\n---\nFEED",
        "docs/linked.md": "LINKED",
        ".instroute/instructions/flow.md": "---\n{keywords: [flow]}\n---\nFLOW",
        ".instroute/instructions/toml.md": '+++\ntitle = "a"\n+++\nTOML',
    }
    write(project, theirs | {".instroute/config.yaml": "sources: [.cursor/rules, .claude/skills]"})
    (library / "instructions/linked.md").symlink_to(project / "docs/linked.md")
    for number, name in enumerate(["zoo", "feed", "linked", "flow", "toml", "zoo", "toml"]):
        learned = learn(name, f"{PROMPT} {'again ' * number}")
        assert learned["routes"]
        assert learned["path"].endswith("learned.yaml")
    assert {name: (project / name).read_text() for name in theirs} == theirs
    assert len(yaml.safe_load((library / "keymaps/learned.yaml").read_text())["zoo.md"]["examples"]) == 2


@pytest.mark.symlinks
def test_a_keymap_that_leads_out_of_the_library_is_not_written(library, project):
    write(project, {"ci.yaml": "", "rules/zoo.md": "ZOO", ".instroute/config.yaml": "sources: [rules]"})
    (library / "keymaps").mkdir(exist_ok=True)
    (library / "keymaps/learned.yaml").symlink_to(project / "ci.yaml")
    assert "leads out of the library" in cli("learn", "zoo", PROMPT).output
    assert not (project / "ci.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "prompt", "message"),
    [("safty", PROMPT, 'Did you mean "safety"?'), ("safety", "a " * 300, "may have 500"), ("safety", "?", "no words")],
)
def test_bad_input_changes_nothing(library, name, prompt, message):
    before = files_in(library)
    result = cli("learn", name, prompt)
    assert result.exit_code == 1
    assert message in result.output
    assert files_in(library) == before


def test_learn_and_eval_both_say_why_a_learned_prompt_counts_as_a_miss(library):
    assert "`instroute eval`" in learn("git", "get the zebra ready")["advice"]
    assert "as if it were not saved" in cli("eval").stdout
