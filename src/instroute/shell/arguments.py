"""Reading one command's words: its program and options, the commands that it runs, and the files that it removes."""

import os
import re
from itertools import pairwise, takewhile

from instroute.shell.cmdlets import has_parameters, is_cmdlet
from instroute.shell.programs import REMOVERS

# These run the command that follows their own options. A "*" is any one word, such as a container's name.
_WRAPPERS = """
sudo, doas, env, time, nice, ionice, nohup, timeout, xargs, command, builtin, exec, stdbuf, setsid, watch, caffeinate,
npx, bunx, uvx, python, py, uv run, poetry run, pipenv run, pdm run, hatch run, pixi run, conda run, pipx run,
pnpm, yarn, bun, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bundle exec, mise exec, dotenv, cross-env,
rtk, rtk proxy, rtk test, rtk err, chronic, unbuffer, xvfb-run, spring, corepack, flock *, direnv exec *, ssh *,
docker exec *, docker run *, docker compose exec *, docker compose run *, docker-compose exec *, docker-compose run *,
podman exec *, podman run *, podman compose exec *, kubectl exec *, heroku run, ddev, lando, sail, wsl,
bun x, npm x, uv tool run, coverage run
"""
_WRAPPER_WORDS = [wrapper.split() for wrapper in _WRAPPERS.split(",")]
FOLDER_OPTIONS = ("-C", "--prefix", "--cwd", "--dir", "--directory")  # of git, make, npm, pnpm, yarn, bun and uv
_FLAGS = ("-m", "--", "--no-pager", "--bare", "-P")  # known to take no value
# The arguments of these, and those after these subcommands, are text or names. They are never a command to run.
_TAKE_TEXT = """
echo printf grep egrep rg ag man tldr help info which whereis type command alias history git gh ls mkdir
install uninstall add remove search
"""
_TEXT_TAKERS = frozenset(_TAKE_TEXT.split())
_MAX_HANDOVERS = 8  # guesses at where one wrapper's options end
_MAX_WRAPPER_WORDS = 30
_SHELLS = ("sh", "bash", "zsh", "dash")
_POWERSHELLS = ("powershell", "pwsh")


