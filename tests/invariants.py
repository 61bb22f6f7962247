"""What must hold for any bytes at all. The property tests and fuzz/run.py share these."""

import re
from unittest import mock

import tomli
from bundles import CONFIG, dump, load, locked, rule
from support import ROOT

from sharness_lint import check_bytes
from sharness_lint.core.entry import diff
from sharness_lint.core.finding import locate
from sharness_lint.core.source import Source
from sharness_lint.core.text import first_hidden
from sharness_lint.engine.inventory.contents import contents_of
from sharness_lint.formats import block_type, document_type
from sharness_lint.formats.detect import kind_of, may_be_policy
from sharness_lint.formats.v0.advice import DEFAULT_ADVICE
from sharness_lint.formats.v0.policy_file import PolicyFile, fixed
from sharness_lint.launches.faults import launch_faults
from sharness_lint.launches.parts import read_parts
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import conflict_sides
from sharness_lint.lock.text import LockError, render
from sharness_lint.pins.search import find_pins
from sharness_lint.pins.text import is_movable, moved
from sharness_lint.report import Context, terminal


def scanner(data):
    document = PolicyFile(data)
    accepted, findings, kind = document.accepted(), check_bytes(data), kind_of(document)
    assert bool(accepted) == (not document.errors)
    assert bool(accepted) == all(finding.rule.severity == "warning" for finding in findings)
    assert not first_hidden(terminal.as_full(findings, Context()).replace("\n", ""))
    if document._well_formed:
        scan = document.scan
        assert scan.complete and not scan.faults and scan.value == document.decoded
        for pointer, span in scan.spans.items():
            assert document.find(pointer, at_key=False) == span
            assert document.find(pointer, at_key=True) == scan.key_spans.get(pointer, (0, 0))
            assert document.find((*pointer, "\0absent"), at_key=False) == (0, 0)
    if accepted:
        assert document.scan.value == accepted.policy
        assert may_be_policy(data) and kind == "policy"
    for style in ("canonical", "pretty", "keep"):
        result = fixed(document, style, unsafe=True)
        assert accepted or bool(result) == bool(document.fixable())
        if result:
            after = PolicyFile(result)
            assert after.accepted() and fixed(after, style, unsafe=True) is None
            assert not accepted or after.accepted().canonical == accepted.canonical


def _released_entries():
    _, *blocks = (ROOT / "tests/data/lock-v1/policies.lock").read_bytes().decode().split("\n\n")
    for block in blocks:
        ((kind, tables),) = tomli.loads(block).items()
        ((name, table),) = tables.items()
        yield block_type(kind)(name, table["hash"], text=block.rstrip("\n"))


RELEASED = list(_released_entries())
POLICIES = [entry for entry in RELEASED if entry.kind == "policy"]
_RULES = (ROOT / "examples/qed/rules/billing.yaml").read_text()
_PACK = dump(rule("AG-001", when={"not": {"any": [{"field": "id", "in": ["a", 1]}]}}))
EVERY_SETTING = (ROOT / "tests/data/every-setting.yaml").read_text()
CURRENT = [load(_RULES, EVERY_SETTING, _PACK)[0]]


def lock(data):
    def read(expected):
        try:
            found = Lock(data, expected)
        except LockError as error:
            return list(locate("", error.source, [error.fault]))
        return [difference.review() for difference in diff(found.entries, RELEASED + CURRENT)]

    unaided = read([])
    assert read(RELEASED + CURRENT) == read(POLICIES) == unaided
    with mock.patch("sharness_lint.lock.read._read_by_blocks", return_value=None):
        parsed = read([])
    assert unaided == parsed
    conflict_sides(data)  # raises nothing
    # Whatever a merge sets against a sound lock, that lock is still recovered as our side.
    if not re.search(rb"(?m)^[<=>|]{7}", data):
        ours = render(RELEASED)
        merged = b"<<<<<<< ours\n%b=======\n%b\n>>>>>>> theirs\n" % (ours, data)
        assert diff(conflict_sides(merged)[0].entries, RELEASED) == []


def bundle(data):
    """The bytes as a rule file and as the config. What gets a hash can be locked."""
    for entry, _ in (load(data, CONFIG), load("", data)):
        if entry:
            read = locked(entry)
            assert (read.values, read.text) == (entry.values, entry.text)
            assert CURRENT[0].compare(entry).changes or entry.same_as(CURRENT[0])


def level(data):
    document = PolicyFile(data)
    if kind_of(document) != "level":
        return
    entry, faults = document_type("level").examine(document, "a.json", DEFAULT_ADVICE)
    findings = locate("a.json", document, faults)
    assert bool(entry) == all(finding.rule.severity == "warning" for finding in findings)
    assert not first_hidden(terminal.as_full(findings, Context()).replace("\n", ""))
    if entry:
        (read,) = Lock(render([entry])).entries.values()
        assert read.same_as(entry) and entry.compare(read).verdict == "equal"
        assert entry.listing().changes


def text(data):
    """A file that is no policy: its pins, its launches, and the policies in it."""
    source, known = data.decode(errors="surrogateescape"), {"a" * 64}
    names = (
        "a.yaml a.py Dockerfile a.service a.sh a.js Makefile a.json a.toml a.ps1 templates/a.yaml"
    )
    for path in (f"/{name}" for name in names.split()):
        parts, rest = contents_of(path, "/", source)
        pins = find_pins(path, "/", source, known).pins
        launches = [launch for part in read_parts(path[1:], source) for launch in part.launches]
        assert all(0 <= launch.word.start <= len(source) for launch in launches)
        for launch in launches:
            locate(path, Source(source), list(launch_faults(launch)))
        for found in (*parts, *rest.literals, *pins):
            assert 0 <= found.span[0] <= found.span[1] <= len(source)
        for part in parts:
            faults = part.file.faults(part.file.accepted(), DEFAULT_ADVICE)
            assert all(f.line >= 1 for f in locate(path, part, list(map(part.placed, faults))))
        moves = {p: "b" * 64 for p in pins if p.digits in known and is_movable(source, p)}
        assert len(moved(source, moves)) == len(source)
