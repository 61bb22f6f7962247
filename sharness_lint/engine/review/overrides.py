"""New lines that take a launch elsewhere out of use, such as a unit's drop-in."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.source import Span
from sharness_lint.core.text import word
from sharness_lint.engine.review.builds import builds_of, compose_files_beside
from sharness_lint.engine.review.calls import launches_of
from sharness_lint.engine.review.commands import (
    has_command,
    is_named_more_often,
    program_of,
    steps_of,
)
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import (
    StartCommand,
    arguments_in,
    starts_in,
)
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import AGENT_SETTINGS, MCP_SETTINGS, TextFile
from sharness_lint.engine.review.unconfined import runs_alone
from sharness_lint.pins.command import ENTRYPOINT
from sharness_lint.pins.context import Nesting, is_dockerfile
from sharness_lint.pins.trigger import HOOKS_OFF

_PATCH_OF_A_COMMAND = re.compile(r"/containers/\d+/(?:command|args)\b(?!/-)")  # `/-` only appends
_COMMON_PROGRAM = re.compile(r"npm|yarn|pnpm|make|(?:main|app|index|server|manage)(?:\.\w+)?")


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
        yield from _bare_servers(head, file, olds.get(file.path))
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
        elif own.launch.key == "command:" and own.launch.is_prefix:
            confined += _arguments_of(own, head)
        for runs in confined:
            is_run = any(has_command(step, runs) for step in steps)
            if is_run and _may_run_same_code(start, own.path, runs, head):
                return Override(start.file, start.span, own, runs_alone(runs, also=True))
    return None


def _may_run_same_code(start: StartCommand, launch_path: str, runs: str, side: Launchers) -> bool:
    """Whether a command may start what a launch confines, and not a namesake in another image."""
    path = start.file.path
    if image := start.file if is_dockerfile(path) else _image_of(side, start):
        return is_within(launch_path, os.path.dirname(image.path))
    is_drop_in = os.path.basename(os.path.dirname(path)) == os.path.basename(launch_path) + ".d"
    is_override = is_drop_in or _is_known_service(side, start, None)
    return is_override or not _COMMON_PROGRAM.fullmatch(program_of(runs))


def _image_of(side: Launchers, start: StartCommand) -> TextFile | None:
    build = builds_of(side, start.file.path).get(start.service)
    return side.file_at(build.dockerfile) if build else None


def _is_known_service(side: Launchers, start: StartCommand, old: TextFile | None) -> bool:
    files = filter(None, (old, *compose_files_beside(side, start.file.path)))
    return any(re.search(rf"(?m)^[ \t]*{re.escape(start.service)}:\s*\n", f.code) for f in files)


def _same_container(head: Launchers, start: StartCommand) -> Override | None:
    """A patch repeats the names of an object and its container, and gives that a new command."""
    if not (start.key == "command:" and start.file.has_any(["containers:"])):
        return None
    block = Nesting(start.file.code).above(start.span[0] + 1)[:-1]
    own = _pods(head).get(block)
    if not own or own.path == start.file.path or "{{" in "".join(block):  # a template is no patch
        return None
    why = f"this command replaces the launcher in {word(relative(own.path))}"
    return Override(start.file, start.span, own, why)


@lru_cache(maxsize=1)
def _pods(head: Launchers) -> dict[tuple[str, ...], Started]:
    """The launches of containers, by the lines that name the object and the container."""
    launches = head.in_files_with("containers:")
    return {tuple(own.launch.block): own for own in launches if own.launch.service}


@lru_cache(maxsize=64)
def _wrapped_by(entrypoint: Started, head: Launchers) -> list[str]:
    image = head.file_at(entrypoint.path)
    defaults = (own for own in (starts_in(image) if image else ()) if own.key != ENTRYPOINT)
    return [own.command for own in defaults if own.is_confined_by(entrypoint.launch)]


def _arguments_of(container: Started, head: Launchers) -> list[str]:
    file = head.file_at(container.path)
    starts = (
        own for own in (starts_in(file) if file else ()) if own.is_confined_by(container.launch)
    )
    return [arguments for start in starts for arguments in arguments_in(start.block)]


def _replaced_entrypoint(
    head: Launchers, start: StartCommand, olds: Mapping[str, TextFile]
) -> Override | None:
    """An entrypoint over an image's launcher. A new service may be for tests, say."""
    images = [start.file] if start.ends_an_image else []
    if start.key == "entrypoint:" and _is_known_service(head, start, olds.get(start.file.path)):
        images += filter(None, [_image_of(head, start)])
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
    found = HOOKS_OFF.search(new.text) if name in AGENT_SETTINGS else None
    if found and not (old and HOOKS_OFF.search(old.text)):
        others = (os.path.join(folder, other) for other in AGENT_SETTINGS if other != name)
        for file in (
            *filter(None, map(head.file_at, others)),
            *head.files_like("hooks/hooks.json"),
        ):
            for own in launches_of(head, file):
                yield Override(new, found.span(), own, "this switches qed's hook off")


def _bare_servers(head: Launchers, new: TextFile, old: TextFile | None) -> Iterator[Override]:
    """One agent's settings gain an MCP server that another's have under a launcher."""
    if os.path.basename(new.path) not in MCP_SETTINGS or launches_of(head, new):
        return
    for own in head.in_mcp_settings():
        if own.launch.runs and is_named_more_often(own.launch.runs, old, new):
            yield Override(new, (0, 0), own, runs_alone(own.launch.runs, also=True))


def _patched_commands(head: Launchers, new: TextFile, old: TextFile | None) -> Iterator[Override]:
    """A JSON patch of a container's command, where the pod that it names has a launch."""
    found = _PATCH_OF_A_COMMAND.search(new.text) if new.has_any(["/containers/"]) else None
    if not found or (old and _patches_in(old) == _patches_in(new)):
        return
    # A patch in a file of its own has its target in the kustomization.
    listing = head.file_at(os.path.join(os.path.dirname(new.path), "kustomization.yaml"))
    names = re.findall(r"\bname: *([\w.-]+)", new.code + (listing.code if listing else ""))
    for own in [own for block, own in _pods(head).items() if not names or block[0] in names][:1]:
        why = f"this patch alters the launcher in {word(relative(own.path))}"
        yield Override(new, found.span(), own, why)


def _patches_in(file: TextFile) -> list[str]:
    return [step for step in re.split(r"\bop\b", file.code) if _PATCH_OF_A_COMMAND.search(step)]
