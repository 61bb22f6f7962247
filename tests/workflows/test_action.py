"""action.yml's own scripts and the manual's recipes, run as the services would run them."""

import re

import pytest
import yaml
from hosted import github_variables, pull_request, shallow_clone
from support import ROOT, Folder, posix_only

pytestmark = posix_only
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
INSTALL, VERIFY = ACTION["runs"]["steps"]
MANUAL = (ROOT / "docs/ci.md").read_text()


def run_step(step, folder, runner_temp, env=None, **inputs):
    values = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | inputs
    variables = {
        name: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", expression)[1]]
        for name, expression in step.get("env", {}).items()
    }
    variables |= {"RUNNER_TEMP": str(runner_temp), "GITHUB_ACTION_PATH": str(ROOT), **(env or {})}
    return folder.run("bash", "-eo", "pipefail", "-c", step["run"], env=variables)


@pytest.fixture(scope="session")
def runner_temp(tmp_path_factory):
    workspace = Folder(tmp_path_factory.mktemp("runner") / "workspace")
    workspace.write("venv.py", "raise SystemExit('code under review was run')")
    extra = {"additional-dependencies": "pyflakes pycodestyle"}
    result = run_step(INSTALL, workspace, workspace.path.parent, **extra)
    assert result.status == 0, result
    assert (workspace / "../sharness-lint/bin/pycodestyle").exists()
    return workspace.path.parent


def test_inputs_never_enter_a_script_as_text():
    assert "${{" not in INSTALL["run"] + VERIFY["run"]


def test_each_input(team, runner_temp):
    event = pull_request(team, write=["/srv/out"])
    clone = shallow_clone(team)

    def status(**inputs):
        variables = github_variables(clone, "pull_request", event)
        return run_step(VERIFY, clone, runner_temp, variables, **inputs).status

    assert status() == status(**{"fail-on-risky": "true"}) == 0
    assert (
        status(**{"fail-on-wider": "true"}) == status(base="main", **{"fail-on-wider": "true"}) == 1
    )
    assert status(base="$(touch ran)") == status(base="--upload-pack=touch ran") == 2
    assert status(**{"fail-on-wider": "yes"}) == status(**{"fail-on-risky": ""}) == 2
    clone.write("../central.toml", '[[guardrails]]\nforbid.write = ["/srv"]')
    assert status(guardrails="../central.toml") == 1
    assert status(**{"working-directory": "gone"}) and not (clone / "ran").exists()


def test_the_gitlab_recipe(team):
    recipe = re.search(r"(?s)```yaml\n(policies:.*?)```", MANUAL)[1]
    _install, command = yaml.safe_load(recipe)["policies"]["script"]
    base = pull_request(team, write=["/etc"])["pull_request"]["base"]["sha"]
    clone = shallow_clone(team)
    variables = {"GITLAB_CI": "true", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": base}
    assert clone.run("sh", "-ec", command, env=variables).status == 1
    assert "+ write /etc" in clone.read("code-quality.json")


@pytest.mark.parametrize(
    ("event", "labels", "is_gated"),
    [
        ("pull_request", [], True),
        ("pull_request", ["bug"], True),
        ("pull_request", ["approved-new"], False),
        ("pull_request", ["approved-new", "bug"], False),
        ("pull_request", ["approved-old", "bug"], True),
        ("merge_group", [], False),
        ("push", [], True),
    ],
)
def test_the_expression_for_an_approving_label(event, labels, is_gated):
    """It does not ask for the event's action, so each row stands for all of them."""
    expression = re.search(r"fail-on-risky: \$\{\{ (.*) \}\}", MANUAL)[1]
    as_python = {
        "github.event_name": repr(event),
        "github.event.pull_request.labels.*.name": repr(labels),
        "github.event.pull_request.head.sha": repr("new"),
        "&& !": "and not ",
    }
    for old, new in as_python.items():
        expression = expression.replace(old, new)
    assert eval(expression, {"contains": list.__contains__, "format": str.format}) is is_gated
