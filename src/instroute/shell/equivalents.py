"""Whether a pipeline runs a required command, however either of them is spelled.

Where the words leave it open, the command counts as run: a needless hold costs more than a missed one.
"""

import posixpath
from functools import lru_cache
from itertools import pairwise, takewhile

from instroute.shell.arguments import (
    FOLDER_OPTIONS,
    commands_among_arguments,
    has_options,
    is_word,
    operands_in,
    options_in,
    positions_after,
    program_name,
    script_files_in,
    wrapped_commands,
)

# The commands on one line are the same.
_SYNONYMS = """
make, gmake
gradle, gradlew
mvn, mvnw
pytest, py.test
docker compose, docker-compose
cargo test, cargo t
cargo build, cargo b
cargo check, cargo c
npm install, npm i
pnpm install, pnpm i
bun install, bun i
npm run test, npm t, npm tst, pnpm t
"""
_SYNONYM_GROUPS = [[command.split() for command in line.split(",")] for line in _SYNONYMS.strip().splitlines()]
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_RUN = ("run", "run-script")
# Without "run", these are a package manager's own commands, and not scripts of package.json.
_BUILT_IN = "add audit ci dedupe dlx exec i install link list ls outdated pack publish rebuild remove update upgrade x"
_BUILT_INTO_BUN = ("test", "build")
TARGET_RUNNERS = ("make", "gmake", "rake", "gradle", "gradlew", "mvn", "mvnw")  # each operand is a target
_TASK_RUNNERS = (*TARGET_RUNNERS, "just", "task")
_INTERPRETERS = ("python", "py", "node", "sh", "bash", "zsh", "ruby", "perl", "php", *_PACKAGE_MANAGERS)
_FORMATTERS = frozenset(["fmt", "format", "prettier", "black", "isort", "rustfmt"])
_SUBCOMMANDS = ("test", "install", "run", ".")  # after a wrapper, these are not the programs of the same name
_FOLDERS = (".", "src", "tests", "lib")  # known to be folders, even without a slash
_MAX_WRAPPERS = 3
_MAX_JOINED_OPTIONS = len("-Bn")  # a longer word, such as -Pname, has a value

_NO_EFFECT = ("--", "-q", "--quiet", "--silent", "-v", "-vv", "--verbose", "--no-color")  # on what is checked
_REHEARSING = ("--help", "-help", "-?", "--dry-run", "--dryrun", "--dry", "-whatif")  # in any program
_NO_RUN = """
--version -version --no-run --init --showconfig --show-config --print-config
--list -list --list-all --listtests --list-tests --collect-only --collectonly --co --fixtures --markers
"""
_NO_RUN_BY_PROGRAM = {
    "make": "-n -q --just-print --recon --question",
    "just": "-n -l --show --summary",
    "task": "-n -l --summary",
    "rake": "-n -T --tasks",
    "gradle": "-m",
    "gradlew": "-m",
    "tsc": "-v",
    "eslint": "-v",
    "jest": "-v",
    "vitest": "-v",
    "prettier": "-v",
}
_LEAVING_OUT = ("--exclude", "--exclude-task", "--ignore", "--deselect")
_LEAVING_OUT_BY_PROGRAM = {"gradle": "-x", "gradlew": "-x"}


def attempts(commands: list[list[str]], required: list[str]) -> bool:
    """Return whether one of a pipeline's `commands` runs `required`, or something wider."""
    for spelling in _spellings(tuple(required)):
        candidates = list(commands)
        if len(operands_in(spelling)) > 1:  # one word among the arguments is as likely a package or a folder
            for words in commands:
                candidates += commands_among_arguments(words, spelling[0])
        if any(_runs(words, spelling) for words in candidates):
            return True
    return False


def is_rehearsal(commands: list[list[str]], named: list[str]) -> bool:
    """Return whether a pipeline only asks for help or a dry run, which the command `named` does not."""
    return any(word.lower() in _REHEARSING and word not in named for words in commands for word in words)


def needles_for(required: list[str]) -> list[list[str]]:
    """Return lists of lower-case texts. A line that runs `required` contains every text of one list."""
    lists = []
    for program, *arguments in _spellings(tuple(required)):
        names = [word.lower().rstrip("*") for word in operands_in(arguments) if not _is_path(word)]
        lists.append([program_name(program), *names])
    return lists


def _script_in(words: list[str]) -> list[str]:
    """Return the script of package.json that a command runs, and then its arguments. Return [] if it runs none."""
    manager = program_name(words[0])
    arguments = words[1:]
    if manager not in _PACKAGE_MANAGERS or not arguments:
        return []
    if arguments[0] in _RUN:
        arguments = arguments[1:]
    elif _is_built_in(manager, arguments[0]):
        return []
    if not operands_in(arguments[:1]):
        return []
    return arguments


def _is_built_in(manager: str, name: str) -> bool:
    name = name.rstrip("*")
    return name in _BUILT_IN.split() or (manager == "bun" and name in _BUILT_INTO_BUN)


