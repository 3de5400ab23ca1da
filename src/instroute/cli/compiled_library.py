"""The libraries in use, compiled in memory, with the file and line of every value.

`instroute --help` loads this module, so the compiler is imported only when it is used.
"""

import io
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from instroute.hosts import DEFAULT_HOST, load_host
from instroute.index.reader import Index
from instroute.library.folder import LibraryFolder
from instroute.library.model import Instruction, Library
from instroute.routing.router import Router
from instroute.storage.stamps import Watch

DEFAULT_CAP = load_host(DEFAULT_HOST).cap


@dataclass(frozen=True)
class CompiledLibrary:
    """The instructions of the libraries in use, and their index, which is compiled when it is first needed."""

    instructions: dict[int, Instruction]  # the readable ones, by their number in the index
    sources: list[Library]
    places: list[LibraryFolder]  # the folder of each source
    watch: Watch

    @cached_property
    def _compiled(self) -> bytes:
        return _compile(self.sources, self.watch, cache_key=[str(place.folder) for place in self.places])

    @cached_property
    def index(self) -> Index:
        return Index(io.BytesIO(self._compiled))

    @cached_property
    def router(self) -> Router:
        return Router.over(self._compiled)

    def shown_path(self, instruction: Instruction) -> str:
        return self.places[instruction.library].shown(instruction.path)

    def router_without_examples(self, prompts: Collection[str]) -> Router:
        """Return a router that has never seen these examples, which are given as `normalize_prompt` spells them."""
        sources = []
        for source in self.sources:
            instructions = {name: _without_examples(each, prompts) for name, each in source.instructions.items()}
            sources.append(replace(source, instructions=instructions))
        return Router.over(_compile(sources, Watch()))


def compile_in_memory(libraries: list[tuple[str, str]]) -> CompiledLibrary:
    """Compile the libraries that `Router.libraries` names."""
    from instroute.index.compiler.build import load_libraries_cached
    from instroute.index.compiler.host_view import Audience, tailor

    watch = Watch()
    sources = load_libraries_cached(libraries, watch)
    tailored = tailor(sources, Audience(DEFAULT_CAP))
    readable = {}
    for number, instruction in enumerate(tailored.merged.instructions):
        if not instruction.fault:
            readable[number] = instruction
    return CompiledLibrary(
        instructions=readable,
        sources=sources,
        places=[LibraryFolder(kind, folder, watch) for kind, folder in libraries],
        watch=watch,
    )


def _compile(sources: list[Library], watch: Watch, cache_key: object = None) -> bytes:
    """Compile for a host that loads no rules by itself, so that no instruction is left out."""
    from instroute.index.compiler.build import compile_libraries, derivations
    from instroute.index.compiler.host_view import Audience

    return compile_libraries(sources, watch, Audience(DEFAULT_CAP), derive=derivations(cache_key))


def normalize_prompt(prompt: str) -> str:
    """Drop the differences of case, spacing and final punctuation."""
    return " ".join(prompt.casefold().split()).rstrip(".?!")


def _without_examples(instruction: Instruction, prompts: Collection[str]) -> Instruction:
    kept = []
    for prompt, file, line in instruction.fields.get("examples", ()):
        if normalize_prompt(prompt) not in prompts:
            kept.append((prompt, file, line))
    return replace(instruction, fields=instruction.fields | {"examples": kept})
