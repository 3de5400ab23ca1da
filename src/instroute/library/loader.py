"""Loading a library: its config, its instructions, and the keymaps that add to their triggers."""

import os
from collections.abc import Mapping
from pathlib import Path

from instroute.errors import Fault, InstrouteError, did_you_mean
from instroute.library.discovery import Discovery, Parse
from instroute.library.documents import parse_document
from instroute.library.fields import read_fields
from instroute.library.folder import INSTRUCTION_SUFFIXES, YAML, LibraryFolder
from instroute.library.formats import SKILL_RULES
from instroute.library.inherited import added_triggers, settle_shared_names
from instroute.library.keymaps import KEYMAP_NAMES, KeymapEntry, read_keymaps, read_skill_rules
from instroute.library.mistakes import dead_triggers, unread_parts, unread_texts, unusable_bans
from instroute.library.model import Document, Instruction, Library
from instroute.library.schema import CONFIG_KEYS, Fields, combined
from instroute.library.yamltree import is_empty, line_of, parse_yaml
from instroute.project.root import find_libraries
from instroute.storage.stamps import Watch
from instroute.text.files import with_plain_lines
from instroute.text.frontmatter import find_frontmatter
from instroute.values import EMPTY

CONFIG_NAMES = ("config.yaml", "config.yml", "config.yaml.txt")
_ORIGINALS = "originals"  # where `split` keeps each file as it was before
_MAX_SUGGESTIONS = 20  # each compares a name with every other


def load_libraries(
    libraries: list[tuple[str, str]], watch: Watch, parse: Parse, planned: Mapping[Path, str] = EMPTY
) -> list[Library]:
    """Load each library, given by its kind and its folder. The user's comes first.

    `planned` has, by real path, a text to take in the place of a config.yaml.
    """
    loaded = []
    inherited: dict[str, Instruction] = {}
    for kind, folder in libraries:
        loaded.append(load_library(LibraryFolder(kind, folder, watch), parse, inherited, planned))
        inherited = loaded[0].instructions
    for library in loaded[1:]:
        settle_shared_names(loaded[0], library)
    for library in loaded:
        for instruction in library.instructions.values():
            library.faults += unusable_bans(instruction)
            library.warnings += dead_triggers(instruction)
    return loaded


def instruction_names(root: str | os.PathLike[str]) -> set[str]:
    """Return the names of the instructions in use at `root`, the user's own too. This writes nothing."""
    libraries = find_libraries(None, os.fspath(root))
    return {name for library in load_libraries(libraries, Watch(), _without_body) for name in library.instructions}


def _without_body(place: LibraryFolder, path: str) -> Document:
    """The frontmatter alone decides whether a file is in use, and the body is slow to parse."""
    text = place.read(path, INSTRUCTION_SUFFIXES)
    frontmatter = find_frontmatter(text)
    return parse_document(text[: frontmatter.body_start if frontmatter else 0], place.shown(path))


def load_library(
    place: LibraryFolder, parse: Parse, inherited: dict[str, Instruction], planned: Mapping[Path, str] = EMPTY
) -> Library:
    """Load one library. Its keymaps may also add triggers to the user's instructions, which are `inherited`."""
    library = Library()
    if place.root != place.folder:
        library.root = place.root
    try:
        contents = place.contents()
    except InstrouteError as error:
        library.fail(error.fault)
        return library

    config_name = next(filter(contents.__contains__, CONFIG_NAMES), "")
    if config_name:
        _load_config(library, place, contents[config_name], planned)
    entries = read_keymaps(library, place, contents)

    discovery = Discovery(library, place, parse)
    if "instructions" in contents:
        discovery.add_folder(contents["instructions"])
    elif not library.config.get("sources") and (entries or place.kind != "user"):
        missing = place.shown(os.path.join(place.folder, "instructions"))
        library.fail(Fault(missing, 0, "is missing. Restore it, or create it and add Markdown files."))
        entries = []  # each would only repeat this fault
    _load_sources(library, place, discovery)
    _load_fallback(library, place, discovery)

    _apply_keymaps(library, entries, inherited | discovery.aliases)
    others = [path for name, path in contents.items() if name not in ("instructions", config_name, *KEYMAP_NAMES)]
    library.warnings += unread_parts(library, place, sorted(others))
    library.warnings += unread_texts(library, place, discovery.other_texts)
    return library


