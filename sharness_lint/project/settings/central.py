"""Central guardrails: a settings file that lies anywhere, and that no repository can lift."""

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.project.settings.model import Settings
from sharness_lint.project.settings.read import read_settings
from sharness_lint.project.trees.disk import DiskTree


def read_central(path: str, root: str) -> Settings:
    """Its limits, for the repository at `root`. Its other keys have no say. Raises UsageError."""
    own = read_settings(DiskTree(), path)
    if not (own and own.guardrails):
        raise UsageError(f"{relative(path)}: it has no [[guardrails]], so it would guard nothing")
    return Settings(
        path=path,
        root=root,
        is_central=True,
        text=own.text,
        exclude=own.exclude,
        routine=own.routine,
        guardrails=tuple(rail._replace(root=root, is_central=True) for rail in own.guardrails),
        exceptions=tuple(exception._replace(root=root) for exception in own.exceptions),
    )
