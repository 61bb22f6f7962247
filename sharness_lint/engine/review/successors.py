"""Which launch takes another's place: a drop-in or an override that comes, or one that goes."""

import os
import re
from collections import defaultdict
from functools import lru_cache

from sharness_lint.engine.review.builds import builds_of, compose_files_beside
from sharness_lint.engine.review.calls import launches_of
from sharness_lint.engine.review.commands import has_block
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import starts_in
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import ENTRYPOINT
from sharness_lint.pins.launch import PINNED

_IN_AN_IMAGE = {"entrypoint:": ENTRYPOINT, "command:": "CMD "}  # what a service's keys replace


def superseded_by(new: Started, base: Launchers, head: Launchers) -> Started | None:
    """The launch that a new one stands in for."""
    found = _in_files_under(new, head) if is_always_merged(new.path) else []
    found = found or _in_its_image(new, base) or _around_same_server(new, base)[:1]
    return found[0] if len(found) == 1 else pinned_twin(new, head)


def fallback_for(gone: Started, head: Launchers) -> Started | None:
    """The launch that one which is gone had overridden."""
    service, files = gone.launch.service, files_under(gone, head)
    starts = (own for file in (*files, head.file_at(gone.path)) if file for own in starts_in(file))
    has_a_command = any((own.service, own.key) == (service, gone.launch.key) for own in starts)
    found = _in_files_under(gone, head) or ([] if has_a_command else _in_its_image(gone, head))
    return next(iter(found), None)


def pinned_twin(new: Started, side: Launchers) -> Started | None:
    """A pinned launch in its file with its policy, and with no other command."""
    others = side.at(new.path) if new.launch.pin != PINNED else []
    pinned = (own for own in others if own.launch.pin == PINNED and own.identity == new.identity)
    runs = "", new.launch.runs
    return next((own for own in pinned if own.launch.policy and own.launch.runs in runs), None)


def is_always_merged(path: str) -> bool:
    """Whether systemd or Compose lays a file over another, with nobody asking for it."""
    return re.search(r"\.service\.d[/\\].*\.conf$|\.override\.ya?ml$", path) is not None


def is_put_aside(old_path: str, new_path: str) -> bool:
    """Whether a drop-in or an override has a new name, under which it is no longer one."""
    is_renamed = new_path.startswith(os.path.splitext(old_path)[0])
    return is_renamed and is_always_merged(old_path) and not is_always_merged(new_path)


def files_under(own: Started, side: Launchers) -> list[TextFile]:
    """Those with the unit or the service whose command a launch overrides."""
    folder, name = os.path.split(own.path)
    if folder.endswith(".service.d") and _is_main_command(own):
        return side.files_like(folder.removesuffix(".d"))
    if not (re.search(r"compose\..+\.ya?ml$", name) and own.launch.service):
        return []
    return [f for f in compose_files_beside(side, own.path) if has_block(f, own.launch.block)]


def _in_files_under(own: Started, side: Launchers) -> list[Started]:
    launches = (other for file in files_under(own, side) for other in launches_of(side, file))
    if _is_main_command(own):
        return list(filter(_is_main_command, launches))
    return [other for other in launches if other.launch.block == own.launch.block]


def _in_its_image(own: Started, side: Launchers) -> list[Started]:
    """Those in a service's image that the service's launch replaces."""
    service, replaced = own.launch.service, _IN_AN_IMAGE.get(own.launch.key)
    build = builds_of(side, own.path).get(service) if service else None
    return (
        [other for other in build.launches(side) if other.launch.key == replaced] if build else []
    )


def _around_same_server(new: Started, base: Launchers) -> list[Started]:
    """The launches of qed that wrapped the same MCP server, for this agent or another."""
    if new.launch.program != "qed" or not new.launch.runs:
        return []
    return _by_server(base, new.path).get(_unversioned(new), [])


@lru_cache(maxsize=2)  # each new server of a file asks
def _by_server(base: Launchers, path: str) -> dict[tuple[str, ...], list[Started]]:
    found = defaultdict(list)
    for own in (*base.at(path), *base.in_mcp_settings()):
        found[_unversioned(own)].append(own)
    return found


def _unversioned(own: Started) -> tuple[str, ...]:
    words = re.sub(r"(?<=\w)(?:@|==)\S+", "", own.launch.runs).split()
    return tuple(word for word in words if not word.startswith("-"))


def _is_main_command(of_a_unit: Started) -> bool:
    launch = of_a_unit.launch
    return launch.key == "ExecStart=" or launch.nesting[-1].startswith("ExecStart=")
