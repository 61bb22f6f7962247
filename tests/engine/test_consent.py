"""`lock` approves what it was asked to, and nothing else."""

import re
import subprocess
import sys

import pytest
from bundles import rule, write_bundle
from support import environment, posix_only

LOCK = "policies.lock"


@pytest.fixture
def changed(team):
    team.policy("a/a.json", "a")
    team.policy("b/b.json", "b")
    team.write("README.md", "x")
    team.write("package.json", "{}")
    team.start()
    team.policy("a/a.json", "a", write=["/srv/a"])
    team.policy("b/b.json", "b", write=["/srv/b"])
    return team


@pytest.mark.parametrize("names", [[""], ["a", ""], ["--id", ""], [LOCK], ["README.md"]])
def test_naming_no_policy_is_status_2(changed, names):
    before = changed.read(LOCK)
    assert (changed.lint("lock", *names).status, changed.read(LOCK)) == (2, before)


def test_a_list_of_changed_files_approves_the_policies_in_it(changed):
    result = changed.lock(LOCK, "a/a.json", "README.md", "package.json")
    assert changed.found() == [("b/b.json", "policy-changed")]
    assert result.err.count("approves nothing") == 3


@posix_only
def test_a_link_in_a_named_folder_approves_nothing(changed):
    changed.link("a/other.json", "../b/b.json")
    changed.lock("a")
    assert changed.found() == [("b/b.json", "policy-changed")]


def test_an_id_of_two_kinds_has_to_say_which(team):
    write_bundle(team, rule())
    team.policy("a.json", "ops")
    team.start()
    team.policy("a.json", "ops", write=["/srv/a"])
    team.write("qed.yaml", team.read("qed.yaml") + "\nenvironment_profile: x\n")
    result = team.lint("lock", "--id", "ops")
    assert result.status == 2 and "a.json" in result.err and "qed.yaml" in result.err
    team.git("add", "a.json")
    assert "--id policy:ops" in team.hook().out
    team.lock("--id", "policy:ops")
    assert team.found() == [("qed.yaml", "policy-changed")]


def test_a_policy_that_is_too_broken_to_name_is_not_approved_as_removed(changed):
    changed.write("a/a.json", '{"pbp": 1, ')
    before = changed.read(LOCK)
    assert (changed.lint("lock", "--id", "a").status, changed.read(LOCK)) == (1, before)


@pytest.mark.parametrize("name", ["b.json", "b.policy"])
@pytest.mark.parametrize("named", [[], ["--id", "b"]])
def test_no_side_of_an_unmerged_file_is_approved(team, name, named):
    team.policy(name, "b")
    team.start()
    for branch in ("topic", "main"):
        team.git("checkout", "-q", branch)
        team.policy(name, "b", write=[f"/srv/{branch}"])
        team.commit()
    before = team.read(LOCK)
    team.run("git", "merge", "topic")
    assert team.lint("lock", "--staged", *named).status != 0 and team.read(LOCK) == before


def test_writers_wait_for_each_other_and_leave_no_file(team):
    names = [f"{number}.json" for number in range(6)]
    for name in names:
        team.policy(name, name)
    command = [sys.executable, "-m", "sharness_lint", "lock"]
    quiet = {"cwd": team.path, "env": environment(), "stdout": subprocess.DEVNULL}
    runs = [subprocess.Popen([*command, name], **quiet) for name in names]
    assert [run.wait() for run in runs] == [0] * len(names)
    assert team.found("lock", "--check") == []
    assert {path.name for path in team.path.iterdir()} == {*names, LOCK, ".git"}


def test_hash_finds_the_id_of_a_nested_project(team):
    team.project("x", "y")
    team.policy("x/a.json", "a")
    team.start()
    assert team.lint("hash", "--locked", "a").out.strip() == team.hash("x/a.json")
    team.policy("y/a.json", "a")
    team.lock()
    assert team.lint("hash", "--locked", "a").status == 2


