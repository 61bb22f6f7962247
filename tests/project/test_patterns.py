"""The settings' patterns, against git itself."""

import os
import random
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import policy, posix_only

from sharness_lint.core.errors import UsageError
from sharness_lint.project.settings import patterns

NAMES = ["a", "b", "ab", "a b", "a ", "1", "a\n", "\na", "[", "]", "-", "!", "#", "&", "a.json"]
PARTS = ["a", "b", "/", "/", "*", "**", "?", "[", "]", "[!", "a-c", "\\", " ", "#", "!", "&&"]
PARTS += [".json", "[!x]", "[!a-z]", "[ab]", "[+-9]", "[[:digit:]]"]
GUARDRAIL = '[[guardrails]]\npolicies = ["%s"]\nforbid = { write = ["/var/lib"] }\n'


def disagreements(repo, seed, count):
    rng = random.Random(seed)
    paths = sorted({*NAMES, *("/".join(rng.choices(NAMES, k=k)) for k in (2, 3) * 100)})
    fed = "\0".join(f"./{path}" for path in paths).encode()
    for _ in range(count):
        line = "".join(rng.choices(PARTS, k=rng.randint(1, 4)))
        repo.write(".gitignore", line + "\n")
        ignored = repo.run("git", "check-ignore", "-z", "--stdin", stdin=fed).out.split("\0")
        matches = patterns.matcher((line,), "/settings.toml", "/")
        matches_all_in = patterns.folder_matcher((line,), "/settings.toml", "/")
        try:
            for path in paths:
                is_matched, folder = matches(f"/{path}"), os.path.dirname(f"/{path}")
                if is_matched != (f"./{path}" in ignored) or matches_all_in(folder) > is_matched:
                    yield line, path
        except UsageError:
            assert "[" in line or "\\" in line or line.strip() == "!"


@posix_only
def test_a_pattern_matches_what_git_would_or_is_refused(repo):
    assert list(disagreements(repo, seed=0, count=300)) == []


@settings(max_examples=1000)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=4).map("".join), min_size=1, max_size=2))
def test_a_path_that_pathspec_is_not_asked_about_would_not_match(lines):
    def verdicts():
        matches = patterns.matcher.__wrapped__(tuple(lines), os.sep + "settings.toml", os.sep)
        try:
            return [matches(os.sep + name) for name in (*NAMES, "ab/a", "b/.a", "#a/c")]
        except UsageError as error:
            return str(error)

    with mock.patch.object(patterns, "_sure_word", lambda _: ""):
        asked = verdicts()
    assert verdicts() == asked


@pytest.mark.parametrize("pattern", ["?", "pol/?", "[!a-z]*", "pol/[!b]*", "\\u0001"])
def test_a_pattern_for_other_names_does_not_exclude_a_folder(folder, pattern):
    folder.write("pol/bad.json", policy("a", read=["x"]))
    folder.write("sharness-lint.toml", f'exclude = ["{pattern}"]')
    assert folder.found() == [("pol/bad.json", "relative-path")]


@posix_only
def test_a_line_break_in_a_folders_name_is_no_way_out_of_a_guardrail(folder):
    folder.write("x\n/b.json", policy("b", write=["/var/lib/app"]))
    folder.write("sharness-lint.toml", GUARDRAIL % "*.json")
    assert [rule for _, rule in folder.found()] == ["forbidden-grant"]


def test_a_named_class_is_refused_and_not_passed_over(folder):
    folder.write("team1/b.json", policy("b", write=["/var/lib/app"]))
    folder.write("sharness-lint.toml", GUARDRAIL % "team[[:digit:]]/**")
    result = folder.lint()
    assert result.status == 2 and "such as [0-9_]" in result.err


@pytest.mark.parametrize("exclude", ['["*", "!*.json"]', '["team", "!team/k.json"]'])
@pytest.mark.parametrize("own_lock", ["", "lock = true\n"])
def test_a_guardrail_holds_for_a_file_brought_back_from_its_excluded_folder(
    repo, exclude, own_lock
):
    repo.write("sharness-lint.toml", f"lock = true\nexclude = {exclude}")
    repo.write("team/sharness-lint.toml", own_lock + GUARDRAIL % "*")
    repo.write("team/k.json", policy("k"))
    repo.lock()
    repo.save()
    repo.write("team/k.json", policy("k", write=["/var/lib/app"]))
    assert repo.lint("lock").status == 1
    assert ("team/k.json", "forbidden-grant") in repo.found("lock", "--check")
    repo.write("team/sharness-lint.toml", own_lock)
    repo.lock()
    assert repo.lint("review", "--base", "HEAD", "--fail-on", "risky").status == 1


def test_a_file_that_is_brought_back_has_one_lock_however_it_is_reached(repo):
    repo.write("sharness-lint.toml", 'lock = true\nexclude = ["team", "!team/k.json"]')
    repo.write("team/sharness-lint.toml", 'style = "pretty"')
    repo.write("team/k.json", policy("k"))
    repo.write("team/fixture.json", policy("fixture", read=["x"]))
    repo.lock()
    repo.write("team/k.json", policy("k", read=["/opt"]))
    for operand in (".", "team", "team/k.json"):
        assert repo.found(operand) == [("team/k.json", "policy-changed")]
    repo.lock("team/k.json")
    assert repo.found("lock", "--check") == [] and not (repo / "team/policies.lock").exists()


def test_a_guardrail_that_can_match_nothing_is_refused(folder):
    folder.write("a.json", policy("a", write=["/var/lib/app"]))
    folder.write("sandbox/b.json", policy("b", write=["/var/lib/app"]))
    folder.write("sharness-lint.toml", GUARDRAIL % "!sandbox/**")
    result = folder.lint()
    assert result.status == 2 and '["**", "!some/**"]' in result.err
    folder.write("sharness-lint.toml", GUARDRAIL % '**", "!sandbox/**')
    assert folder.found() == [("a.json", "forbidden-grant")]


def test_a_bad_pattern_is_named(folder):
    folder.write("a.json", policy("a"))
    folder.write("sharness-lint.toml", 'exclude = ["fine", "[z-a]"]')
    assert 'bad pattern "[z-a]' in folder.lint().err
