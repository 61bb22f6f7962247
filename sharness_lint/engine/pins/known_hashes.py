"""The hashes that each project has and had, which its pins are held against."""

from collections.abc import Container, Mapping
from itertools import groupby

from sharness_lint.core.entry import Key, hashes_of
from sharness_lint.engine.inventory.model import Inventories, Inventory
from sharness_lint.engine.options import Options
from sharness_lint.engine.pins.earlier_locks import EarlierLocks
from sharness_lint.engine.pins.stale import stale_files
from sharness_lint.engine.remedy import Remedy
from sharness_lint.engine.rules import Selectors
from sharness_lint.lock.read import Lock
from sharness_lint.pins.judge import ProjectHashes
from sharness_lint.project.discovery import Discovery


def check_pins(
    found: Inventory,
    discovery: Discovery,
    inventories: Inventories,
    locks: Mapping[str, Lock],
    earlier: EarlierLocks,
    drift: Container[tuple[str, Key]],
    options: Options,
    remedy: Remedy,
) -> None:
    """Report each pin that no lock approves, or that the next `lock` would make stale."""
    projects = []
    also_accepted: dict[str, str] = {}
    for root, lock in locks.items():
        locked = lock.hashes()
        entries = inventories[root].entries
        # The pins of a policy that drifted earlier are not this commit's to move.
        current = locked | hashes_of(e for e in entries if (root, e.key) not in drift)
        also_accepted |= {
            e.path: locked.get(e.key, e.hash) for e in entries if (root, e.key) in drift
        }
        approved = {key: digest for key, digest in locked.items() if current[key] == digest}
        projects.append(ProjectHashes(root, approved, current, list(locked.items())))
    selectors, projects = Selectors(options.rules), with_earlier(projects, earlier.hashes)
    for file in stale_files(discovery, found, projects, also_accepted):
        file.report(found.tally, selectors, remedy)


def with_earlier(
    projects: list[ProjectHashes], earlier: list[tuple[str, Key, str]]
) -> list[ProjectHashes]:
    by_root = {project.root: project for project in projects}
    for root, items in groupby(earlier, key=lambda item: item[0]):
        # The policies of a lock that is gone may live on in another project.
        project = by_root.get(root) or ProjectHashes(root, {}, _unique_hashes(projects))
        by_root[root] = project._replace(earlier=[*project.earlier, *(item[1:] for item in items)])
    return list(by_root.values())


def _unique_hashes(projects: list[ProjectHashes]) -> dict[Key, str]:
    hashes: dict[Key, str | None] = {}
    for key, digest in (item for project in projects for item in project.current.items()):
        hashes[key] = digest if hashes.get(key, digest) == digest else None
    return {key: digest for key, digest in hashes.items() if digest}
