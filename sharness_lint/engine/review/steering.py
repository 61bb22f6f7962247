"""The lines that decide what an unpinned launch gets: they write its file or set its variable."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting, Variables, assignments

# Of the environment, or of a Helm chart.
_VARIABLE = re.compile(
    r"\$[{(]?(?P<environment>[A-Z][A-Z\d_]*)\b(?::?-[^}]*\}|[})])?"
    r"|\{\{-? *\.Values(?P<value>\.[\w.]+)[^}]{0,200}\}\}"
)
_SOURCE = r"""(?<![^\s"'\[,])(?P<source>[^\s"',\[]{1,300})"""
# What stands before the path that a line writes.
_COPY = rf"""\b(?:COPY|ADD|cp|mv|ln|install)\b[^\n]{{0,300}}?{_SOURCE}["']?,?[ \t]+"""
_MOUNT = rf"""{_SOURCE}(?::|["']?,?\s+target: *)"""
_OUTPUT = r"(?:[ \t]>|[ \t]-[oO]|--output|\btee)[ \t=]*(?P<source>)"


class _Line(NamedTuple):
    span: Span
    source: str  # empty where a command makes the file
    is_certain: bool = True  # False: it copies a folder, which may have no such file


class Steering:
    def __init__(self, launches: Sequence[tuple[Started, TextFile]]) -> None:
        """`launches` are the steerable ones of the whole project, each with its file."""
        self._by_path = {path: own for own, _ in launches for path in own.launch.files()[:1]}
        self._by_variable: dict[str, Started] = {}
        for own, file in launches:
            # A variable may also choose what a line of the same file puts at the launch's path.
            copied = (
                line.source for path in own.launch.files()[:1] for line in _writes(file, path)
            )
            for written in (own.launch.written, *copied):
                names = (n for n in _variables_in(written) if not _sets_for_itself(file.text, n))
                steered = own._replace(launch=own.launch._replace(written=written))
                self._by_variable |= dict.fromkeys(names, steered)

    def lines_in(self, file: TextFile, policies: Policies) -> Iterator[Started]:
        """Each line as the launch that it amounts to."""
        found = [(line, own) for path, own in self._by_path.items() for line in _filled(file, path)]
        if file.has_any(name.rpartition(".")[2] for name in self._by_variable):
            found += self._assignments(file)
        nesting = Nesting(file.code if found else "")
        for (span, source, is_certain), steered in sorted(found, key=lambda item: item[0]):
            place = nesting.above(span[0])
            line = steered.moved_to(file, span, nesting=place, runs="", is_certain=is_certain)
            if not source:
                yield line._replace(entry=None, flaw="a command writes", steers=steered)
                continue
            own = policies.started(file, line.launch._replace(policy=source, folder=""))
            if own and (is_certain or own.closeness > 1):
                yield own._replace(steers=steered)

    def _assignments(self, file: TextFile) -> Iterator[tuple[_Line, Started]]:
        """A file that uses a variable itself sets it for its own ends."""
        used, nesting = set(_variables_in(file.code)), Nesting(file.code)
        for key, given, span in sorted(assignments(file.code), key=lambda found: found[2]):
            name, value = given.partition("=")[::2] if key == "Environment" else (key, given)
            if file.is_helm_values and not name.isupper():
                name = ".".join(["", *(line.rstrip(":") for line in nesting.above(span[0]))])
            if (steered := self._by_variable.get(name)) and name not in used:
                first_word = value.partition(" ")[0].strip("\"'")  # a command may follow
                yield _Line(span, _with_value(steered.launch.written, name, first_word)), steered


def with_copied_policy(started: Started, file: TextFile, policies: Policies) -> Started:
    """A steerable launch, with the policy that its own file last puts at its path, if any."""
    lines = (line for path in started.launch.files()[:1] for line in _filled(file, path))
    for line in sorted(lines, reverse=True):
        own = policies.started(file, started.launch._replace(policy=line.source))
        if own and own.entry and own.closeness > 1:
            return started._replace(entry=own.entry, flaw=own.flaw)
    return started


def _writes(file: TextFile, path: str) -> Iterator[_Line]:
    """The lines that put a file at a path, or a folder at the one above it."""
    folder, name = posixpath.split(path)
    if not file.has_any([folder.rstrip("/") or path]):
        return
    for lead in (_COPY, _MOUNT, _OUTPUT):
        for found in re.finditer(rf"""{lead}["']?{re.escape(path)}(?![\w./-])""", file.code):
            yield _Line(found.span("source"), found["source"])
    for lead in (_COPY, _MOUNT) if folder.startswith("/") and folder != "/" else ():
        for found in re.finditer(rf"""{lead}["']?{re.escape(folder)}/?(?![\w./-])""", file.code):
            source = posixpath.join(found["source"], name)
            yield _Line(found.span("source"), source, is_certain=lead is _MOUNT)


def _filled(file: TextFile, path: str) -> list[_Line]:
    """The same, with the file's own variables filled in."""
    lines = list(_writes(file, path))
    variables = Variables(file.code if lines else "")
    return [line._replace(source=one) for line in lines for one in variables.filled(line.source)]


def _variables_in(text: str) -> Iterator[str]:
    return (found["environment"] or found["value"] for found in _VARIABLE.finditer(text))


def _sets_for_itself(script: str, name: str) -> bool:
    plain = rf"(?m)^[ \t]*(?:(?:export|readonly|local) +)?{name} *:?=(?!.*\$\{{?{name}\b)"
    return re.search(plain, script) is not None


def _with_value(written: str, name: str, value: str) -> str:
    return _VARIABLE.sub(lambda use: value if name in use.groups() else use[0], written)
