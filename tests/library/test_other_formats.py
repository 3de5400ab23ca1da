import json

import pytest
from support import Conversation, cli, write

from instroute import Router
from instroute.library.formats import RULE_FOLDERS, find_sources

NEVER = None
CASES = [
    (
        ".cursor/rules/a/x.mdc",
        "description: Use for: @types\nglobs: **/*.ts, *.{js,jsx}\nalwaysApply: false",
        {"name": "a/x", "description": "Use for: @types", "paths": ["**/*.ts", "*.{js,jsx}"]},
    ),
    (
        ".cursor/rules/x.mdc",
        'description: "A" rule\nglobs: "a/*", "b/*"\npriority: high',
        {"description": '"A" rule', "paths": ["a/*", "b/*"]},
    ),
    (".cursor/rules/x.mdc", 'description: [wip] x\nglobs: ["**/*", "*.py"]', {"paths": ["*.py"]}),
    (".cursor/rules/x.mdc", "description:\nglobs: **/*\nalwaysApply: false", {"paths": [], "always": False}),
    (".cursor/rules/x.mdc", "globs:\nalwaysApply: true", {"always": True}),
    (".cursor/rules/x.mdc", "description:\nglobs:\nalwaysApply: false", NEVER),
    (
        ".github/instructions/x.instructions.md",
        "applyTo: '**/*.{a,b},**.cs'",
        {"name": "x", "paths": ["**/*.{a,b}", "**.cs"]},
    ),
    (".github/instructions/x.instructions.md", "applyTo: '**'", {"paths": [], "always": True}),
    (".claude/rules/x.md", "paths:\n  - src/**", {"paths": ["src/**"], "always": False}),
    (".claude/rules/x.md", "", {"always": True}),
    (".claude/skills/x/SKILL.md", "name: x\ndescription: d", {"name": "x", "always": False}),
    (".claude/skills/x/SKILL.md", "description: d\ndisable-model-invocation: true", NEVER),
    (".claude/memory/instructions/x.md", "", {"always": False}),
    (".kiro/steering/x.md", "", {"always": True}),
    (".kiro/steering/x.md", "inclusion: fileMatch\nfileMatchPattern: 'api/**'", {"paths": ["api/**"], "always": False}),
    (".kiro/steering/x.md", "inclusion: auto\ndescription: d", {"always": False}),
    (".kiro/steering/x.md", "inclusion: manual", NEVER),
    (".windsurf/rules/x.md", "trigger: always_on", {"always": True}),
    (".windsurf/rules/x.md", "trigger: glob\nglobs: *.go", {"paths": ["*.go"]}),
    (".windsurf/rules/x.md", "trigger: model_decision\nglobs: *.go", {"paths": []}),
    (".windsurf/rules/x.md", "trigger: manual", NEVER),
    (".clinerules/x.md", "", {"always": True}),
    (".clinerules/x.md", "paths: []", NEVER),
    (".clinerules/workflows/x.md", "", NEVER),
    (".openhands/microagents/x.md", "name: x\ntriggers: [k8s]", {"keywords": ["k8s"], "always": False}),
    (
        ".claude/lorebook/x.md",
        "keys: [a]\nexclude_keys: [b]\npriority: 2",
        {"keywords": ["a"], "exclude": ["b"], "priority": 2},
    ),
    (".claude/lorebook/x.md", "keys: [a]\nenabled: false", NEVER),
]


def adopt(project, files):
    write(project, files | {".instroute/instructions/.gitkeep": ""})
    write(project, {".instroute/config.yaml": f"sources: {json.dumps(find_sources(project))}"})


@pytest.mark.parametrize(("path", "frontmatter", "expected"), CASES)
def test_a_rule_means_here_what_it_means_to_its_own_tool(project, path, frontmatter, expected):
    adopt(project, {path: f"---\n{frontmatter}\n---\nRULE" if frontmatter else "RULE"})
    listed = json.loads(cli("list", "--json").stdout)
    assert listed["faults"] == []
    assert [{key: rule[key] for key in expected or ()} for rule in listed["instructions"]] == (
        [expected] if expected else []
    )


