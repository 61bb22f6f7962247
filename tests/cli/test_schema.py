import json

import pytest
from jsonschema import Draft202012Validator
from support import ROOT, policy

from sharness_lint import check_bytes
from sharness_lint.project.installation import policy_schema

FOLDER = ROOT / "vectors/policy-v0"
CASES = json.loads((FOLDER / "vectors.json").read_bytes())["cases"]
SCHEMA = json.loads(policy_schema())
VALIDATOR = Draft202012Validator(SCHEMA)


def can_be_judged(case):
    """Not if a fault is in the spelling, or in the length of an id as UTF-16 counts it."""
    data = (FOLDER / case["file"]).read_bytes()
    codes = {finding.rule.code for finding in check_bytes(data)}
    if any(code.startswith("PBP1") for code in codes - {"PBP110"}):
        return False
    if "PBP206" in codes:
        name = json.loads(data)["id"]
        return not len(name) <= 200 < len(name.encode("utf-16-le")) // 2
    return True


JUDGED = list(filter(can_be_judged, CASES))


@pytest.mark.parametrize("case", JUDGED, ids=lambda case: case["name"])
def test_the_verdict_is_the_vectors(case):
    # Python will not read an integer of thousands of digits; its start is too large already.
    value = json.loads((FOLDER / case["file"]).read_bytes(), parse_int=lambda text: int(text[:99]))
    assert VALIDATOR.is_valid(value) == (case["kind"] == "accept")


def test_every_valid_vector_is_judged_and_many_others():
    assert all(case in JUDGED for case in CASES if case["kind"] == "accept")
    assert sum(case["kind"] == "refuse" for case in JUDGED) >= 50


@pytest.mark.parametrize("path", ["/srv/pages/", "/a//b", "/a/./b", "/a/..", "a", "", "/a\n"])
def test_a_bad_path_is_refused(path):
    assert not VALIDATOR.is_valid(json.loads(policy("a", read=[path])))


def test_no_reference_has_a_sibling():
    """VS Code would let the target's keywords overwrite it."""
    objects = []
    json.loads(policy_schema(), object_hook=objects.append)
    assert {len(members) for members in objects if "$ref" in members} == {1}


def test_the_command_prints_a_sound_schema(folder):
    result = folder.lint("schema")
    assert (result.status, result.raw, result.err) == (0, policy_schema(), "")
    Draft202012Validator.check_schema(SCHEMA)
    assert folder.lint("schema", "out.json").status == 2
