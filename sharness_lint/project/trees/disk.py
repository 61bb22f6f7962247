"""The files on disk. In a repository, git says which of them count."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

from sharness_lint.core.errors import GitError, UsageError
from sharness_lint.core.paths import as_prefix, is_within, upward
from sharness_lint.project.git.repositories import Repositories, is_sparse, may_have_text_links
from sharness_lint.project.reads import FileKind, Listing, file_chunks, kind_on_disk, kinds_in
from sharness_lint.project.trees.tree import Downloads, Standing, Tree

if TYPE_CHECKING:
    from sharness_lint.project.git.command import Git
    from sharness_lint.project.git.objects import GitObjects

_NEVER_WALKED = frozenset((".git", ".hg", ".svn", "node_modules"))
_FOREIGN_MARKS = (".git", "pyvenv.cfg")  # of another repository, or a virtual environment


class DiskTree(Tree):
    """It remembers what it has listed, so one serves for one run."""

    def __init__(self) -> None:
        self.repos, self.downloads = Repositories(on_meeting=self._complete), Downloads()
        self._listings: dict[str, Listing] = {}
        self._git_listings: dict[str, Listing] = {}
        self._untracked: set[str] = set()
        self._unwatched: set[str] = set()  # git takes these for unchanged, without a look
        self._kinds: dict[str, FileKind] = {}  # of everything in the folders that were scanned
        self._scanned: set[str] = set()
        # A sparse checkout leaves files off the disk, and they still count.
        self._stored: dict[str, GitObjects] = {}
        self._stored_folders: set[str] = set()
        self._text_links: set[str] = set()  # links that git could only write as files

    def files(self, folder: str) -> Listing:
        if folder not in self._listings:
            listed = self._from_git(folder)
            # Git does not look into a folder that it ignores, or spells in another case.
            if listed is None or not (listed or folder == self.repos.top(folder)):
                listed = self.everything(folder)
            self._listings[folder] = listed
        return self._listings[folder]

    def walk(self, folder: str) -> Iterator[tuple[str, FileKind]]:
        pending = [folder] if kind_on_disk(folder) else []
        while pending:
            for path, kind in kinds_in(pending.pop()).items():
                if kind == "folder":
                    pending.append(path)
                else:
                    yield path, "link" if path in self._text_links else kind
        yield from ((path, self._kinds[path]) for path in self._stored if is_within(path, folder))

    def kind(self, path: str) -> FileKind | None:
        if found := self._kinds.get(path):
            return found
        if os.path.dirname(path) not in self._scanned and (found := kind_on_disk(path)):
            return found
        return "folder" if path in self._stored_folders else None

    def link_text(self, link: str) -> str:
        if link in self._text_links:
            return os.fsdecode(next(file_chunks(link), b""))
        return self._stored[link].link_text(link) if link in self._stored else os.readlink(link)

    def chunks(self, path: str) -> Iterator[bytes]:
        if self._kinds.get(path) == "file" and path not in self._stored:
            return file_chunks(path, known_regular=True)
        real = (self._stored or self._text_links) and self.resolve(path)
        if real and real in self._stored:
            return self._stored[real].chunks(real)
        return file_chunks(real or path)

    def standing(self, path: str) -> Standing:
        folder = os.path.dirname(path)
        known = (up for up in upward(folder, self.repos.top(folder)) if up in self._git_listings)
        listed = self._from_git(next(known, folder))
        if listed is None:
            return "ignored" if ".git" in path.split(os.sep) else "untracked"
        if path not in listed:
            return "ignored"
        return "untracked" if path in self._untracked else "tracked"

    def is_on_disk(self, path: str) -> bool:
        return not self._stored or self.resolve(path) not in self._stored

    def changed_since(self, commit: str, folder: str, only: tuple[str, ...] = ()) -> set[str]:
        git = self.repos.git(folder) or self.require_git(folder, "comparing with a commit")
        changed = set(git.changes(commit, only=only))
        if not only:
            self._from_git(git.root)
            changed |= self._untracked | self._unwatched
        return changed

    def require_git(self, folder: str, option: str) -> "Git":
        """The repository of a folder, for an option that cannot do without."""
        if top := self.repos.top(folder):
            self.files(top)  # shows whether git works here
        if git := self.repos.git(folder):
            git.check_version()
            return git
        problem = next(iter(self.repos.failures), "this is not a git repository")
        raise UsageError(f"{option} needs git, but {problem}")

    def _complete(self, top: str) -> None:
        """Ask git at once where the disk misleads: settings or a lock may be among those files."""
        if is_sparse(top) or may_have_text_links(top):
            self._from_git(top)

    def _from_git(self, folder: str) -> Listing | None:
        """What git lists below a folder, or None if there is no git to ask."""
        git = self.repos.git(folder)
        if git and folder not in self._git_listings:
            try:
                self._git_listings[folder] = self._list_checkout(git, folder)
            except GitError as error:
                self.repos.give_up(git, error)
        return self._git_listings.get(folder)

    def _list_checkout(self, git: "Git", folder: str) -> Listing:
        """The tracked and the new files below a folder. Each unusual one is noted."""
        from sharness_lint.project.git import command

        options = ("-z", "-v", "--stage", "--others", "--exclude-standard")
        output = git.run("ls-files", *options, "--", git.pathspec(folder))
        lines = output.fields()
        unusual = [line for line in lines if not line.startswith(command.ORDINARY)]
        untracked = git.paths([line[2:] for line in unusual if line[0] == command.UNTRACKED])
        names = [line.partition("\t")[2] for line in lines if line[0] != command.UNTRACKED]
        self._untracked.update(untracked)
        # The disk decides: git lists a file until its deletion is staged.
        listed = self._kinds_of([*git.paths(names), *untracked], git.root)
        if marked := git.by_path([line for line in unusual if line[0] != command.UNTRACKED]):
            from sharness_lint.project.git.objects import GitObjects

            self.downloads.append(objects := GitObjects(git, listed, {}))
            makes_links = cache(git.makes_links)
            for path, line in marked.items():
                tag, kind, blob = command.index_record(line)
                on_disk = self._kinds.get(path)
                if tag in command.NEVER_COMPARED and on_disk and path not in self._stored:
                    self._unwatched.add(path)
                is_a_link = kind == "link" and on_disk in ("file", "link")
                if is_a_link and kind_on_disk(path) == "file" and not makes_links():
                    self._text_links.add(path)
                    self._kinds[path] = listed[path] = kind
                elif kind == "submodule" and on_disk in ("folder", None):
                    self._kinds[path] = listed[path] = kind
                elif tag in command.SKIPS_WORKTREE and (not on_disk or path in self._stored):
                    self._kinds[path] = listed[path] = kind
                    self._stored[path], objects.blobs[path] = objects, blob
                    self._stored_folders.update(upward(os.path.dirname(path), git.root))
        closed = git.paths(re.findall(r"could not open directory '(.*)/'", output.complaints))
        listed |= {path: "folder" for path in closed if is_within(path, folder)}
        # Git lists a repository inside its own with a final slash.
        listed |= {path[:-1]: "submodule" for path in untracked if path.endswith(os.sep)}
        listed.pop(folder, None)  # a link to a folder is listed as itself
        return listed

    def _kinds_of(self, paths: Sequence[str], top: str) -> dict[str, FileKind]:
        """The kinds of those of a repository's files that are on disk."""
        for parent in sorted({path.rpartition(os.sep)[0] for path in paths}):
            self._scan(os.path.dirname(parent + os.sep), top)
        return {
            path: kind
            for path in paths
            if (kind := self._kinds.get(path) or self._respelled(path)) and kind != "folder"
        }

    def _respelled(self, path: str) -> FileKind | None:
        """The kind of a file that the disk lists in another case or form than git, as macOS can."""
        if os.path.dirname(path) in self._scanned and (kind := kind_on_disk(path)):
            self._kinds[path] = kind
        return self._kinds.get(path)

    def _scan(self, deepest: str, top: str) -> None:
        """Learn the kinds in a folder and its parents, unless one is gone or has become a link."""
        unknown = list(takewhile(lambda up: up not in self._scanned, upward(deepest, top)))
        for folder in reversed(unknown):
            if folder != top and (self._kinds.get(folder) or self._respelled(folder)) != "folder":
                return
            try:
                self._kinds |= kinds_in(folder)
            except OSError:
                return  # git reports it too
            self._scanned.add(folder)

    def everything(self, folder: str) -> Listing:
        """The files below a folder, without asking git. Other people's folders are passed over."""
        found: dict[str, FileKind] = {}
        pending = [folder]
        while pending:
            current = pending.pop()
            try:
                kinds = kinds_in(current)
            except OSError:
                found[current] = "folder"
                continue
            if current != folder and any(as_prefix(current) + m in kinds for m in _FOREIGN_MARKS):
                continue
            self._kinds |= kinds | dict.fromkeys(self._text_links & kinds.keys(), "link")
            self._scanned.add(current)
            for path, kind in kinds.items():
                if kind != "folder":
                    found[path] = kind
                elif os.path.basename(path) not in _NEVER_WALKED:
                    pending.append(path)
        return dict(sorted(found.items()))
