"""The commands of images, services and units, and the files that they build on."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import START_KEY, START_KEYS, command_at, command_words
from sharness_lint.pins.context import block_around, is_manifest
from sharness_lint.pins.launch import Launch

_START = re.compile(f"(?m)^{START_KEY.pattern}")
_BUILD_FOLDER = re.compile(r"\b(?:build|context):[ \t]*[\"']?([\w./-]+)")
_STAGE = re.compile(r"FROM +(?:--\S+ +)*(\S+)")
_COMPOSE_FILES = [f"{tool}compose.{end}" for tool in ("", "docker-") for end in ("yaml", "yml")]


class Start(NamedTuple):
    """The command of an image, a service or a unit."""

    key: str
    command: str
    file: TextFile
    span: Span
    block: str  # its stage, its service or its container
    reach: Span  # where a launcher that wraps it may stand

    @property
    def replaces_entrypoint(self) -> bool:
        is_of_a_pod = self.key == "command:" and self.file.has_any(["containers:"])
        return self.key == "entrypoint:" or is_of_a_pod

    def is_under(self, launch: Launch) -> bool:
        start, end = self.reach if launch.is_prefix else self.span
        return start <= launch.span[0] < end


def starts_in(file: TextFile) -> Iterator[Start]:
    text = file.code if is_manifest(file.path) and file.has_any(START_KEYS) else ""
    for found in _START.finditer(text):
        at, block = found.start("key"), block_around(text, found.start("key"))
        is_probe = block.lstrip().startswith("exec:")
        if found["key"] != "args:" and not is_probe:
            end = command_at(text, at)[1]
            command = command_words(text[found.end() : end])
            yield Start(found["key"], command, file, (at, end), block, _reach(text, at, block))


def _reach(text: str, at: int, block: str) -> Span:
    """A stage that builds on another one of its file inherits that one's ENTRYPOINT."""
    start = text.find(block, max(at - len(block), 0))
    stage = _STAGE.match(block)
    inherits = stage and re.search(rf"(?i) AS +{re.escape(stage[1])}\s", text)
    return 0 if inherits else start, start + len(block)


def compose_files_beside(side: Launchers, path: str) -> Iterator[TextFile]:
    """Those that Compose merges another file into."""
    others = (os.path.join(os.path.dirname(path), name) for name in _COMPOSE_FILES)
    return filter(None, (side.file_at(other) for other in others if other != path))


def is_known_service(side: Launchers, start: Start, old: TextFile | None) -> bool:
    files = filter(None, (old, *compose_files_beside(side, start.file.path)))
    return any(_namesake(start, file) for file in files)


def build_files(side: Launchers, start: Start) -> Iterator[TextFile]:
    """The Dockerfiles that a service is built from."""
    merged = (_namesake(start, file) for file in compose_files_beside(side, start.file.path))
    folders = _BUILD_FOLDER.findall("\n".join((start.block, *merged)))
    paths = (os.path.join(os.path.dirname(start.file.path), at, "Dockerfile") for at in folders)
    return filter(None, (side.file_at(os.path.normpath(path)) for path in paths))


def _namesake(start: Start, file: TextFile) -> str:
    """The text of the service of the same name in a file, if it has one."""
    name = start.block.strip().partition("\n")[0].strip()
    first_key = re.search(rf"(?m)^[ \t]*{re.escape(name)}\s*\n[ \t]+", file.code)
    return block_around(file.code, first_key.end()) if first_key else ""
