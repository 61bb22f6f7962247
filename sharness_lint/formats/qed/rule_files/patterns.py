"""The `regex` operator."""

import re
import warnings

from sharness_lint.core.errors import UsageError
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.yaml_file import Place

MAX_REGEX_SIZE = 100_000  # for all the patterns of one file

_LEAST_SIZE = 20  # what even the shortest pattern costs
_SHORTHANDS = {r"\R": 10, r"\X": 5}  # each stands for a small pattern
# With full case folding, a set or a choice gains a branch for each letter that folds to several.
_FULL_CASE = r"\(\s*\?[\w\s]{0,40}(?:f|V\s*1)"
_FOLDED_SIZE = 200

_TOKEN = re.compile(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\\[])*\]|\{([\d\s]+)(?:,[\d\s]*)?\}|.")


def check_regex(pattern: str, place: Place) -> None:
    try:
        import regex
    except ImportError as error:
        raise UsageError("a qed rule has a regex, which only CPython can check") from error

    if "\b" in pattern:
        help = "use single quotes, or write \\\\b"
        place.report(rules.REGEX_BACKSPACE, "the regex holds a backspace, not \\b", help)
    place.document.regex_size += max(_compiled_size(pattern), len(pattern), _LEAST_SIZE)
    if place.document.regex_size > MAX_REGEX_SIZE:
        message = f"with repeats written out, the file's regexes pass {MAX_REGEX_SIZE:,} characters"
        help = "list plain words under `in`, lower the minimum counts, or split the file"
        place.report(rules.BUNDLE_LIMIT, message, help)
        return
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            regex.compile(pattern)
            regex.purge()  # or its cache would add up the memory of every file
    except Exception as error:  # not only regex.error: bad flags and deep nesting raise others
        message = f"the regex does not compile: {str(error)[:200] or type(error).__name__}"
        place.report(rules.INVALID_REGEX, message, "in single quotes, backslashes need no doubling")


def _compiled_size(pattern: str) -> int:
    """An estimate. The `regex` package writes out the minimum count of every repeat."""
    groups, last = [0], 0
    choice_size = _FOLDED_SIZE if re.search(_FULL_CASE, pattern) else 1
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif token[0] == "+" or token[1]:
            count = int("".join(token[1].split())[:9] or 0) if token[1] else 1
            groups[-1] += last * count
            last *= count + 1
        elif token[0][0] in "[|" or token[0] in _SHORTHANDS:
            last = _SHORTHANDS.get(token[0], choice_size)
            groups[-1] += last
        else:
            last = max(last, 1) if token[0].isspace() else 1  # verbose patterns skip blanks
            groups[-1] += 1
        if groups[-1] > MAX_REGEX_SIZE:
            break
    return sum(groups)
