"""Warnings about what a policy grants, on plain values."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import code_point, first_hidden, quoted
from sharness_lint.formats.v0 import advice_rules as rules
from sharness_lint.formats.v0 import hazards
from sharness_lint.formats.v0.coverage import Coverage, covers, seen_from_root
from sharness_lint.formats.v0.shape import path_problems
from sharness_lint.formats.v0.values import CAPS, PATH_LISTS, PORTS, Policy

DEFAULT_ADVICE = frozenset(rule.code for rule in rules.RULES if rule.default)

_SYSTEM = frozenset(("etc", "usr", "bin", "sbin", "lib", "lib64", "boot", "proc", "sys", "dev"))
_HARMLESS_DEVICES = frozenset(("null", "zero", "full", "tty", "pts", "shm"))
_SECRET_PREFIXES = tuple(path + "/" for path in hazards.SECRET_PATHS)
_LARGEST_CAPS = {"max_memory_mb": 2**43 - 1, "max_pids": 2**22}
_FEW_WRITES = 8
_REMEMBERED = 1024  # paths
_NARROW = "grant only the folders or files that the process needs"
# Plain names, outside every place that a rule knows. A property test holds the rules to this.
_KNOWN_TOPS = "|".join(sorted(_SYSTEM | {"root", "home", "var", "run", "tmp"}))
_is_ordinary = re.compile(rf"/(?!(?:{_KNOWN_TOPS})(?:/|$))[0-9A-Za-z_/-]+").fullmatch

Problem = tuple[Rule, str, str]
Limits = Callable[[Policy, list[Fault]], list[Fault]]  # adds to a policy's advice, or excuses some


def advise(policy: Policy, selected: frozenset[str]) -> list[Fault]:
    """The warnings for a valid policy. `selected` only saves work: the caller still filters."""
    faults = _grants(policy, selected)
    if rules.CANNOT_START.code in selected:
        faults += _cannot_start(policy["files"])
    if rules.MISSING_CAP.code in selected:
        faults += _missing_caps(policy)
    return faults


def advise_in_part(
    value: object, selected: frozenset[str], limits: Limits | None = None
) -> list[Fault]:
    """The warnings for the sound parts of a refused or partly computed policy."""
    top = _members(value)
    files: dict[str, list[str]] = {}
    places: dict[Pointer, list[int]] = {}  # where each entry that is kept really stands
    for access in PATH_LISTS:
        paths = _items(_members(top.get("files")).get(access), str)
        sound = {index: path for index, path in paths.items() if not path_problems(path)}
        files[access], places["files", access] = list(sound.values()), list(sound)
    written = _members(top.get("network")).get(PORTS[1])
    ports = {i: port for i, port in _items(written, int).items() if 0 < port < 65536}
    places[PORTS] = list(ports)
    policy = {
        "id": top["id"] if type(top.get("id")) is str else "",
        "files": files,
        "network": {PORTS[1]: list(ports.values())} if ports or written == [] else "none",
        "process": {k: cap for k, cap in _members(top.get("process")).items() if type(cap) is int},
    }

    def placed(fault: Fault) -> Fault:
        if len(fault.pointer) < 3:
            return fault
        within, index = fault.pointer[:2], int(fault.pointer[2])
        return fault._replace(pointer=(*within, places[within][index]))

    faults = _grants(policy, selected)
    if limits:  # a cap that cannot be seen may still be there
        faults = [fault for fault in limits(policy, faults) if fault.pointer]
    return [placed(fault) for fault in faults]


def _members(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object, kind: type) -> dict[int, Any]:
    items = enumerate(value) if isinstance(value, list) else ()
    return {index: item for index, item in items if type(item) is kind}


def _grants(policy: Policy, selected: frozenset[str]) -> list[Fault]:
    faults: list[Fault] = []
    files = policy["files"]
    for access, paths in files.items():
        harmless = _harmless(access, selected)
        for path in paths:
            if path not in harmless and not _is_ordinary(path):
                faults += _entries(access, paths, selected)
                break
    if files.get("write") and may_overlap(files):
        faults += (fault for fault, _ in overlaps(files))
    if policy["network"] != "none":
        _ports(faults, policy["network"][PORTS[1]])
    if "process" in policy:
        _caps(faults, policy["process"])
    if hidden := first_hidden(policy["id"]):
        message = f"the id holds the invisible character {code_point(hidden)}"
        faults.append(Fault(rules.MISLEADING_ID, message, "remove it", ("id",)))
    if rules.REDUNDANT_ENTRY.code in selected:
        faults += _redundant(files)
    return faults


@lru_cache(maxsize=64)
def _harmless(access: str, selected: frozenset[str]) -> set[str]:
    """Paths that were found to have no problem. Most policies list the same few system folders."""
    return set()


def _entries(access: str, paths: list[str], selected: frozenset[str]) -> Iterator[Fault]:
    harmless = _harmless(access, selected)
    for index, path in enumerate(paths):
        if path in harmless or _is_ordinary(path):
            continue
        problems = [found for found in _PROBLEMS[access](path) if found[0].code in selected]
        if not problems and len(harmless) < _REMEMBERED:
            harmless.add(path)
        yield from (Fault(*problem, ("files", access, index)) for problem in problems)


@lru_cache(maxsize=256)
def _any_entry(path: str) -> tuple[Problem, ...]:
    problems: list[Problem] = []
    path = seen_from_root(path)
    if path == "/":
        problems.append((rules.ROOT_GRANT, '"/" grants the whole file system', _NARROW))
    elif path == "/proc":
        problems.append((rules.PROC_GRANT, '"/proc" exposes other processes', _NARROW))
    elif path in ("/root", "/home") or (path.startswith("/home/") and path.count("/") == 2):
        problems.append((rules.HOME_GRANT, f"{quoted(path)} takes in a whole home", _NARROW))
    if (path + "/").startswith(_SECRET_PREFIXES) or (
        "/." in path and any(name in hazards.SECRET_NAMES for name in path.split("/"))
    ):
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


@lru_cache(maxsize=256)
def _write_entry(path: str) -> tuple[Problem, ...]:
    problems, path = _any_entry(path), seen_from_root(path)
    _, top, below, *_ = (path + "/").split("/", 3)
    if path == "/" or (top in _SYSTEM and not (top == "dev" and below in _HARMLESS_DEVICES)):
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


@lru_cache(maxsize=256)
def _exec_entry(path: str) -> tuple[Problem, ...]:
    if path == "/etc":
        return (
            *_any_entry(path),
            (rules.EXEC_ETC, '"/etc" need not be runnable', 'move it to "read"'),
        )
    return _any_entry(path)


_PROBLEMS = {"read": _any_entry, "write": _write_entry, "exec": _exec_entry}


def may_overlap(files: dict[str, list[str]]) -> bool:
    """A quick test that spares most policies the search. It errs only towards yes."""
    writable, programs = files["write"], tuple(files.get("exec", ()))
    if len(writable) > _FEW_WRITES or "/" in writable:
        return True
    others = "\n".join(("", *files.get("read", ()), *programs))
    for path in writable:  # noqa: SIM110 (a generator would double the cost)
        if path.startswith(programs) or f"\n{path}/" in others:
            return True
    return False


def overlaps(files: dict[str, list[str]]) -> Iterator[tuple[Fault, tuple[str, str]]]:
    """Each fault of an entry below another, with that other's list and path."""
    writable, programs = Coverage(files["write"]), files.get("exec", ())
    apart = "keep what is writable apart from what is runnable"
    for index, path, entry in Coverage(programs).covered(files["write"]):
        message = f"{quoted(path)} is writable, and runnable through {quoted(entry)}"
        yield (
            Fault(rules.WRITE_EXEC_OVERLAP, message, apart, ("files", "write", index)),
            ("exec", entry),
        )
    for index, path, entry in writable.covered(programs):
        if entry != path:
            message = f"{quoted(path)} is runnable, and writable through {quoted(entry)}"
            yield (
                Fault(rules.WRITE_EXEC_OVERLAP, message, apart, ("files", "exec", index)),
                ("write", entry),
            )
    for index, path, entry in writable.covered(files.get("read", ())):
        if entry != path:
            message = f"{quoted(path)} lies below the writable {quoted(entry)}"
            help = "remove it; write includes read"
            yield (
                Fault(rules.ENTRY_UNDER_WRITE, message, help, ("files", "read", index)),
                ("write", entry),
            )


