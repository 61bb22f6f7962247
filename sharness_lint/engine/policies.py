"""Examining one file: its role and, if it is a policy, its faults and its entry."""

from collections.abc import Collection, Iterator

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import ERRORS_ONLY, Selection
from sharness_lint.engine.catalogue import Selectors
from sharness_lint.engine.options import Options
from sharness_lint.engine.recognise import recognise
from sharness_lint.engine.stock import Inventory
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.detect import Kind
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.verify import LINKED_OUT
from sharness_lint.pins.marks import has_mark
from sharness_lint.project.discovery import YAML_ENDINGS, Target
from sharness_lint.project.reads import reason, search_text
from sharness_lint.project.tree import Tree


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
        is_wanted = target.linted or target.site.project.root in self._locking
        try:
            kind, file, content = recognise(self._tree, target)
            if not file:
                self._search(found, target, content)
        except OSError as error:
            self._unreadable(found, target, error, is_wanted)
            return
        if not file:
            return
        if target.is_excluded():
            if kind != "template":
                found.excluded[target.path] = kind, _name(kind, file)
        elif kind == "template":
            if target.linted:
                found.roles[target.path] = "template"
        elif is_wanted:
            self._check(found, target, kind, file)
        else:
            found.roles[target.path] = "unread policy"

    def _search(self, found: Inventory, target: Target, content: Iterator[bytes]) -> None:
        is_searched = self._options.pins and self._locking and target.is_searched()
        if is_searched and search_text(content, has_mark) and not target.is_excluded():
            found.roles[target.path] = "mentions pins"

    def _unreadable(self, found: Inventory, target: Target, error: OSError, wanted: bool) -> None:
        if target.is_excluded() or (
            isinstance(error, IsADirectoryError) and target.kind != "folder"
        ):
            return
        if not (target.by_name and wanted):
            if target.kind == "file":
                found.roles[target.path] = "unsearched"
            return
        if target.kind == "folder":
            message = "cannot list the folder"
        elif target.kind == "link" and not self._tree.kind(self._tree.resolve(target.path) or ""):
            message = "cannot follow the link: it leads to no file"
        else:
            message = f"cannot read the file: {reason(error)}"
        help = "make it readable, or `exclude` it in the settings"
        found.tally.add(target.path, [Fault(rules.UNREADABLE_FILE, message, help)])
        found.roles[target.path] = "policy"
        found.refused |= {("policy", None), ("level", None)}

    def _check(self, found: Inventory, target: Target, kind: Kind, file: PolicyFile) -> None:
        path, project, settings = target.path, target.site.project, target.site.settings
        advised = target.linted and self._options.advice
        selection = self._selectors.of(settings).selection(path) if advised else ERRORS_ONLY
        entry, faults = self._judge(target, kind, file, selection)
        found.roles[path] = "level document" if kind == "level" and entry else "policy"
        if not path.isascii() and any("\ud800" <= char <= "\udfff" for char in relative(path)):
            help = "rename it; reports and other systems cannot spell this name"
            faults.append(Fault(rules.UNREADABLE_FILE, "the name is not UTF-8", help, span=(0, 0)))
        meets_lock = entry and target.locked and project.root in self._locking
        if meets_lock and target.kind == "link" and not self._tree.holds(path, project.root):
            faults, entry = [*faults, LINKED_OUT], None
        if faults:
            found.tally.add(path, faults, file, selection)
        if not entry and target.named and path.endswith(YAML_ENDINGS):
            found.notes.append(f"{relative(path)}: read as JSON, since no qed.yaml lists it")
        if entry and target.locked:
            found.entries.append(entry)
            if self._compact:
                entry.compact()
        elif target.locked:
            name = _name(kind, file)  # of a broken file, not even the kind is sure
            found.refused |= {("policy", name), ("level", name)}

    def _judge(
        self, target: Target, kind: Kind, file: PolicyFile, selection: Selection
    ) -> tuple[Entry | None, list[Fault]]:
        if kind == "level":
            from sharness_lint.formats.levels.document import read_document, refusal

            if target.named and not self._options.named_levels:
                return None, [refusal(file)]
            return read_document(file, target.path)
        accepted = file.accepted()
        entry = PolicyEntry.of(accepted, target.path) if accepted else None
        return entry, file.faults(accepted, selection.selected)


def _name(kind: Kind, file: PolicyFile) -> str | None:
    if kind == "level":
        from sharness_lint.formats.levels.document import name_of

        return name_of(file)
    return file.claimed_id()
