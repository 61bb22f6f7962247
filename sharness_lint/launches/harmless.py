"""The changes to a watched part that are known to be harmless. A person must review the rest."""

import re
from functools import cache

from sharness_lint.launches.model import Kind, Part, Step, Word
from sharness_lint.launches.programs import without_version

# A pattern covers a key and all below it. `*` is a part of a name, `**/` any depth, and `-` an
# item of a list.
_LIMITS = "**/resources/limits **/resources/requests **/resources/reservations"
_KUBERNETES = f"""{_LIMITS} apiVersion kind metadata/name **/labels **/*Labels **/*eplica* **/ports
    **/*ontainers/*/resources **/*Probe **/schedule **/timeZone **/suspend **/restartPolicy
    **/strategy **/updateStrategy **/*HistoryLimit **/backoffLimit **/concurrencyPolicy **/*Seconds
    **/ttlSecondsAfterFinished **/imagePullPolicy **/imagePullSecrets **/nodeSelector **/affinity
    **/tolerations **/topologySpreadConstraints **/priorityClassName **/*nnotations/prometheus.io*
    **/*nnotations/checksum* **/*nnotations/description"""
_KEYS: dict[Kind, str] = {
    "object": _KUBERNETES,
    "template": _KUBERNETES,
    "values": f"{_KUBERNETES} **/tag **/pullPolicy **/autoscaling",
    "service": f"""{_LIMITS} labels ports expose restart depends_on healthcheck container_name scale
        mem_* cpus cpu_* pids_limit shm_size ulimits logging stop_grace_period pull_policy hostname
        deploy/replicas deploy/restart_policy deploy/labels profiles build/cache_* platform""",
    "image": "LABEL EXPOSE HEALTHCHECK MAINTAINER STOPSIGNAL",
    "unit": """section Description Documentation After Before Wants Requires WantedBy Restart*
        StartLimit* Timeout* RuntimeMaxSec Memory* CPU* TasksMax Limit* Nice SyslogIdentifier Type
        KillSignal On* Persistent RandomizedDelaySec AccuracySec autostart autorestart startretries
        startsecs""",
    "job": """name needs timeout* concurrency strategy/fail-fast strategy/max-parallel steps/-/name
        steps/-/timeout-minutes steps/-/with/*-version steps/-/with/cache steps/-/with/fetch-depth
        stage retry interruptible""",
    "shared": """name run-name version concurrency on/schedule on/workflow_dispatch on/*/paths*
        stages $schema model* theme *font* editor.* volumes/*/name""",
    "server": "description *imeout* disabled",
    "settings": """$schema model permissions/allow/- hooks/Post* hooks/Stop hooks/SubagentStop
        hooks/Notification hooks/UserPromptSubmit hooks/PreCompact hooks/Session* statusLine
        hooks/**/statusMessage includeCoAuthoredBy cleanupPeriodDays outputStyle""",
    "document": f"""{_LIMITS} apiVersion kind replicas labels commonLabels images/*/newTag
        images/*/digest **/*Probe version appVersion description""",
}
# What may be added, though not changed or taken away.
_ADDED_KEYS: dict[Kind, str] = {
    "settings": "permissions/deny/- permissions/ask/-",
    "document": "resources/- bases/-",
    "shared": "volumes/*",
}
_OF_AN_IMAGE = re.compile(r"(?:^|/)(?:image|container|FROM)$")
_IMAGE_VERSION = re.compile(r"(?::(?:[\w.-]+|\$?\{[^/]*\}))?(?:@sha256:\w+)?$")
_OTHER_VERSION = re.compile(r"(?<=^ubuntu-)[\w.]+$|(?<=@sha256:)[0-9a-f]{64}$")
# Variables that choose what a loader, an interpreter, a wrapping tool or qed will run.
_STEERING = re.compile(
    r"(?i)\w*PATH|\w*HOME|ENV|BASH_ENV|\.?SHELL\w*|IFS|MAKEFLAGS|\w*_OPTIONS|RUBY\w+|PERL\w+|\w*_PROXY"
    r"|PYTHON(?!UNBUFFERED|DONTWRITEBYTECODE)\w+|\w*SANDBOX\w*|VIRTUAL_ENV|\.DEFAULT_GOAL"
    r"|(?:LD|DYLD|QED|SHARNESS|CLAUDE|XDG|NPM_CONFIG|UV|PIP|DOCKER|COMPOSE|GIT)_\w+"
)


@cache
def _matcher(patterns: str) -> re.Pattern[str]:
    spelled = (
        re.escape(pattern).replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*")
        for pattern in patterns.split()
    )
    return re.compile(f"(?:{'|'.join(spelled) or '(?!)'})(?:/|$)")


def is_harmless(step: Step, part: Part) -> bool:
    """Whether a step's key, such as `labels`, makes every change to the step harmless."""
    is_plain = not (step.launch or step.variable)
    return bool(step.key and is_plain and _matcher(_KEYS.get(part.kind, "")).match(step.key))


def may_be_added(step: Step, part: Part) -> bool:
    return _matcher(_ADDED_KEYS.get(part.kind, "")).match(step.key) is not None


def is_plain_variable(step: Step) -> bool:
    """Whether a step only sets a variable to a literal, and not a variable such as PATH."""
    is_passed_in = step.key.endswith("/-") and "=" not in step.first.text  # as Compose's `- TOKEN`
    is_computed = any(word.is_variable or word.text in (">", ">>") for word in step.words)
    is_plain = step.variable and step.words[-1].written and not (is_passed_in or is_computed)
    return bool(is_plain) and not (step.launch or is_steering(step))


def is_steering(step: Step) -> bool:
    return _STEERING.fullmatch(step.variable) is not None


def compared_text(word: Word, step: Step) -> str:
    """A word without its version. Quotes count only where they change what a shell does."""
    text = word.text
    if word.text.startswith("--from=") or (_OF_AN_IMAGE.search(step.key) and word is step.first):
        return _IMAGE_VERSION.sub("", text, count=1)
    is_expanded = step.command and re.search(r"[$`*?~]", text) and word.written[:1] in "\"'"
    return word.written[:1] * bool(is_expanded) + _OTHER_VERSION.sub("", without_version(text))


def compared_part(part: Part) -> object:
    steps = [(s.key, [compared_text(word, s) for word in s.words]) for s in part.steps]
    return part.kind, part.name, steps
