import os
import subprocess
import sys

import pytest
from support import environment, policy, posix_only

from sharness_lint.formats.v0.rules import example

BAD = policy("a", read=["data"])


def test_full(folder):
    folder.write("p/a.json", BAD)
    result = folder.lint()
    assert result.status == 1
    assert result.out == (
        'p/a.json:6:7: PBP207 the path "data" is not absolute [relative-path]\n'
        "  |\n"
        '6 |       "data"\n'
        "  |       ^^^^^^\n"
        "  = help: write the full path from /; nothing expands ~ or $HOME\n"
        "\n"
        "Checked 1 policy: 1 error.\n"
    )


def test_concise(folder):
    folder.write("p/a.json", BAD)
    assert folder.lint("check", "--format", "concise").out == (
        'p/a.json:6:7: PBP207 the path "data" is not absolute [relative-path]\n'
        "Checked 1 policy: 1 error.\n"
    )


def test_json(folder):
    folder.write("p/a.json", BAD)
    assert folder.findings(cwd="p") == [
        {
            "path": "a.json",
            "line": 6,
            "column": 7,
            "end_line": 6,
            "end_column": 13,
            "code": "PBP207",
            "name": "relative-path",
            "severity": "error",
            "message": 'the path "data" is not absolute',
            "pointer": "/files/read/0",
            "policy": "a",
            "fixable": False,
        }
    ]


def test_carets_stand_under_wide_combining_and_escaped_characters(folder):
    folder.write("a.json", example('\n\t"notes": "日本😀e\u0301\u2028", "layer": 7'))
    head, _, source, carets, *_ = folder.lint("a.json").out.split("\n")
    assert head.startswith("a.json:2:30: ")
    assert source == '2 |     "notes": "日本😀e\u0301\\u2028", "layer": 7}'
    assert carets == "  | " + " " * (4 + 10 + 6 + 1 + 6 + 12) + "^"


def test_a_long_line_is_shown_as_a_window(folder):
    folder.write("a.json", example(f'"notes": "{"x" * 9000}", "k": 1, "layer": "{"y" * 9000}"'))
    source, carets = folder.lint("a.json").out.split("\n")[2:4]
    assert source.startswith("1 | ...xx") and source.endswith("yy...") and len(source) < 140
    assert source[carets.index("^") :].startswith('"k"')


@posix_only
@pytest.mark.parametrize("flags", [(), ("--format", "concise"), ("--format", "json"), ("--diff",)])
def test_text_from_files_cannot_drive_a_terminal_or_a_ci_log(folder, flags):
    folder.write("::error \x1b[2J\n::x.json", example('"\x1b[31m\u202e\x9b##[error]\\n::y": 1'))
    folder.write(
        "valid.json", policy("v", read=["/\u202e##[error]"], notes="\u202e\x9b\x7f##[error]")
    )
    text = folder.lint(*flags).text
    assert "\\u202e" in text
    assert not [mark for mark in ("\x1b", "\u202e", "\x9b", "\x7f", "##[") if mark in text]
    assert not [line for line in text.split("\n") if line.lstrip().startswith("::")]


@pytest.mark.parametrize(
    ("flags", "variables", "coloured"),
    [
        ((), {}, False),
        ((), {"FORCE_COLOR": "0"}, True),
        ((), {"FORCE_COLOR": "1", "NO_COLOR": "1"}, True),
        (("--color", "always"), {"NO_COLOR": "1"}, True),
        (("--color", "never"), {"FORCE_COLOR": "1"}, False),
        (("--color", "always", "--format", "json"), {}, False),
    ],
)
def test_colour(folder, flags, variables, coloured):
    folder.write("a.json", BAD)
    assert ("\x1b[" in folder.lint(*flags, env=variables).out) == coloured


def test_output_is_utf_8_in_any_locale(folder):
    folder.write("a.json", policy("a", read=["日本"]))
    assert "日本" in folder.lint(env={"PYTHONIOENCODING": "ascii"}).out


@posix_only
def test_a_closed_pipe_does_not_change_the_status(folder):
    folder.write("a.json", BAD)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "sharness_lint"]
    done = subprocess.run(
        command, cwd=folder.path, env=environment(), stdout=writer, stderr=-1, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_file_that_is_not_utf_8_does_not_stop_the_run(folder):
    folder.write("a.json", policy("jöb").encode("latin-1"))
    folder.write("b.json", BAD)
    assert folder.found() == [("a.json", "invalid-encoding"), ("b.json", "relative-path")]


@pytest.mark.parametrize(
    "arguments",
    [
        ("nowhere",),
        ("--strict", "lock"),
        ("--fi",),
        ("--format", "xml"),
        ("-", "."),
        ("hash",),
        ("explain", "PBP999"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(folder, arguments):
    result = folder.lint(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)


@posix_only
@pytest.mark.parametrize("delay", [0, 1000])
def test_a_long_run_shows_progress_on_a_terminal_and_erases_it(folder, delay):
    folder.write("a.json", BAD)
    script = f"from sharness_lint.cli import console, run; console.PROGRESS_DELAY = {delay}; run()"
    screen, terminal = os.openpty()
    subprocess.run(
        [sys.executable, "-c", script],
        cwd=folder.path,
        env=environment(),
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        check=False,
    )
    os.write(terminal, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 1000)
    os.close(terminal)
    os.close(screen)
    assert shown == (b"end" if delay else b"\rChecking files:   0%\r" + b" " * 20 + b"\rend")
    assert folder.run(sys.executable, "-c", script).err == ""
