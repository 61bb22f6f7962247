"""Level documents: their shape, their order, and the hashes that their pins take."""

import json

import pytest
from access_model import rights, small_policies
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from sharness_lint import policy_hash
from sharness_lint.formats.levels.compiled import parse_site
from sharness_lint.formats.levels.entry import LevelEntry
from sharness_lint.formats.v0.advice import DEFAULT_ADVICE
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import render

CASES = json.loads((ROOT / "vectors/levels/cases.json").read_bytes())
FETCH = {"pbp": 1, "id": "fetch", "files": {"exec": ["/usr"]}}
SAVED = {"agent": "bot", "workspace": "/w", "sites": [], "secrets": [], "profile": "coding-agent"}
COMPARE = 'assert os.environ["SHARNESS_AI_POLICY_HASH"] == "{}"\n'


def examined(document):
    return LevelEntry.examine(PolicyFile(json.dumps(document).encode()), "", DEFAULT_ADVICE)


def level_3(*sites, **more):
    return json.dumps({**FETCH, "level": 3, "network": {"sites": sites}, **more}, indent=1)


def level_5(**contain):
    return json.dumps({"pbp": 1, "level": 5, "contain": contain}, indent=1)


def compiled(*ports):
    return policy_hash(json.dumps({**FETCH, "network": {"connect_tcp_ports": ports}}).encode())


@pytest.mark.parametrize("case", CASES["documents"], ids=lambda case: case["name"])
def test_what_the_launcher_refuses(case):
    entry, faults = examined(case["document"])
    if case["name"].startswith("table-"):
        assert entry and any(fault.rule.code in ("PBP704", "PBP705") for fault in faults)
    else:
        assert bool(entry) == case["valid"]


@pytest.mark.parametrize("case", CASES["pairs"], ids=lambda case: case["name"])
def test_the_order_from_the_locks_fields_alone(case):
    (old,) = Lock(render([examined(case["old"])[0]])).entries.values()
    verdict, changes = examined(case["new"])[0].compare(old)
    assert (verdict, any(c.is_risky for c in changes)) == (case["verdict"], case["risky"])


@st.composite
def level_3_documents(draw):
    """Each with the policy that it compiles to."""
    policy, ports = draw(small_policies), st.sampled_from([22, 443, 8443])
    sites = draw(st.lists(st.tuples(st.sampled_from(["a.org", "b.org"]), ports), max_size=2))
    raw = draw(st.lists(ports, max_size=2))
    network = {"sites": [f"{host}:{port}" for host, port in sites], "connect_tcp_ports": raw}
    opened = sorted({*raw, *(port for _, port in sites)})
    exact = {"connect_tcp_ports": opened} if opened else "none"
    return policy | {"level": 3, "network": network}, policy | {"network": exact}


@given(level_3_documents(), level_3_documents())
def test_level_3_never_hides_a_gain_of_the_compiled_policy(old, new):
    before, after = examined(old[0])[0], examined(new[0])[0]
    assert after.grants()["hash"] == policy_hash(json.dumps(new[1]).encode())
    if rights(new[1]) - rights(old[1]):
        assert after.compare(before).verdict in ("wider", "mixed")


@pytest.mark.parametrize(
    ("text", "site"),
    [
        (" HTTP://A.example.org/x:1 ", "a.example.org:80"),
        ("localhost:0080", "localhost:80"),
        *[
            (text, "None")
            for text in ("a.org.", "a_b.org", "u@a.org", "-a.org", "a.org:", "\u212a.org")
        ],
        *[(text, "None") for text in ("a.org\n:1", "a.org:65536", "https://https://a.org", "")],
    ],
)
def test_sites(text, site):
    assert str(parse_site(text)) == site


