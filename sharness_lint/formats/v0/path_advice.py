"""Warnings about one path at a time."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import code_point, first_hidden, quoted
from sharness_lint.formats.v0 import advice_rules as rules
from sharness_lint.formats.v0 import hazards, places
from sharness_lint.formats.v0.coverage import seen_from_root

_NARROW = "grant only the folders or files that the process needs"
_REMEMBERED = 1024  # paths


@cache
def _ordinary() -> re.Pattern[str]:
    """A quick test for a path that `_any_entry` has no word on, unless a character is hidden."""
    secret_tops = "|".join(path.rpartition("/")[0] for path in places.SECRET_PATHS)
    plain = r"[^.*${~ ]*"
    return re.compile(
        rf"(?!/proc|(?:/|/root|/home(?:/[^/]+)?|{secret_tops})$|{'|'.join(places.SECRET_PATHS)})"
        rf"{plain}(?:(?:(?!{'|'.join(places.SECRET_NAMES)})\.|(?<!/) (?!/|$)){plain})*"
    )


# A quicker one, for a path that no rule has a word on in any list.
_KNOWN_TOPS = "|".join([*places.SYSTEM, "/root", "/home", "/var", "/run", "/tmp"])
_is_plainest = re.compile(
    rf"(?!{_KNOWN_TOPS})/[0-9A-Za-z_/-]+(?:(?<!/)\.(?!sock|yaml|lock)[0-9A-Za-z_/-]+)*"
).fullmatch

Problem = tuple[Rule, str, str]


def advise_on_paths(files: dict[str, list[str]], selected: frozenset[str]) -> list[Fault]:
    """The selected warnings for some lists of sound paths.

    Most paths never reach the rules, and a property test holds the shortcuts to them.
    """
    faults, all_harmless = [], _harmless(selected)
    for access, paths in files.items():
        harmless, found = all_harmless[access], {}
        for path in paths:
            if path in harmless or _is_plainest(path):
                continue
            problems = PROBLEMS[access](path)
            if problems and (wanted := [p for p in problems if p[0].code in selected]):
                found[path] = wanted
            elif len(harmless) < _REMEMBERED:
                harmless.add(path)
        if found:
            for index, path in enumerate(paths):
                faults += [Fault(*p, ("files", access, index)) for p in found.get(path, ())]
    return faults


@lru_cache(maxsize=32)
def _harmless(selected: frozenset[str]) -> dict[str, set[str]]:
    """Paths that were found to have no problem. Most policies list the same few system folders."""
    return {access: set() for access in PROBLEMS}


@lru_cache(maxsize=64)  # a risky grant tends to be copied from policy to policy
def _any_entry(path: str) -> tuple[Problem, ...]:
    if _ordinary().fullmatch(path) and not first_hidden(path):
        return ()
    problems: list[Problem] = []
    path = seen_from_root(path)
    if path == "/":
        problems.append((rules.ROOT_GRANT, '"/" grants the whole file system', _NARROW))
    elif path == "/proc":
        problems.append((rules.PROC_GRANT, '"/proc" exposes other processes', _NARROW))
    elif path in ("/root", "/home") or (path.startswith("/home/") and path.count("/") == 2):
        problems.append((rules.HOME_GRANT, f"{quoted(path)} takes in a whole home", _NARROW))
    if hazards.is_secret(path):
        help = "hand the process one narrow credential of its own"
        problems.append((rules.SECRET_PATH, f"{quoted(path)} holds credentials", help))
    if secrets := hazards.secrets_below(path):
        message = f"{quoted(path)} takes in {', '.join(secrets)}"
        problems.append((rules.COVERS_SECRET, message, _NARROW))
    if oddity := _oddity(path):
        help = "write the exact path; a folder already covers all that is below it"
        problems.append((rules.MISLEADING_PATH, f"{quoted(path)} has {oddity}", help))
    return tuple(problems)


def _oddity(path: str) -> str | None:
    if hidden := first_hidden(path):
        return f"the invisible character {code_point(hidden)}"
    closed = path + "/"
    if "*" in path or "$" in path or "{{" in path or "/~/" in closed:
        mark = next((mark for mark in ("*", "$", "{{") if mark in path), "~")
        return f"a {mark}, which nothing expands"
    return "a space at the edge of a name" if " /" in closed or "/ " in path else None


def _write_entry(path: str) -> tuple[Problem, ...]:
    problems, path = _any_entry(path), seen_from_root(path)
    if hazards.is_system(path):
        message = f"writing to {quoted(path)} can alter the host"
        problems += ((rules.SYSTEM_WRITE, message, "write to a folder of the process's own"),)
    if owners := hazards.controlled_through(path):
        message = f"writing to {quoted(path)} gives control of {', '.join(owners)}"
        problems += ((rules.HOST_STATE_WRITE, message, "grant the service's own folder only"),)
    if runner := hazards.run_later_by(path):
        message = f"what is written to {quoted(path)} is later run or obeyed by {runner}"
        problems += ((rules.RUNS_LATER, message, "grant the folders beside it, one by one"),)
    if path in ("/tmp", "/var/tmp"):
        message = f"{quoted(path)} is shared with other processes"
        problems += ((rules.SHARED_TMP_WRITE, message, "grant a subfolder of its own"),)
    return problems


def _exec_entry(path: str) -> tuple[Problem, ...]:
    problem = rules.EXEC_ETC, '"/etc" need not be runnable', 'move it to "read"'
    return (*_any_entry(path), problem) if path == "/etc" else _any_entry(path)


PROBLEMS: dict[str, Callable[[str], tuple[Problem, ...]]] = {
    "read": _any_entry,
    "write": _write_entry,
    "exec": _exec_entry,
}
