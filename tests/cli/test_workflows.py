"""Agentic workflows: our own, and our members in somebody else's."""

import pytest

from tests.support.records import (
    agent_row,
    config_row,
    contents,
    ledger_rows,
    lose_ledger,
    only,
    record_writes,
)
from tests.support.workflows import (
    add_trigger,
    is_on,
    members,
    never_unguarded,
    onboarding,
    override_row,
    roles_of,
    workflow_row,
)

NAME, THEIRS = "Onboarding", "Incident Handling"
JOINED = {"name": THEIRS, "existing": True, "agents": ["advisor"]}


def declare(site, agent=(), **keys):
    site.declare(
        channels={"panel": {"type": "panel"}},
        agents={"advisor": site.agent("advisor", **dict(agent))},
        workflows={"onboarding": onboarding(**keys)},
    )


def join(site, agent=(), **keys):
    site.declare(
        agents={"advisor": site.agent("advisor", **dict(agent))}, workflows={"theirs": JOINED | keys}
    )


def messages(result, code):
    return " ".join(each["message"] for each in result.json["findings"] if each["code"] == code)


def details(result, address="workflow.onboarding"):
    return only(each for each in result.json["changes"] if each["address"] == address)["details"]


def waits(result):
    return " ".join(
        each["message"] for each in result.json["waits"] if each["address"].startswith("workflow")
    )


SWITCHES = [
    {},
    {"workflow_name_derived": False},
    {"workflow_rename_changes_name": True},
    {"workflow_rename_changes_name": True, "rename_moves_acl": True},
    {"workflow_script_template": True},
    {"workflow_runs_from": "base_plan"},
    {"workflow_needs_override": False},
    {"workflow_delete_cascades_team": True, "team_delete_cascades_members": True},
    {"workflow_delete_cascades_override": True, "workflow_delete_cascades_triggers": True},
    {"workflow_delete_cascades_acl": True},
    {"agent_delete_cascades_members": True},
    {"discard_workflow_ids": True},
    {"discard_all_ids": True},
    {"role_mapping_table": False},
    {"role_mask_needs_elevation": True},
    {"mandatory_enforced": True, "dangling_references": False, "trims": True},
    {"dictionary_readable": False},
    {"version_readable": False},
]


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_its_whole_life(site, sb, switches):
    for name, value in switches.items():
        setattr(sb.behaviour, name, value)
    empty = contents(sb)
    with never_unguarded(sb):
        declare(site, channels=["panel"])
        site.apply()
        assert site.converged()
        row = workflow_row(sb)
        assert (row["execution_mode"], row["internal_name"]) == ("copilot", "global.global.Onboarding")
        assert sb.running_steps(row["sys_id"]).strip() == onboarding()["steps"].strip()
        assert (members(sb), roles_of(sb)) == (["Incident Triage", "advisor"], ["itil"])
        assert not row["applicability_script"]

        changed = {"name": "Welcome", "steps": "Ask advisor.", "agents": ["advisor"], "mode": "autonomous"}
        declare(site, **changed, run_as={"roles": ["catalog", "knowledge"]})
        site.apply()
        assert site.converged()
        assert sb.running_steps(row["sys_id"]) == "Ask advisor."
        assert (members(sb, "Welcome"), roles_of(sb, "Welcome")) == (["advisor"], ["catalog", "knowledge"])

        declare(site, **changed, run_as={"user": "ai_worker"})
        site.apply()
        assert site.converged()
        assert override_row(sb, "Welcome")["run_as_user"] and roles_of(sb, "Welcome") == []
        site.run("destroy", "--yes")
    assert (contents(sb), ledger_rows(sb)) == (empty, [])


