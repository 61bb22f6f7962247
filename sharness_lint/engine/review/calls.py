"""The calls of scripts that hold a launch. Each call counts as that launch."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import BEFORE_A_PROGRAM, command_at, start_key
from sharness_lint.pins.context import Nesting
from sharness_lint.pins.qed_command import answer_flaws
from sharness_lint.pins.trigger import trigger_at

_RUNNER = r"\b(?:(?:ba)?sh|python3?|run|command|entrypoint|ENTRYPOINT|CMD|ExecStart)\b"
_CALL = re.compile(
    rf"""(?m)(?:{BEFORE_A_PROGRAM}|{_RUNNER})[ \t"':=,@\\\[-]{{0,40}}(?:\$\{{?\w+\}}?\\?"?)?"""
    r"""(?P<script>[\w.-]{0,99}/[\w./-]{1,200}|[\w-]{1,99}\.\w{1,4})(?![^\s"',\\\]])"""
)


def may_change_calls(old: TextFile, new: TextFile, sides: Iterable[Launchers]) -> bool:
    """A quick test: a line with such a call differs, or the file says when hooks run."""
    if old.has_any(['"hooks"']):
        return True
    before, after = (Counter(file.text.splitlines()) for file in (old, new))
    scripts = _CALL.findall("\n".join((before - after) + (after - before)))
    return any(side.of_script(script) for side in sides for script in scripts)


def calls_in(file: TextFile, side: Launchers) -> Iterator[Started]:
    """The launches that a file comes to through its calls."""
    code, nesting = file.code, Nesting(file.code)
    for call in _CALL.finditer(code):
        at, script = call.start("script"), call["script"]
        for origin in (own for own in side.of_script(script) if own.path != file.path):
            start, end = command_at(code, at)
            launch = origin.launch.called_with(code[call.end() : end])
            launch = launch._replace(key=start_key(code, start), nesting=nesting.above(at))
            if launch.trigger:
                flaws = launch.hook_flaws.union(answer_flaws(code, call.end()))
                launch = launch._replace(trigger=trigger_at(code, at, script), hook_flaws=flaws)
            if called := side.resolved(origin, launch):
                yield called.moved_to(file, call.span("script"))._replace(origin=origin)
