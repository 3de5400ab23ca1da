"""Rewriting relative links and anchors, so that they lead where they did before a split or a join."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from instroute.plugins.split.blocks import CODE_SPAN

# Code is matched first, so that a link in it stays as it is.
_CODE_OR_LINK = re.compile(
    rf"{CODE_SPAN.pattern}|^ *+(?P<fence>```|~~~)(?s:.*?)(?:^ *+(?P=fence)|\Z)"
    r"|(?P<before>\]\(<?|^ {0,3}\[(?!\^)[^\[\]\n]++\]: *+<?|\b(?:src|href)=\")(?P<target>[^\s()<>\"]++)",
    re.MULTILINE,
)
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*+:|[/~$]")
_UNSAFE_IN_URL = re.compile(r"[\s\"#%()<>?]")  # letters of any script stay readable


class Relinker(NamedTuple):
    """Rewrites the links of one split file. Every path is from the project's root."""

    source_file: str
    anchor_files: dict[str, str]  # the file that now has each heading

    def rewrite(self, text: str, file: str) -> str:
        """Return `text` as it must read in `file`."""
        return _with_targets(text, lambda target: self._new_target(target, file))

    def _new_target(self, target: str, file: str) -> str:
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
    """Rewrites links for the joined file, in which a link to one of its topics leads to a heading."""

    source_file: str
    anchors: dict[str, str]  # of each topic's first heading, by its path

    def rewrite(self, text: str, file: str) -> str:
        """Return `text`, which is in `file`, as it must read in the joined file."""
        return _with_targets(text, lambda target: self._new_target(target, file))

    def canonical(self, text: str) -> str:
        """Return a text of the joined file in a form that is the same before a split and after a join."""
        return _with_targets(self.rewrite(text, self.source_file), self._canonical_target)

    def _new_target(self, target: str, file: str) -> str:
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
        return _moved(target, file, self.source_file)

    def _canonical_target(self, target: str) -> str:
        return target if _NOT_RELATIVE.match(target) else posixpath.normpath(unquote(target))


def _with_targets(text: str, new_target: Callable[[str], str]) -> str:
    def replace(match: re.Match[str]) -> str:
        if not match["target"]:
            return match[0]
        return match["before"] + new_target(match["target"])

    return _CODE_OR_LINK.sub(replace, text)


def _moved(target: str, old_file: str, new_file: str) -> str:
    """Return the target that leads from `new_file` where `target` does from `old_file`."""
    address = re.split(r"/?(?:[#?]|\Z)", target)[0]
    return relative_url(resolve(address, old_file), new_file) + target[len(address) :]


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
