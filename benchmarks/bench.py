"""The installed programs, and the folders that they are timed on."""

import json
import platform
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from measure import Command

HERE = Path(__file__).resolve().parent
SCHEMA = str(HERE.parent / "sharness_lint/formats/v0/policy-v0.schema.json")
PEERS = ("pre-commit-hooks", "sourcemeta-jsonschema", "flake8", "jsonschema")


def call(*arguments: object, cwd: Path = HERE) -> None:
    subprocess.run([*map(str, arguments)], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


class Bench:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.peers = self.environment("peers", *PEERS)
        self.ours = self.environment("ours", f"{HERE.parent}[flake8]")

    def environment(self, name: str, *packages: str) -> Path:
        if not (self.work / name).exists():
            call(sys.executable, "-m", "venv", self.work / name)
        call(self.work / name / "bin/pip", "install", "--quiet", *packages)
        return self.work / name / "bin"

    def repository(self, name: str, fill: Callable[[Path], None]) -> Path:
        """A folder that is filled, locked and committed, unless an earlier run left it."""
        folder = self.work / name
        if not folder.exists():
            fill(folder)
            call("git", "init", "--quiet", cwd=folder)
            call("git", "add", "--all", cwd=folder)  # YAML counts only once it is tracked
            call(self.ours / "sharness-lint", "lock", cwd=folder)
            call("git", "add", "--all", cwd=folder)
            identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
            call("git", *identity, "-c", "gc.auto=0", "commit", "--quiet", "-m", "x", cwd=folder)
        return folder

    def corpus(self, policies: int, unrelated: int = 0) -> Path:
        def fill(folder: Path) -> None:
            call(sys.executable, HERE / "make_corpus.py", folder, policies)
            for number in range(unrelated):
                path = folder / f"data/{number // 100}/{number}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps({"name": f"n{number}", "values": list(range(40))}))

        return self.repository(f"corpus-{policies}-{unrelated}", fill)

    def deployment(self, kind: str, count: int) -> Path:
        def fill(folder: Path) -> None:
            call(sys.executable, HERE / "make_deployment.py", folder, count, kind)

        return self.repository(f"{kind}-{count}", fill)

    def edited(self, name: str, old: bytes, new: bytes, policies: int = 10_000) -> Path:
        """A corpus with some text replaced in its policies, but not in its lock."""
        folder = self.work / name
        if not folder.exists():
            call("git", "clone", "--quiet", self.corpus(policies), folder)
            for path in folder.glob("policies/*/*.json"):
                if old != new and old in (data := path.read_bytes()):
                    path.write_bytes(data.replace(old, new))
        return folder

    def services(self, name: str, count: int, edit: str = "") -> Path:
        """Services with pinned scripts, after a shell command has edited them."""
        folder = self.work / f"services-{name}-{count}"
        if not folder.exists():
            call("git", "clone", "--quiet", self.deployment("services", count), folder)
            call("sh", "-ec", edit, self.ours / "sharness-lint", cwd=folder)
        return folder

    def lint(self, folder: Path, *arguments: str) -> Command:
        command = [str(self.ours / "sharness-lint"), *arguments]
        return Command(command, folder, says="against the lock: no problems")

    def peer(self, program: str, folder: Path, *arguments: str) -> Command:
        return Command([str(self.peers / program), *arguments], folder)

    def sourcemeta(self, folder: Path, *flags: str) -> Command:
        machine = platform.machine().replace("aarch64", "arm64")
        (binary,) = self.peers.parent.rglob(f"jsonschema-linux-{machine}")
        binary.chmod(0o755)
        return Command([str(binary), "validate", *flags, SCHEMA, "policies"], folder)
