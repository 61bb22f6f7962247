"""The edits to watched parts that are not known to be harmless."""

import posixpath
import re
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.change import PolicyReview, Risk, Status
from sharness_lint.core.grouping import matched
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.launches.files import full_path
from sharness_lint.engine.inventory.launches.started import Started
from sharness_lint.engine.review.launches.paired import PairedLaunches
from sharness_lint.engine.review.launches.verdicts import risky
from sharness_lint.launches import rules
from sharness_lint.launches.edits import edits_between
from sharness_lint.launches.harmless import compared_part
from sharness_lint.launches.model import HOOK, PIN, POLICY, Part, Step, bare_word
from sharness_lint.launches.watch import Cause, Watch, Watched

# Unchanged files of these kinds are read, since a link may lead through them.
_GLUE = re.compile(
    r"(?i)\.(?:ya?ml|toml|tpl|sh|bash|mk|service|conf|env|ps1|cmd|bat)$|dockerfile|(?:^|/)\.?\w+$"
    r"|(?:package|mcp|settings(?:\.local)?)\.json$"
)
_USUAL_INTERPRETER = re.compile(r"#! ?(?:/usr)?/bin/(?:env +)?(?:(?:ba)?sh|python[\d.]*|node)")
_STANDING_ALONE = ("server", "service", "object", "unit", "job", "rule")  # deleting one is safe
_SHOWN_LINES = 6
_LONGEST_LINE = 200
_LINE = re.compile(r"\S.*")


class _Line(NamedTuple):
    sign: str
    start: int
    text: str


def edited(both: PairedLaunches) -> Iterator[PolicyReview]:
    embedded = {relative(p, both.root) for side in both.sides[:2] for p in side.in_yaml}
    changed = {path for path in both.changed if both.head.text_of(path) or both.base.text_of(path)}
    if not (both.before or embedded) or all(_is_the_same(both, path) for path in changed):
        return
    others = {*both.marked, *embedded, *filter(_GLUE.search, both.head.files)}
    watch = Watch(both.base, both.head, changed, others)
    # Surviving launches go first, so that a part shared with a deleted launch counts as in use.
    watch.follow(root for old, new in both.pairs if old and new for root in _roots(both, old, new))
    watch.follow(_policy_roots(both, embedded))
    gone = (old for old, new in both.pairs if old and not new)
    watch.follow(root for old in gone for root in _roots(both, old, None))
    for old, new in _paired_parts(both, watch, changed):
        if cause := (old and watch.causes.get(old)) or (new and watch.causes.get(new)):
            yield from _review(both, watch, old, new, cause)


def _is_the_same(both: PairedLaunches, path: str) -> bool:
    """Whether only comments, layout or versions have changed. Then no link needs following."""
    olds, news = both.base.parts(path), both.head.parts(path)
    if list(map(compared_part, olds)) != list(map(compared_part, news)):
        return False
    return not any(any(_other_differences(both, *pair)) for pair in zip(olds, news, strict=True))


def _roots(both: PairedLaunches, old: Started, new: Started | None) -> Iterator[Watched]:
    own = new or old
    line = (both.head if new else both.base).line_of(own.part, own.launch.word)
    name = f"the launch at {relative(full_path(both.root, own.part.path))}:{line}"
    cause = Cause(name, own.policy_name, not new, own.launch.verb == HOOK)
    for started in filter(None, (old if old.part.path in both.changed else None, new)):
        step = started.step if started.launch.verb == PIN else None
        yield Watched(started.part, step, "holds", cause)


def _policy_roots(both: PairedLaunches, paths: set[str]) -> Iterator[Watched]:
    """Watch each policy in YAML, in place of the unseen launch that mounts or renders it."""
    for files in (both.head, both.base):
        for part in files.parts_in(sorted(paths)):
            for step in part.steps:
                if step.texts == [POLICY]:
                    name = step.key.rpartition("/")[2]
                    where = f"the policy in {relative(full_path(both.root, part.path))}"
                    yield Watched(part, step, "holds", Cause(where, name, False, False))


def _paired_parts(
    both: PairedLaunches, watch: Watch, changed: set[str]
) -> Iterator[tuple[Part | None, Part | None]]:
    """The old and new versions of each watched, changed part, across moves and renames."""
    paths = {part.path for part in watch.causes} & changed
    paths = {*paths, *(both.moves.get(path, path) for path in paths)}
    olds, news = (list(files.parts_in(sorted(paths))) for files in (both.base, both.head))
    heirs = {old.part: new.part for old, new in both.pairs if old and new}
    fixed = {part for part in olds if _is_bound_to_its_place(part, watch)}

    def in_a_moved_folder(part: Part) -> Hashable:
        place = both.path_now(part), posixpath.basename(part.path)
        return None if part.kind == "settings" else (place, part.kind, part.name)

    traits: list[Callable[[Part], Hashable]] = [
        lambda part: (part.path, part.kind, part.name),
        in_a_moved_folder,
        lambda part: None if part in fixed else (part.kind, both.path_now(part), part.name),
        lambda part: None if part in fixed else (part.kind, heirs.get(part, part)),
    ]
    return matched(olds, news, traits)


