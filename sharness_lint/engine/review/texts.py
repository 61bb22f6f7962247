"""The files of a change that are no policies, as text on each side."""

import os
from collections.abc import Container, Iterable, Iterator
from functools import cache, cached_property

from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.source import Lines, Span
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.sides import Sides
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.pins.context import live_code
from sharness_lint.pins.copies import Copy, copies_in
from sharness_lint.pins.qed_command import QED_DECIDING
from sharness_lint.pins.records import genre_of
from sharness_lint.project.names import LOCK_NAME, MAX_TEXT_BYTES, YAML_ENDINGS, is_json
from sharness_lint.project.reads import encoding_of
from sharness_lint.project.settings.model import Words
from sharness_lint.project.trees.quoting import may_quote

AGENT_SETTINGS = ("settings.json", "settings.local.json")
MCP_SETTINGS = (".mcp.json", "mcp.json")
_START_BYTES = 1 << 16  # that show whether a file is code


class TextFile:
    def __init__(self, path: str, root: str, data: bytes, is_excluded: bool) -> None:
        self.path, self.data = path, data
        self.root = root  # of its project
        self.is_excluded = is_excluded  # by the base's settings: a change must not hide its files

    @property
    def text(self) -> str:
        return self.data.decode(*encoding_of(self.data))

    @property
    def is_helm_values(self) -> bool:
        return self.path.endswith(YAML_ENDINGS) and "values" in relative(self.path, self.root)

    @cached_property
    def code(self) -> str:
        """The text, with blanks for what does not run."""
        return live_code(self.path, self.text)

    @cached_property
    def copies(self) -> list[Copy]:
        return copies_in(self.code)

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text)

    def line_at(self, offset: int) -> int:
        return self._lines.line_at(offset)[0]

    def span_of_line(self, number: int) -> Span:
        starts = self._lines.starts
        return starts[number - 1], starts[number] if number < len(starts) else len(self.code)

    def has_any(self, words: Iterable[str]) -> bool:
        """A quick test, which spares most files the decoding."""
        data = self.data.replace(b"\0", b"")  # without its NULs, UTF-16 reads like any other
        return any(os.fsencode(word) in data for word in words)


def changed_texts(sides: Sides) -> tuple[list[TextFile], list[TextFile]]:
    """The old and the new content of each tracked file that differs."""
    olds, news = [], []
    for path in sorted(sides.changed):
        old, new = (text_of(sides, side, path) for side in (sides.base, sides.head))
        # The same content can have another mode, which matters to a hook's script.
        if (old and old.data) != (new and new.data) or (new and _has_qed_hook(new)):
            olds += [old] if old else []
            news += [new] if new else []
    return olds, news


def text_of(sides: Sides, side: Snapshot, path: str) -> TextFile | None:
    """None for a policy, a lock, a binary file, prose, a record, and what the project lacks."""
    tree, kind = side.tree, side.tree.kind(path)
    if path in side.by_path or not is_within(path, side.top) or kind not in ("file", "link"):
        return None
    if path.endswith(os.sep + LOCK_NAME) or tree.standing(path) != "tracked":
        return None
    try:
        data = (
            tree.read(path, MAX_TEXT_BYTES)
            if kind == "file" or may_quote(tree, path, side.top)
            else b""
        )
    except OSError:
        return None  # the inventory counts it
    site = sides.base.site(path)
    found = TextFile(path, site.project.root, data, site.settings.excludes(path))
    is_binary = b"\0" in data[:8000] and not data.startswith((b"#!", b"\xff\xfe", b"\xfe\xff"))
    return (
        None
        if is_binary or genre_of(path, found.root, data[:_START_BYTES].decode("latin-1")) != "code"
        else found
    )


def untouched_launchers(
    sides: Sides, ceilings: Container[str], olds: Iterable[TextFile]
) -> list[TextFile]:
    """The files that the change leaves alone, but whose launches it may bear on. Mostly none."""
    base, head, _, changed = sides
    hook_scripts = (f.path for f in olds if not is_json(f.path) and _has_qed_hook(f))
    paths = (*_affecting_launches(sides, ceilings), *hook_scripts)
    found = [text_of(sides, head, path) for path in _agent_settings(head, changed)]
    names = {os.fsencode(os.path.basename(path)) for path in paths}
    for target in head.files() if names or _exclusions(base) != _exclusions(head) else ():
        is_wanted = target.path not in changed and (names or target.is_excluded())
        file = text_of(sides, head, target.path) if is_wanted else None
        if (
            file
            and not file.is_excluded
            and (target.is_excluded() or any(n in file.data for n in names))
        ):
            found.append(file)
    return list({file.path: file for file in found if file}.values())


def _agent_settings(head: Snapshot, changed: set[str]) -> set[str]:
    """A hook's script may read any file, and an agent merges its local settings with the shared."""
    folders = {os.path.dirname(path) for path in changed if path.endswith(AGENT_SETTINGS)}
    folders.add(os.path.join(head.top, ".claude"))
    return {os.path.join(folder, name) for folder in folders for name in AGENT_SETTINGS} - changed


def _has_qed_hook(file: TextFile) -> bool:
    commands = QED_DECIDING.finditer(file.text) if file.has_any(["qed"]) else ()
    return any(command["verb"] == "hook" for command in commands)


def _affecting_launches(sides: Sides, ceilings: Container[str]) -> Iterator[str]:
    """The changed policies that can alter what an unchanged launch starts.

    They are ceilings, unlocked or excluded policies, removed bundles, and files that share a name.
    """
    base, head, _, changed = sides
    names = cache(lambda side: set(map(os.path.basename, side.by_path)))
    for path in changed:
        old, new = base.by_path.get(path), head.by_path.get(path)
        if new:
            is_namesake = not old and os.path.basename(path) in names(base)
            if is_namesake or path in ceilings or not head.project_of(new).is_locked:
                yield path
        elif path in head.found.excluded or (
            old and (old.kind not in DOCUMENT_KINDS or os.path.basename(path) in names(head))
        ):
            yield path


def _exclusions(side: Snapshot) -> dict[str, Words]:
    return {folder: s.exclude for folder, s in side.workspace.all_settings().items()}
