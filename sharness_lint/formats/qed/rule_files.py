"""Which files a `policies` entry stands for. The caller supplies the file system."""

import os
from typing import NamedTuple, Protocol


class Files(Protocol):
    """Paths are absolute. Whatever looks at a file raises OSError."""

    def read(self, path: str, limit: int) -> bytes: ...

    def locate(self, folder: str, entry: str) -> str | None:
        """The path that an entry stands for; None if there can be no such path."""

    def listing(self, path: str) -> dict[str, bool] | None:
        """A file itself, or all that is below a folder, each with whether it is a regular file.
        None if nothing is there."""


class Found(NamedTuple):
    read: list[str]  # in qed's order
    skipped: list[str]  # by qed, though a reader might take them to hold rules


def rule_files(root: str, files: Files) -> Found | None:
    """None if nothing is there."""
    listing = files.listing(root)
    if listing is None:
        return None
    if listing.get(root) is False:
        raise OSError(0, "it is neither a regular file nor a folder")
    read = {p for p, regular in listing.items() if regular and (p == root or p.endswith(".yaml"))}
    skipped = [
        path
        for path, regular in listing.items()
        if path not in read and (not regular or path.lower().endswith((".yaml", ".yml")))
    ]
    return Found(sorted(read, key=lambda path: path.split(os.sep)), skipped)


def catalogue_files(folder: str, files: Files) -> list[str]:
    """qed opens whatever has such a name directly in the folder, a file or not."""
    below = (path for path in files.listing(folder) or () if path != folder)
    names = {path[len(folder) + 1 :].partition(os.sep)[0] for path in below}
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".yaml")]
