import json

import rfc8785
from hypothesis import given
from hypothesis import strategies as st
from strategies import damaged_files, policies, respell

from sharness_lint import canonical_bytes, check_bytes, policy_hash
from sharness_lint.v0.detect import kind_of, may_be_policy
from sharness_lint.v0.document import Document
from sharness_lint.v0.fix import fixed

randoms = st.randoms(use_true_random=True)
styles = st.sampled_from(["canonical", "pretty", "keep"])


@given(policies())
def test_canonical_bytes_are_rfc_8785(policy):
    assert canonical_bytes(json.dumps(policy).encode()) == rfc8785.dumps(policy)


@given(policies(), randoms)
def test_respelling_keeps_the_hash_and_the_file_is_still_found(policy, rng):
    data = respell(policy, rng)
    assert policy_hash(data) == policy_hash(json.dumps(policy).encode())
    assert may_be_policy(data) and kind_of(Document(data)) == "policy"


@given(policies(), randoms, styles, st.booleans())
def test_fix_keeps_the_hash_and_settles_in_one_pass(policy, rng, style, sloppy):
    data = respell(policy, rng, sloppy)
    result = fixed(Document(data), style, unsafe=False) or data
    assert canonical_bytes(result) == rfc8785.dumps(policy)
    assert fixed(Document(result), style, unsafe=True) is None


@given(st.binary(max_size=40) | damaged_files())
def test_fast_path_and_scanner_agree_and_nothing_raises(data):
    document = Document(data)
    accepted = document.accepted()
    assert bool(accepted) == (not document.errors)
    if accepted:
        assert document.scan.value == accepted.policy
    errors = [f for f in check_bytes(data) if f.rule.severity == "error"]
    assert bool(errors) == (not accepted)
    assert kind_of(document) in ("policy", "other")


@given(damaged_files(), styles)
def test_a_file_is_called_fixable_exactly_when_fix_repairs_it(data, style):
    document = Document(data)
    if not document.accepted():
        assert (document.fix() == "safe") == bool(fixed(document, style, unsafe=False))
