name: smtw audit
description: Fails a pull request that skips, removes or loosens tests without saying why, or whose settled phases do not hold.
branding:
  icon: check-square
  color: green

inputs:
  base:
    description: The branch or commit to compare with. By default the pull request's base, or the default branch.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.repository.default_branch }}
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
        BASE: ${{ inputs.base }}
        ROOT: ${{ inputs.root }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        "$SMTW" audit --root="$ROOT" --base="$BASE" --format=github ${SARIF_FILE:+"--sarif-file=$SARIF_FILE"}
