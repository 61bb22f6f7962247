"""For `verify`: the launches and the pins in what is deployed."""

import os
from collections.abc import Callable, Container, Iterator, Sequence

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault, Selection
from sharness_lint.core.paths import relative
from sharness_lint.core.source import Source, Span
from sharness_lint.core.text import short_hash
from sharness_lint.engine.inventory.detect import holding
from sharness_lint.engine.inventory.launches.files import code_at, full_path
from sharness_lint.engine.inventory.launches.required import after_exceptions
from sharness_lint.engine.inventory.launches.started import Launches
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.guardrails import launches as required
from sharness_lint.launches.faults import faults_of
from sharness_lint.launches.files import Files
from sharness_lint.launches.model import PIN
from sharness_lint.launches.rules import WEAK_LAUNCH
from sharness_lint.lock.rules import STALE_PIN
from sharness_lint.pins.keywords import has_mark, says_pinned
from sharness_lint.pins.search import code_pins
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.settings.model import Guardrail, Settings

_WARNINGS = Selection(frozenset([WEAK_LAUNCH.code]))


def check_launches(
    discovery: Discovery,
    found: Inventory,
    approved: Container[str],
    layers: Sequence[Settings],
    pinning: Callable[[Entry | None], list[Guardrail]],
) -> int:
    """Report each pin that is not `approved`, and each breach. Returns the count of sound pins."""
    tree, root, sound = discovery.tree, os.getcwd(), 0
    confining = [rail for layer in layers for rail in layer.guardrails if rail.confine]
    exceptions = [own for layer in layers for own in layer.exceptions]
    words = {b"sha256:", *(required.telling_word(p).encode() for r in confining for p in r.confine)}
    policies = {entry.path for entry in found.entries if not entry.fragment}
    others = [target for path, target in discovery.targets().items() if path not in policies]
    targets = holding(tree, others, lambda data: has_mark(data) or any(w in data for w in words))
    paths = {relative(target.path, root) for target in targets}
    files = Files(
        lambda: (relative(path, root) for path in discovery.targets()),
        lambda path: code_at(tree, root, path) if path in paths else None,
        lambda path: True,
    )
    launches = Launches(tree, root, files, found.entries)
    for path in sorted(paths):
        full, pins = full_path(root, path), dict(_pins_in(files, path))
        faults = [_unapproved(span, pin) for span, pin in pins.items() if pin not in approved]
        sound += len(pins) - len(faults)
        breaches = list(required.unconfined(files, path, confining))
        for own in (started for started in launches.in_file(path) if started.needs_a_pin):
            breaches += (required.unpinned(own.launch, own.entry, r) for r in pinning(own.entry))
        left = (after_exceptions(breach, full, exceptions, found) for breach in breaches)
        faults += (breach.fault for breach in left if breach)
        faults += (fault for part in files.parts(path) for fault in faults_of(part, files))
        found.tally.add(full, faults, Source(files.text_of(path) or ""), _WARNINGS)
    return sound


def _pins_in(files: Files, path: str) -> Iterator[tuple[Span, str]]:
    """The pins beside their flag, and those that reach a launch through a variable or a key."""
    pins = [pin for pin in code_pins(path, files.text_of(path) or "", ()).pins if pin.kind != "id"]
    yield from ((pin.span, pin.value) for pin in pins)
    seen = {pin.value for pin in pins}
    for step in (step for part in files.parts(path) for step in part.steps):
        launch = step.launch
        pin = launch and launch.flags.get("expect_hash")
        is_a_pin = launch and (launch.verb != PIN or says_pinned(step.variable or step.key))
        if launch and pin and is_a_pin and pin not in seen and "$" not in pin and "{{" not in pin:
            yield launch.word.span, pin


def _unapproved(span: Span, pin: str) -> Fault:
    message = f"no lock approves the pin {short_hash(pin)}... for deployment"
    help = "correct it, or verify with the lock of its own commit"
    return Fault(STALE_PIN, message, help, span=span)
