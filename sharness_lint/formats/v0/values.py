"""The plain values that rules work on, whichever syntax they were read from."""

from typing import Any, Final

Policy = dict[str, Any]

MAX_BYTES: Final = 1 << 20
MAX_INTEGER: Final = 2**53 - 1
PATH_LISTS: Final = ("read", "write", "exec")
PORTS: Final = ("network", "connect_tcp_ports")  # the pointer to them
CAPS: Final = ("max_memory_mb", "max_pids")

# Stands for a value that is computed, or whose fault is already reported. Rules pass over it.
UNKNOWN: Final = object()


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
