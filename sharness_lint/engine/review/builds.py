"""The image that a Compose service builds, and the launch that it gets from that."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.engine.review.calls import launches_of
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import stages_in, starts_in
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.launch import by_default
from sharness_lint.project.names import YAML_ENDINGS

_COMPOSE_FILES = [f"{tool}compose.{end}" for tool in ("", "docker-") for end in ("yaml", "yml")]
_DEFAULTS = {"context": ".", "dockerfile": "Dockerfile", "target": ""}


class Build(NamedTuple):
    dockerfile: str
    target: str  # empty for the last stage
    span: Span  # of its service's name

    def launches(self, side: Launchers) -> list[Started]:
        image = side.file_at(self.dockerfile)
        return launches_of_stage(side, image, self.target) if image else []


def launches_of_stage(side: Launchers, image: TextFile, target: str) -> list[Started]:
    """Those in its ENTRYPOINT and CMD, which it may inherit from the stages that it builds on."""
    commands: dict[str, Span] = {}
    wanted = target
    for name, parent, (start, end) in reversed(stages_in(image)):
        if wanted in ("", name):
            inherited = {s.key: s.span for s in starts_in(image) if start <= s.span[0] < end}
            commands, wanted = inherited | commands, parent
    return [
        own
        for own in launches_of(side, image)
        if any(start <= own.launch.span[0] < end for start, end in commands.values())
    ]


def compose_files_beside(side: Launchers, path: str) -> Iterator[TextFile]:
    """Those that Compose merges another file into."""
    others = (os.path.join(os.path.dirname(path), name) for name in _COMPOSE_FILES)
    return filter(None, (side.file_at(other) for other in others if other != path))


@lru_cache(maxsize=8)  # each service of a file asks
def builds_of(side: Launchers, path: str) -> dict[str, Build]:
    """By service, for a Compose file on top of the main one beside it. The file may be missing."""
    merged: dict[str, dict[str, str]] = {}
    spans: dict[str, Span] = {}
    for file in filter(None, (*compose_files_beside(side, path), side.file_at(path))):
        for service, span, keys in _builds_in(file):
            merged[service] = merged.get(service, _DEFAULTS) | keys
            spans[service] = span if file.path == path else (0, 0)
    folder = os.path.dirname(path)
    return {
        service: Build(
            os.path.normpath(os.path.join(folder, keys["context"], keys["dockerfile"])),
            keys["target"],
            spans[service],
        )
        for service, keys in merged.items()
    }


def may_build(file: TextFile) -> bool:
    is_compose = "compose" in os.path.basename(file.path) or file.has_any(["services:"])
    return file.path.endswith(YAML_ENDINGS) and is_compose and file.has_any(["build:"])


def _builds_in(file: TextFile) -> Iterator[tuple[str, Span, dict[str, str]]]:
    if not may_build(file):
        return
    from sharness_lint.formats.embedded.yaml_nodes import UnreadableError, compose, member

    with suppress(UnreadableError):
        top = compose(file.text, 0)
        # In Compose's first format, the services stand at the top.
        for name, service in (member(top, "services").members() or top.members()) if top else ():
            if (build := member(service, "build")).end:
                keys = {key.text: value.text for key, value in build.members()}
                keys = keys or {"context": build.text}
                yield name.text, (name.start, name.end), {k: by_default(v) for k, v in keys.items()}
