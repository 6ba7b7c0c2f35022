name: a2a-iac
description: Validate, plan, apply and promote ServiceNow A2A agents. Pass secrets in `env`.

inputs:
  command:
    description: One of validate, plan, apply, promote, verify, status and doctor.
    required: true
  environment:
    description: The environment; for promote, the target.
  from:
    description: For promote, the environment that has to match the manifests and pass its tests.
  plan:
    description: For apply, the saved plan. Without one, apply plans and applies with no review.
  allow-delete:
    description: For apply, `true` allows a plan that deletes resources.
    default: "false"
  lock-timeout:
    description: For apply, the seconds to wait for another apply.
    default: "300"
  only:
    description: Addresses to limit the command to, one a line.
  vars:
    description: Variables as NAME=VALUE, one a line.
  manifests:
    description: The manifest directory.
    default: manifests
  out-dir:
    description: Where plans, reports, journals and update sets go.
    default: plan_output

outputs:
  exit-code:
    description: 0 done; 1 error, which fails the step; 2 plan found changes; 3 a step waits for a person.
    value: ${{ steps.run.outputs.exit-code }}
  has-changes:
    description: After plan or promote, `true` or `false`. Otherwise empty.
    value: ${{ steps.run.outputs.has-changes }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install a2a-iac
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        if [[ ! -x "$RUNNER_TEMP/a2a-iac/bin/a2a-iac" ]]; then
          "$PYTHON" -I -m venv "$RUNNER_TEMP/a2a-iac"
          "$RUNNER_TEMP/a2a-iac/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        fi

    - id: run
      name: Run a2a-iac
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_ALLOW_DELETE: ${{ inputs.allow-delete }}
        INPUT_LOCK_TIMEOUT: ${{ inputs.lock-timeout }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_MANIFESTS: ${{ inputs.manifests }}
        INPUT_OUT_DIR: ${{ inputs.out-dir }}
      run: |
        fail() { echo "::error title=a2a-iac::$1"; echo "exit-code=1" >> "$GITHUB_OUTPUT"; exit 1; }
        bin="$RUNNER_TEMP/a2a-iac/bin"

        args=("--manifests=$INPUT_MANIFESTS" "--out-dir=$INPUT_OUT_DIR")
        while read -r line; do args+=(${line:+"--only=$line"}); done <<< "$INPUT_ONLY"
        while read -r line; do args+=(${line:+"--var=$line"}); done <<< "$INPUT_VARS"
        [[ $INPUT_COMMAND == promote ]] || args+=(${INPUT_ENVIRONMENT:+"--env=$INPUT_ENVIRONMENT"})
        case $INPUT_COMMAND in
          validate | verify | status | doctor) ;;
          plan) args+=(--detailed-exitcode) ;;
          apply)
            [[ $INPUT_ALLOW_DELETE != true ]] || args+=(--allow-delete)
            args+=(--yes "--lock-timeout=$INPUT_LOCK_TIMEOUT" -- ${INPUT_PLAN:+"$INPUT_PLAN"}) ;;
          promote)
            [[ $INPUT_FROM && $INPUT_ENVIRONMENT ]] || fail "promote needs the inputs from and environment."
            args+=(-- "$INPUT_FROM" "$INPUT_ENVIRONMENT") ;;
          *) fail "The input command has to be validate, plan, apply, promote, verify, status or doctor." ;;
        esac

        code=0
        "$bin/a2a-iac" "$INPUT_COMMAND" "${args[@]}" || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        case $INPUT_COMMAND:$code in
          plan:0) echo "has-changes=false" >> "$GITHUB_OUTPUT" ;;
          plan:2) echo "has-changes=true" >> "$GITHUB_OUTPUT" ;;
          promote:0)
            "$bin/python" -I -c 'import json, sys; print("has-changes=" + json.dumps(bool(json.load(sys.stdin.buffer)["changes"])))' \
              < "$INPUT_OUT_DIR/$INPUT_ENVIRONMENT.plan.json" >> "$GITHUB_OUTPUT" ;;
          apply:3) echo "::warning title=a2a-iac::A step waits for a person. Take it, then plan and apply again." ;;
          *) exit "$code" ;;
        esac
