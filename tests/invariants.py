"""What must hold for any bytes at all. The property tests and fuzz/run.py share these."""

import tomli
from bundles import CONFIG, load
from support import ROOT

from sharness_lint import check_bytes
from sharness_lint.findings import locate
from sharness_lint.lock.entries import Entry, bundle_entry
from sharness_lint.lock.format import Lock, LockError, conflict_sides, render
from sharness_lint.lock.review import review
from sharness_lint.lock.verify import differences
from sharness_lint.report import full
from sharness_lint.report.colour import Paint
from sharness_lint.text import first_hidden
from sharness_lint.v0.detect import kind_of, may_be_policy
from sharness_lint.v0.document import Document
from sharness_lint.v0.fix import fixed


def scanner(data):
    document = Document(data)
    accepted, findings, kind = document.accepted(), check_bytes(data), kind_of(document)
    assert bool(accepted) == (not document.errors)
    assert bool(accepted) == all(finding.rule.severity == "warning" for finding in findings)
    assert not first_hidden(full.render(findings, Paint()).replace("\n", ""))
    if accepted:
        assert document.scan.value == accepted.policy
        assert may_be_policy(data) and kind == "policy"
    for style in ("canonical", "pretty", "keep"):
        result = fixed(document, style, unsafe=True)
        assert accepted or bool(result) == bool(document.fix())
        if result:
            after = Document(result)
            assert after.accepted() and fixed(after, style, unsafe=True) is None
            assert not accepted or after.accepted().canonical == accepted.canonical


def _released_entries():
    _, *blocks = (ROOT / "tests/data/lock-v1/policies.lock").read_bytes().decode().split("\n\n")
    for block in blocks:
        ((kind, tables),) = tomli.loads(block).items()
        ((name, table),) = tables.items()
        yield Entry(kind, name, table["hash"], block.rstrip("\n"), "")


RELEASED = list(_released_entries())


def lock(data):
    def read(expected):
        try:
            found = Lock(data, expected)
        except LockError as error:
            return locate("", error.source, [error.fault])
        return [review(difference) for difference in differences(found, RELEASED)]

    assert read(RELEASED) == read([])
    assert len(conflict_sides(data)) <= 2


def bundle(data):
    """The bytes as a rule file and as the config. What gets a hash can be locked."""
    for hashed, _ in (load(data, CONFIG), load("", data)):
        if hashed:
            table = {"hash": hashed.hash, "default_verdict": "ALLOW", "builtin": "none"}
            entry = bundle_entry("id", "", {**table, "rules": hashed.rules}, {})
            assert Lock(render([entry])).tables["bundle", "id"].get("rules", {}) == hashed.rules
