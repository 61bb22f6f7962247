"""The launches in the files of one side of a change. A file is read when it is first asked for."""

import os
from collections.abc import Container, Iterator
from functools import cache, cached_property, lru_cache, partial

from sharness_lint.core.source import Span
from sharness_lint.engine.inventory.model import MENTIONS_PINS
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.steering import with_copied_policy
from sharness_lint.engine.review.texts import MCP_SETTINGS, TextFile, text_of
from sharness_lint.pins.command import command_words
from sharness_lint.pins.context import Nesting, is_manifest, live_code
from sharness_lint.pins.keywords import FLAG
from sharness_lint.pins.launch import NO_PIN, PINNED, Launch
from sharness_lint.pins.launches import KEYWORDS, find_launches
from sharness_lint.pins.text import hashes_in

_KEPT_FILES = 8


class Launchers:
    def __init__(self, sides: Sides, side: Snapshot, ceilings: Container[str]) -> None:
        self._sides, self._side = sides, side
        self.policies = Policies(side, ceilings)
        # Each launch of a file asks for it, and what is worked out from a file is kept with it.
        self.file_at = lru_cache(maxsize=_KEPT_FILES)(partial(text_of, sides, side))
        self._filled = cache(self._with_all_arguments)
        self._by_path: dict[str, list[Started]] = {}

    def in_file(self, file: TextFile) -> list[Started]:
        if file.path not in self._by_path:
            self._by_path[file.path] = self._find(file)
        return self._by_path[file.path]

    def files_like(self, written: str) -> list[TextFile]:
        """Those whose paths end most like a written one."""
        return list(filter(None, map(self.file_at, self.policies.files_ending_like(written))))

    def hooks_of_qed(self) -> Iterator[Started]:
        """In any file. This reads them all."""
        files = (self.file_at(target.path) for target in self._side.files())
        launches = (own for f in files if f and f.has_any(["qed"]) for own in self.in_file(f))
        return (own for own in launches if own.launch.trigger)

    def resolve(self, path: str) -> str | None:
        return self._side.tree.resolve(path)

    def is_executable(self, path: str) -> bool:
        return self._side.tree.is_executable(path)

    def at(self, path: str) -> list[Started]:
        if path not in self._by_path:
            file = self.file_at(path)
            self._by_path[path] = self._find(file) if file else []
        return self._by_path[path]

    def of_script(self, written: str) -> list[Started]:
        """Those that a call of a script comes to."""
        is_action = written.startswith("./.github/actions/")
        names = (
            [f"{written}/action.{ending}" for ending in ("yml", "yaml")] if is_action else [written]
        )
        found = (own for name in names for own in self._in_files_like(name))
        return [
            own for own in found if own.launch.program != "hash" and not own.launch.is_definition
        ]

    def in_mcp_settings(self) -> list[Started]:
        return [own for name in MCP_SETTINGS for own in self.of_script(name)]

    def pins_in(self, written: str) -> list[Started]:
        return [own for own in self._in_files_like(written) if own.launch.program == "hash"]

    def _in_files_like(self, written: str) -> list[Started]:
        return [own for path in self.policies.files_ending_like(written) for own in self.at(path)]

    def launch_with(self, origin: Started, arguments: str) -> Launch:
        """A script's launch with a call's arguments. For qed they may be any of its flags."""
        launch, words = origin.launch, command_words(arguments)
        if launch.program == "qed" and words:
            launch = self._filled(origin.path, words).get(launch.span, launch)
        return launch.called_with(arguments)

    def _with_all_arguments(self, path: str, words: str) -> dict[Span, Launch]:
        script = self.file_at(path)
        text = script.text.replace('"$@"', words) if script else ""
        return {own.span: own for own in find_launches(path, live_code(path, text), ())}

    def resolved(self, origin: Started, launch: Launch) -> Started | None:
        """A script's launch once a call has filled it in, which may name another policy."""
        if (launch.policy, launch.locked_id) == (origin.launch.policy, origin.launch.locked_id):
            return origin._replace(launch=launch)
        script = self.file_at(origin.path)
        return self.policies.started(script, launch) if script else None

    def in_files_with(self, word: str) -> list[Started]:
        return [own for file in self._files if file.has_any([word]) for own in self.in_file(file)]

    def unpinned(self) -> list[tuple[Started, TextFile]]:
        """Those whose policy no pin fixes, each with its file."""
        files = (f for f in self._files if f.path in self._by_path or not self._is_all_pinned(f))
        return [(own, file) for file in files for own in self.in_file(file) if own.is_unpinned]

    def launches_and_yaml_policies(self) -> Iterator[tuple[Started, TextFile]]:
        """Each with its file. A policy in YAML stands for the launch that mounts it."""
        yield from ((own, file) for file in self._files for own in self.in_file(file))
        for file in filter(None, map(self.file_at, self._side.in_yaml)):
            from sharness_lint.formats.embedded.in_yaml import policies_in_yaml

            parts, nesting = policies_in_yaml(file.text), Nesting(file.code)
            placed = {parts[e.fragment].span: e for e in self._side.in_yaml[file.path]}
            for span, entry in sorted(placed.items()):
                launch = Launch(span, "launcher", nesting=nesting.above(span[0]))
                yield Started(file.path, file.line_at(span[0]), launch, entry), file

    def script_names(self) -> set[str]:
        paths = self._side.found.paths(MENTIONS_PINS)
        return {os.path.basename(path) for path in paths if not is_manifest(path)}

    def _is_all_pinned(self, file: TextFile) -> bool:
        """A quick test that spares most launchers a closer look."""
        hashes = hashes_in(file.data) & self.policies.by_digits.keys()
        return file.text.count("--policy") <= min(len(hashes), file.text.count(FLAG))

    @cached_property
    def _files(self) -> list[TextFile]:
        head = self._sides.head  # the only side that was searched
        paths = {
            *head.found.paths(MENTIONS_PINS),
            *(() if self._side is head else self._sides.changed),
        }
        return list(filter(None, map(self.file_at, sorted(paths))))

    def _find(self, file: TextFile) -> list[Started]:
        policies, data = self.policies, file.data.replace(b"\0", b"")
        has_known_hash = any(digits in policies.by_digits for digits in hashes_in(data))
        if not (has_known_hash or any(keyword in data for keyword in KEYWORDS)):
            return []
        launches = find_launches(file.path, file.code, policies.by_digits)
        started = (policies.started(file, launch) for launch in launches)
        found = _with_pins_joined(list(filter(None, started)))
        return [with_copied_policy(k, file, policies) if k.is_steerable else k for k in found]


def _with_pins_joined(launches: list[Started]) -> list[Started]:
    """A command that is put together in steps may get its pin on a later line."""
    unpinned = {own.identity for own in launches if own.launch.pin == NO_PIN}
    pins = {
        own.identity: own
        for own in launches
        if own.launch.program == "launcher" and own.launch.pin == PINNED
        if not (own.launch.policy or own.launch.runs) and own.identity in unpinned
    }
    return [
        own._replace(launch=own.launch._replace(pin=PINNED)) if own.identity in pins else own
        for own in launches
        if own is not pins.get(own.identity)
    ]
