"""Unsaved text on top of another tree: standard input, or an editor's buffers."""

from collections.abc import Iterator, Mapping

from sharness_lint.core.paths import is_within
from sharness_lint.project.reads import FileKind
from sharness_lint.project.trees.tree import Listing, Standing, Tree


class OverlayTree(Tree):
    def __init__(self, below: Tree, unsaved: Mapping[str, bytes]) -> None:
        self._below = below
        self._unsaved = unsaved
        self.repos, self.downloads = below.repos, below.downloads

    def _unsaved_in(self, folder: str) -> dict[str, FileKind]:
        return {path: "file" for path in self._unsaved if is_within(path, folder)}

    def files(self, folder: str) -> Listing:
        return {**self._below.files(folder), **self._unsaved_in(folder)}

    def walk(self, folder: str) -> Iterator[tuple[str, FileKind]]:
        yield from (item for item in self._below.walk(folder) if item[0] not in self._unsaved)
        yield from self._unsaved_in(folder).items()

    def kind(self, path: str) -> FileKind | None:
        if path in self._unsaved:
            return "file"
        return self._below.kind(path) or ("folder" if self._unsaved_in(path) else None)

    def link_text(self, link: str) -> str:
        return self._below.link_text(link)

    def chunks(self, path: str) -> Iterator[bytes]:
        real = self.resolve(path) if self.kind(path) == "link" else path
        if real and real in self._unsaved:
            return iter((self._unsaved[real],))
        return self._below.chunks(path)

    def standing(self, path: str) -> Standing:
        is_new = path in self._unsaved and not self._below.kind(path)
        return "untracked" if is_new else self._below.standing(path)

    def is_left_out(self, path: str) -> bool:
        return path not in self._unsaved and self._below.is_left_out(path)

    def is_on_disk(self, path: str) -> bool:
        return path not in self._unsaved and self._below.is_on_disk(path)

    def changed_since(self, commit: str, folder: str, only: tuple[str, ...] = ()) -> set[str]:
        return self._below.changed_since(commit, folder, only).union(() if only else self._unsaved)
