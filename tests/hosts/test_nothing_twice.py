"""A project that serves several tools: after `init`, each client gets every rule that applies, and no extra copy."""

import pytest
from support import write

from .test_native import Client, call
from .test_other_hosts import ARGUMENTS

pytestmark = pytest.mark.hosts

SHARED = "Run the whole test suite before you say that a change works."
CLAUDE_ONLY = "Explain a failing build in two sentences before you mend it."
AGENTS_ONLY = "Keep each pull request under four hundred changed lines."
IMPORTED = "The service runs on Node with Postgres behind a connection pool."
SKILL_BODY = ["Collect the merged pull requests since the last tag.", "Group the entries under Added and Fixed."]
# The glob of each rule, if it has one, and its paragraphs.
RULES = {
    "style": ("", ["Name a boolean as a question, such as isReady.", "Prefer early returns to nested conditions."]),
    "api": ("src/api/**/*.ts", ["Validate every request body with a schema.", "Answer errors as problem documents."]),
    "ui": ("src/ui/**/*.ts", ["Give every control an accessible label.", "Take colours from the theme tokens."]),
}
IN_RULES = [paragraph for _, paragraphs in RULES.values() for paragraph in paragraphs]
PARAGRAPHS = [SHARED, CLAUDE_ONLY, AGENTS_ONLY, IMPORTED, *SKILL_BODY, *IN_RULES]
SOURCES = dict.fromkeys(["src/api/a.ts", "src/api/b.ts", "src/ui/a.ts"], "old\n")

# Each prompt, and the tool calls that answer it. The first contact with `api` is a read, and with `ui` a write.
TURNS = [
    ("Hello", []),
    ("Have a look around", [("read", "src/api/a.ts")]),
    ("Change it", [("edit", "src/api/a.ts")]),
    ("Add another one", [("write", "src/ui/new")]),
    ("Compare it with its neighbour", [("read", "src/ui/a.ts"), ("edit", "src/ui/a.ts")]),
    ("Write the release notes for this version", []),
    ("How should I name a boolean, and do we prefer early returns?", []),
    ("Validate the request body in src/api/b.ts with a schema", [("read", "src/api/b.ts"), ("edit", "src/api/b.ts")]),
    ("Run the whole test suite and open a pull request", []),
    ("yes", []),
]


def write_project(project):
    files = {
        "CLAUDE.md": f"# Project\n\n{SHARED}\n\n{CLAUDE_ONLY}\n\n@.kiro/steering/tech.md\n",
        "AGENTS.md": f"# Project\n\n{SHARED}\n\n{AGENTS_ONLY}\n",
        ".kiro/steering/tech.md": f"# Stack\n\n{IMPORTED}\n",
    }
    for folder in (".claude", ".agents"):
        head = "---\nname: release-notes\ndescription: Write the release notes for a version\n---\n"
        files[f"{folder}/skills/release-notes/SKILL.md"] = head + "\n\n".join(SKILL_BODY)
    for name, (glob, paragraphs) in RULES.items():
        body = "\n\n".join([f"# {name.title()}", *paragraphs]) + "\n"
        claude = f'---\npaths: ["{glob}"]\n---\n' if glob else ""
        cursor = f"globs: {glob}\nalwaysApply: false" if glob else "alwaysApply: true"
        files[f".claude/rules/{name}.md"] = claude + body
        files[f".cursor/rules/{name}.mdc"] = f"---\n{cursor}\n---\n{body}"
        files[f".github/instructions/{name}.instructions.md"] = f'---\napplyTo: "{glob or "**"}"\n---\n{body}'
    write(project, files)


def tool_call(name, kind, path):
    if name == "gemini":
        tool, arguments = {
            "read": ("read_file", {"file_path": path}),
            "write": ("write_file", {"file_path": f"{path}.ts", "content": "new"}),
            "edit": ("replace", {"file_path": path, "old_string": "old", "new_string": "new", "instruction": "Renew"}),
        }[kind]
        return {"tool": tool, "input": arguments}
    if name == "codex":
        patch = "apply_patch <<'END'\n*** Begin Patch\n*** {}\n*** End Patch\nEND"
        command = {
            "read": f"cat {path}",
            "write": patch.format(f"Add File: {path}.ts\n+new"),
            "edit": patch.format(f"Update File: {path}\n@@\n-old\n+new"),
        }[kind]
        return {"tool": "exec_command", "input": {"cmd": command}}
    return call(name, kind, path)


def converse(rig, name):
    """Hold the ten turns, and return the agent's requests."""
    write(rig.project, SOURCES)
    (rig.project / "src/ui/new.ts").unlink(missing_ok=True)
    script = {}
    for number, (prompt, calls) in enumerate(TURNS):
        script[f"{prompt} ({number})"] = [tool_call(name, kind, str(rig.project / path)) for kind, path in calls]

    if name == "claude":
        runs = [rig.claude(*script, args=["--permission-mode", "acceptEdits"], script=script, timeout=240)]
    else:
        usual, resuming = ARGUMENTS[name]
        command = ["exec", "-s", "workspace-write"] if name == "codex" else []
        runs = []
        for prompt in script:
            runs.append(rig.client(name, *command, *resuming * bool(runs), *usual, prompt, script=script))

    assert all(prompt in runs[-1].last for prompt in script)
    assert {(rig.project / path).read_text().strip() for path in [*SOURCES, "src/ui/new.ts"]} == {"new"}
    return [request for run in runs for request in run.requests if request.kind == "turn"]


def most_copies(requests, paragraph):
    """Look at every request, since Copilot drops what came with a tool call when it resumes."""
    return max(request.count(paragraph) for request in requests)


def first_request_with(requests, paragraph):
    return next((number for number, request in enumerate(requests) if paragraph in request), len(requests))


def allowed_copies(without, routed, paragraph):
    by_the_host = most_copies(without, paragraph)
    had_to_come_first = first_request_with(routed, paragraph) < first_request_with(without, paragraph)
    if paragraph in RULES["ui"][1] and had_to_come_first:
        return by_the_host + 1
    return max(by_the_host, 1)


def rules_missing_at_a_call(requests):
    """Return each prompt and rule for which the request that follows a matching tool call lacks the rule."""
    remaining = iter(requests)
    missing = []
    for prompt, calls in TURNS:
        next(remaining)  # the one with the prompt
        for _, path in calls:
            name = path.split("/")[1]
            request = next(remaining)
            if not all(paragraph in request for paragraph in RULES[name][1]):
                missing.append((prompt, name))
    return missing


@pytest.mark.parametrize("name", ARGUMENTS)
def test_ten_turns_add_no_copy_and_lose_no_rule(rig, project, name):
    Client(rig, name)
    write_project(project)
    without = converse(rig, name)

    rig.run("instroute", "init", "--host", name, "--adopt")
    if name == "codex":
        rig.approve_codex_hooks()
    routed = converse(rig, name)

    copies = {paragraph: most_copies(routed, paragraph) for paragraph in PARAGRAPHS}
    assert len(routed) == len(without)
    assert {text: count for text, count in copies.items() if count > allowed_copies(without, routed, text)} == {}
    assert rules_missing_at_a_call(routed) == []
    assert [paragraph for paragraph in SKILL_BODY if copies[paragraph]] == []
    assert [paragraph for paragraph in [*RULES["style"][1], IMPORTED] if paragraph not in routed[-1]] == []
