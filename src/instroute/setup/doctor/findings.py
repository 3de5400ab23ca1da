"""What a check reports."""

from typing import NamedTuple

from instroute.hosts.setup import HostSetup, Registration


class Diagnosis(NamedTuple):
    """One finding of `doctor`."""

    host: str  # "" for a finding on the project as a whole
    status: str  # "ok", "warning" or "fault"
    message: str
    remedy: str = ""
    milliseconds: int | None = None


def install_command(host: HostSetup, scope: str = "local") -> str:
    command = f"instroute install --host {host.name}"
    if scope == "local":
        return command
    return f"{command} --{scope}"


def registration_fault(host: HostSetup, registration: Registration, problem: str, remedy: str = "") -> Diagnosis:
    """Report a fault in one settings file. By default, the remedy is to install there again."""
    remedy = remedy or install_command(host, registration.scope)
    return Diagnosis(host.name, "fault", f"{registration.path}: {problem}", remedy)
