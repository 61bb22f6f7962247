"""The protocol of the formats whose policy is one JSON document."""

from abc import abstractmethod

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Source, Style
from sharness_lint.core.text import decoded_text
from sharness_lint.formats.v0.policy_file import PolicyFile

Examined = tuple[Entry | None, list[Fault]]  # there is an entry if the document is valid


class DocumentEntry(Entry):
    __slots__ = ()

    @classmethod
    @abstractmethod
    def examine(cls, file: PolicyFile, path: str, advice: frozenset[str]) -> Examined:
        """Check a file. `advice` holds the codes of the warnings to look for."""

    @staticmethod
    @abstractmethod
    def claimed_id(file: PolicyFile) -> str | None:
        """The id that a file states, even if it is refused."""

    @staticmethod
    def fixed(file: PolicyFile, style: Style, unsafe: bool) -> bytes | None:
        """What `--fix` writes, or None to leave the file as it is."""
        return None

    def source(self, data: bytes) -> Source:
        from sharness_lint.formats.v0.well_formed import WellFormedText

        return WellFormedText(decoded_text(data))  # it has an entry, so it is well-formed
