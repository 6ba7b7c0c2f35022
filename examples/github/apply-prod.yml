# Applies to prod the plan that a run of promote.yml saved. Only a person starts it, so the gate holds on every
# GitHub plan. Where the environment `prod` can have required reviewers, they are a second gate.
name: Apply prod

on:
  workflow_dispatch:
    inputs:
      run:
        description: The run of Promote whose plan you have read. Its summary gives the id
        required: true
      change:
        description: The number of the change request, if there is one
      allow-delete:
        description: Allow a plan that deletes resources
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: a2a-iac-prod
  queue: max # by default, a third run cancels the one that waits

jobs:
  apply:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: prod
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0

      # Any branch can upload an artifact of this name, and a rerun would save a plan that nobody has read.
      - name: Check where the plan comes from
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          RUN: ${{ inputs.run }}
        run: |
          fail() { echo "::error::$1 Run Promote on main, and give the id in its summary."; exit 1; }
          [[ $RUN =~ ^[0-9]+$ ]] || fail "The input run is not a number."
          commit=$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$RUN" --jq 'select(
            (.path | split("@")[0]) == ".github/workflows/promote.yml" and .event == "workflow_dispatch"
            and .conclusion == "success" and .run_attempt == 1) | .head_sha') || fail "There is no such run."
          [[ $commit ]] || fail "That run is not a promotion that passed at its first attempt."
          git merge-base --is-ancestor "$commit" HEAD || fail "That run was not on main."

      - uses: actions/download-artifact@v7
        with:
          run-id: ${{ inputs.run }}
          name: plan-prod
          path: reviewed
          github-token: ${{ github.token }}

      - uses: YOUR-ORG/a2a-iac@main
        with:
          command: apply
          environment: prod
          plan: reviewed/prod.plan.json
          change: ${{ inputs.change }}
          allow-delete: ${{ inputs.allow-delete }}
        env:
          SN_PROD_CLIENT_SECRET: ${{ secrets.SN_PROD_CLIENT_SECRET }}
          ADVISOR_KEY: ${{ secrets.ADVISOR_KEY }}

      # The journal, and the update set if an administrator has to import one.
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: applied-prod-${{ github.run_attempt }}
          path: plan_output
          if-no-files-found: ignore
