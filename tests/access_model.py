"""Small policies, and a model that lists every single right of one."""

from itertools import product

from hypothesis import strategies as st
from strategies import policies

NAMES = ("a", "a-b", "ab")
# "new" stands for any name that no entry mentions.
UNIVERSE = [parts for depth in range(4) for parts in product((*NAMES, "new"), repeat=depth)]
small_policies = policies(
    path=st.lists(st.sampled_from(NAMES), max_size=2).map(lambda parts: "/" + "/".join(parts)),
    ports=st.integers(1, 3),
    caps=st.integers(0, 2),
)


def rights(value):
    found = set()
    for access, entries in value["files"].items():
        for entry in entries:
            top = tuple(filter(None, entry.split("/")))
            below = [parts for parts in UNIVERSE if parts[: len(top)] == top]
            found |= {(right, parts) for right in (access, "read") for parts in below}
    if value["network"] != "none":
        found |= {"udp", *value["network"]["connect_tcp_ports"]}
    process = value.get("process", {})
    found |= {("memory", n) for n in range(process.get("max_memory_mb") or 9)}
    return found | {("pids", n) for n in range(process.get("max_pids", 9))}
