"""`instroute split --brief`: the method, a summary of the repository and the file's text, for an agent to plan from."""

import shlex
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath
from string import Template

from instroute.plugins.split.block_parser import Source
from instroute.plugins.split.blocks import Block, line_ranges, total_tokens
from instroute.plugins.split.originals import locate
from instroute.plugins.split.repository import Repository, Tree, folders_above, read_repository
from instroute.plugins.split.section_tree import section_tree
from instroute.plugins.split.splitting import read_source
from instroute.plugins.split.topic_naming import MAX_SHARE_OF_COMMITS
from instroute.plugins.split.topic_plan import fingerprint
from instroute.text.display import counted, one_line
from instroute.text.words import stems, words

_MAX_FOLDERS = 80
_MAX_FILES = 40  # in each list of files
_MAX_WORDS = 80
_MIN_SUBJECTS = 3  # in a short history, one or two are chance


def brief_for(path: Path) -> str:
    root, file = locate(path)
    source = read_source(path, root, file)
    # The method comes first, since a host may cut a long output short.
    parts = [
        _method(path, source),
        *describe_repository(read_repository(root), source.blocks),
        *_note_on_folder(file),
        _sections(source.blocks),
        _numbered_text(source.lines),
    ]
    return "\n\n".join(parts)


def _method(path: Path, source: Source) -> str:
    template = Template(Path(__file__).with_name("method.md").read_text(encoding="utf-8"))
    file = one_line(str(path))
    return template.substitute(file=file, argument=shlex.quote(file), sha256=fingerprint(source.text)).rstrip()


def _note_on_folder(file: str) -> list[str]:
    folder = PurePosixPath(file).parent
    if not folder.name:
        return []
    return [
        f"## The file's place\n\nIt is in {one_line(str(folder))}/. If it applies only to some files, keep every glob"
        " within those, and use no other trigger, which would fire anywhere."
    ]


def _sections(blocks: list[Block]) -> str:
    lines = [f"## The file's sections\n\n{total_tokens(blocks):,} tokens in all. A section includes those under it.\n"]
    for section in section_tree(blocks).walk()[1:]:
        indent = "  " * len(section.lineage()[1:])
        lines.append(f"{indent}- line {section.line}, {section.tokens:,} tokens: {one_line(section.written_title)}")
    fixed = [block for block in blocks if block.is_fixed]
    lines.append(f"\nFixed lines, which no topic may take: {line_ranges(fixed) or 'none'}.")
    return "\n".join(lines)


def _numbered_text(lines: list[str]) -> str:
    """Number every line, so that no line of the file can pose as a part of the brief."""
    numbered = [f"{number}| {line}".rstrip() for number, line in enumerate(lines, 1)]
    return "\n".join([f"## The file's text\n\n{len(lines):,} lines, each after its number.\n", *numbered])


def describe_repository(repository: Repository, blocks: list[Block]) -> list[str]:
    """Return the brief's sections on the repository. `blocks` are those of the file to be split."""
    if not repository.files:
        return ["## The repository\n\ngit lists no files here. Look at the project's folders before you write a glob."]
    return [_folders(repository), _files(repository, blocks), _common_words(repository)]


def _folders(repository: Repository) -> str:
    sizes = Counter(folder for file in repository.files for folder in folders_above(file))
    shares = _commit_shares(repository)

    def weight(folder: str) -> float:
        # No folder outweighs its parent, so the heaviest ones form a tree.
        return shares[folder] + sizes[folder] / len(repository.files)

    heaviest = sorted(sizes, key=lambda folder: (-weight(folder), folder))[:_MAX_FOLDERS]
    lines = [
        "## The repository's folders\n",
        f"{counted(len(repository.files), 'file')}. These are the {len(heaviest)} busiest and largest folders of"
        f" {len(sizes):,}. A percentage is the share of the last {counted(len(repository.commits), 'commit')}"
        " that touch the path, and so about the share of tasks that would get its topic.\n",
    ]
    for folder in sorted(heaviest):
        lines.append(f"- {one_line(folder)} {shares[folder]:.0%}, {counted(sizes[folder], 'file')}")
    return "\n".join(lines)


def _files(repository: Repository, blocks: list[Block]) -> str:
    shares = _commit_shares(repository)
    busiest = sorted(repository.files, key=lambda file: -shares[file])
    named = set(Tree(repository.files).named_in(blocks))
    groups = {
        "At the root": [file for file in busiest if "/" not in file],
        "Changed most": list(filter(shares.get, busiest)),
        "Named in the text": [file for file in busiest if file in named],
    }
    lines = ["## The repository's files\n"]
    for title, files in groups.items():
        listed = [f"{one_line(file)} {shares[file]:.0%}" for file in files[:_MAX_FILES]]
        if len(files) > _MAX_FILES:
            listed.append(f"and {len(files) - _MAX_FILES:,} more")
        lines.append(f"- {title}: {', '.join(listed) or 'none'}")
    return "\n".join(lines)


def _common_words(repository: Repository) -> str:
    subjects: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for commit in repository.commits:
        found = {stem: word for word in words(commit.subject) if word.isalpha() for stem in stems([word])}
        subjects.update(found.keys())
        spellings = found | spellings
    common = []
    for stem, count in subjects.most_common(_MAX_WORDS):
        if count >= _MIN_SUBJECTS and count / len(repository.commits) > MAX_SHARE_OF_COMMITS:
            common.append(spellings[stem])
    return (
        "## Words too common to be keywords\n\n"
        f"Each is in over {MAX_SHARE_OF_COMMITS:.0%} of the commit subjects: {', '.join(common) or 'none'}."
    )


def _commit_shares(repository: Repository) -> defaultdict[str, float]:
    """Return the share of the commits that touch each file and each folder."""
    counts: Counter[str] = Counter()
    for commit in repository.commits:
        counts.update(set(commit.paths).union(*map(folders_above, commit.paths)))
    return defaultdict(float, {path: count / len(repository.commits) for path, count in counts.items()})
