"""Holding a run's pins against its locks, and moving those that can follow."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.finding import Fault, Tally
from sharness_lint.core.paths import relative, upward
from sharness_lint.core.source import Source
from sharness_lint.core.text import decoded_text, encoding_of
from sharness_lint.engine.inventory.detect import recognise
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, Inventory
from sharness_lint.engine.options import Options
from sharness_lint.engine.pins.policy_paths import PolicyPaths
from sharness_lint.engine.remedy import Remedy
from sharness_lint.engine.rules import Selectors
from sharness_lint.formats.detect import DOOR
from sharness_lint.lock import rules, store
from sharness_lint.lock.text import LockError
from sharness_lint.pins.judge import Judge, Judgement, ProjectHashes
from sharness_lint.pins.search import TOO_LARGE, find_pins, genre_of
from sharness_lint.pins.text import Pin, hashes_in, is_movable, moved
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.names import LOCK_HEADER, MAX_TEXT_BYTES
from sharness_lint.project.parallel import map_batches
from sharness_lint.project.reads import search_text
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.writes import Rewrite

_WORD = re.compile(r"[\w.-]+")


class StaleFile(NamedTuple):
    target: Target
    data: bytes
    text: str  # `data`, decoded; empty if the file is too large
    stale: dict[Pin, Judgement]
    records: int = 0  # how many retired hashes are only history, as in a log

    def is_excused(self, selectors: Selectors) -> bool:
        selection = selectors.of(self.target.setup.settings).selection(self.target.path)
        return rules.STALE_PIN.code in selection.ignored

    def report(self, tally: Tally, selectors: Selectors, remedy: Remedy | None = None) -> None:
        """With a `remedy`, each pin that can be moved says how."""
        path, faults = self.target.path, []
        for fault, _, _, policy in self.stale.values():
            has_remedy = remedy and not self.is_excused(selectors)
            steps = remedy.to_move_pin(*policy) if remedy and policy and has_remedy else ""
            faults.append(
                fault._replace(help=f"to move it, {steps}; {fault.help}") if steps else fault
            )
        selection = selectors.of(self.target.setup.settings).selection(path)
        tally.add(path, faults if self.text else [TOO_LARGE], Source(self.text), selection)


class PinUpdate:
    def __init__(self) -> None:
        self.rewrites: list[Rewrite] = []
        self.counts: dict[str, int] = {}  # of the pins to move, by file
        self.records: dict[str, int] = {}  # of the old hashes that are left alone, by file
        self.stale = Tally()
        self.commands: list[str] = []  # that would move the pins which were only listed


def stale_files(
    discovery: Discovery,
    found: Inventory,
    projects: Sequence[ProjectHashes],
    also_accepted: Mapping[str, str],
) -> Iterator[StaleFile]:
    """The files with stale pins. What could not be searched in full is noted in `found`."""
    tree, judge = discovery.tree, Judge(projects)
    whole = [scope for scope in discovery.scopes if scope.whole]
    top = tree.repos.top_or_self(whole[0].project.root)
    # In `ours`, an unknown pin is stale. In other projects, only a retired hash is.
    above_a_lock = {folder for project in projects for folder in upward(project.root)}
    ours = above_a_lock & {s.project.root for s in whole if s.project.lock_setting is not False}
    targets = {t.path: t for scope in whole for t in scope.targets.values()}
    suspects = {p for p in found.paths(MENTIONS_LAUNCH) if p in targets}
    if judge.retired:
        further, further_projects = _rest_of_repository(discovery, top)
        targets = further | targets
        judge = Judge([*projects, *further_projects]) if further_projects else judge
        unknown = [t for p, t in targets.items() if p not in found.roles and t.is_searched()]
        suspects.update(_holding(tree, unknown, judge.retired))

    owners = PolicyPaths(tree, top, found.entries, also_accepted)
    for target in (targets[path] for path in sorted(suspects)):
        data, root = tree.read(target.path, MAX_TEXT_BYTES), target.setup.project.root
        if data.startswith(LOCK_HEADER):
            continue  # a saved copy of a lock is a record, and has to stay true
        if len(data) > MAX_TEXT_BYTES and genre_of(target.path, root, "") == "record":
            continue
        text = "" if len(data) > MAX_TEXT_BYTES else decoded_text(data)
        pins, is_partial, records = find_pins(target.path, root, text, judge.retired)
        if is_partial:
            why = "this Python cannot parse it, so it was searched for pins as plain text only"
            found.notes.append(f"{relative(target.path)}: {why}")
        if target.path in found.in_yaml:  # moving a hash inside a policy would change the policy
            from sharness_lint.formats.embedded.in_yaml import policies_in_yaml

            spans = [part.span for part in policies_in_yaml(text).values()]
            pins = [pin for pin in pins if not any(a <= pin.span[0] < b for a, b in spans)]
        stale = {}
        for pin in pins if root in ours else (p for p in pins if p.digits in judge.retired):
            owner = owners.find(pin.policy, root) if pin.policy else None
            if judged := judge.judge(
                pin if root in ours else pin._replace(kind="value"), root, owner
            ):
                stale[pin] = judged
        names = _WORD.findall(text) if root in ours and "--policy" in text else ()
        if any(map(owners.is_refused, names)) and genre_of(target.path, root, text) == "code":
            stale |= _refused_launches(target.path, text, root, owners)
        if stale or records or not text:
            yield StaleFile(target, data, text, stale, records)


def _refused_launches(path: str, text: str, root: str, owners: PolicyPaths) -> dict[Pin, Judgement]:
    from sharness_lint.launches.parts import read_parts

    found = {}
    for launch in (own for part in read_parts(relative(path, root), text) for own in part.launches):
        owner = owners.find(launch.policy_file, root) if launch.verb == "run" else None
        if owner and not owner.hashes:
            noun = "a door policy" if owner.key[0] == DOOR else "a level document"
            message = f"`run` refuses {relative(owner.path)}, which is {noun}"
            fault = Fault(
                rules.LEVEL_DOCUMENT, message, "give it a v0 policy", span=launch.word.span
            )
            found[Pin(launch.word.span, owner.path, "file")] = Judgement(fault)
    return found


def repin(
    discovery: Discovery,
    found: Inventory,
    projects: Sequence[ProjectHashes],
    options: Options,
    remedy: Remedy,
    *,
    move: bool,
) -> PinUpdate:
    """What new locks mean for the pins: which are stale, and the rewrites that would move them."""
    result, selectors = PinUpdate(), Selectors(options.rules)
    for file in stale_files(discovery, found, projects, {}):
        path, setup, left = file.target.path, file.target.setup, file
        if file.is_excused(selectors):
            continue
        if move and file.records:
            result.records[path] = file.records
        moves = {
            pin: judged.successor
            for pin, judged in file.stale.items()
            if move and judged.successor and is_movable(file.text, pin)
        }
        encoding = encoding_of(file.data)
        if moves and file.text.encode(*encoding) == file.data:
            data = moved(file.text, moves).encode(*encoding)
            if is_on_disk := discovery.tree.is_on_disk(path):
                result.rewrites.append(Rewrite(path, file.data, data, setup.project.root))
                result.counts[path] = len(moves)
            if is_on_disk or _disk_has(path, data):  # as after an interrupted run
                left = file._replace(stale={p: j for p, j in file.stale.items() if p not in moves})
        if not move:  # list only the pins that this `lock` makes stale
            left = file._replace(stale={p: j for p, j in file.stale.items() if j.is_retired})
            movable = (judged.policy for judged in file.stale.values() if judged.policy)
            result.commands.extend(remedy.moving_command(*policy) for policy in movable)
        left.report(result.stale, selectors)
    return result


def _disk_has(path: str, data: bytes) -> bool:
    with suppress(OSError):
        return DiskTree().read(path, len(data)) == data
    return False


def _rest_of_repository(
    discovery: Discovery, top: str
) -> tuple[dict[str, Target], list[ProjectHashes]]:
    """The files and hashes of the projects outside the run, where a pin can stand too."""
    covered = {scope.project.root for scope in discovery.scopes if scope.whole}
    if top in covered:
        return {}, []
    wide, projects = Discovery(discovery.workspace), []
    wide.add_folder(top)
    scopes = [scope for scope in wide.scopes if scope.project.root not in covered]
    for project in (scope.project for scope in scopes if scope.project.is_locked):
        with suppress(LockError):
            hashes = store.load_lock(wide.tree, project).hashes()
            projects.append(ProjectHashes(project.root, hashes, hashes))
    return {target.path: target for scope in scopes for target in scope.targets.values()}, projects


def _holding(tree: Tree, targets: Sequence[Target], retired: Container[str]) -> Iterator[str]:
    """The files with a retired hash, except policies: moving the hash would change the policy."""

    def holds(target: Target) -> bool:
        with suppress(OSError):  # the inventory counts the file as not searched
            _, _, content = recognise(tree, target)
            return search_text(content, lambda data: any(d in retired for d in hashes_in(data)))
        return False

    def work(batch: Sequence[Target]) -> list[str]:
        return [target.path for target in batch if holds(target) and not target.is_excluded()]

    tree.repos.release()
    for batch in map_batches(work, targets):
        yield from batch
