"""Write COUNT services under DIR, each with a policy and a launch, the same ones every time.

Usage: make_deployment.py DIR COUNT {yaml,levels,services}
"""

import json
import random
import sys
from hashlib import sha256
from pathlib import Path

from make_corpus import make_policy

MANIFEST = """\
apiVersion: v1
kind: ConfigMap
metadata: {{name: {name}}}
data:
  {name}.json: |
{policy}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  labels: {{app: {name}, tier: agents}}
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: agent
          image: agents/{name}:1.4
          command: [sharness-ai, run, --policy, /etc/agents/{name}.json, --expect-hash, "{pin}"]
          args: [--, ./agent]
          volumeMounts: [{{name: policy, mountPath: /etc/agents}}]
      volumes: [{{name: policy, configMap: {{name: {name}}}}}]
"""
DOCKERFILE = """\
FROM python:3.11-slim
WORKDIR /app
COPY policy.json run.sh ./
CMD ["./run.sh"]
"""
SCRIPT = """\
#!/bin/sh
set -e
exec sharness-ai run --policy policy.json --expect-hash {pin} -- python -m agent
"""


def pin_of(policy: object) -> str:
    canonical = json.dumps(policy, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(canonical.encode()).hexdigest()}"


def manifest(number: int, rng: random.Random) -> dict[str, str]:
    policy = make_policy(number, rng)
    lines = "\n".join(f"    {line}" for line in json.dumps(policy, indent=2).splitlines())
    return {".yaml": MANIFEST.format(name=policy["id"], policy=lines, pin=pin_of(policy))}


def service(number: int, rng: random.Random) -> dict[str, str]:
    policy = make_policy(number, rng)
    return {
        "/policy.json": json.dumps(policy, indent=2) + "\n",
        "/run.sh": SCRIPT.format(pin=pin_of(policy)),
        "/Dockerfile": DOCKERFILE,
    }


def level_document(number: int, rng: random.Random) -> dict[str, str]:
    name, level = f"svc-{number:06d}", rng.choice([3, 4, 5])
    sites = [f"api-{rng.randrange(99)}.example.com" for _ in range(rng.randint(1, 4))]
    blanks = {"workspace": f"/work/{name}", "sites": sites}
    members = {
        3: {"id": name, "files": make_policy(number, rng)["files"], "network": {"sites": sites}},
        4: {"id": name, "profile": "coding-agent", "blanks": blanks},
        5: {"contain": {"agent": name, **blanks, "secrets": [], "profile": "coding-agent"}},
    }[level]
    return {".json": json.dumps({"pbp": 1, "level": level, **members}, indent=2) + "\n"}


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    make = {"yaml": manifest, "levels": level_document, "services": service}[sys.argv[3]]
    rng = random.Random(1)
    for number in range(int(sys.argv[2])):
        for ending, text in make(number, rng).items():
            path = Path(sys.argv[1], f"policies/svc-{number:06d}{ending}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
