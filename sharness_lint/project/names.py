"""The files that are known by their names, or by their first bytes."""

import os
import re

LOCK_NAME = "policies.lock"
OWN_FILE, SHARED_FILE = "sharness-lint.toml", "pyproject.toml"
MARKER_NAMES = (LOCK_NAME, OWN_FILE, SHARED_FILE)  # they can start a project
CONFIG_NAMES = ("qed.yaml", "qed.yml")
YAML_ENDINGS = (".yaml", ".yml")

LOCK_HEADER = b"# Written by `sharness-lint lock`"
MAX_TEXT_BYTES = 16 << 20  # of a file that is searched for pins, launches or policies
_TEMPLATE_ENDINGS = r"\.(?:tpl|tmpl|gotmpl|template|tftpl|j2|jinja2?|erb|in)(?:\.|$)"
DRAFT_START, DRAFT_ENDING = ".sharness-lint-", ".tmp"
_LFS_VERSION = b"version https://git-lfs.github.com/spec/"
_LARGEST_POLICY = 1 << 20


def is_draft(path: str) -> bool:
    """Whether a file is one that a killed write left behind."""
    return path.endswith(DRAFT_ENDING) and os.path.basename(path).startswith(DRAFT_START)


def has_template_ending(path: str) -> bool:
    return re.search(_TEMPLATE_ENDINGS, os.path.basename(path).lower()) is not None


def is_json(path: str) -> bool:
    return path[-len(".json") :].lower() == ".json"


def is_lock(path: str) -> bool:
    return path.endswith(os.sep + LOCK_NAME)


def is_yaml(path: str) -> bool:
    return path[-len(".yaml") :].lower().endswith(YAML_ENDINGS)


def is_lfs_pointer(data: bytes) -> bool:
    """Whether Git LFS keeps a file here that is small enough to be a policy."""
    pointer = data.startswith(_LFS_VERSION) and re.search(rb"(?m)^size (\d{1,20})\r?$", data)
    return bool(pointer and int(pointer[1]) <= _LARGEST_POLICY)


def is_our_lock(data: bytes) -> bool:
    """Whether a policies.lock has our header or conflict markers, or nothing to lose."""
    start = data[:4096].replace(b"\0", b"")  # without its NULs, UTF-16 reads like any other
    return LOCK_HEADER in start or b"\n<<<<<<<" in b"\n" + data or not data.strip()
