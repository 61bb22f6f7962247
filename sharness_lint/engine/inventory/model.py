"""The inventory of one project: what its files turned out to be."""

from typing import Literal

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.tally import Tally

Role = Literal[
    "policy",  # valid or not; also the config of a bundle
    "level document",  # a sound one
    "unread policy",  # neither linted nor held against a lock
    "rule file",
    "template",  # an upstream profile template, which grants nothing by itself
    "mentions pins",
    "unsearched",  # it could not be read, and its name says nothing
]
# These give way to a role that a file has already. A config may be another bundle's rule file, and
# no file of a bundle is searched for pins, since moving one would change its hash.
_YIELDING = ("rule file", "mentions pins")


class Inventory:
    """Inventories of several projects, or from several processes, add up."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.entries: list[Entry] = []  # of the valid policies that the lock covers
        self.refused: set[tuple[str, str | None]] = set()  # kind and, where legible, id
        self.broken: dict[str, Key] = {}  # the refused files whose ids are legible
        self.roles: dict[str, Role] = {}  # by path, for the files that have one
        self.excluded: dict[str, tuple[str, str | None]] = {}  # kind and id by path, if asked for
        self.used_exceptions: set[tuple[str, int]] = set()  # by settings file and number
        self.notes: list[str] = []

    def paths(self, *roles: Role) -> list[str]:
        return [path for path, role in self.roles.items() if role in roles]

    def policies(self) -> list[str]:
        """The paths of all that was checked."""
        return self.paths("policy", "level document")

    def may_be_refused(self, key: Key) -> bool:
        """Whether a locked id may belong to a file that is already reported as broken."""
        return key in self.refused or (key[0], None) in self.refused

    def excluded_as(self, key: Key) -> str | None:
        """The path of an excluded policy with this id, if one was seen."""
        return next((path for path, own in self.excluded.items() if own == key), None)

    def merge(self, other: "Inventory") -> None:
        self.tally.merge(other.tally)
        self.entries += other.entries
        self.refused |= other.refused
        self.broken |= other.broken
        shared = other.roles.keys() & self.roles.keys()
        kept = {path: self.roles[path] for path in shared if other.roles[path] in _YIELDING}
        self.roles |= other.roles | kept
        self.excluded |= other.excluded
        self.used_exceptions |= other.used_exceptions
        self.notes += other.notes
