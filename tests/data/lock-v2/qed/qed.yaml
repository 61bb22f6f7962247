instance_id: support-desk
mode: enforce
default_verdict: ALLOW
policies: [rules]
