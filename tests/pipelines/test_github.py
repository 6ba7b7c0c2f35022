import re
import signal
import time

import pytest

from tests.pipelines.forge import PERSON
from tests.pipelines.github import GitHub
from tests.pipelines.repository import SECRETS, read
from tests.support.records import agent_row, config_row, is_active, key_row


@pytest.fixture
def github(repo, forge):
    return GitHub(repo, forge)


def passed(job):
    assert job.ok, job.log
    return job


@pytest.mark.sweep
def test_a_change_goes_from_pull_request_to_prod(github, repo, forge, sb, prod):
    repo.commit(advisor=repo.agent(tests=[{"send": "hello", "expect": "hello"}]))
    planned = passed(github.pull_request("plan"))
    assert "agent.advisor" in planned.summary
    assert not sb.writes
    merged = passed(github.merge())
    assert is_active(sb)

    promoted = passed(github.promote())
    assert f"with the run `{github.run_id}`" in promoted.summary
    assert not prod.writes
    waiting = passed(github.apply_prod())
    assert "::warning title=a2a-iac::A step waits for a person" in waiting.log
    assert not is_active(prod)
    prod.import_update_set(
        (github.artifacts[str(github.run_id), "applied-prod-1"] / "prod.acls.xml").read_bytes()
    )
    passed(github.promote())
    passed(github.apply_prod())
    assert is_active(prod)
    assert key_row(sb)["api_key"] == SECRETS["DEV_ADVISOR_KEY"]
    assert key_row(prod)["api_key"] == SECRETS["ADVISOR_KEY"]
    assert "To apply" not in passed(github.promote()).summary

    passed(github.job("drift", "drift", "schedule"))
    prod.update("sn_aia_agent_config", config_row(prod)["sys_id"], active=False)
    drifted = github.job("drift", "drift", "schedule")
    assert not drifted.ok
    assert "agent.advisor" in drifted.summary

    texts = [file.read_text() for folder in github.artifacts.values() for file in folder.iterdir()]
    texts += [job.log for job in (planned, merged, promoted, waiting, drifted)] + [forge.comments[0]["body"]]
    assert "canary" not in "".join(texts)


def test_a_fork_is_validated_without_secrets_and_never_planned(github, repo, sb):
    github.secrets.clear()
    passed(github.pull_request("validate", "someone/agents"))
    repo.commit(advisor=repo.agent(alias="advisr"))
    job = github.pull_request("validate", "someone/agents")
    assert not job.ok
    assert "::error file=manifests/main.yaml,line=" in job.log
    assert github.pull_request("plan", "someone/agents") is None
    assert "has no plan" in github.merge().log
    assert not sb.requests


@pytest.mark.sweep
def test_one_comment_is_kept_up_to_date(github, repo, forge):
    quoted = "<!-- a2a-iac plan dev --> is what the bot writes"
    forge.comment(PERSON, quoted)
    repo.commit(advisor=repo.agent())
    passed(github.pull_request("plan"))
    assert "+ agent.advisor" in forge.comments[1]["body"]
    repo.commit(advisor=repo.agent(alias="advisr"))
    assert not github.pull_request("plan").ok
    theirs, ours = forge.comments
    assert theirs["body"] == quoted
    assert "refused" in ours["body"]


@pytest.mark.sweep
def test_a_merge_of_other_manifests_is_refused_and_a_run_by_hand_recovers(github, repo, sb):
    repo.commit()
    passed(github.pull_request("plan"))
    repo.commit(advisor=repo.agent())
    job = github.merge()
    assert not job.ok
    assert "other manifests" in job.log
    assert not sb.writes
    passed(github.job("apply", "apply"))
    assert is_active(sb)


@pytest.mark.sweep
def test_a_merge_does_only_what_was_reviewed_and_deletes_only_with_the_label(github, repo, sb, agents):
    repo.commit(advisor=repo.agent())
    passed(github.pull_request("plan"))
    agents.cards["advisor"] = {"description": "Nobody has reviewed this description of the agent."}
    passed(github.merge())
    assert "Nobody" not in agent_row(sb)["description"]

    repo.commit()
    passed(github.pull_request("plan"))
    assert "--allow-delete" in github.merge("bug").log
    assert is_active(sb)
    passed(github.pull_request("plan"))
    passed(github.merge("allow-delete"))
    assert not sb.rows("sn_aia_agent", name="advisor")


@pytest.mark.sweep
def test_prod_takes_a_plan_only_from_a_promotion_on_main(github, repo, prod):
    repo.git("commit", "--allow-empty", "--message=Not on main")
    elsewhere = repo.git("rev-parse", "HEAD")
    repo.git("branch", "other")
    repo.git("reset", "HEAD^")
    passed(github.job("apply", "apply"))
    passed(github.promote())
    real = dict(github.promotion)
    for key, value in {
        "path": ".github/workflows/plan.yml",
        "event": "pull_request",
        "conclusion": "failure",
        "run_attempt": 2,
        "head_sha": elsewhere,
    }.items():
        github.promotion |= real | {key: value}
        assert "::error::That run" in github.apply_prod().log, key
    assert "not a number" in github.apply_prod(run="latest").log
    assert "no such run" in github.apply_prod(run="999").log
    assert not prod.writes


