"""PBP3xx: warnings about what a valid policy grants."""

from sharness_lint.core.rule import Rule
from sharness_lint.formats.v0.rules import MINIMAL, example


def _files(members: str) -> str:
    return example(files=members)


def _ports(ports: str) -> str:
    return example(network=f'{{"connect_tcp_ports": [{ports}]}}')


def _process(members: str) -> str:
    return example(f'"process": {{{members}}}')


WRITE_EXEC_OVERLAP = Rule(
    "PBP301",
    "write-exec-overlap",
    "warning",
    "Rights add up. Where a write entry and an exec entry overlap, the process can write a program "
    "and then run it.",
    bad=_files('"write": ["/srv"], "exec": ["/srv/bin"]'),
    good=_files('"write": ["/srv/out"], "exec": ["/srv/bin"]'),
)
ROOT_GRANT = Rule(
    "PBP302",
    "root-grant",
    "warning",
    "/ covers every path, so a list that holds it limits nothing.",
    bad=_files('"read": ["/"]'),
    good=_files('"read": ["/usr", "/srv"]'),
)
SYSTEM_WRITE = Rule(
    "PBP303",
    "system-write",
    "warning",
    "Writing to /etc, /usr, /bin, /sbin, /lib, /lib64, /boot, /proc, /sys or /dev can alter the "
    "host. /dev/null, zero, full, tty, pts and shm are exempt.",
    bad=_files('"write": ["/dev"]'),
    good=_files('"write": ["/dev/null"]'),
)
HOME_GRANT = Rule(
    "PBP304",
    "home-grant",
    "warning",
    "/root, /home and a whole home folder hold keys, tokens and shell startup files.",
    bad=_files('"read": ["/home/ci"]'),
    good=_files('"read": ["/home/ci/project"]'),
)
SECRET_PATH = Rule(
    "PBP305",
    "secret-path",
    "warning",
    "Credentials are kept in .ssh, .aws, .gnupg, .kube, .docker, .netrc, /etc/shadow and "
    "/etc/ssl/private. Write and exec both include read.",
    bad=_files('"read": ["/etc/ssl/private"]'),
    good=_files('"read": ["/etc/ssl/certs"]'),
)
PROC_GRANT = Rule(
    "PBP306",
    "proc-grant",
    "warning",
    "/proc shows the command lines of other processes, with any secrets passed on them.",
    bad=_files('"read": ["/proc"]'),
    good=_files('"read": ["/proc/cpuinfo"]'),
)
ENTRY_UNDER_WRITE = Rule(
    "PBP307",
    "entry-under-write",
    "warning",
    "A read entry below a write entry adds nothing today. But the process can replace it with a "
    "link, and the next run is granted the link's target.",
    bad=_files('"read": ["/srv/out/cache"], "write": ["/srv/out"]'),
    good=_files('"write": ["/srv/out"]'),
)
ZERO_MEMORY_CAP = Rule(
    "PBP308",
    "zero-memory-cap",
    "warning",
    "A memory cap of 0 looks like the strictest, but the enforcer takes it for no cap at all.",
    bad=_process('"max_memory_mb": 0'),
    good=_process('"max_memory_mb": 256'),
)
UNUSABLE_CAP = Rule(
    "PBP309",
    "unusable-cap",
    "warning",
    "No host can apply a memory cap of 2^43 MiB or more, or a cap of over 2^22 processes.",
    bad=_process('"max_pids": 10000000'),
    good=_process('"max_pids": 512'),
)
EMPTY_PORT_LIST = Rule(
    "PBP310",
    "empty-port-list",
    "warning",
    'An empty port list stops TCP but leaves UDP and DNS open. Only "none" asks for an empty '
    "network namespace.",
    bad=_ports(""),
    good=MINIMAL,
)
MISLEADING_PATH = Rule(
    "PBP311",
    "misleading-path",
    "warning",
    "Paths are literal. One with a *, a $, a {{, a ~ component, a space at the edge of a "
    "component, or an invisible or bidi character either matches nothing or is not what the "
    "reviewer sees.",
    bad=_files('"read": ["/srv/data/*"]'),
    good=_files('"read": ["/srv/data"]'),
)
ADMIN_PORT = Rule(
    "PBP312",
    "admin-port",
    "warning",
    "A port is opened to every host. SSH (22), Telnet (23), Docker (2375, 2376), etcd (2379), "
    "Remote Desktop (3389), VNC (5900), the Kubernetes API (6443) and the kubelet (10250) give "
    "control of the machines that answer.",
    bad=_ports("2375"),
    good=_ports("443"),
)
CANNOT_START = Rule(
    "PBP313",
    "cannot-start",
    "warning",
    "With no exec entry that overlaps /lib, a dynamically linked program cannot start on a host "
    "whose loader lies outside /usr.",
    bad=_files('"exec": ["/usr"]'),
    good=_files('"exec": ["/usr", "/lib"]'),
    default=False,
)
EXEC_ETC = Rule(
    "PBP314",
    "exec-etc",
    "warning",
    "Programs read /etc; they do not need to run what is in it.",
    bad=_files('"exec": ["/etc"]'),
    good=_files('"read": ["/etc"]'),
    default=False,
)
SHARED_TMP_WRITE = Rule(
    "PBP315",
    "shared-tmp-write",
    "warning",
    "/tmp and /var/tmp are shared, so the process can read and alter what others keep there.",
    bad=_files('"write": ["/tmp"]'),
    good=_files('"write": ["/tmp/job"]'),
    default=False,
)
MISSING_CAP = Rule(
    "PBP316",
    "missing-cap",
    "warning",
    "Without both caps, the process can take all of the host's memory, or fork without end.",
    bad=_process('"max_pids": 16'),
    good=_process('"max_memory_mb": 256, "max_pids": 16'),
    default=False,
)
REDUNDANT_ENTRY = Rule(
    "PBP317",
    "redundant-entry",
    "warning",
    "An entry that is repeated, or lies below another of the same list, grants nothing more. "
    "Removing it changes the hash, so `--fix` leaves it.",
    bad=_files('"read": ["/usr", "/usr/share"]'),
    good=_files('"read": ["/usr"]'),
    default=False,
)
MISLEADING_ID = Rule(
    "PBP318",
    "misleading-id",
    "warning",
    "An invisible, bidi or C1 control character lets an id pass for another one.",
    bad=MINIMAL.replace("job", "job\\u200b"),
    good=MINIMAL,
)
HOST_STATE_WRITE = Rule(
    "PBP319",
    "host-state-write",
    "warning",
    "Whoever can write the state or the socket of cron, systemd, a container runtime or the "
    "kubelet can run anything on the host. A service's own folder in /run or /var/lib is fine.",
    bad=_files('"write": ["/var/lib"]'),
    good=_files('"write": ["/var/lib/job"]'),
)
RUNS_LATER = Rule(
    "PBP320",
    "runs-later",
    "warning",
    "Git's hooks and config, shell start-up files, CI workflows and an agent's own configuration "
    "are run or obeyed later, outside the policy.",
    bad=_files('"write": ["/srv/app/.git/hooks"]'),
    good=_files('"write": ["/srv/app/build"]'),
)
COVERS_SECRET = Rule(
    "PBP321",
    "covers-secret",
    "warning",
    "A folder grants all that is below it, and /etc holds /etc/shadow. Review reports it "
    "even when the rule is off.",
    bad=_files('"read": ["/etc"]'),
    good=_files('"read": ["/etc/ssl/certs"]'),
    default=False,
)

RULES = (
    WRITE_EXEC_OVERLAP,
    ROOT_GRANT,
    SYSTEM_WRITE,
    HOME_GRANT,
    SECRET_PATH,
    PROC_GRANT,
    ENTRY_UNDER_WRITE,
    ZERO_MEMORY_CAP,
    UNUSABLE_CAP,
    EMPTY_PORT_LIST,
    MISLEADING_PATH,
    ADMIN_PORT,
    CANNOT_START,
    EXEC_ETC,
    SHARED_TMP_WRITE,
    MISSING_CAP,
    REDUNDANT_ENTRY,
    MISLEADING_ID,
    HOST_STATE_WRITE,
    RUNS_LATER,
    COVERS_SECRET,
)
