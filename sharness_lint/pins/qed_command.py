"""qed's commands, and what in them bears on how much it lets through."""

import re
from collections.abc import Iterator

from sharness_lint.pins.command import GAP, command_words, flag_value
from sharness_lint.pins.context import Variables, block_around

_DECIDING_VERB = r"(?P<verb>hook|serve|mcp|proxy|check|install)(?![\w./-])"
_NAME = r"(?<![\w.-])v?qed(?:\.cli|\.exe)?"
QED_DECIDING = re.compile(rf"{_NAME}{GAP}{_DECIDING_VERB}")
QED_COMMAND = re.compile(rf"{_NAME}{GAP}[a-z]+(?![\w./-])")

_QED = re.compile(rf"{_NAME}(?![\w./-])")
_KEY_OF_ARGUMENTS = re.compile(rf"""\b(?:args|command|CMD)["']?:?(?={GAP}{_DECIDING_VERB})""")
SELECTING_RULES = {"--env", "--mandate", "--budget", "--server-name", "--target-template"}
# Each with the values that weaken nothing, or None if it takes no value.
_SWITCHES = {
    "--dev": None,
    "--help": None,
    "--allow-non-loopback": None,
    "--host": ("127.0.0.1", "localhost", "::1"),
    "--fail-mode": ("closed",),
    "--enforcement": ("enforcing",),
    **dict.fromkeys((*SELECTING_RULES, "--dir", "--issuer", "--upstream-url", "--server"), ()),
}
# Those that are weaker than the default, and not only different.
WEAKENING = tuple(flag for flag, safe_values in _SWITCHES.items() if safe_values != ())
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
    # The hook takes an underscore for a hyphen.
    parts = [p.replace("--fail_mode", "--fail-mode") for p in with_variables(options, variables)]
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
