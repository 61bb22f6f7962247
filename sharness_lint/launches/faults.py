"""The warnings about one launch, and about the settings that make Claude Code ask qed."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from sharness_lint.core.finding import Fault
from sharness_lint.core.text import quoted, word
from sharness_lint.launches import rules
from sharness_lint.launches.files import Files
from sharness_lint.launches.model import HOOK, Launch, Part, Step
from sharness_lint.launches.programs import Program, program_of

_COMPUTED = re.compile(
    r"(?i)sha\d*sum|dgst|hashlib|createHash|policy_hash *\("
    r"|sharness\S*\W+(?:policy\W+)?hash\W+(?!locked)\w"
)
_IN_THE_PROJECT = re.compile(r"\$\{?CLAUDE_PROJECT_DIR\}?/+([^$]+)")
# By argparse's name: the values that are safe, and what any other does.
_WEAKENING: dict[str, tuple[tuple[object, ...], str]] = {
    "best_effort": ((False,), "lets an old kernel run the command with the whole network"),
    "no_user": ((False,), "runs the command as the caller's own user"),
    "dev": ((False,), "switches off qed's check of its adapters"),
    "allow_non_loopback": ((False,), "lets other hosts use qed's proxy"),
    "enforcement": (("enforcing",), "lets through what qed's rules would block"),
    "fail_mode": (("closed", None), "lets every call through when qed fails"),
    "env": (("dev", "staging", "prod"), "is unknown to qed, which takes it for dev"),
}
_SAFE_STEPS = {"fail_mode": "give --fail-mode closed", "env": "write dev, staging or prod"}
# Claude Code skips a whole file in which one of these has another type.
_SETTING_TYPES: dict[str, type] = {
    **dict.fromkeys(("permissions", "env", "hooks", "statusLine", "enabledPlugins"), dict),
    **dict.fromkeys(("allow", "deny", "ask", "additionalDirectories"), list),
    **dict.fromkeys(("model", "defaultMode", "apiKeyHelper", "outputStyle"), str),
    **dict.fromkeys(("disableAllHooks", "includeCoAuthoredBy"), bool),
    "cleanupPeriodDays": int,
}


def is_pinned(launch: Launch) -> bool:
    pin = launch.flags.get("expect_hash")
    return bool(pin) and not _COMPUTED.search(str(pin))


def faults_of(part: Part, files: Files) -> Iterator[Fault]:
    for launch in part.launches:
        yield from launch_faults(launch)
    yield from settings_faults(part, files)


def launch_faults(launch: Launch) -> Iterator[Fault]:
    flags, span = launch.flags, launch.word.span
    if launch.verb == "run" and not (is_pinned(launch) or launch.has_unread_flags):
        why = "a pin that is computed from its policy" if flags["expect_hash"] else "no pin"
        help = "give --expect-hash what `sharness-lint hash FILE` prints, before the command"
        yield Fault(rules.UNPINNED_LAUNCH, f"the launch has {why}", help, span=span)
    for name, (safe, effect) in _WEAKENING.items():
        value = flags.get(name, safe[0])
        if value not in safe and not re.search(r"\$|\{\{", str(value)):
            flag = f"--{name.replace('_', '-')}" + (f" {word(value)}" if value is not True else "")
            help = _SAFE_STEPS.get(name, "remove it")
            yield Fault(rules.WEAK_LAUNCH, f"{flag} {effect}", help, span=span)
    is_decided_here = launch.is_qed and not (flags.get("server") or launch.has_unread_flags)
    if is_decided_here and not flags.get("config"):
        message = "qed has no --config, so it runs in shadow mode"
        yield Fault(rules.WEAK_LAUNCH, message, "give --config qed.yaml", span=span)
    if launch.verb == HOOK:
        for why, help in _dead_commands(launch):
            yield Fault(rules.DEAD_HOOK, f"qed's hook cannot block: {why}", help, span=span)


def _dead_commands(hook: Launch) -> Iterator[tuple[str, str]]:
    flags = hook.flags
    if hook.word.text == "qed" and [own.text for own in hook.lead[-1:]] == ["-m"]:
        yield "`python -m qed` fails", "write `qed` or `python -m qed.cli`"
    if flags["agent"] != "claude-code" and not hook.has_unread_flags:
        help = "write `qed hook claude-code`, and then the flags"
        yield "its first word is not claude-code", help
    is_known = flags.get("human") or flags.get("mandate") or hook.has_unread_flags
    if not is_known and flags["fail_mode"] != "closed":
        yield "it has no --human or --mandate", "give it one"


def settings_faults(part: Part, files: Files) -> Iterator[Fault]:
    """The faults that keep Claude Code from running qed's hook, directly or through a script."""
    for step in part.steps if part.kind == "settings" else ():
        program = program_of(step.command) if step.pointer[:1] == ("hooks",) else None
        script = next(iter(files.find(program.name, part).paths), "") if program else ""
        launches = [step.launch, *(own for p in files.parts(script) for own in p.launches)]
        if program and any(launch and launch.verb == HOOK for launch in launches):
            problems = [*_dead_settings(files.text_of(part.path) or "", step)]
            problems += _dead_scripts(step, program, script, part, files) if not step.launch else ()
            for why, help in problems:
                message = f"qed's hook cannot block: {why}"
                yield Fault(rules.DEAD_HOOK, message, help, span=program.word.span)


