import os
import shutil
import subprocess

import pytest

from tests.pipelines.github import ACTION
from tests.pipelines.repository import ROOT, read

WORKFLOWS = sorted((ROOT / "examples" / "github").glob("*.yml"))


def test_actionlint_accepts_the_workflows_and_their_use_of_the_action(tmp_path):
    program = shutil.which("actionlint") or shutil.which(ROOT / ".tools/actionlint/bin/actionlint")
    if not program:
        (pytest.fail if os.environ.get("A2A_IAC_ALL_AGENTS") == "1" else pytest.skip)("needs actionlint")
    # actionlint checks an action's inputs and outputs only where the action is in the same repository.
    folder = tmp_path / ".github" / "workflows"
    folder.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for path in WORKFLOWS:
        (folder / path.name).write_text(path.read_text().replace(f"{ACTION}@main", "./"))
    # actionlint 1.7 predates GitHub's `concurrency.queue`.
    command = [program, "-ignore", 'unexpected key "queue" for "concurrency"']
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_expression_is_pasted_into_a_script():
    jobs = [read("action.yml")["runs"], *(job for path in WORKFLOWS for job in read(path)["jobs"].values())]
    scripts = [step["run"] for job in jobs for step in job["steps"] if "run" in step]
    assert scripts
    assert not [script for script in scripts if "${{" in script]


def test_the_only_write_permission_is_for_the_comment():
    writes = []
    for path in WORKFLOWS:
        workflow = read(path)
        assert workflow["permissions"] == {"contents": "read"}
        assert workflow["concurrency"]["group"]
        for job in workflow["jobs"].values():
            writes += [
                (path.name, key) for key, level in job.get("permissions", {}).items() if level != "read"
            ]
    assert writes == [("plan.yml", "pull-requests")]


def test_only_a_person_starts_an_apply_to_prod():
    def applies_prod(step):
        given = step.get("with", {})
        return (given.get("command"), given.get("environment")) == ("apply", "prod")

    workflows = [read(path) for path in WORKFLOWS]
    [workflow] = [
        each
        for each in workflows
        if any(applies_prod(s) for job in each["jobs"].values() for s in job["steps"])
    ]
    triggers = workflow[True]  # YAML 1.1 reads `on` as true
    assert list(triggers) == ["workflow_dispatch"]
    assert triggers["workflow_dispatch"]["inputs"]["run"]["required"]
