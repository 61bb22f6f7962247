"""What the rest of a file says about a launch: comments, variables, its folder and its nesting."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from sharness_lint.core.fix import blanked
from sharness_lint.core.source import Span
from sharness_lint.pins.command import LONGEST_COMMAND
from sharness_lint.project.names import YAML_ENDINGS

_UNIT_ENDINGS = (".service", ".conf")  # of systemd's units and their drop-ins

SCRIPT_FOLDER = "$0"  # stands for the folder of the script itself

_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'|((?<!\S)#.*|^[ \t]*//.*)""", re.MULTILINE)
_COMMENTS_BY_ENDING = {
    (".service", ".conf", ".ini"): r"(?m)^[ \t]*(;.*)",
    (".bat", ".cmd"): r"(?im)^[ \t]*((?:@?rem\b|::).*)",
    (".py",): r'(?s)(?:\A|(?<=:)\r?\n)\s*r?(""".*?""")',  # docstrings
}
# In an agent's Markdown, only the front matter and each !`command` run.
_PROSE = re.compile(r"(?s)\A---\r?\n.*?\n---|(?<=!`)[^`]+|([^`]+|`)")
_DOCKERFILE = re.compile(r"(?i)(?:^|\.)(?:docker|container)file(?:\.|$)")
_WITH_A_HEREDOC = r"""[^\n<]*<<-?["']?(\w{1,40}).*\n(?:.*\n){0,500}?\s*\1\b"""
CONTINUED_LINE = r"(?:.*\\\s*\n)*.*"
_LOGICAL_LINE = re.compile(f"{_WITH_A_HEREDOC}|{CONTINUED_LINE}")
_INSTRUCTION = re.compile(r"(?i)[ \t]*(FROM|ENTRYPOINT|CMD)[ \t]+(?![ \t=])")
_FOLDER = re.compile(
    r"(?i)\b(?:cd|pushd|cwd|chdir|workdir|working[-_]?dir(?:ectory)?)"
    r"""["']?[ \t:=(]+\\?["']?(?:\$\{?(?:\w+_PROJECT_DIR|workspaceFolder)\}?\\?"?/)?([\w./-]+)"""
    r"""|\bcd +"?\$\(dirname +"?\$\S{1,20}?\)"?(?P<from_script>[\w./-]*)"""
)

_ASSIGNMENT = re.compile(
    r"""\bname:[ \t]*(\w+)\s+value:[ \t]*(.+)"""
    r"""|(?<![\w$.-])(\w+)(?:(?::[ \t]*\w+)?[ \t]*[:?]?=(?!=)|:(?=[ \t]))[ \t]*"""
    r"""(\([^()]{0,300}\)|(?:\$\([^()\n]*\)|[^;&\n]){1,500})"""
)
# ${{ env.NAME }}, $NAME, ${NAME}, $(NAME), {NAME} and %NAME%, or a name alone as in Python.
_REFERENCE = re.compile(
    r"\$\{\{ *\w+\.(\w+) *\}\}|\$[{(]?(\w+)[})]?|\{(\w+)\}|%(\w+)%|"
    r"(?<![^\s(])(?P<bare>\w+)(?![^\s,)])"
)
# As the matrix of a CI job has it.
_LIST_OF_VALUES = re.compile(
    r"""(?m)^[ \t]*(\w+):[ \t]*(\[[\w ,./"'-]+\]|(?:\r?\n[ \t]*- +[\w./"'-]+(?=\r?$)){1,99})"""
)
_LOOP = re.compile(r"(?m)\bfor (\w+) in ([\w ./-]{1,500})(?:;|\r?$)")
_INNER_OBJECT = re.compile(r"\{[^{}]*\}")
_OBJECT_NAME = re.compile(r"(?ms)^metadata:.{0,500}?(?:^  |[{,] *)name: *([\w.-]+)")
_MOST_VALUES = 8
_HOPS = 3


def live_code(path: str, text: str) -> str:
    """The text with blanks for comments and overridden commands, so that every offset stays."""
    if os.path.basename(os.path.dirname(path)) == ".claude" and path.endswith(".json"):
        return text  # a comment there would break the file
    if path.endswith(".md") and not text.startswith("#!"):
        return _without(_PROSE.finditer(text), text)
    for endings, comment in _COMMENTS_BY_ENDING.items():
        text = _without(re.finditer(comment, text), text) if path.endswith(endings) else text
    text = _without(_COMMENT.finditer(text), text)
    if is_dockerfile(path):
        return blanked(text, _replaced_in_image(text))
    return blanked(text, _reset_in_unit(text)) if path.endswith(_UNIT_ENDINGS) else text


def is_manifest(path: str) -> bool:
    """Whether a file may describe an image, a service or a unit."""
    return is_dockerfile(path) or path.endswith((*YAML_ENDINGS, *_UNIT_ENDINGS))


def is_dockerfile(path: str) -> bool:
    return _DOCKERFILE.search(os.path.basename(path)) is not None


def _without(matches: Iterable[re.Match[str]], text: str) -> str:
    return blanked(text, (found.span() for found in matches if found[1]))