def _is_bound_to_its_place(part: Part, watch: Watch) -> bool:
    """Whether removing a part changes what runs, as for a hook, an override or a supplier."""
    if not (cause := watch.causes.get(part)):
        return False
    if watch.roles_of(part) == {"supplies"}:
        is_needed = part.kind not in _STANDING_ALONE and not cause.is_gone
    else:
        is_needed = cause.is_hook
    return is_needed or bool(watch.namesakes(part))


def _review(
    both: PairedLaunches, watch: Watch, old: Part | None, new: Part | None, cause: Cause
) -> Iterator[PolicyReview]:
    added: list[Step] = []
    removed = list(old.steps) if old and not new and _is_bound_to_its_place(old, watch) else []
    texts = []
    if new:
        renamed = both.respellings(old, new) | both.switched_policies.get(old, {}) if old else {}
        added, removed = edits_between(old, new, watch, renamed)
        texts = list(_other_differences(both, old, new)) if old else []
    is_a_value = old and old.kind == "values" and "holds" not in watch.whole.get(old, ())
    if is_a_value and cause.is_gone and not added:  # it went with the launch that used it
        removed = []
    before = (old and both.base.text_of(old.path)) or ""
    after = (new and both.head.text_of(new.path)) or ""
    lines = [*_lines_in(after, added, "+"), *_lines_in(before, removed, "-")]
    known = {"+": _stripped_lines(before), "-": _stripped_lines(after)}
    # Hide a step's unchanged lines, unless the step has only moved and no line would be left.
    lines = [line for line in lines if line.text not in known[line.sign]] or lines
    texts += dict.fromkeys(f"{line.sign} {line.text}" for line in lines)
    if not texts:
        return
    first, *others = texts
    if len(others) > _SHOWN_LINES:
        others[_SHOWN_LINES - 1 :] = [f"and {len(texts) - _SHOWN_LINES:,} more lines"]
    reason = f"we cannot judge this edit, which may bear on {cause.place}"
    change = risky(rules.LAUNCH_EDITED, first, reason)._replace(lines=tuple(others))
    status: Status = "edited"
    if new and _overrides_the_launcher(new, added, watch):
        reason = f"it overrides the command of {cause.place}"
        change, status = change.with_risks([Risk(rules.LAUNCH_LOST, reason)]), "changed"
    files, part = (both.base, old) if lines and lines[0].sign == "-" else (both.head, new)
    assert part
    start = lines[0].start if lines else 0
    yield both.review_at(files, part, bare_word(first[2:], start), cause.policy, status, [change])


def _overrides_the_launcher(service: Part, added: list[Step], watch: Watch) -> bool:
    """Whether a Compose file sets the key by which its neighbour starts the launcher."""
    keys = {key for step in added for key in step.key.split("+")} & {"entrypoint", "command"}
    if service.kind != "service" or service.launches or not keys:
        return False
    folder = posixpath.dirname(service.path)
    others = (own for own in watch.namesakes(service) if posixpath.dirname(own.path) == folder)
    firsts = {step.key.partition("+")[0] for own in others for step in own.steps if step.launch}
    return bool(firsts) and ("entrypoint" in keys or bool(firsts & keys))


def _other_differences(both: PairedLaunches, old: Part, new: Part) -> Iterator[str]:
    """Changes to a script's mode, interpreter or line ends, which no step shows."""
    before, after = both.base.text_of(old.path) or "", both.head.text_of(new.path) or ""
    if not (new.kind == "shell" or after.startswith("#!")):
        return
    if both.base.is_executable(old.path) and not both.head.is_executable(new.path):
        yield "it is no longer executable"
    first_line = after.partition("\n")[0].strip()
    is_new = first_line.startswith("#!") and first_line != before.partition("\n")[0].strip()
    if is_new and not _USUAL_INTERPRETER.fullmatch(first_line):
        yield f"+ {first_line[:_LONGEST_LINE]}"
    is_for_windows = new.path.endswith((".cmd", ".bat", ".ps1"))
    if "\r\n" in after and "\r\n" not in before and not is_for_windows:
        yield "it now has CRLF line ends"


@lru_cache(maxsize=4)  # the parts of a file come one after another
def _stripped_lines(text: str) -> frozenset[str]:
    return frozenset(line.strip() for line in text.split("\n"))


def _lines_in(text: str, steps: list[Step], sign: str) -> Iterator[_Line]:
    """Each line that some steps span. A long line is cut."""
    for step in steps:
        words = step.words or step.command
        start, end = words[0].start, max(words[0].start, words[-1].span[1] - 1)
        start -= len(text[max(start - _LONGEST_LINE // 2, 0) : start].rpartition("\n")[2])
        for line in _LINE.finditer(text, start, end + _LONGEST_LINE):
            if line.start() <= end:
                yield _Line(sign, line.start(), line[0].rstrip()[:_LONGEST_LINE])
