import pytest

from tests.sandbox.rows import id_of

WORKFLOWS, OVERRIDES = "sn_aia_usecase", "sn_aia_usecase_config_override"
TRIGGERS, LINKS = "sn_aia_trigger_configuration", "sn_aia_trigger_agent_usecase_m2m"
MEMBERS = "sn_aia_team_member"


def test_an_insert_makes_a_published_version_and_nothing_else(sb, rest):
    before = sb.dump()
    workflow = rest.post(WORKFLOWS, sys_id="w", name="Onboard", base_plan="Ask", active=True)
    assert {table for table, rows in sb.dump().items() if rows != before[table]} == {
        WORKFLOWS,
        "sn_aia_version",
    }
    assert (workflow["internal_name"], workflow["execution_mode"]) == ("global.global.Onboard", "copilot")
    assert "active" not in workflow
    assert sb.rows(
        "sn_aia_version", target_id="w", target_table=WORKFLOWS, state="published", instructions="Ask"
    )
    assert rest.call("POST", WORKFLOWS, {"name": "Onboard"}).status_code == 403


def test_what_an_insert_may_do_instead(sb, rest):
    sb.behaviour.workflow_name_derived = False
    sb.behaviour.discard_workflow_ids = sb.behaviour.workflow_script_template = True
    workflow = rest.post(WORKFLOWS, sys_id="w", name="Onboard")
    assert workflow["sys_id"] != "w"
    assert workflow["internal_name"] == ""
    assert "return false" in workflow["applicability_script"]
    assert rest.post(WORKFLOWS, name="Other", internal_name="sent")["internal_name"] == "sent"


@pytest.mark.parametrize(
    ("follows", "source", "steps"),
    [(True, "version", "New"), (False, "version", "Old"), (False, "base_plan", "New")],
)
def test_which_steps_run_after_a_change(sb, rest, follows, source, steps):
    sb.behaviour.workflow_version_follows, sb.behaviour.workflow_runs_from = follows, source
    rest.post(WORKFLOWS, sys_id="w", name="Onboard", base_plan="Old")
    rest.patch(WORKFLOWS, "w", base_plan="New")
    assert sb.running_steps("w") is None
    sb.behaviour.workflow_needs_override = False
    assert sb.running_steps("w") == steps
    rest.post(OVERRIDES, usecase_configuration="w", active=False)
    assert sb.running_steps("w") is None


def test_a_rename_moves_only_the_acl_of_its_own_type(sb):
    behaviour, name = sb.behaviour, "global.global.Incident Handling"
    workflow = id_of(sb, WORKFLOWS, name="Incident Handling")
    assert sb.update(WORKFLOWS, workflow, name="Kept")["internal_name"] == name
    behaviour.rename_moves_acl = behaviour.workflow_rename_changes_name = True
    agent_type = id_of(sb, "sys_security_type", name="gen_ai_agent")
    sb.insert("sys_security_acl", name=name, type=agent_type)
    sb.update(WORKFLOWS, workflow, name="Moved")
    assert [acl["type"] for acl in sb.rows("sys_security_acl", name=name)] == [agent_type]
    assert len(sb.rows("sys_security_acl", name="global.global.Moved")) == 1


@pytest.mark.parametrize(
    ("switches", "gone"),
    [
        ([], set()),
        (["workflow_delete_cascades_team"], {"sn_aia_team"}),
        (["workflow_delete_cascades_team", "team_delete_cascades_members"], {"sn_aia_team", MEMBERS}),
        (["workflow_delete_cascades_override"], {OVERRIDES}),
        (["workflow_delete_cascades_triggers"], {TRIGGERS, LINKS}),
        (["workflow_delete_cascades_acl"], {"sys_security_acl", "sys_security_acl_role"}),
    ],
)
def test_what_a_delete_takes(sb, switches, gone):
    for switch in switches:
        setattr(sb.behaviour, switch, True)
    workflow = id_of(sb, WORKFLOWS, name="Incident Handling")
    sb.insert(LINKS, trigger_configuration=sb.insert(TRIGGERS)["sys_id"], related_resource_record=workflow)
    before = sb.dump()
    sb.delete(WORKFLOWS, workflow)
    lost = {
        table: len(before[table]) - len(rows) for table, rows in sb.dump().items() if rows != before[table]
    }
    assert lost == dict.fromkeys(gone | {WORKFLOWS, "sn_aia_version"}, 1)


@pytest.mark.parametrize("cascades", [False, True])
def test_deleting_an_agent_may_leave_its_member_rows(sb, cascades):
    sb.behaviour.agent_delete_cascades_members = cascades
    sb.delete("sn_aia_agent", id_of(sb, "sn_aia_agent"))
    assert bool(sb.rows(MEMBERS)) != cascades


def test_the_stock_workflow_takes_members_but_no_edits(sb, rest):
    (stock,) = rest.list(WORKFLOWS, "name=Default VA Workflow")
    assert rest.call("PATCH", f"{WORKFLOWS}/{stock['sys_id']}", {"base_plan": "Mine"}).status_code == 403
    assert rest.post(MEMBERS, team=stock["team"], agent=id_of(sb, "sn_aia_agent"))["memory_scope"] == "global"


def test_role_masks_differ_between_instances(sb, rest):
    masks = "sys_agent_access_role_configuration"
    sb.behaviour.role_mapping_table = False
    sb.behaviour.role_mask_needs_elevation = True
    assert rest.call("GET", "sys_agent_access_role_mapping").status_code == 400
    assert rest.call("POST", masks, {"name": "w"}).status_code == 403
    rest.elevate()
    assert rest.call("POST", masks, {"name": "w"}).status_code == 201
