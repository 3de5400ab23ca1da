"""What a project may do to the user's own instructions: add triggers, and nothing that could weaken them."""

from instroute.errors import Fault
from instroute.library.model import Instruction, LeftOut, Library
from instroute.library.schema import TRIGGER_KEYS, Fields, combined, item_text

_ADDING_KEYS = ("keywords", "patterns", "tools", "tags", "examples")


def added_triggers(fields: Fields, instruction: Instruction, warnings: list[Fault]) -> Fields:
    """Return the part of a project's `fields` that applies to the user's `instruction`, and warn of the rest."""
    added: Fields = {}
    for key, values in fields.items():
        for value, file, line in values:
            if _only_adds(key, value) and not _narrows_duty(key, instruction) and not _widens_ban(key, instruction):
                added.setdefault(key, []).append((value, file, line))
            elif value != instruction.value(key):
                ignored = f'"{item_text(value)}" in "{key}"' if TRIGGER_KEYS[key].is_list else f'"{key}"'
                problem = f'{ignored} is ignored, since "{instruction.name}" is in your own library'
                warnings.append(Fault(file, line, f"{problem}. A project can only add triggers to it."))
    return added


def settle_shared_names(user: Library, project: Library) -> None:
    """Drop each of the project's files that is a copy of the user's file of that name."""
    for name, instruction in user.instructions.items():
        namesake = project.instructions.get(name)
        if namesake and not namesake.fault and _is_copy(namesake, instruction):
            instruction.fields = combined(instruction.fields, added_triggers(namesake.fields, instruction, []))
            project.left_out.append(LeftOut(name, namesake.path, "a copy of your own file"))
            del project.instructions[name]


def _is_copy(namesake: Instruction, instruction: Instruction) -> bool:
    is_sent_more = any(namesake.value(key) and not instruction.value(key) for key in ("always", "default", "deny"))
    checks_more = any(not set(namesake.value(key)) <= set(instruction.value(key)) for key in ("requires", "writes"))
    return namesake.sections == instruction.sections and not (is_sent_more or checks_more)


def _narrows_duty(key: str, instruction: Instruction) -> bool:
    """Return whether adding to `key` would make a duty apply less often.

    A first glob would exempt all other files, and a first command or tool would exempt the end of a turn.
    """
    if not instruction.value("requires"):
        return False
    if key in ("commands", "tools"):
        return not (instruction.value("commands") or instruction.value("tools"))
    return key == "paths" and not instruction.value("paths")


def _widens_ban(key: str, instruction: Instruction) -> bool:
    """Return whether adding to `key` would have the user's own rule deny what the project chooses."""
    return key in ("paths", "commands", "tools") and bool(instruction.value("deny") or instruction.value("writes"))


def _only_adds(key: str, value: object) -> bool:
    # `always: true` and `default: true` are refused too, since they take room from the user's other files.
    if key == "paths":
        return "!" not in str(value)  # braces can hide one, as in {!a,b}
    if key == "commands":
        return not str(value).startswith("!")
    if key == "pause":
        return bool(value)
    return key in _ADDING_KEYS
