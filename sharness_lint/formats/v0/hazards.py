"""Looking a path up in the table of places: its other spellings, and its hazards."""

from functools import lru_cache
from itertools import pairwise

from sharness_lint.formats.v0 import places
from sharness_lint.formats.v0.coverage import covers, seen_from_root
from sharness_lint.formats.v0.places import SPELLINGS

_STATE_PARTS = [
    (owner, path.split("/")) for owner, paths in places.HOST_STATE.items() for path in paths.split()
]
_STATE_STARTS = {"/".join(parts[:3]) for _, parts in _STATE_PARTS}
_RUNNERS = {name: runner for runner, names in places.RUN_LATER.items() for name in names.split()}
# A folder such as .git holds one of the above, though not all that is in it does.
_HOLDERS = {name.partition("/")[0]: runner for name, runner in reversed(_RUNNERS.items())}
_SYSTEM, _NOT_SYSTEM, _SECRETS, _OFTEN_LINKED = (
    tuple(path + "/" for path in paths)
    for paths in (places.SYSTEM, places.NOT_SYSTEM, places.SECRET_PATHS, places.OFTEN_LINKED)
)
_OTHER_STARTS = tuple(SPELLINGS)


def is_system(path: str) -> bool:
    closed = path + "/"
    return path == "/" or (closed.startswith(_SYSTEM) and not closed.startswith(_NOT_SYSTEM))


def is_secret(path: str) -> bool:
    return (path + "/").startswith(_SECRETS) or (
        "/." in path and any(name in places.SECRET_NAMES for name in path.split("/"))
    )


def is_often_linked(path: str) -> bool:
    return (path + "/").startswith(_OFTEN_LINKED)


def controlled_through(path: str) -> list[str]:
    """The services of the host whose state a write entry covers, or lies in."""
    if path.endswith(places.RUNTIME_SOCKETS):
        return ["the container runtime"]
    if not path.startswith(("/var", "/run")):
        return []
    names = (path.removeprefix("/var") if covers("/var/run", path) else path).split("/")
    if "/".join(names[:3]) not in _STATE_STARTS and len(names) > 2:
        return []
    owners = (
        owner
        for owner, parts in _STATE_PARTS
        if all(part in (name, "*") for part, name in zip(parts, names, strict=False))
    )
    return list(dict.fromkeys(owners))


def run_later_by(path: str) -> str | None:
    """What runs or obeys a file that a write entry reaches."""
    names = path.split("/")
    if _HOLDERS.keys().isdisjoint(names):
        return None
    for name, below in pairwise(names):
        if runner := _RUNNERS.get(f"{name}/{below}"):
            return runner
        if name in _RUNNERS and below not in places.AGENT_RECORDS:
            return _RUNNERS[name]
    return _HOLDERS.get(names[-1])


def secrets_below(path: str) -> list[str]:
    """The well-known secrets that lie strictly below an entry."""
    found = [secret for secret in places.SECRET_PATHS if path != secret and covers(path, secret)]
    is_home = path == "/root" or (path.startswith("/home/") and path.count("/") == 2)
    if is_home or path in ("/", "/home"):
        found += [f"{path if is_home else '/home/*'}/{name}" for name in places.SECRET_NAMES]
    return found


@lru_cache(maxsize=1024)  # most policies list the same few system folders
def usual_spelling(path: str) -> str:
    path = seen_from_root(path)
    if path.startswith(_OTHER_STARTS):
        for other, usual in SPELLINGS.items():
            if covers(other, path):
                path = usual + path[len(other) :]
    return path


@lru_cache(maxsize=1024)
def all_spellings(path: str) -> tuple[str, ...]:
    found = [usual_spelling(path)]
    for other, usual in reversed(SPELLINGS.items()):
        found += [other + known[len(usual) :] for known in found if covers(usual, known)]
    return tuple(dict.fromkeys([path, *found]))
