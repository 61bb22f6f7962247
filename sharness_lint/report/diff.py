"""What a fix would change, as a unified diff."""

import re
from difflib import unified_diff

from sharness_lint.core.paths import file_name
from sharness_lint.core.text import visible
from sharness_lint.report import BOLD, GREEN, RED, Paint

_MATCHED_LINES = 2000  # difflib is quadratic at worst; a longer file is shown as replaced whole


def render(path: str, old: bytes, new: bytes, paint: Paint) -> str:
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", data.decode()) for data in (old, new))
    name = file_name(path)
    if max(len(before), len(after)) <= _MATCHED_LINES:
        hunks = list(unified_diff(before, after))[2:]
    else:
        header = f"@@ -1,{len(before)} +1,{len(after)} @@\n"
        hunks = [header, *("-" + line for line in before), *("+" + line for line in after)]
    heading = f"{paint(BOLD, '--- ' + name)}\n{paint(BOLD, '+++ ' + name)}\n"
    return heading + "".join(_line(line, paint) for line in hunks)


def _line(line: str, paint: Paint) -> str:
    # Tabs and line endings stay, so that the diff of an ordinary file applies as a patch.
    ending = "\r\n" if line.endswith("\r\n") else "\n"
    text = "\t".join(map(visible, line.removesuffix(ending).split("\t")))
    style = {"+": GREEN, "-": RED}.get(line[0])
    text = (paint(style, text) if style else text) + ending
    return text if line.endswith("\n") else text + "\\ No newline at end of file\n"
