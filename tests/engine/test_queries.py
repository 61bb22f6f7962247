"""Answers for an incident or an audit."""

import pytest
from bundles import rule, write_bundle
from gates import Team


@pytest.fixture
def three(team):
    for name, path in {"parent": "/var/x", "child": "/var/x/y/z", "alike": "/var/x2"}.items():
        team.policy(f"{name}.json", name, write=[path], ports=[len(name)])
    team.start()
    return team


def listed(team, *flags):
    return {policy["id"]: policy["because"] for policy in team.json("list", *flags)["policies"]}


def test_who_can_reach_a_path(three):
    both = {"child": ["write /var/x/y/z"], "parent": ["write /var/x"]}
    assert listed(three, "--write", "/var/x/y/") == listed(three, "--read", "/var/x/y") == both
    assert listed(three, "--exec", "/var") == {}
    assert listed(three, "--read", "/var/x", "--port", "5") == {"child": [*both["child"], "port 5"]}
    three.git("rm", "-q", "parent.json")
    assert list(listed(three, "--write", "/var/x")) == ["child"]
    assert listed(three, "--write", "/var/x", "--rev", "main") == both
    assert (
        three.lint("list", "--read", "var").status == three.lint("list", "--port", "0").status == 2
    )


def test_it_says_what_is_locked_and_what_it_could_not_judge(three):
    write_bundle(three, rule())
    three.policy("alike.json", "alike", read=["/proc/self/cwd"])
    three.write("broken.json", '{"pbp": 1')
    everything = three.json("list")
    states = [(p["id"], p["kind"], p["locked"]) for p in everything["policies"]]
    assert states[:3] == [
        ("alike", "policy", False),
        ("child", "policy", True),
        ("ops", "bundle", False),
    ]
    assert everything["unjudged"] == 1
    text = three.lint("list", "--write", "/var/x/y/z").out
    assert f"child   policy  child.json   {three.hash('child.json')[7:19]}  locked\n" in text
    assert "Could not judge 3 policies: alike.json, broken.json, qed.yaml" in text


@pytest.fixture
def story(team):
    team.project("svc")
    steps = []
    for ports, verdict in (([443], "wider"), ([443, 22], "wider"), (None, "narrower")):
        team.policy("svc/a.json", "a", ports=ports)
        team.approve()
        steps.insert(0, (team.git("rev-parse", "HEAD").strip(), team.hash("svc/a.json"), verdict))
        team.policy("svc/other.json", "other", notes=str(ports))
        team.approve()
    return steps


def told(team, question):
    return [(e["commit"], e["hash"], e["verdict"]) for e in team.json("log", question)["entries"]]


def test_an_id_or_a_hash_is_traced_through_a_move_and_a_merge(team, story):
    team.git("checkout", "-q", "-b", "topic")
    team.git("mv", "svc", "moved")
    team.commit()
    team.policy("moved/a.json", "a", ports=[80])
    team.approve()
    story.insert(0, (team.git("rev-parse", "HEAD").strip(), team.hash("moved/a.json"), "wider"))
    team.git("checkout", "-q", "main")
    team.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    old = story[2][1]
    assert told(team, "a") == told(team, old) == told(team, old[7:15]) == story
    assert "is no longer approved" in team.lint("log", old).out
    assert "is still approved" in team.lint("log", story[0][1]).out
    assert [team.lint("log", q).status for q in ("b", "0" * 8, old[7:14])] == [1, 1, 1]


def test_a_removed_policy_and_a_shallow_history(team, story):
    clone = Team(team.path.parent / "clone")
    clone.git("clone", "-q", "--depth", "1", team.path.as_uri(), ".")
    assert clone.json("log", "a")["shallow"] and "shallow" in clone.lint("log", story[1][1]).err
    team.git("rm", "-q", "svc/a.json")
    team.approve()
    assert told(team, "a")[0][1:] == (None, "narrower") and told(team, "a")[1:] == story


def test_a_change_that_a_merge_dropped_is_not_passed_off_as_current(team, story):
    team.git("checkout", "-q", "-b", "topic")
    team.policy("svc/a.json", "a", ports=[80])
    team.approve()
    team.git("checkout", "-q", "main")
    team.git("merge", "-q", "-s", "ours", "--no-edit", "topic")
    assert "a merge dropped it" in team.lint("log", "a").err


def test_a_lock_that_is_switched_off_approves_nothing(team, story):
    team.settings("lock = false", "svc")
    assert "no longer approved" in team.lint("log", "a").out