def test_the_plan_says_it_in_the_manifests_words_and_draws_it(site, sb):
    declare(site)
    assert {"agents: Incident Triage, advisor", "run_as.roles: itil"} <= set(details(site.plan()))
    assert "agent.advisor, the agent" in (site.out / "dev.plan.html").read_text()
    assert " & n" in (site.out / "dev.plan.md").read_text()
    site.apply()
    declare(site, mode="autonomous", run_as={"user": "ai_worker"})
    said = details(site.plan())
    assert {"mode: supervised -> autonomous", "run_as.user: (none) -> ai_worker"} <= set(said)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"run_as": None}, "`run_as` is missing"),
        ({"acl": None}, "`acl` is missing"),
        ({"steps": " "}, "`steps` is empty"),
        ({"run_as": {"roles": ["itil"], "user": "ai_worker"}}, "exactly one of roles and user"),
        ({"agents": [{"nme": "x"}]}, 'Did you mean "name"?'),
        ({"agents": [["advisor"]]}, "must be text"),
        ({"existing": True}, "takes no `acl`"),
        ({"name": "All *"}, "wildcard"),
        ({"acl": {"access": "authenticated"}}, "admits fewer people"),
    ],
)
def test_a_mistake_is_refused_offline(site, keys, said):
    declare(site, **keys)
    assert said in site.run("validate", code=1).err


def test_a_member_has_to_be_in_the_environment_but_outlasts_the_workflow(site, sb, prod):
    site.environment("prod", prod)
    declare(site, {"environments": ["prod"]})
    assert 'agent "advisor" is not in this environment' in site.run("validate", code=1).err
    declare(site, environments=["prod"])
    changes = site.plan("-e", "dev").changes
    assert "agent.advisor" in changes and "workflow.onboarding" not in changes


def test_it_runs_as_no_person(site):
    declare(site, run_as={"user": "admin"})
    assert "not an AI user" in messages(site.plan(code=1), "manifest")


def test_steps_that_the_published_version_lacks_are_left_to_a_person(site, sb):
    sb.behaviour.workflow_version_follows = False
    declare(site)
    site.apply()
    declare(site, steps="Ask advisor, then Incident Triage.")
    assert "published version" in waits(site.apply("--json", code=3))
    version = only(sb.rows("sn_aia_version", target_id=workflow_row(sb)["sys_id"]))
    sb.update("sn_aia_version", version["sys_id"], instructions="Ask advisor, then Incident Triage.")
    site.apply()


def test_a_new_workflow_opens_only_when_its_members_have(site, sb):
    site.one()
    site.apply()
    site.run("disable", "advisor")
    declare(site)
    assert "waits for agent.advisor" in waits(site.plan())
    assert "waits for agent.advisor" in waits(site.apply("--json", code=3))
    assert not is_on(sb)
    site.run("enable", "advisor")
    triage = config_row(sb, "Incident Triage")["sys_id"]
    sb.update("sn_aia_agent_config", triage, active="false")
    assert 'waits for the agent "Incident Triage"' in waits(site.apply("--json", code=3))
    assert not is_on(sb)
    sb.update("sn_aia_agent_config", triage, active="true")
    site.apply()
    assert is_on(sb) and site.converged()


def test_an_open_workflow_outlasts_a_disabled_member_and_is_named(site, sb):
    declare(site)
    site.apply()
    assert NAME in site.run("disable", "advisor").text
    assert "agent.advisor is switched off" in messages(site.apply("--json", code=3), "agent-inactive")
    assert is_on(sb)
    site.run("enable", "advisor")
    declare(site, {"active": False})
    assert NAME in messages(site.plan(), "in-use")


@pytest.mark.parametrize("name", [NAME, "workflow.onboarding"])
def test_disable_holds_it_in_every_domain(site, sb, name):
    declare(site)
    site.apply()
    sb.insert("sn_aia_usecase_config_override", usecase_configuration=workflow_row(sb)["sys_id"])
    site.run("disable", name)
    assert "held" in site.apply("--json", code=3).codes()
    assert not is_on(sb)
    site.run("enable", name)
    site.apply()
    assert is_on(sb) and site.converged()


def test_a_switch_turned_off_by_hand_is_held_and_an_added_role_goes(site, sb):
    declare(site)
    site.apply()
    sb.update("sn_aia_usecase_config_override", override_row(sb)["sys_id"], active="false")
    mask = only(sb.rows("sys_agent_access_role_configuration"))["sys_id"]
    admin = only(sb.rows("sys_user_role", name="admin"))["sys_id"]
    sb.insert("sys_agent_access_role_mapping", agent_access_config=mask, role=admin)
    assert "held" in site.apply("--json", code=3).codes()
    assert (is_on(sb), roles_of(sb)) == (False, ["itil"])


