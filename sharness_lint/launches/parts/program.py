"""Python, JavaScript and their like as steps: the statements, and the commands in their lists."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from sharness_lint.launches.commands import read_launch
from sharness_lint.launches.model import SELF_CHECK, UNREAD, Launch, Step, Word
from sharness_lint.launches.parts.shell import shell_steps
from sharness_lint.launches.parts.steps import NAMES_A_LAUNCH

_STRING = "|".join(
    rf"{quote}[^\\{stop}]*(?:(?:\\.{more})[^\\{stop}]*)*(?:{quote})?"
    for quote, stop, more in (
        ('"""', '"', '|"(?!"")'),
        ("'''", "'", "|'(?!'')"),
        ('"', '"\n', ""),
        ("'", "'\n", ""),
        ("`", "`", ""),
    )
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_GOES_ON_AFTER, _GOES_ON_BEFORE = set("{,([+=.:?&|>"), set("})].?:+&|")
_SPAWNING = re.compile(
    r"run|call|check_(?:call|output)|[Pp]open|system|getoutput|Command\w*|ProcessBuilder|\$"
    r"|(?:posix_)?(?:exec|spawn)\w{0,9}|create_subprocess_\w+"
)
_AS_GIVEN = {"str", "String", "Path", "which", "fspath"}  # such as `str(POLICY)`
_KEYS_OF_A_COMMAND = {"command", "cmd", "args", "argv"}  # as in `{command: "qed", args: [...]}`
_THE_LAUNCHER = re.compile(r"(?:\S*/)?sharness[-_]ai|\S*bin/(?:sharness|v?qed)|qed\.sdk")
_INTERPRETERS = {"sys . executable": "python", "process . execPath": "node"}
_MOST_WORDS = 500  # in a constant


@cache
def _token(comment: str) -> re.Pattern[str]:
    word = rf"(?P<string>[rbufRBUF]{{0,2}}(?:{_STRING}))|(?P<other>qed\.sdk|[\w$]+|\.\.\.|[^\s\\])"
    return re.compile(rf"{comment}|{word}", re.DOTALL)


def program_steps(text: str, *, is_indented: bool) -> Iterator[Step]:
    """A program's steps. `is_indented`: as in Python, with `#` comments and indented blocks."""
    return _Program(text, is_indented).steps()


