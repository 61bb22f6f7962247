"""Bundles for tests: written to a folder, or loaded from memory."""

import os
from itertools import product

import yaml

from sharness_lint.core.entry import Difference
from sharness_lint.core.finding import locate
from sharness_lint.formats.qed.bundle import Bundle, Context
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import render

CONFIG = "instance_id: ops\npolicies: [rules]\n"


def rule(rule_id="OPS-001", **changes):
    return {"rule_id": rule_id, "name": "n", "message": "m", "verdict": "BLOCK", **changes}


def dump(*entries):
    return yaml.dump(list(entries), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))


def write_bundle(folder, *entries, pack="none"):
    folder.write("sharness-lint.toml", f'qed-builtin = "{pack}"')
    folder.write("qed.yaml", CONFIG)
    folder.write("rules/a.yaml", dump(*entries))


class MemoryFiles:
    def __init__(self, files):
        self.files = {
            os.path.abspath(name): text for name, text in files.items() if text is not None
        }

    def read(self, path, limit):
        data = self.files[path]
        return (data if isinstance(data, bytes) else data.encode())[: limit + 1]

    def locate(self, folder, entry):
        return os.path.abspath(os.path.join(folder, entry))

    def listing(self, path):
        return {p: True for p in self.files if p == path or p.startswith(path + os.sep)} or None


def examine(rule_files, config=CONFIG, pack=None, beside=None):
    """The entry, or None, and the findings. `pack` is the text of a built-in pack."""
    named = rule_files if isinstance(rule_files, dict) else {"a.yaml": rule_files}
    texts = {f"rules/{name}": text for name, text in named.items()}
    files = MemoryFiles({"qed.yaml": config, "pack/a.yaml": pack, **texts, **(beside or {})})
    bundle = Bundle(os.path.abspath("qed.yaml"), files, Context())
    entry = bundle.load(os.path.abspath("pack") if pack else "none", files)
    found = [locate(document.path, document, faults) for document, faults in bundle.faults()]
    return entry, [finding for findings in found for finding in findings]


def load(*arguments, **options):
    """The entry, or None, and the name of each fault."""
    entry, findings = examine(*arguments, **options)
    return entry, [finding.rule.name for finding in findings]


def locked(entry):
    """The entry as it comes back from a lock."""
    return Lock(render([entry])).entries[entry.key]


def review(old, new):
    """Of two entries. It must not matter which of them come from a lock."""
    first, *others = (
        Difference(new.key, before, after).review()
        for before, after in product((old, locked(old)), (new, locked(new)))
    )
    for other in others:
        assert [c[:5] for c in other.changes] == [c[:5] for c in first.changes]
    return first
