"""Escaping users' text, so that no terminal, shell or CI log acts on it."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache

QUOTE_LIMIT = 80
_LONG_NUMBER = 2**53  # from here on, a message does not spell a number out
_SHORT_DIGITS = 12
# By byte order mark. Windows PowerShell's `>` writes UTF-16.
WIDE_ENCODINGS = {b"\xff\xfe": ("utf-16-le", "replace"), b"\xfe\xff": ("utf-16-be", "replace")}


def encoding_of(data: bytes) -> tuple[str, str]:
    """The encoding of a file that is no policy, and the handler for bytes that do not fit it."""
    return WIDE_ENCODINGS.get(data[:2], ("utf-8", "surrogateescape"))


def decoded_text(data: bytes) -> str:
    return data.decode(*encoding_of(data))


@cache
def _hidden() -> re.Pattern[str]:
    # Controls, bidi marks, surrogates, blanks other than the space, and whatever draws as nothing.
    # Spelled out so that the lock's bytes do not depend on Python's Unicode version.
    return re.compile(
        "[\x00-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f"
        "\u2000-\u200f\u2028-\u202f\u205f-\u206f\u2800\u3000\u3164\ud800-\udfff\ufe00-\ufe0f"
        "\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    )


def first_hidden(text: str) -> str | None:
    """The first invisible or misleading character, such as a bidi mark."""
    if text.isascii() and text.isprintable():
        return None
    found = _hidden().search(text)
    return found[0] if found else None


def escape_hidden(text: str) -> str:
    """Hidden characters as backslash escapes, which TOML reads back."""
    if first_hidden(text) is None:
        return text
    return _hidden().sub(lambda found: _escape(ord(found[0])), text)


def _escape(point: int) -> str:
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"


def visible(text: str) -> str:
    """One line that is safe on a terminal, and in a CI log, where `##[` starts a command."""
    is_plain = text.isascii() and text.isprintable()  # as nearly all of a large report is
    return (text if is_plain else escape_hidden(text)).replace("##[", "##\\u005b")


def needs_no_escape(text: str) -> bool:
    """Whether `literal` would only put quotes around the text."""
    return not ('"' in text or "\\" in text or first_hidden(text))


def literal(text: str) -> str:
    """The whole text in double quotes: a TOML basic string."""
    if needs_no_escape(text):
        return f'"{text}"'
    return '"' + escape_hidden(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def quoted(text: str) -> str:
    """The text in double quotes for a message, cut short when it is long."""
    return literal(text[:QUOTE_LIMIT]) + ("..." if len(text) > QUOTE_LIMIT else "")


def word(text: str) -> str:
    """The whole text, quoted only if it is empty, has a space or needs an escape."""
    return text if text and " " not in text and needs_no_escape(text) else literal(text)


def fence_for(text: str) -> str:
    """The backticks of a Markdown code span that nothing in the text can close."""
    return "`" * (1 + max(map(len, re.findall("`+", text)), default=0))


def code_point(char: str) -> str:
    return f"U+{ord(char):04X}"


def hidden_at(text: str, offset: int) -> str:
    """An aside for a parser's message if the character at `offset` is invisible, or nothing."""
    char = text[offset : offset + 1]
    is_hidden = char not in ("\n", "\t") and first_hidden(char)
    return f" (the invisible character {code_point(char)})" if is_hidden else ""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def all_counted(*counts: tuple[int, str, str]) -> str:
    """Such as "2 errors and 1 warning". A count of 0 is left out."""
    return " and ".join(counted(*count) for count in counts if count[0])


def nearest_word(given: str, known: Iterable[str]) -> str:
    """The known word that was probably meant, or nothing if none is near."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(given[:QUOTE_LIMIT].lower(), by_lower, n=1)
    return by_lower[nearest[0]] if nearest else ""


def did_you_mean(name: str) -> str:
    return f'did you mean "{name}"? ' if name else ""


def suggestion(given: str, known: Iterable[str]) -> str:
    """A question naming the nearest known word, and a space; or nothing if none is near."""
    return did_you_mean(nearest_word(given, known))


def keys_here(known: Iterable[str]) -> str:
    return f"the keys here are {', '.join(known)}"


def describe(value: object, names: Mapping[type, str]) -> str:
    """A value as a message calls it. `names` has a syntax's own words for its other types."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, str):
        return f"the string {quoted(value)}"
    if isinstance(value, int | float):
        return f"the number {value}" if abs(value) < _LONG_NUMBER else "a number"
    named = (name for kind, name in names.items() if isinstance(value, kind))
    return next(named, f"a {type(value).__name__} value")


def short_hash(digest: str) -> str:
    """The prefix, if there is one, and enough digits to tell hashes apart."""
    return digest[: digest.find(":") + 1 + _SHORT_DIGITS]


def shell_word(text: str) -> str:
    """The text as one word of a shell command that is printed between backticks."""
    if _is_plain_word(text):
        return text
    if os.name == "nt":
        return _windows_word(text)
    from shlex import quote

    if "`" not in text and visible(text) == text:
        return quote(text)
    data = text.encode(errors="surrogateescape")
    spelled = "".join(chr(b) if chr(b).isalnum() and b < 0x80 else f"\\{b:03o}" for b in data)
    return f"\"$(printf '{spelled}')\""


def _is_plain_word(text: str) -> bool:
    return re.fullmatch(r"(?a)[\w./:=+-]+", text) is not None


def program_word(path: str) -> str:
    """A program's path, quoted per folder on Windows: a leading quote is a PowerShell string."""
    return "/".join(map(shell_word, path.split(os.sep))) if os.name == "nt" else shell_word(path)


def _windows_word(text: str) -> str:
    """The text quoted for cmd, PowerShell and Git Bash. Where they disagree, PowerShell wins."""
    if re.fullmatch(r"[\w./:=+~-]+", text):
        return text
    if re.search(r'["$`%!\u201c-\u201e]|\\$', text):
        return "'" + re.sub("['\u2018-\u201b]", lambda quote: quote[0] * 2, text) + "'"
    return f'"{text}"'


def is_python(path: str, text: str) -> bool:
    shebang = text[:200].partition("\n")[0] if text.startswith("#!") else ""
    return path.endswith((".py", ".pyw")) or "python" in shebang
