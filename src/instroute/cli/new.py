"""`instroute new` starts an instruction file from a template."""

from pathlib import Path

import click

from instroute.cli.inputs import router_for
from instroute.errors import InstrouteError
from instroute.library.folder import LibraryFolder, name_of
from instroute.project.files import one_writer, write_new
from instroute.project.walk import MARKDOWN
from instroute.storage.stamps import Watch
from instroute.terminal import examples, json_option, library_option, say_json, say_lines, say_next

_FORBIDDEN_ON_WINDOWS = set('<>:"|?*')
_TEMPLATE = """\
---
# What this file is about and when it applies, in the words that a prompt would use.
description:
# Words or phrases in a prompt that always bring it, such as [migration, alter table].
keywords: []
# Prompts that should bring it. `instroute check` tries each.
examples: []
# To hold a commit once if a check has not run since the last edit:
# commands: [git commit]
# requires: [make test]
# Or, to forbid a command (with "deny: once", the agent may insist):
# commands: [npm install, "!npm install -g"]
# deny: true
# Or, to hold an edit once if it adds text that matches a regular expression:
# writes: ['console\\.log']
---
# {title}

<!-- Write the rules here, on one topic. Comments and frontmatter are never sent. -->
"""


@click.command("new", epilog=examples("new backend/api"))
@click.argument("name")
@library_option
@json_option
def command(name: str, library: str | None, as_json: bool) -> None:
    """Start an instruction file, such as "git" or "backend/api"."""
    kind, folder = router_for(library).libraries[-1]
    with one_writer():
        path = _create_instruction(kind, folder, name)
    if as_json:
        say_json({"path": str(path)})
    else:
        say_lines(f"Created {path}")
        say_next("Fill in its description, keywords and rules, then run:", "instroute check")


def _create_instruction(kind: str, folder: str, written: str) -> Path:
    """Create the instruction called `written` in the library at `folder`, and return its path."""
    name = name_of(written)
    if not written.isprintable() or not _is_usable(name):
        raise InstrouteError(f'"{written}" cannot name an instruction. Use a name such as "git" or "backend/api".')
    path = Path(folder, "instructions", f"{name}.md")
    LibraryFolder(kind, folder, Watch()).confine(str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    _refuse_if_taken(path)
    write_new(path, _TEMPLATE.format(title=_title_of(path)))
    return path


def _is_usable(name: str) -> bool:
    """Return whether a file of this name is valid on every system, and would be found in a library."""
    if _FORBIDDEN_ON_WINDOWS.intersection(name):
        return False
    return not any(map(_is_skipped, name.split("/")))


def _is_skipped(part: str) -> bool:
    return not part.strip() or part.startswith(".") or part == "node_modules"


def _refuse_if_taken(path: Path) -> None:
    """Raise if a file has the same name, in any case and with any Markdown suffix."""
    for other in path.parent.iterdir():
        if other.suffix.lower() in MARKDOWN and name_of(other.name).casefold() == path.stem.casefold():
            raise InstrouteError("exists already. Edit it, or choose another name.", other)


def _title_of(path: Path) -> str:
    title = path.stem.replace("-", " ").replace("_", " ")
    return title[0].upper() + title[1:]
