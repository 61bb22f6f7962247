"""Helm values, flags and templates that alter a part of a chart's policy."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from textwrap import dedent

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.review.charts import Charts, chart_name
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.texts import TextFile, text_of
from sharness_lint.engine.review.unguarded import unread
from sharness_lint.formats.embedded.in_yaml import is_policy
from sharness_lint.formats.embedded.yaml_nodes import Node, UnreadableError, compose, member
from sharness_lint.formats.v0.values import PATH_LISTS
from sharness_lint.project.names import YAML_ENDINGS

_GRANTING_KEYS = ("files", "network", "process", "level", "contain", "blanks")
_GRANTING = f"(?:{'|'.join(_GRANTING_KEYS)})"
_ALTERING_FUNCTION = re.compile(
    r"(?i)\b(?:(?:must)?(?:merge|append)\w*|(?:un)?set|omit|pick|replace)\b"
)
_KEYS_OF_VALUES = ("values", "valuesObject", "valuesInline")  # of Flux, Argo CD and Kustomize
# A key with what is indented under it. These overlap, so it only looks ahead.
_BLOCK = re.compile(r"(?m)^(?=([ -]*)([\w-]+):[ |>-]*(.*\n(?:\1 .*\n|[ \t\r]*\n)*))")

_ABSENT = Node("scalar", 0, 0)

Alteration = tuple[str, ...]  # its words


def overlay_reviews(
    sides: Sides, olds: Sequence[TextFile], news: Sequence[TextFile]
) -> Iterator[PolicyReview]:
    """A default with a part of it overridden is a policy that nobody has approved."""
    base, head = Charts(sides.base), Charts(sides.head)
    before, after = ({file.path: file for file in files} for files in (olds, news))
    moved = {file.data: file for file in olds if file.path not in after}
    if any(map(head.is_default, after)):  # an untouched override may now inherit more
        untouched = (text_of(sides, sides.head, p) for p in sides.head.in_yaml if p not in after)
        same = {file.path: file for file in untouched if file}
        before, after = before | same, after | same
    for file in (file for file in after.values() if not file.is_excluded):
        old = before.get(file.path) or moved.get(file.data)
        known: set[tuple[Key, Alteration]] = {
            (entry.key, words) for entry, words in (_alterations(base, old) if old else ())
        }
        for entry, words in _alterations(head, file):
            if (entry.key, words) not in known:
                policy = f"policy {word(entry.id)} in {word(relative(entry.path))}"
                step = "override the whole policy, and repeat each of its lists"
                yield unread(file.path, f"Helm may merge it with {policy}; {step}")
                break


def _alterations(charts: Charts, file: TextFile) -> Iterator[tuple[Entry, Alteration]]:
    places = [keys for keys in charts.defaults if file.has_any([str(keys[-1])])]
    if not places:
        return
    own_chart, aliases = charts.chart_of(file.path), charts.aliases_in(file.path)
    names = {*re.findall(r"[\w-]+", file.code), *aliases}
    for keys in places:
        direct = set(charts.defaults_under(file.path, keys))
        for entry in charts.defaults[keys]:
            name = chart_name(entry)
            found: list[Alteration] = []
            if entry.path == file.path or not (entry in direct or name in names):
                continue
            is_in_its_chart = own_chart == os.path.dirname(entry.path)
            if is_in_its_chart or name in names:
                found += _by_dotted_name(entry, file, is_in_its_chart=is_in_its_chart)
            if file.path.endswith((*YAML_ENDINGS, ".json")):
                found += _by_values(entry, file, aliases.get(name, name), is_direct=entry in direct)
            yield from ((entry, words) for words in found)


def _by_dotted_name(entry: Entry, file: TextFile, *, is_in_its_chart: bool) -> Iterator[Alteration]:
    """With `--set`, with a parameter of Argo CD, or in one of the chart's templates."""
    dotted = ".".join(map(str, entry.fragment[1:]))
    if dotted not in file.text:
        return
    keys = re.escape(dotted)
    grant = rf"(?:{re.escape(chart_name(entry))}\.)?{keys}\.{_GRANTING}\b"
    found = re.findall(
        rf"""(?:--set\S*[ =]|name: |,)["']?({grant}\S*(?:\s+value:.*)?)""", file.code
    )
    if is_in_its_chart:
        tags = re.findall(
            rf"\{{\{{[^}}]*\.Values\.{keys}(?:\.{_GRANTING}|(?![\w.]))[^}}]*", file.code
        )
        found += filter(_ALTERING_FUNCTION.search, tags)
    yield from (tuple(text.split()) for text in found)


def _by_values(
    entry: Entry, file: TextFile, alias: str, *, is_direct: bool
) -> Iterator[Alteration]:
    """`alias` is the chart's key in an umbrella chart. `is_direct`: the file is for this chart."""
    if is_direct:
        yield from _grants_over(entry, file.text, is_values=file.is_helm_values)
    for key in (alias, *(_KEYS_OF_VALUES if is_direct else ())):
        for values in _blocks(file).get(key, ()):
            yield from _grants_over(entry, values, is_values=True)


@lru_cache(maxsize=2)  # each policy of a chart asks
def _blocks(file: TextFile) -> dict[str, list[str]]:
    found = defaultdict(list)
    for _, key, block in _BLOCK.findall(file.text + "\n"):
        found[key].append(dedent(block))
    return found


def _grants_over(default: Entry, text: str, *, is_values: bool) -> Iterator[Alteration]:
    keys = [str(key) for key in default.fragment[1:]]
    node = _parsed(text) if keys[-1] in text else _ABSENT
    if not node:  # so any of its words may be one
        if is_values and re.search(f"{_GRANTING}:", text):
            yield tuple(text.split())
        return
    for key in keys:
        node = _members(node).get(key, _ABSENT)
    if not is_policy(node):
        # Elsewhere than in a file of values, `level: warn` or `network: host` is too common.
        given = ((key, member(node, key)) for key in _GRANTING_KEYS)
        grants = ((key, own) for key, own in given if is_values or own.kind == "mapping")
        yield from ((key, *text[own.start : own.end].split()) for key, own in grants if own.end)
    elif is_values and node.kind == "mapping":
        # A whole policy is reviewed as it is written, but Helm fills in the lists that it lacks.
        files, lists = member(node, "files"), default.grants() or {}
        inherited = (key for key in PATH_LISTS if not member(files, key).end)
        yield from ((key, path) for key in inherited for path in lists.get(key, ()))


@lru_cache(maxsize=8)
def _parsed(text: str) -> Node | None:
    """None if it is not one document of YAML."""
    try:
        return compose(text, 0) or _ABSENT
    except UnreadableError:
        return None


@lru_cache(maxsize=8)
def _members(node: Node) -> dict[str, Node]:
    return {key.text: value for key, value in node.members()}
