"""New lines that take a launch in another file out of use, such as a unit's drop-in."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sharness_lint.core.paths import relative
from sharness_lint.core.source import Span
from sharness_lint.core.text import word
from sharness_lint.engine.review.calls import calls_in
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.engine.review.unconfined import program_of, runs_alone, starts_like
from sharness_lint.pins.command import START_KEY, START_KEYS, command_at, command_words
from sharness_lint.pins.context import UNIT_ENDINGS, block_around, is_dockerfile
from sharness_lint.pins.trigger import HOOKS_OFF
from sharness_lint.project.names import YAML_ENDINGS

_START = re.compile(f"(?m)^{START_KEY.pattern}")
_BUILD_FOLDER = re.compile(r"\b(?:build|context):[ \t]*[\"']?([\w./-]+)")
_AGENT_SETTINGS = ("settings.json", "settings.local.json")


class Override(NamedTuple):
    file: TextFile
    span: Span
    bypassed: Started
    why: str


class _Start(NamedTuple):
    """The command of an image, a service or a unit."""

    key: str
    command: str
    file: TextFile
    span: Span


def added_overrides(
    head: Launchers, olds: Mapping[str, TextFile], news: Mapping[str, TextFile]
) -> Iterator[Override]:
    before = Counter((own.key, own.command) for file in olds.values() for own in _starts(file))
    for file in (file for file in news.values() if not file.is_excluded):
        yield from _hooks_off(head, file, olds.get(file.path))
        for start in _starts(file):
            if before[start.key, start.command]:
                before[start.key, start.command] -= 1
            elif found := _bare_command(head, start) or list(_other_entrypoint(head, start)):
                yield from () if _is_confined(head, start) else found


def _with_calls(head: Launchers, file: TextFile) -> list[Started]:
    return [*head.in_file(file), *calls_in(file, head)]


def _is_confined(head: Launchers, start: _Start) -> bool:
    """Whether it is a launch itself, or may be the command that one in its file wraps."""
    launches = (own.launch for own in _with_calls(head, start.file))
    return any(own.is_prefix or start.span[0] <= own.span[0] < start.span[1] for own in launches)


def _bare_command(head: Launchers, start: _Start) -> list[Override]:
    name = program_of(start.command)
    for own in head.in_files_with(name) if name else ():
        if own.launch.program == "launcher" and starts_like(start.command, own.launch.runs):
            return [Override(start.file, start.span, own, runs_alone(own.launch.runs, also=True))]
    return []


def _other_entrypoint(head: Launchers, start: _Start) -> Iterator[Override]:
    service = block_around(start.file.text, start.span[0]) if start.key == "entrypoint:" else ""
    for folder in _BUILD_FOLDER.findall(service):
        image = os.path.join(os.path.dirname(start.file.path), folder, "Dockerfile")
        dockerfile = head.file_at(os.path.normpath(image))
        for own in _with_calls(head, dockerfile) if dockerfile else ():
            if own.launch.key == "ENTRYPOINT ":
                why = f"this entrypoint replaces the launcher in {word(relative(own.path))}"
                yield Override(start.file, start.span, own, why)


def _hooks_off(head: Launchers, new: TextFile, old: TextFile | None) -> Iterator[Override]:
    folder, name = os.path.split(new.path)
    found = HOOKS_OFF.search(new.text) if name in _AGENT_SETTINGS else None
    if found and not (old and HOOKS_OFF.search(old.text)):
        others = (os.path.join(folder, other) for other in _AGENT_SETTINGS if other != name)
        files = filter(None, map(head.file_at, others))
        for own in (own for file in files for own in _with_calls(head, file)):
            yield Override(new, found.span(), own, "this switches qed's hook off")


def _starts(file: TextFile) -> Iterator[_Start]:
    is_manifest = is_dockerfile(file.path) or file.path.endswith((*YAML_ENDINGS, *UNIT_ENDINGS))
    text = file.code if is_manifest and file.has_any(START_KEYS) else ""
    for found in _START.finditer(text):
        end = command_at(text, found.start("key"))[1]
        is_probe = block_around(text, found.start("key")).lstrip().startswith("exec:")
        if found["key"] != "args:" and not is_probe:
            command = command_words(text[found.end() : end])
            yield _Start(found["key"], command, file, (found.start("key"), end))
