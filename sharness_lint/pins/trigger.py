"""When an agent runs a hook, as its JSON settings say."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

_EVENT = re.compile(r'"([A-Z][a-z]+(?:[A-Z][a-z]+)*)"\s*:\s*\[')
_SWITCHED_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')
_NEVER = "never"
_EVERY_TOOL = {"", "*", ".*"}
_BEFORE_EACH_TOOL = "PreToolUse"
_NEAR = 20_000  # characters


class Trigger(NamedTuple):
    event: str  # empty if the file does not say
    tools: frozenset[str]  # empty for all of them

    def covers(self, other: "Trigger") -> bool:
        """Whether a hook with this trigger is asked whenever one with the other is."""
        has_event = self.event in (other.event, _BEFORE_EACH_TOOL) or not other.event
        return has_event and (not self.tools or bool(other.tools and other.tools <= self.tools))


def trigger_at(text: str, at: int) -> Trigger:
    start = max(at - _NEAR, 0)
    events = list(_EVENT.finditer(text, start, at))
    if not events:
        return Trigger("", frozenset())
    event = events[-1]
    if _SWITCHED_OFF.search(text):
        return Trigger(_NEVER, frozenset())
    with suppress(ValueError, RecursionError, TypeError, AttributeError, KeyError):
        groups, _ = json.JSONDecoder().raw_decode(text, event.end() - 1)
        # Nothing waits for the answer of a hook that is async.
        ours = [
            g for g in groups if any("qed" in str(h) and not h.get("async") for h in g["hooks"])
        ]
        if not ours:
            return Trigger(_NEVER, frozenset())
        tools = {tool for group in ours for tool in group.get("matcher", "").split("|")}
        return Trigger(event[1], frozenset() if tools & _EVERY_TOOL else frozenset(tools))
    return Trigger(event[1], frozenset())
