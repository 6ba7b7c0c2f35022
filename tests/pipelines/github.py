"""Runs the example workflows' jobs and action.yml: their scripts as they are, and stand-ins for the rest."""

import re
import shutil
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from tests.pipelines.forge import TOKEN
from tests.pipelines.repository import ROOT, SECRETS, read

ACTION = "YOUR-ORG/a2a-iac"
_GH = """
[[ $1 == api ]] || exit 64
path=$2 filter=. options=()
shift 2
while (($#)); do
  case $1 in
    --jq) filter=$2; shift ;;
    --method) options+=(--request "$2"); shift ;;
    --field) options+=(--data-urlencode "${2/=@/@}"); shift ;;
    --silent) filter=empty ;;
    --paginate) ;;
    *) exit 64 ;;
  esac
  shift
done
set -o pipefail
curl -fsS -H "Authorization: Bearer $GH_TOKEN" "${options[@]}" "$GITHUB_API_URL/$path" | jq -rc "$filter"
"""


def evaluate(expression, context):
    """Enough of GitHub's expressions for the examples."""

    def python(match):
        if match[0].startswith("'"):
            return match[0]
        known = {"&&": "and", "||": "or", "always()": "True", "!cancelled()": "True"}
        found = reduce(lambda value, key: (value or {}).get(key), match[0].split("."), context)
        return known.get(match[0]) or repr("" if found is None else found)

    bare = expression.removeprefix("${{").removesuffix("}}")
    return eval(re.sub(r"'[^']*'|&&|\|\||!?\w+\(\)|[\w.-]+", python, bare), {"__builtins__": {}})


def expand(values, context):
    def text(value):
        return str(value).lower() if isinstance(value, bool) else str(value)

    return {
        name: re.sub(r"\$\{\{.*?\}\}", lambda match: text(evaluate(match[0], context)), text(value))
        for name, value in values.items()
    }


@dataclass
class Job:
    workspace: Path
    env: dict
    ok: bool = True
    log: str = ""
    outputs: dict = field(default_factory=dict)

    @property
    def summary(self):
        return Path(self.env["GITHUB_STEP_SUMMARY"]).read_text()


