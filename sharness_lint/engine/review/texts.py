"""The changed files that are no policies, and that mention one."""

from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.paths import is_within
from sharness_lint.core.text import encoding_of
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.base_and_head import BaseAndHead
from sharness_lint.formats.detect import mentions_policy
from sharness_lint.project.names import MAX_TEXT_BYTES, is_lock
from sharness_lint.project.reads import is_binary
from sharness_lint.project.trees.links import may_quote


class TextFile(NamedTuple):
    path: str
    root: str  # of its project
    data: bytes

    @property
    def text(self) -> str:
        return self.data.decode(*encoding_of(self.data))


def changed_texts(sides: BaseAndHead) -> tuple[list[TextFile], list[TextFile]]:
    """The old and new content of each such file. Only the base's `exclude` can hide a file."""
    olds, news = [], []
    for path in sorted(sides.changed):
        old, new = (_text_of(sides, side, path) for side in (sides.base, sides.head))
        datas = [file.data if file else b"" for file in (old, new)]
        if datas[0] != datas[1] and any(mentions_policy(own.replace(b"\0", b"")) for own in datas):
            olds += [old] if old else []
            news += [new] if new else []
    return olds, news


def _text_of(sides: BaseAndHead, side: Snapshot, path: str) -> TextFile | None:
    tree, kind = side.tree, side.tree.kind(path)
    if path in side.by_path or not is_within(path, side.top) or kind not in ("file", "link"):
        return None
    setup = sides.base.setup_of(path)
    if is_lock(path) or tree.standing(path) != "tracked" or setup.settings.excludes(path):
        return None
    with suppress(OSError):  # the inventory counts unreadable files
        is_readable = kind == "file" or may_quote(tree, path, side.top)
        data = tree.read(path, MAX_TEXT_BYTES) if is_readable else b""
        return None if is_binary(data) else TextFile(path, setup.project.root, data)
    return None
