"""Applying a run's guardrails and exceptions to each policy."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from sharness_lint.core.change import Grant
from sharness_lint.core.entry import Entry, Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.rule import Rule
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.formats.v0.reach import Reach
from sharness_lint.guardrails import rules
from sharness_lint.guardrails.ceiling import Ceiling, read_ceiling
from sharness_lint.guardrails.exceptions import (
    OF_GUARDRAILS,
    OF_RISK,
    ExceptionIndex,
    has_expired,
    lapse_of,
    rule_of,
)
from sharness_lint.project.settings.model import Guardrail, RuleException, Settings
from sharness_lint.project.workspace import Setup, Workspace

FlawOf = Callable[[RuleException], str | None]
ExceptionKey = tuple[str, int]  # the settings file, and the exception's number in it


class Breach(NamedTuple):
    fault: Fault
    guardrail: Guardrail | None = None  # only its own settings can excuse it. None: it is advice
    has_lapsed: bool = False  # all that is wrong with its exception is that it has expired


class Judged(NamedTuple):
    breaches: list[Breach]  # that nothing excuses
    used: set[ExceptionKey]
    excused: int


class Guard:
    def __init__(self, workspace: Workspace, has_namesake: Callable[[str, Entry], bool]) -> None:
        """`has_namesake` says whether another policy below a folder has this one's id."""
        self._workspace = workspace
        self._has_namesake = has_namesake
        self._read_ceiling = cache(partial(read_ceiling, workspace))
        self._forbidden = cache(lambda guardrail: Reach(guardrail.forbidden))

    def ceiling(self, guardrail: Guardrail) -> Ceiling | None:
        found = self._read_ceiling(guardrail) if guardrail.ceiling else None
        return found if isinstance(found, Ceiling) else None

    def ceilings_over(self, paths: Collection[str], setup_of: Callable[[str], Setup]) -> set[str]:
        """The paths of the ceilings that some other policy lies under."""
        found = set()
        for settings in list(self._workspace.all_settings().values()):  # not the central ones
            for guardrail in settings.guardrails:
                if ceiling := self.ceiling(guardrail):
                    others = (path for path in paths if path != ceiling.path)
                    if any(guardrail in setup_of(path).guardrails(path) for path in others):
                        found.add(ceiling.path)
        return found

    def unusable_ceilings(self, settings: Settings) -> Iterator[Fault]:
        for guardrail in settings.guardrails:
            if guardrail.ceiling and isinstance(why := self._read_ceiling(guardrail), str):
                message = f"the ceiling {relative(guardrail.ceiling_path)} {why}"
                help = "make it a valid policy"
                help += "" if guardrail.is_central else " that the project holds and guards"
                pointer = "guardrails", guardrail.number, "ceiling"
                yield Fault(rules.UNUSABLE_CEILING, message, help, pointer)

    def judge(
        self,
        setup: Setup,
        entry: Entry,
        guardrails: Sequence[Guardrail],
        advice: Iterable[Fault],
        linked: Container[Guardrail] = (),
    ) -> Judged:
        """The policy's breaches and its advice, less what an exception excuses.

        `linked` has the guardrails under which a link leads to the policy.
        """
        # A guardrail does not apply to its own ceiling, unless a link makes a policy of that.
        holding = (r for r in guardrails if r in linked or not self.is_ceiling(r, entry.path))
        found = [Breach(fault, rail) for rail in holding for fault in self._faults(rail, entry)]
        # An exception to a risk is merged before its grant, so its policy alone keeps it in use.
        own = setup.exceptions_for(entry.id)
        used = {e.key for e in own if rule_of(e) in OF_RISK and e.covers(entry.path)}
        if not (found := [*found, *map(Breach, advice)]):
            return Judged([], used, 0)
        exceptions, left = ExceptionIndex(setup, entry.id, entry.path), []
        for fault, rail, _ in found:
            fitting = exceptions.fitting(fault.rule, fault.grant)
            fitting = [e for e in fitting if not rail or e.settings == rail.settings]
            used |= {exception.key for exception in fitting}
            if breach := unexcused(fault, rail, fitting, lambda own: self.flaw(own, setup, entry)):
                left.append(breach)
        return Judged(left, used, len(found) - len(left))

    def unnamed_breaches(
        self, setup: Setup, entry: Entry, guardrails: Sequence[Guardrail]
    ) -> Iterator[Fault]:
        """The faults that no exception names by their grant."""
        exceptions = ExceptionIndex(setup, entry.id, entry.path)
        for rail in (rail for rail in guardrails if not self.is_ceiling(rail, entry.path)):
            for fault in self._faults(rail, entry):
                naming = exceptions.naming(fault.rule, fault.grant)
                if not any(e.settings == rail.settings and not has_expired(e) for e in naming):
                    yield fault

    def needs_path(self, root: str, setup: Setup, entry: Entry) -> bool:
        """Whether an exception in the settings at `root` could mean another policy with this id."""
        is_unique = setup.project.is_locked and len(setup.project.root) <= len(root)
        return not is_unique and self._has_namesake(root, entry)

    def flaw(self, exception: RuleException, setup: Setup, entry: Entry) -> str | None:
        """Why an exception that fits does not hold."""
        if lapse := lapse_of(exception):
            return lapse
        is_open = not exception.path and rule_of(exception) in OF_GUARDRAILS
        if is_open and self.needs_path(exception.root, setup, entry):
            return "its exception could mean another policy with this id, so it needs a `path`"
        return None

    def _faults(self, guardrail: Guardrail, entry: Entry) -> Iterator[Fault]:
        because = f": {guardrail.reason}" if guardrail.reason else ""
        if entry.kind not in DOCUMENT_KINDS:
            if entry.mode in guardrail.modes:
                grant = Grant("mode", entry.mode)
                message = f"{grant.text} is forbidden{because}"
                help = partial(_help, "write `mode: enforce`", guardrail)
                yield Fault(rules.FORBIDDEN_GRANT, message, help, ("mode",), grant=grant)
        elif grants := entry.grants():
            for rule, grant, problem, step in self._excesses(guardrail, grants):
                message, help = f"{grant.text} {problem}{because}", partial(_help, step, guardrail)
                yield Fault(rule, message, help, entry.place(grant.pointer), grant=grant)
        elif guardrail.ceiling or len(guardrail.forbidden) > len(guardrail.modes):
            rule = rules.ABOVE_CEILING if guardrail.ceiling else rules.FORBIDDEN_GRANT
            message = f"its profile decides what it grants, so no guardrail can hold it{because}"
            yield Fault(rule, message, _help("write it at level 3", guardrail), entry.id_pointer)

    def _excesses(
        self, guardrail: Guardrail, grants: Table
    ) -> Iterator[tuple[Rule, Grant, str, Callable[[], str] | str]]:
        """Each grant that breaks a guardrail, with what is wrong and what to do."""
        if ceiling := self.ceiling(guardrail):
            for grant in ceiling.exceeded_by(grants):
                problem = f"is above the ceiling {relative(ceiling.path)}"
                yield rules.ABOVE_CEILING, grant, problem, partial(ceiling.nearest_fit, grant)
        for grant, banned in self._forbidden(guardrail).by(grants) if guardrail.forbidden else ():
            problem = "is forbidden" if grant == banned else f"overlaps the forbidden {banned.text}"
            yield rules.FORBIDDEN_GRANT, grant, problem, "narrow or remove it"

    def is_ceiling(self, guardrail: Guardrail, path: str) -> bool:
        ceiling = self.ceiling(guardrail)
        return ceiling is not None and ceiling.path == path

    def advice_to_excuse(self, setup: Setup, name: str) -> frozenset[str]:
        """The codes of the warnings that a policy has exceptions to."""
        own = map(rule_of, setup.exceptions_for(name))
        return frozenset(rule.code for rule in own if rule and rule.severity == "warning")


def _help(step: Callable[[], str] | str, guardrail: Guardrail) -> str:
    text = step if isinstance(step, str) else f"{step()}; change the policy"
    return f"{text}, or add an exception in {relative(guardrail.settings)}"


def unexcused(
    fault: Fault, guardrail: Guardrail | None, fitting: list[RuleException], flaw_of: FlawOf
) -> Breach | None:
    """The breach, unless one of the exceptions that fit has no flaw."""
    if not all(flaws := list(map(flaw_of, fitting))):
        return None
    message = f"{fault.message}; {flaws[0]}" if flaws else fault.message
    return Breach(fault._replace(message=message), guardrail, any(map(has_expired, fitting)))
