"""Every command, as a whole process."""

import shlex
import time
from collections.abc import Callable
from functools import partial

from benchmarks.everything.workspace import Workspace
from benchmarks.topics.hook_speed import SETTLE_SECONDS


def timed(space: Workspace, arguments: str, expected: str, **variables: str) -> float:
    """In both strings, {name}, {prompt} and {id} stand for the workspace's own."""
    values = {"name": space.topic.path.stem, "prompt": space.prompt, "id": space.note_id}
    command = [space.installed.instroute, *shlex.split(arguments.format(**values))]
    return space.seconds(command, expected.format(**values), **variables)


def case(arguments: str, expected: str, before: str = "", after: str = "") -> Callable[[Workspace], float]:
    """`before` and `after` are not timed. They make each run start from the same state."""

    def measure(space: Workspace) -> float:
        if before:
            space.output(before)
        seconds = timed(space, arguments, expected)
        if after:
            space.output(after)
        return seconds

    return measure


def init(space: Workspace) -> float:
    folder = space.home / f"fresh-{space.writer.random.getrandbits(32)}"
    folder.mkdir()
    return timed(space, f"init {shlex.quote(str(folder))} --starter code", "Registered the hook")


def new(space: Workspace) -> float:
    seconds = timed(space, "new fresh", "Created")
    (space.root / ".instroute/instructions/fresh.md").unlink()
    return seconds


def learn(space: Workspace) -> float:
    before = space.topic.path.read_bytes()
    name = f"{space.topic.path.parent.name}/{space.topic.path.stem}"
    seconds = timed(space, f"learn {name} 'why is the zebra late'", "Saved the example")
    space.topic.path.write_bytes(before)
    time.sleep(SETTLE_SECONDS)
    space.output("list")  # so that no later case pays for compiling this
    return seconds


def prune(space: Workspace) -> float:
    space.write_memory_index()
    return timed(space, "audit --prune --write", "MEMORY-archive.md")


def without_cache(arguments: str, expected: str, space: Workspace) -> float:
    cache = space.home / f"cache-{space.writer.random.getrandbits(32)}"
    return timed(space, arguments, expected, XDG_CACHE_HOME=str(cache))


def complete(space: Workspace) -> float:
    return timed(space, "", "memory", _INSTROUTE_COMPLETE="bash_complete", COMP_WORDS="instroute me", COMP_CWORD="1")


INSTALL, UNINSTALL = "install --host claude", "uninstall --host claude"
SPLIT, UNDO = "split CLAUDE.md --write", "split CLAUDE.md --undo"
MAPPED = ("code.py", "guide.md", "rows.csv", "rows.jsonl", "keys.yaml", "app.log")

CASES = {
    "`--help`": case("--help", "summarize"),
    "`--version`": case("--version", r"version \d"),
    "completing a command": complete,
    "`init`": init,
    "`brief`": case("brief", "Draft the checks"),
    "`install`": case(INSTALL, "Registered", before=UNINSTALL),
    "`uninstall`": case(UNINSTALL, "Removed", after=INSTALL),
    "`doctor`": case("doctor", "Answered a prompt"),
    "`doctor`, no index yet": partial(without_cache, "doctor", "Answered a prompt"),
    "`compile`, with nothing waiting": case("compile", "Nothing is waiting"),
    "`new`": new,
    "`learn`": learn,
    "`route`": case("route '{prompt}'", "{name}"),
    "`route --explain`": case("route --explain '{prompt}'", "{name}"),
    "`route --command`": case("route --command 'npm install x'", "held every time"),
    "`route --edit`": case("route --edit a.ts 'let a: any'", "held once"),
    "`route --tool`": case("route --tool WebFetch", "would run"),
    "`route`, no index yet": partial(without_cache, "route '{prompt}'", "{name}"),
    "`last`": case("last", "Prompts: 1"),
    "`list`": case("list", "{name}"),
    "`check`": case("check", r"\d instructions, 0 errors"),
    "`eval`": case("eval cases.jsonl", r"hit +(100|9\d)\."),
    "`schema`": case("schema keymap", '"keywords"'),
    "`audit`": case("audit", "`git diff --files` failed"),
    "`audit --prune --write`": prune,
    "`split`": case("split CLAUDE.md", "Nothing is changed yet"),
    "`split --brief`": case("split CLAUDE.md --brief", "packages/"),
    "`split --write`": case(SPLIT, "Wrote the topics", after=UNDO),
    "`split --undo`": case(UNDO, "Restored", before=SPLIT),
    "`join`": case("join CLAUDE.md", "back into", before=SPLIT),
    "`stats`": case("stats", "In [1-9]"),
    "`replay`": case("replay transcript.jsonl", "1 conversation"),
    "`replay --plan`": case("replay transcript.jsonl --plan CLAUDE.md", "1 conversation"),
    "`view`": case("view --no-open", "Wrote"),
    "`plugins`": case("plugins", "summarize +on"),
    **{f"`summarize {name}`": case(f"summarize {name}", f"{name}: ") for name in MAPPED},
    "`trim`": case("trim messages.json", r"Request \d"),
    "`memory init`": case("memory init", "Memory is on"),
    "`memory search`": case("memory search zeppelin", "{id}"),
    "`memory search`, no index yet": partial(without_cache, "memory search zeppelin", "{id}"),
    "`memory timeline`": case("memory timeline {id}", "Zeppelin"),
    "`memory get`": case("memory get {id}", "We chose the zeppelin"),
    "`memory close`": lambda space: timed(space, f"memory close {space.new_task()}", "closed"),
    "`memory add`": case("memory add Another", r"\A\w+\n\Z"),
}
