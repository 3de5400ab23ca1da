"""The rows in which `route`, `last` and `stats` describe a reply."""

from instroute.routing import BATCH, DENY, DENY_ONCE, DUTY, FAILED, PAUSE

HEADS = ("instruction", "sent", "why")
HOLD_CAUSES = {
    DUTY: "required and not run",
    FAILED: "required and failed",
    PAUSE: "to be read first",
    BATCH: "waiting for a parallel call",
    DENY: "denied every time",
    DENY_ONCE: "denied once",
}
_FORMS = {"whole": "whole", "sections": "in part", "named": "by name"}


def sent_row(name: str, form: str, why: str) -> list[str]:
    return [name, _FORMS[form], why]


def pointer_rows(names: list[str], overflow: list[str]) -> list[list[str]]:
    return [[name, "pointer", "overflow: past max_files" if name in overflow else "near miss"] for name in names]
