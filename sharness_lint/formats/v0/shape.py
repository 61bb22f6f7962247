"""The shape of a policy (section 1 of the standard), checked on plain values."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache, partial
from typing import Any

from sharness_lint.core import text
from sharness_lint.core.entry import Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import code_point, keys_here, nearest_word, quoted
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.values import (
    CAPS,
    MAX_INTEGER,
    PATH_LISTS,
    PORTS,
    UNKNOWN,
    OpenObject,
)

MAX_ID_UNITS = 200
TOP_KEYS = frozenset(("pbp", "id", "layer", "notes", "files", "network", "process"))

_FILES_KEYS = frozenset(PATH_LISTS)
_NETWORK_KEYS = frozenset(("connect_tcp_ports",))
_PROCESS_KEYS = frozenset(("no_new_privs", *CAPS))
REQUIRED = {"pbp": "1", "id": '"NAME"', "files": "{}", "network": '"none"'}
_CONTROL = "[\x00-\x1f\x7f]"

describe = partial(text.describe, names={dict: "an object", list: "a list"})


def check_shape(policy: object, top_keys: frozenset[str] = TOP_KEYS) -> list[Fault]:
    faults: list[Fault] = []
    if not isinstance(policy, dict):
        message = f"a policy is an object, not {describe(policy)}"
        return [Fault(rules.NOT_AN_OBJECT, message, "keep one policy, as {...}, in each file")]
    check_keys(faults, policy, (), top_keys, REQUIRED)
    version = policy.get("pbp", UNKNOWN)
    if version is not UNKNOWN and (type(version) is not int or version != 1):
        message = f'"pbp" must be the integer 1, not {describe(version)}'
        faults.append(Fault(rules.UNSUPPORTED_VERSION, message, 'write "pbp": 1', ("pbp",)))
    for label in ("id", "layer", "notes"):
        if type(policy.get(label, "")) is not str:
            wrong_type(faults, policy[label], (label,), "a string")
    if type(name := policy.get("id")) is str:
        check_id(faults, name)
    _files(faults, policy.get("files", UNKNOWN))
    _network(faults, policy.get("network", UNKNOWN))
    _process(faults, policy.get("process", UNKNOWN))
    return faults


def normalised(path: str) -> str | None:
    """The path without empty and `.` components. None with `..`, which only the disk can settle."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    return None if ".." in parts else "/" + "/".join(parts)


def wrong_type(faults: list[Fault], value: object, pointer: Pointer, wanted: str) -> None:
    if value is UNKNOWN:
        return
    subject = f'"{pointer[-1]}"' if isinstance(pointer[-1], str) else f'an item of "{pointer[-2]}"'
    message = f"{subject} must be {wanted}, not {describe(value)}"
    faults.append(Fault(rules.WRONG_TYPE, message, f"write {wanted} here", pointer))


def unknown_keys(
    rule: Rule, lead: str, members: Iterable[str], at: Pointer, known: Collection[str]
) -> list[Fault]:
    faults = []
    for key in (key for key in members if key not in known):
        message, guess = f"{lead} {quoted(key)}", partial(nearest_word, key, known)
        faults.append(Fault(rule, message, keys_here(known), (*at, key), at_key=True, guess=guess))
    return faults


def check_keys(
    faults: list[Fault], members: Table, pointer: Pointer, known: frozenset[str], required: Table
) -> None:
    if not known.issuperset(members):
        faults += unknown_keys(rules.UNKNOWN_KEY, "unknown key", members, pointer, sorted(known))
    for key in required:
        if key not in members and not isinstance(members, OpenObject):
            message, help = f'missing key "{key}"', f'add it, such as "{key}": {required[key]}'
            faults.append(Fault(rules.MISSING_KEY, message, help, pointer, wanted=key))


def check_id(faults: list[Fault], name: str) -> None:
    units = len(name) if name.isascii() else len(name.encode("utf-16-le", "surrogatepass")) // 2
    if not name:
        message, help = '"id" is empty', "give the policy a name"
    elif units > MAX_ID_UNITS:
        message = f'"id" is {units} UTF-16 units long; the limit is {MAX_ID_UNITS}'
        help = "shorten it (an emoji counts as two)"
    elif not name.isprintable() and (control := re.search(_CONTROL, name)):
        message, help = f'control character {code_point(control[0])} in "id"', "remove it"
    else:
        return
    faults.append(Fault(rules.INVALID_ID, message, help, ("id",)))


