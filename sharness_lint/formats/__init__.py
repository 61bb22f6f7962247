"""The policy formats: bytes in, faults and entries out. Nothing here touches the disk."""

from importlib import import_module

from sharness_lint.core.entry import Entry

# Each kind of table in the lock, in the lock's order, with the class that reads and compares it.
_ENTRY_TYPES = {
    "policy": ("v0", "PolicyEntry"),
    "level": ("levels", "LevelEntry"),
    "bundle": ("qed", "BundleEntry"),
}
KINDS = tuple(_ENTRY_TYPES)


def entry_type(kind: str) -> type[Entry]:
    """The class for a kind of table. A format is imported only when a run meets it."""
    package, name = _ENTRY_TYPES[kind]
    found: type[Entry] = getattr(import_module(f"{__name__}.{package}.entry"), name)
    return found
