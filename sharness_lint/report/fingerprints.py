"""Fingerprints, by which a CI service knows a finding again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256

from sharness_lint.core.finding import Finding
from sharness_lint.report import Context


def fingerprinted(
    findings: Sequence[Finding], context: Context
) -> Iterator[tuple[Finding, str, str]]:
    """Each finding with its path and an identity that survives moving lines."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        path = context.repository_path(finding.path)
        identity = finding.rule.code, path, finding.pointer
        seen[identity] += 1
        text = "\0".join((*identity, str(seen[identity])))
        yield finding, path, sha256(text.encode(errors="surrogatepass")).hexdigest()
