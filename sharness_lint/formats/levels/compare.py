"""Comparing level documents. A verdict on level 4 or 5 is true for any profile."""

from collections.abc import Collection, Container, Iterator
from typing import Any

from sharness_lint.core.change import CAP_NAMES, GAINS, Change, Grant, Verdict, spell_cap
from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import quoted, word
from sharness_lint.formats.levels import rules
from sharness_lint.formats.levels.compiled import PROFILES, Compiled
from sharness_lint.formats.v0 import advice_rules
from sharness_lint.formats.v0.compare import compare_grants, list_grants
from sharness_lint.formats.v0.risk import weighed
from sharness_lint.formats.v0.values import CAPS

_UNKNOWABLE = "the default belongs to the profile, which the hash does not cover"


def compare_documents(old: Compiled, new: Compiled) -> list[Change]:
    if old.is_exact != new.is_exact:
        return [level_change(), *_estimated_risks(old.grants, new, ())]
    if new.is_exact:
        # Of the compiled network's changes keep only UDP: `_sites` tells the rest more exactly.
        compiled = (_placed(c, new) for c in compare_grants(old.grants, new.grants).changes)
        told = "network", "other"
        kept = [c for c in compiled if c.field not in told or (c.grant and c.grant.field == "udp")]
        return [*kept, *_sites(old, new), *_secrets(old, new)]
    parts = _profile_and_workspace, _sites, _secrets, _caps
    changes = [change for part in parts for change in part(old, new)]
    if any(change.effect in GAINS for change in changes):
        changes += _estimated_risks(old.grants, new, [c.grant.text for c in changes if c.grant])
    return _with_unknown_profile_risk(changes, new)


def against_policy(old: Table, new: Compiled) -> list[Change]:
    """A level 3 document against the grants of a v0 policy."""
    changes = [_placed(change, new) for change in compare_grants(old, new.grants).changes]
    return [*changes, *(_new_secret(name, place) for name, place in (new.secrets or {}).items())]


def level_change() -> Change:
    why = "only one side depends on a profile, so the two cannot be ordered"
    return Change("mixed", "level", "the level changed").risky(rules.OTHER_PROFILE, why)


def list_document(document: Compiled, effect: Verdict) -> list[Change]:
    """All that a document grants, as gained when it is added or as lost when it is removed."""
    listed = [_placed(change, document) for change in list_grants(document.grants, effect).changes]
    sign = "+" if effect == "wider" else "-"
    for site, at in (document.sites or {}).items():
        listed.append(Change(effect, "sites", f"{sign} site {site}", pointer=at, is_routine=True))
    if effect != "wider":
        secrets = document.secrets or ()
        return listed + [Change(effect, "secrets", f"- secret {word(name)}") for name in secrets]
    listed += [_new_secret(name, place) for name, place in (document.secrets or {}).items()]
    for cap, (value, pointer) in document.caps.items():
        listed += [_uncapped(cap, f"{CAP_NAMES[cap]}: no cap", pointer)] if value == 0 else []
    return _with_unknown_profile_risk(listed, document)


def _placed(change: Change, document: Compiled) -> Change:
    text = change.text + ("" if document.is_exact else " (estimated)")
    place = document.place(change.pointer) if change.pointer else ()
    return change._replace(text=text, pointer=document.at if place is None else place)


def _estimated_risks(old: Table, new: Compiled, told: Container[str]) -> Iterator[Change]:
    for gain in compare_grants(old, new.grants).changes:
        if gain.risks and gain.grant and gain.grant.text not in told and gain.field not in CAPS:
            yield _placed(gain, new)


def _with_unknown_profile_risk(changes: list[Change], new: Compiled) -> list[Change]:
    if new.is_exact or new.profile in PROFILES or not any(c.effect in GAINS for c in changes):
        return changes
    unknown = Change("wider", "profile", f"unknown profile {word(new.profile)}")
    return [*changes, unknown.risky(rules.OTHER_PROFILE, "nothing is known of what it grants")]