def _load_config(library: Library, place: LibraryFolder, path: str, planned: Mapping[Path, str]) -> None:
    file = place.shown(path)
    try:
        text = place.read(path, YAML)
        text = with_plain_lines(planned.get(Path(place.real(path)), text))
        node = parse_yaml(text, file)
    except InstrouteError as error:
        library.fail(error.fault)
        return
    if node is None or is_empty(node):
        return
    try:
        library.config = read_fields(node, CONFIG_KEYS, file, library.faults)
    except ValueError as error:
        library.fail(Fault(file, line_of(node), f"{error}."))


def _load_sources(library: Library, place: LibraryFolder, discovery: Discovery) -> None:
    for written, file, line in library.config.get("sources", ()):
        if written.startswith("!"):
            continue
        folder = place.resolve(written.removesuffix(SKILL_RULES))
        if os.path.isdir(folder):
            discovery.add_folder(folder)
            _apply_skill_rules(library, place, folder)
        else:
            library.faults.append(Fault(file, line, f'the source "{written}" is not a folder. Correct or remove it.'))
    library.warnings += discovery.exclusions.unused.values()


def _load_fallback(library: Library, place: LibraryFolder, discovery: Discovery) -> None:
    if not library.config.get("fallback"):
        return
    written, file, line = library.config["fallback"][-1]
    path = place.resolve(written)
    if path.startswith(os.path.join(place.folder, _ORIGINALS, "")):
        return  # the instructions have taken its place, and may have been edited since
    if not os.path.lexists(path):
        library.faults.append(Fault(file, line, f'the fallback "{written}" does not exist. Correct or remove it.'))
        return
    fallback = discovery.load(os.path.basename(path), path)
    if not fallback.fault:
        library.fallback = fallback


def _apply_skill_rules(library: Library, place: LibraryFolder, folder: str) -> None:
    path = os.path.join(folder, SKILL_RULES)
    if not os.path.lexists(path):
        return
    try:
        for entry in read_skill_rules(place, path):
            skill_folder = os.path.join(folder, entry.key, "")
            for instruction in library.instructions.values():
                if instruction.path.startswith(skill_folder):
                    instruction.fields = combined(instruction.fields, entry.fields)
    except InstrouteError as error:
        library.faults.append(error.fault)


def _apply_keymaps(library: Library, entries: list[KeymapEntry], other_names: dict[str, Instruction]) -> None:
    """Add each entry's triggers to its instruction. An entry that names none gets a stand-in with a fault."""
    known = other_names | library.instructions
    caseless = {name.casefold(): instruction for name, instruction in known.items()}
    suggestions = [f"{name}.md" for name in known]
    left_out = {file.name.casefold(): file.why for file in library.left_out}
    unknown_count = 0
    for entry in entries:
        name, unprefixed = entry.caseless_names
        instruction = known.get(entry.name) or caseless.get(name, caseless.get(unprefixed))
        why = left_out.get(name)
        if instruction is None and why:
            problem = f'"{entry.key}" is left out, so its triggers never fire: {why}'
            library.warnings.append(Fault(entry.file, entry.line, f"{problem}. Change that, or remove the entry."))
            continue
        if instruction is None:
            unknown_count += 1
            if unknown_count > _MAX_SUGGESTIONS:
                suggestions = []
            instruction = _add_stand_in(library, entry, suggestions)
            known[entry.name] = instruction
        _add_triggers(library, entry.fields, instruction)


def _add_triggers(library: Library, fields: Fields, instruction: Instruction) -> None:
    is_own = library.instructions.get(instruction.name) is instruction
    if not is_own:
        fields = added_triggers(fields, instruction, library.warnings)
    instruction.fields = combined(instruction.fields, fields)


def _add_stand_in(library: Library, entry: KeymapEntry, suggestions: list[str]) -> Instruction:
    file_name = f"{entry.name}.md"
    remedy = did_you_mean(file_name, suggestions, f"Create instructions/{file_name}, or remove the entry.")
    fault = Fault(entry.file, entry.line, f'"{entry.key}" names no instruction. {remedy}')
    stand_in = Instruction(entry.name, "", fault=fault)
    library.faults.append(fault)
    library.instructions[entry.name] = stand_in
    return stand_in
