"""Workflows, after what admins do to them between runs."""

import pytest

from tests.cli.test_workflows import JOINED, NAME, THEIRS, declare, join, messages
from tests.support.records import agent_row, only, record_writes
from tests.support.site import Site
from tests.support.workflows import OVERRIDE, is_on, members, onboarding, override_row, workflow_row


def restrict(sb, agent, role):
    """Give an agent that has no ACL one for a role."""
    acl = sb.insert(
        "sys_security_acl",
        name=agent_row(sb, agent)["internal_name"],
        type=only(sb.rows("sys_security_type", name="gen_ai_agent"))["sys_id"],
        operation="execute",
        active="true",
    )
    role_id = only(sb.rows("sys_user_role", name=role))["sys_id"]
    sb.insert("sys_security_acl_role", sys_security_acl=acl["sys_id"], sys_user_role=role_id)
    for link in sb.rows("sys_security_acl_role", sys_security_acl=acl["sys_id"]):
        if link["sys_user_role"] != role_id:
            sb.delete("sys_security_acl_role", link["sys_id"])


def test_a_member_narrowed_by_hand_stops_the_next_plan(site, sb):
    declare(site)
    site.apply()
    restrict(sb, "Incident Triage", "catalog")
    assert '"Incident Triage" (roles: catalog)' in messages(site.plan(code=1), "member-narrower")
    assert "member-narrower" in site.run("export", "out").text
    assert site.converged("-f", "out")
    declare(site, agents=["advisor"])
    site.apply()


def test_a_narrower_member_that_someone_added_is_a_warning(site, sb):
    declare(site, agents=["advisor"])
    site.apply()
    restrict(sb, "Incident Triage", "catalog")
    triage = agent_row(sb, "Incident Triage")["sys_id"]
    sb.insert("sn_aia_team_member", team=workflow_row(sb)["team"], agent=triage)
    assert "member-narrower" in site.plan().codes("warning")


def test_an_existing_workflow_that_its_owner_widens_stops_the_next_plan(site, sb):
    join(site)
    site.apply()
    acl = only(sb.rows("sys_security_acl", name=workflow_row(sb, THEIRS)["internal_name"]))
    role = only(sb.rows("sys_user_role", name="catalog"))
    sb.insert("sys_security_acl_role", sys_security_acl=acl["sys_id"], sys_user_role=role["sys_id"])
    assert THEIRS in messages(site.plan(code=1), "member-narrower")


def test_hidden_teams_are_not_taken_for_none(site, sb):
    site.one()
    site.apply()
    sb.deny_table("sn_aia_team_member")
    site.one(acl={"roles": ["catalog"]})
    assert "workflows" in messages(site.plan(), "unreadable")


@pytest.mark.parametrize("adopted", [False, True])
def test_existing_does_not_strip_a_workflow_that_the_entry_managed(site, sb, adopted):
    name, agents = THEIRS if adopted else NAME, {"advisor": site.agent("advisor")}
    own, joined = onboarding(name=name, adopt=adopted), JOINED | {"name": name}
    site.declare(agents=agents, workflows={"flow": own})
    site.apply()
    written = len(sb.writes)
    site.declare(agents=agents, workflows={"flow": joined})
    assert "To hand it over" in site.apply("--allow-delete", code=1).err
    for workflows in ({"flow": own | {"release": True}}, {"joined": joined}):
        site.declare(agents=agents, workflows=workflows)
        site.apply()
    assert site.converged() and not record_writes(sb, written)


def test_joining_another_workflow_names_the_one_that_is_left(site, sb):
    everyone = {"acl": {"access": "authenticated"}}
    join(site, everyone)
    site.apply()
    join(site, everyone, name="Default VA Workflow")
    assert THEIRS in messages(site.apply("--json"), "in-use")
    assert members(sb, THEIRS) == ["Incident Triage"]


def test_an_agent_that_has_a_trigger_is_not_deleted(site, sb):
    site.one()
    site.apply()
    sb.insert(
        "sn_aia_trigger_agent_usecase_m2m",
        trigger_configuration=sb.insert("sn_aia_trigger_configuration", name="On hire")["sys_id"],
        related_resource_table="sn_aia_agent",
        related_resource_record=agent_row(sb)["sys_id"],
    )
    assert "On hire" in site.run("destroy", "--yes", code=1).err


def test_disable_stops_a_workflow_that_runs_without_an_override(site, sb):
    sb.behaviour.workflow_needs_override = False
    sb.delete(OVERRIDE, override_row(sb, THEIRS)["sys_id"])
    site.run("disable", THEIRS)
    assert not is_on(sb, THEIRS)
    site.run("enable", THEIRS)
    assert is_on(sb, THEIRS)


def test_our_own_is_held_though_its_override_was_deleted(site, sb):
    sb.behaviour.workflow_needs_override = False
    declare(site, run_as={"user": "ai_worker"})
    site.apply()
    sb.delete(OVERRIDE, override_row(sb)["sys_id"])
    site.run("inventory")
    site.run("disable", NAME)
    assert "held" in site.apply("--json", code=3).codes()
    assert not is_on(sb) and override_row(sb)["run_as_user"]


def test_enable_does_not_open_it_before_its_members(site, sb):
    site.one()
    site.apply()
    site.run("disable", "advisor")
    declare(site)
    site.apply(code=3)
    assert 'its member "advisor" is off' in site.run("enable", NAME).err
    assert not is_on(sb)
    site.run("enable", "advisor")
    site.apply()
    assert is_on(sb)


def test_another_identity_in_another_domain_is_named(site, sb):
    declare(site)
    site.apply()
    admin = only(sb.rows("sys_user", user_name="admin"))["sys_id"]
    sb.insert(OVERRIDE, usecase_configuration=workflow_row(sb)["sys_id"], run_as_user=admin)
    assert 'runs as "admin"' in messages(site.plan(), "unclaimed")


def test_our_own_is_not_called_existing_when_it_is_deleted(site, sb):
    declare(site)
    site.apply()
    sb.update("sn_aia_usecase", workflow_row(sb)["sys_id"], team=workflow_row(sb, THEIRS)["team"])
    site.one()
    assert only(site.plan().json["changes"])["headline"] == "Onboarding, 1 agent, roles: itil"


def test_a_change_of_the_steps_alone_reads_the_published_version_again(site):
    for steps in ("Ask advisor, then Incident Triage.", "Ask Incident Triage, then advisor."):
        workflows = {"onboarding": onboarding(steps=steps)}
        site.declare(agents={"advisor": site.agent("advisor")}, workflows=workflows)
        assert site.apply("--json").json["waits"] == []


def test_an_export_leaves_out_a_member_that_another_stack_added(site, sb):
    site.declare(agents={"advisor": site.agent("advisor")}, workflows={"theirs": JOINED})
    site.apply()
    other = Site(site.directory / "other", site.agents, stack="other")
    other.environment("dev", sb)
    assert "another stack added it" in other.run("export", "out").err
    written = len(sb.writes)
    other.apply("-f", "out")
    assert not record_writes(sb, written)
    assert site.converged() and other.converged("-f", "out")
