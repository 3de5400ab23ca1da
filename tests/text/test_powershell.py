"""What a line of PowerShell or cmd runs, reads and writes."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instroute.shell.line import ShellLine


def parsed(line):
    return ShellLine(line, shell="powershell")


def slashed(paths):
    return [os.path.normpath(path).replace(os.sep, "/") for path in paths]


@pytest.mark.parametrize(
    "line",
    [
        r"& 'C:\Program Files\Git\cmd\git.exe' commit -m 'it''s'",
        r'&"$env:ProgramFiles\Git\cmd\GIT.EXE" commit',
        r'cd "C:\work\"; git commit --message="a b"',
        "git add .; if ($?) { git commit }",
        "if($LASTEXITCODE -ne 0){exit 1}else{git commit}",
        "git diff -- a.py && git --git-dir=x commit 2>&1 | Out-Null",
        "$env:HUSKY='0'; git commit",
        "$out = git commit",
        "$Git = 'git'; & $GIT commit",
        "git `\r\n  commit",
        "git status\r\ngit commit\r\n",
        "git commit -m @'\nit's \"done\n'@",
        'Write-Host "a `" b"; git commit',
        'Write-Host "done: $(git commit)"',
        "1..2 | % { git commit }",
        "try { git commit } catch { }",
        'cmd /c "cd /d C:\\x & git commit"',
        "cmd.exe /C git commit",
        'powershell.exe -NoProfile -ExecutionPolicy Bypass -Command "git add .; git commit"',
        "pwsh -c { git commit }",
        "iex 'git commit'",
        "bash -lc 'git commit'",
    ],
)
def test_a_command_is_found(line):
    assert parsed(line).runs(["git", "commit"])


@pytest.mark.parametrize(
    "line",
    [
        "Write-Host git commit",
        "echo 'a; git commit'",
        'echo "a `"; git commit"',
        'echo "a ""; git commit"',
        "echo a`; git commit",
        "ls # ; git commit",
        "<# \ngit commit\n #> ls",
        "@'\ngit commit\n'@ | Set-Content a",
        '$text = @"\n"\ngit commit\n"@',
        "'git commit' | Out-File a",
        "Select-String git commit",
    ],
)
def test_text_is_no_command(line):
    assert not parsed(line).runs(["git", "commit"])


@pytest.mark.parametrize(
    ("line", "read", "written"),
    [
        (r"Get-Content src\a.py -TotalCount 5", ["src/a.py"], []),
        (r"GC -Raw -Encoding utf8 -LiteralPath 'my src\a.py'", ["my src/a.py"], []),
        (r"type a.py, b.py", ["a.py", "b.py"], []),
        (r"Set-Location -Path src; cat (Join-Path lib a.py)", ["src/lib/a.py"], []),
        (r"$d = 'src'; cat $d\a.py; cat $env:TEMP\b.py", ["src/a.py"], []),
        (r"set-content -Value b.py -Path:src\a.py", [], ["src/a.py"]),
        (r"Add-Content a.py b.py", [], ["a.py"]),
        (r"(Get-Content a.py) -replace 'x', 'y' | Out-File -Encoding utf8 -FilePath b.py", ["a.py"], ["b.py"]),
        (r"ls >out\a.txt 2>$null; ls *>> b.txt 2>&1", [], ["out/a.txt", "b.txt"]),
        (r"New-Item -ItemType File -Path src -Name a.py -Force", [], ["src/a.py"]),
        (r"New-Item -ItemType Directory src", [], []),
        (r"Remove-Item -Rec -Fo db -ErrorAction SilentlyContinue", [], ["db"]),
        (r"Remove-Item db -WhatIf", [], []),
        (r"Copy-Item -Destination b.py -Path a.py", [], ["b.py"]),
        (r"mi a.py b.py", [], ["a.py", "b.py"]),
        (r"Rename-Item src\a.py b.py", [], ["src/a.py", "src/b.py"]),
        (r"[IO.File]::WriteAllText('src\a.py', $text)", [], ["src/a.py"]),
        (r'cmd /c "rd /s /q db & del %TEMP%\a 2>nul"', [], ["db"]),
        (r"git checkout -- src\a.py", [], ["src/a.py"]),
    ],
)
def test_the_files_of_a_line(line, read, written):
    assert (slashed(parsed(line).read), slashed(parsed(line).written)) == (read, written)


def test_bash_hands_over_to_the_shells_of_windows():
    assert slashed(ShellLine(r"powershell -Command 'Remove-Item db\a.sql'").written) == ["db/a.sql"]
    assert ShellLine("cmd //c 'npm.cmd test'").runs(["npm", "test"])
    assert ShellLine("pwsh -NoProfile -File ./deploy.ps1").runs(["deploy.ps1"])


def test_a_cmdlets_parameters_are_whole_words():
    rule = ["Remove-Item", "-Recurse"]
    assert parsed("del x -r").runs(rule)
    assert not parsed("Remove-Item x -Recurse:$false -Force").runs(rule)


@given(st.lists(st.sampled_from([*"(){}'\"`$@#<>&|;,=\r\n\0 -", "rm ", "cmd /c ", "iex ", "ren ", "$a", ". "])))
def test_a_command_is_found_whatever_follows(pieces):
    assert parsed("git commit;" + "".join(pieces)).runs(["git", "commit"])


@pytest.mark.parametrize("opening", ["(", "{", '"$(', "iex "])
def test_deep_nesting_is_no_error(opening):
    assert parsed("git commit;" + opening * 5000).runs(["git", "commit"])
