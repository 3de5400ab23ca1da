"""`deny` and `writes`: the calls that an instruction objects to, whether or not the model has read it."""

from __future__ import annotations

import os

from instroute.project.root import PROJECT_LIBRARY, stored_path
from instroute.routing import DENY, DENY_ONCE, Objection, Plan, tool_rules
from instroute.routing.patterns import Searcher, may_match
from instroute.routing.state import call_digest
from instroute.shell.programs import searchable
from instroute.text.files import decode_piped, with_plain_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Edit, Event, Tool
    from instroute.index import Pattern
    from instroute.index.acts import Ban
    from instroute.index.reader import Index
    from instroute.routing.state import Context
    from instroute.shell.line import ShellLine

_MAX_FILE_BYTES = 10_000_000
_MAX_LINE = 100  # characters on each side of a match's start


def with_bans(plan: Plan, index: Index, event: Event, tool: Tool, context: Context, may_hold: bool) -> Plan:
    """Hold the call if an instruction bans it. `deny: true` needs no state, and overrides all else."""
    call = _Call(index, event, tool)
    final = []
    once = []
    for ban in index.acts.bans_for(call.folded):
        cause, quote = call.judge_text(ban) if ban.pattern_rows else (call.judge_act(ban), "")
        if not cause:
            continue
        entry = index.entry(ban.number)
        file = entry.label or entry.name  # a missing file has no label
        objection = Objection(cause=cause, name=entry.name, file=file, quote=quote)
        if cause == DENY:
            final.append(objection)
        elif entry.name not in context.resting:
            once.append(objection)
    if final:
        plan = Plan().with_texts_of(index, final).held(final)
    elif context.has_held(tool) or call_digest(tool) in context.awaiting_leave:
        plan = plan.replace(insisted=once)
    elif may_hold:
        plan = plan.with_texts_of(index, once).held(once)
    return plan.replace(slow_patterns=call.searcher.faults)


