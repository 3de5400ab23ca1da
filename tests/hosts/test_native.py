"""Each host's model of what it loads by itself, against the requests of the real client."""

import json
import re
from pathlib import Path

import pytest
from support import write

from instroute.hosts.claude.native.instructions import TEXT_SUFFIXES
from instroute.hosts.setup import host_setup
from instroute.text.globs import glob_rules
from instroute.text.paths import matches

pytestmark = pytest.mark.hosts

ARGUMENTS = {
    "claude": ["--permission-mode", "acceptEdits", "-p"],
    "codex": ["exec", "-m", "gpt-5.2"],
    "gemini": ["-m", "gemini-2.5-flash", "--yolo", "-p"],
    "copilot": ["--allow-all-tools", "-p"],
}
SKILL_LINE = {
    "claude": r"^- (zz[\w-]+)",
    "codex": r"^- (zz[\w-]+):",
    "gemini": r"<name>(zz.*)</name>",
    "copilot": r"<name>(zz.*)</name>",
}
TOOL_FOLDERS = [".claude", ".agents", ".github", ".gemini", ".codex", ".copilot"]
PAGE = "---\ntitle: A page\n---\nMARK\n\n<!-- a comment -->\n\nThe end.\n"
IMPORTS = """
@X/plain.md and @./X/cursor.mdc, `a @X/span.md b` @X/cursor.mdc @X/bare @X/stop.md. (@X/paren.md) a@X/mail.md

```
@X/fenced.md
```

~~~
@X/tilde.md
~~~
"""
GLOBS = ["*.ts", "src/**", "api/**", "./src/**", "/src/**", "src", "src/", "api/*.ts", "zz/**, **/*.{js,ts}", "zz/**"]


def marked(root, files):
    """Write the files, with each one's own path for MARK."""
    write(root, {name: text.replace("MARK", f"MARK[{root / name}]") for name, text in files.items()})


def marks_in(text):
    return set(re.findall(r"MARK\[(.*?)\]", text))


def rule(frontmatter):
    return f"---\n{frontmatter}\n---\nMARK\n"


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: A skill\n{more}\n---\nThe body.\n"


def with_imports(path):
    """Return a file with each form of import, and the files that it names."""
    folder = Path(path).parent / Path(path).stem.lower()
    names = ["cursor.mdc", "span.md", "bare", "stop.md", "paren.md", "mail.md", "fenced.md", "tilde.md"]
    files = {str(folder / name): "MARK" for name in names}
    files[str(folder / "plain.md")] = "MARK @2.md"
    files |= {str(folder / f"{depth}.md"): f"MARK @{depth + 1}.md" for depth in range(2, 7)}
    return files | {path: PAGE + IMPORTS.replace("X", folder.name)}


class Client:
    def __init__(self, rig, name):
        if not rig.has(name):
            pytest.skip(f"needs: make test-hosts HOSTS={name}")
        self.rig, self.name = rig, name
        rig.run("git", "init")
        rig.set_up(name)

    def run(self, *calls, cwd=".", **options):
        """Return the model of the host, and the text of each of its requests."""
        run = self.rig.client(self.name, *ARGUMENTS[self.name], "GO", script={"GO": list(calls)}, cwd=cwd, **options)
        context = host_setup(self.name).native_context(self.rig.project / cwd, lambda path: None)
        return context, [request.text for request in run.requests if request.kind == "turn"]

    def assert_same_start(self, **options):
        context, (request,) = self.run(**options)
        assert marks_in(request) == {mark for file in context.files for mark in marks_in(file.text)}
        lines = [line for file in context.files for line in file.text.splitlines() if "@" not in line]
        assert [line for line in lines if line not in request] == []
        listed = re.findall(SKILL_LINE[self.name], request, re.MULTILINE)
        assert sorted(listed) == sorted(one.name for one in context.skills)
        return context, request


