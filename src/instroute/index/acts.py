"""The part of an index that tool calls are matched against: commands, tools, globs, duties and bans."""

from __future__ import annotations

from instroute.index import Pattern
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.index import Row
    from instroute.storage.records import Tables

EVERY_GLOB = "\0"  # looking up this text finds every file that has globs


class CommandRule(Value):
    number: int
    written: str
    words: list[str]

    @property
    def is_exception(self) -> bool:
        return self.written.startswith("!")

    @property
    def needles(self) -> list[str]:
        """The texts that a shell line must contain, in lower case, in order to run this command."""
        return [word.rpartition("/")[2].lower() for word in self.words if not word.startswith("-")]

    @property
    def longest_needle(self) -> str:
        return max(self.needles, key=len, default="")

    def may_run(self, line: str) -> bool:
        """Return whether a shell line is worth parsing to see if it runs this command."""
        line = line.lower()
        return all(needle in line for needle in self.needles)


class Requirement(Value):
    """One item of `requires`. Any one of its commands meets it."""

    written: str  # the commands, joined with " or "
    command_rows: list[Row]
    needles: list[list[str]]  # a line that meets it contains every text of one list, in lower case

    @property
    def commands(self) -> list[CommandRule]:
        return list(map(CommandRule.from_row, self.command_rows))

    def may_run(self, line: str) -> bool:
        """Return whether a shell line is worth parsing to see if it meets this requirement."""
        line = line.lower().replace('"', "").replace("'", "")
        return any(all(needle in line for needle in needles) for needles in self.needles)


class Duty(Value):
    """An instruction's `requires`."""

    number: int
    name: str
    required_rows: list[Row]
    command_rows: list[Row]
    tools: list[str]
    has_paths: bool  # if so, only an edit of a matching file makes the duty due
    is_due_at_end: bool  # it has neither `commands` nor `tools`, so it is checked at the end of a turn

    @property
    def requires(self) -> list[Requirement]:
        return list(map(Requirement.from_row, self.required_rows))

    @property
    def commands(self) -> list[CommandRule]:
        return list(map(CommandRule.from_row, self.command_rows))

    @property
    def keys(self) -> list[tuple[str, str]]:
        """The name under which each requirement is recorded."""
        return [(self.name, requirement.written) for requirement in self.requires]

    @property
    def is_due_after_commits(self) -> bool:
        """Whether one of its occasions, such as a push, is about changes that are committed already."""
        only_at_commits = self.commands and all("commit" in rule.words for rule in self.commands)
        return not (self.is_due_at_end or only_at_commits)


class Ban(Value):
    """An instruction's `deny` and `writes`."""

    number: int
    is_final: bool  # `deny: true`, so the repeat of a call is held too
    has_paths: bool
    command_rows: list[Row]
    tools: list[str]
    pattern_rows: list[Row]  # of `writes`

    @property
    def commands(self) -> list[CommandRule]:
        return list(map(CommandRule.from_row, self.command_rows))

    @property
    def patterns(self) -> list[Pattern]:
        return list(map(Pattern.from_row, self.pattern_rows))

    @property
    def needles(self) -> list[str]:
        """A call that it objects to contains one of these. "" stands for any call."""
        if self.pattern_rows:  # one word will do, since an edit of part of a line may complete a match
            return [text for pattern in self.patterns for texts in pattern.needles or [[""]] for text in texts]
        if self.has_paths or self.tools:
            return [""]
        return [rule.longest_needle for rule in self.commands]


class Glob(Value):
    written: str
    rules: list[tuple[str, bool]]  # regular expressions, each with whether it includes or excludes


class Acts:
    """Looks up the rules on acts. `Index.acts` is one."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def command_rules_for(self, line: str) -> list[CommandRule]:
        """Return the rules whose words all occur in a shell line."""
        line = line.lower()
        rules = [CommandRule.from_row(row) for needle, row in self._tables.whole("commands") if needle in line]
        return [rule for rule in rules if rule.may_run(line)]

    def tool_names(self) -> list[tuple[int, str]]:
        """Return a file's number and a tool's name for each value of `tools`."""
        names: list[tuple[int, str]] = self._tables.whole("tool names")
        return names

    def bans_for(self, folded: str) -> list[Ban]:
        """Return the bans that have a needle in the text of a call."""
        rows = self._tables.whole("bans")
        return [Ban.from_row(row) for needles, row in rows if any(needle in folded for needle in needles)]

    def duties(self) -> list[Duty]:
        return [Duty.from_row(row) for row in self._tables.whole("duties")]

    def files_with_globs_for(self, text: str) -> list[int]:
        """Return the files that have a glob whose longest literal part occurs in `text`."""
        text = text.lower()
        found = []
        for needle, numbers in self._tables.whole("glob needles"):
            if needle in text:
                found += numbers
        return list(dict.fromkeys(found))

    def globs(self, number: int) -> list[Glob]:
        return [Glob.from_row(row) for row in self._tables.item("globs", number)]
