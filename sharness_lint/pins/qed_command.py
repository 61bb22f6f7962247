"""qed's commands, and what in them bears on how much it lets through."""

import re
from collections.abc import Iterator

from sharness_lint.pins.command import GAP, LONGEST_COMMAND, command_words, flag_value
from sharness_lint.pins.context import Variables, block_around
from sharness_lint.pins.trigger import is_json_object

_DECIDING_VERB = r"(?P<verb>hook|serve|mcp|proxy|check|install)(?![\w./-])"
_NAME = r"(?<![\w.-])v?qed(?:\.cli|\.exe)?"
QED_DECIDING = re.compile(rf"{_NAME}{GAP}{_DECIDING_VERB}")
QED_COMMAND = re.compile(rf"{_NAME}{GAP}[a-z]+(?![\w./-])")

_QED = re.compile(rf"{_NAME}(?![\w./-])")
_KEY_OF_ARGUMENTS = re.compile(rf"""\b(?:args|command|CMD)["']?:?(?={GAP}{_DECIDING_VERB})""")
# Each with the values that weaken nothing, or None if it takes no value.
_SWITCHES = {
    "--dev": None,
    "--help": None,
    "--allow-non-loopback": None,
    "--host": ("127.0.0.1", "localhost", "::1"),
    "--fail-mode": ("closed",),
    "--enforcement": ("enforcing",),
    **dict.fromkeys(("--env", "--dir", "--mandate", "--issuer", "--server-name"), ()),
}
_REST_OF_A_STRING = re.compile(r'(?:\\.|[^"\\\n])*')
_REST_OF_A_LINE = re.compile(r"(?:\\\r?\n|.)*")
_PASSES_ANSWER_ON = re.compile(r"(?<![\w>])>|\b1>|[|;]|[\s&]&")  # `2>` is only for its errors
_FAILS_CLOSED = re.compile(r"\|\| *exit 2(?!\S)")  # the one status that blocks the call
_CAPTURED = re.compile(r"=\"?\$\([^()\n]*$")
_READS_INPUT = re.compile(
    r"""(?<!-v )(?<!which )\b(?:cat *>|(?:tee|jq|read) )[^"|\n]*(?:;|&&)[^"|\n]*$"""
    r"|(?:^|\n)\s*cat *>>? *\S+\s*\n[^|]*$"
)
_SKIPS_IT = re.compile(r"""(?:" *exit \d* *;| # |\becho )[^"|;&\n]*$""")
_LEAVES_SCRIPT = re.compile(r"(?m)^exit\b")  # not indented, so under no condition
_LONGEST_LEAD = 200  # characters
_QED_AND_MORE = "qed \\"  # as in a shell, the backslash joins the next line


def with_qed_named(text: str) -> str:
    """The text with `qed` for each key, such as `args`, that holds its arguments. Offsets stay."""

    def named(key: re.Match[str]) -> str:
        is_of_qed, width = _QED.search(block_around(text, key.start())), len(key[0])
        return _QED_AND_MORE[:width].ljust(width) if is_of_qed else key[0]

    return _KEY_OF_ARGUMENTS.sub(named, text) if "qed" in text else text


def with_variables(options: str, variables: Variables) -> list[str]:
    """Some options, and the values of the variables among them, which may hold more."""
    filled = (value for word in re.findall(r"\$\S+", options) for value in variables.filled(word))
    return [options, *filled]


def switches(verb: str, options: str, variables: Variables) -> Iterator[str]:
    """The flags that can let more through, each with its value."""
    parts = with_variables(options, variables)
    if verb == "hook" and not any("--fail-mode" in part for part in parts):
        yield "--fail-mode open"  # its default
    for part in parts:
        for flag, safe_values in _SWITCHES.items():
            written = flag_value(part, flag)
            for value in variables.filled(written) if written is not None else ():
                first_word = "" if safe_values is None else command_words(value).partition(" ")[0]
                if first_word not in (safe_values or ()):
                    yield f"{flag} {first_word}".strip()


def hook_flaws(options: str, variables: Variables) -> Iterator[str]:
    """What in its options keeps a hook from deciding, as a review tells it."""
    given = " ".join(with_variables(options, variables))
    if "claude-code" not in given:
        yield "qed's hook is no longer for claude-code, the one agent that it knows"
    if not re.search(r"--(?:human|mandate)\b", given):
        yield "qed's hook has lost its --human or --mandate, and decides nothing without one"


def answer_flaws(text: str, at: int) -> Iterator[str]:
    """What keeps a hook's answer from the agent. Its arguments start at an offset."""
    rest = (_REST_OF_A_STRING if is_json_object(text) else _REST_OF_A_LINE).match(
        text, at, at + LONGEST_COMMAND
    )
    lead = text[max(at - _LONGEST_LEAD, 0) : at]
    if _SKIPS_IT.search(lead) or _LEAVES_SCRIPT.search(text, 0, at):
        yield "qed's hook is still written there, but is never run"
    if _READS_INPUT.search(lead):
        yield "another command now reads the input of qed's hook first"
    if _CAPTURED.search(lead):
        yield "the answer of qed's hook now goes into a variable"
    if rest and _PASSES_ANSWER_ON.search(_FAILS_CLOSED.sub("", rest[0])):
        yield "the answer of qed's hook is now redirected, or another command follows it"
