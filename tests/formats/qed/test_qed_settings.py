"""The config's sections and the catalogues: what is refused, what is locked, and its order."""

import json
import os
import sys

import pytest
from bundles import CONFIG, dump, examine, load, review, rule
from invariants import EVERY_SETTING
from support import ROOT, Folder

from sharness_lint.formats.qed.config.settings import SETTINGS, setting_name
from sharness_lint.formats.qed.dotted import flatten
from sharness_lint.report import Context, terminal
from sharness_lint.report import json as json_report

SECRET = "MOCKSECRET"


def entry(more):
    found, faults = load("", CONFIG + more)
    assert found, faults
    return found


def within(template):
    """Makes two rows' worth of config from the part that differs."""
    return lambda old, new, *verdicts: (template % old, template % new, *verdicts)


issuer = within("delegation: {issuers: [{issuer: a, %s}]}")
adapter = within("adapters: [{adapter_id: a, secret_env: A, %s}]")
caps = within("delegation: {budget_caps: {%s}}")
admin = within("admin: {self_governed: true, approvers: [a%s}")
ONE_ISSUER = "delegation: {issuers: [{issuer: a, scopes_by_group: {g: [x]}}%s]}"

WIDER = [
    ("mode: enforce", ""),
    ("", "approvals: {groups_by_email: {a: [x]}}"),
    within("approvals: {groups_by_email: {a: [%s]}}")("x", "x, y"),
    *(
        ("", f"approvals: {{slack: {{{key}: A}}}}")
        for key in ("bot_token_env", "signing_secret_env", "channel")
    ),
    ("", ONE_ISSUER % ""),
    (ONE_ISSUER % "", ONE_ISSUER % ", {issuer: b}"),
    (ONE_ISSUER % "", ONE_ISSUER % ", {issuer: a, jwks_uri: elsewhere}"),
    issuer("", "algorithms: [RS256, ES256, HS256]"),
    issuer("algorithms: []", ""),
    issuer("", "ui_client_id: pages"),
    issuer("scopes_by_group: {g: [x]}", "scopes_by_group: {g: [x, y]}"),
    issuer("scopes_by_group: {g: [x]}", "scopes_by_group: {g: [x], h: [x]}"),
    issuer("scopes_by_group: {g: [x]}", ""),
    issuer("scopes_by_group: {g: []}", "scopes_by_group: {}"),
    *(caps(f"g: {{{axis}: 5}}", f"g: {{{axis}: 6}}") for axis in ("steps", "money_cents")),
    caps("g: {tokens: 5}", "g: {tokens: 0}"),
    caps("g: {seconds: 5}", "g: {}"),
    caps("g: {steps: 5}", ""),
    caps("g: {steps: 5}", "g: {steps: 5}, '*': {steps: 2}"),
    caps("g: {steps: 5}", "g: {steps: 5}, h: {steps: 2}"),
    caps("g: {steps: 5}, '*': {steps: 9}", "'*': {steps: 9}"),
    ("", "delegation: {token_ttl_default_seconds: 901}"),
    ("", "adapters: [{adapter_id: a, secret_env: A}]"),
    ("", "api: {adapters: [{adapter_id: a, secret_env: A, kind: http}]}"),
    adapter("", "previous_secret_env: OLD"),
    *(("", f"api: {{host: '{host}'}}") for host in ("0.0.0.0", "::", "", "127.example.test")),
    ("", "api: {max_clock_skew_seconds: 301}"),
    ("", "api: {rate_limit: {per_adapter_rps: 100.5}}"),
    ("", "api: {rate_limit: {per_principal_rps: 0}}"),
    ("", "broker: {ttl_seconds: .inf}"),
    ("history: {refresh_seconds: 0}", ""),
    ("admin: {self_governed: true, approvers: [a]}", ""),
    admin("]", ", b]"),
    admin("]", "], operations: [keys_rotate]"),
    admin("]", "], timeout: 2d"),
    admin("], timeout: 1h", "], timeout: 0s"),
]
MIXED = [
    issuer("", "jwks_uri: elsewhere"),
    issuer("ui_client_id: a", "ui_client_id: b"),
    adapter("", "kind: http"),
    within("adapters: [{adapter_id: a, secret_env: %s}]")("A", "B"),
    within("approvals: {slack: {channel: %s}}")("a", "b"),
    within("api: {host: %s}")("10.0.0.1", "10.0.0.2"),
    caps("g: {money_cents: 5}", "g: {money_cents: 5, currency: EUR}"),
    caps("g: {steps: 5}", "g: {steps: -1}"),
    admin("]", "], timeout: soon"),
    ("", "api: {rate_limit: {per_adapter_rps: .nan}}"),
    ("", f"api: {{max_clock_skew_seconds: 0x{'f' * 4000}}}"),
    *(("", f"delegation: {{{it}}}") for it in ("self_issuer: a", "jwks_cache: a", "offline: on")),
    ("", "broker: {upstreams_file: a}"),
    ("", "approvals: {webhook_url: a}"),
    *(("", f"evidence: {{{it}}}") for it in ("store: 'postgres:///a'", "store_env: A")),
    ("", "evidence: {signing_key: a}"),
]
EQUAL = [
    *(("", f"api: {{{it}}}") for it in ("port: 1", "host: localhost", "host: '::1'")),
    ("", 'environment_profile: "\\ud800"'),
    ("", "approvals: {require_reason_for_deny: true}"),
    ("", "evidence: {masking: strict}"),
    ("", "evidence: {checkpoint: {every_records: 1, every_seconds: 1, publishers: [{a: 1}]}}"),
    ("", "retention: {payload: 1d, by_type: {proposal: null}}"),
    ("", "observability: {siem: {webhook: a, webhook_env: A, stdout: true}}"),
    within("delegation: {token_ttl_default_seconds: %s}")(3600, 9999),
    admin("]", "], timeout: 1d"),
]


