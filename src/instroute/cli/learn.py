"""`instroute learn` saves a prompt as an example, and tries whether it then selects its instruction."""

from typing import NamedTuple

import click

from instroute.cli.cases import NO_WORD_MATCHES
from instroute.cli.compiled_library import DEFAULT_CAP, CompiledLibrary, compile_in_memory, normalize_prompt
from instroute.cli.inputs import read_prompt, router_for
from instroute.errors import InstrouteError, did_you_mean
from instroute.index.compiler.keywords import key_of_example
from instroute.library.folder import name_of
from instroute.library.model import Instruction
from instroute.project.files import one_writer
from instroute.routing.explain import Candidate
from instroute.routing.router import Router
from instroute.terminal import examples, json_option, library_option, say_json, say_lines, say_paragraph

_MAX_CHARACTERS = 500


@click.command("learn", epilog=examples('learn git "ship this to main"'))
@click.argument("name")
@click.argument("prompt", nargs=-1, required=True)
@library_option
@json_option
def command(name: str, prompt: tuple[str, ...], library: str | None, as_json: bool) -> None:
    """Save a prompt as an example of when to send an instruction.

    NAME is the instruction's, as `instroute list` shows it. With "-" for PROMPT, the prompt is read from stdin.
    """
    text = _usable(read_prompt(prompt))
    with one_writer():
        learned = _learn(router_for(library), name, text)
    if as_json:
        say_json(learned._asdict())
        return
    if learned.saved:
        say_lines(f"Saved the example in {learned.path}")
    else:
        say_lines(f"The example is already in {learned.path}")
    verdict = "selects" if learned.routes else "still does not select"
    say_paragraph(f"The prompt {verdict} {learned.name}. {learned.advice}")


class _Learned(NamedTuple):
    name: str
    prompt: str
    path: str  # of the file that has the example
    saved: bool  # it was not there yet
    routes: bool  # the prompt selects the instruction
    advice: str  # empty if there is nothing more to do


def _learn(router: Router, written: str, prompt: str) -> _Learned:
    # Imported late, since `instroute --help` loads every command.
    from instroute.cli.save_example import save_example

    library = compile_in_memory(router.libraries)
    instruction = _find(library, written)
    path = _file_with(prompt, instruction)
    is_new = not path
    if is_new:
        without = _candidate(router, prompt, instruction.name)
        place = library.places[instruction.library]
        path = place.shown(save_example(place, _name_in_source(library, instruction), instruction.path, prompt))
    else:
        without = _candidate(library.router_without_examples({normalize_prompt(prompt)}), prompt, instruction.name)
    candidate = _candidate(router, prompt, instruction.name)
    routes = candidate.verdict == "selected"
    advice = _for_other_wordings(router, instruction, without) if routes else _for_a_miss(candidate)
    return _Learned(instruction.name, prompt, path, is_new, routes, advice)


def _usable(prompt: str) -> str:
    from instroute.text.secrets import redacted  # slow to import

    prompt = prompt.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", " ").strip()
    if len(prompt) > _MAX_CHARACTERS:
        problem = f"The prompt has {len(prompt):,} characters, and an example may have {_MAX_CHARACTERS}"
        raise InstrouteError(f"{problem}. Give the sentence that says what you want; nothing was saved.")
    if not key_of_example(prompt):
        raise InstrouteError("The prompt has no words to match. Code blocks, URLs and absolute paths do not count.")
    if redacted(prompt) != prompt:
        raise InstrouteError(f'This seems to have a secret: "{redacted(prompt)}". Leave it out; nothing was saved.')
    return prompt


def _find(library: CompiledLibrary, written: str) -> Instruction:
    by_name = {instruction.name: instruction for instruction in library.instructions.values()}
    caseless = {name.casefold(): instruction for name, instruction in by_name.items()}
    name = name_of(written)
    found = by_name.get(written) or by_name.get(name) or caseless.get(name.casefold())
    if found:
        return found
    _refuse_if_unusable(library, name)
    remedy = did_you_mean(name, list(by_name), "`instroute list` shows the names.")
    raise InstrouteError(f'No instruction is called "{written}". {remedy}')


def _refuse_if_unusable(library: CompiledLibrary, name: str) -> None:
    """Raise if the file called `name` exists, but is broken or left out."""
    for source in library.sources:
        if name in source.instructions and (fault := source.instructions[name].fault):
            raise InstrouteError(fault.message, fault.file, fault.line)
        for file in source.left_out:
            if file.name == name:
                raise InstrouteError(f'"{name}" is left out, so no prompt can select it: {file.why}.')


def _name_in_source(library: CompiledLibrary, instruction: Instruction) -> str:
    """Return the name that the instruction had before the libraries were merged, which is the one that keymaps use."""
    own = library.sources[instruction.library].instructions
    return next(name for name, other in own.items() if other.path == instruction.path)


def _file_with(prompt: str, instruction: Instruction) -> str:
    """Return the file that has this example already, or ""."""
    key = key_of_example(prompt)
    examples = instruction.fields.get("examples", ())
    return next((file for example, file, _ in examples if key_of_example(example) == key), "")


def _candidate(router: Router, prompt: str, name: str) -> Candidate:
    candidates = router.route(prompt, cap=DEFAULT_CAP, explain=True).candidates
    absent = Candidate(name, 0, [], [], "dropped", NO_WORD_MATCHES)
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
    """Return advice on wordings other than the example. `without` is the verdict on the prompt before it was saved."""
    if without.verdict == "selected" or instruction.value("always"):
        return ""
    text_match = instruction.value("text_match") and router.read(lambda index: index.config.text_match)
    if text_match and "text_match" not in without.why:
        reach = "A similar prompt may now select it too. To be sure of that"
    else:
        reach = "Since text_match is off, only this exact prompt selects it. For other wordings"
    remedy = f"add a word or phrase from the prompt to the `keywords` of {instruction.name}"
    return f"{reach}, {remedy}. Until then, `instroute eval` counts this example as a miss."
