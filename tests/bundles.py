"""Bundles for tests: written to a folder, or loaded from memory."""

import os

import yaml

from sharness_lint.core.finding import locate
from sharness_lint.formats.qed.bundle import Bundle

CONFIG = "instance_id: ops\npolicies: [rules]\n"


def rule(rule_id="OPS-001", **changes):
    return {"rule_id": rule_id, "name": "n", "message": "m", "verdict": "BLOCK", **changes}


def dump(*entries):
    return yaml.safe_dump(list(entries))


def write_bundle(folder, *entries, pack="none"):
    folder.write("sharness-lint.toml", f'qed-builtin = "{pack}"')
    folder.write("qed.yaml", CONFIG)
    folder.write("rules/a.yaml", dump(*entries))


class MemoryFiles:
    def __init__(self, files):
        self.files = {os.path.abspath(name): text for name, text in files.items()}

    def read(self, path, limit):
        data = self.files[path]
        return (data if isinstance(data, bytes) else data.encode())[: limit + 1]

    def locate(self, folder, entry):
        return os.path.abspath(os.path.join(folder, entry))

    def listing(self, path):
        return {p: True for p in self.files if p == path or p.startswith(path + os.sep)} or None


def load(rule_files, config=CONFIG):
    """The entry, or None, and the name of each fault."""
    named = rule_files if isinstance(rule_files, dict) else {"a.yaml": rule_files}
    files = MemoryFiles({"qed.yaml": config, **{f"rules/{n}": text for n, text in named.items()}})
    bundle = Bundle(os.path.abspath("qed.yaml"), files)
    entry = bundle.load("none", files)
    found = [locate(document.path, document, faults) for document, faults in bundle.faults()]
    return entry, [finding.rule.name for findings in found for finding in findings]
