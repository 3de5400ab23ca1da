"""Text matching's silence, and the pointers and catalogue that make up for what it misses."""

import pytest
from support import Conversation, cli, write

from instroute import Router
from instroute.text.tokens import count_tokens

TOPICS = {
    "migrations": "Database schema migrations, backfills and rollbacks. Do not use for CSS animations.",
    "accessibility": "Screen readers, keyboard focus and colour contrast",
    "billing": "Invoices, refunds and subscription proration",
    "logging": "Structured log fields and levels",
    "翻译": "界面文字的翻译流程和术语表",
}
PASTE = "".join(f"2027-01-02T10:{n % 60:02}:00Z worker[{n}] level=info invoice_id={n} status=200\n" for n in range(300))


@pytest.fixture
def topics(project):
    files = {f"instructions/{name}.md": f"---\ndescription: {text}\n---\nRules." for name, text in TOPICS.items()}
    return write(project / ".instroute", files)


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("write a migration to backfill the new column", ["migrations"]),
        ("keyboard focus is lost for screen readers", ["accessibility"]),
        ("更新术语表里的翻译", ["翻译"]),
        (f"{PASTE}Why is keyboard focus lost for screen readers?", ["accessibility"]),
        ("add logging to the parser", ["logging"]),
        ("refund this", ["billing"]),
        ('fix this\nTraceback (most recent call last):\n  File "billing/migrations.py", line 3\nKeyError: invoice', []),
        ("why?\n2027-01-02 10:00:01 billing: invoice refunds failed", []),
        ("which field is that in?", []),
        ("fix the CSS animations", []),
        ("rename get_billing_invoices", []),
        ("go on to the next level", []),
        ("这个文件的内容和那个一样", []),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_five_files_without_keywords_are_routed_by_their_text(topics, prompt, names):
    assert Router().route(prompt).names == names


def test_a_near_miss_that_is_no_longer_than_its_pointer_is_left_out(topics):
    assert Router().route("the customer is unhappy about a refund").text == ""


def test_a_file_that_comes_with_acts_is_neither_listed_nor_pointed_to(topics):
    write(topics, {"instructions/billing.md": f"---\ndescription: {TOPICS['billing']}\n---\n" + "Rules. " * 100})
    assert Router().route("the customer is unhappy about a refund").pointers == ["billing"]
    write(topics, {"keymaps/a.yaml": "billing: {paths: [pay/**]}\nlogging: {commands: [tail], catalogue: true}"})
    assert Router().route("the customer is unhappy about a refund").pointers == []
    assert "billing" not in Router().catalogue() and "logging" in Router().catalogue()


def test_a_near_miss_is_pointed_to_once_in_a_context(topics, project):
    write(topics, {"instructions/billing.md": f"---\ndescription: {TOPICS['billing']}\n---\n" + "Rules. " * 100})
    conversation = Conversation(project)
    first, second = (conversation.prompt("the customer is unhappy about a refund").context for _ in range(2))
    assert "Read if relevant" in first and "billing.md (Invoices, refunds" in first and "Rules." not in first
    assert second == ""


def test_a_word_that_every_file_has_earns_no_pointer(project):
    cli("init", "--starter", "notes")
    assert Router().route("Help me organize my inbox and link related notes").pointers == []
    assert Router().route("summarize my notes").pointers == []


def test_each_context_starts_with_one_catalogue(topics, project):
    write(topics, {"keymaps/k.yaml": "logging: {catalogue: false}"})
    conversation = Conversation(project)
    first = conversation.start()
    assert f"Markdown files in {topics / 'instructions'}: accessibility, billing, migrations, 翻译" in first.context
    assert not first.notice
    assert conversation.start("resume").output == {}
    assert conversation.start("compact").context == first.context


@pytest.mark.parametrize("name", ["topic{}x", "area{0}/rule", "api-{}"])
def test_the_catalogue_stays_within_300_tokens(project, name):
    write(project / ".instroute", {f"instructions/{name.format(number)}.md": "Rules." for number in range(400)})
    Router().route("hello")  # on a slow file system, a hook that had to parse them all could run out of time
    context = Conversation(project).start().context
    assert f"{project / '.instroute/instructions'}: " in context and count_tokens(context) <= 300
    assert " more" in context or "api-* (400)" in context
