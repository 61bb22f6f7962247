"""Grants that look ordinary alone, and are risky beside another policy or a launch."""

import memory
import pytest
from bundles import CONFIG, dump, rule
from gates import grants

ADMIN = grants("admin", read=["/srv/pay/secrets"]).replace('"/usr"', '"/usr", "/srv/tools"')
BASE = {
    "admin.json": ADMIN,
    "plain.json": grants("plain").replace('"/usr"', '"/usr", "/srv/plain"'),
    "Dockerfile": "WORKDIR /app\nCMD sharness-ai run --policy conf/plain.json -- x\n",
    "run.sh": 'cd /work\nsharness-ai run --expect-hash "$(sharness-lint hash --locked plain)" -- x',
}


def reasons(old, new, base=BASE):
    sides = ({**base, "web.json": grants("web", **own)} for own in (old, new))
    changes = (change for review in memory.reviews(*sides) for change in review.changes)
    return [f"{own.name}: {why}" for change in changes for own, why in change.risks]


@pytest.mark.parametrize(
    ("gain", "said"),
    [
        (
            {"read": ["/srv/pay"]},
            "holds-risky-place: it holds /srv/pay/secrets, which policy admin",
        ),
        (
            {"write": ["/srv/tools/x"]},
            "writes-program: policy admin, which has a risky grant, runs",
        ),
        ({"write": ["/app/conf"]}, "Dockerfile reads /app/conf/plain.json"),
        ({"write": ["/work"]}, "run.sh reads /work/policies.lock"),
        ({"read": ["/home/runner/work"]}, "unknown-place: it reaches a CI runner's own files"),
    ],
)
def test_the_reason_names_the_other_party(gain, said):
    (reason,) = reasons({}, gain)
    assert said in reason


def test_their_neighbours_are_routine():
    places = ["/srv/pay/out", "/srv/payroll", "/srv/plain", "/app/out", "/home/runner/work/a/a"]
    assert reasons({}, {"write": places, "read": ["/srv/tools", "/app/conf"]}) == []


def test_declaring_a_place_routine_does_not_settle_it():
    base = {**BASE, "sharness-lint.toml": 'routine.write = ["/srv"]'}
    assert "writes-program" in reasons({}, {"write": ["/srv/tools"]}, base)[0]


@pytest.mark.parametrize(("read", "count"), [("/run/secrets", 1), ("/etc/ssl/certs", 0)])
def test_a_new_port_beside_a_secret(read, count):
    found = reasons({"read": [read], "ports": [3128]}, {"read": [read], "ports": [3128, 443]})
    assert found == [f"secret-and-port: it can read {read}"] * count


@pytest.mark.parametrize(("old", "new", "count"), [(0, 1, 1), (8, 81, 1), (8, 80, 0)])
def test_a_cap_that_rises_far(old, new, count):
    found = reasons(*({"process": {"max_pids": own}} for own in (old, new)))
    assert [reason.partition(":")[0] for reason in found] == ["cap-raised"] * count


def test_the_upstreams_of_qed_are_unread():
    base = {
        "sharness-lint.toml": 'qed-builtin = "none"',
        "qed.yaml": f"{CONFIG}broker: {{upstreams_file: upstreams.yaml}}\n",
        "rules/a.yaml": dump(rule()),
        "upstreams.yaml": "upstreams: []\n",
    }
    changed = dict.fromkeys(("upstreams.yaml", "nginx/upstreams.yaml"), "upstreams: [prod]\n")
    assert memory.risks(base, base | changed) == ["unread upstreams.yaml"]


def test_a_risky_policy_may_not_come_to_run_what_another_writes():
    base = {"mail.json": grants("mail", write=["/srv/out"]), "admin.json": ADMIN}
    changed = {"admin.json": ADMIN.replace("/srv/tools", "/srv/out")}
    assert memory.risks(base, base | changed) == ["writes-program admin.json"]
