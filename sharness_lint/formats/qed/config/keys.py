"""qed.yaml, checked as qed checks it."""

import re
from typing import Any, NamedTuple

from sharness_lint.core.rule import Rule
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.config.settings import AXES
from sharness_lint.formats.qed.rule_files.predicate import check_hashable
from sharness_lint.formats.qed.schema import (
    INVALID,
    MOST_DAYS_FROM_NOW,
    STRINGS,
    Reader,
    anything,
    boolean,
    duration,
    integer,
    list_of,
    map_of,
    matching,
    not_negative,
    nullable,
    number,
    one_of,
    refuse,
    report_key,
    section,
    string,
)
from sharness_lint.formats.qed.vocabulary import MODES, VERDICTS
from sharness_lint.formats.qed.yaml_file import Place, YamlFile

_TEXT = nullable(string)
_SERVERS = ("postgres://", "postgresql://")
_OPERATIONS = ("keys_rotate", "packs_import", "policy_reload", "adapters_add", "adapters_rotate")

_ADAPTERS = list_of(
    section(
        required=("adapter_id", "secret_env"),
        adapter_id=string,
        secret_env=string,
        kind=string,
        previous_secret_env=string,
    )
)
_ISSUER = section(
    required=("issuer",),
    issuer=string,
    jwks_uri=_TEXT,
    algorithms=STRINGS,
    scopes_by_group=map_of(STRINGS),
    ui_client_id=_TEXT,
)
_EVIDENCE = section(
    store=_TEXT,
    # qed looks this variable up as it starts, and stops at a name that cannot be encoded.
    store_env=nullable(matching("[^\ud800-\udfff]*", "the name of a variable")),
    signing_key=_TEXT,
    masking=one_of(("default", "strict")),
    checkpoint=section(
        every_records=integer, every_seconds=integer, publishers=list_of(map_of(anything))
    ),
)
_ADMIN = section(
    self_governed=boolean,
    approvers=STRINGS,
    timeout=duration(string, MOST_DAYS_FROM_NOW),
    operations=list_of(one_of(_OPERATIONS)),
)


def _evidence(value: object, place: Place, rule: Rule) -> object:
    evidence = _EVIDENCE(value, place, rule)
    store = evidence is not INVALID and not evidence.get("store_env") and evidence.get("store")
    if store and store != "sqlite" and not store.startswith(_SERVERS):
        help = "leave it out, for a file in qed's state folder"
        return refuse(store, place.at("store"), rule, "sqlite or a postgresql:// URL", help)
    return evidence


def _admin(value: object, place: Place, rule: Rule) -> object:
    admin = _ADMIN(value, place, rule)
    if admin is not INVALID and admin.get("self_governed") and not admin.get("approvers"):
        message = '"self_governed" needs someone who can approve'
        place.at("self_governed").report(rule, message, "list them under admin.approvers")
        return INVALID
    return admin


_SECTIONS: dict[str, Reader] = {
    "environment_profile": string,
    "evidence": _evidence,
    "adapters": _ADAPTERS,
    "api": section(
        host=string,
        port=integer,
        adapters=_ADAPTERS,
        max_clock_skew_seconds=integer,
        rate_limit=section(
            per_adapter_rps=not_negative(number), per_principal_rps=not_negative(number)
        ),
    ),
    "delegation": section(
        issuers=list_of(_ISSUER),
        self_issuer=string,
        token_ttl_default_seconds=integer,
        budget_caps=map_of(section((), **dict.fromkeys(AXES, integer), currency=string)),
        jwks_cache=string,
        offline=boolean,
    ),
    "approvals": section(
        slack=section(bot_token_env=_TEXT, signing_secret_env=_TEXT, channel=_TEXT),
        webhook_url=_TEXT,
        groups_by_email=map_of(STRINGS),
        require_reason_for_deny=boolean,
    ),
    "broker": section(upstreams_file=_TEXT, ttl_seconds=number),
    "history": section(refresh_seconds=not_negative(integer)),
    "retention": section(payload=_TEXT, by_type=map_of(_TEXT)),
    "observability": section(
        siem=section(format=one_of(("ocsf",)), webhook=_TEXT, webhook_env=_TEXT, stdout=boolean)
    ),
    "admin": _admin,
}
READERS: dict[str, Reader] = {
    "instance_id": string,
    "mode": one_of(MODES),
    "default_verdict": one_of(VERDICTS),
    "policies": STRINGS,
    **_SECTIONS,
    **dict.fromkeys(("identity", "remote", "ui"), anything),
}


class Config(NamedTuple):
    sections: dict[str, Any]  # the other settings, as far as the file gives them
    instance_id: str = "qed-local"
    mode: str = "shadow"
    default_verdict: str = "ALLOW"
    policies: tuple[str, ...] = ()


def read_config(document: YamlFile) -> Config:
    """A key with a fault keeps its default, so that the rule files are still checked."""
    value, top = document.value or {}, document.top
    if not isinstance(value, dict):
        message = f"the config must be a mapping, not {top.describe(value)}"
        top.report(rules.INVALID_CONFIG, message, "write keys such as `policies: [rules]`")
        return Config({})
    sound: dict[str, Any] = {}
    for key, item in value.items():
        if key not in READERS:
            report_key(key, top, rules.CONFIG_KEY_IGNORED, "qed ignores the key", READERS)
        elif (read := READERS[key](item, top.at(key), rules.INVALID_CONFIG)) is not INVALID:
            sound[key] = tuple(read) if key == "policies" else read
    sections = {key: sound.pop(key) for key in _SECTIONS if key in sound}
    config = Config(sections, **{key: sound[key] for key in Config._fields if key in sound})
    check_hashable(config.instance_id, top.at("instance_id"))
    return config


def is_foreign(document: YamlFile) -> bool:
    """Whether a file has keys and none of them is qed's, even in another case or with hyphens."""
    keys = document.top_keys()
    return bool(keys) and not any(re.sub("[- ]", "_", key.lower()) in READERS for key in keys)