def test_without_elevation_all_waits_for_the_update_set(site, sb):
    site.environment("dev", sb, elevation=False)
    agents = {"advisor": site.agent("advisor")}
    site.declare(agents=agents, workflows={"onboarding": onboarding(), "theirs": JOINED})
    outcome = site.apply("--json", code=3)
    assert "the ACL of agent.advisor" in waits(outcome) and not outcome.json["failed"]
    assert (is_on(sb), members(sb, THEIRS)) == (False, ["Incident Triage"])
    sb.import_update_set((site.out / "dev.acls.xml").read_text())
    site.apply()
    assert is_on(sb) and site.converged()
    assert members(sb) == members(sb, THEIRS) == ["Incident Triage", "advisor"]


@pytest.mark.parametrize("discard", [False, True])
def test_joining_writes_one_row_and_takes_only_that_away(site, sb, discard):
    sb.behaviour.discard_workflow_ids = discard
    site.one()
    site.apply()
    before, written = contents(sb), len(sb.writes)
    join(site)
    plan = site.plan()
    assert "agents: Incident Triage -> Incident Triage, advisor" in details(plan, "workflow.theirs")
    assert "advisor" in messages(plan, "steps-omit-agent")
    site.apply()
    assert [(w.method, w.table) for w in record_writes(sb, written)] == [("POST", "sn_aia_team_member")]
    assert site.converged()
    assert "existing" in site.run("status").out
    listed = site.run("inventory", "--json").json
    assert only(listed["agents"])["workflows"] == [THEIRS]
    assert [(each["name"], each["stack"]) for each in listed["workflows"]] == [(THEIRS, None)]
    site.run("export", "out")
    assert site.converged("-f", "out")
    site.one()
    assert THEIRS in only(site.plan().json["changes"])["headline"]
    site.apply("--allow-delete")
    assert contents(sb) == before


def test_a_membership_that_was_there_is_neither_doubled_nor_removed(site, sb):
    join(site, agents=["advisor", {"name": "Incident Triage"}])
    site.apply()
    assert members(sb, THEIRS) == ["Incident Triage", "advisor"]
    join(site, agents=[{"name": "advisor"}])
    site.apply()
    assert members(sb, THEIRS) == ["Incident Triage", "advisor"] and site.converged()
    join(site, agents=["advisor"])
    site.apply()
    site.run("destroy", "--yes")
    assert members(sb, THEIRS) == ["Incident Triage"]


def test_every_workflow_of_a_shared_team_is_named_and_checked(site, sb):
    twin = sb.insert("sn_aia_usecase", name="Twin", description="x", team=workflow_row(sb, THEIRS)["team"])
    join(site)
    assert '"Twin"' in messages(site.plan(code=1), "member-narrower")
    join(site, {"acl": {"access": "authenticated"}})
    assert f'"{THEIRS}", "Twin"' in messages(site.plan(), "shared")
    sb.update("sn_aia_usecase", twin["sys_id"], team="")
    join(site, name="Twin")
    assert "no team" in messages(site.plan(code=1), "not-found")
    join(site, name="Incident Handlng")
    assert THEIRS in site.run("plan", code=1).err


def test_an_agent_in_a_workflow_that_nobody_declares(site, sb):
    site.one(acl={"roles": ["itil", "catalog"]})
    site.apply()
    site.one(acl={"roles": ["catalog"]})
    site.plan()
    sb.insert("sn_aia_team_member", team=workflow_row(sb, THEIRS)["team"], agent=agent_row(sb)["sys_id"])
    assert THEIRS in site.run("apply", site.out / "dev.plan.json", code=1).err
    assert THEIRS in messages(site.plan(code=1), "member-narrower")
    site.one(acl={"roles": ["catalog"]}, ignore=["member-narrower"])
    site.plan()
    site.one(name="helper")
    plan = site.plan()
    assert THEIRS in messages(plan, "in-use") and "helper" in messages(plan, "steps-omit-agent")
    assert THEIRS in site.run("export", "out", "--agent", "advisor").text
    site.declare()
    assert THEIRS in messages(site.plan(code=1), "in-use")


def test_a_member_added_by_hand_is_named_and_stays(site, sb):
    declare(site, agents=["advisor"])
    site.apply()
    triage = agent_row(sb, "Incident Triage")["sys_id"]
    sb.insert("sn_aia_team_member", team=workflow_row(sb)["team"], agent=triage)
    assert "Incident Triage" in messages(site.apply("--json"), "unclaimed")
    assert members(sb) == ["Incident Triage", "advisor"]


