"""`instroute summarize` as a whole process, on ordinary and awkward files at the size limit and at a quarter of it."""

import json
import random
import resource
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import Process
from instroute.plugins.summarize.render import MAX_BYTES
from tests.hosts.installation import bare_environment

RARE_ERROR = "ERROR ledger checksum mismatch"
RARE_ERROR_LINE = 20_001
QUERY = "What is the price of order 1502?"  # many of the files have one of these words on every line
ROW = "{:<22}{:>13}{:>10}{:>14}{:>10}{:>14}{:>10}"


class Case(NamedTuple):
    file: str
    piece: Callable[[int], str]  # returns each piece of the text, by its number
    expected: str  # in the map
    opening: str = ""
    ending: str = ""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def word() -> str:
    return "".join(random.choices("ghijklmnopqrstuvwxyz", k=8))


def log_line(message: Callable[[int], str], number: int) -> str:
    time = f"2025-03-01T{number // 36000 % 24:02}:{number // 600 % 60:02}:{number // 10 % 60:02}.{number % 10}00Z"
    if number == RARE_ERROR_LINE:
        return f"{time} {RARE_ERROR}\n"
    return f"{time} {message(number)}\n"


def log_case(file: str, message: Callable[[int], str]) -> Case:
    return Case(file, partial(log_line, message), RARE_ERROR)


def request(number: int) -> str:
    if number % 1000 == 999:
        return f"WARN pool is slow: waited {number % 977} ms"
    return f"INFO GET /api/orders/{number} 200 in {number % 89} ms request={random.getrandbits(64):016x}"


def record(number: int, indent: int | None = None) -> str:
    fields = {"id": number, "name": word(), "price": number % 997 / 4, "tags": ["a", "b"], "owner": {"id": 7}}
    return json.dumps(fields, indent=indent)


def order(number: int) -> str:
    return f'{number},{word()},{number % 997 / 4},"Dear {word()},\nthank you for the order",2025-03-01\n'


ORDINARY = [
    log_case("requests.log", request),
    Case("indented.json", lambda n: record(n, indent=2) + ",\n", "price", '{"rows": [\n', "{}]}"),
    Case("minified.json", lambda n: record(n) + ",", "price", "[", "{}]"),
    Case("keys.json", lambda n: f'"{word()}": {record(n)},\n', "price", "{\n", '"z": {}}'),
    Case("records.jsonl", lambda n: record(n) + "\n", "price"),
    Case("orders.csv", order, "price", "id,name,price,note,day\n"),
    Case("records.yaml", lambda n: f"- id: {n}\n  name: {word()}\n  price: 4\n", "price"),
    Case("records.toml", lambda n: f'[[row]]\nname = "{word()}"\nprice = {n}\n', "price"),
    Case("notes.md", lambda n: f"## Note {n}\n\nThis one is about {word()}, and no more.\n\n", "Note 0"),
    Case("story.txt", lambda n: f"Then {word()} went to see {word()}, who was not at home.\n", "went to see"),
]
AWKWARD = [
    log_case("all-different.log", lambda n: f"INFO {word()} opened {word()} and then closed {word()}"),
    log_case("all-errors.log", lambda n: f"ERROR payment was declined for {word()} at the shop {word()}"),
    Case("short-errors.log", lambda n: f"error {word()}\n", "error"),
    Case("digits.json", lambda n: "1," * 1000, "number", "[", "0]"),
    Case("empty-arrays.json", lambda n: "[]," * 1000, "items", "[", "0]"),
    Case("nested.json", lambda n: '{"a":[' * 1000, "nests over"),
    Case("deep-and-cut.json", lambda n: record(n) + ",\n", "ends too soon", '{"a":' * 90 + "["),
    Case("digits.jsonl", lambda n: "1\n" * 1000, "number"),
    Case("broken.jsonl", lambda n: "{x\n" * 1000, "broken"),
    Case("digits.csv", lambda n: "1\n" * 1000, "integer"),
    Case("one-row.csv", lambda n: "ab," * 1000, "columns"),
    Case("broken.csv", lambda n: '"a"b,c\n' * 1000, "CSV", "x,y\n" * 100),
    Case("digits.toml", lambda n: "1," * 1000, "TOML", "a = [", "]"),
    Case("nested.toml", lambda n: "[" * 1000, "TOML", "a = "),
]


def write_file(case: Case, path: Path, size: int) -> None:
    room = size - len(case.opening) - len(case.ending)
    with path.open("w", encoding="utf-8") as stream:
        stream.write(case.opening)
        for number in count():
            piece = case.piece(number)
            room -= len(piece)
            if room < 0:
                break
            stream.write(piece)
        stream.write(case.ending)


def check_holds(expected: str, output: str) -> None:
    if expected.lower() not in output.lower():
        raise RuntimeError(f"The map lacks {expected!r}. It began: {output[:300]!r}")


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(case: Case, folder: Path, size: int, query: str) -> Cost:
    path = folder / case.file
    write_file(case, path, size)
    command = [sys.executable, "-m", "instroute", "summarize", case.file, "--query", query]
    expected = "matches" if query else case.expected
    process = Process(command, cwd=folder, env=bare_environment(folder), check=partial(check_holds, expected))
    before = children_cpu_seconds()
    megabytes = process.peak_megabytes()
    seconds = children_cpu_seconds() - before
    path.unlink()
    return Cost(seconds, megabytes)


def print_costs(heading: str, cases: list[Case], folder: Path) -> None:
    print(ROW.format(heading, "CPU seconds", "peak MB", "at a quarter", "peak MB", "with a query", "peak MB"))
    for case in cases:
        cells = []
        for size, query in [(MAX_BYTES, ""), (MAX_BYTES // 4, ""), (MAX_BYTES, QUERY)]:
            cost = measure(case, folder, size, query)
            cells += [f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"]
        print(ROW.format(case.file, *cells), flush=True)


def run(data: Path | None) -> None:
    random.seed(0)
    with tempfile.TemporaryDirectory(prefix="instroute-bench-") as temporary:
        print_costs("Ordinary files", ORDINARY, Path(temporary))
        print_costs("Awkward files", AWKWARD, Path(temporary))