def _profile_and_workspace(old: Compiled, new: Compiled) -> Iterator[Change]:
    if (was := old.profile) != (now := new.profile):
        change = Change("mixed", "profile", f"profile {word(was)} -> {word(now)}", was, now, new.at)
        yield change.risky(rules.OTHER_PROFILE, "two profiles cannot be ordered from the documents")
    if (was := old.workspace) != (now := new.workspace):
        why = "a profile may write to a folder in it, so even a subfolder is not narrower"
        text = f"workspace {word(was)} -> {word(now)} ({why})"
        yield Change("mixed", "workspace", text, was, now, (*new.at, "workspace"), is_routine=True)


def _sites(old: Compiled, new: Compiled) -> Iterator[Change]:
    """A raw port covers every site on it, and no site covers a raw port."""
    yield from _stated_on_one_side("sites", old.sites, new.sites, new.at)
    gains = [
        Change("wider", "network", f"+ {text}", None, port, place, grant=Grant("port", port, place))
        for text, port, place in _only_in(new, old)
    ]
    yield from weighed(gains, new.grants)
    for text, port, _ in _only_in(old, new):
        yield Change("narrower", "network", f"- {text}", port)


def _only_in(own: Compiled, other: Compiled) -> Iterator[tuple[str, int, Pointer]]:
    for port, place in own.raw_ports.items():
        if port not in other.raw_ports:
            yield f"port {port}", port, place
    for site, place in (own.sites or {}).items():
        if site not in (other.sites or ()) and site.port not in other.raw_ports:
            yield f"site {site}", site.port, place


def _secrets(old: Compiled, new: Compiled) -> Iterator[Change]:
    yield from _stated_on_one_side("secrets", old.secrets, new.secrets, new.at)
    before, after = old.secrets or {}, new.secrets or {}
    yield from (_new_secret(name, place) for name, place in after.items() if name not in before)
    for name in (name for name in before if name not in after):
        yield Change("narrower", "secrets", f"- secret {word(name)}", name)


def _new_secret(name: str, place: Pointer) -> Change:
    change = Change("wider", "secrets", f"+ secret {word(name)}", None, name, place)
    return change.risky(rules.NEW_SECRET, f"it asks for the secret {quoted(name)}")


def _stated_on_one_side(
    field: str, old: Collection[Any] | None, new: Collection[Any] | None, at: Pointer
) -> Iterator[Change]:
    """A list that one side leaves to the profile. Only an empty one can be ordered against it."""
    if (old is None) != (new is None):
        text = f"{field} now come from the profile" if new is None else f"{field} are now stated"
        effect: Verdict = "mixed" if old or new else "wider" if new is None else "narrower"
        aside = f" ({_UNKNOWABLE})" if old or new else ""
        yield Change(effect, field, text + aside, pointer=at, is_routine=True)


def _caps(old: Compiled, new: Compiled) -> Iterator[Change]:
    """Here 0 is no cap, for processes too."""
    for cap in CAPS:
        (was, _), (now, place) = (side.caps.get(cap, (None, side.at)) for side in (old, new))
        if was == now:
            continue
        spelled = ("the profile's" if v is None else spell_cap(cap, v or None) for v in (was, now))
        text = f"{CAP_NAMES[cap]} {' -> '.join(spelled)}"
        if now == 0:
            yield _uncapped(cap, text, place)
        elif was == 0 or (was and now and now < was):
            yield Change("narrower", cap, text, was, now, place)
        elif was and now:
            rise = Change("wider", cap, text, was, now, place, grant=Grant(cap, now))
            yield from weighed([rise], new.grants)
        else:
            yield Change("mixed", cap, f"{text} ({_UNKNOWABLE})", was, now, place, is_routine=True)


def _uncapped(cap: str, text: str, place: Pointer) -> Change:
    change = Change("wider", cap, text, None, 0, place, grant=Grant(cap, None))
    return change.risky(advice_rules.ZERO_MEMORY_CAP, "at this level, a cap of 0 means no cap")
