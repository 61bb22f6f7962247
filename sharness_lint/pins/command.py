"""The command that a flag stands in, whether it is written for a shell, or as a list."""

import re
from itertools import takewhile

_LONGEST = 2000
_CONTINUED = r"[\\`^,\[(][ \t]*\r?"  # the end of a line that goes on
_GOES_ON = r"""[ \t]*(?:--|- +["']?(?:-|sha256:)|<string>)"""  # no command starts like this
_ITEM = re.compile(
    r"""[ \t]*- +(?:\S+|"[^"]*"|'[^']*')[ \t]*(?:#.*)?\r?"""
)  # one word of a YAML list
_SEPARATOR = re.compile(r"&&|\|\||[;|]")
_WORD = re.compile(r"""[^\s"'`,\\^]+""")
_RUNNERS = r"\b(?:uv|poetry|pdm|pipx|pipenv|npm|pnpm|yarn|docker|podman|cargo|go|bazel) +run\b"
_NOT_A_PROGRAM = re.compile(r"-|.*:|\w+=|exec|sudo|env|then|do|if|RUN|CMD|ENTRYPOINT|\$")
_MAY_LAUNCH = re.compile(r"(?i:sharness|launch|start|sandbox)|\b(?:run|contain)\b|[${%\0]")


def text_before(text: str, at: int) -> str:
    """The command from its start up to an offset."""
    *earlier, line = text[max(at - _LONGEST, 0) : at].split("\n")
    lines, is_listed = [line], False
    while earlier:
        is_listed |= bool(re.match(r"""[ \t]*- +["']?(?:-|$)""", lines[-1]))
        is_item = _ITEM.fullmatch(lines[-1]) or lines[-1].strip(" \"'") == "-"
        goes_on = re.match(_GOES_ON, lines[-1]) or (is_listed and is_item)
        if not (goes_on or re.search(_CONTINUED + "$", earlier[-1])):
            break
        lines.append(earlier.pop())
    return _SEPARATOR.split("\n".join(reversed(lines)).replace("&quot;", '"'))[-1]


def text_after(text: str, at: int) -> str:
    """The command from an offset to its end."""
    line, *later = text[at : at + _LONGEST].split("\n")
    lines = [line]
    is_listed = bool(
        re.fullmatch(r"""[ \t]*- +["']?""", text[max(at - 200, 0) : at].rpartition("\n")[2])
    )
    for line in later:
        is_item = _ITEM.fullmatch(line) and (is_listed or re.search(r":\s*$", lines[-1]))
        is_listed |= bool(is_item)
        is_comment = len(lines) > 1 and line.lstrip().startswith("#")
        if not (
            is_item
            or is_comment
            or re.match(_GOES_ON, line)
            or re.search(_CONTINUED + "$", lines[-1])
        ):
            break
        lines.append(line)
    return _SEPARATOR.split("\n".join(lines).replace("&quot;", "'     "))[0]


def is_another_program(text: str, at: int) -> bool:
    """Whether the command around an offset plainly starts no launcher. In doubt, it may."""
    before, after = text_before(text, at), text_after(text, at)
    if re.search(r"(?i)sharness|--policy\b|--agent\b", before + after) or re.search(
        r"\s--\s", after
    ):
        return False
    before = re.split(r"[\[(]|\s[+:]?=\s", re.sub(r"</?\w+>", " ", before))[-1]
    words = _WORD.findall(re.sub(_RUNNERS, "", re.sub(r"\bExec\w+=", "", before)))
    words = [word for word in words if not _NOT_A_PROGRAM.fullmatch(word)]
    program = list(takewhile(lambda word: not word.startswith("-"), words))
    is_plain = bool(program) and all(word.isascii() for word in program)
    return is_plain and not _MAY_LAUNCH.search(" ".join(program)) and "=-" not in program[-1]
