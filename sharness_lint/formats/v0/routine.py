"""Whether a path is a routine place. What the table does not know to be ordinary is not."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from sharness_lint.core.text import quoted
from sharness_lint.formats.v0 import hazards, places
from sharness_lint.formats.v0.coverage import covers, known_link
from sharness_lint.formats.v0.hazards import usual_spelling

# In lower case, since macOS takes /ETC for /etc.
_ZONES = {path.lower(): zone for zone in places.ZONES for path in zone.paths}
_DEEPEST = max(path.count("/") for path in _ZONES)
PLACEHOLDER = re.compile(r"[{}<>$*%?]|^~|__[A-Z][A-Z_]*__|@[A-Z_]+@")
_OF_THE_SYSTEM = "it belongs to the system"
_HOME_ELSEWHERE = re.compile(r"(?:/[^/]+/home|(?:/[^/]+){1,3}/Users)(?:/[^/]+)?")  # /export/home/a
_WORD = re.compile(r"[A-Z]?[a-z][a-z\d]*|[A-Z\d]+(?![a-z])")
_QUALIFIER = re.compile(r"prod|production|staging|dev|test|old|new|bak|backup|file|store|v?\d+")
_CERTIFICATE_WORDS = {"ca", "cacert", "cert", "certs", "chain", "fullchain", "bundle"}
_CREDENTIAL_WORDS, _RUN_NAMES = set(places.CREDENTIAL_WORDS), set(places.RUN_NAMES)


def doubt(access: str, path: str) -> str | None:
    """Why an access to a path is not known to be routine, or None if it is."""
    path = usual_spelling(path)
    if path == "/":
        return "it is the whole file system"
    names = path.split("/")[1:]
    zone, depth = _zone_of(names)
    is_whole = depth == len(names)
    if zone is places.HOST:
        return _OF_THE_SYSTEM
    if (zone is places.HOMES and is_whole) or _HOME_ELSEWHERE.fullmatch(path):
        return "it is a whole home"
    if zone is places.DISKS and is_whole:
        return "it is every mounted disk"
    if access not in zone.routine:
        return "software is installed there" if zone is places.SOFTWARE else _OF_THE_SYSTEM
    if zone is places.SHARED and is_whole:
        return "it is the whole of a shared tree"
    if guarded := _guarded_at(path):
        return f"it reaches {guarded}"
    if zone is places.PUBLIC and path.endswith(".pem") and "key" not in names[-1].lower():
        names = names[:-1]
    # Check the names below the zone, and its last name too if the table has a * for that.
    has_star = zone is places.HOMES or (zone is places.SITE and depth == 1)
    return _doubt_of_names(access, names, depth - 1 if has_star else depth)


def shows_risk(access: str, folder: str, place: str) -> bool:
    """Whether a place below a folder makes an access to that folder risky.

    Nearly every policy runs all of /usr, so in installed software only a secret counts.
    """
    return is_secret(place) if is_software(folder) else doubt(access, place) is not None


def is_software(path: str) -> bool:
    return _zone_of(path.split("/")[1:])[0] is places.SOFTWARE


def is_secret(path: str) -> bool:
    """Whether a path is a credential or holds one, going by its names and the table."""
    path = usual_spelling(path)
    is_named = any(map(_is_like_credential, path.split("/")[1:])) and doubt("read", path)
    is_listed = hazards.is_secret(path) or hazards.secrets_below(path) or path == "/run"
    return bool(is_named or is_listed)


def _guarded_at(path: str) -> str | None:
    for about, patterns in places.GUARDED.items():
        is_above = any(covers(path, own) for own in patterns.split())
        if is_above or _matcher(patterns, below="(?:/.*)?")(path):
            return about
    return next(iter(places.GUARDED)) if path.rpartition("/")[2] in places.RUNNER_FOLDERS else None


@cache
def _matcher(patterns: str, below: str = "") -> Callable[[str], object]:
    spelled = patterns.replace(".", r"\.").replace("*", ".*").replace("[!", "[^")
    return re.compile(f"(?:{'|'.join(spelled.split())}){below}").fullmatch


def is_declared(access: str, path: str, declared: Iterable[str]) -> bool:
    """Whether a site's own routine entries cover a path. A secret or a hook below one is not."""
    path = usual_spelling(path)
    above = [entry for entry in map(usual_spelling, declared) if covers(entry, path)]
    if not above or path in above:
        return bool(above)
    nearest = max(above, key=len)
    is_hazard = hazards.is_secret(path) and not hazards.is_secret(nearest)
    if access == "write" and hazards.controlled_through(path):
        # Only an entry inside the service's own state speaks for it.
        is_hazard |= hazards.controlled_through(nearest + "/x") != hazards.controlled_through(path)
    known = nearest.rstrip("/").count("/")
    is_in_doubt = known_link(path) or _doubt_of_names(access, path.split("/")[1:], known)
    return not (is_hazard or is_in_doubt)


def _zone_of(names: list[str]) -> tuple[places.Zone, int]:
    """The nearest zone at or above a path, and how many names its entry has."""
    start = [name.lower() for name in names[:_DEEPEST]]
    for depth in range(len(start), 0, -1):
        for parts in (start, [start[0], "*", *start[2:]]):
            if zone := _ZONES.get("/" + "/".join(parts[:depth])):
                return zone, depth
    return places.SITE, 1


def _doubt_of_names(access: str, names: list[str], start: int) -> str | None:
    for index in range(start, len(names)):
        is_program = access != "write" and index > 0 and names[index - 1] in ("bin", "sbin")
        if trait := _trait(access == "write", names[index], is_program):
            return f"{quoted(names[index])} {trait}"
    return None


@lru_cache(maxsize=1024)
def _trait(is_written: bool, name: str, is_program: bool) -> str | None:
    lower = name.lower()
    if PLACEHOLDER.search(name):
        return "looks like a template's placeholder"
    is_plain_dotfile = not is_written and _matcher(places.PLAIN_DOTFILES)(lower)
    if is_plain_dotfile or _matcher(places.CACHES)(lower):
        return None
    if name.startswith(".") and (is_written or lower not in places.HIDDEN_SOFTWARE):
        return "is hidden, as settings and credentials often are"
    if re.sub("^host[-_]", "host", lower) in places.OTHER_ROOTS:
        return "may hold another system's configuration"
    if _is_like_credential(name) and not (is_program and "." not in name):  # such as /usr/bin/ssh
        return "is named like a credential"
    stem, _, ending = re.sub(r"(?<=\.so)[.\d]+$", "", lower).rpartition(".")
    if is_written and (lower in _RUN_NAMES or (stem and ending in places.RUN_ENDINGS)):
        return "is something that another program runs or obeys"
    return None


def _is_like_credential(name: str) -> bool:
    stem, *endings = name.split(".")
    words = [word.lower() for word in _WORD.findall(stem)]
    endings = [ending.lower() for ending in endings]
    if endings == ["pem"] and _CERTIFICATE_WORDS.intersection(words):
        endings = []
    telling = [word for word in words if not _QUALIFIER.fullmatch(word)]
    return (
        not _CREDENTIAL_WORDS.isdisjoint((*words, *endings, "".join(words)))
        or any(ending in places.CREDENTIAL_ENDINGS for ending in endings)
        or any(word in places.CREDENTIAL_LAST_WORDS for word in (*telling[-1:], *endings))
    )
