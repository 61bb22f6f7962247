"""The places in a file that start something under a policy, as far as its text shows."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import product
from typing import NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.pins.command import (
    ARGUMENTS_KEY,
    END_OF_OPTIONS,
    GAP,
    LONGEST_COMMAND,
    command_at,
    command_words,
    flag_value,
    is_another_program,
    is_echoed,
    is_only_talk,
    start_key,
)
from sharness_lint.pins.context import Nesting, Variables, WorkingFolders, block_around, live_code
from sharness_lint.pins.copies import copies_in
from sharness_lint.pins.keywords import MARKS
from sharness_lint.pins.launch import COMPUTED, FROM_OUTSIDE, PINNED, Launch, Taker, by_default
from sharness_lint.pins.qed_command import (
    QED_COMMAND,
    QED_DECIDING,
    hook_flaws,
    switches,
    with_qed_named,
    with_variables,
)
from sharness_lint.pins.search import code_pins
from sharness_lint.pins.text import HASH, digits_of
from sharness_lint.pins.trigger import trigger_at
from sharness_lint.pins.uses import with_uses

_FLAGS = ("--policy", "--expect-hash", "--config", "--agent", "--workspace")
KEYWORDS = tuple(map(str.encode, (*MARKS, *_FLAGS, "--locked", "qed")))

_ANCHOR = re.compile(rf"(?:{'|'.join(_FLAGS)})(?![\w-])|{QED_DECIDING.pattern}")
_MAY_BE_A_VARIABLE = re.compile(r"[$%(+=*]|\{\{|\.\.\.")
_OUR_FLAGS = re.compile(r"--(?:policy|expect-hash|agent)\b")
_LAUNCHER = re.compile(rf"(?i)sharness[-_]ai\b[^\s]*?{GAP}(?:run|contain)\b")
_NO_LAUNCH = re.compile(r"sharness[-_]lint\W+(?:hash\W+--expect-hash|verify)")
_LOCKED = re.compile(rf"""\bhash{GAP}--locked{GAP}((?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"'`),;|&]+)""")
_ONLY_LOOKED_UP = re.compile(r"\$\((?:[A-Z_]+|(?:cat |< ?)([\w./-]+))\)")  # Kubernetes has $(NAME)
_COMPUTING = re.compile(
    r"(?i)\$\(|`|(?:sha\d*|md5)sum\b|dgst\b|sha256\s*\(|hashlib|hash\s*\(|check_output|\bhash\W+\S+\.json"
)
_RELOCKED_JUST_BEFORE = re.compile(
    r"sharness[-_]lint +lock\b(?!.{0,300}--check)(?:.{0,300}\n(?!\s*\n|\S+:)){0,5}.{0,300}\Z"
)
_FAILURE_IGNORED = re.compile(r".*\|\| *(?:true|:|echo [^;&\n]*)[ \t\r]*$", re.MULTILINE)
_END_OF_A_LIST = re.compile(r"""(?<=\w["'])\s*\]""")
_LONE_PIN = re.compile(r"""(?m)^[ \t]*(\w+) *= *[(\["']*(?=--expect-hash)""")


class _Script(NamedTuple):
    code: str
    qed_named: str  # the same, with qed named before its arguments
    variables: Variables


def find_launches(path: str, code: str, known: Container[str]) -> list[Launch]:
    """`code` is the file's `live_code`. `known` has the digits of the policies' hashes."""
    script = _script(code)
    text, variables = script.qed_named, script.variables
    launches = _without_unused_pins(text, _commands(script))
    digits, ids = {launch.digits for launch in launches}, {own.locked_id for own in launches}
    for pin in code_pins(path, text, known).pins:
        is_ignored = _FAILURE_IGNORED.match(text, pin.span[1], pin.span[1] + LONGEST_COMMAND)
        if pin.digits in known and pin.digits not in digits and not is_ignored:
            launches.append(Launch(pin.span, "hash", pin=PINNED, digits=pin.digits))
    for found in _LOCKED.finditer(text):
        name = variables.filled(found[1])[0]
        if name not in ids and not is_only_talk(text, found.start()):
            launches.append(Launch(found.span(), "hash", pin=PINNED, locked_id=name))
    launches = _with_own_pins_computed(text, launches) if launches else []
    placed = _placed(text, launches)  # the lines above a launch may give it a name
    used = with_uses(text, placed)
    return _placed(text, used) if len(used) > len(placed) else placed


def launch_commands(path: str, text: str) -> list[Launch]:
    """Only the commands, as their own flags have them."""
    return _commands(_script(live_code(path, text)))


def _script(code: str) -> _Script:
    return _Script(code, with_qed_named(code), Variables(code))


def _commands(script: _Script) -> list[Launch]:
    text, done = script.qed_named, 0
    launches: list[Launch] = []
    for anchor in _ANCHOR.finditer(text):
        if anchor.start() >= done and not is_echoed(text, anchor.start()):
            start, done = command_at(text, anchor.start())
            launches += _of_command(script, (start, done), anchor.span())
    return launches


def _without_unused_pins(text: str, launches: list[Launch]) -> list[Launch]:
    """A lone `--expect-hash` pins nothing if it stands in a variable that the file never uses."""
    assigned = {found.end(): found[1] for found in _LONE_PIN.finditer(text if launches else "")}
    uses = Counter(re.findall(r"\w+", text) if assigned else ())
    unused = {start for start, name in assigned.items() if uses[name] == 1}
    return [own for own in launches if own.policy or own.span[0] not in unused]


def _with_own_pins_computed(text: str, launches: list[Launch]) -> list[Launch]:
    """A pin is as good as computed if the script first writes the lock or the file that has it."""
    launches = [unless_relocked(own, text, own.span[0]) for own in launches]
    read = set(_ONLY_LOOKED_UP.findall(text)) - {""}
    if read and any(copy.target in read for copy in copies_in(text)):
        return [k._replace(pin=COMPUTED) if k.pin == FROM_OUTSIDE else k for k in launches]
    return launches


def unless_relocked(launch: Launch, text: str, at: int) -> Launch:
    """A pin from the lock is none if the lines just before an offset write that lock."""
    found = launch.locked_id and _RELOCKED_JUST_BEFORE.search(
        text, max(at - LONGEST_COMMAND, 0), at
    )
    return (
        launch._replace(pin=COMPUTED) if found and not is_only_talk(text, found.start()) else launch
    )


def _placed(text: str, launches: list[Launch]) -> list[Launch]:
    nesting, folders = Nesting(text), WorkingFolders(text if launches else "")
    return [
        own._replace(nesting=nesting.above(own.span[0]), folder=folders.at(own.span[0]))
        for own in sorted(launches)
    ]


def _of_command(script: _Script, extent: Span, anchor: Span) -> Iterator[Launch]:
    """Each launch in a command. After a `--` that follows our flags comes another program."""
    text, (start, end) = script.qed_named, extent
    cut = END_OF_OPTIONS.search(text, anchor[1], end)
    options, rest = text[start : cut.start() if cut else end], text[cut.end() : end] if cut else ""
    runs = command_words(_END_OF_A_LIST.split(rest)[0])
    is_certain, key = not is_only_talk(text, anchor[0]), start_key(text, start)
    launch = Launch(anchor, "launcher", is_certain=is_certain, runs=runs, key=key)
    has_launcher, has_qed = _LAUNCHER.search(options), QED_COMMAND.search(options)
    # A container's image may be qed, so a lone --config may be qed's.
    has_lone_config = (
        not has_qed and flag_value(options, "--config") and not _OUR_FLAGS.search(options)
    )
    if QED_DECIDING.search(options) or has_lone_config:
        yield from _of_qed(script, options, launch)
    elif (has_launcher or not has_qed) and not _NO_LAUNCH.search(options):
        taker = _taker_of_flags(text, start, options)
        launch = launch._replace(is_prefix=bool(cut) and not runs, taker=taker)
        yield from _of_launcher(options, launch, script.variables)
    # Under a launcher, flags like ours are the confined program's own.
    may_launch_again = not has_launcher or _LAUNCHER.search(rest) or QED_COMMAND.search(rest)
    if cut and may_launch_again and (inner := _ANCHOR.search(text, cut.end(), end)):
        yield from _of_command(script, (cut.end(), end), inner.span())


def _taker_of_flags(text: str, start: int, options: str) -> Taker:
    """A manifest may keep the program under another key than its arguments."""
    key, program = ARGUMENTS_KEY.match(text, start), _OUR_FLAGS.split(options)[0]
    if key:
        program = block_around(text, key.start(1)).replace(options.strip(), "")
    if _LAUNCHER.search(options) or re.search(r"(?i)sharness(?![-_]lint)", program):
        return "launcher"
    is_plain = re.search(r"\w", program) and not _MAY_BE_A_VARIABLE.search(program)
    return "another" if is_plain else "unknown"


def _of_qed(script: _Script, options: str, launch: Launch) -> Iterator[Launch]:
    variables = script.variables
    configs = (flag_value(part, "--config") for part in with_variables(options, variables))
    config, command = next(filter(None, configs), ""), QED_DECIDING.search(options)
    launch = launch._replace(
        program="qed",
        is_certain=launch.is_certain and bool(command),
        other_rules=flag_value(options, "--policy") or "",
    )
    if command:
        flags = switches(command["verb"], options[command.end() :], variables)
        launch = launch._replace(switches=frozenset(flags))
    if command and command["verb"] == "hook":
        trigger = trigger_at(script.code, launch.span[0], QED_DECIDING)
        flaws = frozenset(hook_flaws(options, variables))
        launch = launch._replace(trigger=trigger, hook_flaws=flaws)
    return (launch._replace(policy=file) for file in variables.filled(config))


def _of_launcher(options: str, launch: Launch, variables: Variables) -> Iterator[Launch]:
    policy, pin = flag_value(options, "--policy"), flag_value(options, "--expect-hash")
    if re.search(r"\$\{\w+:?\+[\"']?--expect-hash", options):  # only where some variable is set
        pin = ""
    is_named = bool(_LAUNCHER.search(options))
    is_ours = pin and not is_another_program(options, options.index("--expect-hash"))
    if policy is None and not (is_named or is_ours):
        return
    if policy is None and pin is None:  # `contain` makes its policy from its flags
        verb, *flags = re.split(r"\s(?=--)", re.split(r"\b(?=contain\b)", options, maxsplit=1)[-1])
        policy = " ".join(" ".join([verb, *sorted(flags, key=lambda f: f.split()[0])]).split())
    is_certain = launch.is_certain and (launch.taker == "launcher" or pin is not None)
    launch = launch._replace(is_certain=is_certain, written=policy or "")
    readings = list(product(variables.filled(policy or ""), variables.filled(pin or "")))
    is_indirect = len(readings) == 1 and "$" in (pin or "")
    for file, value in readings:
        own = _pinned(launch._replace(policy=file, is_pin_indirect=is_indirect), value)
        is_only_a_default = own.digits and by_default(value) != value
        yield own._replace(pin=FROM_OUTSIDE) if is_only_a_default else own


def _pinned(launch: Launch, value: str) -> Launch:
    if locked := _LOCKED.search(value):
        has_fallback = "||" in value and _COMPUTING.search(value.partition("||")[2])
        return launch._replace(pin=COMPUTED if has_fallback else PINNED, locked_id=locked[1])
    if found := re.search(HASH, re.sub(r"""["'\s]""", "", value)):
        return launch._replace(pin=PINNED, digits=digits_of(found[0]))
    if not re.search(r"\w", value):
        return launch
    is_computed = _COMPUTING.search(_ONLY_LOOKED_UP.sub("", value))
    return launch._replace(pin=COMPUTED if is_computed else FROM_OUTSIDE)
