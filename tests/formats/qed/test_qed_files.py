"""Finding a bundle's config and all of its rules, and taking a change through the gate."""

import os

import pytest
from bundles import CONFIG, MemoryFiles, dump, rule, write_bundle
from support import Folder, policy, posix_only

from sharness_lint.core.finding import locate
from sharness_lint.formats.qed.bundle import Bundle, Context
from sharness_lint.formats.qed.pack import read_pack

LOCK = "policies.lock"
ENFORCED = "mode: enforce\n" + CONFIG
OUT_OF_REACH = [("qed.yaml", "out-of-reach")]


@pytest.fixture
def desk(team):
    write_bundle(team, rule(when={"field": "ts", "gt": 20000}))
    team.write("qed.yaml", ENFORCED)
    team.start()
    return team


def refusal(folder, config="qed.yaml"):
    hashed = folder.lint("hash", config)
    assert (hashed.status, hashed.out) == (1, "")
    return folder.found(config, "--no-lock")


def test_losing_the_mode_keeps_the_hash_and_is_a_widening(desk):
    before = desk.hash("qed.yaml")
    desk.write("qed.yaml", CONFIG)
    assert desk.hash("qed.yaml") == before
    (finding,) = desk.findings("lock", "--check")
    assert (finding["path"], finding["code"]) == ("qed.yaml", "PBP401")
    assert "wider (mode enforce -> shadow)" in finding["message"]
    assert desk.lint("review", "--fail-on", "wider").status == 1
    assert desk.review() == [("ops", "changed", "wider")]


def test_tightening_a_block_rule_passes_the_gate_and_loosening_does_not(desk):
    desk.replace("rules/a.yaml", "20000", "100")
    assert desk.gates() == [0, 0]
    desk.replace("rules/a.yaml", "100", "2000000")
    assert desk.gates() == [0, 1]
    assert "ts gt 20000 -> ts gt 2000000" in desk.lint("review", "--base", "main").out
    assert "when = 'ts gt 2000000'" in desk.read(LOCK)


def test_an_upgrade_outside_the_repository_is_told_from_the_bases_lock(team):
    team.write("../pack/a.yaml", dump(rule("AG-001")))
    write_bundle(team, pack="../pack")
    team.start()
    team.write("../pack/a.yaml", dump(rule("AG-001", mode="shadow")))
    assert team.review() == [("ops", "changed", "wider")]
    assert "AG-001: mode enforce -> shadow" in team.lint("review", "--base", "main").out


def test_no_report_shows_a_secret_of_a_one_line_config(desk):
    desk.write("qed.yaml", "{instance_id: ops, approvals: {webhook_url: hunter2}, policies: [.]}")
    desk.write("second/qed.yaml", "{evidence: {store: 'postgres:///hunter2'}}")
    said = [desk.lint(*command).text for command in ([], ["review"], ["--format=sarif"], ["lock"])]
    assert "PBP401" in said[0] and "QED204" in said[0] and "instance_id: ops" in said[0]
    assert "hunter2" not in "".join(said) + desk.read(LOCK)


@pytest.mark.parametrize("name", ["qed.yml", ".qed/qed.yaml"])
def test_other_homes_of_the_config(project, name):
    write_bundle(project, rule())
    expected = project.lint("hash", "qed.yaml").out
    project.write(name, CONFIG)
    (project / "qed.yaml").unlink()
    project.lock()
    assert project.lint("hash", "--locked", "ops").out == expected
    project.write(".qed/packs/a.yaml", "[1]")
    assert refusal(project, name) == [(".qed/packs/a.yaml", "invalid-catalogue")]


def test_a_config_that_the_settings_declare(team):
    write_bundle(team, rule())
    expected = team.hash("qed.yaml")
    (team / "qed.yaml").unlink()
    team.write("deploy/stack.yaml", "instance_id: ops\npolicies: [/etc/qed/no-such-rules]")
    team.settings('\n[[bundles]]\nconfig = "deploy/stack.yaml"')
    assert "[[bundles]]" in team.lint().out
    team.settings('policies = ["rules/"]')
    team.start()
    assert team.lint("hash", "--locked", "ops").out.strip() == expected
    team.write("rules/a.yaml", "")
    assert team.found("rules/a.yaml") == [("deploy/stack.yaml", "policy-changed")]
    team.replace("sharness-lint.toml", "rules/", "gone")
    assert refusal(team, "deploy/stack.yaml") == [("deploy/stack.yaml", "path-missing")]
    team.replace("sharness-lint.toml", "gone", "rules")
    (team / "deploy/stack.yaml").unlink()
    assert team.found() == [("deploy/stack.yaml", "unreadable-yaml")]


