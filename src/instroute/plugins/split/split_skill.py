"""`instroute init --split-skill`: the skill with which the user's own agent writes a plan."""

from collections.abc import Mapping
from pathlib import Path

import click

from instroute.project.boundary import check_destination, stays_inside
from instroute.toolkit.setup import HostSetup, InitPlan, host_setup, hosts_in_use, is_split

NAME = "instroute-split"
_COMMON_FOLDER = ".agents/skills"
_OWN_FOLDERS = {"claude": ".claude/skills"}  # of the hosts that do not read the common one
_DEFAULT_HOST = "claude"
_COMMON_FILE = "AGENTS.md"
# Below about 3,000 tokens, a split can cost more than it saves. The upper end is the limit of `split`.
_BYTES_WORTH_A_PLAN = range(12_000, 500_001)


def plan_skill(root: Path, options: Mapping[str, object]) -> InitPlan:
    """Plan the skill's files if they are asked for. Otherwise, only offer them."""
    hosts = _hosts(root)
    skills = sorted({_OWN_FOLDERS.get(host.name, _COMMON_FOLDER) for host in hosts})
    paths = [root / folder / NAME / "SKILL.md" for folder in skills]
    if options.get("split_skill"):
        return _plan_files(paths, root)
    if all(path.is_file() for path in paths) or all(host.has_plugin(root) for host in hosts):
        return InitPlan(json={"split_skill": True})
    return InitPlan(lines=_offer(root, hosts), json={"split_skill": False})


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


def _offer(root: Path, hosts: list[HostSetup]) -> list[str]:
    names = [name for host in hosts for name in host.files_to_split]
    for name in (*names, _COMMON_FILE):
        if _is_worth_a_plan(root / name, root):
            return [f"Your agent can plan the best split of {name}. To give it the skill: instroute init --split-skill"]
    return []


def _is_worth_a_plan(path: Path, root: Path) -> bool:
    if not stays_inside(path, root) or not path.is_file() or path.stat().st_size not in _BYTES_WORTH_A_PLAN:
        return False
    return not is_split(path)
