"""Hold our reading of configs and catalogues to qed's own.

Usage: python fuzz/against_qed.py PYTHON_WITH_QED [CASES] [SEED]

Each case is a full config, and maybe a catalogue, with a few random edits. We must refuse what qed
refuses; of what it loads, we must give its hash and read its settings, or report a known trap.
"""

import copy
import datetime
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from sharness_lint.engine.inventory.snapshot import snapshot
from sharness_lint.engine.options import Options
from sharness_lint.formats.qed.config.locked import locked_settings
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import render
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.workspace import Workspace

HERE = Path(__file__).resolve().parent
CONFIG = yaml.safe_load((HERE.parent / "tests/data/every-setting.yaml").read_text())
CATALOGUE = {
    "framework": "iso_42001",
    "source": "ISO",
    "catalogue": "partial",
    "scope": "some",
    "version": "1",
    "imported": False,
    "controls": [{"id": "4.1", "label": "a", "note": "b"}],
}
RULES = "- {rule_id: OPS-001, name: n, message: m, verdict: BLOCK, compliance: [%s]}"
CITED = "{framework: ISO 42001, control: '4.1'}"
VALUES = [
    *(None, True, False, 0, 1, -1, 2, 7, 2**63, 10**400, 0.0, 1.0, 1.5, -0.5, 1e18, 1e19),
    *(float("inf"), float("nan"), datetime.date(2026, 1, 2), b"1", b"ocsf", b"\xff", "\ud800"),
    *("", " ", "x", "1", " 1 ", "-1", "1.0", "1.5", "1e3", "1_0", "1__0", "inf", "nan", "0x1", "٣"),
    *("yes", "Off", "T", "enforce", "Enforce", "BLOCK", "strict", "ocsf", "sqlite", "mysql://h"),
    *("postgres://h", "keys_rotate", "soc2", "SOC 2", "iso_27001", "complete", "rules", "rules/"),
    *(
        [],
        ["x"],
        ["rules"],
        [1],
        [None],
        [[]],
        [{}],
        [{"a": 1}],
        [{1: 1}],
        ["policy_reload"],
        {"x"},
    ),
    *({}, {"a": "b"}, {"a": ["b"]}, {"a": None}, {"a": {}}, {1: "a"}, {b"a": ["b"]}, {None: {}}),
]
KEYS = ["typo", "mode", "port", "steps", "adapters", "kind", "id", "ui", 1, True, None, b"mode"]
# qed loads these. The manual says why we do not.
TRAPS = {"path-missing", "lossy-value", "out-of-reach", "duplicate-key"}


def slots(value):
    """Each container below a value, with each of its keys or indexes."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def edited(document, rng):
    holder = [copy.deepcopy(document)]
    for _ in range(rng.choice((0, 1, 1, 1, 2, 3))):
        container, key = rng.choice(list(slots(holder)))
        value, edit = copy.deepcopy(rng.choice(VALUES)), rng.random()
        if edit < 0.25 and container is not holder:
            del container[key]
        elif edit < 0.33 and isinstance(container, dict):
            container[rng.choice(KEYS)] = value
        elif edit < 0.4 and isinstance(container, list):
            container.append(copy.deepcopy(container[key]))
        elif edit < 0.55 and type(container[key]) in (int, float):
            container[key] = "".join(rng.choices("0011239+-._e ", k=rng.randint(1, 4)))
        else:
            container[key] = value
    return yaml.safe_dump(holder[0], sort_keys=False)


def write_case(folder, rng):
    files = {"rules/a.yaml": RULES % rng.choice(("", CITED)), "qed.yaml": edited(CONFIG, rng)}
    if rng.random() < 0.35:
        name = rng.choice(("a.yaml",) * 8 + (".a.yaml", "a.yml", "deep/a.yaml", "a.yaml/b"))
        files["qed.yaml"] = yaml.safe_dump(CONFIG)
        files[f".qed/packs/{name}"] = edited(CATALOGUE, rng)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def outcome(folder, theirs):
    discovery = Discovery(Workspace())
    discovery.add_alone(str(folder / "qed.yaml"))
    found = snapshot(discovery, Options(qed_builtin=theirs["pack"]), locking=[]).found
    errors = {f.rule.name for f in found.tally.findings() if f.rule.severity == "error"}
    if "hash" not in theirs:
        return "both refuse" if errors and not found.entries else "WRONG: only we accept"
    if errors:
        is_trap = errors <= TRAPS or "lossy-value" in errors  # a !!set is the wrong type, too
        return "a documented trap" if is_trap else "WRONG: only we refuse"
    (entry,) = found.entries
    if not Lock(render([entry])).entries[entry.key].same_as(entry):
        return "WRONG: the lock does not read back"
    if (entry.hash, entry.values["mode"]) != (theirs["hash"], theirs["mode"]):
        return "WRONG: another hash or mode"
    # qed's own values, with all its defaults filled in, must lock as ours do.
    if entry.values.get("settings", {}) != locked_settings(yaml.safe_load(theirs["all"])).table:
        return "WRONG: other settings"
    return "both accept"


def main(python, cases="3000", seed="1"):
    rng, counts = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch).resolve() / str(number) for number in range(int(cases))]
        for folder in folders:
            write_case(folder, rng)
        names = "".join(f"{folder}\n" for folder in folders)
        judge = [python, HERE / "qed_judge.py"]
        answers = subprocess.run(judge, input=names, text=True, stdout=subprocess.PIPE, check=True)
        for folder, line in zip(folders, answers.stdout.splitlines(), strict=True):
            counts[result := outcome(folder, theirs := json.loads(line))] += 1
            if result.startswith("WRONG"):
                kept = tempfile.mkdtemp(prefix="against-qed-")
                folder.rename(kept)
                print(f"{result}: {kept} {theirs.get('error', '')}")
    for result, count in sorted(counts.items()):
        print(f"{count:6} {result}")
    return any(result.startswith("WRONG") for result in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 4 else __doc__)
