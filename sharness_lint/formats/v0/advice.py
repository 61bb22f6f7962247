"""Warnings about what a policy grants, on plain values."""

from collections.abc import Callable, Iterator
from typing import Any

from sharness_lint.core.change import Grant
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import code_point, first_hidden, quoted
from sharness_lint.formats.v0 import advice_rules as rules
from sharness_lint.formats.v0 import hazards
from sharness_lint.formats.v0.coverage import Coverage, covers
from sharness_lint.formats.v0.path_advice import advise_on_paths
from sharness_lint.formats.v0.places import ADMIN_PORTS
from sharness_lint.formats.v0.shape import path_problems
from sharness_lint.formats.v0.values import CAPS, PATH_LISTS, PORTS, Policy

DEFAULT_ADVICE = frozenset(rule.code for rule in rules.RULES if rule.default)

_LARGEST_CAPS = {"max_memory_mb": 2**43 - 1, "max_pids": 2**22}
_FEW_WRITES = 8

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
    files = policy["files"]
    faults = advise_on_paths(files, selected)
    if files.get("write") and may_overlap(files):
        faults += (fault for fault, _ in overlaps(files))
    if policy["network"] != "none":
        faults += port_faults(policy["network"][PORTS[1]])
    if "process" in policy:
        faults += cap_faults(policy["process"])
    if hidden := first_hidden(policy["id"]):
        message = f"the id holds the invisible character {code_point(hidden)}"
        faults.append(Fault(rules.MISLEADING_ID, message, "remove it", ("id",)))
    if rules.REDUNDANT_ENTRY.code in selected:
        faults += _redundant(files)
    return [fault._replace(grant=_grant_at(policy, fault.pointer)) for fault in faults]


def _grant_at(policy: Policy, pointer: Pointer) -> Grant | None:
    match pointer:
        case ("files", str(access), int(index)):
            return Grant(access, policy["files"][access][index], pointer)
        case ("network", _, int(index)):
            return Grant("port", policy["network"][PORTS[1]][index], pointer)
        case ("network", _):
            return Grant("udp", None, pointer)
        case ("process", str(cap)):
            return Grant(cap, policy["process"][cap], pointer)
    return None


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
    overlap, under = rules.WRITE_EXEC_OVERLAP, rules.ENTRY_UNDER_WRITE
    for index, path, entry in Coverage(programs).covered(files["write"]):
        message = f"{quoted(path)} is writable, and runnable through {quoted(entry)}"
        yield Fault(overlap, message, apart, ("files", "write", index)), ("exec", entry)
    for index, path, entry in writable.covered(programs):
        if entry != path:
            message = f"{quoted(path)} is runnable, and writable through {quoted(entry)}"
            yield Fault(overlap, message, apart, ("files", "exec", index)), ("write", entry)
    for index, path, entry in writable.covered(files.get("read", ())):
        if entry != path:
            message = f"{quoted(path)} lies below the writable {quoted(entry)}"
            help = "remove it; write includes read"
            yield Fault(under, message, help, ("files", "read", index)), ("write", entry)


def port_faults(ports: list[int]) -> list[Fault]:
    faults = []
    if not ports:
        message = "an empty port list leaves UDP open"
        faults.append(Fault(rules.EMPTY_PORT_LIST, message, 'write "network": "none"', PORTS))
    for index, port in enumerate(ports):
        if port in ADMIN_PORTS:
            message = f"port {port} reaches {ADMIN_PORTS[port]} on any host"
            help = "remove it, or put a narrow proxy on another port"
            faults.append(Fault(rules.ADMIN_PORT, message, help, (*PORTS, index)))
    return faults


def cap_faults(process: dict[str, int]) -> list[Fault]:
    faults = []
    if process.get("max_memory_mb") == 0:
        message, help = "a memory cap of 0 means no cap", "write the limit, in MiB"
        faults.append(Fault(rules.ZERO_MEMORY_CAP, message, help, ("process", "max_memory_mb")))
    for cap, largest in _LARGEST_CAPS.items():
        if process.get(cap, 0) > largest:
            message, help = f'"{cap}" is more than a host can apply', "write a real limit"
            faults.append(Fault(rules.UNUSABLE_CAP, message, help, ("process", cap)))
    return faults


def _redundant(files: dict[str, list[str]]) -> Iterator[Fault]:
    for access, paths in files.items():
        coverage, seen = Coverage(paths), set()
        for index, path in enumerate(paths):
            entry = path if hazards.is_often_linked(path) else coverage.covering(path) or path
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
