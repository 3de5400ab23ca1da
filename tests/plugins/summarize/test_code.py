"""Outlines of source code."""

import ast
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import ROOT, install_plugin, write

from instroute import InstrouteError, summarize
from instroute.plugins.summarize.code import outline_code

# A file's source, and its map below the heading.
SAMPLES = {
    "a.py": (
        "@cache\nclass A:\n    async def f(self):\n        def g(): ...\n        # trailing\n\ndef h(): ...\n",
        "A:1+4 {f:3+2 {g:4}} h:7",
    ),
    "a.js": (
        "export class A {\n  m() {}\n  n = () => 1\n}\nconst f = async () => {\n}\nB.prototype.g = function g() {}\n"
        "export const LIMIT = 1\ndescribe('B', () => {\n  it('runs', () => {})\n})\n",
        "A:1+4 {m:2 n:3} f:5+2 B.g:7 LIMIT:8 'B':9+3 {'runs':10}",
    ),
    "a.ts": (
        "interface I {\n  m(): void\n}\ntype T = 1\nenum E {}\nfunction f(a: 1): void\nfunction f(a: any) {\n}\n",
        "I:1+3 {m:2} T:4 E:5 f:6,7+2",
    ),
    "a.tsx": ("const View = (p: P) => <b>\n  {p.x}\n</b>\n", "View:1+3"),
    "a.go": ("package a\ntype S[T any] struct {\n}\nfunc (s *S[T]) Push() {\n}\nfunc F() {}\n", "S:2+2 S.Push:4+2 F:6"),
    "b.go": ("package a\n" + "".join(f"func (s S) {n}() {{}}\n" for n in "abcd"), "S.*:2+4 {a:2 b:3 c:4 d:5}"),
    "a.rs": (
        "struct S;\nimpl<T> Drop for S<T> {\n  fn drop() {}\n}\ncfg_net! {\n  /// Binds.\n  pub fn bind() {}\n}\n",
        "S:1 Drop for S:2+3 {drop:3} cfg_net:5+4 {bind:7}",
    ),
    "A.java": ("class A {\n  @Inject\n  A() {}\n  record R() {}\n  void m() {\n  }\n}\n", "A:1+7 {A:2+2 R:4 m:5+2}"),
    "a.c": (
        "#define MAX(a) a\ntypedef struct {\n} point;\nint (*hook)(void);\nMY_API char *f(void);\nint *g(void)\n{\n}\n",
        "MAX:1 point:2+2 f:5 g:6+3",
    ),
    "b.c": ("METHOD(List, push) {\n}\nstatic int\nNS(open)(int fd)\n{\n}\n", "METHOD(List, push):1+2 NS(open):3+4"),
    "b.cc": ("TEST(List, Grows) {\n}\n", "TEST(List, Grows):1+2"),
    "a.h": (
        "namespace n {\nclass MY_API A {\n  ~A();\n};\ntemplate <class T>\nT &A::get() {\n  Lock held(m);\n}\n}\n",
        "n:1+9 {A:2+3 {~A:3} A::get:5+4}",
    ),
    "a.cs": ("namespace N {\nclass A {\n  int P { get; }\n  void M() {\n  }\n}\n}\n", "N:1+7 {A:2+5 {P:3 M:4+2}}"),
    "a.rb": (
        "module M\n  class A\n    def self.b; end\n    def c?\n    end\n  end\nend\n",
        "M:1+7 {A:2+5 {self.b:3 c?:4+2}}",
    ),
    "a.sh": ("f() {\n  :\n}\nfunction g {\n  :\n}\n", "f:1+3 g:4+3"),
    "tool": ("#!/usr/bin/env -S python3.12 -u\ndef main(): ...\n", "main:2"),
    "deploy": ("#!/bin/bash\nmain() { :; }\n", "main:2"),
}


def body_of_map(project, name, source):
    write(project, {name: source})
    _heading, *body = summarize(project / name).text.split("\n")
    return " ".join(body)


def spans_in_outline(parts):
    spans = set()
    for part in parts:
        spans.add((part.label, part.start, part.end))
        spans |= spans_in_outline(part.children)
    return spans


def spans_in_ast(text):
    spans = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            first = [*node.decorator_list, node][0]
            spans.add((node.name, first.lineno, node.end_lineno))
    return spans


@pytest.mark.parametrize("name", SAMPLES)
def test_every_definition_is_named_with_its_lines(project, name):
    source, expected = SAMPLES[name]
    assert body_of_map(project, name, source) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_saved_on_windows_has_the_same_map(project, name):
    source, expected = SAMPLES[name]
    assert body_of_map(project, name.upper(), "\ufeff" + source.replace("\n", "\r\n")) == expected


def test_python_agrees_with_ast_on_this_package():
    for path in (ROOT / "src/instroute/library").glob("*.py"):
        text = path.read_text(encoding="utf-8")
        assert spans_in_ast(text) <= spans_in_outline(outline_code(path, text).parts)


def test_only_a_line_feed_ends_a_line(project):
    assert body_of_map(project, "a.py", "\f\nx = '\u2028\x85'\ndef größe(): ...\n") == "größe:3"


def test_a_long_table_is_named_but_a_local_variable_is_not(project):
    rows = "[\n" + "1,\n" * 10 + "]\n"
    assert body_of_map(project, "a.py", f"x = 1\nTABLE = {rows}def f():\n    y = {rows}") == "TABLE:2+12 f:14+13"


def test_a_file_with_a_syntax_error_gets_a_map_that_says_so(project):
    write(project, {"a.py": "def a(): ...\nx = = 1\ndef b(): ...\n"})
    text = summarize(project / "a.py").text
    assert "did not parse" in text and text.endswith("a:1 b:3")


def test_other_files_are_left_to_other_outlines():
    assert outline_code(Path("python"), "notes") is None
    assert outline_code(Path("a.h"), "#import <A.h>\n@interface B\n@end\n") is None
    assert outline_code(Path("a.txt"), "#!/usr/bin/perl\n") is None


def test_deep_nesting_is_mapped(project):
    assert body_of_map(project, "a.js", "function f() {\n" * 3000 + "}\n" * 3000).count("f:") == 3000


@pytest.mark.parametrize(("functions", "reason"), [(500, "minified"), (100_000, "punctuation"), (200_000, "1.5 MB")])
def test_a_bundle_is_refused_with_the_reason(project, functions, reason):
    with pytest.raises(InstrouteError, match=reason):
        body_of_map(project, "a.js", "function f(){}" * functions)


@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 100), st.integers(0, 20), st.text(max_size=5))
def test_damaged_code_gives_ranges_inside_the_file(name, start, length, noise):
    source = SAMPLES[name][0]
    text = source[:start] + noise + source[start + length :]
    outline = outline_code(Path(name), text)
    assume(outline is not None)
    for part in outline.parts:
        assert 1 <= part.start <= part.end <= text.count("\n") + 1


def test_the_documented_plugin_adds_a_language(project, tmp_path):
    page = (ROOT / "docs/plugins/large-files.md").read_text(encoding="utf-8")
    plugin = re.search(r"```python\n(# instroute_starlark.*?)```", page, re.DOTALL)[1]
    env = os.environ | install_plugin(tmp_path / "site", "starlark", plugin)
    write(project, {"rules.bzl": "x = 1\ndef build(ctx):\n    pass\n"})
    command = [sys.executable, "-m", "instroute", "summarize", "--json", "rules.bzl"]
    [mapped] = json.loads(subprocess.check_output(command, env=env))["maps"]
    assert "Starlark" in mapped["text"] and mapped["text"].endswith("build:2+2")
