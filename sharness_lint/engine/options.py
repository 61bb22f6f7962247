"""The options that every verb takes. An option of a single verb is an argument of that verb."""

from collections.abc import Callable
from typing import NamedTuple

from sharness_lint.engine.rules import Choice
from sharness_lint.lock.commands import Commands


class Options(NamedTuple):
    rules: Choice = Choice()
    strict: bool = False
    qed_builtin: str | None = None
    commands: Commands = Commands()  # how to spell the commands that findings suggest
    progress: Callable[[float], None] | None = None  # told the fraction of the files that is done
