"""The calls of scripts that hold a launch. Dropping or switching a call does that to the launch."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import command_at, command_words, start_key
from sharness_lint.pins.context import Nesting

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
    own_lines = Counter(file.text.splitlines()) - Counter(other.text.splitlines())
    if not any(map(launches_of, _CALL.findall("\n".join(own_lines)))):
        return  # as for nearly every file
    code, nesting = file.code, Nesting(file.code)
    surplus = Counter(_CALL.findall(code)) - Counter(_CALL.findall(other.code))
    for call in (call for call in _CALL.finditer(code) if call["script"] in surplus):
        at = call.start("script")
        for own in launches_of(call["script"]):
            start, end = command_at(code, at)
            arguments = command_words(code[call.end() : end])
            runs = command_words(arguments.join(_ITS_ARGUMENTS.split(own.launch.runs)))
            yield own.moved_to(
                file,
                call.span("script"),
                runs=runs,
                is_prefix=bool(own.launch.runs) and not runs,
                key=start_key(code, start),
                nesting=nesting.above(at),
            )
