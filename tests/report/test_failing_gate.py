"""A failing gate says each thing once, and its advice works."""

import re
import textwrap

import pytest
from bundles import rule, write_bundle

CI = ("ci", "--base", "main", "--fail-on", "risky")


@pytest.fixture
def web(team):
    team.policy("web.json", "web", ports=[443])
    team.policy("other.json", "other", ports=[443])
    launch = f"sharness-ai run --policy other.json --expect-hash {team.hash('other.json')} -- x\n"
    team.write("run.sh", launch)
    team.start()
    return team


def failure(team):
    team.propose()
    result = team.lint(*CI)
    assert result.status == 1 and max(map(len, result.out.splitlines())) <= 120, result
    return result.out


def merge_first(team, pasted, file="sharness-lint.toml"):
    team.git("checkout", "-q", "main")
    team.write(file, (team.read(file) if (team / file).exists() else "") + pasted)
    assert team.lint("--strict").status == 0
    team.commit()
    team.git("checkout", "-q", "topic")
    team.git("merge", "-q", "--no-edit", "main")


def test_a_gain_that_draws_a_warning_is_told_once_with_its_place(web):
    web.policy("web.json", "web", ports=[443, 22])
    said = failure(web)
    assert re.search(r"risky +\+ port 22  web.json:14 .* \[admin-port\]\n", said)
    assert said.count("SSH") == said.count("help:") == 1 and "no problems" not in said


@pytest.mark.parametrize("file", ["sharness-lint.toml", "pyproject.toml"])
def test_the_offered_exception_allows_the_gain_for_that_policy_alone(web, file):
    web.write(file, "[tool.sharness-lint]\n" if file == "pyproject.toml" else "")
    web.commit()
    web.land()
    web.policy("web.json", "web", ports=[443, 4317], read=['/var/a "b'])
    merge_first(web, textwrap.dedent(failure(web).rpartition("own:\n")[2]), file)
    assert web.lint(*CI).out.endswith("Passed.\n")
    web.policy("new.json", "new", ports=[4317])
    assert "[[" not in failure(web)  # no exception counts for a policy that the base lacks


def test_the_offered_routine_edits_let_the_edit_through(web):
    web.write("run.sh", "ulimit -n 64\n" + web.read("run.sh"))
    pattern = re.search(r'add\s+(".*")\s+to\s+routine.edits', failure(web))[1]
    merge_first(web, f"routine.edits = [{pattern}]")
    assert "routine   + ulimit -n 64" in web.lint(*CI).out


def test_a_declaration_in_the_same_change_counts_once_it_is_merged(web):
    web.policy("web.json", "web", ports=[443, 4317])
    web.settings("routine.ports = [4317]")
    said = failure(web)
    assert "counts only once it is merged" in said and "[[exceptions]]" not in said


def test_with_no_gate_the_last_line_counts_the_risky_gains(web):
    web.policy("web.json", "web", ports=[443, 4317, 4318])
    web.propose()
    assert "2 risky gains let through" in web.lint("ci", "--base", "main").out.splitlines()[-1]


def test_the_command_that_ci_suggests_shows_the_fault(web):
    web.write("values.yaml", f"expectHash: {web.hash('web.json')}\n")
    web.commit()
    web.land()
    web.policy("web.json", "web", ports=[443, 80])
    command = re.search(r"`sharness-lint (lock --check.*)`", failure(web))[1]
    assert "values.yaml:1:13: PBP411" in web.lint(*command.split()).out


def test_a_new_bundle_is_one_gain(web):
    write_bundle(web, *(rule(f"OPS-{number:03}") for number in range(30)))
    said = failure(web)
    assert "and 30 rules" in said and "Failed: 1 risky gain." in said


def test_an_exception_to_a_risk_needs_its_grant(web):
    web.settings('[[exceptions]]\npolicy = "web"\nrule = "unknown-port"\nreason = "r"')
    assert "needs a grant" in web.lint().err
