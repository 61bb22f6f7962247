"""The commands of images, services and units, and the files that they build on."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.paths import is_within
from sharness_lint.core.source import Span
from sharness_lint.engine.review.commands import program_of
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import (
    ENTRYPOINT,
    LONGEST_COMMAND,
    START_KEY,
    START_KEYS,
    command_at,
    command_words,
)
from sharness_lint.pins.context import block_around, is_dockerfile, is_manifest
from sharness_lint.pins.launch import Launch

_START = re.compile(f"(?m)^{START_KEY.pattern}")
_BUILD_FOLDER = re.compile(r"\b(?:build|context):[ \t]*[\"']?([\w./-]+)")
_STAGE = re.compile(r"FROM +(?:--\S+ +)*(\S+)")
_COMMON_PROGRAM = re.compile(r"npm|yarn|pnpm|make|(?:main|app|index|server|manage)(?:\.\w+)?")
_COMPOSE_FILES = [f"{tool}compose.{end}" for tool in ("", "docker-") for end in ("yaml", "yml")]


class StartCommand(NamedTuple):
    """The command of an image, a service or a unit."""

    key: str
    command: str
    file: TextFile
    span: Span
    block: str  # its stage, its service or its container
    reach: Span  # where a launcher that wraps it may stand

    @property
    def replaces_entrypoint(self) -> bool:
        """Whether its service or container runs without the image's ENTRYPOINT."""
        is_of_a_pod = self.key == "command:" and self.file.has_any(["containers:"])
        return "entrypoint:" in self.block or is_of_a_pod

    @property
    def ends_an_image(self) -> bool:
        """Whether it is the ENTRYPOINT of a last stage, which builds on an earlier one."""
        code = self.file.code
        is_last = self.key == ENTRYPOINT and "\nFROM" not in code[self.span[0] :]
        return is_last and _builds_on_a_stage(code, self.block)

    def is_confined_by(self, launch: Launch) -> bool:
        start, end = self.reach if launch.is_prefix or launch.key == "args:" else self.span
        return start <= launch.span[0] < end


@lru_cache(maxsize=8)  # each command of a file may ask for those of an image
def starts_in(file: TextFile) -> list[StartCommand]:
    return list(_starts_in(file))


def _starts_in(file: TextFile) -> Iterator[StartCommand]:
    text = file.code if is_manifest(file.path) and file.has_any(START_KEYS) else ""
    for found in _START.finditer(text):
        at, block = found.start("key"), block_around(text, found.start("key"))
        is_probe = block.lstrip().startswith("exec:")
        if found["key"] != "args:" and not is_probe:
            end = command_at(text, at)[1]
            rest_of_line = text[end : end + LONGEST_COMMAND].partition("\n")[0]
            parts = text[found.end() : end], rest_of_line, *arguments_in(block)
            command = command_words(" ".join(parts))
            yield StartCommand(
                found["key"], command, file, (at, end), block, _reach(text, at, block)
            )


def arguments_in(text: str) -> list[str]:
    """The words under each `args` of a container. Compose has that key for a build."""
    keys = re.finditer(r"\bargs:", text) if "build:" not in text else ()
    return [command_words(text[key.end() : command_at(text, key.start())[1]]) for key in keys]


def _reach(text: str, at: int, block: str) -> Span:
    """A stage that builds on another one of its file inherits that one's ENTRYPOINT."""
    start = text.find(block, max(at - len(block), 0))
    inherits = _builds_on_a_stage(text, block) and ENTRYPOINT not in block
    return (0 if inherits else start), start + len(block)


def _builds_on_a_stage(text: str, block: str) -> bool:
    stage = _STAGE.match(block)
    return bool(stage and re.search(rf"(?i) AS +{re.escape(stage[1])}\s", text))


def compose_files_beside(side: Launchers, path: str) -> Iterator[TextFile]:
    """Those that Compose merges another file into."""
    others = (os.path.join(os.path.dirname(path), name) for name in _COMPOSE_FILES)
    return filter(None, (side.file_at(other) for other in others if other != path))


def may_run_same_code(start: StartCommand, launch_path: str, runs: str, side: Launchers) -> bool:
    """Whether a command may start what a launch confines, and not a namesake in another image."""
    path = start.file.path
    if is_dockerfile(path):
        return is_within(launch_path, os.path.dirname(path))
    if images := list(build_files(side, start)):
        return any(is_within(launch_path, os.path.dirname(image.path)) for image in images)
    is_drop_in = os.path.basename(os.path.dirname(path)) == os.path.basename(launch_path) + ".d"
    is_override = is_drop_in or is_known_service(side, start, None)
    return is_override or not _COMMON_PROGRAM.fullmatch(program_of(runs))


def is_known_service(side: Launchers, start: StartCommand, old: TextFile | None) -> bool:
    files = filter(None, (old, *compose_files_beside(side, start.file.path)))
    return any(_namesake(start, file) for file in files)


def build_files(side: Launchers, start: StartCommand) -> Iterator[TextFile]:
    """The Dockerfiles that a service is built from."""
    merged = (_namesake(start, file) for file in compose_files_beside(side, start.file.path))
    folders = _BUILD_FOLDER.findall("\n".join((start.block, *merged)))
    paths = (os.path.join(os.path.dirname(start.file.path), at, "Dockerfile") for at in folders)
    return filter(None, (side.file_at(os.path.normpath(path)) for path in paths))


def _namesake(start: StartCommand, file: TextFile) -> str:
    """The text of the service of the same name in a file, if it has one."""
    name = start.block.strip().partition("\n")[0].strip()
    first_key = re.search(rf"(?m)^[ \t]*{re.escape(name)}\s*\n[ \t]+", file.code)
    return block_around(file.code, first_key.end()) if first_key else ""
