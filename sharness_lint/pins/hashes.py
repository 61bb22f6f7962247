"""The hashes that a pin is held against."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sharness_lint.core.entry import Key


class ProjectHashes(NamedTuple):
    """The hashes of one project."""

    root: str
    approved: Mapping[Key, str]
    current: Mapping[Key, str]  # what each id has now, approved or not
    earlier: Sequence[tuple[Key, str]] = ()  # what its lock had before this change
