"""The names by which other lines can choose a launch: its file, its stage, or a key above it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from sharness_lint.core.paths import names_in, relative
from sharness_lint.engine.review.builds import launches_of_stage
from sharness_lint.engine.review.calls import launches_of
from sharness_lint.engine.review.commands import has_same_program
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import stages_in
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import is_dockerfile

WORD = re.compile(r"[\w./-]+")


class LaunchNames:
    def __init__(self, side: Launchers) -> None:
        self._side = side

    @property
    def has_any(self) -> bool:
        return self._side.policies.has_bundles or bool(self._by_name)

    def launches_named(self, name: str) -> list[Started]:
        """One launch for each policy that a name can lead to."""
        # No search finds the files that start qed, so they are known only by their own names.
        of_qed = self._side.of_script(name) if self._side.policies.has_bundles else []
        found = self._by_name.get("/".join(names_in(name)), of_qed)
        return list({own.identity: own for own in found}.values())

    def only_launch_named(self, names: Iterable[str]) -> Started | None:
        """A name that fits several policies, such as `data`, has no say."""
        named = map(self.launches_named, sorted(names))
        found = {own[0].identity: own[0] for own in named if len(own) == 1}
        return next(iter(found.values())) if len(found) == 1 else None

    def has_no_launcher(self, name: str, rival: Started) -> bool:
        """Whether a name stands for an image, a script or a launch's neighbour with no launcher."""
        if other := next(iter(self._side.files_like(name)), None):
            if is_dockerfile(other.path):
                return not launches_of_stage(self._side, other, "")
            runs_it = has_same_program(rival.launch.runs, other.code.splitlines())
            return runs_it and not launches_of(self._side, other)
        file = self._side.file_at(rival.path)
        if file and is_dockerfile(file.path):
            is_stage = any(stage.name == name for stage in stages_in(file))
            return is_stage and not launches_of_stage(self._side, file, name)
        indented = rf"(?m)^([ \t]*){re.escape(name)}(?::|\(\)).*\n((?:\1[ \t].*\n?)+)"
        block = re.search(indented, file.code) if file else None
        return bool(block and has_same_program(rival.launch.runs, block[2].splitlines()))

    @cached_property
    def _by_name(self) -> dict[str, list[Started]]:
        found = defaultdict(list)
        for own, file in self._side.launches_and_yaml_policies():
            for name in _names_of(own, file):
                found[name].append(own)
        return found


def _names_of(own: Started, file: TextFile) -> Iterator[str]:
    steps = relative(own.path, file.root).split("/")
    for path in (steps, steps[:-1]):  # of its file, and of its folder
        yield from ("/".join(path[start:]) for start in range(len(path)))
    stages = stages_in(file)
    yield from (
        name for name, _, (start, end) in stages if name and start <= own.launch.span[0] < end
    )
    if own.entry and own.entry.fragment and file.is_helm_values:
        yield ".".join((".Values", *map(str, own.entry.fragment[1:])))
    for line in own.launch.nesting:
        yield from WORD.findall(line.removeprefix("function "))[:1]
