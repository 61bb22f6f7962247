"""Which program a command starts, behind any interpreter or runner such as `python` or `sudo`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.launches.model import Word

SHELLS = {"sh", "bash", "dash", "zsh", "ash", "pwsh", "powershell", "cmd", "su"}
# The runners and interpreters, each with its flags that take a value.
_RUNNERS = {
    **dict.fromkeys(SHELLS, "-o -ExecutionPolicy"),
    **dict.fromkeys(("if", "elif", "while", "until", "!", "exec", "time", "command", "call"), ""),
    **dict.fromkeys(("nohup", "setsid", "tini", "dumb-init", "eval", "debugpy", "pdb"), "--listen"),
    **dict.fromkeys(("python", "py", "pypy", "ruby", "perl"), "-W -X -I"),
    **dict.fromkeys(("node", "tsx", "ts-node", "nodemon", "bun", "deno run"), "-r --import"),
    **dict.fromkeys(("npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn dlx"), "-p"),
    **dict.fromkeys(("uvx", "uv run", "pipx run"), "--from --with --python -p --directory --spec"),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "hatch run", "bundle exec"), ""),
    **dict.fromkeys(("go run", "tsx watch", "coverage run", "conda run", "cross-env"), "-n"),
    **dict.fromkeys(("sudo", "doas", "runuser", "env"), "-u -g -C -D --user"),
    **dict.fromkeys(("timeout", "nice", "ionice", "watch", "stdbuf"), "-s -k -n -c"),
    **dict.fromkeys(("xargs", "flock", "gosu", "su-exec", "ssh"), "-I -P -n -w -i -p -o"),
}
_CONTAINER_RUNNERS = {
    f"{tool} {verb}"
    for tool in ("docker", "podman", "compose", "docker-compose", "kubectl")
    for verb in ("run", "exec")
}
_CONTAINER_SWITCH = re.compile(r"-[itdT]+|--(?:rm|init|privileged|read-only|detach|no-deps|tty)?")
# These take one word before the command: a time, a file, a user, a host or an image.
_WITH_AN_OPERAND = {"timeout", "flock", "gosu", "su-exec", "ssh", *_CONTAINER_RUNNERS}
_ONLY_CHECKING = {("command", "-v"), ("node", "--check"), ("sh", "-n"), ("bash", "-n")}
# A variable for the command, a Procfile's label, or a field of a crontab.
_NO_PROGRAM = re.compile(r"\w+=.*|[\w-]+:|[\d*/,-]+[smhd]?|@(?:reboot|\w+ly)|root", re.DOTALL)
_DEFAULT = re.compile(r"\$\{\w+:?[-=]([^{}]+)\}")  # `${AGENT:-claude}` starts claude
_SUFFIX = re.compile(r"(?<=python)[\d.]+$|\.exe$")
_VERSION = re.compile(r"(?<=\w)(?:@|[=~>]=)[\^~v]?(?:\d[\w.+*-]*|latest|[0-9a-f]{40})$")

# Programs that never run their arguments: `echo sharness-ai run` is no launch.
TALKERS = {"echo", "printf", "grep", "pgrep", "pkill", "test", "[", "[[", "rem", "::", "which"}
_BUILT_IN = {"cd", "set", "exit", "export", "true", ":", "sleep", "mkdir", "wait"}
_NO_START = {*TALKERS, *_BUILT_IN, "for", "fi", "done"}
# These read the files that they are given, and neither run nor replace them.
READERS = {
    *TALKERS,
    *("cat", "ls", "diff", "wc", "head", "tail", "sha256sum", "git", "sharness-lint"),
    *("shellcheck", "shfmt", "hadolint", "yamllint", "actionlint", "ruff", "black", "flake8"),
    *("mypy", "pylint", "eslint", "prettier", "tsc", "kubeconform", "conftest"),
}


class Program(NamedTuple):
    word: Word
    name: str  # as written, without a version. `-m a.b` is `a/b.py`
    arguments: Sequence[Word]
    is_certain: bool  # False: a variable or an image's entrypoint stands before the program
    is_script: bool = False  # the word is a shell's whole script, as after `sh -c`

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def is_a_start(self) -> bool:
        """Whether a program really starts: not a shell built-in, and not `claude --version`."""
        is_question = [word.text for word in self.arguments] in (["--version"], ["--help"])
        return not (self.is_script or is_question or self.base_name in _NO_START)


def without_version(text: str) -> str:
    """`@acme/billing@1.2` is `@acme/billing`."""
    return _VERSION.sub("", text)


def program_of(command: Sequence[Word]) -> Program | None:
    runner, flag, operands, is_certain = "", "", 0, True
    words = iter(enumerate(command))
    for index, word in words:
        text = _DEFAULT.sub(r"\1", word.text)
        name = _SUFFIX.sub("", text.rpartition("/")[2])
        two_words = f"{name} {command[index + 1].text}" if command[index + 1 :] else ""
        if (runner, text) in _ONLY_CHECKING:
            return None
        if runner == "cmd" and re.fullmatch(r"/\w", text):  # as in `cmd /c npx server`
            flag = "-c" if len(command) == index + 2 else ""
        elif runner and text.startswith("-"):
            flag = text
            if _takes_a_value(runner, flag):
                next(words, None)
        elif runner in SHELLS and re.fullmatch(r"(?i)-\w*c|-command", flag):
            return Program(word, "", (), is_certain, is_script=True)
        elif operands:
            operands -= 1
        elif two_words in _RUNNERS or two_words in _CONTAINER_RUNNERS:
            runner, flag = two_words, ""
            operands = runner in _WITH_AN_OPERAND
            is_certain &= not operands or any(w.text.startswith("--entrypoint") for w in command)
            next(words)
        elif name in _RUNNERS:
            runner, flag, operands = name, "", name in _WITH_AN_OPERAND
        elif " " in text and runner in ("ssh", "eval", "watch"):
            return Program(word, "", (), is_certain, is_script=True)
        elif word.is_variable and re.fullmatch(r"\$+\W*\w+\W*|\{\{.*\}\}", text):
            is_certain = False
        elif not (_NO_PROGRAM.fullmatch(text) or two_words == "docker compose"):
            is_module = flag == "-m" and name not in READERS
            written = text.replace(".", "/") + ".py" if is_module else without_version(text)
            return Program(word, written.removesuffix(".exe"), command[index + 1 :], is_certain)
    return None


def _takes_a_value(runner: str, flag: str) -> bool:
    if runner in _CONTAINER_RUNNERS:
        return "=" not in flag and not _CONTAINER_SWITCH.fullmatch(flag)
    return flag in _RUNNERS[runner].split()
