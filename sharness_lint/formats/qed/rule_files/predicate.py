"""A rule's `when`, and the values that cannot go into the hash or would mislead there."""

import math
import re
from datetime import date
from functools import partial
from typing import Any

from sharness_lint.core.entry import Check, list_of
from sharness_lint.core.text import keys_here, nearest_word, quoted
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.rule_files.patterns import check_regex
from sharness_lint.formats.qed.vocabulary import (
    ENVIRONMENTS,
    EQUALITIES,
    JOINERS,
    KINDS,
    MAX_NESTING,
    MODES,
    OPERATORS,
    ORDERINGS,
)
from sharness_lint.formats.qed.yaml_file import Place, describe, step

_WHEN_DEPTH = 3  # in the hashed payload: rules, a rule, its `when`

_GROUPS = {
    "principal": "token_jti human_hash agent_chain mandate_id client_fingerprint",
    "action": "kind name target params_hash params_redacted method",
    "context": "environment adapter adapter_id enforcement mode tags intent summary",
    "context.cost_estimate": "tokens money_cents currency known",
    "context.blast_radius_hints": "writes deletes scope",
    "derived": "blast_radius chain_depth",
    "derived.budget": "steps_remaining tokens_remaining seconds_remaining money_remaining_cents "
    "steps_pct_used tokens_pct_used seconds_pct_used money_pct_used money_overrun",
    "derived.mandate": "present within",
    "derived.history": "calls_24h blocks_24h",
}
FIELDS = {
    *("id", "ts", "schema_version"),
    *(_GROUPS.keys() - {"derived"}),
    *(f"{group}.{name}" for group, names in _GROUPS.items() for name in names.split()),
}
CLOSED_FIELDS = {
    "action.kind": KINDS,
    "context.environment": ENVIRONMENTS,
    "context.mode": MODES,
    "context.enforcement": ("advisory", "enforcing"),
    "context.blast_radius_hints.scope": ("single_resource", "multi_resource", "account", "global"),
}
_OPERAND_TYPES: dict[str, tuple[str, Check]] = {
    "in": ("a list", lambda operand: isinstance(operand, list)),
    "not_in": ("a list", lambda operand: isinstance(operand, list)),
    "exists": ("true or false", lambda operand: isinstance(operand, bool)),
    "glob": ("a string or a list of strings", lambda own: type(own) is str or list_of(str)(own)),
    "regex": ("a string", lambda operand: isinstance(operand, str)),
}
_MAX_INTEGER = 2**53 - 1
_MAX_DEPTH = 100  # below the root of the hashed payload
_SURROGATE = re.compile("[\ud800-\udfff]")

# The core schema of YAML 1.2.
_BOOLEAN = re.compile("true|True|TRUE|false|False|FALSE")
_INTEGER = re.compile("0o[0-7]+|0x[0-9a-fA-F]+")
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def check_predicate(node: object, place: Place, nesting: int = 0, depth: int = _WHEN_DEPTH) -> None:
    if nesting > MAX_NESTING:
        _invalid(place, f"conditions nest more than {MAX_NESTING} deep", "flatten them")
    elif not isinstance(node, dict):
        message = f"a condition must be a mapping, not {describe(node)}"
        _invalid(place, message, "write one such as {field: action.name, equals: deploy}")
    elif not (joiner := next((name for name in JOINERS if name in node), None)):
        _check_leaf(node, place, depth)
    elif len(node) > 1:
        message = f'"{joiner}" must be the only key of its mapping'
        _invalid(place, message, "to combine conditions, list them under `all`")
    elif joiner == "not":
        check_predicate(node["not"], place.at("not"), nesting + 1, depth + 1)
    elif not (isinstance(node[joiner], list) and node[joiner]):
        message = f'"{joiner}" needs a list of at least one condition'
        _invalid(place.at(joiner), message, "start each condition with a dash")
    else:
        for index, child in enumerate(node[joiner]):
            check_predicate(child, place.at(joiner, index), nesting + 1, depth + 2)


def _invalid(place: Place, message: str, help: str) -> None:
    place.report(rules.INVALID_PREDICATE, message, help)


def _check_leaf(leaf: dict[Any, Any], place: Place, depth: int) -> None:
    known = ("field", *OPERATORS)
    unknown = [step(key) for key in leaf if key not in known]
    for key in unknown:
        help, guess = keys_here(known), partial(nearest_word, key, known)
        message = f"unknown key {quoted(key)}"
        place.at(key).report(rules.INVALID_PREDICATE, message, help, at_key=True, guess=guess)
    operators = [key for key in leaf if key in OPERATORS]
    if len(operators) > 1 or not (operators or unknown):
        message = f"a condition needs exactly one operator, and this has {len(operators)}"
        _invalid(place, message, "for several tests, list one condition each under `all`")
    field = leaf.get("field")
    if isinstance(field, str):
        _check_field(field, place.at("field"))
    else:
        _invalid(place.at("field"), 'a condition needs a "field" that is a string', "add one")
    for operator in operators:
        check_operand(leaf[operator], place.at(operator), depth + 1)
        _check_test(step(field), operator, leaf[operator], place.at(operator))


