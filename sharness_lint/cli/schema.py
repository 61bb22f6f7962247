"""`sharness-lint schema`"""

from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser
from sharness_lint.cli.console import say
from sharness_lint.project.installation import policy_schema


def main(arguments: Sequence[str]) -> int:
    parser = Parser("schema", "", "Print a JSON Schema of Policy v0, for editors and validators.")
    parser.parse_options(arguments, "to save the schema, redirect the output")
    say(policy_schema())
    return 0
