"""From an event and `--base` to the commits to compare."""

from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.text import word
from sharness_lint.engine.ci.events import Event
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.revisions import (
    Base,
    commit_of,
    complete_history,
    deepen,
    empty_base,
    fetched,
    find_base,
    parents,
)

_ONE_COMMIT = "the base and the head are one commit, so this is not the request's change"
_NO_FETCH = "check out the whole history (on GitHub, `fetch-depth: 0`)"


class Commits(NamedTuple):
    base: Base
    head: str | None  # None: the checkout is the change
    is_first_push: bool = False


def find_commits(git: Git, event: Event | None, named_base: str | None) -> Commits:
    if event is None:
        return _against_named(git, named_base or "", None)
    checkout, parent_ids = git.commit("HEAD"), parents(git)
    # The checkout is the service's merge, whose first parent can be newer than the event's base.
    is_merged = event.is_request and len(parent_ids) == 2 and parent_ids[1] == event.head
    if not (is_merged or git.commit(event.head)):
        fetched(git, event.head, event.head_ref)  # the ref may have moved on, so ask for the id
    tip = checkout if is_merged else git.commit(event.head)
    if not tip:
        raise _cannot_fetch(git, f"the head {event.head}")
    head = None if tip == checkout else tip
    # A fork's branch can have the base's name, so the event resolves that name, not git.
    if named_base not in (None, event.base, *event.names_of_base):
        commits = _against_named(git, named_base or "", head)
    elif event.base is None:
        return Commits(empty_base(git), head, is_first_push=True)
    elif event.is_push and not (git.commit(event.base) or fetched(git, event.base)):
        return _after_forced_push(git, event, tip, head)
    else:
        start = _remote_commit(git, parent_ids[0] if is_merged else event.base)
        base = _base(git, start, tip, is_exact=is_merged or event.is_exact)
        if event.target_ref and not is_merged:  # the target's tip decides what is routine
            base = base._replace(tip=_remote_commit(git, event.target_ref))
        commits = Commits(base, head)
    if event.is_request and commits.base.start in (tip, event.head):
        raise UsageError(_ONE_COMMIT)
    return commits


def _after_forced_push(git: Git, event: Event, tip: str, head: str | None) -> Commits:
    """The commits when a forced push lost the base. On the default branch, every policy is new."""
    if event.default_ref:
        default = _remote_commit(git, event.default_ref)
        return Commits(_base(git, default, tip, is_exact=False), head)
    if git.is_shallow() and not fetched(git, tip):
        raise _cannot_fetch(git, f"the base {event.base}")
    return Commits(empty_base(git), head, is_first_push=True)


def _cannot_fetch(git: Git, what: str) -> UsageError:
    step = _NO_FETCH if git.is_shallow() else "let git fetch from origin, or give --base REV"
    return UsageError(f"cannot fetch {what}; {step}")


def _against_named(git: Git, name: str, head: str | None) -> Commits:
    base = git.commit(name) or (name and fetched(git, name.removeprefix("origin/")))
    return Commits(_base(git, base or commit_of(git, name, "base"), head, is_exact=False), head)


def _remote_commit(git: Git, name: str) -> str:
    """The commit for an id or a branch. Branches are `origin`'s: a local one may be the change."""
    if name.startswith("refs/heads/"):
        found = fetched(git, name) or git.commit(name.replace("heads", "remotes/origin", 1))
    else:
        found = git.commit(name) or fetched(git, name)
    if not found:
        raise _cannot_fetch(git, f"the base {word(name)}")
    return found


def _base(git: Git, base: str, head: str | None, *, is_exact: bool) -> Base:
    tip = head or commit_of(git, "HEAD", "head")
    deepen(git, base, tip)
    if is_exact or not complete_history(git, base, tip):
        return Base(base, base, has_common_history=is_exact)
    return find_base(git, base, head)
