"""Reviewing the lines around launches, which can choose one or get round it."""

import os
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.review.agent_settings import lost_hooks
from sharness_lint.engine.review.launch_changes import risky
from sharness_lint.engine.review.launches import LaunchReviewer, launch_review
from sharness_lint.engine.review.matching import matched
from sharness_lint.engine.review.mentions import deployed_configs, mentions
from sharness_lint.engine.review.overrides import added_overrides
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.steering import Steering
from sharness_lint.engine.review.swaps import swaps
from sharness_lint.engine.review.texts import AGENT_SETTINGS
from sharness_lint.pins.launch import PINNED

_TRAITS_OF_MENTIONS: list[Callable[[Started], Hashable]] = [
    lambda s: (s.path, s.launch.nesting, s.identity),
    lambda s: (s.path, s.launch.nesting),
    lambda s: (s.path, s.identity),
    lambda s: s.path,
]


def with_surroundings(launches: LaunchReviewer) -> list[PolicyReview]:
    """The reviews of the launches and of all around them. What two of these find is told once."""
    ways = _of_mentions, _of_deployed_configs, _of_overrides, _of_swaps, _of_hooks_out_of_sight
    found = chain(launches.reviews(), *(way(launches) for way in ways))
    return list({(own.path, own.line, *map(str, own.changes)): own for own in found}.values())


def _of_deployed_configs(launches: LaunchReviewer) -> Iterator[PolicyReview]:
    before = list(deployed_configs(launches.base.policies, launches.olds.values()))
    after = list(deployed_configs(launches.head.policies, launches.news.values())) if before else []
    for old, new in matched(before, after, _TRAITS_OF_MENTIONS):
        if old and new and not launches.changes.is_same_policy(old, new):
            yield from launches.of_changed(old, new)


def _of_overrides(launches: LaunchReviewer) -> Iterator[PolicyReview]:
    for file, span, bypassed, why in added_overrides(
        launches.base, launches.head, launches.olds, launches.news
    ):
        yield from launch_review("changed", [risky(why)], bypassed, bypassed.moved_to(file, span))


def _of_hooks_out_of_sight(launches: LaunchReviewer) -> Iterator[PolicyReview]:
    """Where we cannot see which of an agent's hooks asks qed, any of them may."""
    base, head = launches.base, launches.head
    in_sight = [
        own for own in launches.before if own.launch.trigger and own.path.endswith(AGENT_SETTINGS)
    ]
    reviewed = {*(own.path for own in in_sight), *(own.calls.path for own in in_sight if own.calls)}
    for folder in sorted(_changed_agent_folders(launches)) if base.policies.has_bundles else ():
        lost = lost_hooks(folder, base, head)
        if not lost or any(os.path.dirname(own.path) == folder for own in in_sight):
            continue
        # The hook in another agent's settings is not this one's, unless a link leads there.
        hooks = (
            own
            for own in base.hooks_of_qed()
            if own.path not in reviewed
            if not own.path.endswith(AGENT_SETTINGS)
            or os.path.dirname(own.path) == base.resolve(folder)
        )
        if hook := next(hooks, None):
            where = word(relative(folder))
            why = f"{word(lost[0])} in {where} is changed or gone, and may have run this hook"
            yield from launch_review("changed", [risky(why)], hook, hook)


def _changed_agent_folders(launches: LaunchReviewer) -> set[str]:
    """Those with changed settings that have not only moved, and any changed link to some."""
    moved = {file.data for file in launches.news.values() if file.path not in launches.olds}
    kept = {
        path
        for path, old in launches.olds.items()
        if old.data in moved and path not in launches.news
    }
    changed = launches.sides.changed - kept
    links = {path for path in changed if os.path.basename(path) == ".claude"}
    return links | {os.path.dirname(path) for path in changed if path.endswith(AGENT_SETTINGS)}


def _of_swaps(launches: LaunchReviewer) -> Iterator[PolicyReview]:
    told = {(own.path, own.line) for own in launches.after}
    for file, span, before, after in swaps(
        launches.base, launches.head, launches.olds, launches.news
    ):
        if (file.path, file.line_at(span[0])) in told:
            continue
        old, new = (own and own.moved_to(file, span, runs="", key="") for own in (before, after))
        if old and new:
            yield from launches.of_changed(old, new)
        elif new:
            yield from launch_review("added", launches.changes.of_new(new), None, new)
        else:
            why = f"{word(file.code[slice(*span)])} now leads to no launcher"
            yield from launch_review("changed", [risky(why)], old, old)


def _of_mentions(launches: LaunchReviewer) -> Iterator[PolicyReview]:
    """The lines, such as a COPY, that now give an unpinned launch another policy."""
    unpinned = launches.head.unpinned()
    steerable_files = {own.path for own, _ in unpinned if own.is_steerable}
    unpinned_names = {
        (own.path, os.path.basename(own.launch.file))
        for own in launches.after
        if own.launch.pin != PINNED
    }
    if not (unpinned or unpinned_names):
        return
    for old, new in _changed_mentions(launches, Steering(unpinned)):
        is_copied_over = (new.path, os.path.basename(new.launch.policy)) in unpinned_names
        if old and (is_copied_over or new.steers or steerable_files):
            yield from launches.of_changed(old, new)
        elif new.path in steerable_files:
            yield from launch_review("added", launches.changes.of_new(new), None, new)


def _changed_mentions(
    launches: LaunchReviewer, steering: Steering
) -> Iterator[tuple[Started | None, Started]]:
    """Each line that names another policy, with what held before, if that is known."""
    base, head = launches.sides.base, launches.sides.head
    names = set(map(os.path.basename, (*base.by_path, *head.by_path, *head.found.excluded)))
    files = (file for file in launches.news.values() if not file.is_excluded)
    lines_before = list(mentions(launches.base.policies, launches.olds.values(), names, steering))
    lines_after = list(mentions(launches.head.policies, files, names, steering))
    launched_before, launched = (
        {(own.path, own.entry) for own in side} for side in (launches.before, launches.after)
    )
    for old_line, new in matched(lines_before, lines_after, _TRAITS_OF_MENTIONS):
        old = old_line or (new.steers if new else None)
        if not new:
            continue
        was_launched = not old or (old.path, old.entry) in launched_before
        if old and launches.changes.is_same_policy(old, new):
            # It may name a namesake of that policy, outside the repository.
            is_to_report = new.steers and new.closeness < old.closeness
        else:  # unless the review of a launch in the same file covers it
            is_to_report = not (was_launched and new.entry and (new.path, new.entry) in launched)
        if is_to_report:
            yield old, new
