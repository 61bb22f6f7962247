"""QED1xx: what qed refuses. QED2xx: what it loads without a word. QED3xx: its own warnings."""

from sharness_lint.core.rule import error, rules_in, session, warning


def _rule(*lines: str, verdict: str = "BLOCK", rule_id: str = "OPS-001") -> str:
    """A rule file with one definition."""
    members = ("name: Deletion", "message: Not allowed.", f"verdict: {verdict}", *lines)
    return f"- rule_id: {rule_id}\n" + "".join(f"  {line}\n" for line in members)


def _when(test: str, field: str = "action.name") -> str:
    return _rule(f"when: {{field: {field}, {test}}}")


def _altered(*entries: str) -> str:
    return _rule() + "".join(f"- {{rule_id: OPS-001, {entry}}}\n" for entry in entries)


def _config(*lines: str) -> str:
    return "\n".join(("# qed.yaml", *lines))


def _commands(*commands: str, pack: str = "none") -> str:
    steps = ("echo 'policies: [rules]' > qed.yaml", "mkdir rules", *commands)
    return session(*steps, f"sharness-lint --qed-builtin {pack}")


def _catalogue(members: str) -> str:
    return _commands("mkdir -p .qed/packs", f"echo '{{{members}}}' > .qed/packs/a.yaml")


_PLAIN = _rule()
_BUILT_IN = "{rule_id: AG-001, name: Copied, message: From qed., verdict: BLOCK}"
_RULE_FILE = "echo '[]' > rules/a.yaml"
_LOCK = "sharness-lint lock --qed-builtin none"
_SIZE = "action.params_redacted.size"

