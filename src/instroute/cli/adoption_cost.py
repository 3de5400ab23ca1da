"""What routing more folders of rules would have cost, found by replaying past work with and without them."""

from pathlib import Path
from typing import NamedTuple

from instroute.replay.costs import add_totals
from instroute.replay.report import Totals
from instroute.replay.run import Replayer
from instroute.replay.sources import commits_as_conversations, read_transcript, transcripts_of
from instroute.text.display import counted

# These keep `init` quick.
_MAX_COMMITS = 100
_MAX_TRANSCRIPTS = 30
_MAX_TRANSCRIPT_BYTES = 10_000_000  # together


class AdoptionCost(NamedTuple):
    replayed: int
    unit: str  # "conversation" or "commit"
    tokens: int  # added to the mean request
    most_tokens: int  # the same, in the conversation or commit to which most is added
    share_of_bill: float | None  # None if no bill was recorded

    def sentence(self) -> str:
        lead = f"Over {counted(self.replayed, f'recent {self.unit}')} here, that would have added"
        if self.tokens <= 0:
            return f"{lead} no tokens."
        text = f"{lead} {counted(self.tokens, 'token')} to the average request to the model"
        if self.most_tokens > self.tokens:
            text += f" ({self.most_tokens:,} in the worst {self.unit})"
        if self.share_of_bill and self.share_of_bill >= 0.001:
            text += f", and {self.share_of_bill:.1%} to the bill"
        if self.unit == "commit":
            text += ". A real conversation reads more files, so it usually gets more"
        return f"{text}."


def adoption_cost(root: Path, config: str, text: str, *, is_adopted: bool) -> AdoptionCost | None:
    """Compare the file `config` as it is with another `text` for it. Return None if there is nothing to replay.

    `text` has the folders in its `sources`, or lacks them if they are adopted already.
    """
    replayer = Replayer(root, {root / config: text})
    replayer.add(read_transcript(path, root) for path in _latest_transcripts(root))
    unit = "conversation"
    if not replayer.conversations:
        replayer.add(commits_as_conversations(root)[:_MAX_COMMITS])
        unit = "commit"
    each = [conversation.totals for conversation in replayer.conversations]
    if not each:
        return None
    sign = -1 if is_adopted else 1
    totals = add_totals(each)
    return AdoptionCost(
        replayed=len(each),
        unit=unit,
        tokens=sign * _added_tokens(totals),
        most_tokens=max(sign * _added_tokens(one) for one in each),
        share_of_bill=totals.share_of_bill_saved and -sign * totals.share_of_bill_saved,
    )


def _latest_transcripts(root: Path) -> list[Path]:
    paths = []
    room = _MAX_TRANSCRIPT_BYTES
    for path in transcripts_of(root)[:_MAX_TRANSCRIPTS]:
        size = path.stat().st_size
        if size <= room:
            paths.append(path)
            room -= size
    return paths


def _added_tokens(totals: Totals) -> int:
    return totals.tokens_with - totals.tokens_without