def _replaced_in_image(text: str) -> Iterator[Span]:
    """Only the last ENTRYPOINT and the last CMD of a stage count."""
    last: dict[str, Span] = {}
    for line in _LOGICAL_LINE.finditer(text):
        found = _INSTRUCTION.match(line[0])
        instruction = found[1].upper() if found else ""
        if instruction == "FROM":
            last.clear()
        elif instruction:
            if instruction in last:
                yield last[instruction]
            last[instruction] = line.span()


def _reset_in_unit(text: str) -> Iterator[Span]:
    """An empty ExecStart= drops those above it."""
    above: list[Span] = []
    for line in _LOGICAL_LINE.finditer(text):
        if line[0].strip() == "ExecStart=":
            yield from above
            above = []
        elif line[0].startswith("ExecStart="):
            above.append(line.span())


def block_around(text: str, at: int) -> str:
    """The mapping, the section or the build stage in which a key stands."""
    before, after = text[max(at - LONGEST_COMMAND, 0) : at], text[at : at + LONGEST_COMMAND]
    return _object_on_one_line(before, after) or _indented_block(before, after)


def key_of_object(text: str, at: int) -> str:
    """The key of the JSON object around an offset, such as the name of an MCP server."""
    before = _INNER_OBJECT.sub("", text[max(at - LONGEST_COMMAND, 0) : at])
    found = re.search(r'"([^"]+)"\s*:\s*\Z', before.rpartition("{")[0])
    return found[1] if found else ""


def _object_on_one_line(before: str, after: str) -> str:
    _, brace, start = _INNER_OBJECT.sub("", before.rpartition("\n")[2]).rpartition("{")
    return start + _INNER_OBJECT.sub("", after).partition("}")[0] if brace else ""


def _indented_block(before: str, after: str) -> str:
    """It reaches to the lines that are less deep than the key, or that start a section."""
    depth = len(before.rpartition("\n")[2].rstrip("\"'"))
    less_deep = rf"|[ \t]{{0,{depth - 1}}}\S" if depth else ""
    border = re.compile(rf"\n(?=\[\w|FROM\b|---{less_deep})")
    return border.split(before)[-1] + border.split(after, maxsplit=1)[0]


class WorkingFolders:
    def __init__(self, text: str) -> None:
        self._changes = list(_FOLDER.finditer(text))

    def at(self, offset: int) -> str:
        if before := bisect_left(self._changes, offset, key=re.Match.start):
            change = self._changes[before - 1]
            return change[1] or SCRIPT_FOLDER + change["from_script"]
        # Unlike `cd`, a key such as working-directory may follow its command.
        first = self._changes[0] if self._changes else None
        return first[1] if first and not first[0].startswith(("cd", "pushd")) else ""


def assignments(text: str) -> Iterator[tuple[str, str, Span]]:
    """Each name that is given a value, the value, and where it stands."""
    lists = {found.start(1): found for found in _LIST_OF_VALUES.finditer(text)}
    for found in (*lists.values(), *_LOOP.finditer(text)):
        items = re.findall(r"[\w./][\w./-]*", found[2])
        yield from ((found[1], item, found.span(2)) for item in items)
    for found in _ASSIGNMENT.finditer(text):
        name, value = (1, 2) if found[1] else (3, 4)
        if found.start() not in lists:
            yield found[name], found[value].strip().strip("\"'"), found.span(value)


class Variables:
    """Nothing is evaluated. A name that is set in several places has each of those values."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _values(self) -> dict[str, dict[str, None]]:
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for name, value, _ in assignments(self._text):
            found[name][value] = None
        return found

    def filled(self, text: str, hops: int = _HOPS) -> list[str]:
        """Each text that it may stand for."""
        is_command = "$(" in text and " " in text  # in $(cat file), the bare words are no variables
        for reference in _REFERENCE.finditer(text) if hops else ():
            if is_command and reference["bare"]:
                continue
            if values := self._values.get(next(filter(None, reference.groups()))):
                start, end = reference.span()
                if len(values) > _MOST_VALUES:
                    return [text[:start] + " or ".join(values) + text[end:]]
                texts = (text[:start] + value + text[end:] for value in values)
                return [result for one in texts for result in self.filled(one, hops - 1)]
        return [text]


class Nesting:
    """Indentation tells one service, job or function from another in the same file."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._document = ""  # the name of the Kubernetes object
        self._open: list[tuple[int, str]] = []  # the indentation and the text of each outer line

    def above(self, offset: int) -> tuple[str, ...]:
        """The lines that an offset is indented under, and the start of its own. Ask in order."""
        start = self._text.rfind("\n", 0, offset) + 1
        for name in _OBJECT_NAME.finditer(self._text, self._at, start):
            self._document = name[1]
        for line in filter(str.strip, self._text[self._at : start].splitlines()):
            self._open = [*self._outside(line), (_depth(line), line.strip()[:80])]
        self._at, own = start, self._text[start:offset]
        outer = (self._document, *(text for _, text in self._outside(own)))
        return *filter(None, outer), own.strip()[-80:]

    def _outside(self, line: str) -> list[tuple[int, str]]:
        return [outer for outer in self._open if outer[0] < _depth(line)]


def _depth(line: str) -> int:
    """An item of a list counts one deeper, since YAML lets it align with its key."""
    return len(line) - len(line.lstrip()) + line.lstrip().startswith("- ")
