"""The inventory of one project: what its files turned out to be."""

from typing import Literal

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.tally import Tally

Role = Literal[
    "policy",  # valid or not; also the config of a bundle
    "rule file",
    "skipped",  # an upstream document that is not a v0 policy
    "mentions pins",
]


class Inventory:
    """Inventories of several projects, or from several processes, add up."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.entries: list[Entry] = []  # of the valid policies that the lock covers
        self.refused: set[tuple[str, str | None]] = set()  # kind and, where legible, id
        self.roles: dict[str, Role] = {}  # by path, for the files that have one
        self.notes: list[str] = []

    def paths(self, role: Role) -> list[str]:
        return [path for path, own in self.roles.items() if own == role]

    def may_be_refused(self, key: Key) -> bool:
        """Whether a locked id may belong to a file that is already reported as broken."""
        return key in self.refused or (key[0], None) in self.refused

    def merge(self, other: "Inventory") -> None:
        self.tally.merge(other.tally)
        self.entries += other.entries
        self.refused |= other.refused
        self.roles |= other.roles
        self.notes += other.notes
