"""PBP4xx: the lock, and pinned hashes."""

from sharness_lint.core.rule import error, rules_in, session, warning
from sharness_lint.formats.v0.rules import MINIMAL, example

_WRITE = f"echo '{MINIMAL}' > job.json"
_WIDEN = "echo '" + example(files='"write": ["/srv"]') + "' > job.json"
_LOCK = "sharness-lint lock"
_CHECK = "sharness-lint lock --check"
_LOCKED = session(_WRITE, _LOCK, _CHECK)

POLICY_CHANGED = error(
    "PBP401",
    "policy-changed",
    "The policy no longer has the hash that was approved, or a bundle its settings. Updating the "
    "lock records the approval, and shows the change to whoever reviews the lock.",
    bad=session(_WRITE, _LOCK, _WIDEN, _CHECK),
    good=session(_WRITE, _LOCK, _WIDEN, _LOCK, _CHECK),
)
POLICY_NOT_LOCKED = error(
    "PBP402",
    "policy-not-locked",
    "The lock has no entry for this id, so nobody has approved the policy. Or it has a bundle's "
    "entry from version 1 of the format, which did not record `mode` and the other settings.",
    bad=session(_LOCK, _WRITE, _CHECK),
    good=_LOCKED,
)
LEFTOVER_ENTRY = error(
    "PBP403",
    "leftover-entry",
    "The lock approves a policy that the project no longer has. Left there, the entry would let "
    "the policy come back without review.",
    bad=session(_WRITE, _LOCK, "rm job.json", _CHECK),
    good=session(_WRITE, _LOCK, "rm job.json", _LOCK, _CHECK),
)
DUPLICATE_ID = error(
    "PBP404",
    "duplicate-id",
    "The lock knows policies by id, so an id can stand in only one file of a project.",
    bad=session(_WRITE, _LOCK, "cp job.json copy.json", _CHECK),
    good=session(_WRITE, "sed s/job/copy/ job.json > copy.json", _LOCK, _CHECK),
)
EDITED_ENTRY = error(
    "PBP405",
    "edited-entry",
    "The entry has the policy's hash but tells another story beneath it. Reviewers read those "
    "lines, so each one is verified.",
    bad=session(_WRITE, _LOCK, "echo 'max_pids = 1' >> policies.lock", _CHECK),
    good=_LOCKED,
)
DAMAGED_LOCK = error(
    "PBP406",
    "damaged-lock",
    "The lock cannot be read, or holds something that `sharness-lint lock` does not write, such "
    "as merge-conflict markers. Nothing can be verified against it.",
    bad=session(_WRITE, _LOCK, "echo ======= >> policies.lock", _CHECK),
    good=session(_WRITE, _LOCK, "echo ======= >> policies.lock", _LOCK, _CHECK),
)
NEWER_LOCK = error(
    "PBP407",
    "newer-lock",
    "A later release wrote the lock. This one can neither verify it nor, without losing what it "
    "does not understand, rewrite it.",
    bad=session("echo 'version = 99' > policies.lock", _CHECK),
    good=session("echo 'version = 1' > policies.lock", _CHECK),
)
MISSING_LOCK = error(
    "PBP408",
    "missing-lock",
    "A lock is required by `lock --check`, by `lock = true` in the settings, and by the hook when "
    "a commit deletes it. To stop using a lock, set `lock = false`.",
    bad=session(_WRITE, _CHECK),
    good=_LOCKED,
)
UNTRACKED_LOCK = error(
    "PBP409",
    "untracked-lock",
    "The lock is on disk but not in the commit, where it would protect nothing.",
    bad=session(_WRITE, _LOCK, "git add job.json", "sharness-lint hook check"),
    good=session(_WRITE, _LOCK, "git add job.json policies.lock", "sharness-lint hook check"),
)
LINKED_POLICY = error(
    "PBP410",
    "linked-policy",
    "The policy is a symbolic link to a file outside the project, or to one that is not being "
    "committed. That file can change without review, so the lock cannot vouch for it.",
    bad=session(_WRITE, _LOCK, "mv job.json ..", "ln -s ../job.json .", _CHECK),
    good=_LOCKED,
)
_PIN = 'echo "exec launch --expect-hash $(sharness-lint hash job.json)" > run.sh'
_COMPARE_ID = """echo 'assert os.environ["SHARNESS_AI_POLICY_ID"] == "{}"' > app.py"""
_FOREIGN = "mkdir x && echo '{}' > x/policies.lock"
_POINTER = r"printf 'version https://git-lfs.github.com/spec/v1\nsize {}\n' > data.json"
_FLAKE8 = "echo 'KEY = \"pbp\"' | flake8 -"

