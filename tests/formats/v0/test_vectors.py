import json

import pytest
from support import ROOT

from sharness_lint import PolicyError, canonical_bytes, check_bytes, policy_hash

FOLDER = ROOT / "vectors/policy-v0"
MANIFEST = json.loads((FOLDER / "vectors.json").read_bytes())


def cases(kind):
    chosen = [case for case in MANIFEST["cases"] if case["kind"] == kind]
    assert len(chosen) == MANIFEST["counts"][kind] > 0
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["name"])


@cases("accept")
def test_accepted(case):
    data = (FOLDER / case["file"]).read_bytes()
    assert policy_hash(data) == case["hash"]
    assert canonical_bytes(data) == case["canonical"].encode()


@cases("refuse")
def test_refused(case):
    with pytest.raises(PolicyError) as refusal:
        policy_hash((FOLDER / case["file"]).read_bytes())
    places = [(finding.line, finding.column) for finding in refusal.value.findings]
    assert places
    if "line" in case:
        assert (case["line"], case["column"]) in places


def test_the_size_limit_counts_bytes():
    policy = '{"pbp":1,"id":"é","files":{},"network":"none"}'.encode()
    assert check_bytes(policy.ljust(2**20)) == []
    assert [f.rule.name for f in check_bytes(policy.ljust(2**20 + 1))] == ["file-too-large"]
