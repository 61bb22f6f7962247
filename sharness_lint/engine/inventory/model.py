"""The inventory of one project: what its files turned out to be."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.finding import ERRORS_ONLY, Fault, Selection, Tally
from sharness_lint.core.source import Source
from sharness_lint.engine.options import Options, Selectors
from sharness_lint.formats import DOCUMENT_KINDS, KINDS
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.settings.model import Settings

# A file's role is the kind of its format, whether or not it is valid, or else one of these:
PASSED_OVER = "passed over"  # neither linted nor held against a lock
RULE_FILE = "rule file"
MENTIONS_LAUNCH = "mentions a launch"  # or a pin
UNSEARCHED = "unsearched"  # unreadable, and not named like a policy
# These roles never replace a file's existing role. A config may be another bundle's rule file.
# A bundle's files are not searched for pins: moving a pin would change the bundle's hash.
_YIELDING = (RULE_FILE, MENTIONS_LAUNCH)


class Needs(NamedTuple):
    """What a verb wants from an inventory, beyond entries and errors."""

    advice: bool = False
    guardrails: bool = False
    launches: bool = True  # also check the guardrails that require the launcher
    pins: bool = False  # the files that may hold pins
    excluded: bool = False  # the policies among the excluded files
    violations: bool = False


Violation = dict[str, str]  # the keys of an exception that would excuse it, plus `settings`


class Run:
    """What all the steps of one inventory share."""

    def __init__(
        self, discovery: Discovery, options: Options, needs: Needs, locking: Collection[str]
    ) -> None:
        self.discovery, self.tree = discovery, discovery.tree
        self.options, self.needs = options, needs
        self.locking = locking  # the roots of the projects that are compared with a lock
        self.selectors = Selectors(options.rules)
        self.found = {scope.project.root: Inventory() for scope in discovery.scopes}

    def selection(self, settings: Settings, path: str, is_linted: bool) -> Selection:
        """The rules that count in a file."""
        is_advised = is_linted and self.needs.advice
        return self.selectors.of(settings).selection(path) if is_advised else ERRORS_ONLY

    def merge(self, parts: Iterable["Inventories"]) -> None:
        for root, inventory in (item for part in parts for item in part.items()):
            self.found[root].merge(inventory)


class Inventory:
    """The findings and entries of some files. `merge` adds up projects, or processes."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.entries: list[Entry] = []  # of the valid policies that the lock covers
        self.copies: list[Entry] = []  # policies in YAML that repeat an entry's id and hash
        self.in_yaml: dict[str, int] = {}  # how many policies each YAML file holds, valid or not
        self.unread: set[str] = set()  # the files with a policy that is not read as one
        self.refused: set[tuple[str, str | None]] = set()  # kind and, where legible, id
        self.broken: dict[str, Key] = {}  # the refused files whose ids are legible
        self.roles: dict[str, str] = {}  # by path, for the files that have one
        self.excluded: dict[str, tuple[str, str | None]] = {}  # kind and id by path, if asked for
        self.used_exceptions: set[tuple[str, int]] = set()  # by settings file and number
        self.violations: list[Violation] = []  # of guardrails, if asked for
        self.reminders = Tally()  # warnings that do not fail even a strict run
        self.notes: list[str] = []

    def paths(self, *roles: str) -> list[str]:
        return [path for path, role in self.roles.items() if role in roles]

    def policies(self) -> list[str]:
        """The path of each policy that was checked."""
        in_yaml = [path for path, count in self.in_yaml.items() for _ in range(count)]
        return self.paths(*KINDS) + in_yaml

    def fold_copies(self) -> None:
        """Move each policy in YAML that repeats another's id and hash to `copies`."""
        entries = [*self.entries, *self.copies]
        if embedded := sorted((e for e in entries if e.fragment), key=lambda e: e.path):
            self.entries, self.copies = [entry for entry in entries if not entry.fragment], []
            seen = {(entry.key, entry.hash) for entry in self.entries}
            for entry in embedded:
                (self.copies if (entry.key, entry.hash) in seen else self.entries).append(entry)
                seen.add((entry.key, entry.hash))

    def remind(self, path: str, breaches: list[Fault], source: Source, policy: str = "") -> None:
        """Warn of breaches whose exceptions have expired, which this commit did not cause."""
        from sharness_lint.guardrails.rules import EXPIRED_EXCEPTION, NOT_THIS_COMMIT

        faults = [own._replace(rule=EXPIRED_EXCEPTION, help=NOT_THIS_COMMIT) for own in breaches]
        shown = Selection(frozenset([EXPIRED_EXCEPTION.code]))
        self.reminders.add(path, faults, source, shown, policy)

    def refuse_document(self, name: str | None) -> None:
        """Note a broken JSON file under every kind, since its kind is unknown too."""
        self.refused.update((kind, name) for kind in DOCUMENT_KINDS)

    def may_be_refused(self, key: Key) -> bool:
        """Whether a locked id may belong to a file that is already reported as broken."""
        return key in self.refused or (key[0], None) in self.refused

    def excluded_as(self, key: Key) -> str | None:
        """The path of an excluded policy with this id, if one was seen."""
        return next((path for path, own in self.excluded.items() if own == key), None)

    def merge(self, other: "Inventory") -> None:
        self.tally.merge(other.tally)
        self.entries += other.entries
        self.copies += other.copies
        self.in_yaml |= other.in_yaml
        self.unread |= other.unread
        self.refused |= other.refused
        self.broken |= other.broken
        shared = other.roles.keys() & self.roles.keys()
        kept = {path: self.roles[path] for path in shared if other.roles[path] in _YIELDING}
        self.roles |= other.roles | kept
        self.excluded |= other.excluded
        self.used_exceptions |= other.used_exceptions
        self.violations += other.violations
        self.reminders.merge(other.reminders)
        self.notes += other.notes


Inventories = dict[str, Inventory]  # by project root


def total(inventories: Inventories) -> Inventory:
    whole = Inventory()
    for inventory in inventories.values():
        whole.merge(inventory)
    return whole
