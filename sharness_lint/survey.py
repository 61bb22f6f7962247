"""The first half of a run: read each file of a scope, check it, and fix it if asked."""

import os
from collections.abc import Sequence

from sharness_lint.catalogue import Selector
from sharness_lint.findings import Fault, Source
from sharness_lint.lock.entries import Entry, policy_entry
from sharness_lint.lock.pins import FLAG
from sharness_lint.outcome import Options, Rewrite, Survey
from sharness_lint.project.discovery import YAML_ENDINGS, Scope, Target
from sharness_lint.project.files import reason
from sharness_lint.project.parallel import map_shares, process_count
from sharness_lint.project.paths import relative, stays_within
from sharness_lint.project.workspace import Project
from sharness_lint.tally import ERRORS_ONLY, Selection
from sharness_lint.v0 import rules
from sharness_lint.v0.canonical import digest
from sharness_lint.v0.detect import kind_of, may_be_policy
from sharness_lint.v0.document import Document
from sharness_lint.v0.fix import fixed
from sharness_lint.v0.values import MAX_BYTES

_PROGRESS_STEP = 256
_PIN_FLAG = FLAG.encode()


class Surveyor:
    def __init__(self, scope: Scope, options: Options) -> None:
        self.project: Project = scope.project
        self.selector = Selector(scope.project.settings, options.choice)
        self._scope = scope
        self._options = options
        self._process = os.getpid()

    def survey(self, *, for_lock: bool) -> Survey:
        """Without a lock to hold them against, files that are not linted go unread."""
        total = self._bundles(for_lock)
        # Only YAML: listing a JSON policy in qed.yaml must not hide it from the lock.
        rule_files = {path for path in total.bundle_files if path.endswith(YAML_ENDINGS)}
        targets = [
            target
            for target in self._scope.targets.values()
            if (for_lock or target.linted) and target.path not in rule_files
        ]
        tree = self.project.tree
        # Workers cannot share the pipe to git, and an interrupted one could not clean up a write.
        alone = self._options.fixing == "write" or tree.stored
        if tree.git:
            tree.git.close()
        for share in map_shares(self._share, targets, 1 if alone else process_count(len(targets))):
            total.merge(share)
        if tree.git_failure:
            total.notes.append(f"{tree.git_failure}; so files that git ignores are checked too")
        if not for_lock:
            total.may_hold_pins += [t.path for t in self._scope.targets.values() if not t.linted]
        return total

    def source_of(self, entry: Entry) -> Source:
        """Read again: few policies turn out to need a position, and none is kept in memory."""
        try:
            data = self.project.tree.read(entry.path, MAX_BYTES)
        except OSError:
            return Source()
        if entry.kind == "policy":
            return Document(data)

        from sharness_lint.qed.document import Document as YamlDocument

        config = YamlDocument(entry.path)
        config.load(data)
        return config

    def _bundles(self, for_lock: bool) -> Survey:
        total = Survey()
        for target in self._scope.bundles.values():
            from sharness_lint.bundle_survey import survey_bundle

            total.merge(
                survey_bundle(target, self._scope, self._options, self.selector, for_lock=for_lock)
            )
        return total

    def _selection(self, target: Target) -> Selection:
        advised = target.linted and self._options.advice
        return self.selector.selection(target.path) if advised else ERRORS_ONLY

    def _share(self, targets: Sequence[Target]) -> Survey:
        survey = Survey()
        progress = self._options.progress if os.getpid() == self._process else None
        for done, target in enumerate(targets):
            if progress and done % _PROGRESS_STEP == 0:
                progress(done / len(targets))
            if document := self._read(survey, target):
                self._check(survey, target, document)
        return survey

    def _read(self, survey: Survey, target: Target) -> Document | None:
        """The file, if it is a policy."""
        try:
            data = self.project.tree.read(target.path, MAX_BYTES)
        except OSError as error:
            self._unreadable(survey, target, error)
            return None
        if target.certain or may_be_policy(data):
            document = Document(data)
            kind = "policy" if target.certain else kind_of(document)
            if kind == "policy":
                return document
            if kind == "upstream" and target.linted:
                survey.skipped.append(target.path)
        if target.locked and (_PIN_FLAG in data or len(data) > MAX_BYTES):
            survey.may_hold_pins.append(target.path)
        return None

    def _unreadable(self, survey: Survey, target: Target, error: OSError) -> None:
        path, tree = target.path, self.project.tree
        if path in tree.closed_folders:
            message = "cannot list the folder"
        elif tree.is_deleted(path) or isinstance(error, IsADirectoryError):
            return
        elif os.path.islink(path) and not os.path.exists(path):
            message = f"cannot follow the link: {reason(error)}"
        else:
            message = f"cannot read the file: {reason(error)}"
        help = "make it readable, or `exclude` it in the settings"
        survey.tally.add(path, [Fault(rules.UNREADABLE_FILE, message, help)])
        survey.policies.append(path)
        survey.refused.add(("policy", None))

    def _check(self, survey: Survey, target: Target, document: Document) -> None:
        path = target.path
        survey.policies.append(path)
        if self._options.fixing and target.linted:
            document = self._fix(survey, path, document)
        accepted = document.accepted()
        selection = self._selection(target)
        faults = document.faults(accepted, selection.selected)
        if not path.isascii() and any("\ud800" <= char <= "\udfff" for char in relative(path)):
            help = "rename it; reports and other systems cannot spell this name"
            faults.append(Fault(rules.UNREADABLE_FILE, "the name is not UTF-8", help, span=(0, 0)))
        if faults:
            survey.tally.add(path, faults, document, selection)
        if not accepted and path.endswith(YAML_ENDINGS):
            survey.notes.append(f"{relative(path)}: read as JSON, since no qed.yaml lists it")
        if not target.locked:
            return
        if accepted:
            survey.entries.append(policy_entry(accepted.policy, digest(accepted.canonical), path))
            if self._options.keep_canonical:
                survey.canonical.append(accepted.canonical)
        else:
            survey.refused.add(("policy", document.claimed_id()))

    def _fix(self, survey: Survey, path: str, document: Document) -> Document:
        """The document as it stands afterwards."""
        options, tree, root = self._options, self.project.tree, self.project.root
        new = fixed(document, options.style or self.project.settings.style, options.unsafe_fixes)
        if new is None:
            return document
        if path in tree.given:
            tree.given[path] = new if options.fixing == "write" else document.data
        elif path in tree.stored:
            survey.notes.append(f"{relative(path)}: not fixed: the file on disk is not git's copy")
            return document
        elif not stays_within(path, root):
            survey.notes.append(f"{relative(path)}: not fixed: a link leads out of the project")
            return document
        elif options.fixing == "write" and not survey.write(path, document.data, new, root):
            return document
        if options.fixing == "preview":
            survey.previews.append(Rewrite(path, document.data, new))
            return document
        survey.fixed.append(path)
        return Document(new)
