"""The calls of scripts that hold a launch. Each call counts as that launch."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from sharness_lint.engine.review.hook_scripts import as_called_hook
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import BEFORE_A_PROGRAM, INTERPRETER, command_at, start_key
from sharness_lint.pins.context import Nesting, is_dockerfile, is_manifest
from sharness_lint.pins.launches import unless_relocked

_RUNNER = rf"\b(?:{INTERPRETER}|run|uses|command|entrypoint|ENTRYPOINT|CMD|ExecStart)\b"
# A path, a name with an ending, or the first word of a list.
_SCRIPT = r'[\w.-]{0,99}/[\w./-]{1,200}|[\w-]{1,99}\.\w{1,4}|(?<=\[")[\w-]{1,99}'
_IN_A_LIST = r"\(\["
_IN_A_CRONTAB = r"^(?:[\d*/,-]+ +){5}(?:\w+ +)?"
_WORDS_OF_READING = ("env", "EnvironmentFile", "source", "values", "helm", ". ")
_FILE_OF_VARIABLES = re.compile(
    r"""(?m)(?:\b(?:env[_-]file|EnvironmentFile|source|values)|^[ \t]*\. |\bhelm\b.{0,300}? -f)"""
    r"""[\s:="'\[-]{0,40}(?:\$\{?\w+\}?)?(?P<script>[\w./-]{1,200})"""
)
_LEADS_BY_FILE_NAME = {"package.json": r'": *"', "Procfile": r"^\w+:"}


@cache
def _call_pattern(own_lead: str | None) -> re.Pattern[str]:
    # The runners come first, or ExecStart=script would pass for setting a variable.
    lead = "|".join(filter(None, (_RUNNER, BEFORE_A_PROGRAM, _IN_A_LIST, _IN_A_CRONTAB, own_lead)))
    return re.compile(
        rf"""(?m)(?:{lead})[ \t"':=,@\\\[-]{{0,40}}(?:\$\{{?\w+\}}?\\?"?)?"""
        rf"""(?!/(?:usr/)?bin/(?:ba)?sh\b)(?P<script>{_SCRIPT})(?![^\s"',\\\]])"""
    )


def may_call(file: TextFile, scripts: Iterable[str], *, has_qed: bool) -> bool:
    """A quick test. `scripts` are the names of launchers, which leave out those that start qed."""
    may_start_qed = has_qed and (is_script(file) or file.has_any(['"command"']))
    return may_start_qed or file.has_any([*scripts, '"hooks"', "uses: ./"])


def is_script(file: TextFile) -> bool:
    return is_manifest(file.path) or file.path.endswith((".sh", "Makefile", *_LEADS_BY_FILE_NAME))


@lru_cache(maxsize=8)  # each service of a file asks
def launches_of(side: Launchers, file: TextFile) -> list[Started]:
    """Its own, and those that it calls."""
    return [*side.in_file(file), *calls_in(file, side)]


def calls_in(file: TextFile, side: Launchers) -> Iterator[Started]:
    """The launches that a file comes to through its calls."""
    pattern = _call_pattern(_LEADS_BY_FILE_NAME.get(os.path.basename(file.path)))
    copies = file.copies if is_dockerfile(file.path) else ()
    installed = {copy.target.rpartition("/")[2]: copy.source for copy in copies}  # under any name
    if not any(map(side.of_script, {*pattern.findall(file.text), *installed.values()})):
        return
    code, nesting = file.code, Nesting(file.code)
    for call in pattern.finditer(code):
        at, script = call.start("script"), call["script"]
        launches = side.of_script(installed.get(script.rpartition("/")[2]) or script)
        for origin in (own for own in launches if own.path != file.path):
            start, end = command_at(code, at)
            launch = unless_relocked(side.launch_with(origin, code[call.end() : end]), code, at)
            launch = launch._replace(key=start_key(code, start), nesting=nesting.above(at))
            if launch.trigger:
                launch = as_called_hook(launch, file, call, origin.path, side)
            if called := side.resolved(origin, launch):
                yield called.moved_to(file, call.span("script"))._replace(calls=origin)


def pins_read_by(file: TextFile, side: Launchers) -> Iterator[Started]:
    """The pins in the files of variables that a file names. Another file may pin another policy."""
    may_read = is_script(file) and file.has_any(_WORDS_OF_READING)
    if may_read and any(map(side.pins_in, set(_FILE_OF_VARIABLES.findall(file.text)))):
        nesting = Nesting(file.code)
        for found in _FILE_OF_VARIABLES.finditer(file.code):
            span = found.span("script")
            for pin in (own for own in side.pins_in(found["script"]) if own.path != file.path):
                yield pin.moved_to(file, span, nesting=nesting.above(span[0]))._replace(calls=pin)
