"""One editor's session: its buffers, its requests, and what it has been shown."""

import logging
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pylsp_jsonrpc.exceptions import JsonRpcInvalidParams

from sharness_lint.core.source import Edit
from sharness_lint.core.version import __version__
from sharness_lint.project.names import is_yaml
from sharness_lint.server.actions import APPROVE, FIX_ALL, QUICK_FIX, actions, approve_saved
from sharness_lint.server.analysis import Analysis, editor_options, is_marker, real_path
from sharness_lint.server.diagnostics import diagnostics
from sharness_lint.server.documents import (
    DEFAULT_ENCODING,
    Document,
    Json,
    Positions,
    choose_encoding,
    path_of,
    uri_of,
)

Send = Callable[[str, Json], object]

_NOT_INITIALIZED, _INVALID_REQUEST = -32002, -32600
_FULL_TEXT = 1
_WATCHED = ("**/*.{json,yaml,yml,toml}", "**/policies.lock")
_FORMATTING = "textDocument/formatting"
_FORMATS_BY_FILE = ("textDocument", "formatting", "dynamicRegistration")  # a client's capability

log = logging.getLogger(__name__)


class _Result(NamedTuple):
    key: str  # the buffer's own, among those of `found`
    files: set[str]
    found: dict[str, list[Json]]
    is_config: bool = False
    is_policy: bool = False


