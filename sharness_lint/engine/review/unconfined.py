"""Telling that a command still runs, although its launcher is gone or can be passed by."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from sharness_lint.core.entry import Key
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.commands import (
    added_commands,
    has_block,
    has_command,
    has_same_program,
    is_block_still_there,
    is_named_more_often,
    is_part_of,
    is_replaced,
    is_still_named,
    leaves_a_command,
    program_of,
    runs_again,
    times_named,
    without_key,
)
from sharness_lint.engine.review.started import LONGEST_SHOWN, Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import key_of_object
from sharness_lint.pins.launch import NO_PIN, PINNED, Launch

PIN_DROPPED = "its pin is dropped"


def runs_alone(command: str, *, also: bool = False) -> str:
    return f"{word(command[:LONGEST_SHOWN])} now {'also ' if also else ''}runs with no launcher"


def _still_there(name: str) -> str:
    return f"{word(name.removeprefix('- name: '))} is still there, and now runs with no launcher"


class Unconfined:
    def __init__(
        self,
        head: Snapshot,
        olds: Mapping[str, TextFile],
        news: Mapping[str, TextFile],
        after: Sequence[Started],
    ) -> None:
        """`olds` and `news` are the changed files, and `after` the launches in the new ones."""
        self._head, self._olds, self._news = head, olds, news
        self._remaining: dict[str, list[Started]] = defaultdict(list)
        for own in after:
            self._remaining[own.path].append(own)
        self._shells = [own for own in after if " -c " in own.launch.runs]
        self._added_commands = cache(lambda old, new: added_commands([olds[old]], [news[new]]))

    def why_beside(self, old: Started, new: Started) -> str | None:
        """Why more runs although a launch is still there, if it does."""
        before, after = old.launch.runs, new.launch.runs
        if not (before or after) or old.path not in self._olds or new.path not in self._news:
            return None
        added = self._added_commands(old.path, new.path)
        if self._has_left_its_service(old, new):
            return _still_there(old.launch.service)
        program = program_of(after)
        if any(runs_again(command, after) for command in added if program in command):
            return runs_alone(after, also=True)
        if after == before and self._has_left_a_copy(old, new):
            return runs_alone(before)
        if after in ("", before):  # where it has become a prefix, the command is still under it
            return None
        has_moved_out = any(is_part_of(without_key(command), before) for command in added)
        return runs_alone(before) if has_moved_out else None

    def _has_left_its_service(self, old: Started, new: Started) -> bool:
        """Whether a launch has moved to another service of its file, and left its own bare."""
        block = old.launch.block
        if old.path != new.path or block == new.launch.block or not old.launch.service:
            return False
        is_bare = all(own.launch.block != block for own in self._remaining[old.path])
        return (
            is_bare and old.launch.program == "launcher" and has_block(self._news[old.path], block)
        )

    def _has_left_a_copy(self, old: Started, new: Started) -> bool:
        """Whether its file now has the command of a launch more often than it confines it."""
        runs, has_moved = new.launch.runs, old.launch.nesting != new.launch.nesting
        # One word may be a mere mention, and a service's probe may repeat its command.
        is_telling = " " in runs and not new.launch.key
        if old.path != new.path or not (has_moved or is_telling):
            return False
        before, after = (times_named(runs, files[new.path]) for files in (self._olds, self._news))
        confined = sum(own.launch.runs == runs for own in self._remaining[new.path])
        return after > max(before, confined)

    def why(self, gone: Started) -> str | None:
        """Why the loss of a launch lets more run, if it does."""
        launch, old, new = gone.launch, self._olds[gone.path], self._news.get(gone.path)
        if launch.trigger and gone.entry:
            return "qed's hook is removed, so nothing asks qed any more"
        script = os.path.basename(old.code[slice(*launch.span)]) if gone.calls else ""
        if new and script and is_still_named(script, old, new):
            return None  # the call is only reworded, into a form that we do not follow
        if launch.runs and (self._runs_elsewhere(launch) or (new and self._still_runs(gone, new))):
            return runs_alone(launch.runs)
        if launch.runs and (host := self._joined_to(gone)):
            return f"{word(launch.runs[:LONGEST_SHOWN])} now runs under {word(host.name)}"
        if not new:
            return None
        if (server := key_of_object(old.code, launch.span[0])) and self._is_bare_server(
            server, new
        ):
            return _still_there(server)
        return _why_if_replaced(launch, old, new) or self._why_if_only_a_flag(gone)

    def _is_bare_server(self, name: str, new: TextFile) -> bool:
        """Whether the settings of an agent have an MCP server of some name, with no launch."""
        wrapped = (key_of_object(new.code, own.launch.span[0]) for own in self._remaining[new.path])
        is_listed = re.search(rf'"{re.escape(name)}"\s*:\s*\{{[^{{}}]*"(?:command|url)"', new.code)
        return bool(is_listed and name not in wrapped)

    def _joined_to(self, gone: Started) -> Started | None:
        """The launch of another policy whose shell now runs the command too."""
        shells = (own for own in self._shells if own.identity != gone.identity)
        return next((own for own in shells if has_command(own.launch.runs, gone.launch.runs)), None)

    def _runs_elsewhere(self, launch: Launch) -> bool:
        is_added = any(is_part_of(command, launch.runs) for command in self._added_anywhere)
        return is_added or any(
            is_named_more_often(launch.runs, self._olds.get(file.path), file)
            for file in self._bare_settings
        )

    @cached_property
    def _bare_settings(self) -> list[TextFile]:
        """The changed files that may list MCP servers, and have no launch."""
        files = (file for file in self._news.values() if file.has_any(['"command"']))
        return [file for file in files if not self._remaining[file.path]]

    def _still_runs(self, gone: Started, new: TextFile) -> bool:
        runs, path = gone.launch.runs, gone.path
        if any(own.launch.runs == runs for own in self._remaining[path]):
            return False
        is_respelled = has_same_program(runs, self._added_commands(path, path))
        return is_respelled or is_still_named(runs, self._olds[path], new)

    def _why_if_only_a_flag(self, gone: Started) -> str | None:
        """A lone hash, or a lone --config, was only a part of a command that we cannot see."""
        launch, others = gone.launch, self._remaining[gone.path]
        if _is_lone_pin(launch) and others and not any(own.launch.pin for own in others):
            return PIN_DROPPED
        is_part = launch.program == "hash" or (launch.program == "qed" and not launch.is_certain)
        has_policy = gone.entry and gone.entry.key in self._keys_at_head
        # A launch that took the hash from a variable is no pin without it.
        kept = (k.identity for k in others if k.launch.pin == PINNED or launch.program == "qed")
        if is_part and has_policy and gone.identity not in kept:
            return "qed has lost its --config" if launch.program == "qed" else PIN_DROPPED
        return None

    @cached_property
    def _added_anywhere(self) -> set[str]:
        return added_commands(self._olds.values(), self._news.values())

    @cached_property
    def _keys_at_head(self) -> set[Key]:
        return {entry.key for entry in self._head.found.entries}


def _is_lone_pin(launch: Launch) -> bool:
    """As in a template, where an `if` parts it from the rest of its command."""
    return launch.program == "launcher" and launch.pin != NO_PIN and not launch.policy


def _why_if_replaced(launch: Launch, old: TextFile, new: TextFile) -> str | None:
    if leaves_a_command(launch) and is_block_still_there(launch, new):
        return _still_there(launch.service or os.path.basename(new.path))
    if launch.program != "hash" and launch.is_certain and is_replaced(launch, old, new):
        return "other code now stands in its place, with no launcher"
    return None