@pytest.mark.parametrize(
    ("old", "new", "forward", "back"),
    [
        *((*pair, "wider", "narrower") for pair in WIDER),
        *((*pair, "mixed", "mixed") for pair in MIXED),
        *((*pair, "equal", "equal") for pair in EQUAL),
    ],
    ids=lambda value: value[-50:],
)
def test_order(old, new, forward, back):
    before, after = entry(old), entry(new)
    assert before.hash == after.hash and not after.same_policy(before)
    assert (review(before, after).verdict, review(after, before).verdict) == (forward, back)
    assert review(before, after).changes


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "mode: shadow\napi: {port: '8710', rate_limit: {per_adapter_rps: 100.0}}\nui: 1"),
        ("", "admin: {operations: [packs_import, keys_rotate], self_governed: 'no'}"),
        ("", "evidence: {store: sqlite, checkpoint: {publishers: []}}\nbroker: {}"),
        issuer("", "algorithms: [ES256, RS256], jwks_uri: null"),
        caps("g: {}", "g: {steps: 0, currency: USD}"),
        within("evidence: {checkpoint: {publishers: [{%s}]}}")("a: 1, b: 2", "b: 2, a: 1"),
        (
            "adapters: [{adapter_id: a, secret_env: A}]",
            "adapters: [{adapter_id: a, secret_env: B}]\n"
            "api: {adapters: [{adapter_id: a, secret_env: A, kind: mcp}]}",
        ),
    ],
)
def test_spellings_that_leave_the_lock_as_it_is(old, new):
    assert entry(old).text == entry(new).text


def test_every_setting_is_locked_and_no_secret_is():
    found, faults = load("", EVERY_SETTING)
    names = {setting_name(path) for path, _ in flatten(found.values["settings"])}
    assert faults == []
    unset = {"observability.siem.format", "delegation.issuers.*.repeats", "policies"}
    assert SETTINGS.keys() - names == unset
    changes = review(entry(""), found).changes + found.listing().changes
    assert "MOCK-SECRET" not in found.text + repr(changes)
    other, _ = load("", EVERY_SETTING.replace("MOCK-SECRET", "OTHER"))
    assert len(review(found, other).changes) == 4


def test_a_change_has_its_values_and_its_place():
    old, new = (entry(f"api: {{adapters: [{{adapter_id: a, secret_env: {x}}}]}}") for x in "AB")
    (change,) = review(old, new).changes
    assert change[3:6] == ("A", "B", ("api", "adapters", 0, "secret_env"))


