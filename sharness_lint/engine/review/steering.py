"""The lines that decide what an unpinned launch gets: they write its file or set its variable."""

import re
from collections.abc import Iterator, Sequence

from sharness_lint.core.source import Lines, Span
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting, Variables, assignments, without_comments

_ENVIRONMENT_VARIABLE = re.compile(r"\$[{(]?([A-Z][A-Z\d_]*)\b(?::?-[^}]*\}|[})])?")
_SOURCE = r"""(?<![^\s"'\[,])(?P<source>[^\s"',\[]{1,300})"""
# What stands before the path that a line writes.
_WRITING = (
    rf"""\b(?:COPY|ADD|cp|mv|ln|install)\b[^\n]{{0,300}}?{_SOURCE}["']?,?[ \t]+"""
    rf"|{_SOURCE.replace('source', 'mounted')}:"
    r"|(?:[ \t]>|[ \t]-[oO]|--output|\btee)[ \t=]*"
)


class Steering:
    def __init__(self, launches: Sequence[tuple[Started, TextFile]]) -> None:
        """`launches` are the steerable ones of the whole project, each with its file."""
        self._by_path = {path: own for own, _ in launches for path in own.launch.files()[:1]}
        self._by_variable = {
            name: own
            for own, file in launches
            for name in _ENVIRONMENT_VARIABLE.findall(own.launch.written)
            if not _sets_for_itself(file.text, name)
        }

    def lines_in(self, file: TextFile, policies: Policies) -> Iterator[Started]:
        """Each line as the launch that it amounts to."""
        if not any(key in file.text for key in (*self._by_path, *self._by_variable)):
            return
        text = without_comments(file.path, file.text)
        lines, nesting = Lines(text), Nesting(text)
        found = [*self._writes(text), *self._assignments(text)]
        for span, source, steered in sorted(found, key=lambda item: item[0]):
            line, place = lines.line_at(span[0])[0], nesting.above(span[0])
            launch = steered.launch._replace(span=span, nesting=place, runs="", is_certain=True)
            if not source:
                yield Started(file.path, line, launch, None, "a command writes", steers=steered)
            elif own := policies.started(file, line, launch._replace(policy=source, folder="")):
                yield own._replace(steers=steered)

    def _writes(self, text: str) -> Iterator[tuple[Span, str, Started]]:
        """The source is empty where a command makes the file."""
        variables = Variables(text)
        for path, steered in self._by_path.items():
            pattern = rf"""(?:{_WRITING})["']?{re.escape(path)}(?![\w./-])"""
            for found in re.finditer(pattern, text) if path in text else ():
                group = found.lastgroup or 0
                for source in variables.filled(found[group]) if group else [""]:
                    yield found.span(group), source, steered

    def _assignments(self, text: str) -> Iterator[tuple[Span, str, Started]]:
        """A file that uses a variable itself sets it for its own ends."""
        used = set(_ENVIRONMENT_VARIABLE.findall(text))
        for key, given, span in assignments(text):
            name, value = given.partition("=")[::2] if key == "Environment" else (key, given)
            if (steered := self._by_variable.get(name)) and name not in used:
                yield span, _filled(steered.launch.written, name, value), steered


def _sets_for_itself(script: str, name: str) -> bool:
    plain = rf"(?m)^[ \t]*(?:(?:export|readonly|local) +)?{name} *:?=(?!.*\$\{{?{name}\b)"
    return re.search(plain, script) is not None


def _filled(written: str, name: str, value: str) -> str:
    return _ENVIRONMENT_VARIABLE.sub(lambda used: value if used[1] == name else used[0], written)
