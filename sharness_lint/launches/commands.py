"""The command lines of the launcher and of qed: words in, a launch out."""

import argparse
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NoReturn

from sharness_lint.launches.model import HOOK, Launch, Word

_LAUNCHER = re.compile(r"(?:.*[/\\])?sharness(?:[-_]ai)?(?:\.exe|(?:@|==)[\w.]+)?")
_QED = re.compile(r"(?:.*[/\\])?(?:v?qed|qed\.cli)(?:\.exe)?")
_GLOBAL_FLAG = re.compile(r"--[\w=]+|\d+")  # such as `--plain` or `--width 80`

# `--env=dev` takes a value, with the default "dev". `--policy+=` may be repeated, and
# `--sites...` takes many values. A bare flag is a switch.
_PLACES = "--workspace=. --sites... --profile=coding-agent --agent= --memory-mb= --pids="
_IDENTITY = "--config= --dir= --human= --mandate= --env=dev"
_GATEWAY = f"{_IDENTITY} --policy+= --enforcement=enforcing --fail-mode=closed --issuer="
_GRAMMARS = {
    "run": "--policy= --expect-hash= --best-effort --verbose --quiet",
    "contain": f"{_PLACES} --secrets... --expect-hash= --save= --dry-run",
    "shell": f"{_PLACES} --user --no-user --keep-user --no-ui",
    # These verbs grant access outside any policy, so a person must review every change.
    "net serve": "",
    "fs serve": "",
    "policy translate": "",
    "qed install": f"{_IDENTITY} --fail-mode= --scope= --dry-run",
    "qed mcp": f"{_GATEWAY} --upstream-url= --server-name= --target-template= --adapter-id= "
    "--token-jti=",
    "qed proxy": f"{_GATEWAY} --host=127.0.0.1 --port= --allow-non-loopback",
    "qed serve": "--config= --dir= --policy+= --host=127.0.0.1 --port= --ui --dev",
    "qed check": "--config= --dir= --policy+= --server=",
}
CONFINING = ("run", "contain", "shell", "qed mcp")
# The flags that review judges exactly, or that bear on nothing. Others are compared as text.
_JUDGED_FOR_QED = {"--fail-mode", "--enforcement", "--dev", "--allow-non-loopback", "--port"}
_COMPARED_FOR_THE_LAUNCHER = ("--save", "--keep-user")


class _RefusedError(Exception):
    """The program would refuse these words."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _RefusedError


@cache
def _parser(verb: str) -> _Parser:
    parser = _Parser(verb, add_help=False, allow_abbrev=not verb.startswith("qed "))
    for flag in _GRAMMARS[verb].split():
        name, sign, default = flag.partition("=")
        if name.endswith("..."):
            parser.add_argument(name.removesuffix("..."), nargs="*", default=[])
        elif name.endswith("+"):
            parser.add_argument(name.removesuffix("+"), action="append")
        elif sign:
            parser.add_argument(name, default=default or None)
        else:
            parser.add_argument(name, action="store_true")
    if verb in CONFINING:
        parser.add_argument("command", nargs=argparse.REMAINDER)
    return parser


def read_launch(words: Sequence[Word]) -> Launch | None:
    """The first launch in a command, wherever the launcher's name stands."""
    for name, verb, arguments in _verbs(words):
        asks_for_help = len(words) == arguments + 1 and words[arguments].text in ("--help", "-h")
        if (verb == HOOK or verb in _GRAMMARS) and not asks_for_help:
            launch = Launch(verb, words[name], lead=words[:name])
            return _with_arguments(launch, words[arguments:])
    return None


def _verbs(words: Sequence[Word]) -> Iterator[tuple[int, str, int]]:
    """The index of each program's name, its verb, and the index of its first argument."""
    texts = [word.text for word in words]
    for index, text in enumerate(texts):
        verb = index + 1
        if "qed" in text and _QED.fullmatch(text):
            yield index, " ".join(["qed", *texts[verb : verb + 1]]), verb + 1
        elif "sharness" in text and _LAUNCHER.fullmatch(text):
            while verb < len(texts) and _GLOBAL_FLAG.fullmatch(texts[verb]):
                verb += 1
            yield from ((index, " ".join(texts[verb:end]), end) for end in (verb + 1, verb + 2))
        elif text == "run" and (index == 0 or words[index - 1].is_variable):
            # The launcher is in a variable, or is the entrypoint of an image.
            flags = " ".join(texts[verb : verb + 6])
            if re.search(r"--policy[ =]\S+\.json\b|--policy.*--expect-hash|-hash.*--policy", flags):
                yield max(index - 1, 0), "run", verb