@pytest.mark.parametrize(
    ("text", "is_bundle"),
    [
        ("name: qed\non: push\njobs: {a: {mode: 1}}", False),
        ("kind: Service\n---\nkind: Deployment", False),
        ("name: qed\nmode: enforce", True),
        ("<<: {mode: enforce}", True),
        ("a: &a [*a]\n<<: {mode: enforce}", True),
        ("Default-Verdict: BLOCK", True),
        ("name: [\nmode: enforce", True),
        ("", True),
    ],
)
def test_another_tools_qed_yaml_is_left_alone_unless_it_is_named(folder, text, is_bundle):
    folder.write("a.json", policy("a"))
    folder.write("ci/qed.yaml", text)
    assert ("Checked 2 policies" in folder.lint("--qed-builtin=none").out) == is_bundle
    assert "Checked 1 policy" in folder.lint("ci/qed.yaml", "--qed-builtin=none").out


def test_a_config_that_loses_all_of_qeds_keys_does_not_slip_away(desk):
    desk.write("qed.yaml", "name: other")
    assert desk.gates() == [0, 1]


@posix_only
def test_an_editors_link_draws_no_finding_until_it_is_committed(desk):
    desk.link("rules/.#a.yaml", "me@box.100:200")
    assert desk.found() == []
    desk.commit()
    assert desk.found() == [("rules/.#a.yaml", "file-skipped")]


@posix_only
@pytest.mark.parametrize(
    "change",
    [
        "sed -i 's,rules],rules\\, ../away],' qed.yaml",
        "rm -r rules && ln -s ../away rules",
        "ln -s ../../away/b.yaml rules",
        "ln -s /etc/qed/no-such-file.yaml rules",
        "mkdir .qed && ln -s ../../away .qed/packs",
    ],
)
def test_what_lies_outside_is_neither_read_nor_left_out(project, change):
    write_bundle(project, rule())
    project.write("../away/b.yaml", "hunter2: [")
    assert project.run("sh", "-c", change).status == 0
    assert refusal(project) == OUT_OF_REACH


@posix_only
def test_an_entry_that_is_no_file(folder):
    write_bundle(folder)
    os.mkfifo(folder / "pipe")
    folder.write("qed.yaml", "policies: [rules, pipe]")
    assert refusal(folder) == [("qed.yaml", "unreadable-yaml")]


@posix_only
@pytest.mark.parametrize("ignored", ["a.yaml", "kept", "rules"])
def test_an_ignored_rule_file_cannot_be_locked(repo, ignored):
    write_bundle(repo, rule())
    (repo / "rules").rename(repo / "kept")
    repo.link("rules", "kept")
    repo.write(".gitignore", ignored)
    assert repo.found() == []
    assert repo.found("lock") == [("qed.yaml", "ignored-rule-file")]
    assert not (repo / LOCK).exists()


@pytest.fixture
def with_submodule(team):
    """Half of the rules are in a submodule below the listed folder."""
    origin = Folder(team / "../origin")
    origin.git("init", "-q")
    origin.write("deep/b.yaml", dump(rule("OPS-002")))
    origin.save()
    write_bundle(team, rule())
    team.git("-c", "protocol.file.allow=always", "submodule", "add", str(origin.path), "rules/sub")
    team.start()
    assert "OPS-002" in team.read(LOCK)
    return team


def test_a_clean_submodule_is_read_on_disk_in_the_hook_and_at_the_base(with_submodule):
    team = with_submodule
    assert team.found() == team.found("hook", "check") == []
    team.write("rules/sub/deep/b.yaml", dump(rule("OPS-002", mode="shadow")))
    team.git("commit", "-qam", "soften", cwd="rules/sub")
    assert team.found() == team.found("hook", "check") == OUT_OF_REACH
    team.git("add", "rules/sub")
    assert team.found() == team.found("hook", "check") == [("qed.yaml", "policy-changed")]
    assert team.review() == [("ops", "changed", "wider")]


