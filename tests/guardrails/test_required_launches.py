"""`confine` and `pinned`, in the check, the lock, review and `verify`, and `list --launches`."""

import shutil

import pytest

CONFINE = '[[guardrails]]\nconfine = ["claude", "agents/*/main.py", "@acme/*"]\n'
PINNED = '[[guardrails]]\npolicies = ["agents/**"]\npinned = true\n'
POD = """apiVersion: v1
kind: Pod
metadata: {{name: web}}
spec:
  containers:
    - name: web
      command: [{}]
""".format


@pytest.fixture
def agent(team):
    team.policy("agents/web/policy.json", "web")
    team.write("agents/web/main.py", "print()\n")
    team.pin = team.hash("agents/web/policy.json")
    team.launcher = f"sharness-ai run --policy agents/web/policy.json --expect-hash {team.pin} --"
    team.write("run.sh", f"{team.launcher} python agents/web/main.py\n")
    team.start()
    return team


def errors(team, *arguments):
    team.git("add", "-A")
    found = team.findings(*arguments)
    return [f"{f['name']} {f['path']}:{f['line']}" for f in found if f["severity"] == "error"]


def test_a_confined_program_never_starts_bare(agent):
    starts = {
        "a.sh": "sudo -u bot /usr/bin/claude -p x",
        "b.sh": "uv run python -m agents.web.main",
        "c.js": 'spawn("npx", ["-y", "@acme/billing@1.2"]);',
        "d/.mcp.json": '{"mcpServers": {"a": {"command": "npx", "args": ["@acme/billing"]}}}',
        "e.json": '{"mcpServers": {"a": {"command": "cmd", "args": ["/c", "npx", "@acme/db"]}}}',
        "f.py": 'run([sys.executable, str(ROOT / "agents" / "pay" / "main.py")])',
        "g.sh": 'BIN="${BIN:-claude}"; "$BIN" -p x',
        "h.yaml": "services: {a: {working_dir: /app/agents/pay, command: python main.py}}",
        "agents/web/Dockerfile": 'CMD ["python", "main.py"]',
    }
    others = {
        "README.md": "claude -p x",
        "lint.sh": "ruff check agents/web/main.py\nnpm install @acme/billing\nclaude --version",
        "api/run.sh": "python api/main.py",
        "Dockerfile": f'ENTRYPOINT {agent.launcher}\nCMD ["claude"]',
        "compose.yaml": "services:\n  a:\n    build: .\n    command: claude -p x",
        "samples/a.sh": "claude",
    }
    for name, text in (starts | others).items():
        agent.write(name, text + "\n")
    agent.settings(f'exclude = ["samples"]\n{CONFINE}')
    expected = [f"unconfined-program {name}:1" for name in sorted(starts)]
    assert errors(agent, "--ignore", "ALL") == expected
    assert "PBP804" in agent.hook().out and "PBP804" in agent.lint("lock").out


def test_only_the_settings_that_confine_can_excuse_a_file(agent):
    excuse = '[[exceptions]]\nrule = "unconfined-program"\npath = "dev.sh"\nreason = "Laptops"\n'
    agent.settings(CONFINE)
    agent.write("team/dev.sh", "claude\n")
    agent.settings(f'exclude = ["dev.sh"]\n{excuse}', "team")
    assert errors(agent) == ["unconfined-program team/dev.sh:1"]
    agent.settings(excuse)
    assert errors(agent) == []
    agent.settings("expires = 2020-01-01")
    assert "its exception expired on 2020-01-01" in agent.lint().out


def test_a_drafted_exception_excuses_the_breach(agent):
    agent.settings(CONFINE + PINNED)
    agent.write("dev.sh", "claude\n")
    agent.policy("agents/new.json", "new")
    assert "pin-required agents/new.json:3" in errors(agent)
    agent.settings(agent.lint("exceptions", "--draft", "--reason", "Older").out)
    agent.lock()
    assert agent.found() == []


def test_each_policy_needs_a_launch_and_each_launch_a_pin(agent):
    agent.settings(PINNED + 'ceiling = "agents/top.json"')
    agent.policy("agents/top.json", "top")
    agent.policy("elsewhere.json", "elsewhere")
    agent.approve()
    agent.write("a.sh", "sharness-ai run --policy agents/web/policy.json -- x\n")
    agent.write("b.sh", 'sharness-ai run --policy "$1" -- x\n')
    agent.write("c.sh", "sharness-ai run --policy elsewhere.json -- x\n")
    assert errors(agent) == ["pin-required a.sh:1", "pin-required b.sh:1"]
    agent.git("rm", "-f", "a.sh", "b.sh", "run.sh")
    assert errors(agent) == ["pin-required agents/web/policy.json:3"]
    assert "no launch starts" in agent.lint("lock", "agents/web/policy.json").out
    assert agent.hash("agents/web/policy.json") == agent.pin


