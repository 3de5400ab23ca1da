"""What `instroute learn` does: saving a prompt as an example, and trying it."""

from typing import NamedTuple

from instroute.authoring.compiled_library import DEFAULT_CAP, CompiledLibrary, compile_in_memory, normalize_prompt
from instroute.authoring.example_files import save_example
from instroute.errors import InstrouteError, did_you_mean
from instroute.index.compiler.phrases import key_of_example
from instroute.library.model import Instruction
from instroute.library.names import name_of
from instroute.routing.explain import Candidate
from instroute.routing.router import Router

MAX_CHARACTERS = 500


class Learned(NamedTuple):
    name: str
    prompt: str
    path: str  # of the file that holds the example
    saved: bool  # it was not there yet
    routes: bool  # the prompt selects the instruction
    advice: str  # empty if there is nothing more to do


def learn(router: Router, written: str, prompt: str) -> Learned:
    prompt = _usable(prompt)
    library = compile_in_memory(router.libraries)
    instruction = _find(library, written)
    path = _file_with(prompt, instruction)
    is_new = not path
    unlearned = router if is_new else library.router_without_examples({normalize_prompt(prompt)})
    without = _candidate(unlearned, prompt, instruction.name)
    if is_new:
        place = library.places[instruction.library]
        path = place.shown(save_example(place, _name_in_source(library, instruction), instruction.path, prompt))
    candidate = _candidate(router, prompt, instruction.name)
    routes = candidate.verdict == "selected"
    advice = _for_other_wordings(router, instruction, without) if routes else _for_a_miss(candidate)
    return Learned(instruction.name, prompt, path, is_new, routes, advice)


def _usable(prompt: str) -> str:
    prompt = prompt.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", " ").strip()
    if len(prompt) > MAX_CHARACTERS:
        problem = f"The prompt has {len(prompt):,} characters, and an example may have {MAX_CHARACTERS}"
        raise InstrouteError(f"{problem}. Give the sentence that says what you want; nothing was saved.")
    if not key_of_example(prompt):
        raise InstrouteError("The prompt has no words to route on. Code blocks, URLs and absolute paths do not count.")
    return prompt


def _find(library: CompiledLibrary, written: str) -> Instruction:
    by_name = {instruction.name: instruction for instruction in library.instructions.values()}
    caseless = {name.casefold(): instruction for name, instruction in by_name.items()}
    name = name_of(written)
    found = by_name.get(written) or by_name.get(name) or caseless.get(name.casefold())
    if found:
        return found
    for source in library.sources:
        if name in source.instructions and (fault := source.instructions[name].fault):
            raise InstrouteError(fault.message, fault.file, fault.line)
        for file in source.left_out:
            if file.name == name:
                raise InstrouteError(f'"{name}" is left out, so no prompt can select it: {file.why}.')
    remedy = did_you_mean(name, list(by_name), "`instroute list` shows the names.")
    raise InstrouteError(f'No instruction is called "{written}". {remedy}')


def _name_in_source(library: CompiledLibrary, instruction: Instruction) -> str:
    """A keymap knows a file by the name that it had before the libraries were merged."""
    own = library.sources[instruction.library].instructions
    return next(name for name, other in own.items() if other.path == instruction.path)


def _file_with(prompt: str, instruction: Instruction) -> str:
    """Return the file that has this example already, or ""."""
    key = key_of_example(prompt)
    examples = instruction.fields.get("examples", ())
    return next((file for example, file, _ in examples if key_of_example(example) == key), "")


def _candidate(router: Router, prompt: str, name: str) -> Candidate:
    candidates = router.route(prompt, cap=DEFAULT_CAP, explain=True).candidates
    absent = Candidate(name, 0, [], [], "dropped", "no word of the prompt speaks for it")
    return next((candidate for candidate in candidates if candidate.name == name), absent)


def _for_a_miss(candidate: Candidate) -> str:
    if "excludes" in candidate.why:
        remedy = "Take that out of its `exclude`."
    elif "max_files" in candidate.why:
        remedy = "Give it a higher `priority`, or raise `max_files`."
    else:
        remedy = "Run `instroute check`."
    return f"That is because {candidate.why}. {remedy}"


def _for_other_wordings(router: Router, instruction: Instruction, without: Candidate) -> str:
    """`without` is how the instruction fares without the example."""
    if without.verdict == "selected" or instruction.value("always"):
        return ""
    text_match = instruction.value("text_match") and router.read(lambda index: index.config.text_match)
    if text_match and "text_match" not in without.why:
        reach = "Its words now count for similar prompts too. To be sure of those"
    else:
        reach = "Since text_match is off, only these very words do. For other wordings"
    remedy = f"add the word or phrase that marks the topic to the `keywords` of {instruction.name}"
    return f"{reach}, {remedy}. Until then `instroute eval`, which tests other wordings, counts this one as a miss."
