"""What launch review needs a real repository for: settings, links and file modes."""

import json
import os

import pytest
from bundles import rule, write_bundle

PINNED = "sharness-ai run --policy web.json --expect-hash WEB -- ./agent\n"
OPEN = "sharness-ai run --policy {} -- ./agent\n".format
OBJECT = "---\nmetadata:\n  name: {}\nspec:\n  command: {}\n".format
SETTINGS = ".claude/settings.json"
QED = "qed hook claude-code --config qed.yaml --human a --fail-mode closed"
EXCEPTION = '[[exceptions]]\npolicy = "{}"\nrule = "{}"\ngrant = "{}"\nreason = "r"'.format
SWAP = "web.json", "admin.json"


def hook(command):
    hooks = [{"type": "command", "command": command}]
    return json.dumps({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": hooks}]}})


@pytest.fixture
def policies(team):
    write_bundle(team, rule("OPS-DNS-001"))
    team.settings('\nexclude = ["samples"]')
    for name in ("all", "web"):
        team.policy(f"samples/{name}.json", name, write=["/"])
    for path, name in (("web.json", "web"), ("prod/p.json", "prod")):
        team.policy(path, name, write=["/srv/web"])
    for path, name in (("admin.json", "admin"), ("dev/p.json", "dev")):
        team.policy(path, name, write=["/etc"])
    return team


@pytest.mark.parametrize(
    ("launch", "is_risky"), [(OPEN("$POLICY"), True), (OPEN("prod/p.json"), False)]
)
def test_another_file_can_steer_only_a_launch_that_is_open(policies, launch, is_risky):
    policies.write("run.sh", launch)
    policies.write(".env", "POLICY=web.json\n")
    policies.start()
    policies.replace(".env", *SWAP)
    assert policies.is_risky() == is_risky


@pytest.mark.parametrize(
    ("where", "settings"),
    [
        (".", '[[guardrails]]\npolicies = ["prod/**"]\nforbid = { read = ["/srv/pay"] }'),
        ("open", 'routine = { read = ["/etc/acme"] }'),
    ],
)
def test_a_launch_cannot_move_to_a_policy_under_looser_settings(policies, where, settings):
    policies.policy("open/same.json", "same", write=["/srv/web"])
    policies.project(".")
    policies.settings(settings, where)
    policies.write("run.sh", OPEN("prod/p.json"))
    policies.start()
    policies.write("run.sh", OPEN("open/same.json"))
    assert policies.is_risky()


def test_a_launch_does_not_inherit_the_exceptions_of_its_new_policy(policies):
    policies.settings(EXCEPTION("admin", "system-write", "write /etc"))
    policies.write("run.sh", OPEN("web.json"))
    policies.start()
    policies.write("run.sh", OPEN("admin.json"))
    assert policies.is_risky()


FORBIDDEN = '[[guardrails]]\nforbid = { write = ["/srv/db"] }\n'
EXCUSED = EXCEPTION("backup", "forbidden-grant", "write /srv/db")


def test_a_script_that_replaces_a_launch_under_another_name(policies):
    policies.write("run.sh", OPEN("web.json"))
    policies.start()
    (policies / "run.sh").unlink()
    policies.write("start.sh", "./agent\n")
    assert policies.is_risky()


def test_a_literal_is_held_to_the_guardrails(policies):
    policies.settings(FORBIDDEN)
    policies.write(
        "a.py", 'P = {"pbp": 1, "id": "x", "files": {"write": ["/srv/x"]}, "network": "none"}'
    )
    policies.start()
    policies.replace("a.py", "/srv/x", "/srv/y")
    assert not policies.is_risky()
    policies.replace("a.py", "/srv/y", "/srv/db")
    assert policies.is_risky()


def test_a_policy_cannot_take_an_id_for_its_exceptions(policies):
    policies.settings(FORBIDDEN + EXCUSED)
    policies.policy("backup.json", "backup", write=["/srv/db"])
    policies.start()
    (policies / "backup.json").unlink()
    policies.policy("web.json", "backup", write=["/srv/web"])
    assert policies.is_risky()


def test_a_gain_has_to_be_routine_for_every_copy(team):
    team.project(".")
    team.settings('routine = { read = ["/etc/acme"] }', "dev")
    for read, step in (("/srv", team.start), ("/etc/acme", team.propose)):
        for name in ("dev", "prod"):
            team.write(
                f"{name}/v.yaml", f"p: {{pbp: 1, id: a, files: {{read: [{read}]}}, network: none}}"
            )
        step()
    assert team.is_risky()


@pytest.mark.parametrize(
    ("of_prod", "read", "is_risky"),
    [
        ("", "/etc/acme", False),
        ("strict = true", "/etc/acme", True),
        (FORBIDDEN.replace("write", "read"), "/srv/db", True),
    ],
)
def test_a_new_launch_is_held_to_the_settings_over_its_own_file(team, of_prod, read, is_risky):
    team.project(".")
    team.settings('routine = { read = ["/etc/acme"] }', "dev")
    team.policy("dev/a.json", "a", read=[read])
    if of_prod:
        team.settings(of_prod, "prod")
    team.start()
    pin = f"../dev/a.json --expect-hash {team.hash('dev/a.json')}"
    team.write("prod/run.sh", OPEN(pin))
    assert team.is_risky() == is_risky


@pytest.mark.parametrize("names", [("web", "admin"), ("admin", "web")])
def test_a_manifest_that_is_split_is_paired_by_name(policies, names):
    policies.write("k.yaml", OBJECT("a", OPEN("web.json")) + OBJECT("b", OPEN("admin.json")))
    policies.start()
    (policies / "k.yaml").unlink()
    for file, own, name in zip("zy", "ab", names, strict=True):
        policies.write(f"k8s/{file}.yaml", OBJECT(own, OPEN(f"{name}.json")))
    assert policies.is_risky() == (names[0] == "admin")


def test_an_agent_does_not_load_its_settings_under_another_name(policies):
    policies.write(".claude/settings.json", hook(QED))
    policies.start()
    policies.git("mv", ".claude/settings.json", ".claude/settings.json.disabled")
    assert policies.is_risky()


def test_a_new_policy_does_not_take_its_launch_out_from_under_a_guardrail(policies):
    policies.settings(FORBIDDEN + 'policies = ["prod/**"]')
    policies.start()
    policies.policy("db.json", "db", write=["/srv/db"])
    policies.write("prod/run.sh", OPEN("db.json"))
    assert policies.is_risky()


def test_another_program_does_not_inherit_the_policy_of_a_deleted_launch(policies):
    policies.write("backup.sh", OPEN("admin.json"))
    policies.start()
    (policies / "backup.sh").unlink()
    policies.write("bot.sh", OPEN("admin.json").replace("agent", "chatbot"))
    assert policies.is_risky()


def test_a_risky_launch_is_marked_at_its_own_line(team):
    team.policy("web.json", "web")
    team.write("run.sh", "a\nb\n" + PINNED.replace("WEB", team.hash("web.json")))
    team.start()
    team.write("run.sh", "a\nb\n" + OPEN("web.json"))
    team.propose()
    result = team.lint("ci", "--base", "main", "--fail-on", "risky")
    assert "launch web (run.sh:3): wider" in result.out


@pytest.mark.skipif(os.name == "nt", reason="files have no mode, and its shell takes CRLF")
@pytest.mark.parametrize(
    ("call", "mode", "line_end", "is_risky"),
    [
        ("$CLAUDE_PROJECT_DIR/gate.sh", 0o644, "\n", True),
        ("sh $CLAUDE_PROJECT_DIR/gate.sh", 0o755, "\n", False),
        ("$CLAUDE_PROJECT_DIR/gate.sh", 0o755, "\r\n", True),
    ],
)
def test_the_script_of_a_hook_can_no_longer_run(team, call, mode, line_end, is_risky):
    write_bundle(team, rule("OPS-DNS-001"))
    team.write(SETTINGS, hook(call))
    script = team / "gate.sh"
    for end, own_mode, step in (("\n", 0o755, team.start), (line_end, mode, team.commit)):
        script.write_bytes(f"#!/bin/sh{end}{QED}{end}".encode())
        script.chmod(own_mode)
        step()
    assert team.is_risky() == is_risky
    in_commits = team.lint("review", "--base", "main", "--head", "topic", "--fail-on", "risky")
    assert in_commits.status == is_risky


@pytest.mark.skipif(os.name == "nt", reason="it needs a link")
def test_the_link_to_an_agents_settings_is_deleted(team):
    write_bundle(team, rule("OPS-DNS-001"))
    team.write("shared/settings.json", hook(QED))
    (team / ".claude").symlink_to("shared")
    team.start()
    (team / ".claude").unlink()
    assert team.is_risky()
