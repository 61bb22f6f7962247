"""Real commits, under real pre-commit and prek, with the hook installed from its manifest."""

import json
import re
import shutil

import pytest
from bundles import dump, rule, write_bundle
from support import IS_WINE, ROOT, Folder, policy, posix_only

LOCK = "policies.lock"
BAD = policy("bad", read=["data"])
WIDER = policy("a", write=["/srv"])


@pytest.fixture(scope="session")
def hook_source(tmp_path_factory):
    """The working tree as a repository of its own, with the runners' caches beside it."""
    if IS_WINE:
        pytest.skip("under Wine, git is Linux's, and cannot start a Windows hook")
    home = tmp_path_factory.mktemp("hooks")
    source = Folder(home / "source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, source / name)
    shutil.copytree(ROOT / "sharness_lint", source / "sharness_lint")
    source.git("init", "-q")
    source.save()
    return source


class Hooked(Folder):
    def __init__(self, path, source, runner="pre-commit"):
        caches = source.path.parent
        super().__init__(
            path, PRE_COMMIT_HOME=str(caches / "pre-commit"), PREK_HOME=str(caches / "prek")
        )
        self.source, self.runner = source, runner

    def set_up(self):
        self.git("init", "-q", "-b", "main")
        self.write("package.json", '{"name": "app"}')
        self.write("p/a.json", policy("a"))
        self.write("p/b.json", policy("b"))
        self.lock()
        self.use("sharness-lint")
        assert self.run(self.runner, "install").status == 0
        return self

    def use(self, hook, **keys):
        revision = self.source.git("rev-parse", "HEAD").strip()
        entry = {"repo": str(self.source.path), "rev": revision, "hooks": [{"id": hook, **keys}]}
        self.write(".pre-commit-config.yaml", json.dumps({"repos": [entry]}))
        self.save()

    def commit(self, *flags, cwd="."):
        return self.run("git", "commit", "-q", "--allow-empty", "-m", "x", *flags, cwd=cwd)

    def commit_all(self):
        self.git("add", "-A")
        return self.commit()


@pytest.fixture(scope="session")
def installed(tmp_path_factory, hook_source):
    return Hooked(tmp_path_factory.mktemp("installed"), hook_source).set_up()


@pytest.fixture
def hooked(tmp_path, installed):
    """A copy, which spares each test a `pre-commit install`."""
    copy = Hooked(shutil.copytree(installed.path, tmp_path / "project"), installed.source)
    copy.git("update-index", "--refresh")  # the index has the inodes of the originals
    return copy


def assert_blocked(result, *phrases):
    assert result.status == 1, result
    assert all(phrase in result.text for phrase in phrases), result


def assert_passed(result):
    assert result.status == 0 and "Passed" in result.text, result


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_the_lock_workflow(tmp_path, hook_source, runner):
    hooked = Hooked(tmp_path / "project", hook_source, runner).set_up()
    hooked.write("p/a.json", WIDER)
    assert_blocked(hooked.commit_all(), "p/a.json:3:9: PBP401", "+ write /srv")
    hooked.lock()
    assert_blocked(hooked.commit(), "PBP401", "lock --staged --add --id a")
    assert_passed(hooked.commit_all())
    hooked.git("rm", "-q", "p/b.json")
    assert_blocked(hooked.commit(), "PBP403")


def test_it_is_silent_with_nothing_to_say_and_runs_once(hooked):
    assert hooked.run("pre-commit", "install", "-t", "commit-msg").status == 0
    hooked.write("package.json", '{"version": 1.5,}')
    result = hooked.commit_all()
    assert_passed(result)
    assert result.text.count("Passed") == 1 and "Checked" not in result.text


def test_warnings_are_shown_for_the_changed_files_although_it_passes(hooked):
    hooked.write("p/a.json", policy("a", read=["/proc"]))
    hooked.lock()
    result = hooked.commit_all()
    assert_passed(result)
    assert "PBP306" in result.text
    assert "PBP306" not in hooked.commit().text


def test_a_commit_of_the_policy_alone_finds_the_pins_in_untouched_files(hooked):
    pinned = hooked.lint("hash", "p/a.json").out
    hooked.write("deploy/Dockerfile", f"CMD launch --expect-hash {pinned}")
    for number in range(50):
        hooked.write(f"src/{number}.txt", "")
    hooked.save()
    hooked.write("scratch.sh", f"launch --expect-hash {pinned}")
    hooked.write("p/a.json", WIDER)
    assert_blocked(hooked.commit("-a"), "PBP401", "deploy/Dockerfile:1:26: PBP411")
    hooked.lock()
    assert_blocked(hooked.commit("-a"), "deploy/Dockerfile:1:26: PBP411", "1 error")
    hooked.lock("--update-pins")
    assert_passed(hooked.commit("-a"))


def test_a_bundle_is_checked_when_any_of_its_files_changes_or_goes(hooked):
    (hooked / LOCK).unlink()
    write_bundle(hooked, rule(when=None))
    hooked.write("rules/b.yaml", dump({"rule_id": "OPS-001", "override": {"mode": "shadow"}}))
    hooked.save()
    hooked.write("other.yaml", "a: [")
    hooked.write("rules/untracked.yaml", "a: [")
    hooked.git("add", "other.yaml")
    untouched = hooked.commit()
    assert_passed(untouched)
    assert "QED" not in untouched.text
    hooked.replace("rules/b.yaml", "shadow", "shadow  # for now")
    assert "QED213" in hooked.commit("-a").text
    hooked.git("rm", "-q", "rules/a.yaml")
    assert_blocked(hooked.commit(), "rules/b.yaml:3:12: QED110")


def test_a_locked_bundle_that_loses_a_rule_file(hooked):
    write_bundle(hooked, rule())
    hooked.write("rules/b.yaml", dump(rule("OPS-002")))
    hooked.lock()
    assert_passed(hooked.commit_all())
    hooked.git("rm", "-q", "rules/b.yaml")
    assert_blocked(hooked.commit(), "qed.yaml:1:14: PBP401", "OPS-002: removed")


def test_renaming_does_not_take_a_policy_out_of_sight(hooked):
    hooked.git("mv", "p/a.json", "p/a.txt")
    assert_passed(hooked.commit())
    hooked.write("p/a.txt", WIDER)
    assert_blocked(hooked.commit_all(), "p/a.txt:3:9: PBP401")


@pytest.mark.parametrize(
    ("old", "new", "code"), [('"/srv"', '"/x"', "PBP405"), ("write =", "=======\n", "PBP406")]
)
def test_a_commit_of_the_lock_alone(hooked, old, new, code):
    hooked.replace(LOCK, old, new)
    assert_blocked(hooked.commit_all(), "policies.lock:", code)


def test_the_lock_cannot_leave_unless_the_settings_say_so(hooked):
    hooked.git("rm", "-q", "--cached", LOCK)
    assert_blocked(hooked.commit(), "PBP409")
    (hooked / LOCK).unlink()
    hooked.write("sharness-lint.toml", "lock = false")
    assert_blocked(hooked.commit(), "PBP408")
    assert_passed(hooked.commit_all())


def test_a_project_can_move_with_its_lock(hooked):
    hooked.git("mv", LOCK, "p")
    assert_passed(hooked.commit())
    hooked.git("mv", "p", "q")
    assert_passed(hooked.commit())


def test_only_the_index_counts(hooked):
    hooked.write("scratch.json", BAD)
    hooked.write("intended.json", policy("intended"))
    hooked.git("add", "-N", "intended.json")
    hooked.write("p/a.json", WIDER)
    assert_passed(hooked.commit())
    hooked.git("rm", "-q", "--cached", "p/b.json")
    assert_blocked(hooked.commit(), "PBP403")


def test_temporary_indexes(hooked):
    hooked.write("p/c.json", policy("c"))
    hooked.git("add", "p/c.json")
    hooked.write("package.json", "{}")
    assert_passed(hooked.commit("--", "package.json"))
    hooked.git("rm", "-qf", "p/c.json")
    hooked.write("p/a.json", WIDER)
    assert_blocked(hooked.commit("-a", cwd="p"), "PBP401")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_staged_change_hidden_from_the_stash(hooked, flag):
    hooked.write("p/a.json", WIDER)
    hooked.git("add", "p/a.json")
    hooked.git("update-index", flag, "p/a.json")
    hooked.write("p/a.json", policy("a"))
    assert_blocked(hooked.commit(), "PBP401")


def test_without_a_runner_to_stash_the_index_is_still_what_counts(repo):
    repo.write("a.json", BAD)
    repo.git("add", "a.json")
    repo.write("a.json", policy("a"))
    assert repo.found("hook", "check", "a.json") == [("a.json", "relative-path")]
    assert repo.lint("hook", "fix", "a.json").status == 1
    assert repo.read("a.json") == policy("a")


def test_all_files_by_hand_sees_unstaged_edits(hooked):
    hooked.write("p/a.json", WIDER)
    assert_blocked(hooked.run("pre-commit", "run", "--all-files"), "PBP401")


def test_all_files_in_several_batches_reports_a_stale_policy_once(hooked):
    for number in range(1500):
        hooked.write(f"data/{'long-name-' * 20}{number}.txt", "")
    hooked.git("add", "data")
    hooked.save()
    hooked.write("p/a.json", WIDER)
    result = hooked.run("pre-commit", "run", "--all-files")
    assert_blocked(result, "in other files")
    assert (result.out + result.err).count("PBP401") == 1


def test_a_range_of_commits_that_deletes_the_lock(hooked):
    hooked.git("rm", "-q", LOCK)
    hooked.save()
    assert_blocked(hooked.run("pre-commit", "run", "-s", "HEAD~", "-o", "HEAD"), "PBP408")


def test_a_linked_worktree(hooked):
    hooked.git("worktree", "add", "-q", "../linked")
    hooked.write("../linked/p/a.json", WIDER)
    assert_blocked(hooked.commit("-a", cwd="../linked/p"), "p/a.json:3:9: PBP401")


def test_a_sparse_checkout_loses_no_entry(hooked):
    before = hooked.read(LOCK)
    hooked.git("sparse-checkout", "set", "elsewhere")
    assert not (hooked / "p").exists()
    assert_passed(hooked.commit())
    hooked.write("c.json", policy("c"))
    hooked.lock()
    assert hooked.read(LOCK).startswith(before)
    assert_passed(hooked.commit_all())


def test_a_submodule_is_its_own_project(hooked, tmp_path):
    other = Folder(tmp_path / "other")
    other.git("init", "-q")
    other.write("a.json", WIDER)
    other.save()
    hooked.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../other", "m.json")
    assert_passed(hooked.commit())
    assert hooked.found() == hooked.found(cwd="m.json") == []


def test_a_clean_merge_that_repeats_an_id(hooked):
    assert hooked.run("pre-commit", "install", "-t", "pre-merge-commit").status == 0
    for branch in ("x", "y"):
        hooked.git("checkout", "-q", "-b", branch, "main")
        hooked.write(f"{branch}.json", policy("same"))
        hooked.lock()
        hooked.save()
    assert_blocked(hooked.run("git", "merge", "--no-edit", "x"), "PBP404")


@posix_only
def test_a_link_to_a_file_that_is_not_committed(hooked):
    (hooked / "p/a.json").rename(hooked / "local.txt")
    (hooked / "p/a.json").symlink_to("../local.txt")
    hooked.git("add", "p")
    assert_blocked(hooked.commit(), "PBP410")
    assert_passed(hooked.commit_all())


def test_file_names_that_look_like_options(hooked):
    hooked.use("sharness-lint", args=["--format", "concise"])
    for name in ("--no-lock", "--help", "--fix", "-", "lock"):
        hooked.write(name, "")
    hooked.write("--fix.json", policy("c"))
    assert_blocked(hooked.commit_all(), "--fix.json:3:9: PBP402")
    assert hooked.read("--fix.json") == policy("c")


def test_our_exclude_narrows_the_lock_and_the_runners_does_not(hooked):
    hooked.use("sharness-lint", exclude="^p/")
    hooked.write("p/bad.json", BAD)
    assert_blocked(hooked.commit_all(), "PBP207")
    hooked.use("sharness-lint")
    hooked.write("sharness-lint.toml", 'exclude = ["bad.json"]')
    hooked.write("p/bad.json", BAD + "\n")
    assert_passed(hooked.commit_all())


def test_without_a_lock_only_the_changed_policies_are_linted(hooked):
    (hooked / LOCK).unlink()
    hooked.write("old.json", BAD)
    hooked.save()
    assert_passed(hooked.commit())
    hooked.write("new.json", BAD)
    assert_blocked(hooked.commit_all(), "new.json:6:7: PBP207", "1 error")


def test_the_fix_hook(hooked):
    before = hooked.read(LOCK)
    hooked.use("sharness-lint-fix")
    hooked.replace("p/a.json", '"pbp": 1', '"pbp": 1.0')
    assert_blocked(hooked.commit_all(), "git add p/a.json")
    assert_passed(hooked.commit_all())
    assert hooked.read("p/a.json").startswith('{"files":')
    assert (hooked.read("p/b.json"), hooked.read(LOCK)) == (policy("b"), before)


def test_the_lock_hook_with_more_names_than_one_command_line_holds(hooked):
    (hooked / LOCK).unlink()
    hooked.use("sharness-lint-lock")
    for number in range(700):
        hooked.write(f"many/{number:0200}.json", policy(f"n{number}"))
    hooked.git("add", "many")
    hooked.write("scratch.json", policy("scratch"))
    assert_blocked(hooked.commit(), "git add policies.lock")
    assert hooked.read(LOCK).count("[policy.") == 702
    assert_blocked(hooked.commit(), "PBP409")
    hooked.git("add", LOCK)
    assert_passed(hooked.commit())


def test_started_in_a_subfolder_with_git_dir_set(repo):
    repo.write("sub/a.json", BAD)
    repo.git("add", "sub")
    variables = {"GIT_DIR": str(repo / ".git"), "GIT_INDEX_FILE": ".git/index"}
    found = repo.found("hook", "check", "a.json", cwd="sub", env=variables)
    assert found == [("a.json", "relative-path")]


@posix_only
@pytest.mark.parametrize(("flags", "cwd"), [([], "."), (["-a"], "p")])
def test_the_printed_advice_runs_where_we_are_not_on_path(hooked, flags, cwd):
    hooked.write("p/b.json", policy("b", write=["/etc"]))
    hooked.save()
    hooked.write("p/a.json", WIDER)
    if not flags:
        hooked.git("add", "-A")
    blocked = hooked.commit(*flags, cwd=cwd)
    assert_blocked(blocked, "PBP401", "PBP416")
    for command in re.findall(r"`(.*?)`", blocked.text):
        assert hooked.run("sh", "-c", command, cwd=cwd, env={"PATH": "/usr/bin:/bin"}).status == 0
    assert_passed(hooked.commit(*flags, cwd=cwd))
    assert ("p/b.json", "policy-changed") in hooked.found()