class Session:
    def __init__(self, qed_builtin: str | None, notify: Send, request: Send) -> None:
        self.is_shut_down = self.has_exited = False
        self._options = editor_options(qed_builtin)
        self._notify, self._request = notify, request
        self._client: Json | None = None  # its capabilities
        self._encoding = DEFAULT_ENCODING
        self._folders: list[str] = []
        self._documents: dict[str, Document] = {}  # by URI, like the next three
        self._results: dict[str, _Result] = {}
        self._shown: dict[str, list[Json]] = {}
        self._changed: set[str] = set()
        self._formatted: set[str] = set()  # the URIs that we are registered as a formatter for

    def handlers(self) -> dict[str, Callable[[Any], object]]:
        return {
            "initialize": self._initialize,
            "initialized": self._watch,
            "shutdown": self._shut_down,
            "exit": self._exit,
            "textDocument/didOpen": self._open,
            "textDocument/didChange": self._change,
            "textDocument/didClose": self._close,
            "textDocument/didSave": self._recheck,
            "textDocument/codeAction": self._code_actions,
            "textDocument/formatting": self._format,
            "textDocument/hover": self._hover,
            "textDocument/completion": self._complete,
            "workspace/executeCommand": self._execute,
            "workspace/didChangeWatchedFiles": self._recheck,
            "workspace/didChangeWorkspaceFolders": self._change_folders,
        }

    def refusal(self, method: object) -> tuple[int, str] | None:
        """The error for a message that comes too early or too late."""
        if self._client is None and method not in ("initialize", "exit"):
            return _NOT_INITIALIZED, "the server is not initialized"
        if self.is_shut_down and method != "exit":
            return _INVALID_REQUEST, "the server is shut down"
        return None

    def settle(self) -> None:
        """Lint the buffers that have changed and those that share files with them, and publish."""
        if self.is_shut_down or not self._changed:
            return
        changed, self._changed = self._changed, set()
        touched: set[str] = set()
        for uri in changed:
            old = self._results.pop(uri, None)
            if uri in self._documents:
                self._results[uri] = self._lint(uri)
            for result in filter(None, (old, self._results.get(uri))):
                touched |= {result.key, *result.files}
                if result.is_config:  # it may now list a file that belonged to no bundle
                    keys = (other.key for other in self._results.values())
                    touched.update(key for key in keys if is_yaml(key))
        for uri, result in list(self._results.items()):
            if uri not in changed and not touched.isdisjoint({result.key, *result.files}):
                self._results[uri] = self._lint(uri)
        self._publish(changed)
        self._offer_formatting()

    def _offer_formatting(self) -> None:
        """Only for policies. With two formatters for all JSON, VS Code formats none on save."""
        if not self._offers(*_FORMATS_BY_FILE):
            return
        policies = {uri for uri, result in self._results.items() if result.is_policy}
        for uri in sorted(policies - self._formatted):
            if path := self._documents[uri].path:
                inside = os.path.splitdrive(path)[1].replace(os.sep, "/").lstrip("/")
                pattern = "**/" + re.sub(r"[*?{}\[\],]", "?", inside)
                selector = {"scheme": "file", "pattern": pattern}
                self._register(uri, _FORMATTING, documentSelector=[selector])
                self._formatted.add(uri)
        if gone := [{"id": uri, "method": _FORMATTING} for uri in self._formatted - policies]:
            self._request("client/unregisterCapability", {"unregisterations": gone})  # sic
            self._formatted &= policies

    def _lint(self, uri: str) -> _Result:
        try:
            analysis = self._analyse(self._documents[uri])
            roles = analysis.is_config, analysis.is_policy
            return _Result(analysis.key, analysis.files, diagnostics(analysis), *roles)
        except Exception as error:
            log.exception("cannot check %s", uri)
            message = f"sharness-lint cannot check {uri}: {error!r}"
            self._notify("window/logMessage", {"type": 1, "message": message})
            path = self._documents[uri].path
            return _Result(real_path(path) if path else uri, set(), {})

    def _publish(self, changed: set[str]) -> None:
        by_file: dict[str, list[Json]] = {}
        for result in self._results.values():
            for key, found in result.found.items():
                known = by_file.setdefault(key, [])
                known += [diagnostic for diagnostic in found if diagnostic not in known]
        wanted = {uri: by_file.get(result.key, []) for uri, result in self._results.items()}
        unopened = by_file.keys() - {result.key for result in self._results.values()}
        wanted |= {uri_of(path): by_file[path] for path in unopened}
        # Clear first: the editor may take two spellings of a URI for one file.
        for uri in sorted({*wanted, *self._shown, *changed}, key=lambda u: (u in wanted, u)):
            found = wanted.get(uri, [])
            if uri in changed or found != self._shown.get(uri, []):
                params: Json = {"uri": uri, "diagnostics": found}
                if uri in self._documents and self._documents[uri].version is not None:
                    params["version"] = self._documents[uri].version
                self._notify("textDocument/publishDiagnostics", params)
        self._shown = {uri: found for uri, found in wanted.items() if found}

    def _analyse(self, document: Document) -> Analysis:
        buffers = self._documents.values()
        return Analysis(document, buffers, self._folders, self._options, self._encoding)

    def _asked_about(self, params: Json) -> Analysis | None:
        document = self._documents.get(params["textDocument"]["uri"])
        if not document or (document.path and is_marker(document.path)):
            return None
        return self._analyse(document)

    def _offers(self, *names: str) -> Any:
        value: Any = self._client
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def _initialize(self, params: Json) -> Json:
        self._client = params.get("capabilities") or {}
        self._encoding = choose_encoding(self._offers("general", "positionEncodings") or ())
        self._folders = _paths(params.get("workspaceFolders") or [{"uri": params.get("rootUri")}])
        # No pull diagnostics: an editor that takes both kinds shows each finding twice.
        capabilities = {
            "positionEncoding": self._encoding,
            "textDocumentSync": {"openClose": True, "change": _FULL_TEXT, "save": True},
            "codeActionProvider": {"codeActionKinds": [QUICK_FIX, "source.fixAll", FIX_ALL]},
            "documentFormattingProvider": not self._offers(*_FORMATS_BY_FILE),
            "executeCommandProvider": {"commands": [APPROVE]},
            "hoverProvider": True,
            "completionProvider": {"triggerCharacters": ['"']},
            "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
        }
        about = {"name": "sharness-lint", "version": __version__}
        return {"capabilities": capabilities, "serverInfo": about}

    def _watch(self, _: object) -> None:
        if self._offers("workspace", "didChangeWatchedFiles", "dynamicRegistration"):
            watchers = [{"globPattern": pattern} for pattern in _WATCHED]
            self._register("files", "workspace/didChangeWatchedFiles", watchers=watchers)

    def _register(self, id: str, method: str, **options: object) -> None:
        registration = {"id": id, "method": method, "registerOptions": options}
        self._request("client/registerCapability", {"registrations": [registration]})

    def _shut_down(self, _: object) -> None:
        self.is_shut_down = True

    def _exit(self, _: object) -> None:
        self.has_exited = True

    def _change_folders(self, params: Json) -> None:
        added, removed = (_paths(params["event"][name]) for name in ("added", "removed"))
        self._folders = [folder for folder in self._folders if folder not in removed] + added
        self._recheck(None)

    def _open(self, params: Json) -> None:
        item = params["textDocument"]
        self._keep(Document(item["uri"], item["text"], item.get("version")))

    def _change(self, params: Json) -> None:
        item = params["textDocument"]
        if not (document := self._documents.get(item["uri"])):
            return
        text = document.text
        for change in params["contentChanges"]:
            start, end = 0, len(text)
            if change.get("range"):  # we ask for whole texts, but a part must not pass for one
                start, end = Positions(text, self._encoding).span(change["range"])
            text = text[:start] + change["text"] + text[end:]
        self._keep(Document(document.uri, text, item.get("version")))

    def _keep(self, document: Document) -> None:
        # Kept, a bad one would spoil the check of every other buffer.
        if not (isinstance(document.uri, str) and isinstance(document.text, str)):
            raise TypeError("a document's URI and text are strings")
        self._documents[document.uri] = document
        self._changed.add(document.uri)

    def _close(self, params: Json) -> None:
        if document := self._documents.pop(params["textDocument"]["uri"], None):
            self._changed.add(document.uri)

    def _recheck(self, _: object) -> None:
        self._changed.update(self._documents)

    def _code_actions(self, params: Json) -> list[Json]:
        if not (analysis := self._asked_about(params)):
            return []
        span, only = analysis.positions.span(params["range"]), params["context"].get("only")
        versioned = bool(self._offers("workspace", "workspaceEdit", "documentChanges"))
        return actions(analysis, span, only, versioned)

    def _execute(self, params: Json) -> None:
        document = self._documents.get(next(iter(params.get("arguments") or ()), ""))
        if params["command"] != APPROVE or not (document and document.path):
            raise JsonRpcInvalidParams(f"{APPROVE} takes the URI of an open file")
        message = approve_saved(document.path, self._folders, self._options)
        self._notify("window/showMessage", message)
        self._recheck(None)

    def _format(self, params: Json) -> list[Json]:
        analysis = self._asked_about(params)
        if not (analysis and (new := analysis.formatted())) or new == analysis.document.text:
            return []
        return analysis.positions.edits([Edit(0, len(analysis.positions.text), new)])

    def _hover(self, params: Json) -> Json | None:
        from sharness_lint.server.hover import hover

        if not (analysis := self._asked_about(params)):
            return None
        return hover(analysis, analysis.positions.offset(params["position"]))

    def _complete(self, params: Json) -> list[Json]:
        from sharness_lint.server.completion import completions

        if not (analysis := self._asked_about(params)):
            return []
        return completions(analysis, analysis.positions.offset(params["position"]))


def _paths(folders: list[Json]) -> list[str]:
    return [path for folder in folders if (path := path_of(folder["uri"] or ""))]
