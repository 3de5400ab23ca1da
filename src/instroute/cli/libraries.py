"""Finding the libraries that a command works on."""

from instroute.errors import InstrouteError
from instroute.routing.router import Router


def router_for(library: str | None) -> Router:
    """Return a router on `library`, or else on the libraries around here, of which there must be one."""
    router = Router(library)
    if not router.libraries:
        raise InstrouteError("There is no library here. Create one with `instroute init`, or pass --library.")
    return router
