"""qed's built-in pack, read once for all the bundles that build on it."""

from functools import lru_cache

from sharness_lint.formats.qed.entry import PackTable
from sharness_lint.formats.qed.rule_files.declarations import Declarations
from sharness_lint.formats.qed.rule_files.digest import canonical, digest, encoded, outline
from sharness_lint.formats.qed.rule_files.resolve import resolve
from sharness_lint.formats.qed.yaml_file import YamlFile

Contents = tuple[tuple[str, bytes], ...]  # each file's path and bytes, in reading order


class Pack:
    """Bundles share it, so nothing changes it once it is made."""

    def __init__(self, contents: Contents) -> None:
        entries = Declarations(catalogue=None)  # each bundle has a catalogue of its own
        self.documents = [YamlFile(path) for path, _ in contents]
        for document, (_, data) in zip(self.documents, contents, strict=True):
            document.load(data)
            entries.read(document)
        self.rules = resolve(entries, {})
        for document in self.documents:
            document.seal()
        self.is_sound = not any(document.faults for document in self.documents)
        fields = {rule_id: rule.fields for rule_id, rule in self.rules.items() if self.is_sound}
        self.encoded = encoded(fields)
        self.outlines = {rule_id: outline(fields[rule_id]) for rule_id in sorted(fields)}
        name = digest(canonical("ALLOW", self.encoded))
        self.table = PackTable(name, values={"rules": self.outlines}) if fields else None


@lru_cache(maxsize=4)
def read_pack(contents: Contents) -> Pack:
    return Pack(contents)
