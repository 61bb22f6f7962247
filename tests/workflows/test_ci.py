"""`ci`, on the checkouts that the hosted services make."""

import json
import os

import pytest
from bundles import rule, write_bundle
from hosted import github_variables, pull_request, shallow_clone

from sharness_lint import check_bytes
from sharness_lint.core.change import Change, PolicyReview, Risk
from sharness_lint.formats.v0.risk_rules import UNKNOWN_PLACE
from sharness_lint.report import Context, markdown, services

ZEROS = "0" * 40


def job(clone, name, event, *flags):
    return clone.lint("ci", "--fail-on", "risky", *flags, env=github_variables(clone, name, event))


def move_main(team, **grants):
    team.git("checkout", "-q", "main")
    team.policy("b.json", "b", **grants)
    team.approve()


@pytest.mark.parametrize("name", ["pull_request", "pull_request_target"])
@pytest.mark.parametrize("checkout", ["merged", "topic", "main"])
def test_whatever_is_checked_out_the_change_is_reviewed(team, name, checkout):
    team.policy("a.json", "a")
    team.policy("b.json", "b", write=["/var"])
    team.start()
    move_main(team)
    team.git("checkout", "-q", "topic")
    event = pull_request(team, write=["/etc"])
    clone = shallow_clone(team, "--branch", checkout)
    result = job(clone, name, event)
    assert result.status == 1 and "policy b" not in result.out, result
    assert "::error file=a.json,line=7," in result.out
    assert "\nFailed: 1 risky gain.\n" in result.out
    assert "+ write /etc" in clone.read("../summary.md")


def test_a_forks_branch_called_main_is_not_the_base(team):
    event = pull_request(team, write=["/etc"])
    clone = shallow_clone(team, "--branch", "topic")
    clone.git("branch", "-m", "main")
    assert job(clone, "pull_request_target", event, "--base", "main").status == 1
    assert job(clone, "pull_request_target", event, "--base", "HEAD").status == 2


def test_a_merge_is_reviewed_against_its_first_parent_in_a_container_too(team):
    team.policy("a.json", "a", ports=[22])
    team.start()
    stale = team.git("rev-parse", "main").strip()
    team.policy("a.json", "a", ports=[443])
    team.approve()
    team.land()
    event = pull_request(team, ports=[22])
    event["pull_request"]["base"]["sha"] = stale
    clone = shallow_clone(team)
    if os.name == "posix" and os.geteuid() == 0:
        clone.run("chown", "-R", "1001", ".")
    assert "+ port 22" in job(clone, "pull_request", event).out


def test_a_queue_and_each_kind_of_push(team):
    base, head = (
        pull_request(team, write=["/etc"]) and team.git("rev-parse", "main", "topic")
    ).split()
    clone = shallow_clone(team, "--branch", "topic")
    push = {"ref": "refs/heads/topic", "after": head, "repository": {"default_branch": "main"}}
    assert job(clone, "push", {**push, "before": ZEROS}).status == 1
    assert job(clone, "push", {**push, "before": base}).status == 1
    assert "added" in job(clone, "push", {**push, "before": ZEROS, "ref": "refs/heads/main"}).out
    assert "narrower" in job(clone, "push", {**push, "before": head, "after": base}).out
    assert (
        job(clone, "merge_group", {"merge_group": {"base_sha": base, "head_sha": head}}).status == 1
    )
    gitlab = {"GITLAB_CI": "1", "CI_PIPELINE_SOURCE": "push", "CI_DEFAULT_BRANCH": "main"}
    for before in (ZEROS, base):
        variables = gitlab | {"CI_COMMIT_BEFORE_SHA": before, "CI_COMMIT_SHA": head}
        assert clone.lint("ci", "--fail-on", "risky", env=variables).status == 1


def test_what_cannot_be_told_is_status_2(team):
    event = pull_request(team, write=["/etc"])
    request = event["pull_request"]
    same = {"pull_request": request | {"base": request["head"]}}
    gone = {"pull_request": request | {"head": {"sha": "1" * 40}}}
    team.git("checkout", "-q", "topic")
    for name, broken in [("pull_request", e) for e in ({}, [], same, gone)] + [("schedule", {})]:
        assert job(team, name, broken).status == 2, (name, broken)
    assert team.lint("ci", "--fail-on", "wider").status == 2
    assert "nothing was reviewed" in team.lint("ci").out


