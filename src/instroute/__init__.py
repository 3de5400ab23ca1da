"""Send a coding agent only the instructions that a prompt needs, once.

The public names load on first use, because the hook imports this package on every prompt.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.contract.hookspecs import hookimpl as hookimpl
    from instroute.contract.results import BudgetError as BudgetError
    from instroute.contract.results import Outline as Outline
    from instroute.contract.results import Part as Part
    from instroute.contract.results import Trimmed as Trimmed
    from instroute.contract.session import Project as Project
    from instroute.contract.session import Session as Session
    from instroute.contract.session import Settings as Settings
    from instroute.errors import Fault as Fault
    from instroute.errors import InstrouteError as InstrouteError
    from instroute.events import AddContext as AddContext
    from instroute.events import Decline as Decline
    from instroute.events import Edit as Edit
    from instroute.events import Event as Event
    from instroute.events import On as On
    from instroute.events import Tool as Tool
    from instroute.plugins.history.assemble import assemble as assemble
    from instroute.plugins.history.trimming import trim as trim
    from instroute.plugins.memory.api import Memory as Memory
    from instroute.plugins.summarize.summary import summarize as summarize
    from instroute.routing.plugin_access import Plugins as Plugins
    from instroute.routing.router import Conversation as Conversation
    from instroute.routing.router import Routed as Routed
    from instroute.routing.router import Router as Router

_HOMES = {
    "AddContext": "events",
    "BudgetError": "contract.results",
    "Conversation": "routing.router",
    "Decline": "events",
    "Edit": "events",
    "Event": "events",
    "Fault": "errors",
    "InstrouteError": "errors",
    "Memory": "plugins.memory.api",
    "On": "events",
    "Outline": "contract.results",
    "Part": "contract.results",
    "Plugins": "routing.plugin_access",
    "Project": "contract.session",
    "Routed": "routing.router",
    "Router": "routing.router",
    "Session": "contract.session",
    "Settings": "contract.session",
    "Tool": "events",
    "Trimmed": "contract.results",
    "assemble": "plugins.history.assemble",
    "hookimpl": "contract.hookspecs",
    "summarize": "plugins.summarize.summary",
    "trim": "plugins.history.trimming",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'instroute' has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(f"instroute.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
