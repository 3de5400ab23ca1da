"""`instroute uninstall` takes the hook out again."""

from instroute.cli.install import make_command
from instroute.setup.uninstall import plan_uninstall

command = make_command("uninstall", plan_uninstall, "Take the hook out of a coding agent's settings.", needs_host=False)
