"""A gain is risky unless it is known to be ordinary."""

import json

import pytest
from support import ROOT

from sharness_lint import compare

CASES = json.loads((ROOT / "vectors/policy-v0/risk-cases.json").read_bytes())
RISKY = """read /private/etc/sudoers, read /private/var/db, read /ETC/shadow, read /root/work,
read /home, read /Users/ci/Library/Keychains, read /proc/self/cwd, read /proc/1/root/run/secrets,
read /usr/local/etc, read /opt/homebrew/var, read /srv/app/api-keys, read /srv/app/db_password.txt,
read /srv/app/token-prod.json, read /data/id_ed25519, read /srv/serviceAccountKey.json,
read /srv/infra/terraform.tfstate, read /srv/app/prod.env, read /etc/ssl/certs/server.key,
read /secrets, read /.dockerenv, read /home/.snapshots/a, read /srv/<tenant>, read /srv/%s/out,
read /srv/app/.venv/.env, read /usr/bin/secrets.txt, read /mnt/rootfs, read /opt/app/tls,
read /srv/tls.pem, write /etc/hosts, write /dev/shm, write /dev/pts/0, write /var/lock/a,
write /lib32/a, write /private/tmp, write /var/tmp, write /snap/a, write /home/ci/go/bin,
write /srv/app/deploy.sh, write /srv/app/Makefile, write /srv/git/app.git, port 53, port 3000,
read /System, read /mnt, write /host_mnt, write /export/home/a, read /mnt/d/Users/a, read /swapfile,
write /docker-entrypoint.d, write /srv/a/index.mjs, write /srv/a/x.so.1, read /tmp/krb5cc_1000,
read /srv/a/id_rsa_ci"""
ROUTINE = """write /work/.pytest_cache, read /work/.env.example, read /sys/fs/cgroup/cpu.max,
    read /srv/tokenizer, read /srv/keypad, read /data/key-facts,
read /srv/secretary, read /srv/fetch, read /srv/app/ca-bundle.pem, read /etc/ssl/cert.pem,
read /etc/ssl/certs/ISRG_Root_X1.pem, read /private/etc/hosts, read /etc/passwd,
read /srv/app/deploy.sh, read /srv/app/node_modules, exec /srv/app/node_modules/.bin/tsc,
exec /usr/bin/ssh, exec /bin/passwd, exec /nix/store, write /private/tmp/job, write /dev/shm/job,
write /workspace, write /Users/ci/work, write /mnt/data/a, write /srv/app/__pycache__, port 8080,
read /System/Library, write /export/home/a/work, write /srv/site/home, write /srv/hosting"""


def gain(grant):
    access, value = grant.strip().split(" ", 1)
    old = {"pbp": 1, "id": "a", "files": {}, "network": {"connect_tcp_ports": []}}
    ports = access == "port" and {"network": {"connect_tcp_ports": [int(value)]}}
    new = old | (ports or {"files": {access: [value]}})
    (change,) = compare(json.dumps(old).encode(), json.dumps(new).encode()).changes
    return change


@pytest.mark.parametrize("grant", [*CASES["risky"], *RISKY.split(",")])
def test_a_dangerous_or_unknown_grant_is_risky_and_says_why(grant):
    assert gain(grant).is_risky and all(risk.reason for risk in gain(grant).risks)
    assert gain(grant).rules


@pytest.mark.parametrize("grant", [*CASES["routine"], *ROUTINE.split(",")])
def test_an_ordinary_grant_is_routine(grant):
    assert not gain(grant).is_risky and not gain(grant).rules


@pytest.mark.parametrize(
    ("grant", "reason"),
    [
        ("write /var/lib/acme", "it belongs to the system"),
        ("read /srv", "it is the whole of a shared tree"),
        ("exec /tmp", "it is the whole of a shared tree"),
        ("read /tmp/ssh-XXXXabcd", "it reaches ssh-agent's socket"),
        ("read /data/_work/_temp", "it reaches a CI runner's own files"),
        ("write /work/CODEOWNERS", "another program runs or obeys"),
        ("write /work/.editorconfig", "is hidden"),
    ],
)
def test_with_no_named_rule_the_reason_says_why(grant, reason):
    assert reason in gain(grant).risks[0].reason


def test_a_warning_names_the_risk():
    assert gain("port 22").rules == ["admin-port"]


def test_writing_and_running_one_place_under_two_spellings():
    old = {"pbp": 1, "id": "a", "files": {"write": ["/tmp/a"]}, "network": "none"}
    new = old | {"files": {"write": ["/tmp/a"], "exec": ["/private/tmp/a/out"]}}
    (change,) = compare(json.dumps(old).encode(), json.dumps(new).encode()).changes
    assert change.rules == ["write-exec-overlap"]
