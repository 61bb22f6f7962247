"""`init`: what a repository lacks of the hook and the settings. Nothing here writes."""

import os
import sys
from typing import NamedTuple

from sharness_lint.core.entry import Table
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.engine.init.hook_config import HOOK_ID, ConfigError, HookConfig, PrekConfig
from sharness_lint.engine.inventory.model import RULE_FILE, Inventory
from sharness_lint.engine.inventory.snapshot import snapshot
from sharness_lint.engine.options import Options
from sharness_lint.formats import KINDS
from sharness_lint.formats.qed.entry import TESTED_VERSIONS
from sharness_lint.project.discovery import discover
from sharness_lint.project.installation import is_installed, origin, python_from
from sharness_lint.project.names import OWN_FILE
from sharness_lint.project.reads import reason
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project, Workspace
from sharness_lint.project.writes import Rewrite

YAML_CONFIG, YML_CONFIG = ".pre-commit-config.yaml", ".pre-commit-config.yml"
PREK_CONFIG = "prek.toml"
QED = "valqore-qed"
QED_REQUIREMENT = f"{QED}=={TESTED_VERSIONS[-1]}"

_OLDEST_FOR_QED = 12  # Python 3.12
_MAX_CONFIG_BYTES = 1 << 20
_SETTINGS = b'lock = true\nstyle = "pretty"\n'


class Plan(NamedTuple):
    root: str
    configs: list[str]  # the names of the runners' configs
    policies: int
    bundles: int
    is_locked: bool  # every project that needs a lock has one
    lacks_own_lock: bool  # `lock` will write one in the root
    lacks_qed: bool  # in this environment, where `lock` will run
    skips_commits: bool  # unless the runner is told to install that hook
    untracked: list[str]  # files of ours that the hook would not see, and locks to come
    kept: list[str]  # the files that are set up already
    rewrites: list[Rewrite]
    notes: list[str]


def plan(tree: Tree, folder: str, url: str | None, revision: str | None) -> Plan:
    """Plan `init` for a folder's repository. `url` and `revision` say where the hook comes from."""
    root = tree.repos.top(folder)
    if root is None:
        raise UsageError("this is not a git repository, which a hook needs; run `git init` first")
    workspace = Workspace(tree)
    discovery = discover(workspace, root)
    head = snapshot(discovery, Options(qed_builtin="none"))
    by_root, inventory = head.inventories, head.found
    bundles = [b for scope in discovery.scopes for b in scope.bundles.values() if not b.excluded]
    needs_qed = any(bundle.setup.settings.qed_builtin == "installed" for bundle in bundles)

    configs, rewrites, kept, skips_commits = _configs(tree, root), [], [], False
    notes: list[str] = []
    for config in (os.path.join(root, name) for name in configs):
        try:
            old = _read(tree, config)
            hooks = (PrekConfig if config.endswith(PREK_CONFIG) else HookConfig)(old or "")
            new = _with_hook(hooks, url, revision, needs_qed, notes)
        except ConfigError as error:
            raise UsageError(f"{relative(config)}: {error}; nothing was written") from error
        if new:
            before = None if old is None else old.encode()
            rewrites.append(Rewrite(config, before, new.encode(), root))
        else:
            kept.append(config)
        skips_commits |= hooks.skips_commits()

    # Write settings only if there are none: `lock = true` at the root could overrule nested ones.
    settings = sorted(found.path for found in workspace.all_settings().values())
    projects = discovery.projects()
    if not settings:
        rewrites.append(Rewrite(os.path.join(root, OWN_FILE), None, _SETTINGS, root))
        projects.append(workspace.setup_of(root).project)
    ours = inventory.paths(*KINDS, RULE_FILE)
    ours += [*kept, *settings, *(project.lock_path for project in projects if project.has_lock)]
    nested = (project for project in projects if project.root != root)
    to_come = [p.lock_path for p in nested if _lacks_own_lock(p, by_root[p.root])]
    return Plan(
        root=root,
        configs=configs,
        policies=len(inventory.policies()) - len(inventory.paths("bundle")),
        bundles=len(bundles),
        is_locked=all(project.has_lock or project.lock_setting is False for project in projects),
        lacks_own_lock=_lacks_own_lock(workspace.setup_of(root).project, by_root[root]),
        lacks_qed=needs_qed and not is_installed(QED),
        skips_commits=skips_commits,
        untracked=sorted({p for p in ours if tree.standing(p) == "untracked"}.union(to_come)),
        kept=kept + settings,
        rewrites=rewrites,
        notes=notes,
    )


def _configs(tree: Tree, root: str) -> list[str]:
    """The configs to edit. Existing configs win, since a new config would hide their hooks."""
    names = PREK_CONFIG, YAML_CONFIG, YML_CONFIG
    present = [name for name in names if tree.kind(os.path.join(root, name))]
    return [name for name in present if name != YML_CONFIG] or present or [YAML_CONFIG]


def _lacks_own_lock(project: Project, own: Inventory) -> bool:
    is_wanted = project.lock_setting or (own.policies() and project.lock_setting is None)
    return bool(is_wanted) and not project.has_lock


def _with_hook(
    config: HookConfig, url: str | None, revision: str | None, needs_qed: bool, notes: list[str]
) -> str | None:
    """The config's text with our hook added, or None if the hook is there already."""
    if present := config.our_hooks():
        if needs_qed and any(QED not in str(h.get("additional_dependencies")) for h in present):
            step = f"add `additional_dependencies: [{QED_REQUIREMENT}]` to the hook"
            notes.append(f"a bundle needs qed, on Python 3.12 or later: {step}")
        stages = [hook.get("stages") for hook in present]
        if all(isinstance(s, list) and "pre-commit" not in s and "commit" not in s for s in stages):
            notes.append("the hook does not run on a commit: add `pre-commit` to its `stages`")
        if url or revision:
            notes.append("the hook is there already, so --repo and --rev were not used")
        return None
    source = origin(url, revision)
    notes += source.notes
    hook: Table = {"id": HOOK_ID}
    if needs_qed:
        hook["additional_dependencies"] = [QED_REQUIREMENT]
        hook |= _python_for_qed()
        notes.append("qed needs Python 3.12 or later, on each machine that runs the hook")
    repository = {"repo": source.url, "rev": source.revision, "hooks": [hook]}
    return config.with_repository(repository)


def _python_for_qed() -> Table:
    """A `language_version` if this Python is too old for qed: a colleague may lack that version."""
    if sys.version_info >= (3, _OLDEST_FOR_QED):
        return {}
    if python := python_from(_OLDEST_FOR_QED):
        return {"language_version": python}
    step = "install one, or set `qed-builtin` to a copy of qed's rules"
    raise ConfigError(f"a bundle needs qed, which needs Python 3.12 or later; {step}")


def _read(tree: Tree, path: str) -> str | None:
    if tree.kind(path) is None:
        return None
    try:
        if len(data := tree.read(path, _MAX_CONFIG_BYTES)) > _MAX_CONFIG_BYTES:
            raise ConfigError("it is larger than 1 MiB")
        return data.decode()
    except OSError as error:
        raise ConfigError(f"cannot read it: {reason(error)}") from error
    except UnicodeDecodeError as error:
        raise ConfigError("it is not UTF-8") from error
