"""The shape that docs/architecture.md describes."""

import ast
import graphlib
import importlib
import re
from pathlib import Path

import grimp
import pytest
from radon.complexity import cc_visit
from support import ROOT

import instroute
from instroute.hosts import host_names
from instroute.routing.state import State

SOURCE = Path(instroute.__file__).parent
PLUGINS = [folder.name for folder in (SOURCE / "plugins").iterdir() if (folder / "__init__.py").exists()]
CORE = [path for path in SOURCE.rglob("*.py") if "plugins" not in path.relative_to(SOURCE).parts]


@pytest.fixture(scope="module")
def imports():
    """What each module imports, within functions and for type checking too."""
    graph = grimp.build_graph("instroute", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def public_names():
    """The module and the name of everything that docs/plugin-api.md lists."""
    page = (ROOT / "docs/plugin-api.md").read_text(encoding="utf-8")
    rows = [re.findall(r"`([\w.]+)`", line) for line in page.splitlines() if line.startswith("| `")]
    return {(module, name) for module, *names in rows for name in names}


def nodes_in(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, kind)]


def names_imported_in(path):
    plain = {(alias.name, "") for node in nodes_in(path, ast.Import) for alias in node.names}
    return plain | {(node.module, alias.name) for node in nodes_in(path, ast.ImportFrom) for alias in node.names}


def strings_in(path):
    return [node.value for node in nodes_in(path, ast.Constant) if isinstance(node.value, str)]


def lines_of_code(path):
    """Those that are not blank, a comment or a docstring."""
    lines = [line.strip() for line in path.read_text(encoding="utf-8").splitlines()]
    docstrings = [node for node in nodes_in(path, ast.Expr) if isinstance(node.value, ast.Constant)]
    for node in docstrings:
        lines[node.lineno - 1 : node.end_lineno] = [""] * (node.end_lineno - node.lineno + 1)
    return sum(1 for line in lines if line and not line.startswith("#"))


def test_every_public_name_can_be_imported():
    assert [
        (module, name) for module, name in public_names() if not hasattr(importlib.import_module(module), name)
    ] == []
    assert {name for module, name in public_names() if module == "instroute"} == set(instroute.__all__)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_built_in_plugin_imports_only_public_names(plugin):
    used = set().union(*map(names_imported_in, (SOURCE / "plugins" / plugin).rglob("*.py")))
    ours = {(module, name) for module, name in used if module.partition(".")[0] == "instroute"}
    own = f"instroute.plugins.{plugin}."
    assert {(module, name) for module, name in ours - public_names() if not f"{module}.".startswith(own)} == set()


def test_conditional_expressions_are_rare():
    files = list(SOURCE.rglob("*.py"))
    expressions = sum(len(nodes_in(path, ast.IfExp)) for path in files)
    assert 1000 * expressions / sum(map(lines_of_code, files)) <= 6


def test_few_functions_are_complex():
    blocks = [block for path in SOURCE.rglob("*.py") for block in cc_visit(path.read_text(encoding="utf-8"))]
    complex_ones = [block.fullname for block in blocks if block.letter != "C" and block.complexity > 10]
    assert len(complex_ones) <= 20, complex_ones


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
