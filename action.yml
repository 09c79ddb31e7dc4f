name: steadybench
description: Fail a pull request that makes a benchmark slower than it is at the merge base.

inputs:
  args:
    description: >-
      What to measure and how, as `steadybench github gate` takes it, such as
      `--pytest tests/benchmarks --threshold 0.05`. By default, steadybench.toml or else the
      project's one suite.
    default: ""
  name:
    description: Tells this gate's comment from those of others in the job. By default, the matrix's values.
    default: ""
  comment:
    description: Give `false` for no comment. A comment takes the permission `pull-requests:write`.
    default: "true"

runs:
  using: composite
  steps:
    # The tool gets a Python of its own, and nothing changes for the job's later steps.
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install steadybench
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the job's PYTHONPATH and the pull request's files out of the tool's imports.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/steadybench-action"
        "$RUNNER_TEMP/steadybench-action/bin/python" -I -m pip install --quiet -- "$GITHUB_ACTION_PATH"
    - name: Compare with the merge base
      shell: bash
      env:
        STEADYBENCH_GATE_NAME: ${{ inputs.name || join(matrix.*, ', ') }}
        STEADYBENCH_GATE_ARGS: ${{ inputs.args }}
      run: >-
        "$RUNNER_TEMP/steadybench-action/bin/python" -I -m steadybench github gate --name "$STEADYBENCH_GATE_NAME"
    - name: Comment
      if: always() && inputs.comment != 'false'
      shell: bash
      env:
        STEADYBENCH_GATE_NAME: ${{ inputs.name || join(matrix.*, ', ') }}
        GITHUB_TOKEN: ${{ github.token }}
      run: >-
        "$RUNNER_TEMP/steadybench-action/bin/python" -I -m steadybench github comment --name "$STEADYBENCH_GATE_NAME"
