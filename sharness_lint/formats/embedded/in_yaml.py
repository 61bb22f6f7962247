"""The policies in a YAML file: strings that hold one as JSON, and mappings with a policy's keys."""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from io import StringIO
from itertools import chain, islice
from typing import NamedTuple

from sharness_lint.core.finding import Fault
from sharness_lint.core.source import ANY_LINE_END, BOM, Pointer, Source, Span
from sharness_lint.formats import DOCUMENT_KINDS, claiming_kind
from sharness_lint.formats.detect import kind_of
from sharness_lint.formats.embedded.shapes import decoded, has_placeholder, may_hold_policy
from sharness_lint.formats.embedded.yaml_nodes import (
    Node,
    UnreadableError,
    compose,
    documents_in,
    member,
    without_template_tags,
)
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES

_MAX_ALIAS_DEPTH = 100
_SHORTEST_POLICY = len('{"pbp":')
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"  # a copy of the whole object
_MAX_PLACES = 20_000  # of policies in one document, with its aliases followed
# By quote style: group 1 is the source of one character that is no blank, such as \x41 or ''.
_UNITS = {
    '"': re.compile(r"\\(?:[nrt\s]|x20|u0020)|(\\(?:x..|u....|U.{8}|.)|[^ \t\r\n])"),
    "'": re.compile(r"(''|[^ \t\r\n])"),
    "": re.compile(r"([^ \t\r\n])"),
}
_AS_IN_JSON = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|true|false|null")

_Place = tuple[Node, Pointer]


class YamlPolicy(Source):
    """Its text is that of the whole YAML file, and `file` is the policy as JSON."""

    line_end = ANY_LINE_END

    def __init__(self, text: str, node: Node, fragment: Pointer) -> None:
        super().__init__(text)
        self.fragment, self.span, self._node = fragment, (node.start, node.end), node
        self.aliases: list[Pointer] = []  # the other places that have it, through a `*name`
        self._json = StringIO()
        self._spans: dict[Span, Span] = {}  # from each value in the JSON to its place in the YAML
        if node.kind == "mapping":
            self._write(node)
        spelled = self._json.getvalue() or _json_in(node)
        self.file = PolicyFile(spelled.encode(errors="surrogatepass"))

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        return self._outer(self.file.find(pointer, at_key))

    def placed(self, fault: Fault) -> Fault:
        """A fault of `file`, at its place in the YAML. YAML is never fixed."""
        return fault._replace(span=fault.span and self._outer(fault.span), fix=None)

    def _outer(self, span: Span) -> Span:
        if self._node.kind == "mapping":
            return self._spans.get(span, (self.span[0], self.span[0]))
        if _json_in(self._node) != self._node.text:  # base64
            return self.span
        inner, outer = self._alignment
        first, last = bisect_left(inner, span[0]), bisect_left(inner, span[1]) - 1
        if not outer or last >= len(outer):
            return self.span[0], self.span[0]
        return outer[min(first, len(outer) - 1)][0], outer[min(max(first, last), len(outer) - 1)][1]

    @cached_property
    def _alignment(self) -> tuple[list[int], list[Span]]:
        """YAML folds and indents a string's blanks, but keeps its other characters in order."""
        node, (start, end) = self._node, self.span
        opener = {"|": "\n", ">": "\n"}.get(node.style, node.style)
        start = self.text().find(opener, start) + len(opener)
        units = _UNITS.get(node.style, _UNITS[""]).finditer(self.text(), start, end)
        inner = [found.start() for found in _UNITS[""].finditer(node.text)]
        return inner, [unit.span() for unit in units if unit[1]]

    def _write(self, node: Node, *, is_key: bool = False, depth: int = 0) -> None:
        start = self._json.tell()
        if start > MAX_BYTES or depth > _MAX_ALIAS_DEPTH:  # aliases can make it any size
            raise UnreadableError
        if node.kind == "scalar" or is_key:
            # What YAML's versions read differently, such as 0443, stays a string and is refused.
            bare = node.text.lower() or "null"
            is_bare = node.is_plain and not is_key and _AS_IN_JSON.fullmatch(bare)
            self._json.write(bare if is_bare else json.dumps(node.text))
        else:
            self._json.write("[" if node.kind == "list" else "{")
            items = [(None, item) for item in node.items]
            pairs = items if node.kind == "list" else node.members(beyond_doubt=True)
            for index, (key, value) in enumerate(pairs):
                self._json.write("," if index else "")
                if key:
                    self._write(key, is_key=True)
                    self._json.write(":")
                self._write(value, depth=depth + 1)
            self._json.write("]" if node.kind == "list" else "}")
        self._spans[start, self._json.tell()] = node.start, node.end


