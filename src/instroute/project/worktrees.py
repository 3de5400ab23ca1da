"""Telling a linked git worktree from a main checkout, without running git."""

import os

from instroute.errors import InstrouteError
from instroute.project.root import checkout_of
from instroute.text.files import FilePath, read_text

_MAX_LINK_BYTES = 4096


def common_git_folder(checkout: FilePath) -> str | None:
    """Return the git folder that a linked worktree shares with its repository, or None for any other folder.

    A `.git` file can point to any repository, so it counts only if that repository points back to the worktree.
    """
    checkout = os.path.realpath(checkout)
    git_file = os.path.join(checkout, ".git")
    try:
        private = _folder_named_in(git_file)
        names_it_back = _folder_named_in(os.path.join(private, "gitdir")) == git_file
    except InstrouteError:
        return None
    common, parent_name = os.path.split(os.path.dirname(private))
    is_inside_checkout = private.startswith(os.path.join(checkout, ""))
    if names_it_back and parent_name == "worktrees" and not is_inside_checkout:
        return common
    return None


def main_checkout(checkout: FilePath) -> str:
    """Return the main checkout, or the bare repository, of a linked worktree. Any other checkout is its own."""
    common = common_git_folder(checkout)
    if common is None:
        return os.fspath(checkout)
    if os.path.basename(common) == ".git":
        return os.path.dirname(common)
    return common


def project_around(folder: str, root: str) -> str | None:
    """Return the project `root` in the checkout that contains `folder`, or None if that is another repository's."""
    own = checkout_of(root)
    checkout = checkout_of(folder)
    if own is None or checkout is None:
        return None
    if os.path.realpath(checkout) == os.path.realpath(own):
        return root
    if os.path.realpath(main_checkout(checkout)) != os.path.realpath(main_checkout(own)):
        return None
    return os.path.normpath(os.path.join(checkout, os.path.relpath(root, own)))


def _folder_named_in(file: str) -> str:
    named = read_text(file, file, _MAX_LINK_BYTES).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(file), named))
