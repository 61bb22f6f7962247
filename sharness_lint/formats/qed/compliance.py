"""qed's catalogue of compliance frameworks and their controls."""

from collections.abc import Iterable

from sharness_lint.core.text import quoted
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.yaml_file import Place

Catalogue = dict[str, list[str]]  # the controls of each framework


def _numbered(pattern: str, numbers: Iterable[int]) -> list[str]:
    return [pattern.format(number) for number in numbers]


CONTROLS: Catalogue = {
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


def with_imported(packs: Iterable[object]) -> Catalogue:
    """What `qed packs import` has installed replaces that framework's controls."""
    catalogue = dict(CONTROLS)
    for pack in packs:
        match pack:
            case {"framework": str(name), "controls": list(controls)} if known := _framework(name):
                ids = (control.get("id") for control in controls if isinstance(control, dict))
                catalogue[known] = [control for control in ids if isinstance(control, str)]
    return catalogue


def check_compliance(references: list[dict[str, str]], place: Place, catalogue: Catalogue) -> None:
    for index, reference in enumerate(references):
        framework, control = _framework(reference["framework"]), reference["control"]
        if not framework:
            message = f"unknown framework {quoted(reference['framework'])}"
            help = f"qed knows {', '.join(catalogue)}"
            place.at(index, "framework").report(rules.UNKNOWN_FRAMEWORK, message, help)
        elif control not in catalogue[framework]:
            message = f"{framework} has no control {quoted(control)}"
            help = f"qed's catalogue has {', '.join(catalogue[framework][:30])}"
            place.at(index, "control").report(rules.UNKNOWN_CONTROL, message, help)
