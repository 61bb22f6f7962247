"""Review of bundles, held to a model of who can get an action through qed."""

import json
import operator
import random
from fnmatch import fnmatchcase
from itertools import chain, combinations, product

import pytest
from bundles import CONFIG, dump, load, review, rule
from hypothesis import given, settings
from hypothesis import strategies as st

from sharness_lint.formats.qed.comparison.of_settings import budget_effects
from sharness_lint.formats.qed.entry import BundleEntry
from sharness_lint.formats.qed.pack import outline

KINDS = ["shell", "http"]
GROUPS = ["a", "b"]
SIZE, NAME = "action.params_redacted.size", "action.name"
ACTIONS = [
    {key: value for key, value in ((SIZE, size), (NAME, name)) if value is not None}
    for size in (None, "text", 0.5, 1, 1.5, 2, 2.5, 3, 3.5)
    for name in (None, "a", "b", "ab", "c")
]
TESTS = {
    **{name: getattr(operator, name.replace("te", "e")) for name in ("gt", "gte", "lt", "lte")},
    "equals": operator.eq,
    "not_equals": operator.ne,
    "in": lambda value, items: value in items,
    "not_in": lambda value, items: value not in items,
    "glob": lambda value, globs: any(fnmatchcase(value, glob) for glob in globs),
}
ORDERINGS, LISTS = list(TESTS)[:4], list(TESTS)[-3:]
ITEMS = ["a", "b", "a*"]


def matches(when, action):
    if when is None:
        return True
    test, operand = next(item for item in when.items() if item[0] != "field")
    if test == "not":
        return not matches(operand, action)
    if test in ("any", "all"):
        return {"any": any, "all": all}[test](matches(branch, action) for branch in operand)
    value = action.get(when["field"])
    if value is None or (test in ORDERINGS and str in (type(value), type(operand))):
        return False
    return TESTS[test](value, operand)


