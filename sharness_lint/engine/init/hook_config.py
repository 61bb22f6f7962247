"""Adding a repository to the text of a hook runner's config, and changing nothing else."""

import re
from collections.abc import Iterator
from contextlib import suppress

import tomli
import yaml

from sharness_lint.core.entry import Table
from sharness_lint.core.source import BOM
from sharness_lint.core.text import literal

HOOK_ID = "sharness-lint"


_UNREADABLE = (yaml.YAMLError, ValueError, RecursionError)
_FORMATTER = re.compile(
    r"prettier|biome|dprint|oxfmt|deno-fmt|^jq|(?:format|fmt|sort).*json|json.*(?:format|fmt|sort)"
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class ConfigError(Exception):
    """Why the hook cannot be added."""


class HookConfig:
    """A runner's config in YAML."""

    def __init__(self, text: str) -> None:
        """Raises ConfigError."""
        self._text, self._config = text, self._load(text)

    def our_hooks(self) -> list[Table]:
        """The hooks of ours that the config already has."""
        ids = (HOOK_ID, f"{HOOK_ID}-fix", f"{HOOK_ID}-lock")
        return [hook for hook in self._hooks() if hook.get("id") in ids]

    def skips_commits(self) -> bool:
        """Whether a bare `pre-commit install` would leave git's pre-commit hook out."""
        kinds = self._config.get("default_install_hook_types")
        return isinstance(kinds, list) and "pre-commit" not in kinds

    def with_repository(self, new: Table) -> str:
        """The config's text with a repository added. Raises ConfigError if more would change."""
        repos = self._config["repos"]
        # Our hook runs before a JSON formatter, which would silently erase a duplicate key.
        goes_first = any(_FORMATTER.search(str(hook.get("id"))) for hook in self._hooks())
        orders = [[new, *repos]] if goes_first else [[*repos, new], [new, *repos]]
        for edited in self._edits(new):
            with suppress(ConfigError):
                if self._load(edited) in ({**self._config, "repos": order} for order in orders):
                    return edited
        raise ConfigError("the hook cannot be added without changing what else the file says")

    def _hooks(self) -> list[Table]:
        lists = (repo.get("hooks") for repo in self._config["repos"] if isinstance(repo, dict))
        hooks = (hook for own in lists if isinstance(own, list) for hook in own)
        return [hook for hook in hooks if isinstance(hook, dict)]

    def _load(self, text: str) -> Table:
        try:
            return _with_repos(yaml.safe_load(text))
        except _UNREADABLE as error:
            mark = getattr(error, "problem_mark", None)
            place = f" at line {mark.line + 1}" if mark else ""
            raise ConfigError(f"it is not valid YAML{place}") from error

    def _edits(self, repository: Table) -> Iterator[str]:
        return _yaml_edits(self._text, repository)


def entry(repository: Table, dash: str = "  - ") -> list[str]:
    """The lines of an item of `repos`. `dash` is how the list's other items start."""
    inner, mark = " " * len(dash), dash.lstrip(" ")
    nested = inner + ("" if dash == mark else "  ")
    lines = [f"{dash}repo: {_inline(repository['repo'])}"]
    lines += [f"{inner}rev: {_inline(repository['rev'])}", f"{inner}hooks:"]
    for hook in repository["hooks"]:
        for number, (key, value) in enumerate(hook.items()):
            lines.append(f"{nested}{' ' * len(mark) if number else mark}{key}: {_inline(value)}")
    return lines


def _inline(value: object) -> str:
    """A value on one line, in quotes unless every YAML reader takes it for this very string."""
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    assert isinstance(value, str)
    is_plain = re.fullmatch(r"[\w/][\w/.:@=+~-]*(?<!:)", value, re.ASCII)
    # YAML 1.2 reads a commit such as 12e345 as a number, though PyYAML does not.
    if is_plain and not re.fullmatch(r"[\d.eE+-]+|0o\d+", value):
        with suppress(*_UNREADABLE):
            if yaml.safe_load(value) == value:
                return value
    return yaml.safe_dump(value, default_style='"', width=float("inf")).rstrip("\n")


def _with_repos(config: object) -> Table:
    if not isinstance(config, dict | None):
        raise ConfigError("it is not a mapping with the key `repos`")
    config = config or {}
    if not isinstance(config.get("repos"), list | None):
        raise ConfigError("`repos` is not a list")
    return {**config, "repos": config.get("repos") or []}


def _yaml_edits(text: str, repository: Table) -> Iterator[str]:
    """Candidate texts with the repository added, neatest first. The caller checks each."""
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    found = [(key, value) for key, value in pairs if key.value == "repos"]
    if len(found) > 1:
        raise ConfigError("it has the key `repos` twice")
    if not found:
        yield _insert_lines(text, len(text), ["repos:", *entry(repository)])
        return
    key, repos = found[0]
    start, end = repos.start_mark.index, repos.end_mark.index
    if not repos.value or isinstance(repos, yaml.ScalarNode):
        # `[]` or `null` has to go, but not a comment after it.
        head = text[:start].rstrip(" ")
        rest = _LINE.match(text, end)
        lines = entry(repository, " " * key.start_mark.column + "  - ")
        yield _insert_lines(head + text[end:], len(head) + len(rest[0] if rest else ""), lines)
    if isinstance(repos, yaml.SequenceNode) and repos.flow_style:
        item = yaml.safe_dump(
            repository, default_flow_style=True, default_style='"', sort_keys=False, width=1 << 30
        ).strip()
        at = repos.value[-1].end_mark.index if repos.value else end - len("]")
        yield f"{text[:at]}{', ' if repos.value else ''}{item}{text[at:]}"
        at = text.index("[", start) + 1
        yield f"{text[:at]}{item}, {text[at:]}"
    elif first := re.compile(r"(?<=[\r\n])( *)-( *)").search(text, key.end_mark.index):
        lines = entry(repository, f"{first[1]}-{first[2] or ' '}")
        yield _insert_lines(text, _end_of_list(text, end, len(first[1])), lines)
        # A block scalar at the end of the list can depend on what follows it.
        yield _insert_lines(text, first.start(), lines)


def _end_of_list(text: str, end: int, indent: int) -> int:
    """The end of a list, without the blank lines and comments that belong to the next key."""
    for line in reversed(_LINE.findall(text, 0, end)):
        if line.strip() and not line[: indent + 1].lstrip(" ").startswith("#"):
            break
        end -= len(line)
    return end


def _insert_lines(text: str, at: int, lines: list[str]) -> str:
    """Add whole lines, which end as the file's first line does."""
    ending = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    is_open = text[:at].lstrip("\ufeff")[-1:] not in ("", "\r", "\n")
    return text[:at] + ending * is_open + "".join(line + ending for line in lines) + text[at:]


class PrekConfig(HookConfig):
    def _load(self, text: str) -> Table:
        try:
            return _with_repos(tomli.loads(text.removeprefix(BOM)))
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"it is not valid TOML: {error}") from error

    def _edits(self, repository: Table) -> Iterator[str]:
        text = self._text
        lines = ["[[repos]]", *(f"{key} = {_inline_toml(own)}" for key, own in repository.items())]
        yield _insert_lines(text, len(text), ["", *lines])
        for header in re.finditer(r"(?m)^(?:[ \t]*#.*\n)*[ \t]*\[\[[ \t]*repos[ \t]*\]\]", text):
            yield _insert_lines(text, header.start(), [*lines, ""])
        for opening in re.finditer(r"\brepos[ \t]*=[ \t]*\[", text):
            yield f"{text[: opening.end()]}{_inline_toml(repository)},{text[opening.end() :]}"


def _inline_toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_inline_toml(item)}' for key, item in value.items())} }}"
    items = map(_inline_toml, value) if isinstance(value, list) else None
    return f"[{', '.join(items)}]" if items else literal(str(value))
