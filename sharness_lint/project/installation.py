"""This installed copy: its data files, and the origin that `direct_url.json` records for it."""

import json
import os
import re
import shutil
import subprocess
from importlib import metadata, resources
from subprocess import DEVNULL
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sharness_lint.core.errors import GitError, UsageError
from sharness_lint.core.text import quoted
from sharness_lint.project.git.command import Git

_URL = re.compile(r"(?s)([A-Za-z][A-Za-z0-9+.-]*://)(?:([^/]*)@)?([^?#]*).*")


class Origin(NamedTuple):
    """A repository and a revision that a hook runner can install."""

    url: str
    revision: str
    notes: tuple[str, ...] = ()


def policy_schema() -> bytes:
    return (resources.files("sharness_lint.formats.v0") / "policy-v0.schema.json").read_bytes()


def is_installed(name: str) -> bool:
    return next(iter(metadata.distributions(name=name)), None) is not None


def python_from(oldest: int) -> str | None:
    """The name of a Python on PATH that is at least 3.`oldest`, and runs. A shim may not."""
    for name in (f"python3.{minor}" for minor in range(oldest, oldest + 10)):
        program = shutil.which(name)
        if program and subprocess.call([program, "-V"], stdout=DEVNULL, stderr=DEVNULL) == 0:
            return name
    return None


def origin(url: str | None = None, revision: str | None = None) -> Origin:
    """The origin of this copy, less any credentials. What the user gives replaces what is found."""
    found = Origin(url, revision) if url and revision else _recorded()
    url, notes = url or found.url, found.notes if revision is None else ()
    public = without_credentials(url)
    if public != url:
        notes += ("the URL's credentials were left out; git has to supply them to fetch the hook",)
    if os.path.isabs(public) or public.startswith("file:"):
        notes += ("`repo` is a path on this machine; change it to a URL before others use it",)
    return Origin(public, revision or found.revision, notes)


def without_credentials(url: str) -> str:
    """A token may stand as the user, the password or the query. Only SSH needs its user."""
    if not (parts := _URL.fullmatch(url)):
        return url  # a path, or git's user@host:path, which has no place for a password
    scheme, account, rest = parts.groups()
    user = account.partition(":")[0] + "@" if account and "ssh" in scheme.lower() else ""
    return scheme + user + rest


def _recorded() -> Origin:
    record = _record()
    url, checkout = record.get("url"), record.get("vcs_info")
    if isinstance(url, str) and not record.get("subdirectory"):
        if isinstance(checkout, dict) and checkout.get("vcs") == "git":
            if isinstance(commit := checkout.get("commit_id"), str):
                return Origin(url, commit)
        elif "dir_info" in record and url.startswith("file:"):
            return _of_clone(url2pathname(urlsplit(url).path))
    raise _unknown("this copy was not installed from a git repository")


def _record() -> dict[str, Any]:
    try:
        text = metadata.distribution("sharness-lint").read_text("direct_url.json")
        record = json.loads(text or "")
    except (metadata.PackageNotFoundError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _of_clone(folder: str) -> Origin:
    """The clone's commit, at the place that it was cloned from if the commit is there too."""
    problem = f"this copy was installed from {quoted(folder)}, which"
    if not os.path.lexists(os.path.join(folder, ".git")):
        raise _unknown(f"{problem} is not a git clone")
    git = Git(folder)
    try:
        commit = git.run("rev-parse", "--verify", "HEAD").line()
        is_pushed = git.run("for-each-ref", "--contains", commit, "refs/remotes/origin").line()
        remote = git.run("config", "--get", "remote.origin.url", statuses=(0, 1)).line()
        edits = git.run("--no-optional-locks", "status", "--porcelain", "-uno").line()
    except GitError as error:
        raise _unknown(f"{problem} cannot be read: {error}") from error
    note = f"the hook will not have the changes that are uncommitted in {quoted(folder)}"
    return Origin(remote if remote and is_pushed else folder, commit, (note,) if edits else ())


def _unknown(problem: str) -> UsageError:
    return UsageError(f"{problem}; say where the hook is with --repo URL --rev COMMIT")