UNREADABLE_YAML = error(
    "QED101",
    "unreadable-yaml",
    "A file of the bundle cannot be opened, or is not UTF-8.",
    bad=_commands("echo '[]' | iconv -t UTF-16 > rules/a.yaml"),
    good=_commands("echo '[]' > rules/a.yaml"),
)
INVALID_YAML = error(
    "QED102",
    "invalid-yaml",
    "A file holds one YAML 1.1 document that PyYAML's pure-Python safe loader can read: no tabs as "
    "separators, no control characters, no impossible dates, and no alias inside its own anchor.",
    bad=_PLAIN + "---\n" + _rule(rule_id="OPS-002"),
    good=_PLAIN + _rule(rule_id="OPS-002"),
)
BUNDLE_LIMIT = error(
    "QED103",
    "bundle-limit",
    "A few lines of aliases or of regex repeats can expand to gigabytes. Files past the limits in "
    "the manual are refused, though qed itself would try.",
    bad=_when('regex: "(a{1000}){1000}"'),
    good=_when('regex: "a{1,1000}"'),
)
INVALID_CONFIG = error(
    "QED104",
    "invalid-config",
    "qed does not start when a key of its config has a bad value, or a section has an unknown key. "
    "Its agent hook then lets everything through.",
    bad=_config("default_verdict: block"),
    good=_config("default_verdict: BLOCK"),
)
MISSING_RULE_ID = error(
    "QED105",
    "missing-rule-id",
    "Every entry needs a rule_id that is a string.",
    bad=_PLAIN.replace("rule_id", "id"),
    good=_PLAIN,
)
DUPLICATE_RULE_ID = error(
    "QED106",
    "duplicate-rule-id",
    "A rule is defined once, the built-in ones included. A file that two `policies` entries reach "
    "defines its rules twice.",
    bad=_PLAIN * 2,
    good=_PLAIN + _rule(rule_id="OPS-002"),
)
INVALID_RULE = error(
    "QED107",
    "invalid-rule",
    "A definition needs rule_id, name, message and verdict, and may have only the keys and types "
    "that qed knows. Nothing is converted to a string, or to a list.",
    bad=_rule("applies_to: {kinds: shell}"),
    good=_rule("applies_to: {kinds: [shell]}"),
)
INVALID_OVERRIDE = error(
    "QED108",
    "invalid-override",
    "An override may set only verdict, mode, applies_to, approval and severity.",
    bad=_altered("override: {message: Ask first.}"),
    good=_altered("override: {severity: LOW}"),
)
OVERRIDE_HARDENING = error(
    "QED109",
    "override-hardening",
    "An override can only soften a rule or shrink its scope, and never to ALLOW. To be stricter, "
    "write a rule with an id of your own.",
    bad=_rule("mode: shadow") + "- {rule_id: OPS-001, override: {mode: enforce}}",
    good=_altered("override: {mode: shadow}"),
)
OVERRIDE_TARGET_MISSING = error(
    "QED110",
    "override-target-missing",
    "An override or a disable names a rule that is defined nowhere.",
    bad=_PLAIN + "- {rule_id: OPS-002, override: {mode: shadow}}",
    good=_altered("override: {mode: shadow}"),
)
INVALID_PREDICATE = error(
    "QED111",
    "invalid-predicate",
    "A node of `when` is `any`, `all` or `not` alone, or a `field` with exactly one operator and a "
    "fitting operand. Nodes nest at most 20 deep.",
    bad=_when("in: deploy"),
    good=_when("in: [deploy]"),
)
INVALID_REGEX = error(
    "QED112",
    "invalid-regex",
    "A regex is a string that Python's `regex` package compiles.",
    bad=_when('regex: "drop (table"'),
    good=_when('regex: "drop (table|view)"'),
)
UNKNOWN_FIELD_PATH = error(
    "QED113",
    "unknown-field-path",
    "A `field` is one that qed knows, or lies below action.params_redacted.",
    bad=_when("gt: 100", "action.params.size"),
    good=_when("gt: 100", _SIZE),
)
ALLOW_RULE = error(
    "QED114",
    "allow-rule",
    "Rules only restrict. To exempt something, shrink or disable the rule that stops it.",
    bad=_rule(verdict="ALLOW"),
    good=_PLAIN,
)
DISABLED_WITHOUT_REASON = error(
    "QED115",
    "disabled-without-reason",
    "A rule that is switched off needs a reason, which is hashed for the auditor.",
    bad=_rule("disabled: true"),
    good=_rule("disabled: true", "reason: Replaced by OPS-002."),
)
UNKNOWN_CONTROL = error(
    "QED116",
    "unknown-control",
    "A control of a known framework must be in qed's catalogue for it, spelled exactly.",
    bad=_rule("compliance: [{framework: soc2, control: CC9.9}]"),
    good=_rule("compliance: [{framework: soc2, control: CC6.1}]"),
)
UNHASHABLE_VALUE = error(
    "QED117",
    "unhashable-value",
    "qed stops on a value with no canonical form: an integer beyond 2^53 - 1, a surrogate escape "
    "(YAML does not join pairs), or nesting over 100 levels deep.",
    bad=_when("gt: 9007199254740992", _SIZE),
    good=_when("gt: 9007199254740991", _SIZE),
)
BUILTIN_PACK_MISSING = error(
    "QED118",
    "builtin-pack-missing",
    "qed's built-in rules are part of every hash that it records. Without them the hash would be "
    "another one, so none is given.",
    bad=_commands(pack="pack"),
    good=_commands("mkdir pack", f"echo '[{_BUILT_IN}]' > pack/a.yaml", pack="pack"),
)
INVALID_CATALOGUE = error(
    "QED119",
    "invalid-catalogue",
    "qed does not start unless each .qed/packs/*.yaml is a control catalogue: the id of a "
    "framework that it knows, source, catalogue, and controls that each have an id and a label.",
    bad=_catalogue("framework: soc2"),
    good=_catalogue("framework: soc2, source: AICPA, catalogue: partial"),
)
PATH_MISSING = error(
    "QED201",
    "path-missing",
    "qed skips a `policies` entry that does not exist, and starts without its rules. Nothing "
    "expands *, ~ or $VAR. If the path exists only where qed runs, the setting `[[bundles]]` says "
    "where the repository keeps those rules.",
    bad=_config("policies: ['*.yaml']"),
    good=_config("policies: [rules.yaml]"),
)
FILE_SKIPPED = warning(
    "QED202",
    "file-skipped",
    "In a folder, qed reads only regular files whose names end in .yaml, in lower case. It does "
    "not enter linked folders.",
    bad=_commands("echo '[]' > rules/a.yml"),
    good=_commands("echo '[]' > rules/a.yaml"),
)
CONFIG_KEY_IGNORED = warning(
    "QED203",
    "config-key-ignored",
    "qed ignores an unknown top-level key, so a misspelt setting keeps its default.",
    bad=_config("default-verdict: BLOCK"),
    good=_config("default_verdict: BLOCK"),
)
CONTENT_IGNORED = warning(
    "QED204",
    "content-ignored",
    "A rule file is a list of mappings, or has one under `rules`. qed drops everything else. Keys "
    "that hold anchors, and test files with `cases`, are not reported.",
    bad="rule_id: OPS-001\nname: Deletion\nmessage: Not allowed.\nverdict: BLOCK",
    good=_PLAIN,
)
DUPLICATE_KEY = error(
    "QED205",
    "duplicate-key",
    "Of a key that is written twice, qed keeps the last and a reviewer reads the first. Overriding "
    "a key that was merged in with << is fine.",
    bad=_rule("mode: enforce", "mode: shadow"),
    good=_rule("mode: enforce"),
)
DISABLE_MISREAD = error(
    "QED206",
    "disable-misread",
    "An entry with only rule_id, disabled, reason and disabled_by switches the rule off, whatever "
    "`disabled` says and even without it.",
    bad=_altered("disabled: false, reason: Back on."),
    good=_altered("disabled: true, reason: Too noisy."),
)
OVERRIDE_SIBLING = warning(
    "QED207",
    "override-sibling",
    "In an entry that has `override`, qed drops every other key but rule_id.",
    bad=_altered("override: {severity: LOW}, mode: shadow"),
    good=_altered("override: {severity: LOW, mode: shadow}"),
)
ORDER_DEPENDENT = error(
    "QED208",
    "order-dependent",
    "When two overrides disagree on a field, or two disables on the reason, the last one read "
    "wins. Renaming a file would then change the policy and its hash.",
    bad=_altered("override: {severity: LOW}", "override: {severity: HIGH}"),
    good=_altered("override: {severity: LOW}", "override: {mode: shadow}"),
)
AMBIGUOUS_SCALAR = warning(
    "QED209",
    "ambiguous-scalar",
    "qed reads YAML 1.1, where NO is false, 0644 is 420, 22:22 is 1342 and 1e3 is a string. Most "
    "readers and tools expect YAML 1.2.",
    bad=_when("in: [SE, NO]", "action.params_redacted.country"),
    good=_when('in: [SE, "NO"]', "action.params_redacted.country"),
)
LOSSY_VALUE = error(
    "QED210",
    "lossy-value",
    "qed converts .inf, .nan, dates, binary and non-string keys for the hash, but decides with the "
    "original, so rules that differ can share a hash. A !!set has no stable hash at all.",
    bad=_when("lt: .inf", _SIZE),
    good=_when("lt: 1000000", _SIZE),
)
DEAD_COMPARISON = warning(
    "QED211",
    "dead-comparison",
    "The test has the same result for every action: an ordering against something that is not a "
    "number, a path below the list context.tags, or a value that the field never has.",
    bad=_when("equals: production", "context.environment"),
    good=_when("equals: prod", "context.environment"),
)
EMPTY_LIST = warning(
    "QED212",
    "empty-list",
    "An empty list in applies_to, `in` or `glob` matches nothing. In an override, it switches a "
    "rule off with no reason on record.",
    bad=_rule("applies_to: {kinds: []}"),
    good=_rule("applies_to: {kinds: [shell]}"),
)
EMPTY_WHEN = warning(
    "QED213",
    "empty-when",
    "A `when` with no value, often after lost indentation, makes the rule fire on everything in "
    "its scope.",
    bad=_rule("when:"),
    good=_when("equals: delete"),
)
REGEX_BACKSPACE = warning(
    "QED214",
    "regex-backspace",
    "In double quotes, YAML turns \\b into a backspace, and the regex never sees a word boundary.",
    bad=_when('regex: "\\bdrop"'),
    good=_when("regex: '\\bdrop'"),
)
NO_APPROVERS = warning(
    "QED215",
    "no-approvers",
    "With no approvers, anyone but the requester can approve. An override of `approval` replaces "
    "the whole block, approvers included.",
    bad=_rule("approval: {timeout: 5m}", verdict="REQUIRE_APPROVAL"),
    good=_rule("approval: {approvers: [ops], timeout: 5m}", verdict="REQUIRE_APPROVAL"),
)
OUT_OF_REACH = error(
    "QED216",
    "out-of-reach",
    "Rules or catalogues lie outside the repository, behind a link that leaves it, or in a "
    "submodule that is not checked out cleanly at its recorded commit. They could change without "
    "review, and a hash of the rest would not be qed's.",
    bad=_commands("echo '[]' > ../a.yaml", "ln -s ../../a.yaml rules"),
    good=_commands("echo '[]' > rules/a.yaml"),
)
IGNORED_RULE_FILE = error(
    "QED217",
    "ignored-rule-file",
    "qed loads a rule file that git ignores, but no commit holds it, so a lock or a review cannot "
    "speak for it.",
    bad=_commands(_RULE_FILE, _LOCK, "echo a.yaml > .gitignore"),
    good=_commands(_RULE_FILE, _LOCK),
)
UNKNOWN_FRAMEWORK = warning(
    "QED301",
    "unknown-framework",
    "qed has no catalogue for this compliance framework, so nothing checks the control.",
    bad=_rule("compliance: [{framework: sock2, control: CC6.1}]"),
    good=_rule("compliance: [{framework: SOC 2, control: CC6.1}]"),
)
SUSPICIOUS_GLOB = warning(
    "QED302",
    "suspicious-glob",
    "In a glob, [ opens a set of characters. A literal bracket is written [[].",
    bad=_when('glob: "[prod] *"'),
    good=_when('glob: "[[]prod] *"'),
)

RULES = rules_in(globals())
