"""The language server, as an editor meets it."""

import json
import sys
from pathlib import Path

import pytest
from bundles import CONFIG, dump, rule, write_bundle
from editor import Editor, framed
from markdown_it import MarkdownIt
from support import policy

BOM = "\ufeff"
FAULTY = policy("a", read=["data"])


@pytest.fixture
def start(tmp_path):
    editors = []

    def start(**options):
        editors.append(Editor(tmp_path, **options))
        return editors[-1]

    yield start
    for editor in editors:
        editor.stop()


@pytest.fixture
def editor(start):
    return start()


def ports(*numbers):
    return policy("a", network={"connect_tcp_ports": list(numbers)})


def test_diagnostics_are_the_commands(editor, project):
    text = policy("a", read=["data", "/x/"], write=["/"], process={"max_pids": 64.0}, nots="")
    shown = editor.shown[editor.open(project.write("a.json", text))]
    assert len(shown) > 3
    for diagnostic, finding in zip(shown, project.findings(), strict=True):
        line, column = (number + 1 for number in diagnostic["range"]["start"].values())
        assert diagnostic["code"] == finding["code"]
        assert (line, column) == (finding["line"], finding["column"])
        assert finding["message"].startswith(diagnostic["message"].split("\n")[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_in_each_encoding_and_line_ending(start, folder, encoding):
    editor = start(encoding=encoding)
    assert editor.capabilities["positionEncoding"] == encoding
    text = '{"pbp": 1,\n"id": "a", "network": "none",\n'
    text += '"notes": "😀\u2028\x85é%s", "files": {"read": ["/x/"]}}'
    for end in ("\n", "\r\n", "\r"):
        for odd in ("", "\ud800", "\udcc3\udca9"):
            uri = editor.open(folder / "a.json", text.replace("\n", end) % odd)
            assert editor.marks(uri)[-1] == ("PBP208", '"/x/"')
            assert editor.fixes(uri) == {'Write "/x"': editor.texts[uri].replace("/x/", "/x")}


def test_a_byte_order_mark_hidden_or_sent(editor, folder):
    text = FAULTY.replace("\n", "")
    uri = editor.open(folder.write("a.json", BOM + text))
    assert editor.marks(uri) == [("PBP102", ""), ("PBP207", '"data"')]
    assert editor.fixes(uri) == {}
    editor.change(uri, BOM + text)
    assert editor.marks(uri) == [("PBP102", ""), ("PBP207", '"data"')]
    assert list(editor.fixes(uri).values()) == [text]


def test_gains_are_marked_before_saving(editor, project):
    path = project.write("a.json", ports(443, 80))
    project.lock()
    lock, uri = project.read("policies.lock"), editor.open(path)
    assert editor.codes(uri) == []
    editor.change(uri, ports(443, 8443))
    assert editor.marks(uri) == [("PBP401", '"a"'), ("PBP401", "8443")]
    editor.change(uri, ports(443))
    assert editor.marks(uri) == [("PBP401", '"a"')]
    assert project.read("policies.lock") == lock


def test_a_lock_and_settings_count_as_saved_and_from_the_next_edit(editor, repo):
    path = repo.write("a.json", ports(443))
    repo.lock()
    uri = editor.open(path, ports(444))
    editor.open(repo / "sharness-lint.toml", "lock = false")
    assert editor.change(uri, ports(444))
    repo.write("a.json", ports(444))
    repo.lock()
    assert not editor.change(uri, ports(444))
    repo.write("sharness-lint.toml", "nonsense = 1")
    assert [d["code"] for d in editor.change(uri, FAULTY)] == ["PBP413"]
    assert not editor.codes(editor.open(repo / "package.json", "{}"))
    repo.write("sharness-lint.toml", 'exclude = ["a.json"]')
    assert not editor.change(uri, FAULTY)


def test_a_fault_of_the_lock_is_shown_there_until_it_is_mended(editor, repo):
    path = repo.write("a.json", ports(443))
    repo.lock()
    repo.save()
    sound, lock = repo.read("policies.lock"), (repo / "policies.lock").as_uri()
    repo.replace("policies.lock", "[443]", "[444]")
    uri = editor.open(path)
    assert editor.marks(lock, repo.read("policies.lock")) == [("PBP405", "network")]
    repo.write("policies.lock", sound)
    editor.change(uri, ports(443))
    assert editor.codes(lock) == []


def test_a_bundle_is_checked_with_its_unsaved_files(editor, project):
    write_bundle(project, rule())
    config = editor.open(project / "qed.yaml")
    new = editor.open(project / "rules/new.yaml", dump(rule()))
    assert editor.codes(new) == ["QED106"]
    editor.change(config, CONFIG.replace("[rules]", "[rules/a.yaml]"))
    assert editor.codes(new) == []
    editor.close(config)
    assert editor.codes(new) == ["QED106"]


def test_a_guardrail_holds_before_saving(editor, project):
    project.write("sharness-lint.toml", '[[guardrails]]\nceiling = "ceiling.json"\nreason = "r"')
    project.write("ceiling.json", policy("ceiling"))
    uri = editor.open(project / "a.json", policy("a", read=["/srv/a", "/opt"]))
    assert [text for _, text in editor.marks(uri)] == ['"/opt"']


def test_a_softened_rule_is_marked(editor, folder):
    write_bundle(folder, rule())
    folder.lock()
    uri = editor.open(folder / "rules/a.yaml")
    assert "PBP401" not in editor.codes((folder / "qed.yaml").as_uri())
    editor.change(uri, dump(rule(mode="shadow")))
    assert ("PBP401", "OPS-001") in editor.marks(uri)
    assert "PBP401" in editor.codes((folder / "qed.yaml").as_uri())


def test_closing_and_deleting_clear_a_bundles_other_files(editor, folder):
    write_bundle(folder, rule())
    other = folder.write("rules/b.yaml", dump(rule())).as_uri()
    uri = editor.open(folder / "qed.yaml")
    assert editor.codes(other) == ["QED106"]
    editor.close(uri)
    assert not any(editor.shown.values())
    editor.open(folder / "qed.yaml")
    (folder / "rules/b.yaml").unlink()
    editor.notify("workspace/didChangeWatchedFiles", changes=[{"uri": other, "type": 3}])
    editor.published(uri)
    assert editor.codes(other) == []


def test_uris_are_decoded_and_echoed(editor, folder):
    folder.write("[é] x/sharness-lint.toml", 'exclude = ["b.json"]')
    for spelling in ("%5b%c3%a9%5d%20x", "%5B%C3%A9%5D%20x", "[é]%20x"):
        home = f"{folder.path.as_uri()}/{spelling}"
        assert editor.codes(editor.open(f"{home}/a.json", FAULTY)) == ["PBP207"]
        assert editor.codes(editor.open(f"{home}/b.json", FAULTY)) == []


def test_a_file_is_checked_through_a_link(editor, folder):
    folder.write("real/a.json", policy("a"))
    folder.link("alias", "real")
    folder.link("real/b.json", "a.json")
    for name in ("alias/a.json", "real/b.json"):
        uri = editor.open(folder / name, FAULTY)
        assert editor.codes(uri) == ["PBP207"]
        editor.close(uri)


def test_an_untitled_buffer_goes_by_its_content(editor, tmp_path):
    (tmp_path / "sharness-lint.toml").write_text("lock = true")
    assert editor.codes(editor.open("untitled:1", FAULTY)) == ["PBP207"]
    assert editor.codes(editor.open("untitled:2", '{"a": 1,}')) == []
    assert editor.formatted(editor.open("untitled:3", policy("a"))).startswith('{"files"')


def test_other_and_excluded_files_are_left_alone(editor, project):
    project.write("sharness-lint.toml", 'exclude = ["fixtures"]')
    project.write("policies.lock", "damaged")
    texts = {"package.json": '{"a": 1.5,}', "fixtures/a.json": policy("a"), "ci.yaml": "a: ["}
    for name, text in texts.items():
        uri = editor.open(project / name, text)
        assert editor.formatted(uri) == text
        assert editor.fixes(uri, "source") == {}
    assert not any(editor.shown.values())


def test_each_file_finds_its_own_project(editor, folder):
    for name, port in (("one", 443), ("two", 444)):
        folder.write(f"{name}/a.json", ports(port))
        assert folder.lint("lock", cwd=name).status == 0
    assert not editor.codes(editor.open(folder / "one/a.json", ports(443)))
    assert editor.codes(editor.open(folder / "two/a.json", ports(443)))


def test_diagnostics_are_only_pushed(start):
    editor = start(capabilities={"textDocument": {"diagnostic": {}}})
    assert "diagnosticProvider" not in editor.capabilities


def test_fix_all_makes_only_safe_fixes(editor, folder):
    text = '{"pbp": 1, "id": "a", "files": {"read": ["/x/", "data",]}, "network": "none",}'
    uri = editor.open(folder / "a.json", text)
    (fixed,) = editor.fixes(uri, "source.fixAll").values()
    assert fixed == text.replace(",]", "]").replace(",}", "}")


def test_guesses_are_offered(editor, folder):
    folder.write("sharness-lint.toml", 'extend-select = ["PBP317"]')
    uri = editor.open(folder / "a.json", policy("a").replace("network", "netwrok"))
    fixes = editor.fixes(uri)
    assert fixes['Write "network"'] == policy("a")
    assert json.loads(fixes['Add "network": "none"'])["network"] == "none"
    for paths in (["/srv/x", "/srv"], ["/srv", "/srv/x"]):
        editor.change(uri, policy("a", read=paths))
        assert editor.fixes(uri) == {"Remove this entry": policy("a")}
    editor.change(uri, policy("a", network={}))
    assert [json.loads(text) for text in editor.fixes(uri).values()] == [json.loads(ports())]


def test_a_rules_nearest_key_is_offered(editor, folder):
    folder.write("qed.yaml", CONFIG)  # no git and no settings: the config alone marks the project
    text = dump(rule(severity="LOW"))
    uri = editor.open(folder / "rules/a.yaml", text.replace("severity", "severty"))
    assert editor.fixes(uri) == {'Write "severity"': text}


@pytest.mark.parametrize("style", ["canonical", "pretty", "keep"])
def test_formatting_is_what_fix_writes_and_then_settles(editor, folder, style):
    folder.write("sharness-lint.toml", f'style = "{style}"')
    uri = editor.open(folder.write("a.json", policy("a").replace('"none"', '"none",')))
    formatted = editor.formatted(uri)
    folder.lint("--fix")
    assert formatted == folder.read("a.json")
    for text in (formatted, formatted[:-5], FAULTY, ""):
        editor.change(uri, text)
        assert editor.request("textDocument/formatting", textDocument={"uri": uri}) == []


def test_hover(editor, folder):
    def hover(text, word):
        found = editor.ask("hover", folder / "a.json", text.replace(word, "|" + word, 1))
        return found["contents"]["value"]

    assert 'wider than "none"' in hover(ports(), "[]")
    assert "No lock" in hover(ports(443), '"id"')
    folder.write("a.json", ports(443))
    folder.lock()
    digest = folder.read("policies.lock").split('hash = "')[1][:71]
    assert f"`{digest}`\n\nLocked" in hover(ports(443), '"id"')
    assert f"locked as `{digest}`: wider" in hover(ports(443, 80), '"id"')
    page = MarkdownIt().render(hover(policy("a", read=["/` ![x](y) ``\n\n<b>"]), "!["))
    assert "<img" not in page and "<b>" not in page


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('{"pbp": 1, "id": "a", "|", "files": {}}', "layer notes network process"),
        ('{"pbp": 1, "files": {"read": ["{"], |}}', "write exec"),
        ('{"pbp": 1, "files": {"wr|', "read write exec"),
        ('{"pbp": 1, "process": {"no_new_privs": |}}', "true"),
        ('{"pbp": 1, "files": {"read": ["|"]}}', ""),
        ('{"name": "x", |}', ""),
    ],
)
def test_completion_in_a_policy(editor, folder, text, labels):
    assert [i["label"] for i in editor.ask("completion", folder / "a.json", text)] == labels.split()


