"""What an agent's JSON settings say beside the command of a hook or of an MCP server."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sharness_lint.core.source import BOM
from sharness_lint.core.text import word
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import AGENT_SETTINGS, TextFile
from sharness_lint.pins.command import STEERING_VARIABLE, command_at
from sharness_lint.pins.context import key_of_object
from sharness_lint.pins.trigger import BEFORE_EACH_TOOL, HOOKS_OFF, conditions_of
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


class _Hook(NamedTuple):
    name: str  # its command, or the name of a plugin
    matcher: object = "*"
    keys: object = None  # the others that bear on whether it is asked


def lost_hooks(folder: str, base: Launchers, head: Launchers) -> list[str]:
    """The commands and plugins that an agent asked before each tool, and now asks less."""
    before, after = _hooks_in(folder, base), _hooks_in(folder, head)
    return [
        own.name for own in before if own not in after and own._replace(matcher="*") not in after
    ]


def _hooks_in(folder: str, side: Launchers) -> list[_Hook]:
    files = _merged_settings(folder, side)
    if any(HOOKS_OFF.search(file.text) for file in files):
        return []
    merged = [_object(_settings(file)) for file in files]
    given = (variable for settings in merged for variable in _object(settings, "env").items())
    variables = [variable for variable in given if re.match(STEERING_VARIABLE, variable[0])]
    plugins = {
        name: is_on for own in merged for name, is_on in _object(own, "enabledPlugins").items()
    }
    hooks = [_Hook(name, keys=variables) for name, is_on in plugins.items() if is_on]
    groups = (group for own in merged for group in _list(_object(own, "hooks"), BEFORE_EACH_TOOL))
    for group in map(_object, groups):
        for hook in map(_object, _list(group, "hooks")):
            keys = hook.get("args"), set(conditions_of(hook)), variables
            hooks.append(_Hook(str(hook.get("command")), group.get("matcher") or "*", keys))
    return hooks


def _merged_settings(folder: str, side: Launchers) -> list[TextFile]:
    paths = (side.resolve(os.path.join(folder, name)) for name in AGENT_SETTINGS)
    return list(filter(None, map(side.file_at, filter(None, paths))))


def _list(value: dict[str, Any], key: str) -> list[Any]:
    found = value.get(key)
    return found if isinstance(found, list) else []


def _is_passed_over(own: Started, side: Launchers) -> bool:
    """Whether its server also has a URL, or gives way to a later entry of the same name."""
    file = side.file_at(own.path) if is_json(own.path) else None
    if not file:
        return False
    program = os.path.basename(own.calls.path) if own.calls else "--"
    servers = filter(None, _servers(file, key_of_object(file.code, own.launch.span[0])))
    return any("url" in server or program not in json.dumps(server) for server in servers)


def _servers(file: TextFile, name: str) -> list[dict[str, Any]]:
    return [_object(_settings(file), key, name) for key in _LISTS_OF_SERVERS]


def _variables_of(own: Started, side: Launchers) -> dict[str, str]:
    """The variables that the settings give to qed, and that may bear on it."""
    file = side.file_at(own.path) if is_json(own.path) and own.launch.program == "qed" else None
    if not file:
        return {}
    script = side.file_at(own.calls.path) if own.calls else None
    command = file.code[slice(*command_at(file.code, own.launch.span[0]))].partition('"env"')[0]
    used = set(re.findall(r"\$\{?(\w+)", command + (script.code if script else "")))
    return {
        name: str(value)
        for variables in _environments(own, file, side)
        for name, value in variables.items()
        if name in used or re.match(STEERING_VARIABLE, name)
    }


def _environments(own: Started, file: TextFile, side: Launchers) -> Iterator[dict[str, Any]]:
    if not own.launch.trigger:
        name = key_of_object(file.code, own.launch.span[0])
        yield from (_object(server, "env") for server in _servers(file, name))
        return
    folder, name = os.path.split(own.path)
    for settings in _merged_settings(folder, side) if name in AGENT_SETTINGS else [file]:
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
