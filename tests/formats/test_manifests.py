"""Manifests as other tools save them: none hides a policy, and no ordinary one is refused."""

import base64
import json

import pytest

POLICY = {"pbp": 1, "id": "web", "files": {"write": ["/srv/web"]}, "network": "none"}
WIDER = {**POLICY, "files": {"write": ["/etc"]}}


def config_map(policy):
    return f"kind: ConfigMap\ndata:\n  web.json: '{json.dumps(policy)}'\n"


def as_object(policy, indent=None):
    data = {"web.json": json.dumps(policy)}
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "data": data}, indent=indent)


def secret(policy, encode=base64.b64encode):
    lines = encode(json.dumps(policy).encode()).decode().split()
    return "kind: Secret\ndata:\n  web.json: |\n" + "".join(f"    {line}\n" for line in lines)


def applied(policy):
    note = f"kubectl.kubernetes.io/last-applied-configuration: '{as_object(POLICY)}'"
    return f"{config_map(policy)}metadata:\n  annotations:\n    {note}\n"


def merged(policy):
    own = json.dumps({key: policy[key] for key in ("id", "files")})[1:]
    return f"x-defaults: &d {{pbp: 1, network: none}}\nagent: {{<<: *d, {own}\n"


FORMS = {
    "powershell.yaml": lambda policy: config_map(policy).replace("\n", "\r\n").encode("utf-16"),
    "powershell.json": lambda policy: as_object(policy).encode("utf-16"),
    "big-endian.yaml": lambda policy: f"\ufeff{config_map(policy)}".encode("utf-16-be"),
    "UPPER.YAML": config_map,
    "object.json": lambda policy: as_object(policy, "\t"),
    "secret.yaml": secret,
    "wrapped-secret.yaml": lambda policy: secret(policy, base64.encodebytes),
    "applied.yaml": applied,
    "merged.yaml": merged,
}


@pytest.mark.parametrize("name", FORMS)
def test_the_policy_in_a_manifest_is_locked_reviewed_and_verified(team, name):
    team.write(f"k8s/{name}", FORMS[name](POLICY))
    team.start()
    assert team.lint().out == "Checked 1 policy against the lock: no problems.\n"
    for operand in ("k8s", f"k8s/{name}"):
        assert "Verified 1 policy" in team.lint("verify", "--lock", "policies.lock", operand).out
    team.write(f"k8s/{name}", FORMS[name](WIDER))
    assert "+ write /etc" in team.lint("verify", "--lock", "policies.lock", "k8s").out
    assert team.review() == [("web", "changed", "mixed")]


def test_a_secret_that_cannot_be_parsed_is_unread(team):
    team.start()
    team.write("secret.yaml", secret(WIDER) + "]")
    assert team.review() == [("secret.yaml", "unread", "wider")]


def test_a_file_past_the_limit_is_an_error_only_if_it_may_hold_a_policy(team):
    filler = "x: " + "pbp" * 21_000 + "\n---\n"
    team.write("data.yaml", filler * 270)
    team.write("all.yaml", filler * 270 + config_map(WIDER))
    team.git("add", "-A")
    assert team.found() == [("all.yaml", "file-too-large")]


def test_play_by_play_is_no_policy_but_a_broken_policy_is_one(team):
    team.write("game.json", '{"game": 7, "pbp": [{"clock": "11:40"}]}')
    team.write("season.json", json.dumps({"pbp": ["dunk"] * 200_000}))
    team.write("broken.json", json.dumps({**POLICY, "pbp": [1]}))
    assert {path for path, _ in team.found()} == {"broken.json"}


def test_a_rendered_copy_shares_the_exception_of_its_policy(team):
    team.write("web.json", json.dumps(POLICY))
    team.write("rendered.yaml", config_map(POLICY))
    team.settings('[[guardrails]]\nforbid.write = ["/srv/web"]')
    team.settings('[[exceptions]]\npolicy = "web"\nrule = "forbidden-grant"\nreason = "Its own"')
    team.git("add", "-A")
    assert team.found() == []


def test_in_json_only_a_launch_or_a_key_makes_a_hash_a_pin(team):
    team.policy("a.json", "a")
    old = team.hash("a.json")
    server = {"command": "sharness-ai", "args": ["run", "--", "x"], "env": {"HASH": old}}
    pins = {"a": {"expectHash": old}, "b": {"pins": {"a": old}}, "c": {"mcpServers": {"a": server}}}
    records = {"d": {"score": 3, "policy_hash": old}, "e": {"mapping": [old]}}
    for name, content in (pins | records).items():
        team.write(f"results/{name}.json", json.dumps(content))
    team.start()
    team.policy("a.json", "a", write=["/srv/a"])
    assert "Left 2 old hashes alone" in team.lock("--update-pins").out
    assert {name for name in pins | records if old in team.read(f"results/{name}.json")} == {
        *records
    }
