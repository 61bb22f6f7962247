"""Judging a pin: whether it is stale, and which hash it should move to."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sharness_lint.core.entry import COMPILED, CONTAINED, Key
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.text import quoted, short_hash
from sharness_lint.lock import rules
from sharness_lint.pins.text import DIGITS, Pin, digits_of

_BARE_DIGITS = "the pin is a policy's bare digits, but the launcher wants sha256: before them"
_EXCUSE = "if it is not ours, excuse this file in `per-file-ignores`"


class ProjectHashes(NamedTuple):
    """The hashes of one project."""

    root: str
    approved: Mapping[Key, str]
    current: Mapping[Key, str]  # what each id has now, approved or not
    earlier: Sequence[tuple[Key, str]] = ()  # the lock's hashes before this change


class NamedPolicy(NamedTuple):
    """The policy that `--policy` names in a pin's command."""

    path: str
    key: Key
    hashes: tuple[str, ...]  # the hashes to accept, current first; none if `run` refuses it


class Judgement(NamedTuple):
    fault: Fault
    is_retired: bool = False  # the lock had this hash before the change
    successor: str | None = None
    policy: tuple[str, Key] | None = None  # the project and id that the successor belongs to


class _Retired(NamedTuple):
    root: str
    key: Key
    successor: str | None  # None: the policy is gone
    home: str  # the project that has the policy now
    heir: Key | None = None  # the policy's new id, after a rename


