"""PyYAML's pure-Python safe loader, which is the one qed uses, with limits and a memory."""

import re
from string import ascii_letters, digits
from typing import Any

import yaml
from yaml.error import Mark

MAX_NODES = 100_000
MAX_CHARACTERS = 4 << 20
MAX_DEPTH = 150
_MAX_NUMBER_LENGTH = 4300  # Python's own limit for decimals; base 60 would be quadratic past it
_MAX_KEY_LENGTH = 1024  # YAML's own, for a key with no `?`
_BLANKS = re.compile(" +")
_WORD_STARTS = frozenset(ascii_letters + digits + ":,-[]{}")
# A plain scalar that surely ends where the word does.
_WORD = re.compile(r"[\w.-]+(?=:[ \n])")
_WORD_IN_FLOW = re.compile(r"[\w.-]+(?=:[ \n]|[,\]}])")

TAG = "tag:yaml.org,2002:"


class LimitError(yaml.MarkedYAMLError):
    def __init__(self, problem: str, mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=mark)


class CycleError(yaml.MarkedYAMLError):
    """PyYAML itself would load this."""


class Loader(yaml.SafeLoader):
    """Counts as though aliases were written out, so a bomb is stopped before it is built."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.written_keys: list[list[yaml.Node]] = []  # of each mapping, before any merge
        self.sets: list[yaml.Node] = []
        self.plain: set[yaml.Node] = set()  # scalars with neither quotes nor a tag
        self.anchor_starts: list[int] = []
        self._sizes: dict[yaml.Node, tuple[int, int, int]] = {}  # as `_grow` takes them
        self._nodes = self._characters = self._depth = self._deepest = 0

    # Shortcuts through PyYAML's scanner, which a property test holds to the same results.

    def forward(self, length: int = 1) -> None:
        if not self.buffer[self.pointer : self.pointer + length].isprintable():
            super().forward(length)
            return
        self.pointer += length
        self.index += length
        self.column += length

    def scan_to_next_token(self) -> None:
        at = self.pointer
        if self.buffer[at] == " " and (blanks := _BLANKS.match(self.buffer, at)):
            self.forward(blanks.end() - at)
        if self.buffer[self.pointer] not in _WORD_STARTS:
            super().scan_to_next_token()

    def scan_plain(self) -> Any:
        word = (_WORD_IN_FLOW if self.flow_level else _WORD).match(self.buffer, self.pointer)
        if not word:
            return super().scan_plain()
        start = self.get_mark()
        self.forward(len(word[0]))
        return yaml.ScalarToken(word[0], True, start, self.get_mark())

    def check_token(self, *choices: Any) -> bool:
        while self.need_more_tokens():
            self.fetch_more_tokens()
        return bool(self.tokens) and (not choices or isinstance(self.tokens[0], choices))

    # It looks at every open bracket for every token. But its candidates for a key are in the order
    # of the text, so the first one decides.

    def need_more_tokens(self) -> bool:
        if self.done or not self.tokens:
            return not self.done
        for key in self.possible_simple_keys.values():
            if key.line == self.line and self.index - key.index <= _MAX_KEY_LENGTH:
                return bool(key.token_number == self.tokens_taken)
            self.stale_possible_simple_keys()
            return self.need_more_tokens()
        return False

    def stale_possible_simple_keys(self) -> None:
        keys = self.possible_simple_keys
        while keys:
            key = keys[level := next(iter(keys))]
            if key.line == self.line and self.index - key.index <= _MAX_KEY_LENGTH:
                return
            if key.required:
                super().stale_possible_simple_keys()  # which raises
            del keys[level]

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        mark: Mark = event.start_mark
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            if node not in self._sizes:
                problem = "an alias lies inside its own anchor"
                raise CycleError(problem=problem, problem_mark=mark)
            self._grow(*self._sizes[node], mark)
            return node
        nodes, characters, deepest = self._nodes, self._characters, self._deepest
        self._deepest = self._depth
        self._grow(1, len(getattr(event, "value", "")), 1, mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        assert node
        if event.anchor is not None:
            self.anchor_starts.append(mark.index)
            height = self._deepest - self._depth
            self._sizes[node] = self._nodes - nodes, self._characters - characters, height
        self._deepest = max(deepest, self._deepest)
        self._remember(node, event)
        return node

    def _grow(self, nodes: int, characters: int, height: int, mark: Mark) -> None:
        self._nodes += nodes
        self._characters += characters
        self._deepest = max(self._deepest, self._depth + height)
        if self._deepest > MAX_DEPTH:
            raise LimitError(f"the file nests more than {MAX_DEPTH} levels deep", mark)
        if self._nodes > MAX_NODES:
            raise LimitError(f"with aliases expanded, the file has over {MAX_NODES:,} values", mark)
        if self._characters > MAX_CHARACTERS:
            raise LimitError("with aliases expanded, the file has over 4 Mi characters", mark)

    def _remember(self, node: yaml.Node, event: Any) -> None:
        if node.tag == TAG + "set":
            self.sets.append(node)
        if isinstance(node, yaml.MappingNode):
            self.written_keys.append([key for key, _ in node.value if key.tag != TAG + "merge"])
        elif isinstance(node, yaml.ScalarNode) and not node.style and event.tag is None:
            self.plain.add(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag in (TAG + "int", TAG + "float") and len(node.value) > _MAX_NUMBER_LENGTH:
            raise LimitError(f"a number has over {_MAX_NUMBER_LENGTH:,} digits", node.start_mark)
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, ArithmeticError) as error:
            # PyYAML lets these out, without a position, for 2026-13-45 or `!!bool maybe`.
            problem = f"this is not a valid {node.tag.removeprefix(TAG)}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from error
