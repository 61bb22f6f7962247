#!/usr/bin/env python3
"""Print a `git fast-import` stream of COUNT commits, each of which changes one hash in LOCK.

Usage: make_history.py LOCK COUNT
"""

import re
import sys
from hashlib import sha256
from pathlib import Path


def main(lock: bytes, count: int) -> None:
    hashes = re.findall(rb"sha256:([0-9a-f]{64})", lock)
    for number in range(count):
        turn, new = number % len(hashes), sha256(b"%d" % number).hexdigest().encode()
        lock, hashes[turn] = lock.replace(hashes[turn], new), new
        sys.stdout.buffer.write(
            b"commit refs/heads/story\ncommitter bench <bench@example.invalid> %d +0000\n"
            b"data 1\nx\nM 644 inline policies.lock\ndata %d\n%b\n" % (number + 1, len(lock), lock)
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).read_bytes(), int(sys.argv[2]))