def _files(faults: list[Fault], files: object) -> None:
    if not isinstance(files, dict):
        wrong_type(faults, files, ("files",), "an object")
        return
    check_keys(faults, files, ("files",), _FILES_KEYS, {})
    if _are_plainly_sound(files.values()):
        return
    for access in PATH_LISTS:
        paths = files.get(access, UNKNOWN)
        if type(paths) is not list:
            wrong_type(faults, paths, ("files", access), "a list of paths")
            continue
        for index, path in enumerate(paths):
            if type(path) is not str:
                wrong_type(faults, path, ("files", access, index), "a string")
            elif problems := path_problems(path):
                faults += (Fault(*problem, ("files", access, index)) for problem in problems)


def _are_plainly_sound(lists: Iterable[Any]) -> bool:
    """A quick test of all of a policy's paths at once, which errs only towards no."""
    paths = []
    for listed in lists:
        if type(listed) is not list:
            return False
        paths += listed
    try:
        text = "|" + "/|".join(paths) + "/"
    except TypeError:
        return False
    # Each bar is one of ours, and a slash follows it.
    are_absolute = all(paths) and text.count("|") == text.count("|/") == len(paths)
    are_normal = not ("//" in text or ("/." in text and ("/./" in text or "/../" in text)))
    return are_absolute and are_normal and text.isprintable()


@lru_cache(maxsize=256)  # most policies list the same few system folders
def path_problems(path: str) -> tuple[tuple[Rule, str, str], ...]:
    problems = []
    if not path.isprintable() and (control := re.search(_CONTROL, path)):
        message = f"control character {code_point(control[0])} in the path {quoted(path)}"
        problems.append((rules.CONTROL_IN_PATH, message, "remove it; folders are separated by /"))
    if not path.startswith("/"):
        help = "write the full path from /; nothing expands ~ or $HOME"
        problems.append((rules.RELATIVE_PATH, f"the path {quoted(path)} is not absolute", help))
    elif ("/." in path or "//" in path or path[-1] == "/") and (clean := normalised(path)) != path:
        help = f"write {quoted(clean)}" if clean else "write the folder that is meant, without .."
        message = f"the path {quoted(path)} is not normalised"
        problems.append((rules.UNNORMALISED_PATH, message, help))
    return tuple(problems)


def _network(faults: list[Fault], network: object) -> None:
    if network == "none" or network is UNKNOWN:
        return
    if not isinstance(network, dict):
        message = f'"network" must be "none" or an object, not {describe(network)}'
        help = 'write "none", or {"connect_tcp_ports": [443]}'
        faults.append(Fault(rules.INVALID_NETWORK, message, help, ("network",)))
        return
    check_keys(faults, network, ("network",), _NETWORK_KEYS, {"connect_tcp_ports": "[443]"})
    check_ports(faults, network.get("connect_tcp_ports", UNKNOWN))


def check_ports(faults: list[Fault], ports: object) -> None:
    if type(ports) is not list:
        wrong_type(faults, ports, PORTS, "a list of ports")
        return
    for index, port in enumerate(ports):
        if type(port) is not int:
            wrong_type(faults, port, (*PORTS, index), "an integer")
        elif not 1 <= port <= 65535:
            message, help = f"{describe(port)} is not a port", "use a port from 1 to 65535"
            faults.append(Fault(rules.PORT_OUT_OF_RANGE, message, help, (*PORTS, index)))


def _process(faults: list[Fault], process: object) -> None:
    if not isinstance(process, dict):
        wrong_type(faults, process, ("process",), "an object")
        return
    check_keys(faults, process, ("process",), _PROCESS_KEYS, {})
    flag = process.get("no_new_privs", True)
    if flag is not True and flag is not UNKNOWN:
        message = f'"no_new_privs" must be true, not {describe(flag)}'
        help = "write true, or leave the key out; the flag is always set"
        faults.append(Fault(rules.NEW_PRIVILEGES, message, help, ("process", "no_new_privs")))
    for name in CAPS:
        check_cap(faults, process.get(name, 0), ("process", name))


def check_cap(faults: list[Fault], cap: object, pointer: Pointer) -> None:
    if type(cap) is not int:
        wrong_type(faults, cap, pointer, "an integer")
    elif cap > MAX_INTEGER:
        faults.append(unsafe_integer(pointer))
    elif cap < 0:
        help = "use a positive number, or leave the key out"
        faults.append(Fault(rules.NEGATIVE_CAP, f'"{pointer[-1]}" is negative', help, pointer))


def unsafe_integer(pointer: Pointer) -> Fault:
    message = f"integer beyond {MAX_INTEGER} (2^53 - 1)"
    return Fault(rules.UNSAFE_INTEGER, message, "use a smaller number", pointer)