def _check_field(field: str, place: Place) -> None:
    check_hashable(field, place)
    if field.startswith("context.tags."):
        message = "context.tags is a list, so nothing lies below it"
        place.report(rules.DEAD_COMPARISON, message, "write {field: context.tags, contains: TAG}")
    elif field not in FIELDS and not field.startswith("action.params_redacted."):
        help = "parameters are below action.params_redacted"
        guess = partial(nearest_word, field, FIELDS)
        place.report(rules.UNKNOWN_FIELD_PATH, f"unknown field {quoted(field)}", help, guess=guess)


def _check_test(field: str, operator: str, operand: Any, place: Place) -> None:
    if operator in _OPERAND_TYPES:
        wanted, fits = _OPERAND_TYPES[operator]
        if not fits(operand):
            rule = rules.INVALID_REGEX if operator == "regex" else rules.INVALID_PREDICATE
            message = f'"{operator}" takes {wanted}, not {describe(operand)}'
            place.report(rule, message, f"write {wanted}")
            return
    many = operator in ("in", "not_in", "glob") and isinstance(operand, list)
    items = [(item, place.at(i)) for i, item in enumerate(operand)] if many else [(operand, place)]
    if not items and operator != "not_in":
        message = f'"{operator}" with an empty list matches nothing'
        place.report(rules.EMPTY_LIST, message, "list the values, or remove the condition")
    for item, at in items:
        if operator == "regex":
            check_regex(item, at)
        elif operator == "glob" and "[" in item and "[[]" not in item:
            message = f"[ in the glob {quoted(item)} opens a set of characters"
            at.report(rules.SUSPICIOUS_GLOB, message, "for a literal bracket, write [[]")
        elif operator in ORDERINGS and type(item) not in (int, float):
            message = f'"{operator}" is never true for {describe(item)}'
            at.report(rules.DEAD_COMPARISON, message, "write a plain number, without quotes")
        elif operator in EQUALITIES and item not in CLOSED_FIELDS.get(field, (item,)):
            help = f"its values are {', '.join(CLOSED_FIELDS[field])}"
            at.report(rules.DEAD_COMPARISON, f"{field} is never {describe(item)}", help)


def check_hashable(value: object, place: Place) -> None:
    """For what the schema has let through: strings, and lists and mappings of them."""
    if isinstance(value, str) and _SURROGATE.search(value):
        help = "write the character itself, or as \\U and eight digits"
        place.report(rules.UNHASHABLE_VALUE, "a surrogate escape has no UTF-8 form", help)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            check_hashable(item, place.at(index))
    elif isinstance(value, dict):
        for key, item in value.items():
            check_hashable(item, place.at(key))


def check_operand(value: object, place: Place, depth: int) -> None:
    """An operand can be any YAML. `depth` counts from the root of the hashed payload."""
    if depth > _MAX_DEPTH:
        message = f"the value lies over {_MAX_DEPTH} levels deep in the bundle"
        place.report(rules.UNHASHABLE_VALUE, message, "flatten it")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            check_operand(item, place.at(index), depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = place.at(step(key))
            if not isinstance(key, str):
                message = f"the key is {describe(key)}, but would be hashed as a string"
                inner.report(rules.LOSSY_VALUE, message, "put it in quotes", at_key=True)
            check_hashable(key, inner)
            check_operand(item, inner, depth + 1)
    elif not isinstance(value, set):  # the document reports a set wherever it stands
        _check_scalar(value, place)


def _check_scalar(value: object, place: Place) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        message = ".inf, -.inf and .nan are all hashed as null"
        place.report(rules.LOSSY_VALUE, message, "write a finite number")
    elif isinstance(value, date | bytes):
        message = f"{describe(value)} is hashed as a string, but never equals one"
        place.report(rules.LOSSY_VALUE, message, "write a string, in quotes")
    elif isinstance(value, int) and abs(value) > _MAX_INTEGER:
        message = f"integer beyond {_MAX_INTEGER} (2^53 - 1)"
        place.report(rules.UNHASHABLE_VALUE, message, "use a smaller number")
    elif value is not None:
        check_hashable(value, place)
        spelling = place.document.plain_spelling(place.pointer)
        if spelling and not _reads_the_same_in_yaml_1_2(spelling, value):
            message = f"qed reads {quoted(spelling)} as {describe(value)}; YAML 1.2 does not"
            help = "quote a string; write a boolean as true or false, and a number in plain decimal"
            place.report(rules.AMBIGUOUS_SCALAR, message, help)


def _reads_the_same_in_yaml_1_2(spelling: str, value: object) -> bool:
    if _BOOLEAN.fullmatch(spelling):
        return True
    if _INTEGER.fullmatch(spelling):
        return int(spelling, 0) == value
    if _DECIMAL.fullmatch(spelling):
        return float(spelling) == value
    return isinstance(value, str)
