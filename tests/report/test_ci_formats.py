import json
import re
from urllib.parse import unquote

import jsonschema
import pytest
from support import ROOT, assert_snapshot, policy, posix_only

SARIF_SCHEMA = ROOT.parent / "shared/schemas/sarif-schema-2.1.0.json"
FAULTY = '{\n  "pbp": 1, "id": "a", "{k}": 1,\n  "files": {"read": ["/proc"]}\n}\n'


@pytest.fixture
def faulty(repo):
    repo.write("p/é a#.json", FAULTY)
    return repo


@pytest.mark.parametrize("format", ["github", "sarif", "gitlab"])
def test_snapshots(faulty, format):
    result = faulty.lint("--format", format)
    assert result.status == 1
    assert_snapshot(
        f"findings.{format}", re.sub(r'"version": "0[^"]*"', '"version": "0"', result.out)
    )


@pytest.mark.parametrize("format", ["github", "sarif", "gitlab"])
def test_paths_count_from_the_repository_root(faulty, format):
    ways = [(".", "."), ("./p/é a#.json", "."), (str(faulty / "p/é a#.json"), "."), (".", "p")]
    assert len({faulty.lint(path, "--format", format, cwd=cwd).out for path, cwd in ways}) == 1


@pytest.mark.skipif(not SARIF_SCHEMA.exists(), reason="the SARIF schema is not ours to ship")
@pytest.mark.parametrize("path", [".", "clean.json"])
def test_sarif_is_valid(faulty, path):
    faulty.write("clean.json", policy("clean"))
    log = json.loads(faulty.lint(path, "--format", "sarif").out)
    jsonschema.validate(log, json.loads(SARIF_SCHEMA.read_bytes()))


def test_fingerprints_are_distinct_and_survive_moved_lines(repo):
    def fingerprints(text):
        repo.write("a.json", text)
        return [item["fingerprint"] for item in json.loads(repo.lint("--format=gitlab").out)]

    before = fingerprints('{"pbp": 1}')
    assert len(set(before)) == 3
    assert fingerprints('\n\n{"pbp": 1}') == before


@posix_only
def test_annotations_decode_to_the_original_text(repo):
    name = "a,b:c\n%.json"
    repo.write(name, policy("a", **{"\n%0A::warning::x": 1}))
    (line,) = repo.lint("--format", "github").out.splitlines()
    _, head, message = line.split("::", 2)
    assert unquote(head.removeprefix("error file=").split(",")[0]) == name
    assert unquote(message).startswith(repo.findings()[0]["message"] + "\n")
