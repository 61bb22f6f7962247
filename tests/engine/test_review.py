import json
import re
import shlex

import pytest
from markdown_it import MarkdownIt
from support import Folder, assert_snapshot, policy

from sharness_lint.core.change import Change, PolicyReview
from sharness_lint.report import markdown

OLD = policy("web", read=["/usr", "/old"], process={"max_memory_mb": 256})
NEW = policy(
    "web",
    read=["/usr", "/usr/share"],
    write=["/srv/out"],
    network={"connect_tcp_ports": [22]},
    process={"max_memory_mb": 0},
)


@pytest.fixture
def changed(repo):
    for name in ("gone", "noted", "same"):
        repo.write(f"{name}.json", policy(name))
    repo.write("web.json", OLD)
    repo.lock()
    repo.save()
    repo.write("web.json", NEW)
    repo.write("noted.json", policy("noted", notes="reworded"))
    (repo / "gone.json").rename(repo / "fresh.json")
    repo.write("fresh.json", policy("fresh"))
    return repo


def verdicts(folder, *arguments, **options):
    result = folder.lint("review", "--format", "json", *arguments, **options)
    assert result.status == 0, result
    return {p["id"]: (p["status"], p["verdict"]) for p in json.loads(result.out)["policies"]}


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_snapshots(changed, format):
    assert_snapshot(f"review.{format}", changed.lint("review", "--format", format).out)


def test_the_stale_finding_and_lock_give_the_same_summary(changed):
    lines = [line.strip() for line in changed.lint("review").out.split("\n") if line[:2] == "  "]
    changed.git("add", "-A")
    hook, lock = changed.lint("hook", "check").out, changed.lock().out
    assert lines and all(line in hook and line in lock for line in lines)
    assert "+ write /srv/out" in changed.lint("review", "--base", "HEAD").out


def test_only_a_gain_fails_the_gate(folder):
    folder.write("a.json", policy("a", read=["/srv"]))
    folder.write("b.json", policy("b", read=["/srv/b"]))
    folder.write("c.json", policy("c", read=["/c"]))
    statuses = [
        folder.lint("review", "--fail-on", "wider", f"{old}.json", f"{new}.json").status
        for old, new in ("aa", "ab", "ba", "ac")
    ]
    assert statuses == [0, 0, 1, 1]
    assert folder.lint("review", "b.json", "a.json").status == 0


def test_after_the_author_has_locked_only_a_base_shows_the_change(changed):
    before = verdicts(changed)
    changed.write("../old.lock", changed.read("policies.lock"))
    changed.lock()
    assert verdicts(changed) == {}
    assert verdicts(changed, "--base", "HEAD") == before
    assert verdicts(changed, "--base-lock", "../old.lock") == before


@pytest.mark.parametrize("base", ["origin/main", "main", "HEAD~1", "commit id"])
def test_a_shallow_clone_is_told_a_fetch_command_that_works(changed, tmp_path, base):
    base = changed.git("rev-parse", "HEAD").strip() if base == "commit id" else base
    changed.git("checkout", "-q", "-b", "topic")
    changed.lock()
    changed.save()
    clone = Folder(tmp_path / "clone")
    clone.git("clone", "-q", "--depth", "1", changed.path.as_uri(), ".")
    refusal = clone.lint("review", "--base", base)
    assert (refusal.status, refusal.out) == (2, "")
    clone.git(*shlex.split(re.search("`git (.*)`", refusal.err)[1]))
    assert verdicts(clone, "--base", base)["web"] == ("changed", "mixed")


