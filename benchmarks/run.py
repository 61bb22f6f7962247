"""Time sharness-lint against its peers, and print the table of docs/performance.md.

Usage: python3 benchmarks/run.py WORK_FOLDER [CASE...]

It installs this checkout and the peers under WORK_FOLDER, and keeps the corpora there for the next
run. The case `qed` needs Python 3.12 or later, and `editor` needs npm.
"""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from bench import HERE, SCHEMA, Bench, call
from editor import session
from measure import Command, in_turn, peak_mib

FIRST = "policies/team-0000/svc-000000.json"

Row = tuple[str, Command, str, Command, int]  # the work, ours, the peer's name, the peer, rounds


def json_files(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.json"))


def one(bench: Bench) -> Iterator[Row]:
    folder = bench.corpus(1)
    ours, check_json = bench.lint(folder, FIRST), bench.peer("check-json", folder, FIRST)
    yield "One policy", ours, "check-json", check_json, 60


def many(bench: Bench) -> Iterator[Row]:
    folder = bench.corpus(10_000)
    ours, fast = bench.lint(folder), bench.sourcemeta(folder, "--fast")
    yield "10,000, clean", ours, "Sourcemeta", bench.sourcemeta(folder), 41
    yield "10,000, clean", ours, "Sourcemeta `--fast`", fast, 21


def irregular(bench: Bench) -> Iterator[Row]:
    maker = HERE / "make_irregular.py"
    folder = bench.repository("irregular", lambda at: call(sys.executable, maker, at, 10_000))
    ours = bench.lint(folder)._replace(says="10,000 policies against the lock")
    yield "10,000 irregular, in 900 folders", ours, "Sourcemeta", bench.sourcemeta(folder), 11


def nested(bench: Bench) -> Iterator[Row]:
    def fill(folder: Path) -> None:
        call(sys.executable, HERE / "make_corpus.py", folder, 500)
        for path in list(folder.glob("policies/*/*.json")):
            (project := path.with_suffix("")).mkdir()
            (project / "sharness-lint.toml").write_text("lock = true\n")
            path.rename(project / "policy.json")

    ours, flat = bench.lint(bench.repository("nested", fill)), bench.lint(bench.corpus(500))
    yield "500 nested projects", ours, "one project of 500", flat, 11


def api(bench: Bench) -> Iterator[Row]:
    folder, each = bench.corpus(10_000), "for path in pathlib.Path().rglob('*.json'): "
    check = "assert not sharness_lint.check_bytes(path.read_bytes())"
    script = f"import pathlib, sharness_lint\n{each}{check}"
    peer_script = (
        "import json, jsonschema, pathlib, sys\n"
        "validator = jsonschema.Draft202012Validator(json.load(open(sys.argv[1])))\n"
        f"{each}validator.validate(json.loads(path.read_bytes()))"
    )
    ours = Command([str(bench.ours / "python"), "-c", script], folder)
    theirs = bench.peer("python", folder, "-c", peer_script, SCHEMA)
    yield "`check_bytes` on 10,000", ours, "Python's jsonschema", theirs, 3


def refused(bench: Bench) -> Iterator[Row]:
    folder = bench.edited("refused", b'"/etc/ssl"', b'"etc/ssl"')
    ours = bench.lint(folder)._replace(status=1, says="10,000 errors")
    theirs = bench.sourcemeta(folder, "--continue")._replace(status=2)
    yield "10,000, each refused", ours, "Sourcemeta `--continue`", theirs, 5


def changed(bench: Bench) -> Iterator[Row]:
    folder = bench.edited("widened", b'"/etc/ssl"', b'"/"')
    ours = bench.lint(folder)._replace(status=1, says="10,000 errors and")
    yield "10,000, each changed, with a warning", ours, "Sourcemeta", bench.sourcemeta(folder), 7


def fix(bench: Bench) -> Iterator[Row]:
    folder, restore = bench.edited("fixed", b"", b""), ("git", "checkout", "--quiet", ".")
    ours = bench.lint(folder, "--fix")._replace(says="10,000 rewritten", before=restore)
    peer = bench.peer("pretty-format-json", folder, "--autofix", *json_files(folder))
    theirs = peer._replace(status=1, before=restore)
    yield "`--fix` rewrites 10,000", ours, "`pretty-format-json`", theirs, 5


def named(bench: Bench) -> Iterator[Row]:
    large, small = (bench.lint(bench.corpus(count), FIRST) for count in (10_000, 1))
    yield "One named file, with a lock of 10,000", large, "a lock of one", small, 21
    large, small = (
        bench.lint(bench.corpus(count), "hash", "--locked", "svc-000000")._replace(says="sha256:")
        for count in (10_000, 1)
    )
    yield "`hash --locked`, with a lock of 10,000", large, "a lock of one", small, 21


def review(bench: Bench) -> Iterator[Row]:
    folder = bench.edited("reviewed", b"/srv/svc-000000/data-0", b"/srv/other")
    ours = bench.lint(folder, "review", "--base", "HEAD")._replace(says="/srv/other")
    clean = bench.lint(bench.corpus(10_000))
    yield "`review --base`, one change in 10,000", ours, "our clean run", clean, 5


def ci(bench: Bench) -> Iterator[Row]:
    for count in (30, 10_000):
        folder = bench.edited(f"ci-{count}", b"/srv/svc-000000/data-0", b"/srv/other", count)
        call(program := bench.ours / "sharness-lint", "lock", cwd=folder)
        ours = bench.lint(folder, "ci", "--base", "HEAD")._replace(says="/srv/other")
        both = '"$0" lock --check --base HEAD && "$0" review --base HEAD'
        theirs = Command(["sh", "-c", both, str(program)], folder)
        yield f"`ci`, one change in {count:,}", ours, "`lock --check` and `review`", theirs, 11


def verify(bench: Bench) -> Iterator[Row]:
    for count in (30, 10_000):
        folder = bench.corpus(count)
        ours = bench.lint(folder, "verify", "--lock", "policies.lock", "policies")
        work = f"`verify`, {count:,}"
        yield work, ours._replace(says="Verified"), "our clean run", bench.lint(folder), 11


def yaml(bench: Bench) -> Iterator[Row]:
    for count in (30, 1000):
        folder = bench.deployment("yaml", count)
        names = (str(path) for path in folder.glob("policies/*"))
        peer = bench.peer("check-yaml", folder, "--allow-multiple-documents", *names)
        yield f"{count:,} policies in manifests", bench.lint(folder), "check-yaml", peer, 7


def services(bench: Bench) -> Iterator[Row]:
    check, gate = ("lock", "--check"), ("ci", "--base", "HEAD")
    required = '[[guardrails]]\\npinned = true\\nconfine = ["agent.py", "claude"]'
    moved = "sed -i s,/data-0,/other, policies/*/policy.json && $0 lock --update-pins"
    work = {
        "`lock --check`": ("clean", "", check, "no problems"),
        "`ci`, every `FROM` changed": (
            "from",
            "sed -i s/3.11/3.12/ */*/Dockerfile",
            gate,
            "Passed",
        ),
        "`ci`, every script edited": ("edit", "sed -i s/set/ulimit/ */*/run.sh", gate, "risky"),
        "`ci`, a new write in each, weighed in context": ("write", moved, gate, "/other"),
        "`list --launches`": ("clean", "", ("list", "--launches"), "launches."),
        "`pinned` and `confine`": (
            "rail",
            f"printf '{required}' >sharness-lint.toml",
            check,
            "no prob",
        ),
    }
    for count in (200, 2000):
        for title, (name, edit, arguments, says) in work.items():
            folder = bench.services(name, count, edit)
            ours = bench.lint(folder, *arguments)._replace(says=says)
            peer = bench.peer("check-json", folder, *json_files(folder))
            yield (
                f"{count:,} services: {title}",
                ours,
                "check-json",
                peer,
                11 if count == 200 else 3,
            )


def levels(bench: Bench) -> Iterator[Row]:
    for count in (30, 10_000):
        ours, plain = bench.lint(bench.deployment("levels", count)), bench.lint(bench.corpus(count))
        yield f"{count:,} level documents", ours, "as many v0 policies", plain, 11


def bundles(bench: Bench) -> Iterator[Row]:
    def project(count: int) -> Command:
        folder = bench.work / f"bundles-{count}"
        if not folder.exists():
            call(sys.executable, HERE / "make_bundles.py", folder, count)
            call(bench.ours / "sharness-lint", "lock", cwd=folder)
        return bench.lint(folder)

    yield "50 bundles of 20 rules", project(50), "one such bundle", project(1), 7


def log(bench: Bench) -> Iterator[Row]:
    clean, folder = bench.corpus(200), bench.work / "history"
    if not folder.exists():
        call("git", "init", "--quiet", "--initial-branch=story", folder)
        maker = [sys.executable, HERE / "make_history.py", clean / "policies.lock", "1000"]
        stream = subprocess.check_output([*map(str, maker)])
        subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream, check=True)
        call("git", "reset", "--quiet", "--hard", cwd=folder)
    ours = bench.lint(folder, "log", "svc-000007")._replace(says="still approved")
    peer = Command(["git", "log", "--patch", "policies.lock"], folder)
    yield "`log`, 1,000 commits of 200 policies", ours, "`git log --patch`", peer, 3