class YamlContents(NamedTuple):
    policies: dict[Pointer, YamlPolicy]  # by fragment
    spans: list[Span]  # of the policies, and of what only looks like one


@lru_cache(maxsize=2)  # each changed policy of a file asks for its place
def read_yaml(text: str) -> YamlContents:
    """Only the documents that mention a policy's key are parsed."""
    found, repeats = YamlContents({}, []), Counter[Pointer]()
    for offset, document in documents_in(text):
        with suppress(UnreadableError, RecursionError):
            policies, others = _in_document(text, document, offset)
            found.spans.extend([*others, *(policy.span for policy in policies)])
            for policy in policies:
                repeats[fragment := policy.fragment] += 1
                policy.fragment += (f"again {repeats[fragment]}",) if repeats[fragment] > 1 else ()
                found.policies[policy.fragment] = policy
    return found


def policies_in_yaml(text: str) -> dict[Pointer, YamlPolicy]:
    return read_yaml(text).policies


def _in_document(text: str, document: str, offset: int) -> tuple[list[YamlPolicy], list[Span]]:
    """The policies, and the spans of the defaults and the records that are none."""
    if not may_hold_policy(document):
        return [], []
    try:
        top = compose(document, offset)
    except UnreadableError:
        top = compose(without_template_tags(document), offset)
    if not top:
        return [], []
    metadata = member(top, "metadata")
    names = member(top, "kind"), member(metadata, "namespace"), member(metadata, "name")
    places = _places(top, ("/".join(name.text for name in names if name.text),), {})
    defaults = {own for node, _ in places for own in node.merged() if _is_partial(own)}
    others = defaults | {node for node, fragment in places if fragment[-1] == _LAST_APPLIED}
    found: dict[Node, YamlPolicy] = {}
    for node, fragment in places:
        if node in found:
            found[node].aliases.append(fragment)
        # What a template fills in cannot be known. Such a file is unread.
        elif not (node in others or has_placeholder(text[node.start : node.end])):
            found[node] = YamlPolicy(text, node, fragment)
    policies = [
        policy
        for policy in found.values()
        if not has_placeholder(policy.file.data.decode(errors="replace"))  # through an alias
        and kind_of(policy.file) in DOCUMENT_KINDS
    ]
    return policies, [(node.start, node.end) for node in others]


def _is_partial(mapping: Node) -> bool:
    keys = {key.text for key, _ in mapping.members()}
    return not (keys >= {"id", "files", "network"} or keys & {"contain", "blanks"})


def _json_in(scalar: Node) -> str:
    """The text of a string, or what it stands for in base64."""
    return decoded(scalar.text) or scalar.text


def _places(node: Node, at: Pointer, known: dict[Node, list[_Place]]) -> list[_Place]:
    """Each policy at or below a node. `known` spares a second walk of what an alias repeats."""
    if node not in known:
        if is_policy(node):
            known[node] = [(node, ())]
        else:
            below = (_places(child, step, known) for child, step in _children(node))
            known[node] = list(islice(chain.from_iterable(below), _MAX_PLACES + 1))
        if len(known[node]) > _MAX_PLACES:
            raise UnreadableError
    return [(policy, (*at, *within)) for policy, within in known[node]]


def is_policy(node: Node) -> bool:
    if node.kind == "scalar":
        text = _json_in(node) if len(node.text) > _SHORTEST_POLICY else ""
        return text.lstrip(f"{BOM} \t\r\n").startswith("{") and may_hold_policy(text)
    members = {key.text: value.text for key, value in node.members()}
    level = {"3": 3, "4": 4, "5": 5}.get(members.get("level", ""))
    if level and claiming_kind(members | {"level": level}) == "level":
        return True
    # "pbp" also means play-by-play, so without `pbp: 1` both other keys are needed.
    has_keys = [key in members for key in ("files", "network")]
    return "pbp" in members and (any(has_keys) if members["pbp"] == "1" else all(has_keys))


def _children(node: Node) -> Iterator[tuple[Node, Pointer]]:
    """An item of a list goes by its name if it has one, since that outlasts a new order."""
    yield from ((value, (key.text,)) for key, value in node.pairs())
    for index, item in enumerate(node.items if node.kind == "list" else ()):
        yield item, (member(item, "name").text or index,)
