import pytest

from tests.pipelines.repository import SECRETS
from tests.support.records import agent_row, contents


@pytest.mark.sweep
def test_reverting_a_commit_and_applying_is_a_rollback(repo, sb, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    site = repo.site
    repo.commit(advisor=repo.agent(description="Answers questions about the password policy."))
    site.apply("-e", "dev")
    before, identity = contents(sb), agent_row(sb)["sys_id"]

    changed = repo.agent(
        description="Answers any question about anything.", acl={"roles": ["itil", "catalog"]}
    )
    repo.commit(advisor=changed, other=repo.agent("other", alias={"auth": {"type": "none"}}))
    site.apply("-e", "dev")
    assert contents(sb) != before

    repo.git("revert", "--no-edit", "HEAD")
    assert "--allow-delete" in site.apply("-e", "dev", code=1).err
    site.apply("-e", "dev", "--allow-delete")
    assert contents(sb) == before
    assert agent_row(sb)["sys_id"] == identity
    assert site.converged("-e", "dev")
