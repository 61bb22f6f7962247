"""Limits that relocking cannot pass."""

import json

import pytest
from access_model import NAMES, rights, small_policies
from gates import grants
from hypothesis import given
from hypothesis import strategies as st
from support import posix_only

from sharness_lint.engine.check.run import check
from sharness_lint.engine.list import query
from sharness_lint.engine.options import Options
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import OverlayTree
from sharness_lint.project.workspace import Workspace

GUARDRAIL = """[[guardrails]]
policies = ["teams/**"]
ceiling = "security/ceiling.json"
forbid = { read = ["/etc/shadow"], ports = [22] }
reason = "agents stay in /srv"
"""
EXCEPTION = """[[exceptions]]
policy = "a"
rule = "above-ceiling"
grant = "write /var/log"
reason = "backup"
"""
A, SETTINGS = "teams/x/a.json", "sharness-lint.toml"
BREACH = [(A, "above-ceiling")]
paths = st.lists(st.sampled_from(NAMES), max_size=3).map(lambda parts: "/" + "/".join(parts))
places = st.tuples(st.sampled_from(["read", "write", "exec"]), paths)


@pytest.fixture
def guarded(team):
    team.policy("security/ceiling.json", "ceiling", write=["/srv"], read=["/etc"], ports=[22, 443])
    team.policy(A, "a", write=["/srv/a"], ports=[443])
    team.settings(GUARDRAIL)
    team.settings('ignore = ["admin-port"]', "security")
    team.start()
    return team


def in_memory(root, **files):
    unsaved = {str(root / name): text.encode() for name, text in files.items()}
    discovery = Discovery(Workspace(OverlayTree(DiskTree(), unsaved)))
    discovery.add_folder(str(root))
    return discovery


def reaches(policy, access, path):
    top = tuple(filter(None, path.split("/")))
    return any(
        r[0] == access and r[1][: len(top)] == top for r in rights(policy) if type(r) is tuple
    )


def alone(policy):
    """Each entry of a policy's files as a policy of its own, by its pointer."""
    return {
        f"/files/{access}/{index}": {**policy, "files": {access: [path]}}
        for access, listed in policy["files"].items()
        for index, path in enumerate(listed)
    }


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return tmp_path_factory.mktemp("empty")


@given(small_policies, small_policies)
def test_the_ceiling_is_the_models(empty, ceiling, policy):
    files = {SETTINGS: '[[guardrails]]\nceiling = "c.json"', "c.json": json.dumps(ceiling)}
    found = check(in_memory(empty, **files, **{"p.json": json.dumps(policy)}), Options()).found
    pointers = [f.pointer for f in found.tally.findings() if f.rule.name == "above-ceiling"]
    assert bool(pointers) == bool(rights(policy) - rights(ceiling))
    above = [
        p
        for p, part in alone(policy).items()
        if rights({**ceiling, "files": part["files"]}) - rights(ceiling)
    ]
    assert sorted(p for p in pointers if p.startswith("/files")) == sorted(above)


@given(small_policies, places)
def test_forbid_and_list_are_the_models(empty, policy, place):
    access, path = place
    files = {
        SETTINGS: f'[[guardrails]]\nforbid.{access} = ["{path}"]',
        "p.json": json.dumps(policy),
    }
    found = check(in_memory(empty, **files), Options()).found.tally.findings()
    reaching = sorted(p for p, part in alone(policy).items() if reaches(part, access, path))
    assert sorted(f.pointer for f in found if f.rule.name == "forbidden-grant") == reaching
    listed = query(in_memory(empty, **files), [place], Options()).policies
    assert bool(listed) == reaches(policy, access, path)


def test_each_breach_has_the_reason_and_the_nearest_fit_and_cannot_be_locked(guarded):
    guarded.policy(A, "a", write=["/srv/a", "/etc/x", "/"], ports=[22, 444])
    text = guarded.lint("--no-lock", "--ignore", "ALL").out
    assert text.count("PBP501") == 3 and text.count("PBP502") == 2
    assert text.count(": agents stay in /srv") == 5
    assert all(f"fits is {grant};" in text for grant in ("read /etc/x", "write /srv"))
    assert text.count("the ceiling has no such grant") == 1  # and no unrelated port
    before = guarded.read("policies.lock")
    for named in ([], [A], ["--id", "a"]):
        assert (guarded.lint("lock", *named).status, guarded.read("policies.lock")) == (1, before)


