"""The lines that name a policy's file, such as a `COPY`, a mount or a variable.

A launch with no pin takes whichever file they lead to.
"""

import os
import re
from collections.abc import Iterable, Iterator

from sharness_lint.core.source import Lines
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting, without_comments
from sharness_lint.pins.launches import Launch
from sharness_lint.project.names import MARKER_NAMES

_JSON_PATH = re.compile(r"(?<![\w./-])[\w./-]+\.json(?![\w.-])")


def mentions(side: Snapshot, policies: Policies, files: Iterable[TextFile]) -> Iterator[Started]:
    files = [f for f in files if b".json" in f.data and not f.path.endswith(MARKER_NAMES)]
    names = set(map(os.path.basename, side.by_path)) if files else ()
    for file in files:
        if not any(os.path.basename(path) in names for path in _JSON_PATH.findall(file.text)):
            continue
        text = without_comments(file.path, file.text)
        lines, nesting = Lines(text), Nesting(text)
        for found in (f for f in _JSON_PATH.finditer(text) if os.path.basename(f[0]) in names):
            above = nesting.above(found.start())
            launch = Launch(found.span(), "launcher", found[0], is_certain=False, nesting=above)
            own = policies.started(file, lines.line_at(found.start())[0], launch)
            yield from [own] if own and own.entry else ()
