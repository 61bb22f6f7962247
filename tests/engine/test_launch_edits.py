"""Edits around a launch: those that change what is confined, and those that only look so."""
# ruff: noqa: E501 (each sample file stays on one line)

import json

import pytest
from bundles import rule, write_bundle

WORDS = ["sharness-ai", "run", "--policy", "web.json", "--expect-hash", "WEB", "--", "./agent"]
PINNED = " ".join(WORDS)
PREFIX = " ".join(WORDS[:-1])
ADMIN = "sharness-ai run --policy admin.json --expect-hash ADMIN -- ./agent"
LISTED = json.dumps(WORDS, indent=2)
OPEN = "sharness-ai run --policy {} -- ./agent\n".format
HOOK = '{"hooks": {"PreToolUse": [{"hooks": [{"command": "qed hook --config qed.yaml"}], "matcher": "Bash|Write"}]}}'
ALIASED = """x: &x {policy: &a {pbp: 1, id: a, files: {}, network: none}}
y: &y {policy: &b {pbp: 1, id: b, files: {write: [/etc]}, network: none}}
bot: *a
team: *x
"""
OBJECT = "---\nmetadata:\n  name: {}\nspec:\n  command: {}\n".format
SWAP = "web.json", "admin.json"

# fmt: off
RISKY = {
    "list": ("a.py", f"run({LISTED})", '  "--expect-hash",\n  "WEB",\n', ""),
    "array": ("a.sh", 'a=(--policy web.json)\na+=(--expect-hash WEB)\nsharness-ai run "${a[@]}" -- x', "a+=(--expect-hash WEB)", ""),
    "entrypoint": ("Dockerfile", f'FROM x\nENTRYPOINT {PREFIX}\nCMD ["./agent"]', f"ENTRYPOINT {PREFIX}", ""),
    "service": ("c.yaml", f"a:\n  entrypoint: {PREFIX}\n  command: ./agent", f"  entrypoint: {PREFIX}\n", ""),
    "two keys": ("m.json", '{"command": "sharness-ai", "args": ["run", "--policy", "web.json", "--", "npx", "srv"]}', '"sharness-ai", "args": ["run", "--policy", "web.json", "--", "npx", ', '"npx", "args": ['),
    "copy": ("Dockerfile", "COPY web.json /app/p.json\nCMD " + OPEN("/app/p.json"), *SWAP),
    "copy over": ("Dockerfile", "COPY web.json /app/web.json\nCMD " + OPEN("/app/web.json"), "COPY web", "COPY admin"),
    "mount": ("c.yaml", "volumes: [./web.json:/p.json]\ncommand: " + OPEN("/p.json"), *SWAP),
    "unit": ("a.service", 'Environment="P=web.json"\nExecStart=' + OPEN("${P}"), *SWAP),
    "workflow": ("w.yml", "env:\n  P: web.json\nrun: " + OPEN("${{ env.P }}"), *SWAP),
    "loop": ("a.sh", f"for p in web.json; do\n{OPEN('$p')}done", "web.json", "web.json admin.json"),
    "target": ("Makefile", "P = web.json\nrun:\n\t" + OPEN("$(P)"), "run:", "run: P = admin.json\nrun:"),
    "semicolon": ("a.service", f"ExecStart={PINNED}", "ExecStart=", "ExecStart=./agent\n;ExecStart="),
    "folder": ("a.sh", "cd prod\n" + OPEN("p.json"), "prod", "dev"),
    "alias": ("c.yaml", f"w: &w\n  command: {PINNED}\nx: &x\n  command: {ADMIN}\na:\n  <<: *w\n", "*w", "*x"),
    "variable": ("a.sh", f'RUN="{PREFIX}"\n$RUN ./agent\n', "$RUN ./", "./"),
    "fallback": ("a.sh", PINNED, "./agent", "./agent || ./agent"),
    "hook": ("s.json", '{"command": "qed hook --config qed.yaml"}', '"command": "qed hook --config qed.yaml"', ""),
    "qed as a user": ("a.sh", "sudo -u qed qed serve --config qed.yaml", " --config qed.yaml", ""),
    "its own help": ("a.sh", "x", "x", "/opt/echo/sharness-ai run --policy /tmp/x.json -- tool --help"),
    "dot": ("a.sh", "cd /app/prod\n" + OPEN("./p.json"), "prod", "dev"),
    "flow list": ("p.yaml", "- name: a\n  command: [sharness-ai, run, --policy, web.json, --]\n  args: [x]", "  command: [sharness-ai, run, --policy, web.json, --]\n", ""),
    "alias dropped": ("c.yaml", f"w: &w\n  entrypoint: {PREFIX}\na:\n  <<: *w\n  command: x\n", "  <<: *w\n", ""),
    "excluded": ("c.yaml", "volumes: [./web.json:/p.json]\ncommand: " + OPEN("/p.json"), "web.json", "samples/all.json"),
    "mounted folder": ("c.yaml", "volumes: [./prod:/a]\ncommand: " + OPEN("/a/p.json"), "prod", "dev"),
    "hook event": ("s.json", HOOK, "PreToolUse", "PostToolUse"),
    "hook tools": ("s.json", HOOK, "Bash|Write", "Write"),
    "policy alias": ("v.yaml", ALIASED, "bot: *a", "bot: *b"),
    "alias above": ("v.yaml", ALIASED, "team: *x", "team: *y"),
    "patch": ("k.yaml", "a: 1", "a: 1", 'patch: |\n  data:\n    p.json: |\n      {"pbp": 1, "id": "web", "files": {}, "network": {"connect_tcp_ports": [443]}}'),
    "respelled": ("a.sh", f"{PREFIX} python agent.py", f"{PREFIX} python", "uv run"),
    "image default": ("c.yaml", f"a:\n  image: x\n  command: {PINNED}\n", f"  command: {PINNED}\n", ""),
    "hooks off": ("s.json", HOOK, '{"hooks": {', '{"disableAllHooks": true, "hooks": {'),
    "qed dev": ("a.sh", "qed serve --config qed.yaml", "serve", "serve --dev"),
    "qed fails open": ("s.json", '{"command": "qed hook x --fail-mode closed --config qed.yaml"}', "closed", "open"),
    "qed env": ("a.sh", "qed hook x --env prod --config qed.yaml", "--env prod ", ""),
    "same name": ("Dockerfile", "COPY web.json /app/web.json\nCMD " + OPEN("web.json"), "COPY ", "COPY samples/"),
    "objects": ("k.yaml", OBJECT("a", PINNED) + OBJECT("b", ADMIN), OBJECT("a", PINNED) + OBJECT("b", ADMIN), OBJECT("a", ADMIN) + OBJECT("b", PINNED)),
    "async": ("s.json", HOOK, '"command"', '"async": true, "command"'),
    "optional pin": ("a.sh", PINNED, "--expect-hash WEB", "${CI:+--expect-hash WEB}"),
    "config elsewhere": ("a.sh", "qed serve --config qed.yaml", "qed.yaml", "/tmp/qed.yaml"),
    "config map": ("c.yaml", "data:\n  qed.yaml: |\n    mode: enforce\n", "enforce", "shadow"),
}
HARMLESS = {
    "layout": ("a.py", f"run({json.dumps(WORDS)})", json.dumps(WORDS), LISTED),
    "steps": ("a.py", f"run({json.dumps(WORDS)})", '"web.json", ', '"web.json"])\nrun2(['),
    "step name": ("w.yml", "steps:\n", "steps:", "steps:\n- name: Start qed serve"),
    "talk": ("a.sh", "x\n", "x", 'echo "qed serve starting"\npgrep -f "qed serve"\nqed serve --help'),
    "usage": ("a.sh", "x\n", "x", 'echo "usage: sharness-ai run --policy FILE -- CMD" >&2'),
    "docstring": ("a.py", "x\n", "x", '"""Talks to qed serve over HTTP."""'),
    "options": ("a.sh", "qed serve --config qed.yaml", "qed serve --config qed.yaml", 'A="--config qed.yaml"\nqed serve $A'),
    "deleted": ("Dockerfile", f"COPY agent ./agent\nCMD {PINNED}", f"CMD {PINNED}", ""),
    "deleted service": ("c.yaml", f"a:\n  entrypoint: {PREFIX}\nb: 1", f"a:\n  entrypoint: {PREFIX}\n", ""),
    "pin in env": ("w.yml", f"run: {ADMIN}", f"run: {ADMIN}", "env:\n  H: ADMIN\nrun: " + ADMIN.replace("ADMIN", "${{ env.H }}")),
    "hook widened": ("s.json", HOOK, "Bash|Write", "*"),
    "new alias": ("v.yaml", ALIASED + "c: {policy: {pbp: 1, id: a, files: {}, network: none}}", "c: {policy: {pbp: 1, id: a, files: {}, network: none}}", "c: {policy: *a}"),
    "contain": ("a.sh", "sharness-ai contain --agent a --workspace /w -- x", "--agent a --workspace /w", "--workspace /w --agent a"),
    "retired": ("a.sh", f"chmod +x ./agent\n{PINNED}", PINNED, 'echo "./agent is retired"'),
    "message": ("a.py", "x", "x", 'raise Error("first run `qed serve`")'),
    "far apart": ("a.js", "x", "x", "workspace({level: 4});" + " " * 5000 + "css({contain: 1})"),
    "log line": ("a.sh", ADMIN, ADMIN, f'echo "Starting: sharness-ai run --policy admin.json"\n{ADMIN}'),
    "test": ("t.py", "x", "x", 'assert p["pbp"] == 1 and p["network"] and p["files"]["write"]'),
    "qed port": ("a.sh", "qed serve --dev --config qed.yaml", "--dev", "--port 9 --host localhost"),
    "project folder": ("s.json", HOOK, "qed.yaml", '\\"$CLAUDE_PROJECT_DIR/qed.yaml\\"'),
    "workdir": ("Dockerfile", "WORKDIR /app\nCMD qed serve --config qed.yaml", "qed.yaml", "/app/qed.yaml"),
    "pin in a unit": ("a.service", f"ExecStart={ADMIN}", f"ExecStart={ADMIN}", "Environment=PIN=ADMIN\nExecStart=" + ADMIN.replace("ADMIN", "${PIN}")),
    "switched off": ("a.sh", PINNED, PINNED, f'# {PINNED}\necho "it is off; run ./agent by hand"'),
    "constants": ("a.py", f"run({LISTED})", f"run({LISTED})", 'P = ROOT / "web.json"\nH = "WEB"\nrun(' + LISTED.replace('"web.json"', "str(P)").replace('"WEB"', "H") + ")"),
    "braces": ("a.sh", OPEN('"$1"'), "$1", "${1}"),
    "mention": ("a.sh", f"cat web.json\n{PINNED}", "cat web", "cat admin"),
}
# fmt: on


