"""The output formats. They return text and print nothing."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from sharness_lint.core.finding import Finding
from sharness_lint.core.paths import relative

# Each format's module, which has a function such as `as_full`.
FORMATS = {
    "full": "terminal",
    "concise": "terminal",
    "json": "json",
    **dict.fromkeys(("github", "sarif", "gitlab"), "services"),
}
BOLD, DIM, RED, GREEN, YELLOW, BLUE = "1", "2", "1;31", "32", "1;33", "1;34"
SEVERITY = {"error": RED, "warning": YELLOW}


class Paint(NamedTuple):
    enabled: bool = False

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.enabled and text else text


class Context(NamedTuple):
    """What a reporter may need to know of the run."""

    paint: Paint = Paint()
    unsafe_fixes: bool = False
    repository_path: Callable[[str], str] = relative


def render_findings(format: str, findings: Sequence[Finding], context: Context) -> str:
    module = import_module(f"{__name__}.{FORMATS[format]}")
    text: str = getattr(module, f"as_{format}")(findings, context)
    return text


def is_for_people(format: str) -> bool:
    return FORMATS[format] == "terminal"
