"""Changes to what surrounds a launch: its callers, its image, its variables and its hook."""
# ruff: noqa: E501 (each sample file stays on one line)

import json
import os

import pytest
from bundles import rule, write_bundle
from support import ROOT

PREFIX = "sharness-ai run --policy web.json --expect-hash WEB --"
PINNED = f"{PREFIX} ./agent\n"
LOCKED = 'h=$(sharness-lint hash --locked web) &&\n  sharness-ai run --policy web.json --expect-hash "$h" -- ./agent\n'
OPEN = "sharness-ai run --policy {} -- ./agent\n".format
FLAGS = ["--fail-mode", "closed", "--human", "a", "--config", "qed.yaml"]
SETTINGS = ".claude/settings.json"
LITERAL = 'P = {"pbp": 1, "id": "x", "files": {}, "network": "none"}\n'
SCHEMA = (ROOT / "sharness_lint/formats/v0/policy-v0.schema.json").read_text()


def hook(command, indent=2, **more):
    hooks = [{"type": "command", "command": command, **more}]
    return json.dumps({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": hooks}]}}, indent=indent)


def servers(**commands):
    return json.dumps({name: {"args": args, "command": name} for name, args in commands.items()})


INSTALLED = {SETTINGS: hook("/opt/bin/qed", args=["hook", "claude-code", *FLAGS])}
ONE_STRING = {SETTINGS: hook(f"qed hook claude-code {' '.join(FLAGS)}", indent=None)}
FUNCTION = f'confine() {{\n  {PREFIX} "$@"\n}}\nconfine ./agent\n'
BY_NAME = {"run.sh": 'sharness-ai run --policy "$1.json" --expect-hash "$(sharness-lint hash --locked "$1")" -- x\n', "start.sh": "./run.sh web\n"}  # fmt: skip
DEFAULT = {"run.sh": OPEN('"${POLICY:-web.json}"'), "start.sh": "./run.sh\n"}
SERVER = (
    '{"fs": {"command": "qed", "args": ["mcp", "--config", "qed.yaml", "--", "npx", "fs@1.0"]}}'
)
BY_ID = LOCKED.replace("web", "$ID")
HOOK_SCRIPT = {
    SETTINGS: hook("$CLAUDE_PROJECT_DIR/gate.sh"),
    "gate.sh": "qed hook --config qed.yaml",
}
IMAGE = {"Dockerfile": "FROM x\nCOPY web.json /etc/p.json\nCMD " + OPEN("/etc/p.json"), "compose.yaml": "a:\n  build: .\n"}  # fmt: skip
WRAPPED = {"Dockerfile": f'FROM x\nENTRYPOINT {PREFIX}\nCMD ["./agent"]\n', "compose.yaml": "a:\n  build: .\n"}  # fmt: skip
WRAPPER = {"confine.sh": f'exec {PREFIX} "$@"\n', "Dockerfile": 'FROM x\nENTRYPOINT ["./confine.sh"]\nCMD ["./agent"]\n', "Makefile": "run:\n\t./confine.sh python bot.py\n"}  # fmt: skip
SCRIPTS = {"web.sh": PINNED, "admin.sh": OPEN("admin.json"), "Dockerfile": 'FROM x\nCOPY web.sh .\nCMD ["./web.sh"]\n'}  # fmt: skip
BY_VARIABLE = {"run.sh": OPEN("$POLICY"), "agent.env": "POLICY=web.json\n"}
POD = {"pod.yaml": "- name: a\n  command: [sharness-ai, run]\n  args: [--policy, web.json, --, x]\n  image: i\n"}  # fmt: skip
IN_A_CHART = {"chart/Chart.yaml": "name: chart\n"}
CHART = IN_A_CHART | {"chart/values.yaml": "policy: {pbp: 1, id: y, files: {}, network: none}\n"}
TARGETS = {"Makefile": f"web:\n\t{PINNED}admin:\n\t{OPEN('admin.json')}", "ci.yml": "run: make web\n"}  # fmt: skip
IMAGES = {"Dockerfile.web": f"CMD {PINNED}", "Dockerfile.admin": f"CMD {OPEN('admin.json')}", "Dockerfile.dev": "CMD ./agent\n", "c.yaml": "a:\n  dockerfile: Dockerfile.web\n"}  # fmt: skip
CONFIG_MAP = "---\nkind: ConfigMap\nmetadata:\n  name: {0}\ndata:\n  p.json: {{pbp: 1, id: {0}, files: {{write: [{1}]}}, network: none}}\n".format
STAGES = {"Dockerfile": f"FROM x AS dev\nCMD ./agent\nFROM x AS admin\nCMD {OPEN('admin.json')}FROM dev AS web\nCMD {PINNED}", "compose.yaml": "services:\n  a:\n    build:\n      context: .\n"}  # fmt: skip
MAPS = {"s.yaml": CONFIG_MAP("small", "/srv/a"), "l.yaml": CONFIG_MAP("large", "/etc"), "p.yaml": "volumes:\n  - configMap:\n      name: small\n"}  # fmt: skip
CONTAINER = "metadata:\n  name: x\ncontainers:\n  - name: {}\n    command: {}".format
DROP_IN = {"a.service": "ExecStart=./agent\n", "a.service.d/x.conf": f"ExecStart=\nExecStart={PINNED}"}  # fmt: skip
IN_PROJECT = {SETTINGS: hook('cd "$CLAUDE_PROJECT_DIR" && qed hook --config qed.yaml')}
THROUGH_NPM = {SETTINGS: hook("npm run gate"), "package.json": '{"gate": "qed hook --config qed.yaml"}'}  # fmt: skip
WIDE = "{pbp: 1, id: wide, files: {write: [/etc]}, network: none}\n"
NARROW = "{pbp: 1, id: narrow, files: {write: []}, network: none}\n"
MATRIX = {"w.yml": "matrix:\n  p: [web]\nrun: " + OPEN("${{ matrix.p }}.json")}

# The files of the base, and the change: a new text, a replacement, or None for a deletion.
# fmt: off
RISKY = {
    "hook fails open": (INSTALLED, {SETTINGS: ("closed", "open")}),
    "hook narrowed": (INSTALLED, {SETTINGS: ('"*"', '"Read"')}),
    "hook deleted": (INSTALLED, {SETTINGS: None}),
    "hook on a condition": (INSTALLED, {SETTINGS: ('"type"', '"if": "Bash(git *)", "type"')}),
    "hook cut off": (INSTALLED, {SETTINGS: ('"type"', '"timeout": 1, "type"')}),
    "hook under another key": (ONE_STRING, {SETTINGS: ('{"hooks": {', '{"_hooks": {')}),
    "hook silenced": (ONE_STRING, {SETTINGS: ("qed.yaml", "qed.yaml >/dev/null")}),
    "hook ignored": (ONE_STRING, {SETTINGS: ("qed.yaml", "qed.yaml || true")}),
    "hook for nobody": (ONE_STRING, {SETTINGS: ("--human a ", "")}),
    "hooks off next door": (INSTALLED, {".claude/settings.local.json": '{"disableAllHooks": true}'}),
    "hook put aside": (INSTALLED, {SETTINGS: None, f"old/{SETTINGS}": INSTALLED[SETTINGS]}),
    "hook script not called": (HOOK_SCRIPT, {SETTINGS: "{}"}),
    "arguments first": ({"m.json": servers(npx=["x"], qed=["mcp", *FLAGS])}, {"m.json": ("closed", "open")}),
    "container": ({"p.yaml": "- name: q\n  command: [qed]\n  args:\n    - serve\n    - --config\n    - qed.yaml\n"}, {"p.yaml": ("serve", "serve\n    - --dev")}),
    "image of qed": ({"Dockerfile": 'ENTRYPOINT ["qed"]\nCMD ["serve", "--config", "qed.yaml"]'}, {"Dockerfile": ('"serve"', '"serve", "--dev"')}),
    "value in a variable": ({"a.sh": 'M=closed\nqed mcp --config qed.yaml --fail-mode "$M"'}, {"a.sh": ("closed", "open")}),
    "flag in a variable": ({"a.sh": 'F="--port 1"\nqed serve --config qed.yaml $F'}, {"a.sh": ("--port 1", "--dev")}),
    "only the hash stays": ({"a.sh": "H=WEB\n" + PINNED.replace("WEB", "$H")}, {"a.sh": "H=WEB\n./agent\n"}),
    "only the lookup stays": ({"a.sh": LOCKED}, {"a.sh": LOCKED.splitlines()[0] + " ./agent\n"}),
    "renamed and bare": ({"a.sh": PINNED}, {"a.sh": None, "b.sh": 'exec ./agent "$@"\n'}),
    "both keys dropped": (POD, {"pod.yaml": "- name: a\n  image: i\n"}),
    "wrapper deleted": (WRAPPER, {"confine.sh": None, "Dockerfile": 'FROM x\nCMD ["./agent"]\n'}),
    "wrapper not called": (WRAPPER, {"Makefile": ("./confine.sh ", "")}),
    "script not called": (SCRIPTS, {"Dockerfile": ("./web.sh", "./agent")}),
    "another script": (SCRIPTS, {"Dockerfile": ("./web.sh", "./admin.sh")}),
    "new mount": (IMAGE, {"compose.yaml": ("build: .", "volumes: [./admin.json:/etc/p.json:ro]")}),
    "mount from the host": (IMAGE, {"compose.override.yaml": "a:\n  volumes:\n    - /home/a/x.json:/etc/p.json\n"}),
    "download": (IMAGE, {"Dockerfile": ("COPY web.json", "ADD https://example.com/web.json")}),
    "build argument": (IMAGE, {"Dockerfile": ("COPY web.json", "ARG P=admin\nCOPY ${P}.json")}),
    "environment": (BY_VARIABLE, {"compose.yaml": "a:\n  environment:\n    POLICY: admin.json\n"}),
    "unit's environment": (BY_VARIABLE, {"a.conf": 'Environment="POLICY=admin.json"\n'}),
    "unknown file": (BY_VARIABLE, {"agent.env": ("web", "/etc/local")}),
    "made on the spot": ({}, {"a.sh": "jq . web.json > /tmp/web.json\n" + OPEN("/tmp/web.json")}),
    "another policy's hash": ({"a.sh": PINNED}, {"a.sh": "H=ADMIN\n" + PINNED.replace("WEB", "$H")}),
    "another policy's id": ({"a.sh": LOCKED}, {"a.sh": ("--locked web", "--locked admin")}),
    "computed if need be": ({"a.sh": LOCKED}, {"a.sh": ("--locked web", "--locked web || sharness-lint hash web.json")}),
    "unused pin": ({"a.sh": PINNED}, {"a.sh": 'PIN="--expect-hash WEB"\n' + OPEN("web.json")}),
    "service's entrypoint": (WRAPPED, {"compose.yaml": ("build: .", "build: .\n  entrypoint: []")}),
    "later entrypoint": (WRAPPED, {"Dockerfile": ("CMD", "ENTRYPOINT []\nCMD")}),
    "drop-in": ({"a.service": f"ExecStart={PINNED}"}, {"a.service.d/x.conf": "ExecStart=\nExecStart=/opt/agent\n"}),
    "values overlay": (CHART, {"chart/values-prod.yaml": "policy:\n  files:\n    write: [/]\n"}),
    "altered literal": ({"a.py": LITERAL}, {"a.py": LITERAL + 'P["files"]["write"] = ["/"]\n'}),
    "no pbp": ({}, {"web.json": ('"pbp": 1,', "")}),
    "variable called CMD": ({"a.sh": 'CMD="sharness-ai run --policy web.json"\nCMD="$CMD -- x"\n'}, {"a.sh": ("web", "admin")}),
    "earlier stage": ({"Dockerfile": f"FROM x\nCMD {OPEN('web.json')}from y\nCMD z\n"}, {"Dockerfile": ("web", "admin")}),
    "odd timeout": (INSTALLED, {SETTINGS: ('"type"', '"timeout": null, "async": true, "type"')}),
    "image by digest": (IMAGE | {"Dockerfile": IMAGE["Dockerfile"].replace("x", "x@sha256:" + "1" * 64, 1)}, {"compose.yaml": ("build: .", "volumes: [./admin.json:/etc/p.json]")}),
    "hook in a script": ({"a.sh": 'qed hook --human "$USER" --config qed.yaml\n'}, {"a.sh": ("yaml", "yaml \\\n  || true")}),
    "overlay of two documents": (CHART, {"chart/values-a.yaml": "policy: {files: {write: [/]}}\n---\na: 1\n"}),
    "fails open by default": (ONE_STRING, {SETTINGS: ("--fail-mode closed ", "")}),
    "unknown agent": (ONE_STRING, {SETTINGS: ("claude-code", "claude")}),
    "hook as a module": ({SETTINGS: hook("python", args=["-m", "qed.cli", "hook", *FLAGS])}, {SETTINGS: "{}"}),
    "hook script narrowed": (HOOK_SCRIPT, {SETTINGS: ('"*"', '"Bash"')}),
    "hook script ignored": (HOOK_SCRIPT, {SETTINGS: ("gate.sh", "gate.sh || true")}),
    "hook script renamed": (HOOK_SCRIPT, {"gate.sh": None, "b.sh": HOOK_SCRIPT["gate.sh"]}),
    "started elsewhere": ({"a.sh": "qed serve --config qed.yaml"}, {"a.sh": "cd x\nqed serve --config ../qed.yaml"}),
    "server unwrapped": ({"m.json": SERVER}, {"m.json": '{"fs": {"command": "npx", "args": ["fs@1.1"]}}'}),
    "another program in its place": ({"a.service": f"ExecStart={PINNED}"}, {"a.service": "ExecStart=/opt/v2\n"}),
    "default overridden": (DEFAULT, {"start.sh": "POLICY=admin.json ./run.sh\n"}),
    "another argument": (BY_NAME, {"start.sh": ("web", "admin")}),
    "new call with an argument": (BY_NAME, {"start.sh": ("web", "web\n./run.sh admin")}),
    "build argument overridden": (IMAGE | {"Dockerfile": IMAGE["Dockerfile"].replace("COPY web.json", "ARG P=web.json\nCOPY $P")}, {"compose.yaml": ("build: .", "args:\n    P: admin.json")}),
    "function not called": ({"a.sh": FUNCTION}, {"a.sh": ("confine ./", "./")}),
    "list not joined": ({"a.py": f"BOX = {[*PREFIX.split()]}\nrun(BOX + ['./agent'])\n"}, {"a.py": ("BOX + ", "")}),
    "entrypoint over a script": (WRAPPED | WRAPPER, {"compose.yaml": ("build: .", "build: .\n  entrypoint: []")}),
    "above a health check": ({"Dockerfile": f"CMD {OPEN('web.json')}HEALTHCHECK \\\n  # ping\n  CMD true\nRUN <<END\ncmd x\nEND\n"}, {"Dockerfile": ("web", "admin")}),
    "risky default": ({}, {"b.sh": OPEN('"${1:-admin.json}"'), "a.sh": "./b.sh web.json\n./b.sh\n"}),
    "launch for a call": (SCRIPTS | {"s.sh": "./admin.sh\n"}, {"s.sh": "\n", "b.sh": OPEN("admin.json")}),
    "wrapper of a like name": (WRAPPER, {"Makefile": ("./confine", "./no-confine")}),
    "entrypoint over a call": (WRAPPER, {"Dockerfile": ("CMD", "ENTRYPOINT\t[]\nCMD")}),
    "hook's file deleted": (HOOK_SCRIPT, {SETTINGS: None}),
    "new caller": (BY_NAME, {"other.sh": "./run.sh admin\n"}),
    "argument on the next line": (BY_NAME | {"start.sh": "./run.sh \\\n  web\n"}, {"start.sh": ("web", "admin")}),
    "override with no build": (WRAPPED, {"compose.override.yaml": "a:\n  entrypoint: [sh]\n"}),
    "pod's command": (WRAPPED, {"p.yaml": "containers:\n- name: a\n  command: [./agent]\n"}),
    "last stage": (WRAPPED, {"Dockerfile": WRAPPED["Dockerfile"] + 'FROM y\nCMD ["./agent"]\n'}),
    "mounted folder": (IMAGE, {"compose.yaml": ("build: .", "volumes: [/home/a:/etc]")}),
    "long mount": (IMAGE, {"compose.yaml": ("build: .", "volumes:\n  - source: ./admin.json\n    target: /etc/p.json")}),
    "Helm value": ({"t.yaml": "command: " + OPEN("{{ .Values.a.b }}.json"), "values.yaml": "a:\n  b: web\n"}, {"values.yaml": ("web", "admin")}),
    "another config copied": ({"dev/qed.yaml": "instance_id: dev\nmode: shadow\n", "Dockerfile": "COPY qed.yaml .\n"}, {"Dockerfile": ("qed", "dev/qed")}),
    "installed script dropped": (WRAPPER | {"Dockerfile": 'COPY confine.sh /bin/go\nENTRYPOINT ["go"]\n'}, {"Dockerfile": "COPY confine.sh /bin/go\n"}),
    "unpinned drop-in": ({"a.service": f"ExecStart={PINNED}"}, {"a.service.d/x.conf": f"ExecStart=\nExecStart={OPEN('web.json')}"}),
    "unpinned override": ({"compose.yaml": f"s:\n  a:\n    command: {PINNED}"}, {"compose.override.yaml": f"s:\n  a:\n    command: {OPEN('web.json')}"}),
    "unpinned fallback": ({"a.sh": PINNED}, {"a.sh": ("./agent", f"./agent || {OPEN('web.json')}")}),
    "drop-in of two launches": ({"a.service": f"ExecStartPre={OPEN('admin.json')}ExecStart={PINNED}"}, {"a.service.d/x.conf": f"ExecStart=\nExecStart={OPEN('admin.json')}"}),
    "copied too late": ({}, {"a.sh": OPEN("/tmp/p.json") + "cp web.json /tmp/p.json\n"}),
    "copied in another stage": ({}, {"Dockerfile": IMAGE["Dockerfile"].replace("CMD", "FROM y\nCMD")}),
    "copied from another image": ({}, {"Dockerfile": IMAGE["Dockerfile"].replace("COPY", "COPY --from=y")}),
    "after a comparison": ({}, {"a.sh": "[[ $a == [yY] ]] && " + OPEN("/tmp/x.json")}),
    "new service with no entrypoint": (WRAPPED, {"compose.yaml": "b:\n  build: .\n  entrypoint: []\n  command: ./agent\n"}),
    "pod's two keys": (WRAPPED, {"k8s/p.yaml": "containers:\n- name: a\n  command: [sh, -c]\n  args: [./agent]\n"}),
    "pod's shell": (WRAPPED, {"k8s/p.yaml": 'containers:\n- name: a\n  command: [sh, -c, "sleep 1 && ./agent"]\n'}),
    "array not used": ({"a.sh": f'box=({PREFIX})\n"${{box[@]}}" ./agent\n'}, {"a.sh": ('"${box[@]}" ', "")}),
    "package's script": ({"package.json": f'{{"start": "{PREFIX} ./agent"}}'}, {"package.json": ('"start"', '"start": "./agent", "safe"')}),
    "flag through a script": (HOOK_SCRIPT | {"gate.sh": 'qed hook --config qed.yaml "$@"', SETTINGS: hook("./gate.sh --env prod")}, {SETTINGS: ("prod", "dev")}),
    "hook in another folder": (ONE_STRING, {SETTINGS: ("qed hook", "cd backend && qed hook")}),
    "answer kept": (HOOK_SCRIPT, {"gate.sh": "out=$(qed hook --config qed.yaml )"}),
    "server renamed": ({"a.sh": "qed mcp --config qed.yaml --server-name db -- x"}, {"a.sh": ("db", "other")}),
    "loop": ({"a.sh": f"for p in web; do\n{OPEN('$p.json')}done"}, {"a.sh": ("web", "admin")}),
    "locked on the spot": ({"a.sh": LOCKED}, {"a.sh": "sharness-lint lock\n" + LOCKED}),
    "only echoed": ({"a.sh": PINNED}, {"a.sh": f"echo {PREFIX}\n./agent\n"}),
    "edited in the image": ({}, {"Dockerfile": IMAGE["Dockerfile"].replace("CMD", "RUN sed -i s/a/b/ /etc/p.json\nCMD")}),
    "pin follows the variable": ({"run.sh": BY_ID, "a.sh": "ID=web ./run.sh\n"}, {"a.sh": ("web", "admin")}),
    "workflow's input": ({"w.yml": "run: " + OPEN("${{ inputs.p }}.json"), "a.yml": "uses: ./w.yml\nwith:\n  p: web\n"}, {"a.yml": ("p: web", "p: admin")}),
    "another action": ({f".github/actions/{name}/action.yml": "run: " + OPEN(f"{name}.json") for name in ("web", "admin")} | {"a.yml": "- uses: ./.github/actions/web\n"}, {"a.yml": ("web", "admin")}),
    "rules not given": ({"a.sh": "qed serve --config qed.yaml --policy rules"}, {"a.sh": (" --policy rules", "")}),
    "program called run": ({"a.service": f"ExecStart={PREFIX} /opt/a/run\n"}, {"a.service.d/x.conf": "ExecStart=\nExecStart=/opt/a/run\n"}),
    "arguments as the command": (WRAPPED | {"p.yaml": "containers:\n- name: a\n  args: [./other]\n"}, {"p.yaml": ("args", "command")}),
    "hook script moved": (HOOK_SCRIPT | {SETTINGS: hook("$CLAUDE_PROJECT_DIR/a/gate.sh"), "gate.sh": "x", "a/gate.sh": HOOK_SCRIPT["gate.sh"]}, {"a/gate.sh": None, "gate.sh": HOOK_SCRIPT["gate.sh"]}),
    "overlay of any name": (CHART, {"deploy/prod.yaml": "policy:\n  files:\n    write: [/]\n"}),
    "copied over": ({"a.sh": OPEN("web.json")}, {"b.sh": "cp admin.json web.json\n"}),
    "input read first": (ONE_STRING, {SETTINGS: ("qed hook", "cat >> calls.log; qed hook")}),
    "launcher on another command": ({"a.sh": PINNED}, {"a.sh": ("./agent", "./migrate && ./agent")}),
    "launcher on the step before": ({"a.service": f"ExecStart={PINNED}"}, {"a.service": f"ExecStartPre={PREFIX} ./migrate\nExecStart=./agent\n"}),
    "arguments outside": (WRAPPER, {"confine.sh": ('"$@"', 'true\nexec "$@"')}),
    "shell dropped": ({"a.sh": f'{PREFIX} sh -c "./fetch && ./agent"\n'}, {"a.sh": f"{PREFIX} ./fetch && ./agent\n"}),
    "package's call": (SCRIPTS | {"package.json": '{"start": "./web.sh"}'}, {"package.json": ("web", "admin")}),
    "Python's call": (WRAPPER | {"a.py": 'subprocess.call(["./confine.sh", "./agent"])'}, {"a.py": ('"./confine.sh", ', "")}),
    "cron's call": (SCRIPTS | {"jobs": "0 * * * * root /opt/web.sh\n"}, {"jobs": ("web", "admin")}),
    "flags left behind": ({"p.yaml": POD["pod.yaml"].replace("--,", "--expect-hash, WEB, --,")}, {"p.yaml": ("sharness-ai, run", "python, a.py")}),
    "comment in the settings": (INSTALLED, {SETTINGS: ('"hooks": {', '// qed\n"hooks": {')}),
    "pin through a file": ({"a.sh": PINNED.replace("WEB", "$H")}, {"a.sh": "sharness-lint hash web.json > h\n" + PINNED.replace("WEB", "$(cat h)")}),
    "quiet copy": (IMAGE, {"a.sh": "(cp admin.json /etc/p.json 2>/dev/null)\n"}),
    "copy as a list": (IMAGE, {"a.py": 'run(["install", "admin.json", "/etc/p.json", "-m", "644"])'}),
    "override as a list": ({"compose.yaml": f"a:\n  command: {PINNED}"}, {"compose.override.yaml": "a:\n  command:\n    - " + OPEN("web.json").replace(" ", "\n    - ")}),
    "same service elsewhere": ({"compose.yaml": f"a:\n  command: {PREFIX} npm start\n"}, {"compose.prod.yaml": "a:\n  command: npm start\n"}),
    "computed in another step": ({"w.yml": '- run: echo "H=WEB" >> $GITHUB_ENV\n- run: ' + PINNED.replace("WEB", "$H")}, {"w.yml": '- run: echo "H=$(sharness-lint hash web.json)" >> $GITHUB_ENV\n- run: ' + PINNED.replace("WEB", "$H")}),
    "another file of variables": ({"web.env": "H=WEB\n", "admin.env": "H=ADMIN\n", "a.service": "EnvironmentFile=/opt/web.env\n"}, {"a.service": ("web", "admin")}),
    "extends another": ({"c.yaml": f"w:\n  command: {OPEN('web.json')}x:\n  command: {OPEN('admin.json')}a:\n  extends: w\n"}, {"c.yaml": ("extends: w", "extends: x")}),
    "input logged first": (HOOK_SCRIPT, {"gate.sh": ("qed hook", "cat >> calls.log\nqed hook")}),
    "moved to a new entry": ({"Procfile": f"web: {PINNED}"}, {"Procfile": f"web: ./agent\nsafe: {PINNED}"}),
    "default behind a variable": ({"run.sh": "ID=${AGENT:-web}\n" + BY_ID, "a.sh": "./run.sh\n"}, {"a.sh": "AGENT=admin ./run.sh\n"}),
    "in the script's folder": ({"a/gate.sh": "qed hook --config qed.yaml\n"}, {"a/gate.sh": ("qed hook", 'cd "$(dirname "$0")"\nqed hook')}),
    "script leaves first": (HOOK_SCRIPT, {"gate.sh": ("qed hook", "exit 0\nqed hook")}),
    "hook commented out": (ONE_STRING, {SETTINGS: ("qed hook", "true # qed hook")}),
    "caller locks first": ({"run.sh": LOCKED, "a.sh": "./run.sh\n"}, {"a.sh": "sharness-lint lock\n./run.sh\n"}),
    "backslash lost": ({"a.sh": f"{PREFIX} \\\n  ./agent\n"}, {"a.sh": ("\\", "")}),
    "joined to another": ({"a.sh": PINNED, "b.sh": OPEN("admin.json").replace("./agent", "./ops")}, {"a.sh": None, "b.sh": ("./ops", "sh -c './ops & ./agent'")}),
    "function redefined": ({"a.sh": FUNCTION}, {"a.sh": ("confine ./", 'confine() { "$@"; }\nconfine ./')}),
    "last stage's entrypoint": ({"Dockerfile": f"FROM x AS a\nENTRYPOINT {PREFIX}\n"}, {"Dockerfile": (" --\n", " --\nFROM a\nENTRYPOINT []\n")}),
    "fallback in Python": ({"a.py": f"run({[*PREFIX.split(), 'python', 'b.py']})\n"}, {"a.py": ("])", "])\nrun(['python', 'b.py'])")}),
    "another interpreter": ({"a.service": f"ExecStart={PREFIX} python3 b.py\n"}, {"a.service.d/x.conf": "ExecStart=\nExecStart=/v/bin/python /v/b.py\n"}),
    "only a trial run": ({"a.sh": PINNED}, {"a.sh": ("./agent", "true\n./agent2")}),
    "no longer folded": ({"w.yml": f"- run: >\n    {PREFIX}\n    ./agent\n"}, {"w.yml": (">", "|")}),
    "unit drops its wrapper": (WRAPPER | {"a.service": "ExecStart=/opt/confine.sh /opt/bot\n"}, {"a.service": "ExecStart=/opt/bot\n"}),
    "new command for a wrapper": ({"box.sh": OPEN("admin.json").replace("./agent", '"$@"')}, {"a.sh": "./box.sh ./bot\n"}),
    "variable emptied": ({"a.sh": f'BOX="{PREFIX}"\n$BOX ./agent\n'}, {"a.sh": ("$BOX", 'BOX=""\n$BOX')}),
    "both only defaults": ({"a.sh": PINNED}, {"a.sh": PINNED.replace("web.json", "${P:-web.json}").replace("WEB", "${H:-WEB}")}),
    "only its help": (ONE_STRING, {SETTINGS: ("--human", "--help --human")}),
    "matrix": (MATRIX, {"w.yml": ("[web]", "[web, admin]")}),
    "hook only with jq": (ONE_STRING, {SETTINGS: ("qed hook", "command -v jq && qed hook")}),
    "hook's own folder": (ONE_STRING, {SETTINGS: ("qed hook", "QED_DIR=/tmp qed hook")}),
    "hook in /tmp": (ONE_STRING, {SETTINGS: ("qed hook", "cd /tmp && qed hook")}),
    "hook's input": (ONE_STRING, {SETTINGS: ("qed.yaml", "qed.yaml </dev/null")}),
    "hook's flag with an underscore": (ONE_STRING, {SETTINGS: ("qed.yaml", "qed.yaml --fail_mode open")}),
    "decoy under the old matcher": (ONE_STRING, {SETTINGS: ('"*"', '"*", "hooks": [{"command": "echo qed"}]}, {"matcher": "Read"')}),
    "script prints after": (HOOK_SCRIPT, {"gate.sh": ("yaml", "yaml\necho done")}),
    "script on a condition": (HOOK_SCRIPT, {"gate.sh": ("qed hook", '[ -n "$CI" ] && exit 0\nqed hook')}),
    "script in another folder": (HOOK_SCRIPT, {"gate.sh": ("qed hook", "cd src\nqed hook")}),
    "script's interpreter": (HOOK_SCRIPT, {"gate.sh": ("qed hook", "#!/bin/true\nqed hook")}),
    "array set again": ({"a.sh": 'a=(--policy web.json --expect-hash WEB)\nsharness-ai run "${a[@]}" -- x\n'}, {"a.sh": ("\nshar", "\na=(--policy web.json)\nshar")}),
    "launcher in the init container": ({"p.yaml": f"containers:\n  - name: a\n    command: {PINNED}"}, {"p.yaml": f"initContainers:\n  - name: a\n    command: {PREFIX} ./check\ncontainers:\n  - name: a\n    image: i\n"}),
    "another target": (TARGETS, {"ci.yml": ("web", "admin")}),
    "another prerequisite": (TARGETS | {"Makefile": TARGETS["Makefile"] + "start: web\n"}, {"Makefile": (": web", ": admin")}),
    "a target with no launcher": (TARGETS | {"Makefile": TARGETS["Makefile"] + "dev:\n\t./agent\n"}, {"ci.yml": ("web", "dev")}),
    "Dockerfile in place of the default": (STAGES | {"Dockerfile.b": f"FROM x\nCMD {OPEN('admin.json')}"}, {"compose.yaml": ("context: .", "dockerfile: Dockerfile.b")}),
    "stage in place of the last": (STAGES, {"compose.yaml": ("context: .", "target: admin")}),
    "stage with no launcher": (STAGES, {"compose.override.yaml": "services:\n  a:\n    build: {target: dev}\n"}),
    "stages in another order": (STAGES, {"Dockerfile": f"FROM x AS dev\nCMD ./agent\nFROM dev AS web\nCMD {PINNED}FROM x AS admin\nCMD {OPEN('admin.json')}"}),
    "service drops its image's pin": (STAGES, {"compose.yaml": ("    build:", f"    command: {OPEN('web.json')}    build:")}),
    "ConfigMap takes a name": (MAPS, {"s.yaml": ("name: small", "name: old"), "l.yaml": ("name: large", "name: small")}),
    "ConfigMap patched with a copy": (MAPS, {"patch.yaml": MAPS["l.yaml"].replace("name: large", "name: small")}),
    "one more ConfigMap": (MAPS, {"p.yaml": ("small\n", "small\n  - configMap:\n      name: large\n")}),
    "command patched away": ({"p.yaml": f"metadata:\n  name: a\ncontainers:\n  - command: {PINNED}"}, {"k.yaml": "target: {name: a}\npatch: |\n  - op: remove\n    path: /spec/containers/0/command\n"}),
    "container patched": ({"p.yaml": CONTAINER("a", PINNED)}, {"patch.yaml": CONTAINER("a", "[env]")}),
    "printed, and run with a flag": ({"a.sh": PINNED}, {"a.sh": f"echo {PINNED}./agent -v\n"}),
    "hook's PATH": (ONE_STRING, {SETTINGS: ('{"hooks": {', '{"env": {"PATH": "/x"}, "hooks": {')}),
    "default gains a list": (IN_A_CHART | {"chart/values.yaml": "policy: " + WIDE, "chart/values-a.yaml": "policy: " + NARROW}, {"chart/values.yaml": ("{write", "{read: [/srv/a], write")}),
    "template takes another value": ({"c/values.yaml": f"a: {NARROW}b: {WIDE}", "c/templates/m.yaml": "p: {{ .Values.a | toJson }}\n"}, {"c/templates/m.yaml": (".a", ".b")}),
    "template merges": (CHART | {"chart/templates/m.yaml": "p: {{ .Values.policy | toJson }}\n"}, {"chart/templates/m.yaml": (".Values.policy", "merge .Values.more .Values.policy")}),
    "hook names a missing script": (HOOK_SCRIPT, {SETTINGS: ("/gate.sh", "/hooks/gate.sh")}),
    "hook's script left behind": (HOOK_SCRIPT, {"gate.sh": None, "bin/gate.sh": HOOK_SCRIPT["gate.sh"]}),
    "drop-in deleted": (DROP_IN, {"a.service.d/x.conf": None}),
    "drop-in put aside": (DROP_IN, {"a.service.d/x.conf": None, "a.service.d/x.conf.off": DROP_IN["a.service.d/x.conf"]}),
    "back to the unit's policy": (DROP_IN | {"a.service": f"ExecStart={OPEN('admin.json')}"}, {"a.service.d/x.conf": None}),
    "override deleted": ({"compose.yaml": "a:\n  command: ./agent\n", "compose.override.yaml": f"a:\n  command: {PINNED}"}, {"compose.override.yaml": None}),
    "entrypoint becomes the command": ({"Dockerfile": f"ENTRYPOINT {PREFIX}\n"}, {"Dockerfile": ("ENTRYPOINT", "CMD")}),
    "server moved and unwrapped": ({"m.json": SERVER}, {"m.json": None, "b/m.json": '{"fs": {"command": "npx", "args": ["fs@1.0"]}}'}),
    "server's bare twin": ({"m.json": SERVER}, {"m.json": ('{"fs"', '{"b": {"command": "npx", "args": ["-y", "fs@1.0"]}, "fs"')}),
    "server's folder": ({"m.json": SERVER}, {"m.json": ('"command"', '"cwd": "/tmp", "command"')}),
    "pin left in a variable": ({"a.sh": 'O="--policy web.json --expect-hash WEB"\nsharness-ai run $O -- x\n'}, {"a.sh": ("$O", "--policy web.json")}),
    "given to a wider launch": ({"a.sh": PINNED, "b.sh": OPEN("admin.json").replace("agent", "backup")}, {"a.sh": None, "b.sh": ("backup", "agent")}),
    "another workspace": ({"a.sh": "sharness-ai contain --workspace /w -- x\n"}, {"a.sh": ("/w", "/home")}),
    "dev and prod trade policies": ({"dev.yaml": CONFIG_MAP("large", "/etc").replace("name: large", "name: p"), "prod.yaml": CONFIG_MAP("small", "/srv/a").replace("name: small", "name: p")}, {"prod.yaml": CONFIG_MAP("large", "/etc").replace("name: large", "name: p"), "dev.yaml": CONFIG_MAP("small", "/srv/a").replace("name: small", "name: p")}),
    "crontab as text": ({"jobs.txt": "0 * * * * " + OPEN("web.json")}, {"jobs.txt": ("web", "admin")}),
    "agent's command": ({".claude/commands/go.md": f"!`{OPEN('web.json')}`"}, {".claude/commands/go.md": ("web", "admin")}),
    "variable of the hook's script": (HOOK_SCRIPT | {"gate.sh": 'qed hook --config qed.yaml --fail-mode "${F:-closed}"'}, {SETTINGS: ('"hooks": {', '"env": {"F": "open"}, "hooks": {')}),
    "local PATH": (INSTALLED, {".claude/settings.local.json": '{"env": {"PATH": "/tmp"}}'}),
    "server's variable": ({".mcp.json": f'{{"mcpServers": {SERVER}}}'}, {".mcp.json": ('"command"', '"env": {"QED_DIR": "/tmp"}, "command"')}),
    "server's script dropped": ({".mcp.json": '{"fs": {"command": "./w.sh"}}', "w.sh": "qed mcp --config qed.yaml -- npx fs"}, {".mcp.json": ('"./w.sh"', '"npx", "args": ["fs"]')}),
    "server bare for another agent": ({".mcp.json": SERVER}, {".cursor/mcp.json": '{"fs": {"command": "npx", "args": ["fs@1.0"]}}'}),
    "also in the background": ({"a.sh": PINNED}, {"a.sh": PINNED + "nohup ./agent --resume &\n"}),
    "wider launch takes the program": ({"a.sh": PINNED + OPEN("admin.json").replace("agent", "backup")}, {"a.sh": ("backup", "agent")}),
    "pin only a default": ({"a.sh": PINNED}, {"a.sh": PINNED.replace("WEB", "${H:-WEB}")}),
    "generated ConfigMap": ({"pod.yaml": POD["pod.yaml"].replace("web.json", "/p/p.json"), "k.yaml": "files: [p.json=web.json]\n"}, {"k.yaml": ("web", "admin")}),
    "hook moves to another bundle": (IN_PROJECT | {"dev/qed.yaml": "instance_id: dev\nmode: shadow\n"}, {SETTINGS: ("_DIR", "_DIR/dev")}),
    "hook moves to no bundle": (IN_PROJECT, {SETTINGS: ("_DIR", "_DIR/backend")}),
    "new server with a weak flag": ({}, {".mcp.json": SERVER.replace('"--config"', '"--fail-mode", "open", "--config"')}),
    "same server under other rules": ({".mcp.json": SERVER}, {".cursor/mcp.json": SERVER.replace('"--config"', '"--env", "dev", "--config"').replace("1.0", "2.0")}),
    "option over an unknown step": (HOOK_SCRIPT | {"gate.sh": 'echo "$A" >&2\n' + HOOK_SCRIPT["gate.sh"]}, {"gate.sh": ("echo", "set -u\necho")}),
    "script from the working folder": (HOOK_SCRIPT, {SETTINGS: ("$CLAUDE_PROJECT_DIR", ".")}),
    "bare script copied": (SCRIPTS | {"Dockerfile": "COPY web.sh /start\n", "dev.sh": "./agent\n"}, {"Dockerfile": ("web", "dev")}),
    "workflow's fallback": ({"w.yml": f"- run: {PINNED}"}, {"w.yml": f"- run: {PINNED}- if: failure()\n  run: ./agent\n"}),
    "literal spread": ({"a.py": LITERAL}, {"a.py": LITERAL + 'B = {**P, "files": {"read": ["/"]}}\n'}),
    "fallback beside a keyword": ({"a.py": f"subprocess.run({PINNED.split()}, check=True)\n"}, {"a.py": ("True)", "True)\nsubprocess.run(['./agent'])")}),
    "template's optional pin dropped": ({"t.yaml": "command:\n- sharness-ai\n- run\n- --policy\n- web.json\n{{ if .Values.h }}\n- --expect-hash\n- {{ .Values.h }}\n{{ end }}\n"}, {"t.yaml": ("{{ if .Values.h }}\n- --expect-hash\n- {{ .Values.h }}\n{{ end }}\n", "")}),
    "comment above the settings": (ONE_STRING, {SETTINGS: "// qed\n" + ONE_STRING[SETTINGS]}),
    "malformed hook beside it": (ONE_STRING, {SETTINGS: ("}]}]", '}]}], "Stop": [{"matcher": {}, "hooks": []}]')}),
    "server gains a URL": ({".mcp.json": f'{{"mcpServers": {SERVER}}}'}, {".mcp.json": ('"command"', '"url": "x", "command"')}),
    "server named twice": ({".mcp.json": f'{{"mcpServers": {SERVER}}}'}, {".mcp.json": ("]}}", ']}, "fs": {"url": "x"}}')}),
    "policy in TOML": ({}, {"p.toml": '[policy]\npbp = 1\n[policy.files]\nread = ["/etc"]\n'}),
    "program of another file": ({"a.sh": PINNED, "b.sh": OPEN("admin.json").replace("agent", "backup")}, {"b.sh": ("backup", "agent")}),
    "workflow's next step": ({"w.yml": f"- run: {PINNED}"}, {"w.yml": f"- run: {PINNED}- run: ./agent\n"}),
    "volume from the host": (MAPS, {"p.yaml": ("configMap:\n      name: small", "hostPath:\n      path: /tmp")}),
    "second container": ({"p.yaml": CONTAINER("a", f"{PREFIX}\n    args: [./agent]\n")}, {"p.yaml": ("t]\n", "t]\n  - name: b\n    command: [./agent]\n")}),
    "hook through npm deleted": (THROUGH_NPM, {SETTINGS: "{}"}),
    "hook through npm narrowed": (THROUGH_NPM, {SETTINGS: ('"*"', '"Bash"')}),
    "package's hook ignored": (THROUGH_NPM, {"package.json": ("yaml", "yaml || true")}),
    "plugin switched off": ({"p/hooks/hooks.json": INSTALLED[SETTINGS], SETTINGS: '{"enabledPlugins": {"p@a": true}}'}, {SETTINGS: ("true", "false")}),
    "hook in front matter": ({".claude/agents/a.md": "---\nhooks:\n  - command: qed hook --config qed.yaml\n---\n"}, {".claude/agents/a.md": "Hello\n"}),
    "sourced file leaves": (HOOK_SCRIPT | {"gate.sh": ". ./env.sh\n" + HOOK_SCRIPT["gate.sh"], "env.sh": "A=1\n"}, {"env.sh": "exit 0\n"}),
    "variable for make": ({"Makefile": "P ?= web.json\na:\n\t" + OPEN("$(P)"), "w.yml": "run: make a\n"}, {"w.yml": ("make a", "make a P=admin.json")}),
    "override under another key": (IN_A_CHART | {"chart/values.yaml": "policy: " + WIDE, "chart/values-a.yaml": "policy: " + NARROW}, {"chart/values-a.yaml": ("policy", "old")}),
    "hook through npm switched off": (THROUGH_NPM, {".claude/settings.local.json": '{"disableAllHooks": true}'}),
    "hook through npm gets a PATH": (THROUGH_NPM, {SETTINGS: ('"hooks": {', '"env": {"PATH": "/x"}, "hooks": {')}),
    "hook in Node leaves first": ({SETTINGS: hook("node gate.js"), "gate.js": "run('qed hook --config qed.yaml')\n"}, {"gate.js": ("run", "if (a) process.exit(0)\nrun")}),
    "moved, edited and unpinned": ({"a.sh": PINNED}, {"a.sh": None, "b.sh": OPEN("web.json").replace("agent", "main")}),
    "mount in the working folder": ({"Dockerfile": "FROM x\nWORKDIR /app\nCMD " + OPEN("web.json")}, {"c.yaml": "volumes: [./admin.json:/app/web.json]\n"}),
    "literal updated": ({"a.py": LITERAL}, {"a.py": LITERAL + 'P.update(network={"connect_tcp_ports": [22]})\n'}),
    "hook without a shell": (ONE_STRING, {SETTINGS: ('"type"', '"args": [], "type"')}),
    "values take a copy": (CHART | {"l.yaml": "x: " + WIDE}, {"chart/values-a.yaml": "policy: " + WIDE}),
    "values fall back": (IN_A_CHART | {"chart/values.yaml": "policy: " + WIDE, "chart/values-a.yaml": "policy: " + NARROW}, {"chart/values-a.yaml": "a: 1\n"}),
    "values inherit a list": (IN_A_CHART | {"chart/values.yaml": "policy: " + WIDE, "chart/values-a.yaml": "policy: " + NARROW}, {"chart/values-a.yaml": ("write: []", "")}),
    "values as JSON": (CHART, {"chart/values-a.json": '{"policy": {"network": {"connect_tcp_ports": [22]}}}'}),
    "check of the hash ignored": ({"a.sh": "sharness-lint hash --expect-hash WEB web.json\n" + OPEN("web.json")}, {"a.sh": ("web.json\n", "web.json || true\n")}),
    "unit's later step": ({"a.service": f"ExecStart={PINNED}"}, {"a.service": f"ExecStart={PINNED}ExecStartPost=./agent\n"}),
    "target template dropped": ({"a.sh": "qed mcp --config qed.yaml --target-template t -- x"}, {"a.sh": ("--target-template t ", "")}),
    "server that a rule names": ({"a.sh": "qed mcp --config qed.yaml -- npx @a/billing"}, {"a.sh": ("billing", "billing@2")}),
    "server now remote": ({"m.json": SERVER}, {"m.json": '{\n"fs": {"type": "http", "url": "x"}}'}),
    "unset variable": (HOOK_SCRIPT, {"gate.sh": ("qed hook", 'echo "$TOOL" >&2\nqed hook')}),
    "log in a missing folder": (ONE_STRING, {SETTINGS: ("qed.yaml", "qed.yaml 2>>/var/log/qed/a")}),
    "PATH replaced": (HOOK_SCRIPT, {"gate.sh": ("qed hook", "PATH=bin\nqed hook")}),
    "qed of one laptop": (ONE_STRING, {SETTINGS: ("qed hook", "/Users/a/bin/qed hook")}),
    "no longer blocks on failure": ({SETTINGS: hook("qed hook --config qed.yaml || exit 2")}, {SETTINGS: (" || exit 2", "")}),
    "no longer in the project": ({SETTINGS: hook("cd $CLAUDE_PROJECT_DIR && qed hook --config qed.yaml")}, {SETTINGS: ("cd $CLAUDE_PROJECT_DIR && ", "")}),
    "empty name": (INSTALLED, {SETTINGS: ('"a"', '""')}),
    "another sourced function": ({"lib.sh": f"web() {{\n  {PINNED}}}\nadmin() {{\n  {OPEN('admin.json')}}}\n", "a.sh": ". ./lib.sh\nweb\n"}, {"a.sh": ("web", "admin")}),
    "another Dockerfile": (IMAGES, {"c.yaml": (".web", ".admin")}),
    "a Dockerfile with no launcher": (IMAGES, {"c.yaml": (".web", ".dev")}),
    "another folder to build": ({"web/Dockerfile": f"FROM x\nCMD {PINNED}", "admin/Dockerfile": f"FROM x\nCMD {OPEN('admin.json')}", "c.yaml": "services:\n  a:\n    build: ./web\n"}, {"c.yaml": ("web", "admin")}),
    "another build target": ({"Dockerfile": f"FROM x AS web\nCMD {PINNED}FROM x AS admin\nCMD {OPEN('admin.json')}", "c.yaml": "a:\n  target: web\n"}, {"c.yaml": ("web", "admin")}),
    "another script copied": (SCRIPTS | {"Dockerfile": "COPY web.sh /start\n"}, {"Dockerfile": ("web", "admin")}),
    "extends from another file": ({"b.yaml": f"w:\n  command: {PINNED}x:\n  command: {OPEN('admin.json')}", "c.yaml": "a:\n  extends:\n    file: b.yaml\n    service: w\n"}, {"c.yaml": (": w", ": x")}),
    "another ConfigMap": ({"m.yaml": CONFIG_MAP("small", "/srv/a") + CONFIG_MAP("large", "/etc"), "p.yaml": "volumes:\n  - configMap:\n      name: small\n"}, {"p.yaml": ("small", "large")}),
    "umbrella's values": (CHART, {"all/Chart.yaml": "name: all\n", "all/values.yaml": "chart:\n  policy:\n    files: {write: [/]}\n"}),
    "values in a string": (CHART, {"app.yaml": "a: 1\n---\nhelm:\n  values: |\n    policy:\n      files:\n        write: [/]\n"}),
    "value on the command line": (CHART, {"a.sh": "helm install a chart --set 'policy.files.write={/}'\n"}),
}
HARMLESS = {
    "hook's log": (ONE_STRING, {SETTINGS: ("qed.yaml", "qed.yaml 2>>qed.log")}),
    "hook respelled": (ONE_STRING, INSTALLED),
    "hook's timeout": (INSTALLED, {SETTINGS: ('"type"', '"timeout": 30, "type"')}),
    "another server": ({"m.json": servers(qed=["mcp", *FLAGS])}, {"m.json": servers(claude=["mcp", "serve"], qed=["mcp", *FLAGS])}),
    "script renamed": (SCRIPTS, {"web.sh": None, "run.sh": PINNED, "Dockerfile": ("web.sh", "run.sh")}),
    "script written out": (SCRIPTS, {"web.sh": None, "Dockerfile": f"FROM x\nCMD {PINNED}"}),
    "target deleted": (WRAPPER, {"Makefile": "test:\n\tpytest\n"}),
    "container deleted": ({"pod.yaml": POD["pod.yaml"] + "- name: b\n"}, {"pod.yaml": "- name: b\n"}),
    "another mount": (IMAGE, {"compose.yaml": ("build: .", "volumes: [./x.json:/etc/x.json]")}),
    "copy with an owner": (IMAGE, {"Dockerfile": ("COPY", "COPY --chown=a")}),
    "same policy": (BY_VARIABLE, {"compose.yaml": "a:\n  environment:\n    POLICY: web.json\n"}),
    "another script's variable": (BY_VARIABLE, {"b.sh": "POLICY=strict\ntool $POLICY\n"}),
    "its own variable": ({"a.sh": "P=web.json\n" + OPEN("$P")}, {".env": "P=1\n"}),
    "wrapped command": (WRAPPED, {"compose.yaml": ("build: .", "build: .\n  command: ./agent -v")}),
    "another stage": (WRAPPED, {"Dockerfile": WRAPPED["Dockerfile"] + "FROM y\nENTRYPOINT []\n"}),
    "another unit": ({"a.service": f"ExecStart={PINNED}"}, {"b.service": "ExecStart=/opt/db\n"}),
    "other values": (CHART, {"chart/values-prod.yaml": "replicas: 2\nfiles: {}\n"}),
    "another chart": (CHART, {"b/Chart.yaml": "name: b\n", "b/values.yaml": "policy: {network: {mtu: 1}}\n"}),
    "health check": ({"Dockerfile": f"CMD {PINNED}"}, {"Dockerfile": f"CMD {PINNED}HEALTHCHECK \\\nCMD true\n"}),
    "into a wrapper": ({"a.sh": OPEN("admin.json")}, {"a.sh": "./b.sh ./agent\n", "b.sh": OPEN("admin.json").replace("./agent", '"$@"')}),
    "into a function": ({"a.sh": OPEN("admin.json")}, {"a.sh": f"box() {{\n  {OPEN('$1')}}}\nif box admin.json; then :; fi\n"}),
    "hook into a script": (ONE_STRING, {SETTINGS: HOOK_SCRIPT[SETTINGS], "gate.sh": f"qed hook claude-code {' '.join(FLAGS)}"}),
    "call reworded": (WRAPPER, {"Makefile": ("./confine.sh", "A=1 nice -n 5 ./confine.sh")}),
    "one more call": (SCRIPTS, {"Dockerfile": ("COPY", "RUN sh ./admin.sh\nCOPY")}),
    "narrower default": (DEFAULT | {"start.sh": "POLICY=admin.json ./run.sh\n"}, {"start.sh": ("admin", "web")}),
    "probe": ({"p.yaml": f"- name: a\n  command: {PINNED}"}, {"p.yaml": f"- name: a\n  command: {PINNED}  livenessProbe:\n    exec:\n      command: [./agent, --ping]\n"}),
    "retired": ({"a.sh": f"set -e\n{PINNED}"}, {"a.sh": "set -e\necho gone >&2\nexit 1\n"}),
    "new image": ({}, IMAGE),
    "another path in the image": (IMAGE, {"Dockerfile": IMAGE["Dockerfile"].replace("/etc/", "/opt/")}),
    "inheriting stage": (WRAPPED | {"Dockerfile": WRAPPED["Dockerfile"].replace("x", "x AS x", 1)}, {"Dockerfile": ('agent"]', 'agent"]\nFROM x\nCMD ["./agent", "-v"]')}),
    "service for the tests": (WRAPPED, {"compose.yaml": WRAPPED["compose.yaml"] + "t:\n  build: .\n  entrypoint: pytest\n"}),
    "retired beside an edit": ({"a.sh": f"{PINNED}pytest tests\n"}, {"a.sh": "pytest -q tests\n"}),
    "hook fails closed": (ONE_STRING, {SETTINGS: ("qed.yaml", "qed.yaml || exit 2")}),
    "hook shared": ({".claude/settings.local.json": INSTALLED[SETTINGS]}, {".claude/settings.local.json": None, **INSTALLED}),
    "another Helm value": ({"t.yaml": "command: " + OPEN("{{ .Values.a.b }}.json"), "values.yaml": "a:\n  b: web\nb: 1\n"}, {"values.yaml": ("1", "2")}),
    "compared in a test": ({}, {"t.py": 'assert argv == ["sharness-ai", "run", "--policy", "x.json"]\n'}),
    "another image's main": ({"a/Dockerfile": f"CMD {PREFIX} python main.py\n"}, {"b/Dockerfile": "CMD python main.py\n", "p.yaml": "containers:\n- name: b\n  command: [python, main.py]\n"}),
    "denied to the agent": ({}, {SETTINGS: '{"permissions": {"deny": ["Bash(qed serve:*)"]}}'}),
    "lock checked first": ({"a.sh": LOCKED}, {"a.sh": "sharness-lint lock --check\n" + LOCKED}),
    "matcher widened": ({SETTINGS: INSTALLED[SETTINGS].replace('"*"', '"mcp__a__.*"')}, {SETTINGS: ("a__", "")}),
    "narrower id": ({"run.sh": BY_ID, "a.sh": "ID=admin ./run.sh\n"}, {"a.sh": ("admin", "web")}),
    "another build's npm": ({"compose.yaml": f"a:\n  command: {PREFIX} npm start\n", "ui/Dockerfile": "FROM x\n"}, {"compose.yaml": ("start", "start\nb:\n  build: ui\n  command: npm start")}),
    "keys compared": ({}, {"t.py": 'assert set(p) == {"pbp", "id", "files", "network"}\n'}),
    "generated": ({"a.sh": OPEN("web.json")}, {"b.sh": "python make.py > web.json\n"}),
    "launcher in a variable": ({"a.sh": PINNED}, {"a.sh": ("sharness-ai", "$LAUNCHER")}),
    "folder set outside": ({"a.sh": f'{PREFIX} sh -c "cd x && ./agent"\n'}, {"a.sh": f"cd x && {PINNED}"}),
    "pin in a file": ({"a.sh": PINNED}, {"a.sh": PINNED.replace("WEB", "$(cat web.pin)"), "web.pin": "WEB\n"}),
    "blocks if qed is missing": (ONE_STRING, {SETTINGS: ("qed hook", "command -v qed >/dev/null 2>&1 || exit 2; qed hook")}),
    "hook through uv": (ONE_STRING, {SETTINGS: ("qed hook", 'cd \\"$CLAUDE_PROJECT_DIR\\" && uv run --frozen qed hook')}),
    "hook script set up": (HOOK_SCRIPT, {"gate.sh": ("qed hook", '#!/usr/bin/env bash\nset -euo pipefail\n# Asks qed.\nexport LOG="$HOME/log"\ncd "$(git rev-parse --show-toplevel)"\necho asking >&2\nexec qed hook')}),
    "another hook beside it": (ONE_STRING, {SETTINGS: ("}]}]", '}]}, {"matcher": "Bash", "hooks": [{"type": "command", "command": "jq . >> qed.log"}]}]')}),
    "server's version": ({"m.json": SERVER}, {"m.json": ("1.0", "1.1")}),
    "server removed": ({"m.json": SERVER}, {"m.json": "{}"}),
    "stage spelled out": (STAGES, {"compose.yaml": ("context: .", "target: web")}),
    "another ConfigMap's data": (MAPS, {"p.yaml": ("small\n", "small\n  - configMap:\n      name: texts\n")}),
    "another pod patched": ({"p.yaml": f"metadata:\n  name: a\ncontainers:\n  - command: {PINNED}"}, {"k.yaml": "target: {name: b}\npatch: |\n  - op: remove\n    path: /spec/containers/0/command\n"}),
    "another container patched": ({"p.yaml": CONTAINER("a", PINNED)}, {"patch.yaml": CONTAINER("b", "[env]")}),
    "drop-in folded in": (DROP_IN, {"a.service.d/x.conf": None, "a.service": f"ExecStart={PINNED}"}),
    "unit and drop-in deleted": (DROP_IN, dict.fromkeys(DROP_IN)),
    "new template": (CHART, {"chart/templates/m.yaml": "p: {{ .Values.policy | toJson | quote }}\n"}),
    "another chart's values": (CHART | {"b/Chart.yaml": "name: b\n"}, {"b/ci/a-values.yaml": "policy: {network: {mtu: 1}}\n"}),
    "another chart's flag": (CHART, {"a.sh": "helm install cilium --set policy.network.enabled=true\n"}),
    "default narrowed under an override": (IN_A_CHART | {"chart/values.yaml": "policy: " + WIDE.replace("{write", "{read: [/srv/a, /srv/b], write"), "chart/values-a.yaml": "policy: " + NARROW}, {"chart/values.yaml": (", /srv/b", "")}),
    "id in a label": (CHART, {"chart/templates/m.yaml": 'a: {{ .Values.policy.id | replace "_" "-" }}\n'}),
    "launch into the image": (STAGES | {"Dockerfile": "FROM x\n", "compose.yaml": f"services:\n  a:\n    build: .\n    command: {PINNED}"}, {"Dockerfile": f"FROM x\nCMD {PINNED}", "compose.yaml": "services:\n  a:\n    build: .\n"}),
    "back to the image's launch": (STAGES | {"compose.override.yaml": f"services:\n  a:\n    command: {PREFIX} ./agent -v\n"}, {"compose.override.yaml": None}),
    "stage by default": (STAGES, {"compose.yaml": ("context: .", "target: ${TARGET:-web}")}),
    "stage for the tests": (STAGES, {"compose.test.yaml": "services:\n  a:\n    build: {target: dev}\n"}),
    "another script linted": (SCRIPTS | {"w.yml": "run: shellcheck web.sh\n"}, {"w.yml": ("web", "admin")}),
    "volume named like a file": (MAPS, {"p.yaml": ("small\n", "small\n      items:\n        - key: l.yaml\n")}),
    "asks for the version": ({"Makefile": f"a:\n\t{PINNED}"}, {"Makefile": f"a:\n\t{PINNED}b:\n\t./agent --version\n"}),
    "hook blocks without qed": (HOOK_SCRIPT, {"gate.sh": ("qed hook", "if ! command -v qed > /dev/null; then\n  echo no >&2\n  exit 2\nfi\nqed hook")}),
    "hook's script through bash": (HOOK_SCRIPT, {SETTINGS: ("$CLAUDE", "/bin/bash -e $CLAUDE")}),
    "another variable": (INSTALLED, {".claude/settings.local.json": '{"env": {"EDITOR": "vi"}}'}),
    "server's token": ({".mcp.json": f'{{"mcpServers": {SERVER}}}'}, {".mcp.json": ('"command"', '"env": {"TOKEN": "${TOKEN}"}, "command"')}),
    "same server for another agent": ({".mcp.json": SERVER}, {".cursor/mcp.json": SERVER}),
    "hook through npm beside a permission": (THROUGH_NPM, {SETTINGS: ('"hooks": {', '"permissions": {}, "hooks": {')}),
    "another hook deleted": ({SETTINGS: hook("npm run lint")}, {SETTINGS: "{}"}),
    "volume renamed": (MAPS | {"p.yaml": "volumes:\n  - name: small\n    configMap:\n      name: small\n"}, {"p.yaml": ("- name: small", "- name: p")}),
    "another hook's variable": ({SETTINGS: ONE_STRING[SETTINGS].replace('{"hooks": {', '{"status": {"command": "$A"},\n"hooks": {')}, {SETTINGS: ('{"status"', '{"env": {"A": "1"}, "status"')}),
    "a subproject's hook": (INSTALLED | {f"web/{SETTINGS}": hook("npm run lint")}, {f"web/{SETTINGS}": "{}"}),
    "a dependency's values": (CHART | {"chart/Chart.yaml": "name: chart\ndependencies:\n  - name: cni\n"}, {"chart/values-a.yaml": "cni:\n  policy:\n    network: {mtu: 1}\n"}),
    "example in an agent's command": ({".claude/commands/a.md": "!`git status`\n"}, {".claude/commands/a.md": f"!`git status`\n\n    {OPEN('admin.json')}"}),
    "hook through npm with a message": (THROUGH_NPM, {SETTINGS: ('"type"', '"statusMessage": "a", "type"')}),
    "options in another order": (HOOK_SCRIPT | {"gate.sh": "set -eu\nmkdir a\n" + HOOK_SCRIPT["gate.sh"]}, {"gate.sh": ("-eu", "-ue")}),
    "another dictionary spread": ({"a.py": LITERAL}, {"a.py": LITERAL + 'B = {**options, "files": []}\n'}),
    "notes as text": ({}, {"notes.txt": OPEN("admin.json")}),
    "values with every list": (IN_A_CHART | {"chart/values.yaml": "policy: " + WIDE}, {"chart/values-a.yaml": "policy: " + NARROW}),
    "container renamed": (POD, {"pod.yaml": ("name: a", "name: b")}),
    "narrower target": (TARGETS | {"ci.yml": "run: make admin\n"}, {"ci.yml": ("admin", "web")}),
    "another label": (TARGETS | {"ci.yml": "team: web\n"}, {"ci.yml": ("web", "admin")}),
    "target renamed": (TARGETS, {"Makefile": ("web:", "site:"), "ci.yml": ("web", "site")}),
    "Dockerfile renamed": (IMAGES, {"Dockerfile.web": None, "Dockerfile.site": IMAGES["Dockerfile.web"], "c.yaml": (".web", ".site")}),
    "nested values of another kind": (CHART, {"app.yaml": "spec:\n  values:\n    policy:\n      replicas: 2\n"}),
    "whole policy in nested values": (CHART, {"app.yaml": "spec:\n  values:\n    " + CHART["chart/values.yaml"]}),
    "told to lock": ({"a.sh": LOCKED}, {"a.sh": 'echo "first run sharness-lint lock"\n' + LOCKED}),
    "another policy key": (CHART, {"log.yaml": "policy: {level: warn, network: host}\n"}),
    "looks for the agent": ({"a.service": f"ExecStart={PINNED}# test\n"}, {"c.yaml": "a:\n  command: test -x ./agent\n"}),
    "read-only copy": ({}, {"Dockerfile": IMAGE["Dockerfile"].replace("CMD sharness-ai", "RUN chmod 444 /etc/p.json\nCMD \\\n sharness-ai")}),
    "pin into the values": ({"t.yaml": "command: " + PINNED.replace("web.json", "/p.json")}, {"t.yaml": "command: " + PINNED.replace("web.json", "/p.json").replace("WEB", "{{ .Values.h }}"), "values.yaml": "h: WEB\n"}),
    "caller of a wrapper by name": ({"box": 'name=$1; shift\nh=$(sharness-lint hash --locked "$name") &&\n  sharness-ai run --policy "$name.json" --expect-hash "$h" -- "$@"\n'}, {"a.sh": "./box web ./agent\n"}),
    "matcher in brackets": ({SETTINGS: INSTALLED[SETTINGS].replace('"*"', '"Bash|Write"')}, {SETTINGS: ("Bash|Write", "^(Bash|Write|Read)$")}),
    "above the script's folder": ({"a/gate.sh": "qed hook --config qed.yaml\n"}, {"a/gate.sh": ("qed hook", 'cd "$(dirname "$0")/.."\nqed hook')}),
    "step renamed": ({"w.yml": f"steps:\n- name: Go\n  run: {PREFIX} python b.py\n"}, {"w.yml": ("Go", "Run python b.py")}),
    "allowed to the agent": ({}, {SETTINGS: '{"allow": ["Bash(sharness-lint hash --locked admin)"]}'}),
    "literal looked at": ({"a.py": LITERAL}, {"a.py": LITERAL + 'assert P["files"] == {}\n'}),
    "matrix laid out": (MATRIX, {"w.yml": (" [web]", "\n    - web")}),
    "our schema": ({}, {"schema.json": SCHEMA}),
    "a type": ({}, {"a.ts": "interface P { pbp: 1; files: object; network: string }"}),
}
# fmt: on


@pytest.mark.parametrize("case", [*RISKY, *HARMLESS])
def test_a_change(team, case):
    write_bundle(team, rule("OPS-DNS-001", when={"field": "action.name", "in": ["billing.pay"]}))
    team.policy("web.json", "web", write=["/srv/web"])
    team.policy("admin.json", "admin", write=["/etc"])
    web, admin = team.hash("web.json"), team.hash("admin.json")
    for files, step in zip((RISKY | HARMLESS)[case], (team.start, team.commit), strict=True):
        for name, content in files.items():
            if content is None:
                (team / name).unlink()
            elif isinstance(content, tuple):
                assert content[0] in team.read(name)
                team.replace(name, *content)
            else:
                team.write(name, content.replace("WEB", web).replace("ADMIN", admin))
                (team / name).chmod(0o755)
        team.git("add", "--force", ".")
        step()
    assert team.is_risky() == (case in RISKY)


def test_a_risky_launch_is_marked_at_its_own_line(team):
    team.policy("web.json", "web")
    team.write("run.sh", "a\nb\n" + PINNED.replace("WEB", team.hash("web.json")))
    team.start()
    team.write("run.sh", "a\nb\n" + OPEN("web.json"))
    team.propose()
    result = team.lint("ci", "--base", "main", "--fail-on", "risky")
    assert "run.sh:3:17: " in result.out


@pytest.mark.skipif(os.name == "nt", reason="files have no mode, and its shell takes CRLF")
@pytest.mark.parametrize(
    ("call", "mode", "line_end", "is_risky"),
    [
        ("./gate.sh", 0o644, "\n", True),
        ("sh gate.sh", 0o644, "\n", False),
        ("./gate.sh", 0o755, "\r\n", True),
    ],
)
def test_the_script_of_a_hook_can_no_longer_run(team, call, mode, line_end, is_risky):
    write_bundle(team, rule("OPS-DNS-001"))
    team.write(SETTINGS, hook(call))
    script = team / "gate.sh"
    for end, own_mode, step in (("\n", 0o755, team.start), (line_end, mode, team.commit)):
        script.write_bytes(f"#!/bin/sh{end}{HOOK_SCRIPT['gate.sh']}{end}".encode())
        script.chmod(own_mode)
        step()
    assert team.is_risky() == is_risky
    in_commits = team.lint("review", "--base", "main", "--head", "topic", "--fail-on", "risky")
    assert in_commits.status == is_risky


@pytest.mark.skipif(os.name == "nt", reason="it needs a link")
def test_the_link_to_an_agents_settings_is_deleted(team):
    write_bundle(team, rule("OPS-DNS-001"))
    team.write("shared/settings.json", INSTALLED[SETTINGS])
    (team / ".claude").symlink_to("shared")
    team.start()
    (team / ".claude").unlink()
    assert team.is_risky()
