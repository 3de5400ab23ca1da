"""The rows in which `route`, `last` and `stats` describe a reply."""

from instroute.routing import BATCH, DENY, DENY_ONCE, DUTY, FAILED, PAUSE

HEADS = ("instruction", "result", "why")
HOLD_CAUSES = {
    DUTY: "no run of a required command was seen",
    FAILED: "a required command failed",
    PAUSE: "the agent had to read it first",
    BATCH: "a parallel call was held",
    DENY: "it forbids the call",
    DENY_ONCE: "it has a rule against the call",
}
_FORMS = {"whole": "sent whole", "sections": "sent in part", "named": "only named"}
_REASONS = {
    "requires": "its required command is due",
    "deny": "it held the call",
    "text match": "its text is like the prompt",
    "default": "it is a default, and nothing matched",
    "full prompt": "the library has an error, so all were sent",
    "restored": "the model had lost it",
    "edited": "it was edited",
    "always": "it is always sent",
}


def reason_in_words(why: str) -> str:
    """Spell out a reason from `Plan.why`. Any but the fixed ones lists the triggers that fired."""
    return _REASONS.get(why, f"matched {why}")


def sent_row(name: str, form: str, why: str) -> list[str]:
    return [name, _FORMS[form], reason_in_words(why)]


def pointer_rows(names: list[str], overflow: list[str]) -> list[list[str]]:
    reasons = dict.fromkeys(overflow, "matched, but others used up max_files")
    return [[name, _FORMS["named"], reasons.get(name, "almost matched")] for name in names]