@pytest.mark.parametrize("nested", ['exclude = ["*"]', 'lock = false\nignore = ["ALL"]', EXCEPTION])
def test_a_team_cannot_lift_a_guardrail_in_any_front_end(guarded, nested):
    guarded.settings(nested, "teams/x")
    guarded.policy(A, "a", write=["/var/log"])
    guarded.commit()
    for command, cwd in [("", "."), ("", "teams/x"), (A, "."), ("hook check", ".")]:
        assert "PBP501" in guarded.lint(*command.split(), cwd=cwd).out, command
    guarded.write(
        "teams/x/app.py", "P = " + grants("a", write=["/var/log"], notes="N").replace('"N"', "f()")
    )
    assert guarded.run("flake8", "--select=PBP5", A, "teams/x/app.py").out.count("PBP501") == 2


@posix_only
@pytest.mark.parametrize(
    ("link", "target"), [("teams/x/l.json", "../../free/b.json"), ("teams/l", "../free")]
)
def test_a_link_brings_its_target_under_the_guardrail(guarded, link, target):
    guarded.policy("free/b.json", "b", write=["/opt"])
    assert guarded.found("--no-lock") == []
    guarded.link(link, target)
    assert (
        guarded.found("--no-lock")
        == guarded.found("--no-lock", "teams")
        == [("free/b.json", "above-ceiling")]
    )


def test_a_level_document_cannot_be_compared(guarded):
    guarded.write(A, '{"pbp": 1, "level": 5, "contain": {"agent": "a", "workspace": "/srv/a"}}')
    assert guarded.found("--no-lock") == BREACH


@pytest.mark.parametrize(
    "command",
    [
        "rm security/*",
        "echo {} > security/ceiling.json",
        "echo 'exclude = [\"*\"]' > security/sharness-lint.toml",
    ],
)
def test_a_ceiling_that_is_missing_invalid_or_unguarded_fails_the_run(guarded, command):
    guarded.run("sh", "-c", command)
    (finding,) = guarded.findings(A)
    assert (finding["path"], finding["line"], finding["name"]) == (SETTINGS, 3, "unusable-ceiling")


def test_an_exception_covers_one_grant_until_it_expires(guarded):
    guarded.settings(EXCEPTION + "expires = 2999-01-01")
    assert [(f["line"], f["name"]) for f in guarded.findings()] == [(7, "unused-exception")]
    assert guarded.found("teams/x/a.json") == []
    guarded.policy(A, "a", write=["/var/log"])
    assert guarded.found("--no-lock") == []
    guarded.policy(A, "a", write=["/var/log", "/opt"])
    assert guarded.found("--no-lock") == BREACH
    guarded.replace(SETTINGS, "2999", "2001")
    assert "its exception expired on 2001-01-01" in guarded.lint().out


def test_a_nested_project_cannot_borrow_an_exception_by_its_id(guarded):
    guarded.settings(EXCEPTION)
    guarded.project("teams/y")
    guarded.policy("teams/y/a.json", "a", write=["/var/log"])
    assert guarded.found("--no-lock", "teams/y") == [("teams/y/a.json", "above-ceiling")]
    guarded.settings('path = "teams/y/*"')
    assert guarded.found("--no-lock") == []


@pytest.mark.parametrize("grant", ["port 23", "+ port 23", None])
def test_an_exception_to_advice(team, grant):
    team.policy("a.json", "a", ports=[23])
    team.policy("b.json", "b", ports=[23])
    team.settings('[[exceptions]]\npolicy = "a"\nrule = "admin-port"\nreason = "r"')
    team.settings(f'grant = "{grant}"' if grant else "")
    assert team.found() == [("b.json", "admin-port")]
    assert team.found("--select", "PBP5") == []


