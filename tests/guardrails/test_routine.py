"""A site says what is routine for it, and only the base's word counts."""

import pytest

ROUTINE = 'routine = { read = ["/etc", "/run"], write = ["/var/lib"], ports = [5432] }'
SSH = '[[exceptions]]\npolicy = "a"\nrule = "admin-port"\ngrant = "port 22"\nreason = "deploys"'
CEILING = '[[guardrails]]\npolicies = ["teams/**"]\nceiling = "ceiling.json"'


def start(team, settings, folder="."):
    team.policy(f"{folder}/a.json", "a", ports=[443])
    team.project(".")
    team.settings(settings, folder)
    team.start()


@pytest.mark.parametrize(
    ("gain", "is_risky"),
    [
        ({"write": ["/var/lib/acme"], "ports": [443, 5432]}, False),
        ({"read": ["/var/lib/acme", "/etc", "/var/run/acme"]}, False),
        ({"write": ["/etc/acme"]}, True),
        ({"read": ["/etc/shadow"]}, True),
        ({"read": ["/run/secrets"]}, True),
        ({"write": ["/var/lib/acme/.ssh"]}, True),
        ({"write": ["/var/lib/acme/hooks"]}, True),
        ({"write": ["/var/lib/docker"]}, True),
        ({"write": ["/var/library"]}, True),
        ({"ports": [443, 5433]}, True),
    ],
)
def test_what_a_declared_place_covers(team, gain, is_risky):
    start(team, ROUTINE)
    team.policy("a.json", "a", **{"ports": [443], **gain})
    assert team.is_risky() == is_risky


@pytest.mark.parametrize("settings", [ROUTINE, SSH])
def test_declaring_is_risky_and_does_not_count_for_its_own_change(team, settings):
    start(team, "")
    team.settings(settings)
    assert team.is_risky()
    team.policy("a.json", "a", ports=[22, 443, 5432])
    team.propose()
    (review,) = team.json("review", "--base", "main")["policies"]
    assert [change["rules"] for change in review["changes"]] == [["admin-port"], ["unknown-port"]]


def test_a_narrower_declaration_is_not_risky(team):
    start(team, ROUTINE)
    team.replace("sharness-lint.toml", "/var/lib", "/var/lib/acme")
    assert not team.is_risky()


@pytest.mark.parametrize("command", ["lock", "review", "hook check"])
def test_uncommitted_work_goes_by_the_settings_at_head(team, command):
    start(team, "routine.ports = [5432]")
    team.replace("sharness-lint.toml", "5432", "5432, 6379")
    team.policy("a.json", "a", ports=[443, 5432, 6379])
    team.git("add", "-A")
    text = team.lint(*command.split()).out
    assert "risky     + port 6379  a.json:15" in text and "routine   + port 5432" in text


@pytest.mark.parametrize(
    ("more", "path", "is_risky"),
    [
        ("", "a.json", False),
        ("expires = 2020-01-01", "a.json", True),
        ('path = "other.json"', "a.json", True),
        ("", "moved/a.json", True),
    ],
)
def test_an_exception_holds_for_its_policy_at_the_path_that_it_had(team, more, path, is_risky):
    start(team, f"{SSH}\n{more}")
    (team / "a.json").unlink()
    team.policy(path, "a", ports=[22, 443])
    assert team.is_risky() == is_risky


def test_an_exception_with_no_grant_makes_nothing_routine(team):
    start(team, SSH.replace('grant = "port 22"\n', ""))
    team.policy("a.json", "a", ports=[22, 443])
    assert team.is_risky()
    team.policy("a.json", "a", ports=[443])
    team.settings(SSH)
    assert team.is_risky()


def test_a_policy_cannot_move_to_borrow_a_declaration(team):
    team.policy("b.json", "b", ports=[443])
    start(team, ROUTINE, "db")
    (team / "b.json").unlink()
    team.policy("db/b.json", "b", ports=[443, 5432])
    assert team.is_risky()


