"""`disable`, `enable` and `verify` act on what the user meant, and a hold outlasts a change of owner."""

import pytest

from tests.support.records import LEDGER, agent_row, config_row, is_active, only
from tests.support.site import Site
from tests.support.wizard import hand_made_acl

TRIAGE = "Incident Triage"


def is_exposed(sb):
    return config_row(sb, TRIAGE)["public"] == "true"


def test_an_address_is_that_of_the_environments_own_stack(site, sb):
    site.one()
    site.apply()
    names = {"name": "qa advisor", "alias": {"name": "qa"}, "provider": {"name": "qa"}}
    site.environment("qa", sb, overrides={"stack": "team-qa", "agents": {"advisor": names}})
    assert 'but "team" has' in site.run("disable", "agent.advisor", "-e", "qa", code=1).err
    site.apply("-e", "qa")
    site.run("disable", "agent.advisor", "-e", "qa")
    assert (is_active(sb), is_active(sb, "qa advisor")) == (True, False)
    site.run("disable", "agent.advisor", "-e", "dev")
    site.run("enable", "agent.advisor", "-e", "qa")
    assert (is_active(sb), is_active(sb, "qa advisor")) == (False, True)


def test_another_stacks_agent_takes_its_name_or_no_manifests(site, sb, agents, tmp_path):
    site.one()
    site.apply()
    other = Site(tmp_path / "other", agents, stack="other")
    other.environment("on-call", sb)
    other.run("disable", "agent.advisor", code=1)
    other.run("disable", "advisor")
    (other.root / "main.yaml").write_text("stack: [broken")
    other.run("enable", "agent.advisor")
    assert is_active(sb)


@pytest.mark.parametrize("command", ["disable advisor", "enable agent.advisor", "verify", "status"])
def test_a_copied_environment_reaches_nothing_of_the_original(site, sb, agents, command):
    site.one(tests=[{"send": "Hello"}])
    site.apply()
    (site.root / "environments" / "dev.yaml").rename(site.root / "environments" / "copy.yaml")
    before = len(sb.writes), len(agents.calls("message/send"))
    assert "is the environment dev" in site.run(*command.split(), code=1).err
    assert (len(sb.writes), len(agents.calls("message/send"))) == before


def test_an_exposure_that_was_disabled_before_a_stack_declared_it_is_held(site, sb):
    sb.update("sn_aia_agent_config", config_row(sb, TRIAGE)["sys_id"], public=True)
    site.run("disable", TRIAGE, "--reason", "INC042")
    settings = {"external_agents": True, "third_party_access": True}
    site.declare(settings=settings, exposed_agents={"triage": {"name": TRIAGE}})
    for _ in range(2):
        assert "INC042" in site.apply(code=3).text
        assert not is_exposed(sb)
    site.run("enable", "exposed_agent.triage")
    assert is_exposed(sb) and not [row for row in sb.rows(LEDGER) if "INC042" in row["value"]]
    site.plan("--detailed-exitcode")


def test_enable_exposes_no_undeclared_agent_that_lacks_an_acl(site, sb):
    site.run("disable", TRIAGE, "--reason", "INC042")
    assert "no active ACL" in site.run("enable", TRIAGE, code=1).err
    assert not is_exposed(sb) and "INC042" in only(sb.rows(LEDGER))["value"]
    hand_made_acl(sb, agent_row(sb, TRIAGE)["internal_name"], ["itil"])
    site.run("enable", TRIAGE)
    assert (is_exposed(sb), sb.rows(LEDGER)) == (True, [])


@pytest.mark.parametrize("held", [True, False])
@pytest.mark.parametrize("tables", [("oauth_entity", "api_key"), ("api_key", "oauth_entity")])
def test_a_client_that_changes_type_stays_as_it_was_switched(site, sb, tables, held):
    auths = {
        "api_key": {"type": "api_key"},
        "oauth_entity": {"type": "oauth", "client_id": "bot", "client_secret": {"env": "OAUTH_SECRET"}},
    }
    old, new = tables
    site.declare(inbound_clients={"bot": {"user": "svc_a2a", "auth": auths[old]}})
    site.apply()
    if held:
        sb.update(old, only(sb.rows(old, name="bot"))["sys_id"], active=False)
    site.declare(inbound_clients={"bot": {"user": "svc_a2a", "auth": auths[new]}})
    ever_on = []
    sb.after_write = lambda _: ever_on.extend(sb.rows(new, name="bot", active="true"))
    for _ in range(2):
        site.apply("--allow-delete", code=3 if held else 0)
    assert bool(ever_on) != held
    site.run("enable", "bot")
    assert only(sb.rows(new, name="bot"))["active"] == "true"
    site.plan("--detailed-exitcode")


def test_enable_does_not_expose_an_agent_for_the_first_time(site, sb):
    hand_made_acl(sb, agent_row(sb, TRIAGE)["internal_name"], ["itil"])
    assert "exposed_agents" in site.run("enable", TRIAGE, code=1).err
    assert not is_exposed(sb)
