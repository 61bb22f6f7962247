import shutil
from unittest import mock

import pytest
import tomli
from bundles import dump, rule, write_bundle
from hypothesis import given
from hypothesis import strategies as st
from strategies import policies
from support import ROOT, policy, posix_only

from sharness_lint import policy_hash
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import Accepted
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import LockError, render

LOCK = "policies.lock"


@pytest.fixture
def locked(project):
    project.write("p/a.json", policy("a", process={"max_pids": 1}))
    project.write("p/b.json", policy("b"))
    project.lock()
    return project


def test_the_text(folder):
    text = policy(
        "web-fetch",
        read=["/usr", "/srv/\u202e"],
        exec=["/usr"],
        network={"connect_tcp_ports": [443, 80]},
        process={"max_memory_mb": 256},
    )
    folder.write("a.json", text)
    folder.lock()
    assert folder.read(LOCK) == (
        "# Written by `sharness-lint lock`. A change here approves a change of policy.\n"
        "version = 2\n\n"
        '[policy."web-fetch"]\n'
        f'hash = "{policy_hash(text.encode())}"\n'
        'read = [\n  "/usr",\n  "/srv/\\u202e",\n]\n'
        "write = []\n"
        'exec = [\n  "/usr",\n]\n'
        "network = [443, 80]\n"
        "max_memory_mb = 256\n"
    )


@pytest.fixture
def released(folder):
    shutil.copytree(ROOT / "tests/data/lock-v1", folder.path, dirs_exist_ok=True)
    return folder


def test_a_version_1_lock_of_policies_verifies_and_is_rewritten_only_on_a_change(released):
    shutil.rmtree(released / "qed")
    text = released.read(LOCK).partition("\n[bundle")[0]
    released.write(LOCK, text)
    assert released.lint("lock", "--check").status == 0
    assert "up to date" in released.lock().out and released.read(LOCK) == text
    expected = list(Lock(text.encode()).entries.values())
    assert list(Lock(text.encode(), expected).entries.values()) == expected  # and not parsed
    released.write("z.json", policy("\U0001f600"))
    released.lock()
    assert released.read(LOCK).startswith(text.replace("version = 1", "version = 2"))


def test_a_version_1_bundle_opens_whole_and_asks_to_be_locked_again(released):
    before = released.read(LOCK)
    digest = released.lint("hash", "qed/qed.yaml").out
    assert released.lint("hash", "--locked", "support-desk").out == digest
    assert "Verdict: equal" in released.lint("review", "--fail-on", "wider").out
    (finding,) = (f for f in released.findings("lock", "--check") if f["severity"] == "error")
    assert finding["path"] == "qed/qed.yaml" and "`sharness-lint lock`" in finding["message"]
    assert "not locked until now: mode enforce" in released.lock().out
    assert released.lint("lock", "--check").status == 0
    assert released.read(LOCK).split("\n\n")[1:3] == before.split("\n\n")[1:3]
    assert released.lint("hash", "--locked", "support-desk").out == digest


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("HIGH", "LOW", "equal"), ("[prod]", "[prod, dev]", "narrower"), ("20000", "1", "mixed")],
)
def test_review_against_a_version_1_bundle(released, old, new, verdict):
    released.replace("qed/rules/billing.yaml", old, new)
    assert f"Verdict: {verdict}" in released.lint("review").out


def test_a_version_2_lock_may_hold_a_version_1_table_and_keeps_its_bytes(released):
    text = released.read(LOCK).replace("version = 1", "version = 2").encode()
    assert render(Lock(text).entries.values()) == text


@pytest.fixture
def with_pack(folder):
    """Two bundles that build on one pack."""
    folder.write("pack/a.yaml", dump(rule("AG-001", when={"field": "ts", "gt": 1})))
    write_bundle(folder, rule(), pack="pack")
    folder.write("other/qed.yaml", "instance_id: other\napi: {port: 1}")
    folder.lock()
    assert folder.read(LOCK).count("[pack.") == 1
    return folder


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda text: text.replace("ts gt 1", "ts gt 2"), "edited-entry"),
        (lambda text: text.partition("\n[pack")[0], "edited-entry"),
        (lambda text: text + text[text.index("\n[pack") :].replace('k."', 'k."0'), "damaged-lock"),
        (lambda text: text.replace("ts gt 1", "ts above 1"), "damaged-lock"),
        (lambda text: text.replace("'ts gt 1'", "['not', '  any']"), "damaged-lock"),
        (lambda text: text.replace("api.port = 1", "api.prot = 1"), "damaged-lock"),
        (lambda text: text.replace("api.port = 1", "admin.approvers = 1"), "damaged-lock"),
    ],
)
def test_a_bundles_lines_and_its_pack_are_verified_and_lock_mends_them(with_pack, edit, name):
    sound = with_pack.read(LOCK)
    with_pack.write(LOCK, edit(sound))
    assert set(with_pack.found()) == {(LOCK, name)}
    with_pack.lock()
    assert with_pack.read(LOCK) == sound


