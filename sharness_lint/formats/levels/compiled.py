"""What a valid level document states, and the v0 policy that it comes to with its profile."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.change import Grant
from sharness_lint.core.entry import Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Pointer, first_places
from sharness_lint.core.text import quoted
from sharness_lint.formats.levels import rules
from sharness_lint.formats.v0 import advice_rules
from sharness_lint.formats.v0.advice import advise
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import Accepted
from sharness_lint.formats.v0.values import CAPS, PORTS, Policy, canonical

BLANK_CAPS = {"memory_mb": "max_memory_mb", "pids": "max_pids"}
DEFAULT_PROFILE = "coding-agent"  # of level 5
_READ = ["/etc"]
_EXEC = ["/usr", "/lib", "/lib64", "/bin", "/sbin"]
_LABEL = "(?!-)[a-z0-9-]{1,63}(?<!-)"
_HOST = re.compile(rf"localhost|(?:{_LABEL}\.)+[a-z]{{2,63}}")


class Profile(NamedTuple):
    """One that the launcher ships. A profile can change under a document's hash, so what it fills
    in is an estimate: that may raise a warning or a risk, and passes nothing.
    """

    folders: tuple[str, ...]  # that it writes in the workspace; "" is all of it
    ports: tuple[int, ...] = ()
    max_memory_mb: int = 0
    max_pids: int = 0
    other_writes: tuple[str, ...] = ()


PROFILES = {
    "coding-agent": Profile(("",), (443,), 4096, 512),
    "hello-world": Profile((), (), 64, 8),
    "newsroom-agent": Profile(("/out",), (443,), 1024, 64),
    "tool-server": Profile((), (), 512, 16),
    "vault-cli": Profile(("/vault",), (443,), 512, 16, ("/tmp",)),
    "web-fetch": Profile(("/out",), (80, 443), 256, 16),
}
ANY_OTHER = Profile(("",))


class WebSite(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@lru_cache(maxsize=256)  # it is asked when a site is checked, and again when it is compiled
def parse_site(text: str) -> WebSite | None:
    lower = text.strip().lower()
    scheme = next((own for own in ("http://", "https://") if lower.startswith(own)), "")
    address = lower.removeprefix(scheme).partition("/")[0]
    usual_port = "80" if scheme == "http://" else "443"
    host, port = address.rsplit(":", 1) if ":" in address else (address, usual_port)
    # Lowering the case can turn a letter that is not ASCII into one that is.
    is_ascii = text.strip()[: len(scheme + address)].isascii()
    digits = re.fullmatch("0*([1-9][0-9]{0,4})", port)
    if is_ascii and _HOST.fullmatch(host) and digits and int(digits[1]) <= 65535:
        return WebSite(host, int(digits[1]))
    return None


class Compiled:
    """For level 3, `policy` is exact. For 4 and 5 it is an estimate, and a blank may be None."""

    at: Pointer  # of the blanks
    sites: dict[WebSite, Pointer] | None
    secrets: dict[str, Pointer] | None

    def __init__(self, document: Table, name: str) -> None:
        self.is_exact = document["level"] == 3
        self.profile = self.workspace = ""
        self.raw_ports: dict[int, Pointer] = {}
        self.caps: dict[str, tuple[int, Pointer]] = {}  # those that level 4 or 5 states
        self._places: dict[Pointer, Pointer] = {}  # from the policy to the document
        if self.is_exact:
            self.policy = self._of_level_3(document)
        else:
            self.policy = self._estimate(document, name)
        self.grants = PolicyEntry.of(Accepted(self.policy, canonical(self.policy))).values

    def place(self, pointer: Pointer) -> Pointer | None:
        """Where the document states a part of the policy. None for a part of the profile."""
        is_as_written = self.is_exact and pointer[:1] != ("network",)
        return pointer if is_as_written else self._places.get(pointer)

    def advice(self, selected: frozenset[str]) -> list[Fault]:
        placed = {
            (fault.rule, place): fault._replace(pointer=place)
            for fault in reversed(advise(self.policy, selected))
            if (place := self.place(fault.pointer)) is not None
        }
        for cap, (value, pointer) in self.caps.items():
            if value == 0:
                message, grant = f'"{pointer[-1]}": 0 means no cap', Grant(cap, None)
                rule, help = advice_rules.ZERO_MEMORY_CAP, "write the limit"
                placed[rule, pointer] = Fault(rule, message, help, pointer, grant=grant)
        if self.workspace == "/" and any(PROFILES.get(self.profile, ANY_OTHER).folders):
            message = f"the profile {quoted(self.profile)} cannot have / as its workspace"
            rule, pointer = rules.UNUSABLE_WORKSPACE, (*self.at, "workspace")
            placed[rule, pointer] = Fault(rule, message, "name a folder", pointer)
        return list(placed.values())

    def _of_level_3(self, document: Table) -> Policy:
        network = document["network"] if isinstance(document["network"], dict) else {}
        self.at = ()
        self.sites = _sites(network.get("sites", []), ("network", "sites"))
        self.secrets = first_places(document.get("secrets", []), ("secrets",))
        self.raw_ports = first_places(network.get(PORTS[1], []), PORTS)
        kept = {key: value for key, value in document.items() if key not in ("level", "secrets")}
        return kept | {"network": self._network((), ("network",))}

    def _estimate(self, document: Table, name: str) -> Policy:
        is_level_4 = document["level"] == 4
        self.at = at = ("blanks",) if is_level_4 else ("contain",)
        blanks = document[at[0]]
        holder = document if is_level_4 else blanks
        self.profile, self.workspace = holder.get("profile", DEFAULT_PROFILE), blanks["workspace"]
        self.sites = _sites(blanks["sites"], (*at, "sites")) if "sites" in blanks else None
        secrets = first_places(blanks.get("secrets", []), (*at, "secrets"))
        self.secrets = secrets if "secrets" in blanks else None
        within = at if is_level_4 else (*at, "budget")
        budget = blanks if is_level_4 else blanks.get("budget", {})
        self.caps = {c: (budget[k], (*within, k)) for k, c in BLANK_CAPS.items() if k in budget}
        profile, is_known = PROFILES.get(self.profile, ANY_OTHER), self.profile in PROFILES
        written = [self.workspace.rstrip("/") + folder or "/" for folder in profile.folders]
        files = {
            "read": [self.workspace, *(_READ if is_known else ())],
            "write": [*written, *profile.other_writes],
            "exec": _EXEC if is_known else [],
        }
        stated = [("files", "read", 0), *(("files", "write", i) for i in range(len(written)))]
        self._places |= dict.fromkeys(stated, (*at, "workspace"))
        self._places |= {("process", cap): pointer for cap, (_, pointer) in self.caps.items()}
        self._places |= {("id",): ("id",)} if document.get("id") and is_level_4 else {}
        caps = ((c, self.caps[c][0] if c in self.caps else getattr(profile, c)) for c in CAPS)
        network = self._network(profile.ports if self.sites is None else (), at)
        process = {cap: value for cap, value in caps if value}
        return {"id": name, "files": files, "network": network, "process": process}

    def _network(self, defaults: Iterable[int], at: Pointer) -> object:
        stated = {site.port: place for site, place in reversed((self.sites or {}).items())}
        stated |= self.raw_ports
        ports = sorted({*stated, *defaults})
        self._places |= {(*PORTS, i): stated[n] for i, n in enumerate(ports) if n in stated}
        self._places[PORTS] = at
        return {PORTS[1]: ports} if ports else "none"


def _sites(texts: list[str], at: Pointer) -> dict[WebSite, Pointer]:
    return first_places([parse_site(text) for text in texts], at)
