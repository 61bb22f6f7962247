"""The pins in the files of whole projects."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sharness_lint.catalogue import Choice, Selector
from sharness_lint.findings import Fault, Source
from sharness_lint.lock import rules
from sharness_lint.lock.pins import MARKS, Approved, Pin, text_pins
from sharness_lint.outcome import Survey
from sharness_lint.project.discovery import Scope
from sharness_lint.project.paths import upward
from sharness_lint.project.search import MAX_TEXT_BYTES, grep, read_text_file
from sharness_lint.project.workspace import LOCK_NAME, Project
from sharness_lint.tally import Selection

_BOM = "\ufeff"


class PinnedFile(NamedTuple):
    """`text` is the bytes without loss, less any byte order mark."""

    project: Project
    path: str
    data: bytes
    text: str
    pins: list[Pin]
    selection: Selection

    def faults(self, approved: Approved) -> list[Fault]:
        if len(self.data) > MAX_TEXT_BYTES:
            message = "the file may hold a pin, but is too large to search (over 16 MiB)"
            return [Fault(rules.STALE_PIN, message, "split it, or excuse it in `per-file-ignores`")]
        return [fault for pin in self.pins if (fault := approved.fault(pin))]

    def source(self) -> Source:
        return Source(self.text)

    def encode(self, text: str) -> bytes:
        mark = _BOM if self.data.startswith(_BOM.encode()) else ""
        return (mark + text).encode(errors="surrogateescape")


def pinned_files(
    scopes: Sequence[Scope], locked_roots: Collection[str], survey: Survey, choice: Choice
) -> Iterator[PinnedFile]:
    """Those of each whole project that has a lock, or a project with a lock inside it.

    Policies are passed over: moving a pin in one would change its own hash.
    """
    projects = {scope.project.root: scope.project for scope in scopes if scope.whole}
    locked = projects.keys() & {folder for root in locked_roots for folder in upward(root)}
    certain: set[str] = set()
    candidates = set(survey.may_hold_pins)
    for root in locked:
        project = projects[root]
        _, *parents = upward(root, project.tree.git_root)
        if locked.isdisjoint(parents):  # otherwise a parent's search covers it
            hits, unsure = grep(project.tree, project.root, MARKS)
            certain |= hits
            candidates |= hits | unsure
    selectors: dict[str, Selector] = {}
    for path in sorted(candidates.difference(survey.policies, survey.bundle_files)):
        owner = next((projects[folder] for folder in upward(path) if folder in projects), None)
        if not owner or owner.root not in locked or not _is_searched(owner, path):
            continue
        data = read_text_file(owner.tree, path)
        if data and (path in certain or any(mark.encode() in data for mark in MARKS)):
            if owner.root not in selectors:
                selectors[owner.root] = Selector(owner.settings, choice)
            text = "" if len(data) > MAX_TEXT_BYTES else data.decode("utf-8-sig", "surrogateescape")
            selection = selectors[owner.root].selection(path)
            yield PinnedFile(owner, path, data, text, _pins(path, text), selection)


def _is_searched(project: Project, path: str) -> bool:
    return (
        project.settings.lock is not False
        and os.path.basename(path) != LOCK_NAME
        and path not in project.tree.links
        and not project.settings.excludes(path)
    )


def _pins(path: str, text: str) -> list[Pin]:
    pins = text_pins(text)
    shebang = text[:200].partition("\n")[0] if text.startswith("#!") else ""
    if path.endswith((".py", ".pyw")) or "python" in shebang:
        pins = sorted({*pins, *_python_pins(text)})
    return pins


def _python_pins(text: str) -> list[Pin]:
    import ast
    import warnings

    from sharness_lint.lock.python_pins import python_pins
    from sharness_lint.python_text import PythonText

    # One stand-in for each byte that is not UTF-8 keeps every offset.
    readable = text.encode(errors="replace").decode()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the user's code, and not ours to give
            tree = ast.parse(readable)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return python_pins(tree, PythonText(readable))
