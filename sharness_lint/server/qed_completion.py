"""The words that can stand at a place in a qed file, going by indentation and brackets."""

import re
from collections.abc import Sequence

from sharness_lint.core.source import ANY_LINE_END, Span
from sharness_lint.formats.qed import vocabulary
from sharness_lint.formats.qed.config.keys import READERS
from sharness_lint.formats.qed.rule_files.predicate import CLOSED_FIELDS, FIELDS
from sharness_lint.formats.qed.schema import HASHED_KEYS, OVERRIDE_KEYS, SCOPE_KEYS, SEVERITIES

Words = Sequence[str]

_TRUTHS = ("true", "false")
_CONDITION_KEYS = ("field", *vocabulary.OPERATORS, *vocabulary.JOINERS)
_KEYS: dict[str | None, Words] = {
    **dict.fromkeys((None, "rules"), (*HASHED_KEYS, "references", "override")),
    "override": OVERRIDE_KEYS,
    "applies_to": SCOPE_KEYS,
    **dict.fromkeys(("when", *vocabulary.JOINERS), _CONDITION_KEYS),
}
_CONFIG_VALUES: dict[str, Words] = {
    "mode": vocabulary.MODES,
    "default_verdict": vocabulary.VERDICTS,
}
_VALUES: dict[str, Words] = {
    "verdict": vocabulary.VERDICTS,
    "mode": vocabulary.MODES,
    "severity": SEVERITIES,
    "kinds": vocabulary.KINDS,
    "environments": vocabulary.ENVIRONMENTS,
    "field": sorted(FIELDS),
    "disabled": _TRUTHS,
    "exists": _TRUTHS,
}
_LOOKED_BACK = 1 << 14  # characters
_TOKEN = re.compile(r"""(?<!\S)#.*|"[^"]*"|'[^']*'|\b(\w+):(?!\S)|[{}\[\],]""")


def words_at(text: str, offset: int, is_config: bool) -> tuple[Span, Words, Words]:
    """The word that is being typed, and the keys and the values that could replace it."""
    before = text[max(offset - _LOOKED_BACK, 0) : offset]
    typed = len(before) - len(re.sub(r"(?<![\w.])[\w.]+\Z", "", before))
    span, before = (offset - typed, offset), before[: len(before) - typed]
    lines = re.split(ANY_LINE_END, before)
    if re.search(r"(?<!\S)#", lines[-1]):
        return span, (), ()
    keys, is_value = _keys_above(lines)
    key = keys[-1] if keys else None
    if is_config:
        values = _CONFIG_VALUES.get(keys[0], ()) if is_value and len(keys) == 1 else ()
        return span, () if keys else tuple(READERS), values
    if key in vocabulary.EQUALITIES:
        fields = re.findall(r"""\bfield: *["']?([\w.]+)""", before)
        return span, (), CLOSED_FIELDS.get(fields[-1], ()) if fields else ()
    if key in _VALUES:
        return span, (), _VALUES[key]
    return span, () if is_value else _KEYS.get(key, ()), ()


def _keys_above(lines: list[str]) -> tuple[list[str], bool]:
    """The keys that lead to the end of the text, and whether it ends where a value starts."""
    keys: list[tuple[int, str]] = []  # each with its column
    brackets: list[int] = []  # how many keys led to each open one
    is_value = False
    for number, line in enumerate(lines, 1):
        content = line.lstrip(" -")
        if not brackets and (number == len(lines) or content[:1] not in ("", "#")):
            keys = [key for key in keys if key[0] < len(line) - len(content)]
            is_value = False
        for token in _TOKEN.finditer(line):
            if token[1]:
                keys.append((token.start(), token[1]))
            elif token[0] in "{[":
                brackets.append(len(keys))
            elif brackets and token[0] in ",}]":
                del keys[brackets[-1] if token[0] == "," else brackets.pop() :]
            is_value = bool(token[1]) or token[0][0] in "\"'"
    return [name for _, name in keys], is_value
