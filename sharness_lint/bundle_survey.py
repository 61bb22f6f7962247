"""Checking the qed bundles of a scope. Imported only when there is one."""

import os

from sharness_lint.catalogue import Selector
from sharness_lint.lock.entries import bundle_entry
from sharness_lint.outcome import Options, Survey
from sharness_lint.project.bundle_files import BundleFiles, installed_pack
from sharness_lint.project.discovery import Scope, Target
from sharness_lint.project.paths import absolute, is_within, relative, stays_within
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import Project
from sharness_lint.qed.bundle import NO_PACK, Bundle
from sharness_lint.tally import ERRORS_ONLY


def survey_bundle(
    target: Target, scope: Scope, options: Options, selector: Selector, *, for_lock: bool
) -> Survey:
    survey, project = Survey(), scope.project
    if project.tree.is_deleted(target.path) and target.path not in project.tree.given:
        return survey
    bundle = Bundle(target.path, BundleFiles(project.tree))
    pack = _pack(project, options)
    roots = [*filter(None, bundle.roots), *([pack] if pack and pack != NO_PACK else [])]
    roots += map(os.path.realpath, list(roots))
    linted = target.linted or any(
        is_within(path, root) or is_within(root, path) for path in scope.changed for root in roots
    )
    if not (linted or (for_lock and scope.whole)):
        return survey

    if pack is None:
        bundle.report_missing_pack("qed's built-in pack is not installed")
    hashed = bundle.load(pack, BundleFiles(Tree(None)))
    survey.policies.append(target.path)
    survey.bundle_files += bundle.documents
    for document, faults in bundle.faults():
        # `policies` can name any file on the machine, and a CI log must not show it.
        document.quotable = stays_within(document.path, project.tree.git_root or project.root)
        selection = selector.selection(document.path) if linted and options.advice else ERRORS_ONLY
        survey.tally.add(document.path, faults, document, selection)
    if not target.locked:
        return survey
    name = bundle.config.instance_id
    if not hashed:
        survey.refused.add(("bundle", name if bundle.is_named else None))
        return survey
    table = {
        "hash": hashed.hash,
        "default_verdict": bundle.config.default_verdict,
        "builtin": hashed.builtin,
        "rules": hashed.rules,
    }
    survey.entries.append(bundle_entry(name, target.path, table, hashed.builtin_rules))
    if options.keep_canonical:
        survey.canonical.append(hashed.canonical)
        if pack == NO_PACK:
            caveat = "without the built-in pack, this is not the policy_hash that qed records"
            survey.notes.append(f"{relative(target.path)}: {caveat}")
    return survey


def _pack(project: Project, options: Options) -> str | None:
    """A folder counts from where it was written: the working directory, or the settings."""
    choice, base = options.qed_builtin, os.curdir
    if choice is None:
        choice, base = project.settings.qed_builtin, os.path.dirname(project.settings.path)
    if choice == "installed":
        return installed_pack()
    return choice if choice == NO_PACK else absolute(os.path.join(base, choice))
