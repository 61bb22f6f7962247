"""What the rest of a file says about a launch: its variables, and what it is nested under."""

import re
from collections import defaultdict
from functools import cached_property

_ASSIGNMENT = re.compile(
    r"""\bname:[ \t]*(\w+)\s+value:[ \t]*(.+)"""
    r"""|(?<![\w$.-])(\w+)(?:(?::[ \t]*\w+)?[ \t]*[:?]?=(?!=)|:(?=[ \t]))[ \t]*"""
    r"""(\([^()]{0,300}\)|(?:\$\([^()\n]*\)|[^;&\n]){1,500})"""
)
# $NAME, ${NAME}, $(NAME), {NAME} and %NAME%, or a name that stands alone as in Python.
_REFERENCE = re.compile(r"""\$[{(]?(\w+)[})]?|\{(\w+)\}|%(\w+)%|(?<![^\s(])(\w+)(?![^\s,)])""")
_MOST_VALUES = 8
_HOPS = 3


class Variables:
    """Nothing is evaluated. A name that is set in several places has each of those values."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _values(self) -> dict[str, dict[str, None]]:
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for assignment in _ASSIGNMENT.finditer(self._text):
            name, value = assignment[1] or assignment[3], assignment[2] or assignment[4]
            found[name][value.strip().strip("\"'")] = None
        return found

    def filled(self, text: str, hops: int = _HOPS) -> list[str]:
        """Each text that it may stand for."""
        if "$(" in text and not text.count("$", text.index("$(") + 1) and " " in text:
            return [text]  # the words of a command are no variables
        for reference in _REFERENCE.finditer(text) if hops else ():
            if values := self._values.get(next(filter(None, reference.groups()))):
                start, end = reference.span()
                if len(values) > _MOST_VALUES:
                    return [" or ".join(values)]
                texts = (text[:start] + value + text[end:] for value in values)
                return [result for one in texts for result in self.filled(one, hops - 1)]
        return [text]


class Nesting:
    """Indentation tells one service, job or function from another in the same file."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._open: list[tuple[int, str]] = []  # the indentation and the text of each outer line

    def above(self, offset: int) -> tuple[str, ...]:
        """The lines around an offset, and the start of its own. Offsets must come in order."""
        start = self._text.rfind("\n", 0, offset) + 1
        for line in filter(str.strip, self._text[self._at : start].splitlines()):
            self._open = [*self._outside(line), (_depth(line), line.strip()[:80])]
        self._at, own = start, self._text[start:offset]
        return *(text for _, text in self._outside(own)), own.strip()[-80:]

    def _outside(self, line: str) -> list[tuple[int, str]]:
        return [outer for outer in self._open if outer[0] < _depth(line)]


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
