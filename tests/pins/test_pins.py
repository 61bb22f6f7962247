import pytest
from support import policy

from sharness_lint import policy_hash
from sharness_lint.pins.text import text_pins

BEFORE, AFTER = policy("a"), policy("a", notes="changed")
OLD, NEW = policy_hash(BEFORE.encode()), policy_hash(AFTER.encode())
FOREIGN = "sha256:" + "f" * 64


@pytest.fixture
def locked(project):
    project.write("a.json", BEFORE)
    project.lock()
    return project


@pytest.mark.parametrize(
    "text",
    [
        "run --expect-hash H -- job",
        "run --expect-hash=H",
        "run --expect-hash='H'",
        'sh -c "run --expect-hash \\"H\\""',
        '["run", "--expect-hash",\n  "H"]',
        "args:\r\n  - --expect-hash  # why\r\n  # more\r\n  - 'H'\r\n",
        "run --expect-hash \\\r\n\tH",
        "run --expect-hash `\n  H",
        "<string>--expect-hash</string>\n<string>H</string>",
    ],
)
def test_spellings_of_a_pin(text):
    text = text.replace("H", OLD)
    assert [text[slice(*pin.span)] for pin in text_pins(text)] == [OLD]


@pytest.mark.parametrize(
    "text",
    [
        f"FROM image@{OLD}",
        f"--expect-hash $HASH image@{OLD}",
        f"--expect-hash-file {OLD}",
        f"--expect-hash {OLD[:20]}...",
    ],
)
def test_what_is_not_a_pin(text):
    assert text_pins(text) == []


def test_a_whole_project_run_reports_each_unknown_pin(locked):
    locked.write("run.sh", f"é --expect-hash {OLD}\né --expect-hash {FOREIGN}\n")
    locked.write("task.json", f'["--expect-hash", "{FOREIGN}"]')
    locked.write("blob.bin", f"\0--expect-hash {FOREIGN}")
    locked.write("other.sh", f"verify --expect-hash {'f' * 64}")
    places = [(f["path"], f["line"], f["column"], f["code"]) for f in locked.findings()]
    assert places == [("run.sh", 2, 17, "PBP411"), ("task.json", 1, 20, "PBP411")]
    assert locked.found("a.json") == locked.found("--no-lock") == []
    assert len(locked.found("--select", "PBP302")) == 2
    locked.write(
        "sharness-lint.toml", 'exclude = ["task.json"]\nper-file-ignores."*.sh" = ["PBP411"]'
    )
    assert locked.lint().out.endswith("no problems (1 suppressed).\n")


@pytest.mark.parametrize("others", [0, 2500], ids=["alone", "in a worker"])
def test_tracked_files_are_searched_whatever_git_is_told_about_them(repo, others):
    for number in range(others):
        repo.write(f"src/{number}.txt", "")
    repo.write("a.json", BEFORE)
    repo.lock()
    repo.write(".gitattributes", "*.sh binary")
    repo.write("run.sh", f"--expect-hash {FOREIGN}")
    repo.save()
    repo.git("config", "color.ui", "always")
    assert repo.found() == [("run.sh", "stale-pin")]
    repo.write("run.sh", "mended, but not staged")
    assert repo.found() == []
    assert repo.found("hook", "check") == [("run.sh", "stale-pin")]


def test_without_a_lock_pins_are_not_checked(project):
    project.write("a.json", BEFORE)
    project.write("run.sh", f"--expect-hash {FOREIGN}")
    assert project.found() == []


def test_a_pin_may_name_a_policy_of_a_project_inside_its_own(repo):
    repo.write("team/sharness-lint.toml", "")
    repo.write("team/a.json", BEFORE)
    repo.write("run.sh", f"--expect-hash {OLD}")
    repo.lock()
    assert repo.found() == []
    repo.write("team/a.json", AFTER)
    assert ("run.sh", "stale-pin") in repo.found()
    repo.lock("--update-pins")
    assert repo.read("run.sh") == f"--expect-hash {NEW}"


