"""Which of the labelled skips in DATA/checks `replay` holds, before and after the duties are given alternatives.

DATA/checkouts/NAME has each repository in project/, and its Claude Code transcripts in transcripts/.
"""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from unittest.mock import patch

import yaml

from instroute.hosts.recordings import Request
from instroute.replay.report import Report
from instroute.replay.run import replay
from instroute.replay.sources import read_transcript

NEEDS_DATA = True
ROW = "{:<18}{:>14}{:>7}{:>7}{:>6}{:>7}{:>10}"
LABELS = ("true", "false", "arguable")
# A model chose these from the holds that `replay` listed, before it saw any label.
ALTERNATIVES = {
    "entire.55a": ["gofmt -w"],
    "entire.427a": ["mise run test:ci", "go test ./...", "go test ./cmd/entire/cli/..."],
    "entire.433a": [
        "mise run test:ci",
        "go test -tags=integration ./cmd/entire/cli/integration_test/...",
        "go test -tags=integration ./cmd/entire/cli/integration_test/",
    ],
    "evaluator.18a": ["bun run lint:fix"],
}
_INTEGRATION = ["go test -tags=integration", "go test -tags integration"]
# So did a second one, which had not seen the first's choices. It also took a narrower run of the tests.
SECOND_ALTERNATIVES = {
    "entire.55a": ["gofmt -w"],
    "entire.427a": ["mise run test:ci", "go test"],
    "entire.433a": ["mise run test:ci", *_INTEGRATION],
    "evaluator.11a": ["bun test"],
    "evaluator.18a": ["bun run lint:fix"],
    "swarm.326a": ["pnpm biome check"],
}
SECOND_HALVES = {"entire.57a": [["mise run test"], ["mise run test:integration", *_INTEGRATION]]}  # both are needed
FieldsOf = Callable[[dict], dict | None]  # gives the frontmatter for a rule of the data, or None to leave it out


def duty(rule: dict, alternatives: dict[str, list[str]], halves: dict[str, list[list[str]]]) -> dict | None:
    check = rule.get("check")
    if rule["kind"] != "a" or not check:
        return None
    choices = halves.get(rule["id"], [alternatives.get(rule["id"], [])])
    fields = {"paths": check["paths"], "requires": [check["requires"] + others for others in choices]}
    if "at" in check:
        fields["commands"] = check["at"]
    return fields


def write_library(rules: list[dict], library: Path, fields_of: FieldsOf) -> None:
    (library / "instructions").mkdir(parents=True, exist_ok=True)
    for rule in rules:
        if fields := fields_of(rule):
            (library / f"instructions/{rule['id']}.md").write_text(f"---\n{yaml.safe_dump(fields)}---\nFollow it.\n")


def reply_before(skip: dict, transcripts: Path, root: Path) -> str:
    """Return the time of the model's reply that a label is about, which is how `replay` places a hold."""
    steps = read_transcript(transcripts / f"{skip['transcript']}.jsonl", root).steps
    replies = [datetime.fromtimestamp(int(step.time), UTC) for step in steps if isinstance(step, Request)]
    labelled = datetime.fromisoformat(skip["time"]).replace(tzinfo=UTC)
    return f"{max(time for time in replies if time <= labelled):%Y-%m-%dT%H:%M:%SZ}"


def measure(file: Path, checkout: Path, skips: list[dict], fields_of: FieldsOf) -> tuple[Report, list[dict]]:
    """Return the replay of one repository, and those of its labelled skips that are held."""
    root, transcripts = (checkout / "project").resolve(), checkout / "transcripts"
    with tempfile.TemporaryDirectory(prefix="instroute-bench-") as home:
        write_library(yaml.safe_load(file.read_text("utf-8"))["rules"], Path(home, "library"), fields_of)
        with patch.dict(os.environ, {"HOME": home, "PATH": os.environ["PATH"]}, clear=True):
            report = replay(root, [transcripts], library=f"{home}/library")
    # A fork copies its parent's rows, and a hold among them is listed under only one of the two.
    places = {(hold.instruction, hold.time) for hold in report.holds}
    own = [skip for skip in skips if skip["rule"].startswith(f"{file.stem}.")]
    return report, [skip for skip in own if (skip["rule"], reply_before(skip, transcripts, root)) in places]


def measure_all(data: Path, labels: list[dict], fields_of: FieldsOf) -> tuple[list[Report], list[dict]]:
    files = sorted((data / "checks").glob("*.yaml"))
    results = [measure(file, data / "checkouts" / file.stem, labels, fields_of) for file in files]
    return [report for report, _ in results], [label for _, held in results for label in held]


def read_labels(data: Path, kind: str) -> list[dict]:
    labels = map(json.loads, (data / "checks/labels.jsonl").read_text("utf-8").splitlines())
    return [label for label in labels if label["rule"].endswith(kind)]


def run(data: Path) -> None:
    skips = read_labels(data, "a")
    print(ROW.format("", "conversations", "due", "holds", *LABELS))
    print(ROW.format("Labelled", "", "", "", *by_label(skips)))
    attempts = {
        "As written": partial(duty, alternatives={}, halves={}),
        "First attempt": partial(duty, alternatives=ALTERNATIVES, halves={}),
        "Second attempt": partial(duty, alternatives=SECOND_ALTERNATIVES, halves=SECOND_HALVES),
    }
    for title, fields_of in attempts.items():
        reports, held = measure_all(data, skips, fields_of)
        conversations = sum(len(report.conversations) for report in reports)
        due = sum(one.occasions for report in reports for one in report.duties)
        holds = sum(len(report.holds) for report in reports)
        print(ROW.format(title, conversations, due, holds, *by_label(held)))


def by_label(hits: list[dict], labels: Sequence[str] = LABELS) -> list[int]:
    return [sum(hit["label"] == label for hit in hits) for label in labels]
