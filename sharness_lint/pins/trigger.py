"""When an agent runs a hook, as its JSON settings say."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

HOOKS_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')

_EVENT = re.compile(r'"([A-Z][a-z]+(?:[A-Z][a-z]+)*)"\s*:\s*\[')
_EVERY_TOOL = {"", "*", ".*"}
_BEFORE_EACH_TOOL = "PreToolUse"
_NEAR = 20_000  # characters
# Any other key, such as `if`, `once` or `async`, may keep the agent from asking or from waiting.
_PLAIN_KEYS = {"type", "command", "args", "timeout", "statusMessage"}
_SHORTEST_TIMEOUT = 5  # seconds; a hook that is cut off lets the call through


class Trigger(NamedTuple):
    event: str  # empty if the file does not say
    tools: frozenset[str] = frozenset()  # empty for all of them
    conditions: frozenset[str] = frozenset()

    def covers(self, other: "Trigger") -> bool:
        """Whether a hook with this trigger is asked whenever one with the other is."""
        has_event = self.event in (other.event, _BEFORE_EACH_TOOL) or not other.event
        has_tools = not self.tools or bool(other.tools and other.tools <= self.tools)
        return has_event and has_tools and self.conditions <= other.conditions


def trigger_at(text: str, at: int) -> Trigger:
    events = list(_EVENT.finditer(text, max(at - _NEAR, 0), at))
    if not events:
        return Trigger("")
    event, conditions = events[-1], {"hooks off"} if HOOKS_OFF.search(text) else set()
    tools = {""}
    with suppress(ValueError, RecursionError, TypeError, AttributeError, KeyError):
        groups, _ = json.JSONDecoder().raw_decode(text, event.end() - 1)
        ours = [(group, hook) for group in groups for hook in group["hooks"] if "qed" in str(hook)]
        conditions.update(found for _, hook in ours for found in _conditions(hook))
        tools = {tool for group, _ in ours for tool in group.get("matcher", "").split("|")}
    if not _is_loaded(text, event[1]):
        conditions.add("not loaded")
    return Trigger(event[1], frozenset(() if tools & _EVERY_TOOL else tools), frozenset(conditions))


def _conditions(hook: dict[str, Any]) -> list[str]:
    found = [f"{key}: {value}" for key, value in hook.items() if value and key not in _PLAIN_KEYS]
    if hook.get("timeout", _SHORTEST_TIMEOUT) < _SHORTEST_TIMEOUT:
        found.append("short timeout")
    return found if hook.get("type", "command") == "command" else [*found, "no command"]


def _is_loaded(text: str, event: str) -> bool:
    """Whether the text is JSON that has qed's hook where an agent looks for it."""
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        return "qed" in str(json.loads(text.removeprefix("\ufeff"))["hooks"][event])
    return False
