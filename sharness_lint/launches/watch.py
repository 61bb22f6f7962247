"""Following the links from the launches, to find the parts and the steps that are watched."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from sharness_lint.launches import links
from sharness_lint.launches.files import Files, folders_up_from
from sharness_lint.launches.harmless import is_harmless
from sharness_lint.launches.links import Name
from sharness_lint.launches.model import CODE, SEQUENCES, Part, Step
from sharness_lint.launches.programs import program_of

Role = Literal["holds", "calls", "supplies"]

_WORD = re.compile(r"[\w-]+")
_TEST = re.compile(r"(?:^|/)test_[^/]*$|(?:_test|\.test|\.spec)\.\w+$")
_DEFINING = ("def", "class", "function", "const", "func")


class Cause(NamedTuple):
    """The launch that a part is watched for."""

    place: str  # as a message calls it
    policy: str
    is_gone: bool
    is_hook: bool


class Watched(NamedTuple):
    part: Part
    step: Step | None  # None: the whole part
    role: Role
    cause: Cause


class Watch:
    """The watched parts of both sides. A file is parsed only if a watched name occurs in it."""

    def __init__(self, base: Files, head: Files, changed: set[str], others: Iterable[str]) -> None:
        """`others` are the unchanged files through which a link may lead."""
        self._base, self._head, self._changed = base, head, changed
        self._paths_with: dict[str, list[str]] = defaultdict(list)
        self._unread = changed | set(others)
        for path in sorted(self._unread):
            texts = (side.text_of(path) or "" for side in self._sides_of(path))
            for word in set(_WORD.findall(" ".join((path, *texts)))):
                self._paths_with[word].append(path)
        self.files_of: dict[Part, Files] = {}
        self._callers: dict[Name, list[tuple[Part, Step]]] = defaultdict(list)
        self._suppliers: dict[Name, list[tuple[Part, Step | None]]] = defaultdict(list)
        self._called: dict[Name, Watched] = {}
        self._needed: dict[Name, Watched] = {}
        self._pending: deque[Watched] = deque()
        self.causes: dict[Part, Cause] = {}
        self.whole: dict[Part, set[Role]] = defaultdict(set)
        self.steps: dict[int, set[Role]] = defaultdict(set)  # by the id of each linked step
        self.variables: set[str] = set()  # that a watched step uses

    def _sides_of(self, path: str) -> tuple[Files, ...]:
        return (self._head, self._base) if path in self._changed else (self._head,)

    def follow(self, roots: Iterable[Watched]) -> None:
        for root in roots:
            self._read(root.part.path)
            self._pending.append(root)
        while self._pending:
            self._add(self._pending.popleft())

    def _add(self, watched: Watched) -> None:
        part, step, role, cause = watched
        roles = self.steps[id(step)] if step else self.whole[part]
        if role in roles:
            return
        roles.add(role)
        self.causes.setdefault(part, cause)
        files = self.files_of.setdefault(part, self._head)
        steps = [step] if step else [own for own in part.steps if not is_harmless(own, part)]
        needed = [name for own in steps for name in links.needed_by(own, part, files)]
        needed += links.needed_as_a_whole(part) if not step and role != "supplies" else ()
        self.variables.update(name.text for name in needed if name.space == "variable")
        for name in self._new(needed, self._needed, watched):
            self._pending += (self._supplying(*own, watched) for own in self._suppliers[name])
        # Do not follow the callers of a calling program, or a whole application would be watched.
        if role == "holds" or (role == "calls" and part.kind != "program"):
            given = (name for own in steps for name in links.names_given_by(own, part))
            for name in self._new([*links.names_of(part, files), *given], self._called, watched):
                for caller in self._callers[name]:
                    self._pending += self._calling(*caller, watched)

    def _new(self, names: list[Name], seen: dict[Name, Watched], by: Watched) -> Iterator[Name]:
        """Mark and yield the newly watched names, after reading the files that mention each."""
        for name in names:
            if name not in seen or (seen[name].step and not by.step):  # a whole part leads further
                last = name.text.rpartition("/")[2]
                candidates = (self._paths_with.get(word, []) for word in _WORD.findall(last))
                paths = min(candidates, key=len, default=[])
                for path in (*paths, name.text[1:]):
                    self._read(path)
                paths.clear()  # all read now, so later names can skip these paths
                seen[name] = by
                yield name

    def _read(self, path: str) -> None:
        if path not in self._unread:
            return
        self._unread.remove(path)
        for files in self._sides_of(path):
            for part in files.parts(path):
                self.files_of.setdefault(part, files)
                self._index(part, files)

    def _index(self, part: Part, files: Files) -> None:
        whole = links.supplied_as_a_whole(part, files)
        supplied: list[tuple[Name, Step | None]] = [(name, None) for name in whole]
        for step in (step for step in part.steps if not is_harmless(step, part)):
            supplied += ((name, step) for name in links.set_by(step, part, files))
            for name in links.called_by(step, part, files):
                self._callers[name].append((part, step))
                if name in self._called:
                    self._pending += self._calling(part, step, self._called[name])
        for name, own in supplied:
            self._suppliers[name].append((part, own))
            if name in self._needed:
                self._pending.append(self._supplying(part, own, self._needed[name]))

    def _supplying(self, part: Part, step: Step | None, user: Watched) -> Watched:
        is_itself = part is user.part and not step
        return user if is_itself else Watched(part, step, "supplies", user.cause)

    def _calling(self, part: Part, step: Step, called: Watched) -> Iterator[Watched]:
        """The calling step, plus its part if the surrounding steps may affect the launch."""
        if part.kind == "program" and _TEST.search(part.path):
            return
        yield Watched(part, step, "calls", called.cause)
        program = program_of(step.command)
        is_deployed = called.part.kind not in SEQUENCES or bool(called.step)
        only_deploys = is_deployed and part.kind in (*SEQUENCES, "shared")
        if part.kind in CODE:
            is_imported = not program or program.name in (".", "source")
            names = _defined_in(called.part) if is_imported and not is_deployed else set()
            uses = (own for own in part.steps if any(word.text in names for word in own.words))
            yield from (Watched(part, own, "calls", called.cause) for own in uses if names)
        elif part.kind == "template" or not (called.step or only_deploys):
            yield Watched(part, None, "calls", called.cause)

    def namesakes(self, part: Part) -> list[Part]:
        """The parts that other files still have, and that `part` overrides or is overridden by."""
        others = (other for other, _ in self._suppliers[links.override_name(part)])
        in_head = (other for other in others if self.files_of[other] is self._head)
        return [other for other in in_head if other.path != part.path and other in self._kept]

    @cached_property
    def _kept(self) -> set[Part]:
        """The parts of the head that the base has at the same place."""
        places = {(p.path, p.name) for p, files in self.files_of.items() if files is self._base}
        changed = self._changed
        return {p for p in self.files_of if p.path not in changed or (p.path, p.name) in places}

    @cached_property
    def telling_folders(self) -> set[str]:
        """The folders above any file named like a watched script or an unpinned policy."""
        names = {name.text for name in self._needed if name.space == "file name"}
        names |= {part.path.rpartition("/")[2] for part in self.whole if part.kind in CODE}
        sides = (self._base, self._head)
        paths = {path for side in sides for name in names for path in side.by_name.get(name, ())}
        return {folder for path in paths for folder in folders_up_from(path)}

    def roles_of(self, part: Part) -> set[Role]:
        """The roles of a part and of its steps."""
        return self.whole.get(part, set()).union(*(self.steps.get(id(s), ()) for s in part.steps))


def _defined_in(part: Part) -> set[str]:
    """The names that another file can import or source: the module, functions and constants."""
    names = {part.path.rpartition("/")[2].partition(".")[0]}
    for texts in (step.texts for step in part.steps):
        names |= {name for before, name in pairwise(texts) if before in _DEFINING}
        is_function = part.kind == "shell" and texts[1:2] == ["("]
        if is_function or (texts[1:2] == ["="] and texts[0].isupper()):
            names.add(texts[0])
    return names
