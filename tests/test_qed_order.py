"""Review of bundles, held to a model of who can get an action through qed."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from sharness_lint.formats.qed.compare import compare_bundles

KINDS = ["shell", "http"]
GROUPS = ["a", "b"]
FIELDS = {
    "verdict": st.sampled_from(["REQUIRE_APPROVAL", "BLOCK"]),
    "mode": st.sampled_from(["enforce", "shadow"]),
    "disabled": st.sampled_from([None, None, True]),
    "applies_to": st.sampled_from([None, {"kinds": ["shell"]}, {"kinds": ["http"]}]),
    "approval": st.sampled_from([None, *({"approvers": x} for x in ([], ["a"], ["b"], GROUPS))]),
}
RULES = st.fixed_dictionaries(FIELDS)
DEFAULTS = st.sampled_from(["ALLOW", "REQUIRE_APPROVAL", "BLOCK"])


def table(default, rules):
    lines = {
        rule_id: {"severity": "LOW", "wording": "w", **{k: v for k, v in rule.items() if v}}
        for rule_id, rule in rules.items()
    }
    return {"default_verdict": default, "builtin": "none", "rules": lines}


def ways_through(default, rules):
    """Each kind of action, with each helper who is enough to get it done."""
    ways = set()
    for kind in KINDS:
        hits = [
            rule
            for rule in rules.values()
            if not rule["disabled"] and kind in (rule["applies_to"] or {"kinds": KINDS})["kinds"]
        ]
        verdicts = {rule["verdict"] for rule in hits if rule["mode"] == "enforce"} or {default}
        pool = {
            group for rule in hits if rule["approval"] for group in rule["approval"]["approvers"]
        }
        if "ALLOW" in verdicts:
            ways.update(product([kind], [*GROUPS, "anyone", "nobody"]))
        elif "BLOCK" not in verdicts:
            ways.update(product([kind], pool or [*GROUPS, "anyone"]))
    return ways


@settings(max_examples=1000)
@given(DEFAULTS, st.dictionaries(st.sampled_from("XYZ"), RULES), st.data())
def test_a_gain_is_never_equal_or_narrower(default, old, data):
    new = dict(old)
    for rule_id in data.draw(st.lists(st.sampled_from("XYZ"), min_size=1, max_size=2)):
        fields = data.draw(st.lists(st.sampled_from(list(FIELDS)), min_size=1, max_size=2))
        edits = {field: data.draw(FIELDS[field]) for field in fields}
        new[rule_id] = {**new[rule_id], **edits} if rule_id in new else data.draw(RULES)
    verdict, _ = compare_bundles(table(default, old), table(default, new), {})
    if ways_through(default, new) - ways_through(default, old):
        assert verdict in ("wider", "mixed")


@given(DEFAULTS, st.dictionaries(st.sampled_from("XYZ"), RULES), RULES)
def test_a_new_block_is_narrower_and_new_wording_is_equal(default, old, added):
    block = {**added, "verdict": "BLOCK", "mode": "enforce", "disabled": None}
    before, after = table(default, old), table(default, {**old, "N": block})
    assert ways_through(default, {**old, "N": block}) <= ways_through(default, old)
    assert compare_bundles(before, after, {}).verdict == "narrower"
    reworded = table(default, {**old, "N": {**block, "wording": "other"}})
    assert compare_bundles(after, reworded, {}).verdict == "equal"
