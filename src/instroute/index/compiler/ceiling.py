"""Holding the `always` files to one reply."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from instroute.errors import Fault
from instroute.events import SizeCap
from instroute.library.model import Instruction
from instroute.routing import messages
from instroute.routing.drafts import Budget

_NAMES_SHARE = 4  # of a reply, at most, for naming the files that do not fit


class Ceiling(NamedTuple):
    """The `always` files by their numbers."""

    sent: list[int]
    named: list[int]  # the library's own that do not fit
    errors: list[Fault]  # one for each of those
    warnings: list[Fault]  # one for each folder of another tool whose rules do not fit together


def apply_ceiling(files: dict[int, Instruction], max_tokens: int, cap: SizeCap, count: Callable[[str], int]) -> Ceiling:
    """Fill one reply with `files`, which are in order of priority: the user's, the project's, then adopted ones."""
    by_source: dict[str, list[int]] = defaultdict(list)
    for number in sorted(files, key=lambda number: files[number].library):
        for source in files[number].always_sources:
            by_source[source].append(number)
    own = by_source.pop("", [])

    budget = Budget(max_tokens, cap.limit, cap)
    budget.take(messages.FRAME)
    pieces = {number: _pieces(instruction, count) for number, instruction in files.items()}
    if not budget.share().take(*(piece for number in own for piece in pieces[number])):
        _reserve_names([files[number] for number in own], budget)

    sent = [number for number in own if budget.take(*pieces[number])]
    named = [number for number in own if number not in sent]
    total = sum(files[number].tokens for number in own)
    errors = [_own_file_fault(files[number], total, max_tokens, cap) for number in named]
    warnings = []
    for source, numbers in by_source.items():
        new = [number for number in dict.fromkeys(numbers) if number not in sent]
        if budget.take(*(piece for number in new for piece in pieces[number])):
            sent += new
        else:
            warnings.append(_folder_fault(source, [files[number] for number in numbers]))
    return Ceiling(sent, named, errors, warnings)


def _pieces(instruction: Instruction, count: Callable[[str], int]) -> list[tuple[str, int]]:
    heading = messages.about_path(instruction.path, count(instruction.path), messages.HEADING)
    return [heading, *map(messages.section_in_place, instruction.sections)]


def _reserve_names(instructions: list[Instruction], budget: Budget) -> None:
    """Keep room for the lines that name the files which do not fit."""
    paths = [instruction.path for instruction in instructions]
    text, tokens = messages.estimated("\n".join([messages.DID_NOT_FIT, *paths]))
    share = budget.share(_NAMES_SHARE)
    budget.take((text[: share.size], min(tokens, share.tokens)))


def _own_file_fault(instruction: Instruction, total: int, max_tokens: int, cap: SizeCap) -> Fault:
    _, file, line = instruction.fields["always"][-1]
    room = f"{max_tokens:,} tokens (max_tokens)"
    if cap.limit < max_tokens * 10:
        room += f" and {cap.limit:,} characters"
    problem = (
        f'"{instruction.name}" is not sent whole: the `always` files have {total:,} tokens, and a reply holds {room}'
    )
    return Fault(file, line, f"{problem}. It is named, and sent when it matches. Shorten them, or give some keywords.")


def _folder_fault(source: str, instructions: list[Instruction]) -> Fault:
    tokens = sum(instruction.tokens for instruction in instructions)
    problem = f"its always-on rules ({tokens:,} tokens) do not fit one reply, so each is sent when a prompt matches it"
    return Fault(source, 0, f'{problem}. To keep some always-on, leave the others out with "!" in `sources`.')
