"""Comparing the two sides of a watched part, less what is harmless or is judged exactly."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sharness_lint.launches import harmless
from sharness_lint.launches.commands import CONFINING
from sharness_lint.launches.links import DEPLOYERS
from sharness_lint.launches.model import POLICY, SEQUENCES, Part, Step
from sharness_lint.launches.parts.steps import PREFIXED_HASH
from sharness_lint.launches.programs import program_of
from sharness_lint.launches.watch import Watch

# A call such as `bash run.sh`, with only these words and a target, passes nothing to the launch.
_CALLING_WORDS = {"exec", "sh", "bash", "make", "npm", "pnpm", "yarn", "run", "python", "python3"}
_HARMLESS_FOR_CLAUDE = {"-p", "--print", "--model", "--output-format", "--max-turns", "--verbose"}
_HARMLESS_FOR_DEPLOYERS = {"--install", "--namespace", "-n", "--wait", "--tag", "-t", "-d", "-k"}
# Keys by which a new service, timer or overlay only names its target.
_ONLY_NAMING = re.compile(r"build(?:/context|/dockerfile)?|image|Unit|extends(?:/\w+)?")


class Line(NamedTuple):
    """A step as it is compared."""

    content: tuple[str, ...]
    step: Step
    may_be_added: bool
    may_go: bool  # if nothing takes its place


def edits_between(
    old: Part | None, new: Part, watch: Watch, renamed: Mapping[str, str]
) -> tuple[list[Step], list[Step]]:
    """The steps added and removed. `renamed` has the new spelling of each moved path."""
    # In a new job or rule, only the calling steps are watched: the rest never surrounded a launch.
    is_a_new_call = not old and watch.whole.get(new, set()) <= {"calls"}
    is_whole = any(watch.whole.get(part) for part in (old, new) if part)
    is_whole &= not (is_a_new_call and new.kind in SEQUENCES)
    before = list(_lines(old, watch, is_whole, renamed)) if old else []
    after = list(_lines(new, watch, is_whole, {}))
    removed, kept_before = _only_in(before, after)
    added, kept_after = _only_in(after, before)
    moved = [b for a, b in zip(kept_before, kept_after, strict=True) if a.content != b.content]
    # A step written the same is no edit, even if a launch stopped using the step's variable.
    same = set(map(_as_written, removed)).intersection(map(_as_written, added))
    removed, added = ([n for n in own if _as_written(n) not in same] for own in (removed, added))
    if old and not has_new_step(old, new):
        removed = [line for line in removed if not line.may_go]
    if not removed:
        added = [line for line in added if not line.may_be_added]
    if is_a_new_call:
        added = [line for line in added if not _ONLY_NAMING.fullmatch(line.step.key)]
    return [line.step for line in added or moved[:1]], [line.step for line in removed]


def _as_written(line: Line) -> tuple[str, ...]:
    return line.step.key, *(word.written for word in line.step.words)


def _only_in(lines: Sequence[Line], others: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    """The lines that the other side lacks, and the rest."""
    left = Counter(line.content for line in others)
    own: list[Line] = []
    shared: list[Line] = []
    for line in lines:
        (shared if left[line.content] > 0 else own).append(line)
        left[line.content] -= 1
    return own, shared


def has_new_step(old: Part, new: Part) -> bool:
    before, after = ({tuple(step.texts) for step in part.steps} for part in (old, new))
    return not after <= before


def _lines(part: Part, watch: Watch, is_whole: bool, renamed: Mapping[str, str]) -> Iterator[Line]:
    for step in part.steps:
        roles, words = watch.steps.get(id(step), set()), part.unjudged(step)
        is_watched = roles or (is_whole and not _is_idle(step, part, watch))
        if not (words and (is_watched or harmless.is_steering(step))):
            continue
        words = [w._replace(text=renamed[w.text]) if w.text in renamed else w for w in words]
        # A hash has a verdict of its own.
        texts = [PREFIXED_HASH.sub("", harmless.compared_text(word, step)) for word in words]
        supplier = program_of(step.command) if roles == {"supplies"} and not is_whole else None
        if supplier and supplier.base_name == "claude":
            texts = _flags_for_claude(texts, len(supplier.arguments))
        is_a_call = "calls" in roles and part.kind in SEQUENCES
        is_bare = (is_a_call and _gives_nothing(step)) or (supplier and texts == ["claude"])
        is_judged = _is_only_a_launch(step) or texts == [POLICY]
        may_be_added = bool(is_bare or is_judged) or harmless.may_be_added(step, part)
        is_a_launch = step.launch and step.launch.verb in CONFINING and not step.variable
        is_a_start = is_a_call or supplier or (is_a_launch and part.kind in SEQUENCES)
        yield Line((step.key, *texts), step, may_be_added, bool(is_a_start) or step.key == "needs")


def _is_idle(step: Step, part: Part, watch: Watch) -> bool:
    """Whether an unlinked step of a watched part is harmless."""
    if step.key.partition("/")[0] in ("RUN", "COPY", "ADD") and not step.launch:
        files, texts = watch.files_of[part], step.texts
        sources = texts[:-1] if step.key != "RUN" else ()
        copied = {path for text in sources for path in files.find(text, part).paths[:1]}
        names_the_launcher = any("sharness-ai" in text or "qed" in text for text in texts)
        return not names_the_launcher and copied.isdisjoint(watch.telling_folders)
    is_unused = step.variable not in watch.variables and harmless.is_plain_variable(step)
    return is_unused or harmless.is_harmless(step, part)


def _gives_nothing(call: Step) -> bool:
    texts = [word.text for word in call.command or call.words]
    if texts[0] in DEPLOYERS and {"run", "exec"}.isdisjoint(texts):
        flags = {text for text in texts if text.startswith("-")} - _HARMLESS_FOR_DEPLOYERS
        return flags <= ({"-f"} if texts[0] != "helm" else set())  # for Helm, -f gives values
    return len(set(texts) - _CALLING_WORDS) == 1


def _is_only_a_launch(step: Step) -> bool:
    launch = step.launch
    has_lead = launch and any(word.text != "exec" for word in launch.lead)
    has_operator = any(word.written[:1] in ("", *"&|<>") for word in step.words)  # "": a script
    return bool(launch) and not (has_lead or has_operator or step.variable)


def _flags_for_claude(texts: list[str], arguments: int) -> list[str]:
    """The command without its prompt. Any flag but a few may switch a hook off."""
    own = texts[: len(texts) - arguments]
    flag = ""
    for text in texts[len(own) :]:
        flag = text if text.startswith("-") else flag
        own += [text] if flag and flag not in _HARMLESS_FOR_CLAUDE else []
    return own
