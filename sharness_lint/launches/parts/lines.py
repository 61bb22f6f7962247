"""Files that go line by line: Makefiles, Dockerfiles and systemd units."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from sharness_lint.launches.model import Part, Step, Word, bare_word
from sharness_lint.launches.parts.shell import shell_steps, words_in

_LINE = re.compile(r"(?:[^\n]*\\\r?\n)*[^\n]+")  # with the lines that a backslash joins to it
_LONGEST_KEY = 200
_MAKE_VARIABLE = re.compile(r"(?:[^:=\t]+: *)?(?:export |override )?\s*([\w.]+) *(?::{0,2}|[?+!])=")
_MAKE_RULE = re.compile(r"([^:=#\t][^:=#]*)::?")
_INSTRUCTION = re.compile(
    r"""(?msi)^[ \t]*([a-z]+)[ \t]+([^\n]*<<-?["']?([a-z_]+).*?(?:^\3\b|\Z)"""
    r"|(?:[^\n]*\\[ \t\r]*\n(?:[ \t\r]*(?:#[^\n]*)?\n)*)*[^\n]*)"
)


def _stretch(found: re.Match[str], group: int = 0, skipped: int = 0) -> Word:
    return bare_word(found[group][skipped:], found.start(group) + skipped)


def make_parts(path: str, text: str) -> Iterator[Part]:
    """A part for each rule, and one for the variables and all else."""
    shared: list[Step] = []
    rules: dict[str, list[Step]] = {}
    steps = shared
    for line in _LINE.finditer(text):
        if line[0].startswith("\t"):
            signs = len(line[0]) - len(line[0].lstrip("\t @+"))
            steps += shell_steps(_stretch(line, skipped=signs), "recipe")
        elif found := _MAKE_VARIABLE.match(line[0]):
            value = words_in(_stretch(line, skipped=found.end()))
            target = bare_word("".join(found[0].split()), line.start())
            shared.append(Step("variable", [target, *value], value, found[1]))
        elif found := _MAKE_RULE.match(line[0]):
            steps = rules.setdefault(" ".join(found[1].split()), [])
            needs, _, recipe = line[0][found.end() :].partition(";")
            start = line.start() + found.end()
            steps += (Step("needs", [word]) for word in words_in(bare_word(needs, start)))
            steps += shell_steps(bare_word(recipe, start + len(needs) + 1), "recipe")
        elif words := words_in(_stretch(line)):  # such as `include` or `ifdef`
            shared.append(Step(words[0].text.lstrip("-"), words))
            steps += [] if steps is shared else [Step("condition", words)]
    yield Part(path, "shared", "", shared)
    yield from (Part(path, "rule", name, own) for name, own in rules.items() if name != ".PHONY")


def docker_steps(text: str) -> list[Step]:
    """A Dockerfile's steps. Each stage's last ENTRYPOINT and last CMD make one command."""
    steps: list[Step] = []
    stages: dict[str, dict[str, list[Word]]] = {}
    start: dict[str, list[Word]] = {}  # the stage's ENTRYPOINT and CMD, perhaps inherited
    own: set[str] = set()  # which of the two the stage states itself
    for found in _INSTRUCTION.finditer(text):
        key = found[1].upper()
        code = _stretch(found, 2)._replace(text=re.sub(r"(?m)^\s*#.*\n", "", found[2]))
        words = _exec_form(code) or words_in(code)
        if key == "FROM":
            steps += _start_of_stage(start, own)
            names = [word.text for word in words if not word.text.startswith("--")] or [""]
            start, own = dict(stages.get(names[0], {})), set()
            stages[names[-1]] = start
        if key in ("ENTRYPOINT", "CMD"):
            start |= {} if "CMD" in own or key == "CMD" else {"CMD": []}
            start[key] = [] if found[2].strip() == "[]" else words
            own.add(key)
            steps.append(Step(key, words))
            if start[key] and not (_exec_form(code) or words[-1].text == "--"):  # a shell runs it
                start[key] = []
                steps[-1:] = shell_steps(code, key)
        elif key in ("ENV", "ARG"):
            steps += _variables(key, words)
        elif key == "RUN":
            steps += shell_steps(code, key)
        elif words:
            steps.append(Step(key, words))
    return steps + _start_of_stage(start, own)


def _start_of_stage(start: dict[str, list[Word]], own: set[str]) -> list[Step]:
    command = [*start.get("ENTRYPOINT", ()), *start.get("CMD", ())]
    return [Step("start", (), command)] if own and command else []


def _exec_form(code: Word) -> list[Word]:
    """The words of `["a", "b"]`."""
    if not code.text.startswith("["):
        return []
    with suppress(ValueError, RecursionError):
        items = json.loads(re.sub(r"\\\s*\n", "", code.text))
        strings = re.finditer(r'"[^"\\]*(?:\\.[^"\\]*)*"', code.written)
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            pairs = zip(items, strings, strict=False)
            return [Word(item, code.start + found.start(), found[0]) for item, found in pairs]
    return []


def _variables(key: str, words: list[Word]) -> Iterator[Step]:
    """A step for each variable in `A=1 B=2`, or in `A 1`."""
    if words and "=" not in words[0].text:
        yield Step(key, words, words[1:], words[0].text)
        return
    for word in words:
        name, _, value = word.text.partition("=")
        given = words_in(Word(value, word.start + len(name) + 1, word.written[len(name) + 1 :]))
        is_whole = "#" not in value  # otherwise the words would lack a part
        yield Step(key, [bare_word(name, word.start), *given] if is_whole else [word], given, name)


def unit_steps(text: str) -> Iterator[Step]:
    """The steps of a systemd unit, or of another INI-like file such as supervisord's."""
    for line in _LINE.finditer(text):
        name, sign, _ = line[0].partition("=")
        key, code = name.strip()[:_LONGEST_KEY], _stretch(line, skipped=len(name + sign))
        words = words_in(code._replace(text=code.text.replace("#", "\\#")))
        if key.startswith(("#", ";")) or not key:
            continue
        if key == "Environment":
            yield from _variables(key, words)
        elif key.startswith(("Exec", "command")) and words:
            command = [words[0]._replace(text=words[0].text.lstrip("-@+!:")), *words[1:]]
            yield Step(key, words, command)
        else:
            yield Step("section" if key.startswith("[") else key, words or [_stretch(line)])
