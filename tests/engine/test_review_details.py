"""What a review starts from, and what it says of settings and of unguarded policies."""

import shutil

import pytest
from support import posix_only

LOCK, SETTINGS = "policies.lock", "sharness-lint.toml"
NO_LOCK = "so every policy is new"


@pytest.fixture
def started(team):
    team.policy("p/a.json", "a")
    team.start()
    return team


def against_head(team, part="policies"):
    return team.json("review", "--base", "HEAD")[part]


def texts(record):
    return [change["text"] for change in record["changes"]]


def test_a_policy_that_breaks_a_guardrail_gets_no_verdict(started):
    started.settings('[[guardrails]]\nforbid.write = ["/opt"]')
    started.policy("p/a.json", "a", write=["/opt"])
    for base in ([], ["--base", "main"]):
        result = started.lint("review", *base)
        assert result.status == 1 and "PBP502" in result.text and "Verdict" not in result.out


def test_a_review_says_so_only_when_there_is_no_lock(team):
    team.policy("a.json", "a")
    team.commit()
    assert NO_LOCK in team.lint("review").text
    assert NO_LOCK in team.lint("review", "--base", "HEAD").text
    team.approve()
    assert NO_LOCK not in team.lint("review").text + team.lint("review", "--base", "HEAD").text


def test_a_base_with_the_lock_switched_off_is_not_said_to_lack_one(team):
    team.policy("a.json", "a")
    team.settings("lock = false")
    team.commit()
    assert NO_LOCK not in team.lint("review", "--base", "HEAD").text


def commit_lock(team, text):
    """Commit this as the lock, and put the sound one back on disk."""
    sound = team.read(LOCK)
    team.write(LOCK, text)
    team.commit()
    team.write(LOCK, sound)


def test_another_tools_lock_at_the_base_approves_nothing(started):
    commit_lock(started, '{"dependencies": []}\n')
    assert [(p["id"], p["status"]) for p in against_head(started)] == [("a", "added")]


def test_a_damaged_lock_at_the_base_is_status_2(started):
    commit_lock(started, started.read(LOCK) + "<<<<<<< ours\n")
    result = started.lint("review", "--base", "HEAD")
    assert result.status == 2 and f"cannot review against the base's {LOCK}" in result.err


def test_dropping_a_leftover_entry_is_a_removal(started):
    started.git("rm", "-q", "p/a.json")
    started.commit()
    started.lock()
    assert [(p["id"], p["status"]) for p in against_head(started)] == [("a", "removed")]


def test_a_gain_over_the_bases_lock_alone_is_marked(started):
    started.policy("p/a.json", "a", ports=[443])
    started.commit()
    started.policy("p/a.json", "a", ports=[443, 8443])
    (changed,) = against_head(started)
    assert {"+ port 8443", "+ port 443 (against the base's lock)"} <= set(texts(changed))


def test_a_change_to_the_notes_alone_is_listed_as_equal(started):
    started.policy("p/a.json", "a", notes="why")
    assert [(p["status"], p["verdict"]) for p in against_head(started)] == [("changed", "equal")]


@pytest.mark.parametrize(
    ("old", "new", "status", "told"),
    [
        (None, 'exclude = ["x"]', "added", ["+ exclude x"]),
        ('exclude = ["x"]', None, "removed", ["- exclude x"]),
        ("", "lock = true", "changed", ["+ lock = true"]),
        ("", 'qed-builtin = "none"', "changed", ["+ qed-builtin none"]),
        ('qed-builtin = "a"', "", "changed", ["- qed-builtin a"]),
        ('include = ["x", "y"]', 'include = ["x"]', "changed", ["- include y"]),
    ],
)
def test_a_change_to_the_settings_is_listed(started, old, new, status, told):
    if old is not None:
        started.write(SETTINGS, old)
        started.commit()
    (started / SETTINGS).unlink() if new is None else started.write(SETTINGS, new)
    (record,) = against_head(started, "settings")
    assert (record["path"], record["status"], texts(record)) == (SETTINGS, status, told)


