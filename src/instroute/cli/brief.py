"""`instroute brief` prints the method in brief.md, fitted to this project, for the user's own agent to follow."""

from pathlib import Path
from string import Template

import click

from instroute.hosts.setup import host_setups
from instroute.project.boundary import real_path, stays_inside
from instroute.project.root import PROJECT_LIBRARY, find_root
from instroute.terminal import examples, say
from instroute.text.display import counted
from instroute.text.estimate import likely_tokens

_MIN_CONVERSATIONS = 5  # the one in which the agent reads the brief is among them
_WITH_CONVERSATIONS = {
    "deny": "Propose that only where the instructions allow no exception, and the replay below shows no false hold.",
    "replay": """\
Then run `instroute replay --library DRAFT`. It shows the holds that the checks would have made in past conversations.
With `--json`, `holds` lists them all. A hold is false if the rule was kept in another way, or did not apply.

- Where a command that ran in a duty's place is as good, add it as an alternative. Narrow `paths` and patterns.
- Replay again after each change. Drop a check if more than one of its holds in four is still false.
- A check with no hold costs nothing. Keep it if breaking the rule would do real harm.""",
}
_WITHOUT_CONVERSATIONS = {
    "deny": "Do not propose that here, since no replay can show that it is safe.",
    "replay": """\
There are too few past conversations to replay. So search the code for each `writes` pattern, and look in `git log` for
changes to each banned path. Drop a check that the maintainers' own ordinary work would have met.""",
}


@click.command("brief", epilog=examples("brief"))
def command() -> None:
    """Print the steps by which your agent sets this project up.

    Tell your agent: "Run `instroute brief` and follow it."
    It mends the instructions, turns duties and bans into checks, and tries them on your past conversations.
    It asks before it writes anything. This command itself changes nothing, and calls no model.
    """
    from instroute.replay.sources import transcripts_of  # late, since `instroute --help` loads every command

    root = Path(find_root(real_path(Path.cwd())))
    conversations = len(transcripts_of(root))
    parts = _WITH_CONVERSATIONS if conversations >= _MIN_CONVERSATIONS else _WITHOUT_CONVERSATIONS
    method = Template(Path(__file__).with_name("brief.md").read_text(encoding="utf-8"))
    say(method.substitute(parts, facts=_facts(root, conversations)).rstrip())


def _facts(root: Path, conversations: int) -> str:
    names = dict.fromkeys(name for host in host_setups().values() for name in host.instruction_files)
    files = [_sized(name, root) for name in names if (root / name).is_file() and stays_inside(root / name, root)]
    library = f"`instroute init` has not been run, so there is no `{PROJECT_LIBRARY}/`."
    if (root / PROJECT_LIBRARY).is_dir():
        library = f"`{PROJECT_LIBRARY}/` exists. `instroute list` shows its instructions: repeat none of its checks."
    facts = [
        f"Instruction files: {', '.join(files) or 'none'}. Subfolders may have more.",
        f"It has {counted(conversations, 'past conversation')} that instroute can read.",
        library,
    ]
    return "\n".join(f"- {fact}" for fact in facts)


def _sized(name: str, root: Path) -> str:
    path = root / name
    if path.is_symlink():
        return f"{name} (a link)"
    return f"{name} (about {likely_tokens(path.read_text(encoding='utf-8', errors='replace')):,} tokens)"
