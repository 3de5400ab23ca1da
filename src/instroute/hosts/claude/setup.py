"""Claude Code's settings, and what can keep it from running a hook."""

from functools import partial
from pathlib import Path

from instroute.events import OFF_VALUES
from instroute.hosts.claude.native.paths import FOLDER_VARIABLE, LOCAL_SETTINGS, SHARED_SETTINGS
from instroute.hosts.claude.policy import policy_obstacles
from instroute.hosts.claude.protocol import HOST
from instroute.hosts.config_files import check_switch
from instroute.hosts.installed_plugin import InstalledPlugin
from instroute.hosts.native import DependOn, NativeContext
from instroute.hosts.recordings import Recording
from instroute.hosts.setup import HostSetup, Obstacle, Registration
from instroute.project.worktrees import main_checkout


class ClaudeCodeSetup(HostSetup):
    protocol = HOST
    title = "Claude Code"
    position = 1

    signs_of_use = (".claude", "CLAUDE.md", "CLAUDE.local.md")
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    files_to_split = ("CLAUDE.md", ".claude/CLAUDE.md")

    local_settings = LOCAL_SETTINGS
    shared_settings = SHARED_SETTINGS
    user_settings = "settings.json"
    folder_variable = FOLDER_VARIABLE

    git_bash_variable = "CLAUDE_CODE_GIT_BASH_PATH"

    tokens_billed = 1.17  # measured on 270 conversations
    tokens_around_files = 43
    tokens_around_file = 15
    tokens_around_reply = 12  # 7 for newer models, and 17 for older ones

    def native_context(self, start: Path, depend_on: DependOn) -> NativeContext:
        from instroute.hosts.claude.native.routing import load_native
        from instroute.hosts.native_reader import read_native

        return read_native(load_native, start, depend_on)

    def nested_context(self, start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
        from instroute.hosts.claude.native.routing import load_nested
        from instroute.hosts.native_reader import read_native

        return read_native(partial(load_nested, folder), start, depend_on)

    def find_transcripts(self, root: Path) -> list[Path]:
        from instroute.hosts.claude.recording import find_transcripts

        return find_transcripts(self.user_folder, root)

    def read_transcript(self, path: Path) -> Recording | None:
        from instroute.hosts.claude.recording import read_transcript

        return read_transcript(path)

    def installed_plugins(self, root: Path) -> list[InstalledPlugin]:
        from instroute.hosts.claude.plugin import find_plugins

        user, shared, local = (self.settings_path(scope, root) for scope in ("user", "shared", "local"))
        return find_plugins(self.user_folder, root, [user, shared, *self.inherited_settings(root), local])

    def inherited_settings(self, root: Path) -> list[Path]:
        # In a worktree, it also reads the personal file of the main checkout.
        main = Path(main_checkout(root))
        if main != root and (main / ".git").is_dir():
            return [main / self.local_settings]
        return []

    def finds_hook_from_subfolder(self, root: Path, scopes: list[str]) -> bool:
        # It looks for the personal file at the top of the repository, but for the shared one only where it starts.
        return "local" in scopes and (root / ".git").exists()

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        paths = [self.settings_path(scope, root) for scope in ("user", "shared", "local")]
        obstacles = check_switch(paths, "disableAllHooks", off=[True])
        obstacles += check_switch(paths, "env.INSTROUTE", off=OFF_VALUES)
        return obstacles + policy_obstacles(is_plugin=not registration.entries)


SETUP = ClaudeCodeSetup()
