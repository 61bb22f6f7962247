"""Telling what a file is, from its name and its content."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress
from typing import TypeVar

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.paths import relative, upward
from sharness_lint.core.source import Source
from sharness_lint.core.text import counted, decoded_text
from sharness_lint.formats import DOCUMENT_KINDS, document_type
from sharness_lint.formats.detect import (
    DOOR,
    TEMPLATE,
    Kind,
    kind_of,
    kind_of_whole,
    may_be_policy,
    mentions_policy,
    opens_object,
)
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES, UNKNOWN
from sharness_lint.pins.keywords import has_mark
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import (
    CONFIG_NAMES,
    MAX_TEXT_BYTES,
    has_template_ending,
    is_json,
    is_lfs_pointer,
    is_yaml,
)
from sharness_lint.project.parallel import map_batches, process_count
from sharness_lint.project.reads import search_text, take
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.links import may_quote
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Setup, Workspace

_BACKUP_ENDINGS = ("~", ".bak", ".orig", ".swp", ".tmp")
LFS = "LFS pointer"  # the kind of a file that Git LFS holds

Result = TypeVar("Result")

# The kind; then the parsed file for a SHarness format, or else the content to search.
Recognised = tuple[Kind, PolicyFile | None, Iterable[bytes]]


def read_in_batches(
    tree: Tree,
    targets: Sequence[Target],
    work: Callable[[Sequence[Target]], Result],
    progress: Callable[[float], None] | None = None,
) -> list[Result]:
    """Run `work` on batches of the targets, in several processes if there are many."""
    tree.downloads.fetch([target.path for target in targets if target.by_name])
    if (processes := process_count(len(targets))) > 1:
        tree.repos.release()
    return map_batches(work, targets, processes, progress)


def recognise(tree: Tree, target: Target) -> Recognised:
    """Tell what a file is, reading no more than needed. Raises OSError."""
    if not (target.by_name or tree.downloads.is_at_hand(target.path)):
        raise OSError(errno.EIO, "a partial clone lacks it, and its name says nothing")
    chunks = tree.chunks(target.path)
    data = next(chunks, b"")
    if target.by_name or (opens_object(data) and counts_by_content(tree, target)):
        data = take(chunks, MAX_BYTES, data)
        if target.certain or may_be_policy(data):
            file = PolicyFile(data[: MAX_BYTES + 1])
            kind = kind_of(file) if target.by_name else kind_of_whole(file)
            if file.decoded is UNKNOWN and target.by_name:
                kind = _kind_of_broken(tree, target, kind, file)
            elif target.certain and kind not in (*DOCUMENT_KINDS, DOOR):
                kind = "other" if _is_known_to_be_other(file) else "policy"
            if kind != "other":
                return kind, file, ()
        if is_json(target.path) and is_lfs_pointer(data):
            return LFS, None, ()
    return "other", None, chain((data,), chunks)


def _kind_of_broken(tree: Tree, target: Target, kind: Kind, file: PolicyFile) -> Kind:
    """The kind of a file that is not valid JSON: perhaps a template, or YAML holding policies."""
    path, is_claimed = target.path, target.certain or kind != "other"
    if kind == "other" and _is_known_to_be_other(file):
        return kind
    if is_yaml(path) and (search_text([file.data], mentions_policy) or file.too_large):
        return kind if opens_object(file.data) else "other"
    is_template = has_template_ending(path) or (b"{{" in file.data and _is_in_chart(tree, path))
    if is_claimed and is_template:
        return TEMPLATE
    return "policy" if target.certain and kind not in DOCUMENT_KINDS else kind


def _is_known_to_be_other(file: PolicyFile) -> bool:
    """Whether a file is a manifest or holds a launch, and so is no policy even when named."""
    data = file.data.replace(b"\0", b"")  # without its NULs, UTF-16 reads like any other
    is_like_policy = b'"files"' in data and b'"network"' in data and b'"apiVersion"' not in data
    holds_policies = b'"apiVersion"' in data and mentions_policy(data)
    return not is_like_policy and (holds_policies or has_mark(data))


def _is_in_chart(tree: Tree, path: str) -> bool:
    folders = upward(folder := os.path.dirname(path), tree.repos.top(folder))
    return any(tree.kind(os.path.join(up, "Chart.yaml")) for up in folders)


def documents_in(tree: Tree, target: Target) -> list[tuple[Kind, PolicyFile]]:
    """The kind and the JSON of each policy in a file, valid or not. Raises OSError."""
    kind, file, content = recognise(tree, target)
    if file:
        return [(kind, file)] if kind in DOCUMENT_KINDS else []
    is_data = is_yaml(target.path) or is_json(target.path)
    text = tree.text(target.path) if is_data and search_text(content, mentions_policy) else ""
    if not (text and is_manifest(target.path, text)):
        return []
    from sharness_lint.formats.embedded.in_yaml import policies_in_yaml

    return [(kind_of(part.file), part.file) for part in policies_in_yaml(text).values()]


def claimed_keys(tree: Tree, path: str, setup: Setup) -> list[Key]:
    """The kind and id of each policy in a file, valid or not. Raises OSError."""
    found = documents_in(tree, Target(path, setup, by_name=is_json(path)))
    return [(kind, document_type(kind).claimed_id(file) or "") for kind, file in found]


def counts_by_content(tree: Tree, target: Target) -> bool:
    """Whether a file that is not called .json may hold a policy. An editor's backup does not."""
    if target.certain:
        return True
    if tree.repos.git(os.path.dirname(target.path)):
        return tree.standing(target.path) == "tracked" or not tree.is_on_disk(target.path)
    return not target.path.endswith(_BACKUP_ENDINGS)


