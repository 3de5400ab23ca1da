"""A required command is met by any spelling of it, by a wider run, and by one of its alternatives."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import cli, write

from instroute import Event, Router, Tool
from instroute.index.acts import Requirement
from instroute.shell.equivalents import attempts, needles_for
from instroute.shell.line import ShellLine

MET = {
    "python -m pytest": ["pytest", "uv run --frozen pytest -x", ".venv/bin/python3 -m pytest", "py.test", "pytest -v"],
    "pytest": ["coverage run -m pytest", "pytest -n 4", "pytest -h db tests", "timeout 60 uv run python -m pytest"],
    "npx tsc --noEmit": ["pnpm exec tsc --noEmit", "node_modules/.bin/tsc -p . --noEmit", "bun x tsc --noEmit"],
    "pnpm tsc": ["npx tsc", "pnpm run tsc"],
    "bun run lint": ["bun lint", "npm run lint", "rtk bun run lint", "bun run --silent lint"],
    "bun run test": ["npm test", "pnpm t"],
    "bun test": ["bun test src", "rtk test bun test"],
    "npm test": ["npm t", "npm run test", "npm --prefix web run test", "yarn test"],
    "npm t": ["npm test"],
    "npm test -- --run": ["pnpm test --run"],
    "npm run test:*": ["pnpm test:unit"],
    "pnpm --filter web run test": ["pnpm --filter=web test", "pnpm run --filter web test"],
    "pytest -q tests/": ["pytest tests", "pytest ./tests docs", "pytest docs tests", "pytest", "pytest /p/tests"],
    "pytest tests/unit/test_a.py": ["pytest tests", "pytest ."],
    "mypy src": ["mypy .", "mypy src tests"],
    "ruff check .": ["ruff check", "uvx ruff check --fix ./"],
    "ruff format --check .": ["ruff format"],
    "go test ./pkg/...": ["go test -race ./..."],
    "cargo clippy -- -D warnings": ["cargo clippy --all-targets -- -Dwarnings"],
    "cargo test": ["cargo t", "cargo +nightly test"],
    "cargo publish --dry-run": ["cargo publish --dry-run"],
    "make lint test": ["make -j4 test lint", "gmake V=1 lint build test"],
    "make test": ["some-wrapper make test", "make -C test test"],
    "make -C web test": ["make test -C web"],
    "./gradlew test": ["gradle clean test", "./gradlew -Pname=a test"],
    "./gradlew build -x test": ["./gradlew -x test build"],
    "bash scripts/check.sh": ["./scripts/check.sh", "sh scripts/check.sh"],
    "node scripts/check.js": ["node ./scripts/check.js"],
    "docker compose exec app pytest": ["docker-compose exec -T app pytest", "pytest"],
    "prettier .": ["prettier --list-different ."],
}
NOT_MET = {
    "python -m pytest": ["python -m mypy", "pip install pytest", "which pytest", "pytest --co -q", "pytest -h"],
    "pytest": ["pytest --version", "uv run pytest --help", "python -m pytest --collect-only", "echo pytest"],
    "npx tsc": ["npx tsc -v", "npx eslint", "tsc --init", "tsc --showConfig"],
    "tsc --noEmit": ["tsc"],
    "bun run test": ["bun test"],
    "bun test": ["bun run test", "bun --silent run test", "npm test", "test -f a"],
    "pnpm test": ["test -f a", "bun test", "pnpm test:unit", "pnpm test -- --listTests", "pnpm tsc"],
    "pnpm install": ["yarn install", "install a b"],
    "pnpm --filter web test": ["pnpm --filter api test"],
    "pytest tests": ["pytest docs", "pytest tests/test_a.py", "pytest -k slow", "pytest docs --ignore=tests"],
    "ruff check .": ["ruff format .", "ruff check a.py"],
    "go test ./...": ["go test", "go test .", "go test ./pkg/...", "go vet ./...", "go test -list . ./..."],
    "cargo test": ["cargo test --no-run", "cargo test -- --list", "cargo help test"],
    "make test": ["make -n test", "make -Bn test", "make --dry-run test", "make", "make lint", "make -C test"],
    "make -C web test": ["make -C api test"],
    "make lint test": ["make lint"],
    "./gradlew test": ["./gradlew build -x test", "./gradlew -m test"],
    "just test": ["just --show test"],
    "node scripts/check": ["node", "node scripts/other"],
    "python scripts/check.py": ["python3 - <<END\nEND", "cat scripts/check.py"],
}


def pairs(table):
    return [(required, line) for required, lines in table.items() for line in lines]


def meets(required, line):
    parsed = ShellLine(line)
    is_met = attempts(parsed.commands + parsed.spellings, required.split())
    requirement = Requirement(written=required, command_rows=[], needles=needles_for(required.split()))
    assert requirement.may_run(line) or not is_met
    return is_met


@pytest.mark.parametrize(("required", "line"), pairs(MET))
def test_another_spelling_or_a_wider_run_meets_a_required_command(required, line):
    assert meets(required, line)


@pytest.mark.parametrize(("required", "line"), pairs(NOT_MET))
def test_another_command_or_one_that_only_informs_does_not(required, line):
    assert not meets(required, line)


WORDS = sorted({word for pair in pairs(MET) for text in pair for word in text.split()})


@given(st.sampled_from(pairs(MET)), st.lists(st.sampled_from(WORDS), max_size=3), st.randoms())
def test_the_quick_test_passes_every_line_that_meets_a_command(pair, more, random):
    required, line = pair
    program, *arguments = line.split() + more
    random.shuffle(arguments)
    meets(required, " ".join([program, *arguments]))  # which asserts it
    assert meets(line, line)


def is_commit_held(project, *lines):
    conversation = Router(cwd=project).conversation()
    for line in ["touch a.py", *lines]:
        event = Event("before_tool", cwd=str(project), tool=Tool("shell", command=line))
        conversation.send(event)
        conversation.send(event.replace(kind="after_tool"))
    commit = Event("before_tool", cwd=str(project), tool=Tool("shell", command="git commit"))
    return "`make" in conversation.send(commit).text


@pytest.mark.parametrize(
    "requires",
    [
        "[make lint, [make test, make ci]]",
        "\n  - make lint\n  - [make test, make ci]  # any one",
        "\n\t- [make lint]\n\t- - make test\n\t  - make ci",
    ],
)
def test_any_one_alternative_meets_its_item(library, project, requires):
    write(library, {"instructions/checks.md": f"---\ncommands: git commit\nrequires: {requires}\n---\nCheck."})
    assert not is_commit_held(project, "make lint", "make ci")
    assert not is_commit_held(project, "make lint", "make test")
    assert is_commit_held(project, "make test", "make ci")
    assert is_commit_held(project, "make lint")
    listed = {file["name"]: file for file in json.loads(cli("list", "--json").stdout)["instructions"]}
    assert listed["checks"]["requires"] == ["make lint", ["make test", "make ci"]]
    assert "needs `make test or make ci`" in " ".join(cli("list").output.split())


def test_targets_may_run_one_after_another(library, project):
    write(library, {"keymaps/more.yaml": yaml.dump({"git": {"commands": "git commit", "requires": "make lint test"}})})
    assert not is_commit_held(project, "make lint && make test")
    assert is_commit_held(project, "make test")