def condition(rng, depth=3):
    kind = rng.choice(["any", "all", "not", "size", "name"][0 if depth else 3 :])
    if kind == "size":
        return {"field": SIZE, rng.choice(ORDERINGS): rng.choice([1, 2, 3])}
    if kind == "name":
        test = rng.choice([*LISTS, "equals", "not_equals"])
        items = rng.sample(ITEMS, rng.randint(1, 2))
        return {"field": NAME, test: items if test in LISTS else items[0]}
    branches = [condition(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    return {kind: branches[0] if kind == "not" else branches}


def grown(when, rng):
    """After one simple edit somewhere, and whether that can only make it match more (or less)."""
    test, operand = next(item for item in when.items() if item[0] != "field")
    if test == "not":
        inner, more = grown(operand, rng)
        return {"not": inner}, not more
    if test in ("any", "all"):
        at = rng.randrange(len(operand))
        if rng.random() < 0.3:
            return {test: [*operand[:at], condition(rng, 1), *operand[at:]]}, test == "any"
        inner, more = grown(operand[at], rng)
        return {test: [*operand[:at], inner, *operand[at + 1 :]]}, more
    if test in ORDERINGS:
        return {**when, test: operand + 0.5}, test.startswith("lt")
    test, items = {"equals": "in", "not_equals": "not_in"}.get(test, test), operand
    items = items if isinstance(items, list) else [items]
    return {"field": NAME, test: [*items, "c"]}, test != "not_in"


SIMPLE = [{"field": SIZE, "gt": 1}, {"field": SIZE, "gt": 2}, {"field": NAME, "in": ["a"]}]
FIELDS = {
    "verdict": st.sampled_from(["REQUIRE_APPROVAL", "BLOCK"]),
    "mode": st.sampled_from(["enforce", "shadow"]),
    "disabled": st.sampled_from([False, False, True]),
    "applies_to": st.sampled_from([{}, {"kinds": ["shell"]}, {"kinds": ["http"]}]),
    "approval": st.sampled_from([None, *({"approvers": x} for x in ([], ["a"], ["b"], GROUPS))]),
    "when": st.sampled_from([None, None, *SIMPLE, {"not": SIMPLE[0]}, {"any": SIMPLE[1:]}]),
}
RULES = st.fixed_dictionaries(FIELDS)
DEFAULTS = st.sampled_from(["ALLOW", "REQUIRE_APPROVAL", "BLOCK"])
BLOCK = {"verdict": "BLOCK", "mode": "enforce", "disabled": False, "applies_to": {}}
UNSET = dict.fromkeys(("name", "message", "fix", "compliance", "reason", "approval", "when"))


def verdict(default, old, new):
    def entry(rules):
        lines = {key: outline({**UNSET, "severity": "LOW", **rules[key]}) for key in rules}
        table = {"mode": "enforce", "default_verdict": default, "builtin": "none", "rules": lines}
        digest = json.dumps(lines, sort_keys=True)
        return BundleEntry("ops", digest, values={"hash": digest, **table})

    return entry(new).compare(entry(old)).verdict


def ways_through(default, rules):
    """Each action, with each helper who is enough to get it done."""
    ways = set()
    for kind, (number, action) in product(KINDS, enumerate(ACTIONS)):
        hits = [
            rule
            for rule in rules.values()
            if not rule["disabled"]
            and kind in rule["applies_to"].get("kinds", KINDS)
            and matches(rule["when"], action)
        ]
        verdicts = {rule["verdict"] for rule in hits if rule["mode"] == "enforce"} or {default}
        pool = {
            group for rule in hits if rule["approval"] for group in rule["approval"]["approvers"]
        }
        if "ALLOW" in verdicts:
            ways.update(product([(kind, number)], [*GROUPS, "anyone", "nobody"]))
        elif "BLOCK" not in verdicts:
            ways.update(product([(kind, number)], pool or [*GROUPS, "anyone"]))
    return ways


SOME_IDS, SOME_FIELDS = (
    st.lists(st.sampled_from(list(names)), min_size=1, max_size=2) for names in ("XYZ", FIELDS)
)


@settings(max_examples=1000)
@given(DEFAULTS, st.dictionaries(st.sampled_from("XYZ"), RULES), st.data())
def test_a_gain_is_never_equal_or_narrower(default, old, data):
    new = dict(old)
    for rule_id in data.draw(SOME_IDS):
        fields = data.draw(SOME_FIELDS)
        edits = {field: data.draw(FIELDS[field]) for field in fields}
        new[rule_id] = {**new[rule_id], **edits} if rule_id in new else data.draw(RULES)
    if ways_through(default, new) - ways_through(default, old):
        assert verdict(default, old, new) in ("wider", "mixed")


@given(DEFAULTS, st.dictionaries(st.sampled_from("XYZ"), RULES), RULES)
def test_a_new_block_is_narrower_and_new_wording_is_equal(default, old, added):
    new = {**old, "N": {**added, **BLOCK}}
    assert ways_through(default, new) <= ways_through(default, old)
    assert verdict(default, old, new) == "narrower"
    assert verdict(default, new, {**old, "N": {**new["N"], "name": "other"}}) == "equal"


def of_conditions(old, new):
    return verdict("ALLOW", {"X": {**BLOCK, "when": old}}, {"X": {**BLOCK, "when": new}})


def matched(when):
    return {number for number, action in enumerate(ACTIONS) if matches(when, action)}


def test_no_order_of_two_conditions_is_wrong():
    rng, seen = random.Random(1), set()
    for _ in range(3000):
        old = condition(rng, rng.randint(0, 3))
        new = grown(grown(old, rng)[0], rng)[0] if rng.random() < 0.5 else condition(rng, 1)
        seen.add(said := of_conditions(old, new))
        assert said in ("wider", "mixed") or matched(old) <= matched(new), (old, new)
        assert said in ("narrower", "mixed") or matched(new) <= matched(old), (old, new)
    assert len(seen) == 4


def test_every_simple_edit_is_ordered():
    rng = random.Random(2)
    for _ in range(1500):
        old = condition(rng, 4)
        new, matches_more = grown(old, rng)
        loose, tight = (old, new) if matches_more else (new, old)
        few, many = matched(loose), matched(tight)
        assert few <= many
        if few < many:
            assert of_conditions(loose, tight) == "narrower", (loose, tight)
            assert of_conditions(tight, loose) == "wider", (loose, tight)
        else:
            assert of_conditions(loose, tight) in ("narrower", "equal"), (loose, tight)


def edit(old, new):
    return review(*(load(dump(rule(when=when)))[0] for when in (old, new)))


BIG, SLOW = {"field": SIZE, "gt": 20000}, {"field": NAME, "regex": "(a+)+$"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (BIG, {"field": SIZE, "gte": 20000}, "narrower"),
        (BIG, {"field": SIZE, "gt": "20000"}, "wider"),
        (BIG, {"field": SIZE, "lt": 20000}, "mixed"),
        (BIG, {"not": {"field": SIZE, "lte": 20000}}, "mixed"),  # the field may be absent
        (BIG, {"not": {"not": {"all": [BIG]}}}, "equal"),
        ({"field": NAME, "in": ["a", "b"]}, {"field": NAME, "in": ["b", "a"]}, "equal"),
        ({"field": NAME, "glob": "a*"}, {"field": NAME, "glob": ["a*", "b"]}, "narrower"),
        ({"field": NAME, "equals": ["a"]}, {"field": NAME, "in": ["a"]}, "mixed"),
        (SLOW, {"field": NAME, "regex": "a"}, "mixed"),
        (BIG, {"any": [BIG, SLOW]}, "narrower"),
        (BIG, {"any": [SLOW, BIG]}, "mixed"),  # if the regex times out, qed skips the rule
        ({"any": [BIG, SLOW]}, {"any": [SLOW, BIG]}, "mixed"),
        ({"any": [SLOW, BIG]}, {"any": [SLOW, {"field": SIZE, "gt": 1}]}, "narrower"),
        (
            {"any": [{"all": [BIG, SLOW]}, {"field": SIZE, "gt": 1}]},
            {"any": [{"all": [{"field": SIZE, "gt": 2}, SLOW]}, {"field": SIZE, "gt": 1}]},
            "mixed",  # the regex now runs for sizes that the last branch used to match
        ),
    ],
)
def test_conditions(old, new, expected):
    assert edit(old, new).verdict == expected


def test_a_review_shows_both_conditions_and_of_long_ones_what_differs():
    (change,) = edit(BIG, {"field": SIZE, "gt": 2e6}).changes
    assert change.text == f"OPS-001: when {SIZE} gt 20000 -> {SIZE} gt 2000000"
    many = list(range(100))
    old, new = ({"any": [SLOW, {"field": "id", "in": ids}]} for ids in (many, [*many, "x"]))
    (change,) = edit(old, new).changes
    assert change.text == 'OPS-001: when any(id in [...], ...) -> any(id in ["x",...], ...)'


@given(st.text(), st.recursive(st.text() | st.floats(-1e30, 1e30), st.lists))
def test_any_condition_survives_the_lock(name, operand):
    when = {"all": [{"not": {"field": f"action.params_redacted.{name}", "equals": operand}}]}
    assert edit(None, when).verdict == "wider"


def ceiling(caps, groups):
    listed = [caps[group]["steps"] for group in groups if group in caps]
    unlisted = caps.get("*", {"steps": 1})["steps"] if caps else 0
    return max(listed, default=unlisted) or 99


def test_no_caller_gains_from_budget_caps_that_are_called_narrower():
    choices = product([None, 0, 2, 5], repeat=3)
    every = [
        {group: {"steps": n} for group, n in zip("ab*", steps, strict=True) if n is not None}
        for steps in choices
    ]
    callers = list(chain(*(combinations("ab", size) for size in range(3))))
    for old, new in product(every, every):
        effects = [effect for _, effect in budget_effects(old, new)]
        gains = any(ceiling(new, groups) > ceiling(old, groups) for groups in callers)
        is_called_a_gain = bool({"wider", "mixed"} & set(effects))
        assert is_called_a_gain or not gains, (old, new)
        is_one_edit = sum(old.get(group) != new.get(group) for group in "ab*") == 1
        assert gains or not (is_called_a_gain and is_one_edit), (old, new)


@pytest.mark.parametrize(
    ("new_pack", "own", "expected", "text"),
    [
        ([rule("AG-001"), rule("AG-002")], [rule()], "narrower", "AG-002: added"),
        ([rule("AG-001", mode="shadow")], [rule()], "wider", "AG-001: mode enforce -> shadow"),
        ([rule("AG-001", when=BIG)], [rule()], "wider", "AG-001: when always -> "),
        ([rule("AG-002")], [rule()], "mixed", "AG-001: removed"),
        ([rule("AG-001"), rule()], [], "mixed", "OPS-001: now left to the built-in pack"),
    ],
)
def test_another_pack_is_told_rule_by_rule(new_pack, own, expected, text):
    old, _ = load(dump(rule()), CONFIG, dump(rule("AG-001")))
    result = review(old, load(dump(*own), CONFIG, dump(*new_pack))[0])
    assert result.verdict == expected and result.changes[0].text.startswith(text)
