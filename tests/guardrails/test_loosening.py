"""Which edits of guardrails, exceptions and exclusions a review calls wider."""

import json

import pytest

SETTINGS = "sharness-lint.toml"
BAN = 'forbid.write = ["/opt"]'


def guardrail(policies=None, limit=BAN):
    scope = f"policies = {json.dumps(policies)}\n" if policies else ""
    return f"[[guardrails]]\n{scope}{limit}\n"


def exception(expires=None, **changes):
    keys = {"policy": "a", "rule": "forbidden-grant", "grant": "write /opt", "reason": "r"}
    lines = [f'{key} = "{value}"\n' for key, value in (keys | changes).items()]
    return "[[exceptions]]\n" + "".join(lines) + (f"expires = {expires}\n" if expires else "")


def review(team, old, new):
    team.policy("a.json", "a")
    team.write(SETTINGS, old)
    team.approve()
    team.write(SETTINGS, new)
    return team.json("review", "--base", "main")


def verdict(team, old, new):
    return review(team, old, new)["verdict"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["t/**"], ["t/**", "!t/x/**"], "wider"),
        (["t/**", "!t/x/**"], ["t/**"], "narrower"),
        (["t/**", "!t/x/**"], ["t/**", "!t/x/**"], "equal"),
        (["t/**", "!t/x/**"], ["t/**", "!t/y/**"], "mixed"),
        (["!t/x/**", "t/**"], ["t/**", "!t/x/**"], "mixed"),
        (["t/**"], ["t/**", "u/**"], "narrower"),
        (["t/**", "u/**"], ["u/**", "t/**"], "equal"),
        (None, ["**"], "equal"),
        (None, ["**", "!t/**"], "wider"),
    ],
)
def test_the_patterns_of_a_guardrail(team, old, new, expected):
    assert verdict(team, guardrail(old), guardrail(new)) == expected


@pytest.mark.parametrize(
    ("old", "new", "holes"),
    [
        (["t/x", "!t/x/k"], ["t/x"], ["t/x/k"]),
        (["t/x", "!t/x/k"], ["!t/x/k", "t/x"], ["t/x/k"]),
        (["t/x", "!t/x/k"], ["t/x", "!t/x/k"], []),
        (["t/x", "!t/x/k"], ["t/x", "!t/x/k", "!t/x/l"], []),
        (["t/x", "!t/x/k"], ["u/x", "t/x", "!t/x/k"], []),
        (["t/x"], ["t/x", "!t/x/k"], []),
        (["t/x"], ["t/x", "!k"], []),
        (["u/x", "!u/x/k"], ["u/x"], []),
    ],
)
def test_undoing_a_negated_exclusion_opens_a_hole(team, old, new, holes):
    sides = (f"exclude = {json.dumps(side)}\n{guardrail(['t/**'])}" for side in (old, new))
    found = review(team, *sides)
    gains = [c["text"] for s in found["settings"] for c in s["changes"] if c["effect"] == "wider"]
    assert gains == [f"guardrail loosened: {hole} is left out" for hole in holes]


def test_a_negated_pattern_does_not_spread_a_guardrail_to_other_folders(team):
    rail = guardrail(["t/**", "!t/x/**"])
    assert verdict(team, rail, f'exclude = ["/docs"]\n{rail}') == "equal"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"path": "t/*"}, {"path": "t/*", "reason": "reworded"}, "equal"),
        ({"path": "t/*"}, {"path": "u/*"}, "mixed"),
        ({"path": "t/*"}, {}, "mixed"),
        ({}, {"policy": "b"}, "mixed"),
        ({}, {"rule": "above-ceiling"}, "mixed"),
        ({}, {"rule": "PBP502"}, "equal"),
        ({}, {"grant": "write /opt/x"}, "narrower"),
        ({}, {"grant": "write /optional"}, "mixed"),
        ({}, {"grant": "+ write /opt"}, "equal"),
        ({"expires": "2999-01-01"}, {}, "wider"),
        ({}, {"expires": "2999-01-01"}, "narrower"),
    ],
)
def test_an_edited_exception(team, old, new, expected):
    assert verdict(team, guardrail() + exception(**old), guardrail() + exception(**new)) == expected


