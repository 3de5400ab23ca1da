"""The shape that docs/architecture.md describes."""

import ast
import graphlib
import re
from pathlib import Path

import grimp
import pytest
from support import ROOT

import instroute
from instroute.hosts import host_names
from instroute.routing.state import State

SOURCE = Path(instroute.__file__).parent
PUBLIC = (
    "text",
    "storage",
    "project",
    "terminal",
    "shell",
    "hosts.claude.transcripts",
    "toolkit",
    "hosts.claude.native",
)
PLUGINS = [folder.name for folder in (SOURCE / "plugins").iterdir() if (folder / "__init__.py").exists()]
CORE = [path for path in SOURCE.rglob("*.py") if "plugins" not in path.relative_to(SOURCE).parts]


@pytest.fixture(scope="module")
def imports():
    """What each module imports, within functions and for type checking too."""
    graph = grimp.build_graph("instroute", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def is_within(module, package):
    return f"{module}.".startswith(f"{package}.")


def strings_in(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_built_in_plugin_imports_only_public_modules(imports, plugin):
    own = f"instroute.plugins.{plugin}"
    allowed = [own, *(f"instroute.{name}" for name in PUBLIC)]
    used = set().union(*(imported for module, imported in imports.items() if is_within(module, own)))
    assert [module for module in used - {"instroute"} if not any(is_within(module, ok) for ok in allowed)] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_manual_lists_each_public_module(name):
    assert f"`instroute.{name}" in (ROOT / "docs/writing-plugins.md").read_text(encoding="utf-8")


def test_no_import_is_circular(imports):
    # The package's own names are loaded lazily, on first use.
    eager = {module: imported - {module} for module, imported in imports.items() if module != "instroute"}
    assert list(graphlib.TopologicalSorter(eager).static_order())


def test_the_core_names_no_plugins_module():
    mention = re.compile(rf"plugins[./](?:{'|'.join(PLUGINS)})\b")
    naming = [path for path in CORE if mention.search(path.read_text(encoding="utf-8"))]
    assert naming == [SOURCE / "__init__.py"]


def test_only_a_hosts_folder_names_a_host():
    names = set(host_names()) - {"plain"}  # which is also an ordinary word
    outside = [path for path in CORE if not any(path.is_relative_to(SOURCE / "hosts" / name) for name in names)]
    naming = [path for path in outside if names.intersection(strings_in(path))]
    assert naming == [SOURCE / "hosts/__init__.py"]  # for the default


def test_a_state_cannot_be_changed_in_place():
    for part in (State(), *State().to_row()):
        with pytest.raises(AttributeError):
            part.anything = 1


def test_only_one_module_makes_the_next_state():
    replacing = [path for path in CORE if re.search(r"\bstate\.replace\(", path.read_text(encoding="utf-8"))]
    assert replacing == [SOURCE / "routing/advance.py"]
