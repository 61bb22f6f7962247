"""Policies inside YAML, scripts and templates."""
# ruff: noqa: E501 (each sample file stays on one line)

import json
import textwrap

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from strategies import YAML_SPLINTERS, damaged, policies

from sharness_lint import policy_hash
from sharness_lint.engine.inventory.contents import contents_of
from sharness_lint.formats.embedded.in_yaml import policies_in_yaml
from sharness_lint.formats.embedded.shapes import has_placeholder

WEB = {"pbp": 1, "id": "web", "files": {"write": ["/srv/web"]}, "network": "none"}
ADMIN = WEB | {"id": "admin", "files": {"write": ["/etc"]}}
TEXT = json.dumps(WEB, indent=2)


def config_map(**policies):
    parts = (
        f"  {k}.json: |\n{textwrap.indent(json.dumps(p, indent=2), '    ')}\n"
        for k, p in policies.items()
    )
    return "kind: Pod\n---\nkind: ConfigMap\ndata:\n" + "".join(parts)


SPELLINGS = {
    "block": config_map(web=WEB),
    "crlf": "\ufeff# é😀\n" + config_map(web=WEB).replace("\n", "\r\n"),
    "folded": "a: >-\n" + textwrap.indent(TEXT, "  "),
    "double": f"a: {json.dumps(TEXT)}",
    "single": f"- a: '{json.dumps(WEB)}'",
    "mapping": yaml.safe_dump({"a": [WEB]}),
    "flow": f"a: {json.dumps(WEB)}",
    "merged": "base: &base {network: none, files: {write: [/srv/web]}}\na: {<<: *base, pbp: 1, id: web}",
    "escaped": yaml.safe_dump({"a": WEB}).replace("pbp", '"\\x70bp"'),
    "template": "name: {{ .Release.Name }}-a\n{{- if .Values.on }}\n" + config_map(web=WEB)[14:],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_has_the_hash_of_its_json_and_its_own_positions(folder, name):
    folder.write("a.yaml", SPELLINGS[name])
    assert folder.lint("hash", "a.yaml").out.strip() == policy_hash(TEXT.encode())
    folder.replace("a.yaml", "/srv/web", "/srv/web/")
    before = folder.read("a.yaml")
    (finding,) = folder.findings("--fix", "--unsafe-fixes")
    line = before.splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 : finding["end_column"] - 1].strip('\\"') == "/srv/web/"
    assert folder.read("a.yaml") == before and not finding["fixable"]


@given(policies(), st.sampled_from([None, "'", '"', "|", ">"]))
def test_any_policy_keeps_its_hash_in_any_style(policy, style):
    text = json.dumps(policy, indent=1)
    found = policies_in_yaml(yaml.safe_dump({"a": text}, default_style=style)).values()
    expected = [] if has_placeholder(text) else [policy_hash(text.encode())]
    assert [policy_hash(part.file.data) for part in found] == expected


@given(damaged(st.sampled_from([text.encode() for text in SPELLINGS.values()]), YAML_SPLINTERS))
def test_any_bytes_as_yaml(data):
    text = data.decode(errors="surrogateescape")
    for part in contents_of("/a.yaml", "/", text)[0]:
        for fault in part.file.errors:
            start, end = part.placed(fault).span_in(part)
            assert 0 <= start <= end <= len(text)


@pytest.mark.parametrize("port", ["0443", "0x16", "1_000", "'443'", "4.43e2"])
def test_a_number_that_parsers_read_differently_is_refused(folder, port):
    folder.write(
        "a.yaml", f"{{pbp: 1, id: a, files: {{}}, network: {{connect_tcp_ports: [{port}]}}}}"
    )
    assert folder.found() == [("a.yaml", "wrong-type")]


def test_a_file_with_several_is_approved_whole_or_by_id(team):
    team.write("k8s.yaml", config_map(web=WEB, admin=ADMIN))
    assert "does not track" in team.lint("lock", "k8s.yaml").err
    team.start()
    team.replace("k8s.yaml", '"none"', '"none", "notes": "x"')
    team.lock("--id", "web")
    assert [finding["policy"] for finding in team.findings("--select", "PBP4")] == ["admin"]
    team.lock("k8s.yaml")
    assert team.found("--select", "PBP4") == [] and len(team.json("list")["policies"]) == 2


def test_it_is_guarded_in_the_hook(team):
    team.settings('[[guardrails]]\nforbid.write = ["/etc"]')
    team.write("k8s.yaml", config_map(admin=ADMIN))
    team.git("add", "-A")
    assert "k8s.yaml:11:11: PBP502" in team.hook().out


