"""Ordinary repositories, runners and CI set-ups: the right verdict, nothing lost or leaked."""

import os
import struct
import sys

import pytest
from bundles import rule, write_bundle
from gates import Team, grants
from support import posix_only

pytestmark = posix_only
LOCK = "policies.lock"
BAD = grants("bad", read=["relative"])
SECRET = "MOCK-SECRET"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize {}\n"


@pytest.fixture
def one(team):
    team.policy("p/a.json", "a")
    team.start()
    return team


def cloned(team, *flags):
    team.git("config", "uploadpack.allowFilter", "true")
    team.git("config", "uploadpack.allowAnySHA1InWant", "true")
    team.git("clone", "-q", *flags, team.path.as_uri(), "../clone")
    return Team(team.path.parent / "clone")


# Nothing is destroyed.


@pytest.mark.parametrize("theirs", ['{"bundles": {"authz": "v1"}}\n', "[deps]\na = 1\n", "\xff"])
def test_another_tools_lock_survives_and_can_be_excluded(one, theirs):
    one.write("infra/policies.lock", theirs)
    assert one.found("lock") == [("infra/policies.lock", "foreign-lock")]
    one.settings('exclude = ["infra/policies.lock"]')
    assert one.gates() == [0, 0]
    assert one.read("infra/policies.lock") == theirs


@pytest.mark.skipif(sys.platform != "linux", reason="uses extended attributes")
@pytest.mark.parametrize("holder", ["p/a.json", "p"])
def test_a_rewrite_keeps_its_access_list_and_takes_on_no_other(one, holder):
    def access():
        path = one / "p/a.json"
        return {name: os.getxattr(path, name) for name in os.listxattr(path)}, path.stat().st_mode

    anyone = 0xFFFFFFFF
    entries = (1, 6, anyone), (2, 6, 1234), (4, 0, anyone), (0x10, 6, anyone), (0x20, 0, anyone)
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(
            one / holder, f"system.posix_acl_{'default' if holder == 'p' else 'access'}", acl
        )
        os.setxattr(one / "p/a.json", "user.note", b"mine")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    before = access()
    assert "1 rewritten" in one.lint("--fix").out
    assert access() == before


# Nothing is leaked.


@pytest.mark.parametrize("hidden", ["../outside", ".env", ".git/config", "untracked.txt"])
@pytest.mark.parametrize("way", ["include", "link", "policies", "config", "settings", "lock"])
def test_a_file_that_the_change_could_not_show_is_not_quoted(team, hidden, way):
    write_bundle(team, rule())
    team.write(".gitignore", ".env")
    team.start()
    if hidden == ".git/config":
        team.git("config", f"http.{SECRET}.extraheader", SECRET)
    elif way in ("include", "link"):
        team.write(hidden, f'{{"pbp": 1, "{SECRET}": 1}}' if "txt" not in hidden else SECRET)
    else:
        team.write(hidden, f"{SECRET} = 1" if way in ("settings", "lock") else f"a: *{SECRET}")
    if way == "policies":
        team.write("qed.yaml", f"policies: [rules, {hidden}]")
    elif way == "config":
        team.settings(f'\n[[bundles]]\nconfig = "{hidden}"')
    else:
        team.link({"settings": "sharness-lint.toml", "lock": LOCK}.get(way, "x.json"), hidden)
    if way == "include":
        team.settings('\ninclude = ["x.json"]')
    for command in ("--format=json", "--diff", "lock", "review --base main", "x.json"):
        assert SECRET not in team.lint(*command.split()).text, command


def test_a_file_that_the_user_names_is_quoted(team):
    team.write("../outside", f'{{"{SECRET}": 1}}')
    assert SECRET in team.lint("../outside").out


# One file, one verdict.


@pytest.mark.parametrize("link", ["../alias", "alias"])
def test_a_path_through_a_linked_folder(one, link):
    one.link(link, one / "p")
    one.policy("p/a.json", "a", ports=[443])
    for name in (link, f"{link}/a.json"):
        assert one.found(name) == [("p/a.json", "policy-changed")]
    (one / LOCK).unlink()
    one.commit()
    one.write("p/a.json", BAD)
    one.git("add", "-A")
    assert one.found("hook", "check", f"{link}/a.json") == [("p/a.json", "relative-path")]


