"""Entries: what the lock says, or should say, of each policy, and how two sets of them differ."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from sharness_lint.core.change import Comparison, PolicyReview, Status, Verdict, comparison, remark
from sharness_lint.core.source import Pointer, Source
from sharness_lint.core.text import literal, quoted

Key = tuple[str, str]  # kind and id
Table = dict[str, Any]
# The kinds in the keys of a level document's extra hashes:
COMPILED = "compiled"  # the hash of the v0 policy that the document compiles to
CONTAINED = "contained"  # the document's hash, if `sharness-ai contain` can reproduce it
Check = Callable[[Any], object]
Checks = Mapping[str, Check]


class Block(ABC):
    """A table of the lock, as values or as text. Each is made from the other on demand."""

    __slots__ = ("_text", "_values", "id", "key")

    kind: ClassVar[str]
    checks: ClassVar[Checks]  # for the value of each key
    optional: ClassVar[Collection[str]] = ()  # keys
    lock_version: ClassVar[int] = 2  # the first lock format that can hold this table

    def __init__(self, id: str, text: str | None = None, values: Table | None = None) -> None:
        self.id = id
        self.key: Key = self.kind, id
        self._text = text
        self._values = values

    @property
    def text(self) -> str:
        """The table's text, built on first use."""
        if self._text is None:
            self._text = "\n".join([header(self.kind, self.id), *self.lines(self.values)])
        return self._text

    @property
    def values(self) -> Table:
        if self._values is None:
            self._values = self._parse()
        return self._values

    def _parse(self) -> Table:
        import tomli

        table: Table = tomli.loads(self.text)[self.kind][self.id]
        return table

    def reads_as(self, other: "Block") -> bool:
        """Whether the two tables say the same, however they are spelled."""
        return self.text == other.text or self.values == other.values

    @staticmethod
    @abstractmethod
    def lines(values: Table) -> list[str]:
        """The lock's lines below the table's header."""

    @classmethod
    def problem(cls, table: object) -> str | None:
        """Why `sharness-lint lock` could not have written this table, or None."""
        return table_problem(table, cls.checks, cls.optional)


class Entry(Block):
    """One policy as the lock records it. Each format implements this protocol in a subclass."""

    __slots__ = ("canonical", "fragment", "hash", "path", "shared")

    noun: ClassVar[str]  # what messages call such a policy
    id_pointer: ClassVar[Pointer]  # where its file states its id
    id_noun: ClassVar[str] = "name"

    shared_key: Key | None = None  # of a table that entries share, such as qed's built-in pack
    is_outdated = False  # the table is of an earlier format, which left a part of the policy out
    caveat: str | None = None  # what to say wherever this hash is printed or locked
    hash_caveat: str | None = None  # why the enforcing program would report another hash
    mode: str | None = None  # of enforcement, such as qed's shadow mode

    def __init__(
        self,
        id: str,
        hash: str,
        path: str = "",
        text: str | None = None,
        values: Table | None = None,
        canonical: bytes = b"",
        fragment: Pointer = (),
    ) -> None:
        super().__init__(id, text, values)
        self.hash = hash
        self.path = path  # empty for an entry that was read from a lock
        self.fragment = fragment  # the place in a YAML file; empty for a whole file
        self.canonical = canonical  # the bytes that were hashed, if they are at hand
        self.shared: Block | None = None  # the table that `shared_key` names, if it is at hand

    def grants(self) -> Table | None:
        """The paths, ports and caps, laid out as a v0 policy's table. None if unknown."""
        return None

    def estimate(self) -> Table | None:
        """The probable grants: good enough to raise an alarm, never to pass a gate."""
        return self.grants()

    def files_read(self) -> list[str]:
        """The files that the policy reads but its hash leaves out, as the policy spells them."""
        return []

    def place(self, pointer: Pointer) -> Pointer:
        """Turn a pointer into `grants` into a pointer into the policy's file."""
        return pointer

    def hashes(self) -> list[tuple[Key, str]]:
        """Each hash that a pin may use for this policy, keyed by the kind of hash and the id."""
        return [(self.key, self.hash)]

    def compact(self) -> None:
        """Keep only the text, which takes a fraction of the memory."""
        self._text, self._values, self.canonical = self.text, None, b""

    def same_policy(self, other: "Entry") -> bool:
        """Whether both entries are of one policy, so that any difference is a lock edit."""
        return self.hash == other.hash

    def same_as(self, other: "Entry") -> bool:
        """Whether both entries say the same, shared tables included."""
        if self is other:
            return True
        if self.hash != other.hash or self.id != other.id or not self.reads_as(other):
            return False
        ours, theirs = self.shared, other.shared
        return ours is theirs or bool(ours and theirs and ours.reads_as(theirs))

    def differs_from(self, other: "Entry") -> bool:
        """Whether the id, the hash or the table differs. Shared tables are ignored."""
        return self.id != other.id or self.hash != other.hash or not self.reads_as(other)

    @abstractmethod
    def compare(self, old: "Entry") -> Comparison:
        """What this entry grants, against an earlier one of its kind."""

    def as_unordered(self) -> Comparison:
        """What it means that a v0 policy replaces this entry, whose grants are unknown."""
        raise NotImplementedError

    @abstractmethod
    def listing(self, effect: Verdict = "wider") -> Comparison:
        """All that this entry grants: as gained when it is new, or as lost when it is gone."""

    @abstractmethod
    def source(self, data: bytes) -> Source:
        """The entry's file, for finding places in it."""


