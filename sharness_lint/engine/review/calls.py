"""The calls of scripts that hold a launch. Dropping or switching a call does that to the launch."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from sharness_lint.core.source import Lines
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import command_at, command_words, start_key
from sharness_lint.pins.context import Nesting, without_comments

_LEAD = r"^|&&|;|\b(?:exec|(?:ba)?sh|python3?|run|command|entrypoint|ENTRYPOINT|CMD|ExecStart)\b"
_CALL = re.compile(
    rf"""(?m)(?:{_LEAD})[ \t"':=,@\\\[-]{{0,40}}(?:\$\{{?\w+\}}?\\?"?)?"""
    r"""(?P<script>[\w.-]{0,99}/[\w./-]{1,200}|[\w-]{1,99}\.\w{1,4})(?![^\s"',\\\]])"""
)
_ITS_ARGUMENTS = re.compile(r"\$\{?[@*]\}?")


def calls_only_in(
    file: TextFile, other: TextFile, launches_of: Callable[[str], Sequence[Started]]
) -> Iterator[Started]:
    """The launches that a file comes to through the calls which its other version lacks."""
    text, other_text = (without_comments(own.path, own.text) for own in (file, other))
    calls = list(_CALL.finditer(text))
    surplus = Counter(call["script"] for call in calls)
    surplus -= Counter(call["script"] for call in _CALL.finditer(other_text))
    lines, nesting = Lines(text), Nesting(text)
    for call in (call for call in calls if call["script"] in surplus):
        at = call.start("script")
        for own in launches_of(call["script"]):
            start, end = command_at(text, at)
            arguments = command_words(text[call.end() : end])
            runs = command_words(arguments.join(_ITS_ARGUMENTS.split(own.launch.runs)))
            launch = own.launch._replace(
                span=call.span("script"),
                runs=runs,
                is_prefix=bool(own.launch.runs) and not runs,
                key=start_key(text, start),
                nesting=nesting.above(at),
            )
            yield own._replace(path=file.path, line=lines.line_at(at)[0], launch=launch)
