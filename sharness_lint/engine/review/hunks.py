"""The runs of lines in which two versions of a file differ."""

from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from operator import eq

from sharness_lint.engine.review.texts import TextFile

_MOST_LINES_COMPARED = 2000  # difflib can take cubic time, so more count as one run


@lru_cache(maxsize=1)  # each launch of a file asks
def hunks(old: TextFile, new: TextFile) -> list[tuple[dict[int, str], dict[int, str]]]:
    """Each run of lines that went, with those that came in their place. Both count from 0."""
    before, after = ([line.strip() for line in file.code.split("\n")] for file in (old, new))
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    same = sum(1 for _ in takewhile(bool, map(eq, before, after)))
    before, after = before[same:], after[same:]
    runs = [(0, len(before), 0, len(after))]
    if len(before) + len(after) <= _MOST_LINES_COMPARED:
        runs = [opcode[1:] for opcode in SequenceMatcher(None, before, after).get_opcodes()]
    return [
        (
            dict(enumerate(before[gone:gone_end], same + gone)),
            dict(enumerate(after[added:added_end], same + added)),
        )
        for gone, gone_end, added, added_end in runs
    ]
