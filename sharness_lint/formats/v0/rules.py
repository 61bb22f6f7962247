"""The standard's refusals: PBP1xx for the text, PBP2xx for the shape."""

from sharness_lint.core.rule import error, rules_in


def example(members: str = "", *, files: str = "", network: str = '"none"') -> str:
    """A small policy with the given parts written in."""
    more = f", {members}" if members else ""
    return f'{{"pbp": 1, "id": "job", "files": {{{files}}}, "network": {network}{more}}}'


def with_ports(*ports: int, files: str = "") -> str:
    return example(files=files, network=f'{{"connect_tcp_ports": {list(ports)}}}')


MINIMAL = example()
_CHECK = "\n$ sharness-lint job.json"

UNREADABLE_FILE = error(
    "PBP100",
    "unreadable-file",
    "A file that cannot be read cannot be vouched for, so it fails the run. This covers broken "
    "links, pipes and devices, missing permissions, and names that are not UTF-8.",
    bad="$ ln -s gone.json job.json" + _CHECK,
    good=f"$ echo '{MINIMAL}' > job.json" + _CHECK,
)
FILE_TOO_LARGE = error(
    "PBP101",
    "file-too-large",
    "The standard refuses a file of more than 1 MiB (1,048,576 bytes), whitespace included.",
    bad=f"$ printf '%1048577s' '{MINIMAL}' > job.json" + _CHECK,
    good=f"$ printf '%1048576s' '{MINIMAL}' > job.json" + _CHECK,
)
BYTE_ORDER_MARK = error(
    "PBP102",
    "byte-order-mark",
    "Some Windows editors start a UTF-8 file with three invisible bytes. Every implementation of "
    "the standard refuses such a file.",
    bad=f"$ printf '\\357\\273\\277%s' '{MINIMAL}' > job.json" + _CHECK,
    good=f"$ printf '%s' '{MINIMAL}' > job.json" + _CHECK,
    fix="safe",
)
INVALID_ENCODING = error(
    "PBP103",
    "invalid-encoding",
    "A policy is UTF-8. Implementations repair other bytes in different ways, so one file would "
    "get two hashes, or two files one.",
    bad=f"$ echo '{MINIMAL}' | iconv -t UTF-16 > job.json" + _CHECK,
    good=f"$ echo '{MINIMAL}' > job.json" + _CHECK,
)
INVALID_SYNTAX = error(
    "PBP104",
    "invalid-syntax",
    "A policy is strict JSON: double quotes, commas between members, plain decimal numbers, and "
    "no raw control characters in strings.",
    bad=example(network="'none'"),
    good=MINIMAL,
)
COMMENT = error(
    "PBP105",
    "comment",
    'JSON has no comments. Remarks belong in "notes", where the hash covers them.',
    bad="// nightly report\n" + MINIMAL,
    good=example('"notes": "nightly report"'),
)
TRAILING_COMMA = error(
    "PBP106",
    "trailing-comma",
    "JSON allows no comma after the last item of a list or an object.",
    bad=example(files='"read": ["/srv",]'),
    good=example(files='"read": ["/srv"]'),
    fix="safe",
)
MERGE_CONFLICT = error(
    "PBP107",
    "merge-conflict",
    "The file still holds both sides of a merge. Nobody has reviewed the combination.",
    bad="\n".join(["<" * 7 + " ours", MINIMAL, "=" * 7, example('"layer": "a"'), ">" * 7]),
    good=MINIMAL,
)
EMPTY_FILE = error(
    "PBP108",
    "empty-file",
    "An empty file is not a policy that grants nothing: a launcher refuses it.",
    bad="$ touch job.json" + _CHECK,
    good=f"$ echo '{MINIMAL}' > job.json" + _CHECK,
)
NON_INTEGER_NUMBER = error(
    "PBP109",
    "non-integer-number",
    "Some parsers read 64.0 as an integer and some do not, so the standard refuses every number "
    "that is written with a fraction or an exponent. An exact integer can be respelled.",
    bad=example('"process": {"max_pids": 64.0}'),
    good=example('"process": {"max_pids": 64}'),
    fix="safe",
)
UNSAFE_INTEGER = error(
    "PBP110",
    "unsafe-integer",
    "JavaScript rounds integers beyond 9007199254740991 (2^53 - 1), and would hash another value.",
    bad=example('"process": {"max_pids": 9007199254740993}'),
    good=example('"process": {"max_pids": 512}'),
)
LONE_SURROGATE = error(
    "PBP111",
    "lone-surrogate",
    "Half of a surrogate pair has no UTF-8 form. Decoders that replace it make different files "
    "share a hash.",
    bad=example('"notes": "\\ud83d"'),
    good=example('"notes": "\\ud83d\\ude00"'),
)
DUPLICATE_KEY = error(
    "PBP112",
    "duplicate-json-key",
    "With a key written twice, however it is spelled, a reviewer reads one value and a parser may "
    "keep the other. A repeat with an identical value can be removed.",
    bad=example('"n\\u0065twork": {"connect_tcp_ports": [22]}'),
    good=MINIMAL,
    fix="safe",
)
NOT_AN_OBJECT = error(
    "PBP201",
    "not-an-object",
    "A policy file holds exactly one JSON object.",
    bad=f"[{MINIMAL}]",
    good=MINIMAL,
)
MISSING_KEY = error(
    "PBP202",
    "missing-key",
    'A policy needs "pbp", "id", "files" and "network". A network object needs '
    '"connect_tcp_ports".',
    bad='{"pbp": 1, "id": "job", "files": {}}',
    good=MINIMAL,
)
UNKNOWN_KEY = error(
    "PBP203",
    "unknown-key",
    "The shape is closed. A key that the enforcer does not know would promise the reader "
    "something that nothing enforces.",
    bad=example(files='"reads": ["/srv"]'),
    good=example(files='"read": ["/srv"]'),
)
WRONG_TYPE = error(
    "PBP204",
    "wrong-type",
    "Each key has one type. null is never allowed, and a boolean is not an integer.",
    bad=example(files='"read": "/srv"'),
    good=example(files='"read": ["/srv"]'),
)
UNSUPPORTED_VERSION = error(
    "PBP205",
    "unsupported-version",
    'In Policy v0, "pbp" is the integer 1.',
    bad=MINIMAL.replace("1", "true"),
    good=MINIMAL,
)
INVALID_ID = error(
    "PBP206",
    "invalid-id",
    "An id has 1 to 200 UTF-16 units (an emoji counts as two) and no control characters. That is "
    "how the JavaScript implementation counts.",
    bad=MINIMAL.replace("job", ""),
    good=MINIMAL,
)
RELATIVE_PATH = error(
    "PBP207",
    "relative-path",
    "A path starts with /. Nothing expands ~ or $HOME, and there is no working directory.",
    bad=example(files='"read": ["data"]'),
    good=example(files='"read": ["/srv/data"]'),
)
UNNORMALISED_PATH = error(
    "PBP208",
    "unnormalised-path",
    "A path must read as it binds: no .. or . component, no // and no trailing /. The repair is "
    "unsafe because an empty template variable leaves the same marks: /srv/$APP becomes /srv/. "
    "A .. is never repaired.",
    bad=example(files='"read": ["/srv//data/"]'),
    good=example(files='"read": ["/srv/data"]'),
    fix="unsafe",
)
CONTROL_IN_PATH = error(
    "PBP209",
    "control-in-path",
    "A path holds no control character (U+0000 to U+001F, and U+007F), even as an escape.",
    bad=example(files='"read": ["/srv\\tmp"]'),
    good=example(files='"read": ["/srv/tmp"]'),
)
INVALID_NETWORK = error(
    "PBP210",
    "invalid-network",
    'The network is the string "none", or an object that lists TCP ports.',
    bad=example(network="[443]"),
    good=with_ports(443),
)
PORT_OUT_OF_RANGE = error(
    "PBP211",
    "port-out-of-range",
    "A port is an integer from 1 to 65535. No value means every port.",
    bad=with_ports(0),
    good=with_ports(443),
)
NEGATIVE_CAP = error(
    "PBP212",
    "negative-cap",
    "A cap is not negative. To set no cap, leave the key out.",
    bad=example('"process": {"max_pids": -1}'),
    good=example('"process": {"max_pids": 64}'),
)
NEW_PRIVILEGES = error(
    "PBP213",
    "new-privileges",
    'The enforcer always sets "no_new_privs", so a policy cannot say otherwise.',
    bad=example('"process": {"no_new_privs": false}'),
    good=example('"process": {"no_new_privs": true}'),
)

RULES = rules_in(globals())
