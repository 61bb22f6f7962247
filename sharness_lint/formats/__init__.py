"""The table of formats: which kinds there are, and which class implements each."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from sharness_lint.core.entry import Block, Table
from sharness_lint.formats.document import DocumentEntry

# By kind, in the lock's order: the format's folder; the class in its entry.py; and, if a policy is
# one JSON object, the test by which the format claims one. Of two claims, the later row's wins.
_FORMATS: dict[str, tuple[str, str, Callable[[Table], bool] | None]] = {
    "policy": ("v0", "PolicyEntry", lambda value: "pbp" in value),
    "level": ("levels", "LevelEntry", lambda v: "pbp" in v and v.get("level") in (3, 4, 5)),
    "bundle": ("qed", "BundleEntry", None),
}
# Tables that entries build on. They follow the entries, and are not approved on their own.
_SHARED = {"pack": ("qed", "PackTable")}

KINDS, SHARED_KINDS = tuple(_FORMATS), tuple(_SHARED)
_CLAIMS = [(kind, claims) for kind, (_, _, claims) in reversed(_FORMATS.items()) if claims]
DOCUMENT_KINDS = tuple(kind for kind, _ in _CLAIMS)


def claiming_kind(value: Table) -> str | None:
    """The kind of the format that claims a JSON object."""
    for kind, claims in _CLAIMS:
        if claims(value):
            return kind
    return None


@cache
def block_type(kind: str) -> type[Block]:
    """The class for a kind of table. A format is imported only when a run meets it."""
    folder, name = (_SHARED.get(kind) or _FORMATS[kind])[:2]
    found: type[Block] = getattr(import_module(f"{__name__}.{folder}.entry"), name)
    return found


@cache
def document_type(kind: str) -> type[DocumentEntry]:
    found = block_type(kind)
    assert issubclass(found, DocumentEntry)
    return found
