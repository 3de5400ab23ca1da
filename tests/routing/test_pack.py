import re
import shutil

from hypothesis import given
from hypothesis import strategies as st
from support import Conversation, write

from instroute import Router
from instroute.hosts import load_host
from instroute.text.tokens import count_tokens

CAP = load_host("claude").cap


def long_file(*topics):
    return "# Guide\n\n" + "".join(f"## {topic}\n\n{f'About {topic} we say much. ' * 100}\n\n" for topic in topics)


def test_a_long_file_goes_as_its_most_relevant_whole_sections_and_says_so(library):
    write(
        library,
        {"instructions/git.md": long_file("tags", "merges", "hooks", "rebases"), "config.yaml": "max_tokens: 900"},
    )
    routed = Router().route("git: how do we rebase, and lint?")
    assert routed.sent == {"git": "sections", "style": "whole"}
    assert routed.text.count("About rebases we say much.") == 100 and "About merges" not in routed.text
    assert "(Under: Guide)" in routed.text and "read the file for the rest" in routed.text


def test_the_other_sections_follow_on_later_matches(library, project):
    write(library, {"instructions/git.md": long_file("tags", "merges"), "config.yaml": "max_tokens: 900"})
    conversation = Conversation(project)
    texts = [conversation.prompt("git merges").context for _ in range(3)]
    assert [(text.count("## merges"), text.count("## tags")) for text in texts] == [(1, 0), (0, 1), (0, 0)]


def test_a_file_with_no_section_that_fits_is_named_once(library, project):
    write(library, {"instructions/git.md": "word " * 5000})
    conversation = Conversation(project)
    texts = [conversation.prompt("git").context for _ in range(3)]
    assert f"Read {library / 'instructions/git.md'}" in texts[0]
    assert texts[1:] == ["", ""]


def test_what_was_too_long_goes_once_the_budget_allows(library, project):
    write(library, {"instructions/git.md": "word " * 1000, "config.yaml": "max_tokens: 500"})
    conversation = Conversation(project)
    assert "word word" not in conversation.prompt("git").context
    write(library, {"config.yaml": "max_tokens: 2000"})
    assert "word word" in conversation.prompt("git").context


def test_a_heading_in_a_fence_does_not_start_a_section(library):
    fence = "```sh\n# one\n" + "run it\n" * 200 + "# two\n" + "run it\n" * 200 + "```\n"
    write(library, {"instructions/git.md": fence, "config.yaml": "max_tokens: 900"})
    assert Router().route("git").sent == {"git": "named"}


SECTIONS = st.lists(
    st.tuples(st.sampled_from(["plain words ", "漢字", "😀", "a1f9-", "    "]), st.integers(1, 900)), max_size=5
)
FILES = st.lists(st.tuples(SECTIONS, st.sampled_from(["keywords: [go]", "always: true", "tags: []"])), max_size=8)


@given(FILES, st.sampled_from([200, 400, 2500, 9000]), st.booleans())
def test_a_reply_fits_both_caps_and_nothing_selected_vanishes(project, files, max_tokens, broken):
    shutil.rmtree(project / "lib", ignore_errors=True)
    texts = {
        f"instructions/f{number}.md": f"---\n{trigger}\n---\nIntro\n"
        + "".join(f"## Part {part}\n\nx{unit * count}\n\n" for part, (unit, count) in enumerate(sections))
        for number, (sections, trigger) in enumerate(files)
    }
    config = {
        "config.yaml": f"max_tokens: {max_tokens}",
        "keymaps/k.yaml": "[" if broken else "",
        "instructions/.keep": "",
    }
    routed = Router(write(project / "lib", texts | config)).route("go", cap=CAP)
    assert count_tokens(routed.text) <= routed.tokens <= max_tokens
    assert len(routed.text.encode("utf-16-le")) // 2 <= 10_000
    unnamed = [name for name in routed.names if f"{name}.md" not in routed.text]
    counted = re.search(r"And (\d+) more in", routed.text)
    assert len(unnamed) <= (int(counted[1]) if counted else 0)
