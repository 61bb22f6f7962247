"""The server beside other tools, and what it offers beyond diagnostics."""

import json
import os

import pytest
from editor import Editor
from gates import grants

from sharness_lint import check_bytes

WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}}
DYNAMIC = {"dynamicRegistration": True}


@pytest.fixture
def editor(team):
    offers = {
        "textDocument": {"formatting": DYNAMIC},
        "workspace": {"didChangeWatchedFiles": DYNAMIC},
    }
    started = Editor(team.path, capabilities=offers)
    yield started
    started.stop()


def sent(editor, method):
    return [message["params"] for message in editor.received if message.get("method") == method]


def actions(editor, uri, *only):
    context = {"diagnostics": [], "only": only}
    return editor.request(
        "textDocument/codeAction", textDocument={"uri": uri}, range=WHOLE, context=context
    )


def test_it_is_a_formatter_for_policies_alone_and_does_not_watch_gits_lock(editor, team):
    editor.open(team / "package.json", "{}")
    uri = editor.open(team / "[a].json", grants("a"))
    watching, formatting = (
        own["registrations"][0] for own in sent(editor, "client/registerCapability")
    )
    assert not editor.capabilities["documentFormattingProvider"]
    assert formatting["registerOptions"]["documentSelector"][0]["pattern"].endswith("/?a?.json")
    assert "lock}" not in json.dumps(watching)
    editor.close(uri)
    assert sent(editor, "client/unregisterCapability")


def test_approving_takes_the_saved_file_alone_and_never_writes_in_git(editor, team):
    for name in "ab":
        team.policy(f"{name}.json", name)
    team.start()
    for name in "ab":
        team.policy(f"{name}.json", name, write=["/srv/saved"])
    os.utime(team / "policies.lock", (1, 1))
    index, uri = (team / ".git/index").read_bytes(), editor.open(team / "a.json")
    editor.change(uri, grants("a", write=["/srv/unsaved"]))
    (action,) = actions(editor, uri)
    assert not action["isPreferred"] and actions(editor, uri, "source.fixAll") == []
    editor.request("workspace/executeCommand", **action["command"])
    assert "Approved a.json" in sent(editor, "window/showMessage")[0]["message"]
    assert (team / ".git/index").read_bytes() == index
    assert team.found() == [("b.json", "policy-changed")]


def test_approving_does_not_pass_a_guardrail(editor, team):
    team.settings("[[guardrails]]\nforbid.ports = [8080]")
    team.start()
    team.policy("a.json", "a", ports=[8080])
    before, (action,) = team.read("policies.lock"), actions(editor, editor.open(team / "a.json"))
    editor.request("workspace/executeCommand", **action["command"])
    assert "Not approved" in sent(editor, "window/showMessage")[0]["message"]
    assert team.read("policies.lock") == before


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("lock = true\r\nexclud = []", ["exclud"]),
        ("lock = true\r\nstrict = yes", ["y"]),
        ('ignore = ["PBP3", "nope"]', ['"nope"']),
        ('[[guardrails]]\nceiling = "gone.json"', ["ceiling"]),
        ('[[exceptions]]\npolicy = "a"\nreason = "r"\nrule = "nope"', ["rule"]),
        ("lock = true", []),
    ],
)
def test_settings_are_checked_as_they_are_typed(editor, team, text, marked):
    assert [
        own for _, own in editor.marks(editor.open(team / "sharness-lint.toml", text))
    ] == marked


def test_the_starters_can_start_a_program_and_are_routine(editor, team):
    offline, online = (
        i["textEdit"]["newText"] for i in editor.ask("completion", team / "a.json", "|")
    )
    assert "/etc/resolv.conf" in online and "/etc/ssl/certs" in online
    for text in (offline, online):
        team.write("a.json", text)
        assert check_bytes(text.encode()) == team.found("--select", "cannot-start") == []
        assert team.lint("review", "--fail-on", "risky").status == 0


def test_a_misspelt_value_is_guessed(editor, team):
    team.settings('qed-builtin = "none"')
    team.write("qed.yaml", "default_verdict: BLOK\n")
    uri = editor.open(team / "qed.yaml")
    assert editor.fixes(uri) == {'Write "BLOCK"': "default_verdict: BLOCK\n"}


def test_policies_in_yaml_and_level_documents_get_the_commands_findings(editor, team):
    team.write("k8s.yaml", f"a: {json.dumps(grants('a', write=['/srv/a']))}")
    team.start()
    uri = editor.open(team / "k8s.yaml")
    editor.change(uri, team.read("k8s.yaml").replace("/srv/a", "/proc"))
    assert ("PBP306", '\\"/proc\\"') in editor.marks(uri) and editor.codes(uri).count("PBP401") == 2
    team.write("l.json", '{"pbp": 1, "level": 5, "contain": {"agent": "a b", "workspace": "w"}}')
    assert editor.codes(editor.open(team / "l.json")) == [
        f["code"] for f in team.findings("l.json")
    ]


def test_a_launch_is_checked_as_it_is_typed(editor, team):
    team.policy("web.json", "web")
    pinned = f"sharness-ai run --policy web.json --expect-hash {team.hash('web.json')} -- x\n"
    uri = editor.open(team.write("run.sh", pinned))
    assert editor.codes(uri) == []
    editor.change(uri, pinned.replace(" -- ", " --best-effort -- "))
    assert editor.codes(uri) == ["PBP802"]
