"""The files of one side of a change: their parts, and which file a written path means."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import endings_of
from sharness_lint.core.source import ANY_LINE_END, Lines
from sharness_lint.launches.commands import locked_id, read_launch
from sharness_lint.launches.model import Part, Step, Word
from sharness_lint.launches.parts import read_parts
from sharness_lint.launches.parts.shell import shell_steps
from sharness_lint.launches.programs import Program, program_of

# The keys and commands that say in which folder a part's paths may lie.
_NAMING_A_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:cwd|work\w*-?dir\w*|volumes/-(?:/source)?|build(?:/context)?|COPY|ADD)$"
)
_WORKING_FOLDER = re.compile(r"(?i)(?:^|/)(?:cwd|work\w*-?dir\w*)$")
_FOLDER_FLAGS = {"cd", "pushd", "-C", "--directory", "--prefix", "--cwd"}
_MOST_FOLDERS = 12
# Many programs have such a name, so the name alone says nothing.
_COMMON_NAME = re.compile(r"(?:main|__main__|index|app|run|start|server|cli|manage|entrypoint)\b")
_TASK_RUNNERS = {"npm", "pnpm", "yarn", "make"}


class Found(NamedTuple):
    paths: Sequence[str] = ()
    name: str = ""  # `/` and the whole path, or else the ending that all the paths share
    is_exact: bool = False  # the path is relative, and leads there


class Files:
    def __init__(
        self,
        paths: Callable[[], Iterable[str]],
        text_of: Callable[[str], str | None],
        is_executable: Callable[[str], bool],
        parts_of: Callable[[str, str], list[Part]] = read_parts,
    ) -> None:
        """`text_of` gives None for a file that can start nothing, such as prose or a policy."""
        self._paths, self._parts_of = paths, parts_of
        self.text_of, self.is_executable = cache(text_of), is_executable
        self.parts, self._folders_of = cache(self._parts), cache(self._folders)
        self._endings_of = cache(self._endings)
        self._lines = cache(lambda path: Lines(self.text_of(path) or "", ANY_LINE_END))

    @cached_property
    def files(self) -> set[str]:
        return set(self._paths())

    @cached_property
    def folders(self) -> set[str]:
        parents = {posixpath.dirname(path) for path in self.files}
        return {folder for parent in parents for folder in folders_up_from(parent)}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        return grouped((p.rpartition("/")[2], p) for p in sorted((*self.files, *self.folders)))

    def _endings(self, name: str) -> dict[str, list[str]]:
        return grouped((end, p) for p in self.by_name.get(name, ()) for end in endings_of(p))

    def find(self, written: str, part: Part) -> Found:
        """The files or folders that a path in a part may mean."""
        last = written.rstrip("/").rpartition("/")[2]
        is_known = last in self.by_name or last == ".."
        return self._find(written, self._folders_of(part)) if is_known else Found()

    def _find(self, written: str, folders: Sequence[str]) -> Found:
        known = re.sub(r"(?s).*[$}`)][^/]*/", "/", written)  # what follows the last variable
        is_relative = not known.startswith("/")
        for folder in folders if is_relative else ():
            path = posixpath.normpath(posixpath.join(folder, known))
            if path in self.files or path in self.folders:
                return Found([path], "/" + path, is_exact=True)
        names = "/".join(name for name in known.split("/") if name.strip("."))
        by_ending = self._endings_of(names.rpartition("/")[2])
        # An image or a host may keep the repository's files below any folder.
        for ending in [names] if is_relative else endings_of(names):
            near = (posixpath.normpath(f"{folder}/{ending}") for folder in folders)
            if path := next((own for own in near if own in self.files), ""):
                return Found([path], "/" + path)
            if ending in by_ending:
                return Found(by_ending[ending], ending)
        return Found()

    def _folders(self, part: Part) -> list[str]:
        """The folders that a part works in, mounts or copies, then the folders above its file."""
        above = list(folders_up_from(posixpath.dirname(part.path)))
        written = [text for step in part.steps for text in _folders_in(step)][:_MOST_FOLDERS]
        named = (self._find(text, above).paths for text in written)
        paths = (paths[0] for paths in named if len(paths) == 1)
        return [*(p if p in self.folders else posixpath.dirname(p) or "." for p in paths), *above]

    def _parts(self, path: str) -> list[Part]:
        text = self.text_of(path)
        return list(map(self._under_entrypoint, self._parts_of(path, text))) if text else []

    def dockerfile_of(self, service: Part) -> Found:
        keys = {s.key: s.first.text for s in service.steps if s.key.startswith("build")}
        folder = keys.get("build") or keys.get("build/context", ".")
        written = posixpath.join(folder, keys.get("build/dockerfile", "Dockerfile"))
        return self._find(written, [posixpath.dirname(service.path)]) if keys else Found()

    def _under_entrypoint(self, part: Part) -> Part:
        """The service with its command read as a launch, if its image's ENTRYPOINT is a launch."""
        own = [s for s in part.steps if s.key == "command"] if part.kind == "service" else []
        paths = self.dockerfile_of(part).paths if own and not part.launches else ()
        text = self.text_of(paths[0]) if len(paths) == 1 else None
        steps = [s for image in self._parts_of(paths[0], text) for s in image.steps] if text else []
        # Another stage may have another entrypoint.
        entrypoints = [step.words for step in steps if step.key == "ENTRYPOINT"]
        is_chosen = any(step.key == "build/target" for step in part.steps)
        if len(entrypoints) != 1 or is_chosen or not (steps[-1].launch and own[0].command):
            return part
        before = [Word(word.text, own[0].first.start, "") for word in entrypoints[0]]
        launch = read_launch([*before, *own[0].command])
        steps = [step._replace(launch=launch) if step is own[0] else step for step in part.steps]
        confined = Part(part.path, part.kind, part.name, steps)
        confined.judged = part.judged | {word.start for word in own[0].command if launch}
        return confined

    def program_name(self, program: Program, part: Part) -> str:
        """A name shared by every start of one program: the file's path, or else the bare name."""
        name = program.name
        if program.base_name in _TASK_RUNNERS:
            name = " ".join([name, *(word.text for word in program.arguments[:2])])
        paths = self.find(name, part) if "." in name or "/" in name else Found()
        is_common = " " in name or _COMMON_NAME.match(program.base_name)
        is_sure = "/" in paths.name or not is_common
        if is_sure and len(paths.paths) == 1 and paths.paths[0] in self.files:
            return paths.paths[0]
        if is_common or len(paths.paths) > 1:
            home = next(iter(self.dockerfile_of(part).paths), "") or part.path
            return posixpath.normpath(posixpath.join(posixpath.dirname(home), name))
        return name if name.startswith("@") else program.base_name

    def programs_in(self, command: Sequence[Word], part: Part) -> list[str]:
        """The names of what a command starts, with those in a script after `sh -c`."""
        program = program_of(command)
        if program and program.is_script:
            steps = shell_steps(program.word)
            return [name for step in steps for name in self.programs_in(step.command, part)]
        return [self.program_name(program, part)] if program and program.is_a_start else []

    def parts_in(self, paths: Iterable[str]) -> Iterator[Part]:
        return (part for path in paths for part in self.parts(path))

    def line_of(self, part: Part, word: Word) -> int:
        return self._lines(part.path).line_at(word.start)[0]


