"""Questions about large public files: how often `summarize` with a query, or grep, returns the whole answer."""

import hashlib
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from instroute import summarize
from instroute.text.tokens import count_tokens
from instroute.text.words import STOP_WORDS

NEEDS_DATA = True
QUESTIONS = Path(__file__).parents[1] / "file_questions.yaml"
BUDGET = 2000
CONTEXTS = (0, 3, 10, 25)  # lines on each side of grep's matches
WORD = re.compile(r"\w+(?:[-./']\w+)*")
NUMBERED_LINE = re.compile(r"^(\d+)[\t:-](.*)", re.MULTILINE)
ROW = "{:<10}{:>11}{:>11}{:>19}{:>22}"


def checked_path(folder: Path, file: dict) -> Path:
    path = folder / Path(file["path"]).name
    if not path.is_file() or not hashlib.sha256(path.read_bytes()).hexdigest().startswith(file["sha256"]):
        sys.exit(f"{path} is missing or differs. Copy {file['path']} there from {file['source']}.")
    return path


def answer_lines(path: Path, ranges: str) -> dict[int, str]:
    """Return the text of each line in `ranges`, such as "1 15-21", by its number. Blank lines are left out."""
    lines = path.read_text("utf-8").split("\n")
    numbers = []
    for span in ranges.split():
        first, _, last = span.partition("-")
        numbers += range(int(first), int(last or first) + 1)
    return {number: lines[number - 1].strip() for number in numbers if lines[number - 1].strip()}


def has_answer(result: str, answer: dict[int, str]) -> bool:
    """Return whether each line of the answer is there under its own number, since records share lines of text."""
    shown = {(int(number), text.strip()) for number, text in NUMBERED_LINE.findall(result)}
    return shown.issuperset(answer.items())


def grep(path: Path, words: list[str], context: int) -> str:
    """Return as many lines of grep's output as fit the budget, after the file's first line, which may be a header."""
    command = ["grep", "-niF", f"-C{context}", "--no-group-separator", "-e", "\n".join(words), str(path)]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout.split("\n")
    if path.suffix == ".csv":
        lines.insert(0, "1:" + path.read_text("utf-8").partition("\n")[0])
    kept = ""
    tokens = 0
    for line in lines:
        tokens += count_tokens(line + "\n")
        if tokens > BUDGET:
            break
        kept += line + "\n"
    return kept


def grep_results(path: Path, question: str) -> dict[str, str]:
    """Return the result of each way to grep for the question's words."""
    text = path.read_text("utf-8").lower()
    words = [word for word in WORD.findall(question.lower()) if word not in STOP_WORDS and word in text]
    choices = {"any word": words, "the rarest word": sorted(words, key=text.count)[:1]}
    choices |= {f"word {position} alone": [word] for position, word in enumerate(words, 1)}
    results = {}
    for name, chosen in choices.items():
        for context in CONTEXTS:
            results[f"{name}, -C{context}"] = grep(path, chosen, context)
    return results


def measure(path: Path, question: dict) -> Counter:
    answer = answer_lines(path, question["lines"])
    summary = summarize(path, budget=BUDGET, query=question["ask"])
    is_answered = summary.tokens <= BUDGET and has_answer(summary.text, answer)
    if not is_answered:
        print(f"Missed in {path.name}: {question['ask']}")
    ways = [way for way, result in grep_results(path, question["ask"]).items() if has_answer(result, answer)]
    return Counter(ways, questions=1, summarize=int(is_answered), hindsight=int(bool(ways)))


def run(data: Path) -> None:
    folder = data / "files"
    if not folder.is_dir():
        print(f"Skipped: this needs the files of {QUESTIONS.name} in {folder}.")
        return
    tallies = defaultdict(Counter)
    for file in yaml.safe_load(QUESTIONS.read_text("utf-8")):
        path = checked_path(folder, file)
        for question in file["questions"]:
            tallies[file["kind"]] += measure(path, question)
    total = sum(tallies.values(), Counter())
    best_way = max((way for way in total if ", -C" in way), key=total.get)

    print("\n" + ROW.format("", "questions", "summarize", "grep's best way", "any of grep's ways"))
    for kind, tally in [*tallies.items(), ("All", total)]:
        print(ROW.format(kind, tally["questions"], tally["summarize"], tally[best_way], tally["hindsight"]))
    print(f"Grep's best way is {best_way}. Target: 95% within {BUDGET:,} tokens.")
