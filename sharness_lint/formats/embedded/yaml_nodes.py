"""One YAML document as nodes with their places. Tags are not followed, so nothing is run."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import yaml

from sharness_lint.core.source import BOM, Lines

_MAX_DEPTH = 100
_LINE_END = "\r\n|[\r\n\x85\u2028\u2029]"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # libyaml is ten times as quick
_DOCUMENT_START = re.compile(r"(?<=[\r\n])(?=---(?!\S))")
# GitHub's `${{ }}` is plain YAML.
_TEMPLATE_TAG = re.compile(r"(?s)(?<!\$)\{\{(?:(?!\{\{).){0,2000}?\}\}|\{%(?:(?!\{%).){0,2000}?%\}")
_LINE_OF_TAGS = re.compile(r"(?m)^[ \t]*\0[ \t\0]*\r?$")


class UnreadableError(Exception):
    """The document is no YAML, is too deep, or can be read in two ways."""


class Node:
    __slots__ = ("end", "is_plain", "items", "kind", "start", "style", "text")

    def __init__(self, kind: Literal["scalar", "list", "mapping"], start: int, end: int) -> None:
        self.kind, self.start, self.end = kind, start, end
        self.text = self.style = ""
        self.is_plain = False  # a scalar whose type depends on its spelling
        self.items: list[Node] = []  # in a mapping, each key and then its value

    def merged(self) -> "list[Node]":
        """The mappings that this one takes in with `<<`."""
        values = (value for key, value in self.pairs() if key.text == "<<")
        return [own for v in values for own in (v.items if v.kind == "list" else [v])]

    def pairs(self) -> "list[tuple[Node, Node]]":
        """The keys and values of a mapping, as they are written."""
        items = self.items if self.kind == "mapping" else []
        return list(zip(items[::2], items[1::2], strict=True))

    def members(self, *, beyond_doubt: bool = False) -> "list[tuple[Node, Node]]":
        """The pairs of a mapping, with those that `<<` merges in.

        With `beyond_doubt`, raises UnreadableError where YAML's readers would disagree.
        """
        pairs = self.pairs()
        if "<<" not in [key.text for key, _ in pairs]:  # as in nearly every mapping
            return pairs
        found: list[tuple[Node, Node]] = []
        given_before: dict[str, bool] = {}  # by key: whether it stands above a `<<`
        seen, pending = set(), [self]
        while pending:
            if (mapping := pending.pop()) in seen or mapping.kind != "mapping":
                continue
            seen.add(mapping)
            pairs = mapping.pairs()
            merges = [n for n, (key, _) in enumerate(pairs) if key.text == "<<" and key.is_plain]
            own = {n: pair for n, pair in enumerate(pairs) if n not in merges}
            # Go's reader lets a merge override the keys above it, and Python's does not.
            is_overridden = any(given_before.get(key.text) for key, _ in own.values())
            if beyond_doubt and (is_overridden or len(merges) > 1):
                raise UnreadableError
            found += [pair for pair in own.values() if pair[0].text not in given_before]
            for number, (key, _) in own.items():
                given_before.setdefault(key.text, bool(merges) and number < merges[0])
            for merged in (pairs[number][1] for number in merges):
                pending += reversed(merged.items) if merged.kind == "list" else [merged]
        return found


def compose(document: str, offset: int) -> Node | None:
    """`offset` is where the document starts in its file. Raises UnreadableError."""
    starts = Lines(document, _LINE_END).starts
    top = Node("list", 0, 0)
    anchors: dict[str | None, Node] = {}
    stack: list[tuple[Node, str | None]] = [(top, None)]

    def place(mark: Any) -> int:
        return int(offset + starts[min(mark.line, len(starts) - 1)] + mark.column)

    try:
        for event in yaml.parse(document.removeprefix(BOM), _LOADER):
            if isinstance(event, yaml.ScalarEvent):
                node = Node("scalar", place(event.start_mark), place(event.end_mark))
                node.text, node.style = event.value, event.style or ""
                node.is_plain, anchor = event.implicit[0], event.anchor
            elif isinstance(event, yaml.CollectionStartEvent):
                is_list = isinstance(event, yaml.SequenceStartEvent)
                opened = Node("list" if is_list else "mapping", place(event.start_mark), 0)
                stack.append((opened, event.anchor))
                if len(stack) > _MAX_DEPTH:
                    raise UnreadableError
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                node, anchor = stack.pop()
                node.end = place(event.end_mark)
            elif isinstance(event, yaml.AliasEvent):
                node, anchor = anchors[event.anchor], None
            else:
                continue
            anchors[anchor] = node
            stack[-1][0].items.append(node)
    except (yaml.YAMLError, KeyError, ValueError) as error:
        raise UnreadableError from error
    if len(top.items) > 1:
        raise UnreadableError
    return top.items[0] if top.items else None


def member(node: Node, name: str) -> Node:
    """The value of a key in a mapping, or an empty node."""
    return next((value for key, value in node.members() if key.text == name), Node("scalar", 0, 0))


def documents_in(text: str) -> Iterator[tuple[int, str]]:
    """Each document of a file, after its offset."""
    offset = 0
    for document in _DOCUMENT_START.split(text):
        yield offset, document
        offset += len(document)


def without_template_tags(text: str) -> str:
    """A template as YAML of the same length. A line of tags is blank, and other tags are x's."""
    marked = _TEMPLATE_TAG.sub(lambda found: re.sub(r"[^\r\n]", "\0", found[0]), text)
    return _LINE_OF_TAGS.sub(lambda found: found[0].replace("\0", " "), marked).replace("\0", "x")


def template_tags(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where each tag starts and ends, and whether its line has nothing but tags."""
    blank = without_template_tags(text) if "{{" in text or "{%" in text else ""
    for tag in _TEMPLATE_TAG.finditer(text if blank else ""):
        yield *tag.span(), blank[tag.start()] == " "
