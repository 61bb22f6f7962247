"""Timing a language server: from its start to the first diagnostic, and then each edit."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import IO, Any, NamedTuple

from measure import resident_kib

EDITS = 50


class Timing(NamedTuple):
    start: float
    edit: float
    mib: float


class Client:
    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers

    def send(self, method: str, params: object, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._requests.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._requests.flush()

    def receive(self) -> Any:
        length = int(self._answers.readline().partition(b":")[2])
        while self._answers.readline().strip():
            pass
        return json.loads(self._answers.read(length))

    def ask(self, method: str, params: object) -> Any:
        self.send(method, params, id=1)
        while "method" in (message := self.receive()):
            pass
        return message["result"]

    def diagnostics(self, uri: str, pulls: bool) -> Any:
        if pulls:
            return self.ask("textDocument/diagnostic", {"textDocument": {"uri": uri}})["items"]
        while (message := self.receive()).get("method") != "textDocument/publishDiagnostics":
            pass
        return message["params"]["diagnostics"]


def session(command: list[str], folder: Path, name: str, schema: str | None = None) -> Timing:
    """With a `schema`, the server is given it, and is asked for its diagnostics."""
    uri, text, pulls = (folder / name).as_uri(), (folder / name).read_text(), bool(schema)
    pipe, times, start = subprocess.PIPE, [], time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe) as server:
        assert server.stdin and server.stdout
        client = Client(server.stdin, server.stdout)
        offered: dict[str, Any] = {"textDocument": {"diagnostic": {}}} if pulls else {}
        client.ask("initialize", {"rootUri": folder.as_uri(), "capabilities": offered})
        client.send("initialized", {})
        if schema:
            schemas = [{"fileMatch": ["*.json"], "schema": json.loads(Path(schema).read_text())}]
            settings = {"json": {"validate": {"enable": True}, "schemas": schemas}}
            client.send("workspace/didChangeConfiguration", {"settings": settings})
        for version in range(EDITS + 1):
            faulty = text.replace('"/etc/ssl"', f'"relative-{version}"')
            item = {"uri": uri, "version": version}
            if version:
                change = {"textDocument": item, "contentChanges": [{"text": faulty}]}
                client.send("textDocument/didChange", change)
            else:
                opened = {**item, "languageId": "json", "text": faulty}
                client.send("textDocument/didOpen", {"textDocument": opened})
            assert client.diagnostics(uri, pulls), "the fault was not found"
            times.append(time.perf_counter() - start)
            start = time.perf_counter()
        mib = resident_kib(server.pid) / 1024
        server.kill()
    return Timing(times[0], statistics.median(times[1:]), mib)
