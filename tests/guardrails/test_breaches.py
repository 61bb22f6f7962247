"""What a breach says, what excuses it, and when it keeps a policy out of the lock."""

import pytest

BAN = '[[guardrails]]\nforbid.write = ["/opt"]'


@pytest.mark.parametrize(
    ("path", "told"),
    [
        ("/opt", "write /opt is forbidden"),
        ("/opt/a", "write /opt/a overlaps the forbidden write /opt"),
        ("/", "write / overlaps the forbidden write /opt"),
    ],
)
def test_a_forbidden_grant_names_the_ban_that_it_reaches(team, path, told):
    team.settings(BAN)
    team.policy("a.json", "a", write=[path])
    assert [f["message"] for f in team.findings() if f["name"] == "forbidden-grant"] == [told]


@pytest.mark.parametrize("grant", ["write /opt/a b", 'write "/opt/a b"'])
def test_an_exception_may_spell_a_path_with_or_without_quotes(team, grant):
    team.settings(BAN)
    team.settings('[[exceptions]]\npolicy = "a"\nrule = "forbidden-grant"\nreason = "r"')
    team.settings(f"grant = '{grant}'")
    team.policy("a.json", "a", write=["/opt/a b"])
    assert team.found() == []


def test_a_ban_with_no_ceiling_decides_what_can_be_locked(team):
    team.settings(BAN)
    team.policy("a.json", "a", write=["/opt"])
    assert team.lint("lock").status == 1 and not (team / "policies.lock").exists()
    team.policy("a.json", "a", write=["/srv"])
    team.lock()


def test_a_ceiling_that_no_lock_covers_needs_no_approval(team):
    team.settings("lock = false", "security")
    team.policy("security/c.json", "ceiling", write=["/srv"])
    team.settings('[[guardrails]]\npolicies = ["a.json"]\nceiling = "security/c.json"')
    team.policy("a.json", "a", write=["/srv/a"])
    team.lock("a.json")
