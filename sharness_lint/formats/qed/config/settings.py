"""The settings of a config that qed's hash leaves out: their defaults, and which way is wider."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sharness_lint.core.change import Verdict
from sharness_lint.formats.qed.dotted import Path
from sharness_lint.formats.qed.vocabulary import SECONDS

Order = Callable[[Any, Any], Verdict]  # of two values that differ

_LONGEST_TOKEN_SECONDS = 3600


def direction(gained: bool, lost: bool) -> Verdict:
    return "mixed" if gained and lost else "wider" if gained else "narrower" if lost else "equal"


def more(old: Any, new: Any) -> Verdict:
    """A list that grows is wider. An absent one is less than an empty one."""
    if old is None or new is None:
        return direction(old is None, new is None)
    return direction(not set(new) <= set(old), not set(old) <= set(new))


def _fewer(old: Any, new: Any) -> Verdict:
    return more(new, old)


def _unordered(old: Any, new: Any) -> Verdict:
    return "mixed"


def _harmless(old: Any, new: Any) -> Verdict:
    return "equal"


def _when_set(old: Any, new: Any) -> Verdict:
    return direction(bool(new), bool(old))


def _when_off(old: Any, new: Any) -> Verdict:
    return _when_set(new, old)


def _higher(measure: Callable[[float], float] = lambda number: number) -> Order:
    def order(old: Any, new: Any) -> Verdict:
        if not all(type(value) in (int, float) and value == value for value in (old, new)):
            return "mixed"
        return direction(measure(new) > measure(old), measure(new) < measure(old))

    return order


def _longer(old: Any, new: Any) -> Verdict:
    def seconds(duration: object) -> float | None:
        parts = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,3})?)(ms|s|m|h|d)", str(duration))
        # 0 means the default.
        return (float(parts[1]) * SECONDS[parts[2]] or SECONDS["d"]) if parts else None

    return _higher()(seconds(old), seconds(new))


def _off_loopback(old: Any, new: Any) -> Verdict:
    def is_reachable(host: object) -> bool:
        from ipaddress import ip_address

        try:
            return not ip_address(str(host)).is_loopback
        except ValueError:
            return str(host).lower() != "localhost"

    return direction(is_reachable(new), is_reachable(old))


class Setting(NamedTuple):
    default: Any
    order: Order
    is_secret: bool = False

    @property
    def is_list(self) -> bool:
        return self.order in (more, _fewer)


_RATE = _higher(lambda rate: rate or math.inf)
AXES = ("steps", "tokens", "seconds", "money_cents")

# A `*` stands for a name that the config chooses. Adapters and issuers are keyed by theirs.
SETTINGS = {
    "adapters.*.secret_env": Setting(None, _unordered),
    "adapters.*.kind": Setting("mcp", _unordered),
    "adapters.*.previous_secret_env": Setting("", _when_set),
    "admin.self_governed": Setting(False, _when_off),
    "admin.approvers": Setting([], more),
    "admin.operations": Setting(["keys_rotate", "packs_import"], _fewer),
    "admin.timeout": Setting("24h", _longer),
    "api.host": Setting("127.0.0.1", _off_loopback),
    "api.port": Setting(8710, _harmless),
    "api.max_clock_skew_seconds": Setting(300, _higher()),
    "api.rate_limit.per_adapter_rps": Setting(100, _RATE),
    "api.rate_limit.per_principal_rps": Setting(20, _RATE),
    "approvals.groups_by_email.*": Setting(None, more),
    "approvals.slack.bot_token_env": Setting(None, _when_set),
    "approvals.slack.signing_secret_env": Setting(None, _when_set),
    "approvals.slack.channel": Setting(None, _when_set),
    "approvals.webhook_url": Setting(None, _unordered, is_secret=True),
    "approvals.require_reason_for_deny": Setting(False, _harmless),
    "broker.upstreams_file": Setting(None, _unordered),
    "broker.ttl_seconds": Setting(60, _higher()),
    # An issuer always shows its algorithms, and a cap its steps, so that each has a line.
    "delegation.issuers.*.algorithms": Setting(None, more),
    "delegation.issuers.*.jwks_uri": Setting(None, _unordered),
    "delegation.issuers.*.ui_client_id": Setting(None, _when_set),
    "delegation.issuers.*.scopes_by_group.*": Setting(None, more),
    "delegation.issuers.*.repeats": Setting(None, _unordered),  # ours: an issuer listed again
    "delegation.budget_caps.*.steps": Setting(None, _unordered),
    **{f"delegation.budget_caps.*.{axis}": Setting(0, _unordered) for axis in AXES[1:]},
    "delegation.budget_caps.*.currency": Setting("USD", _unordered),
    "delegation.token_ttl_default_seconds": Setting(
        900, _higher(lambda seconds: min(seconds, _LONGEST_TOKEN_SECONDS))
    ),
    "delegation.self_issuer": Setting("https://qed.local", _unordered),
    "delegation.jwks_cache": Setting(".", _unordered),
    "delegation.offline": Setting(False, _unordered),
    "environment_profile": Setting("dev", _harmless),
    "evidence.store": Setting(None, _unordered, is_secret=True),
    "evidence.store_env": Setting(None, _unordered),
    "evidence.signing_key": Setting(None, _unordered),
    "evidence.masking": Setting("default", _harmless),
    "evidence.checkpoint.every_records": Setting(1000, _harmless),
    "evidence.checkpoint.every_seconds": Setting(3600, _harmless),
    "evidence.checkpoint.publishers": Setting([], _harmless, is_secret=True),
    "history.refresh_seconds": Setting(60, _higher()),
    "observability.siem.format": Setting("ocsf", _harmless),
    "observability.siem.webhook": Setting(None, _harmless, is_secret=True),
    "observability.siem.webhook_env": Setting(None, _harmless),
    "observability.siem.stdout": Setting(False, _harmless),
    "policies": Setting([], _unordered),  # only where [[bundles]] stands in for them
    "retention.payload": Setting(None, _harmless),
    "retention.by_type.*": Setting(None, _harmless),
}
_NAMING = {name[: star.start()] for name in SETTINGS for star in re.finditer(r"\.\*", name)}


def setting_name(path: Path) -> str:
    """The key in SETTINGS that a path would have."""
    name = ""
    for key in path:
        step = "*" if name in _NAMING else key.replace(".", " ")
        name = f"{name}.{step}" if name else step
    return name


def looks_secret(key: str, value: object) -> bool:
    """Whether a setting that should hold none seems to hold a password, a token or a key."""
    if not (value and isinstance(value, str)):
        return False
    if key.endswith("_env"):  # the secret itself, where the name of its variable belongs
        return not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value)
    _, is_url, rest = value.partition("://")
    return "\n" in value or "PRIVATE KEY" in value or bool(is_url and re.search("[@?]", rest))