def test_each_table_is_one_block_under_its_header(with_pack):
    with_pack.write("qed.yaml", (ROOT / "tests/data/every-setting.yaml").read_bytes())
    with_pack.lock()
    _, *blocks = with_pack.read(LOCK).split("\n\n")
    assert [list(tomli.loads(block)) for block in blocks] == [["bundle"], ["bundle"], ["pack"]]
    assert all(block.startswith("[") and "\n[" not in block for block in blocks)


@given(policies())
def test_any_policy_survives_the_trip_through_toml(value):
    table = tomli.loads(render([PolicyEntry.of(Accepted(value, b""))]).decode())["policy"][
        value["id"]
    ]
    assert table["write"] == value["files"].get("write", [])
    assert table.get("max_pids") == value.get("process", {}).get("max_pids")


@given(st.data())
def test_reading_by_comparison_agrees_with_parsing(data):
    members = {"files": {"read": ["/a"]}, "network": "none"}
    entries = [PolicyEntry.of(Accepted({"id": name, **members}, b"")) for name in "abc"]
    blocks = render(entries).decode().split("\n\n")
    extras = [entry.text for entry in entries] + [
        "max_pids = 1",
        "# a remark",
        entries[0].text.replace("/a", "/b"),
        entries[0].text.replace('"a"', '"d"').replace("write = []", 'write = ["""'),
        '[policy."e"]"""]',
    ]
    for extra in data.draw(st.lists(st.sampled_from(extras), max_size=2)):
        blocks.insert(data.draw(st.integers(0, len(blocks))), extra)

    def read(expected, only=None):
        try:
            lock = Lock("\n\n".join(blocks).encode(), expected, only)
        except LockError as error:
            return error.fault
        return {key: entry.values for key, entry in lock.entries.items()}

    with mock.patch("sharness_lint.lock.read._read_by_blocks", return_value=None):
        parsed = read([])
    assert read(entries) == read([]) == parsed
    with mock.patch("sharness_lint.lock.read._PIECE_BYTES", 1):
        assert read(entries) == parsed
    one = read([], only={"b"})
    if isinstance(parsed, dict):
        assert one.get(("policy", "b")) == parsed.get(("policy", "b"))
    else:
        assert one == parsed


def test_layout_is_not_policy(project):
    for name in ("b", "É", "A", "日本"):
        project.write(f"Teams/{name}/p.json", policy(name))
    project.lock()
    before = project.read(LOCK)
    assert list(tomli.loads(before)["policy"]) == ["A", "b", "É", "日本"]
    (project / "Teams/A/p.json").rename(project / "z.json")
    assert project.lint("--fix").status == 0
    (project / LOCK).unlink()
    project.lock()
    assert project.read(LOCK) == before


def test_a_stale_entry_is_reported_at_the_policy_and_fix_does_not_approve_it(locked):
    before = locked.read(LOCK)
    locked.write("p/a.json", policy("a", notes="new"))
    assert locked.found() == locked.found("p/a.json") == [("p/a.json", "policy-changed")]
    assert locked.found("p/b.json") == locked.found("--no-lock") == []
    result = locked.lint("--fix")
    assert (result.status, locked.read(LOCK)) == (1, before)
    assert "run `sharness-lint lock`" in result.out
    assert "run `sharness-lint lock`" in locked.lint("--format", "concise").out


def test_added_and_deleted_policies(locked):
    locked.write("p/c.json", policy("c"))
    (locked / "p/a.json").unlink()
    assert locked.found() == [("p/c.json", "policy-not-locked"), (LOCK, "leftover-entry")]
    assert locked.found("p") == [("p/c.json", "policy-not-locked")]
    assert locked.findings("lock", "--check", cwd="p")[1]["line"] == 4


def test_a_broken_policy_is_not_also_called_deleted_and_blocks_locking(locked):
    before = locked.read(LOCK)
    locked.write("p/a.json", policy("a")[:-3])
    locked.write("p/c.json", policy("c"))
    assert [name for _, name in locked.found()] == ["invalid-syntax", "policy-not-locked"]
    assert (locked.lint("lock").status, locked.read(LOCK)) == (1, before)


