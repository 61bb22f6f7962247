"""What a valid level document states, and the v0 policy that it comes to."""

from collections.abc import Iterable
from typing import Any

from sharness_lint.core.entry import Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.grant import Grant
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import quoted
from sharness_lint.formats.levels import profiles, rules
from sharness_lint.formats.levels.profiles import ANY_OTHER, DEFAULT_PROFILE, PROFILES
from sharness_lint.formats.levels.shape import BLANK_CAPS
from sharness_lint.formats.levels.sites import WebSite, parse_site
from sharness_lint.formats.v0 import advice_rules
from sharness_lint.formats.v0.advice import advise
from sharness_lint.formats.v0.canonical import canonical
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import Accepted
from sharness_lint.formats.v0.values import CAPS, PORTS, Policy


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
                rule = advice_rules.ZERO_MEMORY_CAP
                placed[rule, pointer] = Fault(
                    rule, message, "write the limit", pointer, grant=grant
                )
        if self.workspace == "/" and any(PROFILES.get(self.profile, ANY_OTHER).folders):
            message = f"the profile {quoted(self.profile)} cannot have / as its workspace"
            fault = Fault(
                rules.UNUSABLE_WORKSPACE, message, "name a folder", (*self.at, "workspace")
            )
            return [*placed.values(), fault]
        return list(placed.values())

    def _of_level_3(self, document: Table) -> Policy:
        network = document["network"] if isinstance(document["network"], dict) else {}
        self.at = ()
        self.sites = _sites(network.get("sites", []), ("network", "sites"))
        self.secrets = _listed(document.get("secrets", []), ("secrets",))
        self.raw_ports = _listed(network.get(PORTS[1], []), PORTS)
        kept = {key: value for key, value in document.items() if key not in ("level", "secrets")}
        return kept | {"network": self._network((), ("network",))}

    def _estimate(self, document: Table, name: str) -> Policy:
        self.at = at = ("blanks",) if document["level"] == 4 else ("contain",)
        blanks = document[at[0]]
        holder = document if at == ("blanks",) else blanks
        self.profile, self.workspace = holder.get("profile", DEFAULT_PROFILE), blanks["workspace"]
        self.sites = _sites(blanks["sites"], (*at, "sites")) if "sites" in blanks else None
        self.secrets = _listed(blanks["secrets"], (*at, "secrets")) if "secrets" in blanks else None
        budget, within = (
            (blanks, at) if at == ("blanks",) else (blanks.get("budget", {}), (*at, "budget"))
        )
        self.caps = {
            cap: (budget[key], (*within, key)) for key, cap in BLANK_CAPS.items() if key in budget
        }
        profile, is_known = PROFILES.get(self.profile, ANY_OTHER), self.profile in PROFILES
        written = [self.workspace.rstrip("/") + folder or "/" for folder in profile.folders]
        files = {
            "read": [self.workspace, *(profiles.READ if is_known else ())],
            "write": [*written, *profile.other_writes],
            "exec": profiles.EXEC if is_known else [],
        }
        stated = [("files", "read", 0), *(("files", "write", i) for i in range(len(written)))]
        self._places |= dict.fromkeys(stated, (*at, "workspace"))
        self._places |= {("process", cap): pointer for cap, (_, pointer) in self.caps.items()}
        self._places |= {("id",): ("id",)} if document.get("id") and at == ("blanks",) else {}
        caps = {
            cap: self.caps[cap][0] if cap in self.caps else getattr(profile, cap) for cap in CAPS
        }
        network = self._network(profile.ports if self.sites is None else (), at)
        return {
            "id": name,
            "files": files,
            "network": network,
            "process": {k: v for k, v in caps.items() if v},
        }

    def _network(self, defaults: Iterable[int], at: Pointer) -> object:
        stated = {site.port: place for site, place in reversed((self.sites or {}).items())}
        stated |= self.raw_ports
        ports = sorted({*stated, *defaults})
        self._places |= {
            (*PORTS, i): stated[port] for i, port in enumerate(ports) if port in stated
        }
        self._places[PORTS] = at
        return {PORTS[1]: ports} if ports else "none"


def _sites(texts: list[str], at: Pointer) -> dict[WebSite, Pointer]:
    return _listed([parse_site(text) for text in texts], at)


def _listed(items: list[Any], at: Pointer) -> dict[Any, Pointer]:
    """Each distinct item, with the place where it first stands."""
    places: dict[Any, Pointer] = {}
    for index, item in enumerate(items):
        places.setdefault(item, (*at, index))
    return places
