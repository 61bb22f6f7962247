"""New lines that take a launch elsewhere out of use, such as a unit's drop-in."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.paths import relative
from sharness_lint.core.source import Span
from sharness_lint.core.text import word
from sharness_lint.engine.review.builds import builds_of, launches_of_build
from sharness_lint.engine.review.calls import launches_of
from sharness_lint.engine.review.commands import has_block, has_command, program_of, steps_of
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import (
    StartCommand,
    arguments_in,
    build_files,
    compose_files_beside,
    is_known_service,
    may_run_same_code,
    starts_in,
)
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.engine.review.unconfined import runs_alone
from sharness_lint.pins.command import ENTRYPOINT
from sharness_lint.pins.context import Nesting
from sharness_lint.pins.launch import PINNED
from sharness_lint.pins.trigger import HOOKS_OFF

_PATCH_OF_A_COMMAND = re.compile(r"/containers/\d+/(?:command|args)\b(?!/-)")  # `/-` only appends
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
        yield from _patched_commands(head, file, olds.get(file.path))
        for start in _bare(head, file):
            if before[start.key, start.command]:
                before[start.key, start.command] -= 1
            elif found := (
                _same_command(head, start)
                or _same_container(head, start)
                or _replaced_entrypoint(head, start, olds)
                or _former_arguments(head, start, olds.get(file.path))
            ):
                yield found


def superseded_by(new: Started, base: Launchers, head: Launchers) -> Started | None:
    """The launch that a new one stands in for: as a drop-in, an override or a fallback."""
    found = overridden_launches(new, head) if _is_always_merged(new.path) else []
    found = found or _of_its_image(new, base)
    return found[0] if len(found) == 1 else next(iter(pinned_twins(new, head)), None)


def _is_always_merged(path: str) -> bool:
    """Whether systemd or Compose lays a file over another, with nobody asking for it."""
    return re.search(r"\.service\.d[/\\].*\.conf$|\.override\.ya?ml$", path) is not None


def is_put_aside(old_path: str, new_path: str) -> bool:
    """Whether a drop-in or an override has a new name, under which it is no longer one."""
    is_renamed = new_path.startswith(os.path.splitext(old_path)[0])
    return is_renamed and _is_always_merged(old_path) and not _is_always_merged(new_path)


def _files_under(own: Started, side: Launchers) -> list[TextFile]:
    """Those with the unit or the service whose command a launch overrides."""
    folder, name = os.path.split(own.path)
    if folder.endswith(".service.d") and _is_main_command(own):
        units = side.policies.files_ending_like(folder.removesuffix(".d"))
        return list(filter(None, map(side.file_at, units)))
    is_override = "compose." in name and own.launch.block and own.launch.key
    files = compose_files_beside(side, own.path) if is_override and name.count(".") > 1 else ()
    return [file for file in files if has_block(file, own.launch.block)]


def overridden_launches(own: Started, side: Launchers) -> list[Started]:
    launches = (other for file in _files_under(own, side) for other in launches_of(side, file))
    if _is_main_command(own):
        return list(filter(_is_main_command, launches))
    return [other for other in launches if other.launch.block == own.launch.block]


def is_overriding(own: Started, side: Launchers) -> bool:
    return _is_always_merged(own.path) and bool(_files_under(own, side))


def _of_its_image(new: Started, base: Launchers) -> list[Started]:
    """The launches that a service had from its image, and that its own key now replaces."""
    replaced = {"entrypoint:": ENTRYPOINT, "command:": "CMD "}.get(new.launch.key)
    service = new.launch.block[-1].removesuffix(":") if replaced and new.launch.block else ""
    known = builds_of(base, new.path).get(service) if service else None
    launches = launches_of_build(base, new.path, known[0]) if known else None
    return [own for own in launches or () if own.launch.key == replaced]


def _is_main_command(of_a_unit: Started) -> bool:
    launch = of_a_unit.launch
    return launch.key == "ExecStart=" or launch.nesting[-1].startswith("ExecStart=")


def pinned_twins(new: Started, side: Launchers) -> list[Started]:
    """The pinned launches in its file with its policy, and with no other command."""
    others = side.at(new.path) if new.launch.pin != PINNED else []
    pinned = (own for own in others if own.launch.pin == PINNED and own.identity == new.identity)
    return [own for own in pinned if own.launch.runs in ("", new.launch.runs) and own.launch.policy]


def _bare(side: Launchers, file: TextFile) -> Iterator[StartCommand]:
    """The commands that are no launch, and that no launch beside them wraps."""
    for start in starts_in(file):
        if not any(start.is_confined_by(own.launch) for own in launches_of(side, file)):
            yield start


def _same_command(head: Launchers, start: StartCommand) -> Override | None:
    steps = steps_of(start.command)
    near = (own for step in steps for own in head.in_files_with(program_of(step)))
    for own in dict.fromkeys(own for own in near if own.launch.program == "launcher"):
        confined = [own.launch.runs]
        # An image's ENTRYPOINT confines its CMD, but not in another stage, or once it is replaced.
        is_without_it = start.replaces_entrypoint or own.path == start.file.path
        if own.launch.key == ENTRYPOINT and is_without_it:
            confined += _wrapped_by(own, head)
        for runs in confined:
            is_run = any(has_command(step, runs) for step in steps)
            if is_run and may_run_same_code(start, own.path, runs, head):
                return Override(start.file, start.span, own, runs_alone(runs, also=True))
    return None


def _same_container(head: Launchers, start: StartCommand) -> Override | None:
    """A patch repeats the names of an object and its container, and gives that a new command."""
    if not (start.key == "command:" and start.file.has_any(["containers:"])):
        return None
    block = list(Nesting(start.file.code).above(start.span[0] + 1)[:-1])
    for own in head.in_files_with("containers:"):
        if own.launch.block == block and own.path != start.file.path:
            why = f"this command replaces the launcher in {word(relative(own.path))}"
            return Override(start.file, start.span, own, why)
    return None


@lru_cache(maxsize=64)
def _wrapped_by(entrypoint: Started, head: Launchers) -> list[str]:
    image = head.file_at(entrypoint.path)
    defaults = (own for own in (starts_in(image) if image else ()) if own.key != ENTRYPOINT)
    return [own.command for own in defaults if own.is_confined_by(entrypoint.launch)]


def _replaced_entrypoint(
    head: Launchers, start: StartCommand, olds: Mapping[str, TextFile]
) -> Override | None:
    """An entrypoint over an image's launcher. A new service may be for tests, say."""
    images = [start.file] if start.ends_an_image else []
    if start.key == "entrypoint:" and is_known_service(head, start, olds.get(start.file.path)):
        images += build_files(head, start)
    for own in (own for image in images for own in launches_of(head, image)):
        if own.launch.key == ENTRYPOINT:
            why = f"this entrypoint replaces the launcher in {word(relative(own.path))}"
            return Override(start.file, start.span, own, why)
    return None


