"""The starter libraries route the prompts that they are for, and leave everyday ones alone."""

import frontmatter
import pytest
from init_support import init
from support import Conversation

from instroute import Router
from instroute.setup.starters import SAMPLE_PROMPTS, starter_entries, starter_files

DEFAULTS = {"notes": {"safety", "organization"}, "code": {"changes"}}
EVERYDAY = [
    "what's the weather like",
    "yes, go ahead",
    "thanks, that works",
    "explain this to me",
    "try again",
]


def route(project, starter, prompt):
    init("--starter", starter)
    routed = Router(project / ".instroute").route(prompt)
    assert not routed.faults
    return routed


def test_notes_has_exactly_its_five_files():
    assert set(starter_files("notes")) == {"safety", "organization", "linking", "standards", "git"}


@pytest.mark.parametrize("starter", DEFAULTS)
def test_every_file_is_short_described_and_in_the_keymap(starter):
    files = starter_files(starter)
    assert files.keys() == starter_entries(starter).keys()
    for content in files.values():
        metadata, body = frontmatter.parse(content.decode())
        assert metadata["description"] and len(body.split()) < 250


@pytest.mark.parametrize(
    ("starter", "prompt", "names"),
    [
        ("notes", SAMPLE_PROMPTS["notes"], {"organization", "linking"}),
        ("notes", "delete the old drafts", {"safety"}),
        ("notes", "clear out the Clippings folder", {"safety", "organization"}),
        ("notes", "empty the inbox", {"safety", "organization"}),
        ("notes", "throw away the old notes in the archive", {"safety", "organization"}),
        ("notes", "wipe the archive", {"safety", "organization"}),
        ("notes", "fix the tags in this frontmatter", {"standards"}),
        ("notes", "back up my vault", {"git"}),
        ("notes", "write a note about sourdough", {"standards", "linking", "organization"}),
        ("notes", "put this in a new note", {"standards", "linking", "organization"}),
        ("notes", "create notes for these three books", {"standards", "linking", "organization"}),
        ("code", SAMPLE_PROMPTS["code"], {"testing", "git"}),
        ("code", "here is the traceback", {"debugging"}),
        ("code", "bump our dependencies", {"dependencies"}),
        ("code", "where should the API key live?", {"security"}),
        ("code", "write a database migration for orders", {"migrations"}),
    ],
)
def test_a_prompt_gets_its_files_and_no_others(project, starter, prompt, names):
    assert set(route(project, starter, prompt).names) == names


@pytest.mark.parametrize("starter", DEFAULTS)
@pytest.mark.parametrize("prompt", EVERYDAY)
def test_an_everyday_prompt_gets_the_defaults(project, starter, prompt):
    routed = route(project, starter, prompt)
    assert (routed.reason, set(routed.names)) == ("default", DEFAULTS[starter])


LOSING_WORK = """
git reset --hard HEAD~1; git checkout .; git checkout -- .; git checkout a.md; git checkout HEAD~2 a.md
git checkout -f main; git switch --discard-changes main; git restore a.md; git restore --staged --worktree .
git clean -fd; git stash drop; git branch -D topic; git worktree remove --force ../x; git push -f origin main
git branch --delete --force topic; git push origin --delete topic; git rm -rf a; git filter-repo --path a
"""
RISKY = {
    "notes": {
        "Deleting means": "rm -rf Archive; find . -name '*.md' -delete; mv a.md b.md; Remove-Item Archive",
        "never rewritten": LOSING_WORK,
    },
    "code": {
        "discard that work": f"{LOSING_WORK}; rm -rf .git; git commit --no-verify; git push --no-verify",
        "database is reset": "npx prisma migrate reset; python manage.py flush; docker compose down -v",
    },
}
HARMLESS = """
ls; git status; git checkout main; git checkout -b topic; git checkout --track a/b; git commit -m 'rm it'; git push
git restore --staged a.md; git clean -nd; git clean -fd --dry-run; git reset HEAD a.md; git reset --soft HEAD~
git push --force-with-lease; git branch -d topic; git stash; git stash pop; git switch main; git restore --help
mv -n a.md .trash/; git mv a.md b.md; rmdir empty; rsync -n --delete a b
git rm -rf --cached .; find . -maxdepth 1 -ls; find . -type d -empty -delete; docker compose down
"""


@pytest.mark.parametrize("starter", RISKY)
def test_the_ways_to_lose_work_are_held_even_after_their_rule_was_sent(project, starter):
    def call(line):
        return agent.tool("PreToolUse", "PowerShell" if line[0].isupper() else "Bash", {"command": line})

    init("--starter", starter)
    (project / "a.md").write_text("x")
    agent = Conversation(project)
    sent = agent.prompt("commit it, and delete the rest of the database migration").context
    for rule, lines in RISKY[starter].items():
        assert rule in sent
        for line in filter(None, map(str.strip, lines.replace("\n", ";").split(";"))):
            assert call(line).declined and not call(line).declined, line
    assert not call(HARMLESS.strip()).declined


@pytest.mark.parametrize(
    ("tool", "path", "is_sent"),
    [
        ("Write", "Inbox/Bread.md", True),
        ("Read", "Bread.md", True),
        ("Write", "a.py", False),
        ("Edit", ".instroute/instructions/git.md", False),
    ],
)
def test_writing_a_note_brings_the_standards_and_linking(project, tool, path, is_sent):
    init("--starter", "notes")
    agent = Conversation(project)
    arguments = {"file_path": str(project / path)}
    answers = [agent.tool(event, tool, arguments, tool_use_id="a") for event in ("PreToolUse", "PostToolUse")]
    sent = "".join(answer.context for answer in answers)
    assert ("# Standards" in sent, "# Linking" in sent) == (is_sent, is_sent)
    assert not answers[0].declined
