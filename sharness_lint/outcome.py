"""What a run is asked to do, and what it gathers."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from sharness_lint.catalogue import Choice
from sharness_lint.lock.entries import Entry
from sharness_lint.project.files import reason, replace_file
from sharness_lint.project.paths import relative
from sharness_lint.tally import Tally
from sharness_lint.v0.fix import Style


class Options(NamedTuple):
    choice: Choice = Choice()
    advice: bool = True
    strict: bool = False
    fixing: Literal["write", "preview"] | None = None
    unsafe_fixes: bool = False
    style: Style | None = None
    lock: bool | None = None  # True: required. False: passed over. None: as the settings say
    qed_builtin: str | None = None
    keep_canonical: bool = False
    progress: Callable[[float], None] | None = None  # told the fraction of a scope that is done


class Rewrite(NamedTuple):
    path: str
    old: bytes
    new: bytes


class Survey:
    """What was found. The surveys of several scopes, or of several processes, add up."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.policies: list[str] = []
        self.bundle_files: list[str] = []
        self.entries: list[Entry] = []  # of the valid policies that the lock covers
        self.canonical: list[bytes] = []  # of the same policies, if the options ask
        self.refused: set[tuple[str, str | None]] = set()  # kind and, where legible, id
        self.skipped: list[str] = []  # upstream documents that are not v0 policies
        self.may_hold_pins: list[str] = []  # among the files that are not policies
        self.fixed: list[str] = []
        self.previews: list[Rewrite] = []
        self.notes: list[str] = []
        self.failures: list[str] = []  # writes that went wrong

    def write(self, path: str, old: bytes | None, new: bytes, root: str) -> bool:
        """`replace_file`, but a failure is noted so that the run can go on."""
        try:
            replace_file(path, old, new, root)
        except OSError as error:
            self.failures.append(f"cannot write {relative(path)}: {reason(error)}")
            return False
        return True

    def merge(self, other: "Survey") -> None:
        self.tally.merge(other.tally)
        self.policies += other.policies
        self.bundle_files += other.bundle_files
        self.entries += other.entries
        self.canonical += other.canonical
        self.refused |= other.refused
        self.skipped += other.skipped
        self.may_hold_pins += other.may_hold_pins
        self.fixed += other.fixed
        self.previews += other.previews
        self.notes += other.notes
        self.failures += other.failures
