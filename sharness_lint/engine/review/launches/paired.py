"""The launches of the two sides of a change, and which launch or part became which."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache, cached_property
from hashlib import sha256

from sharness_lint.core.change import LAUNCH, Change, PolicyReview, Status, comparison
from sharness_lint.core.grouping import matched
from sharness_lint.core.paths import is_within, relative
from sharness_lint.engine.inventory.launches.files import code_at, files_of, full_path, parser_for
from sharness_lint.engine.inventory.launches.started import Launches, Started, may_hold_a_launch
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, RULE_FILE
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.base_and_head import BaseAndHead
from sharness_lint.launches.edits import has_new_step
from sharness_lint.launches.files import Files, folders_up_from
from sharness_lint.launches.model import SEQUENCES, Part, Word
from sharness_lint.pins.keywords import has_mark

_LARGEST_LINKED = 256 << 10  # characters


class PairedLaunches:
    def __init__(self, sides: BaseAndHead) -> None:
        self.sides = sides
        self.root = root = sides.head.tree.repos.top_or_self(sides.head.top)
        self.changed = {relative(p, root) for p in sides.changed if is_within(p, sides.head.top)}
        parts_of = parser_for(sides.head.tree)  # an unchanged file is read once for both sides
        self.head = files_of(sides.head.tree, root, lambda p: self._code(sides.head, p), parts_of)
        self.base = files_of(sides.base.tree, root, self._earlier_code, parts_of)
        marked = [relative(path, root) for path in sides.head.found.paths(MENTIONS_LAUNCH)]
        marked += *self.newly_excluded, *filter(self._may_launch, self.changed)
        self.marked = sorted(set(marked))
        self.before = self._launches(sides.base, self.base)
        self.after = self._launches(sides.head, self.head)
        self._head_parts = cache(lambda path: {(p.kind, p.name): p for p in self.head.parts(path)})
        self._has_new_step = cache(has_new_step)

    def _launches(self, side: Snapshot, files: Files) -> list[Started]:
        launches = Launches(side.tree, self.root, files, side.found.entries)
        return [started for path in self.marked for started in launches.in_file(path)]

    def _code(self, side: Snapshot, path: str) -> str | None:
        """A file's text, if it may start something."""
        full = full_path(self.root, path)
        is_policy = full in side.by_path or side.found.roles.get(full) == RULE_FILE
        if is_policy or not self.sides.is_reviewed(side, full):
            return None
        text = code_at(side.tree, self.root, path)
        if not text or len(text) <= _LARGEST_LINKED:
            return text
        data = text.encode(errors="replace")  # such as a bundle of JavaScript
        return text if has_mark(data) else f"(too large to read, {sha256(data).hexdigest()[:12]})"

    def _earlier_code(self, path: str) -> str | None:
        is_changed = path in self.changed
        return self._code(self.sides.base, path) if is_changed else self.head.text_of(path)

    def _may_launch(self, path: str) -> bool:
        texts = (files.text_of(path) or "" for files in (self.base, self.head))
        return any(may_hold_a_launch(text.encode(errors="replace")) for text in texts)

    @cached_property
    def newly_excluded(self) -> set[str]:
        before, after = (
            {folder: own.exclude for folder, own in side.workspace.all_settings().items()}
            for side in (self.sides.base, self.sides.head)
        )
        targets = self.sides.head.targets.values() if before != after else ()
        excluded = (target for target in targets if target.is_excluded())
        return set(filter(self._may_launch, (relative(t.path, self.root) for t in excluded)))

    @cached_property
    def moves(self) -> dict[str, str]:
        """The new path of each file and folder that has moved."""
        gone = sorted(self.changed & self.base.files - self.head.files)
        come = sorted(self.changed & self.head.files - self.base.files)

        def content(path: str) -> bytes:
            side = self.sides.head if path in self.head.files else self.sides.base
            full = full_path(self.root, path)
            return side.tree.read(full, 1 << 16) if side.tree.kind(full) == "file" else b""

        traits: list[Callable[[str], Hashable]] = [
            lambda path: (content(path), posixpath.basename(path)),
            lambda path: content(path) or None,
            lambda path: tuple(path.split("/")[-2:]),
            posixpath.basename,
        ]
        pairs = matched(gone, come, traits) if gone and come else ()
        moves = {old: new for old, new in pairs if old and new}
        for old, new in list(moves.items()):
            above = (folders_up_from(posixpath.dirname(path)) for path in (old, new))
            moves |= {a: b for a, b in zip(*above, strict=False) if a not in self.head.folders}
        return moves

    @cached_property
    def pairs(self) -> list[tuple[Started | None, Started | None]]:
        """Each base launch with its head launch, matched by ever looser likeness."""
        numbers: dict[int, tuple[int, int]] = {}
        for part in {started.part for started in (*self.before, *self.after)}:
            launches = part.launches
            numbers |= {id(launch): (n, len(launches)) for n, launch in enumerate(launches)}

        def place(own: Started) -> Hashable:
            return self.path_now(own.part), own.part.name, own.launch.is_qed

        def runs(own: Started) -> Hashable:
            return own.launch.is_command, own.launch.is_qed, *self.programs_now(own)

        traits: list[Callable[[Started], Hashable]] = [
            lambda own: (place(own), runs(own), numbers[id(own.launch)]),
            lambda own: (place(own), runs(own), own.policy_name),
            lambda own: (place(own), runs(own)),
            lambda own: (runs(own), own.launch.verb, own.part.kind, own.part.name, own.policy_name),
            lambda own: (runs(own), own.launch.verb, own.part.kind, own.part.name),
            lambda own: (runs(own), own.launch.verb, own.policy_name),
            lambda own: (runs(own), own.launch.verb) if own.programs else None,
            lambda own: (place(own), own.launch.is_command),
        ]
        return list(matched(self.before, self.after, traits))

    def path_now(self, part: Part) -> str:
        return self.moves.get(part.path, part.path)

    def programs_now(self, started: Started) -> tuple[str, ...]:
        return tuple(self.moves.get(program, program) for program in started.programs)

    def respellings(self, old: Part, new: Part) -> dict[str, str]:
        """The new spelling of each word that changed only because a file or a folder moved."""
        if not self.moves:
            return {}
        before, after = ({text for step in p.steps for text in step.texts} for p in (old, new))
        now = {_target(self.head, text, new, {}): text for text in sorted(after - before)}
        targets = {text: _target(self.base, text, old, self.moves) for text in before - after}
        return {text: now[target] for text, target in targets.items() if target in now}

    def review_at(
        self, files: Files, part: Part, word: Word, name: str, status: Status, changes: list[Change]
    ) -> PolicyReview:
        path, span = full_path(self.root, part.path), word.span if files is self.head else None
        review = PolicyReview(LAUNCH, name, status, *comparison(changes), path=path, span=span)
        return review._replace(line=files.line_of(part, word))

    @cached_property
    def switched_policies(self) -> dict[Part, dict[str, str]]:
        """By base part, the old and new spelling of each policy path that `Verdicts` judges."""
        found: dict[Part, dict[str, str]] = defaultdict(dict)
        for old, new in self.pairs:
            if old and new and old.entry and new.entry and old.entry.path != new.entry.path:
                before, after = old.launch.policy_file, new.launch.policy_file
                if new.is_sure or posixpath.dirname(before) == posixpath.dirname(after):
                    flags = ("", "--policy=", "--config=")
                    found[old.part] |= {flag + before: flag + after for flag in flags}
                    if before.startswith("$ROOT/"):  # how `ROOT / "web.json"` is read
                        found[old.part][before.partition("/")[2]] = after.partition("/")[2]
        return found

    def is_replaced(self, old: Part) -> bool:
        """Whether a removed launch's part remains, and may now start something else."""
        new = self._head_parts(self.path_now(old)).get((old.kind, old.name))
        return bool(new and (old.kind not in SEQUENCES or self._has_new_step(old, new)))


def _target(files: Files, text: str, part: Part, moves: dict[str, str]) -> str:
    """A word with each path resolved and followed through moves, as in `./a.json:/etc/a.json`."""

    def now(path: str) -> str:
        found = files.find(path, part).paths
        if len(found) == 1 and "$" not in path:
            style = "./" if path.startswith("./") else "/" if path.startswith("/") else ""
            return f"{style}//{moves.get(found[0], found[0])}"
        folder, slash, name = path.rpartition("/")
        return (now(folder) if folder and "$" in name else folder) + slash + name

    return "".join(map(now, re.split(r"([:=,])", text[:4000])))
