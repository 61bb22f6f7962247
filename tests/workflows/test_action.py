"""action.yml's own scripts, run as GitHub's runner would run them, on a shallow clone."""

import os
import re

import pytest
import yaml
from support import ROOT, Folder, policy, posix_only

pytestmark = posix_only
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
INSTALL, VERIFY = ACTION["runs"]["steps"]


def run_step(step, folder, runner_temp, env=None, **inputs):
    values = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | inputs
    variables = {
        name: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", expression)[1]]
        for name, expression in step.get("env", {}).items()
    }
    summary = folder / "../summary.md"
    summary.write_text("")
    variables |= {
        "RUNNER_TEMP": str(runner_temp),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_STEP_SUMMARY": str(summary),
        **(env or {}),
    }
    result = folder.run("bash", "-eo", "pipefail", "-c", step["run"], env=variables)
    return result, summary.read_text()


@pytest.fixture(scope="session")
def runner_temp(tmp_path_factory):
    workspace = Folder(tmp_path_factory.mktemp("runner") / "workspace")
    workspace.write("venv.py", "raise SystemExit('code under review was run')")
    extra = {"additional-dependencies": "pyflakes pycodestyle"}
    result, _ = run_step(INSTALL, workspace, workspace.path.parent, **extra)
    assert result.status == 0, result
    assert (workspace / "../sharness-lint/bin/pycodestyle").exists()
    return workspace.path.parent


@pytest.fixture
def clone(repo, tmp_path):
    repo.write("a.json", policy("a"))
    repo.lock()
    repo.save()
    repo.git("checkout", "-q", "-b", "topic")
    repo.write("a.json", policy("a", read=["/srv", "/proc"]))
    repo.lock()
    repo.save()
    clone = Folder(tmp_path / "clone")
    clone.git("clone", "-q", "--depth", "1", repo.path.as_uri(), ".")
    return clone


def test_inputs_never_enter_a_script_as_text():
    assert "${{" not in INSTALL["run"] + VERIFY["run"]


@pytest.mark.parametrize(("gate", "status"), [("false", 0), ("true", 1)])
def test_it_fetches_the_base_annotates_and_summarises(repo, clone, runner_temp, gate, status):
    base = repo.git("rev-parse", "main").strip()
    result, summary = run_step(VERIFY, clone, runner_temp, base=base, **{"fail-on-wider": gate})
    assert result.status == status, result
    assert "::warning file=a.json,line=7" in result.out
    assert "Policy review: wider" in summary and "+ read /proc" in summary


def test_the_gate_on_risk(clone, runner_temp):
    assert run_step(VERIFY, clone, runner_temp, base="main", **{"fail-on-risky": "true"})[0].status
    clone.write("a.json", policy("a", read=["/srv", "/opt"]))
    clone.lock()
    result, _ = run_step(VERIFY, clone, runner_temp, base="main", **{"fail-on-risky": "true"})
    assert result.status == 0, result


def test_a_stale_lock_fails_and_the_review_is_still_written(clone, runner_temp):
    clone.write("a.json", policy("a", write=["/srv"]))
    result, summary = run_step(VERIFY, clone, runner_temp, base="origin/main")
    assert result.status == 1 and "PBP401" in result.out
    assert "+ write /srv" in summary


def test_no_base_a_bad_base_and_a_bad_gate(clone, runner_temp):
    def status(**inputs):
        return run_step(VERIFY, clone, runner_temp, **inputs)[0].status

    assert status(base="") == 0
    assert status(base="$(touch ran)") == status(base="--upload-pack=touch ran") == 2
    assert status(base="main", **{"fail-on-wider": "yes"}) == 2
    assert not (clone / "ran").exists()


@pytest.fixture
def merged(team, tmp_path):
    """Main closes a port after base.sha, and the branch, having merged that, reopens it."""
    team.policy("a.json", "a", ports=[22, 443])
    team.start()
    team.git("tag", "base-sha")
    team.git("checkout", "-q", "main")
    team.policy("a.json", "a", ports=[443])
    team.approve()
    team.git("checkout", "-q", "-B", "topic")
    team.policy("a.json", "a", ports=[22, 443])
    team.approve()
    team.git("checkout", "-q", "-b", "pull", "main")
    team.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    clone = Folder(tmp_path / "clone")
    clone.git("clone", "-q", "--depth", "1", team.path.as_uri(), ".")
    return clone


def test_a_merge_commit_is_reviewed_against_its_first_parent(team, merged, runner_temp):
    base, head = team.git("rev-parse", "base-sha", "pull").split()
    inputs = {"base": base, "fail-on-wider": "true"}
    event = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": head}
    if os.geteuid() == 0:  # as in a container job
        merged.run("chown", "-R", "1001", ".")
    result, summary = run_step(VERIFY, merged, runner_temp, event, **inputs)
    assert result.status == 1 and "+ port 22" in summary, result
    # Where the checkout is the author's own merge, its first parent proves nothing.
    result, summary = run_step(VERIFY, merged, runner_temp, {**event, "GITHUB_SHA": "0"}, **inputs)
    assert result.status == 0 and "equal" in summary, result


@pytest.mark.parametrize("pipeline", ["merged results", "default branch"])
def test_the_gitlab_recipe(team, merged, pipeline):
    recipe = re.search(r"(?s)```yaml\n(policies:.*?)```", (ROOT / "docs/ci.md").read_text())[1]
    _install, *script = yaml.safe_load(recipe)["policies"]["script"]
    names = ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
    variables = dict(zip(names, team.git("rev-parse", "base-sha", "main").split(), strict=True))
    is_request = pipeline == "merged results"
    result = merged.run("sh", "-ec", "\n".join(script), env=variables if is_request else {})
    assert (result.status, "+ port 22" in result.out) == (is_request, is_request), result
    assert merged.read("code-quality.json").startswith("[")