def write_every_convention(home, project):
    names = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "CLAUDE.local.md", ".claude/rules/a/b.md"]
    names += [".github/copilot-instructions.md", ".github/instructions/a/b.instructions.md"]
    for number, root in enumerate([home, project, project / "a", project / "a/b"]):
        marked(root, dict.fromkeys(names, PAGE))
        for folder in TOOL_FOLDERS:
            name = f"zz{number}{folder[1:]}"
            write(root / folder, {f"skills/{name}/SKILL.md": skill(name), "skills/zzsame/SKILL.md": skill("zzsame")})
    for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", "a/AGENTS.md"]:
        marked(project, with_imports(name))
    for name in [".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".copilot/copilot-instructions.md"]:
        marked(home, with_imports(name))

    scopes = ['applyTo: "**"', "applyTo: **", 'applyTo: "**/*"', 'applyTo: "*"', 'applyTo: "**, *.ts"', "paths: ['**']"]
    scopes += ["paths: src/**", "globs: src/**", "excludeAgent: code-review", "excludeAgent: [coding-agent]"]
    scopes += ["description: Use when: asked", "description: [unclosed", ""]
    for number, scope in enumerate(scopes):
        marked(project, {f".claude/rules/{number}.md": rule(scope)})
        marked(project, {f".github/instructions/{number}.instructions.md": rule(scope)})
    marked(project, {".claude/rules/scoped.md": rule("paths: src/**") + "@../../always.md @../../later.md"})
    marked(project, {"always.md": "MARK", "later.md": rule("paths: src/**"), ".github/instructions/plain.md": "MARK"})

    for folder, prefix in {".claude": "zzc", ".agents": "zza"}.items():
        skills = {
            f"{prefix}folder": skill(f"{prefix}other"),
            f"{prefix}manual": skill(f"{prefix}manual", "disable-model-invocation: true"),
            f"{prefix}paths": skill(f"{prefix}paths", "paths: src/**"),
            f"{prefix}colon": skill(f"{prefix}colon", "when: Use when: asked"),
            f"group/{prefix}nested": skill(f"{prefix}nested"),
            f"{prefix}unnamed": "---\ndescription: A skill\n---\nThe body.",
            f"{prefix}undescribed": f"---\nname: {prefix}undescribed\n---\nThe body.",
            f"{prefix}bare": "The body.",
        }
        write(project / folder / "skills", {f"{name}/SKILL.md": text for name, text in skills.items()})


@pytest.mark.parametrize("cwd", [".", "a/b"])
@pytest.mark.parametrize("name", ARGUMENTS)
def test_the_model_has_the_files_and_skills_of_the_first_request(rig, home, project, name, cwd):
    client = Client(rig, name)
    write_every_convention(home, project)

    context, _ = client.assert_same_start(cwd=cwd)

    assert context.files and context.skills


def call(name, kind, path):
    tool, arguments = {
        ("claude", "read"): ("Read", {"file_path": path}),
        ("claude", "write"): ("Write", {"file_path": f"{path}.ts", "content": "new"}),
        ("claude", "edit"): ("Edit", {"file_path": path, "old_string": "old", "new_string": "new"}),
        ("copilot", "read"): ("view", {"path": path}),
        ("copilot", "write"): ("create", {"path": f"{path}.ts", "file_text": "new"}),
        ("copilot", "edit"): ("edit", {"path": path, "old_str": "old", "new_str": "new"}),
    }[name, kind]
    return {"tool": tool, "input": arguments}


def applies(file, kind, path):
    rules = [one for glob in file.globs for one in glob_rules(glob)]
    return kind in file.tools and matches(rules, path.relative_to(file.base).as_posix())


@pytest.mark.parametrize(("kind", "cwd"), [("read", "."), ("write", "."), ("edit", "."), ("read", "src")])
@pytest.mark.parametrize("name", ["claude", "copilot"])
def test_the_model_has_the_rules_that_a_tool_call_adds(rig, home, project, name, kind, cwd):
    client = Client(rig, name)
    path = write(project, {"src/api/a.ts": "old\n"}) / "src/api/a.ts"
    for number, glob in enumerate(GLOBS):
        for root in (project, project / "src"):
            marked(root, {f".claude/rules/{number}.md": rule(f'paths: "{glob}"')})
            marked(root, {f".github/instructions/{number}.instructions.md": rule(f'applyTo: "{glob}"')})
        marked(home, {f".claude/rules/{number}.md": rule(f'paths: "{glob}"')})
        marked(home, {f".copilot/instructions/{number}.instructions.md": rule(f'applyTo: "{glob}"')})

    context, (before, after) = client.run(call(name, kind, str(path)), cwd=cwd)

    # The model has no files below the starting folder.
    nested = marks_in(after) if cwd == "." else set()
    nested = {mark for mark in nested if mark.startswith(str(project / "src"))}
    assert context.on_demand and not marks_in(before)
    assert marks_in(after) - nested == {str(file.path) for file in context.on_demand if applies(file, kind, path)}


def turned_off(context):
    return {path.parent.name if path.name == "SKILL.md" else path.name for path in context.turned_off}


def write_skills(folder, *names):
    write(folder / "skills", {f"{name}/SKILL.md": skill(name) for name in names})


def test_claude_codes_settings(rig, home, project):
    client = Client(rig, "claude")
    write_skills(project / ".claude", "zzoff", "zzmanual", "zzname", "zzon")
    marked(project / "a", {"AGENTS.md": "MARK", ".claude/rules/out.md": "MARK", ".claude/rules/in.md": "MARK"})
    overrides = {"zzoff": "off", "zzmanual": "user-invocable-only", "zzname": "name-only", "zzon": "off"}
    write(home, {".claude/settings.json": json.dumps({"skillOverrides": overrides})})
    local = {"skillOverrides": {"zzon": "on"}, "claudeMdExcludes": ["**/out.md"]}
    write(project, {".claude/settings.local.json": json.dumps(local)})

    context, _ = client.assert_same_start(cwd="a")

    assert turned_off(context) == {"zzoff", "zzmanual", "out.md"}


def test_claude_code_imports_only_some_suffixes(rig, project):
    client = Client(rig, "claude")
    names = [f"a{suffix}" for suffix in [*TEXT_SUFFIXES, ".MD", ".mdc", ".mdx", ".markdown", ".jsonc", ".tf", ".png"]]
    marked(project, dict.fromkeys(names, "MARK") | {"CLAUDE.md": "\n".join(f"@{name}" for name in names)})

    assert len(client.assert_same_start()[0].files) == len(TEXT_SUFFIXES) + 2


def test_claude_code_can_be_told_to_load_no_instructions(rig, project, monkeypatch):
    client = Client(rig, "claude")
    marked(project, {"CLAUDE.md": "MARK", ".claude/rules/a.md": "MARK"})
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1")

    assert not client.assert_same_start(env={"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"})[0].files


def test_copilots_settings(rig, home, project):
    client = Client(rig, "copilot")
    write_skills(project / ".github", "zzoff", "zzon")
    write(project / ".github/skills", {"a/SKILL.md": skill("zz bad!"), "b/SKILL.md": skill("zz_Odd.name")})
    write(project, {".github/skills/c/SKILL.md": skill("zzlong").replace("A skill", "long " * 300)})
    write(home, {".copilot/settings.json": '{"disabledSkills": ["zzoff"]}'})
    write(project, {".github/copilot/settings.json": '{"disabledSkills": ["zzon"]}'})
    marked(project, {".github/instructions/a.instructions.md": rule("excludeAgent: cloud-agent")})

    assert turned_off(client.assert_same_start()[0]) == {"zzoff", "a.instructions.md"}


def test_codexs_settings(rig, home, project):
    client = Client(rig, "codex")
    write_skills(project / ".agents", "zzpath", "zzname", "zzmanual", "zzon")
    write(project, {".agents/skills/zzmanual/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"})
    marked(home / ".codex", {"AGENTS.md": "MARK", "AGENTS.override.md": "MARK"})
    marked(project, {"AGENTS.md": "MARK", "AGENTS.override.md": "MARK", "a/TEAM.md": "MARK", "a/b/c/TEAM.md": "MARK"})
    marked(project, {"a/b/AGENTS.md": "MARK\n" + "".join(f"line {number} é\n" for number in range(5000))})
    write(project, {".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]'})
    config = home / ".codex/config.toml"
    selectors = ['name = "zzname"', f'path = "{project}/.agents/skills/zzpath/SKILL.md"']
    config.write_text(config.read_text() + "".join(f"[[skills.config]]\n{one}\nenabled = false\n" for one in selectors))

    context, request = client.assert_same_start(cwd="a/b/c")
    assert turned_off(context) == {"zzpath", "zzname", "zzmanual"}
    assert re.search(re.escape(context.files[-1].text) + r"\W*</INSTRUCTIONS>", request)

    config.write_text(config.read_text().replace('"trusted"', '"untrusted"') + "[skills]\ninclude_instructions = false")
    context, _ = client.assert_same_start(cwd="a/b/c")
    assert (len(context.files), context.skills) == (1, [])


def test_geminis_settings(rig, home, project):
    client = Client(rig, "gemini")
    write_skills(project / ".gemini", "zzoff", "zzuser", "zzon")
    marked(project, dict.fromkeys(["GEMINI.md", "AGENTS.md", "USER.md"], "MARK"))
    marked(home, {".gemini/AGENTS.md": "MARK @../outside.md", "outside.md": "MARK"})
    user = home / ".gemini/settings.json"
    mine = {"context": {"fileName": "USER.md"}, "skills": {"disabled": ["zzuser"]}}
    user.write_text(json.dumps(json.loads(user.read_text()) | mine))
    shared = {"context": {"fileName": ["AGENTS.md"]}, "skills": {"disabled": ["ZZOFF"]}}
    write(project, {".gemini/settings.json": json.dumps(shared)})
    assert turned_off(client.assert_same_start()[0]) == {"zzoff", "zzuser"}

    write(project, {".gemini/settings.json": '{"skills": {"enabled": false}}'})
    assert turned_off(client.assert_same_start()[0]) == {"zzoff", "zzuser", "zzon"}
