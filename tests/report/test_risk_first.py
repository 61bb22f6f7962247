"""A reviewer sees the risk first."""

import re

import pytest
from gates import grants

from sharness_lint import compare

COMMON = [f"/srv/shared/{number}" for number in range(40)]


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ({}, {"ports": [443]}, {'+ UDP and DNS (the network was "none")': ["first-network"]}),
        ({"ports": [22]}, {"ports": [22, 443]}, {}),
        ({"ports": [80]}, {"ports": [80, 22]}, {"+ port 22": ["admin-port"]}),
        ({}, {"read": ["/etc"]}, {"+ read /etc": ["covers-secret"]}),
        ({"read": ["/etc"]}, {"read": ["/etc/ssl"]}, {}),
        ({}, {"write": ["/tmp"]}, {"+ write /tmp": ["shared-tmp-write"]}),
        ({}, {"write": ["/tmp/job"]}, {}),
        ({"process": {"max_pids": 1}}, {"process": {"max_pids": 9}}, {}),
        ({"process": {"max_pids": 1}}, {}, {"processes 1 -> no cap": ["cap-removed"]}),
        ({}, {"read": ["/proc/1/root"]}, {"+ read /proc/1/root": ["root-grant", "covers-secret"]}),
        (
            {"read": ["/a/b"]},
            {"read": ["/a/b"], "write": ["/a"]},
            {"+ write /a": ["entry-under-write"]},
        ),
        (
            {"process": {"max_memory_mb": 1}},
            {"process": {"max_memory_mb": 0}},
            {"memory 1 MiB -> no cap": ["zero-memory-cap"]},
        ),
    ],
)
def test_each_gain_carries_the_rules_that_it_newly_triggers(old, new, rules):
    changes = compare(grants("a", **old).encode(), grants("a", **new).encode()).changes
    assert {change.text: change.rules for change in changes if change.rules} == rules
    assert all(change.rules for change in changes[: len(rules)])


def test_the_risky_grant_is_first_and_never_cut(team):
    team.policy("seed.json", "seed")
    team.start()
    for number in range(40):
        team.policy(
            f"p/{number}.json", f"p{number}", read=COMMON, ports=[443, 2375][: 1 + (number == 33)]
        )
    team.git("add", "-A")
    for format in ("full", "concise", "json", "github", "sarif", "gitlab"):
        assert re.search(r"\+ port 2375.{0,80}admin-port", team.lint("--format", format).out), (
            format
        )
    for command in ("review", "review --format markdown", "review --format json", "lock"):
        text = team.lint(*command.split()).out
        assert all(part in text[:900] for part in ("2375", "admin-port", "p/33.json")), command
        assert "json" in command or text.count("/srv/shared/1" + "`\n"[len(command) < 9]) <= 2


def test_a_cap_is_not_listed_as_a_gain(team):
    team.project(".")
    team.write("a.json", '{"pbp":1,"id":"a","files":{},"network":"none","process":{"max_pids":1}}')
    (review,) = team.json("review")["policies"]
    assert (review["verdict"], review["changes"]) == ("wider", [])


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"a.json": grants("a", write=["/srv/index"]), "b.json": grants("b", ports=[443])}, 0),
        (
            {
                "a.json": grants("a", write=["/srv/.git/hooks"]),
                "sharness-lint.toml": 'ignore = ["ALL"]',
            },
            1,
        ),
        ({"sharness-lint.toml": 'exclude = ["a.json"]'}, 1),
        ({"l.json": '{"pbp": 1, "level": 3, "id": "l"}'}, 1),
    ],
)
def test_the_gate_on_risk(team, files, status):
    team.policy("a.json", "a")
    team.start()
    for name, text in files.items():
        team.write(name, text)
    team.propose()
    assert team.lint("review", "--base", "main", "--fail-on", "risky").status == status
