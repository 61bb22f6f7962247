"""A launch under a name also stands where that is used: a YAML key, a variable or a function."""

import re
from collections.abc import Iterator

from sharness_lint.pins.command import BEFORE_A_PROGRAM, LONGEST_COMMAND
from sharness_lint.pins.launch import Launch

_ANCHOR = re.compile(r"(?<!\S)&([\w-]+)")
_VARIABLE = re.compile(r"(\w+) *:?=")
_FUNCTION = re.compile(r"(?:function +)?([\w-]+) *(?:\(\) *)?\{")

_ALIAS = re.compile(r"(?<!\S)\*([\w-]+)")
_EXTENDS = re.compile(r"""\bextends:[\s{\["']{1,80}(?:service:[ "']*)?([\w.-]+)""")
_ARGUMENTS = rf"(?P<arguments>(?:\\\r?\n|[^\n;&|]){{0,{LONGEST_COMMAND}}})"
# As $NAME in a shell, and as `NAME + [...]` or `*NAME` in Python.
_USE_OF_A_VARIABLE = re.compile(
    rf"""(?:\$[{{(]?|\*|\b(?=\w+ \+ ))(?P<name>\w+)(?:\[@\])?[}})]?"?(?: \+)?(?={_ARGUMENTS})"""
)
_CALL = re.compile(
    rf"(?m)(?:{BEFORE_A_PROGRAM})[ \t]*(?=(?P<name>[\w-]+)(?![^\s;]| *[({{]){_ARGUMENTS})"
)


def with_uses(text: str, launches: list[Launch]) -> list[Launch]:
    """The launches, which have their nesting, and one more for each use."""
    anchors = {name: own for own in launches for name in _ANCHOR.findall(" ".join(own.nesting))}
    aliases = _ALIAS.finditer(text) if anchors else ()
    uses = [anchors[use[1]]._replace(span=use.span()) for use in aliases if use[1] in anchors]
    jobs = {line.removesuffix(":"): own for own in launches for line in own.nesting[:-1]}
    extending = _EXTENDS.finditer(text) if jobs else ()
    uses += [jobs[use[1]]._replace(span=use.span(1)) for use in extending if use[1] in jobs]
    used = set()
    for pattern, names_of in ((_USE_OF_A_VARIABLE, _variables), (_CALL, _functions)):
        named = {name: own for own in launches for name in names_of(own)}
        named = {name: own for name, own in named.items() if not _is_redefined(text, name, own)}
        for use in pattern.finditer(text) if named else ():
            if own := named.get(use["name"]):
                used.add(own)
                uses.append(own.called_with(use["arguments"])._replace(span=use.span("name")))
    return [*(own._replace(is_definition=own in used) for own in launches), *uses]


def _variables(launch: Launch) -> Iterator[str]:
    """A list may have its name on the line above."""
    lines = launch.nesting[-2:] if launch.is_prefix else ()
    return (found[1] for line in lines if (found := _VARIABLE.match(line)))


def _functions(launch: Launch) -> Iterator[str]:
    lines = launch.nesting if launch.program == "launcher" else ()
    return (found[1] for line in lines if (found := _FUNCTION.match(line)))


def _is_redefined(text: str, name: str, launch: Launch) -> bool:
    """Whether a later line makes it another function, or empties the variable."""
    definition = rf"""(?m)^(?:function +)?{re.escape(name)} *(?:\(\)|=[ "']*\r?$)"""
    return re.compile(definition).search(text, launch.span[1]) is not None
