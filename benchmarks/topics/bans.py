"""Which of the labelled hits in DATA/checks `deny` and `writes` hold, before and after the rules are tightened.

The data is laid out as for `duties`. A model wrote and tightened the rules from `replay`'s list, before it saw a label.
"""

from pathlib import Path

from benchmarks.topics.duties import by_label, measure_all, read_labels

NEEDS_DATA = True
ROW = "{:<24}{:>7}{:>7}{:>7}{:>10}{:>7}{:>6}"
LABELS = ("true", "false", "arguable", "asked", "moot")
_WRAPPED = ["git", "gh", "ls", "grep", "find", "curl", "docker", "npx", "pnpm", "npm"]
# The data gives a banned command as a regular expression.
COMMANDS = {
    "cockpit.166b": ["git add"],
    "evaluator.133b": ["bun run build:binaries", "bun build:binaries"],
    "evaluator.851b": [*_WRAPPED, "!rtk"],
    "insights.412b": ["gh pr merge"],
    "insights.536b": ["claudeinsight"],
    "insights.538b": ["jira"],
    "insights.563b": ["npm install", "npm i", "npm ci", "npm run", "npm test", "yarn"],
    "swarm.197b": ["sqlite3"],
    "swarm.342b": ["node", "ts-node"],
    "swarm.343b": ["jest", "vitest"],
    "swarm.344b": [f"{program} {verb}" for program in ("npm", "yarn", "pnpm") for verb in ("install", "i", "add")],
    "swarm.345b": ["npm run", "yarn run"],
}
ABOUT_ARGUMENTS = ("cockpit.166b", "swarm.197b")  # so their expression becomes `writes`
# These say that one text needs another. `writes` can check that only within one edit.
APPROXIMATE = {
    "swarm.157d": r"(?s)\A(?!.*{must})(?=.*bun:test).*{if_text}",
    "entire.473d": r"(?s)\A(?!.*{must}).*{if_text}",
}
EXCLUDED = {
    "amytis.56d": ["**/*.test.ts", "**/*.test.tsx"],
    "evaluator.730d": ["**/*Logo.tsx", "**/*Logos.tsx"],
    "entire.129d": ["**/*_test.go"],
    "entire.139d": ["**/*_test.go"],
    "entire.161d": ["**/*_test.go"],
}
NARROWED = {  # {} is the data's expression
    "amytis.107d": r"^(?![ \t]*(//|\*)).*{}",
    "cipher.34d": r"(?<![-\w])(?!subfolderKey){}(?![-\w])",
    "evaluator.851b": r"(^|&&|;)\s*{}",
    "entire.161d": r"{}(?!.*//\s*nolint)",
    "entire.440d": r"^(?![ \t]*//)([ \t]*_ = |.*, _ :?= )\w[\w.]*\((?!.*//\s*nolint)",
}


def as_written(rule: dict) -> dict | None:
    name, check = rule["id"], rule.get("check", {})
    if name in ABOUT_ARGUMENTS:
        return {"commands": COMMANDS[name], "writes": [check["run"]]}
    if rule["kind"] == "b":
        return {"commands": COMMANDS[name], "deny": "once"}
    if rule["kind"] != "d":
        return None
    paths = check["paths"] + [f"!{path}" for path in check.get("not_paths", [])]
    return {"paths": paths, "writes": [APPROXIMATE.get(name, "{forbid}").format_map(check)]}


def tightened(rule: dict) -> dict | None:
    name, fields = rule["id"], as_written(rule)
    if name in EXCLUDED:
        fields["paths"] += [f"!{path}" for path in EXCLUDED[name]]
    if name in NARROWED:
        fields["writes"] = [NARROWED[name].format(rule["check"].get("forbid") or rule["check"]["run"])]
    return fields


def run(data: Path) -> None:
    hits = {"commands": read_labels(data, "b"), "text": read_labels(data, "d")}
    print(ROW.format("", "holds", *LABELS))
    for subject, labelled in hits.items():
        print(ROW.format(f"Labelled, {subject}", "", *by_label(labelled, LABELS)))
    for title, fields_of in {"As written": as_written, "Tightened": tightened}.items():
        reports, held = measure_all(data, hits["commands"] + hits["text"], fields_of)
        for subject, kind in (("commands", "b"), ("text", "d")):
            holds = sum(hold.instruction.endswith(kind) for report in reports for hold in report.holds)
            counts = by_label([hit for hit in held if hit in hits[subject]], LABELS)
            print(ROW.format(f"{title}, {subject}", holds, *counts))
