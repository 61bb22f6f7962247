"""A guardrail that guards nothing says so, and a change cannot slip out from under one."""

import pytest
from support import posix_only

FORBID = '[[guardrails]]\npolicies = ["teams/**"]\nforbid = { read = ["/srv/hr"], ports = [8080] }'


@pytest.mark.parametrize(
    ("ban", "entry", "is_reached"),
    [
        ("/home/*/vault", "/home/a/vault/x", True),
        ("/home/*/vault", "/home/a", True),
        ("/home/*/vault", "/home/a/work", False),
        ("/srv/prod/**", "/srv/prod", True),
        ("/srv/prod/**", "/srv/prod/a/b", True),
        ("/srv/prod/**", "/srv/production", False),
        ("/srv/**/keys", "/srv/a/b", True),
        ("/srv/**/keys", "/data/keys", False),
        ("/srv/hr-*", "/srv/hr-eu/a", True),
        ("/srv/[id]*", "/srv/i", False),
    ],
)
def test_wildcards_in_a_forbidden_path(team, ban, entry, is_reached):
    team.policy("a.json", "a", write=[entry])
    team.settings(f'[[guardrails]]\nforbid.read = ["{ban}"]')
    assert (("a.json", "forbidden-grant") in team.found()) == is_reached


@pytest.mark.parametrize(("new", "is_risky"), [("/srv/*", False), ("/srv/hr/*", True)])
def test_a_wildcard_can_tighten_a_ban_or_loosen_it(team, new, is_risky):
    team.policy("teams/a.json", "a")
    team.settings(FORBID)
    team.start()
    team.replace("sharness-lint.toml", "/srv/hr", new)
    assert team.is_risky() == is_risky


def test_each_pattern_that_matches_no_policy_is_a_warning(team):
    team.policy("teams/a.json", "a")
    team.settings(FORBID.replace('"teams/**"', '"teams/**",\n"ops/**", "!teams/x"'))
    assert [(f["line"], f["name"]) for f in team.findings()] == [(3, "unused-guardrail")]
    assert team.found("teams/a.json") == []


@pytest.mark.parametrize(
    ("settings", "spelling"),
    [
        (FORBID.replace("teams/", "{teams,ops}/"), '"teams/**", "ops/**"'),
        (FORBID.replace("teams/", "teams\\\\"), '"teams/**"'),
        (FORBID.replace("/srv/hr", "/srv/{a,b}"), '"/srv/a", "/srv/b"'),
        (FORBID + "\nceiling = 'security\\top.json'", '"security/top.json"'),
        ("exclude = ['tests\\fixtures']", '"tests/fixtures"'),
    ],
)
def test_braces_and_backslashes_are_refused_with_the_right_spelling(team, settings, spelling):
    team.settings(settings)
    result = team.lint()
    assert result.status == 2 and f"write {spelling}" in result.err


@pytest.mark.parametrize("path", ["teams/a.json", "teams/new.json"])
def test_a_policy_cannot_be_freed_by_becoming_the_ceiling(team, path):
    team.policy("teams/a.json", "a")
    team.policy("teams/b.json", "b")
    team.settings(FORBID)
    team.start()
    team.settings(f'ceiling = "{path}"')
    team.policy(path, path[6:-5], read=["/srv/hr"])
    assert team.is_risky()


@posix_only
def test_a_link_to_the_ceiling_is_an_error_under_forbid_and_risky_elsewhere(team):
    team.policy("top.json", "top", read=["/srv"])
    team.policy("teams/a.json", "a")
    team.settings(FORBID + '\nceiling = "top.json"')
    team.start()
    team.link("free.json", "top.json")
    assert team.is_risky()
    team.link("teams/b.json", "../top.json")
    assert team.found() == [("top.json", "forbidden-grant")]


@posix_only
def test_dropping_the_link_that_held_a_policy_is_risky(team):
    team.policy("free/b.json", "b")
    team.link("teams/b.json", "../free/b.json")
    team.settings(FORBID)
    team.start()
    (team / "teams/b.json").unlink()
    assert team.is_risky()


@pytest.mark.parametrize(("grant", "is_risky"), [("", True), ('grant = "read /srv/hr"', False)])
def test_only_an_exception_that_names_the_grant_lets_it_pass_review(team, grant, is_risky):
    team.policy("teams/a.json", "a")
    team.settings(FORBID)
    team.settings(f'[[exceptions]]\npolicy = "a"\nrule = "forbidden-grant"\nreason = "r"\n{grant}')
    team.start()
    team.policy("teams/a.json", "a", read=["/srv/hr"])
    assert team.is_risky() == is_risky
