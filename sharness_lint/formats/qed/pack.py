"""Rules as qed hashes them (its ADR-0004) and as the lock keeps them, and the built-in pack."""

from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256

import rfc8785

from sharness_lint.formats.qed.condition import Condition
from sharness_lint.formats.qed.entry import PackTable
from sharness_lint.formats.qed.rule_files.declarations import Declarations, Fields
from sharness_lint.formats.qed.rule_files.resolve import resolve
from sharness_lint.formats.qed.yaml_file import YamlFile

Contents = tuple[tuple[str, bytes], ...]  # each file's path and bytes, in reading order
_WORDING = ("name", "message", "fix", "compliance")


def encoded(rules: Mapping[str, Fields]) -> dict[str, bytes]:
    """Each rule's canonical JSON. A built-in rule's serves every bundle that leaves it alone."""
    return {rule_id: rfc8785.dumps(rule) for rule_id, rule in rules.items()}


def canonical(default_verdict: str, rules: Mapping[str, bytes]) -> bytes:
    ordered = b",".join(rules[rule_id] for rule_id in sorted(rules))
    return b'{"default_verdict":"%b","rules":[%b]}' % (default_verdict.encode(), ordered)


def digest(canonical_bytes: bytes) -> str:
    return sha256(canonical_bytes).hexdigest()


def outline(rule: Fields) -> Fields:
    """A rule as the lock keeps it: what decides is spelled out, the wording digested."""
    line = {
        **{key: rule[key] for key in ("verdict", "mode", "severity")},
        "disabled": rule["disabled"] or None,
        "reason": rule["reason"],
        "applies_to": _without_nulls(rule["applies_to"]) or None,
        "approval": rule["approval"] and _without_nulls(rule["approval"]),
        "when": rule["when"] and _condition(rule["when"]).text(),
        "wording": digest(rfc8785.dumps([rule[key] for key in _WORDING]))[:32],
    }
    return _without_nulls(line)


def _condition(node: Fields) -> Condition:
    operator, operand = next(item for item in node.items() if item[0] != "field")
    if "field" in node:
        return Condition(operator, node["field"], rfc8785.dumps(operand).decode())
    branches = [operand] if operator == "not" else operand
    return Condition(operator, branches=tuple(map(_condition, branches)))


def _without_nulls(members: Fields) -> Fields:
    return {key: value for key, value in members.items() if value is not None}


class Pack:
    """The built-in pack. It is read once for all bundles, so nothing changes it afterwards."""

    def __init__(self, contents: Contents) -> None:
        entries = Declarations(catalogue=None)  # each bundle has a catalogue of its own
        self.documents = [YamlFile(path) for path, _ in contents]
        for document, (_, data) in zip(self.documents, contents, strict=True):
            document.load(data)
            entries.read(document)
        self.rules = resolve(entries, {})
        for document in self.documents:
            document.seal()
        self.is_sound = not any(document.faults for document in self.documents)
        fields = {rule_id: rule.fields for rule_id, rule in self.rules.items() if self.is_sound}
        self.encoded = encoded(fields)
        self.outlines = {rule_id: outline(fields[rule_id]) for rule_id in sorted(fields)}
        name = digest(canonical("ALLOW", self.encoded))
        self.table = PackTable(name, values={"rules": self.outlines}) if fields else None


@lru_cache(maxsize=4)
def read_pack(contents: Contents) -> Pack:
    return Pack(contents)
