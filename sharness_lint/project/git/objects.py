"""Files that are read from git's objects, as a checkout would write them."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from sharness_lint.core.errors import GitError
from sharness_lint.core.paths import relative
from sharness_lint.project.git.command import Git
from sharness_lint.project.names import (
    CONFIG_NAMES,
    LOCK_NAME,
    MARKER_NAMES,
    YAML_ENDINGS,
    is_json,
    is_lfs_pointer,
    is_yaml,
)
from sharness_lint.project.reads import Listing, take

_POINTER_BYTES = 1024
Conversions = dict[str, dict[str, str]]  # the attributes of each file that is converted

_CONVERTING = ("filter", "ident", "working-tree-encoding")  # line endings change no verdict


class GitObjects:
    """In a partial clone, what is missing is fetched in batches, and only when it is needed."""

    def __init__(self, git: Git, kinds: Listing, blobs: dict[str, str], commit: str = "") -> None:
        self._git, self._commit = git, commit
        self._kinds = kinds  # of the whole tree
        self.blobs = blobs  # by path
        self._tried: set[str] = set()  # the blobs that a fetch has been asked for

    def link_text(self, link: str) -> str:
        return os.fsdecode(b"".join(self.raw(link)))

    def chunks(self, path: str) -> Iterator[bytes]:
        wanted = self._own_conversions.get(path)
        if not wanted:
            return self.raw(path)
        start = take(self.raw(path), _POINTER_BYTES)
        # LFS would download the file, so it is asked only for what may be a policy.
        if wanted.get("filter") == "lfs" and not (is_read_by_name(path) and is_lfs_pointer(start)):
            return self.raw(path)
        if wanted != self._conversions.get(path):
            raise OSError(errno.EIO, "git converts it differently there; check that revision out")
        name = relative(path, self._git.root)
        try:
            output = self._git.run("cat-file", "--filters", f"--path={name}", self.blobs[path])
        except GitError as error:
            raise OSError(errno.EIO, str(error)) from error
        return iter([output.data])

    def is_at_hand(self, path: str) -> bool:
        return path not in self.blobs or self.blobs[path] not in self._missing

    def fetch(self, paths: Iterable[str]) -> None:
        """Fetch those of some files that are missing, in one batch and only once."""
        if not self._missing:
            return
        wanted = {self.blobs[path] for path in paths if not self.is_at_hand(path)} - self._tried
        if not wanted:
            return
        wanted |= {self.blobs[path] for path in self._always_needed() if not self.is_at_hand(path)}
        self._tried |= wanted
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--stdin")
        with suppress(GitError):
            self._git.run(
                *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--filter=blob:none"),
                *(*options, "--", self._git.promisor or ""),
                feed=_lines(wanted),
            )
        self._git.close()
        self._missing -= self._present(wanted)

    def raw(self, path: str) -> Iterator[bytes]:
        """The blob as git holds it."""
        if not self.is_at_hand(path):
            ending = os.path.splitext(path)[1] or path  # the next to be read is likely alike
            self.fetch([other for other in self.blobs if other.endswith(ending)])
        if not self.is_at_hand(path):
            raise OSError(errno.EIO, "this partial clone lacks it, and git could not fetch it")
        return self._git.chunks(self.blobs[path])

    def _always_needed(self) -> Iterator[str]:
        """The files that a run is sure to read, which may as well come with the first batch."""
        names = set(map(os.path.basename, self._kinds))
        has_lock, has_bundle = LOCK_NAME in names, not names.isdisjoint(CONFIG_NAMES)
        for path in self.blobs:
            if (
                os.path.basename(path) in (*MARKER_NAMES, ".gitattributes")
                or self._kinds.get(path) == "link"
                or (has_lock and is_json(path))
                or (has_bundle and path.endswith(YAML_ENDINGS))
            ):
                yield path

    @cached_property
    def _missing(self) -> set[str]:
        if not (self.blobs and self._git.promisor):
            return set()
        blobs = {blob for path, blob in self.blobs.items() if self._kinds.get(path) != "submodule"}
        return blobs - self._present(blobs)

    def _present(self, blobs: Collection[str]) -> set[str]:
        options = ("--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
        return set(self._git.run("rev-list", *options, feed=_lines(blobs)).line().split())

    @cached_property
    def _conversions(self) -> Conversions:
        self.fetch(path for path in self.blobs if path.endswith(os.sep + ".gitattributes"))
        return conversions(self._git, self.blobs)

    @cached_property
    def _own_conversions(self) -> Conversions:
        """As a commit's own attributes have them: a change must not say how its base is read."""
        current = self._conversions
        if self._commit and self._git.changes(self._commit, only=(":(glob)**/.gitattributes",)):
            return conversions_at(self._git, self._commit, self.blobs)
        return current


def _lines(blobs: Iterable[str]) -> bytes:
    return "".join(blob + "\n" for blob in blobs).encode()


def conversions(git: Git, paths: Iterable[str], index: str | None = None) -> Conversions:
    """By the attributes on disk, or by those in an index file alone."""
    skipped = len(git.paths([""])[0])
    names = os.fsencode("".join(path[skipped:].replace(os.sep, "/") + "\0" for path in paths))
    options = ("--stdin", "-z", "--all", *(["--cached"] if index else []))
    fields = git.run("check-attr", *options, feed=names, index=index).fields()
    found: Conversions = {}
    for path, name, value in zip(git.paths(fields[::3]), fields[1::3], fields[2::3], strict=True):
        if name in _CONVERTING and value != "unset":
            found.setdefault(path, {})[name] = value
    return found


def conversions_at(git: Git, commit: str, paths: Iterable[str]) -> Conversions:
    """By a commit's attributes. Before 2.40, git reads those only from an index."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        index = os.path.join(folder, "index")
        command = "-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout"
        git.run(*command, commit, index=index)
        return conversions(git, paths, index)


def smudged(git: Git, paths: Iterable[str]) -> list[str]:
    """Those of our files that git finds unchanged on disk, yet may check out differently."""
    converted = conversions(git, filter(is_read_by_name, paths)) if git.has_filters else {}
    return [path for path, found in converted.items() if found.get("filter", "lfs") != "lfs"]


def is_read_by_name(path: str) -> bool:
    return is_json(path) or is_yaml(path) or path.endswith(MARKER_NAMES)
