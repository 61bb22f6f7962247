"""One YAML file: its value, its faults, and the way from a pointer back to the text."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import yaml

from sharness_lint.core import text
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import ANY_LINE_END, Lines, Pointer, Source, Span
from sharness_lint.core.text import code_point, quoted
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.loader import CycleError, LimitError, Loader

MAX_BYTES = 1 << 20

_NAMES: dict[type, str] = {
    dict: "a mapping",
    list: "a list",
    tuple: "a pair",
    set: "a set",
    bytes: "binary data",
    date: "a date",
}

describe = partial(text.describe, names=_NAMES)


def step(key: object) -> str:
    """A mapping's key as a step of a pointer. YAML's keys need not be strings."""
    return key if isinstance(key, str) else describe(key)


class YamlFile(Source):
    line_end = ANY_LINE_END

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path
        self.value: Any = None
        self.loaded = False
        self._is_sealed = False
        self._is_malformed = False  # so that qed, too, would stop at it
        self.faults: list[Fault] = []
        self.regex_size = 0  # of the patterns compiled so far
        self._loader = Loader("")
        self._root: yaml.Node | None = None
        self._members: dict[yaml.Node, dict[str, tuple[yaml.Node, yaml.Node]]] = {}

    @property
    def top(self) -> "Place":
        return Place(self, ())

    def report(self, rule: Rule, message: str, help: str, span: Span = (0, 0)) -> None:
        self.add(Fault(rule, message, help, span=span))

    def add(self, fault: Fault) -> None:
        if not self._is_sealed:
            self.faults.append(fault)

    def seal(self) -> None:
        """For a file that is not the user's: keep only its errors, and take no more faults."""
        self.faults = [fault for fault in self.faults if fault.rule.severity == "error"]
        self._is_sealed = True

    def may_show(self, span: Span) -> bool:
        """Whether a message may spell out the scalar here."""
        return True

    def _parser_message(self, message: str) -> str:
        return message

    def top_keys(self) -> list[str]:
        """The keys at the top. Of text that is not YAML to qed, those that start a line."""
        if self._is_malformed:
            return re.findall(r"""(?m)^\ufeff?["']?(\w[\w-]*)["']?[ \t]*:""", self._text)
        return list(map(step, self.value)) if isinstance(self.value, dict) else []

    def load(self, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            self.report(rules.BUNDLE_LIMIT, "the file is larger than 1 MiB", "split it")
            return
        self._text = data.decode(errors="surrogateescape")
        try:
            self._loader = Loader(self._text)
            self._root = self._loader.get_single_node()
            self.value = self._root and self._loader.construct_document(self._root)
        except yaml.reader.ReaderError as error:
            self._bad_character(data, error.position)
        except yaml.MarkedYAMLError as error:
            self._bad_yaml(error)
        except (ValueError, OverflowError):  # from the scanner, for "\U99999999"
            at = self._loader.index
            self.report(rules.INVALID_YAML, "a number is out of range", "correct it", (at, at))
        else:
            self.loaded = True
            self._loader.anchor_starts.sort()
            self._check_what_loading_hides()

    def _bad_character(self, data: bytes, at: int) -> None:
        char, span, encoding = self._text[at], (at, at + 1), json.detect_encoding(data)
        if not encoding.startswith("utf-8"):
            self._text = ""
            message = f"the file looks like {encoding[:6].upper()}, not UTF-8"
            self.report(rules.UNREADABLE_YAML, message, "save it as UTF-8")
        elif "\udc80" <= char <= "\udcff":
            message = f"byte 0x{ord(char) & 0xFF:02X} is not valid UTF-8"
            self.report(rules.UNREADABLE_YAML, message, "save the file as UTF-8", span)
        else:
            message = f"YAML does not allow the character {code_point(char)}"
            self.report(rules.INVALID_YAML, message, "remove it", span)

    def _bad_yaml(self, error: yaml.MarkedYAMLError) -> None:
        at = error.problem_mark.index if error.problem_mark else 0
        parts = filter(None, (error.context, error.problem))
        message = ", ".join(map(self._parser_message, parts))[:200]
        if isinstance(error, LimitError):
            self.report(rules.BUNDLE_LIMIT, message, "split or simplify the file", (at, at))
            return
        self._is_malformed = not isinstance(error, CycleError)
        conflict = re.search(r"(?m)^<{7}", self._text)
        if conflict and re.search(r"(?m)^>{7}", self._text):
            at = conflict.start()
            message, help = "merge-conflict marker", "resolve the conflict"
        elif self._text.startswith("\t", at):
            message, help = "a tab where qed's YAML parser takes only spaces", "use spaces"
        elif (space := self._text.find(":\xa0")) >= 0:
            at, message, help = space + 1, "a no-break space (U+00A0) after a colon", "use a space"
        elif "single document" in message:
            message, help = "a second YAML document", "qed reads one a file: remove this ---"
        else:
            help = "check the indentation and quoting here and just above"
        self.report(rules.INVALID_YAML, message, help, (at, at))

    def _check_what_loading_hides(self) -> None:
        for node in self._loader.sets:
            message = "a !!set has no order, so the hash would differ from run to run"
            self.report(rules.LOSSY_VALUE, message, "write a list", self._span(node))
        for keys in self._loader.written_keys:
            seen: dict[object, yaml.Node] = {}
            for node in keys:
                key = self._key(node)
                if isinstance(key, list | dict | set):  # only a pair of an !!omap has such a key
                    continue
                if key in seen:
                    help = f"qed drops the first, at line {seen[key].start_mark.line + 1}; keep one"
                    name = f" {quoted(step(key))}" if self.may_show(self._span(node)) else ""
                    self.report(rules.DUPLICATE_KEY, f"duplicate key{name}", help, self._span(node))
                seen.setdefault(key, node)

    def _key(self, node: yaml.Node) -> Any:
        """A key's value, or its node where PyYAML never builds it, as in `!!str {=: a}`."""
        with suppress(yaml.YAMLError):
            return self._loader.construct_object(node)
        return node

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        node = self._node(pointer, at_key)
        return self._span(node) if node else (0, 0)

    def plain_spelling(self, pointer: Pointer) -> str | None:
        """How a scalar is written, if YAML had to guess its type."""
        node = self._node(pointer, at_key=False)
        return node.value if node and node in self._loader.plain else None

    def holds_anchor(self, pointer: Pointer) -> bool:
        node, starts = self._node(pointer, at_key=False), self._loader.anchor_starts
        first = bisect_left(starts, node.start_mark.index) if node else len(starts)
        return bool(node and first < len(starts) and starts[first] < node.end_mark.index)

    def _node(self, pointer: Pointer, at_key: bool) -> yaml.Node | None:
        """The node at the pointer, or the nearest above it."""
        key = node = self._root
        for name in pointer:
            if isinstance(node, yaml.SequenceNode) and isinstance(name, int):
                key = node = node.value[name]
            elif isinstance(node, yaml.MappingNode) and name in (members := self._index(node)):
                key, node = members[str(name)]
            else:
                break
        return key if at_key else node

    def _index(self, node: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        # Construction has put merged pairs first, so the last of a name is the one that counts.
        if node not in self._members:
            self._members[node] = {step(self._key(key)): (key, value) for key, value in node.value}
        return self._members[node]

    def _span(self, node: yaml.Node) -> Span:
        start, end = node.start_mark.index, node.end_mark.index
        while end > start and self._text[end - 1] in " \r\n":  # a block runs up to the next token
            end -= 1
        return start, end


class Place(NamedTuple):
    document: YamlFile
    pointer: Pointer

    def at(self, *steps: str | int) -> "Place":
        return Place(self.document, (*self.pointer, *steps))

    def span(self, *, at_key: bool = False) -> Span:
        return self.document.find(self.pointer, at_key)

    def describe(self, value: object) -> str:
        """The value here, for a message: only its type, if it could be a secret."""
        if type(value) in (str, int, float) and not self.document.may_show(self.span()):
            return "this string" if isinstance(value, str) else "this number"
        return describe(value)

    def spell(self) -> str:
        """As `path:line`."""
        line, _ = Lines(self.document.text(), ANY_LINE_END).position(self.span()[0])
        return f"{relative(self.document.path)}:{line}"

    def report(
        self, rule: Rule, message: str, help: str | Callable[[], str], **details: Any
    ) -> None:
        """Report a fault here. `details` are further fields of the Fault."""
        self.document.add(Fault(rule, message, help, self.pointer, **details))