def test_the_hook_follows_links_as_the_index_has_them(one):
    one.settings('exclude = ["store"]')
    one.policy("store/narrow/a", "a")
    one.policy("store/wide/a", "a", ports=[22])
    one.link("p/a.json", "../to/a")
    one.link("to", "store/wide")
    one.git("add", "-A")
    one.link("to", "store/narrow")
    assert one.found() == []
    assert ("p/a.json", "policy-changed") in one.found("hook", "check")


def test_the_hook_reads_a_filtered_file_as_git_would_check_it_out(one):
    for step in ("clean", "smudge"):
        one.git("config", f"filter.rot.{step}", "tr a-zA-Z n-za-mN-ZA-M")
    one.write(".gitattributes", "*.json filter=rot")
    one.git("add", "--renormalize", ".")
    one.commit()
    one.write("p/a.json", "unstaged")
    assert one.found("hook", "check") == []
    one.policy("p/a.json", "a")
    one.git("add", "-A")
    assert one.json("review", "--base", "HEAD", "--head", "HEAD")["policies"] == []
    one.git("config", "filter.rot.smudge", "tr a-zA-Z n-za-mN-ZA-M | sed s,/usr,/,")
    assert ("p/a.json", "earlier-drift") in one.found("hook", "check")


def test_pipes_from_the_shell(one):
    def shell(command):
        return one.run("bash", "-c", f"sharness-lint {command}")

    assert shell("hash <(cat p/a.json)").out.strip() == one.hash("p/a.json")
    assert "no problems" in shell("<(cat p/a.json)").out
    one.policy("p/a.json", "a", ports=[443])
    assert "+ port 443" in shell("review <(git show HEAD:p/a.json) p/a.json").out
    assert "+ port 443" in shell(f"review --base-lock <(git show HEAD:{LOCK})").out


# Checking nothing is no pass.


def test_a_hook_with_no_names_a_folder_or_an_unknown_name(team):
    team.write("gone.txt", "")
    team.commit()
    team.write("p/a.json", BAD)
    (team / "gone.txt").unlink()
    team.git("add", "-A")
    for names in ([], ["."], ["p"], ["gone.txt", "p/a.json"]):
        assert team.found("hook", "check", *names) == [("p/a.json", "relative-path")]
    assert team.lint("hook", "check", "wrong/a.json").status == 2


def test_policies_that_git_hides_in_a_named_folder(team):
    team.write(".gitignore", "*.json")
    team.write("p/a.json", BAD)
    assert team.found("p") == [("p/a.json", "relative-path")]
    team.write("p/README", "")
    for folder in ("p", "."):
        assert "skipped 1 policy such as p/a.json" in team.lint(folder).err


def test_a_folder_that_git_spells_in_another_case(team):
    team.write("Policies/a.json", BAD)
    team.commit()
    team.git("config", "core.ignorecase", "true")
    (team / "Policies").rename(team / "policies")
    assert team.found("policies") == [("policies/a.json", "relative-path")]


def test_a_small_lfs_pointer_may_be_a_policy(one):
    one.write("large.json", POINTER.format(2**20 + 1))
    one.write("small.json", POINTER.format(2**20))
    assert one.found() == [("small.json", "lfs-pointer")]
    assert one.found("--no-lock") == []


# CI clones.


def test_a_range_with_no_merge_base(one):
    one.write("note.txt", "x")
    one.commit()
    refs = {"PRE_COMMIT": "1", "PRE_COMMIT_FROM_REF": "origin/main", "PRE_COMMIT_TO_REF": "HEAD"}
    clone = cloned(one, "--depth", "1", "--no-single-branch")
    assert clone.lint("hook", "check", "note.txt", env=refs).status == 0


