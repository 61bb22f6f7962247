"""One security team, many repositories: central guardrails, rollout and expiry."""
# ruff: noqa: E501 (each sample file stays on one line)

import csv
import io
from datetime import datetime, timedelta, timezone

import pytest
from bundles import rule, write_bundle

CENTRAL = ("--guardrails", "../security/rules.toml")
FORBID = "[[guardrails]]\nforbid.ports = [9000]\n"


def exception(days=None, name="a", grant="port 9000", rule="forbidden-grant"):
    today = datetime.now(timezone.utc).date()
    expires = "" if days is None else f"expires = {today + timedelta(days)}\n"
    return f'[[exceptions]]\npolicy = "{name}"\nrule = "{rule}"\ngrant = "{grant}"\nreason = "r"\n{expires}'


@pytest.fixture
def held(team):
    team.policy("../security/top.json", "top", write=["/srv"])
    team.write(
        "../security/rules.toml", '[[guardrails]]\npolicies = ["/teams"]\nceiling = "top.json"\n'
    )
    team.policy("free.json", "free", write=["/data"])
    team.policy("teams/a.json", "a", write=["/data"])
    team.start()
    return team


@pytest.mark.parametrize(
    "command",
    [
        "",
        "teams/a.json",
        "lock",
        "lock --check",
        "ci --base main",
        "hook check",
        "verify --lock policies.lock .",
    ],
)
def test_they_hold_in_every_command_with_patterns_from_the_root(held, command):
    result = held.lint(*command.split(), *CENTRAL)
    assert (
        result.status == 1 and result.text.count("PBP501") == 1 and "teams/a.json:" in result.text
    )
    assert held.lint(*command.split(), env={"SHARNESS_LINT_GUARDRAILS": CENTRAL[1]}).status == 1
    assert held.lint(*command.split()).status == 0


def test_they_hold_in_flake8(held):
    assert "PBP501" in held.run("flake8", "--select=PBP", *CENTRAL, "teams/a.json").out


def test_only_the_central_file_can_excuse_or_exclude(held):
    excuse = exception(grant="write /data", rule="above-ceiling")
    held.write("teams/broken.json", '{"pbp": 1}')
    held.settings(f'exclude = ["teams"]\n{excuse}')
    assert held.found("--no-lock", "--ignore=PBP504", *CENTRAL) == [
        ("teams/a.json", "above-ceiling")
    ]
    rules = held.read(CENTRAL[1])
    for text in (
        rules + excuse + exception(name="elsewhere"),
        'exclude = ["/teams/a.json"]\n' + rules,
    ):
        held.write(CENTRAL[1], text)
        assert held.found("--no-lock", "--ignore=PBP504", *CENTRAL) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rules.toml", None),
        ("rules.toml", ""),
        ("rules.toml", "["),
        ("top.json", None),
        ("top.json", "{}"),
    ],
)
def test_a_missing_or_invalid_file_or_ceiling_fails_the_run(held, name, text):
    (held / f"../security/{name}").unlink()
    if text is not None:
        held.write(f"../security/{name}", text)
    assert held.lint("free.json", *CENTRAL).status != 0
    assert held.lint("--guardrails", "").status == 2


def test_a_bundle_has_to_enforce_even_if_the_repository_excludes_it(team):
    write_bundle(team, rule())
    team.write("qed.yaml", "instance_id: ops\npolicies: [rules]\n")
    team.write("../central.toml", '[[guardrails]]\nforbid.modes = ["shadow"]\n')
    team.write("sharness-lint.toml", 'qed-builtin = "none"\nexclude = ["qed.yaml"]')
    assert team.found("--guardrails", "../central.toml") == [("qed.yaml", "forbidden-grant")]
    draft = team.lint("exceptions", "--draft", "--reason=r", "--guardrails", "../central.toml").out
    team.write("../central.toml", team.read("../central.toml") + draft)
    assert 'grant = "mode shadow"' in draft and team.found("--guardrails", "../central.toml") == []