def _dead_settings(text: str, step: Step) -> Iterator[tuple[str, str]]:
    try:
        settings = json.loads(text.lstrip("\ufeff"))
        _, event, number, _, index = step.pointer
        group = settings["hooks"][event][number]
        hook = group["hooks"][index]
        is_sound = all(_is_sound(own) for groups in settings["hooks"].values() for own in groups)
    except (ValueError, TypeError, LookupError, AttributeError):
        is_sound = False
    if not is_sound:
        yield "Claude Code cannot load the file", "make it plain JSON, with well-formed hooks"
        return
    permissions = settings.get("permissions")
    for key, value in ((permissions if isinstance(permissions, dict) else {}) | settings).items():
        if not isinstance(value, _SETTING_TYPES.get(key, object)):
            yield f"{quoted(key)} has the wrong type, so Claude Code skips the file", "correct it"
    if settings.get("disableAllHooks"):
        yield "disableAllHooks is set", "remove it"
    if event != "PreToolUse" or hook.get("async"):
        help = "put it under PreToolUse, with no async"
        yield "Claude Code does not wait for it before the call", help
    if "args" in hook and " --" in hook["command"]:
        yield "beside `args`, all of `command` is a program's name", "move the arguments to `args`"
    if problem := _dead_matcher(group.get("matcher", "")):
        yield f"its matcher {problem}", 'write "*", or names such as "Bash|Write"'


def _is_sound(group: dict[str, Any]) -> bool:
    has_matcher = isinstance(group.get("matcher", ""), str)
    return has_matcher and all(isinstance(hook["type"], str) for hook in group["hooks"])


def _dead_matcher(matcher: str) -> str:
    """Why a matcher is dead, or nothing. More than names, commas and bars makes it a regex."""
    if matcher == "*" or re.fullmatch(r"[\w ,|-]*", matcher):
        return ""
    try:
        re.compile(matcher)
    except (re.error, RecursionError, OverflowError):
        return "is no regular expression, and matches nothing"
    is_never_a_tool = re.search(r"[ ,]|\w\((?:[^()|?]*[/:.]|\w+ )", matcher)
    return "is a regular expression, with a part that no tool's name has" if is_never_a_tool else ""


def _dead_scripts(
    step: Step, program: Program, script: str, settings: Part, files: Files
) -> Iterator[tuple[str, str]]:
    project = settings.path.rpartition(".claude/")[0]
    is_in_project = step.first.text == "&&"  # as after `cd "$CLAUDE_PROJECT_DIR"`
    if not (program.name.startswith(("$", "/", "~")) or is_in_project):
        why = "the path to its script is relative, and is lost after the agent's first `cd`"
        yield why, 'start it with "$CLAUDE_PROJECT_DIR"/'
    in_project = _IN_THE_PROJECT.fullmatch(program.name)
    if in_project and script != posixpath.normpath(project + in_project[1]):
        yield "its script is not at that path", f"correct the path; there is {word(script)}"
    if program.word is step.command[0] and not files.is_executable(script):
        yield "its script is not executable", "run `chmod +x` on it"
    if re.match(r"#![^\n]*sh\r\n", files.text_of(script) or ""):
        yield "its script has CRLF line ends", "save it with LF"
