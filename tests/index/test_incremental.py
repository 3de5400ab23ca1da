"""An index that is compiled from what the last compilation left is the one that would be compiled afresh."""

import io
import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from support import example_count, write

from instroute.index import IndexKey
from instroute.index.compiler.build import build_index
from instroute.storage.records import Tables

WORDS = [
    "access",
    "accessed",
    "commit",
    "commits",
    "deploy",
    "okapi",
    "node.js",
    "product",
    "production",
    "c++",
    "тест",
]
NAMES = ["a", "access", "deploy/okapi", "m", "z"]
# So many that most changes leave the library's statistics as they are, and only some rows are made again.
FILLERS = {
    f"instructions/n{number}.md": f"---\nkeywords: [{text}]\ndescription: {text}\n---\n# {text}\n\n{number}. {text}"
    for number in range(129)
    for text in [" ".join(WORDS[number % 7 :][: 1 + number % 4])]
}
SHARED = "Never push to the main branch without a review, whatever the hurry and whoever asks for it."

texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
names = st.sampled_from(NAMES)
paths = st.builds("{}/{}.md".format, st.sampled_from(["instructions", "more"]), names)
documents = st.builds(
    "---\nkeywords: [{}]\ndescription: {}\n{}---\n# {}\n\n{}\n\n{}\n".format,
    texts,
    texts,
    st.sampled_from(["", "", "always: true\n", "priority: 3\n", "text_match: false\n", "paths: [db/**]\n", "x: [\n"]),
    texts,
    texts,
    st.sampled_from(["", SHARED]),
)
keymaps = st.dictionaries(
    names, st.tuples(st.sampled_from(["keywords", "exclude", "commands"]), texts), max_size=3
).map(lambda entries: "".join(f"{name}.md:\n  {key}: [{text}]\n" for name, (key, text) in entries.items()))
configs = st.sampled_from(["", "sources: [more]", "text_match: false", "max_tokens: 200", "fallback: more/a.md"])
changes = st.one_of(
    st.tuples(st.just("write"), paths, documents),
    st.tuples(st.just("write"), st.just("instructions/m.md"), documents),
    st.tuples(st.just("write"), st.just("keymaps/all.yaml"), keymaps),
    st.tuples(st.just("write"), st.just("config.yaml"), configs),
    st.tuples(st.just("write"), st.just("../CLAUDE.md"), st.sampled_from(["", SHARED])),
    st.tuples(st.just("remove"), st.integers(0, 40), st.none()),
    st.tuples(st.just("rename"), st.integers(0, 40), paths),
)


def apply(library, kind, subject, argument):
    if kind == "write":
        write(library, {subject: argument})
        return
    files = sorted(library.rglob("*.md"))
    file = files[subject % len(files)]
    if kind == "rename":
        write(library, {argument: ""})
        file.replace(library / argument)
    else:
        file.unlink()


def compiled(library, *, cached):
    """Return all that the index holds, but the stamps and the order of a map's keys."""
    key = IndexKey(libraries=[("project", str(library))], host="claude", start=str(library.parent))
    if cached:
        content = build_index(key, str(library.parents[1] / "index"))
    else:
        with mock.patch("instroute.storage.memo.private_folder", return_value=None):
            content = build_index(key, None)
    tables = Tables(io.BytesIO(content))
    found = {"header": tables.header | {"watched": None, "version": None}}
    for name in tables._offsets:
        found[name] = [tables.item(name, number) for number in range(tables.length(name))]
    for name in [name for name in found if f"{name} sieve" in found]:
        keys = [key for bucket in found[name] for key in bucket]
        found[name] = tables.get_all(name, keys + ["absent"] * 5000)  # so many go through the sieve
        assert len(found[name]) == len(keys)
        del found[f"{name} sieve"]
    del found["watched"]
    return found


@pytest.fixture(autouse=True)
def settled(monkeypatch):
    """Trust a stamp at once, or nothing that a test has just written would be cached."""
    monkeypatch.setattr("instroute.storage.stamps._changed_this_tick", lambda path: False)


@seed(17)
@settings(max_examples=example_count(10), deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(changes, min_size=4, max_size=8))
def test_after_any_changes_the_index_is_as_if_compiled_afresh(sequence):
    library = write(Path(tempfile.mkdtemp(), "project/.instroute"), FILLERS | {"config.yaml": "sources: [more]"})
    compiled(library, cached=True)
    for second, change in enumerate(sequence):
        apply(library, *change)
        if change[0] == "write":
            os.utime(library / change[1], (second, second))  # two writes may share a tick of the clock
        assert compiled(library, cached=True) == compiled(library, cached=False)


def test_what_an_interrupted_compilation_left_changes_nothing(library, tmp_path):
    compiled(library, cached=True)
    for number, cache in enumerate(tmp_path.glob("index.*")):
        older = cache.read_bytes()
        write(library, {"instructions/new.md": f"---\nkeywords: [okapi{'x' * number}]\n---\nText."})
        compiled(library, cached=True)
        cache.write_bytes(older)
        assert compiled(library, cached=True) == compiled(library, cached=False)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-1] + b"?"])
def test_a_damaged_cache_changes_nothing(library, home, tmp_path, damage):
    compiled(library, cached=True)
    caches = [*tmp_path.glob("index.*"), *home.rglob("*.parsed*")]
    assert len(caches) > 5
    for number, cache in enumerate(caches):
        cache.write_bytes(damage(cache.read_bytes()))
        write(library, {"instructions/new.md": f"---\nkeywords: [okapi{'x' * number}]\n---\nText."})
        assert compiled(library, cached=True) == compiled(library, cached=False)
