name: smtw audit
description: Fails a pull request that weakens its tests or other checks without saying why, or whose settled phases do not hold.
branding:
  icon: check-square
  color: green

inputs:
  base:
    description: >-
      The branch or commit to compare with. By default, what the pull request is merged into; on a push to the default
      branch, the commit before the push; otherwise the default branch.
    default: ""
  fail-on:
    description: "`any` finding, or only `sure` ones."
    default: any
  no-allow:
    description: "`true` ignores `smtw: allow` comments and trailers."
    default: "false"
  root:
    description: The project's folder in the repository.
    default: .
  sarif-file:
    description: Also write a SARIF report to this path.
    default: ""
  binary:
    description: An installed smtw to use. Without it, the action builds the version that it belongs to.
    default: ""

runs:
  using: composite
  steps:
    - name: Build smtw
      if: inputs.binary == ''
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/smtw"
    - name: Audit
      shell: bash
      env:
        SMTW: ${{ inputs.binary || format('{0}/smtw/bin/smtw', runner.temp) }}
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        FAIL_ON: ${{ inputs.fail-on }}
        NO_ALLOW: ${{ inputs.no-allow == 'true' && '--no-allow' || '' }}
        ROOT: ${{ inputs.root }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        commit() { git -C "$ROOT" rev-parse --verify --quiet "$1^{commit}" || true; }
        if [ -n "$BASE" ]; then
          :
        elif [ -n "$PULL_HEAD" ] && [ "$(commit HEAD^2)" = "$PULL_HEAD" ]; then
          # The checkout is a merge onto the base's present tip, which may be newer than the event's `base.sha`.
          BASE=HEAD^1
        elif [ -n "$PULL_HEAD" ]; then
          BASE=origin/$GITHUB_BASE_REF
        elif [ "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]; then
          BASE=origin/$DEFAULT_BRANCH
        elif [ -n "${BEFORE//0/}" ]; then
          BASE=$BEFORE
        else
          # A first push, a schedule or a run by hand: the latest commit.
          BASE=$(commit HEAD^1)
        fi
        "$SMTW" audit --root="$ROOT" --base="${BASE:-HEAD}" --fail-on="$FAIL_ON" --format=github $NO_ALLOW \
          ${SARIF_FILE:+"--sarif-file=$SARIF_FILE"}
