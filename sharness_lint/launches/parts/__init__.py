"""Reading a file as parts, with one reader for each kind. What does not parse is read by line."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sharness_lint.core.source import BOM
from sharness_lint.core.text import is_python
from sharness_lint.launches.model import UNREAD, Launch, Part, Step, bare_word
from sharness_lint.launches.parts.lines import docker_steps, make_parts, unit_steps
from sharness_lint.launches.parts.program import program_steps
from sharness_lint.launches.parts.shell import shell_steps
from sharness_lint.launches.parts.steps import NAMES_A_LAUNCH, drop_repeats, finished, variables_of

# The kinds of file, by their names in lower case.
PROGRAM = re.compile(
    r"\.(?:pyw?|rb|[cm]?[jt]sx?|go|java|kts?|groovy|cs|rs|php|swift|c|cpp|tf|hcl|nomad|jsonnet)$"
    r"|jenkinsfile$"
)
REQUIREMENTS = re.compile(r"(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)$")
_DOCUMENT = re.compile(r"\.(?:ya?ml|jsonc?|toml)$")
_DOCKERFILE = re.compile(r"(?:^|[/.])(?:docker|container)file(?:[.-](?!py$)[^/]*)?$")
_MAKEFILE = re.compile(r"(?:^|/)(?:gnu)?makefile$|\.mk$")
_UNIT = re.compile(r"\.(?:service|socket|timer|container|conf|ini)$")

# By file ending: the syntax that a POSIX shell lacks, and the character that replaces it.
# A match with the empty group `()` only joins two words, and becomes blanks.
_DIALECTS = {
    (".cmd", ".bat", ".ps1"): (r"()[\^`]\r?\n|\\", "/"),
    (".plist", ".xml"): (r"()</string>\s*<string>|<[^<>]*>", ";"),
    # In an agent's Markdown, only the front matter and each !`command` run.
    (".md",): (r"(?s)(?<=!`)(?P<kept>[^`]+)|[^`]+|`", ";"),
}
_CRLF_FOR_SCRIPTS = re.compile(r"(?m)^(?!#|\S*\.(?:bat|cmd|ps1|sln)\s).*\beol=crlf")
_FRONT_MATTER = re.compile(r"(?s)---\r?\n.*?\n---")
_DEFINITION = re.compile(r'(?=\{\{-? *define "([^"]+)")')


def read_parts(path: str, text: str) -> list[Part]:
    parts = _read(path, text.replace(BOM, " ", 1) if not _DOCUMENT.search(path.lower()) else text)
    shared = variables_of([step for part in parts if part.kind == "shared" for step in part.steps])
    for part in parts:
        variables = variables_of(part.steps, shared) if part.kind != "program" else {}
        part.steps = list(finished(part.steps, variables))
    drop_repeats(parts)
    return parts


def _read(path: str, text: str) -> list[Part]:
    name = path.lower()
    with suppress(RecursionError):
        if name.endswith(".gitattributes"):
            words = (bare_word(line[0], line.start()) for line in _CRLF_FOR_SCRIPTS.finditer(text))
            return [Part(path, "document", "", [Step("crlf", [word]) for word in words])]
        if _DOCUMENT.search(name):
            return _documents(path, text) or [_unparsed(path, text)]
        if is_python(name, text) or PROGRAM.search(name) or re.match(r"#!.*\bnode", text):
            is_indented = is_python(name, text) or name.endswith((".rb", ".tf", ".hcl", ".nomad"))
            return [Part(path, "program", "", program_steps(text, is_indented=is_indented))]
        if _DOCKERFILE.search(name):
            return [Part(path, "image", "", docker_steps(text))]
        if _MAKEFILE.search(name):
            return list(make_parts(path, text))
        if _UNIT.search(name):  # a drop-in has the name of its unit
            unit = re.sub(r"\.d/[^/]+\.conf$", "", path).rpartition("/")[2]
            return [Part(path, "unit", unit, unit_steps(text))]
        if name.endswith(".tpl"):
            return list(_definitions(path, text))
        front = _FRONT_MATTER.match(text) if name.endswith(".md") else None
        script = Part(path, "shell", "", shell_steps(bare_word(_as_posix(name, text), 0)))
        return [script, *(_documents(path, front[0]) if front else ())]
    return [_unparsed(path, text)]


def _documents(path: str, text: str) -> list[Part]:
    from sharness_lint.formats.embedded.yaml_nodes import UnreadableError
    from sharness_lint.launches.parts.documents import document_parts

    with suppress(UnreadableError):
        return document_parts(path, text)
    return []


def _unparsed(path: str, text: str) -> Part:
    """A part with one step for each raw line, since any layout may matter."""
    steps = []
    for line in re.finditer(r"(?m)^[ \t]*[^\s#].*", text):
        word = bare_word(line[0].rstrip(), line.start())
        launch = Launch(UNREAD, word) if NAMES_A_LAUNCH.search(line[0]) else None
        steps.append(Step("", [word], launch=launch))
    return Part(path, "document", "", steps)


def _as_posix(name: str, text: str) -> str:
    """The script as a POSIX shell would have it. Every offset stays."""
    dialect = next((own for endings, own in _DIALECTS.items() if name.endswith(endings)), None)
    if not dialect or text.startswith("#!"):
        return text
    pattern, stand_in = dialect

    def replaced(found: re.Match[str]) -> str:
        mark = stand_in if found[1] != "" else ""
        return found[0] if found.lastgroup else mark.ljust(len(found[0]))

    return re.sub(pattern, replaced, text)


def _definitions(path: str, text: str) -> Iterator[Part]:
    """A part for each `{{ define }}` among Helm's helpers."""
    steps = list(program_steps(text, is_indented=False))
    starts = [(found.start(), found[1]) for found in _DEFINITION.finditer(text)] or [(0, "")]
    by_name: dict[str, list[Step]] = {}
    for step in steps:
        while starts[1:] and starts[1][0] <= step.first.start:
            starts.pop(0)
        by_name.setdefault(starts[0][1], []).append(step)
    return (Part(path, "template", name, own) for name, own in by_name.items())
