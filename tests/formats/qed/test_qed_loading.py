import json

import pytest
import yaml
from bundles import dump, load, rule
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, Folder

from sharness_lint.core.finding import Fault, locate
from sharness_lint.formats.qed.loader import Loader
from sharness_lint.formats.qed.rules import RULES
from sharness_lint.formats.qed.yaml_file import YamlFile

VECTORS = ROOT / "vectors/qed"
PACK = ROOT.parent / "shared/qed/agent-baseline/rules"
CASES = json.loads((VECTORS / "vectors.json").read_bytes())["cases"]
NEED_THE_PACK = ("override-builtin", "override-hardens", "narrowed-to-nothing")
TRAPS_WITH_NO_HASH = (
    "order-dependent",
    "lossy-value",
    "disable-misread",
    "duplicate-key",
    "path-missing",
)
OUR_NAMES = {"crash": "unhashable-value", "config_error": "invalid-config"}
HEAD = "- rule_id: OPS-001\n  name: n\n  message: m\n  verdict: BLOCK\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_vectors(case):
    pack, expected = "none", case["hash_without_builtin"]
    if case["name"] in NEED_THE_PACK:
        if not PACK.exists():
            pytest.skip("qed's built-in pack is not ours to ship")
        pack, expected = str(PACK), case["hash"]
    vectors = Folder(VECTORS)
    hashed = vectors.lint("hash", case["config"], "--qed-builtin", pack)
    refused = case["kind"] == "refuse" or case["code"] in TRAPS_WITH_NO_HASH
    assert (hashed.status, hashed.out) == ((1, "") if refused else (0, expected + "\n"))
    found = vectors.findings(case["config"], "--qed-builtin", pack)
    if case["kind"] == "accept":
        assert found == []
        return
    name = OUR_NAMES.get(case["code"], case["code"].replace("_", "-"))
    places = {(f["path"], f["line"], f["column"]) for f in found if f["name"] == name}
    for place in (case, *(case.get("also") or ())):
        assert (place["file"], place["line"] or 1, place["column"] or 1) in places


ENTRIES = [
    rule("OPS-001", when={"field": "action.name", "in": ["b", "a", 1.5]}),
    rule("OPS-002", verdict="REQUIRE_APPROVAL", approval={"approvers": ["x"]}),
    rule("AA-10", applies_to={"kinds": ["shell", "http"]}),
    {"rule_id": "AA-10", "override": {"applies_to": {"kinds": ["http"]}}},
    {"rule_id": "AA-10", "override": {"mode": "shadow"}},
    {"rule_id": "OPS-001", "disabled": True, "reason": "r"},
]
FILE_NAMES = st.sampled_from(["a.yaml", "B.yaml", "a/x.yaml", "10.yaml", ".d/z.yaml"])


@settings(max_examples=50)
@given(st.permutations(ENTRIES), st.data())
def test_shuffling_and_splitting_moves_neither_the_hash_nor_the_lock(entries, data):
    files = {}
    for entry in entries:
        shuffled = dict(data.draw(st.permutations(list(entry.items()))))
        files.setdefault(data.draw(FILE_NAMES), []).append(shuffled)
    texts = {
        name: yaml.safe_dump(data.draw(st.sampled_from([items, {"rules": items}])), sort_keys=False)
        for name, items in files.items()
    }
    hashed, faults = load(texts)
    assert faults == []
    assert hashed.text == load(dump(*ENTRIES))[0].text
    assert hashed.hash == load(dump(*ENTRIES))[0].hash


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "---\n# remark\n" + text.rstrip(),
        lambda text: text.replace("name: n", "name: !!binary bg=="),
        lambda text: text + '  disabled: "No"\n  references: ["\\ud800"]\n',
    ],
)
def test_spellings_that_keep_the_hash(saved):
    text = HEAD + "  fix: |\n    two\n    lines\n  severity: LOW\n"
    (entry, faults), (clean, _) = load(saved(text)), load(text)
    assert (entry.text, entry.canonical, faults) == (clean.text, clean.canonical, [])


