# Merge request: validate, plan dev, comment. Merge: apply that plan. Schedule: check prod for drift.
# "Run pipeline" on the default branch: promote dev to prod, or with TASK=apply-dev plan and apply dev afresh.
# Secrets are CI/CD variables, named as in the manifests. GITLAB_TOKEN is a project access token.

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [validate, plan, apply]

variables:
  A2A_IAC_SOURCE: git+https://YOUR-HOST/YOUR-ORG/a2a-iac.git@main
  FF_USE_NEW_BASH_EVAL_STRATEGY: "true" # so that the runner sees exit code 3 as 3
  TASK:
    description: What a pipeline that is run by hand does
    value: promote
    options: [promote, apply-dev]
  ALLOW_DELETE:
    description: Allow a plan that deletes resources
    value: "false"
    options: ["false", "true"]

default:
  image: python:3.12
  before_script:
    - pip install --quiet "$A2A_IAC_SOURCE"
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
    changes: ["manifests/**/*"]

# Needs no secret and no instance, so it runs in forks too.
validate:
  stage: validate
  interruptible: true
  rules:
    - if: $CI_MERGE_REQUEST_IID
  script:
    - a2a-iac validate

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
  if [[ $ALLOW_DELETE == true ]]; then options+=(--allow-delete); fi

apply-reviewed:
  extends: .apply
  environment: dev
  resource_group: dev
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
      changes: ["manifests/**/*"]
  script:
    - *api
    - |
      fail() { echo "$1 Run a pipeline with TASK=apply-dev to plan afresh." >&2; exit 1; }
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
      ALLOW_DELETE=$(jq '.labels | any(. == "allow-delete")' <<< "$request")
    - *allow-delete
    - a2a-iac apply reviewed.plan.json --env dev "${options[@]}"

apply-dev:
  extends: .apply
  environment: dev
  resource_group: dev
  rules:
    - if: $CI_PIPELINE_SOURCE == "web" && $TASK == "apply-dev"
  script:
    - *allow-delete
    - a2a-iac apply --yes --env dev "${options[@]}"

promote:
  stage: plan
  environment: {name: prod-plan, action: prepare}
  rules: &promotion
    - if: $CI_PIPELINE_SOURCE == "web" && $TASK == "promote"
  script:
    - a2a-iac promote dev prod

# Someone who may deploy to the protected environment `prod` reads the plan, and then starts this job.
apply-prod:
  extends: .apply
  when: manual
  needs: [promote]
  environment: prod
  resource_group: prod
  rules: *promotion
  script:
    - *allow-delete
    - a2a-iac apply plan_output/prod.plan.json --env prod "${options[@]}"

drift:
  stage: plan
  environment: {name: prod-plan, action: verify}
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - a2a-iac plan --env prod --detailed-exitcode
