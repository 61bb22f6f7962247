"""PBP6xx: why a review calls a gain risky, where no warning says it."""

from sharness_lint.core.rule import risk, rules_in, session
from sharness_lint.formats.v0 import places
from sharness_lint.formats.v0.rules import example, with_ports


def reviewed(old: str, new: str) -> str:
    steps = f"echo '{old}' > job.json", "sharness-lint lock", f"echo '{new}' > job.json"
    return session(*steps, "sharness-lint review --fail-on risky")


def _gated(new: str) -> str:
    before, after = ((f"echo '{own}' > job.json", "sharness-lint lock") for own in (example(), new))
    gate = "GITHUB_ACTIONS=1 sharness-lint ci --base HEAD --fail-on wider"
    return session(*before, "git add -A && git commit -qm a", *after, gate)


def _code(words: list[str], lead: str = "") -> str:
    return " ".join(f"`{lead}{word}`" for word in words)


_PLACES = (
    ("Place", "Routine", "Paths or names"),
    *((z.about, ", ".join(z.routine) or "nothing", _code(z.paths)) for z in places.ZONES),
    ("A hidden name", "nothing", f"But {_code(places.HIDDEN_SOFTWARE)} may be read and run"),
    ("A tool's cache", "read, write, exec", _code(places.CACHES.split())),
    ("A project's plain dotfile", "read, exec", _code(places.PLAIN_DOTFILES.split())),
    *((about.capitalize(), "nothing", _code(own.split())) for about, own in places.GUARDED.items()),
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
    "On GitHub and GitLab, `ci` marks a gain that fails its gate with this, where no other "
    "rule says why: any gain under "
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
    bad=reviewed(with_ports(443), with_ports(443, 5432)),
    good=reviewed(with_ports(443), with_ports(443, 8443)),
)
FIRST_NETWORK = risk(
    "PBP603",
    "first-network",
    "What the policy reads was approved while it had no way out. With any port, it has one.",
    bad=reviewed(example(), with_ports(443)),
    good=reviewed(with_ports(80), with_ports(80, 443)),
)
CAP_REMOVED = risk(
    "PBP604",
    "cap-removed",
    "Without its cap, the process can take all of the host's memory, or fork without end.",
    bad=reviewed(example('"process": {"max_pids": 16}'), example()),
    good=reviewed(example('"process": {"max_pids": 16}'), example('"process": {"max_pids": 64}')),
)
CAP_RAISED = risk(
    "PBP605",
    "cap-raised",
    "A cap rises more than tenfold, or a process that could start no other now can.",
    bad=reviewed(example('"process": {"max_pids": 0}'), example('"process": {"max_pids": 16}')),
    good=reviewed(example('"process": {"max_pids": 2}'), example('"process": {"max_pids": 16}')),
)
_KEYS = '"read": ["/srv/job/secrets"]'
SECRET_AND_PORT = risk(
    "PBP606",
    "secret-and-port",
    "The policy can read a secret, and any new port is a new way to send it.",
    bad=reviewed(with_ports(80, files=_KEYS), with_ports(80, 443, files=_KEYS)),
    good=reviewed(with_ports(80), with_ports(80, 443)),
)
_ADMIN = "$ echo '" + example(files=f'{_KEYS}, "exec": ["/srv/tools"]').replace('"job"', '"admin"')


def _beside_admin(files: str) -> str:
    return f"{_ADMIN}' > admin.json\n{reviewed(example(), example(files=files))}"


HOLDS_RISKY_PLACE = risk(
    "PBP607",
    "holds-risky-place",
    "The folder looks ordinary, but another policy names a risky place inside it.",
    bad=_beside_admin('"read": ["/srv/job"]'),
    good=_beside_admin('"read": ["/srv/job/in"]'),
)
WRITES_PROGRAM = risk(
    "PBP608",
    "writes-program",
    "Another policy runs programs from there, and has a risky grant. Whoever writes those programs "
    "gets that grant.",
    bad=_beside_admin('"write": ["/srv/tools"]'),
    good=_beside_admin('"write": ["/srv/out"]'),
)
_LAUNCH = "$ echo 'sharness-ai run --policy /app/job.json -- x' > run.sh\n"
WRITES_POLICY = risk(
    "PBP609",
    "writes-policy",
    "A launch reads a policy or the lock from there, so the agent could choose its next policy.",
    bad=_LAUNCH + reviewed(example(), example(files='"write": ["/app"]')),
    good=_LAUNCH + reviewed(example(), example(files='"write": ["/app/out"]')),
)
# These are about two things together, so calling a place or a port routine does not settle them.
IN_CONTEXT = (SECRET_AND_PORT, HOLDS_RISKY_PLACE, WRITES_PROGRAM, WRITES_POLICY)

RULES = rules_in(globals())
