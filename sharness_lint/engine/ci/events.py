"""What a hosted service says a job is about."""

import json
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.project.trees.disk import DiskTree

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
