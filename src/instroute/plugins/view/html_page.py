"""Rendering the page from its templates, writing it to a private file, and opening it in the browser."""

import base64
import datetime
import hashlib
import os
import re
import sys
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

import jinja2

from instroute import InstrouteError
from instroute.plugins.audit.report import Audit
from instroute.plugins.view.conversations import list_conversations
from instroute.plugins.view.library import list_library
from instroute.plugins.view.notes import list_notes
from instroute.storage.atomic import replace_file
from instroute.storage.folders import PLUGIN_PREFIX, private_folder
from instroute.text.display import counted
from instroute.text.prices import describe_prices, show_dollars
from instroute.toolkit.replay import Report

_SCRIPTS = ("page.js", "conversations.js", "notes.js")
_PAGE_START = re.compile(r"(?s)<!doctype html>.*require-trusted-types-for.* · instroute</title>".encode())
_PAGE_START_BYTES = 4000


def render_page(root: Path, report: Report, audit: Audit) -> str:
    """Return the HTML for the project at `root`."""
    style = _read_asset("page.css")
    script = "\n".join(map(_read_asset, _SCRIPTS))
    template = _environment().get_template("page.html")
    return template.render(
        project=root.name,
        written=datetime.datetime.now(),
        report=report,
        audit=audit,
        prices=describe_prices(report.prices),
        unit="commit" if report.source == "git log" and report.conversations else "conversation",
        conversations=list_conversations(report),
        library=list_library(root, report),
        memory=list_notes(root),
        style=style,
        script=script,
        policy=_security_policy(style, script),
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("instroute.plugins.view"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(counted=counted, dollars=show_dollars, number="{:,}".format, percent=_percent)
    environment.globals["link"] = _link
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _link(tab: str, **choices: object) -> str:
    """Return the address of a place on the page, as page.js reads it."""
    return f"#{tab}?{urlencode(choices, errors='replace')}"


def _percent(share: float) -> str:
    if abs(share) < 0.1:
        return f"{share:.1%}"
    return f"{share:.0%}"


def _read_asset(name: str) -> str:
    return (Path(__file__).parent / "templates" / name).read_text(encoding="utf-8")


def _security_policy(style: str, script: str) -> str:
    """Allow the page's own style and script, and nothing else: no request, and no markup made from a string."""
    directives = [
        "default-src 'none'",
        f"style-src {_hash_source(style)}",
        f"script-src {_hash_source(script)}",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join(directives)


def _hash_source(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def choose_file(output: Path | None, root: Path) -> Path:
    """Return `output`, or else the project's own file in the plugin's folder, where old files expire."""
    if output:
        if not output.parent.is_dir():
            raise InstrouteError("is not a folder. Create it, or give another --output.", output.parent)
        if output.exists() and not output.is_file():
            raise InstrouteError("is not an ordinary file. Give another --output.", output)
        if os.path.lexists(output) and not _is_page(output):
            raise InstrouteError("exists, and is not a page that `view` wrote. Give another --output.", output)
        return output.absolute()
    folder = private_folder("state", f"{PLUGIN_PREFIX}view")
    if not folder:
        raise InstrouteError("There is no private folder for the page. Name a file with --output.")
    code = hashlib.sha256(os.fsencode(root)).hexdigest()
    return Path(folder, f"{code[:12]}.html")


def _is_page(file: Path) -> bool:
    if not file.exists():  # a symlink that leads nowhere
        return False
    with file.open("rb") as stream:
        return bool(_PAGE_START.match(stream.read(_PAGE_START_BYTES)))


def write_page(file: Path, page: str) -> None:
    # UTF-8 cannot encode a lone surrogate. Its escape is harmless in HTML, and means the same character in JSON.
    replace_file(file, page.encode("utf-8", "backslashreplace"), private=True, in_project=True)


def open_in_browser(file: Path) -> bool:
    """Open the page, and return whether that worked. Without a display, `webbrowser` would start a text browser."""
    has_display = sys.platform in ("darwin", "win32") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_display) and webbrowser.open(file.as_uri())
