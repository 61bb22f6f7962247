"""One module for each output format. They return text and print nothing."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from sharness_lint.core.finding import Finding
from sharness_lint.core.paths import relative
from sharness_lint.report.colour import Paint

# Each is the name of a module with a `render`, and says whether it is meant for people.
FORMATS = {
    "full": True,
    "concise": True,
    "json": False,
    "github": False,
    "sarif": False,
    "gitlab": False,
}


class Context(NamedTuple):
    """What a reporter may need to know of the run."""

    paint: Paint = Paint()
    unsafe_fixes: bool = False
    repository_path: Callable[[str], str] = relative


def render_findings(format: str, findings: Sequence[Finding], context: Context) -> str:
    text: str = import_module(f"{__name__}.{format}").render(findings, context)
    return text
