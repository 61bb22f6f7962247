import json

import pytest
from support import policy

from sharness_lint.formats.detect import kind_of, may_be_policy
from sharness_lint.formats.v0.policy_file import PolicyFile

BAD = policy("bad", read=["data"])
BULK = "x" * 2**20


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b'{"name": "pbp", "version": 1.5}', "other"),
        (b'{"a": {"pbp": 1}}', "other"),
        (b'{"a": {"pbp": 1}, "a": 2}', "other"),
        (b'[{"pbp": 1}]', "other"),
        (b'// pbp: no\n{"compilerOptions": {},}', "other"),
        (b'{"pbp": null}', "policy"),
        (b'{"\\u0070b\\u0070": 1}', "policy"),
        (b'{"id": oops "pbp" : 1', "policy"),
        (b"{'id': \"a\" ; , 'pbp': 1}", "policy"),
        (b"{pbp: 1}", "policy"),
        ("{\u201cpbp\u201d: 1}".encode(), "policy"),
        (BAD.encode("utf-16"), "policy"),
        (BAD.encode("utf-32"), "policy"),
        (b'{"pbp": 1, "level": 4}', "level"),
        (b'{"pbp": 1, "level": 2}', "policy"),
        (b'{"pbp": 1, "profile": "a", "template": {}}', "template"),
        (b'{"pbp": 1, "profile": "a"}', "policy"),
        (json.dumps({"id": "a", "notes": BULK, "pbp": 1}).encode(), "policy"),
        (json.dumps({"files": {"read": ["/" + BULK]}, "pbp": 1}).encode(), "policy"),
        (json.dumps({"files": {"a.js": BULK}}).encode(), "other"),
        (json.dumps({"notes": [BULK]}).encode(), "other"),
        (json.dumps({"id": "a", "rows": BULK}).encode(), "other"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_which_json_is_a_policy(data, kind):
    data = data[: 2**20 + 1]
    assert (kind_of(PolicyFile(data)) if may_be_policy(data) else "other") == kind


def test_a_repository_with_no_settings_just_works(project):
    project.write("package.json", '{"name": "app"}')
    project.write("t.json", '{"pbp": 1, "profile": "a", "template": {}}')
    for number in range(30):
        project.write(f"policies/{number}.json", policy(f"p{number}"))
    result = project.lint()
    assert result.status == 0
    assert result.out.startswith("Checked 30 policies: no problems (1 unread, such as t.json")


def test_finding_nothing_is_said_plainly(project):
    project.write("package.json", "{}")
    assert project.lint().out == project.lint("--format", "json").err == "No policies found.\n"
    assert project.lint("package.json").status == 1


def test_git_ignored_files_are_skipped_unless_named(repo):
    repo.write(".gitignore", "build/\n")
    repo.write("build/a.json", BAD)
    assert repo.found() == []
    assert repo.found("build") == repo.found("build/a.json") == [("build/a.json", "relative-path")]


def test_a_tracked_file_that_is_deleted_on_disk_is_gone(repo):
    repo.write("a.json", BAD)
    repo.save()
    (repo / "a.json").unlink()
    assert repo.found() == []


def test_without_a_git_program_the_folder_is_walked(repo):
    repo.write("a.json", BAD)
    assert repo.found(env={"PATH": ""}) == [("a.json", "relative-path")]
    assert "cannot run git" in repo.lint(env={"PATH": ""}).err


def test_include_and_exclude(project):
    settings = 'include = ["*.pbp"]\nexclude = ["./fixtures/*", "!fixtures/real.json"]'
    project.write("pyproject.toml", "[tool.sharness-lint]\n" + settings)
    project.write("p/a.pbp", "{}")
    project.write("fixtures/bad.json", BAD)
    project.write("fixtures/real.json", policy("real"))
    project.write("fixtures/nested/sharness-lint.toml", "not = toml")
    project.write("fixtures/nested/bad.json", BAD)
    assert project.lint("--show-files").out == "fixtures/real.json\np/a.pbp\n"
    assert project.found("fixtures/bad.json") == [("fixtures/bad.json", "relative-path")]


def test_a_project_with_only_a_lock_takes_the_settings_above_it(repo):
    repo.write("sharness-lint.toml", 'exclude = ["/sub/bad.json"]\nlock = false')
    repo.write("sub/policies.lock", "version = 1")
    repo.write("sub/bad.json", BAD)
    repo.write("sub/a.json", policy("a"))
    assert repo.found() == [("sub/a.json", "policy-not-locked")]
    assert repo.found(cwd="sub") == [("a.json", "policy-not-locked")]


def test_names_that_look_like_options_or_patterns(repo):
    for name in ("-x.json", "[a]/b.json"):
        repo.write(name, BAD)
    assert repo.found("-x.json", "[a]") == [(n, "relative-path") for n in ("-x.json", "[a]/b.json")]
    assert repo.lint("--", "-x.json").status == 1


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("sharness-lint.toml", "exlude = []", 'did you mean "exclude"?'),
        ("sharness-lint.toml", 'ignore = ["relative-pth"]', 'did you mean "relative-path"?'),
        ("sharness-lint.toml", 'per-file-ignores.a = ["PBP9"]', 'unknown rule "PBP9"'),
        ("sharness-lint.toml", 'exclude = "a"', "a list of strings"),
        ("sharness-lint.toml", 'exclude = ["a\\\\"]', "bad pattern"),
        ("sharness-lint.toml", 'style = "tidy"', "canonical, pretty, keep"),
        ("sharness-lint.toml", "strict = yes", "line 1"),
        ("sharness-lint.toml", "strict =\xa0true", "U+00A0"),
        ("sharness-lint.toml", "[tool.sharness-lint]", "no [tool] header"),
        ("pyproject.toml", "[tool.sharness_lint]", "with a hyphen"),
        ("pyproject.toml", "[tool.sharness-lint]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_settings_are_status_2(folder, name, content, complaint):
    folder.write(name, content)
    folder.write("a.json", policy("a"))
    result = folder.lint()
    assert result.status == 2
    assert name in result.err and complaint in result.err


def test_settings_as_windows_saves_them_and_other_tools_settings(folder):
    folder.write("sharness-lint.toml", '\ufeffexclude = [\r\n\t"bad.json",\r\n]\r\n')
    folder.write("bad.json", BAD)
    folder.write("sub/pyproject.toml", "{{ a template }}")
    assert folder.lint().status == 0