class GitHub:
    def __init__(self, repo, forge):
        self.repo, self.forge, self.run_id = repo, forge, 0
        self.secrets, self.artifacts = dict(SECRETS), {}
        repo.program("gh", _GH)

    def pull_request(self, workflow, source="acme/agents"):
        """Runs the workflow's one job for pull request 7, whose head is the current commit."""
        event = {"pull_request": {"number": 7, "head": {"repo": {"full_name": source}}}}
        self.head, self.run_id = self.repo.git("rev-parse", "HEAD"), self.run_id + 1
        job = self.job(workflow, workflow, "pull_request", event=event)
        if workflow == "plan":
            actions, ours = "/repos/acme/agents/actions", {"id": 1}
            run = {"id": self.run_id, "repository": ours, "head_repository": ours}
            runs = f"{actions}/workflows/plan.yml/runs?event=pull_request&status=success&head_sha={self.head}"
            self.forge.answers[runs] = {"workflow_runs": [run] if job and job.ok else []}
        return job

    def merge(self, *labels):
        self.repo.git("commit", "--allow-empty", "--message=Merge")
        sha, tree = self.repo.git("rev-parse", "HEAD", "HEAD:manifests").split()
        pull = {"merged_at": "2026-01-01T00:00:00Z", "base": {"ref": "main"}, "head": {"sha": self.head}}
        pull["labels"] = [{"name": name} for name in labels]
        saved = [{"expired": False}] * ((str(self.run_id), f"plan-dev-{tree}") in self.artifacts)
        self.forge.answers |= {
            f"/repos/acme/agents/commits/{sha}/pulls": [pull],
            f"/repos/acme/agents/actions/runs/{self.run_id}/artifacts?name=plan-dev-{tree}": {
                "artifacts": saved
            },
        }
        self.run_id += 1
        return self.job("apply", "apply", "push")

    def promote(self, **inputs):
        self.run_id += 1
        job = self.job("promote", "plan", inputs=inputs)
        self.forge.answers[f"/repos/acme/agents/actions/runs/{self.run_id}"] = self.promotion = {
            "path": ".github/workflows/promote.yml",
            "event": "workflow_dispatch",
            "conclusion": "success" if job.ok else "failure",
            "run_attempt": 1,
            "head_sha": self.repo.git("rev-parse", "HEAD"),
        }
        self.promotion_id = self.run_id
        return job

    def apply_prod(self, **inputs):
        """Applies the plan of the latest promotion."""
        self.run_id += 1
        return self.job("apply-prod", "apply", inputs={"run": self.promotion_id} | inputs)

    def job(self, workflow, name, trigger="workflow_dispatch", *, event=None, inputs=None):
        """Gives None for a job that is skipped."""
        document = read(f"examples/github/{workflow}.yml")
        definition, triggers = document["jobs"][name], document[True]  # YAML 1.1 reads `on` as true
        declared = (triggers[trigger] or {}).get("inputs", {}) if trigger == "workflow_dispatch" else {}
        github = {"repository": "acme/agents", "ref": "refs/heads/main", "token": TOKEN, "run_attempt": 1}
        context = {
            "github": github | {"event_name": trigger, "event": event},
            "inputs": {key: spec.get("default") for key, spec in declared.items()} | (inputs or {}),
            "secrets": self.secrets,
        }
        if "if" in definition and not evaluate(definition["if"], context):
            return None
        job = self._start()
        job.outputs = self._steps(job, definition["steps"], definition.get("outputs", {}), context, {})
        return job

    def action(self, **inputs):
        job = self._start()
        self.repo.checkout(job.workspace)
        job.outputs = self._use(job, ACTION, inputs, self.secrets)
        return job

    def _start(self):
        workspace, temp = self.repo.scratch(), self.repo.scratch()
        # The action finds itself installed, so nothing is downloaded.
        shutil.copytree(self.repo.bin, temp / "a2a-iac" / "bin")
        env = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.forge.url,
            "GITHUB_OUTPUT": temp / "output",
            "GITHUB_REPOSITORY": "acme/agents",
            "GITHUB_RUN_ID": self.run_id,
            "GITHUB_SHA": self.repo.git("rev-parse", "HEAD"),
            "GITHUB_STEP_SUMMARY": temp / "summary",
            "GITHUB_WORKSPACE": workspace,
            "RUNNER_TEMP": temp,
        }
        return Job(workspace, {name: str(value) for name, value in env.items()})

    def _steps(self, job, steps, outputs, context, inherited):
        context = context | {"steps": {}}
        for step in steps:
            condition = step.get("if", "'yes'")
            if not ((job.ok or "()" in condition) and evaluate(condition, context)):
                continue
            env = inherited | expand(step.get("env", {}), context)
            if "run" in step:
                found = self._run(job, step["run"], env)
            else:
                found = self._use(
                    job, step["uses"].partition("@")[0], expand(step.get("with", {}), context), env
                )
            context["steps"][step.get("id")] = {"outputs": found}
        return expand(outputs, context)

    def _run(self, job, script, env):
        output = Path(job.env["GITHUB_OUTPUT"])
        output.write_text("")
        done = self.repo.shell(script, job.workspace, job.env | env)
        job.ok, job.log = job.ok and done.returncode == 0, job.log + done.stdout
        return dict(line.split("=", 1) for line in output.read_text().splitlines())

    def _use(self, job, name, given, env):
        if name == ACTION:
            action = read("action.yml")
            inputs = {key: spec.get("default") for key, spec in action["inputs"].items()} | given
            outputs = {key: spec["value"] for key, spec in action["outputs"].items()}
            env = env | {"GITHUB_ACTION_PATH": str(ROOT)}
            return self._steps(job, action["runs"]["steps"], outputs, {"inputs": inputs}, env)
        artifact = (given.get("run-id", str(self.run_id)), given.get("name"))
        if name == "actions/checkout":
            self.repo.checkout(job.workspace)
        elif name == "actions/upload-artifact":
            self.artifacts[artifact] = job.workspace / given["path"]
        elif name == "actions/download-artifact":
            shutil.copytree(self.artifacts[artifact], job.workspace / given["path"])
        else:
            assert name == "actions/setup-python"
            return {"python-path": "/tools/python/bin/python"}
        return {}
