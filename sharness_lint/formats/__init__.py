"""The policy formats: bytes in, faults and entries out. Nothing here touches the disk."""

from importlib import import_module
from typing import Any

from sharness_lint.core.entry import Block, Entry

# Each kind of table in the lock, in the lock's order, with the class that reads and compares it.
_ENTRY_TYPES = {
    "policy": ("v0", "PolicyEntry"),
    "level": ("levels", "LevelEntry"),
    "bundle": ("qed", "BundleEntry"),
}
KINDS = tuple(_ENTRY_TYPES)
# The tables that entries build on. They follow the entries, and are not approved on their own.
_SHARED_TYPES = {"pack": ("qed", "PackTable")}
SHARED_KINDS = tuple(_SHARED_TYPES)


def entry_type(kind: str) -> type[Entry]:
    """The class for a kind of table. A format is imported only when a run meets it."""
    found: type[Entry] = _imported(*_ENTRY_TYPES[kind])
    return found


def shared_type(kind: str) -> type[Block]:
    found: type[Block] = _imported(*_SHARED_TYPES[kind])
    return found


def _imported(package: str, name: str) -> Any:
    return getattr(import_module(f"{__name__}.{package}.entry"), name)
