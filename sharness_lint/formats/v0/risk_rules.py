"""PBP6xx: why a review calls a gain risky, where no warning says it."""

from sharness_lint.core.rule import risk, rules_in
from sharness_lint.formats.v0 import places
from sharness_lint.formats.v0.rules import example


def reviewed(old: str, new: str) -> str:
    steps = (f"echo '{old}' > job.json", "sharness-lint lock", f"echo '{new}' > job.json")
    return "\n".join(f"$ {step}" for step in (*steps, "sharness-lint review --fail-on risky"))


def _gated(new: str) -> str:
    steps = [
        f"echo '{example()}' > job.json",
        "sharness-lint lock",
        "git add -A && git commit -qm a",
    ]
    steps += [f"echo '{new}' > job.json", "sharness-lint lock"]
    return "\n".join(f"$ {s}" for s in (*steps, "sharness-lint ci --base HEAD --fail-on wider"))


def _ports(*ports: int) -> str:
    return example(network=f'{{"connect_tcp_ports": {list(ports)}}}')


def _code(words: list[str], lead: str = "") -> str:
    return " ".join(f"`{lead}{word}`" for word in words)


_PLACES = (
    ("Place", "Routine", "Paths or names"),
    *((z.about, ", ".join(z.routine) or "nothing", _code(z.paths)) for z in places.ZONES),
    ("A hidden name", "nothing", f"But {_code(places.HIDDEN_SOFTWARE)} may be read and run"),
    ("A name with one of these words", "nothing", _code(places.CREDENTIAL_WORDS)),
    ("A name whose last word is", "nothing", _code(places.CREDENTIAL_LAST_WORDS)),
    ("A name that ends in", "nothing", _code(places.CREDENTIAL_ENDINGS, ".")),
    ("Another system's files", "nothing", _code(places.OTHER_ROOTS)),
    (
        "What something else runs",
        "read, exec",
        f"{_code(places.RUN_NAMES)} {_code(places.RUN_ENDINGS, '*.')}",
    ),
)

GAINS_ACCESS = risk(
    "PBP600",
    "gains-access",
    "`ci` marks a gain that fails its gate with this, where no other rule says why: any gain under "
    "`--fail-on wider`, or one in a bundle or the settings.",
    bad=_gated(example(files='"read": ["/srv/job"]')),
    good=_gated(example()),
)
UNKNOWN_PLACE = risk(
    "PBP601",
    "unknown-place",
    "A path is routine only if it is known to be ordinary. The nearest path below decides, and "
    "then every name in the rest of it. To declare your own, list them under `routine` in the "
    "settings.",
    bad=reviewed(example(), example(files='"read": ["/var/lib/job"]')),
    good=reviewed(example(), example(files='"read": ["/srv/job"]')),
    table=_PLACES,
)
UNKNOWN_PORT = risk(
    "PBP602",
    "unknown-port",
    f"A port is opened to every host. Only {', '.join(map(str, places.ROUTINE_PORTS))} are "
    "routine. To declare your own, list them under `routine` in the settings.",
    bad=reviewed(_ports(443), _ports(443, 5432)),
    good=reviewed(_ports(443), _ports(443, 8443)),
)
FIRST_NETWORK = risk(
    "PBP603",
    "first-network",
    "What the policy reads was approved while it had no way out. With any port, it has one.",
    bad=reviewed(example(), _ports(443)),
    good=reviewed(_ports(80), _ports(80, 443)),
)
CAP_REMOVED = risk(
    "PBP604",
    "cap-removed",
    "Without its cap, the process can take all of the host's memory, or fork without end. A higher "
    "cap is routine.",
    bad=reviewed(example('"process": {"max_pids": 16}'), example()),
    good=reviewed(example('"process": {"max_pids": 16}'), example('"process": {"max_pids": 64}')),
)

RULES = rules_in(globals())
