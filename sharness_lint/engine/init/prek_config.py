"""Adding a repository to the text of `prek.toml`."""

import re
from collections.abc import Iterator

import tomli

from sharness_lint.core.entry import Table
from sharness_lint.core.source import BOM
from sharness_lint.core.text import literal
from sharness_lint.engine.init.hook_config import ConfigError, HookConfig, insert_lines, with_repos


class PrekConfig(HookConfig):
    def _load(self, text: str) -> Table:
        try:
            return with_repos(tomli.loads(text.removeprefix(BOM)))
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"it is not valid TOML: {error}") from error

    def _edits(self, repository: Table) -> Iterator[str]:
        text = self._text
        lines = ["[[repos]]", *(f"{key} = {_inline(value)}" for key, value in repository.items())]
        yield insert_lines(text, len(text), ["", *lines])
        for header in re.finditer(r"(?m)^(?:[ \t]*#.*\n)*[ \t]*\[\[[ \t]*repos[ \t]*\]\]", text):
            yield insert_lines(text, header.start(), [*lines, ""])
        for opening in re.finditer(r"\brepos[ \t]*=[ \t]*\[", text):
            yield f"{text[: opening.end()]}{_inline(repository)},{text[opening.end() :]}"


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_inline(item)}' for key, item in value.items())} }}"
    return f"[{', '.join(map(_inline, value))}]" if isinstance(value, list) else literal(str(value))
