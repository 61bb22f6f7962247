"""The top level of qed.yaml."""

from functools import partial
from typing import Any, NamedTuple

from sharness_lint.core.text import key_help, quoted
from sharness_lint.formats.qed import rules, schema
from sharness_lint.formats.qed.strictness import MODES, VERDICTS
from sharness_lint.formats.qed.values import check_hashable
from sharness_lint.formats.qed.yaml_file import YamlFile, describe, step

_SECTIONS = (
    "evidence",
    "api",
    "delegation",
    "approvals",
    "broker",
    "history",
    "retention",
    "observability",
    "admin",
)
_READERS: dict[str, schema.Reader] = {
    "instance_id": schema.string,
    "mode": schema.one_of(MODES),
    "default_verdict": schema.one_of(VERDICTS),
    "policies": schema.STRINGS,
    "environment_profile": schema.string,
    "adapters": schema.of_type(list, "a list"),
    **dict.fromkeys(_SECTIONS, schema.of_type(dict, "a mapping")),
    **dict.fromkeys(("identity", "remote", "ui"), schema.anything),
}


class Config(NamedTuple):
    instance_id: str = "qed-local"
    default_verdict: str = "ALLOW"
    policies: tuple[str, ...] = ()


def read_config(document: YamlFile) -> Config:
    """A key with a fault keeps its default, so that the rule files are still checked."""
    value, top = document.value or {}, document.top
    if not isinstance(value, dict):
        message = f"the config must be a mapping, not {describe(value)}"
        top.report(rules.INVALID_CONFIG, message, "write keys such as `policies: [rules]`")
        return Config()
    sound: dict[str, Any] = {}
    for key, item in value.items():
        name = step(key)
        if key not in _READERS:
            message, help = (
                f"qed ignores the key {quoted(name)}",
                partial(key_help, name, _READERS),
            )
            top.at(name).report(rules.CONFIG_KEY_IGNORED, message, help, at_key=True)
        elif (read := _READERS[key](item, top.at(key), rules.INVALID_CONFIG)) is not schema.INVALID:
            sound[key] = tuple(read) if key == "policies" else read
    config = Config(**{key: sound[key] for key in Config._fields if key in sound})
    check_hashable(config.instance_id, top.at("instance_id"))
    return config
