"""The `regex` operator."""

import re
import warnings

from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.yaml_file import Place, YamlFile

# For all the patterns of one file.
MAX_REGEX_LENGTH = 100_000
MAX_REGEX_SIZE = 300_000

_LEAST_LENGTH = 20  # what even the shortest pattern costs
# With full case folding, each set is tried against every character that folds to several.
_FOLDED_SET_LENGTH = 150
_FULL_CASE = r"\(\?[A-Za-z0-9]{0,20}(?:f|V1)"

_TOKEN = re.compile(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\\[])*\]|\{([\d\s]+)(?:,[\d\s]*)?\}|.")


def check_regex(pattern: str, place: Place) -> None:
    import regex

    if "\b" in pattern:
        help = "use single quotes, or write \\\\b"
        place.report(rules.REGEX_BACKSPACE, "the regex holds a backspace, not \\b", help)
    if excess := _excess(pattern, place.document):
        place.report(rules.BUNDLE_LIMIT, *excess)
        return
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            regex.compile(pattern)
    except Exception as error:  # not only regex.error: bad flags and deep nesting raise others
        message = f"the regex does not compile: {str(error)[:200] or type(error).__name__}"
        place.report(rules.INVALID_REGEX, message, "in single quotes, backslashes need no doubling")


def _excess(pattern: str, file: YamlFile) -> tuple[str, str] | None:
    """Count a pattern towards its file's limits. Past one, a message and its help."""
    folded_sets = pattern.count("[") if re.search(_FULL_CASE, pattern) else 0
    file.regex_length += max(len(pattern), _LEAST_LENGTH) + folded_sets * _FOLDED_SET_LENGTH
    if file.regex_length > MAX_REGEX_LENGTH:
        message = f"the file's regexes pass {MAX_REGEX_LENGTH:,} characters"
        return message, "list plain words under `in`, or split the regex and the file"
    file.regex_size += _compiled_size(pattern)
    if file.regex_size > MAX_REGEX_SIZE:
        message = f"with repeats written out, the file's regexes pass {MAX_REGEX_SIZE:,} characters"
        return message, "lower the minimum counts, or split the file"
    return None


def _compiled_size(pattern: str) -> int:
    """An estimate. The `regex` package writes out the minimum count of every repeat."""
    groups, last = [0], 0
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
        else:
            last = max(last, 1) if token[0].isspace() else 1  # verbose patterns skip blanks
            groups[-1] += 1
        if groups[-1] > MAX_REGEX_SIZE:
            break
    return sum(groups)
