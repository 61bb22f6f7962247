"""The two sides of a lock that a merge left in conflict."""

import re
from collections.abc import Sequence

from sharness_lint.core.entry import Key, diff
from sharness_lint.lock.read import Lock, UnusedTableError
from sharness_lint.lock.text import MAX_PARSED_BYTES, LockError

_CONFLICT = r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?"


def conflict_sides(data: bytes) -> list[Lock]:
    """Our side and theirs, as far as each is a sound lock."""
    if len(data) > MAX_PARSED_BYTES * 2:
        return []
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    # Balanced markers keep the search linear, and anything else is not a merge's work.
    markers = "".join(re.findall(r"(?m)^([<=>])\1{6}", text))
    if not markers or markers.replace("<=>", "") or text.count("\n=======\n") * 3 != len(markers):
        return []
    sides = []
    for side in (r"\1", r"\2"):
        try:
            sides.append(Lock(re.sub(_CONFLICT, side, text).encode()))
        except UnusedTableError as error:
            sides.append(error.rest)
        except LockError:
            continue
    return sides


def readable_sides(error: LockError) -> list[Lock]:
    """What can still be read of a damaged lock."""
    if isinstance(error, UnusedTableError):
        return [error.rest]
    return conflict_sides(error.replaceable or b"")


def contested(sides: Sequence[Lock]) -> set[Key]:
    """The entries that the two sides of a conflict disagree on. Empty unless both are sound."""
    if len(sides) != 2:
        return set()
    return {d.key for d in diff(sides[0].entries, sides[1].entries.values())}
