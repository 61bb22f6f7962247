"""The canonical bytes and the hash (section 2 of the standard), for valid policies only."""

import json
from hashlib import sha256

from sharness_lint.formats.v0.values import Policy

# With ASCII keys and integers only, Python's encoder writes exactly what RFC 8785 does.
_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode


def canonical(policy: object) -> bytes:
    return _encode(policy).encode()


def pretty(policy: Policy) -> bytes:
    return json.dumps(policy, ensure_ascii=False, sort_keys=True, indent=2).encode() + b"\n"


def digest(canonical_bytes: bytes) -> str:
    return "sha256:" + sha256(canonical_bytes).hexdigest()