class _Program:
    def __init__(self, text: str, is_indented: bool) -> None:
        self._text, self._is_indented = text, is_indented
        comment = r"#[^\n]*" if is_indented else r"//[^\n]*|/\*.*?(?:\*/|\Z)"
        found = [token for token in _token(comment).finditer(text) if token.lastgroup]
        self._tokens = [_word(token) for token in found]
        self._strings = {n for n, token in enumerate(found) if token.lastgroup == "string"}
        self._marks = ["" if n in self._strings else token[0] for n, token in enumerate(found)]
        self._marks += ["", ""]  # to look ahead without a test
        self._ends: dict[int, int] = {}  # from each opening bracket to its partner
        self._breaks = list(self._statement_starts())
        self._assigned = Counter(self._marks[n] for n in range(len(found)) if self._is_assigned(n))
        self._constants: dict[str, list[Word]] = {}
        self._lists: set[str] = set()  # the constants that are lists

    def _statement_starts(self) -> Iterator[int]:
        opened: list[int] = []
        previous_end = 0
        for number, token in enumerate(self._tokens):
            mark, before = self._marks[number], self._marks[number - 1]
            gap = self._text[previous_end : token.start].replace("\r", "")
            if self._is_indented:
                goes_on = bool(opened) or gap.lstrip(" \t").startswith("\\\n")
            else:
                goes_on = before in _GOES_ON_AFTER or mark in _GOES_ON_BEFORE
            if not number or before == ";" or ("\n" in gap and not goes_on):
                yield number
            if mark in _CLOSING:
                opened.append(number)
            elif opened and mark == _CLOSING[self._marks[opened[-1]]]:
                self._ends[opened.pop()] = number
            previous_end = token.span[1]

    def _is_assigned(self, number: int) -> bool:
        sign, after = self._marks[number + 1 : number + 3]
        return (sign == "=" and after not in ("=", ">")) or (sign in ("+", ":") and after == "=")

    def steps(self) -> Iterator[Step]:
        for start, end in zip(self._breaks, [*self._breaks[1:], len(self._tokens)], strict=False):
            if end - start > 1 or start not in self._strings:  # otherwise it is a docstring
                yield from self._statement(start, end)

    def _statement(self, start: int, end: int) -> Iterator[Step]:
        """The statement's own step, and then one for each command in it."""
        commands: list[Step] = []
        scripts: set[int] = set()
        is_a_test = self._marks[start] in ("assert", "expect")
        for number in range(start, end) if not is_a_test else ():
            token, is_run = self._tokens[number], _SPAWNING.fullmatch(self._marks[number - 1])
            if self._is_assigned(number):
                self._remember(number, end)
            elif number in self._ends:
                commands += self._commands(number, commands, is_run=bool(is_run))
            elif number in self._strings and " " in token.text and self._is_script(number):
                scripts.add(token.start)
                commands += shell_steps(token)
        words = [
            token
            for token, mark in zip(self._tokens[start:end], self._marks[start:end], strict=True)
            if mark not in (",", ";") and token.start not in scripts
        ]
        if words:
            first = words[0].start
            depth = first - self._text.rfind("\n", 0, first) if self._is_indented else 0
            named = None if is_a_test else next(filter(None, map(_named_launcher, words)), None)
            yield Step(" " * min(depth, 200), words, launch=named)
        yield from commands

    def _is_script(self, number: int) -> bool:
        """Whether a string is run by a shell, or starts with a launch."""
        marks, text = self._marks, self._tokens[number].text
        is_first_argument = marks[number - 1] == "(" and _SPAWNING.fullmatch(marks[number - 2])
        is_launch = NAMES_A_LAUNCH.match(re.sub(r"^\S*/", "", text[:300])) and " --" in text
        return bool(is_first_argument or is_launch or marks[number - 1] in ("$", "sh"))

    def _remember(self, name: int, end: int) -> None:
        """Keep the value of a name that is assigned only once."""
        if self._assigned[self._marks[name]] > 1:
            return
        start = self._marks.index("=", name) + 1
        stop = next(self._split(start, min(end, start + _MOST_WORDS), ",", ";", ")"))[1]
        value = self._value(start, stop)
        if len(value) < _MOST_WORDS:
            self._constants[self._marks[name]] = value
            self._lists |= {self._marks[name]} if self._is_list(start) else set()

    def _commands(self, bracket: int, found: list[Step], *, is_run: bool) -> Iterator[Step]:
        words = self._items(bracket)
        launch = read_launch(words)
        if launch and found and found[-1].launch and found[-1].launch.word == launch.word:
            return  # the list stands inside a call, which has been read
        if launch and not is_run and "--" not in (word.text for word in words):
            launch = launch._replace(has_unread_flags=not launch.command)  # more may be appended
        if words and (launch or (is_run and self._marks[bracket] == "(")):
            is_script = " " in words[0].text  # a script gets separate steps
            yield from [] if is_script else [Step("", (), words, launch=launch)]

    def _split(self, start: int, end: int, *signs: str) -> Iterator[tuple[int, int]]:
        """The stretches between some signs, outside any bracket."""
        number = start
        while number < end:
            if self._marks[number] in signs:
                yield start, number
                start = number + 1
            number = self._ends.get(number, number) + 1
        yield start, end

    def _items(self, bracket: int) -> list[Word]:
        """The words of a list or of a call's arguments, with the lists among them spliced in."""
        words: list[Word] = []
        for start, end in self._split(bracket + 1, self._ends[bracket], ","):
            is_keyed = self._marks[start + 1] in (":", "=")
            if start < end and is_keyed and self._tokens[start].text in _KEYS_OF_A_COMMAND:
                words += self._value(start + 2, end)
            elif start < end and not is_keyed and self._marks[start] != "{":
                words += self._value(start, end)
        return words

    def _is_list(self, start: int) -> bool:
        return self._marks[start] in ("[", "*", "...") or self._marks[start] in self._lists

    def _value(self, start: int, end: int) -> list[Word]:
        terms = [term for term in self._split(start, end, "+") if term[0] < term[1]]
        words = [word for term in terms for word in self._term(*term)]
        if len(words) < 2 or len(terms) < 2 or any(self._is_list(first) for first, _ in terms):
            return words
        return [words[0]._replace(text="".join(word.text for word in words), origin=-1)]

    def _term(self, start: int, end: int) -> list[Word]:
        start += self._marks[start] in ("*", "...") and end - start > 1
        first, mark = self._tokens[start], self._marks[start]
        if mark in ("[", "(") and self._ends.get(start) == end - 1:
            return self._items(start)
        if mark in _AS_GIVEN and self._ends.get(start + 1) == end - 1:
            return self._items(start + 1)
        if mark in self._constants and end - start == 1:
            return [own.used_at(first) for own in self._constants[mark]]
        tokens = self._tokens[start : min(end, start + 40)]
        if all(number in self._strings for number in range(start, start + len(tokens))):
            return [first._replace(text="".join(token.text for token in tokens))]
        # As in `ROOT / "web.json"` or `join(root, "bin/sharness-ai")`.
        last = next((n for n in (end - 1, end - 2) if n >= start and n in self._strings), None)
        if last and re.search(r"\.(?:json|ya?ml|py|m?js|sh)$|sharness", self._tokens[last].text):
            names = (self._tokens[n].text for n in range(start, last + 1) if n in self._strings)
            return [self._tokens[last]._replace(text="/".join(["$ROOT", *names]))]
        expression = " ".join(token.text for token in tokens)
        return [first._replace(text=_INTERPRETERS.get(expression, f"${expression}"))]


def _word(token: re.Match[str]) -> Word:
    if token.lastgroup != "string":
        return Word(token[0], token.start(), token[0])
    quoted = token[0].lstrip("rbufRBUF")
    text = quoted.strip(quoted[0])
    is_formatted = "f" in token[0].removesuffix(quoted).lower()
    return Word(text.replace("{", "${") if is_formatted else text, token.start(), token[0])


def _named_launcher(word: Word) -> Launch | None:
    if word.text.startswith("SHARNESS_AI_POLICY_"):
        return Launch(SELF_CHECK, word)
    return Launch(UNREAD, word) if _THE_LAUNCHER.fullmatch(word.text) else None
