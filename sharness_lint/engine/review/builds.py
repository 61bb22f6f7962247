"""The launch that a Compose service gets from the image that it builds."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.engine.review.calls import launches_of
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.services import compose_files_beside, starts_in
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.project.names import YAML_ENDINGS

_FROM = re.compile(r"(?im)^FROM +(?:--\S+ +)*(\S+)(?: +AS +(\S+))?")


class Stage(NamedTuple):
    name: str
    parent: str
    span: Span


class Build(NamedTuple):
    context: str = "."
    dockerfile: str = "Dockerfile"
    target: str = ""  # empty for the last stage


def stages_in(image: TextFile) -> list[Stage]:
    found = list(_FROM.finditer(image.code))
    ends = [*(own.start() for own in found[1:]), len(image.code)]
    return [
        Stage(own[2] or "", own[1], (own.start(), end))
        for own, end in zip(found, ends, strict=False)
    ]


def launches_of_stage(side: Launchers, image: TextFile, target: str) -> list[Started]:
    """Those in its ENTRYPOINT and CMD, which it may inherit from an earlier stage."""
    commands: dict[str, Span] = {}
    for name, parent, (start, end) in reversed(stages_in(image)):
        if target in ("", name):
            own = {s.key: s.span for s in starts_in(image) if start <= s.span[0] < end}
            commands, target = own | commands, parent
    return [
        own
        for own in launches_of(side, image)
        if any(start <= own.launch.span[0] < end for start, end in commands.values())
    ]


def launches_of_build(side: Launchers, path: str, build: Build) -> list[Started] | None:
    """None if the Dockerfile is not in the repository. `path` is that of the Compose file."""
    dockerfile = os.path.join(os.path.dirname(path), build.context, build.dockerfile)
    image = side.file_at(os.path.normpath(dockerfile))
    return launches_of_stage(side, image, build.target) if image else None


def builds_of(side: Launchers, path: str) -> dict[str, tuple[Build, Span]]:
    """By service, for a Compose file on top of the main one beside it. The file may be missing."""
    found: dict[str, tuple[Build, Span]] = {}
    for file in filter(None, (*compose_files_beside(side, path), side.file_at(path))):
        for service, given, span in _builds_in(file):
            inherited = found[service][0] if service in found else Build()
            found[service] = inherited._replace(**given), span if file.path == path else (0, 0)
    return found


def may_build(file: TextFile) -> bool:
    return (
        file.path.endswith(YAML_ENDINGS) and file.has_any(["build:"]) and "services:" in file.text
    )


def _builds_in(file: TextFile) -> Iterator[tuple[str, dict[str, str], Span]]:
    from sharness_lint.formats.embedded.yaml_nodes import UnreadableError, compose, member

    with suppress(UnreadableError):
        top = compose(file.text, 0) if may_build(file) else None
        for name, service in member(top, "services").members() if top else ():
            if (build := member(service, "build")).end:
                given = {key.text: value.text for key, value in build.members()}
                given = {key: given[key] for key in Build._fields if key in given}
                yield (
                    name.text,
                    {"context": build.text} if build.text else given,
                    (name.start, name.end),
                )
