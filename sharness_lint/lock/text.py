"""The text of policies.lock: writing it, and pointing into it."""

import re
from collections.abc import Iterable
from functools import cached_property

from sharness_lint.core.entry import Entry, header
from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Pointer, Source, Span
from sharness_lint.formats import KINDS
from sharness_lint.lock import rules

MAX_LOCK_BYTES = 128 << 20
MAX_PARSED_BYTES = 8 << 20  # for the TOML parser, which is far slower and hungrier than our reader
VERSION = 2
# Each table shows its format by its own shape, so the versions are all read alike.
VERSIONS = range(1, VERSION + 1)


def preamble(version: int = VERSION) -> str:
    remark = "# Written by `sharness-lint lock`. A change here approves a change of policy."
    return f"{remark}\nversion = {version}"


def render(entries: Iterable[Entry]) -> bytes:
    ordered = sorted(entries, key=lambda entry: (KINDS.index(entry.kind), entry.id))
    shared = {entry.shared.key: entry.shared for entry in ordered if entry.shared}
    blocks = [*ordered, *(shared[key] for key in sorted(shared))]
    return ("\n\n".join([preamble(), *(block.text for block in blocks)]) + "\n").encode()


class LockText(Source):
    """Finds a table by its header, and a field by its line in that table."""

    @cached_property
    def _headers(self) -> dict[str, Span]:
        return {found[1]: found.span(1) for found in re.finditer(r"\n(\[.*\])", self.text())}

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        if len(pointer) < 2:
            return 0, 0
        table = self._headers.get(header(str(pointer[0]), str(pointer[1])), (0, 0))
        for end in range(len(pointer), 2, -1):
            key = r"\.".join(f'"?{re.escape(str(step))}"?' for step in pointer[2:end])
            line = re.compile(rf"(?m)^(?:\[|({key})(?![\w-]))").search(self.text(), table[1])
            if line and line[1]:
                return line.span()
        return table


class LockError(Exception):
    """The lock cannot be used."""

    replaceable: bytes | None = None  # the content, if `sharness-lint lock` may write over it

    def __init__(
        self,
        message: str,
        text: str = "",
        span: Span | None = None,
        pointer: Pointer = (),
        rule: Rule = rules.DAMAGED_LOCK,
    ) -> None:
        super().__init__(message)
        self.source = LockText(text)
        self.fault = Fault(rule, message, "", pointer, span=span)
