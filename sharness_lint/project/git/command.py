"""Running git, and reading its lists of files. Checking one named file never imports this."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from subprocess import DEVNULL, PIPE, Popen
from typing import NamedTuple

from sharness_lint.core.errors import GitError
from sharness_lint.core.paths import as_prefix, relative
from sharness_lint.core.text import quoted
from sharness_lint.project.paths import repository_root
from sharness_lint.project.reads import FileKind

_CHUNK_BYTES = 1 << 20

# They describe the repository that a hook runs in, and would mislead git about any other.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_PATHSPEC_VARIABLES = tuple(
    f"GIT_{how}_PATHSPECS" for how in ("LITERAL", "GLOB", "NOGLOB", "ICASE")
)
# A user's own choices for these would change what git prints, or make it fail.
_CONFIG = (
    "core.warnAmbiguousRefs=true",
    "diff.orderFile=/dev/null",
    "diff.relative=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showSignature=false",
    "mailmap.file=/dev/null",
    "color.ui=never",
)
_SMALL_BYTES, _MOST_KEPT = 4096, 4096  # of blobs
_WORTH_DRAINING = 32 << 20  # with more of a blob left unread, a new process is quicker
# The answers to these commands are cached until git fetches.
_UNCHANGING = ("version", "rev-parse", "ls-tree", "check-attr")
OLDEST_GIT = (2, 32)
_KINDS: dict[str, FileKind] = {"120000": "link", "160000": "submodule"}  # by mode

# The tags of `git ls-files -v`.
UNTRACKED = "?"
UNMERGED = "M"
ORDINARY = "H 100"  # with the start of a mode: a regular file that git keeps an eye on
SKIPS_WORKTREE = ("S", "s")  # left off the disk by a sparse checkout
NEVER_COMPARED = (*SKIPS_WORKTREE, "h")  # with "assume unchanged": git does not look at the disk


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
        self._answers: dict[object, Output] = {}
        self._small: dict[str, bytes] = {}  # a review reads a changed file several times
        self._unread = 0  # of the last blob, whose reader may have stopped early

    def paths(self, names: list[str]) -> list[str]:
        """Absolute paths for the names that git prints."""
        if os.sep != "/":
            names = [name.replace("/", os.sep) for name in names]
        return [self._prefix + name for name in names]

    def pathspec(self, path: str) -> str:
        return ":(literal)" + relative(path, self.root)

    def run(
        self,
        *arguments: str,
        statuses: tuple[int, ...] = (0,),
        feed: bytes = b"",
        index: str | None = None,
    ) -> Output:
        """Run a command, perhaps with another index file. Other statuses raise GitError."""
        if not (output := self._answers.get(question := (arguments, feed, index))):
            with self._start(arguments, index=index) as process:
                data, complaints = process.communicate(feed)
            output = Output(process.returncode, data, os.fsdecode(complaints))
        if arguments[0] in _UNCHANGING:
            self._answers[question] = output
        elif "fetch" in arguments:
            self._answers.clear()
        if output.status > 1 and arguments[0] != "version":
            self.check_version()  # an old git fails on our options, with a message that says less
        if output.status not in statuses:
            why = output.complaints.strip().partition("\n")[0] or f"status {output.status}"
            command = arguments[2 if arguments[0] == "-c" else 0]
            raise GitError(f"git {command} failed: {why}")
        return output

    def check_version(self) -> None:
        found = re.search(r"(\d+)\.(\d+)", self.run("version").line())
        if found and tuple(map(int, found.groups())) < OLDEST_GIT:
            needed = "sharness-lint needs git {}.{} or later".format(*OLDEST_GIT)
            raise GitError(f"git {found[0]} is too old; {needed}")

    @cached_property
    def _config(self) -> dict[str, str]:
        pattern = r"^filter\.|^remote\..*\.promisor$|^extensions\.partialclone$"
        fields = self.run("config", "-z", "--get-regexp", pattern, statuses=(0, 1)).fields()
        return {name: value for name, _, value in (field.partition("\n") for field in fields)}

    @property
    def has_filters(self) -> bool:
        return any(re.match(r"filter\.(?!lfs\.)", name) for name in self._config)

    @cached_property
    def promisor(self) -> str | None:
        """The remote that a partial clone fetches its missing objects from."""
        names = (name for name, value in self._config.items() if value != "false")
        remotes = (n[len("remote.") : -len(".promisor")] for n in names if n.startswith("remote."))
        return next(remotes, self._config.get("extensions.partialclone"))

    def ignores(self, paths: Sequence[str]) -> bool:
        """Whether any of some files is untracked and matches an ignore pattern."""
        names = os.fsencode("".join(f"./{relative(path, self.root)}\0" for path in paths))
        with suppress(GitError):
            return not self.run("check-ignore", "--stdin", "-z", feed=names, statuses=(0, 1)).status
        return False

    def makes_links(self) -> bool:
        setting = self.run("config", "--type=bool", "core.symlinks", statuses=(0, 1))
        return setting.line() != "false"

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").line() == "true"

    def commit(self, revision: str) -> str | None:
        """The id of the commit that a revision names, if git has it."""
        arguments = ("rev-parse", "--verify", "--end-of-options", revision + "^{commit}")
        output = self.run(*arguments, statuses=(0, 1, 128))
        # Git would prefer a tag, which anyone may have pushed under a branch's name.
        if output.status == 0 and "is ambiguous" in output.complaints:
            step = "spell it from refs/heads/, refs/remotes/ or refs/tags/"
            raise GitError(f"{quoted(revision)} names more than one ref; {step}")
        return output.line() if output.status == 0 else None

    def changes(self, *between: str, only: tuple[str, ...] = ()) -> dict[str, str]:
        """The status letter of each path in a `git diff`.

        `only` holds pathspecs. With them, a file that was merely touched may be listed too. That
        keeps git from rewriting its index, which the language server must not do.
        """
        refresh = f"diff.autoRefreshIndex={'false' if only else 'true'}"
        options = ("-z", "--name-status", "--no-renames", "--ignore-submodules=dirty")
        fields = self.run("-c", refresh, "diff", *options, *between, "--", *only).fields()
        return dict(zip(self.paths(fields[1::2]), fields[::2], strict=True))

    def chunks(self, blob: str) -> Iterator[bytes]:
        """The content of a blob. One process serves every call, and only one at a time."""
        if blob in self._small:
            yield self._small[blob]
            return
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
            chunk = process.stdout.read(min(self._unread - 1, _CHUNK_BYTES))
            if not chunk:
                self.close()
                raise OSError(errno.EIO, f"git stopped inside the object {blob}")
            self._unread -= len(chunk)
            if len(chunk) == int(header[2]) < _SMALL_BYTES and len(self._small) < _MOST_KEPT:
                self._small[blob] = chunk
            yield chunk

    def close(self) -> None:
        if self._reader:
            with self._reader as process:
                process.kill()
            self._reader, self._unread = None, 0

    @cached_property
    def _invocation(self) -> tuple[str, dict[str, str]]:
        """The program, and its variables."""
        dropped: tuple[str, ...] = _PATHSPEC_VARIABLES
        if not os.path.samefile(self.root, repository_root(os.getcwd()) or os.curdir):
            dropped += _REPOSITORY_VARIABLES
        kept = {name: value for name, value in os.environ.items() if name not in dropped}
        return git_program(), kept | {"LC_ALL": "C"}

    def _start(
        self, arguments: tuple[str, ...], *, quiet: bool = False, index: str | None = None
    ) -> Popen[bytes]:
        """Start git. `quiet` drops its standard error, where an unread pipe would fill up."""
        program, variables = self._invocation
        try:
            return Popen(
                (program, *(word for line in _CONFIG for word in ("-c", line)), *arguments),
                cwd=self.root,
                env=variables | {"GIT_INDEX_FILE": index} if index else variables,
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL if quiet else PIPE,
            )
        except OSError as error:
            raise GitError(f"cannot run git: {error.strerror}") from error

    def by_path(self, lines: list[str] | None = None) -> dict[str, str]:
        """Some lines of a listing by their paths: by default, those of the whole index."""
        lines = self.run("ls-files", "-z", "-v", "--stage").fields() if lines is None else lines
        return dict(zip(self.paths([n.partition("\t")[2] for n in lines]), lines, strict=True))

    def tree_files(self, commit: str) -> tuple[dict[str, FileKind], dict[str, str], set[str]]:
        """The kind and the blob of each path in a commit, and the paths of the executables."""
        details = self.by_path(self.run("ls-tree", "-r", "-z", commit).fields())
        kinds = {path: _KINDS.get(line[:6], "file") for path, line in details.items()}
        blobs = {path: line.split(None, 3)[2] for path, line in details.items()}
        return kinds, blobs, {path for path, line in details.items() if line[3] == "7"}


def git_program() -> str:
    """Git on PATH. Left to itself, Windows would first run a git.exe in the working folder."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, (entry.strip('"') for entry in os.get_exec_path())):
        if os.path.isfile(path := os.path.join(folder, name)) and os.access(path, os.X_OK):
            return path
    raise GitError("cannot run git: it is not on PATH")


@contextmanager
def trusting_checkout() -> Iterator[None]:
    root = repository_root(os.getcwd())
    if not (root and hasattr(os, "geteuid") and os.stat(root).st_uid != os.geteuid()):
        yield
        return
    from tempfile import TemporaryDirectory

    # Older versions of git take this setting only from the user's own file.
    own = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
    with TemporaryDirectory() as folder:
        config = os.path.join(folder, "config")
        for name, value in (("include.path", own), ("safe.directory", root)):
            Git(folder).run("config", "--file", config, name, value)
        os.environ["GIT_CONFIG_GLOBAL"] = config
        yield


class Record(NamedTuple):
    tag: str
    kind: FileKind
    blob: str


def index_record(line: str) -> Record:
    tag, mode, blob, _ = line.split(" ", 3)
    return Record(tag, _KINDS.get(mode, "file"), blob)
