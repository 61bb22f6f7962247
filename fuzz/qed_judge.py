"""Start qed in each folder named on standard input, and print what it made of it as JSON.

against_qed.py runs this with a Python that has qed.
"""

import copy
import json
import os
import sys
from functools import lru_cache
from pathlib import Path

import yaml
from qed import runtime
from qed.core.policy.loader import baseline_pack_dir
from qed.infra.keys.file import FileSigner
from qed.infra.storage import postgres

NOT_SECTIONS = {"instance_id", "mode", "default_verdict", "policies"}


def judge(folder):
    os.chdir(folder)
    Path(".qed").mkdir(exist_ok=True)
    try:
        session = runtime.open_session(config_path=Path("qed.yaml"))
    except Exception as error:
        return {"error": ascii(error)[:300]}
    session.close()
    config = session.config
    sections = yaml.safe_dump(config.model_dump(exclude=NOT_SECTIONS))
    return {"hash": session.bundle.hash, "mode": config.mode, "all": sections}


if __name__ == "__main__":
    # A key and a database server are not a repository's to provide, so both are stood in for.
    signer = FileSigner.generate()
    runtime.open_signer = lambda config, directory: signer
    postgres.PostgresStore = lambda url: runtime.SqliteStore(Path(".qed/stand-in.db"))
    # qed parses its own pack at every start.
    parse = lru_cache(maxsize=200)(yaml.safe_load)
    yaml.safe_load = lambda text: copy.deepcopy(parse(text))
    for line in sys.stdin:
        print(json.dumps({"pack": str(baseline_pack_dir()), **judge(line.rstrip("\n"))}))
