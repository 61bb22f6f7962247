"""Runs that are large enough for workers say what small ones say."""

import os

import pytest
from bundles import dump, rule
from support import policy, posix_only

from sharness_lint import canonical_bytes
from sharness_lint.core.entry import diff
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock import read
from sharness_lint.lock.text import LockError, render

ODD = {
    "odd/repeat.json": policy("repeat").replace('"pbp": 1', '"pbp": 1, "network": "none"'),
    "odd/float.json": policy("float", process={"max_pids": 1.5}),
    "odd/comma.json": policy("comma").replace('"none"', '"none", "notes":'),
    "odd/other.json": '{"about": "pbp"}',
    "odd/root.json": policy("root", read=["/"], notes='é "quoted"\n'),
}


def entry_of(name):
    return PolicyEntry.of(PolicyFile(policy(name).encode()).accepted())


def one_core():
    os.sched_setaffinity(0, list(os.sched_getaffinity(0))[:1])


@posix_only
def test_a_large_run_finds_and_fixes_what_a_small_one_does(folder):
    for name, text in ODD.items():
        folder.write(name, text)
    alone = folder.findings("odd")
    assert len({finding["path"] for finding in alone}) == 4
    many = {f"p/{number}.json": policy(f"p{number}") for number in range(4100)}
    for name, text in many.items():
        folder.write(name, text)
    assert folder.findings() == alone

    (folder / "p/4000.json").chmod(0o444)
    (folder / "p/999.json").chmod(0o640)
    result = folder.lint("--fix", "p")
    assert result.status == 2 and "4,099 rewritten" in result.out
    assert result.err == "sharness-lint: cannot write p/4000.json: the file is read-only\n"
    fixed = {name: canonical_bytes(text.encode()).decode() for name, text in many.items()}
    found = {f"p/{path.name}": path.read_text() for path in (folder / "p").iterdir()}
    assert found == fixed | {"p/4000.json": many["p/4000.json"]}
    assert (folder / "p/999.json").stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="workers are Linux's")
def test_many_bundles_give_one_result_with_or_without_workers(repo):
    repo.write("sharness-lint.toml", 'qed-builtin = "pack"')
    repo.write("pack/a.yaml", dump(rule("AG-001")))
    for number in range(12):
        repo.write(f"{number}/qed.yaml", f"instance_id: b{number}\nmode: enforce\npolicies: [r]")
        repo.write(f"{number}/r/a.yaml", dump(rule()))
    repo.lock()
    assert repo.lint("lock", "--check", preexec_fn=one_core).status == 0
    for number in range(12):
        repo.write(f"{number}/r/a.yaml", dump(rule(verdict="BLOK" if number % 2 else "ALLOW")))
    together = repo.findings()
    assert len({finding["path"] for finding in together}) == 12
    assert together == repo.findings(preexec_fn=one_core)


@pytest.mark.parametrize("path", ["/plain", '/with a " that only the TOML parser reads'])
def test_the_limits_of_a_lock_grow_with_its_project(monkeypatch, path):
    def entries(digit):
        grants = {"read": [path], "write": [], "exec": [], "network": "none"}
        digest = "sha256:" + digit * 64
        return [PolicyEntry(str(n), digest, values={"hash": digest, **grants}) for n in range(50)]

    monkeypatch.setattr(read, "_MAX_OTHER_TABLES", 5)
    monkeypatch.setattr(read, "_MAX_OTHER_BYTES", 500)
    monkeypatch.setattr(read, "MAX_PARSED_BYTES", 500)
    monkeypatch.setattr(read, "_MAX_MARKS", 20)
    old, changed = entries("0"), entries("1")
    assert diff(read.Lock(render(old), changed).entries, old) == []
    with pytest.raises(LockError, match="too much"):
        read.Lock(render(old))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="workers are Linux's")
def test_the_same_gains_get_a_place_with_or_without_workers(folder):
    names = [f"p{number:04}" for number in range(2000)]
    folder.write("policies.lock", render(map(entry_of, names)))
    for name in names:
        folder.write(f"{name}.json", policy(name, read=["/var/lib"]))
    shared = folder.lint().out
    assert "+ read /var/lib  p0999.json:6" in shared and "+ read /var/lib  p1000" not in shared
    assert shared == folder.lint(preexec_fn=one_core).out
