name: buildguard
description: Fail a pull request that adds a needless or a missed CMake rebuild
inputs:
  command:
    description: lint, or audit, which configures and builds the project
    default: lint
  path:
    description: The project's folder
    default: .
  base:
    description: Fail only on what is new since the merge base with this commit. Empty fails on every fault.
    default: ${{ github.event.pull_request.base.sha }}
  args:
    description: Further arguments, one on each line
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/buildguard"
        "$RUNNER_TEMP/buildguard/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    # Inputs go through the environment, so that they are never read as shell code.
    - shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        PROJECT: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        ARGS: ${{ inputs.args }}
      run: |
        words=("$COMMAND" --format github)
        if [ -n "$BASE" ]; then words+=("--base=$BASE"); fi
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<< "$ARGS"
        "$RUNNER_TEMP/buildguard/bin/buildguard" "${words[@]}" -- "$PROJECT"
