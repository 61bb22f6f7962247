"""Holding a run's pins against its locks, and moving those that can follow."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.entry import Key, hashes_of
from sharness_lint.core.finding import Fault, Selection, Tally
from sharness_lint.core.paths import relative, upward
from sharness_lint.core.source import Source
from sharness_lint.core.text import decoded_text, encoding_of
from sharness_lint.engine.inventory.detect import recognise
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.options import Selectors
from sharness_lint.engine.pins.earlier_locks import EarlierLocks, with_earlier
from sharness_lint.engine.pins.policy_paths import PolicyPaths
from sharness_lint.engine.remedy import Remedy
from sharness_lint.formats.detect import DOOR
from sharness_lint.lock import rules, store
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import LockError
from sharness_lint.pins.judge import Judge, Judgement, ProjectHashes
from sharness_lint.pins.search import TOO_LARGE, find_pins, genre_of
from sharness_lint.pins.text import Pin, hashes_in, is_movable, moved
from sharness_lint.project.discovery import Discovery, Target, discover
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
    records: int  # how many retired hashes are only history, as in a log
    selection: Selection

    @property
    def is_excused(self) -> bool:
        return rules.STALE_PIN.code in self.selection.ignored

    def report(self, tally: Tally, remedy: Remedy | None = None) -> None:
        """With a `remedy`, each pin that can be moved says how."""
        faults = []
        for fault, _, _, policy in self.stale.values():
            steps = remedy and policy and not self.is_excused and remedy.to_move_pin(*policy)
            help = f"to move it, {steps}; {fault.help}" if steps else fault.help
            faults.append(fault._replace(help=help))
        faults = faults if self.text else [TOO_LARGE]
        tally.add(self.target.path, faults, Source(self.text), self.selection)


class PinUpdate:
    def __init__(self) -> None:
        self.rewrites: list[Rewrite] = []
        self.counts: dict[str, int] = {}  # of the pins to move, by file
        self.records: dict[str, int] = {}  # of the old hashes that are left alone, by file
        self.stale = Tally()
        self.commands: list[str] = []  # that would move the pins which were only listed


def _stale_files(
    head: Snapshot, projects: Sequence[ProjectHashes], also_accepted: Mapping[str, str]
) -> Iterator[StaleFile]:
    """The files with stale pins. What could not be searched in full gets a note."""
    discovery, tree, found = head.discovery, head.tree, head.found
    judge, selectors = Judge(projects), Selectors(head.options.rules)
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
        suspects.update(_holding_a_hash(tree, unknown, judge.retired))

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
            as_judged = pin if root in ours else pin._replace(kind="value")
            if judged := judge.judge(as_judged, root, owner):
                stale[pin] = judged
        names = _WORD.findall(text) if root in ours and "--policy" in text else ()
        if any(map(owners.is_refused, names)) and genre_of(target.path, root, text) == "code":
            stale |= _refused_launches(target.path, text, root, owners)
        if stale or records or not text:
            selection = selectors.of(target.setup.settings).selection(target.path)
            yield StaleFile(target, data, text, stale, records, selection)


def _refused_launches(path: str, text: str, root: str, owners: PolicyPaths) -> dict[Pin, Judgement]:
    from sharness_lint.launches.parts import read_parts

    found = {}
    for launch in (own for part in read_parts(relative(path, root), text) for own in part.launches):
        owner = owners.find(launch.policy_file, root) if launch.verb == "run" else None
        if owner and not owner.hashes:
            noun = "a door policy" if owner.key[0] == DOOR else "a level document"
            message = f"`run` refuses {relative(owner.path)}, which is {noun}"
            pin = Pin(launch.word.span, owner.path, "file")
            fault = Fault(rules.LEVEL_DOCUMENT, message, "give it a v0 policy", span=pin.span)
            found[pin] = Judgement(fault)
    return found


def repin(head: Snapshot, projects: Sequence[ProjectHashes], *, move: bool) -> PinUpdate:
    """What new locks mean for the pins: which are stale, and the rewrites that would move them."""
    result, remedy = PinUpdate(), Remedy(head)
    for file in (file for file in _stale_files(head, projects, {}) if not file.is_excused):
        path, setup, left = file.target.path, file.target.setup, file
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
            if is_on_disk := head.tree.is_on_disk(path):
                result.rewrites.append(Rewrite(path, file.data, data, setup.project.root))
                result.counts[path] = len(moves)
            if is_on_disk or DiskTree().try_read(path, len(data)) == data:  # after an interruption
                left = file._replace(stale={p: j for p, j in file.stale.items() if p not in moves})
        if not move:  # list only the pins that this `lock` makes stale
            left = file._replace(stale={p: j for p, j in file.stale.items() if j.is_retired})
            movable = (judged.policy for judged in file.stale.values() if judged.policy)
            result.commands.extend(remedy.moving_command(*policy) for policy in movable)
        left.report(result.stale)
    return result


def _rest_of_repository(
    discovery: Discovery, top: str
) -> tuple[dict[str, Target], list[ProjectHashes]]:
    """The files and hashes of the projects outside the run, where a pin can stand too."""
    covered = {scope.project.root for scope in discovery.scopes if scope.whole}
    if top in covered:
        return {}, []
    wide, projects = discover(discovery.workspace, top), []
    scopes = [scope for scope in wide.scopes if scope.project.root not in covered]
    for project in (scope.project for scope in scopes if scope.project.is_locked):
        with suppress(LockError):
            hashes = store.load_lock(wide.tree, project).hashes()
            projects.append(ProjectHashes(project.root, hashes, hashes))
    return {target.path: target for scope in scopes for target in scope.targets.values()}, projects


def check_pins(
    head: Snapshot,
    locks: Mapping[str, Lock],
    earlier: EarlierLocks,
    drift: Container[tuple[str, Key]],
    remedy: Remedy,
) -> None:
    """Report each pin that no lock approves, or that the next `lock` would make stale."""
    projects = []
    also_accepted: dict[str, str] = {}
    for root, lock in locks.items():
        locked, entries = lock.hashes(), head.inventories[root].entries
        # The pins of a policy that drifted earlier are not this commit's to move.
        current = locked | hashes_of(e for e in entries if (root, e.key) not in drift)
        drifted = (entry for entry in entries if (root, entry.key) in drift)
        also_accepted |= {entry.path: locked.get(entry.key, entry.hash) for entry in drifted}
        approved = {key: digest for key, digest in locked.items() if current[key] == digest}
        projects.append(ProjectHashes(root, approved, current, list(locked.items())))
    for file in _stale_files(head, with_earlier(projects, earlier.hashes), also_accepted):
        file.report(head.found.tally, remedy)


def _holding_a_hash(tree: Tree, targets: Sequence[Target], retired: Container[str]) -> list[str]:
    """The files with a retired hash, except policies: moving the hash would change the policy."""

    def holds(target: Target) -> bool:
        with suppress(OSError):  # the inventory counts the file as not searched
            _, _, content = recognise(tree, target)
            return search_text(content, lambda data: any(d in retired for d in hashes_in(data)))
        return False

    def work(batch: Sequence[Target]) -> list[str]:
        return [target.path for target in batch if holds(target) and not target.is_excluded()]

    tree.repos.release()
    return [path for batch in map_batches(work, targets) for path in batch]
