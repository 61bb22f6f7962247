"""What a review says: the grants that changed, in plain words, each with its effect on access."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeVar

from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Pointer, Span
from sharness_lint.core.text import word

PathOrPort = tuple[str, str | int]  # such as ("read", "/srv"), ("port", 22) or ("edit", "*.sh")
UDP = "UDP and DNS"
CAP_NAMES = {"max_memory_mb": "memory", "max_pids": "processes"}
Side = TypeVar("Side")
Verdict = Literal["mixed", "wider", "narrower", "equal"]

Status = Literal[
    "added", "changed", "removed", "renamed", "replaced", "unguarded", "unread", "edited"
]

SETTINGS = "settings"  # the `kind` of a settings file's review
LAUNCH = "launch"  # the `kind` of a launch's review
FILE = "file"  # the `kind` for a file with a policy that we cannot read
GAINS = ("mixed", "wider")  # the verdicts that a gate fails on
ORDER: dict[Verdict, int] = {"wider": 0, "mixed": 1, "narrower": 2, "equal": 3}


class Grant(NamedTuple):
    field: str  # read, write, exec, port, udp, or the key of a cap
    value: Any  # a path, a port or a cap; None for UDP, and for no cap
    pointer: Pointer = ()

    @property
    def text(self) -> str:
        """As findings and exceptions spell it."""
        if self.field in CAP_NAMES:
            return f"{CAP_NAMES[self.field]}: {spell_cap(self.field, self.value)}"
        return UDP if self.field == "udp" else f"{self.field} {word(str(self.value))}"


def is_uncapped(cap: str, value: int | None) -> bool:
    """0 is no cap on memory, but the tightest cap on processes."""
    return value is None or (value == 0 and cap == "max_memory_mb")


def spell_cap(cap: str, value: int | None) -> str:
    if is_uncapped(cap, value):
        return "no cap"
    return f"{value} MiB" if cap == "max_memory_mb" else str(value)


class Risk(NamedTuple):
    rule: Rule
    reason: str


class Change(NamedTuple):
    effect: Verdict
    field: str
    text: str
    old: Any = None  # the value that went or was replaced
    new: Any = None  # the value that came
    pointer: Pointer = ()  # where the new value stands in its file
    risks: tuple[Risk, ...] = ()  # why this gain is not routine
    is_routine: bool = False  # a gain that was weighed, and found ordinary
    is_remark: bool = False  # only explains a new hash, if no other change does
    rule_id: str = ""  # of the qed rule that changed
    grant: Grant | None = None  # what is gained
    lines: tuple[str, ...] = ()  # the other lines of an edit, each after its + or -
    at: tuple[str, int] | None = None  # the file and the line of a risky change

    @property
    def is_risky(self) -> bool:
        return self.effect in GAINS and not self.is_routine

    @property
    def rules(self) -> list[str]:
        return [risk.rule.name for risk in self.risks]

    def with_risks(self, risks: Iterable[Risk]) -> "Change":
        """This gain, weighed: routine if `risks` is empty."""
        found = tuple(risks)
        return self._replace(risks=found, is_routine=not found)

    def risky(self, rule: Rule, reason: str = "") -> "Change":
        """This gain, with one more risk."""
        return self.with_risks([*self.risks, Risk(rule, reason)])


class Comparison(NamedTuple):
    verdict: Verdict
    changes: list[Change]  # risky gains first, then the other widenings


class PolicyReview(NamedTuple):
    kind: str
    id: str
    status: Status
    verdict: Verdict
    changes: list[Change]
    project: str = ""  # a nested project's folder; empty for the project under review
    path: str = ""  # empty if the policy is only in a lock
    old_hash: str = ""
    new_hash: str = ""
    old_path: str = ""  # empty if the policy is new, or was only in a lock
    is_ceiling: bool = False
    span: Span | None = None  # the place of a launch or a literal in its file
    line: int = 0  # of that span
    policy_path: str = ""  # for a launch: the path of the policy started

    @property
    def noun(self) -> str:
        return "ceiling" if self.is_ceiling else self.kind

    @property
    def is_named_by_path(self) -> bool:
        return self.kind in (SETTINGS, FILE)

    @property
    def has_risky_gain(self) -> bool:
        return any(change.risks for change in self.changes)

    @property
    def is_risky(self) -> bool:
        """Whether `--fail-on risky` fails on this review."""
        return any(change.is_risky for change in self.changes)

    def with_changes(self, changes: Iterable[Change]) -> "PolicyReview":
        """This review with its changes weighed anew, and so in a new order."""
        return self._replace(changes=comparison(changes).changes)


def failing_gains(review: PolicyReview, fail_on: str | None) -> list[Change]:
    """The changes that a gate on `risky` or `wider` fails on."""
    if fail_on == "risky":
        return [change for change in review.changes if change.is_risky]
    if not fail_on or review.verdict not in GAINS:
        return []
    gains = [change for change in review.changes if change.effect in GAINS]
    return gains or [Change(review.verdict, "other", review.status)]  # new, and granting nothing


def remark(text: str) -> Change:
    return Change("equal", "other", text, is_remark=True)


def as_ceiling(review: PolicyReview) -> PolicyReview:
    """The review marked as a ceiling's. A new ceiling only limits, so its gains are routine."""
    is_new = review.status == "added"
    changes = [change.with_risks(()) for change in review.changes] if is_new else review.changes
    return review._replace(changes=changes, is_ceiling=True)


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several changes together. A loss never offsets a gain."""
    moves = set(verdicts) - {"equal"}
    return "mixed" if len(moves) > 1 else next(iter(moves), "equal")


def comparison(changes: Iterable[Change]) -> Comparison:
    ordered = sorted(changes, key=lambda change: (not change.risks, ORDER[change.effect]))
    return Comparison(overall(change.effect for change in ordered), ordered)


def gains_first(reviews: Iterable[PolicyReview]) -> list[PolicyReview]:
    return sorted(
        reviews, key=lambda r: (not r.is_risky, ORDER[r.verdict], r.project, r.id, r.path)
    )


def both_ways(old: Side, new: Side) -> list[tuple[Verdict, str, Side, Side]]:
    """Rows of (effect, sign, the side that has an item, the side that lacks the item)."""
    return [("wider", "+", new, old), ("narrower", "-", old, new)]
