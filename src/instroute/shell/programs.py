"""Quick tests of whether a shell line is worth parsing. Unlike `shell.line`, they load no grammar."""

from instroute.events import POWERSHELL, Tool

READERS = ("cat", "head", "tail", "sed", "less", "more", "nl", "bat", "awk")
WRITERS = ("tee", "touch", "truncate")
REMOVERS = ("rm", "rmdir", "unlink", "shred", "trash", "rimraf")
COPIERS = ("cp", "mv", "rsync")
_FILE_PROGRAMS = frozenset((*READERS, *WRITERS, *REMOVERS, *COPIERS, "perl"))
_WRITING_PROGRAMS = frozenset(WRITERS + COPIERS)
_FOLDER_WORDS = frozenset(["mv", "rsync", "trash", "rimraf", "-delete", "restore"])
_NOT_IN_A_NAME = str.maketrans(dict.fromkeys("\"'`();&|/=", " "))
_SEPARATORS = str.maketrans(dict.fromkeys(";&|", "\n"))
_LOOKERS = (
    *("cat", "head", "tail", "nl", "less", "bat", "grep", "rg", "ls", "tree", "wc", "stat", "file", "du", "diff"),
    *("cut", "uniq", "tr", "jq", "cd", "pwd", "echo", "printf", "which", "date", "test", "true", "mkdir"),
)
_GIT_LOOKERS = ("status", "diff", "log", "show", "grep", "blame", "branch", "ls-files", "rev-parse", "fetch", "add")


def searchable(tool: Tool) -> str:
    """Return the text to search for a call's programs and files. On Windows, it includes their POSIX names too."""
    line = tool.command
    if tool.kind != "shell" or not (tool.shell == POWERSHELL or _starts_a_windows_shell(line.lower())):
        return line
    from instroute.shell.cmdlets import with_other_names

    return with_other_names(line)


def _starts_a_windows_shell(line: str) -> bool:
    return "powershell" in line or "pwsh" in line or "cmd /" in line or "cmd.exe" in line


def may_touch_files(line: str) -> bool:
    """Return whether a shell line is worth parsing for the files that it reads and writes."""
    return "<" in line or _redirects_or_runs(line, _FILE_PROGRAMS)


def may_write_files(line: str) -> bool:
    """Return whether a shell line may write to a file that it names."""
    return _redirects_or_runs(line, _WRITING_PROGRAMS)


def _redirects_or_runs(line: str, programs: frozenset[str]) -> bool:
    if ">" in line.replace(">&", "").replace(">/dev/null", ""):
        return True
    return not programs.isdisjoint(line.translate(_NOT_IN_A_NAME).split())


def may_write_folders(line: str) -> bool:
    """Return whether a shell line may change files that it does not name, as `rm -r` and `rm *` do."""
    names = line.translate(_NOT_IN_A_NAME).split()
    if "rm" in names or "cp" in names:
        letters = "".join(name for name in names if name.startswith("-")).lower()
        if "*" in line or "r" in letters or "a" in letters:
            return True
    if "checkout" in names and "--" in names:
        return True
    return not _FOLDER_WORDS.isdisjoint(names)


def only_looks(words: list[str]) -> bool:
    """Return whether a command is known to change no file, redirects aside."""
    program, *arguments = words
    if program == "git":
        return next((word for word in arguments if word.isalpha() or word in _GIT_LOOKERS), "") in _GIT_LOOKERS
    if program in ("sed", "find", "sort"):
        return not any(word.startswith(("-i", "--in-place", "-Ei", "-delete", "-exec", "-o")) for word in arguments)
    return program in _LOOKERS


def line_only_looks(line: str) -> bool:
    """Return whether a whole line is known to change no file. This reads it roughly, and errs towards False."""
    line = line.replace("2>/dev/null", "").replace("2>&1", "").replace(">/dev/null", "")
    if ">" in line or "$(" in line or "`" in line:
        return False
    # A separator in quotes, as in a pattern for grep, separates nothing.
    for quote in "'\"":
        line = " ".join(line.split(quote)[::2])
    commands = [part.split() for part in line.translate(_SEPARATORS).split("\n")]
    return all(map(only_looks, filter(None, commands)))
