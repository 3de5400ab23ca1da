"""The rows in which `route` and `last` describe a reply."""

HEADS = ("instruction", "sent", "why")
_FORMS = {"whole": "whole", "sections": "in part", "named": "by name"}


def sent_row(name: str, form: str, why: str) -> list[str]:
    return [name, _FORMS[form], why]


def pointer_rows(names: list[str], overflow: list[str]) -> list[list[str]]:
    return [[name, "pointer", "overflow: past max_files" if name in overflow else "near miss"] for name in names]
