"""Review follows what is launched."""
# ruff: noqa: E501 (each sample file stays on one line)

import pytest
from bundles import rule, write_bundle

RUN = "sharness-ai run --policy {policy} --expect-hash {hash} -- ./agent\n"
FORMS = {
    "run.sh": RUN,
    "unpinned.sh": "exec sharness-ai run --policy=/etc/agents/{policy} -- ./agent\n",
    "wrapped.sh": 'P="{policy}"\nH={hash}\nsharness-ai run \\\n  --policy "$P" \\\n  --expect-hash "$H" -- x\n',
    "locked.sh": 'h=$(sharness-lint hash --locked {id}) &&\n  sharness-ai run --policy "$1" --expect-hash "$h" -- x\n',
    "Dockerfile": 'CMD ["sharness-ai", "run", "--policy", "/app/{policy}", "--", "agent"]\n',
    "pod.yaml": "command: [sharness-ai]\nargs:\n  - run\n  - --policy\n  - /etc/{policy}\n  - --\n  - a\n",
    "values.yaml": "agent:\n  expectHash: {hash}\n",
    "a.service": "ExecStart=/usr/bin/sharness-ai run --policy /etc/{policy} -- /usr/bin/agent\n",
    "start.py": 'POLICY = ROOT / "{policy}"\nrun([\n  "sharness-ai",\n  "run",\n  "--policy",\n  str(POLICY),\n])\n',
    "a.plist": "<string>run</string>\n<string>--policy</string>\n<string>{policy}</string>\n",
    "run.cmd": "sharness-ai run ^\r\n  --policy .\\{policy} -- agent\r\n",
}


@pytest.fixture
def two(team):
    team.policy("web.json", "web", write=["/srv/web"])
    team.policy("admin.json", "admin", write=["/srv/web", "/etc"])
    team.hashes = {name: team.hash(f"{name}.json") for name in ("web", "admin")}
    return team


def spelled(team, name, form=RUN):
    return form.format(policy=f"{name}.json", hash=team.hashes[name], id=name)


def launches(team):
    team.propose()
    found = team.json("review", "--base", "main")["launches"]
    return [(own["path"], own["status"], own["verdict"], own["risky"]) for own in found]


@pytest.mark.parametrize(
    ("old", "new", "verdict", "is_risky"),
    [("web", "admin", "wider", True), ("admin", "web", "narrower", False)],
)
def test_another_policy_is_compared_in_every_form(two, old, new, verdict, is_risky):
    for name, form in FORMS.items():
        two.write(name, spelled(two, old, form))
    two.start()
    for name, form in FORMS.items():
        two.write(name, spelled(two, new, form))
    assert sorted(launches(two)) == [(name, "changed", verdict, is_risky) for name in sorted(FORMS)]


def test_moving_and_editing_and_following_the_policy_are_nothing(two):
    for name, form in FORMS.items():
        two.write(name, spelled(two, "admin", form))
    two.start()
    for name in FORMS:
        two.write(
            f"bin/{name}", "# --policy web.json\n" + two.read(name).replace("./agent", "./agent -q")
        )
        (two / name).unlink()
    two.policy("admin.json", "admin", write=["/etc"])
    two.git("add", "-A")
    two.lock("--update-pins")
    assert launches(two) == []


@pytest.mark.parametrize(("name", "is_risky"), [("web", False), ("admin", True)])
def test_a_new_launch_is_as_risky_as_its_policy(two, name, is_risky):
    two.start()
    two.write("cron.sh", "set -e\n" + spelled(two, name))
    assert launches(two) == [("cron.sh", "added", "wider", is_risky)]
    assert "cron.sh:2" in two.lint("review", "--base", "main").out


def test_a_new_policy_with_its_launch_is_said_once(two):
    two.start()
    two.policy("new.json", "new", write=["/etc"])
    two.write("run.sh", RUN.format(policy="new.json", hash=two.hash("new.json")))
    assert launches(two) == [] and two.is_risky()


@pytest.mark.parametrize(
    ("pin", "is_risky"),
    [
        ("", True),
        ('--expect-hash ""', True),
        ('--expect-hash "$(sharness-lint hash web.json)"', True),
        ("--expect-hash sha256:$(sha256sum web.json | cut -c-64)", True),
        ('--expect-hash "$FROM_ANYWHERE"', True),
        ("-- true # PIN", True),
        ("-- env PIN", True),
        ('--expect-hash "$(sharness-lint hash --locked web)"', False),
    ],
)
def test_a_pin_that_no_longer_pins(two, pin, is_risky):
    old = f"--expect-hash {two.hashes['web']}"
    two.write("run.sh", spelled(two, "web"))
    two.start()
    two.replace("run.sh", old, pin.replace("PIN", old))
    assert two.is_risky() == is_risky


