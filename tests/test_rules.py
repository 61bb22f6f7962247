import re
import shutil

import pytest
from support import ROOT, Folder, posix_only

from sharness_lint.engine.options import all_rules


def run_line(repo, line):
    plain = re.fullmatch(r"sharness-lint([\w .-]*)(?:&& (.*))?", line)
    if not plain:
        return repo.run("sh", "-ec", line)
    result = repo.lint(*plain[1].split())
    return run_line(repo, plain[2]) if plain[2] and result.status == 0 else result


def codes_from(example, rule, repo):
    """Run an example as its reader would, and return the codes that it draws."""
    if example.startswith("$ "):
        *setup, last = (line.removeprefix("$ ") for line in example.split("\n"))
        assert all(run_line(repo, line).status == 0 for line in setup)
        result = run_line(repo, last)
    elif rule.code.startswith("QED"):
        is_config = example.startswith("# qed.yaml")
        repo.write("qed.yaml", example if is_config else "policies: [rules.yaml]")
        repo.write("rules.yaml", "" if is_config else example)
        result = repo.lint("--qed-builtin", "none")
    else:
        repo.write("job.json", example)
        result = repo.lint("job.json", "--extend-select", rule.code)
    assert result.status in (0, 1), result
    if rule.severity == "risk":
        named = {
            other.code
            for other in all_rules()
            if re.search(rf"[ \[]{other.name}[:\],\n]", result.out)
        }
        assert result.status == bool(named), result
        return named
    return set(re.findall(r":\d+:\d+: ([A-Z]{3}\d{3}) ", result.out))


@posix_only
@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.name)
def test_examples(rule, tmp_path, empty_repo):
    bad, good = (
        Folder(shutil.copytree(empty_repo.path, tmp_path / side / "project"))
        for side in ("bad", "good")
    )
    assert rule.code in codes_from(rule.bad, rule, bad)
    assert codes_from(rule.good, rule, good) == set()


def test_codes_and_names_are_unique():
    assert (
        len({rule.code for rule in all_rules()})
        == len({rule.name for rule in all_rules()})
        == len(all_rules())
    )


def test_explain_takes_a_code_or_a_name(folder):
    text = folder.lint("explain", "PBP207").out
    assert text == folder.lint("explain", "relative-path").out
    assert "Bad:" in text and "Good:" in text
    assert len(folder.lint("explain").out.splitlines()) == len(all_rules())


def test_the_rules_page_is_current(folder):
    assert (ROOT / "docs/rules.md").read_bytes() == folder.lint("explain", "ALL").raw