def bare_starts(part: Part) -> Iterator[tuple[Step, Program]]:
    """Each program that a part starts outside a launch."""
    for step in part.steps:
        launch = step.launch
        program = program_of(launch.lead if launch and launch.is_command else step.command)
        if program and program.is_a_start:
            is_under_an_image = step.key.rpartition("/")[2] == "args"
            yield step, program._replace(is_certain=program.is_certain and not is_under_an_image)


def folders_up_from(folder: str) -> Iterator[str]:
    while folder not in ("", ".", "/"):
        yield folder
        folder = posixpath.dirname(folder)
    yield "."


def _folders_in(step: Step) -> Iterator[str]:
    texts = step.texts
    if _NAMING_A_FOLDER.search(step.key):
        sources = texts[:-1] or texts
        yield from (text.partition(":")[0] for text in sources if not text.startswith("--"))
    yield from (text for flag, text in pairwise(texts) if flag in _FOLDER_FLAGS)


def working_folder(part: Part) -> str:
    """The folder that a part's commands run in, or nothing if the part names none."""
    folder = ""
    for step in part.steps:
        texts = [word.text for word in step.command or step.words]
        if _WORKING_FOLDER.search(step.key) or texts[:1] == ["cd"]:
            folder = posixpath.join(folder, texts[-1])
    return folder


def read_by_launches(part: Part) -> Iterator[str]:
    """The whole path of each policy and lock that a part's launches read, where that is known."""
    folder = working_folder(part)
    for launch in part.launches:
        lock = "policies.lock" if locked_id(launch.flags.get("expect_hash") or "") else ""
        paths = (posixpath.join(folder, name) for name in (launch.policy_file, lock) if name)
        yield from (posixpath.normpath(path) for path in paths if path.startswith("/"))
