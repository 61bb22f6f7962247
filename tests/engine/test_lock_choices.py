"""Which locks `lock` writes, and what it leaves as it is."""

import pytest

LOCK = "policies.lock"


def locks(team):
    return sorted(path.relative_to(team.path).as_posix() for path in team.path.rglob(LOCK))


def test_a_lone_project_with_no_policy_gets_a_lock_by_hand_but_not_from_the_hook(team):
    team.write("README", "x")
    team.git("add", "-A")
    assert (team.lint("hook", "lock").status, locks(team)) == (0, [])
    team.lock()
    assert locks(team) == [LOCK]


def test_among_several_projects_only_those_with_policies_or_lock_true_get_a_lock(team):
    team.settings("lock = true", "required")
    team.settings("lock = false", "off")
    team.policy("off/a.json", "a")
    team.lock()
    assert locks(team) == [f"required/{LOCK}"]


def test_a_lock_that_is_up_to_date_is_not_rewritten(team):
    team.policy("a.json", "a")
    team.lock()
    team.write(LOCK, annotated := team.read(LOCK) + "# why\n")
    team.lock()
    assert team.read(LOCK) == annotated


def test_only_a_partial_lock_keeps_comments(team):
    team.policy("a.json", "a")
    team.policy("b.json", "b")
    team.lock()
    team.replace(LOCK, '[policy."a"]\n', '[policy."a"]\n# why\n')
    team.policy("b.json", "b", ports=[443])
    team.lock("b.json")
    assert "# why" in team.read(LOCK)
    team.policy("b.json", "b")
    team.lock()
    assert "# why" not in team.read(LOCK)


def test_staged_adds_to_the_lock_on_disk(team):
    team.policy("a.json", "a")
    team.policy("b.json", "b")
    team.approve()
    for name in "ab":
        team.policy(f"{name}.json", name, ports=[443])
    team.git("add", "-A")
    for name in "ab":
        team.lock("--staged", "--id", name)
    assert team.found("lock", "--check") == []


@pytest.mark.parametrize(("named", "status"), [("a", 1), ("ab", 0), ("abc", 0)])
def test_a_partial_lock_settles_a_conflict_only_if_it_names_all_of_it(team, named, status):
    for name in "abc":
        team.policy(f"{name}.json", name)
    team.start()
    for branch in ("topic", "main"):
        team.git("checkout", "-q", branch)
        for name in "ab":
            team.policy(f"{name}.json", name, write=[f"/srv/{branch}"])
        team.approve()
    team.run("git", "merge", "topic")
    team.git("checkout", "--theirs", "a.json", "b.json")
    assert team.lint("lock", *(f"--id={name}" for name in named)).status == status
    assert ("<<<<<<<" in team.read(LOCK)) == bool(status)


@pytest.mark.parametrize("is_ignored", [True, False])
def test_lock_says_when_git_ignores_what_it_wrote(team, is_ignored):
    team.write(".gitignore", "*.lock\n" if is_ignored else "")
    team.policy("a.json", "a")
    assert ("git ignores the lock" in team.lock().text) == is_ignored


@pytest.mark.parametrize(
    ("path", "complaint"),
    [("draft.json", "git ignores it"), ("docs", "there is no policy here")],
)
def test_naming_what_no_lock_can_cover_is_status_2(team, path, complaint):
    team.policy("a.json", "a")
    team.write("docs/README", "x")
    team.write(".gitignore", "draft.json\n")
    team.approve()
    team.policy("draft.json", "draft")
    result = team.lint("lock", path)
    assert result.status == 2 and complaint in result.err


def test_an_id_that_one_nested_project_has_is_found_from_above(team):
    team.project("x", "y")
    team.policy("x/a.json", "agent")
    team.policy("y/b.json", "b")
    assert 'did you mean "agent"?' in team.lint("lock", "--id", "agnet").err
    team.lock("--id", "agent")
    assert '"agent"' in team.read(f"x/{LOCK}") and '"b"' not in team.read(f"y/{LOCK}")


def test_relocking_a_hand_merged_entry_names_the_gain_over_the_committed_lock(team):
    team.policy("a.json", "a", ports=[443])
    team.approve()
    team.replace(LOCK, "[443]", "[443, 8443]")
    team.policy("a.json", "a", ports=[443, 8443])
    assert "+ port 8443" in team.lock().out


def test_a_second_relock_names_only_what_is_new_since_the_first(team):
    team.policy("a.json", "a", ports=[443])
    team.approve()
    team.policy("a.json", "a", ports=[443, 8443])
    team.lock()
    team.policy("a.json", "a", ports=[443, 8443, 9443])
    said = team.lock().out
    assert "+ port 9443" in said and "+ port 8443" not in said
