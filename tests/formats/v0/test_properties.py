import json
import re
from itertools import product
from pathlib import Path, PurePosixPath
from unittest import mock

import invariants
import pytest
import rfc8785
import tomli
from hypothesis import example, given, settings
from hypothesis import strategies as st
from strategies import (
    JSON_SPLINTERS,
    TOML_SPLINTERS,
    YAML_SPLINTERS,
    damaged,
    policies,
    policy_files,
    respell,
)
from support import ROOT

from sharness_lint import canonical_bytes, policy_hash
from sharness_lint.formats.detect import kind_of, may_be_policy
from sharness_lint.formats.v0 import advice, advice_rules, path_advice, places, shape
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile, fixed
from sharness_lint.lock.text import render

randoms = st.randoms(use_true_random=True)
styles = st.sampled_from(["canonical", "pretty", "keep"])


@given(policies())
def test_canonical_bytes_are_rfc_8785(policy):
    assert canonical_bytes(json.dumps(policy).encode()) == rfc8785.dumps(policy)


@given(policies(), randoms)
def test_respelling_keeps_the_hash_and_the_file_is_still_found(policy, rng):
    data = respell(policy, rng)
    assert policy_hash(data) == policy_hash(json.dumps(policy).encode())
    assert may_be_policy(data) and kind_of(PolicyFile(data)) == "policy"


@given(policies(), randoms, styles, st.booleans())
def test_fix_keeps_the_hash_and_settles_in_one_pass(policy, rng, style, sloppy):
    data = respell(policy, rng, sloppy)
    result = fixed(PolicyFile(data), style, unsafe=False) or data
    assert canonical_bytes(result) == rfc8785.dumps(policy)
    assert fixed(PolicyFile(result), style, unsafe=True) is None


@given(policies(), randoms, st.booleans(), st.booleans())
def test_the_decoder_and_the_scanner_agree_on_a_policy(policy, rng, sloppy, raw):
    invariants.scanner(
        json.dumps(policy, ensure_ascii=False).encode() if raw else respell(policy, rng, sloppy)
    )


@pytest.mark.parametrize(
    "members",
    [
        r'"notes": "a", "notes": "\u0022\u0022\u0022\u0022"',
        r'"notes": "\"\"", "notes": "\"\""',
        r'"notes": "\ud800"',
        r'"notes": "\u0000\b\u001f\u007f\u2028\ud83d\ude00\/"',
        '"process": {"max_pids": -0}',
        '"process": {"max_pids": -0.0}',
        '"process": {"max_pids": 18446744073709551616}',
        '"process": {"max_pids": 1e999}',
        '"process": {}',
        '"notes": ' + "[" * 300 + "]" * 300,
    ],
)
def test_where_json_libraries_tend_to_differ(members):
    invariants.scanner(
        b'{"pbp": 1, "id": "a", "files": {}, "network": "none", %b}' % members.encode()
    )


@given(policies())
def test_a_table_gives_the_same_values_with_and_without_the_toml_parser(policy):
    entry = PolicyEntry.of(PolicyFile(json.dumps(policy).encode()).accepted())
    values = entry.values
    entry.compact()
    assert entry.values == values == tomli.loads(entry.text)["policy"][entry.id]


@given(st.binary(max_size=40) | damaged(policy_files(), JSON_SPLINTERS))
def test_any_bytes_as_a_policy(data):
    invariants.scanner(data)


@given(damaged(st.just((ROOT / "tests/data/lock-v1/policies.lock").read_bytes()), TOML_SPLINTERS))
def test_any_bytes_as_a_lock(data):
    invariants.lock(data)


@given(damaged(st.just((ROOT / "examples/qed/rules/billing.yaml").read_bytes()), YAML_SPLINTERS))
def test_any_bytes_as_a_bundle(data):
    invariants.bundle(data)


@given(damaged(st.just(render(invariants.CURRENT)), TOML_SPLINTERS))
def test_any_bytes_as_a_lock_with_settings_and_a_pack(data):
    invariants.lock(data)


