"""The checkouts, events and variables that GitHub gives a job."""

import json

from gates import Team


def pull_request(team, **gains):
    """A request that gives policy a some grants. The merge of it is checked out."""
    if not (team / "a.json").exists():
        team.policy("a.json", "a")
        team.start()
    team.policy("a.json", "a", **gains)
    team.propose()
    base, head = team.git("rev-parse", "main", "topic").split()
    team.git("update-ref", "refs/pull/1/head", head)
    team.git("checkout", "-q", "-b", "merged", "main")
    team.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    sides = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "topic"}}
    return {"pull_request": {"number": 1, **sides}}


def shallow_clone(team, *flags):
    clone = Team(team.path.parent / "clone")
    clone.git("clone", "-q", "--depth", "1", *flags, team.path.as_uri(), ".")
    return clone


def github_variables(clone, name, event):
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(clone.write("../event.json", json.dumps(event))),
        "GITHUB_STEP_SUMMARY": str(clone.write("../summary.md", "")),
    }
