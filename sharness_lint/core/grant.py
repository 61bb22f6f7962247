"""A grant: one thing that a policy allows."""

from typing import Any, NamedTuple

from sharness_lint.core.source import Pointer
from sharness_lint.core.text import word

PathOrPort = tuple[str, str | int]  # such as ("read", "/srv"), ("port", 22) or ("edit", "*.sh")
UDP = "UDP and DNS"
CAP_NAMES = {"max_memory_mb": "memory", "max_pids": "processes"}


class Grant(NamedTuple):
    field: str  # read, write, exec, port, udp, or the key of a cap
    value: Any  # a path, a port or a cap; None for UDP, and for no cap
    pointer: Pointer = ()

    @property
    def text(self) -> str:
        """As findings and exceptions spell it."""
        if self.field in CAP_NAMES:
            return f"{CAP_NAMES[self.field]}: {spell_cap(self.field, self.value)}"
        return UDP if self.field == "udp" else f"{self.field} {word(str(self.value))}"


def is_uncapped(cap: str, value: int | None) -> bool:
    """0 is no cap on memory, but the tightest cap on processes."""
    return value is None or (value == 0 and cap == "max_memory_mb")


def spell_cap(cap: str, value: int | None) -> str:
    if is_uncapped(cap, value):
        return "no cap"
    return f"{value} MiB" if cap == "max_memory_mb" else str(value)
