"""Random edits to a small repository, with the two commands of CI held to a brute-force model."""

import contextlib
import json
import os
import random
import shutil
from functools import cache
from itertools import product
from pathlib import Path

import pytest
import yaml
from gates import grants
from support import environment, posix_only

from sharness_lint.cli import main

FOLDERS = ["", "x/", "y/", "x/z/"]
NAMES = ["a.json", "b.json", "c.policy"]
FOLDER_LINKS = ["to", "x/to"]
IDS = ["one", "two", "three", "four"]
PORTS = [1, 2, 3]
# Every way to spell a file, through up to two links to folders.
PATHS = ["".join(p) for p in product(["", "to/"], [*FOLDERS, "to/", "x/to/", "z/"], NAMES)]


class Edits:
    def __init__(self, team, rng):
        self.team, self.rng = team, rng

    def files(self):
        paths = [folder + name for folder in FOLDERS for name in NAMES]
        return [p for p in paths if (self.team / p).is_file() and real(self.team, p) == p]

    def fresh(self, folder=None):
        folders = [f for f in FOLDERS if real(self.team, f) == (f.rstrip("/") or ".")]
        paths = [f + name for f in ([folder] if folder is not None else folders) for name in NAMES]
        return self.rng.choice([p for p in paths if not os.path.lexists(self.team / p)])

    def alter(self, path, **changes):
        old = json.loads(self.team.read(path))
        self.team.write(
            path, grants(changes.get("id", old["id"]), ports=changes.get("ports", ports(old)))
        )

    def some_ports(self):
        return sorted(self.rng.sample(PORTS, self.rng.randint(1, 2)))

    # Harmless.

    def move(self):
        source, target = self.rng.choice(self.files()), self.fresh()
        self.team.write(target, self.team.read(source))
        (self.team / source).unlink()

    def rename_in_place(self):
        source = self.rng.choice(self.files())
        (self.team / source).rename(self.team / self.fresh(source[: source.rfind("/") + 1]))

    def narrow(self):
        path = self.rng.choice(self.files())
        self.alter(path, ports=ports(json.loads(self.team.read(path)))[:1])

    def reformat(self):
        path = self.rng.choice(self.files())
        self.team.write(path, json.dumps(json.loads(self.team.read(path)), sort_keys=True))

    def delete(self):
        (self.team / self.rng.choice(self.files())).unlink()

    # Anything goes.

    def add(self):
        self.team.write(self.fresh(), grants(self.rng.choice(IDS), ports=self.some_ports()))

    def grant(self):
        self.alter(self.rng.choice(self.files()), ports=self.some_ports())

    def new_id(self):
        self.alter(self.rng.choice(self.files()), id=self.rng.choice(IDS))

    def swap(self):
        one, other = self.rng.choices(self.files(), k=2)
        first, second = self.team.read(one), self.team.read(other)
        self.team.write(one, second)
        self.team.write(other, first)

    def link_file(self):
        path = self.rng.choice([*self.files(), self.fresh(), self.rng.choice(NAMES)])
        self.relink(path, self.rng.choice([*self.files(), "../out/a.json"]))

    def link_folder(self):
        self.relink(
            self.rng.choice([*FOLDER_LINKS, "y"]), self.rng.choice(["x", "y", "x/z", "../out"])
        )

    def relink(self, path, target):
        if real(self.team, os.path.dirname(path)) == (os.path.dirname(path) or "."):
            if (self.team / path).is_dir() and not (self.team / path).is_symlink():
                shutil.rmtree(self.team / path)
            self.team.link(path, os.path.relpath(self.team / target, (self.team / path).parent))

    def nest(self):
        folder = os.path.dirname(self.rng.choice(self.files()))
        if folder and (self.team / folder / "policies.lock").exists():
            (self.team / folder / "policies.lock").unlink()
        elif folder:
            self.team.project(folder)

    def settle(self):
        name = self.rng.choice([*NAMES, "x", "y", "z"])
        text = self.rng.choice([f'exclude = ["{name}"]'] * 3 + ["lock = false", "lock = true", ""])
        self.team.write(Path(self.rng.choice(self.files())).with_name("sharness-lint.toml"), text)

    def launch(self):
        self.team.write("run.sh", f"sharness-ai run --policy {self.rng.choice(self.files())} -- x")

    def embed(self):
        """A slot of a ConfigMap takes a policy of its own, or a copy of a file's."""
        slots = yaml.safe_load(self.team.read("k8s.yaml"))["data"]
        own = grants(self.rng.choice(["left", "right", *IDS]), ports=self.some_ports())
        slots[self.rng.choice(list(slots))] = self.rng.choice(
            [own, self.team.read(self.rng.choice(self.files()))]
        )
        self.team.write("k8s.yaml", yaml.safe_dump({"data": slots}))