def is_quotable(tree: Tree, target: Target) -> bool:
    """Whether a report may quote a file. A link or a setting must not expose an untracked file."""
    root = target.setup.project.root
    if target.kind == "link":
        is_the_users_own = target.named and not tree.repos.top(os.path.dirname(target.path))
        return is_the_users_own or may_quote(tree, target.path, root)
    return target.named or not target.certain or may_quote(tree, target.path, root)


def source_of(tree: Tree, entry: Entry) -> Source:
    """An entry's file, read again: sources are not kept, since few entries need a position."""
    data = tree.try_read(entry.path, MAX_TEXT_BYTES if entry.fragment else MAX_BYTES)
    return Source() if data is None else source_in(data, entry)


def source_in(data: bytes, entry: Entry) -> Source:
    if not entry.fragment:
        return entry.source(data)
    from sharness_lint.formats.embedded.in_yaml import policies_in_yaml

    return policies_in_yaml(decoded_text(data)).get(entry.fragment, Source())


def is_manifest(path: str, text: str) -> bool:
    """Whether to read the policies inside a file: YAML, or Kubernetes JSON."""
    return is_yaml(path) or (is_json(path) and '"apiVersion"' in text)


def untracked_policies(workspace: Workspace, folder: str) -> Iterator[tuple[str, str | None, str]]:
    """The kind, id and path of each untracked policy below a folder. A bundle's id is None."""
    disk, seen = DiskTree(), workspace.tree.files(folder)
    for path, kind in disk.everything(folder).items():
        is_config = os.path.basename(path) in CONFIG_NAMES
        if path in seen or kind != "file" or not (is_json(path) or is_yaml(path)):
            continue
        setup = workspace.setup_below(folder, os.path.dirname(path))
        if setup.settings.excludes(path):
            continue
        if is_config:
            yield "bundle", None, path
            continue
        with suppress(OSError):
            for key in claimed_keys(disk, path, setup):
                yield *key, path


def explain_skips(workspace: Workspace, folder: str) -> Iterator[str]:
    """A note on the policies in a named folder that git does not list."""
    if paths := [path for _, _, path in untracked_policies(workspace, folder)]:
        some = f"{counted(len(paths), 'policy', 'policies')} such as {relative(paths[0])}"
        why = "which git ignores or spells in another case"
        yield f"skipped {some}, {why}; name a file to check it"


def holding(
    tree: Tree, targets: Sequence[Target], is_found: Callable[[bytes], bool]
) -> list[Target]:
    """The text files whose content satisfies `is_found`."""

    def holds(path: str) -> bool:
        with suppress(OSError):  # the inventory counts the file as not searched
            return search_text(tree.chunks(path), is_found)
        return False

    batches = read_in_batches(tree, targets, lambda batch: [holds(own.path) for own in batch])
    return list(compress(targets, chain.from_iterable(batches)))