@pytest.mark.sweep
def test_prod_waits_for_its_change_request(github, repo, prod):
    repo.configure("prod", change={"required": True})
    passed(github.job("apply", "apply"))
    promoted = passed(github.promote(**{"request-change": True}))
    [number] = [request["number"] for request in prod.rows("change_request")]
    assert number in promoted.log
    assert "change-request" in github.apply_prod().log
    assert "change-request" in github.apply_prod(change=number).log
    assert not prod.rows("sys_alias", name="advisor")
    prod.approve_change(number)
    passed(github.apply_prod(change=number))
    assert prod.rows("sys_alias", name="advisor")


@pytest.mark.sweep
def test_the_comment_shows_a_change_to_prod_alone(github, repo, forge):
    def comment():
        passed(github.pull_request("plan"))
        return forge.comments[0]["body"]

    repo.commit(advisor=repo.agent())
    repo.configure("prod", overrides={"agents": {"advisor": {"acl": {"roles": ["catalog"]}}}})
    before, _, after = comment().partition("`prod`: **changes**.")
    assert "`dev`: no changes.\n" in before
    assert "+       roles: [catalog]" in after

    repo.configure("prod", policy={"forbid": ["acl-public"]})
    assert "+   #   forbid: [acl-public]" in comment().partition("`prod`: **changes**.")[2]

    repo.configure("prod", overrides={"agents": {"advisor": {"description": "```\nLong text.\n" * 250}}})
    listed = comment().partition("### Resolved manifests")[2]
    assert "(cut: " in listed
    assert len(listed) < 5000
    assert len(re.findall("(?m)^ {0,3}```", listed)) == 2


@pytest.mark.sweep
def test_a_cancelled_job_releases_the_lock(github, repo, sb):
    def cancel(write):
        if write.table == "sys_alias":
            repo.running.send_signal(signal.SIGINT)
            time.sleep(0.5)  # The shell has to pass it on while apply is still at work.

    repo.commit(advisor=repo.agent())
    sb.after_write = cancel
    job = github.action(command="apply", environment="dev")
    sb.after_write = None
    assert not job.ok
    assert "interrupted" in job.log
    passed(github.action(command="apply", environment="dev", **{"lock-timeout": "0"}))


@pytest.mark.sweep
@pytest.mark.parametrize("command", ["validate", "plan", "verify", "status", "inventory", "doctor"])
def test_one_set_of_inputs_suits_every_command(github, repo, command):
    repo.commit(advisor=repo.agent())
    passed(github.job("apply", "apply"))
    passed(github.action(command=command, environment="dev", only="agent.advisor", trust="127.0.0.1"))


@pytest.mark.sweep
def test_the_action_writes_an_inventory(github, repo):
    repo.commit(advisor=repo.agent())
    passed(github.job("apply", "apply"))
    out = passed(github.action(command="inventory", environment="dev")).workspace / "plan_output"
    assert "advisor" in (out / "inventory.csv").read_text()
    assert "advisor" in (out / "inventory.html").read_text()


@pytest.mark.sweep
def test_the_action_imposes_a_policy(github, repo, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("hosts: [agents.example]")
    repo.commit(advisor=repo.agent())
    job = github.action(command="plan", environment="dev", policy=str(policy))
    assert not job.ok
    assert "host-not-allowed" in job.log


@pytest.mark.parametrize("pinned", [True, False])
def test_the_action_installs_with_the_pins_and_pythons_own_library(repo, pinned):
    [step] = [step for step in read("action.yml")["runs"]["steps"] if step.get("name") == "Install a2a-iac"]
    repo.program("python", 'echo "library $LD_LIBRARY_PATH"; mkdir "$4"; cp -r "${0%/*}" "$4"')
    repo.program("pip", 'echo "pip $*"')
    workspace = repo.scratch()
    if pinned:
        (workspace / "a2a-iac-constraints.txt").touch()
    env = {"PYTHON": f"{repo.bin}/python", "RUNNER_TEMP": str(repo.scratch()), "GITHUB_ACTION_PATH": "action"}
    done = repo.shell(step["run"], workspace, env)
    assert done.returncode == 0, done.stdout
    assert f"library {repo.home}/lib\n" in done.stdout
    assert ("--constraint a2a-iac-constraints.txt" in done.stdout) == pinned
    assert ("not pinned" in done.stdout) != pinned


def test_the_action_passes_inputs_as_data(github, repo, prod):
    repo.commit(advisor=repo.agent(description="{{ text }}"), other=repo.agent(name="other"))
    text = 'Answers "it\'s" $(touch made) * questions; about laptops'
    job = github.action(command="apply", environment="prod", only="agent.advisor\n\n", vars=f"\ntext={text}")
    assert passed(job).outputs == {"exit-code": "3", "has-changes": ""}
    assert agent_row(prod)["description"] == text
    assert not prod.rows("sn_aia_agent", name="other")
    assert not (job.workspace / "made").exists()


@pytest.mark.parametrize(
    ("inputs", "code", "changes", "said"),
    [
        ({"command": "plan", "environment": "dev"}, "2", "true", "to create"),
        ({"command": "plan"}, "1", "", "dev, prod"),
        ({"command": "promote", "environment": "prod"}, "1", "", "needs the inputs"),
        ({"command": "destroy", "environment": "dev"}, "1", "", "has to be validate"),
    ],
)
def test_the_actions_outputs(github, inputs, code, changes, said):
    job = github.action(**inputs)
    assert job.outputs == {"exit-code": code, "has-changes": changes}
    assert job.ok == (code != "1")
    assert said in job.log