class _Call:
    """One call. Its shell line is parsed, and its files are read, only for a ban whose words it contains."""

    def __init__(self, index: Index, event: Event, tool: Tool) -> None:
        self._index = index
        self._event = event
        self._tool = tool
        self._command = searchable(tool) if tool.kind == "shell" else ""
        self._text = _text_of_call(tool)
        self._files: dict[str, str] = {}
        self.folded = f"{self._text.casefold()}\n{self._command.lower()}"
        self._line = tool_rules.parse_if_needed(index, event, tool)
        self._edited, self._changed = self._files_with_matching_paths()
        self.searcher = Searcher(len(self._text))

    def judge_act(self, ban: Ban) -> str:
        """Return the cause for which a ban without `writes` objects, or ""."""
        if self._is_named(ban) or ban.number in self._edited:
            return _cause(ban)
        if ban.number in self._changed:
            return DENY_ONCE  # a redirect or a removal may be a generator's
        return ""

    def judge_text(self, ban: Ban) -> tuple[str, str]:
        """Return the cause for which a ban with `writes` objects and the line that it objects to, or two ""."""
        new, old = self._texts_for(ban)
        for pattern in ban.patterns:
            if line := self._added_line(pattern, new, old):
                return _cause(ban), line
        return "", ""

    def _files_with_matching_paths(self) -> tuple[dict[int, str], dict[int, str]]:
        """Return the instructions whose `paths` match what the call edits, and what it changes in any other way."""
        edited = tool_rules.edited_by(self._tool)
        if self._line is None:
            return tool_rules.match_edits(self._index, self._event, edited, []), {}
        return (
            tool_rules.match_edits(self._index, self._event, edited + self._line.edited, []),
            tool_rules.match_edits(self._index, self._event, self._line.written, self._line.replaced),
        )

    def _is_named(self, ban: Ban) -> bool:
        """Return whether the ban's `tools` or `commands` match the call."""
        if any(tool_rules.is_named(self._tool, written) for written in ban.tools):
            return True
        rules = [rule for rule in ban.commands if self._command and rule.may_run(self._command)]
        return bool(rules and tool_rules.rules_run_by(self._parsed(), rules))

    def _texts_for(self, ban: Ban) -> tuple[str, str]:
        """Return all new text to which the ban applies, and all that it replaces. So a moved line is in both."""
        if self._is_named(ban):
            if self._tool.edits:
                return self._new_and_old(self._tool.edits)
            return with_plain_lines(self._text), ""
        if not ban.has_paths and (ban.command_rows or ban.tools):
            return "", ""
        if not self._may_add_a_match(ban):  # this is quicker than matching the paths
            return "", ""
        return self._new_and_old([edit for edit in self._edits() if self._covers(ban, edit.path)])

    def _may_add_a_match(self, ban: Ban) -> bool:
        new = self._new_and_old(self._edits())[0].casefold()
        return any(may_match(pattern, new) for pattern in ban.patterns)

    def _covers(self, ban: Ban, path: str) -> bool:
        if ban.has_paths:
            return tool_rules.is_in_paths(self._index, self._event, ban.number, path)
        # An instruction has to be able to quote what it bans.
        return PROJECT_LIBRARY not in path.split(os.sep) and not self._index.numbers_at([path])

    def _edits(self) -> list[Edit]:
        if "<<" not in self._command:
            return self._tool.edits
        return [edit.replace(path=stored_path(edit.path, self._event.cwd)) for edit in self._parsed().here_documents]

    def _new_and_old(self, edits: list[Edit]) -> tuple[str, str]:
        """Return the text after the edits and before them, as whole lines where the files show them."""
        changes = [self._in_whole_lines(edit) for edit in edits if edit.removed is not None]
        if not self._event.is_recorded:  # or else what a whole file contained then is unknown
            last_texts = {edit.path: edit for edit in edits if edit.removed is None}
            changes += map(self._in_whole_lines, last_texts.values())
        return "\n".join(edit.added for edit in changes), "\n".join(edit.removed or "" for edit in changes)

    def _in_whole_lines(self, edit: Edit) -> Edit:
        edit = edit.replace(added=with_plain_lines(edit.added), removed=edit.removed and with_plain_lines(edit.removed))
        if edit.removed is None or (edit.removed and self._event.is_live):
            return edit.within(self._text_of(edit.path))
        return edit

    def _added_line(self, pattern: Pattern, new: str, old: str) -> str:
        """Return a new line with a match, if `new` has more matches than `old`."""
        starts = may_match(pattern, new.casefold()) and self.searcher.find(pattern, new, case_counts=True, most=None)
        if not starts:
            return ""
        earlier = self.searcher.find(pattern, old, case_counts=True, most=None)
        if earlier is None or len(starts) <= len(earlier):
            return ""
        old_lines = {line.strip() for line in old.split("\n")}
        lines = (_line_at(new, start) for start in starts)
        return next((line for line in lines if line not in old_lines), _line_at(new, starts[-1]))

    def _parsed(self) -> ShellLine:
        if self._line is None:
            self._line = tool_rules.parsed(self._tool, self._event.cwd)
        return self._line

    def _text_of(self, path: str) -> str:
        if path not in self._files:
            self._files[path] = _read(path)
        return self._files[path]


def _cause(ban: Ban) -> str:
    return DENY if ban.is_final else DENY_ONCE


def _text_of_call(tool: Tool) -> str:
    """Return what the call writes, or else its command, or else all of its arguments."""
    if tool.edits:
        return "\n".join(edit.added for edit in tool.edits)
    if tool.kind == "shell":
        return tool.command
    return "\n".join(_strings_in(tool.input))


def _strings_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings_in(item)]
    return [value] if isinstance(value, str) else []


def _line_at(text: str, position: int) -> str:
    """Return the line in which a match starts, cut short if it is long. A blank one is put in quotes."""
    before = text[max(0, position - _MAX_LINE) : position].rpartition("\n")[2]
    line = before + text[position : position + _MAX_LINE].partition("\n")[0]
    return line.strip() or repr(line)


def _read(path: str) -> str:
    """Return "" for a file that does not exist yet."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return with_plain_lines(decode_piped(file.read(_MAX_FILE_BYTES), errors="replace"))
    except OSError:
        return ""