def test_findings_stand_at_the_workspace_the_site_and_the_cap_in_every_front_end(folder):
    text = level_5(agent="a", workspace="/", sites=["a.org", "a.org:22"], budget={"pids": 0})
    folder.write("a.json", text)
    found = [(f["line"], f["code"]) for f in folder.findings("a.json")]
    assert found == [(6, "PBP302"), (6, "PBP303"), (9, "PBP312"), (12, "PBP308")]
    folder.write("a.py", f"D = {text}")
    lines = folder.run("flake8", "--select=PBP", "a.json", "a.py").out.splitlines()
    assert sorted((int(line.split(":")[1]), line.split()[1]) for line in lines) == sorted(found * 2)
    assert "1 has risky grants" in folder.lock().out


def test_an_estimate_is_listed_as_one_and_passes_no_guardrail(team):
    team.write("a.json", level_5(**SAVED))
    assert team.json("list", "--write", "/w")["policies"][0]["because"] == ["write /w (estimated)"]
    assert team.json("list", "--write", "/x")["unjudged"] == 1
    team.write("b.json", level_3("a.org", "a.org:8443"))
    team.settings("[[guardrails]]\nforbid.ports = [8443]")
    assert [(f["path"], f["line"]) for f in team.findings()] == [("a.json", 3), ("b.json", 13)]


@pytest.mark.parametrize(
    ("text", "verdict", "is_risky"),
    [
        (level_3("a.org"), "equal", False),
        (level_3("a.org:22"), "mixed", True),
        (level_5(**SAVED), "mixed", True),
    ],
)
def test_a_policy_that_becomes_a_level_document(team, text, verdict, is_risky):
    team.write("a.json", json.dumps({**FETCH, "network": {"connect_tcp_ports": [443]}}))
    team.start()
    team.write("a.json", text)
    assert [own[1:] for own in team.review()] == [
        ("renamed", verdict)
    ] and team.is_risky() == is_risky


def test_deleting_the_version_hides_nothing(team):
    team.write("a.json", level_5(**SAVED))
    team.start()
    team.write("a.json", json.dumps({"level": 5, "contain": SAVED | {"workspace": "/srv"}}))
    assert team.review() == [("bot", "changed", "mixed")] and team.is_risky()


@pytest.mark.parametrize("case", CASES["doors"], ids=lambda case: case["name"])
def test_a_door_is_no_error_and_is_unread(team, case):
    team.start()
    team.write("door.json", json.dumps(case["document"]))
    assert team.lint("door.json").status == 0 and "1 unread" in team.lint().out
    assert team.review() == [("door.json", "unread", "wider")]


def test_each_place_takes_its_own_kind_of_hash(team):
    team.write("f.json", level_3("a.org"))
    team.write("saved.json", level_5(**SAVED))
    team.write("short.json", level_5(agent="short", workspace="/w"))
    team.start()
    own, saved, short = map(team.hash, ("f.json", "saved.json", "short.json"))
    commands = [f"run --expect-hash {digest}" for digest in (compiled(443), own)]
    commands += [f"contain --expect-hash {digest}" for digest in (saved, short, compiled(443))]
    commands += ["run --policy f.json", f"run --policy f.json --expect-hash {own}"]
    team.write("run.sh", "".join(f"sharness-ai {command} -- x\n" for command in commands))
    team.write("a.py", "".join(map(COMPARE.format, (compiled(443), own, compiled(1)))))
    assert [(f["path"], f["line"], f["name"]) for f in team.findings("--ignore", "PBP8")] == [
        ("a.py", 2, "stale-pin"),
        ("a.py", 3, "unverifiable-pin"),
        *[("run.sh", line, "stale-pin") for line in (2, 4, 5)],
        *[("run.sh", line, "level-document") for line in (6, 7)],
    ]


def test_moving_pins_never_swaps_one_kind_for_the_other(team):
    team.write("f.json", level_3("a.org"))
    team.write("pins.env", f"OWN={team.hash('f.json')}\nCOMPILED={compiled(443)}\n")
    team.start()
    team.write("f.json", level_3("a.org:8443"))
    team.lock("--update-pins")
    assert team.read("pins.env") == f"OWN={team.hash('f.json')}\nCOMPILED={compiled(8443)}\n"