HARMLESS = [Edits.rename_in_place, Edits.narrow, Edits.reformat, Edits.delete]
ANY = [*HARMLESS, Edits.move, Edits.add, Edits.grant, Edits.grant, Edits.new_id, Edits.swap]
ANY += [Edits.link_file, Edits.link_folder, Edits.link_folder, Edits.nest, Edits.settle]


ANY += [Edits.launch, Edits.launch, Edits.embed, Edits.embed]


def ports(policy):
    return policy["network"]["connect_tcp_ports"]


def real(team, path):
    return os.path.relpath(os.path.realpath(team / path), team.path)


def is_guarded(team, path):
    """The model's settings: a name in the nearest `exclude` leaves out all below that name."""
    excluded, folder = "", team.path
    for name in path.split("/"):
        if (folder / "sharness-lint.toml").exists():
            excluded = (folder / "sharness-lint.toml").read_text()
        if name == ".." or f'"{name}"' in excluded:
            return False
        folder /= name
    return True


def granted(team, only_guarded=False):
    """The ports that each path gives, as the system would find them."""
    paths = [p for p in PATHS if (team / p).is_file()]
    paths = [p for p in paths if not only_guarded or is_guarded(team, real(team, p))]
    found = {path: set(ports(json.loads(team.read(path)))) for path in paths}
    found |= granted_by_slots(team.read("k8s.yaml"))
    return found | {"launch": found.get(launched(team), set())}


@cache
def granted_by_slots(manifest):
    slots = yaml.safe_load(manifest)["data"]
    return {slot: set(ports(json.loads(text))) for slot, text in slots.items()}


def launched(team):
    return team.read("run.sh").split()[3]


@posix_only
@pytest.mark.parametrize("seed", range(int(os.environ.get("GATE_SEEDS", "12"))))
def test_the_gates_agree_with_the_model(team, monkeypatch, seed):
    monkeypatch.setattr(os, "environ", environment())
    monkeypatch.chdir(team.path)
    rng = random.Random(seed)
    edits = Edits(team, rng)
    for name in NAMES:
        team.write(f"../out/{name}", grants("one", ports=PORTS))
    for path, name in zip(["a.json", "x/a.json", "y/a.json"], IDS, strict=False):
        team.write(path, grants(name, ports=edits.some_ports()))
    team.link("to", "x")
    team.write("run.sh", "sharness-ai run --policy x/a.json -- x")
    slots = {name: grants(name, ports=edits.some_ports()) for name in ("left", "right")}
    team.write("k8s.yaml", yaml.safe_dump({"data": slots}))
    team.approve()
    for _ in range(15):
        before, is_harmless = granted(team, only_guarded=True), rng.random() < 0.25
        # Moving or deleting what a link leads to leaves it dangling, which is not harmless.
        links = [p for p in PATHS if (team / p).is_symlink()]
        is_harmless &= not links and before == granted(team) and "exclude" not in settings(team)
        was_launchable = bool(before["launch"])
        for edit in rng.choices(
            HARMLESS if is_harmless else ANY, k=1 if is_harmless else rng.randint(1, 3)
        ):
            if len(edits.files()) > 1 or edit is Edits.add:
                with contextlib.suppress(
                    IndexError, FileExistsError
                ):  # no free name, or a looping link
                    edit(edits)
        # So is taking a launcher's policy away, or narrowing one that has a copy.
        is_harmless &= (
            (team / launched(team)).is_file()
            and was_launchable
            and not any(f'"{name}\\"' in team.read("k8s.yaml") for name in IDS)
        )
        team.git("add", "-A")
        main(["lock"])
        team.commit()
        after = granted(team)
        gains = [path for path in before if before[path] and after.get(path, set()) - before[path]]
        locked = main(["lock", "--check", "--base", "HEAD~"])
        reviewed = main(["review", "--base", "HEAD~", "--fail-on", "wider"])
        assert not (gains and locked == reviewed == 0), (gains, story(team))
        assert not is_harmless or locked == reviewed == 0, story(team)
        if locked:  # such a change never reaches main
            team.git("reset", "-q", "--hard", "HEAD~")
            team.git("clean", "-qfd")


def story(team):
    return team.git("show", "--", ".", ":!*.lock")


def settings(team):
    return "".join(path.read_text() for path in team.path.rglob("sharness-lint.toml"))
