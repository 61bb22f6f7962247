"""What a run is asked to do."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from sharness_lint.core.fix import Style
from sharness_lint.engine.rules import Choice
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.store import LockMemory


class Options(NamedTuple):
    choice: Choice = Choice()
    advice: bool = True
    strict: bool = False
    unsafe_fixes: bool = False
    style: Style | None = None
    lock: bool | None = None  # True: required. False: passed over. None: as the settings say
    guardrails: bool = True
    pins: bool = False  # look out for files that may hold pins
    sees_excluded: bool = False  # look for policies among the excluded files, to count them
    named_levels: bool = False  # accept a level document that the user named
    base: str | None = None  # a commit whose locks say which hashes are retired
    history: bool = True  # ask git whether it is the lock that moved, and not the policy
    lock_memory: LockMemory | None = None  # for a process that makes many runs
    hook: Literal["commit", "by hand"] | None = None
    commands: Commands = Commands()  # how advice is spelled
    qed_builtin: str | None = None
    progress: Callable[[float], None] | None = None  # told the fraction of the files that is done