@pytest.mark.parametrize("pin", ["{{ .Values.pin }}", "PIN"])
def test_a_pin_that_alone_names_its_policy_can_still_move(agent, pin):
    agent.settings(PINNED)
    pin = pin.replace("PIN", agent.pin)
    agent.write("run.sh", f"sharness-ai run --policy /p.json --expect-hash {pin} -- x")
    agent.write("values.yaml", f"pin: {agent.pin}\n")
    agent.policy("agents/web/policy.json", "web", write=["/srv/web"])
    agent.git("add", "-A")
    agent.lock("--update-pins")
    assert errors(agent) == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"claude", ', "", "loosened: confine claude"),
        ("pinned = true", "forbid.ports = [22]", "loosened: pinned for agents/**"),
        ("[[guardrails]]\nconf", 'exclude = ["/bin"]\n[[guardrails]]\nconf', "/bin is left out"),
    ],
)
def test_loosening_is_risky(agent, old, new, said):
    agent.settings(CONFINE + PINNED)
    agent.commit()
    agent.land()
    agent.replace("sharness-lint.toml", old, new)
    assert agent.is_risky() and said in agent.lint("review", "--base", "main").out


def test_the_list_of_launches(agent):
    agent.policy("idle.json", "idle", write=["/srv/pay"])
    agent.write("b.sh", '\nsharness-ai run --policy "$1" -- x\n')
    known = {"path": "run.sh", "line": 1, "policy": "web", "pinned": True}
    unknown = {"path": "b.sh", "line": 2, "policy": None, "pinned": False, "runs": "x"}
    listed = agent.json("list", "--launches")
    assert listed["launches"] == [unknown, known | {"runs": "python agents/web/main.py"}]
    assert listed["unlaunched"] == ["idle"]
    assert agent.json("list", "--launches", "--write", "/srv/pay")["launches"] == [unknown]
    assert "cannot tell which policy" in agent.lint("list", "--launches").out
    rows = agent.lint("list", "--launches", "--rev", "main", "--format", "csv").out.splitlines()
    assert rows == ["path,line,policy,pinned,runs", "run.sh,1,web,true,python agents/web/main.py"]


def verified(team, data):
    return team.lint("verify", "--lock", "policies.lock", "-", stdin=data)


def test_verify_checks_pins_and_ceilings(agent):
    agent.settings(PINNED + 'ceiling = "top.json"')
    agent.policy("top.json", "top", write=["/srv"])
    agent.approve()
    pod = POD(f"{agent.launcher} x".replace(" ", ", "))
    assert verified(agent, pod.encode()).out == "Verified 1 pin against the lock.\n"
    for pin in ("sha256:" + "0" * 64, agent.hash("top.json")):
        assert (
            "no lock approves the pin" in verified(agent, pod.replace(agent.pin, pin).encode()).err
        )
    assert "PBP508" in verified(agent, pod.replace(f"--expect-hash, {agent.pin},", "").encode()).err
    assert "PBP802" in verified(agent, pod.replace("run,", "run, --best-effort,").encode()).err
    assert "not for deployment" in verified(agent, agent.read("top.json").encode()).out


@pytest.mark.parametrize("tool", ["helm", "kustomize", "docker-compose"])
def test_a_real_render_that_has_lost_its_launcher(agent, tool):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    launcher, bare = agent.launcher.replace(" ", ", "), "python, agents/web/main.py"
    agent.settings(CONFINE)
    agent.write("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
    agent.write("chart/values.yaml", "sandbox: true\n")
    template = POD(f"{{{{ if .Values.sandbox }}}}{launcher}, {{{{ end }}}}{bare}")
    agent.write("chart/templates/pod.yaml", template)
    agent.write("base/pod.yaml", POD(f"{launcher}, {bare}"))
    agent.write("base/kustomization.yaml", "resources: [pod.yaml]\n")
    agent.write("dev/pod.yaml", POD(bare))
    agent.write("dev/kustomization.yaml", "resources: [../base]\npatches: [{path: pod.yaml}]\n")
    agent.write(
        "a.yaml", f"services: {{web: {{image: a, entrypoint: [{launcher}], command: [{bare}]}}}}"
    )
    agent.write("b.yaml", "services: {web: {entrypoint: []}}")
    renders = {
        "helm": ("template chart", "template chart --set sandbox=false"),
        "kustomize": ("build base", "build dev"),
        "docker-compose": ("-p a -f a.yaml config", "-p a -f a.yaml -f b.yaml config"),
    }
    good, bad = (verified(agent, agent.run(tool, *own.split()).raw) for own in renders[tool])
    assert good.out == "Verified 1 pin against the lock.\n"
    assert bad.status == 1 and "PBP804 agents/web/main.py is started" in bad.err


def test_an_exception_by_id_needs_a_path_where_two_projects_share_the_id(team):
    for stage in ("dev", "prod"):
        team.settings("lock = true", stage)
        team.policy(f"{stage}/web.json", "web", read=[f"/srv/{stage}"])
        team.write(f"{stage}/run.sh", "sharness-ai run --policy web.json -- ./agent\n")
    team.start()
    team.settings("[[guardrails]]\npinned = true")
    assert 'path = "/prod/web.json"' in team.lint("exceptions", "--draft", "--reason", "Old").out
    team.settings('[[exceptions]]\npolicy = "web"\nrule = "pin-required"\nreason = "Laptops"')
    assert errors(team) == ["pin-required dev/run.sh:1", "pin-required prod/run.sh:1"]
    assert "so it needs a `path`" in team.lint().out
    team.settings('path = "/dev/web.json"')
    assert errors(team) == ["pin-required prod/run.sh:1"]