def test_a_stale_lock_fails_and_the_review_is_still_written(team):
    team.policy("a.json", "a")
    team.start()
    team.policy("a.json", "a", write=["/srv/a"])
    result = team.lint("ci", "--base", "main")
    assert result.status == 1 and "PBP401" in result.out and "(a.json): wider" in result.out
    team.policy("a.json", "a", write=["srv"])
    assert "could not be reviewed" in team.lint("ci", "--base", "main").out


def test_two_requests_that_cross_in_a_shallow_clone(team):
    team.policy("a.json", "a")
    team.start()
    team.write("values.yaml", f"hash: {team.hash('a.json')}")
    team.commit()
    team.git("checkout", "-q", "main")
    team.policy("a.json", "a", write=["/srv/a"])
    team.approve()
    team.git("checkout", "-q", "topic")
    event = pull_request(team)
    assert "::error file=values.yaml" in job(shallow_clone(team), "pull_request", event).out


def test_a_softened_rule_is_marked_in_its_own_file(team):
    write_bundle(team, rule())
    team.start()
    team.replace("rules/a.yaml", "BLOCK", "ALLOW")
    team.propose()
    assert "rules/a.yaml:" in team.lint("ci", "--base", "main", "--fail-on", "risky").out


def review(number, gains, *, is_risky):
    risks = [Risk(UNKNOWN_PLACE, "why")] * is_risky
    texts = (f"+ write /é/{number}/{gain}/" for gain in range(gains))
    changes = [Change("wider", "write", text).with_risks(risks) for text in texts]
    return PolicyReview("policy", str(number), "added", "wider", changes, path=f"/{number}.json")


def test_markdown_is_cut_by_size_alone_and_risky_gains_last():
    routine = [review(number, 20, is_risky=False) for number in range(30)]
    text = markdown.render(routine)
    assert all(change.text in text for own in routine for change in own.changes)
    risky = [review(number, 8, is_risky=True) for number in range(30, 4000)]
    text = markdown.render([*risky[:100], *routine * 100])
    assert all(change.text in text for own in risky[:100] for change in own.changes)
    for room in (65_536, 1 << 20):
        text = markdown.render([*risky, *routine], room=room)
        assert room * 0.9 < len(text.encode()) <= room and "Not shown" in text and " more\n" in text


def test_sarif_keeps_what_github_takes_and_counts_the_rest():
    (warning,) = check_bytes(b'{"pbp":1,"id":"a","files":{"read":["/proc"]},"network":"none"}')
    (run,) = json.loads(services.as_sarif([warning] * 25_001 + check_bytes(b"[]"), Context()))[
        "runs"
    ]
    assert len(run["results"]) == 25_000 and run["results"][0]["level"] == "error"
    assert "2 more" in json.dumps(run["invocations"])


def test_an_old_merge_request_goes_by_the_settings_of_today(team):
    team.policy("a.json", "a")
    team.settings('routine = { write = ["/var/lib/acme"] }')
    team.start()
    variables = {
        "GITLAB_CI": "true",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": team.git("rev-parse", "main").strip(),
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    }
    team.policy("a.json", "a", write=["/var/lib/acme"])
    team.propose()
    clone = shallow_clone(team)
    assert clone.lint("ci", "--fail-on", "risky", env=variables).status == 0
    team.git("checkout", "-q", "main")
    team.write("sharness-lint.toml", "")
    team.commit()
    assert "unknown-place" in clone.lint("ci", "--fail-on", "risky", env=variables).out


@pytest.mark.parametrize(("branch", "status"), [("topic", ""), ("main", "added, ")])
def test_a_forced_push_whose_old_commit_is_gone(team, branch, status):
    team.policy("a.json", "a")
    team.start()
    team.policy("a.json", "a", write=["/etc"])
    team.propose()
    event = {"before": "1" * 40, "after": team.git("rev-parse", "HEAD").strip()}
    event |= {"ref": f"refs/heads/{branch}", "repository": {"default_branch": "main"}}
    result = job(shallow_clone(team), "push", event)
    assert result.status == 1 and f"(a.json): {status}wider" in result.out
