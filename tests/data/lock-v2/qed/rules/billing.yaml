- rule_id: DESK-PAY-001
  name: Large credit note
  message: Credit notes above 200 EUR need a team lead.
  verdict: REQUIRE_APPROVAL
  applies_to:
    name_globs: ["billing.credit*"]
  when: {field: action.params_redacted.amount_cents, gt: 20000}
  approval:
    approvers: [support-leads]
    timeout: 10m

- rule_id: DESK-ACC-001
  name: Account deletion
  message: Agents may not delete customer accounts.
  verdict: BLOCK
  severity: HIGH
  applies_to:
    name_globs: [accounts.delete]
    environments: [prod]
