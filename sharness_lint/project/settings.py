"""Reading `sharness-lint.toml`, or `[tool.sharness-lint]` in `pyproject.toml`."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.fix import STYLES, Style
from sharness_lint.core.paths import as_prefix, relative
from sharness_lint.core.text import hidden_at, quoted, suggestion
from sharness_lint.project.reads import reason
from sharness_lint.project.tree import Tree

OWN_FILE, SHARED_FILE = "sharness-lint.toml", "pyproject.toml"
MAX_SETTINGS_BYTES = 1 << 20

Words = tuple[str, ...]


class Settings(NamedTuple):
    path: str = ""  # the file that they came from
    include: Words = ()
    exclude: Words = ()
    select: Words | None = None
    extend_select: Words = ()
    ignore: Words = ()
    per_file_ignores: tuple[tuple[str, Words], ...] = ()
    style: Style = "canonical"
    strict: bool = False
    lock: bool | None = None  # unset: verify a lock if there is one
    qed_builtin: str = "installed"

    def includes(self, path: str) -> bool:
        return bool(self.include) and self._matches(self.include, path)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._matches(self.exclude, path)

    def excludes_folder(self, folder: str) -> bool:
        # A name that no pattern is aimed at is excluded only if everything there is.
        return self.excludes(os.path.join(folder, "\x01"))

    def ignored_in(self, path: str) -> Words:
        return tuple(
            rule
            for pattern, rules in self.per_file_ignores
            if self._matches((pattern,), path)
            for rule in rules
        )

    def _matches(self, patterns: Words, path: str) -> bool:
        return _matcher(patterns, self.path)(path)


@cache
def _matcher(patterns: Words, settings_path: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    # "./a" is a natural way to write .gitignore's "/a".
    lines = [pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns]
    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except Exception as error:  # pathspec's own errors, and re.error for a bad [range]
        raise _bad(settings_path, f"bad pattern: {error}") from error
    prefix = as_prefix(os.path.dirname(settings_path))
    return lambda path: spec.match_file(path.removeprefix(prefix))


def read_settings(tree: Tree, folder: str) -> Settings | None:
    """The settings kept in this very folder."""
    for name in (OWN_FILE, SHARED_FILE):
        path = os.path.join(folder, name)
        if tree.kind(path) and (table := _table(tree, path)) is not None:
            return _settings(path, table)
    return None


def _table(tree: Tree, path: str) -> object:
    try:
        data = tree.read(path, MAX_SETTINGS_BYTES)
    except OSError as error:
        raise _bad(path, f"cannot read it: {reason(error)}") from error
    is_shared = path.endswith(SHARED_FILE)
    # Another tool's pyproject.toml is not ours to parse, or to fail on. NULs would be UTF-16.
    if is_shared and b"sharness" not in data.replace(b"\0", b""):
        return None
    if len(data) > MAX_SETTINGS_BYTES:
        raise _bad(path, "the file is larger than 1 MiB")

    import tomli

    try:
        document = tomli.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise _bad(path, "the file is not UTF-8; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        aside = hidden_at(error.doc, error.pos) if isinstance(error, tomli.TOMLDecodeError) else ""
        raise _bad(path, f"not valid TOML: {error}{aside}") from error
    if not is_shared:
        return document
    tools = document.get("tool")
    if not isinstance(tools, dict):
        return None
    if "sharness_lint" in tools:
        raise _bad(path, "the table is [tool.sharness-lint], with a hyphen")
    return tools.get("sharness-lint")


def _is_words(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_WORDS = ("a list of strings", _is_words)
_FLAG = ("true or false", lambda value: isinstance(value, bool))
_KEYS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "include": _WORDS,
    "exclude": _WORDS,
    "select": _WORDS,
    "extend-select": _WORDS,
    "ignore": _WORDS,
    "per-file-ignores": (
        "a table from patterns to lists of rules",
        lambda value: isinstance(value, dict) and all(map(_is_words, value.values())),
    ),
    "style": ("one of " + ", ".join(STYLES), lambda value: value in STYLES),
    "strict": _FLAG,
    "lock": _FLAG,
    "qed-builtin": (
        '"installed", "none" or a folder',
        lambda value: isinstance(value, str) and value != "" and "\0" not in value,
    ),
}


def _settings(path: str, table: object) -> Settings:
    if not isinstance(table, dict):
        raise _bad(path, "tool.sharness-lint must be a table")
    for key, value in table.items():
        if key == "tool":
            raise _bad(path, f"in {OWN_FILE} the keys stand at the top, with no [tool] header")
        if key not in _KEYS:
            known = f"{suggestion(key, _KEYS)}the keys are {', '.join(_KEYS)}"
            raise _bad(path, f"unknown key {quoted(key)}; {known}")
        wanted, accepts = _KEYS[key]
        if not accepts(value):
            raise _bad(path, f'"{key}" must be {wanted}')
    return Settings(path, **{key.replace("-", "_"): _frozen(value) for key, value in table.items()})


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple((key, _frozen(item)) for key, item in value.items())
    return tuple(value) if isinstance(value, list) else value


def _bad(path: str, problem: str) -> UsageError:
    return UsageError(f"{relative(path)}: {problem}")
