#!/usr/bin/env python3
"""Write COUNT valid v0 policies under DIR/policies that have little in common.

Sizes, paths, key order, escapes and layout all vary, and about one in twenty has a warning.

Usage: make_irregular.py DIR COUNT
"""

import json
import random
import sys
from pathlib import Path

PLACES = (
    *("/srv", "/opt", "/data", "/mnt/vol.1", "/var/lib", "/var/log", "/var/cache", "/tmp"),
    *("/home/build/work", "/run/app"),
)
READ_ONLY = ("/etc", "/usr/share", "/usr/lib/python3.12", "/usr/local/lib")
NAMES = ("cache", "v1.2", "settings.toml", ".state", "Año", "with space", "out", "lib64", "日誌")


def make_path(rng: random.Random, places: tuple[str, ...]) -> str:
    names = rng.choices(NAMES, k=rng.randint(0, 3))
    return "/".join([rng.choice(places), f"app{rng.getrandbits(20):x}", *names])


def make_policy(number: int, rng: random.Random) -> dict[str, object]:
    size = int(rng.lognormvariate(1.3, 0.9))
    files = {
        "read": [make_path(rng, PLACES + READ_ONLY) for _ in range(size + 1)],
        "write": [make_path(rng, PLACES) for _ in range(size // 3)],
        "exec": rng.sample(["/usr/bin", "/usr/lib", "/lib", "/bin", "/opt/tool/bin"], 3),
    }
    if rng.random() < 0.05:
        files["write"].append("/tmp")
    ports = rng.sample(range(11_000, 40_000), rng.randint(0, 4))
    required = {
        "pbp": 1,
        "id": f"{rng.choice(NAMES)}/{number}",
        "files": files,
        "network": {"connect_tcp_ports": ports} if ports else "none",
    }
    optional = {
        "notes": 'Runs "nightly".\n' * rng.randint(0, 9),
        "layer": "session",
        "process": {"max_pids": rng.randint(1, 999)},
    }
    members = [*required.items(), *rng.sample(list(optional.items()), rng.randint(0, 3))]
    rng.shuffle(members)
    return dict(members)


def main(root: Path, count: int) -> None:
    rng = random.Random(1)
    for number in range(count):
        folder = root / "policies" / f"{rng.randrange(30)}/{rng.randrange(30)}"
        folder.mkdir(parents=True, exist_ok=True)
        indent, escaped = rng.choice([None, 2, 4, "\t"]), rng.random() < 0.5
        text = json.dumps(make_policy(number, rng), indent=indent, ensure_ascii=escaped)
        newline = rng.choice(["\n", "\n", "\r\n"])
        (folder / f"{number}.json").write_text(text, encoding="utf-8", newline=newline)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]))
