"""Examining one file: whether it is a policy and, if so, its faults and its entry."""

from collections.abc import Collection
from contextlib import suppress

from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import ERRORS_ONLY
from sharness_lint.engine.catalogue import Selectors
from sharness_lint.engine.options import Options
from sharness_lint.engine.stock import Inventory
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.detect import Kind, kind_of, may_be_policy
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.lock.verify import LINKED_OUT
from sharness_lint.pins.marks import MARKS
from sharness_lint.project.discovery import YAML_ENDINGS, Target, is_json
from sharness_lint.project.reads import reason, text_mentions
from sharness_lint.project.tree import Tree

_PIN_MARKS = tuple(mark.encode() for mark in MARKS)


def classify(target: Target, data: bytes) -> tuple[Kind, PolicyFile | None]:
    """What a file is and, unless a glance shows that it is none of ours, its content."""
    if not (target.certain or may_be_policy(data)):
        return "other", None
    file = PolicyFile(data)
    return "policy" if target.certain else kind_of(file), file


class Examiner:
    def __init__(
        self,
        tree: Tree,
        options: Options,
        selectors: Selectors,
        locking: Collection[str],
        *,
        compact: bool,
    ) -> None:
        self._tree = tree
        self._options = options
        self._selectors = selectors
        self._locking = locking  # the roots of the projects whose entries meet a lock
        self._compact = compact

    def examine(self, found: Inventory, target: Target) -> None:
        if not (target.certain or is_json(target.path)):
            self._search(found, target)
            return
        is_wanted = target.linted or target.site.project.root in self._locking
        try:
            data = self._tree.read(target.path, MAX_BYTES)
        except OSError as error:
            if is_wanted:
                self._unreadable(found, target, error)
            return
        kind, file = classify(target, data)
        if file and kind == "policy":
            if is_wanted:
                self._check(found, target, file)
        elif kind == "upstream" and target.linted:
            found.roles[target.path] = "skipped"
        elif self._locking and (len(data) > MAX_BYTES or _PIN_MARKS[0] in data):
            self._search(found, target)

    def _search(self, found: Inventory, target: Target) -> None:
        if target.kind == "file" and target.locked:
            with suppress(OSError):
                if text_mentions(self._tree.chunks(target.path), _PIN_MARKS):
                    found.roles.setdefault(target.path, "mentions pins")

    def _unreadable(self, found: Inventory, target: Target, error: OSError) -> None:
        if target.kind == "folder":
            message = "cannot list the folder"
        elif isinstance(error, IsADirectoryError):
            return
        elif target.kind == "link" and not self._tree.kind(self._tree.resolve(target.path) or ""):
            message = "cannot follow the link: it leads to no file"
        else:
            message = f"cannot read the file: {reason(error)}"
        help = "make it readable, or `exclude` it in the settings"
        found.tally.add(target.path, [Fault(rules.UNREADABLE_FILE, message, help)])
        found.roles[target.path] = "policy"
        found.refused.add(("policy", None))

    def _check(self, found: Inventory, target: Target, file: PolicyFile) -> None:
        path, project, settings = target.path, target.site.project, target.site.settings
        found.roles[path] = "policy"
        advised = target.linted and self._options.advice
        selection = self._selectors.of(settings).selection(path) if advised else ERRORS_ONLY
        accepted = file.accepted()
        faults = file.faults(accepted, selection.selected)
        if not path.isascii() and any("\ud800" <= char <= "\udfff" for char in relative(path)):
            help = "rename it; reports and other systems cannot spell this name"
            faults.append(Fault(rules.UNREADABLE_FILE, "the name is not UTF-8", help, span=(0, 0)))
        meets_lock = accepted and target.locked and project.root in self._locking
        if meets_lock and target.kind == "link" and not self._tree.holds(path, project.root):
            faults.append(LINKED_OUT)
        if faults:
            found.tally.add(path, faults, file, selection)
        if not accepted and path.endswith(YAML_ENDINGS):
            found.notes.append(f"{relative(path)}: read as JSON, since no qed.yaml lists it")
        if not target.locked:
            return
        if not accepted:
            found.refused.add(("policy", file.claimed_id()))
            return
        found.entries.append(entry := PolicyEntry.of(accepted, path))
        if self._compact:
            entry.compact()
