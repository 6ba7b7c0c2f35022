# Plans dev for a pull request, and saves the plan for apply.yml. One comment shows it, with what changes in
# each environment's manifests. Planning needs no elevation password.
name: Plan

on:
  pull_request:
    branches: [main]
    paths: ["manifests/**"] # and any folder that an environment `extends` from

permissions:
  contents: read

concurrency:
  group: a2a-iac-plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    # A fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 2 # the trial merge, and the base as its first parent

      - id: manifests
        run: echo "tree=$(git rev-parse HEAD:manifests)" >> "$GITHUB_OUTPUT"

      - uses: YOUR-ORG/a2a-iac@main
        with:
          command: plan
          environment: dev
        env:
          SN_DEV_CLIENT_SECRET: ${{ secrets.SN_DEV_CLIENT_SECRET }}
          DEV_ADVISOR_KEY: ${{ secrets.DEV_ADVISOR_KEY }}

      - uses: YOUR-ORG/a2a-iac@main
        with:
          command: validate
          base: HEAD^

      # The name ties the plan to the manifests that it was made from.
      - uses: actions/upload-artifact@v6
        with:
          name: plan-dev-${{ steps.manifests.outputs.tree }}
          path: plan_output
          overwrite: true

      - name: Comment
        if: ${{ !cancelled() }}
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARKER: <!-- a2a-iac plan dev -->
        run: |
          body="$RUNNER_TEMP/comment.md"
          { echo "$MARKER"; cat plan_output/dev.plan.md || echo "Planning dev failed. See the job's log."; } > "$body"
          cat plan_output/manifests.md >> "$body" || printf '\nThe other environments were not compared.\n' >> "$body"
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api "$issues/$NUMBER/comments" --paginate \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id' | tail -n 1)
          if [[ $id ]]; then
            gh api "$issues/comments/$id" --method PATCH --field "body=@$body" --silent
          else
            gh api "$issues/$NUMBER/comments" --method POST --field "body=@$body" --silent
          fi