@pytest.mark.parametrize("name", ["sharness-lint.toml", "pyproject.toml"])
def test_a_draft_excuses_what_exists_and_nothing_more(team, name):
    team.project("dev", "prod[1]")
    team.policy("top.json", "top", write=["/srv"], process={"max_pids": 8})
    for folder in ("dev", "prod[1]"):
        team.policy(
            f"{folder}/a.json", 'a "b"\\', write=["/my data", f"/my/{folder}"], ports=[9000]
        )
    team.write("l.json", '{"pbp": 1, "level": 5, "contain": {"agent": "l", "workspace": "/w"}}')
    table = "tool.sharness-lint." * (name == "pyproject.toml")
    team.write(name, f'[[{table}guardrails]]\nceiling = "top.json"')
    draft = team.lint("exceptions", "--draft", "--reason", 'why\n"so"', "--expires", "2999-01-01")
    team.write(name, team.read(name) + draft.out)
    assert team.found("--no-lock") == []
    team.policy("dev/a.json", 'a "b"\\', write=["/my data", "/my/dev", "/my/prod[1]"], ports=[9000])
    assert ("dev/a.json", "above-ceiling") in team.found("--no-lock")


def test_the_list_is_soonest_first_in_every_format(team):
    team.policy("a.json", "a", ports=[9000])
    team.settings(FORBID + exception(name="=x") + exception(30) + exception(-1, name="b"))
    listed = [(e["policy"], e["used"], e["expired"]) for e in team.json("exceptions")["exceptions"]]
    assert listed == [("b", False, True), ("a", True, False), ("=x", False, False)]
    rows = csv.DictReader(io.StringIO(team.lint("exceptions", "--format", "csv").out))
    assert [row["policy"] for row in rows] == ["b", "a", "'=x"]
    assert team.lint("exceptions").out.startswith("expired ")
    assert team.lint("exceptions", "--draft").status == 2


@pytest.mark.parametrize("zone", ["UTC+12", "UTC-14"])
@pytest.mark.parametrize(
    ("days", "names"),
    [
        (14, []),
        (13, ["expiring-exception"]),
        (0, ["expiring-exception"]),
        (-1, ["forbidden-grant"]),
    ],
)
def test_notice_and_expiry_go_by_utc(team, zone, days, names):
    team.policy("a.json", "a", ports=[9000])
    team.settings(FORBID + exception(days))
    assert [name for _, name in team.found(env={"TZ": zone})] == names


@pytest.mark.parametrize(
    ("touched", "status"), [("README", 0), ("a.json", 1), ("sharness-lint.toml", 1)]
)
def test_an_expiry_stops_only_a_commit_that_touches_it(team, touched, status):
    team.policy("a.json", "a", ports=[9000])
    team.write("README", "")
    team.start()
    team.settings("strict = true\n" + FORBID + exception(-3))
    team.commit()
    team.write(touched, team.read(touched) + "\n")
    team.git("add", "-A")
    assert team.hook().status == status and "its exception expired" in team.hook().out
    (finding,) = team.findings("lock", "--check")
    assert (finding["policy"], finding["grant"]) == ("a", "port 9000")


def test_one_id_in_two_folders_is_told_how_to_make_projects(team):
    for folder in ("dev", "prod"):
        team.policy(f"{folder}/a.json", "a")
    assert "make dev and prod projects" in team.lint("lock").out
    for folder in ("dev", "prod"):
        team.settings("lock = true", folder)
    team.lock()


def test_a_central_exception_holds_in_each_repository_of_one_run(folder):
    confine = '[[guardrails]]\nconfine = ["claude"]\n'
    excuse = '[[exceptions]]\nrule = "unconfined-program"\npath = "/dev.sh"\nreason = "r"\n'
    for name in "ab":
        folder.write(f"{name}/dev.sh", "#!/bin/sh\nclaude\n")
        folder.git("init", "-q", cwd=name)
        folder.git("add", "-A", cwd=name)
    folder.write("central.toml", confine)
    assert folder.found("--guardrails", "central.toml", "a", "b") == [
        ("a/dev.sh", "unconfined-program"),
        ("b/dev.sh", "unconfined-program"),
    ]
    folder.write("central.toml", confine + excuse)
    assert folder.found("--guardrails", "central.toml", "a", "b") == []
