"""Comparing the commands in two versions of a file."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from sharness_lint.engine.review.hunks import hunks
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import (
    ARGUMENTS_KEY,
    START_KEY,
    command_at,
    command_words,
    is_only_talk,
)
from sharness_lint.pins.context import Nesting
from sharness_lint.pins.launch import Launch

# A manifest may keep the program and its arguments under two keys, and options may come between.
_GAP = r"(?:\W|args\b|(?<=\W-)\w+\b)+"
_RUNNER_OR_OPTION = re.compile(r"-.*|\w+=.*|python[\d.]*|node|npx|uvx|(?:ba)?sh|env|exec")
_MESSAGE = re.compile(r"""(?m)^[ \t@]*echo +(?:"[^"`$\n]*"|'[^'\n]*')[ \t\r]*$""")
_NAME_OF_A_STEP = re.compile(r"(?m)(?<=name:) .*")
_COMMAND_END = re.compile(r"\n|&&|\|\||;|\b(?:exec|then|else)\s|[{,] *(?=\"[\w:.-]+\" *: *\")")
_CONFINED_SHELL = re.compile(r""" -- \S+ -c +(?:"[^"\n]*"|'[^'\n]*')""")
_RUNS_A_PROJECT = re.compile(r"(?<!\S)(?:\S*/)?(?:uv|poetry|pdm|pipx|pipenv) run\b")
# In a package.json, a unit, a workflow or Python.
_KEY_OF_A_COMMAND = re.compile(
    r'^\s*(?:"[\w:.-]+" *: *(?=")|Exec(?!Start=)\w+=|(?:- )?run: |.*\bsubprocess\.\w+\()'
)
_AROUND_A_COMMAND = re.compile(r"^(?:(?:nohup|env|sudo|time|nice|timeout \w+|[A-Z_]+=\S*) )+| ?&$")
_ONLY_ASKS = re.compile(r" --?(?:version|help|h\b|check|dry)")
_SETS_UP = re.compile(r"(?:cd|export|source|echo|\.) ")
_LOOKS = re.compile(r"|test|ls|cat|chmod|chown|cp|rm|echo|pgrep")
_IDLE = re.compile(r"@?(?:echo|printf?|exit|return|raise|pass|true|false)\b(?!.*(?:&&|\$\())")
_MOST_NEIGHBOURS = 20


def added_commands(olds: Iterable[TextFile], news: Iterable[TextFile]) -> set[str]:
    """The shell commands that some files have more often than before."""
    before, after = (
        Counter(_command_of(part) for f in files for part in _commands_in(f))
        for files in (olds, news)
    )
    return set(after - before) - {""}


def _commands_in(file: TextFile) -> list[str]:
    """What a launcher gives to a shell of its own is one command."""
    text = _CONFINED_SHELL.sub(lambda found: re.sub("[&|;]", " ", found[0]), _joined(file))
    return _COMMAND_END.split(text)


def _command_of(part: str) -> str:
    return _AROUND_A_COMMAND.sub("", command_words(_KEY_OF_A_COMMAND.sub("", part)))


def without_key(command: str) -> str:
    """The command of an image, a service or a unit. `args:` is kept, since it names no program."""
    key = START_KEY.match(command)
    return command[key.end() :].strip() if key and key["key"] != "args:" else command


def program_of(command: str) -> str:
    """The name of what a command runs, past any interpreter."""
    names = (part.rpartition("/")[2] for part in _RUNS_A_PROJECT.sub("", command).split())
    return next((name for name in names if not _RUNNER_OR_OPTION.fullmatch(name)), "")


def has_command(text: str, wanted: str) -> bool:
    """Whether some commands run the wanted one, with whatever options."""
    names, own = (" ".join(n for n in _names(part) if n[:1] != "-") for part in (text, wanted))
    return bool(program_of(own)) and f" {own} " in f" {names} "


def steps_of(line: str) -> list[str]:
    """The commands of a line, less those that only look at a file."""
    return [step for step in _COMMAND_END.split(line) if not _LOOKS.fullmatch(program_of(step))]


def _names(command: str) -> list[str]:
    names = (part.rpartition("/")[2] for part in command.split() if not part.startswith("$"))
    return [re.sub(r"^python[\d.]+$", "python", name) for name in names]


def starts_like(command: str, confined: str) -> bool:
    """Whether a command is one that a launch confines, perhaps with more arguments."""
    names, wanted = _names(command), _names(confined)
    return bool(program_of(" ".join(wanted))) and names[: len(wanted)] == wanted


def runs_again(command: str, confined: str) -> bool:
    """Whether a command does the work of one that a launch confines."""
    return command == confined or (
        starts_like(command, confined) and not _ONLY_ASKS.search(command)
    )


def is_part_of(command: str, confined: str) -> bool:
    """Whether a command is all that a launch confined, or a step of it that acts."""
    is_step = " -c " in confined and not _SETS_UP.match(command) and has_command(confined, command)
    return is_step or command == confined or starts_like(command, confined)


def has_same_program(command: str, others: Iterable[str]) -> bool:
    """Whether another command runs the same script, as `uv run a.py` does for `python a.py`."""
    name = program_of(command)
    pattern = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w./:-])")
    return bool(name) and any(
        (found := pattern.search(other))
        and "--policy" not in other
        and not is_only_talk(other, found.start())
        for other in others
    )


def leaves_a_command(launch: Launch) -> bool:
    """Whether something else is run without this launch: what it wrapped, or an image's default."""
    is_of_service = launch.program == "launcher" and launch.key.endswith(":")
    return launch.is_prefix or bool(is_of_service and len(launch.nesting) > 1)


def is_still_named(command: str, old: TextFile, new: TextFile) -> bool:
    """Whether a file that has lost a launch names its command as often as before."""
    return times_named(command, new) >= max(times_named(command, old), 1)


def is_named_more_often(command: str, old: TextFile | None, new: TextFile) -> bool:
    return times_named(command, new) > (times_named(command, old) if old else 0)


def times_named(command: str, file: TextFile) -> int:
    words = [word for word in command.split() if not word.startswith("-")] or command.split()
    pattern = rf"(?<![\w-]){_GAP.join(map(re.escape, words[:3]))}(?![\w-])"
    text = _joined(file)
    return sum(not is_only_talk(text, found.start()) for found in re.finditer(pattern, text))


def is_replaced(launch: Launch, old: TextFile, new: TextFile) -> bool:
    """Whether the lines of a launch were not just deleted, but gave way to something that acts."""
    start, end = command_at(old.code, launch.span[0])
    first, last = old.line_at(start) - 1, old.line_at(end) - 1
    if ARGUMENTS_KEY.match(old.code, start):
        first -= 1  # its program stands above
    for gone, added in hunks(old, new) if is_block_still_there(launch, new) else ():
        others = [line for number, line in gone.items() if not first <= number <= last]
        if len(others) < len(gone):
            lines = added.values()
            acting = (line for line in lines if not (_IDLE.match(line) or _is_edit(line, others)))
            if _words(acting) - _words(gone.values()):
                return True
    return False


def _is_edit(line: str, earlier: list[str]) -> bool:
    """Whether a line is only a new form of a neighbour's."""
    own, others = _words([line]), (_words([other]) for other in earlier[:_MOST_NEIGHBOURS])
    return any(2 * len(own & other) > min(len(own), len(other)) for other in others)


def _words(lines: Iterable[str]) -> set[str]:
    return {found for line in lines for found in re.findall(r"[\w.@][\w.@-]*", line)}


def is_block_still_there(launch: Launch, new: TextFile) -> bool:
    """Whether the service or the image that a launch stood in is still there."""
    text = new.text
    return bool(text.strip()) and all(line in text for line in launch.block)


@lru_cache(maxsize=4)  # each launch of a file asks
def _joined(file: TextFile) -> str:
    """The text with each command on one line, be it continued or written as a list."""
    text = _NAME_OF_A_STEP.sub("", _MESSAGE.sub("", file.code))
    return re.sub(
        r"(?:[\\`^,]|(?<!\S)--[\"']?|</string>)[ \t]*\r?\n|\r?\n(?=[ \t]*- (?!run: ))", " ", text
    )


def has_block(file: TextFile, block: list[str]) -> bool:
    """Whether some lines still stand one inside the other, in that order."""
    nesting = Nesting(file.code)
    ends = re.finditer(rf"{re.escape(block[-1])}\s*\n[ \t]*", file.code)
    return any(list(nesting.above(found.end())[:-1]) == block for found in ends)
