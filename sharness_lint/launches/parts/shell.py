"""Shell code as steps. A real shell parser would reject `{{ tags }}` and Make's syntax."""

import re
from collections.abc import Iterator

from sharness_lint.launches.model import Step, Word, bare_word

TAG = r"\{\{(?!\{\{)[^\n]{0,500}?\}\}"
_PARENS = r"\([^()]*(?:\([^()]*(?:\([^()]*\)[^()]*)*\)[^()]*)*\)"
_SUBSTITUTION = rf"\${_PARENS}|\$?{TAG}|\$\{{[^{{}}\n]*\}}|`[^`]*`"
_QUOTED = rf"""'[^']*'?|"(?:[^"\\$`{{]+|\\.|{_SUBSTITUTION}|[$`{{])*"?"""
_PIECE = rf"""[^\s'"\\$`{{;&|()<>=]+|{_QUOTED}|{_SUBSTITUTION}|[=<]{_PARENS}|\\[^\r\n]|[$`{{=]"""
_TOKEN = re.compile(
    r"(?:[^\S\n]|\\\r?\n)+|(?P<comment>#[^\n]*)"
    r"|(?P<redirection>\d?(?:<<<|<<-?|&?>>?&?|<(?!\()&?))"
    r"|(?P<operator>&&|\|\||;;|\|&?|[;\n()&])"
    rf"|(?P<word>(?:{_PIECE})+)",
    re.DOTALL,
)
_QUOTING = re.compile(rf"({_SUBSTITUTION})|({_QUOTED})|\\(.)", re.DOTALL)
_HAS_QUOTE = re.compile(r"""['"\\]""").search
_ASSIGNMENT = re.compile(r"(\w+)\+?=")
_DECLARING = ("export", "readonly", "local", "declare")
_OPENING = ("then", "do", "else", "{")  # a command may follow these on the same line
_MOST_FOLDED = 200  # characters of YAML folding or JSON escapes allowed between two tokens


def shell_steps(code: Word, key: str = "") -> list[Step]:
    """One step for each command.

    An operator such as `&&` is a word of both its commands, since moving either one matters.
    """
    steps: list[Step] = []
    words: list[Word] = []
    command: list[Word] = []
    is_redirected = False
    for kind, word in _tokens(code):
        if kind == "word" and (command or word.text not in _OPENING):
            words.append(word)
            command += [] if is_redirected else [word]
        elif kind in ("redirection", "heredoc"):
            words.append(word)
        elif command or word.text not in ("\n", ";"):
            words += [word] if word.text not in ("\n", ";") else []
            steps.append(_step(key, words, command))
            words, command = [word] if word.text in ("&&", "||", "|") else [], []
        is_redirected = kind == "redirection"
    return [*steps, _step(key, words, command)] if words else steps


def words_in(code: Word) -> list[Word]:
    return [word for _, word in _tokens(code) if word.text != "\n"]


def _tokens(code: Word) -> Iterator[tuple[str, Word]]:
    """The tokens with their file offsets, even where YAML folded or JSON escaped the code."""
    cursor, is_as_written = 0, code.text == code.written
    for kind, offset, written in _lexed(code.text):
        at = offset
        if not is_as_written:
            found = code.written.find(written, cursor, cursor + len(written) + _MOST_FOLDED)
            at = found if found >= 0 and written != "\n" else cursor
            cursor = at + (len(written) if at == found else written != "\n")
        if kind != "comment":
            is_quoted = kind == "word" and _HAS_QUOTE(written)
            text = _QUOTING.sub(_unquoted, written) if is_quoted else written
            last = max(len(code.written) - len(written), 0)  # a lost word stays inside the code
            yield kind, Word(text, code.start + min(at, last), written)


def _lexed(code: str) -> Iterator[tuple[str, int, str]]:
    """Each token's kind, offset and text. A heredoc's body is one token, before the newline."""
    at, previous, delimiter = 0, "", ""
    while token := _TOKEN.search(code, at):
        at = token.end()
        if token[0] == "\n" and delimiter:
            end = re.compile(rf"(?m)^[ \t]*{re.escape(delimiter)}[ \t\r]*$|\Z").search(code, at)
            assert end
            yield "heredoc", at, code[at : end.start()]
            at, delimiter = end.end(), ""
        if token.lastgroup:
            if previous in ("<<", "<<-") and not token[0].isdigit():
                delimiter = token[0].strip("'\"\\")
            previous = token[0]
            yield token.lastgroup, token.start(), token[0]


def _unquoted(piece: re.Match[str]) -> str:
    substitution, quoted, escaped = piece.groups()
    if not quoted:
        return substitution or escaped
    inner = quoted[1:].removesuffix(quoted[0])
    return re.sub(r'\\(["\\])', r"\1", inner) if quoted[0] == '"' else inner


def _step(key: str, words: list[Word], command: list[Word]) -> Step:
    """A step. For an assignment, `command` is the value, which may be run later."""
    declared = command[1:] if command and command[0].text in _DECLARING else command
    name = _ASSIGNMENT.match(declared[0].written) if len(declared) == 1 else None
    if not name:
        return Step(key, words, command)
    whole, at = declared[0], words.index(declared[0])
    written, text = whole.written[name.end() :], whole.text[name.end() :]
    start = whole.start + name.end()
    value = [Word(text, start, written)]
    if written[:1] == "(" or (written[:1] in ('"', "'") and "#" not in written):
        value = words_in(bare_word(written[1:-1], start + 1))
    words = [*words[:at], bare_word(name[0], whole.start), *value, *words[at + 1 :]]
    return Step(key, words, value, name[1])
