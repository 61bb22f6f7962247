"""The order of access, held to worked pairs and to a model that lists every single right."""

import json
from itertools import product

import pytest
from access_model import rights, small_policies
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, policy

from sharness_lint import PolicyError, compare

PAIRS = json.loads((ROOT / "vectors/policy-v0/diff-cases.json").read_bytes())


def verdict(old, new):
    return compare(json.dumps(old).encode(), json.dumps(new).encode()).verdict


@st.composite
def neighbours(draw):
    """Three policies that differ in one part, since unrelated ones are nearly always mixed."""
    first, part = draw(small_policies), draw(st.sampled_from(["files", "network", "process"]))
    return [first, *({**first, part: draw(small_policies).get(part, {})} for _ in range(2))]


@given(neighbours() | st.lists(small_policies, min_size=3, max_size=3))
def test_the_verdict_is_the_models(three):
    for old, new in product(three, repeat=2):
        gained, lost = bool(rights(new) - rights(old)), bool(rights(old) - rights(new))
        assert verdict(old, new) == [["equal", "narrower"], ["wider", "mixed"]][gained][lost]


@given(neighbours())
def test_the_order_is_reflexive_and_transitive(three):
    within = {
        (i, j)
        for i, j in product(range(3), repeat=2)
        if verdict(three[j], three[i]) in ("equal", "narrower")
    }
    assert within >= {(i, i) for i in range(3)}
    assert within >= {(i, k) for i, j in within for j2, k in within if j == j2}


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["name"])
def test_worked_pairs(pair):
    assert verdict(pair["old"], pair["new"]) == pair["verdict"]


def test_a_refused_policy_has_no_verdict():
    with pytest.raises(PolicyError, match="PBP207"):
        compare(policy("a").encode(), policy("a", read=["x"]).encode())


def test_a_change_has_its_values_and_its_place():
    old = policy("a", read=["/a"], process={"max_pids": 1})
    new = policy("a", read=["/b", "/c"], process={"max_pids": 2})
    assert [(c.old, c.new, c.pointer) for c in compare(old.encode(), new.encode()).changes] == [
        (None, "/b", ("files", "read", 0)),
        (None, "/c", ("files", "read", 1)),
        (1, 2, ("process", "max_pids")),
        ("/a", None, ()),
    ]
