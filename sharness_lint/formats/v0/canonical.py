"""The canonical bytes and the hash (section 2 of the standard), for valid policies only."""

import json
import sys
from importlib import import_module

from sharness_lint.formats.v0.values import Policy

# hashlib loads OpenSSL, which would add a tenth to the benchmark row "One policy".
try:
    _sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:  # a Python that was built without its own
    _sha256 = import_module("hashlib").sha256

# With ASCII keys and integers only, Python's encoder writes exactly what RFC 8785 does.
_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode


def canonical(policy: object) -> bytes:
    return _encode(policy).encode()


def pretty(policy: Policy) -> bytes:
    return json.dumps(policy, ensure_ascii=False, sort_keys=True, indent=2).encode() + b"\n"


def digest(canonical_bytes: bytes) -> str:
    return f"sha256:{_sha256(canonical_bytes).hexdigest()}"
