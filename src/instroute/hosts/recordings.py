"""A past conversation of the main agent, in the same form for every host.

`Usage` is in the provider's own tokens. All other counts are in cl100k_base, and may be estimates.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from instroute.events import Tool


class Usage(NamedTuple):
    """What one request was billed for."""

    uncached: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    cache_write_1h: int = 0  # to a cache that lasts an hour; these are not part of `cache_write`

    @property
    def input(self) -> int:
        return self.uncached + self.cache_write + self.cache_write_1h + self.cache_read


class Prompt(NamedTuple):
    """A message that the host gave to its prompt hooks, with the text that they got."""

    text: str
    tokens: int
    in_mid_turn: bool = False


class Request(NamedTuple):
    """One call of the model. The tool calls that it answered with follow it."""

    usage: Usage = Usage()
    reply_tokens: int = 0  # of its text and thinking
    time: float = 0  # in seconds since the epoch
    id: str = ""  # the same in a fork's copy of it, which was not paid for again


class Read(NamedTuple):
    """The text of a file, as the host's own tool for reading gave it."""

    size: int  # in bytes
    is_whole: bool  # the agent asked for no range
    digest: str = ""


class Call(NamedTuple):
    """A tool call and the size of its result."""

    tool: Tool  # as the hook gets it before the call, and with how a shell line ended
    cwd: str
    input_tokens: int = 0
    result_tokens: int = 0
    failed: bool = False
    read: Read | None = None
    delegated: Sequence["Call"] | None = None  # the calls of the subagent that it started, if they are recorded
    output: str = ""  # the start of what a shell line printed

    @property
    def has_unread_subagent(self) -> bool:
        return self.tool.kind == "agent" and self.delegated is None


class HostText(NamedTuple):
    """What the host added to the conversation by itself, such as a skill's body. Instructions are left out."""

    tokens: int


class Compaction(NamedTuple):
    """The context was replaced by a summary, or cleared."""

    summary_tokens: int = 0


class Interruption(NamedTuple):
    """The user or an error stopped the turn, so no hook was told of its end."""


Step = Prompt | Request | Call | HostText | Compaction | Interruption


class Offer(NamedTuple):
    """Something that the host describes to the model in every request, so that the model can call it."""

    kind: str  # "tool", "skill", "subagent", or "server" for an MCP server's own instructions
    name: str


class Recording(NamedTuple):
    id: str
    host: str
    launched_in: str  # the folder
    started: float  # in seconds since the epoch
    steps: Sequence[Step]
    is_partial: bool = False  # some of its transcript could not be read
    path: str = ""  # of its transcript
    offers: Mapping[Offer, int] = {}  # with the tokens of each, where the transcript has them
