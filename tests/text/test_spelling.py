"""The spellings of a path on Windows."""

import ntpath

import pytest

from instroute.text.path_case import windows_path


@pytest.mark.parametrize(
    "path", [r"c:\Me\a", "C:/Me\\a", "/c/Me/a", "/cygdrive/c/Me/a", "/mnt/c/Me/a", r"\\?\c:\Me\a", "//?/C:/Me/a"]
)
def test_each_spelling_of_a_drive_gives_one_path(path):
    assert ntpath.normpath(windows_path(path)) == r"C:\Me\a"


def test_a_long_path_to_a_share_loses_its_prefix():
    assert windows_path(r"\\?\UNC\server\share\a") == r"\\server\share\a"


@pytest.mark.parametrize("path", ["", "/", "c/a", "/tmp/a", "/mnt/data/a", r"\\s\share", "//s/share"])
def test_other_paths_stay(path):
    assert windows_path(path) == path
