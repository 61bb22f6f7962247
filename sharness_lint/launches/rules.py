"""PBP8xx: launches."""

from sharness_lint.core.rule import error, risk, rules_in, session, warning
from sharness_lint.formats.v0.rules import MINIMAL, example

_RUN = "sharness-ai run --policy job.json"
_PINNED = f'{_RUN} --expect-hash "$(sharness-lint hash --locked job)"'
_GOOD = f"{_PINNED} -- ./agent"
_ADMIN = example(files='"read": ["/var/lib"]').replace("job", "admin")
_HOOK = "qed hook claude-code --config qed.yaml --human you --fail-mode closed"


def _session(*steps: str) -> str:
    return session(f"echo '{MINIMAL}' > job.json", *steps)


def _checked(script: str, *steps: str) -> str:
    return _session(*steps, f"echo '{script}' > run.sh && git add -A", "sharness-lint")


def _reviewed(script: str, *steps: str) -> str:
    base = "sharness-lint lock && git add -A && git commit -qm a"
    review = "sharness-lint review --base HEAD --fail-on risky"
    return _session(*steps, f"echo '{_GOOD}' > run.sh", base, f"echo '{script}' > run.sh", review)


def _hooked(matcher: str) -> str:
    group = f'{{"matcher": "{matcher}", "hooks": [{{"type": "command", "command": "{_HOOK}"}}]}}'
    settings = f"""echo '{{"hooks": {{"PreToolUse": [{group}]}}}}' > .claude/settings.json"""
    return f"$ mkdir .claude\n$ {settings}\n$ sharness-lint"


UNPINNED_LAUNCH = warning(
    "PBP801",
    "unpinned-launch",
    "With no pin, `run` takes whichever file lies at the path. A pin that is computed from that "
    "file always matches, and so is none.",
    bad=_checked(f"{_RUN} -- ./agent"),
    good=_checked(_GOOD),
)
WEAK_LAUNCH = warning(
    "PBP802",
    "weak-launch",
    "A flag weakens the confinement, or lets calls through when qed fails. With no `--config`, qed "
    "runs in shadow mode with none of your rules.",
    bad=_checked(f"{_PINNED} --best-effort -- ./agent"),
    good=_checked(_GOOD),
)
DEAD_HOOK = warning(
    "PBP803",
    "dead-hook",
    "Claude Code goes on when a hook does not load, match or start. So such a hook of qed blocks "
    "nothing, and nothing tells you.",
    bad=_hooked("Bash|Write(src/**)"),
    good=_hooked("Bash|Write"),
)
_CONFINE = """printf '[[guardrails]]\\nconfine = ["agent"]' > sharness-lint.toml"""
UNCONFINED_PROGRAM = error(
    "PBP804",
    "unconfined-program",
    "A guardrail names a program in `confine`, and it starts outside a launch. With no guardrail, "
    "review calls it risky when a program that the base confines gains such a start.",
    bad=_checked(f"{_GOOD} || ./agent", _CONFINE),
    good=_checked(_GOOD, _CONFINE),
)
LAUNCH_EDITED = risk(
    "PBP810",
    "launch-edited",
    "An edit to what starts an agent passes only if it is known to be harmless. We do not try to "
    "say what a script does, so a person has to read it. For files that your team reviews as code, "
    "declare `routine.edits`.",
    bad=_reviewed(f"sudo {_GOOD}"),
    good=_reviewed(f"{_GOOD} --quiet"),
)
POLICY_SWITCHED = risk(
    "PBP811",
    "policy-switched",
    "A program now runs under another policy, which gives it something risky.",
    bad=_reviewed(_GOOD.replace("job", "admin"), f"echo '{_ADMIN}' > admin.json"),
    good=_reviewed(_GOOD, f"echo '{_ADMIN}' > admin.json"),
)
LAUNCH_LOST = risk(
    "PBP812",
    "launch-lost",
    "A hook of qed is gone, or a launch is gone and what held it now does something else.",
    bad=_reviewed("./start-agent"),
    good=_reviewed(f"{_GOOD} --quiet"),
)
UNKNOWN_POLICY = risk(
    "PBP813",
    "unknown-policy",
    "No lock vouches for a launch's policy: it is excluded, unlocked or a ceiling, or we cannot "
    "tell which it is.",
    bad=_reviewed(_GOOD.replace("job", "other")),
    good=_reviewed(f"{_GOOD} --quiet"),
)
RULES = rules_in(globals())
