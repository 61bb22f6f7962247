# always_run: a commit that only deletes a policy hands the hook no file.
# types_or: `include` can make any file a policy, and links are not passed by default.
# verbose: warnings are shown although the hook passes.
- id: sharness-lint
  name: sharness-lint
  description: Lint the changed policies and verify policies.lock.
  entry: sharness-lint hook check
  language: python
  types: []
  types_or: [file, symlink]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: sharness-lint-fix
  name: sharness-lint --fix
  description: Fix and lint the changed policies, and verify policies.lock.
  entry: sharness-lint hook fix
  language: python
  types: []
  types_or: [file, symlink]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: sharness-lint-lock
  name: sharness-lint lock
  description: Write policies.lock, and fail whenever that creates or changes it.
  entry: sharness-lint hook lock
  language: python
  types: []
  types_or: [file, symlink]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
