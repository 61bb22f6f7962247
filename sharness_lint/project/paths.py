"""What the user's names for files stand for."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import chain

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within, relative, upward
from sharness_lint.core.text import word
from sharness_lint.project.names import CONFIG_NAMES, MARKER_NAMES


def absolute(path: str) -> str:
    """The path from the root. Links stay, unless dropping `..` across one names another file."""
    if os.pardir in path.replace(os.sep, "/").split("/"):
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
    return as_on_disk(os.path.abspath(path))


def as_on_disk(path: str) -> str:
    """An absolute path with each name as the disk has it, where that ignores case or Unicode form.

    Patterns match one spelling, so another must not name the same file.
    """
    drive, rest = os.path.splitdrive(path)
    found = (drive.upper() if len(drive) == len("C:") else drive) + os.sep
    for name in filter(None, rest.split(os.sep)):
        is_ambiguous = not name.isascii() or (
            name.swapcase() != name and exists(found + name.swapcase())
        )
        found += (_listed_as(found, name) if is_ambiguous else name) + os.sep
    return os.path.normpath(found)


def _listed_as(folder: str, name: str) -> str:
    from unicodedata import normalize

    with suppress(OSError, ValueError):
        if exists(folder + name) and name not in (names := os.listdir(folder)):
            wanted = normalize("NFC", name).casefold()
            return next((own for own in names if normalize("NFC", own).casefold() == wanted), name)
    return name


def work_in(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise UsageError(f"{word(folder)}: no such folder") from error


def exists(name: str) -> bool:
    """Whether anything on disk has this name, even a broken link."""
    return os.path.lexists(name)


def stays_within(path: str, folder: str) -> bool:
    """Whether the path is still inside the folder once links are followed."""
    return is_within(os.path.realpath(path), os.path.realpath(folder))


def repository_root(folder: str) -> str | None:
    for candidate in upward(folder):
        # .git is a file in a linked worktree or a submodule.
        if os.path.lexists(os.path.join(candidate, ".git")):
            return candidate
    return None


def work_near(path: str, folders: Iterable[str]) -> None:
    """Go where a user would run the command for a file: its repository, or an editor's folder.

    With neither, it is the nearest folder with a lock, settings or a bundle's config.
    """
    home = os.path.dirname(path)
    around = sorted(f for f in map(os.path.realpath, folders) if is_within(path, f))
    names = (*MARKER_NAMES, *CONFIG_NAMES, ".qed")
    marked = (up for up in upward(home) if any(exists(os.path.join(up, name)) for name in names))
    for folder in filter(None, chain([repository_root(home)], around, marked, upward(home))):
        with suppress(OSError):
            os.chdir(folder)
            return


class RealPaths:
    """Follows the links in many paths, with one look at each folder."""

    def __init__(self) -> None:
        self.of_folder = cache(os.path.realpath)

    def of_file(self, path: str) -> str:
        if os.path.islink(path):
            return os.path.realpath(path)
        folder, name = os.path.split(path)
        return os.path.join(self.of_folder(folder), name)


def repository_paths() -> Callable[[str], str]:
    """Gives the path from the repository's root, however and from wherever a file was named."""
    root, real = repository_root(os.getcwd()) or os.getcwd(), RealPaths()

    def from_root(path: str) -> str:
        resolved = real.of_file(path)
        return relative(resolved if is_within(resolved, root) else path, root)

    return from_root


def came_through_link(root: str) -> bool:
    """Whether the shell reached the working directory through a link inside a folder."""
    spelled = os.environ.get("PWD", "")
    if not spelled or os.path.realpath(spelled) != os.getcwd():
        return False
    links = filter(os.path.islink, upward(spelled))
    return any(stays_within(os.path.dirname(link), root) for link in links)
