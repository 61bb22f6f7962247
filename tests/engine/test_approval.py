"""People approve what they mean to, and the hook's advice runs as printed."""

import re

import pytest
from bundles import dump, rule, write_bundle
from gates import grants
from hypothesis import given
from hypothesis import strategies as st
from strategies import policies
from support import posix_only

from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import Accepted
from sharness_lint.formats.v0.values import canonical
from sharness_lint.lock.read import Lock
from sharness_lint.lock.splice import spliced
from sharness_lint.lock.text import render

pytestmark = posix_only
LOCK = "policies.lock"
BARE_PATH = {"PATH": "/usr/bin:/bin"}


@pytest.fixture
def teams(team):
    """Two teams, of which one has committed a change without approving it."""
    team.policy("search/s.json", "s")
    team.policy("data/d.json", "d")
    team.start()
    team.write("data/run.sh", f"run --policy d.json --expect-hash {team.hash('data/d.json')}")
    team.policy("data/d.json", "d", write=["/etc"])
    team.commit()
    return team


def unapproved(team):
    return sorted(
        {path for path, _ in team.found("lock", "--check", "--select=PBP4")} - {"data/run.sh"}
    )


def follow(team, said, **options):
    commands = dict.fromkeys(re.findall(r"(?:run|then) `([^`\n]*)`", said))
    assert commands
    for command in commands:
        result = team.run("sh", "-c", command, env=BARE_PATH, **options)
        assert result.status == 0, (command, result)


@pytest.mark.parametrize("named", ["search/s.json", "search", "--id s", "--staged search"])
def test_only_what_is_named_is_approved(teams, named):
    teams.policy("search/s.json", "s", ports=[443])
    teams.policy("broken.json", "b", read=["relative"])
    teams.git("add", "-A")
    assert "data/" not in teams.lock(*named.split()).out
    assert unapproved(teams) == ["broken.json", "data/d.json"]


@pytest.mark.parametrize(("cwd", "named"), [(".", ""), ("search", ""), (".", ".")])
def test_the_projects_own_folder_means_everything(teams, cwd, named):
    assert teams.lint("lock", *named.split(), cwd=cwd).status == 0
    assert unapproved(teams) == []


def test_a_removal_is_approved_by_id_only(teams):
    teams.git("rm", "-q", "search/s.json")
    assert "--id" in teams.lint("lock", "search/s.json").err
    assert teams.lint("lock", "--id", "z").status == 2
    teams.lock("--id", "s")
    assert unapproved(teams) == ["data/d.json"]


@pytest.mark.parametrize("named", ["search", "--id=s"])
@pytest.mark.parametrize("path", ["search/s.json", "copy.json"])
def test_the_errors_of_a_named_policy_hold_it_up(teams, named, path):
    before = teams.read(LOCK)
    teams.policy(path, "s", read=["relative" if path != "copy.json" else "/x"])
    assert (teams.lint("lock", named).status, teams.read(LOCK)) == (1, before)


@pytest.mark.parametrize("named", ["search", "--id=s", "search/s.json copy.json"])
def test_a_repeated_id_is_told_once(teams, named):
    teams.policy("copy.json", "s")
    result = teams.lint("lock", *named.split())
    assert result.status == 1 and result.text.count("PBP404") == 1
    assert 'search/s.json:3:9: PBP404 the id "s" is also in copy.json' in result.text


def test_a_first_lock_can_leave_broken_policies_out(team):
    team.policy("good/a.json", "a")
    team.write("bad/b.json", '{"pbp": 1')
    team.lock("good")
    assert unapproved(team) == ["bad/b.json"]


def test_an_id_that_two_nested_projects_have_is_not_guessed(team):
    team.project("x", "y")
    for folder in "xy":
        team.policy(f"{folder}/a.json", "a")
    assert team.lint("lock", "--id", "a").status == 2
    assert team.lint("lock", "--id", "a", cwd="x").status == 0
    assert unapproved(team) == ["y/a.json"]


def test_a_rule_file_stands_for_its_bundle_and_brings_its_pack(teams):
    teams.write("pack/a.yaml", dump(rule("AG-001")))
    write_bundle(teams, rule(), pack="pack")
    teams.replace(LOCK, "version = 2", "version = 1")
    teams.lock("rules/a.yaml")
    assert unapproved(teams) == ["data/d.json"] and "version = 2" in teams.read(LOCK)
    (teams / "qed.yaml").unlink()
    teams.lock("--id", "ops")
    assert teams.git("diff", LOCK) == ""


def test_staged_approves_the_commit_and_no_more(teams):
    teams.policy("search/s.json", "s", ports=[443])
    teams.git("add", "-A")
    teams.policy("search/s.json", "s", ports=[443, 8443])
    teams.policy("draft.json", "draft")
    teams.lock("--staged")
    assert "[443]" in teams.read(LOCK) and "draft" not in teams.read(LOCK)


