"""Whatever goes wrong around a write, every file is wholly old or wholly new."""

import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import pytest
from support import Folder, policy

from sharness_lint import policy_hash

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and resource limits")

WRITERS = pytest.mark.parametrize("command", ["--fix", "lock", "lock --update-pins"])

# Does an action just before the command's Nth step of writing.
INTERFERE = """
import os

remaining, action = {step}, {action!r}

def before(step):
    def wrapped(*arguments):
        global remaining
        if (remaining := remaining - 1) == 0:
            exec(action)
        return step(*arguments)
    return wrapped

os.fsync, os.chmod, os.replace = map(before, (os.fsync, os.chmod, os.replace))
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.path.iterdir()}


def as_ordinary_user():
    """A command prefix under which permissions bind, even for root."""
    if os.geteuid() != 0:
        return [sys.executable, "-m", "sharness_lint"]
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not here to drop that power")
    dropped = "--bounding-set=-dac_override,-dac_read_search"
    return ["setpriv", dropped, sys.executable, "-m", "sharness_lint"]


@pytest.fixture
def stale(folder):
    for name in "ab":
        folder.write(f"{name}.json", policy(name))
        folder.write(f"{name}.sh", f"run --expect-hash {policy_hash(policy(name).encode())}")
    folder.lock()
    for name in "ab":
        folder.write(f"{name}.json", policy(name, notes="changed"))
    return folder


@WRITERS
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_stopped_at_every_step(stale, tmp_path, command, name):
    stop = getattr(signal, name)

    def copy(name):
        return Folder(shutil.copytree(stale.path, tmp_path / name))

    old, finished = contents(stale), copy("finished")
    finished.lint(*command.split())
    new = contents(finished)
    assert new != old
    for step in count(1):
        trial, action = copy(str(step)), f"os.kill(os.getpid(), {int(stop)})"
        result = trial.lint_after(INTERFERE.format(step=step, action=action), *command.split())
        if result.status in (0, 1):
            break
        assert result.status == (-stop if stop == signal.SIGKILL else 128 + stop)
        left = contents(trial)
        assert all(left[name] in (old[name], new[name]) for name in old)
        assert stop == signal.SIGKILL or left.keys() == old.keys()
        trial.lint(*command.split())
        assert contents(trial).items() >= new.items()
    assert step > 3


@WRITERS
def test_a_full_disk(stale, command):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    old = contents(stale)
    result = stale.lint(*command.split(), preexec_fn=fill, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert result.status == 2 and "cannot write" in result.err
    assert contents(stale) == old


@WRITERS
@pytest.mark.parametrize("read_only", ["files", "folder"])
def test_read_only(stale, command, read_only):
    old = contents(stale)
    for path in stale.path.iterdir() if read_only == "files" else [stale.path]:
        path.chmod(0o555)
    result = stale.run(*as_ordinary_user(), *command.split())
    assert result.status == 2 and "cannot write" in result.err
    assert contents(stale) == old


@pytest.mark.parametrize(
    ("command", "name"),
    [("--fix", "a.json"), ("lock", "policies.lock"), ("lock --update-pins", "a.sh")],
)
def test_an_edit_after_our_read_is_not_overwritten(stale, command, name):
    action = f"import pathlib; pathlib.Path({name!r}).write_text('mine')"
    result = stale.lint_after(INTERFERE.format(step=1, action=action), *command.split())
    assert result.status == 2 and "changed after it was read" in result.err
    assert stale.read(name) == "mine"


def test_locks_at_once_leave_a_complete_lock(folder):
    for number in range(2500):  # enough for worker processes
        folder.write(f"p/{number}.json", policy(f"p{number}"))
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(folder.lint, "lock", new_python=True) for _ in range(3)]
    assert {run.result().status for run in runs} == {0}
    assert folder.read("policies.lock").count("[policy.") == 2500
    assert folder.found("lock", "--check") == []
    folder.write("p/0.json", policy("p0", read=["/proc"]))
    folder.write("p/999.json", policy("p999", read=["x"]))
    assert [rule for _, rule in folder.found()] == ["policy-changed", "proc-grant", "relative-path"]


ODD_FILES = {
    "pipe": getattr(os, "mkfifo", None),
    "dangling": lambda path: path.symlink_to("nowhere"),
    "looping": lambda path: path.symlink_to(path.name),
    "device": lambda path: path.symlink_to("/dev/zero"),
    "forbidden": lambda path: path.touch(0),
}


@pytest.mark.parametrize("kind", ODD_FILES)
@pytest.mark.parametrize("name", ["odd.json", "qed.yaml", "policies.lock", "sharness-lint.toml"])
def test_files_that_cannot_be_read(folder, kind, name):
    folder.write("z.json", policy("z", read=["x"]))
    ODD_FILES[kind](folder / name)
    lint = partial(folder.run, *as_ordinary_user()) if kind == "forbidden" else folder.lint
    for command in ("check", "lock"):
        result = lint(command, "--format=concise", "--qed-builtin=none")
        if name == "sharness-lint.toml":
            assert result.status == 2 and result.err.count("\n") == 1 and name in result.err
        else:
            assert result.status == 1 and f"{name}:1:1: " in result.out and "PBP207" in result.out


def test_a_folder_that_cannot_be_listed(project):
    project.write("closed/a.json", policy("a")).parent.chmod(0)
    result = project.run(*as_ordinary_user())
    (project / "closed").chmod(0o700)
    assert result.status == 1 and "closed:1:1: PBP100" in result.out


@pytest.mark.parametrize("format", ["full", "json", "github", "sarif", "gitlab"])
def test_a_name_that_is_not_utf_8(repo, format):
    repo.write(os.fsdecode(b"caf\xe9.json"), policy("a"))
    result = repo.lint("--format", format)
    assert result.status == 1 and "the name is not UTF-8" in result.raw.decode()


def test_one_file_that_cannot_be_written_does_not_hold_up_hundreds(folder):
    for number in range(600):
        folder.write(f"{number}.json", policy(str(number)) + "\n\n")
    (folder / "7.json").chmod(0o444)
    old, result = contents(folder), folder.lint("--fix")
    assert result.status == 2 and "cannot write 7.json" in result.err
    new = contents(folder)
    assert new.keys() == old.keys() and [name for name in old if old[name] == new[name]] == [
        "7.json"
    ]
