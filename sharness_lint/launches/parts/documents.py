"""YAML, JSON and TOML as parts: services, objects, servers, scripts, jobs and values."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import tomli

from sharness_lint.core.source import Pointer, blanked
from sharness_lint.formats.embedded.in_yaml import is_policy
from sharness_lint.formats.embedded.yaml_nodes import (
    Node,
    UnreadableError,
    compose,
    documents_in,
    member,
    template_tags,
    without_template_tags,
)
from sharness_lint.launches.model import POLICY, Kind, Part, Step, Word, bare_word
from sharness_lint.launches.parts.shell import shell_steps, words_in

# The top-level keys under which each entry is a part.
_GROUPS: dict[str, Kind] = {
    "services": "service",
    "jobs": "job",
    "scripts": "script",
    "tasks": "script",
    "tool": "document",
    **dict.fromkeys(("mcpServers", "servers", "context_servers", "mcp_servers"), "server"),
}
_ARGUMENT_KEYS = ("entrypoint", "command", "args")  # they add up to one command, in this order
_SCRIPT_KEYS = {
    "run",
    "cmd",
    "cmds",
    "commands",
    "entry",
    "script",
    "before_script",
    "after_script",
}
_VARIABLE_KEYS = {"env", "environment", "variables", "args", "data"}
_JSON_COMMENT = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))')
_IMAGE_OF_A_LAUNCHER = re.compile(r"(?:.*/)?(qed|sharness(?:-ai)?)(?:[:@].*)?")
_VALUES = re.compile(r"values[^/]*$|(?:^|/)values/")  # of Helm
_MOST_STEPS = 200_000  # aliases can make any number


def document_parts(path: str, text: str) -> list[Part]:
    """Raises UnreadableError."""
    name = path.lower()
    reader = _Reader(text, is_template=not name.endswith((".json", ".toml")))
    if name.endswith(".toml"):
        tops: list[Node | None] = [_from_toml(text)]
    elif name.endswith((".json", ".jsonc")):
        comments = (found.span(1) for found in _JSON_COMMENT.finditer(text) if found[1])
        tops = [compose(blanked(text, comments).replace("\t", " "), 0)]
    else:
        source = without_template_tags(text) if reader.tags else text
        tops = [compose(document, offset) for offset, document in documents_in(source)]
    if reader.tags and "templates/" in path:
        return [Part(path, "template", "", reader.in_order(list(filter(None, tops))))]
    parts = [part for top in filter(None, tops) for part in reader.parts(path, top)]
    tags = [Step("tag", [tag]) for tag in reader.lone_tags]
    return [*parts, Part(path, "shared", "tags", tags)] if tags else parts


class _Reader:
    def __init__(self, text: str, *, is_template: bool) -> None:
        self._text, self._room = text, _MOST_STEPS
        self.tags = list(template_tags(text)) if is_template else []
        # The tags that have a line to themselves, such as `{{- if .Values.enabled }}`.
        self.lone_tags = [bare_word(text[a:b], a) for a, b, is_alone in self.tags if is_alone]

    def in_order(self, tops: list[Node]) -> list[Step]:
        """A template's steps in file order, since tags make the order of the keys matter."""
        steps = [step for top in tops for step in self.steps(top, "", ())]
        steps += (Step("tag", [tag]) for tag in self.lone_tags)
        return sorted(steps, key=lambda step: step.first.start)

    def parts(self, path: str, top: Node) -> Iterator[Part]:
        name, keys = path.rpartition("/")[2], {key.text for key, _ in top.members()}
        kind = member(top, "kind").text
        if kind == "List":
            for item in member(top, "items").items:
                yield from self.parts(path, item)
        elif "metadata" in keys or (kind and "spec" in keys):
            own = f"{kind}/{member(member(top, 'metadata'), 'name').text}"
            yield Part(path, "object", own, self.steps(top, "", ()))
        elif re.search(r"(?:\.claude/settings(?:\.local)?|managed-settings|/hooks)\.json$", path):
            yield Part(path, "settings", "", self.steps(top, "", ()))
        elif _VALUES.search(path) and top.kind == "mapping" and "compose" not in name:
            for key, value in top.members():
                yield Part(path, "values", key.text, self.steps(value, key.text, (key.text,)))
        else:
            is_compose = "compose" in name and "services" not in keys
            yield from self._entries(path, top, is_compose=is_compose)

    def _entries(self, path: str, top: Node, *, is_compose: bool) -> Iterator[Part]:
        """The entries of the groups, and a part for the rest."""
        entries: dict[tuple[Kind, str], list[Node]] = defaultdict(list)  # a name can be repeated
        rest = Node(top.kind, top.start, top.end)
        rest.text, rest.items = top.text, [] if top.kind == "mapping" else top.items
        for key, value in top.members():
            if key.text in _GROUPS and value.kind == "mapping":
                for entry, own in value.members():
                    entries[_GROUPS[key.text], entry.text].append(own)
            elif value.kind == "mapping" and (is_compose or _is_gitlab_job(path, key.text)):
                entries["service" if is_compose else "job", key.text].append(value)
            elif not key.text.startswith("x-"):  # Compose's place for anchors
                rest.items += key, value
        for (kind, name), nodes in entries.items():
            start = "script" if kind == "script" else ""
            yield Part(path, kind, name, [s for node in nodes for s in self.steps(node, start, ())])
        steps = list(self.steps(rest, "", ())) if rest.items or rest.text else []
        yield Part(path, "shared" if entries else "document", "", steps)

    def steps(self, node: Node, key: str, pointer: Pointer) -> Iterator[Step]:
        self._room -= 1
        if self._room < 0:
            raise UnreadableError
        *_, outer, last = ("", *key.removesuffix("/-").split("/"))
        if is_policy(node):
            yield Step(key, [bare_word(POLICY, node.start)], pointer=pointer)
        elif node.kind == "mapping" and node.items:
            yield from self._of_mapping(node, key, pointer)
        elif any(item.text in ("--policy", "--config") for item in node.items):
            words = self._arguments(node)
            yield Step(key, words, words, pointer=pointer)
        elif node.items:
            for index, item in enumerate(node.items):
                name = member(item, "name").text if last != "steps" else ""
                yield from self.steps(item, _below(key, name or "-"), (*pointer, index))
        elif last in _SCRIPT_KEYS and node.text:
            yield from (own._replace(pointer=pointer) for own in shell_steps(self._word(node), key))
        else:
            word = self._word(node)
            name = last if outer in _VARIABLE_KEYS else ""
            if last == "value" and "env/" in key:
                name = outer
            elif last in _VARIABLE_KEYS and key.endswith("/-"):  # `- NAME=value`
                name = word.text.partition("=")[0]
            yield Step(key, [word], [word] if name else (), name, pointer=pointer)

    def _of_mapping(self, node: Node, key: str, pointer: Pointer) -> Iterator[Step]:
        members = sorted(node.members(), key=lambda pair: pair[0].text)
        last = {name.text: value for name, value in members}
        given = [k for k in _ARGUMENT_KEYS if k in last and last[k].kind != "mapping"]
        given = [] if key.rpartition("/")[2] == "build" else given
        for name, value in members:
            is_the_items_name = name.text == "name" and key.endswith(f"/{value.text}")
            if not (is_the_items_name or (name.text in given and value is last[name.text])):
                yield from self.steps(value, _below(key, name.text), (*pointer, name.text))
        if not given:
            return
        own, nodes = _below(key, "+".join(given)), [last[name] for name in given]
        image = _IMAGE_OF_A_LAUNCHER.fullmatch(last["image"].text) if "image" in last else None
        words = [word for value in nodes for word in self._arguments(value)]
        if len(nodes) == 1 and nodes[0].text and not image:
            yield from (s._replace(pointer=pointer) for s in shell_steps(self._word(nodes[0]), own))
        else:
            entrypoint = [bare_word(image[1], last["image"].start)] if image else []
            words = words or [bare_word("[]", nodes[0].start)]
            first = words[0].text
            is_implied = first.isalpha() and not _IMAGE_OF_A_LAUNCHER.fullmatch(first)
            yield Step(own, words, [*entrypoint * is_implied, *words], pointer=pointer)

    def _arguments(self, node: Node) -> list[Word]:
        if node.kind == "scalar":
            return words_in(self._word(node))
        first = bisect_left(self.lone_tags, node.start, key=lambda tag: tag.start)
        end = bisect_left(self.lone_tags, node.end, key=lambda tag: tag.start)
        tags = [tag for tag in self.lone_tags[first:end] if not re.search(r"\bend\W*$", tag.text)]
        return sorted([*map(self._word, node.items), *tags], key=lambda word: word.start)

    def _word(self, node: Node) -> Word:
        written = self._text[node.start : node.end]
        is_as_written = node.kind != "scalar" or (self.tags and "{{" in written)
        text = written.strip("\"'|> \r\n") if is_as_written else node.text
        return Word(text, node.start, written)


def _below(key: str, name: str) -> str:
    return f"{key}/{name.replace('/', '~')}".lstrip("/")


def _is_gitlab_job(path: str, key: str) -> bool:
    return "gitlab" in path and key not in ("variables", "default", "workflow", "include")


def _from_toml(text: str) -> Node:
    """TOML as nodes. tomli gives no offsets, so each value is searched for in the text."""
    cursor = 0

    def node_of(value: Any) -> Node:
        nonlocal cursor
        if isinstance(value, dict | list):
            node = Node("mapping" if isinstance(value, dict) else "list", cursor, cursor)
            items = chain.from_iterable(value.items()) if isinstance(value, dict) else value
            node.items = list(map(node_of, items))
            return node
        spelled = str(value).lower() if isinstance(value, bool) else str(value)
        found = text.find(spelled, cursor, cursor + len(spelled) + 2000)
        start = found if found >= 0 else min(cursor, len(text) - 1)
        cursor = start + (max(len(spelled), 1) if found >= 0 else 1)
        node = Node("scalar", start, start + len(spelled) if found >= 0 else cursor)
        node.text = spelled
        return node

    try:
        return node_of(tomli.loads(text.lstrip("\ufeff")))
    except ValueError as error:
        raise UnreadableError from error
