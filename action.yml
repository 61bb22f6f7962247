name: sharness-lint
description: Verify policies.lock, annotate faults, and summarise what a change grants.

inputs:
  base:
    description: The commit or branch to review against. By default, the event's own base.
    default: ""
  fail-on-wider:
    description: Fail when the verdict is wider or mixed (true or false).
    default: "false"
  fail-on-risky:
    description: Fail on a gain that is not known to be routine (true or false).
    default: "false"
  guardrails:
    description: A settings file with central guardrails, from the workspace's root.
    default: ""
  working-directory:
    description: A folder of the project to check.
    default: "."
  additional-dependencies:
    description: More packages to install, with spaces between, such as valqore-qed==1.0.0.
    default: ""

runs:
  using: composite
  steps:
    - name: Install sharness-lint
      shell: bash
      env:
        ADDITIONAL: ${{ inputs.additional-dependencies }}
      run: |
        read -ra additional <<< "$ADDITIONAL"
        if [ "$RUNNER_OS" = Windows ]; then python=python bin=Scripts; else python=python3 bin=bin; fi
        # -I: a venv.py in the change under review must not be imported.
        "$python" -I -m venv "$RUNNER_TEMP/sharness-lint"
        "$RUNNER_TEMP/sharness-lint/$bin/pip" install --quiet -- "$GITHUB_ACTION_PATH" "${additional[@]}"

    - name: Verify the lock and review the change
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        FAIL_ON_WIDER: ${{ inputs.fail-on-wider }}
        FAIL_ON_RISKY: ${{ inputs.fail-on-risky }}
        FOLDER: ${{ inputs.working-directory }}
        GUARDRAILS: ${{ inputs.guardrails }}
      run: |
        case "$FAIL_ON_WIDER $FAIL_ON_RISKY" in
          "true true" | "true false") gate=wider ;;
          "false true") gate=risky ;;
          "false false") gate= ;;
          *) echo "::error::fail-on-wider and fail-on-risky must be true or false"; exit 2 ;;
        esac
        if [ "$RUNNER_OS" = Windows ]; then bin=Scripts; else bin=bin; fi
        case "$GUARDRAILS" in "" | /* | ?:*) ;; *) GUARDRAILS=$PWD/$GUARDRAILS ;; esac
        cd -- "$FOLDER"
        "$RUNNER_TEMP/sharness-lint/$bin/sharness-lint" ci ${BASE:+"--base=$BASE"} \
          ${gate:+"--fail-on=$gate"} ${GUARDRAILS:+"--guardrails=$GUARDRAILS"}