def test_a_copy_is_the_same_policy_until_it_differs(team):
    team.write("web.json", TEXT)
    team.start()
    team.write("k8s.yaml", config_map(web=WEB))
    assert team.review() == [] and team.found() == []
    team.replace("k8s.yaml", "/srv/web", "/srv/other")
    assert ("k8s.yaml", "duplicate-id") in team.found()


def test_a_policy_cannot_hide_in_base64(team):
    team.write("k8s.yaml", config_map(web=WEB))
    team.start()
    team.write("k8s.yaml", "binaryData:\n  web.json: H4sIAAAAAAAAA6tWKkgqULIyrAUA\n")
    assert team.is_risky()


@pytest.mark.parametrize(
    ("key", "path"), [("web", "k8s.yaml"), ("other", "k8s.yaml"), ("web", "new.yaml")]
)
def test_a_place_cannot_take_a_copy_of_a_wider_approved_policy(team, key, path):
    team.write("admin.json", json.dumps(ADMIN))
    team.write("k8s.yaml", config_map(web=WEB))
    team.start()
    (team / "k8s.yaml").unlink()
    team.write(path, config_map(**{key: ADMIN}))
    assert ("admin", "replaced", "mixed") in team.review() and team.is_risky()


UNREAD = {
    "make.py": 'P = {"pbp": 1, "id": name, "files": {"write": ["/srv/web"]}, "network": "none"}',
    "build.py": 'p = dict(pbp=1, id="a", files={"write": ["/srv/web"]}, network="none")',
    "main.tf": 'content = jsonencode({\n  pbp = 1\n  files = { write = ["/srv/web"] }\n})',
    "make.js": 'const p = { pbp: VERSION, files: { write: ["/srv/web"] }, network };\nq = {network: 1}',
    "make.go": 'type P struct {\n V int `json:"pbp"`\n F F `json:"files"`\n N N `json:"network"`\n} // /srv/web',
    "heredoc.sh": f"cat <<EOF\n{TEXT.replace('/srv/web', '/srv/web/$X')}\nEOF",
    "p.json.j2": TEXT.replace('"web"', "{{ name }}"),
    "chart/files/p.json": TEXT.replace('"web"', "{{ .Values.id }}"),
    "chart/templates/a.yaml": config_map(web=WEB | {"id": "{{ .Values.id }}"}),
    "compose.yaml": config_map(web=WEB | {"id": "${ID}"}),
    "profile.json": json.dumps({"pbp": 1, "profile": "a", "template": WEB}),
}


def test_what_cannot_be_read_is_counted_and_risky_to_add_or_change(team):
    team.write("chart/Chart.yaml", "name: a")
    team.write("web.json", TEXT)
    team.start()
    for name, text in UNREAD.items():
        team.write(name, text)
    assert team.review() == [(name, "unread", "wider") for name in sorted(UNREAD)]
    assert f"no problems ({len(UNREAD)} unread" in team.lint().out
    team.land()
    for name in UNREAD:
        team.replace(name, "/srv/web", "/etc")
    assert team.review() == [(name, "unread", "wider") for name in sorted(UNREAD)]
    team.land()
    team.git("mv", "make.py", "moved.py")
    assert team.review() == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", f"cat <<'EOF'\n{TEXT}\nEOF\n"),
        ("a.py", f"P = {WEB!r}\n"),
        ("a.json", f'{{"a": {TEXT}}}'),
    ],
)
def test_a_whole_literal_is_compared_and_other_edits_pass(team, name, text):
    team.write(name, text)
    team.start()
    team.write(name, text + "\n\n")
    assert team.review() == []
    team.replace(name, "/srv/web", "/srv")
    assert team.review() == [("web", "changed", "wider")]


def test_prose_comments_excluded_files_and_sports_stay_silent(team):
    team.settings('exclude = ["tools"]')
    team.start()
    team.write("tools/make.py", UNREAD["make.py"])
    team.write("README.md", f"```json\n{TEXT}\n```")
    team.write("values.yaml", textwrap.indent(SPELLINGS["mapping"], "# "))
    team.write("nfl.py", 'pbp = load("pbp")\nfiles = [{"pbp": pbp, "week": 1}]')
    team.write("nfl.yaml", "pbp: true\nfiles: [a.csv]\nintegrity: sha512-ab/pbp+c")
    assert team.review() == [] and "unread" not in team.lint().out


def test_a_change_cannot_exclude_its_own_generator(team):
    team.start()
    team.settings('exclude = ["tools"]')
    team.write("tools/make.py", UNREAD["make.py"])
    assert team.is_risky()
