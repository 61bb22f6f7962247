"""Through the real flake8 executable."""

import os
import re

import pytest
from support import policy

from sharness_lint import policy_hash

LOCKED = policy_hash(policy("a").encode())
STALE = "sha256:" + "0" * 64
JSON_IGNORES = "--per-file-ignores=*.json:E1,E2,E3,E5,W,F"


def flake8(folder, *arguments, **options):
    result = folder.run("flake8", "--select=PBP,E9", *arguments, **options)
    assert result.status == bool(result.out) and not result.err, result
    found = re.findall(r"(?m)^(.*?):(\d+):(\d+): (\w+) ", result.out)
    return [
        (name.removeprefix("." + os.sep), int(line), int(col), code)
        for name, line, col, code in found
    ]


def marked(folder, source):
    """Write app.py, and return what its `»CODE` marks say that flake8 should find."""
    expected, lines = [], []
    for number, text in enumerate(source.split("\n"), 1):
        line = text
        while found := re.search(r"»(\d{3})", line):
            expected.append(("app.py", number, found.start() + 1, "PBP" + found[1]))
            line = line[: found.start()] + line[found.end() :]
        lines.append(line)
    folder.write("app.py", "\n".join(lines))
    return expected


@pytest.fixture
def locked(folder):
    folder.write("a.json", policy("a"))
    folder.lock()
    return folder


def test_dict_literals(folder):
    expected = marked(
        folder,
        """
open("evaluated", "w")
a = {"notes": "ééé😀", "pbp": »205True, "id": name(), "network": »210"None",
     "files": {"read": (»207"data", *more, f"/{x}", »306"/proc"), »203"raed": []},
     "process": {"max_pids": »212-1, "max_memory_mb": »10964.0}, »112"id": "again"}
b = »202{"pbp": 1, "id": "b", "files": {"exec": »204{"/usr"}}}
c = {**base, "pbp": 1, "network": {key: 1}, "notes": »111"\\ud800"}
d = {"pbp": 1, "id": "d", "files": {}, "network": {"connect_tcp_ports": [PORT]}}
e = {"pbp": 1, "level": 3}, {"kind": "pbp"}
f = {"pbp": 1, "level": 4, "id": »318"a\\u200b", "profile": "tool-server",
     "blanks": {"workspace": "/srv/f"}}
""",
    )
    assert flake8(folder) == expected
    assert not (folder / "evaluated").exists()


def test_pins(locked):
    source = """
import os
run(["launch", "--expect-hash", "»411STALE"], ["--expect-hash", "LOCKED"])
run("é --expect-hash=»411STALE --image STALE")
run(f"{launcher} --expect-hash »411STALE {job} --expect-hash »411STALE")
run("--expect-hash " "»411STALE")
WANTED = "»411STALE"
run(f"launch --expect-hash {WANTED}")
image = "STALE"  # --expect-hash STALE
assert os.environ["SHARNESS_AI_POLICY_HASH"] == "»411STALE" != image
assert "»411STALE" != os.getenv("SHARNESS_AI_POLICY_HASH", "").strip()
assert os.environ.get("SHARNESS_AI_POLICY_ID") in {"a", »412"b", ""}
assert "prefix" in os.environ["SHARNESS_AI_POLICY_ID"]
def check():
    found = os.environ["SHARNESS_AI_POLICY_HASH"]
    return found == "LOCKED" or hmac.compare_digest(found, "»411STALE")
def other(found):
    return found == "STALE"
match os.environ["SHARNESS_AI_POLICY_ID"]:
    case "a" | »412"c":
        pass
"""
    expected = marked(locked, source.replace("STALE", STALE).replace("LOCKED", LOCKED))
    assert flake8(locked) == expected
    (locked / "policies.lock").rename(locked / "elsewhere.lock")
    assert flake8(locked) == []
    assert flake8(locked, "--policy-lock=elsewhere.lock") == expected


def test_a_broken_lock_or_settings_file_is_a_finding(locked):
    locked.write("app.py", f'run("--expect-hash {LOCKED}")\n')
    locked.write("policies.lock", "<<<<<<< ours\n")
    assert flake8(locked) == [("app.py", 1, 20, "PBP406")]
    locked.write("sharness-lint.toml", 'ignore = ["nothing"]')
    assert flake8(locked) == [("app.py", 1, 1, "PBP413")]


def test_jobs_stdin_noqa_and_our_settings(locked):
    source = (
        f'run("--expect-hash {STALE}")\n'
        f'run("--expect-hash {STALE}")  # noqa: PBP411\n'
        'p = {"pbp": 1, "id": "p", "network": "none", "files": {"read": ["/proc"]}}\n'
    )
    for name in ("one.py", "two.py", "skipped.py"):
        locked.write(name, source)
    settings = 'exclude = ["skipped.py"]\nper-file-ignores."two.py" = ["proc-grant"]'
    locked.write("sharness-lint.toml", settings)
    one = [("one.py", 1, 20, "PBP411"), ("one.py", 3, 65, "PBP306")]
    assert flake8(locked, "--jobs=2") == [*one, ("two.py", 1, 20, "PBP411")]
    locked.write("one.py", "")
    assert flake8(locked, "--stdin-display-name=one.py", "-", stdin=source.encode()) == one


def test_json_policies_get_the_scanners_findings(folder):
    text = policy("é", read=["data"], process={"no_new_privs": True})
    folder.write("a.json", "\ufeff" + text)
    folder.write("package.json", '{"version": 1.5}\n')
    expected = [("a.json", 1, 1, "PBP102"), ("a.json", 6, 7, "PBP207")]
    assert flake8(folder, "--filename=*.json") == expected
    assert flake8(folder, "--stdin-display-name=a.json", "-", stdin=text.encode()) == expected[1:]
    documented = folder.run("flake8", JSON_IGNORES, "a.json")
    assert re.findall(r": (\w+) ", documented.out) == ["PBP102", "PBP207"]


@pytest.mark.parametrize("number", ["1" * 20, "-" + "1" * 20, "1e300", "443.0", "0.5", "70000"])
def test_a_number_is_judged_alike_in_python_and_in_json(folder, number):
    text = policy("a", network={"connect_tcp_ports": ["N"]}).replace('"N"', number)
    folder.write("a.json", text)
    folder.write("a.py", text)
    both = folder.run("flake8", "--select=PBP", "--jobs=1", "a.json", "a.py").out
    as_json, as_python = both.splitlines()
    assert as_json.removeprefix("a.json") == as_python.removeprefix("a.py")
