import json

import pytest
from bundles import CONFIG, dump, rule, write_bundle
from support import policy, posix_only

LOCK = "policies.lock"
ASKS = {"verdict": "REQUIRE_APPROVAL", "approval": {"approvers": ["a"]}}
OFF = {"disabled": True, "reason": "r"}
CATALOGUE = "{framework: soc2, source: s, catalogue: partial, controls: [{id: CC9.9, label: l}]}"
SCOPED = {"applies_to": {"kinds": ["shell"]}}


def digest(folder, *flags, **options):
    result = folder.lint("hash", "qed.yaml", *flags, **options)
    assert result.status == 0, result
    return result.out.strip()


def verdict(folder):
    return json.loads(folder.lint("review", "--format", "json").out)["verdict"]


def test_the_pack_is_installed_a_folder_or_none_and_never_guessed(folder):
    write_bundle(folder, rule())
    site = "../site/qed/core/policy/packs/agent-baseline"
    folder.write(
        f"{site}/a.yaml", dump(rule("AG-001", compliance=[{"framework": "?", "control": ""}]))
    )
    folder.write("../site/qed/__init__.py", "raise SystemExit('qed was imported')")
    folder.write("../site/valqore_qed-1.0.0.dist-info/METADATA", "Name: valqore-qed\n")
    on_path = {"PYTHONPATH": str(folder / "../site")}
    installed = digest(folder, "--qed-builtin=installed", env=on_path, new_python=True)
    assert installed == digest(folder, "--qed-builtin", site) != digest(folder)
    assert folder.found("--qed-builtin", site) == []
    assert "not the policy_hash that qed records" in folder.lint("hash", "qed.yaml").err
    for missing in ("installed", "nowhere"):
        result = folder.lint("hash", "qed.yaml", "--qed-builtin", missing)
        assert (result.status, result.out) == (1, "")
        assert "install valqore-qed" in result.err and "none" not in result.err


def test_the_lock_has_a_line_for_each_own_or_altered_rule(project):
    project.write("pack/a.yaml", dump(rule("AG-001"), rule("AG-002")))
    override = {"rule_id": "AG-001", "override": {"mode": "shadow"}}
    write_bundle(project, rule(), override, pack="pack")
    project.write("a.json", policy("z"))
    project.lock()
    _, _, bundle, pack = project.read(LOCK).split("\n\n")
    assert bundle.startswith('[bundle."ops"]') and pack.startswith('[pack."')
    assert bundle.split("\n")[5:8] == [
        'rules."AG-001".mode = "shadow"',
        'rules."OPS-001".verdict = "BLOCK"',
        'rules."OPS-001".mode = "enforce"',
    ]
    assert project.lint("hash", "--locked", "ops", cwd="rules").out.strip() == digest(project)

    project.write("rules/a.yaml", dump(override))
    project.write("rules/deep/b.yaml", dump(rule()))
    assert "up to date" in project.lock().out

    project.write("pack/a.yaml", dump(rule("AG-001", message="upgraded"), rule("AG-002")))
    assert project.found() == [("qed.yaml", "policy-changed")]
    assert "AG-001: wording changed" in project.lock().out

    project.replace(LOCK, '"AG-001".mode = "shadow"', '"AG-001".mode = "enforce"')
    (finding,) = project.findings()
    assert (finding["path"], finding["name"]) == (LOCK, "edited-entry")
    assert project.read(LOCK).split("\n")[finding["line"] - 1].startswith('rules."AG-001".mode')


@pytest.mark.parametrize(
    ("old", "new", "forward", "back"),
    [
        ({}, None, "wider", "narrower"),
        ({}, OFF, "wider", "narrower"),
        ({}, {"mode": "shadow"}, "wider", "narrower"),
        ({}, ASKS, "wider", "narrower"),
        ({}, SCOPED, "wider", "narrower"),
        (SCOPED, {"applies_to": {"kinds": ["http"]}}, "mixed", "mixed"),
        (ASKS, {**ASKS, "approval": {"approvers": ["a", "b"]}}, "wider", "narrower"),
        (ASKS, {**ASKS, "approval": None}, "wider", "narrower"),
        (ASKS, {**ASKS, "approval": {"approvers": ["a"], "timeout": "1m"}}, "mixed", "mixed"),
        (ASKS, {**ASKS, "severity": "LOW"}, "equal", "equal"),
        ({}, {"when": {"field": "id", "exists": True}}, "wider", "narrower"),
        ({}, {"message": "reworded", "severity": "LOW"}, "equal", "equal"),
        (OFF, {**OFF, **SCOPED, "reason": "other"}, "equal", "equal"),
        (OFF, None, "equal", "equal"),
    ],
)
def test_review_of_one_rule(folder, old, new, forward, back):
    def write(changes):
        write_bundle(folder, *([] if changes is None else [rule(**changes)]))

    write(old)
    folder.lock()
    write(new)
    assert verdict(folder) == forward
    folder.lock()
    write(old)
    assert verdict(folder) == back


