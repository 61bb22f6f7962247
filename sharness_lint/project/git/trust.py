"""Letting git read a CI job's checkout. In a container it belongs to another user."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sharness_lint.project.git.command import Git
from sharness_lint.project.paths import repository_root


@contextmanager
def trusting_checkout() -> Iterator[None]:
    root = repository_root(os.getcwd())
    if not (root and hasattr(os, "geteuid") and os.stat(root).st_uid != os.geteuid()):
        yield
        return
    from tempfile import TemporaryDirectory

    # Older versions of git take this setting only from the user's own file.
    own = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
    with TemporaryDirectory() as folder:
        config = os.path.join(folder, "config")
        for name, value in (("include.path", own), ("safe.directory", root)):
            Git(folder).run("config", "--file", config, name, value)
        os.environ["GIT_CONFIG_GLOBAL"] = config
        yield
