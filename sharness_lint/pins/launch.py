"""A launch: one place that starts something under a policy."""

import re
from typing import Literal, NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.pins.command import START_KEY, command_words
from sharness_lint.pins.trigger import Trigger
from sharness_lint.project.names import YAML_ENDINGS

Program = Literal["launcher", "qed", "hash"]  # "hash": a pin that stands in no launcher's command
Taker = Literal["launcher", "another", "unknown"]
# How a launch makes sure of its policy, weakest first.
NO_PIN, COMPUTED, FROM_OUTSIDE, PINNED = range(4)

_FILE = re.compile(
    r"""(?<=")[^"\n]+\.\w+(?=\\?")|(?<=')[^'\n]+\.\w+(?=')|[^\s"'`,;=<>()\[\]\\]+(?:\\[\w.-]+)*"""
)
_ONE_ARGUMENT = re.compile(r"\$([1-9])|\$\{([1-9])(?::?[-?][^}]*)?\}")
_ALL_ARGUMENTS = re.compile(r"\$\{?[@*]\}?")


def by_default(text: str) -> str:
    """The text with the default of each ${NAME:-default}."""
    return re.sub(r"\$\{\w+:?-([^{}]{0,300})\}", r"\1", text)


class Launch(NamedTuple):
    span: Span
    program: Program
    policy: str = ""  # what follows --policy, or qed's --config, with its variables filled in
    pin: int = NO_PIN
    digits: str = ""  # of its pinned hash
    locked_id: str = ""  # in `hash --locked ID`
    is_pin_indirect: bool = False  # it stands in a variable or a $(...), and has only one value
    is_certain: bool = True  # False: it is a launch only if `policy` names one of ours
    taker: Taker = "unknown"  # the program that gets its flags
    other_rules: str = ""  # qed's own --policy, which replaces the config's rules
    switches: frozenset[str] = frozenset()  # qed's other flags that bear on what it lets through
    hook_flaws: frozenset[str] = frozenset()
    runs: str = ""  # the command that it confines
    written: str = ""  # `policy` before it was filled in
    key: str = ""  # such as CMD, if it is the command of an image, a service or a unit
    is_prefix: bool = False  # it ends in `--`, so that command stands somewhere else
    is_definition: bool = False  # of a function or a variable, whose uses are launches too
    trigger: Trigger | None = None  # for qed's hook: when the agent runs it
    nesting: tuple[str, ...] = ()  # the lines that it is indented under, then the start of its own
    folder: str = ""  # that it may run in

    def files(self) -> list[str]:
        """The words of `policy` that may be the name of its file, the likeliest first."""
        words = [
            word.strip("{}").split(":-")[-1] for word in _FILE.findall(by_default(self.policy))
        ]
        words = [word for word in words if "://" not in word]
        return sorted(words, key=lambda word: not word.lower().endswith((".json", *YAML_ENDINGS)))

    @property
    def has_variable(self) -> bool:
        return self.written != self.policy or "$" in self.written

    @property
    def file(self) -> str:
        """The likeliest of `files`, if there is one."""
        return next(iter(self.files()), "")

    @property
    def block(self) -> list[str]:
        """The lines that name the service or the image that it stands in."""
        return [line for line in self.nesting[:-1] if not START_KEY.match(line)]

    @property
    def service(self) -> str:
        """The key above it, if it is the command of a service or a container."""
        return self.block[-1].removesuffix(":") if self.key.endswith(":") and self.block else ""

    def called_with(self, arguments: str) -> "Launch":
        """The launch of a script or a function, as one call of it has it."""
        words = command_words(arguments).split()

        def given(use: re.Match[str]) -> str:
            number = int(use[1] or use[2])
            return words[number - 1] if number <= len(words) else use[0]

        policy, name = (_ONE_ARGUMENT.sub(given, text) for text in (self.policy, self.locked_id))
        numbers = _ONE_ARGUMENT.findall(f"{self.policy} {self.locked_id}")
        last_used = max((int(bare or braced) for bare, braced in numbers), default=0)
        rest = " ".join(words[last_used:])
        runs = rest if self.is_prefix else rest.join(_ALL_ARGUMENTS.split(self.runs)).strip()
        is_prefix = bool(self.runs or self.is_prefix) and not runs
        return self._replace(policy=policy, locked_id=name, runs=runs, is_prefix=is_prefix)
