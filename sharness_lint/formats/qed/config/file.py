"""A config as a file. It may hold a password anywhere, so reports show only what surely is none."""

import re
from collections.abc import Iterator
from functools import cached_property

import yaml

from sharness_lint.core.source import Span
from sharness_lint.formats.qed.config.settings import SETTINGS, looks_secret
from sharness_lint.formats.qed.yaml_file import YamlFile

_NAMES = [name.split(".") for name in SETTINGS]
_OTHER_KEYS = ("instance_id", "mode", "default_verdict", "policies", "adapter_id", "issuer")
_KEYS = {key for name in _NAMES for key in name if key != "*"}.union(_OTHER_KEYS)
_SECRET_KEYS = {name.rpartition(".")[2] for name, setting in SETTINGS.items() if setting.is_secret}
_VALUE_KEYS = {name[-1] for name in _NAMES}.union(_OTHER_KEYS) - {"*"}
_MAPS = ("groups_by_email", "scopes_by_group", "budget_caps", "by_type")  # with keys of any name

_KNOWN_KEY = rf"(?<![^\s{{,])(?:{'|'.join(sorted(_KEYS))})(?=:\s)"
_LIKE_A_KEY = r"[A-Za-z_][A-Za-z_ -]{0,39}"
_CONTENT = r"[^\s\ufeff\[\]{}:,#-]"
# PyYAML quotes aliases, tags and escapes from the file, and also its own names for tokens.
_QUOTATION = r"""(?<!\w)['"](?!<[a-z ]+>'|[^\w\s]'|(?<=[^\w\s]')).*"""


class ConfigFile(YamlFile):
    def text(self) -> str:
        """With a star for each character that is held back, so that offsets stay true."""
        return self._masked

    def may_show(self, span: Span) -> bool:
        return span in self._open_spans

    def _parser_message(self, message: str) -> str:
        return re.sub(_QUOTATION, "", message).rstrip(" ,:")

    @cached_property
    def _masked(self) -> str:
        masked = list(re.sub(_CONTENT, "*", self._text))
        keys = (found.span() for found in re.finditer(_KNOWN_KEY, self._text))
        for start, end in (*keys, *self._open_spans):
            masked[start:end] = self._text[start:end]
        return "".join(masked)

    @cached_property
    def _open_spans(self) -> set[Span]:
        # An alias can put one scalar in two places, and then the secret one decides.
        found = list(self._scalars(self._root, "")) if self._root and self.loaded else []
        hidden = {node for node, is_open in found if not is_open}
        return {self._span(node) for node, _ in found if node not in hidden}

    def _scalars(self, node: yaml.Node, key: str | None) -> Iterator[tuple[yaml.Node, bool]]:
        """Each with whether it may be shown. `key` is None below a secret or an unknown key."""
        if isinstance(node, yaml.ScalarNode):
            is_one_line = node.start_mark.line == node.end_mark.line
            is_open = key in _VALUE_KEYS and is_one_line and not looks_secret(key, node.value)
            yield node, is_open and "://" not in node.value
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                yield from self._scalars(item, key)
        else:
            for name, item in node.value:
                word = name.value if isinstance(name.value, str) else ""
                # In braces, a comma or a missing space turns a part of a URL into a key.
                is_key = word in _KEYS or (re.fullmatch(_LIKE_A_KEY, word) and item.value != "")
                yield name, key is not None and bool(is_key)
                is_open = key is not None and word not in _SECRET_KEYS
                is_named = word in _KEYS or key in _MAPS
                yield from self._scalars(item, word if is_open and is_named else None)
