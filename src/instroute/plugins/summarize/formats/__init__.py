"""Outlines any file that is not code, in the format that its name or else its text suggests.

A format's module is imported only when a file needs it.
"""

import re
from importlib import import_module
from pathlib import Path

from instroute import Outline, Part

# An outliner is a function in this package that takes a text and returns its outline.
_SUFFIXES_BY_OUTLINER = {
    "markdown_file.outline": (".md", ".markdown", ".mdx", ".mdc", ".mdown", ".qmd", ".rmd"),
    "json_file.outline": (".json", ".jsonc", ".geojson", ".har", ".sarif", ".webmanifest"),
    "json_file.outline_json_lines": (".jsonl", ".ndjson"),
    "notebook_file.outline": (".ipynb",),
    "yaml_file.outline": (".yaml", ".yml"),
    "toml_file.outline": (".toml",),
    "csv_file.outline": (".csv", ".tsv", ".psv"),
    "log_file.outline": (".log",),
}
_TOML_NAMES = ("cargo.lock", "pdm.lock", "pipfile", "poetry.lock", "uv.lock")
_LOG_ROTATION = re.compile(r"(?<=\.log)[.-][\d._-]+$")
# Under any other suffix, what looks like a log or JSON may be source in a language that we do not know.
_GENERIC_SUFFIX = re.compile(r"(?:\.(?:txt|out|output|err|stdout|stderr|trace|lock|map|\d+))?")
_JSON_OPENING = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"[^"\n]{0,200}"\s*+:')
_LOG_ENTRY = re.compile(r".{0,60}\d:\d\d:\d\d|\W{0,3}(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|\[ *\d+\.\d{6}\]")
_SAMPLE_LENGTH = 8000


def outline_text(path: Path, text: str) -> Outline:
    """Outline a file that is not code. One in no known format gets the kind "prose", which the hook never maps."""
    is_one_line = "\n" not in text[:-1]
    if is_one_line and "\r" in text:
        # Excel for Mac ends lines with a carriage return alone. To a ranged read, such a file is one line.
        outline = _outline(path, text.replace("\r", "\n"))
        title = f"{outline.title}, with carriage returns for line ends"
        return Outline(outline.kind, title, _without_ranges(outline.parts))
    return _outline(path, text)


def _outline(path: Path, text: str) -> Outline:
    module, function = _outliner_for(path, text).split(".")
    outline: Outline = getattr(import_module(f"{__name__}.{module}"), function)(text)
    return outline


def _without_ranges(parts: list[Part]) -> list[Part]:
    return [Part(part.label, 0, 0, _without_ranges(part.children), part.detail) for part in parts]


def _outliner_for(path: Path, text: str) -> str:
    if not text or text.isspace():
        return "plain_text.outline"
    name = _LOG_ROTATION.sub("", path.name.lower())
    if name in _TOML_NAMES:
        return "toml_file.outline"
    suffix = Path(name).suffix
    if _GENERIC_SUFFIX.fullmatch(suffix):
        return _outliner_by_content(text)
    for outliner, suffixes in _SUFFIXES_BY_OUTLINER.items():
        if suffix in suffixes:
            return outliner
    return "plain_text.outline"


def _outliner_by_content(text: str) -> str:
    ending = text[-200:].rstrip()
    if _JSON_OPENING.match(text) and ending.endswith(("}", "]")):
        return "json_file.outline"
    if _looks_like_a_log(text):
        return "log_file.outline"
    return "plain_text.outline"


def _looks_like_a_log(text: str) -> bool:
    middle = len(text) // 2
    first_lines = text[:_SAMPLE_LENGTH].split("\n")
    middle_lines = text[middle : middle + _SAMPLE_LENGTH].split("\n")[1:]
    # A traceback's frames are indented, and do not count against a log.
    unindented = [line for line in first_lines + middle_lines if line[:1].strip()]
    entries = [line for line in unindented if _LOG_ENTRY.match(line)]
    return len(unindented) >= 10 and len(entries) > 0.6 * len(unindented)
