"""An edit that makes a file choose another launch, while both launches stay as they are.

That is how `make`, Compose and Kubernetes choose one: by a target, a stage, a file or a ConfigMap.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.engine.review.builds import (
    builds_of,
    launches_of_build,
    launches_of_stage,
    may_build,
    stages_in,
)
from sharness_lint.engine.review.calls import is_script
from sharness_lint.engine.review.commands import hunks
from sharness_lint.engine.review.launch_names import WORD, LaunchNames
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting, is_dockerfile

# A bare name may be a label or a host. After one of these, it chooses what runs.
_CHOOSING = re.compile(r"(?i)\b(?:make|just|target|FROM|extends|compose|config|npm|yarn|pnpm|cd)")
_MOUNTING = re.compile(r"\b(?:configMap|subPath|items|configs):")
_BEFORE_A_CALL = ("", "exec", "run:", "- run:")


class Swap(NamedTuple):
    file: TextFile
    span: Span
    old: Started | None  # None: it is a new mount
    new: Started | None  # None: what it chooses now has no launcher


def swaps(
    base: Launchers, head: Launchers, olds: Mapping[str, TextFile], news: Mapping[str, TextFile]
) -> Iterator[Swap]:
    before, after = LaunchNames(base), LaunchNames(head)
    scripts = [file for file in news.values() if is_script(file) and not file.is_excluded]
    for file in scripts if scripts and after.has_any else ():
        if may_build(file):
            yield from _of_builds(base, head, file)
        if old := olds.get(file.path):
            yield from _of_last_stage(base, head, old, file)
            yield from _of_names(before, after, old, file)


def _of_builds(base: Launchers, head: Launchers, file: TextFile) -> Iterator[Swap]:
    before = builds_of(base, file.path)
    # A service with a launcher of its own needs none from its image.
    confined = {line for own in head.in_file(file) for line in own.launch.block}
    for service, (build, span) in builds_of(head, file.path).items():
        if service in before and before[service][0] != build and f"{service}:" not in confined:
            olds = launches_of_build(base, file.path, before[service][0]) or []
            yield from _paired(file, span, olds, launches_of_build(head, file.path, build) or [])


def _of_last_stage(
    base: Launchers, head: Launchers, old: TextFile, new: TextFile
) -> Iterator[Swap]:
    """By default the last stage is built, so moving an earlier one there chooses that."""
    stages = stages_in(new) if is_dockerfile(new.path) else []
    if stages and stages[-1].name in {stage.name for stage in stages_in(old)[:-1]} - {""}:
        olds, news = launches_of_stage(base, old, ""), launches_of_stage(head, new, "")
        yield from _paired(new, stages[-1].span, olds, news)


def _paired(file: TextFile, span: Span, olds: list[Started], news: list[Started]) -> list[Swap]:
    if not olds:
        return []
    return [Swap(file, span, olds[0], new) for new in news] or [Swap(file, span, olds[0], None)]


def _of_names(
    before: LaunchNames, after: LaunchNames, old: TextFile, new: TextFile
) -> Iterator[Swap]:
    nesting, may_mount = Nesting(new.code), _MOUNTING.search(new.code)
    for lost, gained in _replaced_words(old, new):
        # Where the old name is gone, it was only renamed.
        chosen = before.one_of(name for name in lost if after.of(name))
        for name, span in gained if chosen or may_mount else ():
            place = nesting.above(span[0])
            if chosen and _chooses(new, name, span, place):
                if after.of(name) or after.is_bare(name, chosen):
                    yield from _paired(new, span, [chosen], after.of(name))
            elif _mounts(place) and (mounted := after.one_of([name])):
                is_new_policy = mounted.entry and mounted.entry.fragment and name not in old.code
                yield from [Swap(new, span, None, mounted)] if is_new_policy else []


def _mounts(place: tuple[str, ...]) -> bool:
    return _MOUNTING.search(" ".join(place[-3:])) is not None


def _chooses(file: TextFile, name: str, span: Span, place: tuple[str, ...]) -> bool:
    is_key = file.code.startswith(":", span[1])
    is_of_a_build = may_build(file) and any(line.startswith("build:") for line in place)
    if is_key or is_of_a_build:  # a build is compared as a whole
        return False
    is_path = "/" in name or "." in name or is_dockerfile(name)
    is_call = place[-1] in _BEFORE_A_CALL or file.path.endswith("Makefile")
    return bool(is_path or is_call or _CHOOSING.search(" ".join(place[-3:])) or _mounts(place))


def _replaced_words(
    old: TextFile, new: TextFile
) -> Iterator[tuple[set[str], list[tuple[str, Span]]]]:
    """For each run of changed lines: the words that went, and each new one with its place."""
    for gone, added in hunks(old, new):
        before = set(WORD.findall("\n".join(gone.values())))
        lines = (new.span_of_line(number + 1) for number in added)
        after = [(own[0], own.span()) for line in lines for own in WORD.finditer(new.code, *line)]
        if gained := [(name, span) for name, span in after if name not in before]:
            yield before - {name for name, _ in after}, gained
