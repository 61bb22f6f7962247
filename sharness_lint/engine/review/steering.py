"""The lines that decide what an unpinned launch gets: they write its file or set its variable."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import START_KEY, command_at
from sharness_lint.pins.context import CONTINUED_LINE, Nesting, Variables, assignments, block_around
from sharness_lint.pins.copies import Copy, copies_in, copies_near

# Of the environment, of a Helm chart, or of a workflow that others use.
_VARIABLE = re.compile(
    r"\$[{(]?(?P<environment>[A-Z][A-Z\d_]*)\b(?::?-[^}]{0,300}\}|[})])?"
    r"|\{\{-? *\.Values(?P<value>\.[\w.]+)[^}]{0,200}\}\}"
    r"|\$\{\{ *(?P<input>inputs\.[\w-]+) *\}\}"
)
_INNER_ASSIGNMENT = re.compile(r"""(?<![^\s"'])([A-Z_]\w*)=(\S+)""")
_NOT_FROM_HERE = re.compile(r"(?m)^COPY\b.*--from=.*")
_ALTERING_STEP = re.compile(rf"(?m)^RUN\b(?! +ch(?:mod|own) [^&;\\]*$){CONTINUED_LINE}")


class _Line(NamedTuple):
    span: Span
    source: str  # empty where a command makes the file
    is_certain: bool = True  # False: it copies a folder, which may have no such file


class Steering:
    def __init__(self, launches: Sequence[tuple[Started, TextFile]]) -> None:
        """`launches` are the unpinned ones of the whole project, each with its file."""
        self._by_path = {own.launch.file: own for own, _ in launches if own.launch.file}
        for own, _ in launches:
            if own.launch.file and own.launch.folder.startswith("/"):
                self._by_path[posixpath.join(own.launch.folder, own.launch.file)] = own
        self._by_folder: dict[str, list[str]] = defaultdict(list)
        for path in self._by_path:
            self._by_folder[posixpath.dirname(path)].append(path)
        # Where a line may write one of the paths, or its folder.
        folders = (folder for folder in self._by_folder if folder.startswith("/"))
        targets = "|".join(map(re.escape, (*self._by_path, *folders))) or "(?!)"
        self._targets = re.compile(rf"(?:{targets})/?(?![\w./-])")
        self._by_variable: dict[str, Started] = {}
        for own, file in launches:
            for spelled in (own.launch.policy, own.launch.written):
                self._add_variables(own, spelled, file)
        # A variable may also choose what a line of the same file puts at the launch's path.
        for file in dict.fromkeys(file for _, file in launches):
            for line, own in self._writes(file):
                self._add_variables(own, line.source, file)

    def _add_variables(self, steered: Started, written: str, file: TextFile) -> None:
        for name in _variables_in(written):
            if not _sets_for_itself(file.text, name):
                launch = steered.launch._replace(written=written)
                self._by_variable[name] = steered._replace(launch=launch)

    def lines_in(self, file: TextFile, policies: Policies) -> Iterator[Started]:
        """Each line as the launch that it amounts to."""
        writes = list(self._writes(file))
        variables = Variables(file.code if writes else "")
        found = [
            (line._replace(source=source), own)
            for line, own in writes
            for source in variables.filled(line.source)
        ]
        if file.has_any(name.rpartition(".")[2] for name in self._by_variable):
            found += self._assignments(file)
        nesting = Nesting(file.code if found else "")
        for (span, source, is_certain), steered in sorted(found, key=lambda item: item[0]):
            place = nesting.above(span[0])
            line = steered.moved_to(file, span, nesting=place, runs="", is_certain=is_certain)
            if not source:
                yield line._replace(entry=None, flaw="a command writes", steers=steered)
                continue
            own = policies.started(
                file,
                line.launch._replace(policy=source, folder="", locked_id="", is_pin_indirect=False),
            )
            if own and (is_certain or own.names_a_folder_too):
                yield own._replace(steers=steered)

    def _writes(self, file: TextFile) -> Iterator[tuple[_Line, Started]]:
        if not self._targets.search(file.text):
            return
        for copy in copies_near(file.code, map(re.Match.start, self._targets.finditer(file.code))):
            for path in (copy.target, *self._by_folder.get(copy.target.rstrip("/") or "/", ())):
                own, line = self._by_path.get(path), _line_for(copy, path)
                # What a command writes to a tracked policy is committed, and reviewed as that.
                if own and line and (line.source or own.is_steerable):
                    yield line, own

    def _assignments(self, file: TextFile) -> Iterator[tuple[_Line, Started]]:
        """A file that uses a variable itself sets it for its own ends."""
        used, nesting = set(_variables_in(file.code)), Nesting(file.code)
        gives_inputs = "uses: ./" in file.code
        for key, value, span in sorted(_with_inner(assignments(file.code)), key=itemgetter(2)):
            name = key
            if file.is_helm_values and not name.isupper():
                name = _helm_name(nesting.above(span[0]))
            elif gives_inputs and "with:" in nesting.above(span[0]):
                name = f"inputs.{name}"
            if (steered := self._by_variable.get(name)) and name not in used:
                first_word = value.partition(" ")[0].strip("\"'")  # a command may follow
                yield _Line(span, _with_value(steered.launch.written, name, first_word)), steered


def with_copied_policy(started: Started, file: TextFile, policies: Policies) -> Started:
    """The launch, with the last policy that its own stage or service copies to its path."""
    block = _NOT_FROM_HERE.sub("", _block_of(started, file))
    if any(started.launch.file in step for step in _ALTERING_STEP.findall(block)):
        return started
    lines = filter(None, (_line_for(copy, started.launch.file) for copy in copies_in(block)))
    for line in reversed(list(lines)):
        sources = Variables(block).filled(line.source)
        own = policies.started(file, started.launch._replace(policy=sources[0]))
        if len(sources) == 1 and own and own.entry and own.names_a_folder_too:
            return started._replace(entry=own.entry, flaw=own.flaw)
        if line.is_certain:
            break
    return started


def _block_of(started: Started, file: TextFile) -> str:
    """Empty unless the launch is the command of an image or a service."""
    key = START_KEY.match(file.code, command_at(file.code, started.launch.span[0])[0])
    return block_around(file.code, key.start("key")) if key else ""


def _line_for(copy: Copy, path: str) -> _Line | None:
    """What a copy puts at a path, if it has that path or its folder for a target."""
    folder, name = posixpath.split(path)
    if copy.target == path:
        return _Line(copy.span, copy.source)
    if copy.target.rstrip("/") != folder or not folder.startswith("/") or not copy.source:
        return None
    if posixpath.basename(copy.source) == name:
        return _Line(copy.span, copy.source)
    return _Line(copy.span, posixpath.join(copy.source, name), is_certain=copy.kind == "mount")


def _with_inner(found: Iterable[tuple[str, str, Span]]) -> Iterator[tuple[str, str, Span]]:
    """A value may set variables in turn, as after `Environment=` or in `run: make A=b`."""
    for name, value, span in found:
        yield name, value, span
        for inner in _INNER_ASSIGNMENT.finditer(value):
            yield inner[1], inner[2], span


def _helm_name(nesting: Sequence[str]) -> str:
    """As a template has it after `.Values`, such as `.agent.policy`."""
    return "".join("." + line.rstrip(":") for line in nesting)


def _variables_in(text: str) -> Iterator[str]:
    return (found[found.lastgroup or 0] for found in _VARIABLE.finditer(text))


def _sets_for_itself(script: str, name: str) -> bool:
    plain = rf"(?m)^[ \t]*(?:(?:export|readonly|local) +)?{name} *:?=(?!.*\$\{{?{name}\b)"
    return re.search(plain, script) is not None


def _with_value(written: str, name: str, value: str) -> str:
    return _VARIABLE.sub(lambda use: value if name in use.groups() else use[0], written)
