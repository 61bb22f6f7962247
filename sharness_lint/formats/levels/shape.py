"""The shape of a level document: what the launcher refuses, and what it silently ignores."""

import re
from collections.abc import Sequence
from functools import partial

from sharness_lint.core.entry import Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import nearest_word, quoted
from sharness_lint.formats.levels import rules
from sharness_lint.formats.levels.compiled import BLANK_CAPS, PROFILES, parse_site
from sharness_lint.formats.v0.shape import (
    MAX_ID_UNITS,
    TOP_KEYS,
    check_cap,
    check_id,
    check_keys,
    check_ports,
    check_shape,
    describe,
    path_problems,
    unknown_keys,
    wrong_type,
)
from sharness_lint.formats.v0.values import UNKNOWN, identical

_LEVEL_3_KEYS = TOP_KEYS | {"level", "secrets"}
_KEYS = {
    "network": ("connect_tcp_ports", "sites"),
    "blanks": ("workspace", "sites", "secrets", *BLANK_CAPS),
    "contain": ("agent", "workspace", "sites", "secrets", "profile", "budget"),
    "budget": tuple(BLANK_CAPS),
}
_READ_KEYS = {4: ("id", "profile", "blanks"), 5: ("contain",)}
# By level or by object, each with a value to suggest.
_REQUIRED: dict[int | str, dict[str, str]] = {
    4: {"profile": '"coding-agent"', "blanks": "{}"},
    5: {"contain": "{}"},
    "blanks": {"workspace": '"/srv/work"'},
    "contain": {"agent": '"NAME"', "workspace": '"/srv/work"'},
}


def check_level(document: Table) -> list[Fault]:
    """The errors, and the warnings that need no look at what it grants."""
    if document["level"] == 3:
        return _level_3(document)
    faults = _ignored_keys(document, (), ("pbp", "level", "notes", *_READ_KEYS[document["level"]]))
    version, pointer = document.get("pbp"), ("pbp",) if "pbp" in document else ()
    if version is not UNKNOWN and not identical(version, 1):
        message = f'"pbp" is {describe(version) if pointer else "missing"}'
        faults.append(Fault(rules.LEVEL_VERSION, message, 'write "pbp": 1', pointer))
    check_keys(faults, document, (), frozenset(document), _REQUIRED[document["level"]])
    (_level_4 if document["level"] == 4 else _level_5)(faults, document)
    return faults


def _level_3(document: Table) -> list[Fault]:
    network = document.get("network")
    as_v0 = type(document)(document, network="none") if isinstance(network, dict) else document
    faults = check_shape(as_v0, _LEVEL_3_KEYS)
    _strings(faults, document.get("secrets", []), ("secrets",))
    if isinstance(network, dict):
        if "sites" in network:
            _object(faults, document, ("network",))
        else:
            faults += _ignored_keys(network, ("network",), _KEYS["network"])
        _sites(faults, network.get("sites", []), ("network", "sites"))
        check_ports(faults, network.get("connect_tcp_ports", []))
    return faults


def _level_4(faults: list[Fault], document: Table) -> None:
    if type(name := document.get("id", "")) is not str:
        wrong_type(faults, name, ("id",), "a string")
    elif name:
        check_id(faults, name)
    _profile(faults, document.get("profile", UNKNOWN), ("profile",))
    if blanks := _object(faults, document, ("blanks",)):
        _blanks(faults, blanks, ("blanks",))
        _caps(faults, blanks, ("blanks",))


def _level_5(faults: list[Fault], document: Table) -> None:
    contain = _object(faults, document, ("contain",))
    if type(agent := contain.get("agent", UNKNOWN)) is not str:
        wrong_type(faults, agent, ("contain", "agent"), "a string")
    elif not re.fullmatch("[A-Za-z0-9._-]{1,64}", agent):
        message, help = f"{quoted(agent)} cannot name an agent", "use 1 to 64 of A-Z a-z 0-9 . _ -"
        faults.append(Fault(rules.INVALID_NAME, message, help, ("contain", "agent")))
    _profile(faults, contain.get("profile", UNKNOWN), ("contain", "profile"))
    _blanks(faults, contain, ("contain",))
    budget = _object(faults, contain, ("contain", "budget"))
    _caps(faults, budget, ("contain", "budget"))


def _object(faults: list[Fault], parent: Table, pointer: Pointer) -> Table:
    """The members of a closed object, or none if it is absent or no object."""
    value = parent.get(name := str(pointer[-1]), UNKNOWN)
    if not isinstance(value, dict):
        wrong_type(faults, value, pointer, "an object")
        return {}
    check_keys(faults, value, pointer, frozenset(_KEYS[name]), _REQUIRED.get(name, {}))
    return value


def _blanks(faults: list[Fault], blanks: Table, at: Pointer) -> None:
    if type(workspace := blanks.get("workspace", UNKNOWN)) is str:
        faults += (Fault(*problem, (*at, "workspace")) for problem in path_problems(workspace))
    else:
        wrong_type(faults, workspace, (*at, "workspace"), "a string")
    _sites(faults, blanks.get("sites", []), (*at, "sites"))
    _strings(faults, blanks.get("secrets", []), (*at, "secrets"))


def _caps(faults: list[Fault], members: Table, at: Pointer) -> None:
    for name in BLANK_CAPS:
        check_cap(faults, members.get(name, 0), (*at, name))


def _profile(faults: list[Fault], name: object, pointer: Pointer) -> None:
    if type(name) is not str:
        wrong_type(faults, name, pointer, "a string")
    elif name not in PROFILES:
        is_name = 0 < len(name) <= MAX_ID_UNITS and name.isprintable()
        rule = rules.UNKNOWN_PROFILE if is_name else rules.INVALID_NAME
        message, help = f"unknown profile {quoted(name)}", f"the profiles are {', '.join(PROFILES)}"
        guess = partial(nearest_word, name, PROFILES)
        faults.append(Fault(rule, message, help, pointer, guess=guess))


def _sites(faults: list[Fault], sites: object, pointer: Pointer) -> None:
    for index, site in _strings(faults, sites, pointer):
        if not parse_site(site):
            help = "write a host's name such as api.example.com, perhaps with a port"
            message = f"{quoted(site)} is no site"
            faults.append(Fault(rules.INVALID_SITE, message, help, (*pointer, index)))


def _strings(faults: list[Fault], value: object, pointer: Pointer) -> list[tuple[int, str]]:
    if type(value) is not list:
        wrong_type(faults, value, pointer, "a list of strings")
        return []
    for index, item in enumerate(value):
        if type(item) is not str:
            wrong_type(faults, item, (*pointer, index), "a string")
    return [(index, item) for index, item in enumerate(value) if type(item) is str]


def _ignored_keys(members: Table, at: Pointer, known: Sequence[str]) -> list[Fault]:
    return unknown_keys(rules.IGNORED_KEY, "the launcher ignores the key", members, at, known)
