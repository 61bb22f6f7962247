"""An edit that makes a file choose another launch, while both launches stay as they are.

That is how `make`, Compose and Kubernetes choose one: by a target, a stage, a file or a ConfigMap.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.engine.review.builds import (
    builds_of,
    launches_of_stage,
    may_build,
)
from sharness_lint.engine.review.calls import is_script
from sharness_lint.engine.review.hunks import hunks
from sharness_lint.engine.review.launch_names import WORD, LaunchNames
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import stages_in
from sharness_lint.engine.review.started import NOT_FOUND, Started
from sharness_lint.engine.review.successors import is_always_merged
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting
from sharness_lint.pins.keywords import FLAG

# A name may be a label, or a file to lint. After one of these, it chooses what runs.
_CHOOSING = re.compile(
    r"(?i)\b(?:make|just|npm|yarn|pnpm|docker|podman|compose|kubectl|kustomize|helm|cd|cp|source"
    r"|FROM|COPY|ADD|dockerfile|target|extends|include|resources|volumes|uses|working-directory)\b"
    r"|(?:^| )\. |\{\{"
)
_MOUNTING = re.compile(r"\b(?:configMap|subPath|items|configs):")
_BEFORE_A_CALL = ("", "exec", "run:", "- run:")


class Swap(NamedTuple):
    file: TextFile
    span: Span
    old: Started | None  # the launch that the line led to, if any
    new: Started | None  # and the one that it leads to now


def swaps(
    base: Launchers, head: Launchers, olds: Mapping[str, TextFile], news: Mapping[str, TextFile]
) -> Iterator[Swap]:
    before, after = LaunchNames(base), LaunchNames(head)
    scripts = [file for file in news.values() if is_script(file) and not file.is_excluded]
    if not (scripts and after.has_any):
        return
    for file in scripts:
        if may_build(file):
            yield from _of_builds(base, head, file, is_new=file.path not in olds)
        if old := olds.get(file.path):
            yield from _of_last_stage(base, head, old, file)
            yield from _of_names(before, after, old, file)


def _of_builds(base: Launchers, head: Launchers, file: TextFile, *, is_new: bool) -> Iterator[Swap]:
    before = builds_of(base, file.path)
    # A service with a launcher of its own needs none from its image.
    confined = {own.launch.service for own in head.in_file(file)}
    is_optional = is_new and not is_always_merged(file.path)  # as a file for the tests is
    for service, build in builds_of(head, file.path).items():
        old = before.get(service)
        if not old or service in confined or old._replace(span=build.span) == build:
            continue
        launches = build.launches(head)
        if launches or not is_optional:
            yield from _paired(file, build.span, old.launches(base), launches)


def _of_last_stage(
    base: Launchers, head: Launchers, old: TextFile, new: TextFile
) -> Iterator[Swap]:
    """By default the last stage is built, so moving an earlier one there chooses that."""
    stages = stages_in(new)
    if stages and stages[-1].name in {stage.name for stage in stages_in(old)[:-1]} - {""}:
        olds, news = launches_of_stage(base, old, ""), launches_of_stage(head, new, "")
        start = stages[-1].span[0]
        yield from _paired(new, (start, start + len("FROM")), olds, news)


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
        chosen = before.only_launch_named(name for name in lost if after.launches_named(name))
        if not (chosen or may_mount):
            continue
        is_known = any(after.launches_named(name) for name, _ in gained)
        if chosen and not is_known and (unknown := _unknown_mount(chosen, lost, gained, new)):
            yield unknown
        for name, span in gained:
            place, launches = nesting.above(span[0]), after.launches_named(name)
            if chosen and _chooses(new, span, place):
                if launches or after.has_no_launcher(name, chosen):
                    yield from _paired(new, span, [chosen], launches)
            elif _mounts(place) and _is_one_config_map(name, launches) and name not in old.code:
                yield Swap(new, span, None, launches[0])


def _is_one_config_map(name: str, launches: list[Started]) -> bool:
    """Whether a name is that of a ConfigMap, a config or a key that holds one policy."""
    if len(launches) != 1 or not launches[0].entry:
        return False
    return any(str(step).rpartition("/")[2] == name for step in launches[0].entry.fragment)


def _chooses(file: TextFile, span: Span, place: tuple[str, ...]) -> bool:
    is_key = file.code.startswith(":", span[1])
    is_of_a_build = may_build(file) and any(line.startswith("build:") for line in place)
    if is_key or is_of_a_build:  # a build is compared as a whole
        return False
    is_prerequisite = file.path.endswith("Makefile") and len(place) == 1  # no recipe
    is_call = place[-1] in _BEFORE_A_CALL
    lead = " ".join(place[-3:]) + " "
    return bool(is_prerequisite or is_call or _CHOOSING.search(lead) or _mounts(place))


def _unknown_mount(
    chosen: Started, lost: set[str], gained: list[tuple[str, Span]], file: TextFile
) -> Swap | None:
    """A pod with no pin that mounts something else in place of a ConfigMap with a policy."""
    if FLAG in file.code or not any(_is_one_config_map(name, [chosen]) for name in lost):
        return None
    name, span = gained[-1]
    place = Nesting(file.code).above(span[0])
    if "volumes:" not in place or not ("configMap" in lost or "configMap:" in "".join(place[-2:])):
        return None
    launch = chosen.launch._replace(policy=name)
    return Swap(file, span, chosen, chosen._replace(launch=launch, entry=None, flaw=NOT_FOUND))


def _mounts(place: tuple[str, ...]) -> bool:
    return _MOUNTING.search(" ".join(place[-3:])) is not None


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
