import re

import pytest

from tests.pipelines.forge import PERSON
from tests.pipelines.gitlab import CONFIG, HEADER, JOBS, GitLab
from tests.support.records import config_row, is_active


@pytest.fixture
def gitlab(repo, forge):
    return GitLab(repo, forge)


def codes(jobs):
    return {name: job.code for name, job in jobs.items()}


@pytest.mark.sweep
def test_a_change_goes_from_merge_request_to_prod(gitlab, repo, forge, sb, prod):
    forge.comment(PERSON, "<!-- a2a-iac plan dev --> is what the bot writes")
    repo.commit(advisor=repo.agent(alias="advisr"))
    assert codes(gitlab.merge_request()) == {"validate": 1, "plan": 1, "comment": 0}
    assert "refused" in forge.comments[1]["body"]
    repo.commit(advisor=repo.agent())
    assert codes(gitlab.merge_request()) == {"validate": 0, "plan": 0, "comment": 0}
    assert ["+ agent.advisor" in comment["body"] for comment in forge.comments] == [False, True]
    assert not sb.writes
    assert gitlab.merge().code == 0
    assert is_active(sb)

    assert codes(gitlab.pipeline("web")) == {"promote": 0}
    assert not prod.writes
    waiting = gitlab.play("apply-prod")
    assert [waiting.code] == JOBS["apply-prod"]["allow_failure"]["exit_codes"] == [3]
    prod.import_update_set((waiting.artifacts / "prod.acls.xml").read_bytes())
    assert codes(gitlab.pipeline("web")) == {"promote": 0}
    assert gitlab.play("apply-prod").code == 0
    assert is_active(prod)

    assert codes(gitlab.pipeline("schedule")) == {"drift": 0}
    prod.update("sn_aia_agent_config", config_row(prod)["sys_id"], active=False)
    assert codes(gitlab.pipeline("schedule")) == {"drift": 2}


def test_a_fork_is_validated_without_secrets_and_never_planned(gitlab, sb):
    gitlab.secrets = {}
    assert codes(gitlab.merge_request(source="2")) == {"validate": 0}
    assert not sb.requests


@pytest.mark.sweep
def test_a_merge_needs_the_planned_manifests_and_deletes_only_with_the_label(gitlab, repo, sb):
    repo.commit(advisor=repo.agent())
    assert codes(gitlab.pipeline("web", {"task": "apply-dev"})) == {"apply-dev": 0}
    repo.commit()
    gitlab.merge_request()
    assert "--allow-delete" in gitlab.merge("bug").log
    repo.commit(other=repo.agent("other"))
    assert "other manifests" in gitlab.merge("allow-delete").log
    assert is_active(sb)
    repo.commit()
    assert gitlab.merge("allow-delete").code == 0
    assert not sb.rows("sn_aia_agent", name="advisor")


@pytest.mark.sweep
def test_the_comment_shows_a_change_to_prod_alone(gitlab, repo, forge):
    repo.commit(advisor=repo.agent())
    repo.configure("prod", overrides={"agents": {"advisor": {"acl": {"roles": ["catalog"]}}}})
    assert codes(gitlab.merge_request()) == {"validate": 0, "plan": 0, "comment": 0}
    before, _, after = forge.comments[0]["body"].partition("`prod`: **changes**.")
    assert "`dev`: no changes.\n" in before
    assert "+       roles: [catalog]" in after


def test_no_pipeline_variable_is_needed_or_chooses_the_code(repo):
    assert list(CONFIG["variables"]) == ["FF_USE_NEW_BASH_EVAL_STRATEGY"]
    # A pipeline that starts by itself fails on an input without a default.
    assert all("default" in spec for spec in HEADER["spec"]["inputs"].values())
    install = CONFIG["default"]["before_script"][0]
    assert re.findall(r"\$\{?(\w+)", install) == ["pins", "CI_JOB_TOKEN"]
    repo.program("pip", 'echo "pip $*"')
    (repo.home / "a2a-iac-constraints.txt").touch()
    assert "--constraint a2a-iac-constraints.txt git+https://" in repo.shell(install, repo.home, {}).stdout


@pytest.mark.sweep
@pytest.mark.parametrize("opened_earlier", [False, True])
def test_prod_waits_for_its_change_request(gitlab, repo, prod, opened_earlier):
    repo.configure("prod", change={"required": True})
    gitlab.pipeline("web", {"task": "apply-dev"})
    assert codes(gitlab.pipeline("web", {"request-change": True})) == {"promote": 0}
    [number] = [request["number"] for request in prod.rows("change_request")]
    if opened_earlier:
        assert codes(gitlab.pipeline("web", {"change": number})) == {"promote": 0}
    assert "change-request" in gitlab.play("apply-prod").log
    assert not prod.rows("sys_alias", name="advisor")
    prod.approve_change(number)
    assert gitlab.play("apply-prod").code == 0
    assert prod.rows("sys_alias", name="advisor")