def test_update_pins_touches_no_other_byte(locked):
    def files(pin):
        return {
            "run.bat": b"\xef\xbb\xbf\xe9 --expect-hash %b\r\nrem %b\r"
            % (pin.encode(), pin[7:].upper().encode()),
            "keep.sh": f"--expect-hash {FOREIGN}".encode(),
            "docs/old.md": f"--expect-hash {OLD}".encode(),
            "b.json": policy("b", notes=f"--expect-hash {OLD}").encode(),
            "app.py": (
                f'WANTED = (\r\n    "{pin[:30]}"\r\n    "{pin[30:]}"\r\n)\r\n'
                f'IMAGE = "{FOREIGN}"\r\n'
                f'é = os.environ["SHARNESS_AI_POLICY_HASH"] in ("{pin}", WANTED)\r\n'
                f'run(["--expect-hash", "{pin}"])\r\n'
            ).encode(),
        }

    for name, data in files(OLD).items():
        locked.write(name, data)
    locked.write("sharness-lint.toml", 'per-file-ignores."docs/*" = ["stale-pin"]')
    locked.write("a.json", AFTER)
    account = locked.lock("--update-pins").out
    assert {name: (locked / name).read_bytes() for name in files(OLD)} == files(NEW)
    assert "Moved 3 pins in app.py." in account and "keep.sh:1:15: PBP411" in account


def test_plain_lock_lists_the_pins_it_strands_and_they_can_still_be_moved(repo):
    repo.write("a.json", BEFORE)
    repo.write("run.sh", f"--expect-hash {OLD}")
    repo.write("app.py", f'ok = os.getenv("SHARNESS_AI_POLICY_HASH") == "{OLD}"')
    repo.lock()
    repo.save()
    repo.write("a.json", AFTER)
    account = repo.lock().out
    assert "run.sh:1:15: PBP411" in account and "app.py:1:47: PBP411" in account
    assert OLD in repo.read("run.sh")
    repo.git("add", "-A")
    repo.lock("--update-pins")
    assert NEW in repo.read("run.sh") and NEW in repo.read("app.py")
    assert repo.found() == []


def test_the_pin_of_a_deleted_policy_is_not_moved(locked):
    locked.write("run.sh", f"--expect-hash {OLD}")
    locked.write("a.json", policy("renamed"))
    assert "by hand" in locked.lock("--update-pins").out
    assert locked.read("run.sh") == f"--expect-hash {OLD}"


FORMS = {
    "values.yaml": "expectHash: {}\n",
    "values.json": '{{"pinnedHash": "{}"}}',
    "Dockerfile": "ARG POLICY_HASH={}\nFROM base@" + FOREIGN + "\n",
    "job.service": "Environment=POLICY_HASH={}\n",
    "guard.py": 'print "{}"\n',
}


@pytest.fixture
def stranded(team):
    team.project("svc")
    team.write("svc/a.json", BEFORE)
    for name, form in FORMS.items():
        team.write(name, form.format(OLD))
    team.start()
    team.write("svc/a.json", AFTER)
    return team


@pytest.mark.parametrize("cwd", [".", "svc"])
def test_a_retired_hash_is_a_pin_in_any_form_and_anywhere_in_the_repository(stranded, cwd):
    assert len(stranded.found(cwd=cwd)) == len(FORMS) + 1
    assert stranded.lint("lock", "--update-pins", cwd=cwd).status == 0
    assert {n: stranded.read(n) for n in FORMS} == {n: f.format(NEW) for n, f in FORMS.items()}


def test_the_hook_knows_them_from_head_and_ci_from_the_base(stranded):
    expected = [(name, "stale-pin") for name in sorted(FORMS)]
    stranded.lock()
    stranded.git("add", "-A")
    assert stranded.found("hook", "check") == expected
    stranded.git("mv", "svc", "moved")
    stranded.commit()
    assert stranded.found("lock", "--check", "--base", "main") == expected
    stranded.lock("--update-pins", "--base", "main")
    assert stranded.found("lock", "--check", "--base", "main") == []


def test_a_policy_that_moves_to_another_project_strands_no_pin(stranded):
    stranded.project("other")
    stranded.write("other/a.json", BEFORE)
    (stranded / "svc/a.json").unlink()
    assert stranded.gates() == [0, 0]


