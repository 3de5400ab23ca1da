"""Setting a project up, and finding out how its coding agents are set up."""

from instroute.contract.results import InitPlan, UninstallPlan
from instroute.hosts.setup import HostSetup, host_setup, hosts_in_use
from instroute.setup.hook_command import find_script, python_command
from instroute.setup.initialize import Initialized, initialize
from instroute.setup.json_text import JsonText
from instroute.setup.settings_file import hook_scopes
from instroute.setup.shells import line_to_type

__all__ = [
    "HostSetup",
    "InitPlan",
    "Initialized",
    "JsonText",
    "UninstallPlan",
    "find_script",
    "hook_scopes",
    "host_setup",
    "hosts_in_use",
    "initialize",
    "line_to_type",
    "python_command",
]
