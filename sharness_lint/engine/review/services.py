"""The commands of images, services and units."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sharness_lint.core.source import Span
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
_FROM = re.compile(r"(?im)^FROM +(?:--\S+ +)*(\S+)(?: +AS +(\S+))?")


class Stage(NamedTuple):
    name: str
    parent: str
    span: Span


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
        is_last = self.key == ENTRYPOINT and "\nFROM" not in self.file.code[self.span[0] :]
        return is_last and _builds_on_a_stage(self.file, self.span[0])

    @property
    def service(self) -> str:
        return self.block.strip().partition("\n")[0].strip().removesuffix(":")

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
                found["key"], command, file, (at, end), block, _reach(file, at, block)
            )


def arguments_in(text: str) -> list[str]:
    """The words under each `args` of a container. Compose has that key for a build."""
    keys = re.finditer(r"\bargs:", text) if "build:" not in text else ()
    return [command_words(text[key.end() : command_at(text, key.start())[1]]) for key in keys]


def _reach(file: TextFile, at: int, block: str) -> Span:
    """A stage that builds on another one of its file inherits that one's ENTRYPOINT."""
    start = file.code.find(block, max(at - len(block), 0))
    inherits = _builds_on_a_stage(file, at) and ENTRYPOINT not in block
    return (0 if inherits else start), start + len(block)


def _builds_on_a_stage(file: TextFile, at: int) -> bool:
    stages = [stage for stage in stages_in(file) if stage.span[0] <= at]
    return any(stage.name == stages[-1].parent for stage in stages)


@lru_cache(maxsize=8)
def stages_in(file: TextFile) -> list[Stage]:
    """Empty for what is no Dockerfile."""
    found = list(_FROM.finditer(file.code)) if is_dockerfile(file.path) else []
    borders = pairwise([*(own.start() for own in found), len(file.code)])
    return [Stage(own[2] or "", own[1], span) for own, span in zip(found, borders, strict=True)]
