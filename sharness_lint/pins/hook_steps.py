"""What the shell code of a hook does besides asking qed.

The agent goes by the hook's output and status, which almost any command can alter. So a few steps
are known to be harmless, and every other one counts.
"""

import re
from collections.abc import Iterator

from sharness_lint.core.text import word

_STEP = re.compile(r"""(&&|\|\||[;|&\n]|^)((?:"[^"]*"|'[^']*'|[<>]&|[^;&|\n])*)""")

_LOOKUP = re.compile(r"\$\((?:git rev-parse|git config|whoami|id|pwd|command -v)\b[^();&|]*\)")
_OWN_FOLDER = re.compile(r"\$\(dirname [^();&|]*\)")
# 2 is the one status that blocks the call.
_OR_BLOCKS = r"\|\| *(?:exit 2\b|\{ *echo [^;`(]*>&2; *exit 2; *\})"
_BLOCKING_TEST = rf"(?:command -v|test|\[\[?) (?:>&|[^;&|`(\n])*{_OR_BLOCKS}"
_NO_STEP = re.compile(rf"{_BLOCKING_TEST}|{_OR_BLOCKS}|\\\r?\n|\A#!\S*(?:/|/env )(?:ba|da|z)?sh\b")

_VALUE = r"""(?:"[^"`(]*"|'[^']*'|[^\s"'`(<>])*"""
_SETTING = rf"(?:export |readonly )?(?!QED_|PYTHON|CLAUDE_)\w+={_VALUE}"
_PROJECT = r"\$\{?CLAUDE_PROJECT_DIR(?::-\.)?\}?|\$LOOKUP|\$OWN_FOLDER"
_HARMLESS_BEFORE = re.compile(
    rf"""(?:&& )?(?:(?:set )?(?: ?-[euxo]+| pipefail)+|{_SETTING}"""
    rf"""|cd "?(?:{_PROJECT}|[\w.])[\w./"-]*|echo [^`(>]*(?:>&2|>> ?(?!/dev/)[\w./$"{{}}~-]+))"""
)
_HARMLESS_AFTER = re.compile(r"exit(?: \$\?)?")
_RUNNER = r"exec|env|(?:ba)?sh|(?:uv|poetry|pdm|pipx) run|uvx|\S*python[\d.]*|-m|--\w\S*(?: \S+)?"
_HARMLESS_LEAD = re.compile(rf"""(?:&& )?(?:(?:{_RUNNER}|{_SETTING}) )*[\w./$"{{}}~:\\-]*""")
_ERROR_LOG = re.compile(r" 2>>? ?(?!/dev/(?:stdout|fd))[^\s&]+")
_SHELL_SYNTAX = re.compile(r"[<>|;&`#(].*")


def unknown_steps(code: str, program: re.Pattern[str]) -> Iterator[str]:
    """Each as a review tells it. `program` finds the step that asks qed."""
    code = _NO_STEP.sub(" ", _OWN_FOLDER.sub("$OWN_FOLDER", _LOOKUP.sub("$LOOKUP", code)))
    has_asked = False
    for operator, command in _STEP.findall(code):
        step = " ".join((operator.strip(";"), *command.split())).strip()
        harmless = _HARMLESS_AFTER if has_asked else _HARMLESS_BEFORE
        if not has_asked and (found := program.search(step)):
            has_asked = True
            yield from map(_told, _around(step[: found.start()], step[found.end() :]))
        elif step and not harmless.fullmatch(step):
            yield _told(step, "after" if has_asked else "before")


def _around(lead: str, arguments: str) -> Iterator[str]:
    if not _HARMLESS_LEAD.fullmatch(lead):
        yield lead.strip()
    yield from _SHELL_SYNTAX.findall(_ERROR_LOG.sub("", arguments))


def _told(step: str, where: str = "with") -> str:
    return f"now has {word(step)} {where} qed, which may alter its answer"