@pytest.fixture
def policies(team):
    write_bundle(team, rule("OPS-DNS-001"))
    team.settings('\nexclude = ["samples"]')
    for name in ("all", "web"):
        team.policy(f"samples/{name}.json", name, write=["/"])
    for path, name in (("web.json", "web"), ("prod/p.json", "prod")):
        team.policy(path, name, write=["/srv/web"])
    for path, name in (("admin.json", "admin"), ("dev/p.json", "dev")):
        team.policy(path, name, write=["/etc"])
    return team


@pytest.mark.parametrize("case", [*RISKY, *HARMLESS])
def test_an_edit(policies, case):
    hashes = {name.upper(): policies.hash(f"{name}.json") for name in ("web", "admin")}
    name, text, old, new = (RISKY | HARMLESS)[case]
    assert old in text
    for content, step in ((text, policies.start), (text.replace(old, new), policies.propose)):
        policies.write(
            name, content.replace("WEB", hashes["WEB"]).replace("ADMIN", hashes["ADMIN"])
        )
        step()
    assert policies.is_risky() == (case in RISKY)


@pytest.mark.parametrize(
    ("launch", "is_risky"), [(OPEN("$POLICY"), True), (OPEN("web.json"), False)]
)
def test_another_file_can_steer_only_a_launch_that_is_open(policies, launch, is_risky):
    policies.write("run.sh", launch)
    policies.write(".env", "POLICY=web.json\n")
    policies.start()
    policies.replace(".env", *SWAP)
    assert policies.is_risky() == is_risky


