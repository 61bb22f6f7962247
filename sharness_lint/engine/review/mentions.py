"""The lines that name a policy's file or folder, such as a `COPY`, a mount or a variable.

A launch with no pin takes whichever file they lead to.
"""

import os
import re
from collections.abc import Container, Iterable, Iterator

from sharness_lint.core.source import Span
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.steering import Steering
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.context import Nesting
from sharness_lint.pins.launch import Launch
from sharness_lint.project.names import CONFIG_NAMES, MARKER_NAMES

_JSON_PATH = re.compile(r"(?<![\w./-])[\w./-]+\.json(?![\w.-])")
_LONGEST_NAME = 100
_MOST_NAMES = 20  # that are looked for in one folder


def mentions(
    policies: Policies, files: Iterable[TextFile], names: Container[str], steering: Steering
) -> Iterator[Started]:
    """`names` has the file names of the policies."""
    for file in (file for file in files if not file.path.endswith(MARKER_NAMES)):
        steering_lines = list(steering.lines_in(file, policies))
        yield from steering_lines
        if file.has_any([".json"]) and any(name in names for name in _json_names(file)):
            told = {own.line for own in steering_lines}
            yield from (own for own in _by_name(policies, file, names) if own.line not in told)


def deployed_configs(policies: Policies, files: Iterable[TextFile]) -> Iterator[Started]:
    """The lines that copy or mount a config of qed, which has no pin."""
    for file in (file for file in files if file.has_any(CONFIG_NAMES)):
        nesting = Nesting(file.code)
        for span, path, _, _ in file.copies:
            launch = Launch(span, "qed", path, is_certain=False, nesting=nesting.above(span[0]))
            if path.endswith(CONFIG_NAMES) and (own := policies.started(file, launch)):
                yield own


def _by_name(policies: Policies, file: TextFile, names: Container[str]) -> Iterator[Started]:
    nesting = Nesting(file.code)
    for span, path, is_in_folder in sorted(_paths(file, names)):
        place = (*nesting.above(span[0]), os.path.basename(path) if is_in_folder else "")
        launch = Launch(span, "launcher", path, is_certain=False, nesting=place)
        own = policies.started(file, launch)
        if own and own.entry and (own.names_a_folder_too or not is_in_folder):
            yield own


def _json_names(file: TextFile) -> Iterator[str]:
    """The last part of each path that `_JSON_PATH` could find, without a search of all the text."""
    for before in file.text.split(".json")[:-1]:
        yield re.split(r"[^\w.-]", before[-_LONGEST_NAME:])[-1] + ".json"


def _paths(file: TextFile, names: Container[str]) -> Iterator[tuple[Span, str, bool]]:
    """Each path of a policy, and whether only its folder is written there."""
    files = [
        found for found in _JSON_PATH.finditer(file.code) if os.path.basename(found[0]) in names
    ]
    yield from ((found.span(), found[0], False) for found in files)
    named = list(dict.fromkeys(os.path.basename(found[0]) for found in files))[:_MOST_NAMES]
    for span, folder, _, _ in (copy for copy in file.copies if copy.source):
        yield from ((span, f"{folder.rstrip('/')}/{name}", True) for name in named)
