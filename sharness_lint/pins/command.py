"""The command that a flag stands in, whether it is written for a shell or as a list."""

import re
from itertools import takewhile

from sharness_lint.core.source import Span
from sharness_lint.pins.text import Pin, text_pins

LONGEST_COMMAND = 3000  # characters on each side of a flag or a key
_LINE = re.compile(r"[^\n]*\S[^\n]*")
_ONE_WORD = re.compile(
    r"""\s*(?:- +(?:(?:\{\{.*?\}\}|\S)+|"[^"]*"|'[^']*')|<string>.*</string>)\s*(?:#.*)?"""
)
_KEY = re.compile(r"""\s*(?:- +)?(["']?)(?!sha256:)\w[\w.-]*\1\s*[:=]""")
_CALL = re.compile(r"\s*[\w.]+\([\w. /]*\),")  # such as str(POLICY),
_FLAG = re.compile(r"--policy\b|--expect-hash\b")
# A bar or a semicolon inside $(...), {{...}} or an XML entity ends no command.
# The end of a JSON object does.
_SEPARATOR = re.compile(r'\$\([^()]*\)|\{\{.*?\}\}|&\w+;|(&&|\|\||[;|]|(?<=["\]])\}+,(?= *["{]))')
_IN_A_SHELL_OF_ITS_OWN = re.compile(r""" -c +(?:"[^"]*|'[^']*)\Z""")
END_OF_OPTIONS = re.compile(r"""(?<![^\s"'>,])--(?![^\s"'<,\])])""")

_WORD = re.compile(r"""[^\s"'`,\\^]+""")
_RUNNERS = r"\b(?:uv|poetry|pdm|pipx|pipenv|npm|pnpm|yarn|docker|podman|cargo|go|bazel) +run\b"
_NOT_A_PROGRAM = re.compile(r"-|.*:|\w+=|exec|sudo|env|then|do|if|RUN|CMD|ENTRYPOINT|\$")
_OF_A_LAUNCHER = re.compile(r"(?i)sharness|--policy\b|--agent\b")
_MAY_LAUNCH = re.compile(r"(?i:launch|start|sandbox)|\b(?:run|contain)\b|[${%\0]|=-")


def launcher_pins(text: str) -> list[Pin]:
    """The hashes after the flag, each with its verb, less those given to another program."""
    takers = ((pin, taker_at(text, pin.span[0])) for pin in text_pins(text))
    return [pin._replace(taker=taker) for pin, taker in takers if taker is not None]


def taker_at(text: str, at: int) -> str | None:
    """The launcher's last verb before an offset, or "". None if another program runs there."""
    start, end = _command_at(text, at)
    if _is_another_program(text, start, at, end):
        return None
    verbs = re.findall(r"""(?<![\w./-])(run|contain|hash|serve)["',\s]""", text[start:at])
    return str(verbs[-1]) if verbs else ""


def _command_at(text: str, at: int) -> Span:
    """Where the command around an offset starts and ends."""
    lines = list(_LINE.finditer(text, max(at - LONGEST_COMMAND, 0), at + LONGEST_COMMAND))
    first = last = next(number for number, line in enumerate(lines) if line.end() > at)
    flags = set(_FLAG.findall(lines[first][0]))
    while first and _join(lines[first - 1][0], lines[first][0], flags, lines[first - 1][0]):
        first -= 1
    for following in (line[0] for line in lines[last + 1 :]):
        if not _join(lines[last][0], following, flags, following):
            break
        last += 1
    start, end = lines[first].start(), lines[last].end()
    for found in (found for found in _SEPARATOR.finditer(text, start, end) if found[1]):
        if found.start() < at:
            start = found.end()
        elif not _IN_A_SHELL_OF_ITS_OWN.search(text, at, found.start()):
            return start, found.start()
    return start, end


def _join(line: str, following: str, flags: set[str], new_line: str) -> bool:
    """Whether two lines are one command. If so, the flags in `new_line` are added to `flags`."""
    line, own = line.rstrip(), _FLAG.findall(new_line)
    if line.endswith(("\\", " `", "^")) or following.lstrip().startswith("--"):
        is_joined = following.strip() != "---"
    elif line.endswith((",", "[", "(")):
        is_argument = line.endswith('"),') or _CALL.fullmatch(line)
        is_next_item = line.endswith(("],", "},", "),")) and not is_argument
        is_joined = not (_KEY.match(following) or is_next_item or flags.intersection(own))
    else:
        is_in_a_list = line[-1] == ":" or _ONE_WORD.fullmatch(line)
        is_joined = bool(is_in_a_list and _ONE_WORD.fullmatch(following))
    flags.update(own if is_joined else ())
    return is_joined


def _is_another_program(text: str, start: int, at: int, end: int) -> bool:
    """Whether the command around an offset plainly starts no launcher. In doubt, it may."""
    if _OF_A_LAUNCHER.search(text, start, end) or END_OF_OPTIONS.search(text, at, end):
        return False
    before = re.split(r"[\[(]|\s[+:]?=\s", re.sub(r"</?\w+>|&quot;", " ", text[start:at]))[-1]
    words = _WORD.findall(re.sub(rf"{_RUNNERS}|\bExec\w+=", "", before))
    words = [word for word in words if not _NOT_A_PROGRAM.fullmatch(word)]
    program = " ".join(takewhile(lambda word: not word.startswith("-"), words))
    return bool(program) and program.isascii() and not _MAY_LAUNCH.search(program)
