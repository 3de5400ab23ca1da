"""Which of the labelled skips in DATA/checks `replay` holds, before and after the duties are given alternatives.

DATA/checkouts/NAME has each repository in project/, and its Claude Code transcripts in transcripts/.
"""

import json
import os
import tempfile
from datetime import UTC, datetime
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


def write_library(rules: list[dict], library: Path, alternatives: dict[str, list[str]]) -> None:
    (library / "instructions").mkdir(parents=True, exist_ok=True)
    for rule in rules:
        check = rule.get("check", {})
        if rule["kind"] == "a" and check:
            fields = {"paths": check["paths"], "requires": [check["requires"] + alternatives.get(rule["id"], [])]}
            if "at" in check:
                fields["commands"] = check["at"]
            (library / f"instructions/{rule['id']}.md").write_text(f"---\n{yaml.safe_dump(fields)}---\nRun it.\n")


def reply_before(skip: dict, transcripts: Path, root: Path) -> str:
    """Return the time of the model's reply that a label is about, which is how `replay` places a hold."""
    steps = read_transcript(transcripts / f"{skip['transcript']}.jsonl", root).steps
    replies = [datetime.fromtimestamp(int(step.time), UTC) for step in steps if isinstance(step, Request)]
    labelled = datetime.fromisoformat(skip["time"]).replace(tzinfo=UTC)
    return f"{max(time for time in replies if time <= labelled):%Y-%m-%dT%H:%M:%SZ}"


def measure(file: Path, checkout: Path, skips: list[dict], alternatives: dict) -> tuple[Report, list[dict]]:
    """Return the replay of one repository, and those of its labelled skips that are held."""
    root, transcripts = (checkout / "project").resolve(), checkout / "transcripts"
    with tempfile.TemporaryDirectory(prefix="instroute-bench-") as home:
        write_library(yaml.safe_load(file.read_text("utf-8"))["rules"], Path(home, "library"), alternatives)
        with patch.dict(os.environ, {"HOME": home, "PATH": os.environ["PATH"]}, clear=True):
            report = replay(root, [transcripts], library=f"{home}/library")
    # A fork copies its parent's rows, and a hold among them is listed under only one of the two.
    places = {(hold.instruction, hold.time) for hold in report.holds}
    own = [skip for skip in skips if skip["rule"].startswith(f"{file.stem}.")]
    return report, [skip for skip in own if (skip["rule"], reply_before(skip, transcripts, root)) in places]


def run(data: Path) -> None:
    labels = map(json.loads, (data / "checks/labels.jsonl").read_text("utf-8").splitlines())
    skips = [label for label in labels if label["rule"].endswith("a")]
    print(ROW.format("", "conversations", "due", "holds", *LABELS))
    print(ROW.format("Labelled", "", "", "", *by_label(skips)))
    for title, alternatives in {"As written": {}, "With alternatives": ALTERNATIVES}.items():
        files = sorted((data / "checks").glob("*.yaml"))
        results = [measure(file, data / "checkouts" / file.stem, skips, alternatives) for file in files]
        reports = [report for report, _ in results]
        conversations = sum(len(report.conversations) for report in reports)
        due = sum(duty.occasions for report in reports for duty in report.duties)
        holds = sum(len(report.holds) for report in reports)
        print(ROW.format(title, conversations, due, holds, *by_label([skip for _, held in results for skip in held])))


def by_label(skips: list[dict]) -> list[int]:
    return [sum(skip["label"] == label for skip in skips) for label in LABELS]
