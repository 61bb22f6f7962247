"""Fuzz one of the readers with atheris.

Usage: python fuzz/run.py {scanner,lock,bundle,level,text} CORPUS_FOLDER [libFuzzer options]

The folder is seeded from this repository's own data, and keeps what the fuzzer finds.
"""

import sys
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parent.parent
SEEDS = {
    "scanner": "vectors/policy-v0/vectors/*.json",
    "lock": "tests/data/*/policies.lock",
    "bundle": "vectors/qed/**/*.yaml",
    "level": "fuzz/seeds/level/*",
    "text": "fuzz/seeds/text/*",
}

if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in SEEDS:
        sys.exit(__doc__)
    target, corpus = sys.argv[1], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sorted(ROOT.glob(SEEDS[target]))):
        (corpus / f"seed-{number}").write_bytes(seed.read_bytes())

    sys.path.append(str(ROOT / "tests"))
    with atheris.instrument_imports(include=["sharness_lint", "yaml", "invariants"]):
        import invariants

        # They are imported late otherwise, uninstrumented.
        import sharness_lint.formats.embedded.in_yaml
        import sharness_lint.formats.levels.entry
        import sharness_lint.formats.v0.scanner
        import sharness_lint.formats.v0.well_formed
        import sharness_lint.launches.parts.documents  # noqa: F401

    atheris.Setup([sys.argv[0], *sys.argv[2:]], getattr(invariants, target))
    atheris.Fuzz()