def _with_arguments(launch: Launch, arguments: Sequence[Word]) -> Launch:
    try:
        flags, command, unread = _parse(launch.verb, arguments)
    except _RefusedError:
        return launch._replace(has_unread_flags=True)
    own = arguments[: len(arguments) - len(command)]
    # A command inside `$(...)` runs outside the launcher.
    inside = {word.start for word in command if not re.search(r"\$\(\w+\W+\w|`", word.written)}
    inside = set() if launch.is_qed else inside  # qed gates a server's calls, and not its arguments
    inside -= {word.start for word in (*launch.lead, launch.word, *own)}
    judged = () if unread else _judged_flags(launch.verb, own, flags)
    starts = {word.start if word.origin is None else word.origin for word in judged}
    offsets = frozenset(starts | inside)
    return launch._replace(flags=flags, command=command, judged=offsets, has_unread_flags=unread)


def _parse(verb: str, arguments: Sequence[Word]) -> tuple[dict[str, Any], Sequence[Word], bool]:
    """The flags, the confined command, and whether a variable may hold more flags."""
    texts = [word.text for word in arguments]
    variables = {word.text for word in arguments if word.is_variable}
    if verb == HOOK:
        flags, others = _parse_hook(texts)
        return flags, (), not variables.isdisjoint(others)
    parsed, others = _parser(verb).parse_known_args(texts)
    flags = vars(parsed)
    command = flags.pop("command", [])
    if command and command[0] in variables and ("--" in command or not any(flags.values())):
        skipped = len(texts) - len(command)
        known = [w for i, w in enumerate(arguments) if i < skipped or not _may_be_flags(w)]
        flags = _parse(verb, known)[0] if len(known) < len(arguments) else flags
        return flags, _after_dashes(arguments), True
    confined = arguments[len(texts) - len(command) + (command[:1] == ["--"]) :]
    return flags, confined, not variables.isdisjoint(others) or bool(others and verb in CONFINING)


def _may_be_flags(word: Word) -> bool:
    return word.is_variable and word.text.startswith(("$", "{{", "`")) and "/" not in word.text


def _after_dashes(arguments: Sequence[Word]) -> Sequence[Word]:
    texts = [word.text for word in arguments]
    return arguments[texts.index("--") + 1 :] if "--" in texts else ()


def _parse_hook(texts: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The flags and the other words of `qed hook`, whose parser accepts any flag."""
    flags: dict[str, Any] = {"agent": texts[0] if texts else "", "env": "dev", "fail_mode": "open"}
    others, name = [], ""
    for text in texts:
        if text.startswith("--"):
            name, sign, value = text[2:].partition("=")
            name = name.replace("-", "_")
            flags[name] = value if sign else "true"
            name = "" if sign else name
        elif name:
            flags[name], name = text, ""
        else:
            others.append(text)
    return flags, others


def _judged_flags(verb: str, own: Sequence[Word], flags: dict[str, Any]) -> Iterator[Word]:
    """The words of the flags that need no comparison as text."""
    policy = flags.get("policy") if not flags.get("expect_hash") else None  # a pin would decide
    flag = ""
    for word in own if verb == HOOK or _GRAMMARS[verb] else ():
        flag = word.text.partition("=")[0] if word.text.startswith("--") else flag
        if verb.startswith("qed "):
            is_judged = flag in _JUDGED_FOR_QED
        else:
            is_judged = flag not in _COMPARED_FOR_THE_LAUNCHER
            is_judged &= not (policy and word.text.endswith(policy))
        if is_judged and (not word.is_variable or locked_id(word.text)):
            yield word


def locked_id(pin: str) -> str:
    """The id in a pin such as `$(sharness-lint hash --locked web)`."""
    if "--locked" not in pin:
        return ""
    found = re.fullmatch(r"""[^|;&]*\bhash\W+--locked[\s"',]+([\w.-]+)["'\])`]*""", pin)
    return found[1] if found else ""
