"""Finishing a part's steps: filling variables in, finding launches, opening nested scripts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sharness_lint.launches.commands import locked_id, read_launch
from sharness_lint.launches.model import PIN, UNREAD, Launch, Part, Step, Word
from sharness_lint.launches.parts.shell import shell_steps
from sharness_lint.launches.programs import READERS, TALKERS, program_of

Variables = Mapping[str, Sequence[Word]]

PREFIXED_HASH = re.compile(r"(?<![@\w])sha256:[0-9a-f]{64}\b")
NAMES_A_LAUNCH = re.compile(r"sharness[-_]ai\b|\bsharness +(?:run|contain|shell)|\bv?qed +[a-z]")
_REFERENCE = re.compile(r"\$\{\{ *env\.(\w+) *\}\}|\$+\{(\w+)(?:\[@\])?\}|\$\((\w+)\)|\$+(\w+)")
_SUBSTITUTED = re.compile(r"[$<]\((?!\w+\))(?:shell )?(.*)\)|`([^`]*)`", re.DOTALL)
_RUN_IN_A_COMMENT = re.compile(r"#.{0,500}(?:\$\(|`)")  # the outer shell expands even a comment
_THE_LAUNCHER = re.compile(r"(?:\w+=|\S*/)?sharness-ai|\$\{\w+:?-\S*sharness-ai\}")
_INSTALLERS = {"pip", "pip3", "pip.py", "pipx", "uv", "poetry", "conda", "chmod", "curl", "wget"}
_DEEPEST = 4  # scripts within scripts
_LONGEST_VALUE = 2000  # characters. Variables that repeat each other could make any size


def variables_of(steps: Sequence[Step], outer: Variables | None = None) -> dict[str, list[Word]]:
    """The value of each variable that is set only once."""
    if not any(step.variable for step in steps) and not outer:
        return {}
    looped = (step.command[1].text for step in steps if _is_a_loop(step))
    counts = Counter([*(step.variable for step in steps), *looped])
    found = {name: list(value) for name, value in (outer or {}).items() if name not in counts}
    for step in steps:
        if step.variable and counts[step.variable] == 1 and step.command:
            value = filled(step.command, found)
            if sum(len(word.text) for word in value) < _LONGEST_VALUE:
                found[step.variable] = value
    return found


def _is_a_loop(step: Step) -> bool:
    return len(step.command) > 1 and step.command[0].text in ("for", "read")


def filled(words: Iterable[Word], variables: Variables) -> list[Word]:
    def value_of(use: re.Match[str]) -> Sequence[Word]:
        return variables.get(use[use.lastindex or 0], ())

    def text_of(use: re.Match[str]) -> str:
        return " ".join(word.text for word in value_of(use)) or use[0]

    result: list[Word] = []
    for word in words:
        if "$" not in word.text or word.written.startswith("'"):
            result.append(word)
        elif (use := _REFERENCE.fullmatch(word.text)) and (value := value_of(use)):
            result += (own.used_at(word) for own in value)
        elif (text := _REFERENCE.sub(text_of, word.text)) == word.text:
            result.append(word)
        else:  # only a part of the word is filled in, so no one place holds its text
            result.append(word._replace(text=text, origin=-1))
    return result


def finished(steps: Sequence[Step], variables: Variables, depth: int = 0) -> Iterator[Step]:
    """The steps with their launches. A script inside a word follows its step, as more steps."""
    for written in steps:
        step = written._replace(command=filled(written.command, variables))
        program = program_of(step.command)
        name = program.base_name if program else ""
        is_passed_on = any(word.text in ("|", ">", ">>") for word in step.words[1:])
        is_talk = name in TALKERS and not is_passed_on
        launch = step.launch or (None if is_talk else read_launch(step.command))
        if launch and step.variable and "--" not in (word.text for word in step.command):
            launch = launch._replace(has_unread_flags=not launch.command)  # a use may add flags
        inner, words = [], []
        for word in step.words:
            is_script = bool(program and program.is_script and word.start == program.word.start)
            is_inside = launch and word.start in launch.judged
            is_quote = "`" in word.text and not step.command  # as in a message: "run `qed serve`"
            is_opened = not (is_inside or is_quote or depth > _DEEPEST)
            script = _script_in(word, is_script, is_talk) if is_opened else ""
            if script:
                inner += shell_steps(word._replace(text=script), f"{step.key}/nested")
            is_replaced = script == word.text and not _RUN_IN_A_COMMENT.search(script)
            words.append(word._replace(text="", written="") if is_replaced else word)
        if not (launch or inner or name in READERS or name in _INSTALLERS):
            launch = _lone_launch(step)
        command = () if step.variable else step.command
        yield step._replace(words=words, command=command, launch=launch)
        yield from finished(inner, variables, depth + 1)


def _script_in(word: Word, is_script: bool, is_talk: bool) -> str:
    if is_script or (" " in word.text and not is_talk and _holds_a_launch(word)):
        return word.text
    found = None if locked_id(word.text) else _SUBSTITUTED.search(word.text)
    return (found[1] or found[2] or "") if found and not word.written.startswith("'") else ""


def _holds_a_launch(word: Word) -> bool:
    """Whether a word holds a launch. A flag is required: "Start qed serve" is a step's name."""
    is_a_command = " --" in word.text and not word.text.startswith(("$(", "`"))
    return is_a_command and NAMES_A_LAUNCH.search(word.text) is not None


def _lone_launch(step: Step) -> Launch | None:
    """A pin by itself, or the launcher's name with no command that we can read."""
    for word in step.words:
        if (found := PREFIXED_HASH.search(word.text)) or locked_id(word.text):
            return Launch(PIN, word, {"expect_hash": found[0] if found else word.text})
    for index, word in enumerate(step.command):
        is_followed = any(own.is_variable for own in step.command[index + 1 : index + 2])
        if (is_followed or len(step.command) == 1) and _THE_LAUNCHER.fullmatch(word.text):
            return Launch(UNREAD, word)
    return None


def drop_repeats(parts: Sequence[Part]) -> None:
    """Keep each launch once: where its variable is used, and not where that is set."""
    launches = [own for part in parts for own in part.launches if own.is_command]
    supplied = {launch.word.origin for launch in launches}
    judged = frozenset(start for launch in launches for start in launch.judged)
    read = judged | {launch.word.start for launch in launches}

    def once(step: Step) -> Step:
        start = step.launch.word.start if step.launch else -1
        is_lone = step.launch and not step.launch.is_command
        is_repeat = step.launch and (start in supplied or (is_lone and start in read))
        return step._replace(launch=None) if is_repeat else step

    for part in parts:
        part.steps, part.judged = list(map(once, part.steps)), judged