def test_review_of_built_in_rules_the_default_and_the_bundle_itself(folder):
    folder.write("pack/a.yaml", dump(rule("AG-001")))
    write_bundle(folder, pack="pack")
    folder.lock()
    folder.write("rules/a.yaml", dump({"rule_id": "AG-001", **OFF}))
    assert "risky     AG-001: disabled, because r  rules/a.yaml:3" in folder.lock().out
    folder.write("rules/a.yaml", "")
    folder.write("qed.yaml", CONFIG + "default_verdict: BLOCK")
    assert verdict(folder) == "narrower"
    folder.lock()
    # Under BLOCK, a rule that asks for approval opens a way that was shut.
    folder.write("rules/a.yaml", dump(rule(**ASKS)))
    assert verdict(folder) == "mixed"
    folder.write("rules/a.yaml", "")
    folder.write("qed.yaml", CONFIG)
    assert verdict(folder) == "wider"
    (folder / "qed.yaml").unlink()
    assert verdict(folder) == "wider"


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ({}, "mixed"),
        ({"mode": "shadow", "severity": "LOW"}, "mixed"),
        ({"verdict": "BLOCK", "mode": "shadow"}, "mixed"),
        ({"verdict": "BLOCK"}, "narrower"),
        ({"approval": {"approvers": ["a"]}}, "narrower"),
        ({"applies_to": {"kinds": ["http"]}}, "narrower"),
    ],
)
def test_a_new_rule_can_add_approvers_to_a_built_in_one(folder, added, expected):
    folder.write("pack/a.yaml", dump(rule("AG-001", **ASKS, **SCOPED)))
    write_bundle(folder, pack="pack")
    folder.lock()
    interns = {**ASKS, "approval": {"approvers": ["interns"]}}
    folder.write("rules/a.yaml", dump(rule(**{**interns, **added})))
    assert verdict(folder) == expected
    result = folder.lint("review", "--fail-on", "wider")
    assert ("join those of AG-001" in result.out) == (result.status == 1) == (expected == "mixed")


def test_a_rule_file_or_folder_is_checked_through_its_bundle_and_never_rewritten(project):
    write_bundle(project, rule(verdict="ALLOW"))
    project.write("other.yaml", "a: [")
    before = project.read("rules/a.yaml")
    for path in (".", "qed.yaml", "rules", "rules/a.yaml"):
        assert project.found("--fix", path) == [("rules/a.yaml", "allow-rule")]
    assert project.read("rules/a.yaml") == before
    assert "no qed.yaml lists it" in project.lint("other.yaml").err


def test_what_git_ignores_or_we_exclude_is_still_loaded_as_qed_would(repo):
    write_bundle(repo, rule())
    alone = digest(repo)
    repo.write(".gitignore", "local.yaml")
    repo.write("sharness-lint.toml", 'qed-builtin = "none"\nexclude = ["rules"]')
    repo.write("rules/local.yaml", dump(rule("OPS-002")))
    assert digest(repo) != alone


@pytest.mark.parametrize("entry", ["gone/../rules", "rules/a.yaml/..", '"\\0"', '"\\ud800"'])
def test_entries_that_the_system_cannot_follow(folder, entry):
    write_bundle(folder, rule())
    folder.write("qed.yaml", f"policies: [{entry}]")
    assert folder.found() == [("qed.yaml", "path-missing")]


@posix_only
def test_links_to_files_count_and_linked_folders_do_not(folder):
    write_bundle(folder, rule())
    expected = digest(folder)
    (folder / "rules/a.yaml").rename(folder / "a.txt")
    (folder / "rules/a.yaml").symlink_to("../a.txt")
    (folder / "rules/more").symlink_to(folder.write("more/b.yaml", dump(rule("OPS-002"))).parent)
    (folder / "rules/broken.yaml").symlink_to("nowhere")
    assert digest(folder) == expected
    assert folder.found() == [("rules/broken.yaml", "file-skipped"), ("rules/more", "file-skipped")]


def test_listing_a_json_policy_as_a_rule_file_does_not_hide_it(folder):
    write_bundle(folder)
    folder.lock()
    folder.write("new.json", policy("new"))
    folder.write("qed.yaml", "instance_id: ops\npolicies: [rules, new.json]")
    assert ("new.json", "policy-not-locked") in folder.found()


def test_a_file_outside_the_project_is_not_quoted(repo):
    write_bundle(repo)
    repo.write("../credentials", "token: hunter2")
    repo.write("qed.yaml", "policies: [../credentials]")
    output = repo.lint().text
    assert "QED216" in output and "hunter2" not in output


def test_an_imported_catalogue_replaces_a_frameworks_controls(folder):
    write_bundle(folder, rule(compliance=[{"framework": "soc2", "control": "CC9.9"}]))
    assert folder.found() == [("rules/a.yaml", "unknown-control")]
    folder.write(".qed/packs/soc2.yaml", CATALOGUE)
    assert folder.found() == []


def test_a_sparse_checkout_keeps_the_bundles_rules(repo):
    write_bundle(repo, rule())
    repo.lock()
    repo.save()
    repo.git("sparse-checkout", "set", "elsewhere")
    assert repo.found() == repo.found("hook", "check") == []


def test_a_bundles_pin_moves(folder):
    write_bundle(folder, rule())
    folder.write("run.sh", f"sharness-lint hash --expect-hash {digest(folder)} qed.yaml")
    folder.lock()
    write_bundle(folder)
    folder.lock("--update-pins")
    assert digest(folder) in folder.read("run.sh")
