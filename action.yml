name: gapscan
description: Installs gapscan, and fails a pull request that adds untested functions
inputs:
  check:
    description: Whether to run `gapscan check`; with "false" it only installs
    default: "true"
  since:
    description: The ref to compare with; by default, what the pull request, merge group or push starts from. Check out with fetch-depth 0.
    default: ""
  args:
    description: More arguments for `gapscan check`, split at spaces
    default: ""
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find Cargo.* src web -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/gapscan
        key: gapscan-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install 1.95.0 --profile minimal
        cargo +1.95.0 install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/gapscan"
    - shell: bash
      run: echo "$RUNNER_TEMP/gapscan/bin" >> "$GITHUB_PATH"
    - if: inputs.check == 'true'
      shell: bash
      env:
        SINCE: ${{ inputs.since }}
        ARGS: ${{ inputs.args }}
        BEFORE: ${{ github.event.before }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        read -r -a arguments <<< "$ARGS"
        if [[ -z "$SINCE" && " $ARGS" != *" --since"* ]]; then SINCE=$(bash "$GITHUB_ACTION_PATH/scripts/action_base.sh"); fi
        if [ -n "$SINCE" ]; then arguments+=("--since=$SINCE"); fi
        gapscan check "${arguments[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
        gapscan check "${arguments[@]}" --format github