def test_a_trigger_is_named_in_an_export_and_stops_a_deletion(site, sb):
    declare(site)
    site.apply()
    add_trigger(sb, "On hire")
    assert "On hire" in site.run("export", "out").text
    written = len(sb.writes)
    assert "On hire" in site.run("destroy", "--yes", code=1).err
    assert not record_writes(sb, written)


@pytest.mark.parametrize("gone", ["agents", "workflows"])
def test_a_namesake_keeps_its_acl_when_the_ledger_is_lost(site, sb, prod, gone):
    site.environment("prod", prod)
    sections = {
        "agents": {"advisor": site.agent("advisor")},
        "workflows": {"flow": onboarding(name="advisor", agents=[{"name": "Incident Triage"}])},
    }
    site.declare(**sections)
    site.apply("-e", "dev")
    lose_ledger(sb)
    only(sections[gone].values())["environments"] = ["prod"]
    site.declare(**sections)
    written = len(sb.writes)
    site.apply("-e", "dev", "--allow-delete")
    left = only(sb.rows("sys_security_acl", name="global.global.advisor"))
    kind = only(sb.rows("sys_security_type", sys_id=left["type"]))["name"]
    assert kind == ("gen_ai_workflow" if gone == "agents" else "gen_ai_agent")
    assert not [write for write in record_writes(sb, written) if write.method == "POST"]


def test_one_from_studio_is_exported_adopted_and_deployed_elsewhere(site, sb, prod):
    site.one()
    site.apply()
    for name in (THEIRS, "Default VA Workflow"):
        sb.insert("sn_aia_team_member", team=workflow_row(sb, name)["team"], agent=agent_row(sb)["sys_id"])
    site.run("export", "out")
    shown = site.run("validate", "-f", "out", "--show", "--json").json["environments"]["dev"]["workflows"]
    assert shown["default-va-workflow"]["existing"]
    assert shown["incident-handling"]["agents"] == [{"name": "Incident Triage"}, "advisor"]
    assert shown["incident-handling"]["run_as"] == {"user": "ai_worker"}
    written = len(sb.writes)
    site.apply("-f", "out")
    assert not record_writes(sb, written) and site.converged("-f", "out")


def test_an_export_asks_for_the_identity_that_studio_left_open(site, sb):
    sb.update("sn_aia_usecase_config_override", override_row(sb, THEIRS)["sys_id"], run_as_user="")
    assert "run_as" in site.run("export", "out", "--agent", THEIRS).text
    assert "TODO" in "".join(path.read_text() for path in (site.directory / "out").rglob("*.yaml"))


def test_promote_and_diff(site, sb, prod):
    site.environment("prod", prod)
    agents = {"advisor": site.agent("advisor", tests=[{"send": "Hello"}])}
    site.declare(agents=agents, workflows={"onboarding": onboarding(), "theirs": JOINED})
    site.apply("-e", "dev")
    assert {"workflow.onboarding", "workflow.theirs"} <= set(
        site.run("diff", "dev", "prod", "--json").changes
    )
    site.run("promote", "dev", "prod", "--yes")
    assert site.run("diff", "dev", "prod", "--json").changes == {}
    prod.update("sn_aia_usecase", workflow_row(prod)["sys_id"], execution_mode="autopilot")
    assert "mode: supervised -> autonomous" in details(site.run("diff", "dev", "prod", "--json"))


def test_labels_are_required_of_it(site, sb):
    site.environment("dev", sb, policy={"require_labels": ["owner"]})
    declare(site, {"labels": {"owner": "it"}})
    assert "workflow.onboarding" in site.run("validate", code=1).err
    declare(site, {"labels": {"owner": "it"}}, labels={"owner": "hr"})
    site.apply()
    assert only(site.run("inventory", "--json").json["workflows"])["labels"] == {"owner": "hr"}


def test_agents_that_are_new_or_unchanged_cost_no_search_for_workflows(site, sb):
    def searches():
        """The one that is left lists the stack's own rows, in the first round."""
        asked = []
        sb.fault = lambda call: asked.append(call.table)
        site.plan()
        sb.fault = None
        return asked.count("sn_aia_team_member")

    site.one()
    assert searches() == 1
    site.apply()
    assert searches() == 1
    site.one(acl={"roles": ["catalog"]})
    assert searches() == 2
