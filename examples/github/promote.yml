# Tests dev, plans prod and saves the plan. It applies nothing: a person reads the plan, then runs apply-prod.yml.
name: Promote

on:
  workflow_dispatch:
    inputs:
      only:
        description: One address to promote, such as agent.policy-advisor; empty for all
      request-change:
        description: Open a change request for the plan
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: a2a-iac-promote
  queue: max # by default, a third run cancels the one that waits

jobs:
  plan:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: prod-plan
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

      - if: inputs.request-change && steps.promote.outputs.has-changes == 'true'
        uses: YOUR-ORG/a2a-iac@main
        with:
          command: request-change
          environment: prod
          plan: plan_output/prod.plan.json
        env: # it works the plan out again, and without the agents' secrets would refuse a rotation
          SN_PROD_CLIENT_SECRET: ${{ secrets.SN_PROD_CLIENT_SECRET }}
          ADVISOR_KEY: ${{ secrets.ADVISOR_KEY }}

      - if: steps.promote.outputs.has-changes == 'true'
        run: printf '\nTo apply this plan, run the workflow "Apply prod" with the run `%s`.\n' "$GITHUB_RUN_ID" >> "$GITHUB_STEP_SUMMARY"
