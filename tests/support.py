"""A scratch project, and the installed command run in it."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import resident

ROOT = Path(__file__).resolve().parent.parent
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes or a POSIX shell")


_READ_AT_START = re.compile("PYTHON(?!PATH)|LANG|LC_|TZ")  # resident.py follows PYTHONPATH
_SCRIPTS = sysconfig.get_path("scripts")
IS_WINE = "RELAY" in os.environ  # .ci/wine/run sets it


def environment(**extra):
    """Ours, less whatever would tie a child to the surrounding repository, hook or terminal."""
    outside = ("GIT_", "PRE_COMMIT", "GITHUB_", "GITLAB_", "CI_", "SHARNESS_LINT_")
    outside += ("NO_COLOR", "FORCE_COLOR", "PYTHONDONTWRITE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(outside)}
    return {
        **kept,
        "PATH": _SCRIPTS + os.pathsep + kept["PATH"],
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_PARAMETERS": "'maintenance.auto=false' 'core.fsync=none'",  # for speed
        "PIP_COMPILE": "0",  # Python then compiles only the modules that a test imports
        **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
        **extra,
    }


def policy(name, **changes):
    files = {key: changes.pop(key) for key in ("read", "write", "exec") if key in changes}
    members = {"pbp": 1, "id": name, "files": files or {"read": ["/srv"]}, "network": "none"}
    return json.dumps({**members, **changes}, indent=2, ensure_ascii=False) + "\n"


def assert_snapshot(name, text):
    """UPDATE_SNAPSHOTS=1 rewrites the snapshot; read the diff before committing it."""
    snapshot = ROOT / "tests/data/snapshots" / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_bytes(text.encode())
    assert text == snapshot.read_bytes().decode()


class Result:
    def __init__(self, done):
        self.status = done.returncode
        self.raw = done.stdout
        self.out = done.stdout.decode(errors="replace")
        self.err = done.stderr.decode(errors="replace")
        self.text = self.out + self.err
        assert "Traceback" not in self.text and "internal error" not in self.text, self.text

    def __repr__(self):
        return f"status {self.status}\n{self.text}"


class Folder:
    def __init__(self, path, **variables):
        self.path = path
        self.variables = variables
        path.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, content):
        target = self / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return target

    def link(self, name, target):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).unlink(missing_ok=True)
        (self / name).symlink_to(target)

    def read(self, name):
        return (self / name).read_bytes().decode()

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def run(self, *command, cwd=".", stdin=b"", env=None, **options):
        variables = environment(**{**self.variables, **(env or {})})
        if os.name == "nt" and not options.get("shell"):  # it would search our PATH, not this one
            program = shutil.which(command[0], path=variables["PATH"])
            if not program and command[0] in ("sh", "bash"):
                pytest.skip("needs a POSIX shell")
            if IS_WINE and command[0] in ("prek", "lint-imports"):
                pytest.skip("it needs a library that Wine lacks")
            command = program or command[0], *command[1:]
        done = subprocess.run(
            command[0] if options.get("shell") else command,
            cwd=self / cwd,
            input=stdin,
            env=variables,
            capture_output=True,
            timeout=300,
            check=False,
            **options,
        )
        return Result(done)

    def lint(self, *arguments, cwd=".", stdin=b"", env=None, new_python=False, **options):
        own = {**self.variables, **(env or {})}
        is_about_the_process = new_python or options or any(map(_READ_AT_START.match, own))
        if is_about_the_process or not hasattr(os, "fork"):
            command = sys.executable, "-m", "sharness_lint", *arguments
            return self.run(*command, cwd=cwd, stdin=stdin, env=env, **options)
        return Result(resident.run(arguments, self / cwd, environment(**own), stdin))

    def lint_after(self, prelude, *arguments):
        """The command in a process of its own, which first runs some Python code. POSIX only."""
        variables = environment(**self.variables)
        return Result(resident.run(arguments, self.path, variables, b"", prelude))

    def findings(self, *arguments, **options):
        result = self.lint(*arguments, "--format", "json", **options)
        assert result.status in (0, 1), result
        return json.loads(result.out)["findings"]

    def found(self, *arguments, **options):
        return [(f["path"], f["name"]) for f in self.findings(*arguments, **options)]

    def lock(self, *arguments):
        result = self.lint("lock", *arguments)
        assert result.status == 0, result
        return result

    def git(self, *arguments, **options):
        result = self.run("git", *arguments, **options)
        assert result.status == 0, result
        return result.out

    def save(self):
        """Commit everything, without running any hook."""
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "-m", "save")
