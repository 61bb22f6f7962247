"""What git says of a file in its index or in a commit."""

from typing import NamedTuple

from sharness_lint.project.git.command import Git, Output
from sharness_lint.project.reads import FileKind

_KINDS: dict[str, FileKind] = {"120000": "link", "160000": "submodule"}  # by mode

# The tags of `git ls-files -v`.
UNTRACKED = "?"
UNMERGED = "M"
ORDINARY = "H 100"  # with the start of a mode: a regular file that git keeps an eye on
SKIPS_WORKTREE = ("S", "s")  # left off the disk by a sparse checkout
NEVER_COMPARED = (*SKIPS_WORKTREE, "h")  # with "assume unchanged": git does not look at the disk


class Record(NamedTuple):
    tag: str
    kind: FileKind
    blob: str


def index_lines(git: Git, lines: list[str]) -> dict[str, str]:
    """Each path with its line of `ls-files -v --stage`. Few lines ever need `index_record`."""
    return dict(zip(git.paths([line.partition("\t")[2] for line in lines]), lines, strict=True))


def index_record(line: str) -> Record:
    tag, mode, blob, _ = line.split(" ", 3)
    return Record(tag, _KINDS.get(mode, "file"), blob)


def tree_files(git: Git, listing: Output) -> tuple[dict[str, FileKind], dict[str, str], set[str]]:
    """The kind and the blob of each path in `ls-tree -r -z`, and the paths of the executables."""
    rows = [line.partition("\t") for line in listing.fields()]
    details = dict(zip(git.paths([row[2] for row in rows]), (row[0] for row in rows), strict=True))
    kinds = {path: _KINDS.get(detail[:6], "file") for path, detail in details.items()}
    blobs = {path: detail.rpartition(" ")[2] for path, detail in details.items()}
    return kinds, blobs, {path for path, detail in details.items() if detail[3] == "7"}
