"""Choosing the `always` files that fit one reply."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from instroute.errors import Fault
from instroute.events import SizeCap
from instroute.library.model import Instruction
from instroute.routing import messages
from instroute.routing.pack import Budget
from instroute.text.tokens import count_tokens

_NAMES_SHARE = 4  # at most a quarter of a reply goes on naming the files that do not fit


class Ceiling(NamedTuple):
    """Which `always` files are sent and which are only named, by file number."""

    sent: list[int]
    named: list[int]  # the library's own files that do not fit
    errors: list[Fault]  # one for each of those
    warnings: list[Fault]  # one for each folder of another tool whose rules do not fit together


def apply_ceiling(files: dict[int, Instruction], max_tokens: int, cap: SizeCap) -> Ceiling:
    """Fill one reply with `files`, which are in order of priority: the user's, the project's, then adopted ones."""
    by_source: dict[str, dict[int, Instruction]] = defaultdict(dict)
    for number in sorted(files, key=lambda number: files[number].library):
        for source in files[number].always_sources:
            by_source[source][number] = files[number]
    own = by_source.pop("", {})

    budget = Budget(max_tokens, cap.limit, cap)
    budget.take(messages.FRAME)
    if not budget.share().take(*_pieces(own.values())):
        _reserve_names(own.values(), budget)

    ceiling = Ceiling([], [], [], [])
    for number, instruction in own.items():
        if budget.take(*_pieces([instruction])):
            ceiling.sent.append(number)
        else:
            ceiling.named.append(number)
            ceiling.errors.append(_own_file_fault(instruction, own.values(), max_tokens, cap))
    for source, adopted in by_source.items():
        new = {number: file for number, file in adopted.items() if number not in ceiling.sent}
        if budget.take(*_pieces(new.values())):
            ceiling.sent.extend(new)
        else:
            ceiling.warnings.append(_folder_fault(source, adopted.values()))
    return ceiling


def _pieces(instructions: Iterable[Instruction]) -> Iterator[tuple[str, int]]:
    for instruction in instructions:
        yield messages.about_path(instruction.path, count_tokens(instruction.path), messages.HEADING)
        yield from map(messages.section_in_place, instruction.sections)


def _reserve_names(instructions: Iterable[Instruction], budget: Budget) -> None:
    """Keep room for the lines that name the files which do not fit."""
    paths = [instruction.path for instruction in instructions]
    text, tokens = messages.estimated("\n".join([messages.DID_NOT_FIT, *paths]))
    share = budget.share(_NAMES_SHARE)
    budget.take((text[: share.size], min(tokens, share.tokens)))


def _own_file_fault(instruction: Instruction, own: Iterable[Instruction], max_tokens: int, cap: SizeCap) -> Fault:
    total = sum(other.tokens for other in own)
    _, file, line = instruction.fields["always"][-1]
    room = f"{max_tokens:,} tokens (max_tokens)"
    if cap.limit < max_tokens * 10:
        room += f" and {cap.limit:,} characters"
    problem = (
        f'"{instruction.name}" is not sent whole: the `always` files have {total:,} tokens, and a reply may have {room}'
    )
    return Fault(file, line, f"{problem}. It is named, and sent when it matches. Shorten them, or give some keywords.")


def _folder_fault(source: str, instructions: Iterable[Instruction]) -> Fault:
    tokens = sum(instruction.tokens for instruction in instructions)
    problem = f"its always-on rules ({tokens:,} tokens) do not fit one reply, so each is sent when a prompt matches it"
    return Fault(source, 0, f'{problem}. To keep some always-on, leave the others out with "!" in `sources`.')
