"""The functions that `sharness_lint` exports. They read no settings and no files."""

from sharness_lint.core.change import Comparison
from sharness_lint.core.finding import Finding, Selection, Tally
from sharness_lint.formats.v0.advice import DEFAULT_ADVICE
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import Accepted, PolicyFile
from sharness_lint.formats.v0.values import digest


class PolicyError(ValueError):
    """The standard refuses the policy. `findings` holds the errors."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "; ".join(f"{f.line}:{f.column}: {f.rule.code} {f.message}" for f in self.findings)


def check_bytes(data: bytes, path: str = "<policy>") -> list[Finding]:
    """The errors and default warnings of a file, in reading order. `path` only labels them."""
    document, tally = PolicyFile(data), Tally()
    faults = document.faults(document.accepted(), DEFAULT_ADVICE)
    tally.add(path, faults, document, Selection(DEFAULT_ADVICE))
    return tally.findings()


def canonical_bytes(data: bytes) -> bytes:
    """The bytes that the hash is taken over. Raises PolicyError for a refused file."""
    return _accept(data).canonical


def policy_hash(data: bytes) -> str:
    """`sha256:` and 64 hex digits. Raises PolicyError for a refused file."""
    return digest(canonical_bytes(data))


def compare(old: bytes, new: bytes) -> Comparison:
    """What `new` grants, against `old`. Raises PolicyError if either is refused."""
    before, after = PolicyEntry.of(_accept(old)), PolicyEntry.of(_accept(new))
    return after.compare(before)


def _accept(data: bytes) -> Accepted:
    accepted = PolicyFile(data).accepted()
    if not accepted:
        raise PolicyError([f for f in check_bytes(data) if f.rule.severity == "error"])
    return accepted
