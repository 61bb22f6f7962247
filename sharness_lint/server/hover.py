"""What a key or a grant of a v0 policy really allows."""

from typing import Any

from sharness_lint.core.source import Pointer
from sharness_lint.core.text import fence_for, quoted
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.values import PORTS
from sharness_lint.lock.text import LockError
from sharness_lint.server.analysis import Analysis
from sharness_lint.server.documents import Json

_LABEL = "It grants nothing, but it is part of the hash."
MEANINGS: dict[Pointer, str] = {
    ("pbp",): "The version of the format: always 1.",
    ("id",): f"The name that the policy is locked under. {_LABEL}",
    ("layer",): f"A label. {_LABEL}",
    ("notes",): f"Text for people. {_LABEL}",
    ("files",): "The paths that may be read, written or run. Rights add up, and nothing subtracts.",
    ("files", "read"): "Allows reading a file, or everything below a folder.",
    ("files", "write"): "Allows reading, changing, creating and removing, but not running.",
    ("files", "exec"): "Allows reading and running.",
    ("network",): 'Either "none" or a list of TCP ports. Even an empty list is wider than "none".',
    PORTS: 'TCP to these ports on any host, and all UDP. An empty list is wider than "none".',
    ("process",): "Caps on memory and processes. Without it there are none.",
    ("process", "no_new_privs"): "Only true is allowed. The flag is set even without this key.",
    ("process", "max_memory_mb"): "A cap on memory, in MiB. Absent or 0: no cap.",
    ("process", "max_pids"): "A cap on processes. Absent: no cap. 0: no child processes.",
}
_NO_NETWORK = "No TCP, and no UDP where the host allows an empty network namespace."


def hover(analysis: Analysis, offset: int) -> Json | None:
    if not analysis.is_policy or analysis.file.too_large:
        return None
    scan = analysis.file.scan
    # A list or an object answers only at its bracket, and not for all that it holds.
    spans = [*scan.key_spans.items(), *scan.spans.items()]
    for pointer, (start, end) in spans:
        reach = start + 1 if scan.text.startswith(("[", "{"), start) else end
        if start <= offset < reach and (lines := _lines(analysis, pointer)):
            contents = {"kind": "markdown", "value": "\n\n".join(lines)}
            return {"contents": contents, "range": analysis.positions.range((start, reach))}
    return None


def _lines(analysis: Analysis, pointer: Pointer) -> list[str]:
    value = _value_at(analysis.file.scan.value, pointer)
    if pointer == ("id",):
        return [MEANINGS[pointer], *_standing(analysis)]
    if pointer == ("network",) and value == "none":
        return [_NO_NETWORK]
    if pointer in MEANINGS:
        return [MEANINGS[pointer]]
    if pointer[:-1] == PORTS and type(value) is int:
        return [f"Allows TCP to port {value} on any host. Any port list also allows all UDP."]
    if len(pointer) == 3 and pointer[0] == "files" and pointer[:2] in MEANINGS:
        if not isinstance(value, str):
            return []
        link = [] if pointer[1] == "write" else ["If it is a symlink, this grants its target."]
        return [f"{_code(value)} and everything below it.", MEANINGS[pointer[:2]], *link]
    return []


def _value_at(value: Any, pointer: Pointer) -> object:
    try:
        for step in pointer:
            value = value[step]
    except (LookupError, TypeError):  # the syntax broke before this was stored
        return None
    return value


def _standing(analysis: Analysis) -> list[str]:
    if not (accepted := analysis.file.accepted()):
        return ["The policy has no hash until it is valid."]
    entry = PolicyEntry.of(accepted)
    try:
        lock = analysis.lock_for(entry.id)
    except LockError:
        return [f"`{entry.hash}`", "The lock cannot be read."]
    if not lock:
        state = "No lock is in force here."
    elif not (old := lock.entries.get(entry.key)):
        state = "Not in the lock."
    elif old.hash == entry.hash:
        state = "Locked with this hash."
    else:
        state = f"Changed since it was locked as `{old.hash}`: {entry.compare(old).verdict}."
    return [f"`{entry.hash}`", state]


def _code(text: str) -> str:
    """The user's text as a code span."""
    spelled = quoted(text)
    fence = fence_for(spelled)
    return f"{fence}{spelled}{fence}"