STALE_PIN = error(
    "PBP411",
    "stale-pin",
    "A file holds a hash that the lock has just retired; or a hash that follows --expect-hash, or "
    "that Python compares with SHARNESS_AI_POLICY_HASH, is not that of its policy. The launch "
    "would be refused, with status 125.",
    bad=session(_WRITE, _LOCK, _PIN, _WIDEN, _LOCK, _CHECK),
    good=session(_WRITE, _LOCK, _PIN, _WIDEN, _LOCK + " --update-pins", _CHECK),
    ignorable=True,
)
UNKNOWN_POLICY_ID = error(
    "PBP412",
    "unknown-policy-id",
    "Python compares SHARNESS_AI_POLICY_ID with an id that no locked policy has.",
    bad=session(_WRITE, _LOCK, _COMPARE_ID.format("jobs"), _CHECK),
    good=session(_WRITE, _LOCK, _COMPARE_ID.format("job"), _CHECK),
    ignorable=True,
)
INVALID_SETTINGS = error(
    "PBP413",
    "invalid-settings",
    "The editor or the flake8 plugin could not read the settings, so it checked nothing. "
    "The command stops with status 2 instead.",
    bad=session("echo 'strikt = true' > sharness-lint.toml", _FLAKE8),
    good=session("echo 'strict = true' > sharness-lint.toml", _FLAKE8),
)
FOREIGN_LOCK = error(
    "PBP414",
    "foreign-lock",
    "Other tools have files called policies.lock too. One that is not recognisably ours is never "
    "overwritten, and nothing can be verified against it.",
    bad=session(_WRITE, _FOREIGN, _LOCK),
    good=session(
        _WRITE, _FOREIGN, """echo 'exclude = ["/x/*.lock"]' > sharness-lint.toml""", _LOCK
    ),
)
LFS_POINTER = error(
    "PBP415",
    "lfs-pointer",
    "Git LFS holds the real file, and it is small enough to be a policy. Unread, it would escape "
    "the lock.",
    bad=session(_WRITE, _LOCK, _POINTER.format(300), _CHECK),
    good=session(_WRITE, _LOCK, _POINTER.format(50_000_000), _CHECK),
)
_COMMIT = "git add -A && git commit -qm change"
EARLIER_DRIFT = warning(
    "PBP416",
    "earlier-drift",
    "A policy and the lock disagree, and both are as they were at HEAD. That is not this commit's "
    "to approve, so the hook only warns, even when it is strict. `lock --check` still fails.",
    bad=session(_WRITE, _LOCK, _WIDEN, _COMMIT, "sharness-lint hook check"),
    good=session(_WRITE, _LOCK, _COMMIT, "sharness-lint hook check"),
)

_LEVEL_5 = (
    """echo '{"pbp": 1, "level": 5, "contain": {"agent": "a", "workspace": "/w"}}' > job.json"""
)
_RUN = "echo 'sharness-ai run --policy job.json -- x' > run.sh"
_COMPARE_HASH = """echo 'assert os.environ["SHARNESS_AI_POLICY_HASH"] == "{}"' > app.py"""
LEVEL_DOCUMENT = error(
    "PBP214",
    "level-document",
    "`sharness-ai run` refuses a level document or a door policy, whatever hash it is given.",
    bad=session(_LEVEL_5, _LOCK, _RUN, _CHECK),
    good=session(_WRITE, _LOCK, _RUN, f"{_CHECK} --ignore unpinned-launch"),
    ignorable=True,
)
UNVERIFIABLE_PIN = warning(
    "PBP417",
    "unverifiable-pin",
    "SHARNESS_AI_POLICY_HASH holds the hash of the compiled policy. "
    "For a level 4 or 5 document that depends on the launcher's profile, so we cannot know it.",
    bad=session(_LEVEL_5, _LOCK, _COMPARE_HASH.format("sha256:" + "0" * 64), _CHECK),
    good=session(_LEVEL_5, _LOCK, _COMPARE_ID.format("a"), _CHECK),
)

RULES = rules_in(globals())
# Their help is a command, which even the concise format prints.
MENDED_BY_LOCK = frozenset(RULES) - {
    EARLIER_DRIFT,
    LINKED_POLICY,
    STALE_PIN,
    UNKNOWN_POLICY_ID,
    INVALID_SETTINGS,
    LEVEL_DOCUMENT,
    UNVERIFIABLE_PIN,
}