def why_unguarded(team):
    (record,) = [p for p in against_head(team) if p["status"] == "unguarded"]
    return texts(record)[0].removeprefix("no longer guarded: ")


@pytest.mark.parametrize("path", ["p/a.json", "x/a.json"])
def test_an_excluded_policy_is_called_excluded_whether_or_not_it_moved(started, path):
    (started / "p/a.json").unlink()
    started.policy(path, "a")
    started.settings('exclude = ["a.json"]')
    started.git("add", "-A")
    assert why_unguarded(started) == "the settings now exclude it"


@posix_only
def test_a_link_to_an_ignored_folder_leaves_the_repository(started):
    started.write(".gitignore", "build\n")
    (started / "p").rename(started / "build")
    started.link("p", "build")
    assert why_unguarded(started) == "p is now a link to what the repository does not hold"


@posix_only
def test_a_link_to_a_tracked_folder_without_the_policy_is_a_removal(team):
    team.project("svc")
    team.policy("svc/p/a.json", "a")
    team.write("docs/README", "x")
    team.start()
    shutil.rmtree(team / "svc/p")
    team.link("svc/p", "../docs")
    assert team.review(cwd="svc") == [("a", "removed", "narrower")]


def test_a_file_that_only_names_a_deleted_policy_does_not_hold_it(started):
    started.git("rm", "-q", "p/a.json")
    started.write("retired.yaml", 'id: "a"\n')
    assert started.review() == [("a", "removed", "narrower")]


@pytest.mark.parametrize("text", ["", '{"name": "other"}'])
def test_a_policy_that_gives_way_to_other_json_or_an_empty_file_is_removed(started, text):
    started.write("p/a.json", text)
    assert started.review() == [("a", "removed", "narrower")]


def test_only_a_policy_of_a_nested_project_names_its_project(team):
    team.project("svc")
    team.start()
    team.policy("a.json", "a")
    team.policy("svc/s.json", "s")
    assert {p["id"]: p.get("project") for p in against_head(team)} == {"a": None, "s": "svc"}


def test_a_copy_of_an_excluded_policy_that_stays_has_not_moved(team):
    team.policy("x/a.json", "a")
    team.settings('exclude = ["/x"]')
    team.start()
    team.write("y/a.json", team.read("x/a.json"))
    team.policy("x/a.json", "a", notes="edited")
    team.replace(SETTINGS, '"/x"', '"/x", "/y"')
    assert team.review() == [("a", "unguarded", "wider")]


def test_settings_that_move_with_their_folder_have_not_changed(started):
    started.settings('exclude = ["x"]', "p")
    started.commit()
    started.git("mv", "p", "q")
    assert against_head(started, "settings") == []


def test_a_gain_over_the_bases_lock_is_not_lost_beside_an_edit_of_the_notes(started):
    started.policy("p/a.json", "a", ports=[443])
    started.commit()
    started.policy("p/a.json", "a", ports=[443], notes="why")
    assert [p["verdict"] for p in against_head(started)] == ["wider"]


def test_a_level_4_document_that_becomes_a_v0_policy_cannot_be_ordered(team):
    blanks = '"profile": "coding-agent", "blanks": {"workspace": "/work/a"}'
    team.write("a.json", f'{{"pbp": 1, "level": 4, "id": "a", {blanks}}}')
    team.start()
    team.policy("a.json", "a")
    assert [verdict for _, _, verdict in team.review()] == ["mixed"] and team.is_risky()


@pytest.mark.parametrize(("read", "status"), [("/srv/a", []), ("/opt/letsencrypt", ["added"])])
def test_a_risky_policy_is_new_to_the_project_that_it_moves_to(team, read, status):
    team.project("dev", "prod")
    team.policy("dev/a.json", "a", read=[read])
    team.policy("prod/b.json", "b")
    team.start()
    team.git("mv", "dev/a.json", "prod")
    assert [own for _, own, _ in team.review()] == status