def test_an_exception_to_advice_loosens_nothing_unless_it_makes_a_grant_routine(team):
    assert verdict(team, "", exception(rule="admin-port", grant="port 22")) == "wider"
    team.replace("sharness-lint.toml", 'grant = "port 22"', "")
    assert team.json("review", "--base", "main")["verdict"] == "equal"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("forbid.ports = [2222]", "forbid.ports = [2222]", "equal"),
        ("forbid.ports = [22]", "forbid.ports = [23]", "mixed"),
        ("forbid.ports = [22]", BAN, "mixed"),
        (BAN, 'forbid.exec = ["/opt"]', "mixed"),
        (BAN, 'forbid.read = ["/opt"]', "narrower"),
        (BAN, 'forbid.write = ["/opt/x"]', "wider"),
    ],
)
def test_an_edited_ban(team, old, new, expected):
    assert verdict(team, guardrail(limit=old), guardrail(limit=new)) == expected


def test_a_longer_exception_shows_its_new_date(team):
    old, new = (guardrail() + exception(day) for day in ("2998-01-01", "2999-01-01"))
    (changed,) = review(team, old, new)["settings"]
    assert ["until 2999-01-01" in change["text"] for change in changed["changes"]] == [True]


def test_an_exclusion_that_comes_with_the_first_guardrail_loosens_nothing(team):
    assert verdict(team, "", f'exclude = ["x"]\n{guardrail()}') == "narrower"


@pytest.mark.parametrize(("name", "expected"), [("c.json", "equal"), ("d.json", "mixed")])
def test_a_ceiling_that_the_base_could_not_read_is_compared_by_name(team, name, expected):
    team.write(SETTINGS, guardrail(limit='ceiling = "c.json"'))
    team.commit()
    team.policy(name, "ceiling")
    team.replace(SETTINGS, "c.json", name)
    changed = team.json("review", "--base", "main")["settings"]
    assert (changed[0]["verdict"] if changed else "equal") == expected


@pytest.mark.parametrize(("patterns", "is_risky"), [('"**"', False), ('"**", "!a/**"', True)])
def test_a_guardrail_can_grow_to_every_policy(team, patterns, is_risky):
    team.policy("a/web.json", "web")
    team.settings('[[guardrails]]\npolicies = ["a/**"]\nforbid = { ports = [22] }')
    team.start()
    team.replace("sharness-lint.toml", '"a/**"', patterns)
    assert team.is_risky() == is_risky


@pytest.mark.parametrize("pattern", ["dist", "/dist"])
def test_an_exclusion_at_any_depth_is_told_how_to_pass(team, pattern):
    team.policy("a/web.json", "web")
    rail = '[[guardrails]]\npolicies = ["a/**"]\nforbid = { ports = [22] }\n'
    team.settings(rail)
    team.start()
    team.write("sharness-lint.toml", f'exclude = ["{pattern}"]\n{rail}')
    assert team.is_risky() == (pattern == "dist")
    assert ("a leading /" in team.lint("review", "--base", "main").out) == (pattern == "dist")


@pytest.mark.parametrize(
    ("pattern", "left_behind", "is_risky"),
    [("squads/**", False, False), ("squads/*.json", False, True), ("squads/**", True, True)],
)
def test_a_guardrail_follows_its_renamed_folder(team, pattern, left_behind, is_risky):
    team.policy("teams/a.json", "a")
    team.settings('[[guardrails]]\npolicies = ["teams/**"]\nforbid = { ports = [22] }')
    team.policy("teams/b.json", "b", ports=[22])
    team.settings(
        '[[exceptions]]\npolicy = "b"\nrule = "forbidden-grant"\ngrant = "port 22"\n'
        'reason = "r"\npath = "teams/b.json"'
    )
    team.start()
    team.git("mv", "teams", "squads")
    team.replace("sharness-lint.toml", "teams/b", "squads/b")
    team.replace("sharness-lint.toml", "teams/**", pattern)
    if left_behind:
        team.write("teams/README.md", "Policies go here.\n")
    assert team.is_risky() == is_risky


@pytest.mark.parametrize(("path", "is_risky"), [("/srv/pay/out", False), ("/srv", True)])
def test_an_exception_is_narrowed_with_its_grant(team, path, is_risky):
    team.policy("a.json", "a", write=["/srv/pay"])
    team.settings(
        '[[guardrails]]\nforbid = { read = ["/srv/pay"] }\n[[exceptions]]\npolicy = "a"\n'
        'rule = "forbidden-grant"\ngrant = "write /srv/pay"\nreason = "r"'
    )
    team.start()
    team.policy("a.json", "a", write=[path])
    team.replace("sharness-lint.toml", "write /srv/pay", f"write {path}")
    assert team.is_risky() == is_risky
