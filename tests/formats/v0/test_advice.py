import pytest
from support import policy

from sharness_lint import check_bytes

RISKY = policy("a", read=["/proc", "/root"])
HOST_STATE = """/var /run /var/run /var/lib /var/spool /var/spool/cron/root /run/systemd/system
/var/run/docker.sock /srv/docker.sock /var/lib/kubelet/pods /run/user/1000"""
RUN_LATER = """/a/.git /a/.git/config /a/.git/hooks/x /home/a/.bashrc /a/.github/workflows/ci.yml
/home/a/.claude /a/.claude/settings.json /home/a/.config"""
ORDINARY = """/run/job /var/lib/job /var/log /var/lib/dockerish /variable /run/user/1000/job
/a/.git/objects /a/.gitkeep /home/a/.config/job /home/a/.claude/projects"""


def warnings(**members):
    return [(f.rule.name, f.pointer) for f in check_bytes(policy("a", **members).encode())]


@pytest.mark.parametrize(
    ("access", "path", "rules"),
    [
        ("write", "/", ["root-grant", "system-write"]),
        ("write", "/usr/local/x", ["system-write"]),
        ("write", "/usr2", []),
        ("write", "/dev/shm/job", []),
        ("write", "/dev/nullable", ["system-write"]),
        ("write", "/tmp", []),
        ("write", "/dev/stdout", []),
        ("write", "/dev/stderr", []),
        ("write", "/usr/src/app/out", []),
        ("write", "/usr/src/apple", ["system-write"]),
        *[("write", path, ["host-state-write"]) for path in HOST_STATE.split()],
        *[("write", path, ["runs-later"]) for path in RUN_LATER.split()],
        *[("write", path, []) for path in ORDINARY.split()],
        ("read", "/srv/app/.git/hooks", []),
        ("read", "/etc", []),
        ("exec", "/home", ["home-grant"]),
        ("read", "/homework", []),
        ("exec", "/home/a/.ssh/id", ["secret-path"]),
        ("read", "/srv/.sshd", []),
        ("read", "/etc/shadow", ["secret-path"]),
        ("read", "/etc/shadowsocks", []),
        ("read", "/srv/$APP", ["misleading-path"]),
        ("read", "/srv/{{ app }}", ["misleading-path"]),
        ("read", "/~/notes", ["misleading-path"]),
        ("read", "/srv/a ", ["misleading-path"]),
        ("read", "/srv/\u202ea", ["misleading-path"]),
        ("read", "/srv/\x85", ["misleading-path"]),
        ("read", "/srv/my notes~/日本", []),
    ],
)
def test_single_entries(access, path, rules):
    assert warnings(**{access: [path]}) == [(rule, f"/files/{access}/0") for rule in rules]


def test_overlaps_go_by_whole_components_and_are_reported_once():
    found = warnings(
        read=["/a", "/a/in", "/a-b"],
        write=["/a", "/b/out", "/c"],
        exec=["/a/bin", "/b", "/c", "/a2"],
    )
    assert found == [
        ("entry-under-write", "/files/read/1"),
        ("write-exec-overlap", "/files/write/1"),
        ("write-exec-overlap", "/files/write/2"),
        ("write-exec-overlap", "/files/exec/0"),
    ]


@pytest.mark.parametrize(
    ("process", "count"),
    [
        ({"max_memory_mb": 2**43 - 1, "max_pids": 2**22}, 0),
        ({"max_memory_mb": 2**43, "max_pids": 2**22 + 1}, 2),
        ({"max_pids": 0}, 0),
    ],
)
def test_the_edges_of_usable_caps(process, count):
    assert len(warnings(process=process)) == count


def test_a_refused_policy_gets_its_advice_in_the_same_run():
    assert warnings(read=[7, "x", "/proc"], network={"connect_tcp_ports": ["a", 23]}) == [
        ("wrong-type", "/files/read/0"),
        ("relative-path", "/files/read/1"),
        ("proc-grant", "/files/read/2"),
        ("wrong-type", "/network/connect_tcp_ports/0"),
        ("admin-port", "/network/connect_tcp_ports/1"),
    ]


def test_warnings_fail_only_a_strict_run(folder):
    folder.write("a.json", RISKY)
    assert (folder.lint().status, folder.lint("--strict").status) == (0, 1)
    folder.write("sharness-lint.toml", "strict = true")
    assert folder.lint().status == 1
    assert folder.lint("lock").status == folder.lint("hash", "a.json").status == 0


@pytest.mark.parametrize(
    ("settings", "flags", "rules"),
    [
        ("", "--select PBP306", ["proc-grant"]),
        ("", "--select PBP3 --ignore PBP30,cannot-start", ["missing-cap", "covers-secret"]),
        ("", "--ignore PBP3 --extend-select proc-grant", ["proc-grant"]),
        ('ignore = ["PBP304"]', "", ["proc-grant"]),
        ('ignore = ["PBP304"]', "--select PBP304", ["home-grant"]),
        ('select = ["home-grant"]', "--extend-select PBP316", ["missing-cap", "home-grant"]),
        ('extend-select = ["missing-cap"]', "--ignore ALL", []),
    ],
)
def test_selection(folder, settings, flags, rules):
    folder.write("a.json", RISKY)
    folder.write("sharness-lint.toml", settings)
    assert [name for _, name in folder.found(*flags.split())] == rules


def test_per_file_ignores_do_not_depend_on_the_working_directory(folder):
    folder.write("p/a.json", RISKY)
    folder.write("sharness-lint.toml", 'per-file-ignores = { "p/*.json" = ["proc-grant"] }')
    runs = [
        folder.lint("p/a.json"),
        folder.lint("a.json", cwd="p"),
        folder.lint("-", "--stdin-filename", "p/a.json", stdin=RISKY.encode()),
    ]
    assert all(run.out.endswith("1 warning (1 suppressed).\n") for run in runs), runs


def test_a_place_that_is_often_a_link_is_never_redundant(folder):
    read = ["/etc", "/etc/resolv.conf", "/etc/acme", "/var", "/var/run/a", "/etc/resolv.conf"]
    folder.write("a.json", policy("a", read=read))
    found = folder.findings("--select", "redundant-entry")
    assert [f["pointer"] for f in found] == ["/files/read/2", "/files/read/5"]
