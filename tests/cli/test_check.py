import json
import shutil
from pathlib import Path

import pytest
import yaml
from init_support import git
from support import ROOT, cli, write

from instroute.storage.folders import user_folder

LONG = "".join(f"## Part {number}\n\n{'word ' * 300}\n\n" for number in range(5))
MORE, NEW = "keymaps/more.yaml", "instructions/x.md"
SHARED = "git: [zebra]\nstyle: [zebras]\nrelease: [zebra]\ntesting: [zebra]"
ALWAYS = {NEW: "---\nalways: true\n---\n" + LONG, "instructions/y.md": "---\n\nalways: true\n---\n" + LONG}
FINDINGS = {
    "unknown key": ({MORE: "git:\n  keyword: [a]"}, "errors", MORE, 2, '"keywords"'),
    "empty keyword": ({MORE: "git:\n  - a1\n  - #inbox"}, "errors", MORE, 3, "quotes"),
    "no such file": ({MORE: "gitt: [a1]"}, "errors", MORE, 1, '"git.md"'),
    "open bracket": ({NEW: "---\nkeywords: [a, b\n---\nX"}, "errors", NEW, 2, "bracket"),
    "two keys on a line": ({MORE: "git.md: keywords: [a]"}, "errors", MORE, 1, "YAML"),
    "full-width colon": ({MORE: "git：[a]"}, "errors", MORE, 1, "："),
    "tabs beside spaces": ({MORE: "git:\n\ttags: [a]\n  default: true"}, "errors", MORE, 3, "tabs"),
    "example": ({MORE: "git:\n  examples:\n    - zebra\n  exclude: zebra"}, "errors", MORE, 3, "git is missed"),
    "lone example": ({MORE: "git:\n  examples:\n    - zebra"}, "warnings", MORE, 3, "git is missed"),
    "always": (ALWAYS, "errors", "instructions/y.md", 3, "not sent whole"),
    "typo": ({NEW: "---\nauthor: me\nkeyword: [a]\n---\nX"}, "warnings", NEW, 3, '"keywords"'),
    "unreachable": ({NEW: "X", "config.yaml": "text_match: no"}, "warnings", NEW, 1, "text_match"),
    "empty": ({NEW: "\ufeff---\r\nkeywords: [zebra]\r\n---\r\n<!-- later -->\r\n"}, "warnings", NEW, 1, "no text"),
    "no evidence": ({"instructions/the.md": "X"}, "warnings", "instructions/the.md", 1, "no trigger"),
    "everyday": ({MORE: "git:\n  - zebra\n  - file"}, "warnings", MORE, 3, "everyday"),
    "shared": ({MORE: SHARED}, "warnings", MORE, 1, "4 files"),
    "excluded": ({MORE: "git:\n  keywords: [a zebra]\n  exclude: [zebra]"}, "warnings", MORE, 2, "never fires"),
    "large": ({NEW: "---\nkeywords: [zebra]\n---\n" + LONG * 2}, "warnings", NEW, 1, "too large"),
}


@pytest.mark.parametrize(("files", "level", "file", "line", "words"), FINDINGS.values(), ids=FINDINGS)
def test_a_mistake_is_found_with_its_place_and_cause(library, files, level, file, line, words):
    write(library, files)
    result = cli("check", "--json")
    found = json.loads(result.stdout)[level]
    there = [fault for fault in found if (fault["file"], fault["line"]) == (f".instroute/{file}", line)]
    assert any(words in fault["message"] for fault in there)
    assert (result.exit_code, cli("check", "--strict").exit_code) == (level == "errors", 1)


@pytest.mark.parametrize("starter", ["code", "notes"])
def test_the_starters_are_clean(project, starter):
    shutil.copytree(ROOT / "instructions" / starter, project / ".instroute/instructions")
    write(project, {".instroute/keymaps/default.yaml": (ROOT / f"keymaps/{starter}.yaml").read_bytes()})
    assert cli("check").stdout.endswith("0 errors, 0 warnings.\n")


def test_the_pre_commit_entry_runs_with_file_names_and_other_tools_keys(library):
    write(library, {NEW: "---\nname: x\nglobs: *.ts\nalwaysApply: false\nkeywords: [zebra]\n---\nX"})
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert cli(*hook["entry"].split()[1:], "--strict", "gone.md").exit_code == 0