def test_skill_rules_trigger_skills_and_a_skills_other_files_are_not_routed(project):
    rules = {
        "skills": {"db": {"promptTriggers": {"keywords": ["prisma"], "intentPatterns": ["add.*?column"]}}, "gone": {}}
    }
    skill = {".claude/skills/db/SKILL.md": "DB-RULE", ".claude/skills/db/references/prisma.md": "OTHER"}
    adopt(project, skill | {".claude/skills/skill-rules.json": json.dumps(rules)})
    assert [Router().route(prompt).names for prompt in ("use prisma", "add a new column")] == [["db"], ["db"]]
    write(project, {".claude/skills/skill-rules.json": "{\n,}"})
    assert [(fault.file, fault.line) for fault in Router().route("x").faults] == [
        (".claude/skills/skill-rules.json", 2)
    ]


def test_what_the_host_loads_by_itself_is_not_sent_again(project):
    adopt(
        project, {".claude/rules/a.md": "A", ".github/instructions/b.instructions.md": "---\napplyTo: '*.py'\n---\nB"}
    )
    sent = {host: list(Router().route("see a/b.py", host=host).sent) for host in ("claude", "copilot", "codex")}
    # Copilot loads .claude/rules too, and only lists a rule that has a scope.
    assert sent == {"claude": ["b"], "copilot": ["b"], "codex": ["a", "b"]}


def test_a_packages_own_rules_give_their_globs_from_that_package(project):
    write(project, {"web/.cursor/rules/x.mdc": "---\nglobs: src/**/*.ts\n---\nX"})
    write(project, {".instroute/config.yaml": "sources: [web/.cursor/rules]"})
    assert [Router().route(f"see {path}").names for path in ("src/a.ts", "web/src/a.ts")] == [[], ["x"]]
    assert "web/src/**/*.ts" in cli("list").stdout


def test_the_catalogue_leaves_out_only_what_this_host_loads(project):
    adopt(
        project,
        {
            ".claude/rules/a.md": "---\npaths: x\n---\nA",
            ".github/instructions/b.instructions.md": "---\napplyTo: '**'\n---\nB",
        },
    )
    catalogue = Conversation(project).start().context
    assert "b.instructions" in catalogue and ".claude/rules" not in catalogue


def test_init_adds_the_sources_that_it_finds(project):
    write(project, {".cursor/rules/x.mdc": "---\nglobs: *.ts\n---\nX-RULE", ".kiro/steering/y.md": "Y-RULE"})
    assert ".cursor/rules" in cli("init", "--adopt").stdout
    assert list(Router().route("see src/a.ts").sent) == ["y", "x"]


def test_folders_of_standing_rules_are_told_from_folders_of_skills():
    assert {".openhands/skills", ".openhands/microagents", ".cursor/rules"} <= set(RULE_FOLDERS)
    assert {".claude/skills", ".agents/skills"}.isdisjoint(RULE_FOLDERS)


@pytest.mark.parametrize("source", [".github/skills", ".github/skills/", ".github"])
@pytest.mark.parametrize("loose", ["triage.md", "bots/triage.md", "triage.instructions.md", "SKILL.md"])
def test_only_skills_are_routed_from_a_folder_of_skills(project, source, loose):
    write(project, {f".github/skills/{loose}": "---\nkeywords: [bug]\n---\nBOT-PROMPT"})
    assert find_sources(project) == []
    write(project, {".github/skills/fix/SKILL.md": "---\nkeywords: [bug]\n---\nFix it."})
    write(project, {".instroute/config.yaml": f"sources: [{source}]"})
    assert "BOT-PROMPT" not in Router().route("fix this bug").text
    listed = json.loads(cli("list", "--json").stdout)
    assert [rule["path"] for rule in listed["instructions"]] == [str(project / ".github/skills/fix/SKILL.md")]
    assert "not a skill" in cli("list").stdout


def test_a_named_folder_inside_a_skill_and_a_project_that_is_a_skill_are_routed(project):
    rule = "---\nkeywords: [bug]\n---\nRULE"
    write(
        project, {".claude/skills/db/notes/a.md": rule, ".instroute/config.yaml": "sources: [.claude/skills/db/notes]"}
    )
    assert Router().route("a bug").names == ["a"]
    skill = write(project / ".claude/skills/own", {"docs/b.md": rule, ".instroute/config.yaml": "sources: [docs]"})
    assert Router(cwd=skill).route("a bug").names == ["b"]
