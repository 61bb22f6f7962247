"""Running git. `subprocess` is imported late: checking one named file never needs it."""

import errno
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import as_prefix, relative
from sharness_lint.project.paths import repository_root

if TYPE_CHECKING:
    from subprocess import Popen

CHUNK_BYTES = 1 << 20

# They describe the repository that a hook runs in, and would mislead git about any other.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_PATHSPEC_VARIABLES = ("GIT_LITERAL_PATHSPECS",)
_WORTH_DRAINING = 32 << 20  # with more of a blob left unread, a new process is quicker


class GitError(UsageError):
    """Git is missing, or refused."""


class Output(NamedTuple):
    status: int
    data: bytes
    complaints: str

    def fields(self) -> list[str]:
        """The output of a command that was given -z."""
        return os.fsdecode(self.data).split("\0")[:-1]

    def line(self) -> str:
        return os.fsdecode(self.data).strip()


class Git:
    """One repository. Commands run from its root, since with GIT_DIR set git assumes so."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._prefix = as_prefix(root)
        self._reader: Popen[bytes] | None = None
        self._unread = 0  # of the last blob, whose reader may have stopped early

    def paths(self, names: list[str]) -> list[str]:
        """Absolute paths for the names that git prints."""
        if os.sep != "/":
            names = [name.replace("/", os.sep) for name in names]
        return [self._prefix + name for name in names]

    def pathspec(self, path: str) -> str:
        return ":(literal)" + relative(path, self.root)

    def run(self, *arguments: str, statuses: tuple[int, ...] = (0,), feed: bytes = b"") -> Output:
        with self._start(arguments) as process:
            data, complaints = process.communicate(feed)
        output = Output(process.returncode, data, os.fsdecode(complaints))
        if output.status not in statuses:
            why = output.complaints.strip().partition("\n")[0] or f"status {output.status}"
            raise GitError(f"git {arguments[0]} failed: {why}")
        return output

    def commit(self, revision: str) -> str | None:
        """The id of the commit that a revision names, if git has it."""
        arguments = ("--verify", "--quiet", "--end-of-options", revision + "^{commit}")
        return self.run("rev-parse", *arguments, statuses=(0, 1, 128)).line() or None

    def changes(self, *between: str, only: tuple[str, ...] = ()) -> dict[str, str]:
        """The status letter of each path in a `git diff`. `only` holds pathspecs."""
        options = ("-z", "--name-status", "--no-renames", "--ignore-submodules=dirty")
        fields = self.run("diff", *options, *between, "--", *only).fields()
        return dict(zip(self.paths(fields[1::2]), fields[::2], strict=True))

    def chunks(self, blob: str) -> Iterator[bytes]:
        """The content of a blob. One process serves every call, and only one at a time."""
        if self._unread > _WORTH_DRAINING:
            self.close()
        process = self._reader = self._reader or self._start(("cat-file", "--batch"), quiet=True)
        assert process.stdin and process.stdout
        process.stdout.read(self._unread)
        process.stdin.write(blob.encode() + b"\n")
        process.stdin.flush()
        header = process.stdout.readline().split()
        if header[1:2] != [b"blob"]:
            self.close()
            raise OSError(errno.EIO, f"git cannot read the object {blob}")
        self._unread = int(header[2]) + len(b"\n")
        while self._unread > 1:
            chunk = process.stdout.read(min(self._unread - 1, CHUNK_BYTES))
            if not chunk:
                self.close()
                raise OSError(errno.EIO, f"git stopped inside the object {blob}")
            self._unread -= len(chunk)
            yield chunk

    def close(self) -> None:
        if self._reader:
            with self._reader as process:
                process.kill()
            self._reader, self._unread = None, 0

    def _start(self, arguments: tuple[str, ...], *, quiet: bool = False) -> "Popen[bytes]":
        """`quiet` is for a process whose standard error nobody reads: a pipe would fill up."""
        from subprocess import DEVNULL, PIPE, Popen

        dropped: tuple[str, ...] = _PATHSPEC_VARIABLES
        if not os.path.samefile(self.root, repository_root(os.getcwd()) or os.curdir):
            dropped += _REPOSITORY_VARIABLES
        variables = {name: value for name, value in os.environ.items() if name not in dropped}
        try:
            return Popen(
                ("git", *arguments),
                cwd=self.root,
                env={**variables, "LC_ALL": "C"},
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL if quiet else PIPE,
            )
        except OSError as error:
            raise GitError(f"cannot run git: {error.strerror}") from error
