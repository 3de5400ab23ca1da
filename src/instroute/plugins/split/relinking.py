"""Rewriting relative links and anchors, so that they lead where they did before a split or a join."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from instroute.plugins.split.blocks import Block
from instroute.text.markdown import CODE_SPAN

# Code is matched first, so that a link in it stays as it is.
_CODE_OR_LINK = re.compile(
    rf"{CODE_SPAN.pattern}|^ *+(?P<fence>```|~~~)(?s:.*?)(?:^ *+(?P=fence)|\Z)"
    r"|(?P<before>\]\(<?|^ {0,3}\[(?!\^)[^\[\]\n]++\]: *+<?|\b(?:src|href)=\")(?P<target>[^\s()<>\"]++)",
    re.MULTILINE,
)
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*+:|[/~$]")
_UNSAFE_IN_URL = re.compile(r"[\s\"#%()<>?]")  # letters of any script stay readable


def relink(block: Block, file: str, new_target: Callable[[str, str], str]) -> str:
    """Return the block's text with `new_target(target, file)` in the place of each link's target."""

    def replace(match: re.Match[str]) -> str:
        if not match["target"]:
            return match[0]
        return match["before"] + new_target(match["target"], file)

    if block.kind in ("code", "frontmatter"):
        return block.text
    return _CODE_OR_LINK.sub(replace, block.text)


class Relinker(NamedTuple):
    """Rewrites the links of one split file. Every path is from the project's root."""

    source_file: str
    anchor_files: dict[str, str]  # the file that now has each heading

    def new_target(self, target: str, file: str) -> str:
        if target.startswith("#"):
            anchor_file = self.anchor_files.get(target[1:].lower(), file)
            if anchor_file == file:
                return target
            return relative_url(anchor_file, file) + target
        if file == self.source_file or _NOT_RELATIVE.match(target):
            return target
        source_folder = relative_url(posixpath.dirname(self.source_file), file)
        return f"{source_folder}/{target.removeprefix('./')}"


class Unlinker(NamedTuple):
    """Rewrites links for the joined file, where a link to a topic becomes a link to that topic's heading."""

    source_file: str
    anchors: dict[str, str]  # of each topic's first heading, by its path

    def key(self, block: Block) -> str:
        """Return the text of a block of the joined file, in a form that a split and a join leave unchanged."""
        return relink(block, self.source_file, self._normal_target).strip("\n")

    def _normal_target(self, target: str, file: str) -> str:
        if _NOT_RELATIVE.match(target):
            return target
        return posixpath.normpath(unquote(self.new_target(target, file)))

    def new_target(self, target: str, file: str) -> str:
        if target.startswith("#") or _NOT_RELATIVE.match(target):
            return target
        address, _, anchor = target.partition("#")
        path = resolve(address, file)
        if path in self.anchors:
            return f"#{anchor or self.anchors[path]}"
        if file == self.source_file:
            return target
        if anchor and path == self.source_file:
            return f"#{anchor}"
        address = re.split(r"/?(?:[#?]|\Z)", target)[0]  # a final slash and a query stay as written
        return relative_url(resolve(address, file), self.source_file) + target[len(address) :]


def resolve(address: str, from_file: str) -> str:
    """Return the path to which a relative link leads."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(from_file), unquote(address)))


def anchor_of(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def relative_url(path: str, from_file: str) -> str:
    folder = posixpath.dirname(from_file)
    root = "/_" * (path.count("..") + 1)  # deep enough for a path that leaves the project
    relative = posixpath.relpath(f"{root}/{path}", f"{root}/{folder}")
    return _UNSAFE_IN_URL.sub(lambda unsafe: quote(unsafe[0]), relative)
