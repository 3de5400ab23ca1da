"""The plugins as a project has set them up, for use outside the hook."""

import os

from instroute.contract.discovery import installed_plugins
from instroute.contract.registry import Registry
from instroute.contract.session import Project
from instroute.routing.router import Router


class Plugins(Registry):
    """The installed plugins, with the settings of `library`, or else of the libraries around `cwd`."""

    def __init__(self, library: str | os.PathLike[str] | None = None, *, cwd: str | os.PathLike[str] = ".") -> None:
        router = Router(library, cwd=cwd)
        settings = {}
        if router.libraries:
            settings = router.read(lambda index: index.config.plugins)
        super().__init__(installed_plugins(), settings, project=Project(router.libraries))
