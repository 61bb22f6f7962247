"""Loading a bundle in the order that qed does. The caller supplies the files."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from sharness_lint.core.entry import Table
from sharness_lint.core.errors import OutOfReachError
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import quoted
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.config.file import ConfigFile
from sharness_lint.formats.qed.config.keys import is_foreign, read_config
from sharness_lint.formats.qed.config.locked import locked_settings
from sharness_lint.formats.qed.entry import BundleEntry
from sharness_lint.formats.qed.pack import canonical, digest, encoded, outline, read_pack
from sharness_lint.formats.qed.rule_files.compliance import Catalogue
from sharness_lint.formats.qed.rule_files.declarations import Declarations, Fields
from sharness_lint.formats.qed.rule_files.resolve import resolve
from sharness_lint.formats.qed.vocabulary import NO_PACK
from sharness_lint.formats.qed.yaml_file import MAX_BYTES, Place, YamlFile

STATE_FOLDER = ".qed"

_NAME_THE_RULES = (
    "if qed finds the rules elsewhere when it runs, say where they are in the repository: "
    "`policies` under [[bundles]] in sharness-lint's settings"
)

PathTest = Callable[[str], bool]


class Files(Protocol):
    """Paths are absolute. Whatever looks at a file raises OSError."""

    def read(self, path: str, limit: int) -> bytes: ...

    def locate(self, folder: str, entry: str) -> str | None:
        """The path that an entry stands for; None if there can be no such path."""

    def listing(self, path: str) -> dict[str, bool] | None:
        """A file itself, or all that is below a folder, each with whether it is a regular file.
        None if nothing is there."""


class Found(NamedTuple):
    read: list[str]  # in qed's order
    skipped: list[str]  # by qed, though a reader might take them to hold rules


def rule_files(root: str, files: Files) -> Found | None:
    """None if nothing is there."""
    listing = files.listing(root)
    if listing is None:
        return None
    if listing.get(root) is False:
        raise OSError(0, "it is neither a regular file nor a folder")
    read = {p for p, regular in listing.items() if regular and (p == root or p.endswith(".yaml"))}
    skipped = [
        path
        for path, regular in listing.items()
        if path not in read and (not regular or path.lower().endswith((".yaml", ".yml")))
    ]
    return Found(sorted(read, key=lambda path: path.split(os.sep)), skipped)


def catalogue_files(folder: str, files: Files) -> list[str]:
    """qed opens whatever has such a name directly in the folder, a file or not."""
    below = (path for path in files.listing(folder) or () if path != folder)
    names = {path[len(folder) + 1 :].partition(os.sep)[0] for path in below}
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".yaml")]


class Context(NamedTuple):
    """What the caller knows of a bundle, beyond the content of its files."""

    settings_folder: str | None = None  # of the settings that declare it
    policies: Sequence[str] | None = None  # from there, in place of the config's own
    is_config: PathTest = lambda _: False  # another config among the rule files has secrets too
    may_quote: PathTest = lambda _: True  # if not, no finding on another file shows its text
    is_ignored: PathTest = lambda _: False  # if so, a rule file is an error, and is not read


def working_folder(config_path: str) -> str:
    """Where qed is taken to run: beside the config, or beside the state folder that holds it."""
    folder = os.path.dirname(config_path)
    return os.path.dirname(folder) if os.path.basename(folder) == STATE_FOLDER else folder


def _rule_for(error: OSError) -> Rule:
    return rules.OUT_OF_REACH if isinstance(error, OutOfReachError) else rules.UNREADABLE_YAML


class Bundle:
    """A config and its rule files. Making one reads only the config; `load` does the rest."""

    def __init__(self, config_path: str, files: Files, context: Context) -> None:
        self._files = files
        self._context = context
        self._pack = read_pack(())
        self._incomplete = False
        self._own: dict[str, YamlFile] = {}  # the config is the first
        self._top = self._document(config_path).top
        self.config = read_config(self._top.document)
        self._folder = base = working_folder(config_path)
        self._policies: Sequence[str] = self.config.policies
        if context.settings_folder and context.policies is not None:
            base, self._policies = context.settings_folder, context.policies
        self._roots = [files.locate(base, entry) for entry in self._policies]
        folders = dict.fromkeys(filter(None, (context.settings_folder, self._folder)))
        self._catalogue_folders = [os.path.join(f, STATE_FOLDER, "packs") for f in folders]

    @property
    def places(self) -> list[str]:
        """The files and folders that `load` will look at, beside the pack."""
        return [*filter(None, self._roots), *self._catalogue_folders]

    @property
    def documents(self) -> list[YamlFile]:
        return [*self._own.values(), *self._pack.documents]

    @property
    def is_named(self) -> bool:
        """Whether `config.instance_id` can be believed."""
        return self._top.document.loaded

    @property
    def is_foreign(self) -> bool:
        """Whether the config is some other tool's file, which would give qed no setting."""
        return is_foreign(self._top.document)

    def load(self, pack: str | None, pack_files: Files) -> BundleEntry | None:
        """Read, check and hash the rules; None if there are errors.

        `pack` is a folder, NO_PACK, or None if it is not installed.
        """
        if pack != NO_PACK:
            self._read_pack(pack, pack_files)
        catalogue = self._catalogue()
        for rule_id, rule in self._pack.rules.items():
            catalogue.check_built_in(rule_id, rule.fields["compliance"], self._top)
        entries, config = Declarations(catalogue), self._top.document
        for path in self._rule_paths():
            if path != config.path or (isinstance(config.value, dict) and "rules" in config.value):
                entries.read(self._document(path))
        entries.incomplete |= self._incomplete
        resolved = resolve(entries, self._pack.rules, self._context.may_quote)
        if any(f.rule.severity == "error" for d in self.documents for f in d.faults):
            return None
        return self._entry({rule_id: rule.fields for rule_id, rule in resolved.items()})

    def faults(self) -> Iterator[tuple[YamlFile, list[Fault]]]:
        """The faults of each file that has any, without the repeats from aliases."""
        for document in self.documents:
            unique = {(f.rule.code, f.message, f.span_in(document)): f for f in document.faults}
            if unique:
                yield document, list(unique.values())

    def _entry(self, resolved: dict[str, Fields]) -> BundleEntry:
        """`resolved` holds the bundle's own rules, and the built-in ones that it alters."""
        pack, config, lines = self._pack, self.config, {}
        for rule_id, rule in sorted(resolved.items()):
            base = pack.outlines.get(rule_id, {})
            if line := {k: v for k, v in outline(rule).items() if v != base.get(k)}:
                lines[rule_id] = line
        text = canonical(config.default_verdict, pack.encoded | encoded(resolved))
        # qed may still go by its own list, which the hash then says nothing of.
        is_replaced = self._policies is not config.policies
        own_list = {"policies": list(config.policies)} if is_replaced else {}
        settings = locked_settings({**config.sections, **own_list})
        values: Table = {
            "hash": digest(text),
            "mode": config.mode,
            "default_verdict": config.default_verdict,
            "builtin": pack.table.id if pack.table else NO_PACK,
            **({"settings": settings.table} if settings.table else {}),
            **({"rules": lines} if lines else {}),
        }
        path = self._top.document.path
        entry = BundleEntry(config.instance_id, values["hash"], path, None, values, text)
        entry.shared, entry.pointers = pack.table, settings.pointers
        return entry

    def _read_pack(self, folder: str | None, files: Files) -> None:
        problem = "qed's built-in pack is not installed"
        try:
            if folder:
                found = rule_files(folder, files)
                paths = found.read if found else ()
                self._pack = read_pack(tuple((path, files.read(path, MAX_BYTES)) for path in paths))
                problem = "the folder of the built-in pack holds no rules"
        except OSError as error:
            problem = f"cannot read the built-in pack: {error.strerror}"
        self._incomplete = not self._pack.table
        if self._incomplete and self._pack.is_sound:
            help = (
                "install valqore-qed beside sharness-lint (for the hook, in "
                "additional_dependencies), or set `qed-builtin` (or --qed-builtin) to a folder "
                "with a copy of the pack"
            )
            self._top.document.report(rules.BUILTIN_PACK_MISSING, problem, help)

    def _document(self, path: str) -> YamlFile:
        if path not in self._own:
            kind = ConfigFile if not self._own or self._context.is_config(path) else YamlFile
            document = self._own[path] = kind(path)
            try:
                document.load(self._files.read(path, MAX_BYTES))
            except OSError as error:
                message = f"cannot read the file: {error.strerror}"
                document.report(rules.UNREADABLE_YAML, message, "make it a readable file")
        return self._own[path]

    def _catalogue(self) -> Catalogue:
        catalogue = Catalogue(self._context.may_quote)
        for folder in self._catalogue_folders:
            try:
                for path in catalogue_files(folder, self._files):
                    catalogue.install(self._document(path))
            except OSError as error:
                message = f"cannot read {quoted(relative(folder))}: {error.strerror}"
                help = "keep the catalogues in the repository"
                self._top.document.report(_rule_for(error), message, help)
        return catalogue

    def _rule_paths(self) -> list[str]:
        paths: list[str] = []
        skipped: set[str] = set()
        for index, root in enumerate(self._roots):
            is_declared = self._policies is not self.config.policies
            place = self._top if is_declared else self._top.at("policies", index)
            name = quoted(self._policies[index]) + (" in [[bundles]]" if is_declared else "")
            try:
                found = rule_files(root, self._files) if root else None
            except OSError as error:
                rule = _rule_for(error)
                place.report(rule, f"cannot read {name}: {error.strerror}", _NAME_THE_RULES)
                self._incomplete = True
                continue
            if found is None:
                help = "git keeps no empty folder, and nothing expands *, ~ or $VAR; "
                message = f"{name} does not exist, and qed would start without it"
                place.report(rules.PATH_MISSING, message, help + _NAME_THE_RULES)
                self._incomplete = True
                continue
            paths += [path for path in found.read if self._is_committable(path, place)]
            skipped.update(found.skipped)
        for path in sorted(skipped.difference(paths, self._own)):
            help = "qed reads regular files named *.yaml, and does not enter linked folders"
            self._own[path] = YamlFile(path)
            self._own[path].report(rules.FILE_SKIPPED, "qed never reads this", help)
        return paths

    def _is_committable(self, path: str, place: Place) -> bool:
        if not self._context.is_ignored(path):
            return True
        message = f"git ignores the rule file {quoted(relative(path))}, so no review would show it"
        help = "commit it with `git add --force`, or move it out of the bundle"
        place.report(rules.IGNORED_RULE_FILE, message, help)
        self._incomplete = True
        return False
