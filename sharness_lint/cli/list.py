"""`sharness-lint list`"""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.console import write
from sharness_lint.cli.results import print_notes
from sharness_lint.core.paths import relative
from sharness_lint.core.text import counted, quoted, short_hash, visible, word
from sharness_lint.engine.list import Answer, Filter, query
from sharness_lint.formats.v0.shape import normalised
from sharness_lint.formats.v0.values import PATH_LISTS
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.revisions import commit_of
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Workspace
from sharness_lint.report.json import dump

_UNJUDGED_SHOWN = 5
_WIDEST_COLUMN = 48


def main(arguments: Sequence[str]) -> int:
    about = "List the policies of the project here. With filters, only those that meet them all."
    parser = Parser("list", "", about)
    shared: dict[str, Any] = {"dest": "filters", "default": [], "action": "append"}
    for access in PATH_LISTS:
        help = f"those that can {'run' if access == 'exec' else access} this, or anything below it"
        read = partial(_path, access)
        parser.add_argument(f"--{access}", metavar="PATH", type=read, help=help, **shared)
    help = "those that can connect to this TCP port"
    parser.add_argument("--port", metavar="N", type=_port, help=help, **shared)
    parser.add_argument("--rev", metavar="REV", help="ask of this revision, not of the disk")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parsed = parser.parse(arguments)
    if parsed.operands:
        parser.error("it takes no names; to ask who can reach a path, use --read PATH")
    tree: Tree = DiskTree()
    if parsed.rev is not None:
        git = DiskTree().require_git(os.getcwd(), "--rev")
        tree = RevisionTree(git, commit_of(git, parsed.rev, "revision"))
    workspace = Workspace(tree, is_history=parsed.rev is not None)
    discovery = Discovery(workspace)
    discovery.add_folder(workspace.site(os.getcwd()).project.root)
    answer = query(discovery, parsed.filters, options_from(parsed))
    print_notes(answer.notes)
    write(sys.stdout, _json(answer) if parsed.format == "json" else _text(answer))
    if parsed.format == "json" and answer.unjudged:
        write(sys.stderr, _unjudged(answer))
    return 0


def _path(access: str, text: str) -> Filter:
    clean = normalised(text) if text.startswith("/") else None
    if not clean:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not an absolute path without ..")
    return access, clean


def _port(text: str) -> Filter:
    if not (text.isdecimal() and len(text) <= 5 and 1 <= int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a port from 1 to 65535")
    return "port", int(text)


def _json(answer: Answer) -> str:
    policies = [
        {
            "id": entry.id,
            "kind": entry.kind,
            "path": relative(entry.path),
            "hash": entry.hash,
            "locked": is_locked,
            "because": because,
            **({"ceiling": True} if is_ceiling else {}),
        }
        for entry, is_locked, because, is_ceiling in answer.policies
    ]
    return dump({"version": 1, "policies": policies, "unjudged": len(answer.unjudged)})


def _text(answer: Answer) -> str:
    rows = [
        (
            _cell(entry.id),
            "ceiling" if is_ceiling else entry.kind,
            _cell(relative(entry.path)),
            short_hash(entry.hash).removeprefix("sha256:"),
        )
        for entry, _, _, is_ceiling in answer.policies
    ]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    lines = []
    for row, (_, is_locked, because, _) in zip(rows, answer.policies, strict=True):
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        lines.append("  ".join((*cells, "locked" if is_locked else "not locked")))
        lines += [f"    {visible(text)}" for text in because]
    lines.append(f"{counted(len(rows), 'policy', 'policies')}.")
    return "\n".join(lines) + "\n" + (_unjudged(answer) if answer.unjudged else "")


def _cell(text: str) -> str:
    """One word. At the start of a line, GitHub's runner would take `::` for a command."""
    return visible(quoted(text) if text.startswith("::") else word(text))


def _unjudged(answer: Answer) -> str:
    names = [_cell(relative(path)) for path in answer.unjudged[:_UNJUDGED_SHOWN]]
    more = ", ..." if len(answer.unjudged) > len(names) else ""
    count = counted(len(answer.unjudged), "policy", "policies")
    return f"Could not judge {count}: {', '.join(names)}{more}\n"
