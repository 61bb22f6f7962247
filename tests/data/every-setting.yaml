# A config in which no setting has its default.
instance_id: ops
mode: enforce
default_verdict: BLOCK
environment_profile: prod
policies: [rules]
evidence:
  store: postgresql://qed:MOCK-SECRET@db.example.test/qed
  store_env: QED_STORE
  signing_key: /run/secrets/key.pem
  masking: strict
  checkpoint:
    every_records: 10
    every_seconds: 60
    publishers: [{type: qed-anchor, token: MOCK-SECRET}]
adapters:
  - {adapter_id: laptop, secret_env: LAPTOP, kind: http, previous_secret_env: LAPTOP_OLD}
api:
  host: 0.0.0.0
  port: 8080
  adapters: [{adapter_id: runner, secret_env: RUNNER}]
  max_clock_skew_seconds: 30
  rate_limit: {per_adapter_rps: 10, per_principal_rps: 0.5}
delegation:
  issuers:
    - issuer: https://id.example.test
      jwks_uri: https://id.example.test/keys
      algorithms: [ES256]
      scopes_by_group: {dev: [read]}
      ui_client_id: pages
  self_issuer: https://qed.example.test
  token_ttl_default_seconds: 600
  budget_caps:
    dev: {steps: 50, tokens: 1000, seconds: 60, money_cents: 500, currency: EUR}
  jwks_cache: keys
  offline: true
approvals:
  slack: {bot_token_env: SLACK_BOT, signing_secret_env: SLACK_SIGNING, channel: approvals}
  webhook_url: https://hooks.example.test/MOCK-SECRET
  groups_by_email: {first@example.test: [sec]}
  require_reason_for_deny: true
broker: {upstreams_file: upstreams.yaml, ttl_seconds: 30}
history: {refresh_seconds: 5}
retention: {payload: 7y, by_type: {proposal: 90d, verdict: null}}
observability:
  siem: {format: ocsf, webhook: "https://siem.example.test/MOCK-SECRET", webhook_env: SIEM, stdout: true}
admin: {self_governed: true, approvers: [platform], operations: [keys_rotate], timeout: 1h}
