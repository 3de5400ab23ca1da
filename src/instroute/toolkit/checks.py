"""Finding the mistakes in a library, as `instroute check` does."""

from instroute.cli.checks import Checked, check_library

__all__ = ["Checked", "check_library"]
