"""qed's hook where an agent's settings call a script. All of that script bears on the answer."""

import os
import re
from collections.abc import Iterator

from sharness_lint.core.text import word
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.command import INTERPRETER
from sharness_lint.pins.launch import Launch
from sharness_lint.pins.qed_command import QED_DECIDING
from sharness_lint.pins.trigger import trigger_at

_SOURCED = re.compile(r"(?m)^[ \t]*(?:\.|source) .*?([\w./-]+)[\"']?[ \t\r]*$")


def as_called_hook(
    launch: Launch, caller: TextFile, call: re.Match[str], path: str, side: Launchers
) -> Launch:
    """The launch of the script at a path. `call` has its name as the group "script"."""
    trigger = trigger_at(caller.code, call.start("script"), re.compile(re.escape(call["script"])))
    script = side.file_at(path)
    if not (script and trigger.event):
        return launch._replace(trigger=trigger)
    for name in _SOURCED.findall(script.code):
        beside = side.file_at(os.path.normpath(f"{os.path.dirname(path)}/{name}"))
        for file in [beside] if beside else side.files_like(name):
            trigger = trigger.depending_on(name, " ".join(file.code.split()))
    interpreter = script.text.partition("\n")[0] if script.text.startswith("#!") else ""
    return launch._replace(
        trigger=trigger.with_steps(interpreter + script.code, QED_DECIDING),
        hook_flaws=launch.hook_flaws.union(_why_it_cannot_run(script, caller, call, side)),
    )


def _why_it_cannot_run(
    script: TextFile, caller: TextFile, call: re.Match[str], side: Launchers
) -> Iterator[str]:
    if "\r\n" in script.text and os.name != "nt":  # there, git may have written them
        yield "the script of qed's hook has CRLF line ends, which a shell cannot run"
    if call["script"].startswith("/") and "PROJECT_DIR" not in call[0]:
        return  # it is installed somewhere
    project = os.path.dirname(caller.path).removesuffix(".claude")
    if os.path.normpath(f"{project}/{call['script']}") != script.path:
        yield f"qed's hook calls {word(call['script'])}, and its script is not there"
    if not (re.match(INTERPRETER, call[0]) or side.is_executable(script.path)):
        yield "the script of qed's hook is not executable, so it stops nothing"
