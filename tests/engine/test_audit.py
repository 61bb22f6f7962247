"""`log` and `list` for an auditor."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import policy

from sharness_lint.core.entry import diff
from sharness_lint.engine.log.steps import _changed_tables, _entries
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import render


def on(team, day, *arguments, who="author"):
    dates = {f"GIT_{role}_DATE": f"2026-{day}T23:30:00-02:00" for role in ("AUTHOR", "COMMITTER")}
    team.git(*arguments, env=dates | {"GIT_AUTHOR_NAME": who})


@pytest.fixture
def history(team):
    def approve(day):
        team.lock()
        team.git("add", "-A")
        on(team, day, "commit", "-m", "change")

    team.policy("old.json", "old", write=["/srv/pay"])
    team.policy("a.json", "@a")
    approve("01-10")
    team.git("checkout", "-q", "-b", "topic")
    team.policy("a.json", "@a", write=["/srv/pay/out"])
    team.policy("old.json", "old", write=["/srv/pay"], ports=[443])
    approve("03-20")
    team.git("checkout", "-q", "main")
    on(team, "03-31", "merge", "--no-ff", "--no-edit", "topic", who="maintainer")
    return team


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("", ["@a 04-01", "@a 01-11", "old 04-01", "old 01-11"]),
        ("--write /srv/pay", ["@a 04-01", "old 01-11"]),
        ("--write /srv/pay --since 2026-04-01 --until 2026-04-01", ["@a 04-01"]),
        ("--write /srv/pay --until 2026-03-31", ["old 01-11"]),
        ("--write /srv/pay --port 443", ["old 04-01"]),
        ("old --read /srv", ["old 01-11"]),
        ("--port 443 --rev topic", ["old 03-21"]),
        ("--exec /srv", []),
    ],
)
def test_a_change_counts_from_the_day_that_it_landed(history, question, expected):
    entries = history.json("log", *question.split())["entries"]
    assert sorted(f"{e['id']} {e['landed'][5:10]}" for e in entries) == sorted(expected)


def test_the_merge_and_who_made_it_are_shown(history):
    merge = history.git("rev-parse", "HEAD")[:12]
    assert f"merged in {merge} on 2026-04-01 by maintainer" in history.lint("log", "old").out
    assert history.lint("log", "--since", "last week").status == 2


@pytest.mark.parametrize("command", ["log", "list"])
def test_csv_stays_text_in_a_spreadsheet(history, command):
    rows = list(csv.DictReader(io.StringIO(history.lint(command, "--format", "csv").out)))
    assert {row["id"] for row in rows} == {"'@a", "old"}
    assert not any(value.startswith(tuple("=+-@")) for row in rows for value in row.values())


def test_a_socket_is_open_to_every_policy(history):
    assert "Unix sockets" in history.lint("list", "--write", "/run/docker.sock").err


@given(st.data())
def test_comparing_only_the_changed_tables_misses_nothing(data):
    def lock():
        chosen = data.draw(st.dictionaries(st.sampled_from("abcde"), st.sampled_from([1, 11, 2])))
        texts = (policy(name, process={"max_pids": pids}) for name, pids in chosen.items())
        return render([PolicyEntry.of(PolicyFile(text.encode()).accepted()) for text in texts])

    old, new = lock(), lock()
    before, after = _changed_tables(old, new)
    quick = diff(_entries(before - after), _entries(after - before).values())
    whole = diff(Lock(old).entries, Lock(new).entries.values())
    assert [d.review() for d in quick] == [d.review() for d in whole]


def test_a_lock_in_another_layout_is_read_and_a_broken_one_is_counted(history):
    lock = history.read("policies.lock")
    history.write("policies.lock", "# reformatted\n" + lock.replace(" = ", "="))
    history.commit()
    assert len(history.json("log")["entries"]) == 4
    for text in ("<<<<<<<", lock):
        history.write("policies.lock", text)
        history.commit()
    assert "1 of the lock's versions could not be read" in history.lint("log").text