class Judge:
    """Judges pins. A pin may name a policy of the pin's project, or of a nested project."""

    def __init__(self, projects: Sequence[ProjectHashes]) -> None:
        self._holders: dict[str, list[str]] = defaultdict(list)  # the roots that approve a hash
        self._namers: dict[str, list[str]] = defaultdict(list)  # the roots that have an id
        self.retired: dict[str, list[_Retired]] = defaultdict(list)  # by the hash's digits
        self._kinds: dict[str, set[str]] = defaultdict(set)  # which kinds of hash a hash is
        self._has_estimates = False  # some level document has a compiled hash that we cannot know
        self._newcomers: dict[tuple[str, Key], str] = {}  # the hashes of the new ids, by root
        homes: dict[tuple[Key, str | None], str] = {
            item: k.root for k in projects for item in k.approved.items()
        }
        for root, approved, current, earlier in projects:
            had = {key for key, _ in earlier}
            self._newcomers |= {(root, key): own for key, own in approved.items() if key not in had}
            for (kind, name), digest in approved.items():
                self._holders[digest].append(root)
                self._kinds[digest].add(kind)
                self._has_estimates |= kind == "level" and (COMPILED, name) not in approved
            for key in {*approved, *(key for key, _ in earlier if key in current)}:
                self._namers[key[1]].append(root)
            kept = {*current.values()}
            for key, digest in earlier:
                if digest not in kept:
                    home = root if key in approved else homes.get((key, current.get(key)), root)
                    old = _Retired(root, key, current.get(key), home)
                    self.retired[digits_of(digest)].append(old)
        self._has_bare_hashes = any(":" not in digest for digest in self._holders)

    def judge(self, pin: Pin, root: str, owner: NamedPolicy | None = None) -> Judgement | None:
        """What is wrong with a pin in the project at `root`, or None."""
        if pin.kind == "id":
            if self._is_near(self._namers.get(pin.value, ()), root):
                return None
            message = f"no locked policy has the id {quoted(pin.value)}"
            help = f"correct it; {_EXCUSE}"
            return Judgement(Fault(rules.UNKNOWN_POLICY_ID, message, help, span=pin.span))
        if len(pin.digits) != DIGITS:
            message = f"the pin {_short(pin)} has {len(pin.digits)} digits, and a hash has {DIGITS}"
            right = owner and owner.hashes
            help = f"write {right[0]}" if right else "paste the whole hash again"
            return _stale(pin, message, f"{help}; {_EXCUSE}")
        if owner:
            return self._against_owner(pin, owner) if owner.hashes else None
        if misfit := self._misfit(pin):
            return misfit
        forms = (pin.digits, "sha256:" + pin.digits)
        holders = [holder for form in forms for holder in self._holders.get(form, ())]
        if pin.kind == "hash" and self._is_near(self._holders.get(pin.value, ()), root):
            return None
        if self._is_near(holders, root):
            spelled = forms[1] if forms[1] in self._holders else forms[0]
            return None if pin.kind == "value" else self._misspelt(pin, spelled)
        retired = self.retired.get(pin.digits, [])
        own = [old for old in retired if is_within(old.root, root)]
        # A policy that has only moved to another project still has its hash.
        if retired and (not holders or any(old.successor for old in own)):
            return self._old(pin, [self._with_heir(old, pin) for old in own or retired])
        # Bare digits are another tool's business, unless this lock has such hashes too.
        if pin.kind == "value" or not (":" in pin.value or self._has_bare_hashes):
            return None
        if pin.taker == "variable" and self._has_estimates:
            message = f"the pin {_short(pin)} cannot be verified"
            help = "it may be the compiled hash of a level 4 or 5 document; compare the id instead"
            return Judgement(Fault(rules.UNVERIFIABLE_PIN, message, help, span=pin.span))
        message = f"no locked policy has the pinned hash {_short(pin)}"
        return _stale(pin, message, f"correct it; {_EXCUSE}")

    def _with_heir(self, old: _Retired, pin: Pin) -> _Retired:
        """`old` with a successor, if its id is gone and `--policy NEW.json` names a new id."""
        key = old.key[0], os.path.basename(pin.policy or "").removesuffix(".json")
        digest = self._newcomers.get((old.root, key))
        return old._replace(successor=digest, heir=key) if digest and not old.successor else old

    def _misfit(self, pin: Pin) -> Judgement | None:
        """The fault of an approved hash of the wrong kind, such as a v0 hash given to `contain`."""
        kinds = self._kinds.get(pin.value)
        if kinds and pin.taker == "contain" and CONTAINED not in kinds:
            message = f"`contain` cannot come to the hash {_short(pin)}"
            return _stale(pin, message, "pin a level 5 document as `contain --save` writes it")
        if kinds and pin.taker in ("run", "variable") and kinds <= {"level", CONTAINED}:
            message = f"the pin {_short(pin)} is a level document's own hash"
            return _stale(pin, message, "this place takes the hash of the compiled policy")
        return None

    @staticmethod
    def _is_near(roots: Sequence[str], root: str) -> bool:
        return any(is_within(other, root) for other in roots)

    def _against_owner(self, pin: Pin, owner: NamedPolicy) -> Judgement | None:
        if pin.value in owner.hashes:
            return None
        digest = owner.hashes[0]
        if pin.digits == digits_of(digest):
            return self._misspelt(pin, digest)
        retired = self.retired.get(pin.digits, ())
        own = [old for old in retired if (old.key, old.successor) == (owner.key, digest)]
        renamed = (old for old in retired if self._newcomers.get((old.root, owner.key)) == digest)
        heirs = [o._replace(successor=digest, heir=owner.key) for o in renamed if not o.successor]
        if own or heirs:
            return self._old(pin, own or heirs)
        message = f"the pin {_short(pin)} is not the hash of {relative(owner.path)}"
        return _stale(pin, message, f"its --policy hashes to {digest}; {_EXCUSE}")

    @staticmethod
    def _misspelt(pin: Pin, digest: str) -> Judgement:
        message = "the launcher compares hashes as text, so this spelling never matches"
        if ":" in digest and ":" not in pin.value:
            message = _BARE_DIGITS
        return _stale(pin, message, f"write {digest}")

    @staticmethod
    def _old(pin: Pin, retired: list[_Retired]) -> Judgement:
        kind, name = retired[0].key
        which = "compiled hash" if kind == COMPILED else "hash"
        kind = "level" if kind in (COMPILED, CONTAINED) else kind
        message = f"the pin {_short(pin)} is the old {which} of {kind} {quoted(name)}"
        # Two projects can have had the same hash, and then nothing says which is meant.
        successor, *rivals = {old.successor for old in retired}
        if rivals or not successor:
            why = "several policies had that hash" if rivals else "that id is gone"
            fault = _stale(pin, message, f"{why}, so correct it by hand; {_EXCUSE}").fault
            return Judgement(fault, is_retired=True)
        fault = _stale(pin, message, f"its hash is now {successor}; {_EXCUSE}").fault
        return Judgement(fault, True, successor, (retired[0].home, retired[0].heir or (kind, name)))


def _short(pin: Pin) -> str:
    return short_hash(pin.value) + "..."


def _stale(pin: Pin, message: str, help: str) -> Judgement:
    return Judgement(Fault(rules.STALE_PIN, message, help, span=pin.span))
