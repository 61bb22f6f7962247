"""The flake8 plugin. Flake8 is the caller, so this module does not import it."""

import argparse
import ast
import os
from collections.abc import Iterator
from typing import Any

from sharness_lint.core.text import visible
from sharness_lint.pins.keywords import MARKS


class Plugin:
    def __init__(
        self, tree: ast.AST, filename: str, lines: list[str], options: argparse.Namespace
    ) -> None:
        self._tree = tree
        self._filename = filename
        self._text = "".join(lines)
        self._options = options

    @staticmethod
    def add_options(manager: Any) -> None:
        manager.add_option(
            "--policy-lock",
            parse_from_config=True,
            normalize_paths=True,
            help="The policies.lock that pins are held against. (Default: the project's)",
        )

        manager.add_option(
            "--guardrails",
            parse_from_config=True,
            normalize_paths=True,
            help="Central guardrails to add to the repository's.",
        )

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        is_json = self._filename.lower().endswith(".json")
        if not (is_json or any(mark in self._text for mark in ("pbp", "workspace", *MARKS))):
            return  # nearly every file, before anything more is imported or read

        from sharness_lint.engine.check.flake8 import check_json, check_python
        from sharness_lint.project.workspace import use_central_guardrails

        use_central_guardrails(self._options.guardrails)
        if is_json:
            # Flake8's lines have lost any BOM and invalid bytes, so they serve only for stdin.
            piped = "-" in self._options.filenames
            tally = check_json(self._filename, self._text if piped else None)
        else:
            tally = check_python(self._filename, self._text, self._tree, self._options.policy_lock)
        findings = tally.findings()
        unseen = tally.errors + tally.warnings - len(findings)
        for finding in findings:
            more = f" (and {unseen:,} more findings)" if unseen and finding is findings[-1] else ""
            text = visible(f"{finding.rule.code} {finding.message}; {finding.help}{more}")
            # One in another file, such as the settings, stands at the top of this one.
            is_here = os.path.basename(finding.path) == os.path.basename(self._filename)
            line, column = (finding.line, finding.column) if is_here else (1, 1)
            yield line, column - 1, text, type(self)
