"""The disk, the index, a commit and unsaved text are one protocol, and give one inventory."""

import os
import stat
from itertools import count

import pytest
from bundles import CONFIG, dump, rule
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import Folder, policy, posix_only

from sharness_lint.engine.inventory.model import Needs
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.command import Git
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import IndexTree, RevisionTree
from sharness_lint.project.trees.tree import OverlayTree
from sharness_lint.project.workspace import Workspace

pytestmark = posix_only

POLICIES = [policy("a"), policy("b", read=["/proc"]), policy("c", read=["x"]), "{", "{}"]
CONTENTS = {
    "a.json": POLICIES,
    "é b.json": POLICIES,
    "c.txt": [*POLICIES, "--expect-hash"],
    "qed.yaml": [CONFIG, "policies: [../rules, to]"],
    "rules/r.yaml": [dump(rule()), "a: ["],
    "policies.lock": ["version = 1"],
    "sharness-lint.toml": ['exclude = ["a.json", "/y"]', 'include = ["*.txt"]', ""],
}
LINK_TARGETS = ["a.json", "c.txt", "x", "x/a.json", "rules", "to", "to/a.json", "gone/../a.json"]
FOLDERS = st.sampled_from(["", "x/", "x/y/"])
FILES = st.sampled_from([(name, text) for name, texts in CONTENTS.items() for text in texts])
LINKS = st.tuples(st.sampled_from(["to", "l.json", "rules/l.yaml"]), st.sampled_from(LINK_TARGETS))
_numbers = count()


def inventory_of(tree, root):
    discovery = Discovery(Workspace(tree))
    discovery.add_folder(root)
    found = take_inventory(discovery, Options(qed_builtin="none"), Needs(advice=True))
    tree.repos.release()
    return {
        project: (
            sorted((entry.path, entry.text) for entry in inventory.entries),
            inventory.tally.findings(),
            inventory.roles,
            inventory.refused,
        )
        for project, inventory in found.items()
    }


@settings(max_examples=60, phases=[Phase.generate])
@given(
    st.lists(st.tuples(FOLDERS, FILES), min_size=3, max_size=12),
    st.lists(st.tuples(FOLDERS, LINKS), max_size=3),
)
def test_the_disk_the_index_and_a_commit_give_one_inventory(tmp_path_factory, files, links):
    repo = Folder(tmp_path_factory.getbasetemp() / f"trees-{next(_numbers)}")
    repo.git("init", "-q", "--template=")
    for folder, (name, text) in files:
        repo.write(folder + name, text)
    for folder, (name, target) in links:
        repo.link(folder + name, target)
    repo.save()
    root = str(repo.path)
    git = Git(root)
    expected = inventory_of(DiskTree(), root)
    assert inventory_of(IndexTree(git), root) == expected
    for folder, (name, _) in files:  # from here on, only git has the files
        repo.write(folder + name, "overwritten")
    assert inventory_of(IndexTree(git), root) == expected
    assert inventory_of(RevisionTree(git, "HEAD"), root) == expected


def test_an_overlay_is_read_in_place_of_the_disk_and_through_links(repo):
    repo.write("a.json", "saved")
    repo.link("l.json", "a.json")
    old, new = str(repo / "a.json"), str(repo / "new/b.json")
    tree = OverlayTree(DiskTree(), {old: b"unsaved", new: b"new"})
    assert tree.read(old, 99) == tree.read(str(repo / "l.json"), 99) == b"unsaved"
    assert tree.kind(str(repo / "new")) == "folder" and new in tree.files(str(repo.path))
    assert not tree.is_on_disk(old) and repo.read("a.json") == "saved"


def test_taking_the_inventory_writes_nothing(repo):
    repo.write("a.json", policy("a", process={"max_pids": 1.0}))
    before = {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}
    assert inventory_of(DiskTree(), str(repo.path))[str(repo.path)][1][0].fix
    assert {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()} == before


def test_one_process_reads_a_revision_however_much_it_complains(repo, monkeypatch):
    for number in range(5):
        repo.write(f"{number}.json", policy(str(number), notes="x" * 2**20 * (number == 2)))
    repo.save()
    real = repo.run("sh", "-c", "command -v git").out.strip()
    noisy = repo.write(
        "../bin/git",
        f'#!/bin/sh\necho "$*" >> "$0.log"\nhead -c 300000 /dev/zero >&2\nexec {real} "$@"\n',
    )
    noisy.chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", f"{noisy.parent}{os.pathsep}{os.environ['PATH']}")
    root = str(repo.path)
    assert len(inventory_of(RevisionTree(Git(root), "HEAD"), root)[root][0]) == 4
    assert repo.read("../bin/git.log").split().count("cat-file") == 1


@pytest.mark.parametrize("path", ["to/a", "x/up/x/../to", "loop", "gone/../x", "x/a/.."])
def test_links_resolve_as_the_system_resolves_them(repo, path):
    repo.write("x/a", "")
    for name, target in {"to": "x", "x/up": "..", "loop": "loop"}.items():
        repo.link(name, target)
    repo.save()
    path = f"{repo.path}/{path}"
    expected = os.path.realpath(path) if os.path.exists(path) else None
    for tree in (DiskTree(), RevisionTree(Git(str(repo.path)), "HEAD")):
        assert tree.resolve(path) == expected
        tree.repos.release()
