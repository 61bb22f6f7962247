"""What the shell code of a hook does besides asking qed.

The agent goes by the hook's output and status, which almost any command can alter. So a few steps
are known to be harmless, and every other one counts.
"""

import re
from collections.abc import Iterator

from sharness_lint.core.text import word
from sharness_lint.pins.command import STEERING_VARIABLE

_STEP = re.compile(r"""(&&|\|\||[;|&\n]|^)((?:"[^"]*"|'[^']*'|[<>]&|[^;&|\n])*)""")

# What surely has a value is replaced by a plain word. Under `set -u`, any other can end the script.
_PROJECT = re.compile(
    r"\$CLAUDE_PROJECT_DIR\b|\$\{CLAUDE_PROJECT_DIR(?::-\.)?\}"
    r"|\$\((?:git rev-parse --show-toplevel|dirname [^();&|]*)\)"
)
_LOOKUP = re.compile(r"\$\((?:git config|whoami|id|pwd|command -v)\b[^();&|]*\)|\$[@?]")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(:-[\w./@-]+)?\}")
_ALWAYS_SET = ("HOME", "USER", "PWD", "PATH")

# 2 is the one status that blocks the call.
_OR_BLOCKS = r"\|\| *(?:exit 2\b|\{ *echo [^;`(]*>&2; *exit 2; *\})"
_TEST = r"(?:command -v|test|\[\[?) (?:>&|[^;&|`(\n])*"
_BLOCKING_BRANCH = rf"if (?:! )?{_TEST}[;\n]\s*then\s+(?:echo [^;`(\n]*>&2[;\s]+)?exit 2[;\s]+fi\b"
_SHELL = r"\A#! ?(?:/usr)?/bin/(?:env )?(?:ba|da)?sh\b"
_NO_STEP = re.compile(rf"{_BLOCKING_BRANCH}|(?:{_TEST})?{_OR_BLOCKS}|{_SHELL}")

_NAME = rf"""(?:(?!{STEERING_VARIABLE})\w+|PATH(?=="?<PATH>:))"""  # adding at its end is safe
_SETTING = rf"""(?:export |readonly )?{_NAME}=(?:"[^"`$]*"|'[^']*'|<\w+>|[\w./:@,+-])*"""
_SHELL_OPTIONS = r"(?:set )?(?: ?-[Eeuxo]+| pipefail| errexit| errtrace| nounset)+|shopt -s \w+"
_OPTION_NAME = re.compile(r"(?<= )[a-z_]{4,}|[Eeux](?=[Eeuxo]*(?: |$))")
_HARMLESS_BEFORE = re.compile(
    rf"(?:&& )?(?:{_SHELL_OPTIONS}|{_SETTING}"
    r"""|cd "?(?:<PROJECT>|[\w.])[\w./"-]*|echo (?:<\w+>|[^`$>])*>&2)"""
)
_HARMLESS_AFTER = re.compile(r"exit(?: <LOOKUP>)?")
_RUNNER = (
    r"exec|env|node|(?:/bin/)?(?:ba)?sh|(?:uv|poetry|pdm|pipx) run|uvx|\S*python[\d.]*|-[meux]+"
)
_OPTION = r"--\w[\w-]*(?:[ =](?!-)\S+)?"
_FOLDER = r"""(?!"?(?:/Users|/home)/)(?:<\w+>|[\w./"~:\\-])*"""  # a home is on one machine only
_HARMLESS_LEAD = re.compile(rf"(?:&& )?(?:(?:{_RUNNER}|{_OPTION}|{_SETTING}) ){{0,10}}{_FOLDER}")
_HARMLESS_ARGUMENT = re.compile(r"<\w+>| 2>>? ?(?:/dev/null|(?:/tmp/)?[\w.-]+)(?!\S)")
_SHELL_SYNTAX = re.compile(r"""\$\{?\w+|[<>|;&`#(].*|(?<!\S)(?:""|'')(?!\S)""")


def unknown_steps(code: str, program: re.Pattern[str]) -> list[str]:
    """Each as a review tells it. `program` finds the step that asks qed."""
    unknown: list[str] = []
    options: list[str] = []
    has_asked = False
    for operator, command in _STEP.findall(_NO_STEP.sub(" ", _plain(code))):
        step = " ".join((operator.strip(";"), *command.split())).strip()
        harmless = _HARMLESS_AFTER if has_asked else _HARMLESS_BEFORE
        if not has_asked and (found := program.search(step)):
            has_asked = True
            unknown += map(_told, _around(step[: found.start()], step[found.end() :]))
        elif step and not harmless.fullmatch(step):
            unknown.append(_told(step, "after" if has_asked else "before"))
        elif step.startswith(("set ", "shopt ")):
            options += (_told(f"set {name}", "before") for name in _OPTION_NAME.findall(step))
    return unknown + options if unknown else []  # an option can make an unknown step fail


def safeguards_in(code: str, program: re.Pattern[str]) -> Iterator[str]:
    """The steps that make a hook surer, each as a review tells of its loss."""
    code = _plain(code)
    if re.search(rf"(?:{program.pattern}).*{_OR_BLOCKS}", code):
        yield "has lost its `|| exit 2`, so a failure of qed stops nothing"
    if re.search(rf"""<PROJECT>"?[\w./-]*?(?:{program.pattern})|\bcd "?<PROJECT>""", code):
        yield "no longer starts from the project, so it may fail in a subfolder"
    if re.search(r"""(?:\bcd|--directory|--config)[ ="]+(?:<PROJECT>|/)""", code):
        yield "no longer starts from the project, so qed may not find its config"


def _plain(code: str) -> str:
    code = re.sub(r"(?<=>) +", "", re.sub(r"\\\r?\n", " ", code))
    known = {*_ALWAYS_SET, *re.findall(r"(?<![^\s;])(\w+)=[^\s;]", code)}

    def filled(use: re.Match[str]) -> str:
        name, default = use[1] or use[2], use[3]
        return f"<{name}>" if default or name in known else use[0]

    return _VARIABLE.sub(filled, _LOOKUP.sub("<LOOKUP>", _PROJECT.sub("<PROJECT>", code)))


def _around(lead: str, arguments: str) -> Iterator[str]:
    if not _HARMLESS_LEAD.fullmatch(lead):
        yield lead.strip()
    yield from _SHELL_SYNTAX.findall(_HARMLESS_ARGUMENT.sub("_", arguments))


def _told(step: str, where: str = "with") -> str:
    return f"now has {word(step)} {where} qed, which may alter its answer"
