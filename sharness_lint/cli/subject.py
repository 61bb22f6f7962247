"""One named policy, for the commands that want its content and not a verdict on a project."""

import argparse
import os
import sys
from typing import NamedTuple

from sharness_lint.cli.arguments import options_from, read_stdin
from sharness_lint.cli.results import print_findings, print_troubles
from sharness_lint.errors import UsageError
from sharness_lint.lock.entries import Entry
from sharness_lint.project.discovery import Scope, Target
from sharness_lint.project.paths import absolute
from sharness_lint.project.workspace import Workspace
from sharness_lint.survey import Surveyor


class Subject(NamedTuple):
    entry: Entry
    canonical: bytes


def examine(operand: str, parsed: argparse.Namespace, *, advice: bool = True) -> Subject | None:
    """None for a refused file. Findings go to standard error."""
    path = absolute(operand)
    if operand != "-" and (os.path.isdir(operand) or not os.path.lexists(operand)):
        raise UsageError(f"{operand}: no such file")
    scope = Scope(Workspace().project(os.path.dirname(path)))
    if operand == "-":
        scope.project.tree.given[path] = read_stdin()
    scope.add(Target(path, certain=True))
    options = options_from(parsed)._replace(advice=advice, keep_canonical=True)
    survey = Surveyor(scope, options).survey(for_lock=True)
    print_findings(survey.tally.findings(), parsed, sys.stderr)
    print_troubles(survey)
    if survey.tally.errors or not survey.entries:
        return None
    return Subject(survey.entries[0], survey.canonical[0])
