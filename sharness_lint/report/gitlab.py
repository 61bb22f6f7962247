"""A GitLab Code Quality report."""

from collections.abc import Sequence

from sharness_lint.core.finding import Finding
from sharness_lint.report import Context
from sharness_lint.report.fingerprints import fingerprinted
from sharness_lint.report.json import dump

_SEVERITIES = {"error": "critical", "warning": "minor"}


def render(findings: Sequence[Finding], context: Context) -> str:
    return dump(
        [
            {
                "description": finding.one_line(),
                "check_name": finding.rule.code,
                "fingerprint": fingerprint,
                "severity": _SEVERITIES[finding.rule.severity],
                "location": {"path": path, "lines": {"begin": finding.line}},
            }
            for finding, path, fingerprint in fingerprinted(findings, context)
        ]
    )
