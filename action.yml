name: mcpfold
description: Check MCP Apps against the host's policy, or build them.
inputs:
  command:
    description: check or build.
    default: check
  files:
    description: Pages to work on, one to a line. Empty for the apps and servers in the config.
    default: ""
  args:
    description: More options, separated by spaces.
    default: ""
  sarif-file:
    description: Write SARIF here, in place of annotations.
    default: ""
  working-directory:
    description: Where to run.
    default: .
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/mcpfold"
        programs="$RUNNER_TEMP/mcpfold/$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)"
        "$programs/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "MCPFOLD_PROGRAM=$programs/mcpfold" >> "$GITHUB_ENV"
    # Inputs arrive as variables, so that their text is never run as shell code.
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        FILES: ${{ inputs.files }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -d '' -a options <<< "$ARGS" || true
        IFS=$'\n' read -r -d '' -a files <<< "$FILES" || true
        if [ -n "$SARIF_FILE" ]; then
          "$MCPFOLD_PROGRAM" "$COMMAND" --format sarif "${options[@]}" -- "${files[@]}" > "$SARIF_FILE"
        else
          "$MCPFOLD_PROGRAM" "$COMMAND" --format github "${options[@]}" -- "${files[@]}"
        fi
