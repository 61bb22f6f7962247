"""A file is made of parts, a part of steps, and a step of words. A step may hold a launch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sharness_lint.core.source import Pointer, Span

Kind = Literal[
    "shell",
    "program",  # source code in another language
    "rule",  # of a Makefile
    "image",  # a Dockerfile
    "unit",  # of systemd
    "service",  # of Compose
    "object",  # of Kubernetes
    "template",  # of Helm
    "values",  # one top-level key of Helm's values
    "server",  # of MCP
    "script",  # of npm
    "job",  # of CI
    "settings",  # of Claude Code
    "shared",  # what the other parts of a file share, such as a workflow's `env`
    "document",
]
CODE: tuple[Kind, ...] = ("shell", "program")
SEQUENCES: tuple[Kind, ...] = (*CODE, "rule", "script", "job")  # one command runs after another

# The verbs that are no command of the launcher or of qed:
PIN = "pin"  # a policy's hash that stands by itself, as in `expectHash: sha256:...`
UNREAD = "unread"  # code names the launcher, and no command can be read there
SELF_CHECK = "self-check"  # code asks the launcher's variables which policy is in force

HOOK = "qed hook"
POLICY = "<policy>"  # the one word of a step that is a policy inside YAML


class Word(NamedTuple):
    text: str  # without quotes. A value known only at run time has `$` or `{{`
    start: int
    written: str
    origin: int | None = None  # for the value of a variable: where that value is written

    @property
    def is_variable(self) -> bool:
        return "$" in self.text or "{{" in self.text or "`" in self.text

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.written)

    def used_at(self, variable: "Word") -> "Word":
        """This value of a variable, at the place where the variable is used."""
        origin = self.start if self.origin is None else self.origin
        return variable._replace(text=self.text, origin=origin)


def bare_word(text: str, start: int) -> Word:
    """A word that is written as it reads."""
    return Word(text, start, text)


class Launch(NamedTuple):
    verb: str  # such as "run" or "qed mcp"
    word: Word  # the name of the launcher
    flags: Mapping[str, Any] = {}  # by argparse's names, with the defaults
    command: Sequence[Word] = ()  # what runs inside
    lead: Sequence[Word] = ()  # what stands before the launcher, such as `sudo`
    judged: frozenset[int] = frozenset()  # the offsets of the words that get an exact verdict
    has_unread_flags: bool = False  # as in `run $OPTIONS -- ./agent`

    @property
    def is_command(self) -> bool:
        return self.verb not in (PIN, UNREAD, SELF_CHECK)

    @property
    def is_qed(self) -> bool:
        return self.verb.startswith("qed ")

    @property
    def policy_file(self) -> str:
        return str(self.flags.get("config" if self.is_qed else "policy") or "")


class Step(NamedTuple):
    """One command or statement, or the value of one key."""

    key: str  # such as `spec/containers/agent/image` or `ENTRYPOINT`; empty in code
    words: Sequence[Word]  # as written, without comments and layout
    command: Sequence[Word] = ()  # what the step runs, with known variables filled in
    variable: str = ""  # the name that the step gives a value
    launch: Launch | None = None
    pointer: Pointer = ()  # in YAML and JSON

    @property
    def first(self) -> Word:
        return (self.words or self.command)[0]

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]


class Part:
    """What review takes as a whole, such as a script, a Compose service or a Makefile's rule."""

    __slots__ = ("judged", "kind", "name", "path", "steps")

    def __init__(self, path: str, kind: Kind, name: str, steps: Iterable[Step]) -> None:
        self.path, self.kind, self.name, self.steps = path, kind, name, list(steps)
        self.judged: frozenset[int] = frozenset()  # `Launch.judged` of all the file's launches

    @property
    def launches(self) -> list[Launch]:
        return [step.launch for step in self.steps if step.launch]

    def unjudged(self, step: Step) -> list[Word]:
        """The words of a step that get no exact verdict."""
        return [word for word in step.words if word.start not in self.judged]
