import ast
import sys

from support import ROOT, policy

# A module may import from its own part and from the layers below it.
LAYERS = [
    {"__main__"},
    {"cli", "flake8_plugin", "__init__"},
    {"repinning"},
    {"api", "approval", "reviewing", "embedded"},
    {"engine"},
    {"pinning"},
    {"survey"},
    {"bundle_survey"},
    {"outcome"},
    {"catalogue"},
    {"lock"},
    {"v0", "qed", "report"},
    {"project", "tally", "python_text"},
    {"findings"},
    {"changes", "text", "errors"},
]


def test_imports_point_downward():
    depth = {part: level for level, parts in enumerate(LAYERS) for part in parts}
    package, upward = ROOT / "sharness_lint", []
    for file in package.rglob("*.py"):
        part = file.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sharness_lint"):
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                others = {*names} - {part, "__version__"}
                upward += [(file.name, other) for other in others if depth[other] <= depth[part]]
    assert upward == []


def test_checking_one_locked_policy_imports_nothing_heavy(repo):
    repo.write("a.json", policy("a"))
    repo.lock()
    result = repo.run(sys.executable, "-X", "importtime", "-m", "sharness_lint", "a.json")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "against the lock: no problems" in result.out and "json" in imported
    heavy = {"yaml", "regex", "rfc8785", "tomli", "pathspec", "subprocess", "dataclasses", "ast"}
    assert imported & heavy == set()
