"""`sharness-lint schema`"""

import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser
from sharness_lint.cli.console import write
from sharness_lint.project.installation import policy_schema


def main(arguments: Sequence[str]) -> int:
    parser = Parser("schema", "", "Print a JSON Schema of Policy v0, for editors and validators.")
    if parser.parse(arguments).operands:
        parser.error("it takes no names; to save the schema, redirect the output")
    write(sys.stdout, policy_schema())
    return 0
