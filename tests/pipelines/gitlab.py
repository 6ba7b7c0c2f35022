"""Runs the example .gitlab-ci.yml: the jobs that its rules choose, with their scripts as they are."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.pipelines.forge import TOKEN
from tests.pipelines.repository import ROOT, SECRETS

HEADER, CONFIG = yaml.safe_load_all((ROOT / "examples/gitlab/.gitlab-ci.yml").read_text())
JOBS = {
    name: CONFIG.get(job.get("extends"), {}) | job
    for name, job in CONFIG.items()
    if isinstance(job, dict) and "script" in job
}


@dataclass
class Job:
    code: int
    log: str
    artifacts: Path


def _filled(text, inputs):
    def value(match):
        given = inputs.get(match[1], HEADER["spec"]["inputs"][match[1]]["default"])
        return str(given).lower() if isinstance(given, bool) else given

    return re.sub(r"\$\[\[ inputs\.([\w-]+) \]\]", value, text)


def _holds(rules, variables, inputs):
    """Every pipeline here changes the manifests, so `changes` always holds."""
    tests = (
        re.sub(r"\$(\w+)", lambda match: repr(variables.get(match[1])), _filled(rule["if"], inputs))
        for rule in rules
    )
    return any(eval(test.replace("&&", "and"), {"__builtins__": {}}) for test in tests)


class GitLab:
    def __init__(self, repo, forge):
        self.repo, self.forge, self.secrets = repo, forge, SECRETS | {"GITLAB_TOKEN": TOKEN}

    def merge_request(self, source="1"):
        ids = {"IID": "7", "PROJECT_ID": "1", "SOURCE_PROJECT_ID": source}
        ids["DIFF_BASE_SHA"] = self.repo.git("rev-list", "--max-count=2", "HEAD").split()[-1]
        variables = {f"CI_MERGE_REQUEST_{name}": value for name, value in ids.items()}
        jobs = self.pipeline("merge_request_event", CI_COMMIT_BRANCH="", **variables)
        planned = "plan" in jobs and jobs["plan"].code == 0
        listed = [{"id": 30, "name": "validate"}] + [{"id": 31, "name": "plan"}] * planned
        self.forge.answers["/projects/1/pipelines/20/jobs?scope=success&per_page=100"] = listed
        for file in jobs["plan"].artifacts.iterdir() if planned else ():
            self.forge.answers[f"/projects/1/jobs/31/artifacts/plan_output/{file.name}"] = file.read_bytes()
        return jobs

    def merge(self, *labels):
        sha = self.repo.git("rev-parse", "HEAD")
        request = {
            "iid": 7,
            "state": "merged",
            "labels": labels,
            "source_project_id": 1,
            "target_project_id": 1,
        }
        self.forge.answers |= {
            f"/projects/1/repository/commits/{sha}/merge_requests": [request],
            "/projects/1/merge_requests/7": request | {"head_pipeline": {"id": 20}},
        }
        [job] = self.pipeline("push").values()
        return job

    def pipeline(self, source, inputs=None, **given):
        """The jobs that ran, by name. A manual one waits for `play`."""
        self.inputs, self.variables = inputs or {}, CONFIG["variables"] | self.secrets
        if source == "merge_request_event":
            self.variables.pop("SN_DEV_PASSWORD", None)  # It is a protected variable.
        self.variables |= {
            "CI_API_V4_URL": self.forge.url,
            "CI_COMMIT_BRANCH": "main",
            "CI_COMMIT_SHA": self.repo.git("rev-parse", "HEAD"),
            "CI_DEFAULT_BRANCH": "main",
            "CI_PIPELINE_SOURCE": source,
            "CI_PROJECT_ID": "1",
            **given,
        }
        self.jobs = {}
        assert _holds(CONFIG["workflow"]["rules"], self.variables, self.inputs)
        for name, job in sorted(JOBS.items(), key=lambda item: CONFIG["stages"].index(item[1]["stage"])):
            failed = any(done.code for done in self.jobs.values()) and job.get("needs") != []
            if job.get("when") == "always" or not (failed or job.get("when") == "manual"):
                self.play(name)
        return self.jobs

    def play(self, name):
        if _holds(JOBS[name]["rules"], self.variables, self.inputs):
            directory, [path] = self.repo.scratch(), CONFIG["default"]["artifacts"]["paths"]
            self.repo.checkout(directory)
            for earlier in JOBS[name].get("needs", self.jobs):
                if self.jobs[earlier].artifacts.exists():
                    shutil.copytree(self.jobs[earlier].artifacts, directory / path, dirs_exist_ok=True)
            script = _filled("\n".join(JOBS[name]["script"]), self.inputs)
            done = self.repo.shell(script, directory, self.variables)
            self.jobs[name] = Job(done.returncode, done.stdout, directory / path)
        return self.jobs.get(name)