def when(test):
    return f"{HEAD}  when: {{field: action.name, {test}}}"


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        (HEAD + "  fix: a\0b", ["invalid-yaml"]),
        (HEAD + "  fix: a\x7f", ["invalid-yaml"]),
        (HEAD + "  fix:\tx", ["invalid-yaml"]),
        (HEAD + "  source: 2026-13-45", ["invalid-yaml"]),
        (HEAD + "  source: !!bool maybe", ["invalid-yaml"]),
        (HEAD + '  source: "\\UFFFFFFFF"', ["invalid-yaml"]),
        (HEAD + "  source: !!python/object:os.system x", ["invalid-yaml"]),
        (HEAD + "  when: &w {not: *w}", ["invalid-yaml"]),
        (HEAD + "---\n- bad", ["invalid-yaml"]),
        (HEAD.encode("utf-16"), ["unreadable-yaml"]),
        (HEAD.encode() + b"  fix: caf\xe9", ["unreadable-yaml"]),
        (HEAD + "  fix: 1\n  mode: Enforce\n  1: x", ["invalid-rule"] * 3),
        (HEAD + "  applies_to:", ["invalid-rule"]),
        (HEAD + '  approval: {timeout: "5m\\n"}', ["invalid-rule"]),
        (HEAD + '  fix: "\\ud83d\\ude00"', ["unhashable-value"]),
        (HEAD + "  source: !!set {a}", ["lossy-value"]),
        (HEAD + "  fix: !!str {=: a, !odd b: c}", []),
        (HEAD + "  when: " + "{not: " * 20 + "{field: id, exists: true}" + "}" * 20, []),
        (HEAD + "  when: " + "{not: " * 21 + "{}" + "}" * 21, ["invalid-predicate"]),
        (when("equals: " + "[" * 96 + "1" + "]" * 96), []),
        (when("equals: " + "[" * 97 + "1" + "]" * 97), ["unhashable-value"]),
        (when("equals: 1, gt: 1"), ["invalid-predicate"]),
        (when("in: [2026-01-02, {1: a}]"), ["lossy-value"] * 2),
        (when("in: [007, 0x1F, 1.5, y, '1e3', !!str no, ~]"), []),
        (when("in: [08, 1_000, -.5, off]"), ["ambiguous-scalar"] * 4),
        (when("gt: true"), ["dead-comparison"]),
        (when("not_in: []"), []),
        (when("regex: '\\p{L}(?<=a+)'"), []),
        (HEAD + "  disabled: true\n- {rule_id: OPS-001, disabled: yes, reason: r}", []),
        (HEAD + "- {rule_id: OPS-001, reason: r}", ["disable-misread"]),
        (HEAD + "- {rule_id: OPS-001}", ["disabled-without-reason"]),
        (HEAD + "- {rule_id: OPS-001, override: {verdict: ALLOW}}", ["override-hardening"]),
        (HEAD + "- {rule_id: OPS-001, override: {verdict: REQUIRE_APPROVAL}}", ["no-approvers"]),
        (HEAD + "- {rule_id: OPS-001, override: {mode: shadow}}\n" * 2, []),
        (HEAD + "  zz: 1\n- {rule_id: OPS-001, override: {}}", ["invalid-rule"]),
        (HEAD + "  <<: {name: merged}\n- just text", ["content-ignored"]),
        ("mode: shadow\noverrides: [{rule_id: A}]\nrules: []", ["content-ignored"] * 2),
        ("shared: &a {rule_id: A}\nrules: []", []),
        ("cases: [{name: a test}]", []),
    ],
    ids=lambda value: ascii(value[-40:]),
)
def test_faults(text, faults):
    assert load(text)[1] == faults


@pytest.mark.parametrize(
    ("config", "faults"),
    [
        ("[]", []),
        ("[a]", ["invalid-config"]),
        ("policies: rules", ["invalid-config"]),
        ("api:\nadapters: {}", ["invalid-config"] * 2),
        ("ui: 7\nidentity: [{1: 2}]", []),
        ("mode: shadow\nmode: enforce", ["duplicate-key"]),
        ("policies: [rules, rules/a.yaml]", ["duplicate-rule-id"]),
        ("policies: ['.']", []),
    ],
)
def test_configs(config, faults):
    assert load(HEAD, config)[1] == faults


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_offsets_index_the_untouched_text(ending):
    text = "\ufeff" + (HEAD + "  mode: Enforce\n").replace("\n", ending)
    file = YamlFile("a.yaml")
    file.load(text.encode())
    (finding,) = locate("", file, [Fault(RULES[0], "", "", (0, "mode"))])
    assert (text[slice(*finding.span)], finding.line, finding.column) == ("Enforce", 5, 9)
    assert finding.excerpt == ("  mode: ", "Enforce", "")


SPLINTERS = [
    *"[]{},:?-#'\"\n\r\t\x85\u2028\ufeff\xa0 a",
    ": ",
    "- ",
    "\n  ",
    "k: ",
    "é.1",
    "a" * 1020,
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(SPLINTERS), max_size=14).map("".join))
def test_our_shortcuts_scan_as_the_plain_loader_does(text):
    def events(loader):
        try:
            parsed = yaml.parse(text, loader)
            return [(repr(e), e.start_mark.index, e.end_mark.column) for e in parsed]
        except yaml.MarkedYAMLError as error:
            return str(error)

    assert events(Loader) == events(yaml.SafeLoader)
