"""The keys of the settings, and the values that each takes."""

import os
import re
from collections.abc import Collection, Mapping
from datetime import date
from typing import Any

from sharness_lint.core.change import PathOrPort
from sharness_lint.core.entry import Check, list_of, table_of
from sharness_lint.core.source import STYLES, Pointer
from sharness_lint.core.text import keys_here, quoted, suggestion
from sharness_lint.project.names import OWN_FILE
from sharness_lint.project.settings.model import BundleSetting, Guardrail, RuleException, Settings

Shape = tuple[str, Check]  # what is wanted, in words and as a test

_NORMALISED = r"/|(?:/(?!\.\.?(?:/|$))[^/\0-\x1f]+)+"
_BRACES = re.compile(r"(?<![\\{])\{([^{}]*,[^{}]*)\}")
_SEPARATOR = re.compile(r"(?<!\\)\\(?=[\w.])|(?<=[\w*.])\\(?=\*)")  # and no escape


class BadSettingError(Exception):
    def __init__(self, pointer: Pointer, message: str) -> None:
        super().__init__(message)
        self.pointer = pointer


def _is_path(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


_is_words = list_of(str)
_WORDS: Shape = ("a list of strings", _is_words)
_FLAG: Shape = ("true or false", lambda value: isinstance(value, bool))
_PATH: Shape = ("the path of a file", _is_path)
_PLACE_TABLE: Shape = ("a table with read, write, exec or ports", lambda v: isinstance(v, dict))
_KEYS: dict[str, Shape] = {
    "include": _WORDS,
    "exclude": _WORDS,
    "select": _WORDS,
    "extend-select": _WORDS,
    "ignore": _WORDS,
    "per-file-ignores": ("a table from patterns to lists of rules", table_of(_is_words)),
    "style": ("one of " + ", ".join(STYLES), lambda value: value in STYLES),
    "strict": _FLAG,
    "lock": _FLAG,
    "routine": _PLACE_TABLE,
    "qed-builtin": ('"installed", "none" or a folder', _is_path),
    "bundles": ("tables, each under [[bundles]]", list_of(dict)),
    "guardrails": ("tables, each under [[guardrails]]", list_of(dict)),
    "exceptions": ("tables, each under [[exceptions]]", list_of(dict)),
}
_TEXT: Shape = (
    "a string that is not empty",
    lambda value: isinstance(value, str) and bool(value.strip()),
)
_PLACES: Shape = (
    "a list of absolute paths, with no //, . or .. and no trailing /",
    lambda value: _is_words(value) and all(re.fullmatch(_NORMALISED, path) for path in value),
)
_PORTS: Shape = (
    "a list of ports from 1 to 65535",
    lambda value: isinstance(value, list) and all(type(p) is int and 0 < p < 65536 for p in value),
)
_GUARDRAIL_KEYS: dict[str, Shape] = {
    "policies": (
        'a list with a pattern that can match; for all but some, write ["**", "!some/**"]',
        lambda value: _is_words(value) and any(p.strip() and p[0] not in "!#" for p in value),
    ),
    "ceiling": _PATH,
    "forbid": _PLACE_TABLE,
    "pinned": _FLAG,
    "confine": (
        'a list of programs without their arguments, such as "claude" or "agents/*.py"',
        lambda value: _is_words(value) and all(re.fullmatch(r"[^!\s\[][^\s\[]*", p) for p in value),
    ),
    "reason": _TEXT,
}
_PLACE_KEYS = {"read": _PLACES, "write": _PLACES, "exec": _PLACES, "ports": _PORTS}
_ROUTINE_KEYS = {**_PLACE_KEYS, "edits": _WORDS}
_FORBID_KEYS = {**_PLACE_KEYS, "modes": ('["shadow"]', lambda value: value in ([], ["shadow"]))}
_EXCEPTION_KEYS: dict[str, Shape] = {
    "policy": ("a policy's id", _is_path),
    **dict.fromkeys(("rule", "grant", "reason", "path"), _TEXT),
    "expires": ("a date such as 2027-06-30, without quotes", lambda value: type(value) is date),
}
_BUNDLE_KEYS = {"config": _PATH, "policies": _WORDS}

# The keys that hold patterns or paths.
_SPELLED = {"include", "exclude", "per-file-ignores", "policies", "path", "ceiling", "config"}
_SPELLED |= {"read", "write", "exec", "edits", "confine"}


def settings_from(path: str, text: str, table: object) -> Settings:
    """Raises BadSettingError."""
    if not isinstance(table, dict):
        raise BadSettingError((), "tool.sharness-lint must be a table")
    if "tool" in table:
        message = f"in {OWN_FILE} the keys stand at the top, with no [tool] header"
        raise BadSettingError(("tool",), message)
    values, folder = _read(table, (), _KEYS), os.path.dirname(path)
    values["routine"] = _places(table.get("routine", {}), ("routine",), _ROUTINE_KEYS)
    for key, place in values["routine"]:
        if key != "edit" and "*" in str(place):
            message = f"{quoted(str(place))} has a *; a routine path covers all below it already"
            raise BadSettingError(("routine",), message)
    values["bundles"] = tuple(
        BundleSetting(folder, **_read(item, ("bundles", index), _BUNDLE_KEYS, ["config"]))
        for index, item in enumerate(table.get("bundles", ()))
    )
    configs = [bundle.config_path for bundle in values["bundles"]]
    for index, config in enumerate(configs):
        if config in configs[:index]:
            raise BadSettingError(("bundles", index), "this config is named twice; keep one")
    for name, read in (("guardrails", _guardrail), ("exceptions", _exception)):
        values[name] = tuple(read(path, *numbered) for numbered in enumerate(table.get(name, ())))
    return Settings(path=path, root=folder, text=text, **values)


def _exception(path: str, index: int, table: dict[str, Any]) -> RuleException:
    is_of_a_file = table.get("rule") in ("unconfined-program", "PBP804") or (
        table.get("rule") in ("pin-required", "PBP508") and "path" in table
    )
    required = ("path" if is_of_a_file else "policy", "rule", "reason")
    values = _read(table, ("exceptions", index), _EXCEPTION_KEYS, required)
    return RuleException(path, index, os.path.dirname(path), **values)


def _guardrail(path: str, index: int, table: dict[str, Any]) -> Guardrail:
    at = "guardrails", index
    values = _read(table, at, _GUARDRAIL_KEYS)
    values.pop("forbid", None)
    forbidden = _places(table.get("forbid", {}), (*at, "forbid"), _FORBID_KEYS)
    if not (forbidden or any(map(values.get, ("ceiling", "pinned", "confine")))):
        message = 'a guardrail needs a "ceiling", something in "forbid" or "confine", or "pinned"'
        raise BadSettingError(at, message)
    return Guardrail(path, index, os.path.dirname(path), forbidden=forbidden, **values)


def _places(
    table: dict[str, Any], at: Pointer, keys: Mapping[str, Shape]
) -> tuple[PathOrPort, ...]:
    lists = _read(table, at, keys).items()
    return tuple((key.removesuffix("s"), place) for key, places in lists for place in places)


def _read(
    table: dict[str, Any], at: Pointer, keys: Mapping[str, Shape], required: Collection[str] = ()
) -> dict[str, Any]:
    """A table's values, frozen and under Python's names, once each is seen to be sound."""
    for key, value in table.items():
        if key not in keys:
            help = suggestion(key, keys) + keys_here(keys)
            if at[:1] != ("routine",) and at and key in _KEYS:
                help = f"a key of the settings stands above the first [[{at[0]}]]"
            raise BadSettingError((*at, key), f"unknown key {quoted(key)}; {help}")
        wanted, accepts = keys[key]
        if not accepts(value):
            raise BadSettingError((*at, key), f'"{key}" must be {wanted}')
        if key in _SPELLED:
            is_pattern = key not in ("ceiling", "config") and at[:1] != ("bundles",)
            for text in [value] if isinstance(value, str) else value:
                if problem := misspelling(text, is_pattern=is_pattern):
                    raise BadSettingError((*at, key), problem)
    for key in required:
        if key not in table:
            raise BadSettingError(at, f'this [[{at[0]}]] has no "{key}"; add {keys[key][0]}')
    return {key.replace("-", "_"): _frozen(value) for key, value in table.items()}


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple((key, _frozen(item)) for key, item in value.items())
    return tuple(value) if isinstance(value, list) else value


def misspelling(text: str, *, is_pattern: bool = True) -> str | None:
    """What is wrong with a pattern or a path, and how to write it."""
    if _SEPARATOR.search(text) if is_pattern else "\\" in text:
        right = re.sub(r"\\+", "/", text)
        return f"{quoted(text)} has a backslash; on every system, write {quoted(right)}"
    if braces := _BRACES.search(text):
        start, end = text[: braces.start()], text[braces.end() :]
        right = ", ".join(quoted(start + choice.strip() + end) for choice in braces[1].split(","))
        return f"{quoted(text)} has braces, which nothing expands; write {right}"
    return None
