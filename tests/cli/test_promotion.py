"""promote and diff, and the whole story from the wizard to retirement."""

import pytest
import yaml

from tests.support.agents import skill
from tests.support.records import (
    agent_row,
    audience,
    closed_until_ready,
    connection_row,
    is_active,
    key_row,
    record_writes,
)
from tests.support.site import SECRETS
from tests.support.wizard import wizard

PROD_KEY = {"aliases": {"advisor": {"auth": {"key": {"env": "PROD_KEY"}}}}}


@pytest.fixture
def staged(site, prod, agents):
    agents.cards["prod"] = agents.cards["dev"] = {
        "name": "advisor",
        "description": "Explains the rules for passwords.",
    }
    site.environment("prod", prod, overrides=PROD_KEY)
    site.one(
        provider={"card_url": agents.url + "/{{ env }}/card.json"}, tests=[{"send": "hi", "expect": "hi"}]
    )
    site.apply("-e", "dev")
    return site


def test_promote_saves_a_plan_with_the_targets_own_values_and_yes_applies_it(staged, sb, prod, agents):
    assert staged.run("promote", "dev", "prod", "--json").codes() == set()
    assert (prod.writes, (staged.out / "prod.plan.json").exists()) == ([], True)
    staged.run("promote", "dev", "prod", "--yes")
    assert agent_row(prod)["sys_id"] == agent_row(sb)["sys_id"]
    assert (connection_row(prod)["connection_url"], key_row(prod)["api_key"]) == (
        f"{agents.url}/prod/",
        SECRETS["PROD_KEY"],
    )


@pytest.mark.parametrize("fault", ["drift", "test-failed"])
def test_promote_refuses_a_source_that_is_not_proven(staged, sb, prod, agents, fault):
    staged.run("promote", "dev", "prod")
    if fault == "drift":
        sb.update("sn_aia_agent", agent_row(sb)["sys_id"], description="Edited")
    else:
        agents.answers["dev"] = {"error": {"code": -32603, "message": "down"}}
    assert staged.run("promote", "dev", "prod", "--yes", "--json", code=1).codes("error") == {fault}
    assert (prod.writes, (staged.out / "prod.plan.json").exists()) == ([], False)


def test_promote_shows_a_card_that_was_not_the_tested_one(staged, agents):
    agents.cards["prod"] = agents.cards["prod"] | {"skills": [skill("ask")]}
    assert 'tested in dev: skill "search" removed' in staged.run("promote", "dev", "prod").err


def test_promote_warns_of_shared_values_and_of_what_the_source_lacks(site, prod):
    site.environment("prod", prod)
    site.declare(
        agents={
            "advisor": site.agent("advisor"),
            "trial": site.agent("trial", environments=["dev"]),
            "live": site.agent("live", environments=["prod"]),
        }
    )
    site.apply("-e", "dev")
    result = site.run("promote", "dev", "prod", "--json")
    assert result.codes() == {"shared-with-source", "untested"}
    assert "/advisor/) and secret as dev" in result.err
    assert {address for address in result.changes if address.startswith("agent.")} == {
        "agent.advisor",
        "agent.live",
    }
    assert "agent.live" not in site.run("promote", "dev", "prod", "--only", "agent.advisor", "--json").changes


def test_diff_compares_live_instances_in_the_manifests_words(site, sb, prod):
    site.environment("prod", prod)
    site.one()
    for name in ("dev", "prod"):
        site.apply("-e", name)
    site.run("diff", "dev", "prod", "--detailed-exitcode")
    site.declare(
        agents={
            "advisor": site.agent("advisor", acl={"roles": ["catalog"]}, active=False),
            "new": site.agent("new"),
        }
    )
    site.apply("-e", "prod")
    out = site.run("diff", "dev", "prod", "--detailed-exitcode", code=2).out
    assert all(
        line in out
        for line in ("acl: roles: itil -> roles: catalog", "active: true -> false", "only in prod")
    )


def test_from_the_wizard_to_retirement(site, sb, prod, agents, monkeypatch):
    for name in ("advisor", "legacy"):
        wizard(sb, agents, name, assistants=["Now Assist panel"])
    site.run("export", "adopted")
    site.root.rename(site.directory / "before")
    (site.directory / "adopted").rename(site.root)
    site.apply()
    assert not record_writes(sb)

    # The team edits what was exported: secrets from variables, a card URL for each instance, a test, a role.
    for name in ("advisor", "legacy"):
        path = site.root / f"agents/{name}.yaml"
        content = yaml.safe_load(path.read_text())
        content["aliases"][f"{name}-a2a"]["auth"]["key"] = {"env": "{{ key }}"}
        content["providers"][name]["card_url"] = f"{agents.url}/{name}{{{{ suffix }}}}/card.json"
        content["agents"][name] |= {
            "tests": [{"send": "hi", "expect": "echo"}],
            "acl": {"roles": ["itil", "catalog"]},
        }
        path.write_text(yaml.safe_dump(content))
    site.environment("dev", sb, vars={"key": "AGENT_KEY", "suffix": ""})
    site.environment("prod", prod, vars={"key": "PROD_KEY", "suffix": "-prod"}, elevation=False)
    assert "wider access" in site.run("plan", "-e", "dev").out
    site.run("apply", "plan_output/dev.plan.json")

    declared = dict.fromkeys(("advisor", "legacy"), frozenset({"itil", "catalog"}))
    prod.advance(60)
    with closed_until_ready(prod, declared):
        site.run("promote", "dev", "prod", "--yes", code=3)
        prod.import_update_set((site.out / "prod.acls.xml").read_bytes())
        site.apply("-e", "prod")
    assert is_active(prod)

    monkeypatch.setenv("PROD_KEY", "rotated")
    site.apply("-e", "prod")
    assert key_row(prod)["api_key"] == "rotated"

    sb.clone_from(prod)
    with closed_until_ready(sb, declared):
        site.apply("-e", "dev")
    assert (connection_row(sb)["connection_url"], key_row(sb)["api_key"]) == (
        f"{agents.url}/advisor/",
        SECRETS["AGENT_KEY"],
    )
    assert audience(sb, agent_row(sb)) == {"itil", "catalog"}
    site.run("verify", "-e", "dev")

    (site.root / "agents/legacy.yaml").unlink()
    site.apply("-e", "dev", "--allow-delete")
    site.run("promote", "dev", "prod", "--yes", code=1)
    site.run("promote", "dev", "prod", "--yes", "--allow-delete", code=3)
    prod.import_update_set((site.out / "prod.acls.xml").read_bytes())
    site.apply("-e", "prod")
    for name, instance in (("dev", sb), ("prod", prod)):
        assert [row["name"] for row in instance.rows("sn_aia_agent", agent_type="external")] == ["advisor"]
        assert len(instance.rows("sys_alias")) == 1
        assert site.converged("-e", name)
