"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import json
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path
from unittest import mock
from urllib.parse import unquote, urlsplit

import click
import pytest
import yaml
from hosts.installation import output_of
from markdown_it import MarkdownIt
from support import ROOT, cli, python_source, write

from instroute import Memory
from instroute.cli import main
from instroute.library.schema import CONFIG_KEYS, TRIGGER_KEYS
from instroute.plugins.split.topic_plan import fingerprint

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "benchmarks/README.md"])
OURS = re.compile(r"(^|\| |^\w+=\w+ )instroute(-hook)? ")
OPTIONAL = re.compile(r" \[(--|[A-Z])[^]]*\](\.\.\.)?")
HISTORY = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello. What is the task?"}]
# The example of a plan takes lines 40 to 58, and 61.
PLANNED = "# Project\n" + "\n" * 38 + "## Releasing\n\n" + "- Tag the version.\n" * 17 + "\n\n- Publish it.\n"
TOPICS = {"Invoices": "An invoice has a number and a total.", "Ledger": "The ledger has two sides that agree."}
FILES = {
    "CLAUDE.md": "# Project\n\n" + "".join(f"## {name}\n\n{f'{fact} ' * 40}\n\n" for name, fact in TOPICS.items()),
    "conversation.json": json.dumps(HISTORY),
    "billing.py": python_source(3),
    "stack.py": python_source(3),
    ".cursor/rules/style.mdc": "---\nalwaysApply: true\n---\nUse tabs.\n",
    ".github/instructions/sql.instructions.md": "---\napplyTo: '**/*.sql'\n---\nName every column.\n",
}


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def fences(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info in languages]


def examples(*languages, keep=lambda text: True):
    return [
        pytest.param(fence.content, id=f"{page.name}:{fence.map[0] + 1}")
        for page in PAGES
        for fence in fences(page, *languages)
        if keep(fence.content)
    ]


def our_commands(block):
    """In a block with prompts, the other lines are output."""
    lines = re.findall(r"(?m)^\$ (.*)", block) or block.splitlines()
    return [line for line in lines if OURS.search(line)]


def succeeds(*arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def reader(project, home, monkeypatch):
    """A reader's project, with a starter library and the files that the examples name."""
    write(project, FILES)
    write(home, {"vault/idea.md": "# An idea\n"})
    write(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)), {"memory/MEMORY.md": "- A fact\n"})
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("BROWSER", "true")  # so that `view` opens no window
    succeeds("init", "--starter", "code")
    return project


@pytest.mark.posix("sh")
@pytest.mark.parametrize("block", examples("sh", "console", keep=our_commands))
def test_commands_succeed(block, reader):
    if "instroute memory add" in block:
        succeeds("memory", "init")
    for line in our_commands(block):
        if OPTIONAL.search(line):  # a synopsis: its options must exist, and it runs without them
            options = re.compile(r"--[\w-]+")
            assert set(options.findall(line)) <= set(options.findall(succeeds(line.split()[1], "--help")))
            line = re.sub(r"\|\w+", "", OPTIONAL.sub("", line)).replace("FILE", "conversation.json")
        output_of("sh", "-c", line, input="", timeout=60)


@pytest.mark.parametrize("page", [page for page in PAGES if fences(page, "python")], ids=lambda page: page.name)
def test_python_runs(page, reader, monkeypatch):
    """A page's blocks run in order. One that starts with a file's name can be imported by the later ones."""
    succeeds("memory", "init")
    monkeypatch.syspath_prepend(reader)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    names = {"history": list(HISTORY), "model": "a-model"}
    with mock.patch("anthropic.resources.Messages.create", autospec=True):
        for fence in fences(page, "python"):
            if named := re.match(r"# (\w+\.py)\n", fence.content):
                write(reader, {named[1]: fence.content})
            exec(compile("\n" * (fence.map[0] + 1) + fence.content, page, "exec"), names)


@pytest.mark.parametrize("block", examples("yaml", keep=yaml.safe_load))
def test_yaml_loads_as_what_it_is(block, reader):
    values = yaml.safe_load(block)
    if "repos" in values:  # pre-commit's
        for hook in (hook for repo in values["repos"] for hook in repo["hooks"]):
            output_of(*shlex.split(hook["entry"]))
    elif "sha256" in values:
        write(reader, {"CLAUDE.md": PLANNED, "plan.yaml": block.replace(values["sha256"], fingerprint(PLANNED))})
        report = json.loads(succeeds("split", "CLAUDE.md", "--plan", "plan.yaml", "--json"))
        assert [topic["name"] for topic in report["topics"]] == list(values["topics"])
    elif values.keys() & CONFIG_KEYS.keys():
        write(reader, {".instroute/config.yaml": block})
        succeeds("check")
        succeeds("plugins")
    else:
        files = {f"instructions/{name.removesuffix('.md')}.md": "A rule.\n" for name in values}
        succeeds("check", "--library", write(reader / "library", files | {"keymaps/example.yaml": block}))


@pytest.mark.parametrize("block", examples("markdown", keep=lambda text: text.startswith("---\n")))
def test_frontmatter_loads_as_a_note_or_an_instruction(block, project):
    library = write(project / "library", {"instructions/example.md": block})
    values = next(yaml.safe_load_all(block))
    if "type" in values:
        memory = Memory(library)
        assert values["title"] in memory.search(type=values["type"]).text
        assert not memory.faults
    else:
        assert values.keys() <= TRIGGER_KEYS.keys()
        succeeds("check", "--library", library)


@pytest.mark.parametrize("block", examples("json", keep=lambda text: text.startswith('{"prompt"')))
def test_labelled_prompts_are_scored(block, reader):
    write(reader, {"cases.jsonl": block})
    assert json.loads(succeeds("eval", "cases.jsonl", "--json"))["cases"]["prompts"] == block.count("\n")


@pytest.mark.parametrize("block", examples("toml"))
def test_toml_parses(block):
    assert tomllib.loads(block)


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    headings = [found[at + 1].children for at, token in enumerate(found) if token.type == "heading_open"]
    texts = ("".join(part.content for part in heading).lower() for heading in headings)
    return {re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in texts}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    parts = [part for token in tokens(page) for part in token.children or ()]
    for address in filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts)):
        link = urlsplit(unquote(address))
        if not link.scheme:
            target = page.parent / link.path if link.path else page
            assert target.exists(), address
            assert not link.fragment or link.fragment in anchors(target), address


def test_the_reference_names_every_command_and_key():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    first_cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", text))
    named = set(re.findall(r"`(?:instroute )?(\w+)", first_cells))
    assert {*main.list_commands(click.Context(main)), *TRIGGER_KEYS, *CONFIG_KEYS} - named == set()


def test_contributing_names_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    names = [re.match(r"[\w-]+", one)[0] for one in project["dependencies"] + project["optional-dependencies"]["mcp"]]
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_readme_shows_what_the_model_really_gets(project):
    instruction, keymap, reply = (fence.content for fence in fences(ROOT / "README.md", "markdown", "yaml", "text")[:3])
    write(project / ".instroute", {"instructions/money.md": instruction, "keymaps/default.yaml": keymap})
    assert succeeds("route", "--text", "Let customers ask for refunds") == reply