@pytest.fixture
def sparse(team):
    for number in range(30):
        team.write(f"other/{number}.c", f"file {number}")
        team.policy(f"far/{number}.json", str(number))
    team.write("far/pyproject.toml", "[project]")
    team.policy("p/a.json", "a")
    team.approve()
    clone = cloned(team, "--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "set", "p")
    return clone


def fetches(clone, *arguments):
    trace = clone.write("../trace", "")
    result = clone.lint(*arguments, env={"GIT_TRACE": str(trace)})
    return result, trace.read_text().count("built-in: git fetch")


@pytest.mark.parametrize("command", ["hook check", "lock --check"])
def test_a_partial_clone_fetches_what_the_lock_needs_in_one_batch(sparse, command):
    banner = "head -c 300000 /dev/zero >&2; git-upload-pack"
    sparse.git("config", "remote.origin.uploadpack", banner)
    result, count = fetches(sparse, *command.split())
    assert (result.status, count) == (0, 1) and "30 could not be searched" in result.out
    sparse.git("rm", "-q", "p/a.json")
    result, count = fetches(sparse, *command.split())
    assert "PBP403" in result.out and count == 0


def test_a_partial_clone_loses_no_policy_of_another_name(team, sparse):
    team.policy("other/x.policy", "x")
    team.approve()
    sparse.git("pull", "-q")
    assert "up to date" in sparse.lock().out


def test_a_partial_clone_that_is_offline_says_so(sparse):
    sparse.git("config", "remote.origin.url", "/nowhere")
    result = sparse.lint("hook", "check")
    assert result.status != 0 and "could not fetch" in result.text


@pytest.mark.parametrize("how", ["ICASE", "GLOB", "NOGLOB", "LITERAL"])
def test_pathspec_variables_change_nothing(one, how):
    one.policy("p/a.json", "a", ports=[443])
    assert "+ port 443" in one.lint("review", "--base=main", env={f"GIT_{how}_PATHSPECS": "1"}).out


# Other people's files.


def test_other_peoples_files_are_left_alone(one):
    one.write(
        "template/pyproject.toml", '{% if x %}\ndependencies = ["sharness-lint"]\n{% endif %}'
    )
    one.settings('exclude = ["fixtures"]')
    one.write("fixtures/sharness-lint.toml", "not = toml")
    one.write("fixtures/app.py", 'p = {"pbp": 1, "id": ""}\n')
    one.write("feeds.py", 'A = {"table": 900, "pbp": 20}\nB = {"id": 7, "pbp": plays}\n')
    one.link(".#package.json", "user@box.100:200")
    assert one.found() == []
    assert one.run("flake8", "--select=PBP").text == ""
    one.write("template/pyproject.toml", "{% if x %}\n[tool.sharness-lint]")
    assert one.lint().status == 2


@pytest.mark.parametrize("pattern", ["p/**/", "p/**", "p/*/", "**/q", "/a.json", "p/*.json", "q/"])
def test_patterns_match_as_gits_do(team, pattern):
    for path in ("a.json", "p/a.json", "p/q/a.json"):
        team.policy(path, path)
    team.write(".git/info/exclude", pattern)
    expected = team.lint("--show-files").out
    team.write(".git/info/exclude", "")
    team.settings(f'exclude = ["{pattern}"]')
    assert team.lint("--show-files").out == expected


# Blame and advice.


@pytest.mark.parametrize("edit", ["hash", "entry"])
def test_when_only_the_lock_was_edited_the_finding_points_into_it(one, edit):
    if edit == "hash":
        one.replace(LOCK, one.hash("p/a.json"), "sha256:" + "0" * 64)
    else:
        one.write(LOCK, one.read(LOCK).partition("\n\n")[0])
    assert one.found() == one.found("p/a.json") == [(LOCK, "edited-entry")]
    one.commit()
    assert one.found("lock", "--check", "--base", "main") == [(LOCK, "edited-entry")]


@pytest.mark.parametrize("ignored", ["*.lock", "a.json", ""])
def test_advice_for_a_file_that_is_not_in_the_commit_works(team, ignored):
    team.policy("a.json", "a")
    team.lock()
    team.write(".gitignore", ignored)
    team.git("add", "-A")
    if not ignored:
        team.git("rm", "-q", "--cached", "a.json")
    (command,) = team.hook().out.split("`")[1::2]
    assert team.run("sh", "-c", command).status == team.hook().status == 0


def test_a_mistyped_command_suggests_the_nearest(folder):
    assert 'did you mean "review"?' in folder.lint("reveiw", "--base", "main").err


# A poor machine.


def test_a_closed_standard_output_leaves_the_verdict(one):
    one.write("b.json", BAD)
    result = one.run("sh", "-c", "sharness-lint >&-")
    assert (result.status, result.err) == (1, "")


def test_a_utf_8_name_is_one_under_any_locale(team):
    team.write("é.json", BAD)
    team.write("ü.json", BAD)
    team.settings('exclude = ["ü.json"]')
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert team.found(env=ascii_only) == [("é.json", "relative-path")]


def test_help_is_never_coloured(folder):
    assert "\x1b" not in folder.lint("--color", "never", "--help", env={"FORCE_COLOR": "1"}).out
