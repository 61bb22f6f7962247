"""The functions that `sharness_lint` exports. They read no settings and no files."""

from sharness_lint.changes import Comparison
from sharness_lint.findings import Finding
from sharness_lint.tally import Selection, Tally
from sharness_lint.v0.advice import DEFAULT_ADVICE
from sharness_lint.v0.canonical import digest
from sharness_lint.v0.document import Accepted, Document


class PolicyError(ValueError):
    """The standard refuses the policy. `findings` holds the errors."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "; ".join(f"{f.line}:{f.column}: {f.rule.code} {f.message}" for f in self.findings)


def check_bytes(data: bytes, path: str = "<policy>") -> list[Finding]:
    """The errors and default warnings of a file, in reading order. `path` only labels them."""
    document, tally = Document(data), Tally()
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
    from sharness_lint.lock.entries import policy_entry
    from sharness_lint.v0.access import compare_grants

    before, after = (
        policy_entry(accepted.policy, digest(accepted.canonical), "").table()
        for accepted in (_accept(old), _accept(new))
    )
    return compare_grants(before, after)


def _accept(data: bytes) -> Accepted:
    accepted = Document(data).accepted()
    if not accepted:
        raise PolicyError([f for f in check_bytes(data) if f.rule.severity == "error"])
    return accepted
