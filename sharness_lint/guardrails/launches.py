"""The guardrails that require the launcher: `confine` and `pinned`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.text import quoted, word
from sharness_lint.guardrails.rules import PIN_REQUIRED
from sharness_lint.launches.files import Files, bare_starts, working_folder
from sharness_lint.launches.model import Launch
from sharness_lint.launches.programs import Program
from sharness_lint.launches.rules import UNCONFINED_PROGRAM
from sharness_lint.project.settings.model import Guardrail


class LaunchBreach(NamedTuple):
    fault: Fault
    guardrail: Guardrail
    policy: Entry | None = None


def unconfined(files: Files, path: str, guardrails: Sequence[Guardrail]) -> Iterator[LaunchBreach]:
    """Each start, outside a launch, of a program that a guardrail confines."""
    for part in files.parts(path):
        folder = working_folder(part)
        for _, program in bare_starts(part):
            names = program.name, files.program_name(program, part), _in(folder, program)
            for rail in guardrails:
                if any(_matcher(rail.confine).search(name) for name in names):
                    how = "with no launcher" if program.is_certain else "and we see no launcher"
                    message = f"{word(program.name)} is started {how}"
                    step = "put `sharness-ai run --policy FILE --expect-hash HASH --` before it"
                    fault = Fault(UNCONFINED_PROGRAM, message, step, span=program.word.span)
                    yield _breach(fault, rail)


def _in(folder: str, program: Program) -> str:
    """A name with no `.` or `/` is looked up on PATH, and not in the working folder."""
    is_a_file = "." in program.name or "/" in program.name
    return posixpath.normpath(posixpath.join(folder, program.name)) if is_a_file else ""


def unpinned(launch: Launch, policy: Entry | None, guardrail: Guardrail) -> LaunchBreach:
    message = "this launch has no pin, and we cannot tell which policy it starts"
    if policy:
        has_none = "shows no pin" if launch.has_unread_flags else "has no pin"
        message = f"this launch of {quoted(policy.id)} {has_none}"
    step = "give --expect-hash what `sharness-lint hash FILE` prints"
    return _breach(Fault(PIN_REQUIRED, message, step, span=launch.word.span), guardrail, policy)


def unlaunched(policy: Entry, guardrail: Guardrail) -> LaunchBreach:
    message = f"no launch starts {quoted(policy.id)}"
    step = "start its agent with `sharness-ai run` and a pin"
    return _breach(Fault(PIN_REQUIRED, message, step, policy.id_pointer), guardrail, policy)


def _breach(fault: Fault, guardrail: Guardrail, policy: Entry | None = None) -> LaunchBreach:
    message = f"{fault.message}: {guardrail.reason}" if guardrail.reason else fault.message
    help = f"{fault.help}, or add an exception in {relative(guardrail.settings)}"
    return LaunchBreach(fault._replace(message=message, help=help), guardrail, policy)


def telling_word(pattern: str) -> str:
    """A word that every start of a matching program has, such as `main` for `*/main.py`."""
    folders, _, name = pattern.rpartition("/")
    words = re.findall(r"\w+", name) or re.findall(r"\w+", folders)
    return str(words[0]) if words else ""


@cache
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern matches the end of a path, since an image may keep the program anywhere."""
    wildcards = {r"\*\*/": "(?:.*/)?", r"\*\*": ".*", r"\*": "[^/]*", r"\?": "[^/]"}
    spelled = (
        re.sub(r"\\\*\\\*/?|\\.", lambda sign: wildcards.get(sign[0], sign[0]), re.escape(own))
        for own in (pattern.removeprefix("./").lstrip("/") for pattern in patterns)
    )
    return re.compile(f"(?:^|/)(?:{'|'.join(spelled)})$")
