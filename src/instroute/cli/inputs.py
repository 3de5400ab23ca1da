"""Reading the arguments that several commands share: the library and the prompt."""

import sys

from instroute.errors import InstrouteError
from instroute.routing.router import Router
from instroute.text.files import decode_piped


def router_for(library: str | None) -> Router:
    """Return a router on `library`, or else on the libraries around the working folder. Raise if there is none."""
    router = Router(library)
    if not router.libraries:
        raise InstrouteError("There is no library (.instroute/) here. Run `instroute init`, or pass --library.")
    return router


def read_prompt(arguments: tuple[str, ...]) -> str:
    """Join the arguments into a prompt, or read it from standard input if they are "-"."""
    if arguments == ("-",):
        return decode_piped(sys.stdin.buffer.read(), "replace")
    return " ".join(arguments)