def test_a_declaration_cannot_move_up_unseen(team):
    team.policy("b.json", "b")
    start(team, ROUTINE, "db")
    team.git("mv", "db/a.json", "db/sharness-lint.toml", ".")
    (team / "db").rmdir()
    assert team.is_risky()


@pytest.mark.parametrize("value", ['{ read = ["/srv/*"] }', '{ read = ["srv"] }', "{ port = [1] }"])
def test_a_declaration_that_would_cover_nothing_is_refused(team, value):
    team.settings(f"routine = {value}")
    assert team.lint().status == 2


@pytest.mark.parametrize(
    ("entry", "place"),
    [
        ("/var/run/secrets/db", "/run/secrets"),
        ("/run", "/var/run/secrets"),
        ("/var/lock/a", "/run/lock"),
        ("/lib64", "/usr/lib64/a"),
        ("/private", "/etc/shadow"),
    ],
)
def test_forbid_and_list_count_both_spellings(team, entry, place):
    team.policy("a.json", "a", write=[entry])
    assert [p["id"] for p in team.json("list", "--write", place)["policies"]] == ["a"]
    team.settings(f'[[guardrails]]\nforbid.write = ["{place}"]')
    assert ("a.json", "forbidden-grant") in team.found()


def test_a_ceiling_covers_no_more_by_another_spelling(team):
    team.policy("ceiling.json", "ceiling", read=["/run"])
    team.policy("teams/a.json", "a", read=["/var/run/a", "/bin"])
    team.settings(CEILING)
    assert team.found() == [("teams/a.json", "above-ceiling")] * 2


def test_a_first_ceiling_is_shown_as_one_and_raising_it_is_risky(team):
    team.policy("teams/a.json", "a")
    team.start()
    team.policy("ceiling.json", "top", write=["/srv"], read=["/etc"])
    team.settings(CEILING)
    assert "ceiling top (ceiling.json): added" in team.lint("review").out
    assert not team.is_risky()
    assert "ceiling top (ceiling.json): added" in team.lint("review", "--base", "main").out
    assert [p.get("ceiling") for p in team.json("list")["policies"]] == [None, True]
    team.land()
    team.policy("ceiling.json", "top", write=["/srv", "/data"], read=["/etc"])
    assert team.is_risky()


def test_a_ceiling_over_nothing_is_an_ordinary_policy(team):
    team.policy("a.json", "a")
    team.start()
    team.policy("ceiling.json", "top", write=["/etc"])
    team.settings(CEILING)
    assert team.is_risky()


def test_a_former_ceiling_is_reviewed_as_a_policy(team):
    team.policy("teams/a.json", "a")
    team.policy("ceiling.json", "top", write=["/etc"])
    team.settings(CEILING)
    team.start()
    team.policy("new.json", "new", write=["/etc"])
    team.replace("sharness-lint.toml", "ceiling.json", "new.json")
    assert team.is_risky()
    assert "it was a ceiling" in team.lint("review", "--base", "main").out


@pytest.mark.parametrize(
    ("old", "new", "read", "is_risky"),
    [(".", "dev", [], True), ("dev", ".", ["/etc"], True), ("dev", ".", [], False)],
)
def test_a_move_neither_borrows_nor_exports_what_is_routine(team, old, new, read, is_risky):
    team.policy(f"{old}/b.json", "b", read=read)
    start(team, ROUTINE, "dev")
    team.git("mv", f"{old}/b.json", f"{new}/b.json")
    assert team.is_risky() == is_risky


@pytest.mark.parametrize(
    ("then", "now", "gain", "is_risky"),
    [
        (ROUTINE, "", "/etc/acme", True),
        ("", ROUTINE, "/etc/acme", False),
        ("", '[[guardrails]]\nforbid = { read = ["/srv/pay"] }', "/srv/pay", True),
    ],
)
def test_an_old_branch_is_weighed_by_the_base_as_it_is_now(team, then, now, gain, is_risky):
    start(team, then)
    team.git("checkout", "-q", "main")
    team.write("sharness-lint.toml", now + "\n")
    team.commit()
    team.git("checkout", "-q", "topic")
    team.policy("a.json", "a", ports=[443], read=[gain])
    assert team.is_risky() == is_risky
