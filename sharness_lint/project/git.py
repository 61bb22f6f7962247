"""Running git. `subprocess` is imported late: checking one named file never needs it."""

import errno
import os
from typing import TYPE_CHECKING, NamedTuple

from sharness_lint.errors import UsageError
from sharness_lint.project.paths import as_prefix, relative, upward

if TYPE_CHECKING:
    from subprocess import Popen

# They describe the repository that a hook runs in, and would mislead git about any other.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitError(UsageError):
    """Git is missing, or refused."""


class Output(NamedTuple):
    status: int
    data: bytes
    complaints: str

    def fields(self) -> list[str]:
        """The output of a command that was given -z."""
        return os.fsdecode(self.data).split("\0")[:-1]


def find_root(folder: str) -> str | None:
    for candidate in upward(folder):
        # .git is a file in a linked worktree or a submodule.
        if os.path.lexists(os.path.join(candidate, ".git")):
            return candidate
    return None


class Git:
    """Always runs from the root: with GIT_DIR set, git takes its working directory for the root."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._prefix = as_prefix(root)
        self._blobs: Popen[bytes] | None = None

    def paths(self, names: list[str]) -> list[str]:
        """Absolute paths for the names that git prints."""
        if os.sep != "/":
            names = [name.replace("/", os.sep) for name in names]
        return [self._prefix + name for name in names]

    def pathspec(self, path: str) -> str:
        return ":(literal)" + relative(path, self.root)

    def run(self, *arguments: str, statuses: tuple[int, ...] = (0,)) -> Output:
        with self._start(arguments) as process:
            data, complaints = process.communicate()
        output = Output(process.returncode, data, os.fsdecode(complaints))
        if output.status not in statuses:
            why = output.complaints.strip().partition("\n")[0] or f"status {output.status}"
            raise GitError(f"git {arguments[0]} failed: {why}")
        return output

    def blob(self, name: str, limit: int) -> bytes:
        """Like `read_file`, for an object id. One process serves every call."""
        process = self._blobs = self._blobs or self._start(("cat-file", "--batch"))
        assert process.stdin and process.stdout
        process.stdin.write(name.encode() + b"\n")
        process.stdin.flush()
        header = process.stdout.readline().split()
        if header[1:2] != [b"blob"]:
            raise OSError(errno.EIO, f"git cannot read the object {name}")
        size = int(header[2])
        if size <= limit:
            return process.stdout.read(size + 1)[:size]
        data = process.stdout.read(limit + 1)
        self.close()
        return data

    def close(self) -> None:
        if self._blobs:
            with self._blobs as process:
                process.kill()
            self._blobs = None

    def _start(self, arguments: tuple[str, ...]) -> "Popen[bytes]":
        from subprocess import PIPE, Popen

        dropped: tuple[str, ...] = ("GIT_LITERAL_PATHSPECS",)
        if not os.path.samefile(self.root, find_root(os.getcwd()) or os.curdir):
            dropped += _REPOSITORY_VARIABLES
        variables = {name: value for name, value in os.environ.items() if name not in dropped}
        try:
            return Popen(
                ("git", *arguments),
                cwd=self.root,
                env={**variables, "LC_ALL": "C"},
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
            )
        except OSError as error:
            raise GitError(f"cannot run git: {error.strerror}") from error
