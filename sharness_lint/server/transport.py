"""Messages over standard input and output, in one thread: the engine may fork."""

import gc
import json
import logging
import os
import re
import select
import sys
from collections.abc import Callable, Iterator

from pylsp_jsonrpc.endpoint import Endpoint
from pylsp_jsonrpc.streams import JsonRpcStreamWriter

from sharness_lint.server.session import Session

_PARSE_ERROR, _INVALID_REQUEST = -32700, -32600
_HEADER = re.compile(rb"(?i)content-length:[ \t]*(\d{1,10})[ \t]*\r\n(?:[^\r\n]+\r\n)*\r\n")

log = logging.getLogger(__name__)


def _messages(descriptor: int, when_idle: Callable[[], None]) -> Iterator[bytes]:
    """The library's reader hangs on a bad header, and cannot tell whether more is waiting."""
    data = bytearray()
    while True:
        header = _HEADER.search(data)
        if header and len(data) >= (end := header.end() + int(header[1])):
            yield bytes(data[header.end() : end])
            del data[:end]  # with whatever stood before the header
            continue
        # Windows cannot ask a pipe whether more is waiting.
        if os.name != "posix" or not select.select([descriptor], [], [], 0)[0]:
            when_idle()
        if not (more := os.read(descriptor, 1 << 16)):
            return
        data += more


def serve(qed_builtin: str | None) -> int:
    """Answer an editor until it leaves, and return the exit status."""
    gc.enable()  # the command turns it off, for short runs
    inbox, output = os.dup(0), os.fdopen(os.dup(1), "wb")
    # From here on, neither a stray print nor a child process can reach the editor's pipes.
    os.dup2(sys.stderr.fileno(), 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    logging.basicConfig(level=logging.ERROR, format="sharness-lint: %(message)s")

    write = JsonRpcStreamWriter(output).write
    handlers: dict[str, object] = {}
    endpoint = Endpoint(handlers, write)
    session = Session(qed_builtin, endpoint.notify, endpoint.request)
    handlers.update(session.handlers())

    def refuse(code: int, message: str, number: object = None) -> None:
        write({"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": message}})

    def consume(body: bytes) -> None:
        try:
            message = json.loads(body.decode(errors="surrogateescape"))
        except (ValueError, RecursionError):
            refuse(_PARSE_ERROR, "the message is not JSON")
            return
        if not (isinstance(message, dict) and message.get("jsonrpc") == "2.0"):
            refuse(_INVALID_REQUEST, "the message is not JSON-RPC 2.0")
        elif "method" in message and (refusal := session.refusal(message["method"])):
            if "id" in message:
                refuse(*refusal, message["id"])
        else:
            endpoint.consume(message)

    # Of several queued edits, only the last is linted.
    for body in _messages(inbox, when_idle=session.settle):
        try:
            consume(body)
        except Exception:
            log.exception("cannot handle a message")
        if session.has_exited:
            break
    return 0 if session.is_shut_down else 1
