"""Hostile sizes, under a cap of 512 MiB of memory and 5 seconds of processor time."""

import os
import sys

import pytest
from bundles import write_bundle
from support import policy

from sharness_lint.formats.v0.rules import example

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses resource limits")

RULE = "- {rule_id: OPS-001, name: n, message: m, verdict: BLOCK, %s}"


def capped(folder, *arguments):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    return folder.lint(*arguments, preexec_fn=cap)


def repeated(pattern, times):
    return ",".join(pattern % number for number in range(times))


def with_regex(pattern):
    return RULE % f"when: {{field: id, regex: '{pattern}'}}"


def bomb(levels, leaf):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels)]
    return "\n".join([f"a0: &a0 {leaf}", *lines])


POLICIES = {
    "nested lists": (lambda: example('"notes": ' + "[" * 400_000 + "]" * 400_000), "PBP204"),
    "unclosed objects": (lambda: example('"notes": ' + '{"":' * 250_000), "PBP104"),
    "backslashes": (lambda: example('"notes": "' + "\\" * 400_000 + '"'), "no problems"),
    "backslashes, scanned": (lambda: example('"x": "' + "\\" * 400_000 + '"'), "PBP203"),
    "tabs": (lambda: example('"notes": "' + "\t" * 1_000_000 + '"'), "1 error"),
    "paths": (
        lambda: example(files='"read": [' + repeated('"%x"', 90_000) + "]"),
        "89,900 not shown",
    ),
    "keys": (lambda: example(repeated('"k%x":0', 90_000)), "89,900 not shown"),
    "duplicates": (lambda: example(",".join(['"pbp":1'] * 90_000)), "89,900 not shown"),
    "components": (lambda: example(files='"write": ["' + "/a" * 400_000 + '"]'), "no problems"),
    "overlaps": (
        lambda: policy(
            "a", write=[f"/{n}" for n in range(30_000)], exec=[f"/{n}/a" for n in range(30_000)]
        ),
        "29,900 not shown",
    ),
}
RULE_FILES = {
    "alias bomb": (lambda: bomb(30, "x"), "QED103"),
    "text bomb": (lambda: bomb(4, "x" * 500_000), "QED103"),
    "nesting": (lambda: "[" * 400_000, "QED103"),
    "base 60": (lambda: "1" + ":1" * 400_000, "QED103"),
    "regex": (lambda: RULE % "when: {field: id, regex: '(a{9999}){99999}'}", "QED103"),
    "long regex": (lambda: with_regex("|".join(f"w{n:x}" for n in range(30_000))), "QED103"),
    "folded regex": (lambda: with_regex("(?fi)" + r"(?:\p{L}|a)" * 9000), "QED103"),
    "line-end regex": (lambda: with_regex(r"\R{99000}"), "QED103"),
    "many regexes": (
        lambda: RULE % f"when: {{any: [{repeated('{field: id, regex: (a|b%d)+}', 5000)}]}}",
        "no problems",
    ),
    "deep lines": (lambda: ("- " + "[" * 140 + "]" * 140 + "\n") * 3000, "QED103"),
    "backslashes": (lambda: RULE % ('fix: "' + "\\" * 400_000 + '"'), "no problems"),
    "faults": (lambda: RULE % f"references: [{repeated('%d', 40_000)}]", "39,900 not shown"),
}


@pytest.mark.parametrize("name", POLICIES)
def test_policies(folder, name):
    make, outcome = POLICIES[name]
    folder.write("a.json", make())
    result = capped(folder, "--fix", "--style=keep", "--diff")
    assert outcome in result.text and result.text.count("a.json:") <= 100, result


@pytest.mark.parametrize("name", RULE_FILES)
def test_rule_files(folder, name):
    make, outcome = RULE_FILES[name]
    write_bundle(folder)
    folder.write("rules/a.yaml", make())
    assert outcome in capped(folder).out


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("a.json", "PBP101"),
        ("rules/a.yaml", "QED103"),
        ("policies.lock", "PBP406"),
        ("sharness-lint.toml", "larger than 1 MiB"),
        ("src/0.txt", "no problems"),
    ],
)
def test_a_file_of_several_gigabytes(repo, name, outcome):
    write_bundle(repo)
    repo.write("a.json", policy("a"))
    for number in range(30):
        repo.write(f"src/{number}.txt", "text")
    repo.lock()
    repo.save()
    os.truncate(repo / name, 4 << 30)
    assert outcome in capped(repo).text
    (repo / name).unlink()


def test_errors_are_never_crowded_out_by_warnings(folder):
    folder.write("a.json", policy("a", read=[*(f"/home/{n}" for n in range(200)), "x"]))
    names = [name for _, name in folder.found()]
    assert (len(names), names[-1]) == (100, "relative-path")


def test_review_of_thousands_of_rules_with_approvers(folder):
    asks = "- {rule_id: OPS-%04d, name: n, message: m, verdict: REQUIRE_APPROVAL, approval: *a}\n"
    head = "shared: &a {approvers: [ops]}\nrules:\n"
    write_bundle(folder)
    for name in ("a", "b"):
        first = 1500 * (name == "b")
        folder.write(f"rules/{name}.yaml", head + "".join(asks % (first + n) for n in range(1500)))
        result = capped(folder, "lock")
    assert "(qed.yaml): narrower" in result.out


def test_review_of_a_condition_with_thousands_of_edited_branches(folder):
    def write(limit):
        branch = f"{{all: [{{field: id, equals: %d}}, {{field: ts, gt: {limit}}}]}}"
        folder.write("rules/a.yaml", RULE % f"when: {{any: [{repeated(branch, 2000)}]}}")

    write_bundle(folder)
    write(9)
    folder.lock()
    write(8)
    assert "(qed.yaml): narrower" in capped(folder, "lock").out


HEADER = (
    "# Written by `sharness-lint lock`. A change here approves a change of policy.\nversion = 2\n"
)
GRANTS = 'read = []\nwrite = []\nexec = []\nnetwork = "none"\n'
TABLE = f'\n[policy."%d"]\nhash = "sha256:{"0" * 64}"\n{GRANTS}'
LOCKS = {
    "just under the limit": (lambda: (TABLE % n for n in range(900_000)), "PBP406"),
    "as many tables as are read": (lambda: (TABLE % n for n in range(100_000)), "PBP403"),
    "one long line": (lambda: ["a = [", *["1," * (1 << 20)] * 63], "PBP406"),
    "values to parse": (lambda: ["a = [", "1," * 4_000_000, "]"], "PBP406"),
    "tables to parse": (lambda: (f"[{n}]\n" for n in range(390_000)), "PBP406"),
}


@pytest.mark.parametrize("name", LOCKS)
def test_locks(folder, name):
    make, outcome = LOCKS[name]
    with open(folder / "policies.lock", "w") as lock:  # in pieces, since some exceed 100 MiB
        lock.write(HEADER)
        lock.writelines(make())
    assert outcome in capped(folder, "lock", "--check").out
    (folder / "policies.lock").unlink()
