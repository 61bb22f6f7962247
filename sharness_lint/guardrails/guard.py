"""Applying a run's guardrails and exceptions to each policy."""

import os
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault
from sharness_lint.core.grant import Grant
from sharness_lint.core.paths import relative
from sharness_lint.formats.v0.reach import Reach
from sharness_lint.guardrails import rules
from sharness_lint.guardrails.ceiling import Ceiling, UnusableCeilingError
from sharness_lint.guardrails.exceptions import OF_GUARDRAILS, excuses, has_expired, rule_of
from sharness_lint.project.settings.model import Settings
from sharness_lint.project.settings.tables import Guardrail, RuleException
from sharness_lint.project.workspace import Site, Workspace

ExceptionKey = tuple[str, int]  # the settings file, and the exception's number in it


class Breach(NamedTuple):
    fault: Fault
    grant: Grant | None
    settings: str | None  # the only file whose exceptions count; None for advice


class Judged(NamedTuple):
    faults: list[Fault]
    used: set[ExceptionKey]
    excused: int


class Guard:
    def __init__(self, workspace: Workspace, has_namesake: Callable[[str, Entry], bool]) -> None:
        """`has_namesake` says whether another policy below a folder has this one's id."""
        self._workspace = workspace
        self._has_namesake = has_namesake
        self._ceilings: dict[Guardrail, Ceiling | UnusableCeilingError] = {}
        self._forbidden = cache(lambda guardrail: Reach(guardrail.forbidden))

    def ceiling(self, guardrail: Guardrail) -> Ceiling | None:
        if guardrail.ceiling and guardrail not in self._ceilings:
            try:
                self._ceilings[guardrail] = Ceiling(self._workspace, guardrail)
            except UnusableCeilingError as error:
                self._ceilings[guardrail] = error
        found = self._ceilings.get(guardrail)
        return found if isinstance(found, Ceiling) else None

    def ceilings_over(self, paths: Collection[str], site: Callable[[str], Site]) -> set[str]:
        """The paths of the ceilings that some other policy lies under."""
        found = set()
        for settings in list(self._workspace.all_settings().values()):
            for guardrail in settings.guardrails:
                if (ceiling := self.ceiling(guardrail)) and any(
                    path != ceiling.path and guardrail in site(path).guardrails(path)
                    for path in paths
                ):
                    found.add(ceiling.path)
        return found

    def unusable_ceilings(self, settings: Settings) -> Iterator[Fault]:
        for guardrail in settings.guardrails:
            if guardrail.ceiling and not self.ceiling(guardrail):
                message = (
                    f"the ceiling {relative(guardrail.ceiling_path)} {self._ceilings[guardrail]}"
                )
                help = "make it a valid policy that the project holds and guards"
                pointer = "guardrails", guardrail.number, "ceiling"
                yield Fault(rules.UNUSABLE_CEILING, message, help, pointer)

    def advice_to_excuse(self, site: Site, name: str) -> frozenset[str]:
        """The codes of the rules that a policy has exceptions to."""
        own = (
            rule_of(exception) for layer in site.layers for exception in layer.exceptions_for(name)
        )
        return frozenset(rule.code for rule in own if rule)

    def judge(
        self,
        site: Site,
        entry: Entry,
        guardrails: Sequence[Guardrail],
        advice: Iterable[Fault],
        linked: Container[Guardrail] = (),
    ) -> Judged:
        """The policy's breaches and its advice, less what an exception excuses.

        `linked` has the guardrails under which a link leads to the policy.
        """
        # A ceiling describes the limit, to which `forbid` adds. A link offers it as a policy.
        holding = (r for r in guardrails if r in linked or not self.is_ceiling(r, entry.path))
        breaches = [breach for rail in holding for breach in self._breaches(rail, entry)]
        breaches += [Breach(fault, fault.grant, None) for fault in advice]
        named = (e for layer in site.layers for e in layer.exceptions_for(entry.id))
        own = [exception for exception in named if exception.covers(entry.path)]
        faults, used = [], set()
        for fault, grant, settings in breaches:
            fitting = [
                e for e in own if settings in (None, e.settings) and excuses(e, fault.rule, grant)
            ]
            used |= {(exception.settings, exception.number) for exception in fitting}
            flaws = [self._flaw(exception, site, entry) for exception in fitting]
            if all(flaws):
                message = "; ".join((fault.message, *filter(None, flaws[:1])))
                faults.append(fault._replace(message=message))
        return Judged(faults, used, len(breaches) - len(faults))

    def unnamed_breaches(
        self, site: Site, entry: Entry, guardrails: Sequence[Guardrail]
    ) -> Iterator[Breach]:
        """The breaches that no exception names by their grant."""
        named = (e for layer in site.layers for e in layer.exceptions_for(entry.id))
        own = [e for e in named if e.grant and e.covers(entry.path) and not has_expired(e)]
        for guardrail in (rail for rail in guardrails if not self.is_ceiling(rail, entry.path)):
            for breach in self._breaches(guardrail, entry):
                fault, grant, settings = breach
                if not any(e.settings == settings and excuses(e, fault.rule, grant) for e in own):
                    yield breach

    def is_ceiling(self, guardrail: Guardrail, path: str) -> bool:
        ceiling = self.ceiling(guardrail)
        return ceiling is not None and ceiling.path == path

    def _flaw(self, exception: RuleException, site: Site, entry: Entry) -> str | None:
        """Why an exception that fits does not hold."""
        if has_expired(exception):
            return f"its exception expired on {exception.expires}"
        # An id is unique only within a project, so a nested one could borrow another's.
        folder = os.path.dirname(exception.settings)
        is_sure = exception.path or (
            site.project.is_locked and len(site.project.root) <= len(folder)
        )
        if (
            not is_sure
            and rule_of(exception) in OF_GUARDRAILS
            and self._has_namesake(folder, entry)
        ):
            return "its exception could mean another policy with this id, so it needs a `path`"
        return None

    def _breaches(self, guardrail: Guardrail, entry: Entry) -> Iterator[Breach]:
        because = f": {guardrail.reason}" if guardrail.reason else ""
        excepted = f"or add an exception in {relative(guardrail.settings)}"
        ceiling, grants = self.ceiling(guardrail), entry.grants()
        if not grants:
            rule = rules.ABOVE_CEILING if guardrail.ceiling else rules.FORBIDDEN_GRANT
            message = f"its profile decides what it grants, so no guardrail can hold it{because}"
            fault = Fault(rule, message, f"write it at level 3, {excepted}", entry.id_pointer)
            yield Breach(fault, None, guardrail.settings)
            return
        for grant in ceiling.exceeded_by(grants) if ceiling else ():
            assert ceiling
            message = f"{grant.text} is above the ceiling {relative(ceiling.path)}{because}"
            fitting = partial(_fitting_help, ceiling, grant, excepted)
            fault = Fault(
                rules.ABOVE_CEILING, message, fitting, entry.place(grant.pointer), grant=grant
            )
            yield Breach(fault, grant, guardrail.settings)
        for grant, banned in self._forbidden(guardrail).by(grants) if guardrail.forbidden else ():
            how = "is forbidden" if grant == banned else f"reaches the forbidden {banned.text}"
            message, help = f"{grant.text} {how}{because}", f"narrow or remove it, {excepted}"
            fault = Fault(
                rules.FORBIDDEN_GRANT, message, help, entry.place(grant.pointer), grant=grant
            )
            yield Breach(fault, grant, guardrail.settings)


def _fitting_help(ceiling: Ceiling, grant: Grant, excepted: str) -> str:
    return f"{ceiling.nearest_fit(grant)}; change it, {excepted}"
