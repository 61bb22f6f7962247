"""The pins in one file."""

from typing import NamedTuple

from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Source, first_offset
from sharness_lint.lock import rules
from sharness_lint.pins.text import Approved, Pin, text_pins
from sharness_lint.project.tree import Tree

MAX_TEXT_BYTES = 16 << 20


class PinnedFile(NamedTuple):
    path: str
    data: bytes
    text: str  # the bytes, without loss
    pins: list[Pin]

    def faults(self, approved: Approved) -> list[Fault]:
        if len(self.data) > MAX_TEXT_BYTES:
            message = "the file may hold a pin, but is too large to search (over 16 MiB)"
            return [Fault(rules.STALE_PIN, message, "split it, or excuse it in `per-file-ignores`")]
        return [fault for pin in self.pins if (fault := approved.fault(pin))]

    def source(self) -> Source:
        return Source(self.text)


def read_pins(tree: Tree, path: str) -> PinnedFile:
    data = tree.read(path, MAX_TEXT_BYTES)
    text = "" if len(data) > MAX_TEXT_BYTES else data.decode(errors="surrogateescape")
    pins = text_pins(text)
    shebang = text[:200].partition("\n")[0] if text.startswith("#!") else ""
    if path.endswith((".py", ".pyw")) or "python" in shebang:
        pins = sorted({*pins, *_python_pins(text)})
    return PinnedFile(path, data, text, pins)


def _python_pins(text: str) -> list[Pin]:
    import ast
    import warnings

    from sharness_lint.core.python_source import PythonSource
    from sharness_lint.pins.python import python_pins

    # One stand-in for each byte that is not UTF-8 keeps every offset.
    readable = text.encode(errors="replace").decode()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the user's code, and not ours to give
            tree = ast.parse(readable[first_offset(readable) :])
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return python_pins(tree, PythonSource(readable))
