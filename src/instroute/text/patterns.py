"""The dialect of a library's `patterns` and `writes`."""

import regex


def compile_pattern(expression: str, *, case_counts: bool = False) -> regex.Pattern[str]:
    """Compile with `regex`, whose searches take a timeout."""
    if case_counts:
        return regex.compile(expression, regex.MULTILINE)
    return regex.compile(expression, regex.IGNORECASE | regex.MULTILINE)
