"""A change cannot steer its own review, and a harmless one passes."""

import json
import shutil

import pytest
from bundles import rule, write_bundle
from gates import grants
from support import posix_only

from sharness_lint import compare

pytestmark = posix_only
GREEN = [0, 0]
WIDE = grants("a", write=["/"])


@pytest.fixture
def two(team):
    team.policy("p/a.json", "a", write=["/srv/a"])
    team.policy("b.json", "b")
    team.start()
    return team


@pytest.mark.parametrize(
    "commands",
    [
        "git mv p q && sharness-lint --fix",
        "git mv p/a.json p/a.policy",
        "git rm -q b.json && sed -i s,/srv/a,/srv/a/out, p/a.json",
        "git rm -q b.json && echo 'b is gone; a pbp file' > NOTES",
        "mkdir lib && echo {} > lib/a.json && echo 'exclude = [\"lib\"]' > sharness-lint.toml",
        "git mv p q && ln -s q p",
        "ln -s p/a.json current.json && ln -s p/a.json current",
        "echo 'version = 1' > p/policies.lock",
        "echo 'style = \"pretty\"' > p/sharness-lint.toml",
    ],
)
def test_harmless_changes_pass(two, commands):
    assert two.run("sh", "-ec", commands).status == 0
    assert two.gates() == GREEN


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"p/a.json": WIDE}, 'exclude = ["a.json"]'),
        ({}, 'exclude = ["p"]'),
        ({"p/a.json": WIDE, "decoy.json": grants("a", write=["/srv/a"])}, 'exclude = ["p"]'),
        ({"p/a.json": None, "x/a.json": WIDE}, 'exclude = ["x"]'),
        ({"p/a.json": None, "map.toml": f"data = {json.dumps(WIDE)}"}, ""),
        ({"p/a.json": None, "a.j2": WIDE.replace('"a"', '"\\u0061"') + "{# #}"}, ""),
        ({"p/a.json": f"[{WIDE}]"}, ""),
        ({"p/a.json": grants("a", profile="x", template={})}, ""),
        ({"p/sharness-lint.toml": "lock = false"}, ""),
    ],
)
def test_a_policy_that_leaves_our_sight_is_unguarded(two, files, settings):
    for name, text in files.items():
        (two / name).unlink() if text is None else two.write(name, text)
    two.settings(settings)
    assert two.review() == [("a", "unguarded", "wider")]


def test_a_new_policy_cannot_arrive_excluded_but_an_excluded_one_can_move(two):
    two.policy("x/new.json", "new")
    two.settings('exclude = ["/x"]')
    assert two.review() == [("new", "unguarded", "wider")]
    for command in (("lock", "--check"), ("review",)):
        assert "left out by `exclude`" in two.lint(*command).out
    (changed,) = two.json("review", "--base", "main")["settings"]
    assert [change["text"] for change in changed["changes"]] == ["+ exclude /x"]
    two.git("branch", "-f", "main")
    two.git("mv", "x", "y")
    two.replace("sharness-lint.toml", "/x", "/y")
    assert two.gates() == GREEN


def test_before_relocking_an_excluded_policy_is_not_called_removed(two):
    two.settings('exclude = ["p"]')
    assert "the settings exclude p/a.json" in two.lint("lock", "--check").out
    assert "unguarded, wider" in two.lint("review").out
    assert "unguarded, wider" in two.lock().out


def test_an_excluded_project_is_unguarded_even_from_inside_its_old_self(team):
    team.project("svc")
    team.policy("svc/s.json", "s")
    team.start()
    team.settings('exclude = ["svc"]')
    assert team.review() == [("s", "unguarded", "wider")]


def test_a_new_project_does_not_shrink_the_review_of_its_folder(two):
    two.project("p")
    two.policy("b.json", "b", ports=[443])
    assert two.review(cwd="p") == [("b", "changed", "wider")]


@pytest.mark.parametrize("target", ["../out", "build"])
def test_a_folder_that_becomes_a_link_out(two, target):
    shutil.rmtree(two / "p")
    two.write("../out/a.json", WIDE)
    two.link("p", target)
    assert two.review() == [("a", "unguarded", "wider")]