def test_a_draft_that_a_kill_left_is_no_policy(changed):
    changed.write(".sharness-lint-12ab.tmp", changed.read("a/a.json"))
    changed.approve()
    assert changed.found("lock", "--check") == []


@posix_only
def test_a_folder_a_thousand_deep(team):
    script = 'p=$(printf "d/%.0s" $(seq 1100)); mkdir -p $p; cp a.json $p; rm a.json; git add -A'
    team.policy("a.json", "a")
    team.run("sh", "-ec", script)
    try:
        assert "1 policy" in team.lock().out and team.found() == []
    finally:
        team.run("rm", "-rf", "d")  # pytest's own clean-up recurses


@pytest.mark.parametrize("command", ["team/a.json", "team", "lock --check", "lock team/a.json"])
def test_what_git_tracks_counts_in_a_sparse_checkout(team, command):
    team.policy("security/top.json", "top", ports=[443])
    team.policy("team/a.json", "a")
    team.settings('lock = true\n[[guardrails]]\nceiling = "security/top.json"')
    team.approve()
    team.git("sparse-checkout", "set", "--no-cone", "/team/")
    assert team.lint(*command.split()).status == 0
    team.policy("team/a.json", "a", ports=[4444])
    assert "PBP501" in team.lint(*command.split()).out
    team.policy("team/a.json", "a", ports=[443])
    assert "not on disk" in team.lint("lock").err


@pytest.mark.parametrize(
    "setting",
    [
        "i18n.logOutputEncoding UTF-16",
        "i18n.commitEncoding ISO-8859-1",
        "diff.orderFile missing",
        "diff.autoRefreshIndex false",
        "color.ui always",
        "log.follow true",
    ],
)
def test_a_users_git_configuration_changes_no_result(changed, setting):
    changed = type(changed)(changed.path, GIT_AUTHOR_NAME="é")
    changed.approve()
    commands = ["log a", "review --base main", "lock --check --base main", "hook fix --style keep"]
    before = [changed.lint(*command.split()).text for command in commands]
    changed.git("config", *setting.split())
    assert [changed.lint(*command.split()).text for command in commands] == before


def test_add_stages_only_what_was_asked_for(team):
    team.policy("a.json", "a")
    team.policy("b.json", "b")
    team.start()
    team.policy("b.json", "b", read=["/etc"])
    team.lock()
    team.policy("a.json", "a", read=["/srv/a"])
    team.git("add", "a.json")
    team.lock("--staged", "--add", "--id", "a")
    staged = team.git("show", ":policies.lock")
    assert "/srv/a" in staged and "/etc" not in staged and team.hook().status == 0
    assert "/srv/a" in team.read("policies.lock") and "/etc" in team.read("policies.lock")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("audit-log.json", '[{"hash": "H"}]'),
        ("nohup.out", "started H"),
        ("release.asc", "H"),
        ("deny.py", 'REVOKED_HASHES = {\n    "H",\n}'),
        ("run.sh", "true  # was H"),
    ],
)
def test_a_hash_that_is_named_as_an_old_one_is_left_alone(team, name, form):
    team.policy("a.json", "a")
    team.write(name, text := re.sub(r"\bH\b", team.hash("a.json"), form))
    team.start()
    team.policy("a.json", "a", read=["/srv/a"])
    assert "Left 1 old hash alone" in team.lint("lock", "--update-pins").out
    assert team.read(name) == text and team.gates()[0] == 0


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_pin_in_utf_16_is_found_and_moved(team, encoding):
    def script():
        command = f"\ufeffsharness-ai run --expect-hash {team.hash('a.json')} -- x\r\n"
        return command.encode(encoding)

    team.policy("a.json", "a")
    team.write("run.ps1", script())
    team.start()
    team.policy("a.json", "a", read=["/srv/a"])
    assert team.gates()[0] == 1
    team.lock("--update-pins", "--base", "main")
    assert (team / "run.ps1").read_bytes() == script()
