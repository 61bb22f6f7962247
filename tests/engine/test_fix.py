import json
import stat

import pytest
from support import ROOT, policy, posix_only

from sharness_lint import canonical_bytes, check_bytes
from sharness_lint.formats.v0.policy_file import PolicyFile, fixed
from sharness_lint.formats.v0.rules import MINIMAL, example

CANONICAL = b'{"files":{},"id":"job","network":"none","pbp":1}'
PRETTY = b'{\n  "files": {},\n  "id": "job",\n  "network": "none",\n  "pbp": 1\n}\n'


def fix(text, style="keep", unsafe=False):
    result = fixed(PolicyFile(text.encode()), style, unsafe)
    return result and result.decode()


def cap(spelling):
    return example(f'"notes": "日本😀\u2028", "process": {{"max_pids": {spelling}}}')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff" + MINIMAL, MINIMAL),
        (example(files='"read": ["/a",\r\n],'), example(files='"read": ["/a"\r\n]')),
        (cap("64.0"), cap("64")),
        (cap("1e2"), cap("100")),
        (cap("-0.0"), cap("0")),
        (example('"\\u0069d": "j\\u006fb",'), MINIMAL),
        (example('"pbp": 1.0, "pbp": 1'), MINIMAL),
        (cap("1.5"), None),
        (cap("64.000000000000000000000000000001"), None),
        (cap("9007199254740993"), None),
        (cap("9007199254740993.0"), None),
        (cap("-1.0"), None),
        (example('"id": "other"'), None),
        (example('"pbp": true'), None),
        (example(files='"read": ["/a/"]'), None),
        (example('"unknown": 1,'), None),
        ("// why\n" + MINIMAL, None),
    ],
)
def test_safe_repairs_touch_only_the_fault(before, after):
    assert fix(before) == after


@pytest.mark.parametrize(
    ("path", "repaired"),
    [("/a/", "/a"), ("//a/./b", "/a/b"), ("/a/../b/", None), ("a/", None), ("/a/\t/", None)],
)
def test_unsafe_repairs(path, repaired):
    def listing(entry):
        return entry and example(files=f'"read": [{json.dumps(entry)}]')

    assert fix(listing(path), unsafe=True) == listing(repaired)


@pytest.mark.parametrize(
    ("style", "before", "after"),
    [
        ("canonical", PRETTY, CANONICAL),
        ("canonical", CANONICAL + b"\n", None),
        ("canonical", CANONICAL + b"\r\n", None),
        ("canonical", CANONICAL + b"\n\n", CANONICAL),
        ("pretty", CANONICAL + b"\r\n", PRETTY),
        ("pretty", PRETTY.replace(b"\n", b"\r\n"), None),
        ("keep", json.dumps(json.loads(PRETTY), indent="\t").encode(), None),
    ],
)
def test_styles(style, before, after):
    assert fixed(PolicyFile(before), style, unsafe=False) == after


def test_lists_are_never_sorted_or_pruned():
    text = example(files='"read": ["/b", "/a", "/b"], "exec": []')
    assert json.loads(fix(text, "canonical"))["files"] == {"read": ["/b", "/a", "/b"], "exec": []}


def test_a_style_that_would_break_the_size_limit_is_not_written():
    assert fix(example(files='"read": [' + ",".join(['"/a"'] * 150_000) + "]"), "pretty") is None


@pytest.mark.parametrize("style", ["canonical", "pretty", "keep"])
def test_every_vector_settles_with_nothing_fixable_left(style):
    vectors = list((ROOT / "vectors/policy-v0/vectors").iterdir())
    assert vectors
    for data in (vector.read_bytes() for vector in vectors):
        result = fixed(PolicyFile(data), style, unsafe=True) or data
        assert fixed(PolicyFile(result), style, unsafe=True) is None
        assert not any(finding.fixable for finding in check_bytes(result))


def test_the_status_reflects_what_is_left(folder):
    folder.write("a.json", cap("64.0"))
    assert [f["fixable"] for f in folder.findings()] == [True]
    assert folder.lint("--fix").status == 0
    assert (folder / "a.json").read_bytes() == canonical_bytes(cap("64").encode())
    folder.write("b.json", policy("b", read=["/srv/"]))
    assert "fixable with --fix --unsafe-fixes" in folder.lint("--fix").out
    assert folder.lint("--fix", "--unsafe-fixes").status == 0


def test_diff_writes_nothing_and_applies_as_a_patch(repo):
    repo.write("a.json", MINIMAL + "\r\n")
    repo.write("sharness-lint.toml", 'style = "pretty"')
    result = repo.lint("--diff")
    assert (result.status, repo.read("a.json")) == (1, MINIMAL + "\r\n")
    repo.git("apply", "-p0", stdin=result.raw)
    assert (repo / "a.json").read_bytes() == PRETTY
    assert repo.lint("--diff").status == 0


def test_standard_input_comes_back_whole_fixed_or_not(folder):
    assert folder.lint("--fix", "-", stdin=PRETTY).raw == CANONICAL
    for unfixable in (b"{oops", b" " * (3 << 20)):
        result = folder.lint("--fix", "-", stdin=unfixable)
        assert (result.status, result.raw) == (1, unfixable)


@posix_only
def test_mode_and_link_survive(folder):
    target = folder.write("store/a.txt", PRETTY)
    target.chmod(0o640)
    (folder / "a.json").symlink_to("store/a.txt")
    assert folder.lint("--fix").status == 0
    assert (folder / "a.json").is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (CANONICAL, 0o640)


@posix_only
@pytest.mark.parametrize("argument", [".", "a.json", "linked", "linked/a.json"])
def test_nothing_outside_the_project_is_written_through_a_link(project, argument):
    outside = project.write("../outside/a.json", PRETTY)
    (project / "a.json").symlink_to(outside)
    (project / "linked").symlink_to(outside.parent)
    assert "a link leads out of the project" in project.lint("--fix", argument).err
    assert outside.read_bytes() == PRETTY


def test_each_finding_carries_its_own_fix_as_offsets_into_the_untouched_text():
    text = "\ufeff" + example('\r\n"x": 1.0', files='\r\n"read": ["é", "/a/",]')
    fixes = [finding.fix for finding in check_bytes(text.encode()) if finding.fix]
    assert [(f.safety, [(text[a:b], new) for a, b, new in f.edits]) for f in fixes] == [
        ("safe", [("\ufeff", "")]),
        ("unsafe", [('"/a/"', '"/a"')]),
        ("safe", [(",", "")]),
        ("safe", [("1.0", "1")]),
    ]
    assert not any(finding.fixable for finding in check_bytes(text.encode()))
