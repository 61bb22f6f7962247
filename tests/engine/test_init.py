import json
import os
import shutil
import sys

import pytest
import yaml
from support import ROOT, Folder, policy, posix_only

from sharness_lint.engine.init.hook_config import ConfigError, HookConfig, entry
from sharness_lint.project.installation import without_credentials

CONFIG = ".pre-commit-config.yaml"
URL, COMMIT = "https://example.invalid/lint.git", "ab12" * 10
OURS = {"repo": URL, "rev": COMMIT, "hooks": [{"id": "sharness-lint"}]}
THEIRS = "repos:\n  - repo: meta\n    hooks:\n      - id: identity\n"


def block(dash="  - ", ending="\n"):
    return "".join(line + ending for line in entry(OURS, dash))


def install(repo, record):
    """Put an installer's record ahead of the real one."""
    site = Folder(repo.path.parent / "site")
    site.write("sharness_lint-0.dist-info/METADATA", "Name: sharness-lint\nVersion: 0\n")
    site.write("sharness_lint-0.dist-info/direct_url.json", json.dumps(record))
    repo.variables["PYTHONPATH"] = os.pathsep.join((str(site.path), str(ROOT)))


def from_git(url):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": COMMIT}}


def added(repo):
    return yaml.safe_load(repo.read(CONFIG))["repos"][-1]


@pytest.fixture
def fresh(repo):
    install(repo, from_git(URL))
    repo.write("a.json", policy("a"))
    return repo


@pytest.fixture
def clone(tmp_path):
    clone = Folder(tmp_path / "a clone #1")
    clone.git("init", "-q")
    clone.write("file", "")
    clone.save()
    return clone


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("", "repos:\n" + block(), ""),
        ("# a comment", "\nrepos:\n" + block(), ""),
        ("---\nfail_fast: true\n", "repos:\n" + block(), ""),
        ("repos:  # none yet\n", block(), "ci: {}\n"),
        ("repos:", "\n" + block(), ""),
        (THEIRS, block(), ""),
        ("\ufeff# é\U0001f600\n" + THEIRS, block(), "\n# about ci\nci:\n  skip: []\n"),
        (THEIRS + "      # - id: other\n", block(), "...\n"),
        (THEIRS.rstrip(), "\n" + block(), ""),
        (THEIRS.replace("\n", "\r\n"), block(ending="\r\n"), "\r\nfail_fast: true\r\n"),
        ("repos:\n- repo: meta\n", block("- "), "fail_fast: true"),
        ("repos:\n-   repo: meta\n", block("-   "), ""),
        ("  repos:\n      - repo: meta\n", block("      - "), "  fail_fast: true\n"),
        ("x: &x {repo: meta}\nrepos: &r\n  - *x\n", block(), ""),
        (THEIRS + "        files: |\n          # text\n", block(), ""),
        ("repos:\n", block(), "  - repo: meta\n    x: |\n      no final newline"),
    ],
)
def test_every_other_byte_is_kept(before, new, after):
    assert HookConfig(before + after).with_repository(OURS) == before + new + after


@pytest.mark.parametrize("empty", ["[]", "[ ]", "null", "~"])
def test_an_empty_list_gives_way(empty):
    edited = HookConfig(f"repos: {empty}  # none\nci: {{}}\n").with_repository(OURS)
    assert edited == f"repos:  # none\n{block()}ci: {{}}\n"


@pytest.mark.parametrize(
    ("before", "after"), [("repos: [{repo: meta}", ",]  # c\n"), ('{"repos": [', "]}")]
)
def test_a_flow_list_stays_one(before, after):
    edited = HookConfig(before + after).with_repository(OURS)
    assert edited.startswith(before) and edited.endswith(after)
    assert yaml.safe_load(edited)["repos"][-1] == OURS


@pytest.mark.parametrize("text", ["/a #b", "a: b", "1234", "1e5", "no", "*a", "é\n\u2028'\"", "a:"])
def test_any_url_or_revision_reads_back(text):
    repository = {**OURS, "repo": text, "rev": text}
    assert yaml.safe_load(HookConfig("").with_repository(repository)) == {"repos": [repository]}


