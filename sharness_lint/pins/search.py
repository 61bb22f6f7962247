"""The pins in one file."""

import re
from collections.abc import Container
from typing import NamedTuple

from sharness_lint.core.finding import Fault
from sharness_lint.core.source import first_offset
from sharness_lint.lock import rules
from sharness_lint.pins.marks import MARKS, VARIABLE_PREFIX
from sharness_lint.pins.text import HASH, Pin, text_pins, value_pins

MAX_TEXT_BYTES = 16 << 20
MAX_PYTHON_BYTES = 1 << 20  # a syntax tree takes hundreds of times the memory of its text
TOO_LARGE = Fault(
    rules.STALE_PIN,
    "the file may hold a pin, but is too large to search (over 16 MiB)",
    "split it, or excuse it in `per-file-ignores`",
)
_NEAR_VARIABLE = rf"{VARIABLE_PREFIX}HASH[^\n]{{0,200}}?({HASH})"


class Search(NamedTuple):
    pins: list[Pin]
    is_partial: bool = False  # Python that could not be parsed, and was searched as text


def find_pins(path: str, text: str, retired: Container[str]) -> Search:
    """All the pins of a file. `retired` has the digits of the hashes to know by their value."""
    pins, is_partial = text_pins(text), False
    shebang = text[:200].partition("\n")[0] if text.startswith("#!") else ""
    is_python = path.endswith((".py", ".pyw")) or "python" in shebang
    if is_python and any(mark in text for mark in MARKS):
        parsed = _python_pins(text)
        if is_partial := parsed is None:
            parsed = [Pin(found.span(1), found[1]) for found in re.finditer(_NEAR_VARIABLE, text)]
        pins += parsed or ()
    by_end: dict[int, Pin] = {}
    for pin in (*pins, *value_pins(text, retired)):
        by_end.setdefault(pin.span[1], pin)
    return Search([by_end[end] for end in sorted(by_end)], is_partial)


def _python_pins(text: str) -> list[Pin] | None:
    import ast
    import warnings

    from sharness_lint.core.python_source import PythonSource
    from sharness_lint.pins.python import python_pins

    if len(text) > MAX_PYTHON_BYTES:
        return None
    # One stand-in for each byte that is not UTF-8 keeps every offset.
    readable = text.encode(errors="replace").decode()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the user's code, and not ours to give
            tree = ast.parse(readable[first_offset(readable) :])
        return python_pins(tree, PythonSource(readable))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
