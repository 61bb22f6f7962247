"""What qed loads without a word, and fails on later."""

import pytest

RULE = "- {rule_id: AC-DEL, name: n, message: m, verdict: REQUIRE_APPROVAL, approval: {%s}}\n"


@pytest.fixture
def desk(team):
    team.settings('qed-builtin = "none"')
    team.write("qed.yaml", "instance_id: desk\nmode: enforce\npolicies: [rules.yaml]\n")
    team.write("rules.yaml", RULE % "approvers: [sec]")
    return team


@pytest.mark.parametrize(
    ("setting", "status"),
    [
        ("window_max: 999999999d", 0),
        ("window_max: 1000000000d", 1),
        (f"timeout: {'9' * 400}ms", 1),
        ("escalate_after: 2900000d", 0),
        ("escalate_after: 3000000d", 1),
    ],
)
def test_a_duration_that_overflows_is_an_error(desk, setting, status):
    desk.write("rules.yaml", RULE % f"approvers: [sec], {setting}")
    assert desk.lint().status == status


def test_so_is_the_admin_timeout(desk):
    desk.write("qed.yaml", desk.read("qed.yaml") + "admin: {timeout: 3000000d}\n")
    assert desk.found() == [("qed.yaml", "invalid-config")]


def test_a_new_instance_id_is_mixed_and_risky(desk):
    desk.start()
    desk.replace("qed.yaml", "desk", "desk-2")
    assert desk.review() == [("desk-2", "renamed", "mixed")] and desk.is_risky()
    assert "InstanceMismatch" in desk.lint("review", "--base", "main").out
