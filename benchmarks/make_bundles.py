#!/usr/bin/env python3
"""Write COUNT qed bundles of 20 rules under DIR, on a stand-in pack of 100 rules.

Usage: make_bundles.py DIR COUNT
"""

import sys
from pathlib import Path

RULE = """\
- rule_id: {prefix}-{number:03d}
  name: Large payment {number}
  message: Payments above {number} EUR need a team lead.
  verdict: BLOCK
  applies_to:
    name_globs: ["billing.pay{number}*"]
  when: {{field: action.params_redacted.amount, gt: {number}}}
"""


def write_rules(folder: Path, prefix: str, count: int) -> None:
    folder.mkdir(parents=True)
    rules = (RULE.format(prefix=prefix, number=number) for number in range(count))
    (folder / "rules.yaml").write_text("\n".join(rules))


def main(root: Path, count: int) -> None:
    write_rules(root / "pack", "AG", 100)
    (root / "sharness-lint.toml").write_text('qed-builtin = "pack"\n')
    for number in range(count):
        folder = root / f"desk-{number}"
        write_rules(folder / "rules", "DESK-PAY", 20)
        config = f"instance_id: desk-{number}\nmode: enforce\npolicies: [rules]\n"
        (folder / "qed.yaml").write_text(config)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]))
