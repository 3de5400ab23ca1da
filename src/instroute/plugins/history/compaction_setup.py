"""`instroute init --trim-history` writes a Claude Code plugin that hands compaction to the trimmer."""

import json
from pathlib import Path

from instroute.project.boundary import check_destination, real_path
from instroute.toolkit.setup import InitPlan, UninstallPlan, hook_scopes, python_command

HOST = "claude"
# Claude Code loads a plugin from here with no flag and no setting, once the user trusts the project.
FOLDER = ".claude/skills/instroute-history"
MODULE = "hooks/register.ts"
MANIFEST = {"name": "instroute-history", "version": "1.0.0", "description": "Compacts by trimming the history."}


def plan_trimming(root: Path, *, requested: bool) -> InitPlan:
    """Plan the plugin's files if they are `requested`. If they are there already, any `init` repairs them."""
    folder = root / FOLDER
    if not requested and not (folder / MODULE).is_file():
        return InitPlan(json={"trim_history": False})
    files = {}
    for name, text in _plugin_files(root).items():
        check_destination(folder / name, root, own=folder)
        files[folder / name] = text.encode()
    return InitPlan(
        files=files,
        hosts=[HOST] if requested else [],
        lines=[f"Once you trust this folder, Claude Code compacts by trimming. To stop that, delete {FOLDER}/."],
        json={"trim_history": True},
    )


def plan_removal(root: Path, host: str, scope: str) -> UninstallPlan | None:
    """Plan to delete the plugin along with the personal hook, which `init` wrote with it, or with the last hook."""
    folder = root / FOLDER
    if host != HOST or not folder.is_dir():
        return None
    if scope != "local" and set(hook_scopes(root)[HOST]) - {scope}:
        return UninstallPlan(lines=[f"Claude Code still compacts by trimming. To stop that, delete {FOLDER}/."])
    files = [folder / name for name in reversed(_plugin_files(root))]  # .gitignore last, in case this is cut short
    own = real_path(folder.parent) / folder.name
    if any(real_path(file) != own / file.relative_to(folder) for file in files):
        return UninstallPlan(lines=[f"{FOLDER}/ is or contains a symlink, so it stays. Delete it yourself."])
    subfolders = sorted({file.parent for file in files} - {folder})
    return UninstallPlan(
        deleted=[*files, *subfolders, folder, folder.parent],
        title=f"the plugin that compacts by trimming, {FOLDER}/",
    )


def _plugin_files(root: Path) -> dict[str, str]:
    command = python_command("from instroute.plugins.history.compaction import main", root)
    template = Path(__file__).with_name("register.ts").read_text(encoding="utf-8")
    return {
        ".gitignore": "# This plugin has a local path.\n*\n",
        ".claude-plugin/plugin.json": json.dumps(MANIFEST) + "\n",
        "hooks/hooks.json": '{"modules": ["./register.ts"]}\n',
        MODULE: template.replace("COMMAND = []", f"COMMAND = {json.dumps(command)}"),
    }
