"""PBP3xx: warnings about what a valid policy grants."""

from sharness_lint.core.rule import rules_in, warning
from sharness_lint.formats.v0 import places
from sharness_lint.formats.v0.rules import MINIMAL, example, with_ports


def _files(members: str) -> str:
    return example(files=members)


def _process(members: str) -> str:
    return example(f'"process": {{{members}}}')


WRITE_EXEC_OVERLAP = warning(
    "PBP301",
    "write-exec-overlap",
    "Rights add up. Where a write entry and an exec entry overlap, the process can write a program "
    "and then run it.",
    bad=_files('"write": ["/srv"], "exec": ["/srv/bin"]'),
    good=_files('"write": ["/srv/out"], "exec": ["/srv/bin"]'),
)
ROOT_GRANT = warning(
    "PBP302",
    "root-grant",
    "/ covers every path, so a list that holds it limits nothing.",
    bad=_files('"read": ["/"]'),
    good=_files('"read": ["/usr", "/srv"]'),
)
SYSTEM_WRITE = warning(
    "PBP303",
    "system-write",
    f"Writing at or below these can alter the host: {', '.join(places.SYSTEM)}. "
    f"These are exempt: {', '.join(places.NOT_SYSTEM)}.",
    bad=_files('"write": ["/dev"]'),
    good=_files('"write": ["/dev/null"]'),
)
HOME_GRANT = warning(
    "PBP304",
    "home-grant",
    "/root, /home and a whole home folder hold keys, tokens and shell startup files.",
    bad=_files('"read": ["/home/ci"]'),
    good=_files('"read": ["/home/ci/project"]'),
)
SECRET_PATH = warning(
    "PBP305",
    "secret-path",
    f"Credentials are kept in {', '.join((*places.SECRET_NAMES, *places.SECRET_PATHS))}. "
    "Write and exec both include read.",
    bad=_files('"read": ["/etc/ssl/private"]'),
    good=_files('"read": ["/etc/ssl/certs"]'),
)
PROC_GRANT = warning(
    "PBP306",
    "proc-grant",
    "/proc shows the command lines of other processes, with any secrets passed on them.",
    bad=_files('"read": ["/proc"]'),
    good=_files('"read": ["/proc/cpuinfo"]'),
)
ENTRY_UNDER_WRITE = warning(
    "PBP307",
    "entry-under-write",
    "A read entry below a write entry adds nothing today. But the process can replace it with a "
    "link, and the next run is granted the link's target.",
    bad=_files('"read": ["/srv/out/cache"], "write": ["/srv/out"]'),
    good=_files('"write": ["/srv/out"]'),
)
ZERO_MEMORY_CAP = warning(
    "PBP308",
    "zero-memory-cap",
    "A memory cap of 0 looks like the strictest, but the enforcer takes it for no cap at all.",
    bad=_process('"max_memory_mb": 0'),
    good=_process('"max_memory_mb": 256'),
)
UNUSABLE_CAP = warning(
    "PBP309",
    "unusable-cap",
    "No host can apply a memory cap of 2^43 MiB or more, or a cap of over 2^22 processes.",
    bad=_process('"max_pids": 10000000'),
    good=_process('"max_pids": 512'),
)
EMPTY_PORT_LIST = warning(
    "PBP310",
    "empty-port-list",
    'An empty port list stops TCP but leaves UDP and DNS open. Only "none" asks for an empty '
    "network namespace.",
    bad=with_ports(),
    good=MINIMAL,
)
MISLEADING_PATH = warning(
    "PBP311",
    "misleading-path",
    "Paths are literal. One with a *, a $, a {{, a ~ component, a space at the edge of a "
    "component, or an invisible or bidi character either matches nothing or is not what the "
    "reviewer sees.",
    bad=_files('"read": ["/srv/data/*"]'),
    good=_files('"read": ["/srv/data"]'),
)
ADMIN_PORT = warning(
    "PBP312",
    "admin-port",
    "A port is opened to every host. These give control of the machines that answer: "
    + ", ".join(f"{port} ({service})" for port, service in places.ADMIN_PORTS.items())
    + ".",
    bad=with_ports(2375),
    good=with_ports(443),
)
CANNOT_START = warning(
    "PBP313",
    "cannot-start",
    "With no exec entry that overlaps /lib, a dynamically linked program cannot start on a host "
    "whose loader lies outside /usr.",
    bad=_files('"exec": ["/usr"]'),
    good=_files('"exec": ["/usr", "/lib"]'),
    default=False,
)
EXEC_ETC = warning(
    "PBP314",
    "exec-etc",
    "Programs read /etc; they do not need to run what is in it.",
    bad=_files('"exec": ["/etc"]'),
    good=_files('"read": ["/etc"]'),
    default=False,
)
SHARED_TMP_WRITE = warning(
    "PBP315",
    "shared-tmp-write",
    "/tmp and /var/tmp are shared, so the process can read and alter what others keep there.",
    bad=_files('"write": ["/tmp"]'),
    good=_files('"write": ["/tmp/job"]'),
    default=False,
)
MISSING_CAP = warning(
    "PBP316",
    "missing-cap",
    "Without both caps, the process can take all of the host's memory, or fork without end.",
    bad=_process('"max_pids": 16'),
    good=_process('"max_memory_mb": 256, "max_pids": 16'),
    default=False,
)
REDUNDANT_ENTRY = warning(
    "PBP317",
    "redundant-entry",
    "An entry that is repeated, or lies below another of the same list, grants nothing more. "
    "A place that is often a link, such as /etc/resolv.conf, does: a folder does not grant a "
    "link's target. Removing an entry changes the hash, so `--fix` leaves it.",
    bad=_files('"read": ["/usr", "/usr/share"]'),
    good=_files('"read": ["/usr"]'),
    default=False,
)
MISLEADING_ID = warning(
    "PBP318",
    "misleading-id",
    "An invisible, bidi or C1 control character lets an id pass for another one.",
    bad=MINIMAL.replace("job", "job\\u200b"),
    good=MINIMAL,
)
HOST_STATE_WRITE = warning(
    "PBP319",
    "host-state-write",
    "Whoever can write the state or the socket of cron, systemd, a container runtime or the "
    "kubelet can run anything on the host. A service's own folder in /run or /var/lib is fine.",
    bad=_files('"write": ["/var/lib"]'),
    good=_files('"write": ["/var/lib/job"]'),
)
RUNS_LATER = warning(
    "PBP320",
    "runs-later",
    "Git's hooks and config, shell start-up files, CI workflows and an agent's own configuration "
    "are run or obeyed later, outside the policy.",
    bad=_files('"write": ["/srv/app/.git/hooks"]'),
    good=_files('"write": ["/srv/app/build"]'),
)
COVERS_SECRET = warning(
    "PBP321",
    "covers-secret",
    "A folder grants all that is below it, and /etc holds /etc/shadow. Review reports it "
    "even when the rule is off.",
    bad=_files('"read": ["/etc"]'),
    good=_files('"read": ["/etc/ssl/certs"]'),
    default=False,
)

RULES = rules_in(globals())
