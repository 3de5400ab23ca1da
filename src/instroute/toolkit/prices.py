"""The prices that the user has set."""

import os

from instroute.routing.router import Router
from instroute.text.prices import Prices


def prices_in_use(library: str | os.PathLike[str] | None = None, *, cwd: str | os.PathLike[str] = ".") -> Prices:
    """Return the prices that `library` sets, or else the libraries around `cwd`. Without any, the defaults apply."""
    router = Router(library, cwd=cwd)
    if not router.libraries:
        return Prices()
    return Prices(*router.read(lambda index: index.config.prices))
