"""New lines that take a launch elsewhere out of use, such as a unit's drop-in."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.paths import relative
from sharness_lint.core.source import Span
from sharness_lint.core.text import word
from sharness_lint.engine.review.calls import calls_in
from sharness_lint.engine.review.commands import program_of, starts_like
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import (
    Start,
    build_files,
    compose_files_beside,
    is_known_service,
    starts_in,
)
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.engine.review.unconfined import runs_alone
from sharness_lint.pins.command import ENTRYPOINT
from sharness_lint.pins.launch import PINNED
from sharness_lint.pins.trigger import HOOKS_OFF

_AGENT_SETTINGS = ("settings.json", "settings.local.json")


class Override(NamedTuple):
    file: TextFile
    span: Span
    bypassed: Started
    why: str


def added_overrides(
    base: Launchers, head: Launchers, olds: Mapping[str, TextFile], news: Mapping[str, TextFile]
) -> Iterator[Override]:
    before = Counter((own.key, own.command) for file in olds.values() for own in _bare(base, file))
    for file in (file for file in news.values() if not file.is_excluded):
        yield from _hooks_off(head, file, olds.get(file.path))
        for start in _bare(head, file):
            if before[start.key, start.command]:
                before[start.key, start.command] -= 1
            elif found := _same_command(head, start) or _entrypoint(head, start, olds):
                yield found


def superseded_by(new: Started, head: Launchers) -> Started | None:
    """The launch that a new one stands in for: as a drop-in, an override or a fallback."""
    folder, name = os.path.split(new.path)
    if folder.endswith(".service.d"):
        return next(iter(head.of_script(folder.removesuffix(".d"))), None)
    if ".override." in name:
        others = (
            own for file in compose_files_beside(head, new.path) for own in head.in_file(file)
        )
        return next(
            (own for own in others if own.launch.nesting[:2] == new.launch.nesting[:2]), None
        )
    if new.launch.pin == PINNED or not new.launch.runs:
        return None
    pinned = (own for own in head.at(new.path) if own.launch.pin == PINNED)
    same = new.identity, new.launch.runs
    return next((own for own in pinned if (own.identity, own.launch.runs) == same), None)


@lru_cache(maxsize=8)  # each service of a file asks
def _launches(side: Launchers, file: TextFile) -> list[Started]:
    return [*side.in_file(file), *calls_in(file, side)]


def _bare(side: Launchers, file: TextFile) -> Iterator[Start]:
    """The commands that are no launch, and that no launch beside them wraps."""
    for start in starts_in(file):
        if not any(start.is_under(own.launch) for own in _launches(side, file)):
            yield start


def _same_command(head: Launchers, start: Start) -> Override | None:
    name = program_of(start.command)
    for own in head.in_files_with(name) if name else ():
        # An image's ENTRYPOINT confines its CMD, unless it is replaced or in another stage.
        is_bypassed = start.replaces_entrypoint or own.path == start.file.path
        wrapped = _wrapped_by(own, head) if is_bypassed and own.launch.key == ENTRYPOINT else []
        for runs in (own.launch.runs, *wrapped) if own.launch.program == "launcher" else ():
            if starts_like(start.command, runs):
                return Override(start.file, start.span, own, runs_alone(runs, also=True))
    return None


def _wrapped_by(entrypoint: Started, head: Launchers) -> list[str]:
    image = head.file_at(entrypoint.path)
    starts = starts_in(image) if image else ()
    return [
        own.command for own in starts if own.key != ENTRYPOINT and own.is_under(entrypoint.launch)
    ]


def _entrypoint(head: Launchers, start: Start, olds: Mapping[str, TextFile]) -> Override | None:
    """A new service may use an image for something else, such as its tests."""
    if start.key != "entrypoint:" or not is_known_service(head, start, olds.get(start.file.path)):
        return None
    for own in (own for image in build_files(head, start) for own in _launches(head, image)):
        if own.launch.key == ENTRYPOINT:
            why = f"this entrypoint replaces the launcher in {word(relative(own.path))}"
            return Override(start.file, start.span, own, why)
    return None


def _hooks_off(head: Launchers, new: TextFile, old: TextFile | None) -> Iterator[Override]:
    folder, name = os.path.split(new.path)
    found = HOOKS_OFF.search(new.text) if name in _AGENT_SETTINGS else None
    if found and not (old and HOOKS_OFF.search(old.text)):
        others = (os.path.join(folder, other) for other in _AGENT_SETTINGS if other != name)
        for file in filter(None, map(head.file_at, others)):
            for own in _launches(head, file):
                yield Override(new, found.span(), own, "this switches qed's hook off")