def test_a_shallow_clone_says_when_the_base_may_have_moved_on(repo, tmp_path):
    repo.write("a.json", policy("a", read=["/srv", "/opt"]))
    repo.lock()
    repo.save()
    repo.git("branch", "topic")
    repo.write("a.json", policy("a"))
    repo.lock()
    repo.save()
    repo.git("branch", "base")
    repo.git("checkout", "-q", "topic")
    repo.write("b.json", policy("b"))
    repo.lock()
    repo.save()
    clone, parent = Folder(tmp_path / "clone"), repo.git("rev-parse", "HEAD^").strip()
    clone.git("clone", "-q", "--depth", "1", repo.path.as_uri(), ".")
    clone.git("fetch", "-q", "--depth", "1", "origin", "base:base", parent)
    assert "shallow" not in clone.lint("review", "--base", parent).err
    shallow = clone.lint("review", "--base", "base")
    assert "+ read /opt" in shallow.out
    clone.git(*shlex.split(re.search("`git (.*)`", shallow.err)[1]))
    mended = clone.lint("review", "--base", "base")
    assert "/opt" not in mended.out and mended.err == ""


def test_a_base_with_no_lock_makes_every_policy_new(repo):
    repo.write("a.json", policy("a"))
    repo.save()
    repo.lock()
    assert verdicts(repo, "--base", "HEAD") == {"a": ("added", "wider")}


@pytest.mark.parametrize(
    "arguments",
    [("--base-lock", "web.json"), ("--base-lock", "none"), ("--base=",), ("--base=-h",)],
)
def test_an_unreadable_base_is_status_2(changed, arguments):
    assert changed.lint("review", *arguments).status == 2


def test_an_invalid_policy_fails_the_review(changed):
    changed.write("same.json", policy("same", read=["x"]))
    for arguments in [(), ("--base", "HEAD"), ("web.json", "same.json")]:
        result = changed.lint("review", *arguments)
        assert (result.status, result.out) == (1, "")
        assert "PBP207" in result.err


def test_nested_and_moved_projects(repo):
    repo.write("team/sharness-lint.toml", "")
    repo.write("team/web.json", OLD)
    repo.write("team/same.json", policy("same"))
    repo.lock()
    repo.save()
    repo.write("team/web.json", NEW)
    repo.lock()
    expected = {"web": ("changed", "mixed")}
    assert verdicts(repo, "--base=HEAD") == verdicts(repo, "--base=HEAD", cwd="team") == expected
    repo.git("mv", "team", "crew")
    assert verdicts(repo, "--base=HEAD") == expected


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.parametrize("text", ["`a``b`", "a|b", "<img/src=x>", "@team", "[x](y)", "</details>"])
def test_ids_and_paths_stay_text_in_markdown(text, count):
    gain = Change("wider", "read", f"+ {text}", is_routine=True)
    review = PolicyReview("policy", text, "changed", "wider", [gain], project=text)
    tokens = MarkdownIt().enable("table").parse(markdown.render([review] * count))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    spans = sorted(t.content for t in inline if t.type == "code_inline")
    assert spans == sorted([f"+ {text}", *[text] * 2 * count])


def test_markdown_fits_a_comment_and_says_what_it_left_out():
    def review(number):
        changes = [Change("wider", "read", f"+ read /{number:050}", is_routine=True)] * 40
        return PolicyReview("policy", "a", "added", "wider", changes)

    text = markdown.render([review(number) for number in range(1000)])
    assert len(text) < 65_536
    assert "and 39 more" in text
    assert f"Not shown: {1000 - text.count('- `a`')} more policies" in text


def test_markdown_puts_a_long_group_of_one_harmless_change_last(folder):
    names = [f"a{number:02}" for number in range(12)]
    for name in (*names, "z"):
        folder.write(f"{name}.json", policy(name))
    folder.lock()
    for name in names:
        folder.write(f"{name}.json", policy(name, read=["/srv", "/opt/all"]))
    folder.write("z.json", policy("z", read=["/srv", "/opt/own"]))
    text = folder.lint("review", "--format", "markdown").out
    assert text.index("/opt/own") < text.index("/opt/all")


def test_a_new_order_of_exclusions_is_listed(team):
    team.policy("a.json", "a")
    team.settings('exclude = ["x", "y"]')
    team.start()
    team.write("sharness-lint.toml", 'exclude = ["y", "x"]')
    assert "the order of the patterns changed" in team.lint("review", "--base", "main").out
