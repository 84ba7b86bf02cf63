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
    description: >-
      Fail only on what is new since the merge base with this commit. Empty fails on every fault.
      Not used if `args` has --base, --baseline or --build-dir.
    default: ${{ github.event.pull_request.base.sha }}
  args:
    description: Further arguments, one on each line
    default: ""
runs:
  using: composite
  steps:
    # The job's later steps, and the project's own build, keep the Python that they had.
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false
    # So this Python's libraries are on no search path, and each step has to add them. Unaided, it
    # finds libpython only under /opt/hostedtoolcache, which containers and own runners may lack.
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SCRIPTS: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/buildguard"
        "$RUNNER_TEMP/buildguard/$SCRIPTS/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    # Inputs go through the environment, so that they are never read as shell code. The names are
    # our own, since the project's build inherits them, and may well read PYTHON or ARGS.
    - shell: bash
      env:
        BUILDGUARD_PYTHON: ${{ steps.python.outputs.python-path }}
        BUILDGUARD_SCRIPTS: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
        BUILDGUARD_COMMAND: ${{ inputs.command }}
        BUILDGUARD_PROJECT: ${{ inputs.path }}
        BUILDGUARD_BASE: ${{ inputs.base }}
        BUILDGUARD_ARGS: ${{ inputs.args }}
      run: |
        export LD_LIBRARY_PATH="${BUILDGUARD_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        base=$BUILDGUARD_BASE
        words=("$BUILDGUARD_COMMAND" --format github)
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
          case ${word%%=*} in --base | --baseline | --build-dir) base= ;; esac
        done <<< "$BUILDGUARD_ARGS"
        if [ -n "$base" ]; then words+=("--base=$base"); fi
        "$RUNNER_TEMP/buildguard/$BUILDGUARD_SCRIPTS/buildguard" "${words[@]}" -- "$BUILDGUARD_PROJECT"
