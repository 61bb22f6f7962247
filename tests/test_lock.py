import shutil

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st
from strategies import policies
from support import ROOT, policy, posix_only

from sharness_lint import policy_hash
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import Accepted
from sharness_lint.lock.text import Lock, LockError, render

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
        "version = 1\n\n"
        '[policy."web-fetch"]\n'
        f'hash = "{policy_hash(text.encode())}"\n'
        'read = [\n  "/usr",\n  "/srv/\\u202e",\n]\n'
        "write = []\n"
        'exec = [\n  "/usr",\n]\n'
        "network = [443, 80]\n"
        "max_memory_mb = 256\n"
    )


def test_a_version_1_lock_still_verifies_and_is_written_the_same(folder):
    shutil.copytree(ROOT / "tests/data/lock-v1", folder.path, dirs_exist_ok=True)
    released = folder.read(LOCK)
    assert folder.lint("lock", "--check").status == 0
    (folder / LOCK).unlink()
    folder.lock()
    assert folder.read(LOCK) == released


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

    def read(expected):
        try:
            lock = Lock("\n\n".join(blocks).encode(), expected)
        except LockError as error:
            return error.fault
        return {key: entry.values for key, entry in lock.entries.items()}

    assert read(entries) == read([])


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
        ("version = 1", "", "damaged-lock"),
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
    later = folder.write(LOCK, f"version = 2{rest}".encode(encoding)).read_bytes()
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