@pytest.mark.parametrize(
    "text",
    ["repos: [", "- a\n", "repos: 1\n", THEIRS * 2, "a: 1\n---\n", "x: &x [1]\nrepos: *x\n"],
)
def test_what_cannot_be_extended_is_refused(text):
    with pytest.raises(ConfigError):
        HookConfig(text).with_repository(OURS)


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://me:se@cret@example.invalid/a", "https://example.invalid/a"),
        ("https://token@example.invalid:8443/a?token=x#y", "https://example.invalid:8443/a"),
        ("ssh://git:secret@example.invalid/a", "ssh://git@example.invalid/a"),
        ("git@example.invalid:a/b", "git@example.invalid:a/b"),
        ("file:///a@b", "file:///a@b"),
    ],
)
def test_without_credentials(url, public):
    assert without_credentials(url) == public


def test_the_next_steps_stage_the_policies_that_git_lacks(fresh):
    fresh.save()
    fresh.write("new/a b.json", policy("new"))
    fresh.write("new/other.json", "{}")
    assert "  git add -- 'new/a b.json'\n" in fresh.lint("init").out.replace('"', "'")
    fresh.save()
    for number in range(21):
        fresh.write(f"new/{number}.json", policy(f"p{number}"))
    assert "git lacks 21 of the files" in fresh.lint("init").out


def test_the_next_steps_stage_nested_locks_and_untracked_settings(fresh):
    fresh.save()
    fresh.write("sub/sharness-lint.toml", "lock = true")
    fresh.write("sub/a.json", policy("sub"))
    steps = fresh.lint("init").out.splitlines()
    fresh.lock()
    for step in (line for line in steps if line.startswith("  git add")):
        fresh.git(*step.split()[1:])
    assert "??" not in fresh.git("status", "--porcelain")
    assert fresh.lint("hook", "check").status == 0


def test_a_repository_is_set_up_once_and_nothing_is_approved(fresh):
    fresh.write("deep/file", "")
    result = fresh.lint("init", cwd="deep")
    assert result.status == 0 and "Found 1 policy and 0 qed bundles." in result.out
    assert "cd .." in result.out and "sharness-lint lock" in result.out
    assert fresh.read(CONFIG) == (
        f"repos:\n  - repo: {URL}\n    rev: {COMMIT}\n    hooks:\n      - id: sharness-lint\n"
    )
    assert fresh.read("sharness-lint.toml") == 'lock = true\nstyle = "pretty"\n'
    assert not (fresh / "policies.lock").exists()
    assert fresh.lint("--no-lock").status == 0
    assert f"git add {CONFIG} sharness-lint.toml policies.lock\n" in result.out
    fresh.lock()
    fresh.save()
    install(fresh, {})
    again = fresh.lint("init")
    assert again.status == 0 and "sharness-lint lock" not in again.out
    assert fresh.git("status", "--short") == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [("pyproject.toml", "[tool.sharness-lint]\n"), ("sub/sharness-lint.toml", "lock = false\n")],
)
def test_settings_are_left_alone(fresh, name, text):
    fresh.write(name, text)
    assert f"{name} has settings already" in fresh.lint("init").out
    assert fresh.read(name) == text and not (fresh / "sharness-lint.toml").exists()