def entry(policy):
    return PolicyEntry.of(Accepted(policy, canonical(policy)))


@given(st.lists(policies(), max_size=4), st.lists(policies(), max_size=3), st.data())
def test_a_scoped_lock_changes_no_other_entry(old, new, data):
    before = {e.key: e for e in map(entry, old)}
    names = st.sampled_from([*(name for _, name in before), "other"])
    fresh = [entry({**policy, "id": data.draw(names | st.just(policy["id"]))}) for policy in new]
    removed = "policy", data.draw(names)
    after = {key: e for key, e in before.items() if key != removed} | {e.key: e for e in fresh}
    assert spliced(Lock(render(before.values())), after) == render(after.values())

    def resaved(text):
        return (
            text.replace("\n  ", "\n\t").replace("\nwrite", "\n# why\nwrite").replace("\n", "\r\n")
        )

    result = spliced(Lock(("\ufeff" + resaved(render(before.values()).decode())).encode()), after)
    kept = [e for key, e in before.items() if after.get(key) is e]
    assert all(resaved(e.text) in result.decode() for e in kept) and result.startswith(b"\xef")


def test_drift_from_an_earlier_commit_is_a_warning_in_a_commit_only(teams):
    teams.write("README", "x")
    teams.settings("strict = true")
    teams.git("add", "-A")
    result = teams.hook()
    assert result.status == 0 and "data/d.json:3:9: PBP416" in result.out and "`" not in result.out
    assert teams.hook(env={"PRE_COMMIT": "1"}).status == teams.lint("lock", "--check").status == 1
    teams.policy("data/d.json", "d", write=["/etc"], ports=[443])
    teams.git("add", "-A")
    assert "PBP401" in teams.hook().out


def test_what_a_commit_brings_under_the_lock_is_no_drift(team):
    team.policy("x/a.json", "a")
    team.project("y")
    team.policy("y/b.json", "b")
    team.policy("c.json", "c")
    team.settings('exclude = ["x"]')
    team.start()
    team.git("rm", "-q", "sharness-lint.toml", "y/policies.lock")
    assert team.hook().out.count("PBP402") == 2


@pytest.mark.parametrize("name", ["s", "-s", "a b's `x` $y", "\u202e"])
def test_the_hooks_advice_approves_this_commit_and_no_other(teams, name):
    teams.project("svc")
    teams.policy("svc/gone.json", "d")
    teams.lock("svc")
    teams.write("run.sh", teams.hash("search/s.json"))
    teams.commit()
    teams.git("rm", "-q", "svc/gone.json")
    teams.policy("search/s.json", "s", ports=[443])
    teams.policy("new.json", name + "2")
    teams.git("add", "-A")
    teams.write("search/s.json", grants("s", ports=[22]))
    follow(teams, teams.hook(env=BARE_PATH).out)
    assert teams.hook().status == 0
    teams.git("checkout", "--", ".")
    assert unapproved(teams) == ["data/d.json"]


def test_the_hooks_advice_keeps_its_pack(teams):
    teams.write("pack/a.yaml", dump(rule("AG-001")))
    write_bundle(teams, rule(), pack="installed")
    teams.git("add", "-A")
    follow(teams, teams.lint("hook", "check", "--qed-builtin", "pack").out)
    assert teams.lint("hook", "check", "--qed-builtin", "pack").status == 0


def test_a_first_lock_prints_a_count_and_the_risky_grants(team):
    for number in range(40):
        team.policy(f"{number}.json", str(number), ports=[22 if number == 7 else 443])
    assert team.lock().out == (
        "+ port 22 in 7.json\n"
        "    admin-port: port 22 reaches SSH on any host\n"
        "Wrote policies.lock with 40 policies. 1 has risky grants.\n"
    )


def test_after_a_conflict_the_advice_leaves_other_drift_unapproved(team):
    for name in "ab":
        team.policy(f"{name}.json", name)
    team.approve()
    team.policy("b.json", "b", write=["/srv/b"])
    team.commit()
    team.git("branch", "other")
    for branch in ("other", "main"):
        team.git("checkout", "-q", branch)
        team.policy("a.json", "a", write=[f"/srv/{branch}"])
        assert team.lint("lock", "a.json").status == 0
        team.commit()
    team.run("git", "merge", "other")
    team.policy("a.json", "a", write=["/srv/both"])
    team.git("add", "-A")
    assert "lock --staged --id a" in team.hook().out
    assert team.lint("lock", "b.json").status == 1
    assert team.lint("lock", "--staged", "--id", "a").status == 0
    assert team.found("lock", "--check") == [("b.json", "policy-changed")]
