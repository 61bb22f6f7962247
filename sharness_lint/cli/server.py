"""`sharness-lint server`"""

import argparse
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser
from sharness_lint.server.transport import serve


def main(arguments: Sequence[str]) -> int:
    parser = Parser("server", "", "Run the language server on standard input and output.")
    parser.add_flag("--stdio", argparse.SUPPRESS)  # clients add it
    parsed = parser.parse(arguments)
    if parsed.operands:
        parser.error("the server takes no paths")
    return serve(parsed.qed_builtin)
