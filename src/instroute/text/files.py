"""Reading a user's file, up to a limit."""

import codecs
import os
import stat

from instroute.errors import InstrouteError

FilePath = str | os.PathLike[str]

_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_IS_UTF_16 = (
    "is not UTF-8 text but UTF-16, as Windows PowerShell's `>` writes. "
    "Save it as UTF-8, as `Set-Content -Encoding utf8` does."
)
_BINARY_CHECK_BYTES = 8000  # git searches the same number of bytes for a NUL


def read_bytes(path: FilePath, shown: str, limit: int, *, if_too_large: str = "Split it.") -> bytes:
    """Read a regular file of at most `limit` bytes. An error names the file as `shown`."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InstrouteError("is not a regular file. Replace it with one, or remove it.", shown)
        check_size(status.st_size, shown, limit, if_too_large)
        with open(path, "rb") as stream:
            return stream.read()
    except OSError as error:
        raise unreadable(error, shown) from error


def read_text_bytes(path: str, limit: int, *, if_too_large: str, if_binary: str) -> bytes:
    """Read a text file that the user has named. Anything else is refused, with the cause."""
    if not os.path.exists(path):
        raise InstrouteError("cannot be read: it is missing. Check the path.", path)
    if os.path.isdir(path):
        raise InstrouteError("is a folder. Name the files in it.", path)
    content = read_bytes(path, path, limit, if_too_large=if_too_large)
    if content.startswith(_UTF_16_MARKS):
        raise InstrouteError(_IS_UTF_16, path)
    if b"\0" in content[:_BINARY_CHECK_BYTES] or content.startswith(b"%PDF-"):
        raise InstrouteError(f"is binary, not UTF-8 text. {if_binary}", path)
    return content


def check_size(size: int, shown: str, limit: int, remedy: str = "Split it.") -> None:
    if size > limit:
        raise InstrouteError(f"is over the limit of {limit / 1_000_000:g} MB. {remedy}", shown)


def decode(content: bytes, shown: str) -> str:
    """Decode UTF-8. Any BOM and the line ends are kept, so that the file can be written back unchanged."""
    if content.startswith(_UTF_16_MARKS):
        raise InstrouteError(_IS_UTF_16, shown, 1)
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InstrouteError("is not UTF-8 text. Save it as UTF-8, or remove it.", shown, line) from error
    if "\0" in text:
        raise InstrouteError("is binary or UTF-16. Save it as UTF-8, or remove it.", shown, 1)
    return text


def decode_leniently(content: bytes) -> str:
    """Decode UTF-8, and replace any invalid byte, since logs often have some. Only a line feed ends a line."""
    return content.replace(b"\r\n", b"\n").decode("utf-8-sig", "replace")


def decode_piped(content: bytes, errors: str = "strict") -> str:
    """Decode standard input: UTF-8, or UTF-16 if it starts with that mark."""
    if content.startswith(_UTF_16_MARKS):
        return content.decode("utf-16", errors)
    return content.decode("utf-8-sig", errors)


def read_text(path: FilePath, shown: str, limit: int) -> str:
    """Read a UTF-8 file of at most `limit` bytes, without its BOM and with "\\n" for its line ends."""
    return with_plain_lines(decode(read_bytes(path, shown, limit), shown))


def with_plain_lines(text: str) -> str:
    """Return `text` without a BOM, and with Unix line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def newline_of(text: str) -> str:
    """Return the line end to use for lines that are added to `text`."""
    if "\r\n" in text:
        return "\r\n"
    return "\n"


def unreadable(error: OSError, shown: str) -> InstrouteError:
    return InstrouteError(f"cannot be read ({error.strerror}). Restore it, or remove it.", shown)
