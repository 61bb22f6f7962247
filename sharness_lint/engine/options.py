"""The options of a run, and which of the rules they select."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import Selection
from sharness_lint.core.paths import relative
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import quoted, suggestion
from sharness_lint.formats.v0.advice import DEFAULT_ADVICE
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.store import LockMemory
from sharness_lint.project.settings.model import Settings, Words

_MODULES = (
    "formats.v0.rules",
    "formats.v0.advice_rules",
    "formats.v0.risk_rules",
    "formats.levels.rules",
    "formats.qed.rules",
    "guardrails.rules",
    "launches.rules",
    "lock.rules",
)


@cache
def all_rules() -> list[Rule]:
    """Every rule, by code. Only selectors need this, so a plain run skips the imports."""
    modules = (import_module(f"sharness_lint.{name}") for name in _MODULES)
    return sorted(rule for module in modules for rule in module.RULES)


class Choice(NamedTuple):
    """The rule selectors of the command line, or of the settings."""

    select: Words | None = None
    extend_select: Words = ()
    ignore: Words = ()


def rules_for(selector: str, origin: str) -> list[Rule]:
    """The rules that a code, a prefix of codes, a name or ALL stands for."""
    matching = [rule for rule in all_rules() if _closeness(selector, rule)]
    if not matching:
        nearest = suggestion(selector, [label for r in all_rules() for label in (r.code, r.name)])
        hint = f"{nearest}`sharness-lint explain` lists the rules"
        raise UsageError(f"{origin}: unknown rule {quoted(selector)}; {hint}")
    return matching


def _closeness(selector: str, rule: Rule) -> int:
    """0 for no match; higher is more specific."""
    if selector == "ALL":
        return 1
    if selector == rule.name:
        return len(rule.code)
    return len(selector) if len(selector) >= 3 and rule.code.startswith(selector) else 0


def _best(selectors: Iterable[str], rule: Rule) -> int:
    return max((_closeness(selector, rule) for selector in selectors), default=0)


class Selector:
    """Which rules count in a file.

    As in ruff, the more specific selector wins, and the command line overrides the settings.
    """

    def __init__(self, settings: Settings, flags: Choice) -> None:
        self._settings = settings
        configured = Choice(settings.select, settings.extend_select, settings.ignore)
        per_file = [rules for _, rules in settings.per_file_ignores]
        for selectors in (*configured, *per_file):
            for selector in selectors or ():
                rules_for(selector, relative(settings.path))
        for flag, selectors in zip(("--select", "--extend-select", "--ignore"), flags, strict=True):
            for selector in selectors or ():
                rules_for(selector, flag)
        self._by_ignores: dict[Words, Selection] = {(): _resolve(configured, flags)}

    def selection(self, path: str) -> Selection:
        if not self._settings.per_file_ignores:
            return self._by_ignores[()]
        ignores = self._settings.ignored_in(path)
        if ignores not in self._by_ignores:
            usual = self._by_ignores[()]
            more = {rule.code for rule in _optional_rules() if _best(ignores, rule)}
            self._by_ignores[ignores] = usual._replace(ignored=usual.ignored | more)
        return self._by_ignores[ignores]


class Selectors(dict[str, Selector]):
    """A run's selector for each settings file."""

    def __init__(self, flags: Choice) -> None:
        self._flags = flags

    def of(self, settings: Settings) -> Selector:
        if settings.path not in self:
            self[settings.path] = Selector(settings, self._flags)
        return self[settings.path]


def ignored_errors(settings: Settings) -> list[tuple[Rule, str | None]]:
    """Each error that the settings ignore, with the pattern of its files, or None for all files."""
    errors = [rule for rule in all_rules() if rule.ignorable and rule.code.startswith("PBP4")]
    everywhere = _resolve(Choice(settings.select, settings.extend_select, settings.ignore)).ignored
    found: list[tuple[Rule, str | None]] = [(r, None) for r in errors if r.code in everywhere]
    per_file = settings.per_file_ignores
    return found + [(r, glob) for glob, names in per_file for r in errors if _best(names, r)]


def _optional_rules() -> list[Rule]:
    return [rule for rule in all_rules() if rule.severity == "warning" or rule.ignorable]


@lru_cache(maxsize=64)  # nested projects mostly choose alike
def _resolve(*layers: Choice) -> Selection:
    if all(layer == Choice() for layer in layers):
        return Selection(DEFAULT_ADVICE, has_defaults=True)
    selected, ignored = set(), set()
    for rule in _optional_rules():
        wanted, silenced = rule.default, False
        for layer in layers:
            if layer.select is not None:
                wanted = False
            choosing = _best((*(layer.select or ()), *layer.extend_select), rule)
            ignoring = _best(layer.ignore, rule)
            if choosing or ignoring:
                wanted, silenced = wanted or bool(choosing), ignoring >= choosing
        if wanted:
            selected.add(rule.code)
        if silenced:
            ignored.add(rule.code)
    return Selection(frozenset(selected), frozenset(ignored))


class Options(NamedTuple):
    """The options that verbs share. An option that one verb needs is that verb's argument."""

    rules: Choice = Choice()
    strict: bool = False
    qed_builtin: str | None = None
    commands: Commands = Commands()  # how to spell the commands that findings suggest
    progress: Callable[[float], None] | None = None  # told the fraction of the files that is done
    base: str | None = None  # a commit. A hash that the lock has had since then is retired
    lock_memory: LockMemory | None = None  # an editor's