AS_WRITTEN = [
    ("description: Use when: it's late # why", "description", "Use when: it's late"),
    ("description: |\n  tags:a, #b\n  globs: *.ts", "description", "tags:a, #b\nglobs: *.ts"),
    ("description: plain #why: not", "description", "plain"),
    ("globs: **/*.ts, *.js\ntitle: A: B\nkeywords: a", "keywords", ["a"]),
    ("globs:\n  - **/*.ts\nother: [*.{c,h}, 'x']\nkeywords: a", "keywords", ["a"]),
    ("tags: &shared [a]\nkeywords: *shared", "keywords", ["a"]),
    ("keywords：删除，归档", "keywords", ["删除", "归档"]),
    ("Keywords:git", "keywords", ["git"]),
    ("keywords: [“git”, ‘move note’]", "keywords", ["git", "move note"]),
    ("keywords: a; b", "keywords", ["a", "b"]),
    ("patterns: ‘PROJ-\\d+’", "patterns", ["PROJ-\\d+"]),
    ("keywords: [a, #inbox, 'b, c'] #why", "keywords", ["a", "#inbox", "b, c"]),
    ("keywords: a, #inbox, b # why", "keywords", ["a", "#inbox", "b"]),
    ("keywords: #inbox", "keywords", ["#inbox"]),
    ("keywords: #why\n  - a", "keywords", ["a"]),
]


@pytest.mark.parametrize(("written", "key", "meant"), AS_WRITTEN)
def test_frontmatter_as_people_write_it_is_read_as_they_mean_it(library, written, key, meant):
    write(library, {NEW: f"---\n{written}\n---\nX"})
    listed = json.loads(cli("list", "--json").stdout)
    assert (listed["faults"], listed["instructions"][-1][key]) == ([], meant)


@pytest.mark.parametrize("entry", ["x.md：a, #b", "x.md:[a, #b]", "x:\n  keywords:a, #b", "x: a, #b"])
def test_a_keymap_as_people_write_it_is_read_as_they_mean_it(library, entry):
    write(library, {NEW: "X", MORE: entry})
    assert json.loads(cli("list", "--json").stdout)["instructions"][-1]["keywords"] == ["a", "#b"]


def stale_globs():
    warnings = json.loads(cli("check", "--json").stdout)["warnings"]
    return [(fault["file"], fault["line"]) for fault in warnings if "matches no file" in fault["message"]]


@pytest.mark.parametrize("glob", ["old/gone/**", "src/gone.py", "/gone.py", "**/gone/**", "{old,older}/*", "src/*.rb"])
def test_a_glob_for_a_place_that_is_gone_is_a_warning(project, library, glob):
    write(project, {"src/app.py": "", f".instroute/{MORE}": f'git:\n  paths:\n    - src/**\n    - "{glob}"'})
    assert stale_globs() == [(f".instroute/{MORE}", 4)]


@pytest.mark.parametrize(
    "glob", ["src/", "./src/*.py", "{src,old}/**", "**/[id]/*", "*.sql", "**/*.sql", ".env", "!old/**", "dist/**/*.js"]
)
def test_a_glob_that_matches_or_may_match_one_day_is_no_warning(project, library, glob):
    git("init")
    write(project, {"src/app.py": "", "web/[id]/page.tsx": "", ".gitignore": "dist/"})
    write(library, {MORE: f'git:\n  paths: [src/**, "{glob}"]'})
    assert stale_globs() == []


@pytest.mark.symlinks
@pytest.mark.parametrize("glob", ["link/gone/**", "src/../../gone/**"])
def test_a_path_that_git_refuses_hides_no_ignored_one(project, library, glob):
    git("init")
    write(project, {"src/app.py": "", ".gitignore": "dist/"})
    (project / "link").symlink_to("src")
    write(library, {MORE: f'git:\n  paths:\n    - dist/**\n    - "{glob}"'})
    assert (f".instroute/{MORE}", 3) not in stale_globs()


def test_the_globs_of_the_users_library_and_of_other_tools_are_not_checked(project, library):
    write(Path(user_folder("config")), {"instructions/mine.md": "---\npaths: [old/gone/**]\n---\nMine."})
    write(project, {".cursor/rules/theirs.mdc": "---\nglobs: old/gone/**\n---\nTheirs."})
    write(library, {"config.yaml": "sources: [.cursor/rules]"})
    assert {"mine", "theirs"} <= set(cli("list").stdout.split())
    assert stale_globs() == []
