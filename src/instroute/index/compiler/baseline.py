"""What the host would have loaded without instroute, which is what every saving is measured against.

A topic that the host's own files link to is taken to have stood in the place of its link, as it did before `split`.
No other instruction would have been loaded, so to send one is a cost.
"""

import os
import re
from collections.abc import Callable, Collection
from urllib.parse import unquote

from instroute.hosts.native import NativeContext
from instroute.library.model import Instruction
from instroute.project.root import PROJECT_LIBRARY

_LINK_INTO_LIBRARY = re.compile(rf"{re.escape(PROJECT_LIBRARY)}/instructions/[^\s()<>`]+?\.md")


def linking_lines(native: NativeContext, root: str) -> dict[str, set[str]]:
    """Return the lines of the host's own files that link into the project's library, each with its targets."""
    lines = {}
    for file in native.files:
        for line in file.text.splitlines() if PROJECT_LIBRARY in file.text else ():
            targets = _LINK_INTO_LIBRARY.findall(unquote(line))
            if targets:
                lines[line] = {os.path.normpath(os.path.join(root, target)) for target in targets}
    return lines


def moved_tokens(topics: Collection[Instruction], native: NativeContext, root: str, count: Callable[[str], int]) -> int:
    """Return how much longer the host's files would be with `topics` back in them."""
    if not topics:
        return 0
    paths = {topic.path for topic in topics}
    links = [line for line, targets in linking_lines(native, root).items() if not targets.isdisjoint(paths)]
    # A topic repeats the heading that stays above its link.
    headings = {line for file in native.files for line in file.text.splitlines() if line.startswith("#")}
    first_lines = [section.text.partition("\n")[0] for topic in topics for section in topic.sections]
    repeated = [line for line in first_lines if line in headings]
    return max(0, sum(topic.tokens for topic in topics) - sum(count(f"{line}\n") for line in links + repeated))