def test_an_empty_file_is_offered_a_valid_policy(editor, folder):
    item, _ = editor.ask("completion", folder / "a.json", "|")
    uri = (folder / "a.json").as_uri()
    editor.change(uri, editor.edited(uri, [item["textEdit"]]))
    assert not any(d["severity"] == 1 for d in editor.shown[uri])
    assert editor.ask("completion", folder / "a.yaml", "|") == []


def test_completion_in_a_bundle(editor, folder):
    def labels(name, text):
        return [item["label"] for item in editor.ask("completion", folder / name, text)]

    write_bundle(folder, rule())
    for text, label in {
        "  sev|": "severity",
        "  verdict: |": "BLOCK",
        "  when: {field: action.n|": "action.name",
        "  when: {field: action.name, |}": "glob",
        "  when:\n    all:\n    - field: action.kind\n      equals: |": "shell",
        "  when:\n    all:\n    - field: action.kind\n      |": "not_in",
        "  applies_to:\n    environments: [dev, |]": "prod",
        "  applies_to: {kinds: [http]}\n  |": "when",
    }.items():
        assert label in labels("rules/a.yaml", f"- rule_id: OPS-001\n{text}"), text
    assert labels("qed.yaml", CONFIG + "mode: |") == ["shadow", "enforce"]
    assert "default_verdict" in labels("qed.yaml", CONFIG + "|")


