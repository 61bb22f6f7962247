"""A ceiling counts only where a change to it would be reviewed."""

import pytest
from gates import Team, grants
from support import posix_only

CEILING = grants("ceiling", write=["/srv"])
OUTSIDE = "lies outside the repository"


def guard(team, ceiling, folder="."):
    team.policy(f"{folder}/a.json", "a", write=["/opt"])
    team.settings(f'[[guardrails]]\nceiling = "{ceiling}"', folder)


def assert_unusable(team, why, path="a.json"):
    (finding,) = team.findings(path)
    assert finding["name"] == "unusable-ceiling" and why in finding["message"]


def assert_holds(team, path="a.json"):
    assert team.found("--no-lock", path) == [(path, "above-ceiling")]


def test_a_missing_ceiling_is_called_missing(team):
    guard(team, "c.json")
    assert_unusable(team, "does not exist")


def test_a_folder_is_no_ceiling(folder):
    team = Team(folder.path)
    team.write("c/README", "x")
    guard(team, "c")
    assert_unusable(team, "is a folder")


def test_a_ceiling_above_the_project_is_unusable_with_or_without_git(project):
    team = Team(project.path)
    team.write("../c.json", CEILING)
    guard(team, "../c.json")
    assert_unusable(team, OUTSIDE)


@posix_only
def test_a_linked_ceiling_is_judged_by_where_it_leads(team):
    guard(team, "link.json")
    team.write("c.json", CEILING)
    team.link("link.json", "c.json")
    assert_holds(team)
    team.write("../c.json", CEILING)
    team.link("link.json", "../c.json")
    assert_unusable(team, OUTSIDE)


def test_a_ceiling_in_a_nested_repository_is_unusable(team):
    team.write("vendor/c.json", CEILING)
    guard(team, "vendor/c.json")
    assert_holds(team)
    team.git("init", "-q", "vendor")
    assert_unusable(team, OUTSIDE)


def test_a_ceiling_may_lie_in_another_project_of_the_repository(team):
    team.project("svc", "security")
    team.write("security/c.json", CEILING)
    guard(team, "../security/c.json", "svc")
    assert_holds(team, "svc/a.json")


@pytest.mark.parametrize("pattern", ["c.json", "security"])
def test_an_excluded_ceiling_is_unusable(team, pattern):
    team.write("security/c.json", CEILING)
    team.settings(f'exclude = ["{pattern}"]')
    guard(team, "security/c.json")
    assert_unusable(team, "is excluded")


def test_settings_in_an_excluded_folder_do_not_bring_its_ceiling_back(team):
    team.write("security/c.json", CEILING)
    team.settings("lock = true", "security")
    team.settings('exclude = ["security"]')
    guard(team, "security/c.json")
    assert_unusable(team, "is excluded")


def test_an_ignored_ceiling_is_unusable_until_git_tracks_it(team):
    team.write(".gitignore", "c.json\n")
    team.write("c.json", CEILING)
    guard(team, "c.json")
    assert_unusable(team, "is ignored by git")
    team.git("add", "-f", "c.json")
    assert_holds(team)


def test_ignored_settings_may_have_an_ignored_ceiling(team):
    team.write(".gitignore", "scratch\n")
    team.write("scratch/c.json", CEILING)
    guard(team, "c.json", "scratch")
    assert_holds(team, "scratch/a.json")


def test_a_ceiling_that_bounds_only_a_copy_in_yaml_is_a_ceiling(team):
    team.write("c.json", CEILING)
    team.policy("a.json", "a")
    team.write("k/map.yaml", "data:\n  a.json: |\n    " + team.read("a.json").replace("\n", ""))
    team.settings('[[guardrails]]\npolicies = ["k/**"]\nceiling = "c.json"')
    team.git("add", "-A")
    assert [own["id"] for own in team.json("list")["policies"] if own.get("ceiling")] == ["ceiling"]