def test_one_id_in_two_files(locked):
    locked.write("p/copy.json", policy("b"))
    assert locked.found() == locked.found("lock") == [("p/copy.json", "duplicate-id")]


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ('"/srv"', '"/srv/less"', "edited-entry"),
        ("max_pids = 1\n", "", "edited-entry"),
        ('network = "none"', "network = []", "edited-entry"),
        ("max_pids = 1", "max_pids = true", "damaged-lock"),
        ("max_pids = 1", "max_pids = 1.0", "damaged-lock"),
        ("max_pids = 1", "max_pids = 1\nreviewed = true", "damaged-lock"),
        ("max_pids = 1", "max_pids = " + "[" * 5000, "damaged-lock"),
        ("write = []\n", "", "damaged-lock"),
        ("version = 2", "", "damaged-lock"),
        ('"b"]', '"a"]', "damaged-lock"),
    ],
    ids=lambda value: value[:20],
)
def test_every_field_is_verified_and_lock_mends_it(locked, old, new, rule):
    sound = locked.read(LOCK)
    locked.replace(LOCK, old, new)
    assert set(locked.found()) == {(LOCK, rule)}
    locked.lock()
    assert locked.read(LOCK) == sound


@pytest.mark.parametrize("rest", ["\n[policy]\n", "\n???\n", "\n=======\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_later_version_is_never_overwritten(folder, rest, encoding):
    folder.write("a.json", policy("a"))
    later = folder.write(LOCK, f"version = 3{rest}".encode(encoding)).read_bytes()
    assert folder.found() == folder.found("lock") == [(LOCK, "newer-lock")]
    assert (folder / LOCK).read_bytes() == later


def test_a_lock_saved_by_another_editor_verifies_and_is_left_alone(locked):
    saved = "\ufeff" + locked.read(LOCK).replace("  ", "\t").replace("\n", "\r\n")
    locked.write(LOCK, saved)
    assert locked.found("lock", "--check") == []
    assert "up to date" in locked.lock().out
    assert locked.read(LOCK) == saved


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_lock_recovers_from_a_real_merge_conflict(repo, style):
    repo.write("m.json", policy("m"))
    repo.lock()
    repo.save()
    for branch in ("x", "y"):
        repo.git("checkout", "-q", "-b", branch, "main")
        repo.write(f"{branch}.json", policy(branch))
        repo.lock()
        repo.save()
    assert repo.run("git", "-c", f"merge.conflictStyle={style}", "merge", "x").status == 1
    (finding,) = repo.findings()
    assert repo.read(LOCK).split("\n")[finding["line"] - 1].startswith("<<<<<<<")
    account = repo.lock().out
    assert "policy x" in account and "policy m" not in account
    assert repo.found("lock", "--check") == []


def test_when_a_missing_lock_is_an_error(folder):
    folder.write("a.json", policy("a"))
    assert folder.found() == []
    assert folder.found("lock", "--check") == [(LOCK, "missing-lock")]
    folder.write("sharness-lint.toml", "lock = true")
    assert folder.found() == [(LOCK, "missing-lock")]
    folder.write("sharness-lint.toml", "lock = false")
    assert folder.lint("lock", "--check").status == folder.lint("lock").status == 2


def test_each_project_of_a_repository_has_its_own_lock(repo):
    for team in ("red", "blue"):
        repo.write(f"{team}/sharness-lint.toml", "")
        repo.write(f"{team}/job.json", policy("job", notes=team))
    repo.lock()
    assert not (repo / LOCK).exists()
    assert repo.found("lock", "--check") == []
    repo.write("red/job.json", policy("job"))
    assert "`sharness-lint lock red`, then `git add red/policies.lock`" in repo.lint().out
    assert repo.found(cwd="blue") == []


@posix_only
def test_a_link_out_of_the_project_cannot_be_locked(locked):
    (locked / "c.json").symlink_to(locked.write("../c.json", policy("c")))
    assert locked.found("lock") == [("c.json", "linked-policy")]


@posix_only
@pytest.mark.parametrize("target", ["notes.txt", "../other.lock"])
def test_a_link_in_place_of_the_lock_does_not_get_another_file_overwritten(folder, target):
    folder.write("a.json", policy("a"))
    text = "version = 1" if target.endswith(".lock") else "precious"
    (folder / LOCK).symlink_to(folder.write(target, text))
    assert folder.found() == folder.found("lock") == [(LOCK, "damaged-lock")]
    assert folder.read(target) == text


def test_a_released_version_2_lock_verifies_and_keeps_its_bytes(folder):
    shutil.copytree(ROOT / "tests/data/lock-v2", folder.path, dirs_exist_ok=True)
    data = (folder / LOCK).read_bytes()
    assert folder.lint("lock", "--check").status == 0
    assert render(Lock(data).entries.values()) == data
