# Fails when prod differs from main. The run's summary says how. It writes nothing to the instance.
name: Drift

on:
  schedule:
    - cron: "17 6 * * 1-5"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: a2a-iac-drift
  cancel-in-progress: true

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: prod-plan
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - id: plan
        uses: YOUR-ORG/a2a-iac@main
        with:
          command: plan
          environment: prod
        env:
          SN_PROD_CLIENT_SECRET: ${{ secrets.SN_PROD_CLIENT_SECRET }}
          ADVISOR_KEY: ${{ secrets.ADVISOR_KEY }}

      - if: steps.plan.outputs.has-changes == 'true'
        run: |
          echo "::error::prod differs from the manifests. The summary has the plan."
          exit 1
