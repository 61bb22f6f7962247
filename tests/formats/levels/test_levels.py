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
    assert "1 of level 3 to 5, checked as text but not for shape" in team.lint().out
    team.replace("bot.json", "/work/repo", "/")
    assert team.found("lock", "--check") == [("bot.json", "policy-changed")]
    assert 'contain.workspace: "/work/repo" -> "/"' in team.lint("review").out
    assert team.review() == [("claude", "changed", "mixed")]
    assert team.lint("--fix").status == 0 and team.read("bot.json") == BOT.replace(
        "/work/repo", "/"
    )


@pytest.mark.parametrize(
    ("members", "rules"),
    [
        ('"level": 3, "id": "a", "unknown": null', []),
        ('"level": 4, "profile": "p"', []),
        ('"level": 3, "id": "a", "id": "b"', ["duplicate-json-key"]),
        ('"level": 3.0, "id": "a"', ["non-integer-number"]),
        ('"level": 5, "id": "a"', ["missing-key"]),
        ('"level": 3, "id": "a", "x": ' + "[" * 5000 + "]" * 5000, ["wrong-type"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_text_rules_apply(folder, members, rules):
    folder.write("a.json", f'{{"pbp": 1, {members}}}')
    assert [name for _, name in folder.found()] == rules


def test_a_slip_in_the_text_is_not_buried_under_the_shape_of_a_policy(folder):
    folder.write("a.json", '{"pbp": 1, "level": 4, "profile": "web",}')
    assert folder.found() == [("a.json", "trailing-comma")]
    assert "fixable" not in folder.lint().out


def test_named_it_is_refused_with_one_finding(folder):
    folder.write("bot.json", BOT)
    assert folder.found("bot.json") == [("bot.json", "level-document")]
    result = folder.lint("hash", "bot.json")
    assert (result.status, result.out) == (1, "") and "a level 5 document" in result.err


@given(values, values)
def test_any_field_survives_the_lock_and_any_change_to_it_is_named(one, other):
    def entry(value):
        text = json.dumps({"pbp": 1, "level": 3, "id": "a", "x": value})
        return LevelEntry.examine(PolicyFile(text.encode()), "", frozenset())[0]

    old, new = entry(one), entry(other)
    locked = Lock(render([old])).entries[old.key]
    assert locked.same_as(old) and locked.text == old.text
    if old.hash != new.hash:
        assert all(change.field.startswith("x") for change in new.compare(locked).changes)
