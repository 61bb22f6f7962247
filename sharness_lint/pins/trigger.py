"""When an agent runs a hook, as its JSON settings say."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sharness_lint.core.source import BOM
from sharness_lint.core.text import word

HOOKS_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')

_EVENT = re.compile(r'"([A-Z][a-z]+(?:[A-Z][a-z]+)*)"\s*:\s*\[')
_LINE_END = re.compile(r"(?<![\\\r])\r?\n")  # a backslash joins the next line
_QUOTE = re.compile(r'(?<!\\)"')
_EVERY_TOOL = {"", "*", ".*"}
BEFORE_EACH_TOOL = "PreToolUse"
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
    safeguards: frozenset[str] = frozenset()  # each as a review tells of its loss

    def depending_on(self, name: str, content: str) -> "Trigger":
        """With a file that the hook's script reads. Any edit to it counts."""
        condition = _Condition(f"reads {word(name)}, which has changed", content)
        return self._replace(conditions=self.conditions | {condition})

    def with_steps(self, code: str, program: re.Pattern[str]) -> "Trigger":
        """With what some shell code of the hook does around a program."""
        from sharness_lint.pins.hook_steps import safeguards_in, unknown_steps

        conditions = self.conditions.union(map(_Condition, unknown_steps(code, program)))
        kept = self.safeguards.union(safeguards_in(code, program))
        return self._replace(conditions=conditions, safeguards=kept)

    def loss(self, earlier: "Trigger") -> str | None:
        """How a hook with this trigger is asked less than one with another, if it is."""
        if earlier.event and self.event not in (earlier.event, BEFORE_EACH_TOOL):
            return f"no longer runs at {earlier.event}"
        if self.tools and not (earlier.tools and all(map(self._matches, earlier.tools))):
            return "has a narrower matcher"
        added = (condition.why for condition in self.conditions - earlier.conditions)
        return min((*added, *earlier.safeguards - self.safeguards), default=None)

    def _matches(self, tool: str) -> bool:
        starts = (own.removesuffix(".*") for own in self.tools if re.fullmatch(r"\w+\.\*", own))
        return tool in self.tools or tool.startswith(tuple(starts))


def trigger_at(text: str, at: int, program: re.Pattern[str]) -> Trigger:
    """The trigger of the hook that runs a program, which is named at an offset."""
    events = list(_EVENT.finditer(text, max(at - _NEAR, 0), at))
    if not events:
        return Trigger("").with_steps(_command_at(text, at), program)
    event, start = events[-1][1], events[-1].end() - 1
    near = text[start : at + _NEAR]
    try:
        own, hooks = _hook_at(near, at - start), _hooks_in(near)
        # The same hook may stand under several matchers.
        tools = {tool for matcher, hook in hooks if hook == own for tool in _tools_of(matcher)}
        conditions = set(conditions_of(own))
        command = " ".join(
            [own["command"], *(argument or '""' for argument in own.get("args", ()))]
        )
    except _NOT_AS_EXPECTED:  # then any change to it may matter
        return Trigger(event, conditions=frozenset([_Condition("cannot be read", near)]))
    if HOOKS_OFF.search(text):
        conditions.add(_Condition("is switched off"))
    if is_json_object(text):
        conditions.update(map(_Condition, _faults_of_file(text, event, own)))
    narrowed_to = frozenset(() if tools & _EVERY_TOOL else tools)
    return Trigger(event, narrowed_to, frozenset(conditions)).with_steps(command, program)


def _command_at(text: str, at: int) -> str:
    """Its line, or in JSON its string, as among the scripts of a package.json."""
    before, after = text[max(at - _NEAR, 0) : at], text[at : at + _NEAR]
    border = _QUOTE if is_json_object(text) else _LINE_END
    return border.split(before)[-1] + border.split(after, maxsplit=1)[0]


def _hooks_in(event: str) -> list[tuple[str, dict[str, Any]]]:
    """Each hook with its matcher. The text starts with the list under one event."""
    groups, _ = json.JSONDecoder().raw_decode(event)
    return [(group.get("matcher", ""), hook) for group in groups for hook in group["hooks"]]


def _hook_at(event: str, at: int) -> dict[str, Any]:
    """The hook around an offset. JSON gives no places, so see which one a new letter changes."""
    pairs = zip(_hooks_in(event), _hooks_in(f"{event[:at]}x{event[at:]}"), strict=True)
    [own] = [hook for (_, hook), (_, marked) in pairs if hook != marked]
    return own


def _tools_of(matcher: str) -> list[str]:
    grouped = re.fullmatch(r"\^?\(([^()]*)\)\$?", matcher)
    return (grouped[1] if grouped else matcher).split("|")


def is_json_object(text: str) -> bool:
    """Whether it is meant to be one, even below a comment."""
    return re.match(rf"{BOM}?(?:\s|//.*\n|/\*[^*]*\*+/)*\{{", text) is not None


def _faults_of_file(text: str, event: str, hook: dict[str, Any]) -> Iterator[str]:
    """Why an agent may not load a hook from its settings."""
    try:
        events = json.loads(text.removeprefix(BOM))["hooks"]
        is_in_place = any(hook in group["hooks"] for group in events[event])
        is_sound = all(_is_sound(group) for groups in events.values() for group in groups)
    except _NOT_AS_EXPECTED:
        is_in_place = is_sound = False
    if not is_in_place:
        yield "is misplaced, or in a malformed file"
    if not is_sound:
        yield "is in a file with a malformed hook, so the agent may skip the file"


def _is_sound(group: dict[str, Any]) -> bool:
    has_matcher = isinstance(group.get("matcher", ""), str)
    return has_matcher and all(isinstance(hook.get("type"), str) for hook in group["hooks"])


def conditions_of(hook: dict[str, Any]) -> Iterator[_Condition]:
    for key, value in hook.items():
        if value and key not in _PLAIN_KEYS:
            yield _Condition(f"now has {word(key)}", str(value))
    if "args" in hook and " --" in str(hook.get("command")):
        yield _Condition("has `args`, so its whole command is taken for the name of a program")
    timeout = hook.get("timeout", _SHORTEST_TIMEOUT)
    if not isinstance(timeout, int | float) or timeout < _SHORTEST_TIMEOUT:
        yield _Condition("has too short a timeout")
    if hook.get("type", "command") != "command":
        yield _Condition("is no longer a command")
