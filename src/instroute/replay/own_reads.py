"""The instructions that the agent read by itself. Their text was in the context, so it was not saved."""

from collections.abc import Iterable
from typing import NamedTuple

from instroute.hosts.recordings import Call, Recording
from instroute.index.reader import Index
from instroute.project.root import stored_path
from instroute.replay.player import Answered
from instroute.shell.line import ShellLine


class OwnRead(NamedTuple):
    position: int
    name: str
    tokens: int
    was_sent: bool  # before that, in the same context


def own_reads(recording: Recording, index: Index, answers: Iterable[Answered]) -> list[OwnRead]:
    reads = []
    sent: set[str] = set()
    for position, event, answer, in_context in answers:
        if event.kind == "start":
            sent.clear()
        if event.kind == "after_tool" and isinstance(call := recording.steps[position], Call):
            numbers = set(index.numbers_at(_files_read(call))) - index.view.skills.keys() - index.view.native
            for entry in map(index.entry, sorted(numbers)):
                tokens = min(entry.tokens, call.result_tokens)
                reads.append(OwnRead(position, entry.name, tokens, entry.name in sent))
        sent.update(name for name, form in answer.packed.forms.items() if form == "whole")
        sent.update(in_context)
    return reads


def _files_read(call: Call) -> list[str]:
    if call.tool.kind == "read":
        return call.tool.paths
    if call.tool.kind == "shell" and ".md" in call.tool.command.lower():
        paths = ShellLine(call.tool.command, call.cwd, call.tool.shell).read
        return [stored_path(path, call.cwd) for path in paths]
    return []
