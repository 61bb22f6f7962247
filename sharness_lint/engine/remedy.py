"""The commands that mend a stale lock or pin. A hook gathers them into one, to print at the end."""

import os
from collections.abc import Iterable
from functools import cache, cached_property, partial

from sharness_lint.core.entry import Key
from sharness_lint.core.text import short_hash
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.formats import KINDS
from sharness_lint.project.workspace import Project

AT_THE_END = "run the command at the end"
_IDS_IN_A_COMMAND = 50


class Remedy:
    def __init__(self, head: Snapshot) -> None:
        self._discovery, self._found = head.discovery, head.inventories
        self._commands, base = head.options.commands, head.options.base
        self._moving = " --update-pins" + (f" --base {short_hash(base)}" if base else "")
        self._keys: dict[str, dict[Key, None]] = {}  # what to approve, by project root
        self._whole: set[str] = set()  # the projects where `_keys` has every difference
        self._then_stage = cache(partial(self._commands.then_stage, head.tree))  # it runs git
        self._has_pins = False

    def plan(self, root: str, keys: Iterable[Key], *, is_everything: bool) -> None:
        """Note what this run wants approved. `is_everything`: the project has no other change."""
        self._keys.setdefault(root, {}).update(dict.fromkeys(keys))
        if is_everything:
            self._whole.add(root)

    def to_approve(self, project: Project, key: Key, path: str | None) -> str:
        if self._discovery.hook:
            return AT_THE_END
        root, lock = project.root, self._commands.lock
        if root in self._whole and len(self._keys[root]) == 1:
            command = lock(root)
        else:
            command = lock(root, paths=[path]) if path else lock(root, [self._spelled(root, key)])
        return f"run `{command}`{self._then_stage(project)}"

    def to_move_pin(self, root: str, key: Key) -> str:
        if not self._discovery.hook:
            return f"run `{self.moving_command(root, key)}`"
        self._has_pins = True
        self.plan(root, [key], is_everything=False)
        return AT_THE_END

    def moving_command(self, root: str, key: Key) -> str:
        return self._commands.lock(root, [self._spelled(root, key)], more=self._moving)

    def command(self) -> str:
        """For a hook: one command that approves this commit's changes, and nobody else's."""
        if not (self._discovery.hook and any(self._keys.values())):
            return ""
        steps, more = [], f"{self._moving if self._has_pins else ''} --add"
        for root, keys in self._keys.items():
            is_too_long = root in self._whole and len(keys) > _IDS_IN_A_COMMAND
            ids = [] if is_too_long else [self._spelled(root, key) for key in keys]
            steps += [self._commands.lock(root, ids, more=more)] if keys else []
        # Windows PowerShell has no &&. The caller puts the whole in backticks.
        return ("`, then `" if os.name == "nt" else " && ").join(steps)

    def _spelled(self, root: str, key: Key) -> str:
        """The id for `--id`: `web`, or `policy:web` if another kind has that id too."""
        others = [(kind, key[1]) for kind in KINDS if kind != key[0]]
        known, planned = self._known.get(root, ()), self._keys.get(root, ())
        is_shared = any(other in known or other in planned for other in others)
        return ":".join(key) if is_shared else key[1]

    @cached_property
    def _known(self) -> dict[str, set[Key]]:
        return {root: {entry.key for entry in own.entries} for root, own in self._found.items()}
