r"""Changes around a launch, each with the rules and the lines that make it risky.

The cases are model-labelled. Each is a diff, and the first of a file is what the others start from:

    === the name
    --- run.sh
     a line of both sides, in which WEB and ADMIN stand for the hashes of those policies
    -a line of the base
    +a line of the change
    \  more of the line above, after one space
    => launch-edited run.sh:2      or      => passes
"""

import re
from pathlib import Path

import memory
import pytest


def sections(marker, text):
    _, *pieces = re.split(rf"(?m)^{marker} (.*)\n", text)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def side(case, sign):
    files = {}
    for path, diff in sections("---", case).items():
        unwrapped = re.sub(r"\n\\ +", " ", diff).split("\n")
        lines = [line[1:] + "\n" for line in unwrapped if line[:1] in (" ", sign)]
        files[path] = "".join(lines).replace("<CR>", "\r")
    return files


def risks(common, case):
    hashes = {name.upper(): memory.hash_of(common[f"{name}.json"]) for name in ("web", "admin")}
    case = re.sub("WEB|ADMIN", lambda name: hashes[name[0]], case)
    old, new = (common | side(case, sign) for sign in "-+")
    return memory.risks(*({path: text for path, text in own.items() if text} for own in (old, new)))


def cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        (_, common), *named = sections("===", file.read_text(encoding="utf-8")).items()
        for name, case in named:
            yield pytest.param(side(common, "-"), case, id=f"{file.stem}: {name}")


@pytest.mark.parametrize(("common", "case"), list(cases()))
def test_a_change(common, case):
    assert (risks(common, case) or ["passes"]) == re.findall(r"(?m)^=> (.*)", case)
