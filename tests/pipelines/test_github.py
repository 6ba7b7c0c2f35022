import pytest

from tests.pipelines.forge import PERSON
from tests.pipelines.github import GitHub
from tests.pipelines.repository import SECRETS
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

    promoted = passed(github.job("promote", "plan"))
    assert not prod.writes
    waiting = passed(github.job("promote", "apply", needs={"plan": promoted}))
    assert "::warning title=a2a-iac::A step waits for a person" in waiting.log
    assert not is_active(prod)
    prod.import_update_set(
        (github.artifacts[str(github.run_id), "applied-prod-1"] / "prod.acls.xml").read_bytes()
    )
    passed(github.job("promote", "apply", needs={"plan": passed(github.job("promote", "plan"))}))
    assert is_active(prod)
    assert key_row(sb)["api_key"] == SECRETS["DEV_ADVISOR_KEY"]
    assert key_row(prod)["api_key"] == SECRETS["ADVISOR_KEY"]
    assert github.job("promote", "apply", needs={"plan": passed(github.job("promote", "plan"))}) is None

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


def test_the_action_passes_inputs_as_data(github, repo, prod):
    repo.commit(advisor=repo.agent(description="{{ text }}"), other=repo.agent(name="other"))
    text = 'Answers "it\'s" $(touch made) * questions; about laptops'
    job = github.action(
        command="apply", environment="prod", only="agent.advisor\n\n", vars=f"a=b\ntext={text}"
    )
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
