"""When an agent runs a hook, as its JSON settings say."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sharness_lint.core.source import BOM
from sharness_lint.core.text import word

HOOKS_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')

_EVENT = re.compile(r'"([A-Z][a-z]+(?:[A-Z][a-z]+)*)"\s*:\s*\[')
_EVERY_TOOL = {"", "*", ".*"}
_BEFORE_EACH_TOOL = "PreToolUse"
_NEAR = 20_000  # characters
# Any other key, such as `if`, `once` or `async`, may keep the agent from asking or from waiting.
_PLAIN_KEYS = {"type", "command", "args", "timeout", "statusMessage"}
_SHORTEST_TIMEOUT = 5  # seconds; a hook that is cut off lets the call through
_NOT_AS_EXPECTED = (ValueError, RecursionError, TypeError, AttributeError, KeyError)


class _Condition(NamedTuple):
    why: str  # as a review tells it
    detail: str = ""  # a change in it is another condition


class Trigger(NamedTuple):
    event: str  # empty if the file does not say
    tools: frozenset[str] = frozenset()  # empty for all of them
    conditions: frozenset[_Condition] = frozenset()

    def loss(self, earlier: "Trigger") -> str | None:
        """How a hook with this trigger is asked less than one with another, if it is."""
        if earlier.event and self.event not in (earlier.event, _BEFORE_EACH_TOOL):
            return f"no longer runs at {earlier.event}"
        if self.tools and not (earlier.tools and all(map(self._matches, earlier.tools))):
            return "has a narrower matcher"
        added = self.conditions - earlier.conditions
        return min(added).why if added else None

    def _matches(self, tool: str) -> bool:
        starts = (own.removesuffix(".*") for own in self.tools if re.fullmatch(r"\w+\.\*", own))
        return tool in self.tools or tool.startswith(tuple(starts))


def trigger_at(text: str, at: int, program: str) -> Trigger:
    """The trigger of the hook that runs a program, which is named at an offset."""
    events = list(_EVENT.finditer(text, max(at - _NEAR, 0), at))
    if not events:
        return Trigger("")
    event, start = events[-1][1], events[-1].end() - 1
    try:
        groups, _ = json.JSONDecoder().raw_decode(text, start)
        ours = [(g, hook) for g in groups for hook in g["hooks"] if program in str(hook)]
        tools = {tool for group, _ in ours for tool in _tools_of(group.get("matcher", ""))}
        conditions = {found for _, hook in ours for found in _conditions(hook)}
    except _NOT_AS_EXPECTED:  # then any change to it may matter
        return Trigger(
            event, conditions=frozenset([_Condition("cannot be read", text[start : at + _NEAR])])
        )
    if HOOKS_OFF.search(text) or not ours or _is_misplaced(text, event, groups):
        conditions.add(_Condition("is switched off, misplaced, or in a file that is no JSON"))
    return Trigger(event, frozenset(() if tools & _EVERY_TOOL else tools), frozenset(conditions))


def _tools_of(matcher: str) -> list[str]:
    grouped = re.fullmatch(r"\^?\(([^()]*)\)\$?", matcher)
    return (grouped[1] if grouped else matcher).split("|")


def is_json_object(text: str) -> bool:
    return re.match(rf"{BOM}?\s*\{{", text) is not None


def _is_misplaced(text: str, event: str, groups: object) -> bool:
    """Whether a settings file lacks some hooks at the one place where an agent looks for them."""
    try:
        return is_json_object(text) and json.loads(text.removeprefix(BOM))["hooks"][event] != groups
    except _NOT_AS_EXPECTED:
        return True


def _conditions(hook: dict[str, Any]) -> Iterator[_Condition]:
    for key, value in hook.items():
        if value and key not in _PLAIN_KEYS:
            yield _Condition(f"now has {word(key)}", str(value))
    if hook.get("timeout", _SHORTEST_TIMEOUT) < _SHORTEST_TIMEOUT:
        yield _Condition("has too short a timeout")
    if hook.get("type", "command") != "command":
        yield _Condition("is no longer a command")
