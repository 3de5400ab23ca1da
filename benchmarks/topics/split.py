"""`instroute split`, on the real conversations in DATA/conversations: what arrives in time, and what is saved."""

import contextlib
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import yaml

from benchmarks.conversations.checkout import check_out
from benchmarks.conversations.delivery import arrival
from benchmarks.conversations.recordings import recordings_in
from instroute import Router
from instroute.plugins.split.applying import write_split
from instroute.plugins.split.splitting import plan_split
from instroute.replay.player import Answered, play
from instroute.replay.report import Report
from instroute.replay.run import Replayer
from instroute.setup.initialize import initialize
from instroute.text.markdown import without_comments
from instroute.text.tokens import count_tokens

NEEDS_DATA = True
ROW = "{:<11}{:>8}{:>8}{:>10}{:>7}{:>11}{:>8}{:>7}{:>8}{:>10}"
HEADS = "before", "after", "rules", "never", "reference", "tokens", "bill", "dearer", "wrapping"
LEGEND = """\
before, after: tokens of the file. rules, reference: needed sections that the model had in time.
never: rules that did not even come late. tokens: instruction tokens saved, over all requests.
bill: saved of the whole price. dearer: conversations that cost more. wrapping: injected tokens beside whole topics."""


@contextlib.contextmanager
def new_project(folder: Path, name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="instroute-bench-") as home:
        root = Path(home).resolve() / name
        environment = {"HOME": home, "PATH": os.environ["PATH"], "CLAUDE_PROJECT_DIR": str(root)}
        with patch.dict(os.environ, environment, clear=True):
            check_out(folder, name, root)
            with contextlib.chdir(root):
                initialize(root, hosts=["claude"])
                yield root


def measure(folder: Path, name: str, labels: dict, plan: Path | None) -> Counter:
    with new_project(folder, name) as root:
        file = root / "CLAUDE.md"
        lines = file.read_text("utf-8").split("\n")
        split = plan_split(file, plan)
        if split.topics:
            write_split(split)
        core = without_comments(file.read_text("utf-8"))
        router = Router(cwd=root)
        topics = [router.text_of(topic.name) for topic in split.topics]

        replayer = Replayer(root)
        tally = Counter(before=split.tokens_before, after=split.tokens_after)
        for recording in recordings_in(folder / f"{name}.jsonl", root):
            if recording.id not in labels["needed"]:
                continue
            replayer.add([recording])
            replies = [one for one in play(recording, replayer.library_for(recording.host)) if one.answer.packed.text]
            tally.update(count_injected(replies, topics))
            for section, needed_at in labels["needed"][recording.id].items():
                first, last, kind = labels["sections"][section]
                fate = arrival(lines[first - 1 : last], needed_at, recording.steps, core, replies)
                tally.update([kind, (kind, fate)])
        tally.update(count_costs(replayer.report("transcripts")))
        return tally


def count_costs(report: Report) -> Counter:
    totals = report.totals
    return Counter(
        conversations=len(report.conversations),
        dearer=sum(conversation.totals.dollars_saved < 0 for conversation in report.conversations),
        tokens=totals.carried_without,
        tokens_saved=totals.carried_without - totals.carried_with,
        bill=totals.bill,
        bill_saved=totals.dollars_saved,
    )


def count_injected(replies: list[Answered], topics: list[str]) -> Counter:
    """All but whole topics counts as wrapping."""
    texts = [reply.answer.packed.text for reply in replies]
    injected = sum(map(count_tokens, texts))
    in_topics = sum(count_tokens(topic) for text in texts for topic in topics if topic in text)
    return Counter(injected=injected, wrapping=injected - in_topics)


def print_row(label: str, tally: Counter) -> None:
    cells = [
        f"{tally['before']:,}",
        f"{tally['after']:,}",
        f"{tally['rule', 'in time']}/{tally['rule']}",
        tally["rule", "never"],
        f"{tally['ref', 'in time']}/{tally['ref']}",
        f"{tally['tokens_saved'] / tally['tokens']:.0%}",
        f"{tally['bill_saved'] / tally['bill']:.1%}",
        f"{tally['dearer']}/{tally['conversations']}",
        f"{tally['wrapping'] / tally['injected']:.0%}" if tally["injected"] else "-",
    ]
    print(ROW.format(label, *cells), flush=True)


def print_table(title: str, folder: Path, plans: Path | None) -> None:
    print(f"\n{title}\n{ROW.format('', *HEADS)}")
    total = Counter()
    for name, labels in yaml.safe_load((folder / "labels.yaml").read_bytes()).items():
        tally = measure(folder, name, labels, plans / f"{name}.yaml" if plans else None)
        print_row(name, tally)
        total.update(tally)  # `+` would drop a loss
    print_row("All", total)


def run(data: Path) -> None:
    folder = data / "conversations"
    print(LEGEND)
    print_table("As `split` proposes:", folder, plans=None)
    if (folder / "plans").is_dir():
        print_table("With the plans in DATA/conversations/plans:", folder, folder / "plans")