class Difference(NamedTuple):
    """An id for which two sets of entries disagree. Either side may be missing."""

    key: Key
    old: Entry | None
    new: Entry | None

    def is_only_edited(self) -> bool:
        """Whether the policy is unchanged, and only its lock entry was edited."""
        return bool(self.old and self.new and self.new.same_policy(self.old))

    def review(self) -> PolicyReview:
        """What the difference means for access."""
        key, old, new = self
        status: Status = "changed" if old and new else "added" if new else "removed"
        if not new:
            assert old
            compared = old.listing("narrower")
        elif not old:
            compared = new.listing()
        elif self.is_only_edited():
            compared = comparison([remark("the entry had been edited; the policy is the same")])
        else:
            compared = new.compare(old)
        return described(PolicyReview(*key, status, *compared), old, new)


def described(review: PolicyReview, old: Entry | None, new: Entry | None) -> PolicyReview:
    """The review with the hashes of its two sides, and a path if it has none."""
    path = review.path or (new.path if new else old.path if old else "")
    return review._replace(
        path=path,
        old_path=old.path if old else "",
        old_hash=old.hash if old else "",
        new_hash=new.hash if new else "",
    )


def hashes_of(entries: Iterable[Entry]) -> dict[Key, str]:
    return {key: digest for entry in entries for key, digest in entry.hashes()}


def are_same(one: Entry | None, other: Entry | None) -> bool:
    """Whether two entries say the same, or are both missing."""
    return one.same_as(other) if one and other else one is other


def diff(old: Mapping[Key, Entry], new: Iterable[Entry]) -> list[Difference]:
    """Every id for which the two sides do not say the same, in order."""
    current = {entry.key: entry for entry in new}
    found = [Difference(key, old[key], None) for key in old.keys() - current.keys()]
    for key, entry in current.items():
        earlier = old.get(key)
        if earlier is not entry and not (earlier and entry.same_as(earlier)):
            found.append(Difference(key, earlier, entry))
    return sorted(found, key=lambda difference: difference.key)


def header(kind: str, name: str) -> str:
    return f"[{kind}.{literal(name)}]"


def matching(pattern: str) -> Check:
    return lambda value: type(value) is str and re.fullmatch(pattern, value)


def list_of(kind: type) -> Check:
    """Checks the items' exact type, so that `true` or `1.0` cannot pass for 1."""
    return lambda value: type(value) is list and all(type(item) is kind for item in value)


def table_of(is_sound: Check) -> Check:
    return lambda value: type(value) is dict and all(map(is_sound, value.values()))


def table_problem(table: object, checks: Checks, optional: Collection[str] = ()) -> str | None:
    """The first way in which a table fails the checks for its keys."""
    if not isinstance(table, dict):
        return "is not a table"
    for name, value in table.items():
        if name not in checks:
            return f"has the unknown key {quoted(name)}"
        if not checks[name](value):
            return f'has a malformed "{name}"'
    missing = [name for name in checks if name not in table and name not in optional]
    return f'has no "{missing[0]}"' if missing else None
