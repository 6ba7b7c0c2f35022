# On a merge, applies to dev the plan that plan.yml saved for the pull request.
# Run by hand, plans afresh and applies that: after a rotation, a refused plan, or a step that waited.
name: Apply

on:
  push:
    branches: [main]
    paths: ["manifests/**"] # and any folder that an environment `extends` from
  workflow_dispatch:
    inputs:
      allow-delete:
        description: Allow a plan that deletes resources
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: a2a-iac-dev
  queue: max # by default, a third run cancels the one that waits

jobs:
  apply:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: dev
    permissions:
      actions: read
      contents: read
      pull-requests: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - id: reviewed
        name: Find the reviewed plan
        if: github.event_name == 'push'
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          fail() { echo "::error::$1 Run this workflow by hand to plan afresh."; exit 1; }
          repo="repos/$GITHUB_REPOSITORY"
          pull=$(gh api "$repo/commits/$GITHUB_SHA/pulls" --jq 'map(select(.merged_at and .base.ref == "main"))[0] // empty')
          [[ $pull ]] || fail "This commit is not the merge of a pull request."
          head=$(jq -r .head.sha <<< "$pull")
          run=$(gh api "$repo/actions/workflows/plan.yml/runs?event=pull_request&status=success&head_sha=$head" \
            --jq '.workflow_runs | map(select(.head_repository.id == .repository.id))[0].id // empty')
          [[ $run ]] || fail "The pull request's last commit has no plan."
          artifact="plan-dev-$(git rev-parse HEAD:manifests)"
          found=$(gh api "$repo/actions/runs/$run/artifacts?name=$artifact" --jq '.artifacts | any(.expired | not)')
          [[ $found == true ]] || fail "The plan was made from other manifests than were merged, or has expired."
          {
            echo "run=$run"
            echo "artifact=$artifact"
            echo "allow-delete=$(jq '.labels | any(.name == "allow-delete")' <<< "$pull")"
          } >> "$GITHUB_OUTPUT"

      - if: github.event_name == 'push'
        uses: actions/download-artifact@v7
        with:
          run-id: ${{ steps.reviewed.outputs.run }}
          name: ${{ steps.reviewed.outputs.artifact }}
          path: reviewed
          github-token: ${{ github.token }}

      - uses: YOUR-ORG/a2a-iac@main
        with:
          command: apply
          environment: dev
          plan: ${{ github.event_name == 'push' && 'reviewed/dev.plan.json' || '' }}
          allow-delete: ${{ steps.reviewed.outputs.allow-delete || inputs.allow-delete }}
        env:
          SN_DEV_CLIENT_SECRET: ${{ secrets.SN_DEV_CLIENT_SECRET }}
          SN_DEV_PASSWORD: ${{ secrets.SN_DEV_PASSWORD }}
          DEV_ADVISOR_KEY: ${{ secrets.DEV_ADVISOR_KEY }}

      # The journal, and the update set if an administrator has to import one.
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: applied-dev-${{ github.run_attempt }}
          path: plan_output
          if-no-files-found: ignore
