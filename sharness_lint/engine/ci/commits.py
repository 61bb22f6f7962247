"""Which commits a job compares, from a hosted service's event and from `--base`."""

import json
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.text import word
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
from sharness_lint.project.trees.disk import DiskTree

_ONE_COMMIT = "the base and the head are one commit, so this is not the request's change"
_NO_FETCH = "check out the whole history (on GitHub, `fetch-depth: 0`)"
Service = Literal["github", "gitlab"]
_MAX_EVENT_BYTES = 32 << 20


class Event(NamedTuple):
    head: str  # a commit
    base: str | None  # a commit, or refs/heads/NAME. None: the repository's very first push
    is_request: bool = False  # a pull or merge request
    is_exact: bool = False  # the base is the very state that the head replaces
    names_of_base: tuple[str, ...] = ()  # the values of `--base` that mean this base
    head_ref: str = ""  # for a server that does not hand out commits by id
    target_ref: str = ""  # the target branch, if `base` is only the branching point
    default_ref: str = ""  # stands in for a base that a forced push has destroyed
    is_push: bool = False


def service_of(variables: Mapping[str, str]) -> Service | None:
    if variables.get("GITHUB_ACTIONS"):
        return "github"
    return "gitlab" if variables.get("GITLAB_CI") else None


def read_event(variables: Mapping[str, str]) -> Event | None:
    """None outside a hosted service, and for a job that is about no change, such as a nightly."""
    service = service_of(variables)
    return (_of_github if service == "github" else _of_gitlab)(variables) if service else None


def _of_github(variables: Mapping[str, str]) -> Event | None:
    name = variables.get("GITHUB_EVENT_NAME", "")
    if not (name.startswith("pull_request") or name in ("merge_group", "push")):
        return None
    try:
        path = variables.get("GITHUB_EVENT_PATH", "")
        event = json.loads(DiskTree().read(path, _MAX_EVENT_BYTES))
    except (OSError, ValueError) as error:
        raise _unknown("GITHUB_EVENT_PATH names no readable event") from error

    def text(*keys: str) -> str:
        value = event
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return "" if value is None else str(value)

    if name == "push":
        branch = text("ref").removeprefix("refs/heads/")
        return _push(text("before"), text("after"), branch, text("repository", "default_branch"))
    if name == "merge_group":
        base, head = (_commit(text(name, f"{side}_sha")) for side in ("base", "head"))
        names = _names(text(name, "base_ref").removeprefix("refs/heads/"))
        return Event(head, base, is_request=True, is_exact=True, names_of_base=names)
    base, head = (_commit(text("pull_request", side, "sha")) for side in ("base", "head"))
    names, number = _names(text("pull_request", "base", "ref")), text("pull_request", "number")
    return Event(head, base, True, names_of_base=names, head_ref=f"refs/pull/{number}/head")


def _of_gitlab(variables: Mapping[str, str]) -> Event | None:
    def text(name: str) -> str:
        return variables.get(f"CI_{name}", "")

    head = text("COMMIT_SHA") or "HEAD"
    # Merged-results pipelines and merge trains set the target's SHA; their diff base is too old.
    start = text("MERGE_REQUEST_TARGET_BRANCH_SHA") or text("MERGE_REQUEST_DIFF_BASE_SHA")
    if start or text("PIPELINE_SOURCE") == "merge_request_event":
        target = text("MERGE_REQUEST_TARGET_BRANCH_NAME")
        is_old = target and not text("MERGE_REQUEST_TARGET_BRANCH_SHA")
        event = Event(head, _commit(start), True, is_exact=True, names_of_base=_names(target))
        return event._replace(target_ref=f"refs/heads/{target}" if is_old else "")
    if text("PIPELINE_SOURCE") == "external_pull_request_event":
        target = text("EXTERNAL_PULL_REQUEST_TARGET_BRANCH_SHA")
        return Event(head, _commit(target), is_request=True)
    if text("PIPELINE_SOURCE") == "push":
        return _push(text("COMMIT_BEFORE_SHA"), head, text("COMMIT_BRANCH"), text("DEFAULT_BRANCH"))
    return None


def _push(before: str, after: str, branch: str, default_branch: str) -> Event:
    head = after if after == "HEAD" else _commit(after)
    if not re.fullmatch("0+", before):
        # Not a merge base: a forced push back to an older commit changes what is deployed too.
        default = f"refs/heads/{default_branch}" if default_branch not in ("", branch) else ""
        return Event(head, _commit(before), is_exact=True, default_ref=default, is_push=True)
    if not default_branch:
        raise _unknown("the event names no default branch")
    base = None if branch == default_branch else f"refs/heads/{default_branch}"
    return Event(head, base, names_of_base=(before,))


def _names(branch: str) -> tuple[str, ...]:
    starts = ("", "origin/", "refs/heads/", "refs/remotes/origin/")
    return tuple(start + branch for start in starts if branch)


def _commit(text: str) -> str:
    if not (re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text) and text.strip("0")):
        raise _unknown("the event lacks its base or its head")
    return text


def _unknown(why: str) -> UsageError:
    return UsageError(f"cannot tell what the change is: {why}")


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
