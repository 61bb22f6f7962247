"""The lines that decide what an unpinned launch gets: they write its file or set its variable."""

import re
from collections.abc import Iterator, Sequence

from sharness_lint.core.source import Span
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting, Variables, assignments, is_dockerfile

_ENVIRONMENT_VARIABLE = re.compile(r"\$[{(]?([A-Z][A-Z\d_]*)\b(?::?-[^}]*\}|[})])?")
_SOURCE = r"""(?<![^\s"'\[,])(?P<source>[^\s"',\[]{1,300})"""
# What stands before the path that a line writes.
_COPY = rf"""\b(?:COPY|ADD|cp|mv|ln|install)\b[^\n]{{0,300}}?{_SOURCE}["']?,?[ \t]+"""
_MOUNT = f"{_SOURCE}:"
_OUTPUT = r"(?:[ \t]>|[ \t]-[oO]|--output|\btee)[ \t=]*(?P<source>)"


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
        # A build argument can choose what a COPY puts at the launch's path.
        for file in {file for _, file in launches if is_dockerfile(file.path)}:
            for _, source, own in self._writes(file.code):
                copied = own._replace(launch=own.launch._replace(written=source))
                self._by_variable |= dict.fromkeys(_ENVIRONMENT_VARIABLE.findall(source), copied)

    def lines_in(self, file: TextFile, policies: Policies) -> Iterator[Started]:
        """Each line as the launch that it amounts to."""
        variables = Variables(file.code if file.has_any(self._by_path) else "")
        writes = self._writes(file.code) if file.has_any(self._by_path) else ()
        found = [(at, one, own) for at, source, own in writes for one in variables.filled(source)]
        found += self._assignments(file.code) if file.has_any(self._by_variable) else ()
        nesting = Nesting(file.code if found else "")
        for span, source, steered in sorted(found, key=lambda item: item[0]):
            place = nesting.above(span[0])
            line = steered.moved_to(file, span, nesting=place, runs="", is_certain=True)
            if not source:
                yield line._replace(entry=None, flaw="a command writes", origin=steered)
            elif own := policies.started(file, line.launch._replace(policy=source, folder="")):
                yield own._replace(origin=steered)

    def _writes(self, text: str) -> Iterator[tuple[Span, str, Started]]:
        """The source is empty where a command makes the file."""
        for path in (path for path in self._by_path if path in text):
            for lead in (_COPY, _MOUNT, _OUTPUT):
                for found in re.finditer(rf"""{lead}["']?{re.escape(path)}(?![\w./-])""", text):
                    yield found.span("source"), found["source"], self._by_path[path]

    def _assignments(self, text: str) -> Iterator[tuple[Span, str, Started]]:
        """A file that uses a variable itself sets it for its own ends."""
        used = set(_ENVIRONMENT_VARIABLE.findall(text))
        for key, given, span in assignments(text):
            name, value = given.partition("=")[::2] if key == "Environment" else (key, given)
            if (steered := self._by_variable.get(name)) and name not in used:
                first_word = value.partition(" ")[0].strip("\"'")  # a command may follow
                yield span, _filled(steered.launch.written, name, first_word), steered


def _sets_for_itself(script: str, name: str) -> bool:
    plain = rf"(?m)^[ \t]*(?:(?:export|readonly|local) +)?{name} *:?=(?!.*\$\{{?{name}\b)"
    return re.search(plain, script) is not None


def _filled(written: str, name: str, value: str) -> str:
    return _ENVIRONMENT_VARIABLE.sub(lambda used: value if used[1] == name else used[0], written)