def editor(bench: Bench) -> None:
    """Print the rows of the language server. The peer needs Node.js."""
    node = bench.work / "node"
    call("npm", "install", "--silent", "--prefix", node, "vscode-langservers-extracted@4.10.0")
    peer = [str(node / "node_modules/.bin/vscode-json-language-server"), "--stdio"]
    ours = [str(bench.ours / "sharness-lint"), "server"]
    for count, step, work in (
        (1, 0, "Server, start to first diagnostic"),
        (10_000, 0, "Server, first diagnostic among 10,000"),
        (10_000, 1, "Server, an edit among 10,000"),
    ):
        folder = bench.corpus(count)
        pairs = [
            (session(ours, folder, FIRST), session(peer, folder, FIRST, SCHEMA)) for _ in range(7)
        ]
        mine, other = (median(pair[side][step] for pair in pairs) for side in (0, 1))
        timing = mine, other, median(a[step] / b[step] for a, b in pairs)
        print_row(work, "VS Code's JSON server", timing, (pairs[0][0].mib, pairs[0][1].mib))


def huge(bench: Bench) -> Iterator[Row]:
    ours, smaller = (bench.lint(bench.corpus(count)) for count in (100_000, 10_000))
    yield "100,000 policies", ours, "our 10,000", smaller, 5


