"""Changing a file that another process has open, which Windows refuses."""

import os
import sys
import threading

import pytest

from instroute.storage.atomic import remove_file, replace_file
from instroute.storage.records import open_unheld


@pytest.fixture
def file(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def test_a_file_is_replaced_once_its_reader_is_done(file):
    threading.Timer(0.05, file.open("rb").close).start()
    replace_file(file, b"new")
    assert file.read_bytes() == b"new"


def test_a_file_is_removed_once_its_reader_is_done(file):
    threading.Timer(0.05, file.open("rb").close).start()
    remove_file(file)
    assert not file.exists()


def test_a_lasting_refusal_is_tried_again_and_then_raised(file, monkeypatch):
    attempts = []

    def refuse(*paths):
        attempts.append(paths)
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "replace", refuse)
        replace_file(file, b"new")
    assert len(attempts) > 1
    assert file.read_bytes() == b"old"
    assert not list(file.parent.glob("*.tmp"))


def test_an_index_is_replaced_while_it_is_read(file):
    with open_unheld(str(file)) as stream:
        replace_file(file, b"new")
        assert stream.read() == b"old"
