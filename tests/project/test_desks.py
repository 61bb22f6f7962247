"""Other people's machines: no links, no case, other shells, and another git."""

import os

import pytest
from bundles import dump, rule, write_bundle
from gates import Team
from support import posix_only

from sharness_lint.project import paths


def script(folder, name, text):
    folder.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)


def test_a_git_in_the_repository_is_never_run(team):
    team.policy("a.json", "a")
    team.start()
    script(team, "git", "touch ran")
    team.write("git.exe", "no program")
    path = os.pathsep.join([os.curdir, "", os.environ["PATH"]])
    assert team.lint("review", "--base", "main", env={"PATH": path}).status == 0
    assert not (team / "ran").exists()


@posix_only
@pytest.mark.parametrize("command", ["review --base main", "log", "hook check"])
def test_an_old_git_is_called_old(team, command):
    script(
        team, "../bin/git", 'case "$*" in *" version") echo git version 2.20.1;; *) exit 129;; esac'
    )
    result = team.lint(*command.split(), env={"PATH": str(team.path.parent / "bin")})
    assert result.status == 2 and "git 2.20 is too old" in result.err and "2.32" in result.err


def test_a_checkout_that_cannot_make_links_gives_the_same_results(team):
    write_bundle(team, rule())
    team.write("common/b.yaml", dump(rule("AC-TWO")))
    team.policy("free/a.json", "a", write=["/srv/a"])
    team.settings('\n[[guardrails]]\npolicies = ["teams/**"]\nforbid.ports = [8080]')
    team.git("add", "-A")
    team.git("config", "core.symlinks", "false")
    for link, target in {"rules/b.yaml": "../common/b.yaml", "teams/to": "../free"}.items():
        blob = team.git("hash-object", "-w", "--stdin", stdin=target.encode()).strip()
        team.git("update-index", "--add", "--cacheinfo", f"120000,{blob},{link}")
    team.git("checkout", "--", ".")
    team.approve()
    assert "AC-TWO" in team.read("policies.lock") and not (team / "teams/to").is_symlink()
    assert (
        team.found("qed.yaml") == team.found("hook", "check") == team.found("lock", "--check") == []
    )
    team.policy("free/a.json", "a", ports=[8080])
    assert ("free/a.json", "forbidden-grant") in team.found()


def test_a_name_is_taken_as_the_disk_has_it(tmp_path, monkeypatch):
    """Here `exists` stands in for a file system that ignores case and Unicode form."""
    (tmp_path / "teams").mkdir()
    (tmp_path / "teams/\u00e9.json").touch()
    monkeypatch.setattr(paths, "exists", lambda _: True)
    assert paths.absolute(str(tmp_path / "Teams/E\u0301.JSON")) == str(
        tmp_path / "teams/\u00e9.json"
    )


def test_another_case_skips_no_guardrail(team):
    team.policy("teams/a.json", "a")
    team.settings('[[guardrails]]\npolicies = ["teams/**"]\nforbid.ports = [8080]')
    team.start()
    if not (team / "TEAMS").exists():
        pytest.skip("the file system tells cases apart")
    team.policy("teams/a.json", "a", ports=[8080])
    team.git("add", "-A")
    for named in ("Teams/A.json", "Policies.lock", str(team / "teams/a.json").swapcase()):
        assert ("teams/a.json", "forbidden-grant") in team.found(named)
    assert "PBP502" in team.lint("hook", "check", "Teams/A.json").out


@posix_only
def test_the_hook_takes_a_name_through_a_linked_parent(team):
    team.policy("a.json", "a", read=["/proc"])
    team.git("add", "-A")
    team.link("../alias", team.path)
    assert team.found("hook", "check", str(team.path.parent / "alias/a.json")) == [
        ("a.json", "proc-grant")
    ]


def test_the_hooks_command_runs_in_this_systems_shell(tmp_path):
    team = Team(tmp_path / "my repo")
    team.git("init", "-q")
    team.project("a team")
    team.approve()
    team.policy("a team/a.json", "an id")
    team.git("add", "-A")
    command = team.hook().out.split("`")[-2]
    assert "&&" not in command and "cd " not in command
    assert team.run(command, shell=True).status == team.hook().status == 0


def test_a_backslash_that_toml_refuses_is_explained(folder):
    folder.write("sharness-lint.toml", 'exclude = ["src\\data"]')
    assert "write paths with /" in folder.lint().err