@lru_cache(maxsize=256)
def _spellings(required: tuple[str, ...]) -> list[list[str]]:
    """Return the commands that amount to `required`."""
    found = [_without(list(required), _NO_EFFECT)]
    if not _FORMATTERS.isdisjoint(map(program_name, required)):  # formatting the files makes the check pass
        found = [_without(found[0], ("--check",))]
    for step in [_unwrapped] * _MAX_WRAPPERS + [_synonyms, _with_each_package_manager, _synonyms]:
        found += [other for words in found for other in step(words)]
        found = list(map(list, dict.fromkeys(map(tuple, found))))
    return found


def _unwrapped(words: list[str]) -> list[list[str]]:
    inner = wrapped_commands(words) + script_files_in(program_name(words[0]), words)
    return [command for command in inner if command and command[0] not in _SUBCOMMANDS]


def _synonyms(words: list[str]) -> list[list[str]]:
    plain = [program_name(words[0]), *words[1:]]
    for group in _SYNONYM_GROUPS:
        for start in group:
            if plain[: len(start)] == start:
                return [other + plain[len(start) :] for other in group]
    return []


def _with_each_package_manager(words: list[str]) -> list[list[str]]:
    script = _script_in(words)
    if not script:
        # As in `pnpm --filter web run test`, where the script's name cannot be told from an option's value.
        if program_name(words[0]) in ("npm", "pnpm", "yarn") and words[1:2] != ["run"]:
            return [_without(words, ("run",))]
        return []
    commands = [[manager, run, *script] for manager in _PACKAGE_MANAGERS for run in _RUN]
    return commands + [[manager, *script] for manager in _PACKAGE_MANAGERS if not _is_built_in(manager, script[0])]


def _runs(words: list[str], required: list[str]) -> bool:
    """Return whether `words` starts with the program and subcommands of `required`, and has the rest in any order."""
    if program_name(words[0]) != program_name(required[0]) or _only_informs(words, required):
        return False
    words = _without(words, _NO_EFFECT)
    start = _program_and_subcommands(required)
    if not (positions_after(words, start) and has_options(words, required)):
        return False
    given = _values_in(words, required)
    wanted = set(operands_in(required[len(start) :])).intersection(_values_in(required, required))
    missing = [word for word in wanted if not any(_covers(value, word) for value in given)]
    return not missing or (all(map(_is_folder, missing)) and _takes_whole_project(words, required))


def _without(words: list[str], options: tuple[str, ...]) -> list[str]:
    return [words[0], *(word for word in words[1:] if word not in options)]


def _program_and_subcommands(words: list[str]) -> list[str]:
    if program_name(words[0]) in _TASK_RUNNERS:  # their tasks come in any order
        return words[:1]
    return [words[0], *takewhile(lambda word: not word.startswith(("-", "+")) and not _is_path(word), words[1:])]


def _takes_whole_project(words: list[str], required: list[str]) -> bool:
    """Return whether `words` names no path of its own. A tool then works on the whole project."""
    if program_name(words[0]) in _INTERPRETERS + _TASK_RUNNERS:
        return False
    return set(operands_in(words[1:])) <= set(required)


def _only_informs(words: list[str], required: list[str]) -> bool:
    """Return whether a command only shows its help, its version or what it would do, unless that is required."""
    added = [word for word in words[1:] if word not in required]
    if not added:
        return False
    if added[-1] in ("-h", "-V"):  # before a value, -h usually names a host
        return True
    if added[0] == words[1] and added[0] in ("help", "version", "list"):
        return True
    given = set().union(*map(_options_meant, added))
    own = [_NO_RUN_BY_PROGRAM.get(program_name(word), "") for word in required]
    return not given.isdisjoint(" ".join([*_REHEARSING, _NO_RUN, *own]).split())


def _options_meant(word: str) -> set[str]:
    if len(word) <= _MAX_JOINED_OPTIONS:
        return options_in([word])
    return {word.lower().removesuffix("=true")}


def _values_in(words: list[str], required: list[str]) -> list[str]:
    """Return a command's operands and the values of its options, without those that name nothing to check.

    Those are what it is told to leave out, and the folder to work in unless `required` names one too.
    """
    skipped = {*_LEAVING_OUT, _LEAVING_OUT_BY_PROGRAM.get(program_name(words[0]))}
    if options_in(required).isdisjoint(FOLDER_OPTIONS):
        skipped.update(FOLDER_OPTIONS)
    values = []
    for before, word in pairwise(words):
        if before in skipped or word.partition("=")[0] in skipped:
            continue
        if word.startswith("--"):
            values.append(word.partition("=")[2])
        elif word.startswith("-"):
            values.append(word[2:].removeprefix("="))
        else:
            values.append(word)
    return list(filter(None, values))


def _covers(given: str, wanted: str) -> bool:
    """Return whether an argument is the wanted one, or a folder that contains it."""
    if is_word(given, wanted):
        return True
    if not _is_path(wanted) or (wanted.endswith("...") and not given.endswith("...")):  # Go's "and all below"
        return False
    given, wanted = _plain_path(given), _plain_path(wanted)
    if given.startswith("/"):
        return given.endswith(f"/{wanted}")
    return given == "." or f"{wanted}/".startswith(f"{given}/")


def _plain_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/").removesuffix("..."))


def _is_path(word: str) -> bool:
    return "/" in word or word in _FOLDERS or posixpath.splitext(word)[1][1:].isalpha()


def _is_folder(word: str) -> bool:
    return _is_path(word) and not word.endswith("...") and not posixpath.splitext(word)[1]