def _ports(faults: list[Fault], ports: list[int]) -> None:
    if not ports:
        message = "an empty port list leaves UDP open"
        faults.append(Fault(rules.EMPTY_PORT_LIST, message, 'write "network": "none"', PORTS))
    for index, port in enumerate(ports):
        if port in hazards.ADMIN_PORTS:
            message = f"port {port} reaches {hazards.ADMIN_PORTS[port]} on any host"
            help = "remove it, or put a narrow proxy on another port"
            faults.append(Fault(rules.ADMIN_PORT, message, help, (*PORTS, index)))


def _caps(faults: list[Fault], process: dict[str, int]) -> None:
    if process.get("max_memory_mb") == 0:
        message, help = "a memory cap of 0 means no cap", "write the limit, in MiB"
        faults.append(Fault(rules.ZERO_MEMORY_CAP, message, help, ("process", "max_memory_mb")))
    for cap, largest in _LARGEST_CAPS.items():
        if process.get(cap, 0) > largest:
            message, help = f'"{cap}" is more than a host can apply', "write a real limit"
            faults.append(Fault(rules.UNUSABLE_CAP, message, help, ("process", cap)))


def _redundant(files: dict[str, list[str]]) -> Iterator[Fault]:
    for access, paths in files.items():
        coverage, seen = Coverage(paths), set()
        for index, path in enumerate(paths):
            entry = coverage.covering(path) or path
            if entry != path or path in seen:
                why = "is listed twice" if entry == path else f"is covered by {quoted(entry)}"
                pointer = ("files", access, index)
                yield Fault(rules.REDUNDANT_ENTRY, f"{quoted(path)} {why}", "remove it", pointer)
            seen.add(path)


def _cannot_start(files: dict[str, list[str]]) -> Iterator[Fault]:
    if not any(covers(path, "/lib") or covers("/lib", path) for path in files.get("exec", ())):
        pointer = ("files", "exec") if "exec" in files else ("files",)
        message = "no exec entry overlaps /lib, where the loader may be"
        yield Fault(rules.CANNOT_START, message, 'add "/lib" to "exec"', pointer, at_key=True)


def _missing_caps(policy: Policy) -> Iterator[Fault]:
    missing = " or ".join(f'"{cap}"' for cap in CAPS if cap not in policy.get("process", ()))
    if missing:
        pointer = ("process",) if "process" in policy else ()
        yield Fault(rules.MISSING_CAP, f"no {missing} is set", 'add it to "process"', pointer)
