"""A small editor for the language server's tests. It waits for answers, and never for a time."""

import json
import re
import subprocess
import sys
import threading

from support import environment

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
SERVER = (sys.executable, "-m", "sharness_lint", "server")


def framed(body):
    body = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Editor:
    def __init__(self, cwd, encoding="utf-16", command=SERVER, capabilities=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, cwd=cwd, env=environment(), **pipes)
        self._watchdog = threading.Timer(120, self.process.kill)  # a hang fails the test
        self._watchdog.start()
        self.encoding, self.texts, self.versions = encoding, {}, {}
        self.shown, self.received, self._number = {}, [], 0
        offered = {"general": {"positionEncodings": [encoding]}, **(capabilities or {})}
        self.capabilities = self.request("initialize", capabilities=offered)["capabilities"]
        self.notify("initialized")

    def stop(self):
        self._watchdog.cancel()
        self.process.kill()
        self.process.communicate()

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def notify(self, method, **params):
        self.send(framed({"method": method, "params": params}))

    def until(self, is_wanted):
        while True:
            header = re.fullmatch(rb"Content-Length: (\d+)\r\n", self.process.stdout.readline())
            assert header, "the server ended, or wrote something that is no message"
            while self.process.stdout.readline().strip():
                pass
            message = json.loads(self.process.stdout.read(int(header[1])))
            self.received.append(message)
            assert message.get("method") != "window/logMessage", message
            if message.get("method") == "textDocument/publishDiagnostics":
                self.shown[message["params"]["uri"]] = message["params"]["diagnostics"]
            if is_wanted(message):
                return message

    def answer(self, method, **params):
        self._number += 1
        self.send(framed({"id": self._number, "method": method, "params": params}))
        return self.until(lambda message: message.get("id") == self._number)

    def request(self, method, **params):
        answer = self.answer(method, **params)
        assert "result" in answer, answer
        return answer["result"]

    def published(self, uri):
        """The next diagnostics of a buffer. Those that are sent along with them arrive too."""
        wanted = {"uri": uri, "version": self.versions.get(uri)}
        self.until(lambda m: all(m.get("params", {}).get(k) == v for k, v in wanted.items()))
        self.request("textDocument/formatting", textDocument={"uri": "none:"})
        return self.shown[uri]

    def open(self, where, text=None):
        uri = where if isinstance(where, str) else where.as_uri()
        self.texts[uri] = where.read_bytes().decode("utf-8-sig") if text is None else text
        self.versions[uri] = 1
        item = {"uri": uri, "languageId": "any", "version": 1, "text": self.texts[uri]}
        self.notify("textDocument/didOpen", textDocument=item)
        self.published(uri)
        return uri

    def typing(self, uri, text):
        self.texts[uri] = text
        self.versions[uri] += 1
        item = {"uri": uri, "version": self.versions[uri]}
        params = {"textDocument": item, "contentChanges": [{"text": text}]}
        return framed({"method": "textDocument/didChange", "params": params})

    def change(self, uri, text):
        self.send(self.typing(uri, text))
        return self.published(uri)

    def close(self, uri):
        del self.versions[uri]
        self.notify("textDocument/didClose", textDocument={"uri": uri})
        self.published(uri)

    def codes(self, uri):
        return [diagnostic["code"] for diagnostic in self.shown.get(uri, [])]

    def _offset(self, text, position):
        codec, unit = CODECS[self.encoding]
        start = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))][position["line"]]
        data = text[start:].encode(codec, "surrogatepass")[: position["character"] * unit]
        return start + len(data.decode(codec, "surrogatepass"))

    def _span(self, text, range):
        return self._offset(text, range["start"]), self._offset(text, range["end"])

    def marks(self, uri, text=None):
        """Each diagnostic's code, and the text that it covers."""
        text = self.texts[uri] if text is None else text
        return [(d["code"], text[slice(*self._span(text, d["range"]))]) for d in self.shown[uri]]

    def edited(self, uri, edits):
        text = self.texts[uri]
        spans = [(self._span(text, edit["range"]), edit["newText"]) for edit in edits]
        for (start, end), new in sorted(spans, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def fixes(self, uri, kind="quickfix"):
        """The text that each action for the whole buffer would leave, by its title."""
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 9999, "character": 0}}
        context = {"diagnostics": [], "only": [kind]}
        found = self.request(
            "textDocument/codeAction", textDocument={"uri": uri}, range=whole, context=context
        )
        return {
            action["title"]: self.edited(uri, action["edit"]["changes"][uri]) for action in found
        }

    def formatted(self, uri):
        return self.edited(uri, self.request("textDocument/formatting", textDocument={"uri": uri}))

    def ask(self, method, where, text):
        """Open an ASCII text, and make a request at its `|`."""
        lines = text[: text.index("|")].split("\n")
        uri = self.open(where, text.replace("|", "", 1))
        position = {"line": len(lines) - 1, "character": len(lines[-1])}
        return self.request(f"textDocument/{method}", textDocument={"uri": uri}, position=position)
