"""`sharness-lint init`"""

import os
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser
from sharness_lint.cli.console import complain, say
from sharness_lint.core.paths import relative
from sharness_lint.core.text import counted, shell_word, visible
from sharness_lint.engine.init.plan import PREK_CONFIG, QED_REQUIREMENT, YML_CONFIG, Plan, plan
from sharness_lint.project.names import LOCK_NAME, OWN_FILE
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.writes import write_all

_NAMED_AT_MOST = 20  # files in a command


def main(arguments: Sequence[str]) -> int:
    about = (
        "Add the hook to this repository's pre-commit or prek config, and write settings if there\n"
        "are none. It approves nothing."
    )
    parser = Parser("init", "", about)
    default = "(default: where this copy was installed from)"
    parser.add("--repo", metavar="URL", help=f"the hook's repository {default}")
    parser.add("--rev", metavar="COMMIT", help=f"the hook's commit or tag {default}")
    parsed = parser.parse_options(arguments, "run it inside the repository")
    found = plan(DiskTree(), os.getcwd(), parsed.repo, parsed.rev)
    done, failures = write_all(found.rewrites)
    policies = counted(found.policies, "policy", "policies")
    lines = [f"Found {policies} and {counted(found.bundles, 'qed bundle')}."]
    for path in found.kept:
        what = "the hook" if os.path.basename(path) in found.configs else "settings"
        lines.append(f"{relative(path)} has {what} already.")
    for path, _, new, _ in done:
        if os.path.basename(path) in found.configs:
            lines.append(f"Added the hook to {relative(path)}.")
        else:
            lines.append(f"Wrote {relative(path)}: {', '.join(new.decode().splitlines())}.")
    if not failures:
        lines += ["", "Nothing was approved. Next:", *_next_steps(found)]
    complain(*found.notes)
    say("".join(visible(line) + "\n" for line in lines))
    complain(*failures)
    return 2 if failures else 0


def _next_steps(found: Plan) -> list[str]:
    steps = []
    if found.root != os.getcwd():
        steps.append((f"cd {shell_word(relative(found.root))}", "the repository's root"))
    if found.lacks_qed:
        steps.append((f"pip install {QED_REQUIREMENT}", "beside sharness-lint; needs Python 3.12"))
    if found.is_locked:
        steps.append(("sharness-lint", "check the policies"))
    else:
        steps.append(("sharness-lint --no-lock", "check the policies"))
        steps.append(("sharness-lint lock", "approve them, then commit policies.lock"))
    if found.rewrites:
        names = [os.path.basename(rewrite.path) for rewrite in found.rewrites]
        if OWN_FILE in names or found.lacks_own_lock:  # new settings require a lock beside them
            names.append(LOCK_NAME)
        steps.append((f"git add {' '.join(names)}", ""))
    if len(found.untracked) > _NAMED_AT_MOST:
        steps.append(("git add --interactive", f"git lacks {len(found.untracked):,} of the files"))
    elif found.untracked:
        names = [shell_word(relative(path, found.root)) for path in found.untracked]
        steps.append((f"git add -- {' '.join(names)}", ""))
    flag = " -t pre-commit" if found.skips_commits else ""
    if found.configs == [PREK_CONFIG]:
        steps.append((f"prek install{flag}", ""))
    else:
        config = f" --config {YML_CONFIG}" if found.configs == [YML_CONFIG] else ""
        steps.append((f"pre-commit install{flag}{config}", f"or: prek install{flag}"))
    width = max(len(command) for command, why in steps if why)
    return [f"  {command:{width}}  # {why}" if why else f"  {command}" for command, why in steps]