def program_name(word: str) -> str:
    """Return a program without its folder and version: /usr/bin/python3.12 is python, and prisma@latest is prisma."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = without_windows_suffix(name).partition("@")[0]
    unversioned = name.rstrip("0123456789.")
    if unversioned in ("python", "pip"):
        return unversioned
    return name


def without_windows_suffix(program: str) -> str:
    if program.lower().endswith((".exe", ".cmd", ".bat", ".ps1")):
        return program[:-4]
    return program


def options_in(words: list[str]) -> set[str]:
    """Return the options among `words`, without their values, and with "-rf" as "-r" and "-f"."""
    options = set()
    for word in words:
        if word.startswith("--"):
            options.add(word.partition("=")[0])
        elif word.startswith("-"):
            options.update(f"-{letter}" for letter in word[1:])
    return options


def has_options(words: list[str], rule: list[str]) -> bool:
    """Return whether a command has each option of `rule`."""
    if is_cmdlet(rule[0]):
        return has_parameters(words, rule)
    if program_name(rule[0]) == "find":  # its options are words, not joined letters
        return {word for word in rule if word.startswith("-")} <= set(words)
    return options_in(rule) <= options_in(words)


def operands_in(words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def positions_after(words: list[str], leading: list[str]) -> set[int]:
    """Return each position in `words` that may follow the words `leading`. It is empty if `words` starts otherwise."""
    if not leading or program_name(words[0]) != program_name(leading[0]):
        return set()
    positions = {1}
    for wanted in leading[1:]:
        candidates = {candidate for position in positions for candidate in _next_operands(words, position)}
        positions = {candidate + 1 for candidate in candidates if is_word(words[candidate], wanted)}
    return positions


def wrapped_commands(words: list[str]) -> list[list[str]]:
    """Return each command that `words` may run through `find -exec` or a wrapper, such as `sudo` or `uv run`."""
    name = program_name(words[0])
    if name == "find":
        return [words[position + 1 :] for position, word in enumerate(words) if word in ("-exec", "-execdir")]
    if name == "command" and words[1:2] == ["-v"]:
        return []  # only looks the program up
    commands = _after_double_dash(words)
    for wrapper in _WRAPPER_WORDS:
        if wrapper[0] != name:
            continue
        for position in positions_after(words, wrapper):
            starts = _next_operands(words, position, in_wrapper=True)
            commands += [words[start:] for start in starts[:_MAX_HANDOVERS]]
    return commands


def commands_among_arguments(words: list[str], program: str) -> list[list[str]]:
    """Return each command that starts with `program` among the arguments, in case `words` is an unknown wrapper."""
    program = program_name(program)
    commands = []
    for position, word in enumerate(words[:_MAX_WRAPPER_WORDS]):
        name = program_name(word)
        if position and name == program:
            commands.append(words[position:])
        if name in _TEXT_TAKERS:
            break
    return commands


def _after_double_dash(words: list[str]) -> list[list[str]]:
    """Return the command in `TOOL exec ... -- COMMAND` or `TOOL run ... -- COMMAND`."""
    if "--" not in words or words[1:2] not in (["exec"], ["run"]):
        return []
    return [words[words.index("--") + 1 :]]


def is_word(word: str, wanted: str) -> bool:
    """Return whether `word` is `wanted`, in any case. A "*" at the end of `wanted` stands for any ending."""
    if wanted.endswith("*"):
        return word.lower().startswith(wanted[:-1].lower())
    return word.lower() == wanted.lower()


def _next_operands(words: list[str], start: int, *, in_wrapper: bool = False) -> list[int]:
    """Return where the next operand may be. An option may or may not take a value, so both readings count."""
    positions = []
    may_be_value = False
    for position in range(start, len(words)):
        word = words[position]
        if word.startswith(("-", "+")):
            may_be_value = _may_take_value(word)
            continue
        is_setting = in_wrapper and ("=" in word or word[:1].isdigit())  # as in `env A=1` and `timeout 5`
        if not is_setting:
            positions.append(position)
            if not may_be_value:
                break
        may_be_value = False
    return positions


def _may_take_value(option: str) -> bool:
    return "=" not in option and option not in _FLAGS and not option.startswith("--no-")


def scripts_in(name: str, words: list[str]) -> list[str]:
    """Return the shell code that `eval`, `sh -c` or `ssh` is given."""
    if name == "eval":
        return [" ".join(operands_in(words[1:]))]
    if name in (*_SHELLS, "su"):
        return [script for option, script in pairwise(words) if "-c" in options_in([option])]
    if name in ("ssh", "watch"):
        return [word for word in words if " " in word]
    return []


def windows_scripts_in(name: str, words: list[str]) -> list[str]:
    """Return the code that `powershell -Command`, `Invoke-Expression` or `cmd /c` is given."""
    if name in ("iex", "invoke-expression"):
        return operands_in(words[1:])
    if name in _POWERSHELLS:
        script = _after_option(words, "-command") or list(takewhile(lambda word: word[:1] != "-", words[1:]))
        return [_as_line(script)]
    if name == "cmd":
        script = _after_option(words, "/c") or _after_option(words, "//c")  # Git Bash needs the second slash
        return [re.sub(r"%(\w++)%", r"${env:\1}", _as_line(script))]
    return []


def _after_option(words: list[str], option: str) -> list[str]:
    """Return the words after `option`, which may be in any case, and cut short."""
    for position, word in enumerate(words):
        if len(word) > 1 and option.startswith(word.lower()):
            return words[position + 1 :]
    return []


def _as_line(words: list[str]) -> str:
    if len(words) == 1:
        return words[0]
    return " ".join(f'"{word}"' if " " in word else word for word in words)


def script_files_in(name: str, words: list[str]) -> list[list[str]]:
    """Return the command that `bash deploy.sh` or `pwsh -File deploy.ps1` runs."""
    if name in _POWERSHELLS:
        return [_after_option(words, "-file")]
    if name not in (*_SHELLS, "source") or "-c" in options_in(words):
        return []
    return [operands_in(words[1:])]


def files_after_script(words: list[str]) -> list[str]:
    """Return the operands of sed, awk or perl that are no script. The "" in macOS's `sed -i ""` is a suffix."""
    operands = list(filter(None, operands_in(words[1:])))
    scripts = [script for option, script in pairwise(words) if option == "-e"] or operands[:1]
    return [operand for operand in operands if operand not in scripts]


def edits_in_place(words: list[str]) -> bool:
    """Return whether sed or perl is given -i. What follows that letter is a suffix, as in `-i.bak`."""
    short = [word[1:] for word in words if word.startswith("-") and not word.startswith("--")]
    return "--in-place" in options_in(words) or any(letters.lstrip("0aElnprsuwz").startswith("i") for letters in short)


def empties_its_files(name: str, words: list[str]) -> bool:
    options = options_in(words)
    if name == "tee":
        return options.isdisjoint(["-a", "--append"])
    return name == "truncate" or (name == "touch" and "-f" in options)  # which stands for `New-Item -Force`


def removed_by(name: str, operands: list[str], words: list[str]) -> list[str]:
    """Return the paths that a command deletes, or puts back to an earlier state."""
    if name in REMOVERS:
        return operands
    if name == "find" and "-delete" in words:
        named = list(takewhile(lambda word: not word.startswith("-"), words[1:]))
    elif name == "git":
        named = _restored_by_git(operands, words)
    else:
        return []
    # These change only some of the files below a folder, so the whole project would be too wide a guess.
    return [path for path in named if os.path.normpath(path) != "."]


def _restored_by_git(operands: list[str], words: list[str]) -> list[str]:
    if operands[:1] == ["restore"] and "--staged" not in words:
        return operands[1:]
    if operands[:1] == ["checkout"] and "--" in words:
        return words[words.index("--") + 1 :]
    return []


def name_of_copy(program: str, source: str) -> str:
    if program == "rsync":
        return os.path.basename(source)  # with a final slash, rsync copies the folder's contents
    return os.path.basename(source.rstrip("/"))
