"""ANSI styles."""

from typing import NamedTuple

BOLD, DIM, RED, GREEN, YELLOW, BLUE = "1", "2", "1;31", "32", "1;33", "1;34"
SEVERITY = {"error": RED, "warning": YELLOW}


class Paint(NamedTuple):
    enabled: bool = False

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.enabled and text else text