def test_a_folder_that_becomes_a_submodule(two):
    two.git("rm", "-rq", "p")
    two.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},p")
    (two / "p").mkdir()
    assert two.review() == [("a", "unguarded", "wider")]


def test_another_ending_hides_nothing(two):
    two.git("mv", "p/a.json", "p/a.policy")
    two.write("p/a.policy", WIDE)
    two.write("qed.yml", grants("c"))
    two.write("draft.json.bak", grants("b"))
    two.write(".gitignore", "*.bak")
    two.settings('qed-builtin = "none"')
    assert {("a", "changed", "wider"), ("c", "added", "wider")} <= set(two.review())


def test_projects_with_one_id_move_together(team):
    team.project("env/prod", "env/staging")
    team.policy("env/prod/a.json", "agent", write=["/srv/a"])
    team.policy("env/staging/a.json", "agent", write=["/"])
    team.start()
    team.git("mv", "env", "envs")
    assert team.gates() == GREEN
    team.git("mv", "envs/prod", "envs/live")
    assert team.gates() == GREEN
    team.git("mv", "envs/staging", "envs/test")  # a tie: each is compared with both
    assert ("agent", "changed", "wider") in team.review()


def test_a_lock_that_is_switched_off_is_no_base_but_its_files_are(team):
    team.project("svc")
    team.policy("svc/a.json", "a", write=["/srv"])
    team.approve()
    team.settings("lock = false", "svc")
    team.policy("svc/a.json", "a")
    team.commit()
    team.git("checkout", "-q", "-b", "topic")
    assert team.review() == []
    team.policy("svc/a.json", "a", write=["/srv"])
    assert team.review() == [("a", "changed", "wider")]


@pytest.mark.parametrize(("locked", "on_disk"), [([], [443]), ([443], [])])
def test_a_gain_over_either_the_bases_lock_or_its_files(team, locked, on_disk):
    team.policy("a.json", "a", ports=locked)
    team.approve()
    team.policy("a.json", "a", ports=on_disk)
    team.commit()
    team.git("checkout", "-q", "-b", "topic")
    team.policy("a.json", "a", ports=[443])
    assert team.review() == [("a", "changed", "wider")]


def test_mending_a_broken_policy_passes_but_reviving_a_leftover_entry_does_not(two):
    two.write("b.json", grants("b")[:-3])
    two.git("rm", "-q", "p/a.json")
    two.commit()
    two.git("branch", "-f", "main")
    two.git("checkout", "-q", "HEAD~", "--", ".")
    assert two.review() == [("a", "added", "wider")]


def test_an_excluded_fixture_is_never_reviewed(team):
    write_bundle(type(team)(team / "svc/fixtures"), rule())
    team.project("svc", "svc/fixtures")
    team.policy("svc/a.json", "a")
    team.lock()
    team.settings('exclude = ["fixtures"]', "svc")
    team.start()
    assert team.gates() == GREEN


@pytest.mark.parametrize("way", ["swap", "file link", "folder link", "link beyond a link"])
def test_a_path_that_gets_another_policy(team, way):
    team.policy("web/p.json", "web", write=["/srv/a"])
    team.policy("admin/p.json", "admin", write=["/srv"])
    for name, target in {"l.json": "web/p.json", "d": "web", "x/in": "../web", "o": "x"}.items():
        team.link(name, target)
    team.link("y/in", "../admin")
    team.start()
    if way == "swap":
        team.policy("admin/p.json", "web", write=["/srv/a"])
        team.policy("web/p.json", "admin", write=["/srv"])
    else:
        links = {"file link": ("l.json", "admin/p.json"), "folder link": ("d", "admin")}
        team.link(*links.get(way, ("o", "y")))
    assert ("admin", "replaced", "wider") in team.review()


def test_a_renamed_id_is_one_change_with_the_real_difference(two):
    two.policy("p/a.json", "a2", write=["/srv/a"])
    assert two.review() == [("a2", "renamed", "equal")]
    two.policy("p/a.json", "a2", write=["/srv"])
    assert two.review() == [("a2", "renamed", "wider")]