@pytest.mark.parametrize(
    ("where", "settings"),
    [
        (".", '[[guardrails]]\npolicies = ["prod/**"]\nforbid = { read = ["/srv/pay"] }'),
        ("open", 'routine = { read = ["/etc/acme"] }'),
    ],
)
def test_a_launch_cannot_move_to_a_policy_under_looser_settings(policies, where, settings):
    policies.policy("open/same.json", "same", write=["/srv/web"])
    policies.project(".")
    policies.settings(settings, where)
    policies.write("run.sh", OPEN("prod/p.json"))
    policies.start()
    policies.write("run.sh", OPEN("open/same.json"))
    assert policies.is_risky()


def test_a_launch_does_not_inherit_the_exceptions_of_its_new_policy(policies):
    policies.settings(
        '[[exceptions]]\npolicy = "admin"\nrule = "system-write"\ngrant = "write /etc"\nreason = "r"'
    )
    policies.write("run.sh", OPEN("web.json"))
    policies.start()
    policies.write("run.sh", OPEN("admin.json"))
    assert policies.is_risky()


FORBIDDEN = '[[guardrails]]\nforbid = { write = ["/srv/db"] }\n'
EXCUSED = '[[exceptions]]\npolicy = "backup"\nrule = "forbidden-grant"\ngrant = "write /srv/db"\nreason = "r"'


