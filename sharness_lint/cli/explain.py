"""`sharness-lint explain`"""

from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser
from sharness_lint.cli.console import say
from sharness_lint.engine.options import all_rules, rules_for
from sharness_lint.report import manual


def main(arguments: Sequence[str]) -> int:
    about = "Describe rules, given by code, prefix or name. With none, list them all."
    selectors = Parser("explain", "[RULE...]", about).parse(arguments).operands
    if not selectors:
        text = manual.listing(all_rules())
    elif selectors == ["ALL"]:
        text = manual.page(all_rules())
    else:
        rules = [rule for selector in selectors for rule in rules_for(selector, "explain")]
        text = "\n".join(map(manual.explanation, rules))
    say(text)
    return 0