def test_bad_messages_do_not_end_it(editor, folder):
    for body in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"jsonrpc": "2.0"}'):
        editor.send(framed(body))
    editor.send(b"Content-Length: many\r\n\r\nnoise")
    editor.notify("textDocument/didOpen", textDocument={"uri": "file:///a.json", "text": 1})
    editor.notify("$/cancelRequest")
    assert editor.answer("textDocument/hover")["error"]
    assert editor.answer("unknown")["error"]["code"] == -32601
    assert editor.codes(editor.open(folder / "a.json", FAULTY)) == ["PBP207"]


def test_stray_output_does_not_reach_the_editor(start, folder):
    program = (
        "import os, sys; from sharness_lint import cli; from sharness_lint.server import analysis;"
        "check = analysis.check; sys.argv[1:] = ['server', '--stdio'];"
        "analysis.check = lambda *a, **k: os.write(1, b'stray') and check(*a, **k); cli.run()"
    )
    editor = start(command=(sys.executable, "-c", program))
    assert editor.codes(editor.open(folder / "a.json", FAULTY)) == ["PBP207"]


@pytest.mark.skipif(sys.platform == "win32", reason="a pipe cannot be polled")
def test_queued_edits_are_linted_once(editor, folder):
    uri = editor.open(folder / "a.json", FAULTY)
    editor.received.clear()
    editor.send(b"".join(editor.typing(uri, FAULTY + " " * n) for n in range(5)))
    editor.published(uri)
    assert [m["params"]["version"] for m in editor.received if "method" in m] == [6]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_edits_leave_nothing_behind(editor, repo):
    def usage():
        process = Path("/proc", str(editor.process.pid))
        kibibytes = int((process / "status").read_text().split("VmRSS:")[1].split()[0])
        return kibibytes, len(list((process / "fd").iterdir()))

    path = repo.write("a.json", ports(443))
    repo.lock()
    uri, marks = editor.open(path), []
    for edits in (range(1, 300), range(300, 2000)):
        for number in edits:
            editor.change(uri, policy("a", read=[f"/srv/{number}"], notes="x" * 5000))
        marks.append(usage())
    assert marks[1][0] - marks[0][0] < 2048
    assert marks[1][1] == marks[0][1]


def test_the_exit_status_tells_whether_it_was_shut_down(start):
    polite, abrupt = start(), start()
    polite.request("shutdown")
    assert polite.answer("textDocument/hover")["error"]["code"] == -32600
    for editor, status in ((polite, 0), (abrupt, 1)):
        editor.notify("exit")
        assert editor.process.wait() == status


@pytest.mark.parametrize("text", ["", "[]", ports(443).replace('"pbp"', '"pbq"')])
def test_an_edit_that_unmakes_a_locked_policy_is_reported(editor, project, text):
    path = project.write("a.json", ports(443))
    project.lock()
    uri = editor.open(path)
    editor.change(uri, text)
    assert editor.codes(uri) == ["PBP403"]


def test_a_damaged_lock_is_told_in_the_policy(editor, project):
    path = project.write("a.json", ports(443))
    project.lock()
    project.write("policies.lock", "<<<<<<< HEAD\n" + project.read("policies.lock"))
    assert editor.codes(editor.open(path, ports(443, 8443))) == ["PBP406"]
