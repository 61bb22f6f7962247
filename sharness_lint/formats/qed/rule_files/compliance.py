"""qed's catalogue of compliance frameworks and their controls."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import NamedTuple

from sharness_lint.core.paths import relative
from sharness_lint.core.text import quoted
from sharness_lint.formats.qed import rules, schema
from sharness_lint.formats.qed.yaml_file import Place, YamlFile

References = list[dict[str, str]]

_CONTROLS_SHOWN = 30


def _numbered(pattern: str, numbers: Iterable[int]) -> list[str]:
    return [pattern.format(number) for number in numbers]


_SHIPPED = {
    "eu_ai_act": _numbered("Art. {}", (*range(9, 16), 26, 50)),
    "dora": _numbered("Art. {}", range(5, 17)),
    "nist_ai_rmf": ["GOVERN-1.5", "MAP-4.1", "MEASURE-2.7", "MEASURE-2.8", "MANAGE-2.2"],
    "nist_csf": ["PR.AC-4", "PR.AC-5"],
    "iso_42001": ["4.1", "5.2", "6.1", "8.2", "8.3", "8.4", "9.1", "10.1"],
    "iso_27001": ["A.5.34"],
    "soc2": ["CC6.1", "CC6.2", "CC6.3", "CC6.6", "CC6.7", "CC7.2", "CC8.1", "A1.2", "P4.1"],
    "owasp_agentic": _numbered("ASI{:02}", range(1, 11)),
    "owasp_llm": _numbered("LLM{:02}", range(1, 11)),
    "owasp_mcp": _numbered("MCP{:02}", range(1, 11)),
}
_ALIASES = {
    "eu_ai_act": ("eu ai act", "eu-ai-act", "ai act", "ai_act"),
    "dora": ("eu dora",),
    "nist_ai_rmf": ("nist ai rmf", "nist-ai-rmf", "ai rmf"),
    "nist_csf": ("nist csf", "nist-csf", "csf"),
    "iso_42001": ("iso/iec 42001", "iso 42001", "iso42001", "iso-42001"),
    "iso_27001": ("iso/iec 27001", "iso 27001", "iso27001", "iso-27001"),
    "soc2": ("soc 2", "soc-2", "tsc"),
    "owasp_agentic": ("owasp agentic", "owasp-agentic", "asi"),
    "owasp_llm": ("owasp llm", "owasp-llm", "llm top 10"),
    "owasp_mcp": ("owasp mcp", "owasp-mcp"),
}
_IDS = {name: key for key, aliases in _ALIASES.items() for name in (key, *aliases)}


def _framework(name: str) -> str | None:
    return _IDS.get(name.strip().lower())


_CONTROL = schema.section(("id", "label"), **dict.fromkeys(("id", "label", "note"), schema.string))
_read_imported = schema.section(
    required=("framework", "source", "catalogue"),
    framework=schema.one_of(tuple(_SHIPPED)),
    source=schema.string,
    catalogue=schema.one_of(("complete", "partial")),
    scope=schema.string,
    version=schema.string,
    controls=schema.list_of(_CONTROL),
    imported=schema.boolean,
)


class _Controls(NamedTuple):
    ids: dict[str, None]
    file: YamlFile | None = None  # if they were imported


class Catalogue:
    """The controls of each framework."""

    def __init__(self, may_quote: Callable[[str], bool]) -> None:
        self._may_quote = may_quote
        self._controls = {name: _Controls(dict.fromkeys(ids)) for name, ids in _SHIPPED.items()}
        self._is_known = True  # not after a file that could not be read: any control may be there

    def install(self, file: YamlFile) -> None:
        """What `qed packs import` has installed replaces that framework's controls."""
        read = file.loaded and _read_imported(file.value, file.top, rules.INVALID_CATALOGUE)
        if isinstance(read, dict):
            ids = dict.fromkeys(control["id"] for control in read.get("controls", ()))
            self._controls[read["framework"]] = _Controls(ids, file)
        else:
            self._is_known = False

    def check(self, references: References, place: Place) -> None:
        for index, reference in enumerate(references):
            framework, control = _framework(reference["framework"]), reference["control"]
            if not framework:
                message = f"unknown framework {quoted(reference['framework'])}"
                help = f"qed knows {', '.join(_SHIPPED)}"
                place.at(index, "framework").report(rules.UNKNOWN_FRAMEWORK, message, help)
            elif self._lacks(framework, control):
                message = f"{framework} has no control {quoted(control)}"
                choices = partial(self._choices, framework)
                place.at(index, "control").report(rules.UNKNOWN_CONTROL, message, choices)

    def check_built_in(self, rule_id: str, references: References, config: Place) -> None:
        """The user cannot edit the rule, so the fault is that of the catalogue."""
        for reference in references:
            framework, control = _framework(reference["framework"]), reference["control"]
            if framework and self._lacks(framework, control):
                file = self._controls[framework].file
                message = f"{framework} has no control {quoted(control)}, which {rule_id} cites"
                help = "list it in .qed/packs: a catalogue there replaces qed's own"
                place = file.top.at("controls") if file else config
                place.report(rules.UNKNOWN_CONTROL, message, help, at_key=True)

    def _lacks(self, framework: str, control: str) -> bool:
        return self._is_known and control not in self._controls[framework].ids

    def _choices(self, framework: str) -> str:
        ids, file = self._controls[framework]
        if file and not (ids and self._may_quote(file.path)):
            return f"the controls are those that {relative(file.path)} lists"
        return f"qed's catalogue has {', '.join(islice(ids, _CONTROLS_SHOWN))}"
