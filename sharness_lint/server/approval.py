"""The one thing that the server writes: an approval that the user has asked for."""

from collections.abc import Sequence

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.text import counted, escape_hidden
from sharness_lint.engine.options import Options
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.paths import work_near
from sharness_lint.project.workspace import Workspace
from sharness_lint.report.review_text import census
from sharness_lint.server.positions import Json

APPROVE = "sharness-lint.approve"
_ERROR, _INFORMATION = 1, 3  # the protocol's types of message


def approve_saved(path: str, folders: Sequence[str], options: Options) -> Json:
    """Do what `lock FILE` does. Returns the message to show."""
    from sharness_lint.engine.lock.selection import Request
    from sharness_lint.engine.lock.write import approve

    work_near(path, folders)
    discovery = Discovery(Workspace())
    try:
        discovery.add_project(path := discovery.locate(path))
        approval = approve(discovery, Request([], [path]), options)
    except UsageError as error:
        return _message(_ERROR, f"Not approved: {error}")
    finally:
        discovery.tree.repos.release()
    obstacles = [finding.message for finding in approval.plan.obstacles.findings()]
    if problems := [*obstacles, *approval.failures]:
        return _message(_ERROR, f"Not approved: {problems[0]}")
    reviews = [review for own in approval.reviews.values() for review in own]
    text = f"Approved {relative(path)} as it is saved. {census(reviews)}"
    if stale := approval.pins.stale.errors:
        text += f" {counted(stale, 'pin is', 'pins are')} stale: run `sharness-lint lock --check`."
    return _message(_INFORMATION, text)


def _message(kind: int, text: str) -> Json:
    return {"type": kind, "message": escape_hidden(text).replace("](", "] (")}  # and no link