@posix_only
def test_a_bundle_brings_qed_and_a_python_for_it(fresh, tmp_path):
    fresh.write("desk/qed.yaml", "")
    (programs := tmp_path / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    is_old, path = sys.version_info < (3, 12), {"PATH": str(programs)}
    if is_old:
        refused = fresh.lint("init", env=path)
        assert refused.status == 2 and "needs Python 3.12" in refused.err
        assert not (fresh / "sharness-lint.toml").exists()
    (programs / "python3.12").symlink_to(shutil.which("false"))  # as a shim of pyenv's fails
    (programs / "python3.13").symlink_to(shutil.which("true"))
    assert "Found 1 policy and 1 qed bundle." in fresh.lint("init", env=path).out
    (hook,) = added(fresh)["hooks"]
    assert hook["additional_dependencies"] == ["valqore-qed==1.0.0"]
    assert hook.get("language_version") == ("python3.13" if is_old else None)
    assert "additional_dependencies" not in fresh.lint("init").text


@pytest.mark.parametrize("setting", ['qed-builtin = "none"', 'exclude = ["desk"]'])
def test_a_bundle_that_does_not_need_qed(fresh, setting):
    fresh.write("desk/qed.yaml", "")
    fresh.write("sharness-lint.toml", setting)
    fresh.lint("init")
    assert added(fresh) == OURS


def test_a_later_bundle_gets_a_note(fresh):
    fresh.lint("init")
    fresh.write("qed.yaml", "")
    assert "additional_dependencies" in fresh.lint("init").err
    assert added(fresh) == OURS


def test_credentials_are_neither_written_nor_shown(fresh):
    install(fresh, from_git(URL.replace("//", "//me:hunter2@")))
    assert "hunter2" not in fresh.lint("init").text
    assert added(fresh) == OURS


@pytest.mark.parametrize("details", [{}, {"editable": True}])
def test_installed_from_a_clone(fresh, clone, details):
    install(fresh, {"url": clone.path.as_uri(), "dir_info": details})
    clone.write("file", "edited")
    result = fresh.lint("init")
    assert "a path on this machine" in result.err and "uncommitted" in result.err
    commit = clone.git("rev-parse", "HEAD").strip()
    assert added(fresh) == {**OURS, "repo": str(clone.path), "rev": commit}


def test_a_clones_remote_is_used_if_it_has_the_commit(fresh, clone):
    install(fresh, {"url": clone.path.as_uri(), "dir_info": {}})
    clone.git("remote", "add", "origin", URL.replace("//", "//token@"))
    clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    fresh.lint("init")
    assert added(fresh)["repo"] == URL
    (fresh / CONFIG).unlink()
    clone.write("file", "not pushed")
    clone.save()
    fresh.lint("init")
    assert added(fresh)["repo"] == str(clone.path)


@pytest.mark.parametrize(
    "record",
    [[], {"url": "file:///a.whl", "archive_info": {}}, {"url": "file:///no", "dir_info": {}}],
)
def test_an_unknown_origin_has_to_be_given(fresh, record):
    install(fresh, record)
    result = fresh.lint("init")
    assert result.status == 2 and "--repo URL --rev COMMIT" in result.err
    assert fresh.git("status", "--short") == "?? a.json\n"
    assert fresh.lint("init", "--repo", URL, "--rev", COMMIT).status == 0
    assert added(fresh) == OURS


@pytest.mark.parametrize("data", [b"repos: [", THEIRS.encode("utf-16")])
def test_a_refusal_writes_nothing(fresh, data):
    fresh.write(CONFIG, data)
    fresh.save()
    result = fresh.lint("init")
    assert result.status == 2 and CONFIG in result.err
    assert fresh.git("status", "--short") == ""


@posix_only
def test_a_link_out_of_the_repository_is_not_written_through(fresh, clone):
    fresh.link(CONFIG, clone.write("config", THEIRS))
    assert fresh.lint("init").status == 2
    assert clone.read("config") == THEIRS


def test_it_needs_a_repository(folder):
    result = folder.lint("init")
    assert result.status == 2 and "git init" in result.err


def test_the_next_steps_guard_commits_whatever_the_config_installs(fresh):
    fresh.write(CONFIG, "default_install_hook_types: [commit-msg]\n" + THEIRS)
    fresh.write("sharness-lint.toml", 'style = "keep"\n')
    out = fresh.lint("init").out
    assert "pre-commit install -t pre-commit" in out and f"git add {CONFIG} policies.lock" in out


def test_a_hook_that_never_runs_on_a_commit_is_pointed_out(fresh):
    hooks = "[{id: sharness-lint, stages: [manual]}]"
    fresh.write(CONFIG, f"repos:\n  - {{repo: x, rev: y, hooks: {hooks}}}\n")
    assert "does not run on a commit" in fresh.lint("init").err
