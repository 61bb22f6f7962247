"""The end of a failing gate: how much failed, and what to do about it, said once."""

import os
import textwrap
from collections.abc import Callable, Mapping, Sequence

from sharness_lint.core.change import LAUNCH, SETTINGS, Change, PolicyReview, failing_gains
from sharness_lint.core.paths import as_pattern, relative
from sharness_lint.core.text import counted, literal, visible, word

_WIDTH = 100
_MOST_PASTED = 5
_ASK = "ask whoever approves widenings"
Gain = tuple[PolicyReview, Change]


def count_of(reviews: Sequence[PolicyReview], fail_on: str | None) -> str:
    """Such as "2 risky gains". An edit that we cannot judge is a change, and not a gain."""
    gains = [gain for review in reviews for gain in failing_gains(review, fail_on)]
    noun = "gain" if all(gain.effect == "wider" for gain in gains) else "change"
    return counted(len(gains), f"risky {noun}" if fail_on == "risky" else noun) if gains else ""


def help_for(
    reviews: Sequence[PolicyReview], fail_on: str | None, settings_of: Callable[[str], str]
) -> str:
    """`settings_of` gives the settings file that holds for a path, or would."""
    gains = [(review, gain) for review in reviews for gain in failing_gains(review, fail_on)]
    declared = [g for r, g in gains if r.kind == SETTINGS and g.field in ("routine", "exception")]
    edits = [review for review, _ in gains if review.status == "edited"]
    excusable = [gain for gain in gains if _can_be_excused(*gain)]
    if not gains:
        return ""
    if declared and fail_on == "risky" and (edits or excusable):
        return _help(
            "what this change declares in the settings counts only once it is merged. Propose that "
            f"by itself first, and {_ASK} to let it through."
        )
    if len(declared) == len(gains):
        return _help(f"{_ASK} to let it through. A looser setting needs that once.")
    text = ""
    if len(edits) < len(gains):
        first = f"narrow it, or {_ASK} to let it through."
        offer = _exceptions(excusable, settings_of) if fail_on == "risky" else []
        text += _help(" ".join([first, *offer[:1]]), offer[1:])
    if edits:
        first = f"{_ASK} to read the edit, and let it through."
        text += _help(f"{first} {_routine_edits(edits, settings_of) if fail_on == 'risky' else ''}")
    return text


def _can_be_excused(review: PolicyReview, gain: Change) -> bool:
    """An exception counts for a policy that the base has, and gets past no guardrail."""
    is_of_a_policy = review.kind != LAUNCH and review.status == "changed"
    breaks_a_guardrail = any(risk.rule.severity == "error" for risk in gain.risks)
    return bool(is_of_a_policy and gain.grant and gain.risks and not breaks_a_guardrail)


def _exceptions(gains: Sequence[Gain], settings_of: Callable[[str], str]) -> list[str]:
    """The sentence that offers them, and then their lines."""
    if not gains:
        return []
    file = settings_of(gains[0][0].path)
    own = [gain for gain in gains[:_MOST_PASTED] if settings_of(gain[0].path) == file]
    names = " and ".join(dict.fromkeys(word(review.id) for review, _ in own))
    some = "it" if len(own) == len(gains) else f"the first {len(own)}"
    lines = [line for gain in own for line in _exception(*gain, file)]
    step = f"have this approved and merged into {word(relative(file))} first"
    return [f"To allow {some} for {names} from now on, {step}, in a change of its own:", *lines]


def _exception(review: PolicyReview, gain: Change, file: str) -> list[str]:
    assert gain.grant
    keys = {"policy": review.id, "rule": gain.rules[0], "grant": gain.grant.text}
    return exception_lines(file, keys | {"reason": "Say why it needs this"})


def exception_lines(file: str, keys: Mapping[str, str]) -> list[str]:
    """An exception as TOML, to append to a settings file."""
    table = "tool.sharness-lint.exceptions" if file.endswith("pyproject.toml") else "exceptions"
    return ["", f"[[{table}]]", *(f"{key} = {literal(value)}" for key, value in keys.items())]


def _routine_edits(edits: Sequence[PolicyReview], settings_of: Callable[[str], str]) -> str:
    file = settings_of(edits[0].path)
    paths = dict.fromkeys(own.path for own in edits if settings_of(own.path) == file)
    patterns = [literal(as_pattern(path, os.path.dirname(file))) for path in paths][:_MOST_PASTED]
    return (
        f"If someone reads every edit there anyway, add {', '.join(patterns)} to routine.edits in "
        f"{word(relative(file))}, in a change of its own. No edit there will then ask for a person."
    )


def _help(text: str, pasted: Sequence[str] = ()) -> str:
    lines = textwrap.wrap(visible(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
    first, *rest = *lines, *map(visible, pasted)
    shown = f"help: {first}", *(f"      {line}" for line in rest)
    return "".join(f"{line.rstrip()}\n" for line in shown)
