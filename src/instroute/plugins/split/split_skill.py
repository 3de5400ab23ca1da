"""`instroute init --split-skill`: the skill with which the user's own agent writes a plan."""

from collections.abc import Mapping
from pathlib import Path

import click

from instroute.project.boundary import check_destination
from instroute.toolkit.setup import HostSetup, InitPlan, host_setup, hosts_in_use

NAME = "instroute-split"
_COMMON_FOLDER = ".agents/skills"
_OWN_FOLDERS = {"claude": ".claude/skills"}  # of the hosts that do not read the common one
_DEFAULT_HOST = "claude"


def plan_skill(root: Path, options: Mapping[str, object]) -> InitPlan:
    """Plan the skill's files if they are asked for."""
    hosts = _hosts(root)
    skills = sorted({_OWN_FOLDERS.get(host.name, _COMMON_FOLDER) for host in hosts})
    paths = [root / folder / NAME / "SKILL.md" for folder in skills]
    if options.get("split_skill"):
        return _plan_files(paths, root)
    has_skill = all(path.is_file() for path in paths) or all(host.has_plugin(root) for host in hosts)
    return InitPlan(json={"split_skill": has_skill})


def _hosts(root: Path) -> list[HostSetup]:
    """Return the hosts that `init` sets up."""
    command = click.get_current_context(silent=True)
    named = command.params.get("hosts", ()) if command else ()
    return [host_setup(name) for name in named] or hosts_in_use(root) or [host_setup(_DEFAULT_HOST)]


def _plan_files(paths: list[Path], root: Path) -> InitPlan:
    for path in paths:
        check_destination(path, root, own=path.parent)
    text = (Path(__file__).parent / "skills" / NAME / "SKILL.md").read_bytes()
    folders = " and ".join(f"{path.parent.relative_to(root).as_posix()}/" for path in paths)
    return InitPlan(
        files=dict.fromkeys(paths, text),
        lines=[f'The split skill is in {folders}. Tell your agent: "Use the {NAME} skill."'],
        json={"split_skill": True},
    )