@pytest.mark.parametrize(
    ("config", "pointer"),
    [
        ("api: {prot: 1}", "/api/prot"),
        ("api: {port: 1.5}", "/api/port"),
        ("api: {port: '0x1'}", "/api/port"),
        ("api: {host: 1}", "/api/host"),
        ("api: {rate_limit: null}", "/api/rate_limit"),
        ("api: {rate_limit: {per_adapter_rps: -1}}", "/api/rate_limit/per_adapter_rps"),
        ("adapters: [{adapter_id: a}]", "/adapters/0"),
        ("evidence: {store: 'mysql:///a'}", "/evidence/store"),
        ('evidence: {store_env: "\\uD800"}', "/evidence/store_env"),
        ("evidence: {checkpoint: {publishers: [a]}}", "/evidence/checkpoint/publishers/0"),
        ("delegation: {budget_caps: {g: {step: 1}}}", "/delegation/budget_caps/g/step"),
        ("approvals: {groups_by_email: {a: b}}", "/approvals/groups_by_email/a"),
        ("approvals: {groups_by_email: {1: []}}", ""),
        ("history: {refresh_seconds: -1}", "/history/refresh_seconds"),
        ("observability: {siem: {format: cef}}", "/observability/siem/format"),
        ("admin: {self_governed: true}", "/admin/self_governed"),
        ("admin: {operations: [rotate]}", "/admin/operations/0"),
    ],
)
def test_what_qed_refuses_in_a_section(config, pointer):
    found, (finding,) = examine("", CONFIG + config)
    assert (found, finding.rule.name) == (None, "invalid-config")
    assert (finding.pointer, finding.line) == (pointer, 3)


def test_a_typo_is_shown_with_what_was_meant():
    _, findings = examine("", CONFIG + "api: {port: 1, hots: a}\nmode: Enforce")
    text = terminal.as_full(findings, Context())
    assert "api: {port: 1, hots: *}" in text and 'did you mean "host"' in text
    assert 'not the string "Enforce"' in text


@pytest.mark.parametrize(
    "config",
    [
        "@",
        "approvals: @",
        "approvals: {webhok_url: @}",
        "approvals: {webhook_url:https://a/@}",
        "approvals: {webhook_url: https://a/b,@}",
        "approvals: {webhook_url: [@]}",
        "approvals: {webhook_url: *@}",
        "approvals: {webhook_url: !@ a}",
        "approvals: {webhook_url: &@ a, slack: &@ {}}",
        "approvals: {webhook_url: @, webhook_url: @}",
        "approvals:\n  webhook_url: @: a",
        "approvals: {webhook_url: &a @}\napi: {port: *a}",
        "approvals: {slack: {bot_token: @}}",
        "evidence: {store: 'mysql://a:@'}",
        "evidence: {checkpoint: {publishers: [{mode: @, @: 1, @: 2}]}}",
        "{mode: on, observability: {siem: {webhook: @}}}  # was @",
        "webhook_url: @",
        "evidence: {store: @\0}",
    ],
)
def test_no_finding_on_a_config_shows_a_secret(config):
    _, findings = examine("", config.replace("@", SECRET))
    shown = terminal.as_full(findings, Context()) + json_report.as_json(findings, Context())
    assert findings and SECRET not in shown


@pytest.mark.parametrize(
    "config",
    [
        "approvals: {slack: {bot_token_env: xoxb-%s}}",
        "delegation: {issuers: [{issuer: a, jwks_uri: 'https://me:%s@example.test'}]}",
        'evidence: {signing_key: "a key\\n%s"}',
    ],
)
def test_a_secret_in_the_wrong_place_is_digested_too(config):
    assert SECRET not in entry(config % SECRET).text


SOUND = {"framework": "soc2", "source": "s", "catalogue": "partial"}


@pytest.mark.parametrize(
    ("catalogue", "faults"),
    [
        ({**SOUND, "controls": [{"id": "CC6.1", "label": "a"}], "imported": "yes"}, []),
        (SOUND, ["unknown-control"]),  # which the built-in rule cites
        (None, ["invalid-catalogue"]),
        ([1], ["invalid-catalogue"]),
        ({**SOUND, "framework": "SOC 2"}, ["invalid-catalogue"]),
        ({**SOUND, "version": 1.1}, ["invalid-catalogue"]),
        ({**SOUND, "title": "a"}, ["invalid-catalogue"]),
        ({**SOUND, "controls": [{"id": "CC6.1"}]}, ["invalid-catalogue"]),
    ],
)
def test_catalogues(catalogue, faults):
    pack = dump(rule("AG-001", compliance=[{"framework": "TSC", "control": "CC6.1"}]))
    unread = {".qed/packs/deep/b.yaml": "[", ".qed/packs/c.yml": "["}
    beside = {".qed/packs/a.yaml": json.dumps(catalogue), **unread}
    found, findings = examine("", CONFIG, pack, beside)
    assert [(os.path.basename(f.path), f.rule.name) for f in findings] == [
        ("a.yaml", name) for name in faults
    ]
    assert bool(found) == (not faults)


@pytest.mark.skipif("QED_PYTHON" not in os.environ, reason="needs a Python that has qed")
def test_against_qed_itself():
    script = str(ROOT / "fuzz/against_qed.py")
    result = Folder(ROOT).run(sys.executable, script, os.environ["QED_PYTHON"], "200")
    assert result.status == 0, result
