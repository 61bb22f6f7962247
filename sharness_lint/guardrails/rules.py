"""PBP5xx: guardrails and exceptions."""

from sharness_lint.core.rule import error, rules_in, session, warning
from sharness_lint.formats.v0.rules import example

NOT_THIS_COMMIT = "this commit did not cause it; CI fails until its owner settles it"


def _session(settings: str, written: str, ceiling: str | None = None) -> str:
    files = {"job": written, **({"top": ceiling} if ceiling else {})}
    steps = [f"printf '{settings}\\n' > sharness-lint.toml"]
    for name, path in files.items():
        policy = example(files=f'"write": ["{path}"]').replace("job", name)
        steps.append(f"echo '{policy}' > {name}.json")
    return session(*steps, "sharness-lint")


_CEILING = '[[guardrails]]\\nceiling = "top.json"'
_FORBID = '[[guardrails]]\\nforbid.read = ["/srv/keys"]'
_EXCEPTION = '\\n[[exceptions]]\\npolicy = "job"\\nrule = "forbidden-grant"\\nreason = "Backup"'

ABOVE_CEILING = error(
    "PBP501",
    "above-ceiling",
    "A guardrail names a ceiling, and no policy under it may grant more than that does. Neither "
    "`lock` nor `ignore` gets past it, only an exception in the same settings.",
    bad=_session(_CEILING, "/opt/out", "/srv"),
    good=_session(_CEILING, "/srv/out", "/srv"),
)
FORBIDDEN_GRANT = error(
    "PBP502",
    "forbidden-grant",
    "A guardrail forbids a path or a port. An entry reaches a path from above or from below, and "
    "write and exec include read. `modes` forbids a bundle not to enforce.",
    bad=_session(_FORBID, "/srv"),
    good=_session(_FORBID, "/srv/out"),
)
UNUSABLE_CEILING = error(
    "PBP503",
    "unusable-ceiling",
    "A ceiling is a valid policy that the project guards like any other. Without it, nothing under "
    "its guardrail can be vouched for.",
    bad=_session(_CEILING, "/srv/out"),
    good=_session(_CEILING, "/srv/out", "/srv"),
)
UNUSED_EXCEPTION = warning(
    "PBP504",
    "unused-exception",
    "The exception excuses nothing today. Left there, it would let the grant come back unnoticed.",
    bad=_session(_FORBID + _EXCEPTION, "/srv/out"),
    good=_session(_FORBID + _EXCEPTION, "/srv"),
)

UNUSED_GUARDRAIL = warning(
    "PBP505",
    "unused-guardrail",
    "A pattern of a guardrail matches no policy. It may be misspelt, or the folder has moved.",
    bad=_session(_FORBID + '\\npolicies = ["jobs.json"]', "/srv/out"),
    good=_session(_FORBID + '\\npolicies = ["job.json"]', "/srv/out"),
)

_SOON = "$(python3 -c 'import datetime as d; print(d.date.today() + d.timedelta({}))')"
EXPIRING_EXCEPTION = warning(
    "PBP506",
    "expiring-exception",
    "The exception is in its last 14 days. Dates are in UTC. Once it has expired, CI fails.",
    bad=_session(_FORBID + _EXCEPTION + f"\\nexpires = '{_SOON.format(7)}'", "/srv"),
    good=_session(_FORBID + _EXCEPTION + f"\\nexpires = '{_SOON.format(30)}'", "/srv"),
)
_THEN_HOOK = " --show-files && git add -A && git commit -qm a\n$ sharness-lint hook check"
EXPIRED_EXCEPTION = warning(
    "PBP507",
    "expired-exception",
    "An exception has expired, and this commit touches neither its policy nor its settings. So the "
    "hook only warns, even when it is strict. CI fails.",
    bad=_session(_FORBID + _EXCEPTION + "\\nexpires = 2020-01-01", "/srv") + _THEN_HOOK,
    good=_session(_FORBID + _EXCEPTION, "/srv") + _THEN_HOOK,
)

_PINNED = "[[guardrails]]\\npinned = true"
_LAUNCH = (
    'echo "sharness-ai run --policy job.json --expect-hash $(sharness-lint hash job.json) -- x"'
)
PIN_REQUIRED = error(
    "PBP508",
    "pin-required",
    "A guardrail says `pinned`. So each of its policies needs a launch, and each launch a pin. A "
    "policy with no launch confines nothing.",
    bad=_session(_PINNED, "/srv/out"),
    good=_session(_PINNED, "/srv/out") + f" --show-files && {_LAUNCH} > run.sh\n$ sharness-lint",
)

RULES = rules_in(globals())
