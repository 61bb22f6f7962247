"""The table of formats: which kinds there are, and which class implements each."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from sharness_lint.core.entry import Block, Entry, Table
from sharness_lint.formats.v0.document import DocumentEntry

_OWN_KEYS = ("files", "network", "process", "level")


def _is_v0_policy(value: Table) -> bool:
    """Broken or not. In sports data, `pbp` is play-by-play."""
    if "pbp" not in value:
        return False
    is_bare = value.keys() <= {"pbp", "id", "notes"} and not isinstance(value["pbp"], list | dict)
    return value["pbp"] in (1, "1") or is_bare or any(key in value for key in _OWN_KEYS)


def _is_level_document(value: Table) -> bool:
    """The launcher goes by `level` alone, so deleting `pbp` must not take one out of our sight."""
    needed = {4: ("profile", "blanks"), 5: ("contain",)}
    if "level" not in value or (level := value["level"]) not in (3, 4, 5):
        return False
    return "pbp" in value or all(key in value for key in needed.get(level, ("pbp",)))


# By kind, in the lock's order: the format's folder; the class in its entry.py; and, if a policy is
# one JSON object, the test by which the format claims one. Of two claims, the later row's wins.
_FORMATS: dict[str, tuple[str, str, Callable[[Table], bool] | None]] = {
    "policy": ("v0", "PolicyEntry", _is_v0_policy),
    "level": ("levels", "LevelEntry", _is_level_document),
    "bundle": ("qed", "BundleEntry", None),
}
# Tables that entries build on. They follow the entries, and are not approved on their own.
_SHARED = {"pack": ("qed", "PackTable")}

KINDS, SHARED_KINDS = tuple(_FORMATS), tuple(_SHARED)
_CLAIMS = [(kind, claims) for kind, (_, _, claims) in reversed(_FORMATS.items()) if claims]
DOCUMENT_KINDS = tuple(kind for kind, _ in _CLAIMS)


def are_comparable(one: Entry, other: Entry) -> bool:
    return one.kind == other.kind or {one.kind, other.kind} <= {*DOCUMENT_KINDS}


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
