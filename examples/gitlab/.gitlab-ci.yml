# Merge request: validate, plan dev, comment. Merge: apply that plan. Schedule: check prod for drift.
# "Run pipeline" on the default branch: promote dev to prod, or with the task apply-dev plan and apply dev afresh.
# Secrets are CI/CD variables, named as in the manifests. GITLAB_TOKEN is a Reporter's access token.

spec:
  inputs:
    task:
      description: What a pipeline that is run by hand does
      options: [promote, apply-dev]
      default: promote
    allow-delete:
      description: Allow a plan that deletes resources
      type: boolean
      default: false
    request-change:
      description: Open a change request for prod's plan
      type: boolean
      default: false
    change:
      description: The number of an existing change request for prod
      regex: ^[A-Za-z0-9]*$
      default: ""
---

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [validate, plan, apply]

variables:
  FF_USE_NEW_BASH_EVAL_STRATEGY: "true" # so that the runner sees exit code 3 as 3

default:
  image: python:3.12
  before_script:
    # The source is written out: whoever may set a variable could otherwise run other code with prod's secrets.
    - |
      pins=()
      if [[ -f a2a-iac-constraints.txt ]]; then
        pins=(--constraint a2a-iac-constraints.txt)
      else
        echo "There is no a2a-iac-constraints.txt, so dependencies are not pinned." >&2
      fi
      pip install --quiet "${pins[@]}" "git+https://gitlab-ci-token:$CI_JOB_TOKEN@YOUR-GITLAB/YOUR-GROUP/a2a-iac.git@main"
    - apt-get update -qq && apt-get install -qq jq
  artifacts:
    when: always
    paths: [plan_output/]
    expire_in: 90 days

.api: &api |
  api() {
    curl --fail --silent --show-error --location --header "Authorization: Bearer $GITLAB_TOKEN" \
      "$CI_API_V4_URL/$1" "${@:2}"
  }
  project="projects/$CI_PROJECT_ID"

.own-merge-request: &own-merge-request
  - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
    changes: ["manifests/**/*"] # and any folder that an environment `extends` from

# Needs no secret and no instance, so it runs in forks too.
validate:
  stage: validate
  interruptible: true
  rules:
    - if: $CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: "0"
  script:
    - a2a-iac validate
    # For the comment: what changes in each environment's resolved manifests.
    - |
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      work=$(mktemp -d)
      mkdir -p "$work/before" "$work/after" "plan_output"
      git worktree add --quiet --detach "$work/base" "$base"
      resolve() { # writes a file for each environment
        a2a-iac validate --show | awk -v folder="$1" '/^--- # / {file = folder "/" $3} file {print > file}'
      }
      resolve "$work/after"
      {
        printf '\n### Resolved manifests\n\n'
        (cd "$work/base" && resolve "$work/before") 2> /dev/null ||
          printf 'The base has no valid manifests, so everything counts as new.\n\n'
        names=$({ ls "$work/before"; ls "$work/after"; } | sort -u)
        for name in $names; do
          file="plan_output/$name.manifests.diff"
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
      } > "plan_output/manifests.md"
      git worktree remove "$work/base"

plan:
  stage: plan
  needs: []
  interruptible: true
  rules: *own-merge-request
  script:
    - a2a-iac plan --env dev
    - git rev-parse HEAD:manifests > plan_output/manifests.tree

comment:
  stage: apply
  when: always
  resource_group: comment-$CI_MERGE_REQUEST_IID
  interruptible: true
  rules: *own-merge-request
  script:
    - *api
    - |
      marker='<!-- a2a-iac plan dev -->'
      { echo "$marker"; cat plan_output/dev.plan.md || echo "Planning dev failed. See the job's log."; } > comment.md
      cat plan_output/manifests.md >> comment.md || printf '\nThe environments were not compared. See the job validate.\n' >> comment.md
      notes="$project/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      me=$(api user | jq .id)
      id=$(api "$notes?sort=asc&per_page=100" | jq --argjson me "$me" --arg marker "$marker" \
        'map(select(.author.id == $me and (.body | startswith($marker))))[0].id // empty')
      if [[ $id ]]; then
        api "$notes/$id" --request PUT --data-urlencode body@comment.md --output /dev/null
      else
        api "$notes" --data-urlencode body@comment.md --output /dev/null
      fi

.apply:
  stage: apply
  allow_failure:
    exit_codes: [3] # a step waits for a person: the job ends with a warning

.allow-delete: &allow-delete |
  options=(--lock-timeout 300)
  if [[ $allow_delete == true ]]; then options+=(--allow-delete); fi

apply-reviewed:
  extends: .apply
  environment: dev
  resource_group: dev
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
      changes: ["manifests/**/*"] # and any folder that an environment `extends` from
  script:
    - *api
    - |
      fail() { echo "$1 Run a pipeline with the task apply-dev to plan afresh." >&2; exit 1; }
      iid=$(api "$project/repository/commits/$CI_COMMIT_SHA/merge_requests" | jq 'map(select(.state == "merged"))[0].iid // empty')
      [[ $iid ]] || fail "This commit is not the merge of a merge request."
      request=$(api "$project/merge_requests/$iid")
      pipeline=$(jq 'select(.source_project_id == .target_project_id) | .head_pipeline.id // empty' <<< "$request")
      [[ $pipeline ]] || fail "The merge request's last commit has no plan."
      job=$(api "$project/pipelines/$pipeline/jobs?scope=success&per_page=100" | jq 'map(select(.name == "plan"))[0].id // empty')
      [[ $job ]] || fail "The merge request's last commit has no plan."
      saved="$project/jobs/$job/artifacts/plan_output"
      [[ $(api "$saved/manifests.tree") == "$(git rev-parse HEAD:manifests)" ]] ||
        fail "The plan was made from other manifests than were merged, or has expired."
      api "$saved/dev.plan.json" --output reviewed.plan.json
      allow_delete=$(jq '.labels | any(. == "allow-delete")' <<< "$request")
    - *allow-delete
    - a2a-iac apply reviewed.plan.json --env dev "${options[@]}"

apply-dev:
  extends: .apply
  environment: dev
  resource_group: dev
  rules:
    - if: $CI_PIPELINE_SOURCE == "web" && "$[[ inputs.task ]]" == "apply-dev"
  script:
    - allow_delete=$[[ inputs.allow-delete ]]
    - *allow-delete
    - a2a-iac apply --yes --env dev "${options[@]}"

promote:
  stage: plan
  environment: {name: prod-plan, action: prepare}
  rules: &promotion
    - if: $CI_PIPELINE_SOURCE == "web" && "$[[ inputs.task ]]" == "promote"
  script:
    - a2a-iac promote dev prod
    - |
      number="$[[ inputs.change ]]"
      if [[ $[[ inputs.request-change ]] == true ]]; then
        number=$(a2a-iac request-change plan_output/prod.plan.json --env prod)
      fi
      echo "$number" | tee plan_output/prod.change

# A person reads the plan, and then starts this job, on every tier. A protected environment narrows who may.
apply-prod:
  extends: .apply
  when: manual
  needs: [promote]
  environment: prod
  resource_group: prod
  rules: *promotion
  script:
    - allow_delete=$[[ inputs.allow-delete ]]
    - *allow-delete
    - number=$(cat plan_output/prod.change)
    - a2a-iac apply plan_output/prod.plan.json --env prod "${options[@]}" ${number:+"--change=$number"}

drift:
  stage: plan
  environment: {name: prod-plan, action: verify}
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - a2a-iac plan --env prod --detailed-exitcode