def _former_arguments(
    head: Launchers, start: StartCommand, old: TextFile | None
) -> Override | None:
    """A container's `args` went to its image's ENTRYPOINT. As its `command`, they replace that."""
    if not (old and start.replaces_entrypoint and start.command in arguments_in(old.code)):
        return None
    for own in head.in_files_with(ENTRYPOINT):
        if own.launch.key == ENTRYPOINT and own.launch.is_prefix and "args:" not in start.block:
            why = f"as a command, this replaces the launcher in {word(relative(own.path))}"
            return Override(start.file, start.span, own, why)
    return None


def _hooks_off(head: Launchers, new: TextFile, old: TextFile | None) -> Iterator[Override]:
    folder, name = os.path.split(new.path)
    found = HOOKS_OFF.search(new.text) if name in _AGENT_SETTINGS else None
    if found and not (old and HOOKS_OFF.search(old.text)):
        others = (os.path.join(folder, other) for other in _AGENT_SETTINGS if other != name)
        for file in filter(None, map(head.file_at, others)):
            for own in launches_of(head, file):
                yield Override(new, found.span(), own, "this switches qed's hook off")


def _patched_commands(head: Launchers, new: TextFile, old: TextFile | None) -> Iterator[Override]:
    """A JSON patch of a container's command, where the pod that it names has a launch."""
    found = _PATCH_OF_A_COMMAND.search(new.text) if new.has_any(["/containers/"]) else None
    if not found or (old and _patches_in(old) == _patches_in(new)):
        return
    pods = [own for own in head.in_files_with("containers:") if own.launch.key.endswith(":")]
    names = re.findall(r"\bname: *([\w.-]+)", new.code)  # a file of its own names no target
    for own in [own for own in pods if not names or own.launch.nesting[0] in names][:1]:
        why = f"this patch alters the launcher in {word(relative(own.path))}"
        yield Override(new, found.span(), own, why)


def _patches_in(file: TextFile) -> list[str]:
    return [step for step in re.split(r"\bop\b", file.code) if _PATCH_OF_A_COMMAND.search(step)]
