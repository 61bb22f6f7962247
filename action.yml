name: sharness-lint
description: Verify policies.lock, annotate faults, and summarise what a change grants.

inputs:
  base:
    description: The commit or branch to review against. Empty skips the review.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  fail-on-wider:
    description: Fail when the verdict is wider or mixed (true or false).
    default: "false"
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
        # -I: a venv.py in the change under review must not be imported.
        python3 -I -m venv "$RUNNER_TEMP/sharness-lint"
        "$RUNNER_TEMP/sharness-lint/bin/pip" install --quiet -- "$GITHUB_ACTION_PATH" "${additional[@]}"

    - name: Verify the lock and review the change
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        FAIL_ON_WIDER: ${{ inputs.fail-on-wider }}
        FOLDER: ${{ inputs.working-directory }}
      run: |
        lint="$RUNNER_TEMP/sharness-lint/bin/sharness-lint"
        cd -- "$FOLDER"
        review=(review --format markdown)
        case "$FAIL_ON_WIDER" in
          true) review+=(--fail-on wider) ;;
          false) ;;
          *) echo "::error::fail-on-wider must be true or false"; exit 2 ;;
        esac

        # In a container job the checkout belongs to another user, and git would refuse it.
        root=$(pwd -P)
        while [ "$root" != / ] && [ ! -e "$root/.git" ]; do root=$(dirname -- "$root"); done
        config=$(mktemp "$RUNNER_TEMP/gitconfig.XXXXXX")
        git -C / config --file "$config" include.path "${GIT_CONFIG_GLOBAL:-$HOME/.gitconfig}"
        git -C / config --file "$config" safe.directory "$root"
        export GIT_CONFIG_GLOBAL=$config

        if [ -z "$BASE" ]; then
          echo "There is no base to review against; only the lock is verified."
          exec "$lint" lock --check --format github
        fi

        # A pull request is checked out as GitHub's merge of it, whose first parent can be newer
        # than base.sha. The author's own merge commit is never taken for that one.
        head=$(git rev-parse HEAD)
        read -ra parents <<< "$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | xargs)"
        if [ "${#parents[@]}" = 2 ] && [[ $BASE =~ ^[0-9a-f]{40,64}$ ]]; then
          case "${GITHUB_EVENT_NAME:-pull_request}:${GITHUB_SHA:-$head}" in
            "pull_request:$head" | "pull_request_review:$head" | "pull_request_target:${parents[0]}")
              BASE=${parents[0]} ;;
          esac
        fi
        if ! git rev-parse --verify --quiet --end-of-options "$BASE^{commit}" > /dev/null; then
          fetch=(fetch --quiet --no-tags)
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then fetch+=(--depth 1); fi
          if git "${fetch[@]}" -- origin "${BASE#origin/}"; then BASE=$(git rev-parse FETCH_HEAD); fi
        fi

        # The review is written even when the lock is stale.
        status=0
        "$lint" lock --check --format github "--base=$BASE" || status=$?
        "$lint" "${review[@]}" "--base=$BASE" >> "$GITHUB_STEP_SUMMARY" || status=$?
        exit "$status"
