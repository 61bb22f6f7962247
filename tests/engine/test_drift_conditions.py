"""The hook excuses a difference from the lock only if HEAD had the very same one."""

import pytest

LOCK, SETTINGS = "policies.lock", "sharness-lint.toml"
DRIFT, CHANGED = "PBP416", "PBP401"


@pytest.fixture
def drifted(team):
    """HEAD has a change to a.json that its lock does not approve."""
    team.policy("a.json", "a")
    team.approve()
    team.policy("a.json", "a", write=["/srv/a"])
    team.commit()
    return team


def hook(team):
    team.git("add", "-A")
    findings = team.findings("hook", "check")
    return team.hook().status, sorted((f["path"], f["code"]) for f in findings)


def test_reformatting_and_moving_a_drifted_policy_leave_it_drift(drifted):
    drifted.write("b.json", drifted.read("a.json").replace("  ", "\t"))
    (drifted / "a.json").unlink()
    assert hook(drifted) == (0, [("b.json", DRIFT)])


def test_a_further_change_to_the_policy_is_no_drift(drifted):
    drifted.policy("a.json", "a", write=["/srv/b"])
    assert hook(drifted) == (1, [("a.json", CHANGED)])


def test_a_change_to_the_entry_alone_is_no_drift(drifted):
    drifted.policy("a.json", "a", write=["/srv/b"])
    drifted.lock()
    drifted.git("checkout", "--", "a.json")
    assert hook(drifted) == (1, [("a.json", CHANGED)])


def test_each_policy_is_judged_by_itself(drifted):
    drifted.policy("b.json", "b")
    assert hook(drifted) == (1, [("a.json", DRIFT), ("b.json", "PBP402")])


def test_a_first_commit_has_no_drift(team):
    team.project(".")
    team.policy("a.json", "a")
    assert hook(team) == (1, [("a.json", "PBP402")])


def test_a_commit_that_mends_the_settings_has_no_drift(drifted):
    drifted.settings("no-such-key = true")
    drifted.commit()
    drifted.write(SETTINGS, "")
    assert hook(drifted) == (1, [("a.json", CHANGED)])


def test_a_commit_that_switches_the_lock_on_has_no_drift(drifted):
    drifted.settings("lock = false")
    drifted.commit()
    drifted.replace(SETTINGS, "false", "true")
    assert hook(drifted) == (1, [("a.json", CHANGED)])


def test_what_a_first_lock_leaves_out_is_drift(team):
    team.policy("a.json", "a")
    team.commit()
    team.policy("b.json", "b")
    team.lock("b.json")
    assert hook(team) == (0, [("a.json", DRIFT)])


def test_a_project_that_is_new_has_no_drift(drifted):
    drifted.project("svc")
    drifted.policy("svc/s.json", "s")
    assert hook(drifted) == (1, [("a.json", DRIFT), ("svc/s.json", "PBP402")])


@pytest.mark.parametrize(("damaged", "sound"), ["xy", "yx"])
def test_a_lock_that_was_damaged_shows_no_drift_and_hides_no_other(team, damaged, sound):
    team.project(damaged, sound)
    for name in (damaged, sound):
        team.policy(f"{name}/a.json", name)
    team.write(f"{damaged}/{LOCK}", "<<<<<<< ours\n")
    team.commit()
    team.project(damaged)
    assert hook(team) == (1, sorted([(f"{damaged}/a.json", "PBP402"), (f"{sound}/a.json", DRIFT)]))


def test_a_stale_entry_in_a_first_lock_is_no_drift(team):
    team.policy("a.json", "a")
    team.commit()
    team.policy("a.json", "a", write=["/srv/a"])
    team.lock()
    team.git("checkout", "--", "a.json")
    assert hook(team) == (1, [("a.json", CHANGED)])


def test_lifting_a_misplaced_lock_false_leaves_drift_elsewhere_as_it_is(drifted):
    drifted.settings("lock = true")
    drifted.settings("lock = false", "svc")
    drifted.commit()
    drifted.git("rm", "-q", f"svc/{SETTINGS}")
    assert hook(drifted) == (0, [("a.json", DRIFT)])
