"""Each command that we print runs as printed, in the state that printed it, and ends the fault."""

import re
import sys

import pytest
from support import posix_only

pytestmark = posix_only
HOOK, CHECK = ("hook", "check"), ("lock", "--check")


def widen(team, place="/srv/b"):
    team.policy("a.json", "a", write=[place], read=["/srv/in"])


def a_changed_policy(team):
    widen(team)
    return CHECK


def a_staged_change(team):
    widen(team)
    team.git("add", "-A")
    return HOOK


def a_new_policy(team):
    team.policy("new policy.json", "-new")
    return CHECK


def a_removed_policy(team):
    team.git("rm", "a.json", "run.sh")
    return HOOK


def an_untracked_policy(team):
    team.git("rm", "--cached", "a.json", "run.sh")
    return HOOK


def an_untracked_lock(team):
    team.git("rm", "--cached", "policies.lock")
    return HOOK


def a_missing_lock(team):
    (team / "policies.lock").unlink()
    return CHECK


def a_damaged_lock(team):
    team.write("policies.lock", team.read("policies.lock") + "=======\n")
    return CHECK


def an_edited_entry(team):
    team.replace("policies.lock", "/srv/a", "/srv")
    return CHECK


def a_pin_that_lock_strands(team):
    widen(team)
    return ("lock",)


def an_interrupted_lock(team):
    a_staged_change(team)
    team.write(".git/index.lock", "")
    assert team.lint("lock", "--staged", "--update-pins", "--add").status == 2
    (team / ".git/index.lock").unlink()
    return HOOK


def both_sides_move_the_pin(team):
    for branch, old in (("topic", "/srv/a"), ("main", "/srv/in")):
        team.git("checkout", branch)
        team.replace("a.json", old, f"{old}2")
        team.lock("--update-pins")
        team.commit()


STATES = [
    *(a_changed_policy, a_staged_change, a_new_policy, a_removed_policy, an_untracked_policy),
    *(an_untracked_lock, a_missing_lock, a_damaged_lock, an_edited_entry, a_pin_that_lock_strands),
    an_interrupted_lock,
]


@pytest.fixture
def pinned(team):
    widen(team, "/srv/a")
    team.write(
        "run.sh", f"sharness-ai run --policy a.json --expect-hash {team.hash('a.json')} -- x\n"
    )
    team.start()
    return team


def commands_in(text):
    return list(dict.fromkeys(re.findall(r"`((?:git|\S*sharness-lint|\S*python\S*) [^`]+)`", text)))


@pytest.mark.parametrize("state", STATES)
def test_following_the_advice_ends_the_fault(pinned, state):
    command = state(pinned)
    result, followed = pinned.lint(*command), []
    while commands := commands_in(result.text):
        assert commands not in followed, f"the advice goes in a circle: {result}"
        followed.append(commands)
        for printed in commands:
            assert pinned.run("sh", "-c", printed).status == 0, printed
        result = pinned.lint(*command)
    assert followed and result.status == 0, result
    assert pinned.lint(*CHECK).status == 0


def test_a_commit_by_path_is_told_to_name_the_lock(pinned):
    hook = pinned.write(
        ".git/hooks/pre-commit", f"#!/bin/sh\n{sys.executable} -m sharness_lint hook check"
    )
    hook.chmod(0o755)
    widen(pinned)
    pinned.lock("--update-pins", "--add")
    assert "Name policies.lock too" in pinned.run("git", "commit", "-m", "a", "a.json").err
    pinned.git("commit", "-m", "a", "a.json", "policies.lock", "run.sh")


def test_a_launcher_with_a_conflict_is_not_staged(pinned):
    both_sides_move_the_pin(pinned)
    pinned.run("git", "merge", "topic")
    assert "run.sh has a conflict" in pinned.lock("--update-pins", "--add").err
    assert pinned.git("diff", "--name-only", "--diff-filter=U") == "run.sh\n"


@pytest.mark.parametrize(
    ("start", "command"), [("topic", "rebase main"), ("main", "cherry-pick topic")]
)
def test_a_pin_moves_after_a_conflict_that_took_the_lock_of_main(pinned, start, command):
    both_sides_move_the_pin(pinned)
    pinned.git("checkout", start)
    assert pinned.run("git", *command.split()).status == 1
    pinned.git("checkout", "main", "--", "policies.lock")
    pinned.git("checkout", "topic", "--", "run.sh")
    assert "Moved 1 pin" in pinned.lock("--update-pins").out
    assert pinned.hash("a.json") in pinned.read("run.sh")
