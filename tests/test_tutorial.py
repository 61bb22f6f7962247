"""The tutorial, run as its reader would run it. UPDATE_SNAPSHOTS=1 fills in the output."""

import os
import re

from support import ROOT, posix_only

PAGE = ROOT / "docs/tutorial.md"
STEP = re.compile(r"(?ms)^\$ (cat [^\n]*<<'EOF'\n.*?^EOF|[^\n]*)\n(.*?)(?=^\$ |^```)")


@posix_only
def test_each_step_prints_what_the_page_shows(folder):
    page, place, statuses = PAGE.read_text(), ".", []

    def run(step):
        nonlocal place
        result = folder.run("sh", "-c", f"exec 2>&1\n{step[1]}", cwd=place)
        place = step[1].partition("&& cd ")[2] or place
        statuses.append(result.status)
        return f"$ {step[1]}\n{result.out}"

    shown = STEP.sub(run, page)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        PAGE.write_text(page := shown)
    assert shown == page and statuses[-1] == 1
