import shutil
import sys
from importlib import import_module

import pytest
from support import ROOT, policy

from sharness_lint.core.rule import Rule
from sharness_lint.engine.options import all_rules


@pytest.mark.parametrize(
    ("module", "line", "status"),
    [
        ("formats/v0/values.py", "", 0),
        ("formats/v0/values.py", "import sharness_lint.engine", 1),
        ("formats/qed/schema.py", "def f():\n    from sharness_lint.project import git", 1),
    ],
)
def test_imports_point_downward(folder, module, line, status):
    shutil.copytree(ROOT / "sharness_lint", folder / "sharness_lint")
    shutil.copy(ROOT / "pyproject.toml", folder.path)
    folder.write(f"sharness_lint/{module}", folder.read(f"sharness_lint/{module}") + line)
    result = folder.run("lint-imports", "--no-cache")
    assert result.status == status, result


def test_every_rule_is_listed_in_order():
    paths = (
        path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("sharness_lint/**/*rules.py")
    )
    modules = [import_module(".".join(path.parts)) for path in paths]
    defined = {rule for m in modules for rule in vars(m).values() if isinstance(rule, Rule)}
    assert list(all_rules()) == sorted(defined)


def test_checking_one_locked_policy_imports_nothing_heavy(repo):
    repo.write("a.json", policy("a"))
    repo.lock()
    result = repo.run(sys.executable, "-X", "importtime", "-m", "sharness_lint", "a.json")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "against the lock: no problems" in result.out and "json" in imported
    heavy = {"yaml", "regex", "rfc8785", "tomli", "pathspec", "subprocess", "dataclasses", "ast"}
    heavy |= {"argparse", "pickle", "copy"}
    if sys.version_info >= (3, 14):
        heavy.remove("ast")  # typing.NamedTuple imports it
    assert imported & heavy == set()
