"""Runs Linux's git for git_shim.c. It writes its port and a secret to the file that it is given."""

import contextlib
import os
import re
import secrets
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

SECRET = secrets.token_hex(16)


def on_linux(text):
    if text == "nul":
        return os.devnull
    return re.sub(r"(?i)(?:(?<=//)/)?\bZ:([\\/].*)", lambda path: path[1].replace("\\", "/"), text)


class Call(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def text(self):
        return b"".join(iter(lambda: self.rfile.read(1) or b"\0", b"\0")).decode()

    def handle(self):
        folder = on_linux(self.text())
        arguments = [on_linux(self.text()) for _ in range(int(self.text()))]
        given = dict(line.partition("=")[::2] for line in iter(self.text, ""))
        if not given.get("RELAY", "").endswith(SECRET):
            return
        variables = {name: on_linux(value) for name, value in given.items() if name[:4] == "GIT_"}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        git = subprocess.Popen(["git", *arguments], cwd=folder, env=os.environ | variables, **pipes)
        self.turn = threading.Lock()
        threading.Thread(target=self.feed, args=[git.stdin], daemon=True).start()
        (errors := threading.Thread(target=self.forward, args=[2, git.stderr])).start()
        self.forward(1, git.stdout)
        errors.join()
        with contextlib.suppress(OSError):
            self.wfile.write(struct.pack("<ii", 0, git.wait()))

    def feed(self, pipe):
        with contextlib.suppress(OSError, ValueError), pipe:
            while data := self.rfile.read1():
                pipe.write(data)
                pipe.flush()

    def forward(self, number, pipe):
        with contextlib.suppress(OSError), pipe:
            while data := pipe.read1(1 << 16):
                with self.turn:
                    self.wfile.write(struct.pack("<ii", number, len(data)) + data)


with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Call) as server:
    server.daemon_threads = True
    Path(sys.argv[1]).write_text(f"{server.server_address[1]}:{SECRET}")
    server.serve_forever()