@pytest.mark.parametrize(
    ("text", "policies"),
    [
        ("run --policy a.json \\\n  --quiet --expect-hash H -- x", ["a.json"]),
        ("run --expect-hash=H --policy='my dir/a.json'", ["my dir/a.json"]),
        ('["--policy", "/etc/a.json", "--expect-hash", "H"]', ["/etc/a.json"]),
        ("- --policy\n- {{ dir }}/a.json\n- --expect-hash\n- H", ["{{ dir }}/a.json"]),
        ("run --policy a --expect-hash H\nrun --expect-hash H --policy b", ["a", "b"]),
        ("run --policy a --quiet\nrun --expect-hash H", [None]),
        ("run --policy a; run --expect-hash H && run --policy b", [None]),
        ("run --policy-dir a --expect-hash H", [None]),
    ],
)
def test_the_policy_of_the_same_command(text, policies):
    assert [pin.policy for pin in text_pins(text.replace("H", OLD))] == policies


def test_a_pin_belongs_to_its_own_policy_even_an_excluded_one(team):
    for path in ("web.json", "db.json", "vendor/tool.json"):
        team.policy(path, path)
    team.settings('exclude = ["vendor"]')
    team.start()
    web, db, tool = map(team.hash, ("web.json", "db.json", "vendor/tool.json"))
    pairs = [("web", web), ("tool", tool), ("web", db), ("tool", web), ("web", web[7:])]
    lines = [f"run --policy /etc/{name}.json --expect-hash {pin}" for name, pin in pairs]
    team.write("run.sh", "\n".join([*lines, f"run --expect-hash {web[7:]}"]))
    assert [finding["line"] for finding in team.findings()] == [3, 4, 5, 6]
    team.policy("db.json", "db.json", ports=[443])
    team.lock("--update-pins")
    assert db in team.read("run.sh")


def test_python_that_cannot_be_parsed_is_searched_as_text_and_that_is_said(locked):
    locked.write("app.py", f'if env["SHARNESS_AI_POLICY_HASH"] == "{FOREIGN}": print "no"')
    result = locked.lint()
    assert "app.py:1:39: PBP411" in result.out and "cannot parse it" in result.err


def test_an_encoded_pin_and_one_from_within_the_branch_are_found_and_a_saved_lock_is_not(team):
    team.write("a.json", policy("a", notes="first"))
    team.start()
    team.write("a.json", BEFORE)
    team.write("url.txt", OLD.replace(":", "%3A"))
    team.approve()
    team.write("saved.lock", saved := team.read("policies.lock"))
    team.write("a.json", AFTER)
    team.approve()
    assert team.found("lock", "--check", "--base", "main") == [("url.txt", "stale-pin")]
    team.lock("--update-pins", "--base", "main")
    assert (team.read("url.txt"), team.read("saved.lock")) == (NEW.replace(":", "%3A"), saved)


def test_a_pin_follows_its_file_to_a_new_id(locked):
    locked.write("run.sh", f"run --policy a.json --expect-hash {OLD}")
    locked.write("a.json", policy("renamed"))
    locked.lock("--update-pins")
    assert policy_hash(policy("renamed").encode()) in locked.read("run.sh")


@pytest.mark.parametrize(
    "code",
    [
        'os.system("sharness-ai run --policy a.json --expect-hash H -- job")',
        'os.system(f"sharness-ai run --policy a.json --expect-hash H -- {job}")',
        'PIN = "H"\nos.system(f"sharness-ai run --policy a.json --expect-hash {PIN} -- job")',
        'PIN = "H"\nos.system("sharness-ai run --policy a.json --expect-hash " + PIN)',
    ],
    ids=["literal", "f-string", "constant in an f-string", "constant in a sum"],
)
def test_a_pin_in_a_python_command_line_is_checked_and_moved(repo, code):
    repo.write("a.json", BEFORE)
    repo.write("app.py", code.replace("H", FOREIGN))
    repo.lock()
    repo.save()
    assert repo.found() == [("app.py", "stale-pin")]
    repo.write("app.py", code.replace("H", OLD))
    repo.write("a.json", AFTER)
    repo.lock("--update-pins")
    assert repo.read("app.py") == code.replace("H", NEW)
