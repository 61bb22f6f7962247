from hashlib import sha256

from support import policy

CANONICAL = '{"files":{"read":["/srv"]},"id":"é","network":"none","pbp":1}'.encode()
HASH = "sha256:" + sha256(CANONICAL).hexdigest()


def test_hash_and_canonical_bytes(folder):
    folder.write("a.json", policy("é"))
    assert folder.lint("hash", "a.json").out == HASH + "\n"
    assert folder.lint("hash", "-", stdin=policy("é").encode()).out == HASH + "\n"
    assert folder.lint("hash", "--canonical", "a.json").raw == CANONICAL


def test_a_refused_file_gets_no_hash_whatever_is_ignored(folder):
    folder.write("a.json", policy("a", read=["data"]))
    folder.write("sharness-lint.toml", 'ignore = ["ALL"]\nper-file-ignores."*" = ["PBP207"]')
    result = folder.lint("hash", "a.json")
    assert (result.status, result.out) == (1, "")
    assert "PBP207" in result.err
    assert folder.lint("--ignore", "relative-path").status == 1


def test_expect_hash(folder):
    folder.write("a.json", policy("é"))
    folder.write("bad.json", policy("é", read=["x"]))
    assert folder.lint("hash", "--expect-hash", HASH, "a.json").status == 0
    other = "sha256:" + "0" * 64
    for expected, name, phrases in [
        (other, "a.json", [other, HASH]),
        ("", "a.json", [HASH]),
        (HASH, "bad.json", ["PBP207"]),
        (HASH, "missing.json", ["no such file"]),
    ]:
        result = folder.lint("hash", "--expect-hash", expected, name)
        assert (result.status, result.out) == (125, "")
        assert all(phrase in result.err for phrase in phrases)


def test_locked_hash_is_the_approved_one_and_not_the_current_one(folder):
    folder.write("p/a.json", policy("é"))
    assert folder.lint("hash", "--locked", "é").status == 1
    folder.lock()
    folder.write("p/a.json", policy("é", notes="changed"))
    assert folder.lint("hash", "--locked", "é", cwd="p").out == HASH + "\n"
    unknown = folder.lint("hash", "--locked", "other")
    assert (unknown.status, unknown.out) == (1, "")