@given(damaged(st.just(render(invariants.POLICIES)), TOML_SPLINTERS))
@example(render(invariants.POLICIES))
@example(render(invariants.POLICIES) + b"max_pids = 9\n")
@example(render(invariants.POLICIES[1:]))
def test_any_bytes_as_a_lock_of_policies_alone(data):
    invariants.lock(data)


@given(damaged(st.just(invariants.EVERY_SETTING.encode()), YAML_SPLINTERS))
def test_any_bytes_as_a_config(data):
    invariants.bundle(data)


_KNOWN_TEXT = "".join(Path(module.__file__).read_text() for module in (path_advice, places))
_KNOWN_PATHS = sorted(set(re.findall(r"(?:/[\w-][\w.-]*)+", _KNOWN_TEXT)))
_KNOWN_NAMES = sorted({*re.findall(r"\.?\w[\w.-]*", _KNOWN_TEXT), "proc/1/root", "é\u200b"})
_ALL_ADVICE = frozenset(rule.code for rule in advice_rules.RULES)


def assert_no_rule_is_skipped(paths):
    for access, rules in path_advice.PROBLEMS.items():
        quick = path_advice.advise_on_paths({access: paths}, _ALL_ADVICE)
        path_advice._any_entry.cache_clear()
        with mock.patch.object(path_advice, "_ordinary", lambda: re.compile("(?!)")):
            full = [(*found, index) for index, path in enumerate(paths) for found in rules(path)]
        path_advice._any_entry.cache_clear()
        assert [(*fault[:3], fault.pointer[-1]) for fault in quick] == full


@given(st.sampled_from(["", "/srv", *_KNOWN_PATHS]), st.sampled_from(["", "/x"]))
@settings(max_examples=40)
def test_a_path_that_advice_skips_has_no_problem(start, end):
    """Tried with every name that the rules' own source mentions."""
    assert_no_rule_is_skipped([f"{start}/{name}{end}" for name in _KNOWN_NAMES])


def test_no_place_that_advice_knows_is_skipped():
    parents = [str(parent) for path in _KNOWN_PATHS for parent in PurePosixPath(path).parents]
    below = [f"{start}/{name}" for start in ("", "/srv", "/home") for name in _KNOWN_NAMES]
    assert_no_rule_is_skipped([*_KNOWN_PATHS, *parents, *below])


def test_no_odd_character_is_skipped():
    paths = ("/a" + "".join(chars) for chars in product("a/. *${~\xa0", repeat=4))
    assert_no_rule_is_skipped([path for path in paths if not shape.path_problems(path)])


def test_a_list_that_the_shape_skips_has_no_problem():
    short = ["".join(chars) for size in range(7) for chars in product("/a.|\n", repeat=size)]
    skipped = [
        path
        for path in short
        for lists in ([[path]], [["/a", path]], [[path], [], ["/a"]], [[path, "/|/a"]])
        if shape._are_plainly_sound(lists)
    ]
    assert "/.a/a" in skipped and not any(map(shape.path_problems, skipped))


_NESTED = st.lists(
    st.sampled_from(["/", "/a", "/a/b", "/ab", "/b", "/proc", "/proc/1/cwd"]), max_size=2
)


@given(_NESTED, _NESTED, _NESTED)
def test_lists_that_are_not_searched_have_no_overlap(read, write, programs):
    files = {"read": read, "write": write, "exec": programs}
    assert advice.may_overlap(files) or not list(advice.overlaps(files))


@pytest.mark.parametrize("reader", ["level", "text"])
@given(data=st.data())
def test_any_bytes_as_a_level_document_or_another_file(reader, data):
    seeds = [path.read_bytes() for path in sorted((ROOT / "fuzz/seeds" / reader).iterdir())]
    getattr(invariants, reader)(data.draw(damaged(st.sampled_from(seeds), YAML_SPLINTERS)))


def test_pins_that_overlap_are_moved_once():
    invariants.text(b"--expect-hash " + b"a" * 68)
