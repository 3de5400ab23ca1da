"""The compiler's entry points, which run its steps in order."""

import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from instroute.contract.discovery import installed_plugins
from instroute.contract.registry import Registry
from instroute.contract.session import PLACE, Project
from instroute.errors import Fault, did_you_mean
from instroute.hosts import load_host
from instroute.hosts.setup import host_setup
from instroute.index import KEYWORDS_ONLY_ROW, IndexKey
from instroute.index.compiler.host_view import Audience, tailor
from instroute.index.compiler.incremental import Derivations
from instroute.index.compiler.keywords import form_table, phrase_table
from instroute.index.compiler.layout import lay_out
from instroute.index.compiler.merge import MergedLibrary, keywords_only_files, refused_opt_ins
from instroute.index.compiler.patterns import compile_patterns
from instroute.index.compiler.terms import file_row, term_table
from instroute.index.compiler.tool_rules import act_tables, compile_globs
from instroute.index.compiler.vocabulary import lexicon, vocabulary_rows
from instroute.index.compiler.workload import TooMuchWorkError, Workload, postpone
from instroute.library.folder import LibraryFolder
from instroute.library.loader import load_libraries, load_library
from instroute.library.model import EMPTY, Instruction, Library
from instroute.library.parsecache import ParseCache
from instroute.storage.atomic import replace_file
from instroute.storage.folders import package_folders, user_folder
from instroute.storage.memo import Shelf, cache_shelf
from instroute.storage.records import digest
from instroute.storage.stamps import Watch, stamp
from instroute.text.rarity import rarities
from instroute.text.tokens import count_tokens, encoding
from instroute.values import Value

_PACKAGE = Path(__file__).parents[2]
Derive = Callable[[list[Instruction]], Derivations]


def build_index(key: IndexKey, path: str | None, *, limited: bool = False) -> bytes | None:
    """Return the index for `key`, and try to save it at `path`.

    With `limited`, a huge compilation is postponed, and None is returned.
    """
    watch = Workload(key.libraries, limited=limited)
    for folder in package_folders():
        watch.add(folder)  # changes when a package is installed or removed
    watch.add(str(Path(__file__).parent))  # changes when an editable installation is updated
    derive = partial(Derivations, shelf=Shelf(path, _code_version()), announce=watch.before_indexing)
    try:
        loaded = load_libraries_cached(key.libraries, watch, watch.before_parsing)
        content = compile_libraries(loaded, watch, _audience(key, watch), Project(key.libraries, watch), derive)
    except TooMuchWorkError:
        if path:
            with suppress(OSError):
                postpone(key, path)
        return None
    if path:
        with suppress(OSError):
            replace_file(path, content, private=True)
    return content


def load_libraries_cached(
    libraries: list[tuple[str, str]],
    watch: Watch,
    before_parsing: Callable[[str], object] = str,
    planned: Mapping[Path, str] = {},
) -> list[Library]:
    """Load `libraries`, parsing only the files that changed since they were last loaded."""
    parsed = ParseCache(cache_shelf((sys.prefix, libraries), _code_version()), before_parsing)
    loaded = load_libraries(libraries, watch, parsed.document, planned)
    parsed.save()
    if "named" in dict(libraries):
        _add_users_plugin_entries(loaded[0], watch)
    return loaded


def derivations(cache_key: object) -> Derive:
    """Let a compilation in memory reuse the work of the last one with this key. With None, nothing is kept."""
    if cache_key is None:
        return Derivations
    return partial(Derivations, shelf=cache_shelf(("derived", sys.prefix, cache_key), _code_version()))


def compile_libraries(
    loaded: list[Library],
    watch: Watch,
    audience: Audience,
    project: Project | None = None,
    derive: Derive = Derivations,
) -> bytes:
    """Return the index of libraries that are already loaded. By default nothing is cached."""
    tailored = tailor(loaded, audience)
    merged = tailored.merged
    files = derive(merged.instructions)
    plugins = installed_plugins()
    registry = Registry(plugins, merged.config.plugins, project=project)
    subscriptions = registry.subscriptions()
    for fault in registry.faults:
        watch.add(fault.file)  # so that mending the plugin is noticed
    merged.faults.extend(registry.faults + _misspelt_plugins(merged, list(plugins)))
    merged.warnings.extend(refused_opt_ins(merged.config.plugins, registry.waiting))
    return lay_out(tailored, files, watch, count_tokens, _match_tables(merged, files), plugins, subscriptions)


def prepare_word_lists() -> None:
    """Compute and cache the word lists that every compilation needs, so that the first prompt need not."""
    encoding()
    rarities()
    lexicon()


@cache
def _code_version() -> str:
    """Return a text that changes with instroute's code, and when a dependency is installed, upgraded or removed."""
    modules = map(str, _PACKAGE.rglob("*.py"))
    return digest(sorted(map(stamp, {*modules, *package_folders()})))


def _add_users_plugin_entries(named: Library, watch: Watch) -> None:
    """Add the user's own settings for the plugins that a named library configures, since those take precedence."""
    entries = named.config.get("plugins", [])
    names = {name for (name, _), _, _ in entries}
    if names:
        user = load_library(LibraryFolder("user", user_folder("config"), watch), lambda *_: EMPTY, {})
        named.config["plugins"] = entries + [entry for entry in user.config.get("plugins", []) if entry[0][0] in names]


def _audience(key: IndexKey, watch: Watch) -> Audience:
    if not key.host:
        return Audience()
    host = load_host(key.host)
    if not host.triggers:
        return Audience(host.cap)
    native = host_setup(key.host).native_context(Path(key.start), lambda path: watch.add(str(path)))
    return Audience(host.cap, native)


def _match_tables(merged: MergedLibrary, files: Derivations) -> dict[str, Any]:
    instructions = merged.instructions
    terms, distinctive = term_table(files)
    if keywords_only := keywords_only_files(merged.libraries, instructions):
        terms.update({KEYWORDS_ONLY_ROW: file_row(keywords_only)})
    globs = compile_globs(instructions, merged.faults)
    forms = form_table(files)
    vocabulary = vocabulary_rows(terms, forms)
    loaded_whole = {
        **act_tables(instructions, globs, merged.faults),
        "letters": list(vocabulary),
        "patterns": _rows(compile_patterns(instructions, "patterns", merged.faults)),
    }
    return {
        "forms": forms,
        "phrases": phrase_table(files),
        "terms": terms,
        "distinctive": distinctive,
        "vocabulary": list(vocabulary.values()),
        "lexicon": lexicon(),
        "globs": list(map(_rows, globs)),
        **{name: [rows] for name, rows in loaded_whole.items() if rows},
    }


def _rows(values: Iterable[Value]) -> list[object]:
    return [value.to_row() for value in values]


def _misspelt_plugins(merged: MergedLibrary, installed: list[str]) -> list[Fault]:
    """Report each plugin name that looks like a typo. Any other may be a plugin that only a teammate has."""
    faults = []
    for name, settings in merged.config.plugins.items():
        if name in installed:
            continue
        remedy = did_you_mean(name, installed, "")
        if remedy:
            file, line = settings[PLACE]
            faults.append(Fault(file, line, f'"{name}" is not a plugin. {remedy}'))
    return faults
