"""The links between parts. A link is a name that one part has and another uses.

- A part *has* names, and a step that *calls* one of them leads to that part.
- A watched step *needs* names. A part that has such a name, or a step that *sets* it, supplies it.

Each link errs toward watching.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sharness_lint.core.paths import endings_of, starts_of
from sharness_lint.launches.files import Files, folders_up_from
from sharness_lint.launches.model import CODE, HOOK, POLICY, Launch, Part, Step
from sharness_lint.launches.parts import REQUIREMENTS
from sharness_lint.launches.programs import READERS, program_of


class Name(NamedTuple):
    space: str  # such as "file" or "variable"
    text: str
    within: str = ""  # the file or the chart in which the name holds; empty for anywhere


# The programs that run a named task, and the file that defines the tasks.
_TASK_FILES = {
    **dict.fromkeys(("make", "gmake", "$(MAKE)"), "Makefile"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json"),
    "task": "Taskfile.yml",
}
# These build or deploy what they are given. The steps around such a call start no agent.
DEPLOYERS = {"docker", "podman", "buildah", "docker-compose", "helm", "kubectl", "kustomize"}
# Files that are called by folder, each with a word to search for when the folder is just `.`.
_FOLDER_FILES = {
    "Dockerfile": "build",
    "kustomization.yaml": "resources",
    "kustomization.yml": "resources",
    "action.yml": "uses",
    "action.yaml": "uses",
}
_NAMING_A_FOLDER = re.compile(r"(?:^|/)(?:context|resources|bases|components|uses|path|chart)\b")
_READING_A_FILE = re.compile(
    r"(?:^|/)(?:env_?[fF]ile|EnvironmentFile|include|patches\w*|envs|value[sF]\w*|extends/file)\b"
)
_READING_COMMANDS = {".", "source", "-f", "--values", "--env-file", "--settings", "--mcp-config"}
_NAMING_AN_OBJECT = re.compile(r"(?:configMap\w*/name|secret\w*Ref/name|secretName|target/name)$")
_OVERRIDABLE = ("service", "object", "unit")
_HOLDING_VALUES = ("values", "valuesObject", "valuesInline")  # of Flux, Argo CD and Kustomize
_PIECE = re.compile(r"[^\s:=,;'\"`()\[\]]+")
_VALUES = re.compile(r"\.Values((?:\.\w+)*)")
_VARIABLE = re.compile(r"\$\{\{ *(?:\w+\.)*(\w+)|\$+[{(!#]*([A-Za-z_]\w*)|%(\w+)%")


def names_of(part: Part, files: Files) -> Iterator[Name]:
    """The names by which a step can call a part."""
    folder, file = posixpath.split(part.path)
    yield from (Name("file", ending) for ending in ("/" + part.path, *endings_of(part.path)))
    has_hook = any(launch.verb == HOOK for launch in part.launches)
    if file in _FOLDER_FILES or part.kind in ("object", "settings") or has_hook:
        yield Name("folder", folder or ".")
        yield Name("word", _FOLDER_FILES.get(file, folder))
    if part.kind in ("template", "values"):
        yield Name("folder", chart_of(part, files) or folder)
    if part.kind in ("rule", "script"):
        yield from (Name("task", name, part.path) for name in part.name.split())
        if part is next(own for own in files.parts(part.path) if own.kind == part.kind):
            yield from (Name("task", "", part.path), Name("word", "make"))  # the default
    elif part.name:
        yield Name(part.kind, part.name.rpartition("/")[2])
    if part.kind in CODE and part.launches:
        yield Name("module", file.partition(".")[0])


def names_given_by(step: Step, part: Part) -> Iterator[Name]:
    """The names that a watched step gives to what it builds or holds."""
    texts = step.texts
    built = [text for flag, text in pairwise(texts) if flag in ("-t", "--tag")]
    is_built = step.key == "image" and any(own.key.startswith("build") for own in part.steps)
    yield from (Name("image", _image(text)) for text in (texts if is_built else built))
    if step.variable and step.launch:
        yield Name("variable", step.variable)
    if part.kind == "values":
        yield from (Name("value", key) for key in starts_of(step.key))


def called_by(step: Step, part: Part, files: Files) -> Iterator[Name]:
    """The names of what a step may start, build, include or deploy."""
    program = program_of(step.command)
    tool = program.base_name if program else ""
    texts = _unjudged(step, part)
    if tool in READERS or _is_about_our_settings(part):
        return
    is_a_symlink = len(part.steps) == len(step.words) == 1
    takes_folders = tool in DEPLOYERS or _NAMING_A_FOLDER.search(step.key) or is_a_symlink
    for piece in _pieces(texts):
        found = files.find(piece, part)
        if found.paths and found.paths[0] in files.files:
            is_a_path = "." in piece or "/" in piece or (found.is_exact and step.key != "needs")
            yield from [Name("file", found.name)] if is_a_path else ()
        elif takes_folders:
            yield from (Name("folder", path) for path in found.paths[:1])
    if part.kind == "service" and step.key.startswith("build"):
        yield Name("file", files.dockerfile_of(part).name)
    if tool in _TASK_FILES or "$(MAKE)" in texts[:1]:
        tasks = [text for text in texts[1:] if "=" not in text and not text.startswith("-")]
        for path in files.find(_TASK_FILES.get(tool, "Makefile"), part).paths[:1]:
            yield from (Name("task", task, path) for task in tasks or [""])
    if step.key == "needs" and part.kind == "rule":
        yield Name("task", texts[0], part.path)
    if tool in DEPLOYERS or "docker" in texts or re.search(r"(?:image|FROM)$", step.key):
        yield from (Name("image", _image(text)) for text in texts)
    if "extends" in step.key or "compose" in " ".join(texts[:2]):
        yield from (Name(kind, text) for text in texts for kind in ("service", "job"))
    if _NAMING_AN_OBJECT.search(step.key):
        yield from (Name("object", text) for text in texts)
    if part.kind == "program" and not {"import", "from", "require"}.isdisjoint(texts):
        yield from (Name("module", posixpath.basename(t).partition(".")[0]) for t in texts)
    yield from (Name("template", name) for name in _included(texts))
    yield from (Name("variable", name) for name in _variables(texts))
    yield from (Name("value", key) for key in _values(texts))


def needed_by(step: Step, part: Part, files: Files) -> Iterator[Name]:
    """The names of what can change the meaning of a watched step."""
    texts = _unjudged(step, part)
    read = [text for flag, text in pairwise(texts) if flag in _READING_COMMANDS]
    for piece in _pieces(texts if _READING_A_FILE.search(step.key) else read):
        yield Name("file", files.find(piece.lstrip("-"), part).name)
    if step.command and step.command[0].text == "cat" and step.key.endswith("/nested"):  # $(cat x)
        yield from (Name("file", files.find(piece, part).name) for piece in _pieces(texts[1:]))
    is_a_launch = step.launch or any(word.start in part.judged for word in step.words)
    for name in variables_in(step, part):
        yield from (Name("variable", name, within) for within in (part.path, ".env"))
        yield from [Name("variable", name)] if is_a_launch or step.variable else ()
    for key in _values(texts):
        for chart in ("", chart_of(part, files)):
            yield Name("value", key, chart)
            yield from (Name("whole value", above, chart) for above in starts_of(key))
    yield from (Name("template", name) for name in _included(texts))
    if _NAMING_AN_OBJECT.search(step.key):
        yield from (Name("object", text) for text in texts)
    if part.kind == "service":
        yield from (Name("definition", piece, part.path) for piece in _pieces(texts))
    if step.launch:
        yield from _needed_by_launch(step.launch)
    if step.launch and step.launch.verb == HOOK and ".claude/settings" not in part.path:
        yield Name("variable", "crlf")  # with CRLF line ends, as .gitattributes may ask, it fails
        yield Name("settings", "claude")  # any settings may call this script or enable this plugin


def _needed_by_launch(launch: Launch) -> Iterator[Name]:
    yield Name("dependency", "valqore-qed" if launch.is_qed else "sharness-ai")
    # With no pin, whatever file comes to lie at the path is the policy. qed never has a pin.
    if launch.policy_file and not launch.flags.get("expect_hash"):
        yield Name("file name", posixpath.basename(launch.policy_file))
    elif "--locked" in (launch.flags.get("expect_hash") or ""):
        yield from (Name("file name", "policies.lock"), Name("command", "lock"))
    if launch.verb == HOOK:
        yield from (Name("command", "claude"), Name("file name", "managed-settings.json"))


def needed_as_a_whole(part: Part) -> Iterator[Name]:
    """The names of what overrides or surrounds a part that is watched whole."""
    if part.kind in _OVERRIDABLE:
        yield override_name(part)
    if part.kind == "script":
        yield from (Name("task", when + part.name, part.path) for when in ("pre", "post"))
    elif part.kind != "document":
        yield Name("shared", "", part.path)
    if part.kind == "server":
        yield Name("server beside", "", part.path)
    if part.kind == "settings":
        yield Name("settings", "claude", posixpath.dirname(part.path))
        if any(step.key.endswith("matcher") and "mcp__" in step.first.text for step in part.steps):
            yield Name("any server", "mcpServers")


def supplied_as_a_whole(part: Part, files: Files) -> Iterator[Name]:
    spaces = "file", "task", "object", "template"
    yield from (name for name in names_of(part, files) if name.space in spaces)
    if part.kind in _OVERRIDABLE:
        yield override_name(part)
    elif part.kind == "shared" and not any(p.kind == "service" for p in files.parts(part.path)):
        yield Name("shared", "", part.path)
    elif part.kind == "settings":
        yield from (Name("settings", "claude", at) for at in ("", posixpath.dirname(part.path)))
    elif part.kind == "server":
        yield Name("any server", "mcpServers")


def set_by(step: Step, part: Part, files: Files) -> Iterator[Name]:
    """The names to which one step gives a value, or whose files it may replace."""
    keys, texts = step.key.split("/"), step.texts
    name = step.variable or next((key for key in reversed(keys) if key != "-"), "")
    if part.kind == "program" and texts[1:2] == ["="]:
        name = texts[0]
    is_env_file = re.search(r"\.env\b", part.path)
    yield from (Name("variable", name, at) for at in ("", part.path, ".env" * bool(is_env_file)))
    if part.kind in ("values", "document", "object", "shared") and texts != [POLICY]:
        yield from _values_set(keys, chart_of(part, files))
    if part.kind == "shared" and len(keys) > 1:
        yield Name("definition", keys[1], part.path)
    if "dependencies" in step.key.lower() or REQUIREMENTS.search(part.path):
        yield from (Name("dependency", re.split(r"[^\w-]", own)[0]) for own in (texts + keys[-1:]))
    if step.launch:
        return
    if part.kind == "server" and re.match(r"command|args", step.key):
        yield Name("server beside", "", part.path)
    program = program_of(step.command)
    if program and program.base_name == "sharness-lint" and "--check" not in texts:
        yield from (Name("command", word.text) for word in program.arguments[:1])
    elif program and program.base_name in ("claude", "claude-code"):
        yield Name("command", "claude")
    if not (program and program.base_name in READERS and ">" not in texts):
        pieces = _pieces([*texts, keys[-1]] if not _is_about_our_settings(part) else [])
        yield from (Name("file name", posixpath.basename(piece)) for piece in pieces)


def override_name(part: Part) -> Name:
    return Name(f"override of {part.kind}", part.name)


def variables_in(step: Step, part: Part) -> set[str]:
    texts = _unjudged(step, part)
    if part.kind == "program":  # as in `os.environ["NO_SANDBOX"]` or `config.POLICY`
        return {text for text in texts if re.fullmatch(r"[A-Z][A-Z\d_]+", text)}
    return _variables(texts)


def chart_of(part: Part, files: Files) -> str:
    above = folders_up_from(posixpath.dirname(part.path))
    return next((f for f in above if posixpath.normpath(f"{f}/Chart.yaml") in files.files), "")


def _values_set(keys: list[str], chart: str) -> Iterator[Name]:
    """The Helm values that a key sets: at the top, under a dependency, or under `values`."""
    starts = {0: chart, **({1: ""} if chart else {})}
    starts |= {index + 1: "" for index, key in enumerate(keys) if key in _HOLDING_VALUES}
    for start, within in starts.items():
        key = "/".join(keys[start:])
        yield Name("whole value", key, within)
        yield from (Name("value", above, within) for above in ("", *starts_of(key)))


def _unjudged(step: Step, part: Part) -> list[str]:
    return [word.text for word in part.unjudged(step)]


def _values(texts: list[str]) -> list[str]:
    return [key.replace(".", "/")[1:] for text in texts for key in _VALUES.findall(text)]


def _variables(texts: list[str]) -> set[str]:
    return {"".join(names) for text in texts for names in _VARIABLE.findall(text)}


def _included(texts: list[str]) -> list[str]:
    return [name for text in texts for name in re.findall(r'(?:include|template) "([^"]+)"', text)]


def _pieces(texts: list[str]) -> list[str]:
    """The paths in some words, such as both sides of `./a.json:/etc/a.json`."""
    return [piece for text in texts for piece in _PIECE.findall(text[:4000])]


def _image(text: str) -> str:
    return re.split(r"[:@]", text.rpartition("/")[2])[0]


def _is_about_our_settings(part: Part) -> bool:
    return part.name == "sharness-lint" or part.path.endswith("sharness-lint.toml")
