"""What each client needs in order to talk to the scripted model, with updates and telemetry off."""

import json

from .model import URL

KEY = "dummy-key-for-the-scripted-model"

ENVIRONMENT = {
    # Claude Code
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": KEY,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
    # Codex
    "RIG_API_KEY": KEY,
    # Gemini CLI
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_API_KEY": KEY,
    # Copilot CLI
    "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
    "COPILOT_PROVIDER_API_KEY": KEY,
    "COPILOT_MODEL": "gpt-4.1",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
}

MACHINE_WIDE_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/github-copilot")

CODEX_CONFIG = """\
model_provider = "rig"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.rig]
name = "rig"
base_url = "{url}/v1"
env_key = "RIG_API_KEY"
wire_api = "responses"

[projects.{project}]
trust_level = "trusted"
"""

GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


def home_files(client, project):
    """The client's settings by their path under HOME, as for a user who trusts the project."""
    folder = str(project)
    return {
        "claude": {},
        "codex": {".codex/config.toml": CODEX_CONFIG.format(url=URL, project=json.dumps(folder))},
        "gemini": {
            ".gemini/settings.json": json.dumps(GEMINI_SETTINGS),
            ".gemini/trustedFolders.json": json.dumps({folder: "TRUST_FOLDER"}),
        },
        "copilot": {".copilot/config.json": json.dumps({"trustedFolders": [folder]})},
    }[client]
