"""What the formats for CI services share: paths from the repository root, and fingerprints."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256

from sharness_lint.findings import Finding
from sharness_lint.project.git import find_root
from sharness_lint.project.paths import is_within, relative


def repository_path(path: str) -> str:
    """The same however the file was named, and from whichever folder."""
    root = find_root(os.getcwd()) or os.getcwd()
    resolved = os.path.realpath(path)
    return relative(resolved if is_within(resolved, root) else path, root)


def fingerprinted(findings: Sequence[Finding]) -> Iterator[tuple[Finding, str, str]]:
    """Each finding with its path and an identity that survives moving lines."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        path = repository_path(finding.path)
        identity = finding.rule.code, path, finding.pointer
        seen[identity] += 1
        text = "\0".join((*identity, str(seen[identity])))
        yield finding, path, sha256(text.encode(errors="surrogatepass")).hexdigest()
