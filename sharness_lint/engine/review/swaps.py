"""An edit that puts the name of one launch in the place of another's.

That is how `make`, Compose and Kubernetes choose one: by a target, a stage, a file or a ConfigMap.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from sharness_lint.core.paths import relative
from sharness_lint.core.source import Span
from sharness_lint.engine.review.calls import is_script, launches_of
from sharness_lint.engine.review.commands import hunks
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting, is_dockerfile

_WORD = re.compile(r"[\w./-]+")
_STAGE = re.compile(r"(?im)^FROM .* AS +(\S+)")
# A bare name may be a label or a host. After one of these, it chooses what runs.
_CHOOSING = re.compile(
    r"(?i)\b(?:make|just|target|FROM|build|context|extends|compose|config|subPath|npm|yarn|pnpm|cd)"
)
_FIRST_ON_ITS_LINE = ("", "exec", "run:", "- run:")


class Swap(NamedTuple):
    file: TextFile
    span: Span
    old: Started
    new: Started | None  # None: it is an image with no launcher


def swaps(
    base: Launchers, head: Launchers, olds: Mapping[str, TextFile], news: Mapping[str, TextFile]
) -> Iterator[Swap]:
    before, after = _Names(base), _Names(head)
    edited = sorted(path for path in olds.keys() & news.keys() if is_script(news[path]))
    for path in edited if edited and (head.policies.has_bundles or after.launches) else ():
        for lost, gained in _replaced_words(olds[path], news[path]):
            # Where the old name is gone, it was only renamed.
            old = _one_of([own for name in lost if after.of(name) for own in before.of(name)])
            if old:
                yield from _swaps_from(old, gained, news[path], after)


def _swaps_from(
    old: Started, gained: Mapping[str, Span], file: TextFile, names: "_Names"
) -> Iterator[Swap]:
    nesting = Nesting(file.code)
    for name, span in sorted(gained.items(), key=lambda item: item[1]):
        place = nesting.above(span[0])
        is_path = "/" in name or "." in name or is_dockerfile(name)
        is_call = place[-1] in _FIRST_ON_ITS_LINE and file.code[span[1] : span[1] + 1] != ":"
        if is_path or is_call or _CHOOSING.search(" ".join(place[-3:])):
            yield from (Swap(file, span, old, new) for new in _distinct(names.of(name)))
            if names.is_bare_image(name):
                yield Swap(file, span, old, None)


def _replaced_words(old: TextFile, new: TextFile) -> Iterator[tuple[set[str], dict[str, Span]]]:
    """For each run of changed lines: the words that went, and where each new one stands."""
    for gone, added in hunks(old, new):
        before = set(_WORD.findall("\n".join(gone.values())))
        after = {
            found[0]: found.span()
            for number in (added if gone else ())
            for found in _WORD.finditer(new.code, *new.span_of_line(number + 1))
        }
        if gained := {name: span for name, span in after.items() if name not in before}:
            yield before - after.keys(), gained


def _distinct(launches: list[Started]) -> list[Started]:
    return list({own.identity: own for own in launches}.values())


def _one_of(launches: list[Started]) -> Started | None:
    """A name that stands for several policies, such as `services`, chooses none."""
    found = _distinct(launches)
    return found[0] if len(found) == 1 else None


class _Names:
    def __init__(self, side: Launchers) -> None:
        self._side = side

    def of(self, name: str) -> list[Started]:
        steps = [step for step in name.split("/") if step not in ("", os.curdir, os.pardir)]
        # No search finds the files that start qed, so they are known only by their own names.
        of_qed = self._side.of_script(name) if self._side.policies.has_bundles else []
        return self.launches.get("/".join(steps), of_qed)

    def is_bare_image(self, name: str) -> bool:
        paths = self._side.policies.files_ending_like(name) if is_dockerfile(name) else ()
        images = list(filter(None, map(self._side.file_at, paths)))
        return bool(images) and not any(launches_of(self._side, image) for image in images)

    @cached_property
    def launches(self) -> dict[str, list[Started]]:
        found = defaultdict(list)
        for own, file in self._side.launches_and_yaml_policies():
            for name in _names_of(own, file):
                found[name].append(own)
        return found


def _names_of(own: Started, file: TextFile) -> Iterator[str]:
    """The ends of the paths of its file and folder, its stage, and the keys that it lies under."""
    steps = relative(own.path, file.root).replace(os.sep, "/").split("/")
    for path in (steps, steps[:-1]):
        yield from ("/".join(path[start:]) for start in range(len(path)))
    if is_dockerfile(own.path):
        yield from _STAGE.findall(file.code, 0, own.launch.span[0])[-1:]
    for line in own.launch.nesting:
        yield from _WORD.findall(line.removeprefix("function "))[:1]