@pytest.mark.parametrize(
    "change",
    [
        "git submodule deinit -q rules/sub",
        "echo [] > rules/sub/deep/b.yaml",
        "echo [] > rules/sub/new.yaml",
        "echo new.yaml > .git/modules/rules/sub/info/exclude && echo [] > rules/sub/new.yaml",
    ],
)
@pytest.mark.parametrize("entry", ["rules", "rules/sub/deep"])
def test_a_submodule_that_is_not_as_recorded(with_submodule, change, entry):
    team = with_submodule
    team.replace("qed.yaml", "[rules]", f"[{entry}]")
    team.approve()
    assert team.run("sh", "-c", change).status == 0
    assert refusal(team) == team.found() == team.found("hook", "check") == OUT_OF_REACH


def test_another_repository_among_the_rules(desk):
    desk.write("rules/clone/b.yaml", dump(rule("OPS-002")))
    desk.git("init", "-q", "rules/clone")
    assert refusal(desk) == OUT_OF_REACH


@pytest.mark.parametrize(("version", "is_said"), [("1.0.0", False), ("1.3.0", True)])
def test_an_untested_qed_is_named_wherever_its_hash_is_printed_or_locked(folder, version, is_said):
    write_bundle(folder, pack="installed")
    folder.write("../site/qed/core/policy/packs/agent-baseline/a.yaml", dump(rule("AG-001")))
    metadata = f"Name: valqore-qed\nVersion: {version}\n"
    folder.write(f"../site/valqore_qed-{version}.dist-info/METADATA", metadata)
    folder.variables["PYTHONPATH"] = str(folder / "../site")
    for command in (["lock"], ["hash", "qed.yaml"], ["hash", "--locked", "ops"]):
        result = folder.lint(*command)
        assert (result.status, version in result.err) == (0, is_said)
    assert (version in folder.read(LOCK)) == is_said
    copy = "--qed-builtin=../site/qed/core/policy/packs/agent-baseline"
    assert folder.found("lock", "--check", copy) == []


def in_memory(files, context):
    memory = MemoryFiles({"qed.yaml": CONFIG, **files})
    bundle = Bundle(os.path.abspath("qed.yaml"), memory, context)
    entry = bundle.load(os.path.abspath("pack"), memory)
    return entry, [f for file, faults in bundle.faults() for f in locate("", file, faults)]


@pytest.mark.parametrize("may_quote", [True, False])
def test_one_files_text_is_in_the_help_for_another_only_if_it_may_be_quoted(may_quote):
    cites = rule(compliance=[{"framework": "soc2", "control": "x"}])
    catalogue = "{framework: soc2, source: s, catalogue: partial, controls: [{id: HID, label: l}]}"
    files = {
        "pack/a.yaml": dump(rule("AG-001")),
        "rules/a.yaml": dump(cites, {"rule_id": "HI-002", "override": {}}),
        "rules/b.yaml": dump(rule("HID-002")),
        ".qed/packs/a.yaml": catalogue,
    }
    _, findings = in_memory(files, Context(may_quote=lambda _: may_quote))
    assert ["HID" in finding.help for finding in findings] == [may_quote] * 2


def test_the_pack_is_read_once_and_no_bundle_changes_it_for_the_next():
    def load(own, pack):
        return in_memory({"rules/a.yaml": own, "pack/a.yaml": dump(pack)}, Context())[0]

    first = load("", rule("AG-001"))
    misses = read_pack.cache_info().misses
    assert load("- {rule_id: AG-001}", rule("AG-001")) is None
    assert load("- {rule_id: AG-001, override: {mode: shadow}}", rule("AG-001")).hash != first.hash
    assert load("", rule("AG-001")).text == first.text
    assert read_pack.cache_info().misses == misses
    assert load("", rule("AG-001", message="edited")).hash != first.hash


@pytest.mark.parametrize("edited", ["qed.yaml", "sharness-lint.toml"])
def test_pointing_either_list_of_rules_elsewhere_is_mixed(team, edited):
    team.settings('qed-builtin = "none"\n[[bundles]]\nconfig = "qed.yaml"\npolicies = ["rules"]')
    team.write("qed.yaml", "instance_id: ops\nmode: enforce\npolicies: [/etc/rules]\n")
    for folder in ("rules", "copy"):
        team.write(f"{folder}/a.yaml", "[{rule_id: OPS-001, name: n, message: m, verdict: BLOCK}]")
    team.start()
    team.replace(edited, "rules", "copy")
    assert team.gates() == [0, 1]
    assert team.json("review", "--base", "main")["verdict"] == "mixed"
