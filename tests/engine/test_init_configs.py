"""`init` edits the config that the runner reads."""

import pytest
import tomli
import yaml

INIT = ("init", "--repo", "https://git.example.test/x", "--rev", "v1")
FORMATTER = "pretty-format-json"
CONFIGS = [
    (".pre-commit-config.yml", "repos:\n- repo: r\n  rev: v1\n  hooks: [{id: ID}]\n"),
    (".pre-commit-config.yaml", "repos: [{repo: r, rev: v1, hooks: [{id: ID}]}]\n"),
    ("prek.toml", '# ours\r\n[[repos]]\r\nrepo = "builtin"\r\n[[repos.hooks]]\r\nid = "ID"'),
    ("prek.toml", 'repos = [\n  { repo = "builtin", hooks = [{ id = "ID" }] },\n]\n'),
]


@pytest.mark.parametrize(("name", "text"), CONFIGS)
@pytest.mark.parametrize("other", ["check-json", FORMATTER])
def test_the_hook_joins_the_config_that_is_there_and_precedes_a_formatter(repo, name, text, other):
    repo.write(name, text.replace("ID", other))
    assert repo.lint(*INIT).status == 0 and "has the hook already" in repo.lint(*INIT).out
    assert {path.name for path in repo.path.iterdir()} == {name, "sharness-lint.toml", ".git"}
    config = (tomli.loads if name == "prek.toml" else yaml.safe_load)(repo.read(name))
    ids = [hook["id"] for entry in config["repos"] for hook in entry["hooks"]]
    assert sorted(ids) == sorted([other, "sharness-lint"])
    assert other != FORMATTER or ids[0] == "sharness-lint"
    assert repo.run("prek", "validate-config", name).status == 0
