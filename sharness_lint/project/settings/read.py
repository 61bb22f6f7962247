"""Reading `sharness-lint.toml`, our table in `pyproject.toml`, or central guardrails."""

import os
import re
from functools import lru_cache

from sharness_lint.core.errors import SettingsError, UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.source import Lines
from sharness_lint.core.text import hidden_at
from sharness_lint.project.names import SHARED_FILE
from sharness_lint.project.reads import reason
from sharness_lint.project.settings.model import Settings
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.links import may_quote
from sharness_lint.project.trees.tree import Tree

MAX_SETTINGS_BYTES = 1 << 20
_OUR_TABLE = rb"""(?m)(?:tool["']?[ \t]*\.|^)[ \t]*["']?sharness[-_]lint["']?[ \t]*[\].]"""


def read_settings(tree: Tree, path: str) -> Settings | None:
    """The settings in a file, or None for a `pyproject.toml` that has none of ours."""
    try:
        data = tree.read(path, MAX_SETTINGS_BYTES)
    except OSError as error:
        raise SettingsError(path, f"cannot read it: {reason(error)}") from error
    # Another tool's pyproject.toml is not ours to parse, or to fail on. NULs would be UTF-16.
    is_shared, plain = path.endswith(SHARED_FILE), data.replace(b"\0", b"")
    if is_shared and b"sharness" not in plain:
        return None
    try:
        return _parse(path, data)
    except UsageError as error:
        is_broken = isinstance(error.__cause__, ValueError | RecursionError)
        is_broken |= len(data) > MAX_SETTINGS_BYTES
        if is_shared and is_broken and not re.search(_OUR_TABLE, plain):
            return None  # a template, say
        if tree.kind(path) == "link" and not may_quote(tree, path, os.path.dirname(path)):
            problem = "it links to a file outside the repository's own, which is not sound"
            raise SettingsError(path, problem) from None
        raise


@lru_cache(maxsize=16)  # the two sides of a change mostly have the same
def _parse(path: str, data: bytes) -> Settings | None:
    if len(data) > MAX_SETTINGS_BYTES:
        raise SettingsError(path, "the file is larger than 1 MiB")

    import tomli

    from sharness_lint.project.settings.keys import BadSettingError, settings_from

    try:
        document = tomli.loads(text := data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise SettingsError(path, "the file is not UTF-8; save it as UTF-8") from error
    except tomli.TOMLDecodeError as error:
        problem = f"not valid TOML: {error}{hidden_at(error.doc, error.pos)}"
        if "\\" in error.msg or "hex value" in error.msg:
            problem += "; on every system, write paths with /"
        at = Lines(text).starts[error.lineno - 1] + error.colno - 1
        raise SettingsError(path, problem, (at, at + 1)) from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(path, f"not valid TOML: {error}") from error
    table: object = document
    if path.endswith(SHARED_FILE):
        tools = document["tool"] if isinstance(document.get("tool"), dict) else {}
        if "sharness_lint" in tools:
            raise SettingsError(path, "the table is [tool.sharness-lint], with a hyphen")
        if (table := tools.get("sharness-lint")) is None:
            return None
    try:
        return settings_from(path, text, table)
    except BadSettingError as error:
        from sharness_lint.project.settings.positions import SettingsText

        raise SettingsText(path, text).error(error.pointer, str(error)) from error


def read_central(path: str, root: str) -> Settings:
    """Its limits, for the repository at `root`. Its other keys have no say. Raises UsageError."""
    own = read_settings(DiskTree(), path)
    if not (own and own.guardrails):
        raise UsageError(f"{relative(path)}: it has no [[guardrails]], so it would guard nothing")
    return Settings(
        path=path,
        root=root,
        is_central=True,
        text=own.text,
        exclude=own.exclude,
        routine=own.routine,
        guardrails=tuple(rail._replace(root=root, is_central=True) for rail in own.guardrails),
        exceptions=tuple(exception._replace(root=root) for exception in own.exceptions),
    )