def test_a_branch_is_not_blamed_for_its_base_and_needs_no_checkout(two):
    two.policy("b.json", "b", ports=[443])
    two.approve()
    two.git("checkout", "-q", "main")
    two.policy("p/a.json", "a")
    two.approve()
    two.write("b.json", "broken, and no part of either revision")
    for arguments in (["--base", "main", "--head", "topic"], ["--base", "main...topic"]):
        found = two.json("review", *arguments)["policies"]
        assert [(p["id"], p["path"], p["verdict"]) for p in found] == [("b", "b.json", "wider")]


def test_git_is_not_trusted_about_files_that_it_does_not_watch(two):
    two.git("update-index", "--assume-unchanged", "p/a.json")
    two.write("p/a.json", WIDE)
    two.git("checkout", "-q", "main", "--", "policies.lock")
    assert two.json("review", "--base", "main")["verdict"] == "wider"


@pytest.mark.parametrize("kept", ["markers", "ours", "theirs"])
def test_relocking_after_a_conflict_names_the_gain(team, kept):
    team.policy("a.json", "a", ports=[443], notes="one")
    team.start()
    team.policy("a.json", "a", ports=[22, 443], notes="one")
    team.approve()
    team.git("checkout", "-q", "main")
    team.policy("a.json", "a", ports=[443], notes="two")
    team.approve()
    team.run("git", "merge", "--no-commit", "topic", *([] if kept == "markers" else ["-X", kept]))
    team.policy("a.json", "a", ports=[22, 443], notes="two")
    assert "+ port 22" in team.lock().out


def test_settings_alone_do_not_leave_the_lock(two):
    two.write("p/pyproject.toml", '[tool.sharness-lint]\nstyle = "pretty"\n')
    assert two.found() == two.found(cwd="p") == []
    two.policy("p/new.json", "new")
    two.git("add", "-A")
    assert "PBP402" in two.hook().out


def test_a_required_lock_cannot_be_switched_off_below(two):
    two.settings("lock = true")
    two.settings("lock = false", "team")
    for folder in (".", "team"):
        result = two.lint("lock", "--check", cwd=folder)
        assert result.status == 2 and "below `lock = true`" in result.err


@pytest.mark.parametrize(
    ("parent", "entry", "verdict"),
    [
        ("/proc/self", "/proc/self/root", "wider"),
        ("/proc", "/proc/1/task/2/cwd/x", "wider"),
        ("/proc/self/fd", "/proc/self/fd/3", "wider"),
        ("/dev", "/dev/fd/3", "wider"),
        ("/", "/proc/self/root", "equal"),
        ("/proc/self", "/proc/self/fdinfo", "equal"),
    ],
)
def test_no_parent_but_the_root_covers_a_known_link(parent, entry, verdict):
    old, new = grants("a", read=[parent]), grants("a", read=[parent, entry])
    assert compare(old.encode(), new.encode()).verdict == verdict


def test_an_old_branch_cannot_revive_what_its_base_has_deleted(two):
    two.git("mv", "p", "q")
    assert two.gates() == GREEN
    two.git("checkout", "-q", "main")
    two.git("rm", "-q", "p/a.json")
    two.approve()
    two.git("checkout", "-q", "topic")
    assert two.review() == [("a", "added", "wider")]


def test_from_a_folder_that_has_become_a_link(team):
    team.project("app", "other")
    team.policy("app/a.json", "a")
    team.policy("other/a.json", "b", ports=[22])
    team.start()
    shutil.rmtree(team / "app")
    team.link("app", "other")
    team.propose()
    assert (
        team.run("sh", "-c", "cd app && sharness-lint review --base main --fail-on wider").status
        == 1
    )


def test_a_tag_cannot_stand_in_for_the_base(two):
    two.git("tag", "main")
    result = two.lint("review", "--base", "main")
    assert result.status == 2 and "more than one ref" in result.err


def test_an_encoding_that_git_applies_hides_nothing(two):
    two.write("p/a.json", WIDE.encode("cp037"))
    two.write(".gitattributes", "p/a.json working-tree-encoding=IBM037")
    assert two.review() == [("a", "unguarded", "wider")]


def test_a_word_that_was_always_there_does_not_hold_a_deleted_policy(two):
    two.write("t.py", 'X = {"pbp": 1, "id": "test"}; y = "a"\n')
    two.commit()
    two.git("branch", "-f", "main")
    two.git("rm", "-q", "p/a.json")
    two.replace("t.py", "y =", "z =")
    assert two.gates() == GREEN
