"""`check` warns of a duty that can never be met, and only where the files prove it."""

import json

import pytest
from support import cli, write

MAKEFILE = "URL = http://a\nCC := cc\n.PHONY: lint\nlint fmt \\\n\tvet: a\n\techo tests: done\n%.o: %.c\n"
PACKAGE = '{"scripts": {"lint": "eslint"}}'


def findings(library, keys, level="warnings"):
    write(library, {"instructions/checks.md": f"---\ncommands: git commit\n{keys}\n---\nCheck."})
    found = json.loads(cli("check", "--json").stdout)[level]
    return [fault["message"] for fault in found if fault["file"].endswith("checks.md") and fault["line"] == 3]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("requires: [CHANGELOG.md]", "is a file"),
        ("requires: [postgres, docker]", "something to install"),
        ("tools: Read, Grep", "no list of permitted tools"),
        ("requires: [make nosuchtarget]", 'no Makefile has the target "nosuchtarget"'),
        ("requires: [[make vet, make lint lnt]]", 'Did you mean "lint"?'),
        ("requires: [npm run lnt]", 'Did you mean "lint"?'),
    ],
)
def test_a_duty_that_cannot_be_met_is_a_warning(library, project, keys, said):
    write(project, {"Makefile": MAKEFILE, "package.json": PACKAGE})
    messages = findings(library, keys)
    assert messages
    assert all(said in message for message in messages)


@pytest.mark.parametrize(
    ("keys", "files"),
    [
        ("requires: [make, make lint fmt vet, pytest, ./check.sh, docker build, npm run lint, npm run start]", {}),
        ("requires: [make -f ci.mk ci, make -C ../other ci, bun run tsc, 'npm run ci:*']", {}),
        ("tools: [Edit, Write]", {}),
        ("requires: make ci", {"Makefile": "lint:\n-include $(MORE)\n"}),
        ("requires: make ci", {"Makefile": "lint:\n%:\n\t./run $@\n"}),
        ("requires: make ci", {"Makefile": "lint:\n.DEFAULT:\n\t./run $@\n"}),
        ("requires: make ci", {"Makefile": "lint:\n$(TASKS:.sh=): a\n"}),
        ("requires: make ci", {"Makefile": "lint:\n$(foreach t,$(T),$(eval $(call rule,$t)))\n"}),
        ("requires: make ci", {"Makefile": "\ufeffci: V=1\r\nlint:\r\n"}),
        ("requires: make ci", {"web/GNUmakefile": "ci::\n"}),
        ("requires: make ci", {"ci.sh": ""}),
        ("requires: make ci", {"native/CMakeLists.txt": ""}),
        ("requires: npm run ci", {"web/package.json": '{"scripts": {"ci": "jest"}}'}),
        ("requires: npm run ci", {"web/package.json": "{"}),
    ],
)
def test_what_may_work_is_no_warning(library, project, keys, files):
    write(project, {"Makefile": MAKEFILE, "package.json": PACKAGE} | files)
    assert findings(library, keys) == []


@pytest.mark.parametrize("requires", ["[[]]", "[[a, [b]]]", "[[make ci, make lint && make test]]"])
def test_a_bad_list_of_alternatives_is_an_error(library, requires):
    assert findings(library, f"requires: {requires}", "errors")
