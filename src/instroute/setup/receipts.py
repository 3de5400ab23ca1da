"""Receipts, which record what an install found and created, so that uninstall can undo exactly that."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from instroute.storage.atomic import remove_file, replace_file
from instroute.storage.folders import user_folder
from instroute.storage.records import digest


@dataclass
class Receipt:
    """The record for one file or folder. It is kept in the user's state, where no cloned repository can forge one."""

    created: bool = False
    blank: str | None = None  # the text of a file that had no JSON yet
    empty: list[list[str]] = field(default_factory=list)  # the keys of the user's own empty containers
    ignore_file: str = ""
    ignore_text: str = ""  # what was appended to it


def load_receipt(path: Path) -> Receipt:
    try:
        fields = json.loads(_receipt_file(path).read_bytes())
        return Receipt(**fields)
    except (OSError, ValueError, TypeError):
        return Receipt()


def save_receipt(path: Path, receipt: Receipt) -> None:
    if receipt == Receipt():
        delete_receipt(path)
        return
    file = _receipt_file(path)
    content = json.dumps(asdict(receipt)).encode()
    with suppress(OSError):  # without its receipt, uninstall only leaves more behind
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(file, content, private=True)


def delete_receipt(path: Path) -> None:
    with suppress(OSError):
        remove_file(_receipt_file(path))


def _receipt_file(path: Path) -> Path:
    return Path(user_folder("state"), "installs", digest(str(path)))
