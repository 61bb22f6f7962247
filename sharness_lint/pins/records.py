"""Files of history, such as logs. A hash there is a record: never stale, and never moved."""

import os
import re
from typing import Literal

Genre = Literal["record", "prose", "code"]

_PROSE_ENDING = r"\.(?:md|markdown|mdx|rst|txt|adoc|asciidoc|org|tex)"
_REFUSED = r"(?:revoked|retired|denied|blocked|banned|(?:deny|block)[-_]?list)"
_RECORD = re.compile(
    r"\.(?:log(?:\.[\d-]+)?|out|jsonl|ndjson|csv|tsv|asc|sig)$"
    r"|[/_.-](?:logs?|history|audit(?:[-_]?(?:log|trail))?)\.json$"
    rf"|/{_REFUSED}(?:[-_]hashes)?\.(?:json|txt|ya?ml)$"
    rf"|/(?:change-?log|changes|history|news|release[-_]?notes)(?:(?:[-_.][^/]*)?{_PROSE_ENDING})?$"
)
_IN_RECORD_FOLDER = re.compile(r"/(?:logs?|runs|records|changelog\.d)/.*\.(?:json|txt|md|out|err)$")
# A label, and then nothing but punctuation and other hashes.
_LABEL_OF_THE_PAST = (
    rf"(?i)(?<![a-z])(?:{_REFUSED}[a-z_-]{{0,40}}|was|formerly)(?:\W|sha256|[0-9a-f]{{64}})*\Z"
)
_CRON_JOB = re.compile(r"(?m)^(?:(?:[\d*/,-]+[ \t]+){4}[\w*/,-]+|@reboot|@\w+ly)[ \t]+[^\s\d]")
_LONGEST_LIST = 2000  # characters
_PROSE = re.compile(rf"(?<!/cmakelists){_PROSE_ENDING}$|/(?:readme|notes|todo)$")


def genre_of(path: str, root: str, text: str) -> Genre:
    """A file's genre, by its path below the root. A script is code whatever its name."""
    name = path.removeprefix(root.rstrip(os.sep)).replace(os.sep, "/").lower()
    is_crontab = name.endswith(".txt") and _CRON_JOB.search(text, 0, 4096)
    # Claude Code runs what follows !` in a command or a skill, and the hooks in its front matter.
    is_for_an_agent = "/.claude/" in name and ("!`" in text or "\nhooks:" in text)
    if text.startswith("#!") or is_crontab or is_for_an_agent:
        return "code"
    if _RECORD.search(name) or _IN_RECORD_FOLDER.search(name):
        return "record"
    is_one_value = name.endswith(".txt") and len(text[:4096].split()) == 1
    return "prose" if _PROSE.search(name) and not is_one_value else "code"


def is_recalled(text: str, at: int) -> bool:
    """Whether code names a hash only as an old one, as in a list of those that are revoked."""
    return re.compile(_LABEL_OF_THE_PAST).search(text, max(at - _LONGEST_LIST, 0), at) is not None