def hook(bench: Bench) -> Iterator[Row]:
    folder = bench.corpus(30, unrelated=20_000)
    ours = bench.lint(folder, "hook", "check", FIRST)._replace(says="")
    check_json = bench.peer("check-json", folder, *json_files(folder))
    yield "Hook, 30 among 20,000 JSON files", ours, "check-json", check_json, 11


def flake8(bench: Bench) -> Iterator[Row]:
    library = Path(sysconfig.get_path("stdlib"))
    skipped = "--exclude=site-packages,test,tests,idle_test"
    arguments = ("--isolated", "--exit-zero", "--quiet", skipped, ".")
    ours = Command([str(bench.ours / "flake8"), *arguments], library)
    alone = bench.peer("flake8", library, *arguments)
    yield "flake8 on the standard library", ours, "flake8 alone", alone, 5


def qed(bench: Bench) -> Iterator[Row]:
    programs = bench.environment("qed", str(HERE.parent), "valqore-qed==1.0.0")
    folder = shutil.copytree(
        HERE.parent / "examples/qed", bench.work / "bundle", dirs_exist_ok=True
    )
    call(programs / "sharness-lint", "lock", cwd=folder)
    ours = Command([str(programs / "sharness-lint")], folder, says="against the lock: no problems")
    theirs = Command([str(programs / "qed"), "policy", "lint", "--policy", "rules"], folder)
    yield "A bundle with the built-in pack", ours, "`qed policy lint`", theirs, 11


CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    case.__name__: case
    for case in (
        one,
        many,
        irregular,
        nested,
        api,
        refused,
        changed,
        fix,
        named,
        review,
        ci,
        verify,
        yaml,
        services,
        levels,
        bundles,
        log,
        huge,
        hook,
        flake8,
        qed,
    )
}


def print_row(
    work: str, peer: str, timing: tuple[float, float, float], memory: tuple[float, float]
) -> None:
    mine, other = (f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f} ms" for seconds in timing[:2])
    cells = work, mine, peer, other, f"{timing[2]:.2f}", "{:.0f} / {:.0f}".format(*memory)
    print(f"| {' | '.join(cells)} |", flush=True)


def main(work: Path, names: list[str]) -> None:
    bench = Bench(work)
    print("| Work | Ours | Against | Theirs | Ratio | Peak MiB, ours / theirs |")
    print("|---|---|---|---|---|---|")
    usable = [name for name in CASES if name != "qed" or sys.version_info >= (3, 12)]
    for name in names or [*usable, *(["editor"] if shutil.which("npm") else [])]:
        if name == "editor":
            editor(bench)
            continue
        for title, ours, peer, theirs, rounds in CASES[name](bench):
            timing = in_turn(ours, theirs, rounds)
            print_row(title, peer, timing, (peak_mib(ours), peak_mib(theirs)))


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= {*CASES, "editor"}:
        sys.exit(f"{__doc__}\nCases: {' '.join(CASES)} editor")
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
