"""Helm merges values into a chart's, so a part of a policy makes a policy that nobody approved."""

import pytest
from gates import grants

WHOLE = grants("web", write=["/srv/web"]).replace("\n", "")
PARTS = {
    "values.yaml": "agent: {sandbox: {files: {write: [/]}}}",
    "deploy.sh": "helm upgrade web chart --set agent.sandbox.network=all",
    "argo.yaml": "spec:\n  helm:\n    values: |\n      agent: {sandbox: {network: all}}",
    "inherits.yaml": "agent: {sandbox: {pbp: 1, id: b, files: {read: []}, network: none}}",
}


@pytest.fixture
def chart(team):
    team.settings("lock = true", "app")
    team.write("app/chart/Chart.yaml", "name: web\n")
    team.write("app/chart/values.yaml", f"agent:\n  sandbox: {WHOLE}\n")
    team.git("add", "-A")
    assert team.lint("lock", cwd="app").status == 0
    team.commit()
    team.git("checkout", "-q", "-b", "topic")
    return team


def review(team):
    team.commit()
    return team.lint("review", "--base", "main", "--fail-on", "risky", cwd="app")


@pytest.mark.parametrize("place", ["app/prod", "outside-the-project"])
@pytest.mark.parametrize("name", PARTS)
def test_an_override_of_a_part_is_risky(chart, place, name):
    chart.write(f"{place}/{name}", PARTS[name] + "\n")
    result = review(chart)
    assert result.status == 1 and "Helm may merge it with policy web" in result.out


def test_other_values_pass(chart):
    chart.write("app/prod/values.yaml", "agent: {replicas: 3, sandbox: {enabled: true}}\n")
    result = review(chart)
    assert result.status == 0 and "No policy changed" in result.out


def test_an_override_that_was_approved_may_move(chart):
    chart.write("app/prod/values.yaml", PARTS["values.yaml"])
    chart.commit()
    chart.land()
    chart.git("mv", "app/prod", "app/live")
    result = review(chart)
    assert result.status == 0 and "No policy changed" in result.out
