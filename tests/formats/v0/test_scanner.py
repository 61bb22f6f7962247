import pytest

from sharness_lint import check_bytes, policy_hash
from sharness_lint.formats.v0.rules import MINIMAL, example


def found(text):
    data = text if isinstance(text, bytes) else text.encode()
    return [(f.line, f.column, f.rule.name) for f in check_bytes(data)]


def test_every_fault_of_a_file_comes_in_one_run():
    text = """{
  // why
  "pbp": 1.0, "id": "",
  "files": {"raed": [], "write": ["out", "/a/../b",]},
  "network": 'none', "notes": "\\ud800",
  "id": "again"
}"""
    assert found(text) == [
        (2, 3, "comment"),
        (3, 10, "non-integer-number"),
        (3, 21, "invalid-id"),
        (4, 13, "unknown-key"),
        (4, 35, "relative-path"),
        (4, 42, "unnormalised-path"),
        (4, 51, "trailing-comma"),
        (5, 14, "invalid-syntax"),
        (5, 32, "lone-surrogate"),
        (6, 3, "duplicate-json-key"),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (MINIMAL.encode("utf-8-sig"), "byte order mark"),
        (MINIMAL.encode("utf-16"), "UTF-16"),
        (MINIMAL.encode("utf-16-be"), "UTF-16"),
        (MINIMAL.encode("utf-32"), "UTF-32"),
        (MINIMAL.replace("job", "jöb").encode("cp1252"), "0xF6"),
        (example(network="/* x */ 'none'").encode(), "comments"),
        (example(network="'none'").encode(), "single quotes"),
        (example(network="\u201cnone\u201d").encode(), "curly quote"),
        (example(network='\xa0"none"').encode(), "U+00A0"),
        (example("notes: 1").encode(), "not in quotes"),
        (example('"process": {"no_new_privs": True}').encode(), '"True" is not a JSON value'),
        (b'{\n<<<<<<< HEAD\n"pbp": 1', "merge-conflict"),
        (b" \r\n", "empty"),
        (MINIMAL[:-1].encode(), "the file ends"),
    ],
)
def test_common_mistakes_are_named(data, cause):
    assert cause in check_bytes(data)[0].message


def test_columns_of_the_first_line_skip_the_byte_order_mark():
    text = example(files='"read": ["x"]')
    assert found("\ufeff" + text) == [(1, 1, "byte-order-mark"), *found(text)]


@pytest.mark.parametrize(
    ("text", "help"),
    [
        (example(files='"read": ["/a//b/./c/"]'), 'write "/a/b/c"'),
        (example(files='"Read": []'), 'did you mean "read"?'),
        (example('"\\u0069d": "x"'), "the first is at line 1, column 12"),
        (example('"process": {"max_pids": 1e2}'), "write 100"),
    ],
)
def test_help_says_what_to_do(text, help):
    (finding,) = check_bytes(text.encode())
    assert help in finding.help


@pytest.mark.parametrize(
    ("value", "rule"),
    [
        ("[" * 5000 + "]" * 5000, "wrong-type"),
        ("9" * 50_000, "unsafe-integer"),
        ("1e" + "9" * 50, "non-integer-number"),
        ("1e-999999999999", "non-integer-number"),
        ("0e999999999999", "non-integer-number"),
    ],
    ids=["nesting", "digits", "exponent", "tiny", "zero"],
)
def test_extreme_values_are_ordinary_findings(value, rule):
    assert [name for *_, name in found(example(f'"process": {{"max_pids": {value}}}'))] == [rule]


def test_bad_unicode_is_never_repaired_into_a_hash():
    assert {name for *_, name in found(example('"notes": "\\ude00\\ud83d"'))} == {"lone-surrogate"}
    assert "lone-surrogate" in [name for *_, name in found(example('"\\ud800": 1'))]
    pair, raw = example('"notes": "\\ud83d\\ude00"'), example('"notes": "😀"')
    assert policy_hash(pair.encode()) == policy_hash(raw.encode())
