"""Write COUNT services under DIR, each with a policy and a launch, the same ones every time.

Usage: make_deployment.py DIR COUNT {yaml,levels}
"""

import json
import random
import sys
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
          command: [sharness-ai, run, --policy, /etc/agents/{name}.json, --, ./agent]
          volumeMounts: [{{name: policy, mountPath: /etc/agents}}]
      volumes: [{{name: policy, configMap: {{name: {name}}}}}]
"""


def manifest(number: int, rng: random.Random) -> str:
    policy = make_policy(number, rng)
    lines = json.dumps(policy, indent=2).splitlines()
    return MANIFEST.format(name=policy["id"], policy="\n".join(f"    {line}" for line in lines))


def level_document(number: int, rng: random.Random) -> str:
    name, level = f"svc-{number:06d}", rng.choice([3, 4, 5])
    sites = [f"api-{rng.randrange(99)}.example.com" for _ in range(rng.randint(1, 4))]
    blanks = {"workspace": f"/work/{name}", "sites": sites}
    members = {
        3: {"id": name, "files": make_policy(number, rng)["files"], "network": {"sites": sites}},
        4: {"id": name, "profile": "coding-agent", "blanks": blanks},
        5: {"contain": {"agent": name, **blanks, "secrets": [], "profile": "coding-agent"}},
    }[level]
    return json.dumps({"pbp": 1, "level": level, **members}, indent=2) + "\n"


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    make, ending = {"yaml": (manifest, "yaml"), "levels": (level_document, "json")}[sys.argv[3]]
    (folder := Path(sys.argv[1], "policies")).mkdir(parents=True)
    rng = random.Random(1)
    for number in range(int(sys.argv[2])):
        (folder / f"svc-{number:06d}.{ending}").write_text(make(number, rng))
