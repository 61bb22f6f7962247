"""Loading a bundle in the order that qed does. The caller supplies the files."""

import os
from collections.abc import Iterator
from typing import Protocol

from sharness_lint.core.entry import Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.text import quoted
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.compliance import with_imported
from sharness_lint.formats.qed.config import read_config
from sharness_lint.formats.qed.declarations import Declarations, Fields
from sharness_lint.formats.qed.digest import canonical, digest, outline
from sharness_lint.formats.qed.entry import BundleEntry
from sharness_lint.formats.qed.resolve import resolve
from sharness_lint.formats.qed.yaml_file import MAX_BYTES, Place, YamlFile

NO_PACK = "none"


class Files(Protocol):
    def read(self, path: str, limit: int) -> bytes:
        """Raises OSError."""

    def locate(self, folder: str, entry: str) -> str | None:
        """The absolute path that an entry stands for; None if there can be no such path."""

    def listing(self, path: str) -> dict[str, bool] | None:
        """A file itself, or all that is below a folder, each with whether it is a regular file.
        None if nothing is there. Raises OSError."""


class Bundle:
    """A config and its rule files. Making one reads only the config; `load` does the rest."""

    def __init__(self, config_path: str, files: Files) -> None:
        self._files = files
        self._folder = os.path.dirname(config_path)
        self._builtin: set[str] = set()
        self.documents: dict[str, YamlFile] = {}
        self._top = self._document(config_path, files).top
        self.config = read_config(self._top.document)
        self.roots = [files.locate(self._folder, entry) for entry in self.config.policies]

    @property
    def is_named(self) -> bool:
        """Whether `config.instance_id` can be believed."""
        return self._top.document.loaded

    def report_missing_pack(self, problem: str) -> None:
        help = (
            'set `qed-builtin` (or --qed-builtin) to "installed" and install valqore-qed beside '
            "sharness-lint (for the hook, in additional_dependencies); to a folder with a copy "
            'of the pack; or to "none", for a hash of your own rules only'
        )
        message = f'{problem}; `qed-builtin` must be "installed", a folder or "none"'
        self._top.document.report(rules.BUILTIN_PACK_MISSING, message, help)

    def load(self, pack: str | None, pack_files: Files) -> BundleEntry | None:
        """Read, check and hash the rules; None if there are errors.

        `pack` is a folder, NO_PACK, or None if it is missing.
        """
        entries, catalogue = Declarations(), with_imported(self._imported_catalogues())
        entries.incomplete = pack is None
        if pack and pack != NO_PACK:
            for path in self._rule_files(pack, pack_files, self._top) or ():
                self._builtin.add(path)
                entries.read(self._document(path, pack_files), catalogue)
            if not entries.definitions:
                self.report_missing_pack("the folder of the built-in pack holds no rules")
                entries.incomplete = True
        builtin = resolve(entries)
        for path in self._own_files():
            if path != self._top.document.path or "rules" in (self._top.document.value or ()):
                entries.read(self._document(path, self._files), catalogue)
        resolved = resolve(entries)
        if any(f.rule.severity == "error" for d in self.documents.values() for f in d.faults):
            return None
        return self._entry(resolved, builtin)

    def faults(self) -> Iterator[tuple[YamlFile, list[Fault]]]:
        """Each file's faults, without the repeats from aliases or the pack's warnings."""
        for path, document in self.documents.items():
            faults = [
                f
                for f in document.faults
                if f.rule.severity == "error" or path not in self._builtin
            ]
            yield (
                document,
                list({(f.rule.code, f.message, f.span_in(document)): f for f in faults}.values()),
            )

    def _entry(self, resolved: dict[str, Fields], builtin: dict[str, Fields]) -> BundleEntry:
        text = canonical(self.config.default_verdict, resolved)
        base = {rule_id: outline(rule) for rule_id, rule in builtin.items()}
        lines = {
            rule_id: {k: v for k, v in outline(rule).items() if v != base.get(rule_id, {}).get(k)}
            for rule_id, rule in sorted(resolved.items())
            if rule != builtin.get(rule_id)
        }
        values: Table = {
            "hash": digest(text),
            "default_verdict": self.config.default_verdict,
            "builtin": digest(canonical("ALLOW", builtin)) if builtin else NO_PACK,
            **({"rules": lines} if lines else {}),
        }
        name, path = self.config.instance_id, self._top.document.path
        entry = BundleEntry(name, values["hash"], path, None, values, text)
        entry.builtin_rules = base
        return entry

    def _document(self, path: str, files: Files) -> YamlFile:
        if path not in self.documents:
            document = self.documents[path] = YamlFile(path)
            try:
                document.load(files.read(path, MAX_BYTES))
            except OSError as error:
                message = f"cannot read the file: {error.strerror}"
                document.report(rules.UNREADABLE_YAML, message, "make it readable")
        return self.documents[path]

    def _own_files(self) -> list[str]:
        paths: list[str] = []
        skipped: list[str] = []
        for index, root in enumerate(self.roots):
            place = self._top.at("policies", index)
            found = self._rule_files(root, self._files, place, skipped) if root else None
            if found is None:
                message = f"{quoted(self.config.policies[index])} does not exist, so qed skips it"
                help = "paths count from the folder of qed.yaml, and nothing expands *, ~ or $VAR"
                place.report(rules.PATH_MISSING, message, help)
            paths += found or ()
        for path in set(skipped).difference(paths, self.documents):
            help = "qed reads regular files named *.yaml, and does not enter linked folders"
            self.documents[path] = YamlFile(path)
            self.documents[path].report(rules.FILE_SKIPPED, "qed never reads this", help)
        return paths

    def _rule_files(
        self, root: str, files: Files, place: Place, skipped: list[str] | None = None
    ) -> list[str] | None:
        try:
            listing = files.listing(root)
        except OSError as error:
            message = f"cannot list the rule files: {error.strerror}"
            place.report(rules.UNREADABLE_YAML, message, "name a readable folder of rules")
            return []
        if listing is None:
            return None
        read = [
            p for p, regular in listing.items() if regular and (p == root or p.endswith(".yaml"))
        ]
        if skipped is not None:
            skipped += [
                path
                for path, regular in listing.items()
                if not regular or path.lower().endswith((".yaml", ".yml"))
            ]
        return sorted(read, key=lambda path: path.split(os.sep))

    def _imported_catalogues(self) -> Iterator[object]:
        folder = os.path.join(self._folder, ".qed", "packs")
        for path in self._rule_files(folder, self._files, self._top) or ():
            yield self._document(path, self._files).value
