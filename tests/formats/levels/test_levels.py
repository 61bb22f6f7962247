# ruff: noqa: E501 (each sample file stays on one line)
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import any_text

from sharness_lint.formats.levels.entry import LevelEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import render

BOT = '{"pbp":1,"level":5,"contain":{"agent":"claude","workspace":"/work/repo"}}'
LEVEL_3 = '"id": "a", "files": {}, "network": "none"'
LEVEL_4 = '"level": 4, "profile": "web-fetch", "blanks": {"workspace": "/w"}'
PUBLISHED = "sha256:564c9a183cdb508bee0ecfb6c15d8050a32187b8ab92cb6fab759e07bb37d8f5"
values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | any_text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(any_text, inner, max_size=2),
    max_leaves=4,
)


def test_a_level_document_is_locked_and_reviewed(team):
    team.write("bot.json", BOT)
    team.start()
    assert team.lint("hash", "--locked", "claude").out == PUBLISHED + "\n"
    assert 'fields."contain.workspace" = "/work/repo"' in team.read("policies.lock")
    team.replace("bot.json", "/work/repo", "/")
    assert team.found("lock", "--check", "--select=PBP4") == [("bot.json", "policy-changed")]
    assert "workspace /work/repo -> /" in team.lint("review").out
    assert team.review() == [("claude", "changed", "mixed")]
    assert team.lint("--fix").status == 0 and team.read("bot.json") == BOT.replace(
        "/work/repo", "/"
    )


@pytest.mark.parametrize(
    ("members", "rules"),
    [
        (f'"level": 3, {LEVEL_3}', []),
        (f'"level": 3, {LEVEL_3}, "id": "b"', ["duplicate-json-key"]),
        (f'"level": 3.0, {LEVEL_3}', ["non-integer-number"]),
        ('"level": 5', ["missing-key"]),
        (f'{LEVEL_4}, "notes": ' + "[" * 5000 + "]" * 5000, ["wrong-type"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_text_rules_apply(folder, members, rules):
    folder.write("a.json", f'{{"pbp": 1, {members}}}')
    assert [name for _, name in folder.found()] == rules


def test_a_slip_in_the_text_is_not_buried_under_the_shape_of_a_policy(folder):
    folder.write("a.json", f'{{"pbp": 1, {LEVEL_4},}}')
    assert folder.found() == [("a.json", "trailing-comma")]
    assert "fixable" not in folder.lint().out


def test_it_can_be_named_and_has_its_own_hash(folder):
    folder.write("bot.json", BOT)
    assert (
        folder.found("bot.json") == [] and folder.lint("hash", "bot.json").out == PUBLISHED + "\n"
    )


@given(values, values)
def test_any_ignored_field_survives_the_lock_and_grants_nothing(one, other):
    def entry(value):
        text = json.dumps(json.loads(BOT) | {"x": value})
        return LevelEntry.examine(PolicyFile(text.encode()), "", frozenset())[0]

    old, new = entry(one), entry(other)
    locked = Lock(render([old])).entries[old.key]
    assert locked.same_as(old) and locked.text == old.text
    assert new.compare(locked).verdict == "equal" and new.same_as(locked) == (old.hash == new.hash)


def test_a_refused_document_in_an_older_lock_still_opens_and_cannot_be_ordered(team):
    table = f'[level."claude"]\nhash = "{PUBLISHED[:-1]}0"\nlevel = 5\nfields."contain.agent" = "claude"'
    team.write("policies.lock", f"version = 2\n\n{table}\n")
    team.write("bot.json", BOT)
    assert team.json("review")["verdict"] == "mixed"
