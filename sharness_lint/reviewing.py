"""`sharness-lint review`: the policies as they are, against the locks as they were."""

import os
from collections.abc import Sequence

from sharness_lint.changes import PolicyReview
from sharness_lint.engine import report_unlockable
from sharness_lint.errors import UsageError
from sharness_lint.lock.entries import Difference, Entry, Key, Table
from sharness_lint.lock.format import MAX_LOCK_BYTES, Lock, LockError
from sharness_lint.lock.history import locks_at
from sharness_lint.lock.review import gains_first, review
from sharness_lint.lock.verify import differences
from sharness_lint.outcome import Options, Survey
from sharness_lint.project.discovery import Scope
from sharness_lint.project.files import reason
from sharness_lint.project.paths import relative
from sharness_lint.project.workspace import Project
from sharness_lint.survey import Surveyor

Base = dict[str, bytes]  # the content of each lock, by the path that it stands for


def current_locks(scopes: Sequence[Scope]) -> Base:
    locked = [scope.project for scope in scopes if scope.project.has_lock]
    try:
        return {p.lock_path: p.tree.read(p.lock_path, MAX_LOCK_BYTES) for p in locked}
    except OSError as error:
        raise UsageError(
            f"cannot read {relative(error.filename or '.')}: {reason(error)}"
        ) from error


def locks_of_revision(top: Project, revision: str) -> Base:
    if not top.tree.git:
        problem = top.tree.git_failure or "this is not a git repository"
        raise UsageError(f"--base needs git, but {problem}; --base-lock FILE works without")
    locks = locks_at(top.tree.git, revision, top.root).items()
    return {p: data for p, data in locks if not top.settings.excludes_folder(os.path.dirname(p))}


def review_scopes(
    scopes: Sequence[Scope], base: Base, options: Options
) -> tuple[Survey, list[PolicyReview]]:
    """There is no verdict if the survey has errors."""
    total, reviews = Survey(), []
    # A project that has moved is compared with the lock that it left behind.
    left_behind: dict[Key, Table] = {}
    for path in sorted(base.keys() - {scope.project.lock_path for scope in scopes}):
        left_behind |= _parse(path, base[path], []).tables
    for scope in scopes:
        surveyor, path = Surveyor(scope, options), scope.project.lock_path
        survey = surveyor.survey(for_lock=True)
        report_unlockable(surveyor, survey)
        total.merge(survey)
        lock = _parse(path, base[path], survey.entries) if path in base else None
        folder = relative(scope.project.root, scopes[0].project.root)
        for key, old, new in differences(lock, survey.entries):
            before = old if lock else left_behind.pop(key, None)
            if not (before and new and before["hash"] == new.hash):
                found = review(Difference(key, before, new))
                reviews.append(found._replace(project="" if folder == "." else folder))
    reviews += [review(Difference(key, old, None)) for key, old in left_behind.items()]
    return total, gains_first(reviews)


def _parse(path: str, data: bytes, entries: list[Entry]) -> Lock:
    try:
        return Lock(data, entries)
    except LockError as error:
        problem = f"cannot review against the base's {relative(path)}: {error}"
        raise UsageError(f"{problem}; name a sound one with --base or --base-lock") from error