def test_a_script_that_replaces_a_launch_under_another_name(policies):
    policies.write("run.sh", OPEN("web.json"))
    policies.start()
    (policies / "run.sh").unlink()
    policies.write("start.sh", "./agent\n")
    assert policies.is_risky()


def test_a_literal_is_held_to_the_guardrails(policies):
    policies.settings(FORBIDDEN)
    policies.write(
        "a.py", 'P = {"pbp": 1, "id": "x", "files": {"write": ["/srv/x"]}, "network": "none"}'
    )
    policies.start()
    policies.replace("a.py", "/srv/x", "/srv/y")
    assert not policies.is_risky()
    policies.replace("a.py", "/srv/y", "/srv/db")
    assert policies.is_risky()


def test_a_policy_cannot_take_an_id_for_its_exceptions(policies):
    policies.settings(FORBIDDEN + EXCUSED)
    policies.policy("backup.json", "backup", write=["/srv/db"])
    policies.start()
    (policies / "backup.json").unlink()
    policies.policy("web.json", "backup", write=["/srv/web"])
    assert policies.is_risky()


def test_a_gain_has_to_be_routine_for_every_copy(team):
    team.project(".")
    team.settings('routine = { read = ["/etc/acme"] }', "dev")
    for read, step in (("/srv", team.start), ("/etc/acme", team.propose)):
        for name in ("dev", "prod"):
            team.write(
                f"{name}/v.yaml", f"p: {{pbp: 1, id: a, files: {{read: [{read}]}}, network: none}}"
            )
        step()
    assert team.is_risky()


@pytest.mark.parametrize(
    ("of_prod", "read", "is_risky"),
    [
        ("", "/etc/acme", False),
        ("strict = true", "/etc/acme", True),
        (FORBIDDEN.replace("write", "read"), "/srv/db", True),
    ],
)
def test_a_new_launch_is_held_to_the_settings_over_its_own_file(team, of_prod, read, is_risky):
    team.project(".")
    team.settings('routine = { read = ["/etc/acme"] }', "dev")
    team.policy("dev/a.json", "a", read=[read])
    if of_prod:
        team.settings(of_prod, "prod")
    team.start()
    team.write("prod/run.sh", OPEN("../dev/a.json"))
    assert team.is_risky() == is_risky


@pytest.mark.parametrize("names", [("web", "admin"), ("admin", "web")])
def test_a_manifest_that_is_split_is_paired_by_name(policies, names):
    policies.write("k.yaml", OBJECT("a", OPEN("web.json")) + OBJECT("b", OPEN("admin.json")))
    policies.start()
    (policies / "k.yaml").unlink()
    for file, own, name in zip("zy", "ab", names, strict=True):
        policies.write(f"k8s/{file}.yaml", OBJECT(own, OPEN(f"{name}.json")))
    assert policies.is_risky() == (names[0] == "admin")


def test_an_agent_does_not_load_its_settings_under_another_name(policies):
    policies.write(".claude/settings.json", HOOK)
    policies.start()
    policies.git("mv", ".claude/settings.json", ".claude/settings.json.disabled")
    assert policies.is_risky()


def test_a_new_policy_does_not_take_its_launch_out_from_under_a_guardrail(policies):
    policies.settings(FORBIDDEN + 'policies = ["prod/**"]')
    policies.start()
    policies.policy("db.json", "db", write=["/srv/db"])
    policies.write("prod/run.sh", OPEN("db.json"))
    assert policies.is_risky()


def test_another_program_does_not_inherit_the_policy_of_a_deleted_launch(policies):
    policies.write("backup.sh", OPEN("admin.json"))
    policies.start()
    (policies / "backup.sh").unlink()
    policies.write("bot.sh", OPEN("admin.json").replace("agent", "chatbot"))
    assert policies.is_risky()
