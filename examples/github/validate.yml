# Needs no secret and no instance, so it runs on pull requests from forks too.
name: Validate

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: a2a-iac-validate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: YOUR-ORG/a2a-iac@main
        with:
          command: validate