@pytest.mark.parametrize(
    ("name", "text", "is_risky"),
    [
        ("run.sh", "./agent\n", True),
        ("run.sh", "# retired\n", False),
        ("values.yaml", "a: 1", True),
    ],
)
def test_a_launch_that_goes_while_its_file_stays(two, name, text, is_risky):
    two.write(name, spelled(two, "web", FORMS[name]))
    two.start()
    two.write(name, text)
    assert two.is_risky() == is_risky


def test_two_services_swap_their_pins(two):
    form = "first:\n  hash: {}\nsecond:\n  hash: {}\n"
    two.write("values.yaml", form.format(*two.hashes.values()))
    two.start()
    two.write("values.yaml", form.format(*reversed(two.hashes.values())))
    assert [verdict for _, _, verdict, _ in launches(two)] == ["wider", "narrower"]


@pytest.mark.parametrize(
    "policy", ["fixtures/web.json", "top.json", "free/a.json", "/tmp/a.json", "/tmp/web.json"]
)
def test_a_policy_that_no_review_vouches_for(two, policy):
    for path in ("fixtures/web.json", "top.json", "free/a.json", "teams/a.json"):
        two.policy(path, path)
    two.settings(
        'exclude = ["fixtures"]\n[[guardrails]]\npolicies = ["teams/*"]\nceiling = "top.json"'
    )
    two.settings("lock = false", "free")
    two.write("run.sh", "sharness-ai run --policy web.json -- x")
    two.start()
    two.replace("run.sh", "web.json", policy)
    assert launches(two)[0][3]


def test_an_excluded_policy_changes_under_an_untouched_launcher(two):
    two.settings('exclude = ["fixtures"]')
    two.policy("fixtures/a.json", "a")
    two.write("run.sh", "sharness-ai run --policy fixtures/a.json -- x")
    two.start()
    two.policy("fixtures/a.json", "a", write=["/srv/a"])
    assert launches(two) == [("run.sh", "changed", "wider", True)]


def test_a_launcher_cannot_be_excluded_unseen(two):
    two.write("run.sh", spelled(two, "web"))
    two.start()
    two.settings('exclude = ["run.sh"]')
    assert two.is_risky()


@pytest.mark.parametrize("edit", ["sed -i s/--config.*// start.sh", "git mv qed.yaml rules ops"])
def test_qed_loses_its_config(team, edit):
    write_bundle(team, rule())
    team.write("start.sh", "qed hook claude-code --config ./qed.yaml\n")
    team.write("ops/x", "")
    team.start()
    team.run("sh", "-ec", edit)
    assert launches(team) == [("start.sh", "changed", "wider", True)]


def test_other_programs_prose_and_records_launch_nothing(two):
    two.start()
    two.write(
        "test.sh", "conftest test --policy rego/ a.yaml\nruff --config a.toml\nqed policy lint"
    )
    for name in ("README.md", "run.log"):
        two.write(name, spelled(two, "admin"))
    assert launches(two) == []


def test_renaming_an_agent_moves_the_pin_in_its_image(team):
    image = "CMD sharness-ai run --policy /etc/{}.json --expect-hash {} -- ./agent\n".format
    team.policy("agent/policy.json", "triage")
    old = team.hash("agent/policy.json")
    team.write("Dockerfile", image("triage", old))
    team.start()
    team.policy("agent/policy.json", "router")
    team.write("Dockerfile", image("router", old))
    team.lock("--update-pins")
    assert team.read("Dockerfile") == image("router", team.hash("agent/policy.json"))
    assert not team.is_risky()


def test_routine_edits_count_from_the_base_and_leave_the_exact_verdicts(two):
    two.write("deploy/run.sh", spelled(two, "web"))
    two.start()
    two.settings('routine = { edits = ["deploy/"] }')
    two.write("deploy/run.sh", "ulimit -n 64\n" + spelled(two, "web"))
    assert launches(two) == [("deploy/run.sh", "edited", "mixed", True)]
    two.land()
    two.replace("deploy/run.sh", "64", "128")
    assert launches(two) == [("deploy/run.sh", "edited", "mixed", False)]
    two.replace("deploy/run.sh", " -- ", " --best-effort -- ")
    assert ("deploy/run.sh", "changed", "wider", True) in launches(two)
