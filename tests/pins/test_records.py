"""What is a pin, and what only tells of the past or belongs to another program."""

import re

import pytest
from gates import grants
from support import posix_only

from sharness_lint import policy_hash
from sharness_lint.pins.search import find_pins

OLD = policy_hash(grants("a").encode())
LAUNCH = f"sharness-ai run --policy a.json --expect-hash {OLD} -- x\n"


@pytest.fixture
def started(team):
    team.policy("a.json", "a")
    team.start()
    return team


def test_records_are_never_moved_and_are_counted(started):
    records = {
        "CHANGELOG.md": LAUNCH,
        "out/agent.log.1": LAUNCH,
        "a.jsonl": f'{{"hash": "{OLD}"}}\n',
        "audit.csv": f"1,{OLD}\n",
        "runs/7.json": f'{{"hash": "{OLD}"}}',
        "notes.txt": f"It ran as {OLD}",
        "docs/why.md": f"We passed --expect-hash {OLD} then.",
    }
    pins = {
        "README.md": LAUNCH,
        "hash.txt": OLD,
        "history.py": f'H = "{OLD}"',
        "a.log": "#!" + LAUNCH,
    }
    for name, text in (records | pins).items():
        started.write(name, text)
    started.commit()
    started.policy("a.json", "a", write=["/srv/a"])
    assert "Left 7 old hashes alone" in started.lock("--update-pins").out
    assert {name for name in records | pins if OLD in started.read(name)} == set(records)
    assert started.gates()[0] == 0


@pytest.mark.parametrize(
    ("text", "is_pin"),
    [
        ("download --expect-hash H model.bin", False),
        ("RUN ./fetch.sh \\\n  --quiet \\\n  --expect-hash H", False),
        ("- run: uv run fetch.py --expect-hash=H", False),
        ('CMD ["fetch", "--expect-hash", "H"]', False),
        ("command:\n  - fetch\n  - --expect-hash\n  - H\n", False),
        ("sharness-ai --version; fetch --expect-hash H", False),
        ("fetch x && sharness-ai run --expect-hash H", True),
        ('"$LAUNCHER" --expect-hash H', True),
        ("wrapper --expect-hash H --policy a.json", True),
        ("wrapper --expect-hash H -- agent", True),
        ("args:\n  - --expect-hash\n  - H\n", True),
        ("args:\n  - run\n  - --quiet\n  - --expect-hash\n  - H\n", True),
        ('FLAGS="--expect-hash H"', True),
    ],
)
def test_another_programs_flag_is_no_pin(text, is_pin):
    text = re.sub(r"\bH\b", OLD, text)
    assert bool(find_pins("/job", "/", text, ()).pins) == is_pin


@pytest.mark.parametrize("pin", [OLD[:-1], OLD + "0", OLD[7:-2], OLD[:20]])
def test_a_pin_of_the_wrong_length_is_an_error(started, pin):
    started.write("run.sh", LAUNCH.replace(OLD, pin))
    started.write("README.md", LAUNCH.replace(OLD, OLD[:20] + "..."))
    started.write("split.py", f'run(["--expect-hash", "{OLD[:60]}" "{OLD[60:]}"])')
    assert started.found() == [("run.sh", "stale-pin")]


def test_a_hash_that_a_change_adds_is_stale_if_the_history_retired_it(started):
    started.write("before.yaml", f"unrelated: {'ab' * 32}\n")
    for folder in "bc":
        started.policy("a.json", "a", write=[f"/srv/{folder}"])
        started.approve()
    started.land()
    started.write("values.yaml", f"hash: {OLD}\nimage: sha256:{'cd' * 32}\n")
    started.git("add", "-A")
    assert started.found("hook", "check") == [("values.yaml", "stale-pin")]
    started.commit()
    assert started.found("lock", "--check", "--base", "main") == [("values.yaml", "stale-pin")]
    started.lock("--update-pins", "--base", "main")
    assert started.hash("a.json") in started.read("values.yaml")


@posix_only
def test_the_hook_ends_with_one_command_that_finishes_the_job(started):
    started.write("run.sh", LAUNCH)
    started.commit()
    started.policy("a.json", "a", write=["/srv/a"])
    started.policy("z.json", "z", read=["/proc"])
    started.git("add", "-A")
    said = started.hook().out
    (command,) = re.findall(r"`([^`\n]* lock [^`]*)`", said)
    assert said.endswith(f"`{command}`\n") and said.index("PBP306") < said.index("PBP401")
    assert started.run("sh", "-c", command).status == started.hook().status == 0


@pytest.mark.parametrize(
    ("settings", "is_risky"),
    [
        ('ignore = ["stale-pin"]', True),
        ('ignore = ["PBP4"]', True),
        ('per-file-ignores = { "*.sh" = ["ALL"] }', True),
        ('ignore = ["PBP3"]', False),
    ],
)
def test_switching_pin_checks_off_is_risky(started, settings, is_risky):
    started.settings(settings)
    assert started.is_risky() == is_risky
