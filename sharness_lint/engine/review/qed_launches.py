"""The ways in which a launch of qed can come to let more through, with the same bundle."""

import os
import posixpath
import re
from collections.abc import Iterator

from sharness_lint.core.paths import common_ending, ends_like
from sharness_lint.core.text import word
from sharness_lint.engine.review.started import Started
from sharness_lint.pins.context import SCRIPT_FOLDER
from sharness_lint.pins.launch import Launch
from sharness_lint.pins.qed_command import SELECTING_RULES
from sharness_lint.project.names import is_json

_MOVES_FIRST = re.compile(r"""\b(?:cd|directory) +(?!\.(?![\w./]))([\w.][\w./-]*)[^")]*$""")
_WORKING_FOLDER = re.compile(
    r"^(?:\.|\$[{(]?(?:PWD|pwd|\w+_PROJECT_DIR|GITHUB_WORKSPACE|workspaceFolder)[})]?)/"
)


def weakenings_of_qed(old: Started, new: Started) -> Iterator[str]:
    before, after = old.launch, new.launch
    if before.trigger:
        if loss := after.trigger.loss(before.trigger) if after.trigger else "is gone":
            yield f"qed's hook {loss}"
        shared = old.path.replace(".local.json", ".json")  # sharing a local hook is no move
        has_moved = all(common_ending(path, new.path) < 2 for path in (old.path, shared))
        if before.trigger.event and (has_moved or _has_left_its_config(old, new)):
            yield "the file with qed's hook has moved, so the agent may not load it"
    for switch in sorted(after.switches - before.switches):
        yield runs_with(switch)
    yield from sorted(after.hook_flaws - before.hook_flaws)
    kept_flags = {switch.partition(" ")[0] for switch in after.switches}
    for switch in sorted(before.switches):
        if switch.partition(" ")[0] in SELECTING_RULES - kept_flags:
            yield f"qed no longer has {word(switch)}, so fewer rules may apply"
    name = _server_name(before)
    is_renamed = name and "--server-name" not in kept_flags and name != _server_name(after)
    if is_renamed and new.entry and re.search(rf"\b{re.escape(name)}[.*]", new.entry.text):
        yield f"qed no longer calls its server {word(name)}, as a rule does; give --server-name"
    if after.other_rules not in ("", before.other_rules):
        yield "qed's --policy now replaces the rules of its config"
    elif before.other_rules and not after.other_rules:
        yield "qed has lost its --policy, and with it those rules"
    is_mcp_entry = is_json(new.path) and after.program == "qed" and not after.trigger
    is_relative = not after.file.startswith(("/", "$", "~"))
    has_other_cwd = is_mcp_entry and is_relative and after.folder not in (before.folder, ".")
    if has_other_cwd or (_misses_its_config(new) and not _misses_its_config(old)):
        yield "qed now starts in a folder that may not have its config"
    has_rule_files = after.program == "qed" and new.entry and "rules" in new.entry.values
    if has_rule_files and _runs_outside(after) and not _runs_outside(before):
        yield "qed now starts outside its config's folder, and looks for the rule files elsewhere"


def runs_with(switch: str) -> str:
    return f"qed now runs with {word(switch)}, which may let other actions through"


def _server_name(launch: Launch) -> str:
    """By default, `qed mcp` names its server after the last argument that is no option."""
    arguments = [argument for argument in launch.runs.split() if not argument.startswith("-")]
    name = posixpath.basename(arguments[-1]) if arguments and launch.program == "qed" else ""
    return name.removesuffix(".js").removesuffix(".py")


def _misses_its_config(started: Started) -> bool:
    """Whether it plainly moves to a folder from which the config's path leads nowhere."""
    launch, entry = started.launch, started.entry
    if not (entry and launch.program == "qed") or launch.file[:1] in "/$~":
        return False
    if launch.folder.startswith(SCRIPT_FOLDER) and not started.calls:
        folder = os.path.dirname(started.path) + launch.folder.removeprefix(SCRIPT_FOLDER)
        return os.path.normpath(os.path.join(folder, launch.file)) != entry.path
    # A hook starts in the project, so a `cd` on any line counts from there.
    lead = f"cd {launch.folder}" if launch.trigger and launch.folder else launch.nesting[-1]
    move = _MOVES_FIRST.search(lead)
    return bool(move and not ends_like(entry.path, posixpath.normpath(f"{move[1]}/{launch.file}")))


def _runs_outside(launch: Launch) -> bool:
    """Whether the way that a config is spelled shows that qed starts in another folder."""
    folder = posixpath.dirname(_config_path(launch))
    return folder not in ("", ".qed") and not folder.startswith(("/", "$", "~", "%", "{"))


def _has_left_its_config(old: Started, new: Started) -> bool:
    """Whether a hook's file has moved, other than together with its config."""
    before, after = (
        os.path.relpath(own.entry.path if own.entry else os.sep, own.path) for own in (old, new)
    )
    return old.path != new.path and before != after


def is_config_respelled(old: Started, new: Started) -> bool:
    """Whether qed's config is where it was, and is only spelled with the working folder."""
    has_moved = not (old.entry and new.entry and old.entry.path == new.entry.path)
    is_same = _config_path(old.launch) == _config_path(new.launch)
    return new.launch.program == "qed" and is_same and not has_moved


def _config_path(launch: Launch) -> str:
    """From the working folder, where the text shows that."""
    first_word = re.split(r"[\s,]", re.sub(r"""[\\"']""", "", launch.policy))[0]
    path = _WORKING_FOLDER.sub("", first_word.rstrip("}]"))
    return path.removeprefix(launch.folder.rstrip("/") + "/") if launch.folder else path