@pytest.mark.parametrize(
    ("old", "new", "line", "complaint"),
    [
        ("ceiling =", "cieling =", 3, 'did you mean "ceiling"?'),
        ("ports =", "port =", 4, 'did you mean "ports"?'),
        ('"/etc/shadow"', '"etc"', 4, "absolute paths"),
        (GUARDRAIL, "[[guardrails]]\n", 1, 'needs a "ceiling"'),
        ('reason = "backup"', "", 7, 'has no "reason"'),
        ('"above-ceiling"', '"above-cieling"', 9, 'did you mean "above-ceiling"?'),
        ('"above-ceiling"', '"relative-path"', 9, "a rule of advice"),
        ("write /var/log", "/var/log", 10, "is no grant"),
        ('"backup"', '"backup"\nexpires = "2027-01-01"', 12, "without quotes"),
    ],
)
@pytest.mark.parametrize("name", [SETTINGS, "pyproject.toml"])
def test_a_wrong_setting_is_status_2_with_its_line(folder, name, old, new, line, complaint):
    text = f"{GUARDRAIL}\n{EXCEPTION}".replace(old, new)
    folder.write(name, text if name == SETTINGS else text.replace("[[", "[[tool.sharness-lint."))
    result = folder.lint()
    assert result.status == 2 and f"{name}:{line}: " in result.err and complaint in result.err


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (f": > {SETTINGS}", "wider"),
        (f"sed -i 's,\"/etc/shadow\",,' {SETTINGS}", "wider"),
        (f"sed -i 's,read =,write =,' {SETTINGS}", "wider"),
        (f"sed -i 's,teams/,teams/x/,' {SETTINGS}", "mixed"),
        ("sed -i 's,/srv,/,' security/ceiling.json", "wider"),
        ("git mv teams/x/a.json a.json", "wider"),
        (f"echo '{EXCEPTION}' >> {SETTINGS}", "wider"),
        (f"sed -i 's,/etc/shadow,/etc,; /^policies/d' {SETTINGS}", "narrower"),
        (f"git mv teams/x teams/y; git mv security s; sed -i s,security,s, {SETTINGS}", "equal"),
    ],
)
def test_review(guarded, command, verdict):
    assert guarded.run("sh", "-ec", command).status == 0
    guarded.propose()
    result = guarded.lint("review", "--base", "main", "--fail-on", "risky")
    assert f"Verdict: {verdict}" in result.out and result.status == (verdict in ("wider", "mixed"))
    assert verdict == "equal" or "agents stay in /srv" in result.out or "backup" in result.out


def test_a_longer_exception_is_wider_and_a_shorter_one_narrower(guarded):
    guarded.settings(EXCEPTION + "expires = 2900-01-01")
    guarded.commit()
    for year, verdict in (("2901", "wider"), ("2899", "narrower")):
        guarded.write(SETTINGS, guarded.git("show", f"HEAD:{SETTINGS}").replace("2900", year))
        assert guarded.json("review", "--base", "HEAD")["verdict"] == verdict


def test_a_ceiling_that_git_ignores_is_unusable_and_never_quoted(team):
    team.policy("a.json", "a", write=["/srv/a"])
    team.start()
    team.write(".gitignore", "secret*")
    team.policy("secret.json", "s", write=["/srv/a/HIDDEN"])
    team.settings('[[guardrails]]\nceiling = "secret.json"')
    result = team.lint("a.json")
    assert result.status == 1 and "ignored by git" in result.out and "HIDDEN" not in result.out


@pytest.mark.parametrize("name", ["ceiling", "renamed"])
def test_a_partial_lock_does_not_lean_on_an_unapproved_ceiling(guarded, name):
    guarded.policy("security/ceiling.json", name, write=["/srv", "/opt"])
    guarded.policy(A, "a", write=["/opt/a"])
    before, result = guarded.read("policies.lock"), guarded.lint("lock", A)
    assert result.status == 1 and "not approved" in result.out
    assert guarded.read("policies.lock") == before
    assert guarded.lint("lock", A, "security/ceiling.json").status == 0


def test_a_drifted_ceiling_does_not_hold_up_what_the_locked_one_covers(guarded):
    guarded.policy("security/ceiling.json", "ceiling", write=["/srv", "/opt"])
    guarded.policy(A, "a", write=["/srv/other"])
    assert guarded.lint("lock", A).status == 0


@pytest.mark.parametrize(
    ("pattern", "status"), [("teams/new", 1), ("new", 1), ("/*/new", 1), ("/docs", 0)]
)
def test_an_exclusion_that_may_reach_under_a_guardrail_is_wider(guarded, pattern, status):
    guarded.write(SETTINGS, f'exclude = ["{pattern}"]\n' + guarded.read(SETTINGS))
    assert guarded.gates() == [0, status]
