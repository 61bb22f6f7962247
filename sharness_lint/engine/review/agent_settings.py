"""What an agent's JSON settings say beside the command of a hook or of an MCP server."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sharness_lint.core.source import BOM
from sharness_lint.core.text import word
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import AGENT_SETTINGS, TextFile
from sharness_lint.pins.context import key_of_object
from sharness_lint.pins.hook_steps import STEERING_VARIABLE
from sharness_lint.pins.trigger import BEFORE_EACH_TOOL
from sharness_lint.project.names import is_json

_LISTS_OF_SERVERS = ("mcpServers", "servers")


def weakenings_in_settings(
    old: Started, new: Started, base: Launchers, head: Launchers
) -> Iterator[str]:
    before, after = _variables_of(old, base), _variables_of(new, head)
    for name in sorted({name for name, _ in before.items() ^ after.items()}):
        yield f"qed now gets another {word(name)}"
    if _is_passed_over(new, head) and not _is_passed_over(old, base):
        yield "the agent may now reach this server without the command"


def lost_hooks(old: TextFile, new: TextFile | None) -> list[str]:
    """The commands and plugins that an agent asked before each tool, and now asks less."""
    if os.path.basename(old.path) not in AGENT_SETTINGS:
        return []
    before, after = _hooks_of(old), _hooks_of(new) if new else []
    lost = (own for own in before if own not in after and (own[0], "*", own[2]) not in after)
    return [name for name, _, _ in lost]


def _hooks_of(file: TextFile) -> list[tuple[str, object, object]]:
    """Each with its name, its matcher and all its keys."""
    settings = _object(_settings(file))
    plugins = [
        (name, "*", "") for name, is_on in _object(settings, "enabledPlugins").items() if is_on
    ]
    groups = map(_object, _list(_object(settings, "hooks"), BEFORE_EACH_TOOL))
    hooks = [
        (str(_object(hook).get("command")), group.get("matcher") or "*", hook)
        for group in groups
        for hook in _list(group, "hooks")
    ]
    return [] if settings.get("disableAllHooks") else [*plugins, *hooks]


def _list(value: dict[str, Any], key: str) -> list[Any]:
    found = value.get(key)
    return found if isinstance(found, list) else []


def _is_passed_over(own: Started, side: Launchers) -> bool:
    """Whether its server also has a URL, or a later entry of the same name."""
    file = side.file_at(own.path) if is_json(own.path) else None
    name = key_of_object(file.code, own.launch.span[0]) if file else ""
    if not (file and name):
        return False
    entries = re.findall(rf'"{re.escape(name)}"\s*:\s*\{{', file.code)
    return len(entries) > 1 or any("url" in server for server in _servers(file, name))


def _servers(file: TextFile, name: str) -> list[dict[str, Any]]:
    return [_object(_settings(file), key, name) for key in _LISTS_OF_SERVERS]


def _variables_of(own: Started, side: Launchers) -> dict[str, str]:
    """The variables that the settings give to qed, and that may bear on it."""
    file = side.file_at(own.path) if own.launch.program == "qed" and is_json(own.path) else None
    if not file:
        return {}
    script = side.file_at(own.calls.path) if own.calls else None
    used = set(re.findall(r"\$\{?(\w+)", script.code if script else ""))
    given = {
        name: str(value) for env in _environments(own, file, side) for name, value in env.items()
    }
    # A value such as "${TOKEN}" passes the agent's own variable on.
    used.update(re.findall(r"\$\{?(\w+)", re.sub(r'"(\w+)": *"\$\{\1\}"', "", file.code)))
    return {
        name: value
        for name, value in given.items()
        if name in used or re.match(STEERING_VARIABLE, name)
    }


def _environments(own: Started, file: TextFile, side: Launchers) -> Iterator[dict[str, Any]]:
    if not own.launch.trigger:
        name = key_of_object(file.code, own.launch.span[0])
        yield from (_object(server, "env") for server in _servers(file, name))
        return
    folder, name = os.path.split(own.path)
    merged = (os.path.join(folder, other) for other in AGENT_SETTINGS if name in AGENT_SETTINGS)
    for settings in filter(None, (file, *map(side.file_at, merged))):
        yield _object(_settings(settings), "env")


@lru_cache(maxsize=4)  # each server of a file asks
def _settings(file: TextFile) -> object:
    try:
        return json.loads(file.code.removeprefix(BOM))
    except (ValueError, RecursionError):
        return None


def _object(value: Any, *keys: str) -> dict[str, Any]:
    """The object below some keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
