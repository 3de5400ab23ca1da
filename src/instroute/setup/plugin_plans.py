"""Asking the plugins what they add to `init` and `uninstall`. All are asked, whatever config.yaml says."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click

from instroute.contract.discovery import installed_plugins
from instroute.contract.registry import Registry
from instroute.contract.results import InitPlan, UninstallPlan
from instroute.errors import InstrouteError
from instroute.project.boundary import check_destination, real_path, stays_inside
from instroute.project.files import read_bytes
from instroute.terminal import say_faults


def plugin_options() -> list[click.Option]:
    registry = Registry(installed_plugins(), {})
    options = []
    for answer in registry.collect("instroute_init_options", list):
        options += [option for option in answer if isinstance(option, click.Option)]
    return options


def plan_for_plugins(root: Path, options: Mapping[str, object]) -> InitPlan:
    """Return all the plans as one, with only the files that change. A plugin that fails is reported on stderr."""
    registry = Registry(installed_plugins(), {})
    files: dict[Path, bytes] = {}
    hosts: list[str] = []
    lines: list[str] = []
    json: dict[str, object] = {}
    for plan in registry.collect("instroute_init", InitPlan, root=root, options=options):
        files |= _changed_files(plan, root)
        hosts += plan.hosts
        lines += plan.lines
        json |= plan.json
    say_faults(registry.faults)
    return InitPlan(files=files, hosts=hosts, lines=lines, json=json)


def plan_removals(root: Path, host: str, scope: str) -> list[UninstallPlan]:
    """Return the plugins' parts of `uninstall`, each with only the paths that will go."""
    registry = Registry(installed_plugins(), {})
    plans = registry.collect("instroute_uninstall", UninstallPlan, root=root, host=host, scope=scope)
    say_faults(registry.faults)
    return [replace(plan, deleted=_deletable(plan.deleted, root)) for plan in plans]


def _deletable(paths: Sequence[Path], root: Path) -> list[Path]:
    deletable: list[Path] = []
    for path in paths:
        if path.is_symlink() or not stays_inside(path, real_path(root)):
            continue
        if path.is_file() or (path.is_dir() and set(path.iterdir()).issubset(deletable)):
            deletable.append(path)
    return deletable


def _changed_files(plan: InitPlan, root: Path) -> dict[Path, bytes]:
    changed = {}
    for path, content in plan.files.items():
        if not path.is_relative_to(root):
            raise InstrouteError("A plugin would write this outside the project; nothing was changed.", path)
        check_destination(path, root)
        if not path.exists() or read_bytes(path) != content:
            changed[path] = content
    return changed
