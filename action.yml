name: a2a-iac
description: Validate, plan, apply and promote ServiceNow A2A agents. Pass secrets in `env`.

inputs:
  command:
    description: One of validate, plan, apply, promote, request-change, verify, status, inventory and doctor.
    required: true
  environment:
    description: The environment; for promote, the target.
  from:
    description: For promote, the environment that has to match the manifests and pass its tests.
  plan:
    description: For apply and request-change, the saved plan. Without one, apply plans and applies with no review.
  allow-delete:
    description: For apply, `true` allows a plan that deletes resources.
    default: "false"
  lock-timeout:
    description: For apply, the seconds to wait for another apply.
    default: "300"
  change:
    description: For apply, the number of the change request that allows it.
  base:
    description: For validate, a commit. What differs from it in each environment goes to manifests.md in out-dir.
  trust:
    description: Hosts that may get a secret before the instance stores it, one a line.
  policy:
    description: The file of a second policy that must be met.
  only:
    description: For plan, apply, promote, verify and status, the addresses to limit it to, one a line.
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
        # What setup-python leaves undone without update-environment, and a self-hosted runner needs.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        if [[ ! -x "$RUNNER_TEMP/a2a-iac/bin/a2a-iac" ]]; then
          "$PYTHON" -I -m venv "$RUNNER_TEMP/a2a-iac"
          options=(--quiet --disable-pip-version-check)
          if [[ -f a2a-iac-constraints.txt ]]; then
            options+=(--constraint a2a-iac-constraints.txt)
          else
            echo "::warning title=a2a-iac::There is no a2a-iac-constraints.txt, so dependencies are not pinned."
          fi
          "$RUNNER_TEMP/a2a-iac/bin/pip" install "${options[@]}" "$GITHUB_ACTION_PATH"
        fi

    - id: run
      name: Run a2a-iac
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_ALLOW_DELETE: ${{ inputs.allow-delete }}
        INPUT_LOCK_TIMEOUT: ${{ inputs.lock-timeout }}
        INPUT_CHANGE: ${{ inputs.change }}
        INPUT_TRUST: ${{ inputs.trust }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_MANIFESTS: ${{ inputs.manifests }}
        INPUT_OUT_DIR: ${{ inputs.out-dir }}
      run: |
        fail() { echo "::error title=a2a-iac::$1"; echo "exit-code=1" >> "$GITHUB_OUTPUT"; exit 1; }
        bin="$RUNNER_TEMP/a2a-iac/bin"
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        [[ -z $INPUT_POLICY ]] || export A2A_IAC_POLICY="$INPUT_POLICY"

        args=("--manifests=$INPUT_MANIFESTS" "--out-dir=$INPUT_OUT_DIR")
        each() { while read -r line; do args+=(${line:+"$1=$line"}); done <<< "$2"; }
        each --var "$INPUT_VARS"
        case $INPUT_COMMAND in
          plan | apply | promote | verify | status) each --only "$INPUT_ONLY"; each --trust "$INPUT_TRUST" ;;
        esac
        [[ $INPUT_COMMAND == promote ]] || args+=(${INPUT_ENVIRONMENT:+"--env=$INPUT_ENVIRONMENT"})
        case $INPUT_COMMAND in
          validate | verify | status | doctor) ;;
          plan) args+=(--detailed-exitcode) ;;
          inventory)
            args+=("--csv=$INPUT_OUT_DIR/inventory.csv" "--html=$INPUT_OUT_DIR/inventory.html") ;;
          request-change)
            [[ $INPUT_PLAN ]] || fail "request-change needs the input plan."
            args+=(-- "$INPUT_PLAN") ;;
          apply)
            args+=(${INPUT_CHANGE:+"--change=$INPUT_CHANGE"})
            [[ $INPUT_ALLOW_DELETE != true ]] || args+=(--allow-delete)
            args+=(--yes "--lock-timeout=$INPUT_LOCK_TIMEOUT" -- ${INPUT_PLAN:+"$INPUT_PLAN"}) ;;
          promote)
            [[ $INPUT_FROM && $INPUT_ENVIRONMENT ]] || fail "promote needs the inputs from and environment."
            args+=(-- "$INPUT_FROM" "$INPUT_ENVIRONMENT") ;;
          *) fail "The input command has to be validate, plan, apply, promote, request-change, verify, status, inventory or doctor." ;;
        esac

        # A cancelled job signals only this shell. Passing the signal on lets apply release its lock.
        trap 'kill -TERM $!; wait $!; exit 1' INT TERM
        "$bin/a2a-iac" "$INPUT_COMMAND" "${args[@]}" &
        code=0
        wait $! || code=$?
        trap - INT TERM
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

    - name: Compare the resolved manifests
      if: inputs.command == 'validate' && inputs.base != ''
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_MANIFESTS: ${{ inputs.manifests }}
        INPUT_OUT_DIR: ${{ inputs.out-dir }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        args=(--show "--manifests=$INPUT_MANIFESTS" ${INPUT_ENVIRONMENT:+"--env=$INPUT_ENVIRONMENT"})
        while read -r line; do args+=(${line:+"--var=$line"}); done <<< "$INPUT_VARS"
        work=$(mktemp -d)
        mkdir -p "$work/before" "$work/after" "$INPUT_OUT_DIR"
        git worktree add --quiet --detach "$work/base" "$INPUT_BASE"
        resolve() { # writes a file for each environment
          GITHUB_ACTIONS=false "$RUNNER_TEMP/a2a-iac/bin/a2a-iac" validate "${args[@]}" |
            awk -v folder="$1" '/^--- # / {file = folder "/" $3} file {print > file}'
        }
        resolve "$work/after"
        {
          printf '\n### Resolved manifests\n\n'
          (cd "$work/base" && resolve "$work/before") 2> /dev/null ||
            printf 'The base has no valid manifests, so everything counts as new.\n\n'
          names=$({ ls "$work/before"; ls "$work/after"; } | sort -u)
          for name in $names; do
            file="$INPUT_OUT_DIR/$name.manifests.diff"
            if diff -N -U2 -F '^  [^ ]' "$work/before/$name" "$work/after/$name" > "$file"; then
              printf '`%s`: no changes.\n\n' "$name"
              continue
            fi
            # The plan may fill the comment but for 5,000 bytes. The padding keeps a line from closing the fence.
            printf '`%s`: **changes**.\n\n```diff\n' "$name"
            LC_ALL=C awk -v room=$((5000 / $(wc -w <<< "$names") - 200)) 'NR > 2 {
              sub(/^[ +-]/, "&   "); room -= length($0) + 1
              if (room < 0) { print "(cut: the artifacts have the whole diff)"; exit }
              print
            }' "$file"
            printf '```\n\n'
          done
        } > "$INPUT_OUT_DIR/manifests.md"
        git worktree remove "$work/base"
        cat "$INPUT_OUT_DIR/manifests.md" >> "$GITHUB_STEP_SUMMARY"
