"""The plain values that rules work on, and a valid policy's canonical bytes and hash."""

import json
import sys
from importlib import import_module
from typing import Any, Final

Policy = dict[str, Any]

MAX_BYTES: Final = 1 << 20
MAX_INTEGER: Final = 2**53 - 1
PATH_LISTS: Final = ("read", "write", "exec")
PORTS: Final = ("network", "connect_tcp_ports")  # the pointer to them
CAPS: Final = ("max_memory_mb", "max_pids")

# Stands for a value that is computed, or whose fault is already reported. Rules pass over it.
UNKNOWN: Final = object()
# hashlib loads OpenSSL, which would add a tenth to the benchmark row "One policy".
try:
    _sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:  # a Python that was built without its own
    _sha256 = import_module("hashlib").sha256

# With ASCII keys and integers only, Python's encoder writes exactly what RFC 8785 does.
_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode


class OpenObject(dict[str, Any]):
    """An object that may have more keys than can be seen, so none is missing."""


def identical(first: object, second: object) -> bool:
    """Deep equality that tells 1 from true, at any depth."""
    pairs: list[tuple[Any, Any]] = [(first, second)]
    while pairs:
        left, right = pairs.pop()
        if type(left) is not type(right) or left is UNKNOWN:
            return False
        if isinstance(left, dict):
            if left.keys() != right.keys():
                return False
            pairs += ((value, right[key]) for key, value in left.items())
        elif isinstance(left, list):
            if len(left) != len(right):
                return False
            pairs += zip(left, right, strict=True)
        elif left != right:
            return False
    return True


def canonical(policy: object) -> bytes:
    return _encode(policy).encode()


def pretty(policy: Policy) -> bytes:
    return json.dumps(policy, ensure_ascii=False, sort_keys=True, indent=2).encode() + b"\n"


def digest(canonical_bytes: bytes) -> str:
    return f"sha256:{_sha256(canonical_bytes).hexdigest()}"
