# Tests dev and plans prod; then, once someone approves, applies that plan.
# The gate is the required reviewers of the GitHub environment `prod`. Without them there is none.
name: Promote

on:
  workflow_dispatch:
    inputs:
      only:
        description: One address to promote, such as agent.policy-advisor; empty for all
      allow-delete:
        description: Allow a plan that deletes resources
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: a2a-iac-prod
  cancel-in-progress: false

jobs:
  plan:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: prod-plan
    outputs:
      has-changes: ${{ steps.promote.outputs.has-changes }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - id: promote
        uses: YOUR-ORG/a2a-iac@main
        with:
          command: promote
          from: dev
          environment: prod
          only: ${{ inputs.only }}
        env:
          SN_DEV_CLIENT_SECRET: ${{ secrets.SN_DEV_CLIENT_SECRET }}
          DEV_ADVISOR_KEY: ${{ secrets.DEV_ADVISOR_KEY }}
          SN_PROD_CLIENT_SECRET: ${{ secrets.SN_PROD_CLIENT_SECRET }}
          ADVISOR_KEY: ${{ secrets.ADVISOR_KEY }}

      - uses: actions/upload-artifact@v6
        with:
          name: plan-prod
          path: plan_output
          overwrite: true

  apply:
    needs: plan
    if: needs.plan.outputs.has-changes == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: prod
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/download-artifact@v7
        with:
          name: plan-prod
          path: reviewed

      - uses: YOUR-ORG/a2a-iac@main
        with:
          command: apply
          environment: prod
          plan: reviewed/prod.plan.json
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
