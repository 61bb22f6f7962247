"""The files that a run sees: those on disk, or for a hook those being committed."""

import errno
import os
import re

from sharness_lint.project.files import read_file
from sharness_lint.project.git import Git, GitError
from sharness_lint.project.paths import as_prefix, is_within, stays_within

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_NEVER_WALKED = frozenset((".git", ".hg", ".svn", "node_modules"))
_LINK_HOPS = 40


class Tree:
    """The files on disk, less those that git ignores. Listing fills in the attributes."""

    def __init__(self, git_root: str | None) -> None:
        self.git = Git(git_root) if git_root else None
        self.git_root = git_root
        self.git_failure = ""  # why a repository had to be walked instead
        self.links: set[str] = set()
        self.untracked: set[str] = set()
        self.stored: dict[str, str] = {}  # object ids of the files to read from git, not from disk
        self.given: dict[str, bytes] = {}  # standard input, under its name
        self.closed_folders: list[str] = []
        self._listings: dict[str, list[str]] = {}

    def files(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def _list(self, folder: str) -> list[str]:
        if self.git:
            try:
                # A link to a folder is listed as itself.
                listed = [path for path in self._git_files(self.git, folder) if path != folder]
                if listed or self._is_plain(self.git, folder):
                    return listed
            except GitError as error:
                self.git, self.git_failure = None, str(error)
        walked = self._walk(folder)
        self.untracked.update(walked)
        return walked

    def holds(self, path: str) -> bool:
        return path in self.stored or os.path.lexists(path)

    def read(self, path: str, limit: int) -> bytes:
        """At most `limit` bytes and one more."""
        if path in self.given:
            return self.given[path]
        if self.git and path in self.stored:
            return self.git.blob(self.stored[path], limit)
        return read_file(path, limit)

    def is_deleted(self, path: str) -> bool:
        """Git lists a file until its deletion is staged."""
        return path not in self.stored and not os.path.lexists(path)

    def leads_within(self, link: str, folder: str) -> bool:
        """Whether a link ends at one of this tree's files in the folder."""
        return stays_within(link, folder)

    def _git_files(self, git: Git, folder: str) -> list[str]:
        options = ("-z", "-v", "--stage", "--others", "--exclude-standard")
        output = git.run("ls-files", *options, "--", git.pathspec(folder))
        closed = re.findall(r"could not open directory '(.*)/'", output.complaints)
        self.closed_folders += [path for path in git.paths(closed) if is_within(path, folder)]
        records = output.fields()
        untracked = git.paths([record[2:] for record in records if record[0] == "?"])
        self.untracked.update(untracked)
        self.links.update(filter(os.path.islink, untracked))
        return [*self._index(git, [record for record in records if record[0] != "?"]), *untracked]

    def _index(self, git: Git, records: list[str]) -> dict[str, str]:
        """Each path with its `TAG MODE OBJECT STAGE` record."""
        paths = git.paths([record.partition("\t")[2] for record in records])
        index = dict(zip(paths, records, strict=True))
        for path, record in [item for item in index.items() if not item[1].startswith("H 100")]:
            tag, mode, blob, _ = record.split(" ", 3)
            if mode == _SUBMODULE_MODE:
                del index[path]
                continue
            if mode == _LINK_MODE:
                self.links.add(path)
            if self._is_stored(path, tag):
                self.stored[path] = blob
        return index

    def _is_stored(self, path: str, tag: str) -> bool:
        """A sparse checkout leaves files off the disk, and they still count."""
        return tag in "Ss" and path not in self.links and not os.path.lexists(path)

    def _is_plain(self, git: Git, folder: str) -> bool:
        """False for a folder that git ignores or that lies behind a link: named, it is walked."""
        if folder == git.root:
            return True
        if os.path.islink(folder):
            return False
        status = git.run("check-ignore", "-q", "--", folder, statuses=(0, 1, 128)).status
        return status == 1

    def _walk(self, folder: str) -> list[str]:
        found, pending = [], [folder]
        while pending:
            current = pending.pop()
            try:
                entries = list(os.scandir(current))
            except OSError:
                self.closed_folders.append(current)
                continue
            if current != folder and any(entry.name in (".git", "pyvenv.cfg") for entry in entries):
                continue  # another repository, or a virtual environment
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    found.append(entry.path)
                    if entry.is_symlink():
                        self.links.add(entry.path)
                elif entry.name not in _NEVER_WALKED:
                    pending.append(entry.path)
        return sorted(found)


class IndexTree(Tree):
    """The files in git's index. One is read from disk only if git finds it the same there."""

    git: Git

    def __init__(self, git_root: str, *, with_unstaged_edits: bool) -> None:
        super().__init__(git_root)
        self._with_edits = with_unstaged_edits
        records = self.git.run("ls-files", "-z", "-v", "--stage").fields()
        self._records = self._index(self.git, records)
        for path, status in self.differences().items():
            if status == "A":  # `git add -N`: listed, but not committed
                self._records.pop(path, None)
            elif status != "U" and path in self._records and not with_unstaged_edits:
                self.stored[path] = self._records[path].split(" ")[2]

    def differences(self, *between: str) -> dict[str, str]:
        """The status letter of each path in a `git diff`."""
        options = ("-z", "--name-status", "--no-renames", "--ignore-submodules")
        fields = self.git.run("diff", *options, *between, "--").fields()
        return dict(zip(self.git.paths(fields[1::2]), fields[::2], strict=True))

    def _list(self, folder: str) -> list[str]:
        prefix = as_prefix(folder)
        return [path for path in self._records if path.startswith(prefix)]

    def holds(self, path: str) -> bool:
        return path in self._records

    def read(self, path: str, limit: int) -> bytes:
        if path not in self.links:
            return super().read(path, limit)
        target = self._target(path)
        if target is None and path in self.stored:
            raise OSError(errno.EINVAL, "it links to a file that is not being committed")
        return super().read(target or path, limit)

    def leads_within(self, link: str, folder: str) -> bool:
        return is_within(self._target(link) or "", folder)

    def _target(self, link: str) -> str | None:
        for _ in range(_LINK_HOPS):
            if link not in self.links:
                break
            text = self.git.blob(self._records[link].split(" ")[2], 4096)
            folder, name = os.path.split(os.path.join(os.path.dirname(link), os.fsdecode(text)))
            link = os.path.join(os.path.realpath(folder), name)
        return link if link in self._records and link not in self.links else None

    def _is_stored(self, path: str, tag: str) -> bool:
        if self._with_edits:
            return super()._is_stored(path, tag)
        return tag in "Ssh"  # git does not compare these with the disk
