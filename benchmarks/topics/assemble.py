"""Tokens in a request from `instroute.assemble`, with its default settings, against one that sends everything.

That baseline holds only for a program that did send everything. No cache is assumed, so these are not shares of a bill.
"""

import json
import os
import shutil
import statistics
import tempfile
import warnings
from pathlib import Path
from unittest.mock import patch

import instroute
from instroute.plugins.history.assemble import Assembled

NEEDS_DATA = True
MESSAGES = 20
ROW = "{:<24}{:>9}{:>9}{:>9}"


def opening(path: Path) -> list[dict]:
    """Return the first 20 messages, less a last call whose result would be cut off."""
    messages = json.loads(path.read_text(encoding="utf-8"))
    cut = MESSAGES
    while cut < len(messages) and messages[cut]["role"] == "tool":
        cut -= 1
    return messages[:cut]


def five_files(library: Path, expected: str, scratch: Path) -> Path:
    """Make a library of everyday size: the file that the prompt needs, and the next four by name."""
    paths = sorted((library / "instructions").glob("*.md"))
    start = [path.stem for path in paths].index(expected)
    folder = Path(tempfile.mkdtemp(dir=scratch), "instructions")
    folder.mkdir()
    for path in (paths + paths)[start : start + 5]:
        shutil.copy(path, folder)
    return folder.parent


def requests(data: Path, file: Path, scratch: Path, *, small: bool) -> list[Assembled]:
    """Assemble each library with each history, and prompts spread evenly over those that the library has a file for."""
    histories = [opening(path) for path in sorted((data / "histories").glob("*.json"))]
    histories = [messages for messages in histories if len(messages) > MESSAGES - 5]
    assembled = []
    for cases in sorted((data / "routing").glob("*/cases.jsonl")):
        rows = map(json.loads, cases.read_text(encoding="utf-8").splitlines())
        prompts = [row for row in rows if row["expect"]]
        for number, history in enumerate(histories):
            case = prompts[number * len(prompts) // len(histories)]
            library = cases.parent
            if small:
                library = five_files(library, case["expect"][0], scratch)
            assembled.append(instroute.assemble(case["prompt"], history=history, files=[file], library=library))
    return assembled


def print_row(label: str, assembled: list[Assembled], parts: list[str]) -> None:
    before = 0
    after = 0
    for request in assembled:
        for part in parts:
            before += request.tokens[part].before
            after += request.tokens[part].after
    before //= len(assembled)
    after //= len(assembled)
    print(ROW.format(label, f"{before:,}", f"{after:,}", f"{1 - after / before:.1%}"))


def report(title: str, assembled: list[Assembled], target: float) -> None:
    print(f"{title}: means of {len(assembled)} requests\n{ROW.format('', 'all sent', 'after', 'fewer')}")
    parts = list(assembled[0].tokens)
    for part in parts:
        print_row(part, assembled, [part])
    print_row("all", assembled, parts)
    print_row("all but instructions", assembled, [part for part in parts if part != "instructions"])
    shares = [request.saved for request in assembled]
    print(f"Median {statistics.median(shares):.1%}, least {min(shares):.1%}, target {target:.0%}.")
    crowded = sum("named" in request.routed.sent.values() for request in assembled)
    print(f"In {crowded} requests, better matches filled max_tokens and left a selected file no room.\n")


def run(data: Path) -> None:
    documents = sorted((data / "monoliths").glob("*.md"))
    typical = min(documents, key=lambda path: abs(path.stat().st_size - 13_000))
    with (
        tempfile.TemporaryDirectory(prefix="instroute-bench-") as folder,
        patch.dict(os.environ, XDG_CACHE_HOME=folder),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*is a skill or does not fit")  # `report` counts these
        large = Path(folder, "handbook.md")
        large.write_bytes(b"\n".join(path.read_bytes() for path in documents))
        for file, target in ((typical, 0.65), (large, 0.8)):
            for size, small in (("five-file", True), ("whole", False)):
                title = f"A file of {file.stat().st_size / 1000:.0f} KB, {size} libraries"
                report(title, requests(data, file, Path(folder), small=small), target)
