"""PBP7xx: level 3 to 5 documents. Their paths, ports and caps have v0's rules."""

from sharness_lint.core.rule import error, risk, rules_in, warning
from sharness_lint.formats.v0.risk_rules import reviewed


def _level_5(
    members: str = "", *, top: str = '"pbp": 1', agent: str = "job", folder: str = "/srv/job"
) -> str:
    more = f", {members}" if members else ""
    return (
        f'{{{top}, "level": 5, "contain": {{"agent": "{agent}", "workspace": "{folder}"{more}}}}}'
    )


INVALID_SITE = error(
    "PBP701",
    "invalid-site",
    "A site is a host's name, perhaps with http:// or https://, a port and a path. The launcher "
    "refuses wildcards, IP addresses, other schemes, and any single name but localhost.",
    bad=_level_5('"sites": ["*.example.com"]'),
    good=_level_5('"sites": ["api.example.com"]'),
)
INVALID_NAME = error(
    "PBP702",
    "invalid-name",
    "An agent's name is 1 to 64 letters, digits, dots, underscores and hyphens. "
    "A profile's name is not empty.",
    bad=_level_5(agent="my job"),
    good=_level_5(agent="my-job"),
)
IGNORED_KEY = warning(
    "PBP703",
    "ignored-key",
    "The launcher hashes this key and then ignores it, so it promises the reader something that "
    "nothing enforces.",
    bad=_level_5(top='"pbp": 1, "network": "none"'),
    good=_level_5('"sites": []'),
)
UNKNOWN_PROFILE = warning(
    "PBP704",
    "unknown-profile",
    "The launcher refuses a profile that it does not ship. A later version may have more.",
    bad=_level_5('"profile": "coder"'),
    good=_level_5('"profile": "coding-agent"'),
)
UNUSABLE_WORKSPACE = warning(
    "PBP705",
    "unusable-workspace",
    "This profile writes to a folder in the workspace. Below / that makes a path such as //out, "
    "which the launcher refuses.",
    bad=_level_5('"profile": "web-fetch"', folder="/"),
    good=_level_5('"profile": "web-fetch"'),
)
LEVEL_VERSION = warning(
    "PBP706",
    "level-version",
    'The launcher takes a level 4 or 5 document whatever its "pbp", but other tools need it.',
    bad=_level_5(top='"notes": ""'),
    good=_level_5(),
)
NEW_SECRET = risk(
    "PBP707",
    "new-secret",
    "The document asks for a secret that it did not have.",
    bad=reviewed(_level_5(), _level_5('"secrets": ["TOKEN"]')),
    good=reviewed(_level_5(), _level_5('"secrets": []')),
)
OTHER_PROFILE = risk(
    "PBP708",
    "other-profile",
    "What a level 4 or 5 document grants depends on a profile, which its hash does not cover. So "
    "another profile, an unknown one, or a change to or from a lower level cannot be vouched for.",
    bad=reviewed(_level_5(), _level_5('"profile": "tool-server"')),
    good=reviewed(_level_5(), _level_5('"profile": "coding-agent"')),
)

RULES = rules_in(globals())
