# This repository runs its own hook on examples/. Activate .venv first.
repos:
  - repo: local
    hooks:
      - id: sharness-lint
        name: sharness-lint
        entry: sharness-lint hook check --strict
        language: system
        always_run: true
        require_serial: true
        verbose: true
